package nginx

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A session puts the answers of a model.Session into the terms of sim.
type session struct {
	model  *Model
	native *model.Session
}

// NewSession implements sim.SessionMaker.
func (m *Model) NewSession() sim.Session {
	native := m.config.NewSession()
	native.ExpectFiles = true
	return session{m, native}
}

// NativeSession returns the session behind a Simulator of a Model.
func NativeSession(c *crawl.Simulator) *model.Session { return c.Session.(session).native }

// Native returns the answer behind one that a Model gave.
func Native(answer *sim.Answer) *model.Answer { return answer.Detail.(*model.Answer) }

func nativeCount(answer *sim.Answer, count sim.Count) model.Count {
	return Native(answer).Counts[slices.Index(answer.Counts, count)]
}

func (s session) Ask(w *sim.World, site *sim.Site, request *sim.Request, load sim.Load) *sim.Answer {
	var uses model.Load
	for _, use := range load {
		uses = append(uses, model.Use{Zone: s.model.natives[use.Zone], Key: use.Key, Requests: use.Requests})
	}
	// A trace shows first what happens to a file that is not there.
	s.native.ExpectFiles = !request.Traced
	defer func() { s.native.ExpectFiles = true }()
	return s.model.answerOf(s.native, s.native.In(w).Ask(s.model.config.Servers[site.Index], request, uses))
}

func (s session) Observe(w *sim.World, site *sim.Site, request *sim.Request) sim.Outcome {
	o := s.native.In(w).Observe(s.model.config.Servers[site.Index], request)
	convert := func(answer *model.Answer) *sim.Answer { return s.model.answerOf(s.native, answer) }
	outcome := sim.Outcome{Assumed: o.Assumed, Idle: convert(o.Idle), ServedAgain: convert(o.ServedAgain)}
	refused := [...]*sim.Answer{convert(o.Refused[sim.Requests]), convert(o.Refused[sim.Connections])}
	outcome.Refusals = make([]*sim.Answer, len(o.Idle.Counts))
	for i, count := range o.Idle.Counts {
		if o.CanBeRefused(count) {
			outcome.Refusals[i] = refused[count.Limit.Zone.Kind]
		}
	}
	return outcome
}

func (s session) Alike(a, b sim.Client) bool { return s.native.Alike(a, b) }

func (s session) Consulted() sim.Inputs { return s.native.Consulted }

func (s session) Forget() { s.native.Forget() }

func (s session) AddressRulesOn(site *sim.Site, answer *sim.Answer) []sim.AddressRule {
	return s.model.config.AddressRulesOn(s.model.config.Servers[site.Index], Native(answer))
}

func (s session) DocumentRoot(site *sim.Site, request *sim.Request) string {
	return s.native.Assuming(nil).DocumentRoot(s.model.config.Servers[site.Index], request)
}

// CountOf puts a count into the terms of sim.
func (m *Model) CountOf(c model.Count) sim.Count {
	return sim.Count{Limit: m.limits[c.Limit], Key: c.Key, KeyFrom: c.KeyFrom, DryRun: c.Limiter().DryRun}
}

var deciders = map[string]sim.Decider{
	"return": sim.ByRule, "rewrite": sim.ByRewrite, "deny": sim.ByAddress, "auth_basic": sim.ByPassword, "auth_request": sim.ByPassword,
}

// answerOf returns nil for nil.
func (m *Model) answerOf(session *model.Session, a *model.Answer) *sim.Answer {
	if a == nil {
		return nil
	}
	answer := &sim.Answer{
		Status: a.Status, Source: a.Source, URI: a.URI, Content: a.Content,
		Cause: model.LineOf(a.Cause), FailedAt: model.LineOf(a.FailedAt), ErrorPage: model.LineOf(a.ErrorPage), Block: a.Scope.Block,
		By: deciders[causeOf(a).Name()], Tests: m.config.GateOf(a).Tests, Covers: coverOf(a.Scope),
		Doubt: a.Doubt, Verdict: string(a.Verdicts[sim.Requests]),
		AddsSlash: a.Cause != nil && (a.Cause.Name() == "root" || a.Cause.Name() == "alias"), LocationIsGuess: a.LocationIsGuess,
		ReadCookies: a.ReadCookies, AskedPassword: a.AskedPassword, AskedAgain: a.AskedAgain, IsListedFile: a.CountedFirst,
		Detail: a,
	}
	if a.Source == sim.File {
		answer.IsFound = session.HasFound(a.Content)
		if root := a.Scope.Root(); root != nil {
			answer.Root = root.Arg(0)
		}
	}
	for _, h := range a.Headers {
		header := sim.Header{Name: h.Name, Value: h.Value, Doubt: h.Doubt}
		if h.From != nil {
			header.At = h.From.At
		}
		answer.Headers = append(answer.Headers, header)
	}
	for _, count := range a.Counts {
		answer.Counts = append(answer.Counts, m.CountOf(count))
	}
	for _, limit := range a.Skipped {
		answer.Skipped = append(answer.Skipped, m.limits[limit])
	}
	if a.RefusedBy != nil {
		answer.RefusedBy = new(m.CountOf(*a.RefusedBy))
	}
	for scope := a.Scope; scope != m.config.HTTP; scope = scope.Parent {
		for _, gap := range scope.Gaps {
			answer.Unread = append(answer.Unread, gap.Problem)
		}
	}
	for _, step := range a.Steps {
		moves := step.At != nil && (step.At.Name() == "try_files" || step.At.Name() == "rewrite")
		answer.Steps = append(answer.Steps, sim.Step{At: model.LineOf(step.At), Text: step.Text, Moves: moves})
	}
	return answer
}

func coverOf(scope *model.Scope) sim.Cover {
	switch scope.Match.Kind {
	case model.Prefix:
		return sim.CoversPrefix
	case model.Exact:
		return sim.CoversOnePath
	}
	return sim.CoversOther
}
