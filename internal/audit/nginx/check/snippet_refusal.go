package check

import (
	"cmp"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

const snippetErrorPage = "error_page 401 = @crawlbrake_refuse;"

func asksCrawlbrake(o *crawl.Outcome) bool {
	return o.Idle.AskedCrawlbrake || o.Idle.QuestionLost != nil
}

// observeSnippetRefusal judges what a client gets when crawlbrake refuses it through the forward-auth snippet.
func (c *siteChecker) observeSnippetRefusal(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) (faults []fault) {
	if !o.Idle.AskedCrawlbrake || o.Idle.QuestionLost != nil || visit.Target == endpoint.RobotsPath {
		return nil
	}
	answer := c.crawler.Session.Assuming(o.Assumed).AskRefused(c.site.Server, pass.Request(visit.Probe))
	observation := c.observation(pass, visit)
	observation.URL.Private = visit.Private || isTurnedAway(o.Idle)
	observation.Response = &rules.Response{Status: answer.Status, Header: answer.Header, Cause: rules.CauseLimiter}
	if visit.Kind != endpoint.Page { // crawlbrake keeps pages from using up the budget of a crawler file
		observation.Limit = &rules.Limit{FilledBy: rules.FilledByItself}
	}
	for _, f := range judgeAt(answer.Cause, observation) {
		f.appliesTo = asksCrawlbrake
		f.Explain(message.New("This happens when crawlbrake refuses a request."))
		if !answer.Scope.InSnippet() {
			// All faults of this answer have one cause, so the first stands for them.
			explainMissedErrorPage(&f, answer)
			return []fault{f}
		}
		if headerProblem(answer, f.Header) == nil {
			f.at = cmp.Or(headerSource(answer, f.Header), f.at)
			f.Remedy = message.New("Keep this line from applying to the snippet's location @crawlbrake_refuse, and leave that location " +
				"as it was printed.")
			faults = append(faults, f)
		}
	}
	return faults
}

// explainMissedErrorPage says why a refusal does not reach the snippet's error_page.
func explainMissedErrorPage(f *fault, answer *model.Answer) {
	f.at = answer.Scope.Block
	f.Remedy = func() string {
		return withLines(message.Sprintf("Write this above the other error_page lines of the block:"), snippetErrorPage)
	}
	switch page, own := answer.ErrorPage, answer.Scope.ErrorPages.Items; {
	case page != nil && !model.AsksCrawlbrake(answer.FailedAt):
		f.at = page
		f.Explain(message.New("The cause is that nginx first asks crawlbrake within this error page."))
		f.Remedy = func() string {
			return withLines(message.Sprintf("Let a second error_page apply. Set this beside the line, in place of any such line there:"),
				"recursive_error_pages on;")
		}
	case page != nil:
		f.at = page
		f.Explain(message.New("The cause is this error_page."))
	case len(own) > 0:
		f.at = own[0].At
		f.Explain(message.New("This error_page stops the block from inheriting the snippet's."))
	}
}
