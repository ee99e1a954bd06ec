package model

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

type compiler struct {
	*Config
	zones      map[string]*Zone
	cacheZones map[string]*conf.Directive
	settings   map[scopeSetting]*conf.Directive
	limits     []*Limit
	templates  map[string]*complexValue
	earlier    map[regexKey]*regex // the regexes of the config before an edit
	invalid    map[*conf.Directive]bool
	dialect    func() dialect
	hidden     bool // directives of the http block may be missing
}

// Compile builds the model of a configuration.
func Compile(source *conf.Config) *Config { return compile(source, nil) }

// Recompile builds the model of the same configuration after some edits.
func (c *Config) Recompile(source *conf.Config) *Config { return compile(source, c.regexes) }

func compile(source *conf.Config, earlier map[regexKey]*regex) *Config {
	c := &compiler{
		Config:     &Config{Source: source, Formats: map[string]*conf.Directive{}, variables: map[string]*variable{}},
		zones:      map[string]*Zone{},
		cacheZones: map[string]*conf.Directive{},
		settings:   map[scopeSetting]*conf.Directive{},
		templates:  map[string]*complexValue{},
		earlier:    earlier,
		invalid:    map[*conf.Directive]bool{},
		dialect:    sync.OnceValue(func() dialect { return dialectOf(source) }),
	}
	c.regexes = map[regexKey]*regex{}
	c.HTTP = &Scope{}
	c.HTTP.Limiters = [2]Limiter{{Status: 503}, {Status: 503}}
	c.HTTP.root = &root{path: c.complexValue("html")}
	c.HTTP.index.add(nil, c.complexValue("index.html"))

	var block []*conf.Directive
	for _, file := range source.Roots {
		block = append(block, c.httpLevel(file)...)
		c.noteForeignIncludes(file)
	}
	hasServerLines := conf.Holds(conf.Expand(block), "location", "limit_req", "limit_conn")
	if c.IsFragment() && hasServerLines && !conf.Holds(conf.Expand(block), "server") {
		c.snippet(block)
	} else {
		c.fill(c.HTTP, block)
	}
	c.readUpstreams(block)
	c.checkZones()
	c.indexServers()
	return c.Config
}

// noteForeignIncludes covers the includes that no request reaches too, since nginx would not start with such a file anywhere.
func (c *compiler) noteForeignIncludes(file *conf.File) {
	for d := range conf.Walk(file.Directives) {
		if d.Unread != nil && d.Unread.Cause == conf.NotConfig {
			c.Unrendered = append(c.Unrendered, *unreadInclude(d))
		}
	}
}

// httpLevel returns the directives of a file that belong to the http block.
func (c *compiler) httpLevel(file *conf.File) (block []*conf.Directive) {
	if !conf.Holds(conf.Expand(file.Directives), "http", "events", "stream", "mail") {
		return file.Directives
	}
	for d := range conf.Expand(file.Directives) {
		switch name := d.Name(); {
		case name == "http":
			c.HTTP.Block = d
			block = append(block, d.Block...)
		case d.InMacro:
		case name == "server" && d.HasBlock:
			c.Strays = append(c.Strays, sim.Problem{
				At:     d,
				Reason: message.Sprintf("This server block stands outside the http block, so it was not checked."),
				Advice: message.Sprintf("Move it into the http block. If it comes from another file, give that file on its own."),
			})
		case strings.HasPrefix(name, "limit_req"), strings.HasPrefix(name, "limit_conn"):
			c.refuse(d, message.Sprintf("%s is not allowed outside the http block.", name))
		}
	}
	return block
}

// snippet compiles lines that are meant to be included in a server block.
func (c *compiler) snippet(block []*conf.Directive) {
	var outer, inner []*conf.Directive
	for _, d := range block {
		if slices.Contains([]string{"limit_req_zone", "limit_conn_zone", "map", "geo", "log_format"}, d.Name()) {
			outer = append(outer, d)
		} else {
			inner = append(inner, d)
		}
	}
	c.fill(c.HTTP, outer)
	first := inner[0]
	word := conf.Word{Text: "server", Start: first.Start, End: first.Start}
	server := c.child(c.HTTP, &conf.Directive{Word: word, File: first.File, Line: first.Line})
	c.hide(server, sim.Problem{At: first, Cause: partOfConfig,
		Reason: message.Sprintf("This file is a snippet, and the server block that " +
			"includes it is not in these files.")})
	c.newServer(server)
	c.fill(server, inner)
}

