package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// judging is the flags of the commands that give findings.
type judging struct {
	engines   []*crawler.Crawler
	threshold rules.Severity
}

// addJudging fills in its result before the command runs.
func addJudging(cmd *cobra.Command, crawlersHelp string) *judging {
	j := new(judging)
	failOn := addChoice(cmd, "fail-on", message.Sprintf("the least severity that gives exit code 1"), "error", "warning", "note")
	ids := cmd.Flags().StringSlice("crawlers", check.DefaultCrawlerIDs, crawlersHelp)
	completeWith(cmd, "crawlers", crawler.SearchEngineIDs())
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		j.threshold, err = rules.ParseSeverity(failOn.value)
		if err != nil {
			return err
		}
		j.engines, err = searchEngines(*ids)
		return err
	}
	return j
}

func searchEngines(ids []string) (engines []*crawler.Crawler, err error) {
	if len(ids) == 0 {
		return nil, errtext.New("--crawlers needs at least one name")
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
