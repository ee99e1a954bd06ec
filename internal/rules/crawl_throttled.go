package rules

import (
	"fmt"
	"math"
	"net/http"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// CrawlThrottled is the rule crawl-throttled.
var CrawlThrottled = &Rule{
	Name:     "crawl-throttled",
	Rank:     40,
	Severity: Note,
	Summary:  message.New("A search crawler can be refused on pages"),
	Detail: message.New("It is a warning below 2r/s or a burst of 10, which an ordinary crawl is likely to reach. " +
		"Login, admin and API paths do not count."),
	Cost: message.New("When many URLs are refused, Google slows its crawl of the whole hostname. " +
		"It drops a URL from the index when that URL is refused for more than about two days."),
	Remedy: message.New("Raise the rate and the burst to what the site can serve, or limit only the costly paths."),
	NginxRemedy: message.New("Raise the rate and the burst to what the site can serve, or limit only the costly paths. " +
		`A crawler that publishes its IP ranges can get a budget of its own, with "crawlbrake crawlers export --for nginx". ` +
		"See docs/let-crawlers-in.md."),
	Judge: On(judgeCrawlThrottled),

	CostElsewhere: RefusalCostFor,
}

// An ordinary crawl needs about this much.
const (
	crawlPerSecond = 2
	crawlBurst     = 10
)

// IsTooTight reports whether an ordinary crawl is likely to reach a limit.
func IsTooTight(rate budget.Rate, burst int) bool {
	return rate < budget.PerSecond(crawlPerSecond) || burst < crawlBurst
}

func judgeCrawlThrottled(rule *Rule, o *Observation) *Fault {
	limit := o.Limit
	if limit == nil || o.URL.Kind != endpoint.Page || o.URL.Private || !o.standsForCrawlers() {
		return nil
	}
	if o.Response.IdleStatus == http.StatusUnauthorized { // the limit guards a password
		return nil
	}
	fault := rule.Fault(limit.Describe)
	if o.URL.PartOfSite {
		fault.Explain(message.New("This applies to pages such as %s.", o.URL.Path))
	}
	rate, burst := limit.Rate, limit.Burst
	if limit.Estimate { // a measurement gets the benefit of its error
		rate, burst = rate+rate/4, burst+3
	}
	if (rate > 0 || limit.Estimate) && IsTooTight(rate, burst) {
		fault.Severity = Warning
	}
	return fault
}

// Describe says above what a limit refuses pages.
func (l *Limit) Describe() string {
	switch {
	case l.RateIsCeiling:
		return message.Sprintf("Pages are refused above %s or less, with a burst of about %d.", RoundedRate(l.Rate), l.Burst)
	case l.Estimate:
		return message.Sprintf("Pages are refused above about %s, with a burst of about %d.", RoundedRate(l.Rate), l.Burst)
	case l.Connections > 0:
		return message.Plural("A search crawler is refused pages above %d connection at a time.",
			"A search crawler is refused pages above %d connections at a time.", l.Connections)
	case l.Rate == 0 && l.Zone == "":
		return message.Sprintf("A search crawler is refused pages above this limit.")
	case l.Rate == 0:
		return message.Sprintf("A search crawler is refused pages above the limit of zone %s.", l.Zone)
	case l.Burst == 0:
		return message.Sprintf("A search crawler is refused pages above %s, with no burst.", l.Rate.String())
	}
	return message.Sprintf("A search crawler is refused pages above %s, with a burst of %d.", l.Rate.String(), l.Burst)
}

// RoundedRate writes a measured rate as nginx's nearest whole one.
func RoundedRate(rate budget.Rate) string {
	perSecond := float64(rate) / float64(budget.PerSecond(1))
	if perSecond < 0.9 {
		return fmt.Sprintf("%.0fr/m", math.Max(1, perSecond*60))
	}
	return fmt.Sprintf("%.0fr/s", perSecond)
}
