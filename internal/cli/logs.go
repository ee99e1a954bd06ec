package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
)

func (a *app) logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs [FILE...]",
		Short: message.Sprintf("Show whether real search crawlers were refused, when, and who used up their budget"),
		Long: message.Sprintf("Show whether real search crawlers were refused, when, and who used up their budget.") + "\n\n" +
			sayLog() + "\n" + message.Sprintf("Without FILE, the logs that the nginx config names are read, with their rotations."),
		Example: "  crawlbrake logs\n  crawlbrake logs /var/log/nginx/access.log*\n" +
			"  crawlbrake logs /var/log/nginx --since 24h --format html > report.html\n" +
			"  crawlbrake logs /var/log/nginx --crawl-stats crawl-stats.zip\n" +
			"  docker logs web 2>&1 | crawlbrake logs -",
	}
	in := logInput{history: analyse.History}
	in.addTo(a, cmd)
	format := addFormat(cmd, "csv", "html")
	judge := addJudging(cmd, message.Sprintf("the search engines, or all, for which a finding is an error and not a warning"))
	robotsPath := cmd.Flags().String("robots", "", message.Sprintf("say which crawlers ignore this robots.txt (`FILE`)"))
	cmd.Flags().StringVar(&in.host, "host", "", message.Sprintf("take only the requests for this `HOST`"))
	crawlStats := cmd.Flags().String("crawl-stats", "",
		message.Sprintf("show Search Console's Crawl Stats export, from `ZIP_OR_FOLDER`, beside the log or alone"))

	show := func(result *analyse.Report, zone *time.Location) error {
		a.exit = result.ExitCode(judge.threshold)
		switch format.value {
		case "json":
			return report.JSON(a.stdout, result)
		case "csv":
			a.notify([]string{result.Verdict})
			return report.LogsCSV(a.stdout, result)
		case "html":
			return report.LogsHTML(a.stdout, result, zone)
		}
		a.out.Logs(result, zone)
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		export, err := readCrawlStats(*crawlStats)
		if err != nil {
			return err
		}
		if export != nil && len(args) == 0 {
			return show(analyse.OfCrawlStats(export), time.UTC)
		}
		options := analyse.Options{Engines: judge.engines, RobotsPath: *robotsPath}
		if *robotsPath != "" {
			file, err := crawl.ReadRobots(*robotsPath)
			if err != nil {
				return fmt.Errorf("--robots: %w", err)
			}
			options.Robots = file.File
		}
		if len(args) == 0 {
			if args, err = in.pipeOrLogs(a); err != nil {
				return err
			}
		}
		log, err := in.open(a, args, time.Now())
		if err != nil {
			return err
		}
		defer log.Close()
		options.Since = in.start
		stop := a.showProgress(log.describeProgress)
		result, err := analyse.Analyse(cmd.Context(), log.Log, log.identifier, options)
		stop()
		if err != nil {
			return err
		}
		if export != nil {
			result.AddCrawlStats(export)
		}
		a.notify(slices.Concat(result.Gaps, report.SkippedLines(result.Summary), result.Notices))
		return show(result, log.zone)
	}
	return cmd
}

var sayLog = message.New("FILE is a log, a folder of logs, or - for standard input, plain or packed with gzip or zstd. The logs of\n" +
	"nginx, Apache, Caddy, Traefik, HAProxy, Envoy, LiteSpeed, IIS, the large CDNs and \"crawlbrake serve\" are recognised.")
