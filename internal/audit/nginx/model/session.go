package model

import (
	"errors"
	"io/fs"
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A Session asks a Config questions, and remembers the costly parts of the
// answers. It is not safe for concurrent use.
type Session struct {
	// ExpectFiles makes Explore first try a file that it cannot see as present.
	ExpectFiles bool
	// Consulted holds the inputs that have decided anything since Forget.
	Consulted sim.Inputs

	config      *Config
	clientTests []clientTest
	matches     memo[*regex, string, regexResult]
	choices     memo[*mapTable, string, choice]
	geoLines    memo[*geo, netip.Addr, *conf.Directive]
	accessLines memo[*Scope, netip.Addr, *conf.Directive]
	problems    memo[*conf.Directive, problemKey, *sim.Problem]
	roots       map[string]localRoot
	files       map[string]fs.FileMode
	boundAt     []int // by variable id, its position in evaluator.bound
	run         run
}

// NewSession starts a session.
func (c *Config) NewSession() *Session {
	return &Session{config: c, roots: map[string]localRoot{}, files: map[string]fs.FileMode{}, boundAt: make([]int, len(c.variables))}
}

type memoKey[T, S comparable] struct {
	test    T
	subject S
}

// A memo keeps what a test gave for a subject.
type memo[T, S comparable, R any] map[memoKey[T, S]]R

// maxMemo bounds a memo, which starts afresh when it is full.
const maxMemo = 1 << 16

func (m *memo[T, S, R]) get(test T, subject S, compute func(T, S) R) R {
	key := memoKey[T, S]{test, subject}
	result, ok := (*m)[key]
	if !ok {
		if *m == nil || len(*m) >= maxMemo {
			*m = memo[T, S, R]{}
		}
		result = compute(test, subject)
		(*m)[key] = result
	}
	return result
}

func (s *Session) match(re *regex, subject string) regexResult {
	return s.matches.get(re, subject, (*regex).match)
}

func (s *Session) choose(m *mapTable, source string) choice {
	if len(m.regexes) == 0 {
		return m.choose(source)
	}
	return s.choices.get(m, source, (*mapTable).choose)
}

func (s *Session) find(g *geo, address netip.Addr) *conf.Directive {
	return s.geoLines.get(g, address, (*geo).find)
}

func (s *Session) accessRule(scope *Scope, address netip.Addr) *conf.Directive {
	return s.accessLines.get(scope.access.Owner, address, (*Scope).accessRule)
}

type localRoot struct {
	path    string
	present bool
}

func (s *Session) localRoot(root string) localRoot {
	local, ok := s.roots[root]
	if !ok {
		local.path, local.present = s.config.Source.LocalRoot(root)
		s.roots[root] = local
	}
	return local
}

// Modes that no file has, for what nginx cannot open.
const (
	absent        = fs.ModeIrregular | fs.ModeSocket
	unreadable    = fs.ModeIrregular | fs.ModeDevice
	forbiddenLink = fs.ModeIrregular | fs.ModeSymlink
)

func (s *Session) stat(path string) fs.FileMode {
	mode, ok := s.files[path]
	if !ok {
		info, err := s.config.Source.FileSystem().Stat(path)
		switch {
		case err == nil:
			mode = info.Mode()
		case errors.Is(err, fs.ErrPermission):
			mode = unreadable
		default:
			mode = absent
		}
		s.files[path] = mode
	}
	return mode
}

// HasFound reports whether the session has seen a file on this machine, and has not merely assumed it.
func (s *Session) HasFound(path string) bool {
	mode, looked := s.files[path]
	return looked && mode.IsRegular()
}

// There are too many clients to send every request from each. So a session notes each decision that looked at the client,
// such as a map of the user agent, and repeats only those decisions for the next client. If all go the same way, so does
// the request. A decision that cannot be repeated on its own makes all clients differ, which costs only time.

// A clientTest is a decision that may go one way for one client and another
// way for the next.
type clientTest interface {
	sameFor(s *Session, a, b sim.Client) bool
}

// Forget clears Consulted, and what Alike has learned.
func (s *Session) Forget() { s.Consulted, s.clientTests = 0, s.clientTests[:0] }

// Alike reports whether every decision made since Forget would go the same way
// for both clients. One of them can then be asked in the place of both.
func (s *Session) Alike(a, b sim.Client) bool {
	return !slices.ContainsFunc(s.clientTests, func(t clientTest) bool { return !t.sameFor(s, a, b) })
}

func (s *Session) learn(t clientTest) {
	if !slices.Contains(s.clientTests, t) {
		s.clientTests = append(s.clientTests, t)
	}
}

// A textTest is a decision that depends on one text alone.
type textTest interface {
	sameForTexts(s *Session, a, b string) bool
}

type userAgentTest struct{ textTest }

func (t userAgentTest) sameFor(s *Session, a, b sim.Client) bool {
	return a.UserAgent == b.UserAgent || t.sameForTexts(s, a.UserAgent, b.UserAgent)
}

type addressTest struct{ textTest }

func (t addressTest) sameFor(s *Session, a, b sim.Client) bool {
	return a.Address == b.Address || t.sameForTexts(s, a.Address.String(), b.Address.String())
}

// consult records that a value decided something. test repeats the decision for another text; it may be nil.
func (q *inquiry) consult(subject value, test textTest) {
	q.session.Consulted |= subject.from
	switch {
	case subject.from == sim.FromUserAgent && subject.text == q.request.UserAgent && test != nil:
		q.session.learn(userAgentTest{test})
	case subject.from == sim.FromAddress && subject.text == q.request.Address.String() && test != nil:
		q.session.learn(addressTest{test})
	case subject.from&(sim.FromUserAgent|sim.FromAddress) != 0,
		subject.from&sim.FromHeader != 0 && subject.text != "" && strings.Contains(subject.text, q.request.Address.String()):
		q.session.learn(anyDifference{})
	}
}

func (q *inquiry) consultAddress(test clientTest) {
	q.session.Consulted |= sim.FromAddress
	q.session.learn(test)
}

// anyDifference stands for a decision that cannot be repeated on its own.
type anyDifference struct{}

func (anyDifference) sameFor(_ *Session, a, b sim.Client) bool { return a == b }

func (re *regex) sameForTexts(s *Session, a, b string) bool {
	x, y := s.match(re, a), s.match(re, b)
	return (x.groups == nil) == (y.groups == nil) && (x.err == nil) == (y.err == nil)
}

func (m *mapTable) sameForTexts(s *Session, a, b string) bool {
	x, y := s.choose(m, a).entry, s.choose(m, b).entry
	return x == y || x != nil && y != nil && x.result == y.result
}

func (g *geo) sameFor(s *Session, a, b sim.Client) bool {
	return a.Address == b.Address || geoValue(s.find(g, a.Address)) == geoValue(s.find(g, b.Address))
}
