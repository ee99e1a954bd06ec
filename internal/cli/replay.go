package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/replay"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
	"github.com/crawlbrake/crawlbrake/internal/serve/config"
)

// replayInput is the flags that say what to run through what.
type replayInput struct {
	log    logInput
	nginx  input
	config string
}

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: message.Sprintf("Show what another limit would have done to the requests of a log, or suggest one"),
		Long: message.Sprintf("Show what another limit would have done to the requests of a log, or suggest one.\n"+
			"With neither --config nor --suggest, it tries the defaults of \"crawlbrake serve\".") + "\n\n" + sayLog(),
		Example: "  crawlbrake replay /var/log/nginx/access.log --config /etc/nginx/nginx.conf\n  crawlbrake replay " +
			"access.log --config crawlbrake.yaml\n" +
			"  crawlbrake replay access.log --suggest --visitor-share 1%",
	}
	var in replayInput
	in.log.addTo(a, cmd)
	in.nginx.addMapTo(cmd)
	format, flags := addFormat(cmd), cmd.Flags()
	flags.StringVar(&in.config, "config", "",
		message.Sprintf("run the log through this `CONFIG`: YAML for \"crawlbrake serve\", or an nginx config"))
	host := flags.String("host", "",
		message.Sprintf("the `HOST` of the requests for which the log names none (default: nginx's first site with a limit)"))
	flags.StringVar(&in.nginx.robots, "robots", "", message.Sprintf("the site's robots.txt `FILE`, for a config with enforce_robots"))
	suggest := flags.Bool("suggest", false,
		message.Sprintf("suggest budgets that spare search crawlers and people, as YAML and as nginx lines"))
	shareText := flags.String("visitor-share", "0.1%", message.Sprintf("the `PERCENTAGE` of visitors that --suggest may refuse"))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		share, err := parseShare(*shareText)
		err = cmp.Or(err, checkHost(*host))
		if err != nil {
			return err
		}
		if flags.Changed("visitor-share") && !*suggest {
			return errtext.New("--visitor-share goes with --suggest")
		}
		if in.config == "-" && (len(args) == 0 || slices.Contains(args, "-")) {
			return errtext.New("the log and the config cannot both come from standard input")
		}
		limiter, err := in.limiter(a)
		if err != nil {
			return err
		}
		log, err := in.log.open(a, args, time.Now())
		if err != nil {
			return err
		}
		defer log.Close()

		var isLoaded atomic.Bool
		stop := a.showProgress(func() string {
			if isLoaded.Load() {
				return message.Sprintf("Replaying")
			}
			return log.describeProgress()
		})
		var result *replay.Report
		traffic, err := replay.Load(cmd.Context(), log.Log, log.identifier, *host, replay.DefaultCapacity)
		isLoaded.Store(true)
		if err == nil {
			result = replay.NewReport(traffic)
			if in.config != "" || !*suggest {
				result.Replay(traffic, cmp.Or(in.config, message.Sprintf("the defaults of serve")), limiter)
			}
			if *suggest {
				err = result.Suggest(traffic, share, in.proxies(log))
			}
		}
		stop()
		if err != nil {
			return err
		}
		a.notify(slices.Concat(report.SkippedLines(result.Summary), result.Notices))
		if format.value == "json" {
			return report.JSON(a.stdout, result)
		}
		a.out.Replay(result, log.zone)
		return nil
	}
	return cmd
}

// parseShare needs the sign, since 0.01 could mean either.
func parseShare(text string) (float64, error) {
	number, hasSign := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if isInRange := 0 <= percent && percent < 100; err != nil || !isInRange || !hasSign && percent != 0 {
		return 0, errtext.Errorf("--visitor-share: %q is not a percentage under 100; write it like 1%% or 0.1%%", text)
	}
	return percent / 100, nil
}

// limiter reads the config. What that says about logs, proxies and crawlers holds unless a flag overrides it.
func (in *replayInput) limiter(a *app) (replay.Limiter, error) {
	if !isYAML(in.config) {
		if in.nginx.robots != "" {
			return nil, errtext.New(`--robots goes with a config for "crawlbrake serve"`)
		}
		nginx, err := in.nginx.load(a, []string{in.config})
		if err != nil {
			return nil, err
		}
		debug.SetGCPercent(100) // load's setting would multiply the memory that a log takes
		a.notify(nginx.Source.Notices)
		in.log.known, _ = formatsOfConfig(nginx.Source) // the log may come from another server
		return replay.Nginx(nginx)
	}
	f, err := config.Load(in.config)
	if err != nil {
		return nil, err
	}
	in.log.cdn = cmp.Or(in.log.cdn, f.CDN)
	if in.log.proxies == nil {
		in.log.proxies = f.TrustedProxies
	}
	if f.ForwardAuth { // it has no queue
		f.Shedding = new(false)
	}
	n := &a.network
	n.Offline = n.Offline || f.Offline
	n.Resolver = cmp.Or(n.Resolver, f.Resolver)
	n.RangesDir = cmp.Or(n.RangesDir, f.Ranges)
	n.StateDir = cmp.Or(n.StateDir, f.StateDir)
	given, err := in.nginx.loadRobots()
	if err != nil {
		return nil, err
	}
	if given == nil {
		return replay.Crawlbrake(&f.Config)
	}
	return replay.CrawlbrakeWithRobots(&f.Config, given.File)
}

// isYAML goes by the name, or else by whether a file loads as a config for serve.
func isYAML(path string) bool {
	if extension := strings.ToLower(filepath.Ext(path)); path == "" || extension == ".yaml" || extension == ".yml" {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	_, err := config.Load(path)
	return err == nil
}

func (in *replayInput) proxies(log *openLog) replay.Proxies {
	return replay.Proxies{Trusted: log.trusted, CDN: strings.ToLower(in.log.cdn), Networks: log.clients.Networks()}
}
