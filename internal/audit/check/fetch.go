package check

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A fetch is one client's request for one URL, with the redirects that it follows.
type fetch struct {
	pass  *crawl.Pass
	visit *crawl.Visit
	crawl.Chain
}

// fetchesOf returns one fetch for each way in which an outcome can end.
func fetchesOf(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) (all []fetch) {
	for _, chain := range o.Chains {
		all = append(all, fetch{pass, visit, chain})
	}
	if all == nil {
		all = append(all, firstRequest(pass, visit, o))
	}
	return all
}

// firstRequest is a fetch that follows no redirect.
func firstRequest(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) fetch {
	hop := crawl.Hop{Site: pass.Site, Request: pass.Request(visit.Probe), Outcome: *o}
	return fetch{pass, visit, crawl.Chain{Hops: []crawl.Hop{hop}}}
}

// fetchesFor returns all the ways in which a pass's request for a target can end.
func fetchesFor(pass *crawl.Pass, target string) (all []fetch) {
	visit := pass.Visit(target)
	for i := range visit.Outcomes {
		all = append(all, fetchesOf(pass, visit, &visit.Outcomes[i])...)
	}
	return all
}

// beside returns the fetches of a target on the same site as this one's, with whatever files.
func (f fetch) beside(target string) []fetch {
	return slices.DeleteFunc(fetchesFor(f.pass, target), func(other fetch) bool {
		return slices.ContainsFunc(f.Hops[0].Assumed, func(a sim.Assumption) bool {
			return !a.IsFile() && sim.Contradicts(other.Hops[0].Assumed, a)
		})
	})
}

func (f fetch) fails() bool {
	failsGuard := func(hop crawl.Hop) bool { return hop.Idle.FailedGuard() }
	return f.Loop != nil || f.End().Idle.IsFailure() || slices.ContainsFunc(f.Hops, failsGuard)
}

// isRefused tells a failure that the config asks for from one that a missing file causes.
func (f fetch) isRefused() bool {
	end := f.End().Idle
	return end.FailedGuard() || end.IsFailure() && end.By == sim.ByRule
}

// inEveryFetch keeps the faults that no unknown on the way can change.
func inEveryFetch(all []fetch, judge func(fetch) []Fault) []Fault {
	faults := judge(all[0])
	for _, other := range all[1:] {
		others := judgedOutcome{faults: judge(other)}
		faults = slices.DeleteFunc(faults, func(f Fault) bool { return !others.breaks(f.Rule) })
	}
	return faults
}
