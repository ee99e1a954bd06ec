package check

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// A fault is a broken rule, with the line behind it. Its sentences are made only if it becomes a finding.
type fault struct {
	rules.Fault
	at    *conf.Directive
	place rules.Place // in place of at, outside the config

	// general marks a cause that no line holds, such as a header that is set
	// nowhere. All such faults of a rule make one finding.
	general bool
	// leftByFix marks a fault that fix leaves alone. Another fault at the same line is reported in its place.
	leftByFix bool
	// appliesTo picks the outcomes in which the rule could be broken at all. If it is nil, that is every outcome.
	appliesTo func(*crawl.Outcome) bool
	// playRound makes the example of a crawl that shows the fault. It may be nil.
	playRound func() *rules.Round
}

// faultAt starts a fault of one of this package's own rules.
func faultAt(at *conf.Directive, rule *rules.Rule, say func() string) fault {
	return fault{Fault: *rule.Fault(say), at: at}
}

// judgeAt applies all rules to an observation, and puts each fault at one directive.
func judgeAt(at *conf.Directive, observation *rules.Observation) []fault {
	observation.Source = rules.FromConfig
	found := rules.Judge(observation)
	faults := make([]fault, len(found))
	for i := range found {
		faults[i] = fault{Fault: found[i], at: at}
	}
	return faults
}

// withLines adds lines of config to a remedy.
func withLines(remedy string, lines ...string) string {
	return remedy + "\n" + strings.Join(lines, "\n")
}

// An occurrence is a fault on one site, with the crawlers and paths that meet it.
type occurrence struct {
	fault
	round       *rules.Round
	condition   *condition         // nil if the fault is certain
	presumed    []model.Assumption // likely assumptions that it rests on
	crawlers    []*crawler.Crawler
	share       *crawl.Share // which of their user agents and addresses; nil if that makes no difference
	paths       []string
	serverOwner *conf.Owner // the program that rewrites the file of the site's server
}

// A causeKey is the same for all occurrences that make one finding.
type causeKey struct {
	rule  *rules.Rule
	at    *conf.Directive
	place rules.Place
	// robotsLine tells apart the lines of a robots.txt that one return holds.
	robotsLine int
}

func (o *occurrence) key() causeKey { return causeKey{o.Rule, o.at, o.place, o.InRobots.Line} }

// outranks reports whether o should be shown in place of another occurrence of the same cause.
func (o *occurrence) outranks(other *occurrence) bool {
	switch {
	case o.Severity != other.Severity:
		return o.Severity > other.Severity
	case (o.condition == nil) != (other.condition == nil):
		return o.condition == nil
	case (o.presumed == nil) != (other.presumed == nil):
		return o.presumed == nil
	}
	return other.leftByFix && !o.leftByFix
}

func union[T comparable](a, b []T) []T {
	if len(a) == 0 {
		return slices.Clip(b)
	}
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}
