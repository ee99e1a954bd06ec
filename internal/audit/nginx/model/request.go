package model

import (
	"net/url"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
)

// A SentHeader is one header of a response.
type SentHeader struct {
	Name, Value string
	From        *HeaderRule  // the rule that added it, if one did
	Doubt       *sim.Problem // set if the value cannot be known
}

func locationHeader(target string) []SentHeader {
	return []SentHeader{{Name: "Location", Value: target}}
}

// An Answer is what nginx did with a request.
type Answer struct {
	Status    int // 0 if the connection was closed without a response
	Headers   []SentHeader
	Source    sim.Source
	URI       string            // the path under which the request ended
	Content   string            // the file's path, the backend's URI, or the text
	Cause     *conf.Directive   // the directive that last decided the status, if one did
	FailedAt  *conf.Directive   // the directive behind the first error, before any error page
	ErrorPage *conf.Directive   // the last error_page that applied
	Handler   *conf.Directive   // the proxy_pass or the like that reached a backend
	Scope     *Scope            // where the request ended
	Verdicts  [2]budget.Verdict // by LimitKind; empty if no zone counted the request
	Delay     time.Duration

	Counts    []Count
	Skipped   []*Limit // the limits that applied, but whose key was empty
	RefusedBy *Count   // the first to refuse

	// AskedAgain is set if the request started again after its last refusal. A
	// limiter gives one verdict for a request, so it was then served as usual.
	AskedAgain bool
	// CountedFirst is set if the request went through a location that only counts it, and then started again.
	CountedFirst bool

	// Doubt is set if the request went on under a URI that cannot be known.
	Doubt *sim.Problem

	// QuestionLost is the snippet's auth_request, if its subrequest ended outside the snippet.
	QuestionLost *conf.Directive

	// Upstream is the one that the backend belongs to, if max_conns limits it.
	Upstream *Upstream
	// LocationIsGuess is set if a part of a redirect's target cannot be known.
	LocationIsGuess bool
	// ReadCookies is set if the config looked at the request's cookies.
	ReadCookies bool

	AskedCrawlbrake bool
	AskedPassword   bool
	Steps           []Step // only while tracing

	branches []branch
}

// IsRefusal reports whether the client got a limiter's refusal, in whatever form.
func (a *Answer) IsRefusal() bool { return a.RefusedBy != nil && !a.AskedAgain }

// A Count is one limit that counted a request.
type Count struct {
	Limit   *Limit
	Scope   *Scope
	Key     string
	KeyFrom sim.Inputs
	URI     string // the request's path at that moment

	InSubrequest bool
	// AfterErrorIn is the block whose error has used up the request's one error_page, or nil.
	AfterErrorIn *Scope
}

// Limiter returns the settings under which the request was counted.
func (c Count) Limiter() *Limiter { return &c.Scope.Limiters[c.Limit.Zone.Kind] }

// A Step is one thing that nginx did.
type Step struct {
	At   *conf.Directive // nil for what no directive asks for
	Text string
}

// Header returns a response header, with repeats joined by commas.
func (a *Answer) Header(name string) string {
	var values []string
	for _, h := range a.Headers {
		if strings.EqualFold(h.Name, name) {
			values = append(values, h.Value)
		}
	}
	return strings.Join(values, ", ")
}

// parseTarget decodes and normalises a request target. It fails where nginx answers 400.
func parseTarget(target string, keepSlashes bool) (uri, args string, ok bool) {
	target, _, _ = strings.Cut(target, "#")
	uri, args, _ = strings.Cut(target, "?")
	uri, err := url.PathUnescape(uri)
	if err != nil || !strings.HasPrefix(uri, "/") || strings.Contains(uri, "\x00") {
		return "", "", false
	}
	if !strings.Contains(uri, "/.") && !strings.Contains(uri, "//") {
		return uri, args, true
	}
	var kept []string
	segments := strings.Split(uri[1:], "/")
	for i, segment := range segments {
		switch {
		case segment == ".." && len(kept) == 0:
			return "", "", false
		case segment == "..":
			kept = kept[:len(kept)-1]
		case segment != "." && (segment != "" || keepSlashes):
			kept = append(kept, segment)
			continue
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/"), args, true
}
