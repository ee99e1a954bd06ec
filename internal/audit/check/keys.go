package check

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// A zone's key can be wrong in two ways: many clients share one key, or a client can choose its own.
// Sharing shows in what the key is made from, and in signs of a proxy. Choice is tested: the model gets one request twice,
// once with a forged header, and the two keys are compared. Each zone is tried on one page only, with one header at a time.

// observeKeys tries each zone's key as an ordinary visitor, on the first page that the zone counts.
// Failing that, it takes the first page that the zone skips because the key is empty.
func observeKeys(c *Crawled, pass *crawl.Pass) (faults []Fault) {
	if !pass.HasBrowser() {
		return nil
	}
	var tried []*sim.Zone
	try := func(visit *crawl.Visit, o *crawl.Outcome, zone *sim.Zone) {
		if visit.IsPage() && zone.At != nil && !slices.Contains(tried, zone) {
			tried = append(tried, zone)
			faults = append(faults, observeKey(c, pass, visit, o, zone)...)
		}
	}
	for visit, o := range pass.Outcomes {
		for _, count := range o.Idle.Counts {
			if !count.DryRun {
				try(visit, o, count.Limit.Zone)
			}
		}
	}
	for visit, o := range pass.Outcomes {
		for _, limit := range o.Idle.Skipped {
			try(visit, o, limit.Zone)
		}
	}
	return faults
}

func observeKey(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome, zone *sim.Zone) []Fault {
	count, counted := o.Idle.CountIn(zone)
	key := &rules.Key{Scene: rules.Scene{Server: c.config.Server}, Zone: zone.Name}
	if counted {
		key.Sharing = sharingOf(c, o.Idle, count)
		key.Edit = c.edit(pass.Request(visit.Probe), o.Idle, count.Limit, rules.URL{})
	}
	key.ChosenBy, key.Escapes = findForgery(c, pass, visit, o, zone)
	faults := JudgeAt(zone.At, key)
	for _, f := range faults {
		f.Explain(zone.Why)
	}
	return faults
}

// findForgery returns a header with which a client can change its key, or "", and whether the client then has no key.
func findForgery(
	c *Crawled, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome, zone *sim.Zone,
) (header string, escapes bool) {
	if len(zone.Reads) == 0 {
		return "", false
	}
	honest := pass.Request(visit.Probe)
	honest.UserAgent = crawler.Browser.UserAgent
	ask := func(request *sim.Request) *sim.Answer {
		return c.Simulator.Ask(o.Assumed, c.Site, request)
	}
	before, _ := ask(honest).CountIn(zone)
	for _, forgery := range zone.Reads {
		answer := ask(forge(*honest, forgery))
		after, counted := answer.CountIn(zone)
		if after.Key != before.Key && (counted || answer.IsSkippedIn(zone)) {
			return forgery.Name, !counted || before.Key == ""
		}
	}
	return "", false
}

// forge returns a request with a header that its client has made up.
func forge(request sim.Request, header sim.Header) *sim.Request {
	if strings.EqualFold(header.Name, "User-Agent") {
		request.UserAgent = header.Value
	} else {
		request.Headers = append([]sim.Header{header}, request.Headers...)
	}
	return &request
}

// sharingOf says why many clients have one key in the zone of a count, if they do.
func sharingOf(c *Crawled, idle *sim.Answer, count sim.Count) rules.Sharing {
	switch {
	case count.IsShared():
		return rules.Sharing{Why: rules.ConstantKey, Evidence: count.Limit.Zone.Key}
	case count.KeyFrom&sim.FromClient == sim.FromAddress:
		return c.own.ProxyInKey(idle, count)
	}
	return rules.Sharing{}
}