func (c *compiler) child(parent *Scope, block *conf.Directive) *Scope {
	s := &Scope{Block: block, Parent: parent, Server: parent.Server, Settings: parent.Settings}
	parent.Children = append(parent.Children, s)
	return s
}

// fill compiles a block. Inner blocks come last, because they inherit
// settings that may be written below them.
func (c *compiler) fill(s *Scope, block []*conf.Directive) {
	for d := range conf.Expand(block) {
		changesAnswers := c.directive(s, d, d.Name())
		if changesAnswers && d.Conditional && (s.Block == nil || !s.Block.Conditional) {
			c.hide(s, sim.Problem{At: d, Reason: message.Sprintf("The template decides which lines of %s are present. "+
				"All lines were read as if they are present.", d.File.Path)})
		}
	}
	s.inheritHeaders()
	s.indexRegexes()
	for _, child := range s.Children {
		child.Settings = s.Settings
		c.fill(child, child.Block.Block)
	}
}

// directive compiles one directive, and reports whether it can change an answer.
func (c *compiler) directive(s *Scope, d *conf.Directive, name string) bool {
	switch {
	case name == "include":
		if d.Unread != nil && !harmlessInclude.MatchString(path.Base(d.Arg(0))) {
			c.hide(s, *unreadInclude(d))
		}
		return false
	case conf.HasPlaceholder(d.Text):
		c.hide(s, sim.Problem{At: d, Reason: message.Sprintf("The template puts directives in place of %s.",
			strings.Join(strings.Fields(d.Text), " "))})
		return false
	case d.HasOddName():
		// One unknown stands for a run of such lines, since a table of addresses may have a million.
		if n := len(s.Gaps); n == 0 || DirectiveAt(s.Gaps[n-1].At).File != d.File || !DirectiveAt(s.Gaps[n-1].At).HasOddName() {
			c.hide(s, sim.Problem{At: d, Reason: message.Sprintf("The file %s has lines that are not nginx directives.", d.File.Path),
				Advice: conf.ForeignRemedy()})
		}
		return false
	case d.InMacro && !slices.Contains(httpBlocks, name):
		c.hide(s, sim.Problem{At: d, Reason: message.Sprintf("The template %s has lines in a macro, so it is not known where they apply.",
			d.File.Path), Advice: conf.TemplateRemedy()})
		return false
	}
	if d.HasBlock {
		known := c.block(s, d, name)
		if known {
			return name == "location" || name == "if"
		}
	}
	if s.Server != nil && s == s.Server.Scope {
		known := c.serverDirective(s.Server, d, name)
		if known {
			return false
		}
	}
	noted := c.otherDirective(s, d, name)
	changesAnswers := c.limiterDirective(s, d, name) || c.scriptDirective(s, d, name) || c.accessDirective(s, d, name) ||
		c.contentDirective(s, d, name) || c.responseDirective(s, d, name)
	if !noted && !changesAnswers {
		c.unevaluated(s, d, name)
	}
	return changesAnswers
}

// httpBlocks can stand only in the http block, so they mean the same wherever a macro is called.
var httpBlocks = []string{"server", "map", "geo", "upstream", "limit_req_zone", "limit_conn_zone"}

// harmlessInclude matches the stock files that hold no limit and no routing.
var harmlessInclude = regexp.MustCompile(`^(?:mime\.types|(?:fastcgi|uwsgi|scgi|proxy)_params|fastcgi\.conf` +
	`|koi-utf|koi-win|win-utf|options-ssl-nginx\.conf|snakeoil\.conf)$`)

func (c *compiler) block(s *Scope, d *conf.Directive, name string) bool {
	switch name {
	case "server":
		if s != c.HTTP {
			c.misplaced(s, d)
			break
		}
		c.newServer(c.child(s, d))
	case "location", "if", "limit_except":
		switch {
		case s == c.HTTP:
			c.misplaced(s, d)
		case name == "location":
			c.location(s, c.child(s, d))
		case name == "if":
			c.ifBlock(s, c.child(s, d))
		default:
			s.limitExcept = c.child(s, d)
		}
	case "map":
		c.mapBlock(d)
	case "geo":
		c.geoBlock(d)
	case "split_clients":
		c.opaque(d, d.Arg(1), name)
	case "geoip2":
		c.geoIP2Block(d)
	default:
		return false
	}
	return true
}

