package probe

import (
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

const (
	// maxAgents is how many user agents are loaded in search of a limit.
	maxAgents = 4
	// maxHeld is enough requests at the refused rate to count what gets through.
	maxHeld = 120
)

// A loadResult says whether load made the site refuse.
type loadResult struct {
	limit  *fullLimit // nil if it did not
	loader *loader    // of the last user agent that was tried, or nil
	test   pageTest
	// spared are the user agents that were loaded and never refused.
	spared   []*crawler.Crawler
	unknowns unknowns
}

// saturate raises the rate by steps until pages are refused, under one user agent after another.
func saturate(c *client, idle baseline, crawlers []*crawler.Crawler) loadResult {
	result := loadResult{test: pageTest{usual: idle.usual}}
	if header := pageCacheHit(idle); header != "" {
		result.unknowns.add(nil, message.Join(message.Sprintf("A cache answered a URL that was never requested before (%s), so the cache "+
			"ignores the query string. No load was sent, because it would not reach the limiter, or would leave a refusal in the cache "+
			"for visitors.", header), message.Sprintf("Probe the origin with --resolve HOST:PORT:ADDRESS.")))
		return result
	}
	if !idle.usual.isSuccess() || c.stopped() {
		return result
	}

	rate := leastRate
	fastest := 0
	for _, agent := range agentsToLoad(idle, crawlers) {
		l := &loader{pageTest: result.test, client: c, page: idle.page, agent: agent, rate: rate}
		l.own = idle.visited(nil, agent).call
		result.loader = l
		result.limit = findLimit(l)
		result.test = l.pageTest
		if result.limit != nil || c.stopped() {
			return result
		}
		result.spared = append(result.spared, agent)
		fastest = max(fastest, l.rate)
		rate = max(leastRate, l.rate/4) // the site has shown that it can take the lower steps
	}
	result.unknowns.add(nil, message.Join(message.Plural("The site never kept refusing, at up to %d request a second.",
		"The site never kept refusing, at up to %d requests a second.", fastest),
		message.Sprintf("This page may have no limit, or the limit may not apply to your IP address. "+
			"The limit may also be too large to fill within --max-rate and --max-requests.")))
	return result
}

// pageCacheHit returns the header which shows that a cache answered a page despite the cache buster, or "".
func pageCacheHit(idle baseline) string {
	for _, v := range idle.visits {
		if header := httpsigns.CacheHit(v.header); header != "" && v.file == nil && v.isSuccess() {
			return header
		}
	}
	return ""
}

// agentsToLoad puts a crawler first, since its budget is the one that matters, but only one that the site lets in.
func agentsToLoad(idle baseline, crawlers []*crawler.Crawler) []*crawler.Crawler {
	agents := slices.DeleteFunc(slices.Clone(crawlers), func(agent *crawler.Crawler) bool { return !idle.servesPageTo(agent) })
	agents = slices.Insert(agents, min(len(agents), 1), crawler.Browser)
	return agents[:min(len(agents), maxAgents)]
}

// findLimit spends up to a third of the remaining requests on filling a limit. It returns nil if it found none.
func findLimit(l *loader) *fullLimit {
	most := l.client.requestsLeft() / 3
	for {
		refusal := rampUp(l, most-len(l.pages))
		if refusal == nil {
			return nil
		}
		if differsOnlyInText := refusal.isSuccess() && !refusal.saysBusy(l.usual); differsOnlyInText && !replacesPage(l, refusal) {
			l.varies = true
			continue
		}
		if limit := holdRate(l, refusal); limit != nil {
			return limit
		}
	}
}

// rampUp doubles the rate at each step. It returns the first refused page, or nil if none of so many is.
func rampUp(l *loader, most int) *call {
	w := l.newWatch()
	for most > 0 && !l.client.stopped() {
		n := min(most, l.pagesIn(l.client.waits.step))
		if refusal := l.sendAtRate(n, w); refusal != nil {
			return refusal
		}
		most -= n
		if most > 0 {
			l.rate = min(2*l.rate, l.client.bounds.Rate)
		}
	}
	return l.readLast(w)
}

// replacesPage tells a refusal that only its text gives away from a page that has several texts.
func replacesPage(l *loader, other *call) bool {
	const sample = 12
	calls := l.sendPages(min(sample, l.client.bounds.Rate))
	await(l.refusalTimeout(other), calls...)
	alike := 0
	for _, c := range calls {
		if c.isDone() && c.isLike(other) {
			alike++
		}
	}
	return 4*alike >= 3*len(calls)
}

// holdRate keeps up the rate after a refusal. It returns nil unless the refusals go on.
func holdRate(l *loader, refusal *call) *fullLimit {
	first := len(l.pages)
	limit := &fullLimit{loader: l, refusal: refusal, holdStart: time.Now(), lead: 1}
	w := l.newWatch()
	w.holding = true
	l.sendAtRate(min(maxHeld, max(leastRate, l.pagesIn(l.client.waits.hold))), w)
	limit.held = l.pages[first:]
	limit.heldFor = time.Since(limit.holdStart)
	await(l.refusalTimeout(refusal), l.pages[len(l.pages)-1])

	// Refusals at the start alone show a limiter that this rate does not outrun, whose own rate would be taken too low.
	if !slices.ContainsFunc(limit.held[len(limit.held)/2:], l.isRefused) || l.client.stopped() {
		return nil
	}
	l.mayQueue = true
	return limit
}
