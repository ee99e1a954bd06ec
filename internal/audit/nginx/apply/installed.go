package apply

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// nginxPrograms are the usual names and places of nginx. None is taken from
// the config's own tree, which may be a stranger's.
var nginxPrograms = []string{
	"nginx",
	"openresty",
	"/www/server/nginx/sbin/nginx", // BaoTa, aaPanel
	"/usr/sbin/nginx",
	"/usr/local/sbin/nginx",
	"/usr/local/nginx/sbin/nginx",
	"/usr/local/openresty/nginx/sbin/nginx",
	"/usr/local/tengine/sbin/nginx",
}

const helpTimeout = 5 * time.Second

// The lines of "nginx -h" that give its built-in paths.
var (
	defaultPrefix = regexp.MustCompile(`-p prefix .*\(default: (.*)\)`)
	defaultConfig = regexp.MustCompile(`-c filename .*\(default: (.*)\)`)
)

// FindNginx returns the program on this machine that loads the changed config
// when it is given no options, or "" if there is none, as for a copy.
func FindNginx(ctx context.Context, config *conf.Config, changes []conf.Change) string {
	for _, program := range nginxPrograms {
		if main := mainFileOf(ctx, program); main != "" && loads(main, config, changes) {
			return program
		}
	}
	return ""
}

func mainFileOf(ctx context.Context, program string) string {
	ctx, cancel := context.WithTimeout(ctx, helpTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-h")
	cmd.WaitDelay = outputWait
	help, err := cmd.CombinedOutput()
	config := defaultConfig.FindSubmatch(help)
	if err != nil || config == nil {
		return ""
	}
	main := string(config[1])
	if prefix := defaultPrefix.FindSubmatch(help); prefix != nil && !filepath.IsAbs(main) {
		main = filepath.Join(string(prefix[1]), main)
	}
	if !filepath.IsAbs(main) {
		return ""
	}
	return main
}

// loads reports whether main is the config's own main file, or includes a changed site file from its folder.
func loads(main string, config *conf.Config, changes []conf.Change) bool {
	if hasFile(config.Roots, source.Resolve(main)) {
		return true
	}
	if !source.IsInside(source.Resolve(filepath.Dir(main)), source.Resolve(config.Dir)) {
		return false
	}
	installed, err := conf.Load(main, conf.Options{})
	return err == nil && slices.ContainsFunc(changes, func(c conf.Change) bool { return hasFile(installed.Files, c.File.Real) })
}

func hasFile(files []*conf.File, path string) bool {
	return slices.ContainsFunc(files, func(f *conf.File) bool { return f.Real == path })
}
