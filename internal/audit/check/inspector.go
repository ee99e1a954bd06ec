package check

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// An Inspector is a Model that has more to say than its answers show, as nginx's has. Other models need none of this.
type Inspector interface {
	// Renderings returns the ways in which a template can fall. Rest returns what a folder holds beside this config.
	Renderings() []Rendering
	Rest() Rest
	// Rules are those that only this server can break.
	Rules() rules.Set
	// InspectConfig adds what is wrong outside any site.
	InspectConfig(*Report)
	InspectSite(*Crawled) SiteInspector
	// Settle says how the user can settle a problem, or returns "" for the usual advice.
	Settle(sim.Problem) string
}

// A SiteInspector looks at one crawled site in its server's own terms.
type SiteInspector interface {
	// IsTool reports whether a site without a name is there for something other than pages.
	IsTool() bool
	// Inspect adds the server's own faults and unknowns. InspectNoSite is called in its place if there is nothing to crawl.
	Inspect(*Report)
	InspectNoSite(*Report)
	// DescribeCause says what makes a line apply, or returns "". page is the answer, if the line keeps a crawler from a page.
	DescribeCause(at sim.Line, page *sim.Answer) string
	// LocateInRefusal moves a fault in the status or the headers of a refusal to the line behind it.
	LocateInRefusal(f *Fault, o *crawl.Outcome, count sim.Count, refusal *sim.Answer)
	// LimitBehindWait returns the limit from whose rate fix worked out the Retry-After of a refusal, or nil.
	LimitBehindWait(idle, refusal *sim.Answer) *rules.Limit
	// ProxyInKey says why the address in a key seems to be a proxy's, if it does.
	ProxyInKey(idle *sim.Answer, count sim.Count) rules.Sharing
}

// A Rendering is one way in which a template's conditions fall. It has a Model, or else says why not.
type Rendering struct {
	Model  sim.Model
	Failed rules.Unknown
	// Choices are the conditions that lead to it.
	Choices []Choice
}

// A Choice settles one condition of a template.
type Choice struct {
	Condition string
	Holds     bool
}

// The Rest of a folder is what its first config does not load.
type Rest struct {
	Models  []sim.Model
	Unknown []rules.Unknown
	Notices []string
}

func inspectorOf(model sim.Model) Inspector {
	if inspector, ok := model.(Inspector); ok {
		return inspector
	}
	return plainInspector{}
}

// plainInspector goes by the answers alone.
type plainInspector struct{ site *Crawled }

func (plainInspector) Renderings() []Rendering { return nil }

func (plainInspector) Rest() Rest { return Rest{} }

func (plainInspector) Rules() rules.Set { return nil }

func (plainInspector) InspectConfig(*Report) {}

func (plainInspector) InspectSite(c *Crawled) SiteInspector { return plainInspector{c} }

func (plainInspector) Settle(problem sim.Problem) string { return problem.Advice }

func (plainInspector) IsTool() bool { return false }

func (plainInspector) Inspect(*Report) {}

// InspectNoSite names what was not understood, since that may be what makes a site of it.
func (p plainInspector) InspectNoSite(r *Report) {
	for _, pass := range p.site.Passes {
		for _, visit := range pass.Visits {
			addUnknownsOf(r, p.site, visit)
		}
	}
}

func (plainInspector) DescribeCause(sim.Line, *sim.Answer) string { return "" }

func (plainInspector) LocateInRefusal(*Fault, *crawl.Outcome, sim.Count, *sim.Answer) {}

func (plainInspector) LimitBehindWait(_, _ *sim.Answer) *rules.Limit { return nil }

func (p plainInspector) ProxyInKey(_ *sim.Answer, count sim.Count) rules.Sharing {
	if at := count.Limit.Zone.IgnoredProxy; at != nil {
		return rules.Sharing{Why: rules.ProxyIgnored, Evidence: at.Place()}
	}
	if len(p.site.Site.Proxy.Trusted) == 0 && p.site.IsLocalOnly() {
		return rules.Sharing{Why: rules.LocalListener}
	}
	return rules.Sharing{}
}
