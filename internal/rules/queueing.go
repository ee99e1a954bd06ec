package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// Queueing is the rule queueing.
var Queueing = &Rule{
	Name:     "queueing",
	Rank:     130,
	Severity: Warning,
	Summary:  message.New("Requests wait instead of failing"),
	Detail:   message.New("In nginx, a burst without nodelay is a queue."),
	Cost:     message.New("Google lowers its crawl rate when answers get slow, and no log shows an error."),
	Remedy: message.New("Refuse requests over the rate instead of delaying them. " +
		"In nginx, add nodelay if the application can take the whole burst at once."),
	NginxRemedy: message.New("Add nodelay, if the application can take the whole burst at once."),
	Judge:       judgeQueueing,

	CostElsewhere: delayCostFor,
}

func judgeQueueing(rule *Rule, o *Observation) *Fault {
	queue := o.Queue
	if queue == nil {
		return nil
	}
	return rule.Fault(func() string {
		switch {
		case o.Tally != nil && queue.Wait == 0:
			return message.Plural("The limiter delayed %d request of %s.",
				"The limiter delayed %d requests of %s.", o.Tally.Times, o.Crawler.Name)
		case o.Tally != nil:
			return message.Join(message.Plural("The limiter delayed %d request of %s.",
				"The limiter delayed %d requests of %s.", o.Tally.Times, o.Crawler.Name),
				message.Sprintf("The total wait was %s.", message.Duration(queue.Wait)))
		case queue.Wait == 0:
			return message.Sprintf("Requests over the rate wait in a queue instead of failing.")
		case queue.Idle == 0:
			return sayQueueWaitsUpTo(message.Duration(queue.Wait))
		}
		return message.Join(sayQueueWaitsUpTo(message.Duration(queue.Wait)),
			message.Sprintf("The page takes %s when the site is idle.", message.Duration(queue.Idle)))
	})
}

func sayQueueWaitsUpTo(duration string) string {
	return message.Sprintf("Requests over the rate wait up to %s instead of failing.", duration)
}
