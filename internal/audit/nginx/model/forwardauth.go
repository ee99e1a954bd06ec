package model

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// The names by which the lines of "crawlbrake snippet nginx" are known. Users' configs hold them, so they cannot change.
const (
	questionURI     = "/./crawlbrake"
	passLocation    = "@crawlbrake_pass"
	refuseLocation  = "@crawlbrake_refuse"
	snippetVariable = "$crawlbrake_"
)

// crawlbrakeRefusal is what the service sends nginx along with its 401.
var crawlbrakeRefusal = []sim.Header{{Name: "Crawlbrake-Status", Value: "429"}, {Name: "Retry-After", Value: "1"}}

// An AuthClash is the snippet's auth_request meeting another one. nginx has room for one.
type AuthClash struct {
	Ours, Other *conf.Directive
	SameBlock   bool
}

// AsksCrawlbrake reports whether a directive is the snippet's auth_request.
func AsksCrawlbrake(d *conf.Directive) bool {
	return d != nil && d.Name() == "auth_request" && d.Arg(0) == questionURI
}

// AsksCrawlbrake reports whether the snippet's auth_request is in force.
func (s *Scope) AsksCrawlbrake() bool { return AsksCrawlbrake(s.authRequest) }

// AsksOtherService reports whether any other auth_request is.
func (s *Scope) AsksOtherService() bool { return s.authRequest != nil && !s.AsksCrawlbrake() }

// InSnippet reports whether the scope lies in one of the snippet's locations, which serve no page.
func (s *Scope) InSnippet() bool {
	return s != nil && (slices.Contains([]string{questionURI, passLocation, refuseLocation}, s.Match.Text) || s.Parent.InSnippet())
}

// RefusesForCrawlbrake reports whether this is the snippet's error_page.
func (p *ErrorPage) RefusesForCrawlbrake() bool { return p != nil && p.target.text == refuseLocation }

func (s *Scope) setAuthRequest(d *conf.Directive) {
	switch earlier, sameBlock := s.authRequestAt, s.authRequestOwner == s; {
	case AsksCrawlbrake(d) && (sameBlock || s.AsksOtherService()):
		s.AuthClash = &AuthClash{d, earlier, sameBlock}
	case sameBlock && AsksCrawlbrake(earlier):
		s.AuthClash = &AuthClash{earlier, d, true}
	}
	s.authRequest = d
	s.authRequestAt = d
	s.authRequestOwner = s
	if d.Arg(0) == "off" {
		s.authRequest = nil
	}
}

// authRequestSet leaves a variable unknown unless it is the snippet's, whose service is known.
func (c *compiler) authRequestSet(s *Scope, d *conf.Directive) {
	if strings.HasPrefix(d.Arg(0), snippetVariable) {
		s.authSets.add(s, c.set(s, d))
		return
	}
	c.opaque(d, d.Arg(0), d.Name())
	if s.authSets.Owner != s {
		s.authSets = List[statement]{Owner: s}
	}
}

// AskRefused returns the answer that a request would get if crawlbrake refused it.
func (w *World) AskRefused(server *Server, request *sim.Request) *Answer {
	r := w.start(server, request, nil)
	r.crawlbrakeRefuses = true
	return r.ask()
}

func upstreamHeader(e *evaluator, v *variable, _ *conf.Directive) value {
	return value{text: strings.Join(headerValues(e.upstreamHeaders, v.name[len("upstream_http_"):]), ", ")}
}

// InterceptedBy returns the line that lets error pages replace the errors of the scope's backend, or nil.
func (s *Scope) InterceptedBy() *conf.Directive {
	if !s.PassesToBackend() {
		return nil
	}
	return s.interceptorOf(s.Handler)
}

func (s *Scope) interceptorOf(handler *conf.Directive) *conf.Directive {
	for _, d := range slices.Backward(s.intercepts) {
		if handler.Name() == strings.TrimSuffix(d.Name(), "intercept_errors")+"pass" {
			if isOn(d) {
				return d
			}
			break
		}
	}
	return nil
}

// OpenedBy returns the "satisfy any" under which one yes is enough, or nil. It opens nothing after "allow all".
func (s *Scope) OpenedBy() *conf.Directive {
	if rules := s.access.Items; len(rules) > 0 && rules[0].at.Name() == "allow" && !rules[0].network.IsValid() {
		return nil
	}
	return s.satisfyAny
}
