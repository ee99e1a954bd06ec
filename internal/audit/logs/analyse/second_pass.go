package analyse

import (
	"cmp"
	"net/netip"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse/bounded"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

const (
	runGap      = 5 * time.Minute
	maxExamined = 50     // runs
	maxClients  = 40_000 // entries, for all of them together
)

// A secondPass looks at the minutes before each run of refusals, and at the refused URLs.
type secondPass struct {
	*analysis
	reported *refusalHistory
	refused  []string  // the crawlers whose refusals make up the runs
	windows  []*window // in time order
	followUp *followUp
	mu       sync.Mutex
}

// A window is the five minutes before a run, and the run's first second.
type window struct {
	run                 *Run
	first, last         int64
	earlier, lastMinute traffic
}

func (w *window) at(millis int64) *traffic {
	if millis < w.run.Start.UnixMilli()-time.Minute.Milliseconds() {
		return &w.earlier
	}
	return &w.lastMinute
}

type traffic struct {
	requests int
	clients  bounded.Counter[client]
	paths    bounded.Counter[string]
}

func newTraffic(size int) traffic {
	return traffic{clients: bounded.NewCounter[client](size), paths: bounded.NewCounter[string](size / 2)}
}

type client struct {
	crawler      *crawler.Crawler // a search crawler, with nothing else set
	address, via netip.Addr
	userAgent    string
}

// findRuns takes only the engines that the user chose, if any of them was refused.
// A crawler that is throttled on purpose would join all runs into one.
func findRuns(reported *refusalHistory, engines []*crawler.Crawler) (runs []Run, refused []string) {
	byCrawler := reported.refusals.Cells()
	if !slices.ContainsFunc(engines, func(c *crawler.Crawler) bool { return byCrawler[c.Index()] != nil }) {
		engines = crawler.SearchEngines()
	}
	var cells []bounded.Cell
	for _, c := range crawler.SearchEngines() {
		if own := byCrawler[c.Index()]; own != nil && slices.Contains(engines, c) {
			cells = append(cells, own...)
			refused = append(refused, c.Name)
		}
	}
	slices.SortFunc(cells, func(a, b bounded.Cell) int { return cmp.Compare(a.First, b.First) })
	runs = []Run{}
	for _, cell := range cells {
		if n := len(runs); n == 0 || instant(cell.First).Sub(runs[n-1].End) > runGap {
			runs = append(runs, Run{Start: instant(cell.First)})
		}
		run := &runs[len(runs)-1]
		run.Refused += cell.Events
		if endpoint.Kind(cell.Kind) == endpoint.Robots {
			run.Robots += cell.Events
		}
		if end := instant(cell.Last); end.After(run.End) {
			run.End = end
		}
	}
	return runs, refused
}

func newSecondPass(a *analysis, reported *refusalHistory) *secondPass {
	q := &secondPass{analysis: a, reported: reported, followUp: newFollowUp(a.stats)}
	a.Runs, q.refused = findRuns(reported, a.engines)
	worst := make([]*Run, len(a.Runs))
	for i := range a.Runs {
		worst[i] = &a.Runs[i]
	}
	slices.SortFunc(worst, func(a, b *Run) int {
		return cmp.Or(min(b.Robots, 1)-min(a.Robots, 1), b.Refused-a.Refused, b.Start.Compare(a.Start))
	})
	worst = worst[:min(len(worst), maxExamined)]
	for _, run := range worst {
		q.windows = append(q.windows, &window{
			run: run, first: run.Start.Add(-runGap).UnixMilli(), last: run.Start.Add(time.Second).UnixMilli() - 1,
			earlier: newTraffic(maxClients / 3 / len(worst)), lastMinute: newTraffic(maxClients / len(worst)),
		})
	}
	slices.SortFunc(q.windows, func(a, b *window) int { return cmp.Compare(a.first, b.first) })
	return q
}

func (q *secondPass) isNeeded() bool { return q.reported.hasRefusals() }

func (q *secondPass) windowIn(first, last int64) *window {
	i := sort.Search(len(q.windows), func(i int) bool { return q.windows[i].last >= first })
	if i < len(q.windows) && q.windows[i].first <= last {
		return q.windows[i]
	}
	return nil
}

func (q *secondPass) needs(first, last int64) accesslog.Depth {
	switch {
	case q.windowIn(first, last) != nil:
		return accesslog.AllRecords
	case first <= q.followUp.last && q.followUp.first <= last:
		return accesslog.MarkedRecords // the first pass marked the search crawlers'
	}
	return accesslog.NoRecords
}

// add is safe for concurrent use.
func (q *secondPass) add(records []accesslog.Record) {
	type match struct {
		*accesslog.Record
		stats  *hostStats // set for a search crawler that may be real
		window *window
	}
	var matches []match
	for i := range records {
		s := match{Record: &records[i]}
		if s.FromErrorLog != q.isErrorLogOnly() {
			continue
		}
		if c, identity := q.identifier.Identify(s.Record); c != nil && q.stats.historyOf(crawlerID{c, identity}) != nil {
			s.stats = q.stats.perHost[q.stats.keyOf(crawlerID{c, identity}, s.Host)]
		}
		s.window = q.windowIn(s.Millis, s.Millis)
		if s.window != nil || s.stats != nil && s.stats.refusedURLs > 0 {
			matches = append(matches, s)
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, s := range matches {
		if s.window != nil {
			q.count(s.window.at(s.Millis), s.Record, s.stats)
		}
		if s.stats != nil {
			q.followUp.add(s.Record, s.stats, q.rejections.Outcome(s.Record))
		}
	}
}

func (q *secondPass) count(w *traffic, r *accesslog.Record, s *hostStats) {
	w.requests++
	request := hashRequest(r)
	countPattern(w.paths, r.Target, request)
	if s != nil && s.identity == q.reported.identity {
		w.clients.Add(hashText(s.crawler.Name), request, func() client { return client{crawler: s.crawler} })
		return
	}
	who, hash := client{address: r.Client}, mix(hashAddress(r.Client), hashText(r.UserAgent))
	if peer := hashAddress(r.Peer); q.reported.peers.Has(peer) {
		who.via = r.Peer
		hash = mix(hash, peer)
	}
	w.clients.Add(hash, request, func() client {
		who.userAgent = keep(r.UserAgent)
		return who
	})
}

func (q *secondPass) finish() {
	if !q.isNeeded() {
		return
	}
	h := q.reported
	q.Subject = h.identity
	q.URLs = q.followUp.finish(h)
	q.Busiest = findBusiest(q.windows, q.Runs, q.refused)
	q.Patterns = busiest(h.patterns.Counts(), maxListed, disallowPath)
	q.Keys = busiest(h.keys.Counts(), maxListed, disallowKey)
	if q.Busiest.isEstimate {
		q.addEstimate(message.Sprintf("The request counts of the busiest clients and paths come from a sample."))
	}
	if !h.patterns.IsExact() || !h.keys.IsExact() {
		q.addEstimate(message.Sprintf("The refusals by URL pattern and by query key come from a sample."))
	}
	if h.refusals.Slot() > runGap/2 {
		q.addEstimate(message.Sprintf("The times of the runs of refusals are accurate only to %s.", message.Duration(h.refusals.Slot())))
	}
	if q.followUp.isPartial || q.followUp.fetches.Slot() > time.Hour {
		q.addEstimate(message.Sprintf("Not every fetch of every refused URL was followed, so the time for which a URL was refused is " +
			"approximate."))
	}
}
