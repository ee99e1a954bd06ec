package model

import (
	"net/http"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// An Outcome is a request's answers under one set of assumptions.
type Outcome struct {
	Assumed []sim.Assumption
	Idle    *Answer
	// Refused holds, by kind, the refusal once a zone of that kind is full, or nil. All limits of one kind refuse alike.
	Refused [2]*Answer
	// ServedAgain is the answer to a request that a limiter refuses, and that nginx then serves all the same.
	ServedAgain *Answer
}

// Observe asks once idle, and once for each kind of limiter that can refuse.
func (w *World) Observe(server *Server, request *sim.Request) Outcome {
	outcome := Outcome{Idle: w.Ask(server, request, nil)}
	for _, count := range outcome.Idle.Counts {
		kind := count.Limit.Zone.Kind
		if outcome.Refused[kind] != nil || count.Limiter().DryRun {
			continue
		}
		answer := w.Ask(server, request, count.Full())
		if IsServedAgain(answer, outcome.Idle) {
			// The other kind of limiter can still refuse the second try.
			answer = w.AskFull(server, request, AllFull)
		}
		if !IsServedAgain(answer, outcome.Idle) {
			outcome.Refused[kind] = answer
		} else if lost := lostFallback(w, server, request, outcome.Idle); lost != nil {
			outcome.Refused[kind] = lost
		} else {
			outcome.ServedAgain = answer
		}
	}
	outcome.Assumed = w.Assumed
	return outcome
}

// IsServedAgain is that of sim.Answer.
func IsServedAgain(answer, idle *Answer) bool {
	content := func(a *Answer) *sim.Answer {
		return &sim.Answer{Status: a.Status, Source: a.Source, Content: a.Content, AskedAgain: a.AskedAgain}
	}
	return answer.AskedAgain && content(answer).IsServedAgain(content(idle))
}

// lostFallback finds a site that passes a first backend's 404 to a second backend through error_page. A request
// that was asked again cannot do that. It returns the answer of such a request, or nil if nothing is lost.
func lostFallback(w *World, server *Server, request *sim.Request, idle *Answer) *Answer {
	if idle.Source != sim.Backend || idle.Scope.ErrorPageFor(http.StatusNotFound) == nil {
		return nil
	}
	usual := w.Trouble
	w.Trouble = Trouble{BackendStatus: http.StatusNotFound, OnlyFirstBackend: true}
	defer func() { w.Trouble = usual }()
	if full := w.AskFull(server, request, AllFull); full.Status != w.Ask(server, request, nil).Status {
		full.AskedAgain = false // the client did not get the file, so this is a refusal after all
		return full
	}
	return nil
}

// FailsAnyway reports whether a count is in the error page of a request that fails on an idle server too.
func (o *Outcome) FailsAnyway(count Count) bool {
	return count.AfterErrorIn != nil && o.Idle.Status/100 != 2
}

// CanBeRefused reports whether the client gets a refusal once the zone of a count is full.
func (o *Outcome) CanBeRefused(count Count) bool {
	return !count.Limiter().DryRun && o.Refused[count.Limit.Zone.Kind] != nil
}
