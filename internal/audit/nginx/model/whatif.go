package model

// These methods start a request in the middle, in one block. They show how it
// would end, whether or not any request is known to get there.

import "github.com/crawlbrake/crawlbrake/internal/audit/sim"

// Refuse returns the answer that a request would get if a scope's limiter refused it.
func (w *World) Refuse(scope *Scope, kind sim.LimitKind, request *sim.Request) *Answer {
	r := w.startIn(scope, request)
	refusal := r.limits().reject(Count{Limit: scope.Limiters[kind].Items[0], Scope: scope})
	return r.finish(r.follow(refusal, nil))
}

// Fail returns the answer that a request would get if nginx gave it an error status in a scope.
func (w *World) Fail(scope *Scope, status int, request *sim.Request) *Answer {
	r := w.startIn(scope, request)
	return r.finish(r.fail(status, scope.Block))
}

// PassOn returns the answer that a request would get if a scope handed it to its backend.
func (w *World) PassOn(scope *Scope, request *sim.Request) *Answer {
	r := w.startIn(scope, request)
	r.handler = scope.Handler
	return r.finish((*run).content)
}

func (w *World) startIn(scope *Scope, request *sim.Request) *run {
	r := w.start(scope.Server, request, nil)
	r.uri.text, r.args.text, _ = parseTarget(request.Target, false)
	r.vars.captureServerName()
	r.scope = scope
	return r
}
