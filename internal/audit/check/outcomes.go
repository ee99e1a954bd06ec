package check

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// IsOpen leaves out the outcomes in which the site is switched off, so that a
// maintenance switch that cannot be seen does not make a limit uncertain.
func IsOpen(o *crawl.Outcome) bool {
	canRefuse := func(c sim.Count) bool { return !c.DryRun }
	return !o.Idle.IsFailure() || o.Idle.By != sim.ByRule || slices.ContainsFunc(o.Idle.Counts, canRefuse)
}

func isLetIn(o *crawl.Outcome) bool { return !o.Idle.IsTurnedAway() }

// IsRefusable picks the outcomes in which a limit can refuse the request.
func IsRefusable(o *crawl.Outcome) bool { return o.Refusal() != nil }

func isSuccess(o *crawl.Outcome) bool {
	return o.Idle.Status/100 == 2 && (len(o.Idle.Headers) > 0 || o.ServedAgain != nil)
}

type judgedOutcome struct {
	*crawl.Outcome
	faults []Fault
}

func (o judgedOutcome) breaks(rule *rules.Rule) bool {
	for i := range o.faults {
		if o.faults[i].Rule == rule {
			return true
		}
	}
	return false
}

// JudgeOutcomes judges each outcome of a visit. A rule that is broken in all outcomes to which it applies is
// a finding. One that is broken in some is a finding with both answers if files decide, and else an unknown.
func JudgeOutcomes[S any](r *Report, c S, pass *crawl.Pass, visit *crawl.Visit,
	judge func(S, *crawl.Pass, *crawl.Visit, *crawl.Outcome) []Fault) {
	all := make([]judgedOutcome, 0, 4) // enough for most visits, and not on the heap
	for i := range visit.Outcomes {
		outcome := &visit.Outcomes[i]
		all = append(all, judgedOutcome{outcome, judge(c, pass, visit, outcome)})
	}
	var paths []string
	for i, outcome := range all {
		assumesOnlyFiles := !slices.ContainsFunc(outcome.Assumed, isNotAboutFile)
		for _, f := range outcome.faults {
			if paths == nil {
				paths = []string{visit.Target}
			}
			f.Crawlers = pass.Engines()
			f.Paths = paths
			f.share = pass.Share
			when := conditionFor(outcome, all, &f, visit.Probe)
			if when != nil {
				when = when.presume(f, pass, visit)
			}
			isFirst := !slices.ContainsFunc(all[:i], func(earlier judgedOutcome) bool { return earlier.breaks(f.Rule) })
			switch {
			case when != nil:
				addConditional(r, f, when)
			case isFirst || assumesOnlyFiles:
				r.Add(f)
			}
		}
	}
}

func isNotAboutFile(a sim.Assumption) bool { return !a.IsFile() }

// A condition is what a fault depends on.
type condition struct {
	target  string
	assumed []sim.Assumption
	clean   *crawl.Outcome // one in which the rule is not broken
}

// conditionFor returns what sets an outcome apart from those that do not have its fault, or nil if nothing does.
// Whether a page's own file exists decides nothing, since a site has pages of both kinds.
func conditionFor(faulty judgedOutcome, all []judgedOutcome, f *Fault, probe crawl.Probe) *condition {
	var deciding []sim.Assumption
	var lastClean *crawl.Outcome
	isPage := probe.Kind == endpoint.Page
	for _, clean := range all {
		if clean.breaks(f.Rule) || f.AppliesTo != nil && !f.AppliesTo(clean.Outcome) {
			continue
		}
		differs := func(a sim.Assumption) bool { return sim.Contradicts(clean.Assumed, a) }
		ownFileDiffers := func(a sim.Assumption) bool { return a.Requested && differs(a) }
		if slices.ContainsFunc(deciding, differs) || isPage && slices.ContainsFunc(faulty.Assumed, ownFileDiffers) {
			continue
		}
		// Of the differences, prefer one that no outcome with the fault contradicts.
		best := slices.IndexFunc(faulty.Assumed, func(a sim.Assumption) bool {
			hasFaultWithout := func(o judgedOutcome) bool { return o.breaks(f.Rule) && sim.Contradicts(o.Assumed, a) }
			return differs(a) && !slices.ContainsFunc(all, hasFaultWithout)
		})
		if best < 0 {
			best = slices.IndexFunc(faulty.Assumed, differs)
		}
		deciding = append(deciding, forOwnZone(faulty.Assumed[best], faulty.Assumed, f))
		lastClean = clean.Outcome
	}
	if deciding == nil {
		return nil
	}
	return &condition{target: probe.Target, assumed: deciding, clean: lastClean}
}

// forOwnZone swaps an assumption about a zone that is defined elsewhere for the one about the fault's own zone.
// Any of several zones may keep a rule broken, but each finding is about one limit.
func forOwnZone(a sim.Assumption, assumed []sim.Assumption, f *Fault) sim.Assumption {
	if _, ok := a.ZoneElsewhere(); !ok || f.zone == nil {
		return a
	}
	for _, own := range assumed {
		if name, ok := own.ZoneElsewhere(); ok && name == f.zone.Name {
			return own
		}
	}
	return a
}

// addConditional records a fault that holds only under some assumptions.
func addConditional(r *Report, f Fault, when *condition) {
	f.OnlyIf = when.onlyIf
	f.Otherwise = func() string { return when.otherwise(f.Rule) }
	notFile := slices.IndexFunc(when.assumed, isNotAboutFile)
	problem := when.assumed[max(notFile, 0)].Doubt
	matters := f.Severity == rules.Error || notFile >= 0 && f.Severity == rules.Warning
	if matters && problem != nil {
		r.addPossible(f, *problem)
	}
	if notFile < 0 {
		f.MarkUncertain()
		r.Add(f)
	}
}

// onlyIf says when the fault holds.
func (c *condition) onlyIf() string {
	sentences := make([]string, len(c.assumed))
	for i, a := range c.assumed {
		switch {
		case !a.IsFile():
			sentences[i] = message.Join(message.Sprintf("This applies only in the following case."), a.String())
		case a.Holds:
			sentences[i] = message.Sprintf("This applies only if %s exists.", a.Claim.Path())
		default:
			sentences[i] = message.Sprintf("This applies only if %s is missing.", a.Claim.Path())
		}
	}
	return message.Join(sentences...)
}

// otherwise says what the request gets when the fault does not hold.
func (c *condition) otherwise(rule *rules.Rule) string {
	idle := rules.StatusName(c.clean.Idle.Status)
	refusal := c.clean.Refusal()
	switch {
	case rule == rules.RobotsLimited || rule == rules.CrawlerFileLimited || rule == rules.CrawlThrottled:
		return message.Sprintf("Otherwise %s gets %s, even when the site is busy.", c.target, idle)
	case refusal == nil || rule == rules.RobotsBlocked || rule == rules.CrawlerBlocked:
		return message.Sprintf("Otherwise %s gets %s.", c.target, idle)
	}
	return message.Sprintf("Otherwise a refusal ends as %s, without this fault.", rules.StatusName(refusal.Status))
}
