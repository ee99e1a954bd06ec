package analyse

import (
	"cmp"
	"maps"
	"math/bits"
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/logrules"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// A sketch is a small set, with one bit for each hash. It counts well up to a few dozen, which is all that a share needs.
type sketch uint64

func sketchOf(hash uint64) sketch { return 1 << (hash % 64) }

func (s sketch) size() int { return bits.OnesCount64(uint64(s)) }

func shareOf(failed, served sketch) logrules.Share {
	return logrules.Share{Failed: (failed &^ served).size(), OutOf: (failed | served).size()}
}

// health says who was served a page in some time, and which visitors got a failure.
type health struct {
	servedClients, servedPaths, failedClients, failedPaths sketch

	failures   int32
	status     int16 // the highest of the failures
	homeFailed bool
}

// add takes a request of a visitor or of a search crawler. Redirects and files say nothing, since nginx sends
// them while the application is down. Neither does a limiter's refusal.
func (h *health) add(r *accesslog.Record, isVisitor bool) {
	const plainlyUp = 24 // so many clients are over a fifth of any sketch, so the rest of the hour needs no work
	isServed := r.Status/100 == 2
	hasFailed := !rules.IsAnswered(r.Status) && logrules.ShowsHealth(r.Status)
	if !isServed && !hasFailed || h.servedClients.size() >= plainlyUp || r.Verdict >= accesslog.Rejected {
		return
	}
	path, query, _ := strings.Cut(r.Target, "?")
	if path == "" || endpoint.Of(r.Method, path, query) != endpoint.Page {
		return
	}
	client, page := sketchOf(hashAddress(r.Client)), sketchOf(hashText(r.Target))
	switch {
	case isServed:
		h.merge(health{servedClients: client, servedPaths: page})
	case isVisitor && isBrowserOrApp(r.UserAgent):
		h.merge(health{failedClients: client, failedPaths: page, failures: 1, status: int16(r.Status), homeFailed: path == "/"})
	case !isVisitor && r.Status >= http.StatusInternalServerError:
		// On a quiet site, a crawler's failures add weight to those of a few visitors. Alone they show no outage.
		h.merge(health{failures: 1, status: int16(r.Status)})
	}
}

func (h *health) merge(other health) {
	h.servedClients |= other.servedClients
	h.servedPaths |= other.servedPaths
	h.failedClients |= other.failedClients
	h.failedPaths |= other.failedPaths
	h.failures += other.failures
	h.status = max(h.status, other.status)
	h.homeFailed = h.homeFailed || other.homeFailed
}

// A downtime is a time in which a site failed for everyone.
type downtime struct {
	visits logrules.Visits
	// It lies between the last hour in which the site was well, and the end of the next one. They are Millis.
	after, before int64
}

// downtimes joins the hours in which nearly all visitors failed, up to the next hour in which the site was well.
// The rule says whether that is evidence enough.
func (s *siteStats) downtimes(isLogName bool) (found []downtime) {
	var open downtime
	var sum health
	end := func(before int64, isOngoing bool) {
		v := &open.visits
		v.Clients = shareOf(sum.failedClients, sum.servedClients)
		v.Paths = shareOf(sum.failedPaths, sum.servedPaths)
		v.Failures = int(sum.failures)
		v.HomeFailed = sum.homeFailed
		v.MayBeMadeUp = !isLogName && !s.wasServed && len(s.crawlers) == 0
		v.Period.IsOngoing = isOngoing
		slices.Sort(v.Statuses)
		open.before = before
		if logrules.SiteDown.Weigh(v) != nil {
			found = append(found, open)
		}
	}
	for number, day := range s.traffic.All() {
		for i := range day.hours {
			hour, start := &day.hours[i], number*dayMillis+int64(i)*hourMillis
			if hour.failures > 0 && shareOf(hour.failedClients, hour.servedClients).IsNearlyAll() {
				sum.merge(hour.health)
				open.visits.Period.First = cmp.Or(open.visits.Period.First, instant(start))
				open.visits.Period.Last = instant(start + hourMillis)
				open.visits.Statuses = rules.Union(open.visits.Statuses, []int{rules.LoggedStatus(int(hour.status))})
			} else if hour.servedClients != 0 {
				end(start+hourMillis, false)
				open = downtime{after: start}
				sum = health{}
			}
		}
	}
	end(1<<62, true)
	return found
}

// downtimes are those of each site, by its name.
type downtimes map[string][]downtime

// equal reports whether both explain the same requests.
func (d downtimes) equal(other downtimes) bool {
	return maps.EqualFunc(d, other, func(a, b []downtime) bool {
		return slices.EqualFunc(a, b, func(a, b downtime) bool { return a.after == b.after && a.before == b.before })
	})
}

// explain reports whether a request failed as everyone's did at that time. A limiter's answers stay the limiter's.
func (d downtimes) explain(site string, r *accesslog.Record) bool {
	isFailure := r.Status >= http.StatusInternalServerError || rules.IsTimeOut(r.Status)
	if !isFailure || r.FromErrorLog || r.Verdict == accesslog.Rejected {
		return false
	}
	return slices.ContainsFunc(d[site], func(t downtime) bool { return t.after <= r.Millis && r.Millis < t.before })
}
