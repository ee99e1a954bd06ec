package nginx

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

func (c *inspection) LocateInRefusal(f *check.Fault, o *crawl.Outcome, count sim.Count, refusal *sim.Answer) {
	answer, own := Native(refusal), nativeCount(o.Idle, count)
	failsAnyway := own.AfterErrorIn != nil && o.Idle.Status/100 != 2
	f.IsLeftByFix = f.IsLeftByFix || failsAnyway || own.InSubrequest || slices.ContainsFunc(o.Assumed, model.IsPlaceholderMatch)
	switch {
	case f.Rule == rules.RetryAfterMissing:
		explainNoRetryAfter(c, f, answer)
	case f.Rule == rules.RetryAfterInvalid && f.Header == "": // the header is well formed, and its number is too small
		f.At = waitWrittenByFix(c, answer)
	case f.Rule == rules.RefusalStatus || f.Rule == rules.Refusal5xx:
		explainStatus(c, f, answer)
	}
}

func explainStatus(c *inspection, f *check.Fault, answer *model.Answer) {
	name := model.DirectiveAt(f.At).Name()
	f.IsGeneral = model.DirectiveAt(f.At) == answer.RefusedBy.Limit.At
	switch {
	case f.IsGeneral && c.config.IsFragment():
		f.Explain(message.New("These files do not set %s.", name+"_status"))
	case f.IsGeneral:
		f.Explain(message.New("That is nginx's default."))
	case name == "error_page" && answer.Source == sim.BuiltInPage && answer.Status >= http.StatusBadRequest:
		f.Explain(message.New("The cause is that this error page cannot be served."))
	case name == "error_page":
		f.Explain(message.New("The cause is this error_page."))
	}
}

func isRetryAfter(h *model.HeaderRule) bool { return strings.EqualFold(h.Name, "Retry-After") }

func explainNoRetryAfter(c *inspection, f *check.Fault, answer *model.Answer) {
	headers := answer.Scope.Headers
	if i := slices.IndexFunc(headers.Items, isRetryAfter); i >= 0 {
		f.At = headers.Items[i].At
		if headers.Items[i].Always {
			f.Explain(message.New("The value in this line is empty for a refusal."))
		} else {
			f.Explain(message.New(`Without "always", this add_header applies only to successes and redirects.`))
		}
		return
	}
	for scope := headers.Owner; scope != nil && len(headers.Items) > 0; scope = scope.Parent {
		if i := slices.IndexFunc(scope.Headers.Items, isRetryAfter); i >= 0 {
			hidden := scope.Headers.Items[i].At
			f.At = headers.Items[0].At
			f.Explain(message.New("This add_header stops the block from inheriting the one at %s.", hidden.Place()))
			return
		}
	}
	f.At = answer.RefusedBy.Limit.At
	f.IsGeneral = true
	if c.config.IsFragment() {
		f.Explain(sayMayBeSetElsewhere)
	}
}

func (c *inspection) DescribeCause(at sim.Line, page *sim.Answer) string {
	block := enclosingIf(c.server, model.DirectiveAt(at))
	if block == nil && page != nil {
		block = c.config.GateOf(Native(page)).If
	}
	return describeIf(block)
}

// enclosingIf returns the if block that holds a directive, or nil.
func enclosingIf(server *model.Server, at *conf.Directive) *conf.Directive {
	for s := range server.All() {
		if s.Block.Name() == "if" && slices.Contains(s.Block.Block, at) {
			return s.Block
		}
	}
	return nil
}

// describeIf names an if block, or returns "" for nil.
func describeIf(block *conf.Directive) string {
	const longest = 100
	switch {
	case block == nil:
		return ""
	case len(block.String()) > longest:
		return message.Sprintf(`The cause is the "if" at line %v.`, message.Code(block.Line))
	}
	return message.Sprintf("The cause is this condition: %s.", block.String())
}

// causeOf returns the directive behind an answer's status.
func causeOf(answer *model.Answer) *conf.Directive {
	return cmp.Or(answer.FailedAt, answer.Cause, answer.Scope.Block)
}

// headerSource returns the directive that added a header, or nil.
func headerSource(answer *model.Answer, name string) *conf.Directive {
	for _, h := range answer.Headers {
		if h.From != nil && strings.EqualFold(h.Name, name) {
			return h.From.At
		}
	}
	return nil
}
