package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// RobotsLimited is the rule robots-limited.
var RobotsLimited = &Rule{
	Name:     "robots-limited",
	Rank:     10,
	Severity: Error,
	Fixable:  true,
	Summary:  message.New("Other traffic can get robots.txt refused"),
	Detail: message.New("A rate limit counts robots.txt, and other requests can use up that limit. " +
		"A location of its own does not help, because it inherits the limit. These do help: a zone of its own, or a larger burst than " +
		"any other request has. If the cause of a 429 or 503 cannot be seen, the finding says so. " +
		"It is a warning for a limit_conn of 100 or more for each address, which a crawler is unlikely to reach. " +
		"The max_conns of an upstream counts as a limit too; from 1,000 connections, that is a warning. " +
		"In servers other than nginx, it is also a warning for a limit of at least 50r/s and a burst of 50 for each address."),
	Cost:        sayCostRobotsFailure,
	Remedy:      message.New("Serve robots.txt even when the rate limit is full."),
	NginxRemedy: message.New("Count robots.txt in a budget of its own, so that pages cannot use it up."),
	Judge:       On(judgeRobotsLimited),

	CostElsewhere: robotsCostFor,
}

// manyConnections is more than a crawler keeps open from one address.
const manyConnections = 100

// looseRequests is more than a crawler sends from one address in a second, or at once.
const looseRequests = 50

// manyUpstreamConnections is about where nginx or the application runs out of connections anyway.
const manyUpstreamConnections = 1000

func judgeRobotsLimited(rule *Rule, o *Observation) *Fault {
	if o.URL.Kind != endpoint.Robots || !o.standsForCrawlers() || !o.Response.isLimited() || !o.isFilledByOthers() {
		return nil
	}
	fault := rule.Fault(func() string {
		if o.Tally == nil {
			return o.fileRefusal()
		}
		return message.Join(message.Plural("%[1]s was refused robots.txt once.",
			"%s was refused robots.txt %d times.", o.Crawler.Name, o.Tally.Times), o.Tally.StatusNote(), o.causeNote())
	})
	fault.Remedy = o.limitedFileRemedy()
	fault.Cost = func() string { return RobotsCost(o.Response.Status) }
	if limit := o.Limit; limit != nil && limit.PerAddress && limit.Connections >= manyConnections {
		fault.Severity = Warning
		fault.Explain(message.New("That takes %d connections from one address.", limit.Connections))
	}
	if limit := o.Limit; limit != nil && limit.Upstream != "" && limit.Connections >= manyUpstreamConnections {
		fault.Severity = Warning
	}
	if o.isLoose() {
		fault.lower(Warning, message.New("The limit is loose, so a crawler is unlikely to reach it."))
	}
	if o.Limit != nil && o.Limit.BehindCache {
		fault.Severity = Warning
		fault.Explain(message.New("A fresh copy in the cache is still served."))
	}
	return fault
}

// isLoose reports whether a limit on requests is far above any crawl from one address.
// In nginx it is an error all the same, since fix mends it at no cost.
func (o *Observation) isLoose() bool {
	limit := o.Limit
	return limit != nil && o.Source == FromConfig && !o.Server.MayBeNginx() &&
		limit.PerAddress && limit.Rate >= budget.PerSecond(looseRequests) && limit.Burst >= looseRequests
}

// limitedFileRemedy is nil where fix can give the file a budget of its own.
func (o *Observation) limitedFileRemedy() message.Message {
	if !o.URL.AsksPassword || !o.Server.MayBeNginx() {
		return o.edit(SpareFiles)
	}
	// Without the limit, anyone could guess passwords on this file.
	return message.New(`%s is behind a password, so "crawlbrake fix" leaves its limit in place. `+
		`If crawlers should read it, write "auth_basic off;" or "auth_request off;" in a location of its own, and then run "crawlbrake `+
		`fix". If the site is meant to be private, silence the finding with a comment.`, o.URL.Path)
}

// isLimited is IsRefusal, except that a closed connection with no known cause is more often a rule against bots.
func (r Response) isLimited() bool {
	return r.IsRefusal() && (r.Cause == CauseLimiter || r.Status != Closed)
}
