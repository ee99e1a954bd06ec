package check

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// unwantedlyBlocked returns the search crawlers of a pass, without one that is blocked as an AI crawler.
// Such a block is meant, unless the user chose that engine.
func (c *Crawled) unwantedlyBlocked(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) []*crawler.Crawler {
	engines := pass.Engines()
	mayBeMeant := func(engine *crawler.Crawler) bool {
		return engine.AlsoForAI && !slices.Contains(c.options.Crawlers, engine)
	}
	if !o.Idle.IsFailure() || !slices.ContainsFunc(engines, mayBeMeant) {
		return engines
	}
	meetsSameBlock := func(token string) bool {
		request := pass.Request(visit.Probe)
		request.UserAgent = "Mozilla/5.0 (compatible; " + token + "/1.0)"
		answer := c.Simulator.Ask(o.Assumed, c.Site, request)
		return answer.IsFailure() && answer.At() == o.Idle.At()
	}
	isListedAI := func(name string) bool {
		other := crawler.Find(name)
		return other != nil && other.Purpose == crawler.AI && meetsSameBlock(name)
	}
	if meetsSameBlock("Example") || !slices.ContainsFunc(crawler.AIRobotsNames(), isListedAI) {
		return engines
	}
	return slices.DeleteFunc(slices.Clone(engines), mayBeMeant)
}
