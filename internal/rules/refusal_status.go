package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
)

// RefusalStatus is the rule refusal-status.
var RefusalStatus = &Rule{
	Name:     "refusal-status",
	Rank:     60,
	Severity: Error,
	Fixable:  true,
	Summary:  message.New("A refusal ends as 2xx, 3xx, a 4xx other than 429, or a closed connection"),
	Detail:   message.New("The final status counts, after any error page. It is a warning on login, admin and API paths."),
	Cost: message.New("Only 429 and 5xx tell a crawler to come back later. " +
		"A crawler takes any other status as the truth about the page."),
	Remedy:      message.New("Refuse with status 429."),
	NginxRemedy: message.New("Refuse with 429, and keep any error_page from changing it."),
	Judge:       On(judgeRefusalStatus),

	CostElsewhere: statusCostFor,
}

func judgeRefusalStatus(rule *Rule, o *Observation) *Fault {
	response := &o.Response
	if !o.isOwnRefusal() || google.IsRetryLater(response.Status) || o.URL.Kind == endpoint.Robots && !response.isLimited() {
		return nil
	}
	if response.Status == StatusNotSeen {
		return nil
	}
	fault := rule.Fault(o.refusalStatus)
	fault.Remedy = o.edit(RefuseWell)
	fault.Status = response.Status
	fault.Cost = func() string { return CostOf(response.Status).OnPage() }
	if o.URL.Private {
		fault.Severity, fault.Cost = Warning,
			message.New("Crawlers have no business on this path, but other clients cannot tell that they should wait and try again.")
	}
	switch {
	case response.Location != "":
		fault.Explain(message.New("It redirects to %s.", response.Location))
	case response.Status/100 == 2 && response.Body != BodyNotSeen:
		fault.Explain(message.New("Other content is sent in place of the real page."))
	}
	return fault
}

func (o *Observation) refusalStatus() string {
	status := StatusName(o.Response.Status)
	switch {
	case o.Tally != nil:
		return message.Join(message.Plural("%[1]s was refused with %[2]s for one request.",
			"%s was refused with %s for %d requests.", o.Crawler.Name, status, o.Tally.Times), o.causeNote())
	case o.URL.PartOfSite, o.Source == FromProbe && o.URL.Kind != endpoint.Page:
		return message.Sprintf("A refusal of %s ends as %s.", o.URL.Path, status)
	}
	return message.Join(message.Sprintf("A refusal ends as %s.", status), o.causeNote())
}
