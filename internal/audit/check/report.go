package check

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Report collects the faults and unknowns of one site, or of a whole config, and leaves out what a comment silences.
type Report struct {
	found rules.Collector
	// harmless holds the unknowns that cannot change a finding.
	harmless rules.Collector
	shares   map[rules.Origin]*crawl.Share
	silenced []*silence

	checker *checker
	// unloadable is set if the server would not start on this config, so no error in it is certain.
	unloadable *sim.Problem
	// possible holds the faults that depend on an unknown, until the certain ones are known.
	possible []possibleFault
	places   map[sim.Line]rules.Place // a whole config may be one line, whose ends are slow to find
}

// A possibleFault is a fault that depends on an unknown.
type possibleFault struct {
	origin   rules.Origin
	severity rules.Severity
	problem  sim.Problem
	atStake  message.Message
}

func (c *checker) newReport() *Report {
	return &Report{checker: c, shares: map[rules.Origin]*crawl.Share{}, places: map[sim.Line]rules.Place{}}
}

func (r *Report) placeOf(line sim.Line) rules.Place {
	place, known := r.places[line]
	if !known {
		place = sim.Locate(line)
		r.places[line] = place
	}
	return place
}

// locate gives a fault the place of its line.
func (r *Report) locate(f Fault) {
	if place := r.placeOf(f.At); place.File != "" {
		f.Place = place
		f.IsLeftByFix = f.IsLeftByFix || r.checker.isEmbedded[place.File]
	}
}

func (r *Report) silences(rule string, at sim.Line) bool {
	comment := r.checker.silencer.find(rule, r.placeOf(at))
	if comment != nil {
		r.silenced = rules.Union(r.silenced, []*silence{comment})
	}
	return comment != nil
}

// Add adds faults.
func (r *Report) Add(faults ...Fault) {
	for _, f := range faults {
		if r.unloadable != nil && f.Severity == rules.Error {
			r.addAtStake(*r.unloadable, f.Severity, mayBeBroken(f.Rule, f.Message))
			continue
		}
		if r.silences(f.Rule.Name, f.At) {
			continue
		}
		r.locate(f)
		if merged, isShown := r.found.Add(f.Fault); isShown && f.playRound != nil {
			merged.Round = f.playRound()
		}
		r.addShare(f.Origin(), f.share)
	}
}

func (r *Report) addShare(origin rules.Origin, share *crawl.Share) {
	if share != nil {
		r.shares[origin] = share.Union(r.shares[origin])
	}
}

// mayBeBroken says that an unknown may hide a fault.
func mayBeBroken(rule *rules.Rule, how message.Message) message.Message {
	return message.Then(message.New("The rule %s may be broken.", rule.Name), how)
}

// AddProblems adds unknowns for which no rule can be named.
func (r *Report) AddProblems(problems ...sim.Problem) {
	for _, problem := range problems {
		if r.counts(problem) {
			r.found.AddUnknown(r.unknownOf(problem))
		}
	}
}

func (r *Report) unknownOf(problem sim.Problem) rules.Unknown {
	advice := r.checker.inspector.Settle(problem)
	if advice == "" && problem.At != nil {
		advice = message.Sprintf(`Test the live site with "crawlbrake probe". ` +
			`If this line cannot refuse a crawler, write "# crawlbrake:ignore unknown REASON" above it.`)
	}
	return rules.Unknown{Reason: problem.Reason, Place: r.placeOf(problem.At), Remedy: advice}
}

// addAtStake adds an unknown that may hide a fault of some severity.
func (r *Report) addAtStake(problem sim.Problem, severity rules.Severity, atStake message.Message) {
	if !r.counts(problem) {
		return
	}
	u := r.unknownOf(problem)
	u.AtStake = atStake()
	u.Stake = rules.WarningAtStake
	if severity == rules.Error {
		u.Stake = rules.ErrorAtStake
	}
	r.found.AddUnknown(u)
}

func (r *Report) counts(problem sim.Problem) bool {
	return !r.silences(UnknownRule, problem.At) && !problem.IsPresumedEmpty
}

// AddHarmless adds an unknown that cannot change a finding.
func (r *Report) AddHarmless(problem sim.Problem) {
	if !r.silences(UnknownRule, problem.At) { // a comment that accepts it stays in use
		r.harmless.AddUnknown(rules.Unknown{Reason: problem.Reason, Place: r.placeOf(problem.At)})
	}
}

func (r *Report) addPossible(f Fault, problem sim.Problem) {
	if r.silences(f.Rule.Name, f.At) {
		r.AddHarmless(problem)
		return
	}
	r.locate(f)
	isSame := func(p possibleFault) bool {
		return p.origin == f.Origin() && p.problem == problem && p.severity >= f.Severity
	}
	if !slices.ContainsFunc(r.possible, isSame) {
		r.possible = append(r.possible,
			possibleFault{f.Origin(), f.Severity, problem, mayBeBroken(f.Rule, message.Then(f.Message, f.OnlyIf))})
	}
}

// weighPossible counts the unknown behind a possible fault, unless another request has that fault for certain.
func (r *Report) weighPossible() {
	for _, p := range r.possible {
		if f := r.found.Find(p.origin); f != nil && f.OnlyIf == nil && f.Severity >= p.severity {
			r.AddHarmless(p.problem)
		} else {
			r.addAtStake(p.problem, p.severity, p.atStake)
		}
	}
}

// addSite takes over the report on one site.
func (r *Report) addSite(site *sim.Site, own *Report) {
	names := []string{site.Name}
	for _, f := range own.found.Faults() {
		f.Sites = names
		f.InEditedFile = site.Generator == nil
		f.Generator = site.Generator
	}
	for _, u := range own.found.Unknowns() {
		u.Sites = names
	}
	r.found.AddAll(&own.found)
	r.harmless.AddAll(&own.harmless)
	r.silenced = rules.Union(r.silenced, own.silenced)
	for origin, share := range own.shares {
		r.addShare(origin, share)
	}
}
