package rules

import (
	"net/http"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
)

// RobotsBlocked is the rule robots-blocked.
var RobotsBlocked = &Rule{
	Name:        "robots-blocked",
	Rank:        20,
	Severity:    Error,
	Summary:     message.RobotsBlockedSummary,
	Detail:      message.RobotsBlockedDetail,
	Cost:        message.RobotsBlockedCost,
	Remedy:      message.RobotsBlockedRemedy,
	NginxRemedy: message.RobotsBlockedNginxRemedy,
	Judge:       judgeRobotsBlocked,

	CostElsewhere: robotsCostFor,
}

func judgeRobotsBlocked(rule *Rule, o *Observation) *Fault {
	response := o.Response
	if o.URL.Kind != endpoint.Robots || response == nil || !o.standsForCrawlers() || response.isLimited() || !response.FailsAsFile() {
		return nil
	}
	if o.isLockedOut() { // crawler-blocked has the note
		return nil
	}
	fault := rule.Fault(func() string { return message.Join(robotsBlockedMessage(o), o.redirectNote(), o.causeNote()) })
	fault.describeGate(response.Gate)
	fault.Cost = func() string { return RobotsCost(response.Status) }
	if o.Source == FromLog {
		fault.Remedy = message.RobotsBlockedFindCause
	}
	if response.Loops {
		fault.Remedy = message.LoopRemedy
	}
	fault.weigh(response.Doubt)
	isDenied := response.Status == http.StatusUnauthorized || response.Status == http.StatusForbidden
	switch g := response.Gate; {
	case g == nil:
	case response.Body == BodyHTML && o.URL.RedirectedFrom != "" && strings.HasSuffix(o.URL.Path, "/"):
		fault.lower(Warning, message.RobotsMayNotBeNeeded)
	case response.Body == BodyLogin:
		o.excuseIfMeant(fault)
	case isDenied && !g.SparesVisitors:
		fault.excuseByHost(o.Site)
	}
	return fault
}

func robotsBlockedMessage(o *Observation) string {
	switch {
	case o.Tally != nil && o.Response.Loops:
		return message.RobotsLoopTimes(o.Crawler.Name, o.Tally.Times)
	case o.Tally != nil:
		return message.Join(message.RobotsBlockedTimes(o.Crawler.Name, o.Tally.Times), o.Tally.statusNote())
	case o.Response.Cause == CauseUnknown:
		return message.RobotsBlockedSeen(o.URL.Path, o.answer())
	case o.Crawler != nil:
		return message.RobotsBlockedFor(o.Crawler.Name, o.answer(), o.URL.Path)
	}
	return message.RobotsBlockedIdle(o.URL.Path, o.answer())
}

// FailsAsFile reports whether a crawler that wanted a file got neither the file nor word that there is none.
func (r *Response) FailsAsFile() bool {
	switch {
	case r.Loops, r.isStandIn(), r.Body == BodyHTML && r.Status/100 == 2:
		return true
	case r.Status == http.StatusUnauthorized, r.Status == http.StatusForbidden:
		return true
	}
	return r.Status == Closed || r.Status == NoAnswer || google.IsRetryLater(r.Status)
}
