package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// RetryAfterMissing is the rule retry-after-missing.
var RetryAfterMissing = &Rule{
	Name:     "retry-after-missing",
	Rank:     80,
	Severity: Warning,
	Fixable:  true,
	Summary:  message.New("A refusal has no Retry-After"),
	Detail: message.New(`nginx never sends it by itself. An add_header needs "always" to reach a refusal. ` +
		`A block that has an add_header of its own inherits none.`),
	Cost:   message.New("Google supports Retry-After on 429 and 503. Without it, each client has to guess when to come back."),
	Remedy: message.New("Send Retry-After, in whole seconds, on refusals and on nothing else."),
	Judge:  On(judgeRetryAfterMissing),

	CostElsewhere: retryAfterCostFor,
}

const retryAfter = "Retry-After"

func judgeRetryAfterMissing(rule *Rule, o *Observation) *Fault {
	if wait, seen := o.refusalHeader(retryAfter); !seen || wait != "" {
		return nil
	}
	fault := rule.Fault(message.New("A refusal has no Retry-After."))
	fault.Remedy = o.edit(RefuseWell)
	fault.Header = retryAfter
	return fault
}
