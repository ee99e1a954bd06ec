package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/configs"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
)

const pipeWait = 2 * time.Second

// input is the flags that say which configuration to read.
type input struct {
	mappings []string
	vars     []string
	robots   string
	server   *choice // nil for a command that works only on nginx
	name     string  // what was read

	// beforeLoad, if set, is given the path of a config before that is parsed.
	beforeLoad func(path string) error
}

func (in *input) addTo(cmd *cobra.Command) {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return errtext.Errorf("%s takes one config and got %d; name the main file, or their folder", cmd.Name(), len(args))
		}
		return nil
	}
	in.addMapTo(cmd)
	cmd.Flags().StringArrayVar(&in.vars, "var", nil, message.Sprintf("give a template's variable its value (`NAME=VALUE`, repeatable)"))
}

func (in *input) addMapTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&in.mappings, "map", nil,
		message.Sprintf("find the absolute path FROM at TO, as for a copied tree (`FROM=TO`, repeatable)"))
}

func (in *input) addRobotsTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&in.robots, "robots", "",
		message.Sprintf("read the Sitemap and Crawl-delay lines from `FILE`, not from each site's root"))
}

func (in *input) addServerTo(cmd *cobra.Command) {
	in.server = addChoice(cmd, "server", message.Sprintf("the server, for a file whose name and text do not tell"),
		append([]string{anyServer}, configs.ServerIDs()...)...)
}

const anyServer = "auto"

// load is for a command that works only on nginx.
func (in *input) load(a *app, args []string) (*model.Config, error) {
	set, err := in.read(a, args)
	if err != nil {
		return nil, err
	}
	config, notices, err := set.Nginx()
	a.notify(notices)
	return config, err
}

func (in *input) confOptions() (configs.Options, error) {
	var options configs.Options
	if in.server != nil && in.server.value != anyServer {
		options.Server = in.server.value
	}
	for _, mapping := range in.mappings {
		from, to, _ := strings.Cut(mapping, "=")
		if from == "" || to == "" {
			return options, errtext.Errorf("--map %s: write FROM=TO, as in --map /etc/nginx=./nginx, or --map /=./copy for "+
				"a whole tree", mapping)
		}
		if _, err := os.Stat(to); err != nil {
			return options, fmt.Errorf("--map %s: %w", mapping, err)
		}
		options.Mappings = append(options.Mappings, source.Mapping{From: from, To: filepath.Clean(to)})
	}
	var err error
	options.Vars, err = parseVars(in.vars)
	return options, err
}

func parseVars(settings []string) (conf.Vars, error) {
	vars := conf.Vars{}
	for _, setting := range settings {
		text, value, hasValue := strings.Cut(setting, "=")
		name := conf.VarName(text)
		if !hasValue || name == "" {
			return nil, errtext.Errorf("--var %q: write NAME=VALUE, as in --var burst=20", setting)
		}
		if earlier, given := vars[name]; given && earlier != value {
			return nil, errtext.Errorf("--var %s is given twice, as %q and as %q", name, earlier, value)
		}
		vars[name] = value
	}
	return vars, nil
}

// read gathers the configs that the arguments name, or else the one that is piped in, or else this machine's.
func (in *input) read(a *app, args []string) (*configs.Set, error) {
	// The model makes many short-lived answers; fewer collections save a third of the time.
	debug.SetGCPercent(300)
	options, err := in.confOptions()
	if err != nil {
		return nil, err
	}
	set := configs.New(options)
	if len(args) == 0 {
		// Judging this machine's config while another is piped in would be a false all-clear.
		if pipe := a.pipe(); pipe != nil {
			in.name = "-"
			return set, set.AddStream("<stdin>", pipe)
		}
		path, err := discover(a, options)
		if err != nil {
			return nil, err
		}
		args = []string{path}
	}
	for _, in.name = range args {
		if err := in.add(a, set); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func (in *input) add(a *app, set *configs.Set) error {
	if in.name == "-" {
		return set.AddStream("<stdin>", a.stdin)
	}
	if in.beforeLoad != nil {
		if err := in.beforeLoad(in.name); err != nil {
			return err
		}
	}
	return set.Add(in.name)
}

// locate returns the path of the config, without reading it.
func (in *input) locate(a *app, args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	options, err := in.confOptions()
	if err != nil {
		return "", err
	}
	return discover(a, options)
}

func discover(a *app, options configs.Options) (string, error) {
	found, err := configs.Discover(options)
	if err != nil {
		return "", err
	}
	notice := message.Sprintf("Using the config %s.", found[0])
	if len(found) > 1 {
		notice = message.Join(notice,
			message.Plural("%d other config was found: %s.", "%d other configs were found: %s.", len(found)-1, message.List(found[1:])))
	}
	a.notify([]string{notice})
	return found[0], nil
}

// pipe returns nil if standard input is no pipe or file, or is empty.
func (a *app) pipe() io.Reader {
	if f, ok := a.stdin.(*os.File); ok {
		if info, err := f.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 && !info.Mode().IsRegular() {
			return nil
		}
	}
	// ssh and CI runners leave a pipe open that never delivers anything.
	pipe, arrived := bufio.NewReader(a.stdin), make(chan error, 1)
	go func() {
		_, err := pipe.Peek(1)
		arrived <- err
	}()
	select {
	case err := <-arrived:
		if err == nil {
			return pipe
		}
	case <-time.After(pipeWait):
		a.notify([]string{message.Sprintf(`Nothing came on standard input. To wait for it, give "-" as the argument.`)})
	}
	return nil
}

func (in *input) loadRobots() (*crawl.RobotsFile, error) {
	if in.robots == "" {
		return nil, nil
	}
	file, err := crawl.ReadRobots(in.robots)
	if err != nil {
		return nil, fmt.Errorf("--robots: %w", err)
	}
	return file, nil
}

// fixCommand is the command that fixes the same input.
func (in *input) fixCommand() string {
	words := []string{"crawlbrake fix", report.ShellWord(in.name)}
	for _, mapping := range in.mappings {
		words = append(words, "--map", report.ShellWord(mapping))
	}
	for _, setting := range in.vars {
		words = append(words, "--var", report.ShellWord(setting))
	}
	if in.robots != "" {
		words = append(words, "--robots", report.ShellWord(in.robots))
	}
	return strings.Join(words, " ")
}
