package nginx

import (
	"cmp"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// RefusalHitsBackend is the rule refusal-hits-backend.
var RefusalHitsBackend = &rules.Rule{
	Name:     "refusal-hits-backend",
	Rank:     120,
	Severity: rules.Warning,
	Fixable:  true,
	Summary:  message.New("The error page is made by the application"),
	Detail:   message.New("An error_page for the refusal's status leads to proxy_pass, fastcgi_pass or the like."),
	Cost:     message.New("Each refused request still loads the application, so the limit does not protect it."),
	Remedy:   message.New("Serve the refusal from nginx itself, as a static file or a return."),
}

func judgeRefusalHitsBackend(_ *inspection, _ *crawl.Pass, _ *crawl.Visit, o *crawl.Outcome) (faults []check.Fault) {
	for _, refusal := range o.Refusable {
		answer := Native(refusal)
		if answer.RefusedBy == nil || answer.Source != sim.Backend {
			continue
		}
		handler := answer.Handler
		f := check.FaultAt(cmp.Or(answer.ErrorPage, handler), RefusalHitsBackend,
			message.New("The application makes the page for a refusal, through the %s at %s.", handler.Name(), handler.Place()))
		f.AppliesTo = check.IsRefusable
		faults = append(faults, f)
	}
	return faults
}
