package model

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// An ErrorPage is one error_page.
type ErrorPage struct {
	At       *conf.Directive
	Statuses []int

	target *complexValue
	// newStatus is the CODE of "=CODE", 0 for a bare "=", and keepStatus without either.
	newStatus int
}

const keepStatus = -1

func (c *compiler) errorPage(d *conf.Directive) *ErrorPage {
	page := &ErrorPage{At: d, target: c.complexValue(d.Arg(len(d.Args) - 1)), newStatus: keepStatus}
	for _, word := range d.Args[:max(len(d.Args)-1, 0)] {
		if code, ok := strings.CutPrefix(word.Text, "="); ok {
			page.newStatus, _ = strconv.Atoi(code)
		} else if status, err := strconv.Atoi(word.Text); err == nil {
			page.Statuses = append(page.Statuses, status)
		}
	}
	return page
}

// Target returns the URI, named location or URL that the error is sent to, as it is written.
func (p *ErrorPage) Target() string { return p.target.text }

// HasRecursiveErrorPages reports whether recursive_error_pages is on.
func (s *Scope) HasRecursiveErrorPages() bool { return s.recursiveError }

// ErrorPageFor returns the error_page that handles a status in the scope, or nil.
func (s *Scope) ErrorPageFor(status int) *ErrorPage {
	for _, page := range s.ErrorPages.Items {
		if slices.Contains(page.Statuses, status) {
			return page
		}
	}
	return nil
}

func isRedirect(status int) bool {
	return status == 301 || status == 302 || status == 303 || status == 307 || status == 308
}

func closesConnection(status int) bool { return status == 444 || status == 408 || status == 499 }

// fail ends the request with a status for which nginx looks for an error page.
// Unless recursive_error_pages is on, a request gets one such look, and a second error gets the built-in page.
func (r *run) fail(status int, at *conf.Directive) phase {
	r.answer.Cause = at
	if r.errorPage == nil && !r.subrequest {
		r.answer.FailedAt = at
	}
	if r.errorPage != nil && (at == nil || at.Name() != "return" && !strings.HasPrefix(at.Name(), "limit_")) {
		r.answer.Cause = r.errorPage // its target is broken
	}
	if closesConnection(status) {
		r.note(at, func() string {
			return message.Sprintf("The status %v closes the connection without a response.", message.Code(status))
		})
		r.errorStatus = 0
		r.answer.Headers = nil
		return r.send(0, sim.BuiltInPage, "")
	}
	r.errorStatus = status
	page := r.scope.ErrorPageFor(status)
	if r.pagedIn != nil || len(r.scope.ErrorPages.Items) == 0 || r.changes > maxURIChanges {
		return r.sendBuiltInPage()
	}
	if !r.scope.recursiveError {
		r.pagedIn = r.scope
	}
	if page == nil {
		return r.sendBuiltInPage()
	}
	r.errorPage = page.At
	if page.newStatus != keepStatus {
		r.errorStatus = page.newStatus
		r.answer.Cause = page.At
	}
	target := r.vars.eval(page.target, page.At)
	r.note(page.At, func() string {
		return message.Sprintf("error_page sends the status %v to %s.", message.Code(status), target.text)
	})
	if strings.HasPrefix(target.text, "/") && r.method != http.MethodHead {
		r.method = http.MethodGet
		if !r.subrequest {
			r.request.mainMethod = r.method
		}
	}
	if strings.HasPrefix(target.text, "/") || strings.HasPrefix(target.text, "@") {
		return r.jump(target, page.At)
	}
	if target.doubt != nil && !isURL(target.text) {
		r.doubt = target.doubt
		return r.sendBuiltInPage()
	}
	r.answer.LocationIsGuess = target.doubt != nil
	r.errorStatus = http.StatusFound
	if isRedirect(page.newStatus) {
		r.errorStatus = page.newStatus
	}
	r.answer.Cause = page.At
	r.answer.Headers = locationHeader(target.text)
	return r.sendBuiltInPage()
}

func (r *run) sendBuiltInPage() phase {
	if 494 <= r.errorStatus && r.errorStatus <= 497 { // nginx's own codes for kinds of 400
		r.errorStatus = http.StatusBadRequest
	}
	r.note(nil, func() string {
		return message.Sprintf("nginx sends its built-in page for the status %v.", message.Code(r.errorStatus))
	})
	return r.send(r.errorStatus, sim.BuiltInPage, "")
}
