package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// CrawlerRefused is the rule crawler-refused.
var CrawlerRefused = &Rule{
	Name:     "crawler-refused",
	Rank:     230,
	Severity: Error,
	Summary:  message.New("A verified search crawler was refused"),
	Detail: message.New("The access log shows 429, 503, 444, or a request that the limiter marked as rejected. Impostors do not count. " +
		"It is a warning for a crawler of ads, such as AdsBot-Google."),
	Cost: message.New("Google slows its crawl of the whole hostname. The more URLs fail, the slower it gets. " +
		"New and changed pages are found later."),
	Remedy: message.New(`Give search crawlers a budget that no one else can use, and that is large enough for their crawl. ` +
		`If the server is nginx, "crawlbrake check" shows which limits they meet.`),
	Judge: judgeCrawlerRefused,

	CostElsewhere: refusalCostFor,
}

// A 429 or 503 slows a crawl whatever made it, so this rule does not ask for the cause.
func judgeCrawlerRefused(rule *Rule, o *Observation) *Fault {
	tally, response := o.Tally, o.Response
	if tally == nil || response == nil {
		return nil
	}
	byStatus := Response{Status: response.Status}
	if !response.IsRefusal() && !byStatus.IsRefusal() {
		return nil
	}
	fault := rule.Fault(func() string {
		switch name := o.Crawler.Name; {
		case tally.AlsoInAccessLog != nil:
			return message.Plural("The error log shows %d refusal at the addresses of %s, and the access log shows %d.",
				"The error log shows %d refusals at the addresses of %s, and the access log shows %d.",
				tally.Times, name, *tally.AlsoInAccessLog)
		case tally.OutOf == 0:
			return message.Join(message.Plural("%[1]s was refused once.", "%s was refused %d times.",
				name, tally.Times), tally.statusNote())
		default:
			return message.Join(message.Plural("%s was refused %s of its %d request.",
				"%s was refused %s of its %d requests.", name, message.Number(tally.Times), tally.OutOf), tally.statusNote())
		}
	})
	if o.Crawler.ForAds {
		fault.Remedy = message.New("If you buy or show ads, exempt this crawler from the limit.")
	}
	return fault
}
