package check

import (
	"net/http"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// testedAt returns the last hop that tested the client, or else the first, and the tests of all hops.
func (f fetch) testedAt() (last crawl.Hop, tests gate.Tests) {
	last = f.Hops[0]
	for _, hop := range f.Hops {
		if own := hop.Idle.Tests; own != 0 {
			last = hop
			tests |= own
		}
	}
	return last, tests
}

// gateOf says why a fetch failed, or got a stand-in.
func (c *Crawled) gateOf(f fetch, standIn rules.Body) *rules.Gate {
	end := f.End().Idle
	g := &rules.Gate{SparesVisitors: !f.pass.HasBrowser() && c.visitorGetsIn(f, standIn)}
	if end.IsFailure() && !f.isRefused() && !g.SparesVisitors { // a file is missing
		return g
	}
	var hop crawl.Hop
	hop, g.Tests = f.testedAt()
	isDown := end.Status >= http.StatusInternalServerError || standIn == rules.BodyMaintenance
	switch {
	case isDown, g.SparesVisitors, f.visit.IsPage() && !f.visit.IsGeneral():
	case g.Tests.Has(gate.Password) && g.Tests.Only(gate.Password|gate.Address):
		g.Lock = rules.Password
	case g.Tests == gate.Address && c.admitsFew(f.pass, hop):
		g.Lock = rules.AllowList
	}
	return g
}

func (c *Crawled) admitsFew(pass *crawl.Pass, hop crawl.Hop) bool {
	at := hop.Idle.At()
	if _, known := c.fewAdmitted[at]; !known {
		c.fewAdmitted[at] = c.Simulator.AdmitsAtMost(rules.FewAddresses, pass, hop)
	}
	return c.fewAdmitted[at]
}

// visitorGetsIn tells a rule against bots from one against everyone. It does not decide whether a page was served.
func (c *Crawled) visitorGetsIn(f fetch, standIn rules.Body) bool {
	visitors := c.browserPass(f.pass)
	if len(f.Hops) == 1 && standIn == rules.BodyNotSeen {
		answer := c.Simulator.Ask(f.End().Assumed, c.Site, visitors.Request(f.visit.Probe))
		return !answer.IsFailure() && !answer.FailedGuard()
	}
	if visitors.Visit(f.visit.Target) == nil {
		return false
	}
	return !slices.ContainsFunc(fetchesFor(visitors, f.visit.Target), func(other fetch) bool {
		return other.fails() && other.End().Idle.Status == f.End().Idle.Status || isSamePage(f.End(), other.End())
	})
}

func (c *Crawled) browserPass(pass *crawl.Pass) *crawl.Pass {
	return c.Passes[slices.IndexFunc(c.Passes, func(p *crawl.Pass) bool { return p.HasBrowser() && p.SameRoute(pass) })]
}
