package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// useOurWords replaces what cobra and pflag would say in English.
func useOurWords(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		describeBuiltIns(root) // cobra adds them only when it runs
		help(cmd, args)
	})
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		_, err := io.WriteString(cmd.OutOrStderr(), usage(cmd))
		return err
	})
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return errors.New(message.UsageSeeHelp(flagProblem(err), cmd.CommandPath()))
	})
	root.SetHelpCommand(&cobra.Command{
		Use: "help [command]", Short: message.HelpHelp(),
		RunE: func(_ *cobra.Command, args []string) error {
			cmd, rest, _ := root.Find(args) // it returns the root for an unknown name
			if cmd == root && len(rest) > 0 {
				return unknownCommand(root, rest[0])
			}
			cmd.InitDefaultHelpFlag()
			cmd.InitDefaultVersionFlag()
			return cmd.Help()
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			parent, _, _ := root.Find(args) // it returns the root for an unknown name
			for _, cmd := range parent.Commands() {
				if cmd.IsAvailableCommand() {
					names = append(names, cmd.Name())
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	})
}

var loadCompletion = map[string]string{
	"bash":       "source <(crawlbrake completion bash)",
	"zsh":        "autoload -U compinit && compinit && source <(crawlbrake completion zsh)",
	"fish":       "crawlbrake completion fish | source",
	"powershell": "crawlbrake completion powershell | Out-String | Invoke-Expression",
}

func describeBuiltIns(root *cobra.Command) {
	completion, _, err := root.Find([]string{"completion"})
	if err != nil || completion == root {
		return
	}
	completion.Short = message.HelpCompletion(message.Alternatives([]string{"bash", "zsh", "fish", "PowerShell"}))
	completion.Long = ""
	for _, shell := range completion.Commands() {
		shell.Short = message.HelpCompletion(shell.Name())
		shell.Long = message.HelpCompletionLoad() + "\n\n  " + loadCompletion[shell.Name()]
	}
}

func usage(cmd *cobra.Command) string {
	var forms, commands []string
	if cmd.Runnable() && cmd.HasParent() {
		forms = append(forms, "  "+cmd.UseLine())
	}
	var more string
	if cmd.HasAvailableSubCommands() {
		forms = append(forms, "  "+cmd.CommandPath()+" [command]")
		more = "\n" + message.UsageMore(cmd.CommandPath()) + "\n"
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() || sub.Name() == "help" {
			commands = append(commands, fmt.Sprintf("  %-*s %s", sub.NamePadding(), sub.Name(), sub.Short))
		}
	}
	var sections []string
	for _, section := range []struct{ heading, text string }{
		{message.UsageHeading(), strings.Join(forms, "\n")},
		{message.UsageExamples(), cmd.Example},
		{message.UsageCommands(), strings.Join(commands, "\n")},
		{message.UsageFlags(), flagUsages(cmd.LocalFlags())},
		{message.UsageGlobalFlags(), flagUsages(cmd.InheritedFlags())},
	} {
		if section.text != "" {
			sections = append(sections, section.heading+"\n"+section.text+"\n")
		}
	}
	return strings.Join(sections, "\n") + more
}

func flagUsages(flags *pflag.FlagSet) string {
	for name, usage := range map[string]func() string{
		"help": message.HelpHelpFlag, "version": message.HelpVersionFlag, "no-descriptions": message.HelpNoDescriptions,
	} {
		if flag := flags.Lookup(name); flag != nil {
			flag.Usage = usage()
		}
	}
	lines := strings.Split(strings.TrimRight(flags.FlagUsages(), "\n"), "\n")
	for i, line := range lines {
		if text, value, found := strings.Cut(line, " (default "); found {
			lines[i] = message.UsageDefault(text, strings.TrimSuffix(value, ")"))
		}
	}
	return strings.Join(lines, "\n")
}

func flagProblem(err error) string {
	if e, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if e.GetSpecifiedShortnames() != "" {
			return message.UsageUnknownFlag("-" + e.GetSpecifiedShortnames())
		}
		return message.UsageUnknownFlag("--" + e.GetSpecifiedName())
	}
	if e, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		return message.UsageUnknownFlag(e.GetSpecifiedFlag())
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return message.UsageFlagNeedsValue("--" + e.GetFlag().Name)
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return message.UsageBadValue(fmt.Sprintf("%q", e.GetValue()), "--"+e.GetFlag().Name, wantedValue(e))
	}
	return err.Error()
}

// wantedValue replaces the errors of Go's parsers, such as "strconv.ParseInt: invalid syntax".
func wantedValue(e *pflag.InvalidValueError) string {
	switch e.GetFlag().Value.Type() {
	case "bool":
		return message.UsageWantsBool()
	case "int":
		return message.UsageWantsNumber()
	case "uint16":
		return message.UsageWantsPort()
	case "duration":
		return message.UsageWantsDuration()
	case "stringSlice":
		return message.UsageWantsList()
	}
	return e.Unwrap().Error()
}

// takes checks how many arguments a command has, since cobra's own checks speak only English.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case least <= len(args) && len(args) <= most:
			return nil
		case most == 0:
			return unknownCommand(cmd, args[0])
		case least == most:
			return errors.New(message.UsageWrongArguments(least, len(args)))
		}
		return errors.New(message.UsageTooManyArguments(most, len(args)))
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	text := message.UsageUnknownCommand(strconv.Quote(name), parent.CommandPath())
	parent.SuggestionsMinimumDistance = 2
	if similar := parent.SuggestionsFor(name); len(similar) > 0 {
		text += "\n" + message.UsageDidYouMean(message.Alternatives(similar))
	}
	return errors.New(text)
}

// refuseTogether returns an error if a flag was given with any of some others.
func refuseTogether(flags *pflag.FlagSet, one string, others ...string) error {
	if i := slices.IndexFunc(others, flags.Changed); i >= 0 && flags.Changed(one) {
		return errors.New(message.UsageFlagsConflict(message.List([]string{"--" + one, "--" + others[i]})))
	}
	return nil
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
