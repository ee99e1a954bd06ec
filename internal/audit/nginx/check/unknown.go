package check

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// An unknown is something that the files do not show.
type unknown struct {
	model.Problem
	atStake  message.Message // nil if no rule can be named
	severity rules.Severity  // of what is at stake
}

func (u unknown) stake() rules.Stake {
	switch {
	case u.atStake == nil:
		return rules.AnythingAtStake
	case u.severity == rules.Error:
		return rules.ErrorAtStake
	}
	return rules.WarningAtStake
}

// atStake says that an unknown may hide a fault.
func (f *fault) atStake() string {
	return message.Join(message.Sprintf("The rule %s may be broken.", f.Rule.Name), f.Message())
}

func (c *siteChecker) addUnknownsOf(visit *crawl.Visit) {
	if !visit.Complete {
		c.addProblem(model.Problem{At: c.site.Server.Block, Reason: message.Sprintf("The answer for %s depends on more than %d "+
			"combinations of things that cannot be seen.", visit.Target, model.MaxWorlds)})
	}
	for _, outcome := range visit.Outcomes {
		for _, answer := range [...]*model.Answer{outcome.Idle, outcome.Refused[model.Requests], outcome.Refused[model.Connections]} {
			if answer != nil && answer.Doubt != nil && (visit.Kind != endpoint.Page || visit.IsGeneral()) {
				c.addProblem(*answer.Doubt)
			}
		}
		for scope := outcome.Idle.Scope; scope != c.config.HTTP && !visit.Private; scope = scope.Parent {
			for _, gap := range scope.Gaps {
				c.addProblem(gap.Problem)
			}
		}
	}
}

// addMissingLines adds an unknown for each part of the server's config that could not be read.
func (c *siteChecker) addMissingLines() {
	for scope := range c.site.Server.All() {
		for _, gap := range scope.Gaps {
			switch {
			case gap.Kind == model.HiddenCode:
			case gap.Kind == model.HiddenConfig && c.isPrivateOnly(scope):
				c.harmless = append(c.harmless, gap.Problem)
			default:
				c.addProblem(gap.Problem)
			}
		}
	}
}

// isPrivateOnly reports whether a location was entered by login, admin or API paths, and by nothing else.
func (c *siteChecker) isPrivateOnly(location *model.Scope) (entered bool) {
	if location == c.site.Server.Scope {
		return false
	}
	for _, pass := range c.passes {
		for _, visit := range pass.Visits {
			if !slices.ContainsFunc(visit.Outcomes, func(o crawl.Outcome) bool { return isWithin(o.Idle.Scope, location) }) {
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

// A possibleFault is a fault that depends on an unknown.
type possibleFault struct {
	unknown
	cause causeKey
}

func (c *siteChecker) addPossibleFault(found occurrence, problem model.Problem) {
	isSame := func(p possibleFault) bool {
		return p.cause == found.key() && p.Problem == problem && p.severity >= found.Severity
	}
	if slices.ContainsFunc(c.possible, isSame) {
		return
	}
	f, when := found.fault, found.condition
	atStake := func() string { return message.Join(f.atStake(), when.onlyIf()) }
	c.possible = append(c.possible, possibleFault{unknown{problem, atStake, found.Severity}, found.key()})
}

// weighPossibleFaults counts the unknown behind a possible fault, unless another request has that fault for certain.
func (c *siteChecker) weighPossibleFaults() {
	for _, p := range c.possible {
		i, found := c.indexOf[p.cause]
		if found && c.occurrences[i].condition == nil && c.occurrences[i].Severity >= p.severity {
			c.harmless = append(c.harmless, p.Problem)
		} else {
			c.addUnknown(p.unknown)
		}
	}
}

func (c *siteChecker) addProblem(problem model.Problem) { c.addUnknown(unknown{Problem: problem}) }

func (c *siteChecker) addUnknown(u unknown) {
	i := slices.IndexFunc(c.unknowns, func(other unknown) bool { return other.Problem == u.Problem })
	if i < 0 {
		c.unknowns = append(c.unknowns, u)
	} else if u.severity > c.unknowns[i].severity {
		c.unknowns[i] = u
	}
}
