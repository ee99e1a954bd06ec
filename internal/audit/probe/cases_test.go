package probe_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/apply"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

var realRates = flag.Bool("real-rates", false, "run the cases at their own rates, not at 1r/m")

// visible are the rules that show both in a config and in the answers to one client.
var visible = []*rules.Rule{
	rules.RobotsLimited, rules.RobotsBlocked, rules.CrawlerFileLimited, rules.RefusalStatus, rules.Refusal5xx,
	rules.RetryAfterMissing, rules.RetryAfterOnSuccess, rules.RetryAfterInvalid, rules.RefusalCacheable,
	rules.Queueing, rules.KeySpoofable, rules.CrawlDelayIgnored,
}

// Findings, in the order of visible.
const (
	robotsLimited = "robots-limited:error "
	robotsBlocked = "robots-blocked:error "
	fileLimited   = "crawler-file-limited:warning "
	is5xx         = "refusal-5xx:note "
	noRetryAfter  = "retry-after-missing:warning "
	onSuccess     = "retry-after-on-success:warning "
	queues        = "queueing:warning "
	spoofable     = "key-spoofable:warning "
	// usualRecipe is what a limit_req with nginx's defaults gives.
	usualRecipe = robotsLimited + fileLimited + is5xx + noRetryAfter
)

// expected is what probe must find in a case, before and after fix.
type expected struct {
	before, after string
	unsaturated   bool
}

// withoutPatch is the one case that fix leaves to a person.
const withoutPatch = "map-key-dash-is-not-empty"

// differsFromCheck lists the cases in which a probe of one page from this machine has other evidence than check has.
var differsFromCheck = map[string]expected{
	// Only other pages than /page.html have the limit.
	"cached-map-never-limits-php":             {unsaturated: true},
	"dry-run-switched-off-in-location":        {unsaturated: true},
	"limit-in-named-location":                 {unsaturated: true},
	"nested-caret-tilde-loses-to-outer-regex": {unsaturated: true},
	"nested-regex-before-outer-regex":         {unsaturated: true},

	// A fault is on a URL that probe does not know, or that gives 200 only when it is not refused.
	"laravel-404-goes-to-limited-php":  {before: robotsLimited + fileLimited + noRetryAfter},
	"unusual-syntax":                   {before: usualRecipe, after: onSuccess},
	"wordpress-yoast-sitemap-rewrites": {before: fileLimited + is5xx + noRetryAfter},

	// It takes slow downloads to fill a limit_conn.
	"baota-panel-traffic-limit":             {unsaturated: true},
	"limit-conn-only":                       {unsaturated: true},
	"limit-conn-defeats-exemption":          {},
	"limit-conn-rejects-error-page":         {before: robotsLimited + fileLimited + noRetryAfter},
	"safe-all-zones-and-connections-exempt": {before: queues},

	// It takes many clients, or another address, to meet the limit on robots.txt.
	"compound-key-never-empty":       {before: fileLimited + is5xx + noRetryAfter},
	"map-key-dash-is-not-empty":      {before: is5xx + noRetryAfter},
	"two-zones-only-one-exempts":     {before: is5xx + noRetryAfter},
	"geo-allow-list-covers-loopback": {unsaturated: true},
	"key-from-absent-cdn-header":     {unsaturated: true},

	// A block under a crawler's user agent is "could not tell".
	"bot-rule-returns-403":                {before: usualRecipe},
	"safe-bot-rule-spares-search-engines": {unsaturated: true},

	// What is denied, or gets 500, is not loaded.
	"auth-basic-on-whole-site":          {before: robotsBlocked, unsaturated: true},
	"deny-txt-and-xml":                  {before: robotsBlocked + fileLimited + is5xx + noRetryAfter, after: robotsBlocked},
	"error-page-named-location-missing": {unsaturated: true},

	// Every URL gets 503 before any load. From outside, that looks the same as a limit that is already full.
	"maintenance-flag-file-present":       {before: robotsLimited + is5xx, unsaturated: true},
	"server-return-beats-robots-location": {before: robotsLimited + is5xx + noRetryAfter, unsaturated: true},

	// It trusts loopback, where the probe is.
	"real-ip-behind-cdn": {before: usualRecipe + spoofable, after: spoofable},
	// robots.txt and the sitemap are an HTML page.
	"spa-fallback-to-limited-index": {
		before: robotsLimited + robotsBlocked + fileLimited + is5xx + noRetryAfter,
		after:  robotsBlocked,
	},
}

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
	if !*realRates {
		options.Bounds.Requests = 400
	}
	return run(t, options)
}

// broken lists each visible rule that is broken, with its highest severity.
func broken(findings []rules.Finding) (list string) {
	for _, rule := range visible {
		worst := rules.Severity(-1)
		for _, f := range findings {
			if f.Rule == rule {
				worst = max(worst, f.Severity)
			}
		}
		if worst >= rules.Note {
			list += rule.Name + ":" + worst.String() + " "
		}
	}
	return list
}

func checkCase(t *testing.T, dir, host string) string {
	return broken(check.Run(nginx.New(nginxtest.Compile(t, dir)), check.Options{Host: host, Crawlers: engines}).Findings)
}

func fixedCopy(t *testing.T, dir string) string {
	fixed := nginxtest.Copy(t, dir)
	plan, err := fix.Make(nginxtest.Compile(t, fixed), fix.Options{})
	testprog.Must(t, err)
	_, err = apply.Write(t.Context(), plan.After.Source, plan.Changes, apply.Options{})
	testprog.Must(t, err)
	return fixed
}

func TestAgreesWithCheckBeforeAndAfterFix(t *testing.T) {
	testprog.SkipIfShort(t, "it needs nginx")
	cases := map[string]nginxtest.Case{}
	for _, c := range nginxtest.Cases(t) {
		cases[c.Name] = c
	}
	for name := range differsFromCheck {
		if _, ok := cases[name]; !ok {
			t.Errorf("there is no case %s", name)
		}
	}
	isFixable := func(f rules.Finding) bool { return f.Rule.Fixable }
	together(t, cases, func(t *testing.T, c nginxtest.Case) {
		want, isStated := differsFromCheck[c.Name]
		if !isStated {
			want.before = checkCase(t, c.Dir, c.Host)
		}
		before := probeCase(t, c.Dir, c.Host)
		if got := broken(before.Findings); got != want.before || isStated && before.Saturated == want.unsaturated {
			t.Fatalf("before fix, probe finds %q, want %+v\n%s", got, want, before)
		}
		if want.unsaturated || !slices.ContainsFunc(before.Findings, isFixable) {
			return
		}

		if c.Name == withoutPatch {
			return
		}
		fixed := fixedCopy(t, c.Dir)
		if !isStated {
			want.after = checkCase(t, fixed, c.Host)
		}
		after := probeCase(t, fixed, c.Host).isSaturated()
		if got := broken(after.Findings); got != want.after || slices.ContainsFunc(after.Findings, isFixable) {
			t.Errorf("after fix, probe finds %q, want %q and nothing fixable\n%s", got, want.after, after)
		}
	})
}
