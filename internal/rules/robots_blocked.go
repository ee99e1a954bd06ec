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
	Name:     "robots-blocked",
	Rank:     20,
	Severity: Error,
	Summary:  message.New("A search crawler cannot get robots.txt, and no rate limit is known to be the cause"),
	Detail: message.New("The answer is 401, 403, 429, 5xx, a closed connection, a redirect loop, a challenge or an HTML page. " +
		"In a log, it is any request that failed. " +
		"It does not apply to a private site. A 401 or 403 for everyone is a note on a host that seems not to be public."),
	Cost: message.New("With 401, 403, a loop or an HTML page, Google crawls as if there were no rules. " +
		"With any of the others, it may stop crawling the site."),
	Remedy:      message.New("Answer robots.txt with its rules as plain text, or with 404 if there are none."),
	NginxRemedy: message.New("Let robots.txt past this rule. If the site is meant to be private, silence the finding with a comment."),
	Judge:       On(judgeRobotsBlocked),

	CostElsewhere: robotsCostFor,
}

func judgeRobotsBlocked(rule *Rule, o *Observation) *Fault {
	response := &o.Response
	failedInLog := o.Tally != nil && response.Status != StatusNotSeen && !IsAnswered(response.Status)
	if o.URL.Kind != endpoint.Robots || !o.standsForCrawlers() || response.isLimited() || !response.FailsAsFile() && !failedInLog {
		return nil
	}
	if o.isLockedOut() { // crawler-blocked has the note
		return nil
	}
	fault := rule.Fault(func() string { return message.Join(robotsBlockedMessage(o), o.redirectNote(), o.causeNote()) })
	fault.describeGate(response.Gate)
	fault.Cost = func() string { return RobotsCost(response.Status) }
	if failedInLog && IsTimeOut(response.Status) {
		fault.Cost = sayCostRobotsFailure
	}
	fault.Remedy = robotsBlockedRemedy(rule, o)
	fault.weigh(response.Doubt)
	isDenied := response.Status == http.StatusUnauthorized || response.Status == http.StatusForbidden
	switch g := response.Gate; {
	case g == nil:
	case response.Body == BodyHTML && o.URL.RedirectedFrom != "" && strings.HasSuffix(o.URL.Path, "/"):
		fault.lower(Warning, message.New("This does no harm if the site needs no rules."))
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
		return message.Sprintf("%s was caught in a redirect loop on robots.txt, for %d requests.", o.Crawler.Name, o.Tally.Times)
	case o.Tally != nil:
		return message.Join(message.Plural("%[1]s could not get robots.txt once.",
			"%s could not get robots.txt %d times.", o.Crawler.Name, o.Tally.Times), o.Tally.StatusNote())
	case o.Response.Cause == CauseUnknown:
		return message.Sprintf("%s gets %s.", o.URL.Path, o.answer())
	case o.Crawler != nil:
		return message.Sprintf("%s gets %s for %s while the site is idle.", o.Crawler.Name, o.answer(), o.URL.Path)
	}
	return message.Sprintf("%s gets %s while the site is idle.", o.URL.Path, o.answer())
}

// FailsAsFile reports whether a crawler that wanted a file got neither the file nor word that there is none.
func (r Response) FailsAsFile() bool {
	switch {
	case r.Loops, r.isStandIn(), r.Body == BodyHTML && r.Status/100 == 2:
		return true
	case r.Status == http.StatusUnauthorized, r.Status == http.StatusForbidden:
		return true
	}
	return r.Status == Closed || r.Status == NoAnswer || google.IsRetryLater(r.Status)
}

func robotsBlockedRemedy(rule *Rule, o *Observation) message.Message {
	goal := LetIn
	if o.Response.Body == BodyHTML {
		goal = ServeFile
	}
	switch edit := o.edit(goal); {
	case o.Response.Loops:
		return LoopRemedy
	case edit != nil:
		return edit
	case o.Source == FromLog && o.Server.MayBeNginx():
		return message.New(`Find what gave this answer: the application, a firewall or a rule against bots. ` +
			`If the server is nginx, "crawlbrake check" shows what its config does. ` +
			`A robots.txt that is a static file keeps working when the application fails.`)
	case o.Source == FromLog:
		return message.New("Find what gave this answer: the application, a firewall or a rule against bots. " +
			"A robots.txt that is a static file keeps working when the application fails.")
	case o.Response.Body == BodyHTML: // no rule keeps the crawler out
		return rule.Remedy
	}
	return nil
}
