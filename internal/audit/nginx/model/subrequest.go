package model

import (
	"net/http"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// askService sends the subrequest of an auth_request, runs the auth_request_set lines, and returns the status.
func (r *run) askService(at *conf.Directive) (status int) {
	if AsksCrawlbrake(at) {
		status = r.askCrawlbrake(at)
	} else {
		status = r.askOtherService(at)
	}
	tracing := r.tracing
	r.tracing = false // these lines would bury the steps that matter
	r.rewrites().applyAll(r.scope.authSets.Items)
	r.tracing = tracing
	r.vars.upstreamHeaders = nil
	return status
}

func (r *run) askOtherService(at *conf.Directive) int {
	status, source, _ := r.runSubrequest(at)
	if source != sim.Backend {
		return status
	}
	claim := sim.Claim{Kind: sim.ServiceRefuses, Subject: at.Arg(0)}
	refuses := r.world.Assume(sim.Assumption{Claim: claim, Doubt: r.session.problem(at, otherService, "")})
	if refuses {
		return http.StatusUnauthorized
	}
	return status
}

// askCrawlbrake gives the status of the snippet's subrequest.
func (r *run) askCrawlbrake(at *conf.Directive) int {
	before := *r.answer
	status, source, end := r.runSubrequest(at)
	switch {
	case !end.InSnippet():
		r.answer.QuestionLost = at
	case source != sim.Backend:
	case r.crawlbrakeRefuses:
		status = http.StatusUnauthorized
		r.vars.upstreamHeaders = crawlbrakeRefusal
	default:
		r.note(at, message.New("The crawlbrake service is assumed to let the request pass."))
		r.answer.AskedCrawlbrake = true
	}
	// An inherited limit may count the subrequest, but a refusal that the snippet catches is none for the client.
	if !slices.ContainsFunc(r.answer.Counts[len(before.Counts):], func(c Count) bool {
		return !c.Scope.InSnippet() || c.Scope.ErrorPageFor(c.Limiter().Status) == nil
	}) {
		r.answer.Counts = before.Counts
		r.answer.Skipped = before.Skipped
		r.answer.Verdicts = before.Verdicts
		r.answer.RefusedBy = before.RefusedBy
	}
	r.answer.Handler = before.Handler
	return status
}

// runSubrequest returns how and where an auth_request's subrequest ends.
// It takes the same phases as its request and shares its variables, but has a route and captures of its own.
func (r *run) runSubrequest(at *conf.Directive) (status int, source sim.Source, end *Scope) {
	main, mainCaptures, before := r.routing, r.vars.captures, *r.answer
	r.vars.captures = captures{}
	r.routing = routing{
		scope: r.request.server.Scope, method: http.MethodGet, uri: value{text: at.Arg(0)}, internal: true, subrequest: true,
	}
	r.complete((*run).serverRewrite)
	status = r.answer.Status
	source = r.answer.Source
	end = r.scope
	r.routing = main
	r.vars.captures = mainCaptures
	r.answer.Status = before.Status
	r.answer.Cause = before.Cause
	r.answer.Headers = before.Headers
	return status, source, end
}
