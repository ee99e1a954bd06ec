package model

import (
	"net/netip"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// An inquiry is one request in one world. It is what all stages of a run share.
type inquiry struct {
	request incoming
	session *Session
	world   *World
	journal
}

// incoming is a request as its server has understood it.
type incoming struct {
	*sim.Request
	server     *Server
	mainMethod string // an error page turns it into GET, and a subrequest does not
	firstURI   string
	address    netip.Addr
	forwarded  bool // real_ip has changed the address
}

// A journal holds what is noted on the way, for the Answer. Nothing in it changes where a request goes.
type journal struct {
	tracing     bool
	steps       []Step
	branches    []branch
	doubt       *sim.Problem // set if the request went on under a URI that cannot be known
	readCookies bool
}

// note adds a step to the trace. It takes a function, so that nothing is worded unless there is a trace.
func (j *journal) note(at *conf.Directive, sentence message.Message) {
	if j.tracing {
		j.steps = append(j.steps, Step{at, sentence()})
	}
}

// present settles whether a directive inside a template's if is rendered. Its
// block's own presence was settled before it was entered.
func (q *inquiry) present(d *conf.Directive, in *Scope) bool {
	if !d.Conditional || in.Block.Conditional {
		return true
	}
	claim := sim.Claim{Kind: sim.LineIsRendered, Subject: d.String()}
	return q.world.Assume(sim.Assumption{Claim: claim, Doubt: q.session.problem(d, templatedLine, "")})
}
