package rules

import (
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// A Rule is one way to hurt a search crawler.
type Rule struct {
	Name     string // a public interface
	Rank     int    // its place in the reference, and among findings of one severity
	Severity Severity
	Fixable  bool // "crawlbrake fix" mends it
	// HarmsEveryone keeps the severity whichever engine met the fault.
	HarmsEveryone bool

	Summary message.Message
	Detail  message.Message // when it applies, and when its severity differs
	Cost    message.Message
	Remedy  message.Message // for any web server
	// CostElsewhere takes the place of a Cost that holds only for Google, if another engine's crawler asked. It may be nil.
	CostElsewhere func(*crawler.Crawler) string
	// NginxRemedy takes the place of Remedy where an nginx config was read. It may be nil.
	NginxRemedy message.Message

	// Judge returns nil unless the observation breaks the rule. It is nil for the rules that package check has of its own.
	Judge func(*Rule, *Observation) *Fault
}

// MarshalText writes the rule's name.
func (r *Rule) MarshalText() ([]byte, error) { return []byte(r.Name), nil }

// RemedyFor returns the remedy that fits a source.
func (r *Rule) RemedyFor(source Source) string {
	switch {
	case source == FromConfig && r.NginxRemedy != nil:
		return r.NginxRemedy()
	case (source == FromProbe || source == FromLog) && r.Fixable:
		return message.Join(r.Remedy(),
			message.Sprintf(`If the server is nginx, "crawlbrake check" finds the line, and "crawlbrake fix" patches it.`))
	}
	return r.Remedy()
}

// A Fault is a rule that one observation breaks. Its sentences are made only if it becomes a Finding,
// since a large config shows the same fault thousands of times.
type Fault struct {
	Rule     *Rule
	Severity Severity
	Header   string // the header at fault, if one is
	Status   int    // the status at fault, if the message names one
	Message  message.Message
	// Brief stands for a long Message in a headline. It may be nil.
	Brief message.Message
	Since time.Time // the day on which a change began, or zero
	// Cost and Remedy replace the rule's own. A fault with its own remedy is not fixable.
	Cost, Remedy message.Message
	// Unless gives the exception to a fault that rests on a likely assumption. It may be nil.
	Unless message.Message
	// Unproven says what a mere warning leaves open. Unless it is nil, it is an unknown, and rules out an all-clear.
	Unproven message.Message
	// InRobots is the line of robots.txt at fault, if one is. The command knows the file.
	InRobots Place

	source       Source
	causeUnknown bool
}

// Fault starts a fault with the rule's usual severity.
func (r *Rule) Fault(say message.Message) *Fault {
	return &Fault{Rule: r, Severity: r.Severity, Message: say}
}

// Explain adds a sentence to the message.
func (f *Fault) Explain(say message.Message) {
	first := f.Message
	f.Message = func() string { return message.Join(first(), say()) }
}

// Judge applies every rule to an observation.
func Judge(o *Observation) (faults []Fault) {
	for _, rule := range all {
		fault := rule.Judge(rule, o)
		if fault == nil {
			continue
		}
		fault.source = o.Source
		fault.fitCostTo(o.Crawler)
		if o.OtherEngine && !rule.HarmsEveryone {
			fault.Severity = min(fault.Severity, Warning)
		}
		if o.Site.isOutOfReach() && !rule.HarmsEveryone {
			fault.Severity = Note
		}
		fault.causeUnknown = o.Response != nil && o.Response.Cause == CauseUnknown
		if faults == nil {
			faults = make([]Fault, 0, 4) // a refusal often breaks several rules
		}
		faults = append(faults, *fault)
	}
	return faults
}

// Breaks reports whether an observation breaks the rule.
func (r *Rule) Breaks(o *Observation) bool { return r.Judge(r, o) != nil }

// Finding words the fault. The command adds where it was seen.
func (f *Fault) Finding() Finding {
	finding := Finding{Rule: f.Rule, Severity: f.Severity, Message: f.Message(), Cost: f.Rule.Cost(), Remedy: f.Rule.RemedyFor(f.source)}
	if f.Cost != nil {
		finding.Cost = f.Cost()
	}
	if f.Unless != nil {
		finding.Unless = f.Unless()
	}
	if f.Brief != nil {
		finding.Brief = f.Brief()
	}
	if !f.Since.IsZero() {
		finding.Since = f.Since.Format(time.DateOnly)
	}
	if f.Remedy != nil {
		finding.Remedy = f.Remedy()
	}
	// Only a config, or a log with the limiter's verdicts, shows that the limiter is nginx's.
	finding.Fixable = f.Rule.Fixable && f.Remedy == nil && !f.causeUnknown && (f.source == FromConfig || f.source == FromLog)
	return finding
}

// All returns the rules that judge observations.
func All() []*Rule { return slices.Clone(all) }
