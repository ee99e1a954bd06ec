package analyse

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/logrules"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/trend"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// nearDays is how long before or after the start of a drop something else counts as having come with it.
const nearDays = 3

// A crawl is one search crawler's figures for each whole day.
type crawl struct {
	crawlerID
	site     *siteStats
	down     []downtime
	days     []wholeDay
	stats    *crawlerDays
	requests []float64

	drop *logrules.Drop
	// usualDay and busyDay are set if other traffic rose at the time of the drop.
	usualDay, busyDay time.Time
}

// trends says how the crawl of each search crawler that may be real changed from day to day.
type trends struct {
	wholeDays int // of the site that has most
	crawls    []*crawl
}

// findTrends looks at each site alone. It looks at their sum only for the crawlers that need it.
func findTrends(counts *logCounts) *trends {
	t := new(trends)
	for _, site := range counts.stats.sortedSites() {
		t.addSite(counts, site, slices.Collect(maps.Keys(site.days)))
	}
	if len(counts.stats.sites) > 1 {
		whole := counts.stats.whole
		days := len(findWholeDays(whole))
		needsNoSum := func(id crawlerID) bool { return !t.needsSum(id, days) }
		t.addSite(counts, whole, slices.DeleteFunc(slices.Collect(maps.Keys(whole.days)), needsNoSum))
	}
	return t
}

// needsSum holds if a crawler is too seldom on each site to show a fall, or if the sites follow each other, as november.log
// and december.log do. Otherwise the end of one site's log would look like a fall in the sum.
func (t *trends) needsSum(id crawlerID, wholeDays int) bool {
	isSeldom, siteDays := true, 0
	for _, c := range t.crawls {
		if c.crawlerID != id {
			continue
		}
		if c.drop != nil {
			return false
		}
		isSeldom = isSeldom && !c.canShowFall()
		siteDays += len(c.days)
	}
	return isSeldom || siteDays <= wholeDays
}

func (t *trends) addSite(counts *logCounts, site *siteStats, ids []crawlerID) {
	ids = slices.DeleteFunc(ids, func(id crawlerID) bool { return !id.crawler.MayBeRealSearch(id.identity) })
	if len(ids) == 0 {
		return
	}
	slices.SortFunc(ids, func(a, b crawlerID) int {
		return cmp.Or(a.crawler.Index()-b.crawler.Index(), cmp.Compare(b.identity, a.identity))
	})
	days := findWholeDays(site)
	t.wholeDays = max(t.wholeDays, len(days))
	for _, id := range ids {
		c := &crawl{crawlerID: id, site: site, down: counts.down[site.name], days: days, stats: site.days[id]}
		c.requests = c.dailyRequests(id.identity)
		// Of several falls, the last matters most: it may not be over.
		falls := trend.Falls(c.requests, func(fall trend.Change) bool { return c.troubleAt(fall) != logrules.Trouble{} })
		if n := len(falls); n > 0 && (falls[n-1].End == len(days) || days[falls[n-1].End].start.UnixMilli() > counts.since) {
			c.describeDrop(falls[n-1])
		}
		t.crawls = append(t.crawls, c)
	}
}

func (c *crawl) canShowFall() bool { return trend.Median(c.requests) >= trend.LeastRate }

func (t *trends) isTooShort() bool { return t.wholeDays < trend.DaysForFall }

// steady names the chosen engines whose crawl is large enough to show a fall, and shows none.
func (t *trends) steady(engines []*crawler.Crawler) (names []string) {
	for _, c := range t.crawls {
		isJudged := c.identity == crawler.Verified && slices.Contains(engines, c.crawler)
		if isJudged && c.drop == nil && c.canShowFall() {
			names = rules.Union(names, []string{c.crawler.Name})
		}
	}
	return names
}

func (c *crawl) dailyRequests(identity crawler.Identity) []float64 {
	requests := make([]float64, len(c.days))
	days := c.site.days[crawlerID{c.crawler, identity}]
	if days == nil {
		return requests
	}
	for i, day := range c.days {
		if stats := days.Get(day.number()); stats != nil {
			requests[i] = float64(stats.Requests)
		}
	}
	return requests
}

