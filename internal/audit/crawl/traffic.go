package crawl

import (
	"math"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// Traffic records how full each kind of request can make each key of each zone.
type Traffic map[slot]Fill

type slot struct {
	zone *sim.Zone
	key  string
	by   endpoint.Kind
}

// A Fill is the most that some requests can put into one key of a zone.
type Fill struct {
	Requests  int
	Templated bool // the number is a guess
	Site      *sim.Site
	Probe     Probe
}

// TrafficOf collects the traffic of some passes.
func TrafficOf(passes []*Pass) Traffic {
	traffic := Traffic{}
	for _, pass := range passes {
		for visit, o := range pass.Outcomes {
			for _, count := range o.Idle.Counts {
				// Requests for robots.txt are other traffic to it only if many clients share a small burst.
				isOthers := visit.Kind != endpoint.Robots || pass.hasVisitors() && count.IsShared() && isSmall(count.Limit)
				// The config's own list says that this is a crawler file, whatever its name.
				isListedFile := visit.Kind == endpoint.Page && o.Idle.IsListedFile
				if isOthers && !visit.Lookalike && !isListedFile && !count.OnlyReads {
					fill := Fill{reach(count, o.Idle.Counts, visit.Target), count.Limit.Templated, pass.Site, visit.Probe}
					traffic.add(slot{count.Limit.Zone, count.Key, visit.Kind}, fill)
				}
			}
		}
	}
	return traffic
}

// EnoughBurst is the least that lets crawlers fetch a site's crawler files in one go.
const EnoughBurst = 20

func isSmall(limit *sim.Limit) bool {
	return limit.Zone.Kind == sim.Requests && limit.Burst < EnoughBurst
}

func (t Traffic) add(s slot, fill Fill) {
	if fill.Requests > t[s].Requests {
		t[s] = fill
	}
}

// Add takes in the traffic of another site, which may use the same zones.
func (t Traffic) Add(other Traffic) {
	for s, fill := range other {
		t.add(s, fill)
	}
}

// reach is how full a request can make one zone before a tighter limit beside it refuses.
func reach(count sim.Count, all []sim.Count, target string) int {
	requests, zone := count.Limit.Capacity, count.Limit.Zone
	if !zone.SparesRefused {
		return math.MaxInt
	}
	for _, other := range all {
		// Many clients, or many URLs, can fill a key, each within a budget of its own.
		isSplit := count.IsShared() && !other.IsShared() || target != "/" && strings.Contains(other.Key, target)
		if other.Limit.Zone.Kind == zone.Kind && other.Limit.Zone.Rate <= zone.Rate && !isSplit {
			requests = min(requests, other.Limit.Capacity)
		}
	}
	return requests
}

// Refuses returns other traffic that can get a crawler file refused at a count.
// Pages are other traffic to any crawler file, and everything is to robots.txt.
func (t Traffic) Refuses(probe Probe, count sim.Count) (Fill, bool) {
	if count.DryRun {
		return Fill{}, false
	}
	return t.Fills(probe, count)
}

// Fills is Refuses for a limit that may be a dry run.
func (t Traffic) Fills(probe Probe, count sim.Count) (Fill, bool) {
	for _, by := range [...]endpoint.Kind{endpoint.Page, endpoint.CrawlerFile, endpoint.Robots} {
		fill, ok := t[slot{count.Limit.Zone, count.Key, by}]
		if ok && (fill.Requests >= count.Limit.Capacity || fill.Templated) {
			return fill, true
		}
		if probe.Target != endpoint.RobotsPath {
			break
		}
	}
	return Fill{}, false
}
