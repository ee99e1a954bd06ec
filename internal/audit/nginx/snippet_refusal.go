package nginx

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

const snippetErrorPage = "error_page 401 = @crawlbrake_refuse;"

func asksCrawlbrake(o *crawl.Outcome) bool {
	return Native(o.Idle).AskedCrawlbrake || Native(o.Idle).QuestionLost != nil
}

// observeSnippetRefusal judges what a client gets when crawlbrake refuses it through the forward-auth snippet.
func observeSnippetRefusal(c *inspection, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) (faults []check.Fault) {
	if !Native(o.Idle).AskedCrawlbrake || Native(o.Idle).QuestionLost != nil || visit.Target == endpoint.RobotsPath {
		return nil
	}
	answer := c.session.Assuming(o.Assumed).AskRefused(c.server, pass.Request(visit.Probe))
	observation := c.Observation(pass, visit)
	observation.URL.Private = visit.Private || o.Idle.IsTurnedAway()
	observation.Response = rules.Response{Status: answer.Status, Header: answer.Header, Cause: rules.CauseLimiter}
	if visit.Kind != endpoint.Page { // crawlbrake keeps pages from using up the budget of a crawler file
		observation.Limit = &rules.Limit{FilledBy: rules.FilledByItself}
	}
	missed := findMissedErrorPage(answer)
	observation.Edit = always(missed.edit)
	if answer.Scope.InSnippet() {
		observation.Edit = always(message.New("Keep this line from applying to the snippet's location @crawlbrake_refuse, and leave " +
			"that location as it was printed."))
	}
	for _, f := range check.JudgeAt(answer.Cause, observation) {
		f.AppliesTo = asksCrawlbrake
		f.Explain(message.New("This happens when crawlbrake refuses a request."))
		if !answer.Scope.InSnippet() {
			// All faults of this answer have one cause, so the first stands for them.
			f.At = missed.at
			f.Explain(missed.why)
			return []check.Fault{f}
		}
		if f.LocateHeader(c.answerOf(c.session, answer)) {
			faults = append(faults, f)
		}
	}
	return faults
}

// A missedErrorPage is why a refusal does not reach the snippet's error_page, and how to make it do so.
type missedErrorPage struct {
	at        *conf.Directive
	why, edit message.Message
}

func findMissedErrorPage(answer *model.Answer) missedErrorPage {
	repeatIt := func() string {
		return withLines(message.Sprintf("Write this above the other error_page lines of the block:"), snippetErrorPage)
	}
	allowSecond := func() string {
		return withLines(message.Sprintf("Let a second error_page apply. Set this beside the line, in place of any such line there:"),
			"recursive_error_pages on;")
	}
	switch page, own := answer.ErrorPage, answer.Scope.ErrorPages.Items; {
	case page != nil && !model.AsksCrawlbrake(answer.FailedAt):
		return missedErrorPage{page, message.New("The cause is that nginx first asks crawlbrake within this error page."), allowSecond}
	case page != nil:
		return missedErrorPage{page, message.New("The cause is this error_page."), repeatIt}
	case len(own) > 0:
		return missedErrorPage{own[0].At, message.New("This error_page stops the block from inheriting the snippet's."), repeatIt}
	}
	return missedErrorPage{at: answer.Scope.Block, edit: repeatIt}
}
