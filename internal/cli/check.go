package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/crawler"
	"github.com/crawlbrake/crawlbrake/internal/nginx/check"
	"github.com/crawlbrake/crawlbrake/internal/report"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

var defaultCrawlers = []string{"googlebot", "bingbot", "baiduspider"}

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [CONFIG]",
		Short: "Show what an nginx config tells search crawlers when its limits are full",
		Long:  "Show what an nginx config tells search crawlers when its limits are full.\n\n" + configHelp,
		Example: "  crawlbrake check\n  nginx -T | crawlbrake check -\n" +
			"  crawlbrake check backup/etc/nginx --map /=backup --host example.com",
	}
	var in input
	in.addTo(cmd)
	in.addRobotsTo(cmd)
	format := addFormat(cmd, "sarif")
	failOn := addChoice(cmd, "fail-on", "the least severity that gives exit code 1", "error", "warning", "note")
	host := cmd.Flags().String("host", "", "judge only the site that answers for `HOST`")
	ids := cmd.Flags().StringSlice("crawlers", defaultCrawlers, "the search engines, or all, whose harm is an error and not a warning")
	completeWith(cmd, "crawlers", crawler.SearchEngineIDs())

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		threshold, err := rules.ParseSeverity(failOn.value)
		if err != nil {
			return err
		}
		options := check.Options{Host: *host}
		if err := checkHost(*host); err != nil {
			return err
		}
		if options.Crawlers, err = searchEngines(*ids); err != nil {
			return err
		}
		if options.Robots, err = in.loadRobots(); err != nil {
			return err
		}
		config, err := in.load(a, args)
		if err != nil {
			return err
		}
		result := check.Run(config, options)
		a.notify(result.Notices)
		if result.Fails(threshold) {
			a.exit = exitFindings
		} else if len(result.Unknown) > 0 {
			a.exit = exitUnknown
		}
		switch format.value {
		case "json":
			return report.JSON(a.stdout, result)
		case "sarif":
			return report.SARIF(a.stdout, result, version())
		}
		a.out.Check(result, in.fixCommand())
		return nil
	}
	return cmd
}

func checkHost(host string) error {
	if strings.ContainsAny(host, "/ ") {
		return fmt.Errorf("--host %s: give the name alone, as in example.com", host)
	}
	return nil
}

func searchEngines(ids []string) (engines []*crawler.Crawler, err error) {
	if len(ids) == 0 {
		return nil, errors.New("--crawlers needs at least one name")
	}
	for _, id := range ids {
		if id == "all" {
			return crawler.SearchEngines(), nil
		}
		engine, err := crawler.SearchEngine(strings.TrimSpace(id))
		if err != nil {
			return nil, fmt.Errorf("--crawlers: %w", err)
		}
		engines = append(engines, engine)
	}
	return engines, nil
}
