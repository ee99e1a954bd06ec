package rules

import (
	"net/http"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// Refusal5xx is the rule refusal-5xx.
var Refusal5xx = &Rule{
	Name:     "refusal-5xx",
	Rank:     70,
	Severity: Note,
	Fixable:  true,
	Summary:  message.New("A refusal ends as 5xx"),
	Detail: message.New("nginx's default is 503. It is also the only status that Baidu documents for slowing its crawler. " +
		"If most of your search traffic comes from Baidu, you may keep 503."),
	Cost: message.New(
		"Google treats it as it treats 429, but fewer other clients slow down, and CloudFront caches it for everyone."),
	Remedy:      message.New("Refuse with status 429."),
	NginxRemedy: message.New("Set limit_req_status and limit_conn_status to 429."),
	Judge:       On(judgeRefusal5xx),

	CostElsewhere: serverErrorCostFor,
}

func judgeRefusal5xx(rule *Rule, o *Observation) *Fault {
	if !o.isOwnRefusal() || o.Response.Status < http.StatusInternalServerError {
		return nil
	}
	fault := rule.Fault(o.refusalStatus)
	fault.Remedy = o.edit(RefuseWell)
	fault.Status = o.Response.Status
	return fault
}
