package check

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// isNoSite reports whether a server, as far as it can be seen, has nothing for a crawler.
func isNoSite(c *Crawled) bool {
	return c.Site.CatchAll && (c.own.IsTool() || onlyTurnsAway(c))
}

// onlyTurnsAway reports whether the config itself refuses or redirects everyone, everywhere that matters.
func onlyTurnsAway(c *Crawled) bool {
	for _, pass := range c.Passes {
		for visit, o := range pass.Outcomes {
			isLimitedBackend := o.Idle.Source == sim.Backend && !visit.Private && len(o.Idle.Counts) > 0
			if isLimitedBackend || visit.IsGeneral() && (!o.Idle.IsTurnedAway() || pass.HasBrowser() && isGated(c, pass, visit, o)) {
				return false
			}
		}
	}
	return true
}

// isGated reports whether other clients may get a page that a visitor does not. A locked server beside others is a tool.
func isGated(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) bool {
	g := c.gateOf(firstRequest(pass, visit, o), rules.BodyNotSeen)
	return g.Tests&^gate.Unseen != 0 && (g.Lock == rules.NoLock || len(c.router.Sites()) == 1)
}
