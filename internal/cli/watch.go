package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/alert/notify"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/watch"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
)

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [LOG...]",
		Short: message.Sprintf("Follow access logs, and send an alert when a search crawler is refused"),
		Long: message.Sprintf("Follow access logs, and send an alert when robots.txt fails, a search crawler is refused, fails or\n" +
			"stops coming, or a site is down.\n\n" +
			"LOG is a file, a folder or a quoted glob. Without LOG, the logs that the nginx config names are followed.\n" +
			"TARGET is a webhook's URL, slack=URL, dingtalk=URL#SECRET, feishu=URL#SECRET, wecom=URL, command=PROGRAM, or\n" +
			"@FILE for a file that holds one. CRAWLBRAKE_NOTIFY may hold one too. Alerts also go to standard output."),
		Example: "  crawlbrake watch\n  crawlbrake watch '/www/wwwlogs/*.log' --notify @/etc/crawlbrake/dingtalk\n" +
			"  crawlbrake watch --notify @/etc/crawlbrake/dingtalk --notify-test",
	}
	var in logInput
	in.addTo(a, cmd)
	format := addFormat(cmd)
	judge := addJudging(cmd, message.Sprintf("the search engines, or all, for which a finding is an error and not a warning"))
	flags := cmd.Flags()
	flags.StringVar(&in.host, "host", "", message.Sprintf("take only the requests for this `HOST`"))
	texts := flags.StringArray("notify", nil, message.Sprintf("send alerts to `TARGET`; repeatable"))
	isTest := flags.Bool("notify-test", false, message.Sprintf("send one message to each target, and exit"))
	flags.Lookup("fail-on").Usage = message.Sprintf("the least severity that sends an alert")
	cmd.Flag("state-dir").Usage = message.Sprintf(
		"keep the state and the range lists in `DIR` (default: crawlbrake in the user's cache folder)")
	flags.Lookup("until").Hidden = true

	show := func(m notify.Message) {
		if format.value == "json" {
			_ = json.NewEncoder(a.stdout).Encode(m) // the targets still get it
			return
		}
		for line := range strings.SplitSeq(m.Text+"\n", "\n") {
			a.out.Line(line)
		}
		_ = a.out.Flush()
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		targets, err := notify.ParseTargets(*texts)
		if err != nil {
			return fmt.Errorf("--notify: %w", err)
		}
		if *isTest {
			return sendTest(cmd.Context(), targets, show)
		}
		service, err := a.watchService(&in, args)
		if err != nil {
			return err
		}
		service.Engines = judge.engines
		service.Threshold = judge.threshold
		service.Targets = targets
		service.Print = show
		signal.Ignore(syscall.SIGPIPE, syscall.SIGHUP)
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		if !a.network.IsOffline() {
			go service.Verifier.Ranges.KeepFresh(ctx, http.DefaultClient, service.Log)
		}
		return service.Run(ctx)
	}
	return cmd
}

func sendTest(ctx context.Context, targets []*notify.Target, show func(notify.Message)) (err error) {
	m := notify.Message{
		State: notify.Firing, Rule: "test", Since: time.Now().Truncate(time.Second),
		Text: notify.Keyword + " " + message.Sprintf("This is a test. Alerts will arrive here."),
	}
	for _, target := range targets {
		err = errors.Join(err, target.SendNow(ctx, m))
	}
	if err == nil {
		show(m)
	}
	return err
}

func (a *app) watchService(in *logInput, paths []string) (s *watch.Service, err error) {
	if in.until != "" {
		return nil, errtext.New(`watch has no end, so it takes no --until; use "crawlbrake logs" for a time in the past`)
	}
	s = &watch.Service{Options: watch.Options{Log: a.logger()}}
	if len(paths) == 0 {
		if paths, err = in.findLogs(a); err != nil {
			return nil, err
		}
		s.Find = in.findNewLogs
	}
	if s.Patterns, err = patternsOf(paths); err != nil {
		return nil, err
	}
	if s.Reading, err = in.options(time.Now()); err != nil {
		return nil, err
	}
	if s.Verifier, err = a.verifier(); err != nil {
		return nil, err
	}
	s.StateDir = a.network.StateDir
	s.Reading.Zone = cmp.Or(s.Reading.Zone, time.Local)
	s.Reading.Clients, _, err = in.clients(s.Verifier.Ranges)
	return s, err
}

// findNewLogs changes nothing while the config cannot be read, since someone may be editing it.
func (in *logInput) findNewLogs(o *watch.Options) {
	quiet := report.NewPrinter(io.Discard, false)
	paths, _ := in.findLogs(&app{stdout: io.Discard, stderr: io.Discard, out: quiet, messages: quiet})
	patterns, err := patternsOf(paths)
	if err != nil {
		return
	}
	if reading, err := in.options(time.Now()); err == nil {
		o.Patterns = patterns
		o.Reading.Formats = reading.Formats
	}
}

func patternsOf(paths []string) (patterns []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return nil, errtext.Errorf("%s is no file or folder, so watch cannot follow it", path)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		patterns = append(patterns, path)
	}
	if !slices.ContainsFunc(patterns, func(path string) bool { return !analyse.IsErrorLog(path) }) {
		return nil, errtext.New("watch needs an access log, and these are error logs")
	}
	return patterns, nil
}
