package survey

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/crawler"
	"github.com/crawlbrake/crawlbrake/internal/robots"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// What a survey cannot settle, since a real crawler asks from other addresses.
var (
	blockedAsCrawler = doubt{
		"the browser gets the home page, and a request as Googlebot does not",
		"A firewall that blocks a fake Googlebot is working, and a tight limit may refuse any second request. " +
			"The site's access log and Search Console's Crawl Stats show what the real one gets.",
	}
	blockedHere = doubt{
		"the browser gets 401, 403, a challenge or a closed connection for the home page",
		"That may be meant for this address or this client alone. A survey from another place can tell.",
	}
	robotsUnseen = doubt{
		"robots.txt cannot be had from here, and nothing shows that a crawler would fare the same",
		"A crawler that gets 5xx or no answer for robots.txt may stop crawling the site.",
	}
)

type doubt struct{ reason, atStake string }

// A judge gathers the sites that have each fault, and those of which it cannot tell.
type judge struct {
	faults map[rules.Fault][]string
	doubts map[doubt][]string
}

func newJudge() judge { return judge{map[rules.Fault][]string{}, map[doubt][]string{}} }

func (j judge) add(r *Result) {
	page := r.Browser.last()
	told := rules.Response{Status: page.Status, Header: page.Header.Get, At: r.Time}
	var faults []rules.Fault
	var doubts []doubt
	switch {
	case isLimited(page):
		faults = rules.JudgeRefusal(told, false)
	case page.isServed():
		if faults = rules.JudgeSuccess(told); !r.Googlebot.last().isServed() {
			doubts = append(doubts, blockedAsCrawler)
		}
	case page.isRefusal() || page.Status == http.StatusUnauthorized || page.Failure == failedClosed:
		doubts = append(doubts, blockedHere)
	}
	robotsFaults, isUnseen := judgeRobots(r)
	if isUnseen {
		doubts = append(doubts, robotsUnseen)
	}
	for _, fault := range slices.Concat(faults, robotsFaults, judgeDelay(r.RobotsFile)) {
		j.faults[fault] = append(j.faults[fault], r.Site)
	}
	for _, d := range doubts {
		j.doubts[d] = append(j.doubts[d], r.Site)
	}
}

// isLimited reports whether an answer says "come back later". A bare 403 may as well be a ban.
func isLimited(a Answer) bool {
	return a.Challenge == "" && a.isRefusal() && (a.Status != http.StatusForbidden || a.Header.Get("Retry-After") != "")
}

func judgeRobots(r *Result) (faults []rules.Fault, isUnseen bool) {
	fault := rules.Fault{Rule: rules.RobotsBlocked, Severity: rules.Error}
	switch file := r.Robots.last(); {
	case r.RobotsFile != nil:
		return nil, false
	case file.Challenge != "" || file.Failure != "" && file.Failure != failedClosed:
		// Real crawlers are often let past a challenge, and a network failure may be our own.
		return nil, true
	case file.Status == http.StatusTooManyRequests || file.Status == http.StatusServiceUnavailable && isLimited(r.Googlebot.last()):
		fault.Rule, fault.Message = rules.RobotsLimited, "robots.txt is refused with "+file.outcome()
	case file.isServed() && file.IsHTML:
		fault.Message = "robots.txt is an HTML page with no rules"
	case file.Status/100 == 3 || file.Status/100 == 4 && file.Status != http.StatusUnauthorized && file.Status != http.StatusForbidden:
		return nil, false // the site has none
	case file.isServed() || !r.Browser.last().isServed() || !r.Googlebot.last().isServed():
		// The site may have shut this address out, perhaps for posing as Googlebot.
		return nil, true
	default:
		fault.Message = "the home page is served, but robots.txt ends as " + rules.StatusName(file.Status)
	}
	return []rules.Fault{fault}, false
}

func judgeDelay(kept *RobotsFile) (faults []rules.Fault) {
	if kept == nil {
		return nil
	}
	var file robots.File
	for _, g := range kept.Groups {
		group := robots.Group{Agents: g.Agents}
		if g.CrawlDelay != nil {
			group.Delay = &robots.Delay{Value: *g.CrawlDelay}
		}
		file.Groups = append(file.Groups, group)
	}
	for _, engine := range crawler.SearchEngines() {
		if engine.CrawlDelay == crawler.DelayIgnored && file.DelayFor(engine.RobotsNames) != nil {
			faults = append(faults, rules.Fault{Rule: rules.CrawlDelayIgnored, Severity: rules.Note, Message: engine.Name + " ignores the Crawl-delay that applies to it"})
		}
	}
	return faults
}

func (j judge) verdicts() ([]rules.Finding, []rules.Unknown) {
	findings, unknowns, order := []rules.Finding{}, []rules.Unknown{}, rules.All()
	for f, sites := range j.faults {
		slices.Sort(sites)
		findings = append(findings, rules.Finding{Rule: f.Rule, Severity: f.Severity, Message: f.Message, Cost: f.Rule.Cost, Remedy: f.Rule.Remedy, Sites: sites})
	}
	slices.SortFunc(findings, func(a, b rules.Finding) int {
		return cmp.Or(int(b.Severity-a.Severity), slices.Index(order, a.Rule)-slices.Index(order, b.Rule), len(b.Sites)-len(a.Sites), cmp.Compare(a.Message, b.Message))
	})
	for _, d := range []doubt{blockedAsCrawler, blockedHere, robotsUnseen} {
		if sites := j.doubts[d]; len(sites) > 0 {
			slices.Sort(sites)
			unknowns = append(unknowns, rules.Unknown{Reason: d.reason, AtStake: d.atStake, Sites: sites})
		}
	}
	return findings, unknowns
}
