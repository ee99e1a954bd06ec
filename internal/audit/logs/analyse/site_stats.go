package analyse

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse/bounded"
)

// maxSiteDays bounds the days that are kept for all sites and their search crawlers together. Each takes about a kilobyte.
const maxSiteDays = 24_000

// siteStats holds the days of one site, or those of the whole log.
type siteStats struct {
	name     string // "" for the only log, and for the sites that are too many to keep apart
	traffic  *bounded.Latest[trafficDay]
	days     map[crawlerID]*crawlerDays
	crawlers []crawlerStats // in the order of byCrawler; set once all is counted
	// wasServed is set if anyone got a page, also before Options.Since.
	wasServed bool
}

type trafficDay struct {
	hours  [24]hourStats
	people int // the requests that are no bot's
}

type hourStats struct {
	requests, search int32 // search counts those of the search crawlers that may be real
	health
}

func newSiteStats(name string) *siteStats {
	return &siteStats{name: name, traffic: bounded.NewLatest[trafficDay](maxDays), days: map[crawlerID]*crawlerDays{}}
}

func (s *siteStats) daysOf(id crawlerID) *crawlerDays {
	days := s.days[id]
	if days == nil {
		days = &crawlerDays{Latest: bounded.NewLatest[dayStats](maxDays)}
		s.days[id] = days
	}
	return days
}

// siteKey gives "" for a site that is not kept apart.
func (m *hostsMerged) siteKey(name string) string {
	if m.apart != nil && !m.apart[name] {
		return ""
	}
	return name
}

// siteOf returns nil if the sites are too many. The first pass must then be repeated.
func (l *logStats) siteOf(name string) *siteStats {
	if l.merged.apart == nil && l.siteDays > maxSiteDays {
		return nil
	}
	name = l.merged.siteKey(name)
	site := l.sites[name]
	if site == nil {
		site = newSiteStats(strings.Clone(name))
		l.sites[site.name] = site
	}
	return site
}

// mostCrawled picks the sites that search crawlers asked most, as many as fit in memory.
func (l *logStats) mostCrawled(days int) map[string]bool {
	requests, tables := map[string]int{}, map[string]int{}
	for _, s := range l.perHost {
		if s.isJudged() {
			requests[s.host] += crawlerStats{s}.count(func(responseClass) bool { return true })
			tables[s.host]++
		}
	}
	apart, room := map[string]bool{}, maxSiteDays
	for _, host := range slices.SortedFunc(maps.Keys(requests), func(a, b string) int {
		return cmp.Or(requests[b]-requests[a], cmp.Compare(a, b))
	}) {
		if room -= days * (1 + tables[host]); room >= 0 {
			apart[host] = true
		}
	}
	return apart
}

// sortedSites lists the sites by name.
func (l *logStats) sortedSites() []*siteStats {
	return slices.SortedFunc(maps.Values(l.sites), func(a, b *siteStats) int { return cmp.Compare(a.name, b.name) })
}

// An hourRun is the requests for one site in one hour, within one batch of records.
type hourRun struct {
	site      string
	start     int64
	isEarlier bool // than Options.Since
	people    int
	hourStats
}

// hourRuns takes records, and the claims among them in the same order. A log is nearly in order, so the runs are few.
func (c *logCounts) hourRuns(records []accesslog.Record, claims []Claim) (runs []hourRun) {
	latest, at := map[string]int{}, -1
	for i := range records {
		r := &records[i]
		var claim *Claim
		if len(claims) > 0 && claims[0].Record == r {
			claim = &claims[0]
			claims = claims[1:]
		}
		if r.FromErrorLog {
			continue
		}
		site, isEarlier := c.siteName(r), r.Millis < c.since
		if at < 0 || runs[at].site != site {
			at = latest[site] - 1
		}
		if at < 0 || r.Millis < runs[at].start || r.Millis >= runs[at].start+hourMillis || runs[at].isEarlier != isEarlier {
			at = len(runs)
			latest[site] = at + 1
			runs = append(runs, hourRun{site: site, start: r.Millis - r.Millis%hourMillis, isEarlier: isEarlier})
		}
		run := &runs[at]
		run.requests++
		isSearch := claim != nil && claim.Crawler.MayBeRealSearch(claim.Identity)
		if isSearch {
			run.search++
		} else if claim == nil {
			run.people++
		}
		if claim == nil || isSearch {
			run.add(r, claim == nil)
		}
	}
	return runs
}

func (l *logStats) addHours(runs []hourRun) {
	for i := range runs {
		run := &runs[i]
		if !run.isEarlier {
			l.whole.addHour(run)
		}
		if site := l.siteOf(run.site); site != nil && site.addHour(run) {
			l.siteDays++
		}
	}
}

func (s *siteStats) addHour(run *hourRun) (isNewDay bool) {
	known := s.traffic.Len()
	s.wasServed = s.wasServed || run.servedClients != 0
	if day := s.traffic.At(run.start / dayMillis); day != nil {
		hour := &day.hours[hourOfDay(run.start)]
		hour.requests += run.requests
		hour.search += run.search
		day.people += run.people
		if !run.isEarlier {
			hour.merge(run.health)
		}
	}
	return s.traffic.Len() > known
}

func (s *siteStats) logDays() (days []LogDay) {
	for number, day := range s.traffic.All() {
		logDay := LogDay{Start: instant(number * dayMillis)}
		for hour := range day.hours {
			logDay.Hours[hour] = int(day.hours[hour].requests)
		}
		days = append(days, logDay)
	}
	return days
}
