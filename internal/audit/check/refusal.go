package check

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// observeRefusals judges what a client gets from each limit that can refuse it.
func observeRefusals(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) (faults []Fault) {
	for count, refusal := range o.Refusable {
		found := observeRefusal(c, pass, visit, o, count, refusal)
		if faults == nil { // most requests meet one limit, and need no copy
			faults = found
		} else {
			faults = append(faults, found...)
		}
	}
	return faults
}

func observeRefusal(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome, count sim.Count, answer *sim.Answer) []Fault {
	observation := c.Observation(pass, visit)
	isForm := visit.IsFormAt(cmp.Or(count.Limit.Rate, count.Limit.Zone.Rate))
	observation.URL.Private = isForm || o.Idle.IsTurnedAway()
	observation.URL.AsksPassword = o.Idle.AskedPassword
	observation.Limit = limitOf(count)
	observation.Edit = c.edit(pass.Request(visit.Probe), answer, count.Limit, observation.URL)
	observation.Response = rules.Response{
		IdleStatus: o.Idle.Status,
		Status:     answer.Status,
		Header:     answer.Header,
		Cause:      rules.CauseLimiter,
	}
	if visit.IsGeneral() { // fix fits Retry-After to the limit on pages
		observation.Response.WaitFrom = c.own.LimitBehindWait(o.Idle, answer)
	}
	var fill crawl.Fill
	if observation.Crawler != nil && visit.Kind != endpoint.Page {
		fill = c.findFiller(visit, count, observation.Limit)
	}
	faults := JudgeAt(count.Limit.At, observation)
	faults = slices.DeleteFunc(faults, func(f Fault) bool { return headerProblem(answer, f.Header) != nil })
	for i := range faults {
		faults[i].zone = count.Limit.Zone
		switch f := &faults[i]; f.Rule {
		case rules.RobotsLimited:
			f.Explain(count.Limit.Why)
			f.playRound = func() *rules.Round { return playRound(c, pass, visit, o, count, fill) }
			fallthrough
		case rules.CrawlerFileLimited:
			f.AppliesTo = IsOpen
			f.IsLeftByFix = o.Idle.AskedPassword
		case rules.CrawlThrottled:
			f.AppliesTo = isLetIn
		default:
			f.AppliesTo = IsRefusable
			f.IsLeftByFix = isForm
			f.At = cmp.Or(headerSource(answer, f.Header), answer.Cause, answer.RefusedBy.Limit.At)
			c.own.LocateInRefusal(f, o, count, answer)
		}
	}
	if observation.Crawler != nil && visit.Kind == endpoint.Page {
		for _, f := range JudgeAt(count.Limit.Zone.At, keyOf(observation.Scene, count)) {
			f.AppliesTo = isLetIn
			faults = append(faults, f)
		}
	}
	return faults
}

func limitOf(count sim.Count) *rules.Limit {
	source := count.Limit
	limit := &rules.Limit{Zone: source.Zone.Name, PerAddress: count.KeyFrom&sim.FromAddress != 0}
	switch {
	case source.Templated: // its numbers are not known
	case source.Zone.Kind == sim.Connections:
		limit.Connections = source.Capacity
	default:
		limit.Rate = cmp.Or(source.Rate, source.Zone.Rate)
		limit.Burst = source.Burst
	}
	return limit
}

func keyOf(scene rules.Scene, count sim.Count) *rules.Key {
	return &rules.Key{
		Scene:        scene,
		Zone:         count.Limit.Zone.Name,
		PerAddress:   count.KeyFrom&sim.FromAddress != 0,
		PerUserAgent: count.KeyFrom&sim.FromUserAgent != 0,
	}
}

// findFiller finds the traffic that can use up a limit ahead of a crawler file, and names it in limit.
func (c *Crawled) findFiller(visit *crawl.Visit, count sim.Count, limit *rules.Limit) crawl.Fill {
	fill, refused := c.Traffic.Refuses(visit.Probe, count)
	switch {
	case !refused:
		limit.FilledBy = rules.FilledByItself
		c.notRefused = append(c.notRefused, countedFile{visit.Probe, count})
	case fill.Probe.Kind == endpoint.Robots:
		limit.FilledBy = rules.FilledByOtherClients
	case !fill.Site.Is(c.Site):
		limit.FilledBy = rules.FilledByOtherSite
		limit.FilledByName = fill.Site.Name
	case fill.Probe.Kind == endpoint.CrawlerFile || fill.Probe.Private:
		limit.FilledBy = rules.FilledByPath
		limit.FilledByName = fill.Probe.Target
	default:
		limit.FilledBy = rules.FilledByPages
	}
	return fill
}
