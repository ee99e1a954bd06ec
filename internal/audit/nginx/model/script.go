package model

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A rewriteStage is the rewrite module. It changes the route's URI and query, and enters an if that holds.
type rewriteStage struct {
	*inquiry
	vars  *evaluator
	route *routing
}

// A statement is one set, rewrite, return, break or if.
type statement interface {
	apply(w rewriteStage) outcome
}

func (c *compiler) scriptDirective(s *Scope, d *conf.Directive, name string) bool {
	var compiled statement
	switch name {
	case "set":
		compiled = c.set(s, d)
	case "rewrite":
		compiled = c.rewrite(d)
	case "return":
		compiled = c.returnStatement(s, d)
	case "break":
		compiled = breakStatement{d}
	default:
		return false
	}
	if s == c.HTTP {
		c.misplaced(s, d)
	} else if compiled != nil {
		s.script = append(s.script, compiled)
	}
	return true
}

// runScript applies a scope's script. It jumps over the rewrites that cannot match.
func (w rewriteStage) runScript(s *Scope) outcome {
	uri := w.route.uri
	positions, isIndexed := s.rewrites.candidates(uri)
	for i := 0; i < len(s.script); i++ {
		if w.route.uri != uri {
			uri = w.route.uri
			positions, isIndexed = s.rewrites.candidates(uri)
		}
		if k, isCandidate := slices.BinarySearch(positions, i); isIndexed && !isCandidate {
			w.vars.groups = nil // as after any rewrite that does not match
			if k == len(positions) {
				break
			}
			i = positions[k]
		}
		if result := s.script[i].apply(w); result.action != goOn {
			return result
		}
	}
	return outcome{}
}

func (w rewriteStage) applyAll(script []statement) outcome {
	for _, s := range script {
		if result := s.apply(w); result.action != goOn {
			return result
		}
	}
	return outcome{}
}

type setStatement struct {
	at       *conf.Directive
	variable *variable
	value    *complexValue
}

func (c *compiler) set(s *Scope, d *conf.Directive) statement {
	set := &setStatement{d, c.variable(strings.TrimPrefix(d.Arg(0), "$")), c.complexValue(d.Arg(1))}
	v := set.variable
	v.assigned = true
	v.addInputs(set.value.variables())
	if s.condition != nil {
		v.addInputs(s.condition.subject.variables())
		s.condition.noteTest(v)
	}
	return set
}

func (s *setStatement) apply(w rewriteStage) outcome {
	v := w.vars.eval(s.value, s.at)
	if s.variable.name == "args" {
		w.route.args = v
		w.route.rewritten = true
	} else {
		w.vars.store(s.variable, v)
	}
	w.note(s.at, func() string {
		return message.Sprintf("The variable $%s is set to %s.", s.variable.written, w.request.show(v))
	})
	return outcome{}
}

// An opaqueSet is a directive such as set_by_lua. It runs in order, as set does, and its value cannot be known.
type opaqueSet struct {
	variable *variable
	doubt    *sim.Problem
}

// setByModule takes a directive that sets the variable in its first argument.
func (c *compiler) setByModule(s *Scope, d *conf.Directive, name string) {
	if s == c.HTTP || !strings.HasPrefix(name, "set_") {
		c.opaque(d, d.Arg(0), name)
		return
	}
	v := c.variable(strings.TrimPrefix(d.Arg(0), "$"))
	v.assigned = true
	s.script = append(s.script, opaqueSet{v, setByModuleProblem(d, d.Arg(0), name)})
}

func (s opaqueSet) apply(w rewriteStage) outcome {
	w.vars.store(s.variable, value{doubt: s.doubt})
	return outcome{}
}

type breakStatement struct{ at *conf.Directive }

func (s breakStatement) apply(w rewriteStage) outcome {
	w.note(s.at, message.New("break stops the rewrite directives."))
	if w.route.uriChanged {
		w.route.uriChanged = false
		w.route.brokeOut = true
	}
	return outcome{action: stopScript}
}

type returnStatement struct {
	at     *conf.Directive
	status int
	text   *complexValue
}

func (c *compiler) returnStatement(s *Scope, d *conf.Directive) statement {
	status, err := strconv.Atoi(d.Arg(0))
	switch {
	case err == nil:
		return &returnStatement{d, status, c.complexValue(d.Arg(1))}
	case isURL(d.Arg(0)):
		return &returnStatement{d, http.StatusFound, c.complexValue(d.Arg(0))}
	}
	c.hide(s, sim.Problem{At: d, Reason: message.Sprintf("The status code of this return cannot be read.")})
	return nil
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "$scheme")
}

