package model

import "github.com/crawlbrake/crawlbrake/internal/audit/sim"

// A World asks one session under one set of assumptions.
type World struct {
	*sim.World
	// Meter, if set, is asked in place of the Load.
	Meter Meter
	// EndDryRuns makes each limit refuse, as if its dry run were off.
	EndDryRuns bool
	Trouble

	session *Session
}

// Trouble is what goes wrong behind nginx. In the zero value, nothing does.
type Trouble struct {
	BackendStatus     int // what each backend answers in place of 200
	BackendDown       bool
	UpstreamsFull     bool // every server with max_conns has that many connections
	OnlyFirstBackend  bool // the backend of an error page works
	ErrorPagesMissing bool // the files that error pages name do not exist
}

// In returns the session's view of a world.
func (s *Session) In(w *sim.World) *World { return &World{World: w, session: s} }

// Assuming returns a world in which each further unknown falls the likelier way.
func (s *Session) Assuming(given []sim.Assumption) *World { return s.In(sim.Assuming(given)) }

// Explore is sim.Explore for this session.
func (s *Session) Explore(given []sim.Assumption, ask func(*World)) (complete bool) {
	return sim.Explore(given, func(w *sim.World) { ask(s.In(w)) })
}

// IsPlaceholderMatch reports whether an assumption is that a placeholder is filled in so as to match a text.
func IsPlaceholderMatch(a sim.Assumption) bool {
	return a.Holds && a.Claim.Kind == sim.RegexMatches && a.Doubt.Cause == hasPlaceholder
}
