package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/crawler"
	"github.com/crawlbrake/crawlbrake/internal/loganalysis"
	"github.com/crawlbrake/crawlbrake/internal/report"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

func (a *app) logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs FILE...",
		Short: "Show whether real search crawlers were refused, when, and who spent their budget",
		Long:  "Show whether real search crawlers were refused, when, and who spent their budget.\n\n" + logHelp,
		Example: "  crawlbrake logs /var/log/nginx/access.log*\n  crawlbrake logs /var/log/nginx --since 24h --format html > report.html\n" +
			"  docker logs web 2>&1 | crawlbrake logs -",
	}
	var in logInput
	in.addTo(a, cmd)
	format := addFormat(cmd, "csv", "html")
	failOn := addChoice(cmd, "fail-on", "the least severity that gives exit code 1", "error", "warning", "note")
	ids := cmd.Flags().StringSlice("crawlers", defaultCrawlers, "the search engines, or all, whose harm is an error and not a warning")
	completeWith(cmd, "crawlers", crawler.SearchEngineIDs())

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		threshold, err := rules.ParseSeverity(failOn.value)
		if err != nil {
			return err
		}
		engines, err := searchEngines(*ids)
		if err != nil {
			return err
		}
		log, err := in.open(a, args, time.Now())
		if err != nil {
			return err
		}
		defer log.Close()
		stop := a.showProgress(log.describeProgress)
		result, err := loganalysis.Analyse(cmd.Context(), log.Log, log.identifier, engines)
		if stop(); err != nil {
			return err
		}
		a.notify(slices.Concat(result.Gaps, report.SkippedLines(result.Summary), result.Notices))
		if result.Fails(threshold) {
			a.exit = exitFindings
		} else if len(result.Unknown) > 0 {
			a.exit = exitUnknown
		}
		switch format.value {
		case "json":
			return report.JSON(a.stdout, result)
		case "csv":
			a.notify([]string{result.Verdict})
			return report.LogsCSV(a.stdout, result)
		case "html":
			return report.LogsHTML(a.stdout, result, log.zone)
		}
		a.out.Logs(result, log.zone)
		return nil
	}
	return cmd
}
