package nginx

import (
	"errors"
	"slices"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// OwnRules holds the rules that only an nginx config can break.
var OwnRules = rules.Set{RefusalHitsBackend, ExemptionTooWide, LimitDryRun, UnusedZoneEdited, InvalidLimit, ForwardAuthConflict}

// Each of these returns the faults that it finds in one part of a site.
// An observer turns what it sees into facts for the shared rules, and a judge is that of one of OwnRules.
var (
	inOutcomes = []func(*inspection, *crawl.Pass, *crawl.Visit, *crawl.Outcome) []check.Fault{
		observeSnippetRefusal, observeUpstream, judgeRefusalHitsBackend, judgeSnippetSubrequest,
	}
	inPasses = []func(*inspection, *crawl.Pass) []check.Fault{observeLogging, judgeExemptionTooWide, judgeLimitDryRun}
	inScopes = []func(*inspection, *model.Scope) []check.Fault{observeQueues, observeCache, judgeCacheForFiles, judgeSnippetInScope}
)

// Rules implements check.Inspector.
func (m *Model) Rules() rules.Set { return OwnRules }

// Settle implements check.Inspector.
func (m *Model) Settle(problem sim.Problem) string { return model.AdviceFor(problem) }

// InspectConfig implements check.Inspector.
func (m *Model) InspectConfig(r *check.Report) {
	r.Add(judgeUnusedZoneEdited(m.config)...)
	r.Add(judgeInvalidLimit(m.config)...)
	r.AddProblems(slices.Concat(m.config.Unrendered, m.config.Strays)...)
}

// An inspection is the check.SiteInspector of one server block.
type inspection struct {
	*check.Crawled
	*Model
	server         *model.Server
	session        *model.Session
	ownsRetryAfter func() bool
}

// InspectSite implements check.Inspector.
func (m *Model) InspectSite(site *check.Crawled) check.SiteInspector {
	server := m.config.Servers[site.Site.Index]
	return &inspection{
		Crawled: site, Model: m, server: server, session: NativeSession(site.Simulator),
		ownsRetryAfter: sync.OnceValue(func() bool { return hasOwnRetryAfter(server) }),
	}
}

func (c *inspection) Inspect(r *check.Report) {
	for _, pass := range c.Passes {
		for _, visit := range pass.Visits {
			for _, judge := range inOutcomes {
				check.JudgeOutcomes(r, c, pass, visit, judge)
			}
		}
		for _, judge := range inPasses {
			r.Add(judge(c, pass)...)
		}
	}
	addMissingLines(r, c)
	for scope := range c.server.All() {
		for _, judge := range inScopes {
			r.Add(judge(c, scope)...)
		}
	}
}

// Renderings implements check.Inspector.
func (m *Model) Renderings() (all []check.Rendering) {
	for _, rendering := range m.config.Source.Renderings() {
		var next check.Rendering
		for _, choice := range rendering.Choices {
			next.Choices = append(next.Choices, check.Choice(choice))
		}
		if foreign, ok := errors.AsType[*conf.Foreign](rendering.Err); ok {
			next.Failed = UnknownOf(foreign.Skipped)
		} else if rendering.Err != nil {
			next.Failed.Reason = rendering.Err.Error()
		} else if compiled := model.Compile(rendering.Config); len(compiled.Servers)+len(compiled.HTTP.Gaps) > 0 {
			next.Model = New(compiled)
		} else {
			continue // a template that is switched off as a whole has nothing to judge
		}
		all = append(all, next)
	}
	return all
}

// Rest implements check.Inspector.
func (m *Model) Rest() check.Rest {
	found := m.config.Source.Rest()
	rest := check.Rest{Notices: found.Notices}
	for _, config := range found.Configs {
		rest.Models = append(rest.Models, New(model.Compile(config)))
	}
	for _, skipped := range found.Skipped {
		rest.Unknown = append(rest.Unknown, UnknownOf(skipped))
	}
	return rest
}

// UnknownOf reports a file that could not be judged.
func UnknownOf(s conf.Skipped) rules.Unknown {
	return rules.Unknown{Reason: s.Reason, Remedy: s.Advice, Place: rules.Place{File: s.Path, Line: s.Line, Column: 1, Source: s.Source}}
}
