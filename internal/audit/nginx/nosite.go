package nginx

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

func (c *inspection) IsTool() bool { return rejectsHandshakes(c) || onlyReportsStatus(c) }

func (c *inspection) InspectNoSite(r *check.Report) {
	if !answersAtOnce(c) {
		addMissingLines(r, c)
	}
}

// onlyReportsStatus reports whether the server is there for monitoring from this machine.
func onlyReportsStatus(c *inspection) bool {
	directives := conf.Walk(c.server.Block.Block)
	if !c.IsLocalOnly() || !conf.Holds(directives, "stub_status") || conf.Holds(directives, "root", "alias", "try_files") {
		return false
	}
	for _, pass := range c.Passes {
		for visit, o := range pass.Outcomes {
			if visit.IsGeneral() && o.Idle.Source == sim.Backend && Native(o.Idle).Handler.Name() != "stub_status" {
				return false
			}
		}
	}
	return true
}

// answersAtOnce reports whether the server turns everyone away before it picks a
// location, so that no location that is out of sight could make a site of it.
func answersAtOnce(c *inspection) bool {
	for _, pass := range c.Passes {
		for _, o := range pass.Outcomes {
			if o.Idle.Block != c.Site.At || o.Idle.By == sim.ByAddress || !o.Idle.IsTurnedAway() {
				return rejectsHandshakes(c)
			}
		}
	}
	return true
}

func rejectsHandshakes(c *inspection) bool {
	return conf.Holds(conf.Expand(c.server.Block.Block), "ssl_reject_handshake") &&
		!slices.ContainsFunc(c.Site.Listens, func(l sim.Listen) bool { return !l.TLS })
}

// addMissingLines adds an unknown for each part of the server's config that could not be read.
func addMissingLines(r *check.Report, c *inspection) {
	for scope := range c.server.All() {
		for _, gap := range scope.Gaps {
			switch {
			case gap.Kind == model.HiddenCode:
			case gap.Kind == model.HiddenConfig && isPrivateOnly(c, scope):
				r.AddHarmless(gap.Problem)
			default:
				r.AddProblems(gap.Problem)
			}
		}
	}
}

// isPrivateOnly reports whether a location was entered by login, admin or API paths, and by nothing else.
func isPrivateOnly(c *inspection, location *model.Scope) (entered bool) {
	if location == c.server.Scope {
		return false
	}
	for _, pass := range c.Passes {
		for _, visit := range pass.Visits {
			if !slices.ContainsFunc(visit.Outcomes, func(o crawl.Outcome) bool { return isWithin(Native(o.Idle).Scope, location) }) {
				continue
			}
			if !visit.Private {
				return false
			}
			entered = true
		}
	}
	return entered
}

func isWithin(scope, outer *model.Scope) bool {
	for scope != nil && scope != outer {
		scope = scope.Parent
	}
	return scope != nil
}
