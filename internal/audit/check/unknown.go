package check

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// addUnknownsOf adds what the files do not show on the way of one request.
func addUnknownsOf(r *Report, c *Crawled, visit *crawl.Visit) {
	if !visit.Complete {
		r.AddProblems(sim.Problem{At: c.Site.At, Reason: message.Sprintf("The answer for %s depends on more than %d "+
			"combinations of things that cannot be seen.", visit.Target, sim.MaxWorlds)})
	}
	for _, outcome := range visit.Outcomes {
		for _, answer := range append([]*sim.Answer{outcome.Idle}, outcome.Refusals...) {
			if answer != nil && answer.Doubt != nil && (visit.Kind != endpoint.Page || visit.IsGeneral()) {
				r.AddProblems(*answer.Doubt)
			}
		}
		if !visit.Private {
			r.AddProblems(outcome.Idle.Unread...)
		}
		for _, refusal := range outcome.Refusable {
			addUnknownCacheHeaders(r, refusal)
		}
	}
}

// addUnknownCacheHeaders adds the headers of a refusal that may allow caching, since their values cannot be known.
func addUnknownCacheHeaders(r *Report, refusal *sim.Answer) {
	rule := rules.RefusalCacheable
	for _, name := range httpsigns.CacheHeaders {
		if problem := headerProblem(refusal, name); problem != nil {
			r.addAtStake(*problem, rule.Severity, mayBeBroken(rule, message.New("The %s header of a refusal may allow caching.", name)))
		}
	}
}