func (c *crawl) responseTimes(scene rules.Scene, since time.Time) *logrules.ResponseTimes {
	times := &logrules.ResponseTimes{Scene: scene, Since: since}
	for _, day := range c.days {
		if seconds, isKnown := c.stats.Get(day.number()).pageTime(); isKnown {
			times.Days = append(times.Days, day.start)
			times.Seconds = append(times.Seconds, seconds)
		}
	}
	return times
}

func (c *crawl) describeDrop(fall trend.Change) {
	var dates []time.Time
	for _, day := range c.days {
		dates = append(dates, day.start)
	}
	c.drop = &logrules.Drop{Trend: logrules.TrendOf(dates, fall), Trouble: c.troubleAt(fall)}
	c.drop.Since = c.startOf(fall)
	// Most edits of robots.txt are harmless, so one explains a fall but does not help to prove it.
	var edited time.Time
	c.drop.RobotsSize, edited = c.robotsChange(fall)
	if edited.After(c.drop.Since) && !edited.After(c.days[fall.Settled].start) {
		c.drop.Since = edited
	}

	shiftOf := func(values []float64) logrules.Shift {
		return logrules.Shift{
			Before: trend.Median(trend.Preceding(values, fall.Start)), After: trend.Median(values[fall.Settled:fall.End]),
		}
	}
	rose := func(identity crawler.Identity) logrules.Shift {
		shift := shiftOf(c.dailyRequests(identity))
		if shift.After-shift.Before < (fall.Before-fall.After)/2 {
			return logrules.Shift{}
		}
		return shift
	}
	c.drop.Unconfirmed = rose(crawler.Unconfirmed)
	c.drop.Fake = rose(crawler.Fake)

	others, people := make([]float64, len(c.days)), make([]float64, len(c.days))
	for i, day := range c.days {
		others[i] = day.others
		people[i] = day.people
	}
	// If the crawler kept half of its share of a log that shrank, a part of the log may be missing.
	usual := shiftOf(people)
	if usual.Before >= gapRequests && 2*usual.After <= usual.Before && 2*fall.After*usual.Before >= fall.Before*usual.After {
		c.drop.WholeLog = usual
	}
	c.findRiseInTraffic(others, fall.Start)
}

// findRiseInTraffic picks a busy day near the start of the drop, and a usual day before it, so that their clients can be compared.
func (c *crawl) findRiseInTraffic(others []float64, start int) {
	const rise, week = 1.2, 7
	first := max(start-nearDays, 1)
	near := others[first:min(start+2, len(others))]
	before := trend.Preceding(others, first)
	usual, busiest := trend.Median(before), slices.Max(near)
	if busiest < rise*usual || busiest < heavyRequests {
		return
	}
	busy := first + slices.Index(near, busiest)
	c.busyDay = c.days[busy].start
	c.usualDay = c.days[max(busy-week, 0)].start
	if busiest >= 2*usual && busiest >= rise*slices.Max(before) {
		c.drop.OtherTraffic = logrules.Shift{Before: usual, After: busiest}
	}
}

// startOf dates a gradual fall from the trouble that came with it, since its first days are hard to tell from noise.
func (c *crawl) startOf(fall trend.Change) time.Time {
	since := c.days[fall.Start].start
	if fall.Settled == fall.Start {
		return since
	}
	first := since.AddDate(0, 0, 1-nearDays)
	usual := c.sum(since.AddDate(0, 0, -trend.UsualDays), first)
	hasTrouble := func(day time.Time, days int) bool {
		return troubleBetween(usual, c.sum(day, day.AddDate(0, 0, days))) != logrules.Trouble{}
	}
	for day := first; !day.After(since.AddDate(0, 0, nearDays-1)); day = day.AddDate(0, 0, 1) {
		// One bad day is not where a lasting fall began.
		if hasTrouble(day, 1) && hasTrouble(day.AddDate(0, 0, 1), nearDays) {
			return day
		}
	}
	return since
}
