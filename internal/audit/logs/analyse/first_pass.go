package analyse

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/logrules"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
)

// countLog counts the responses that crawlers got. Who is a crawler, what a rejected request got, when a site was down, and whether
// all hosts fit in memory take the whole log to know. So it guesses these, and reads the log again until the guesses hold.
func countLog(ctx context.Context, log *accesslog.Log, identifier *Identifier, options Options) (*logCounts, error) {
	rejections, names := NewRejections(), nameLogs(log.Names())
	var merged hostsMerged
	var down downtimes
	for {
		c := &logCounts{
			identifier: identifier, rejections: rejections, names: names, down: down, since: options.Since.UnixMilli(),
			traffic: newTrafficCounter(rejections, options.Robots), access: newLogStats(merged), errors: newLogStats(merged),
			unnamed: map[unnamed]int{}, zones: map[string]int{}, crawlerFiles: map[endpoint.Kind]int{}, first: math.MaxInt64,
		}
		summary, err := log.Scan(c.add)
		if err != nil {
			return nil, err
		}
		c.finish(*summary)
		outcomesChanged := rejections.Settle()
		identitiesChanged := identifier.Settle(ctx)
		needed, hasOverflowed := c.neededMerge(merged)
		if !identitiesChanged && !outcomesChanged && !hasOverflowed && down.equal(c.down) {
			return c, nil
		}
		merged = needed
		down = c.down
	}
}

// neededMerge says which hosts the next pass must count together.
func (c *logCounts) neededMerge(merged hostsMerged) (needed hostsMerged, hasOverflowed bool) {
	needed = merged
	needed.verified = merged.verified || c.access.overflow.verified || c.errors.overflow.verified
	needed.others = merged.others || c.access.overflow.others || c.errors.overflow.others
	isFull := merged.apart == nil && max(c.access.siteDays, c.errors.siteDays) > maxSiteDays
	if needed.verified {
		needed.apart = map[string]bool{}
	} else if isFull {
		needed.apart = c.stats.mostCrawled(max(c.stats.whole.traffic.Len(), 1) + c.earlierDays)
	}
	return needed, isFull || needed.verified != merged.verified || needed.others != merged.others
}

func (c *logCounts) finish(summary accesslog.Summary) {
	c.summary = &summary
	if c.earlier > 0 {
		c.earlierDays = int((c.since-summary.First.UnixMilli())/dayMillis) + 1
		summary.Requests -= c.earlier
		summary.First = time.UnixMilli(c.first).UTC()
	}
	if summary.Requests == 0 {
		summary.First, summary.Last = time.Time{}, time.Time{}
	}
	// The error log repeats requests of the access log, so it is counted only if it is all there is.
	c.stats = c.access
	if c.requests == 0 {
		c.stats = c.errors
	}
	for _, days := range c.stats.whole.days {
		days.countLoops()
	}
	c.stats.groupBySite()
	c.down = downtimes{}
	for name, site := range c.stats.sites {
		if found := site.downtimes(c.isLogName(name)); found != nil {
			c.down[name] = found
		}
	}
}

// siteName gives "" for a line without a host, if all files are those of one site.
func (c *logCounts) siteName(r *accesslog.Record) string {
	if r.Host != "" {
		return r.Host
	}
	return c.names.byFile[r.File]
}

func (c *logCounts) isLogName(site string) bool {
	return site == "" || slices.Contains(c.names.byFile, site)
}

func (c *logCounts) isErrorLogOnly() bool { return c.stats == c.errors }

// logCounts is what the first pass counts, in the whole log.
type logCounts struct {
	summary *accesslog.Summary
	stats   *logStats // of the access log, or else of the error log

	identifier *Identifier
	rejections *Rejections
	traffic    *trafficCounter
	names      logNames
	since      int64     // Millis
	down       downtimes // as the last pass found them

	mu             sync.Mutex
	access, errors *logStats
	requests       int // of the access log
	hasRobots      bool
	hasVerdicts    bool
	crawlerFiles   map[endpoint.Kind]int // the requests of search crawlers for robots.txt, and for the other files
	unnamed        map[unnamed]int
	zones          map[string]int // the refusals in the error log, by the limit's zone
	// earlier counts the records before since, and first is the Millis of the first other one.
	earlier, earlierDays int
	first                int64
}

