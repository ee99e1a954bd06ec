package sim

import (
	"cmp"
	"slices"
)

// A Session asks one Model many questions. It is not safe for concurrent use.
type Session interface {
	Ask(w *World, site *Site, request *Request, load Load) *Answer
	// Observe asks once idle, and then with the limits full.
	Observe(w *World, site *Site, request *Request) Outcome
	// Alike reports whether every decision since Forget would go the same way for both clients, so that one can be asked for both.
	// Consulted returns the inputs that may have decided anything since then.
	Alike(a, b Client) bool
	Consulted() Inputs
	Forget()
	// AddressRulesOn returns the rules that may have decided an answer.
	AddressRulesOn(*Site, *Answer) []AddressRule
	// DocumentRoot returns the folder of a site's files on this machine, or "".
	DocumentRoot(*Site, *Request) string
}

// A SessionMaker is a Model for large configs. Its sessions save work, and may run at the same time.
type SessionMaker interface{ NewSession() Session }

// NewSession returns the model's own kind of session, or else one that goes by the answers and the AddressRules.
func NewSession(model Model) Session {
	if maker, ok := model.(SessionMaker); ok {
		return maker.NewSession()
	}
	return &plainSession{model: model, rules: model.AddressRules(nil)}
}

// An Outcome is a request's answers in one World.
type Outcome struct {
	Assumed []Assumption
	Idle    *Answer
	// Refusals has, for each of the idle answer's Counts, the refusal once that limit is full, or nil.
	Refusals []*Answer
	// ServedAgain is the answer to a request that a limit refuses, and that the server then serves all the same.
	ServedAgain *Answer
}

// Refusal returns the first refusal, or nil.
func (o *Outcome) Refusal() *Answer { return cmp.Or(o.Refusals...) }

// Refusable yields each count that can get the request refused, with that refusal.
func (o *Outcome) Refusable(yield func(Count, *Answer) bool) {
	for i, refusal := range o.Refusals {
		if refusal != nil && !yield(o.Idle.Counts[i], refusal) {
			return
		}
	}
}

type plainSession struct {
	model     Model
	rules     []AddressRule
	consulted Inputs
}

func (s *plainSession) Ask(w *World, site *Site, request *Request, load Load) *Answer {
	answer := s.model.Ask(w, site, request, load)
	s.consulted |= answer.Consulted
	if answer.At() == nil {
		answer.Block = site.At
	}
	return answer
}

func (s *plainSession) Observe(w *World, site *Site, request *Request) Outcome {
	o := Outcome{Idle: s.Ask(w, site, request, nil)}
	o.Refusals = make([]*Answer, len(o.Idle.Counts))
	for i, count := range o.Idle.Counts {
		if full := s.Ask(w, site, request, count.Full()); full.IsRefusal() && !count.DryRun {
			o.Refusals[i] = full
		}
	}
	o.Assumed = w.Assumed
	return o
}

func (s *plainSession) Alike(a, b Client) bool {
	if s.consulted&FromUserAgent != 0 && (a.UserAgent != b.UserAgent || a.Country != b.Country) {
		return false
	}
	return a.Address == b.Address || !slices.ContainsFunc(s.rules, func(rule AddressRule) bool {
		return rule.Answer(a.Address) != rule.Answer(b.Address)
	})
}

func (*plainSession) Consulted() Inputs { return FromClient | FromHost | FromPort }

func (s *plainSession) Forget() { s.consulted = 0 }

func (s *plainSession) AddressRulesOn(*Site, *Answer) []AddressRule { return s.rules }

func (*plainSession) DocumentRoot(*Site, *Request) string { return "" }
