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
		return message.Sprintf("a closed connection")
	case NoAnswer:
		return message.Sprintf("no answer")
	}
	return strconv.Itoa(status)
}

// StatusTitle gives a status with its reason phrase.
func StatusTitle(status int) string {
	if status == Closed || status == 444 {
		return message.Sprintf("444: the connection is closed without a response")
	}
	return strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
}

// Describe words what the client got, as in "gets 503" or "gets a challenge page (403)".
func (r Response) Describe() string {
	status := StatusName(r.Status)
	switch {
	case r.Loops:
		return message.Sprintf("a redirect loop (%s)", status)
	case r.Body == BodyLogin:
		return message.Sprintf("a login page (%s)", status)
	case r.Body == BodyMaintenance:
		return message.Sprintf("a maintenance page (%s)", status)
	case r.Body == BodyOtherPage:
		return message.Sprintf("one and the same answer (%s)", status)
	case r.Body == BodyChallenge:
		return message.Sprintf("a challenge page (%s)", status)
	case r.Body == BodyHTML && r.Status/100 == 2:
		return message.Sprintf("an HTML page (%s)", status)
	}
	return status
}

func (o *Observation) answer() string { return o.Response.Describe() }

// redirectNote says how the URL was reached, if that was through a redirect.
func (o *Observation) redirectNote() string {
	if o.URL.RedirectedFrom == "" {
		return ""
	}
	return message.Sprintf("%s redirects to %s.", o.URL.RedirectedFrom, o.URL.Path)
}

// causeNote admits that the evidence does not show what made a response.
func (o *Observation) causeNote() string {
	switch {
	case o.Response.Cause != CauseUnknown:
		return ""
	case o.Source == FromLog:
		return message.Sprintf("The log does not show whether a rate limit was the cause.")
	}
	return message.Sprintf("From outside, it cannot be seen whether a rate limit is the cause.")
}

// StatusNote lists the statuses of a tally.
func (t *Tally) StatusNote() string {
	if len(t.Statuses) == 0 {
		return ""
	}
	names := make([]string, len(t.Statuses))
	for i, status := range t.Statuses {
		names[i] = StatusName(status)
	}
	return message.Sprintf("The answer was %s.", message.Alternatives(names))
}

// nameOfLimit takes the name of a zone, which is empty unless a config with zones was read.
func nameOfLimit(zone string) string {
	if zone == "" {
		return message.Sprintf("the limit")
	}
	return message.Sprintf("zone %s", zone)
}

// fileRefusal says which traffic gets a crawler file refused.
func (o *Observation) fileRefusal() string {
	path, answer, limit := o.URL.Path, o.answer(), o.Limit
	var first string
	switch {
	case o.Response.Cause == CauseUnknown, o.Source == FromSurvey: // a survey does not see what fills a limit
		first = message.Sprintf("%s is refused with %s.", path, answer)
	case limit != nil && limit.PerWorker:
		first = message.Plural("Upstream %s takes %d request at a time from each worker process. While other requests fill it, %s gets %s.",
			"Upstream %s takes %d requests at a time from each worker process. While other requests fill it, %s gets %s.",
			limit.Upstream, limit.Connections, path, answer)
	case limit != nil && limit.Upstream != "":
		first = message.Plural("Upstream %s takes %d request at a time. While other requests fill it, %s gets %s.",
			"Upstream %s takes %d requests at a time. While other requests fill it, %s gets %s.",
			limit.Upstream, limit.Connections, path, answer)
	case limit == nil:
		first = message.Sprintf("Pages can fill %s, and %s then gets %s.", nameOfLimit(""), path, answer)
	case limit.FilledBy == FilledByOtherClients:
		first = message.Sprintf("Other clients can fill %s, and %s then gets %s.", nameOfLimit(limit.Zone), path, answer)
	case limit.FilledBy == FilledByOtherSite:
		first = message.Sprintf("Requests to %s can fill %s, and %s then gets %s.", limit.FilledByName, nameOfLimit(limit.Zone), path,
			answer)
	case limit.FilledBy == FilledByPath:
		first = message.Sprintf("Requests for %s can fill %s, and %s then gets %s.", limit.FilledByName, nameOfLimit(limit.Zone),
			path, answer)
	default:
		first = message.Sprintf("Pages can fill %s, and %s then gets %s.", nameOfLimit(limit.Zone), path, answer)
	}
	return message.Join(first, o.redirectNote(), o.causeNote())
}
