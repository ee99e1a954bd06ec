package probe_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/nginx/check"
	"github.com/crawlbrake/crawlbrake/internal/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/nginx/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

var realRates = flag.Bool("real-rates", false, "run the cases at their own rates, not at 1r/m")

// visible are the rules that show both in a config and in the answers to one client.
var visible = []*rules.Rule{
	rules.RobotsLimited, rules.RobotsBlocked, rules.CrawlerFileLimited, rules.RefusalStatus, rules.Refusal5xx, rules.RetryAfterMissing,
	rules.RetryAfterOnSuccess, rules.RetryAfterInvalid, rules.RefusalCacheable, rules.Queueing, rules.KeySpoofable, rules.CrawlDelayIgnored,
}

// outOfSight are the cases in which check sees more than a probe of one page from this machine can.
var outOfSight = map[string]string{}

func probeCase(t *testing.T, dir, host string) outcome {
	var staged *nginxtest.Site
	if *realRates {
		staged = nginxtest.StageAsIs(t, dir, "")
	} else {
		staged = nginxtest.Stage(t, dir)
	}
	defer staged.Start().Stop()
	address, port, _ := strings.Cut(staged.Address(), ":")
	options := owned("http://" + host + ":" + port + "/page.html")
	options.Resolve = []string{host + ":" + port + ":" + address}
	return run(t, options)
}

// verdicts lists each visible rule that is broken, with its highest severity.
func verdicts(findings []rules.Finding) (list []string) {
	for _, rule := range visible {
		worst := rules.Severity(-1)
		for _, f := range findings {
			if f.Rule == rule {
				worst = max(worst, f.Severity)
			}
		}
		if worst >= rules.Note {
			list = append(list, rule.Name+":"+worst.String())
		}
	}
	return list
}

func TestAgreesWithCheckBeforeAndAfterFix(t *testing.T) {
	cases := map[string]nginxtest.Case{}
	for _, c := range nginxtest.Cases(t) {
		if outOfSight[c.Name] == "" {
			cases[c.Name] = c
		}
	}
	together(t, cases, func(t *testing.T, c nginxtest.Case) {
		agree := func(when, dir string) outcome {
			o := probeCase(t, dir, c.Host)
			checked := check.Run(nginxtest.Compile(t, dir), check.Options{Host: c.Host, Crawlers: engines})
			if got, want := verdicts(o.Findings), verdicts(checked.Findings); !slices.Equal(got, want) {
				t.Errorf("%s fix, probe finds %v and check %v\n%s", when, got, want, o)
			}
			return o
		}
		isFixable := func(f rules.Finding) bool { return f.Rule.Fixable }
		if !slices.ContainsFunc(agree("before", c.Dir).Findings, isFixable) {
			return
		}
		fixed := nginxtest.Copy(t, c.Dir)
		plan, err := fix.Make(nginxtest.Compile(t, fixed), fix.Options{})
		if err == nil {
			_, err = plan.Write("")
		}
		if err != nil {
			t.Fatal(err)
		}
		if after := agree("after", fixed); !after.Saturated || slices.ContainsFunc(after.Findings, isFixable) {
			t.Errorf("after fix:\n%s", after)
		}
	})
}
