package rules

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// StatusName words a status for a sentence, as in "ends as 503".
func StatusName(status int) string {
	switch status {
	case Closed:
		return message.StatusClosed()
	case NoAnswer:
		return message.StatusNoAnswer()
	}
	return strconv.Itoa(status)
}

// StatusTitle gives a status with its reason phrase.
func StatusTitle(status int) string {
	if status == Closed || status == 444 {
		return message.StatusClosedTitle()
	}
	return strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
}

// Describe words what the client got, as in "gets 503" or "gets a challenge page (403)".
func (r *Response) Describe() string {
	status := StatusName(r.Status)
	switch {
	case r.Loops:
		return message.StatusLoop(status)
	case r.Body == BodyLogin:
		return message.StatusLogin(status)
	case r.Body == BodyMaintenance:
		return message.StatusMaintenancePage(status)
	case r.Body == BodyOtherPage:
		return message.StatusOtherPage(status)
	case r.Body == BodyChallenge:
		return message.StatusChallenge(status)
	case r.Body == BodyHTML && r.Status/100 == 2:
		return message.StatusHTML(status)
	}
	return status
}

func (o *Observation) answer() string { return o.Response.Describe() }

// redirectNote says how the URL was reached, if that was through a redirect.
func (o *Observation) redirectNote() string {
	if o.URL.RedirectedFrom == "" {
		return ""
	}
	return message.RuleRedirectsHere(o.URL.RedirectedFrom, o.URL.Path)
}

// causeNote admits that the evidence does not show what made a response.
func (o *Observation) causeNote() string {
	switch {
	case o.Response.Cause != CauseUnknown:
		return ""
	case o.Source == FromLog:
		return message.RuleCauseNotInLog()
	}
	return message.RuleCauseNotSeen()
}

// statusNote lists the statuses of a tally.
func (t *Tally) statusNote() string {
	if len(t.Statuses) == 0 {
		return ""
	}
	names := make([]string, len(t.Statuses))
	for i, status := range t.Statuses {
		names[i] = StatusName(status)
	}
	return message.RuleAnswerWas(message.Alternatives(names))
}

// fileRefusal says which traffic gets a crawler file refused.
func (o *Observation) fileRefusal() string {
	path, answer, limit := o.URL.Path, o.answer(), o.Limit
	var first string
	switch {
	case o.Response.Cause == CauseUnknown, o.Source == FromSurvey: // a survey does not see what fills a limit
		first = message.FileRefused(path, answer)
	case limit != nil && limit.PerWorker:
		first = message.FileUpstreamFullInWorker(limit.Upstream, limit.Connections, path, answer)
	case limit != nil && limit.Upstream != "":
		first = message.FileUpstreamFull(limit.Upstream, limit.Connections, path, answer)
	case limit == nil || limit.Zone == "":
		first = message.FilePagesFillLimit(path, answer)
	case limit.FilledBy == FilledByOtherClients:
		first = message.FileClientsFillZone(limit.Zone, path, answer)
	case limit.FilledBy == FilledByOtherSite:
		first = message.FileSiteFillsZone(limit.FilledByName, limit.Zone, path, answer)
	case limit.FilledBy == FilledByPath:
		first = message.FilePathFillsZone(limit.FilledByName, limit.Zone, path, answer)
	default:
		first = message.FilePagesFillZone(limit.Zone, path, answer)
	}
	return message.Join(first, o.redirectNote(), o.causeNote())
}
