package nginx

import (
	"net/http"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// ForwardAuthConflict is the rule forward-auth-conflict.
var ForwardAuthConflict = &rules.Rule{
	Name:     "forward-auth-conflict",
	Rank:     210,
	Severity: rules.Error,
	Summary:  message.New("The forward-auth snippet undoes another part of the config"),
	Detail: message.New(`The lines of "crawlbrake snippet nginx" meet "satisfy any", replace another auth_request or its sign-in page, ` +
		`or come after a rewrite that takes their subrequest. ` +
		`It is a warning if their error_page only hides another one, or hides the body of a 401 from the application.`),
	Cost:   message.New("What was closed is open to everyone, crawlers included."),
	Remedy: message.New("Keep the snippet out of the blocks that have access rules of their own."),
}

// judgeSnippetInScope finds what the forward-auth snippet does to the rest of a scope.
func judgeSnippetInScope(_ *inspection, scope *model.Scope) (faults []check.Fault) {
	if scope.InSnippet() {
		return nil
	}
	if clash := scope.AuthClash; clash != nil {
		other := clash.Other
		f := check.FaultAt(clash.Ours, ForwardAuthConflict, func() string {
			return message.Sprintf("This line displaces the %s at %s, so that check is not made here.", other.String(), other.Place())
		})
		if clash.SameBlock {
			f.Message = func() string {
				return message.Sprintf("This block also has the %s at %s, and nginx allows only one.", other.String(), other.Place())
			}
			f.Cost = InvalidLimit.Cost
		}
		f.Remedy = message.New(`Keep one auth_request. ` +
			`To have both checks, leave the snippet out and put "crawlbrake serve --upstream" between nginx and the application.`)
		faults = append(faults, f)
	}
	if at := scope.OpenedBy(); at != nil && scope.AsksCrawlbrake() && scope.ReachesLimits() {
		f := check.FaultAt(at, ForwardAuthConflict,
			message.New(`With "satisfy any", every request that crawlbrake allows gets past deny and auth_basic.`))
		f.Remedy = func() string {
			return withLines(message.Sprintf(`Leave the snippet out of this server, or use "satisfy any" only in locations that have `+
				`this line:`), "auth_request off;")
		}
		faults = append(faults, f)
	}
	if scope.ErrorPageFor(http.StatusUnauthorized).RefusesForCrawlbrake() {
		faults = slices.Concat(faults, hiddenErrorPages(scope), hiddenBackendErrors(scope))
	}
	return faults
}

// hiddenErrorPages finds the error pages that the snippet's error_page takes the place of.
func hiddenErrorPages(scope *model.Scope) (faults []check.Fault) {
	pages := scope.ErrorPages
	isSitesOwn := func(page *model.ErrorPage) bool { return !page.RefusesForCrawlbrake() }
	isInherited := pages.Owner.Parent != nil && !slices.ContainsFunc(pages.Items, isSitesOwn)
	if isInherited {
		pages = pages.Owner.Parent.ErrorPages
	}
	for _, page := range pages.Items {
		isFor401 := slices.Contains(page.Statuses, http.StatusUnauthorized)
		if !isSitesOwn(page) || !isFor401 && !isInherited {
			continue
		}
		f := check.FaultAt(page.At, ForwardAuthConflict, message.New("The snippet's error_page stops the server from inheriting this one."))
		f.Severity = rules.Warning
		f.Cost = message.New("Clients get nginx's own page in its place.")
		f.Remedy = message.New("Repeat this line in the server block.")
		if isFor401 {
			f.Message = message.New("The snippet's error_page takes each 401 before this one can.")
			f.Remedy = message.New(`Move this line into the locations that need it. ` +
				`Give each of them its own auth_request, or "auth_request off;".`)
		}
		if isFor401 && scope.AsksOtherService() {
			f.Severity = rules.Error
			f.Cost = message.New("A visitor whom the other auth_request denies gets a bare 401, and has no way to sign in.")
		}
		faults = append(faults, f)
	}
	return faults
}

// hiddenBackendErrors finds the line that lets the snippet's error_page replace a 401 of the application.
func hiddenBackendErrors(scope *model.Scope) []check.Fault {
	at := scope.InterceptedBy()
	if at == nil {
		return nil
	}
	f := check.FaultAt(at, ForwardAuthConflict,
		message.New("With this setting on, the snippet's error_page replaces the body of the application's own 401."))
	f.Severity = rules.Warning
	f.Cost = func() string {
		return message.Join(message.Sprintf("Clients get nginx's own page in its place."),
			message.Sprintf("An API's clients may need that body."))
	}
	f.Remedy = func() string {
		return withLines(message.Sprintf("If the application sends 401 with a body that matters, set this in its location, in place of "+
			"any such line there:"), at.Name()+" off;")
	}
	return []check.Fault{f}
}

// judgeSnippetSubrequest finds a request whose auth_request does not reach crawlbrake.
func judgeSnippetSubrequest(_ *inspection, _ *crawl.Pass, _ *crawl.Visit, o *crawl.Outcome) []check.Fault {
	if Native(o.Idle).QuestionLost == nil {
		return nil
	}
	f := check.FaultAt(Native(o.Idle).QuestionLost, ForwardAuthConflict,
		message.New("The subrequest for crawlbrake does not get to the snippet's location. This happens when a rewrite comes first."))
	f.Cost = message.New("Nothing is limited. If the location that answers instead gives an error, the request ends as 500.")
	f.Remedy = message.New("Include the whole snippet at the top of the server block, above any rewrite, return or if.")
	f.AppliesTo = asksCrawlbrake
	return []check.Fault{f}
}