// requestCode runs on each request, and may answer it.
var requestCode = regexp.MustCompile(
	`^(?:(?:server_rewrite|rewrite|access|header_filter)_by_lua(?:_block|_file)?|js_access|js_header_filter)$`)

// otherDirective notes what logs a request, what acts on it unseen, and what takes a zone's name.
// It reports whether the directive is one of these.
func (c *compiler) otherDirective(s *Scope, d *conf.Directive, name string) bool {
	switch {
	case name == "log_format":
		c.Formats[d.Arg(0)] = d
	case name == "access_log":
		s.Logs.add(s, d)
	case strings.HasSuffix(name, "_cache_path"):
		c.noteSharedMemory(d, "keys_zone=")
	case name == "ssl_session_cache":
		c.noteSharedMemory(d, "shared:")
	case strings.HasPrefix(name, "set_by_lua"):
		c.setByModule(s, d, name)
	case name == "perl_set", name == "js_set", name == "js_var":
		c.opaque(d, d.Arg(0), name)
	case name == "max_headers":
		c.maxHeaders(s, d)
	case name == "limit_req_whitelist":
		s.whitelist = c.whitelist(d)
	case name == "auth_request_set":
		c.authRequestSet(s, d)
	case strings.HasSuffix(name, "_intercept_errors"):
		s.intercepts = append(slices.Clip(s.intercepts), d)
	case (strings.Contains(name, "_by_lua") || strings.HasPrefix(name, "js_")) && requestCode.MatchString(name):
		s.Gaps = append(s.Gaps, Gap{Problem: sim.Problem{At: d, Reason: sayHiddenCode(name)}})
		if strings.Contains(name, "rewrite") {
			s.rewriteCode = d
		}
	default:
		return false
	}
	return true
}

func (c *compiler) hide(s *Scope, problem sim.Problem) {
	s.Gaps = append(s.Gaps, Gap{problem, HiddenConfig})
	c.hidden = c.hidden || s == c.HTTP
}

func (c *compiler) misplaced(s *Scope, d *conf.Directive) {
	s.Gaps = append(s.Gaps, Gap{sim.Problem{At: d, Cause: partOfConfig,
		Reason: message.Sprintf("nginx does not allow %s here and would not "+
			"start, so the real config must be different.", d.Name())}, Misplaced})
}

// refuse records a limiter line that nginx would not take.
func (c *compiler) refuse(d *conf.Directive, reason string) {
	c.refuseText(d, strings.Join(arguments(d, 0), " "), reason)
}

// refuseText is refuse for a fault that lies in a part of the line. Only literal text proves that the line is invalid.
func (c *compiler) refuseText(d *conf.Directive, text, reason string) {
	switch {
	case c.invalid[d]:
	case isLiteral(text):
		c.Invalid = append(c.Invalid, sim.Problem{At: d, Reason: reason})
	default:
		c.Unrendered = append(c.Unrendered, sim.Problem{At: d, Reason: message.Sprintf(`The line "%s" seems to hold a placeholder. `+
			`If it does not, nginx refuses the line.`, d.String()), Advice: conf.TemplateRemedy()})
	}
	c.invalid[d] = true
}

func isOn(d *conf.Directive) bool  { return strings.EqualFold(d.Arg(0), "on") }
func isOff(d *conf.Directive) bool { return strings.EqualFold(d.Arg(0), "off") }

// ifOn returns a directive that is on, or else nil.
func ifOn(d *conf.Directive) *conf.Directive {
	if isOn(d) {
		return d
	}
	return nil
}

// arguments returns the texts of a directive's arguments, from index first.
func arguments(d *conf.Directive, first int) []string {
	var texts []string
	for i := first; i < len(d.Args); i++ {
		texts = append(texts, d.Arg(i))
	}
	return texts
}

func sayHiddenCode(directive string) string {
	return message.Sprintf("%s can refuse or change a request by rules that the config does not show.", directive)
}