// add is safe for concurrent use.
func (c *logCounts) add(records []accesslog.Record) {
	isEarlier := func(r accesslog.Record) bool { return r.Millis < c.since }
	first := int64(math.MaxInt64)
	if c.since > 0 {
		if slices.ContainsFunc(records, isEarlier) {
			c.addEarlier(slices.DeleteFunc(slices.Clone(records), func(r accesslog.Record) bool { return !isEarlier(r) }))
			// The second pass finds its records by the marks in the reader's own list.
			for i := range records {
				records[i].Marked = !isEarlier(records[i])
			}
			records = slices.DeleteFunc(slices.Clone(records), isEarlier)
		}
		for i := range records {
			first = min(first, records[i].Millis)
		}
	}
	claims := c.identifier.Observe(records)
	c.rejections.Observe(records)
	classes := c.classifyAll(claims)
	c.traffic.add(records, claims, classes)
	var zones []string
	var unnamed []unnamed
	requests, hasRobots, hasVerdicts := 0, false, false
	for i := range records {
		r := &records[i]
		if r.FromErrorLog {
			if r.Refused() {
				zones = append(zones, r.Zone)
			}
			continue
		}
		requests++
		hasRobots = hasRobots || r.Target == endpoint.RobotsPath
		hasVerdicts = hasVerdicts || r.Verdict != accesslog.NoVerdict
		if wentWrong(r) {
			if found, isUnnamed := c.findUnnamed(r); isUnnamed {
				unnamed = append(unnamed, found)
			}
		}
	}
	hours := c.hourRuns(records, claims)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests += requests
	c.first = min(c.first, first)
	for _, zone := range zones {
		if _, isKnown := c.zones[zone]; !isKnown && len(c.zones) >= maxHosts {
			zone = ""
		}
		c.zones[strings.Clone(zone)]++
	}
	c.access.addHours(hours)
	c.hasRobots = c.hasRobots || hasRobots
	c.hasVerdicts = c.hasVerdicts || hasVerdicts
	for _, found := range unnamed {
		c.unnamed[found]++
	}
	for i := range claims {
		stats := c.access
		if claims[i].FromErrorLog {
			stats = c.errors
		} else if claims[i].Marked && isCrawlerFile(claims[i].Record) {
			c.crawlerFiles[cmp.Or(endpoint.Kind(classes[i].kind), endpoint.CrawlerFile)]++
		}
		stats.add(&claims[i], classes[i], c.siteName(claims[i].Record), c.names.byFile[claims[i].File])
	}
}

// addEarlier takes records from before Options.Since. They count only toward each site's usual days.
func (c *logCounts) addEarlier(records []accesslog.Record) {
	claims := c.identifier.Observe(records)
	classes, hours := c.classifyAll(claims), c.hourRuns(records, claims)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.earlier += len(records)
	c.access.addHours(hours)
	for i, claim := range claims {
		if !claim.FromErrorLog {
			c.access.addToSite(&claim, classes[i], c.siteName(claim.Record), true)
		}
	}
}

// classifyAll also marks the records that the second pass may need.
func (c *logCounts) classifyAll(claims []Claim) []responseClass {
	classes := make([]responseClass, len(claims))
	for i := range claims {
		claim := &claims[i]
		claim.Marked = claim.Crawler.Purpose == crawler.Search
		classes[i] = classify(claim, c.rejections.Outcome(claim.Record))
		classes[i].isDown = c.isDown(claim.Record)
	}
	return classes
}

func (c *logCounts) isDown(r *accesslog.Record) bool {
	return len(c.down) > 0 && c.down.explain(c.access.merged.siteKey(c.siteName(r)), r)
}

// A responseClass is what the rules need to know of one request.
type responseClass struct {
	status    int16
	outcome   Outcome
	kind      uint8 // an endpoint.Kind
	verdict   accesslog.VerdictCode
	isRefused bool
	isPrivate bool // set only where it decides a severity
	isMedia   bool // set only for a denial
	isDown    bool // it failed while the site failed for everyone
}

func classify(c *Claim, outcome Outcome) responseClass {
	a := responseClass{status: int16(c.Status), outcome: outcome, verdict: c.Verdict, isRefused: outcome == GotRefusal}
	if c.FromErrorLog {
		a.status = rules.StatusNotSeen
	}
	if c.Target == endpoint.RobotsPath && endpoint.IsRead(c.Method) {
		a.kind = uint8(endpoint.Robots)
	} else if c.Crawler.MayBeRealSearch(c.Identity) && (a.isRefused || a.failure().IsDenial()) {
		path, query, _ := strings.Cut(c.Target, "?")
		if endpoint.Of(c.Method, endpoint.Clean(path), query) == endpoint.CrawlerFile {
			a.kind = uint8(endpoint.CrawlerFile)
		}
		a.isPrivate = !google.IsRetryLater(c.Status) && endpoint.IsPrivate(path)
		a.isMedia = a.failure().IsDenial() && logrules.IsForMedia(c.Crawler, c.UserAgent)
	}
	return a
}

func (a responseClass) is(kind endpoint.Kind) bool { return endpoint.Kind(a.kind) == kind }

// isDenied leaves out a block, which the site's owner chose.
func (a responseClass) isDenied() bool {
	return !a.isRefused && a.verdict != accesslog.Blocked && (a.status == http.StatusForbidden || a.status == http.StatusUnauthorized)
}

func timelineClass(status int, isRefused bool) int {
	switch {
	case isRefused:
		return Refused
	case status >= 500:
		return ServerError
	case status >= 400:
		return ClientError
	}
	return Served
}
