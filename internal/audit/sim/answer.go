package sim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// An Answer is what a server did with a request. Each field may stay empty unless its comment says otherwise.
type Answer struct {
	Status  int // 0 if the connection was closed without a response
	Headers []Header
	Source  Source
	URI     string // the path under which the request ended; it is always set
	Content string // the file's path, the backend's URI, or the text
	IsFound bool   // the file was seen on this machine, and is not merely assumed

	// Cause is the line that last decided the status. FailedAt is the one behind the first error, if an error page may have followed.
	Cause, FailedAt Line
	// By says what kind of line that is.
	By Decider
	// Tests are what the config looked at in the client, in the conditions that led to this answer.
	// A test that the client passed on its way to the ordinary page does not count.
	Tests gate.Tests
	// Consulted has FromUserAgent if another user agent might have got another answer.
	Consulted Inputs
	// Why adds to a finding about this answer what its line does not show.
	Why message.Message

	// Counts are the limits that the request met, up to the one that refused it.
	Counts    []Count
	Skipped   []*Limit // those that applied, but whose key was empty
	RefusedBy *Count

	// Unread is what the model could not follow on the way. Doubt is set if the request went on under a URI that cannot be known.
	Unread []Problem
	Doubt  *Problem
	Steps  []Step // only for a Traced request

	Block           Line   // the part of the config in which the request ended
	Covers          Cover  // which paths that part takes
	ErrorPage       Line   // the last line that chose a page for an error
	Root            string // the document root of a File, as it is written
	Verdict         string // the server's own word for what its limiter did
	AddsSlash       bool   // it is the redirect to a folder, which may be only assumed
	LocationIsGuess bool   // a part of a redirect's target cannot be known
	ReadCookies     bool   // the config looked at the request's cookies
	AskedPassword   bool
	AskedAgain      bool // the request started again after its last refusal
	IsListedFile    bool // the config's own list says that this is a crawler file, whatever its name

	// Detail is the model's own record of the answer. Only that model reads it.
	Detail any
}

// Source is what made a response's body.
type Source int

// The sources.
const (
	BuiltInPage Source = iota // the server's own page for the status
	Text                      // a text in the config, or a module's own output
	File
	Backend
)

// A Decider is the kind of line behind a status.
type Decider int

// The deciders.
const (
	ByContent  Decider = iota // the file or the application
	ByRule                    // a line that answers or refuses
	ByRewrite                 // a line that changes the URL
	ByAddress                 // a list of the addresses that may come in
	ByPassword                // or another service that grants access
	ByNoRoute                 // no line takes the request, and files that were not given may have one
)

// Cover says which paths a part of a config takes.
type Cover int

// The covers.
const (
	CoversPrefix Cover = iota
	CoversOnePath
	CoversOther
)

// A Step is one thing that a server did.
type Step struct {
	At   Line // nil for what no line asks for
	Text string
	// Moves marks a line that can send the request on to another path inside the server.
	Moves bool
}

// Header returns a response header, with repeats joined by commas.
func (a *Answer) Header(name string) string { return join(a.Headers, name) }

// At returns the line behind the status.
func (a *Answer) At() Line { return cmp.Or(a.FailedAt, a.Cause, a.Block) }

// IsRefusal reports whether the client got a limit's refusal, in whatever form.
func (a *Answer) IsRefusal() bool { return a.RefusedBy != nil && !a.AskedAgain }

// RefusesWell reports whether the answer tells a client to come back later.
func (a *Answer) RefusesWell() bool {
	return a.Status == http.StatusTooManyRequests && rules.ValidRetryAfter(a.Header("Retry-After")) &&
		!strings.Contains(a.Header("Cache-Control"), "max-age")
}

// IsFailure reports whether the client got an error, or no response.
func (a *Answer) IsFailure() bool {
	return a.Status == rules.Closed || a.Status >= http.StatusBadRequest
}

// IsTurnedAway reports whether the config itself refuses or redirects the request.
func (a *Answer) IsTurnedAway() bool {
	return a.Status/100 != 2 && (a.By == ByRule || a.By == ByRewrite || a.By == ByAddress || a.By == ByNoRoute)
}

// FailedGuard reports whether a list of addresses or a password stopped the request, whatever an error page then sent.
func (a *Answer) FailedGuard() bool { return a.By == ByAddress || a.By == ByPassword }

// CountIn returns the first count in a zone.
func (a *Answer) CountIn(zone *Zone) (count Count, counted bool) {
	for _, count := range a.Counts {
		if count.Limit.Zone == zone {
			return count, true
		}
	}
	return Count{}, false
}

// IsSkippedIn reports whether a limit of the zone applied to the request, but had an empty key.
func (a *Answer) IsSkippedIn(zone *Zone) bool {
	return slices.ContainsFunc(a.Skipped, func(l *Limit) bool { return l.Zone == zone })
}

// IsServedAgain reports whether a request that a limit refused was asked again, and got its idle answer.
// An error counts as the same with the server's own page, since the refusal has used up the request's one error page.
func (a *Answer) IsServedAgain(idle *Answer) bool {
	if !a.AskedAgain || a.Status != idle.Status {
		return false
	}
	return idle.Status >= http.StatusBadRequest || a.Source == idle.Source && a.Content == idle.Content
}
