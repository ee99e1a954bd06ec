package rules

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// RetryAfterInvalid is the rule retry-after-invalid.
var RetryAfterInvalid = &Rule{
	Name:     "retry-after-invalid",
	Rank:     100,
	Severity: Warning,
	Fixable:  true,
	Summary:  message.New("Retry-After cannot be read, or no longer fits the rate"),
	Detail: message.New(`It must be whole seconds or an HTTP date. "60s", "-1" and "2.0" are invalid, and so is a header that is sent ` +
		`twice. A number that "crawlbrake fix" wrote is also reported when it has become shorter than the rate needs; ` +
		`you have to correct that one yourself.`),
	Cost:   message.New("A client cannot read it, and has to guess when to come back."),
	Remedy: message.New("Send one Retry-After, with digits only."),
	Judge:  On(judgeRetryAfterInvalid),
}

func judgeRetryAfterInvalid(rule *Rule, o *Observation) *Fault {
	wait, _ := o.refusalHeader(retryAfter)
	if wait == "" {
		return nil
	}
	if ValidRetryAfter(wait) {
		return judgeShortWait(rule, wait, o.Response.WaitFrom)
	}
	fault := rule.Fault(func() string {
		return message.Sprintf("Retry-After is %s, which is neither whole seconds nor an HTTP date.", strconv.Quote(wait))
	})
	fault.Remedy = o.edit(RefuseWell)
	fault.Header = retryAfter
	return fault
}

// judgeShortWait finds a wait that was worked out from a rate which has since been lowered.
// A longer one is left alone, since a site may want it so.
func judgeShortWait(rule *Rule, wait string, limit *Limit) *Fault {
	sent, err := strconv.Atoi(wait)
	if err != nil || limit == nil || limit.Rate == 0 || sent >= limit.Rate.RetryAfter() {
		return nil
	}
	needed := limit.Rate.RetryAfter()
	fault := rule.Fault(func() string {
		return message.Plural("Retry-After is %s, but at %s zone %s needs %d second to have room again.",
			"Retry-After is %s, but at %s zone %s needs %d seconds to have room again.", wait, limit.Rate.String(), limit.Zone, needed)
	})
	fault.Cost = message.New("A client that waits as long as it was told is refused again.")
	fault.Remedy = func() string { return message.Sprintf("Change the %s in this line to %s.", wait, strconv.Itoa(needed)) }
	return fault
}

// ValidRetryAfter reports whether a value is whole seconds or an HTTP date.
func ValidRetryAfter(value string) bool {
	if value != "" && strings.Trim(value, "0123456789") == "" {
		return true
	}
	_, err := http.ParseTime(value)
	return err == nil
}
