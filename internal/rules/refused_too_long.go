package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
)

// RefusedTooLong is the rule refused-too-long.
var RefusedTooLong = &Rule{
	Name:     "refused-too-long",
	Rank:     240,
	Severity: Error,
	Summary:  message.New("A verified search crawler's refusals went on for more than two days"),
	Detail: message.New("It is a warning from one day. For a URL, the time runs until the crawler is served that URL. " +
		"For a host, it runs while at least a quarter of the crawler's requests in each six hours are refused."),
	Cost:   message.New("Google retries a refused URL for about two days, and then drops it from the index."),
	Remedy: message.New("Lift the limit for this crawler now. To keep it away from some URLs, use Disallow in robots.txt."),
	Judge:  judgeRefusedTooLong,

	CostElsewhere: refusalCostFor,
}

func judgeRefusedTooLong(rule *Rule, o *Observation) *Fault {
	if o.Tally == nil || o.Tally.Lasted < google.NearDrop {
		return nil
	}
	fault := rule.Fault(func() string {
		lasted := message.Duration(o.Tally.Lasted)
		if o.URL.Path == "" {
			return message.Sprintf("%s was refused at least a quarter of its requests for %s.", o.Crawler.Name, lasted)
		}
		return message.Sprintf("%s was refused %s for %s.", o.Crawler.Name, o.URL.Path, lasted)
	})
	fault.Explain(func() string {
		return message.Sprintf("Google drops a URL after about %s.", message.Duration(google.DropAfter))
	})
	if o.Tally.Lasted <= google.DropAfter {
		fault.Severity = Warning
	}
	return fault
}
