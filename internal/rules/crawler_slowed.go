package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// CrawlerSlowed is the rule crawler-slowed.
var CrawlerSlowed = &Rule{
	Name:     "crawler-slowed",
	Rank:     270,
	Severity: Warning,
	Summary:  message.New("A verified search crawler's answers became much slower"),
	Detail: message.New("For three days or more, the mean response time of its pages was at least three times the usual, and 0.4 " +
		"seconds longer. The log needs a response time, such as $request_time. It is a note for an engine outside --crawlers."),
	Cost:   message.New("Google crawls less when a site answers slowly, even if every answer is good."),
	Remedy: message.New("Find what changed on that date: a release, a cache that stopped working, or more load from other clients."),
	Judge:  judgeCrawlerSlowed,

	CostElsewhere: delayCostFor,
}

func judgeCrawlerSlowed(rule *Rule, o *Observation) *Fault {
	slowdown := o.Slowdown
	if slowdown == nil {
		return nil
	}
	fault := rule.Fault(func() string {
		before, after := slowdown.durations()
		return message.Join(message.Sprintf("The response time of pages for %s rose from %s to %s, starting on %s.",
			o.Crawler.Name, before, after, slowdown.since()), slowdown.describeEnd())
	})
	fault.Since = slowdown.Since
	if o.OtherEngine {
		fault.Severity = Note
	}
	return fault
}
