// Package model predicts how nginx answers a request, without running it.
//
// Compile turns a configuration into scopes, and a Session sends requests
// through nginx's phases. A backend is taken to answer 200. What the files
// cannot tell is never guessed in silence: it becomes an Assumption that
// Explore tries both ways, or a Gap of the scope that holds it.
package model

import (
	"iter"
	"path"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
)

// A Config is a compiled configuration. It does not change, so any number of
// Sessions may share it.
type Config struct {
	Source  *conf.Config
	HTTP    *Scope // its Block is nil if the files hold no http block
	Servers []*Server
	Listens []sim.Listen // each address and port, once
	Zones   []*Zone
	Formats map[string]*conf.Directive // log_format, by name
	Invalid []sim.Problem              // limiter lines that nginx would refuse
	// Unrendered holds the files and limiter lines that nginx would refuse, unless a tool renders or decrypts them first.
	Unrendered []sim.Problem
	Strays     []sim.Problem // server blocks outside the http block

	ports     map[[2]string]*port // by address and port
	variables map[string]*variable
	regexes   map[regexKey]*regex
	upstreams upstreams
}

// IsFragment reports whether the http block is outside the files that were read.
func (c *Config) IsFragment() bool { return c.HTTP.Block == nil }

// FormatOf returns the log_format that an access_log names, or nil for
// "combined" and for one that is not in these files.
func (c *Config) FormatOf(log *conf.Directive) *conf.Directive { return c.Formats[log.Arg(1)] }

// HidesConfig reports whether a directive stands for lines that could not be read.
func HidesConfig(d *conf.Directive) bool {
	return d.Unread != nil && !harmlessInclude.MatchString(path.Base(d.Arg(0))) || conf.HasPlaceholder(d.Text) || d.HasOddName()
}

// HasPlaceholder reports whether a template may fill in a part of a limit's or a zone's text.
func HasPlaceholder(text string) bool { return templated(text) || !isLiteral(text) }

// A Gap is a part of a scope that the model cannot see into.
type Gap struct {
	sim.Problem
	Kind GapKind
}

// GapKind says what a Gap hides.
type GapKind int

// The kinds of gap.
const (
	HiddenCode   GapKind = iota // such as Lua, which runs beside the directives that were read
	HiddenConfig                // directives may be missing
	Misplaced                   // nginx would not start, so the real config must differ
)

// A Server is a server block.
type Server struct {
	*Scope
	Names   []string
	Listens []sim.Listen

	regexNames []*regex
	named      map[string]*Scope
}

// A Scope is a block that settings apply to: http, server, location, if or limit_except.
type Scope struct {
	Settings
	Block     *conf.Directive
	Parent    *Scope
	Server    *Server
	Children  []*Scope
	Gaps      []Gap
	Match     Match           // of a location
	Handler   *conf.Directive // proxy_pass and the like; nil for files
	AuthClash *AuthClash

	condition   *condition // of an if
	script      []statement
	rewrites    *regexIndex // of the script, or nil
	tryFiles    *tryFiles
	limitExcept *Scope
	locations   locationTable
}

// Settings are what a scope inherits unless it has its own.
type Settings struct {
	Limiters   [2]Limiter // by LimitKind
	ErrorPages List[*ErrorPage]
	Headers    List[*HeaderRule] // add_header
	SetHeaders []*HeaderRule     // more_set_headers and more_clear_headers, outermost first
	Logs       List[*conf.Directive]
	RealIP     RealIP

	root             *root
	index            List[*complexValue]
	indexAt          *conf.Directive
	access           List[accessRule]
	caches           map[string]cache // by module: "proxy", "fastcgi"
	expires          *HeaderRule
	authRealm        *complexValue
	authBasic        *conf.Directive
	authRequest      *conf.Directive
	authRequestAt    *conf.Directive // also if it is "off"
	authRequestOwner *Scope
	authSets         List[statement]
	satisfyAny       *conf.Directive
	intercepts       []*conf.Directive // proxy_intercept_errors and the like, outermost first
	rewriteCode      *conf.Directive
	referers         List[refererRule]
	whitelist        *condition // Tengine's limit_req_whitelist
	symlinks         *symlinkRule
	maxHeaders       *conf.Directive
	randomIndex      *conf.Directive
	passenger        *conf.Directive
	gzipStatic       string
	brotliStatic     string
	headerInherit    string
	hasPasswords     bool
	internal         bool
	autoindex        bool
	recursiveError   bool
	keepSlashes      bool
}

// A List is a directive that may repeat. nginx inherits it whole, and only
// into a block that has none of its own.
type List[T any] struct {
	Items []T
	Owner *Scope
}

func (l *List[T]) add(owner *Scope, item T) {
	if l.Owner != owner {
		*l = List[T]{Owner: owner}
	}
	l.Items = append(l.Items, item)
}

// All yields the scope and every scope inside it.
func (s *Scope) All() iter.Seq[*Scope] {
	return func(yield func(*Scope) bool) { s.each(yield) }
}

func (s *Scope) each(yield func(*Scope) bool) bool {
	if !yield(s) {
		return false
	}
	for _, child := range s.Children {
		if !child.each(yield) {
			return false
		}
	}
	return true
}

// IsLocation reports whether the scope is a location block.
func (s *Scope) IsLocation() bool { return s.Match.Kind != NoMatch }

// IsInternal reports whether the scope is closed to a client's own request.
func (s *Scope) IsInternal() bool { return s.internal }

// AsksPassword reports whether auth_basic, or an auth_request other than the snippet's, may be in force.
func (s *Scope) AsksPassword() bool {
	return s.AsksOtherService() || s.authBasic != nil && s.hasPasswords
}

// IsLimited reports whether any limit_req or limit_conn applies to the scope.
func (s *Scope) IsLimited() bool {
	return len(s.Limiters[sim.Requests].Items)+len(s.Limiters[sim.Connections].Items) > 0
}

// Limits yields the limit_req and limit_conn that apply to the scope.
func (s *Scope) Limits() iter.Seq[*Limit] {
	return func(yield func(*Limit) bool) {
		for i := range s.Limiters {
			for _, limit := range s.Limiters[i].Items {
				if !yield(limit) {
					return
				}
			}
		}
	}
}

// DirectiveOf returns the name of the directive for a kind of limit. nginx runs them in this order.
func DirectiveOf(kind sim.LimitKind) string { return [...]string{"limit_req", "limit_conn"}[kind] }

// A Limiter is the limit_req or the limit_conn settings of a scope.
type Limiter struct {
	List[*Limit]
	Status     int
	StatusFrom *conf.Directive // nil for nginx's default
	DryRun     bool
}

// A Zone is a limit_req_zone or a limit_conn_zone.
type Zone struct {
	At   *conf.Directive // nil if the zone is defined outside these files
	Kind sim.LimitKind
	Name string
	Size string
	Key  conf.Word
	Rate budget.Rate // 0 if it is not known

	key         *complexValue
	inputs      *keyInputs
	severalKeys bool // Tengine joins the key from several arguments, and Key spans them
}

// A Limit is one limit_req or limit_conn.
type Limit struct {
	At   *conf.Directive
	Zone *Zone
	// Capacity is how many requests an empty zone admits at once: the burst
	// plus one, or the number of connections.
	Capacity int
	// Undelayed is how many requests of the burst pass without waiting.
	Undelayed int
	// Templated is set if a placeholder stands for one of the numbers.
	Templated bool

	forbidAction string // where Tengine sends a refused request
}

// Burst returns the burst of a limit_req.
func (l *Limit) Burst() int { return l.Capacity - 1 }
