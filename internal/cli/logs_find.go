package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/configs"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// pipeOrLogs prefers a pipe, since judging this machine's logs while another is piped in would be a false all-clear.
func (in *logInput) pipeOrLogs(a *app) ([]string, error) {
	if pipe := a.pipe(); pipe != nil {
		a.stdin = pipe
		return []string{"-"}, nil
	}
	logs, err := in.findLogs(a)
	return withRotations(logs), err
}

// findLogs returns the logs that this machine's nginx writes to now, and takes the formats of its config.
// --log-format-from names another config.
func (in *logInput) findLogs(a *app) ([]string, error) {
	path := in.formatFrom
	if path == "" {
		var err error
		if path, err = discover(a, configs.Options{Server: "nginx"}); err != nil {
			return nil, errtext.New("no nginx config was found; name a log, such as /var/log/nginx/access.log*")
		}
	}
	config, err := conf.Load(path, conf.Options{})
	if err != nil {
		return nil, err
	}
	in.known, _ = formatsOfConfig(config) // the reader names a format that it cannot read
	logs, missing := logsOfConfig(config)
	if len(logs) == 0 {
		return nil, errtext.Errorf("%s names no log that exists; name a log, such as /var/log/nginx/access.log*", path)
	}
	notices := []string{message.Sprintf("Reading %s.", message.ShortList(logs))}
	if missing != nil {
		notices = append(notices,
			message.Sprintf("These logs of the config are no files here, and were not read: %s.", message.ShortList(missing)))
	}
	a.notify(notices)
	return logs, nil
}

var nginxVariable = regexp.MustCompile(`\$(\{\w+\}|\w+)`)

// logsOfConfig lists the files that access_log and error_log name for HTTP, and the places that are no file.
func logsOfConfig(config *conf.Config) (logs, missing []string) {
	add := func(place string) (exists bool) {
		pattern, _ := config.LocalRoot(nginxVariable.ReplaceAllString(place, "*"))
		paths, _ := filepath.Glob(pattern)
		paths = slices.DeleteFunc(paths, func(path string) bool { return !isRegularFile(path) })
		logs = append(logs, paths...)
		return len(paths) > 0
	}
	hasOwnDefault := false
	var walk func(block []*conf.Directive, inServer bool)
	walk = func(block []*conf.Directive, inServer bool) {
		for d := range conf.Expand(block) {
			switch name, place := d.Name(), d.Arg(0); name {
			case "stream", "mail":
			case "error_log":
				add(place)
			case "access_log":
				hasOwnDefault = hasOwnDefault || !inServer
				if place != "off" && place != os.DevNull && !add(place) && !slices.Contains(missing, place) {
					missing = append(missing, place)
				}
			default:
				walk(d.Block, inServer || name == "server")
			}
		}
	}
	for _, root := range config.Roots {
		walk(root.Directives, false)
	}
	// nginx's own default is set when it is built: beside the config, or in /var/log for a package.
	if !hasOwnDefault && !add("logs/access.log") && config.Dir == "/etc/nginx" {
		add("/var/log/nginx/access.log")
	}
	slices.Sort(logs)
	return slices.Compact(logs), missing
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// withRotations adds the older parts that lie beside each log.
func withRotations(logs []string) []string {
	all := slices.Clone(logs)
	for _, log := range logs {
		paths, _ := filepath.Glob(strings.TrimSuffix(log, ".log") + "*")
		for _, path := range paths {
			if path != log && isRegularFile(path) && analyse.SiteOfLog(path) == analyse.SiteOfLog(log) {
				all = append(all, path)
			}
		}
	}
	return all
}
