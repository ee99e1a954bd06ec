// Package rules is the one judge of what a crawler was told. A command reports facts. Each rule, in a file of its own,
// says whether a fact is a fault, how severe it is, and how to mend it. A Collector merges the faults into findings.
//
// The rules here take facts from several commands. A rule that only one command can feed lives beside that command.
package rules

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// A Rule is one way to hurt a search crawler.
type Rule struct {
	Name     string // a public interface
	Rank     int    // its place in the reference, and among findings of one severity
	Severity Severity
	Fixable  bool // "crawlbrake fix" mends it
	// HarmsEveryone keeps the severity whichever engine met the fault.
	HarmsEveryone bool
	// ListsPaths is set if a reader needs all the paths of a finding, and not only the one in its message.
	ListsPaths bool
	// HarmsAds makes the rule apply to the crawlers that check ads, which index nothing.
	HarmsAds bool

	Summary message.Message
	Detail  message.Message // when it applies, and when its severity differs
	Cost    message.Message
	Remedy  message.Message // for any web server
	// CostElsewhere takes the place of a Cost that holds only for Google, if another engine's crawler asked. It may be nil.
	CostElsewhere func(*crawler.Crawler) string
	// NginxRemedy takes the place of Remedy where an nginx config was read. It may be nil.
	NginxRemedy message.Message

	// Judge is nil for a rule that finds its faults by itself.
	Judge Judge
}

// A Judge returns nil unless a fact breaks its rule.
type Judge func(*Rule, Fact) *Fault

// On makes a Judge that looks at one kind of fact.
func On[F Fact](judge func(*Rule, F) *Fault) Judge {
	return func(rule *Rule, fact Fact) *Fault {
		if own, ok := fact.(F); ok {
			return judge(rule, own)
		}
		return nil
	}
}

// Or lets a rule look at a second kind of fact.
func (j Judge) Or(other Judge) Judge {
	return func(rule *Rule, fact Fact) *Fault { return cmp.Or(j(rule, fact), other(rule, fact)) }
}

// MarshalText writes the rule's name.
func (r *Rule) MarshalText() ([]byte, error) { return []byte(r.Name), nil }

// RemedyFor returns the remedy that fits a source and a server.
func (r *Rule) RemedyFor(source Source, server webserver.Kind) string {
	switch {
	case source == FromConfig && server.MayBeNginx() && r.NginxRemedy != nil:
		return r.NginxRemedy()
	case (source == FromProbe || source == FromLog) && r.Fixable && server.MayBeNginx():
		return message.Join(r.Remedy(),
			message.Sprintf(`If the server is nginx, "crawlbrake check" finds the line, and "crawlbrake fix" patches it.`))
	}
	return r.Remedy()
}

// Weigh returns the fault that a fact is under this rule, or nil.
func (r *Rule) Weigh(fact Fact) *Fault {
	scene := fact.scene()
	if scene.Crawler != nil && scene.Crawler.ForAds && !r.HarmsAds {
		return nil
	}
	fault := r.Judge(r, fact)
	if fault == nil {
		return nil
	}
	fault.source = scene.Source
	fault.server = scene.Server
	fault.fitCostTo(fact)
	if scene.OtherEngine && !r.HarmsEveryone {
		fault.Severity = min(fault.Severity, Warning)
	}
	if scene.Site.isOutOfReach() && !r.HarmsEveryone {
		fault.Severity = Note
	}
	if o, ok := fact.(*Observation); ok {
		fault.causeUnknown = o.Response.Cause == CauseUnknown
	}
	return fault
}

// A Set is some rules.
type Set []*Rule

// Judge returns the faults that a fact is under these rules.
func (s Set) Judge(fact Fact) (faults []*Fault) {
	for _, rule := range s {
		if fault := rule.Weigh(fact); fault != nil {
			faults = append(faults, fault)
		}
	}
	return faults
}

// Named returns the rule that has a name, or nil.
func (s Set) Named(name string) *Rule {
	if i := slices.IndexFunc(s, func(rule *Rule) bool { return rule.Name == name }); i >= 0 {
		return s[i]
	}
	return nil
}
