package check

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Fault is a broken rule, with what only a config can say about it.
type Fault struct {
	*rules.Fault
	At sim.Line // the line behind it, or nil if its Place is outside the config
	// zone is that of the limit whose refusal shows the fault. It may be nil.
	zone *sim.Zone
	// share says which of the crawlers' user agents and addresses meet it. It is nil if that makes no difference.
	share *crawl.Share
	// AppliesTo picks the outcomes in which the rule could be broken at all. If it is nil, that is every outcome.
	AppliesTo func(*crawl.Outcome) bool
	// playRound makes the example of a crawl that shows the fault. It may be nil.
	playRound func() *rules.Round
}

// FaultAt starts a fault of a server's own rule.
func FaultAt(at sim.Line, rule *rules.Rule, say func() string) Fault {
	return Fault{Fault: rule.Fault(say), At: at}
}

// JudgeAt has the shared rules judge a fact, and puts each fault at one line.
func JudgeAt(at sim.Line, fact rules.Fact) []Fault {
	found := rules.Shared.Judge(fact)
	faults := make([]Fault, len(found))
	for i := range found {
		faults[i] = Fault{Fault: found[i], At: at}
	}
	return faults
}