func (s *returnStatement) apply(w rewriteStage) outcome {
	if !w.present(s.at, w.route.scope) {
		return outcome{}
	}
	w.note(s.at, func() string {
		return message.Sprintf("return %v answers here, before the limits run.", message.Code(s.status))
	})
	returned := w.vars.eval(s.text, s.at)
	switch {
	case isRedirect(s.status):
		return redirects(s.status, returned, s.at)
	case s.status >= http.StatusBadRequest && s.text.text == "":
		return fails(s.status, s.at)
	}
	return outcome{action: sendBody, status: s.status, source: sim.Text, text: returned, at: s.at}
}

type rewriteStatement struct {
	at        *conf.Directive
	regex     *regex
	uri, args *complexValue // args is nil if the replacement has no query
	keepsArgs bool
	flag      string
	redirect  int
}

func (c *compiler) rewrite(d *conf.Directive) statement {
	replacement, dropsArgs := strings.CutSuffix(d.Arg(1), "?")
	s := &rewriteStatement{at: d, regex: c.regex(d.Arg(0), false), keepsArgs: !dropsArgs, flag: d.Arg(2)}
	switch {
	case s.flag == "permanent":
		s.redirect = http.StatusMovedPermanently
	case s.flag == "redirect", isURL(replacement):
		s.redirect = http.StatusFound
	}
	uri, args, hasArgs := strings.Cut(replacement, "?")
	s.uri = c.complexValue(uri)
	if hasArgs {
		s.args = c.complexValue(args)
	}
	return s
}

func (s *rewriteStatement) apply(w rewriteStage) outcome {
	applies := w.vars.exec(s.regex, w.route.uri, s.at) && w.present(s.at, w.route.scope)
	if !applies {
		w.vars.groups = nil
		return outcome{}
	}
	uri, args := w.vars.eval(s.uri, s.at), value{}
	if s.args != nil {
		args = w.vars.evalQuery(s.args, s.at)
	}
	if s.keepsArgs && w.route.args.text != "" {
		if s.args != nil {
			args.text += "&"
		}
		args.text += w.route.args.text
	}
	w.route.internal = true
	w.route.uriChanged = s.flag != "break"
	w.route.rewritten = true
	if s.redirect != 0 {
		target := strings.TrimSuffix(uri.text+"?"+args.text, "?")
		w.note(s.at, func() string {
			return message.Sprintf("rewrite redirects the client to %s, before the limits run.", target)
		})
		return redirects(s.redirect, value{text: target, doubt: uri.doubt}, s.at)
	}
	w.route.uri = uri
	w.route.args = args
	if uri.text == "" && uri.doubt == nil {
		w.note(s.at, message.New("The rewritten URI is empty, so the status is 500."))
		return fails(http.StatusInternalServerError, s.at)
	}
	w.note(s.at, func() string { return message.Sprintf("rewrite changes the URI to %s.", uri.text) })
	w.route.brokeOut = w.route.brokeOut || s.flag == "break"
	if s.flag == "" {
		return outcome{}
	}
	return outcome{action: stopScript}
}

// evalQuery fills in the query of a rewrite. If the client's path had escapes or a plus, nginx escapes $1 to $9 again.
func (e *evaluator) evalQuery(query *complexValue, at *conf.Directive) value {
	if path, _, _ := strings.Cut(e.request.Target, "?"); !strings.ContainsAny(path, "%+") {
		return e.eval(query, at)
	}
	plain := e.groups
	e.groups = nil
	for _, group := range plain {
		e.groups = append(e.groups, escapeArgument(group))
	}
	result := e.eval(query, at)
	e.groups = plain
	return result
}

func escapeArgument(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"#%&+;<>?\\^`{|}", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// matchesEveryPath holds the usual ways to write a rewrite for all requests.
var matchesEveryPath = regexp.MustCompile(`^\^?/?(?:(?:\.\*|\(\.\*\))\$?)?$`)

// ReachesLimits reports whether a request can be in the scope when the limits
// run. It cannot if a return or a redirect always comes first.
func (s *Scope) ReachesLimits() bool {
	if s.condition != nil && s.Parent == s.Server.Scope {
		return false
	}
	always := func(script []statement) bool {
		for _, statement := range script {
			switch statement := statement.(type) {
			case *returnStatement:
				return true
			case ifStatement:
				if slices.ContainsFunc(statement.body.script, mayStop) {
					return false
				}
			case *rewriteStatement:
				if statement.redirect != 0 && matchesEveryPath.MatchString(statement.regex.pattern) {
					return true
				}
				if mayStop(statement) {
					return false
				}
			default:
				if mayStop(statement) {
					return false
				}
			}
		}
		return false
	}
	return !always(s.Server.script) && !always(s.script)
}

// mayStop reports whether a statement can end a script without answering the request.
func mayStop(s statement) bool {
	rewrite, isRewrite := s.(*rewriteStatement)
	_, isBreak := s.(breakStatement)
	return isBreak || isRewrite && rewrite.redirect == 0 && rewrite.flag != ""
}
