package analyse

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// evidence is an Observation with a Tally, and the host on which it was made.
type evidence struct {
	rules.Observation
	host string
}

func (a *analysis) newEvidence(s *hostStats, tally rules.Tally) evidence {
	e := evidence{host: s.host, Observation: a.newObservation(s.crawler)}
	e.Tally = &tally
	return e
}

// observeResponses gives one observation for each host and class of response, in the order of their statuses.
func (a *analysis) observeResponses(stats crawlerStats) []evidence {
	type entry struct {
		stats *hostStats
		class responseClass
	}
	var entries []entry
	for _, s := range stats {
		for class := range s.totals {
			entries = append(entries, entry{s, class})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.class.compare(b.class) })

	explained := a.explainedByErrorLog(stats)
	observed := make([]evidence, len(entries))
	for i, entry := range entries {
		class, total := entry.class, entry.stats.totals[entry.class]
		e := a.newEvidence(entry.stats, rules.Tally{Times: total.requests})
		e.URL = rules.URL{Kind: endpoint.Kind(class.kind), Private: class.isPrivate}
		if class.is(endpoint.Robots) {
			e.URL.Path = endpoint.RobotsPath
		}
		e.Response = &rules.Response{Status: class.observedStatus(), Cause: a.causeOf(class, explained[e.URL.Kind])}
		if e.Response.Status != rules.StatusNotSeen {
			e.Tally.Statuses = []int{e.Response.Status}
		}
		if class.verdict == accesslog.Delayed {
			e.Queue = &rules.Queue{Wait: total.queuedFor}
		}
		observed[i] = e
	}
	return observed
}

func (a responseClass) compare(b responseClass) int {
	return cmp.Or(cmp.Compare(a.status, b.status), cmp.Compare(a.kind, b.kind), cmp.Compare(a.verdict, b.verdict))
}

func (a responseClass) observedStatus() int {
	switch a.status {
	case 0:
		return rules.StatusNotSeen
	case accesslog.StatusClosed:
		return rules.Closed
	}
	return int(a.status)
}

// causeOf says whether the limiter made a response. It did not make a file that nginx served after a rejection.
func (a *analysis) causeOf(class responseClass, isInErrorLog bool) rules.Cause {
	switch {
	case class.isRefused && class.verdict == accesslog.Rejected:
		return rules.CauseLimiter
	case a.firstPass.hasVerdicts:
		return rules.CauseOther
	case class.isRefused && isInErrorLog:
		return rules.CauseLimiter
	}
	return rules.CauseUnknown
}

// explainedByErrorLog returns the kinds of URL for which the error log has a rejection for each of a crawler's refusals.
func (a *analysis) explainedByErrorLog(stats crawlerStats) map[endpoint.Kind]bool {
	var errorLog crawlerStats
	for _, s := range a.firstPass.errors.perHost {
		if s.crawlerID == stats[0].crawlerID {
			errorLog = append(errorLog, s)
		}
	}
	explained := map[endpoint.Kind]bool{}
	for _, kind := range []endpoint.Kind{endpoint.Page, endpoint.CrawlerFile, endpoint.Robots} {
		isRefused := func(class responseClass) bool { return class.isRefused && class.is(kind) }
		explained[kind] = errorLog.count(isRefused) >= stats.count(isRefused)
	}
	return explained
}

// observeDenials gives, for each host, the share of a crawler's page requests that got 401 or 403.
func (a *analysis) observeDenials(stats crawlerStats) (observed []evidence) {
	for _, s := range stats {
		var tally rules.Tally
		for class, total := range s.totals {
			if class.is(endpoint.Robots) || class.status/100 == 3 {
				continue
			}
			tally.OutOf += total.requests
			if class.isDenied() && !class.isPrivate {
				tally.Times += total.requests
				tally.Statuses = append(tally.Statuses, int(class.status))
			}
		}
		if tally.Times > 0 {
			e := a.newEvidence(s, tally)
			e.Response = &rules.Response{Status: slices.Max(tally.Statuses)}
			observed = append(observed, e)
		}
	}
	return observed
}

// observePeriods gives the longest refusal period on each host, whether of one URL or of the whole host.
func (a *analysis) observePeriods(stats crawlerStats) (observed []evidence) {
	for _, s := range stats {
		e := a.newEvidence(s, rules.Tally{Lasted: max(s.longestURL, s.longestHost).Duration()})
		if s.longestURL >= s.longestHost {
			e.URL.Path = s.longestTarget
		}
		observed = append(observed, e)
	}
	return observed
}

// observeSetUp gives what the log shows about the server, apart from any one crawler.
func (a *analysis) observeSetUp() *rules.Observation {
	o := &rules.Observation{
		Source:  rules.FromLog,
		Logging: &rules.Logging{OmitsRobots: a.firstPass.requests > 0 && !a.firstPass.hasRobots},
	}
	if top, found := a.Busiest.mainClient(); found && top.Via != "" {
		o.Key = &rules.Key{SharedBecause: message.Sprintf("A refused crawler and %s both connect from %s.", top.Name(), top.Via)}
	}
	return o
}
