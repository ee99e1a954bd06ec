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

	"github.com/crawlbrake/crawlbrake/internal/errtext"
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
		return errtext.Errorf(`%s; see "%s --help"`, flagProblem(err), cmd.CommandPath())
	})
	root.SetHelpCommand(&cobra.Command{
		Use: "help [command]", Short: message.Sprintf("Show the help of a command"),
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
	completion.Short = message.Sprintf("Print the script that completes commands in %s", message.Alternatives([]string{"bash",
		"zsh", "fish", "PowerShell"}))
	completion.Long = ""
	for _, shell := range completion.Commands() {
		shell.Short = message.Sprintf("Print the script that completes commands in %s", shell.Name())
		shell.Long = message.Sprintf(
			"To have commands completed, run this line, or add it to your shell's start-up file:") + "\n\n  " + loadCompletion[shell.Name()]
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
		more = "\n" + message.Sprintf(`Use "%s [command] --help" for more information about a command.`, cmd.CommandPath()) + "\n"
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() || sub.Name() == "help" {
			commands = append(commands, fmt.Sprintf("  %-*s %s", sub.NamePadding(), sub.Name(), sub.Short))
		}
	}
	var sections []string
	for _, section := range []struct{ heading, text string }{
		{message.Sprintf("Usage:"), strings.Join(forms, "\n")},
		{message.Sprintf("Examples:"), cmd.Example},
		{message.Sprintf("Available Commands:"), strings.Join(commands, "\n")},
		{message.Sprintf("Flags:"), flagUsages(cmd.LocalFlags())},
		{message.Sprintf("Global Flags:"), flagUsages(cmd.InheritedFlags())},
	} {
		if section.text != "" {
			sections = append(sections, section.heading+"\n"+section.text+"\n")
		}
	}
	return strings.Join(sections, "\n") + more
}

func flagUsages(flags *pflag.FlagSet) string {
	for name, usage := range map[string]message.Message{
		"help": message.New("show this help"), "version": message.New("show the version"),
		"no-descriptions": message.New("complete without descriptions"),
	} {
		if flag := flags.Lookup(name); flag != nil {
			flag.Usage = usage()
		}
	}
	lines := strings.Split(strings.TrimRight(flags.FlagUsages(), "\n"), "\n")
	for i, line := range lines {
		if text, value, found := strings.Cut(line, " (default "); found {
			lines[i] = message.Sprintf("%s (default %s)", text, strings.TrimSuffix(value, ")"))
		}
	}
	return strings.Join(lines, "\n")
}

func flagProblem(err error) string {
	if e, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if e.GetSpecifiedShortnames() != "" {
			return message.Sprintf("unknown flag: %s", "-"+e.GetSpecifiedShortnames())
		}
		return message.Sprintf("unknown flag: %s", "--"+e.GetSpecifiedName())
	}
	if e, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		return message.Sprintf("unknown flag: %s", e.GetSpecifiedFlag())
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return message.Sprintf("flag needs an argument: %s", "--"+e.GetFlag().Name)
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return message.Sprintf(`invalid argument %s for "%s" flag: %s`, fmt.Sprintf("%q", e.GetValue()),
			"--"+e.GetFlag().Name, wantedValue(e))
	}
	return err.Error()
}

// wantedValue replaces the errors of Go's parsers, such as "strconv.ParseInt: invalid syntax".
func wantedValue(e *pflag.InvalidValueError) string {
	switch e.GetFlag().Value.Type() {
	case "bool":
		return message.Sprintf("it is true or false")
	case "int":
		return message.Sprintf("it is a whole number")
	case "uint16":
		return message.Sprintf("it is a port from 1 to 65535")
	case "duration":
		return message.Sprintf("it is a time such as 30s or 2m")
	case "stringSlice":
		return message.Sprintf("it is a list with commas and no quotes")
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
			return errtext.Errorf("accepts %d arg(s), received %d", least, len(args))
		}
		return errtext.Errorf("accepts at most %d arg(s), received %d", most, len(args))
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	text := message.Sprintf(`unknown command %s for "%s"`, strconv.Quote(name), parent.CommandPath())
	parent.SuggestionsMinimumDistance = 2
	if similar := parent.SuggestionsFor(name); len(similar) > 0 {
		text += "\n" + message.Sprintf("Did you mean %s?", message.Alternatives(similar))
	}
	return errors.New(text)
}

// refuseTogether returns an error if a flag was given with any of some others.
func refuseTogether(flags *pflag.FlagSet, one string, others ...string) error {
	if i := slices.IndexFunc(others, flags.Changed); i >= 0 && flags.Changed(one) {
		return errtext.Errorf("%s cannot be given together", message.List([]string{"--" + one, "--" + others[i]}))
	}
	return nil
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
