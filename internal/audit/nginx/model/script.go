package model

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// flow is what follows a statement of the rewrite module.
type flow int

const (
	nextStep flow = iota
	stopScript
	endRequest
)

// A statement is one set, rewrite, return, break or if.
type statement interface {
	// apply returns the next phase along with endRequest.
	apply(r *run) (flow, phase)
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

// runScript reports whether a scope's script answered the request. It jumps over the rewrites that cannot match.
func (r *run) runScript(s *Scope) (next phase, ended bool) {
	uri := r.uri
	positions, isIndexed := s.rewrites.candidates(uri)
	for i := 0; i < len(s.script); i++ {
		if r.uri != uri {
			uri = r.uri
			positions, isIndexed = s.rewrites.candidates(uri)
		}
		if k, isCandidate := slices.BinarySearch(positions, i); isIndexed && !isCandidate {
			r.groups = nil // as after any rewrite that does not match
			if k == len(positions) {
				break
			}
			i = positions[k]
		}
		if result, next := s.script[i].apply(r); result != nextStep {
			return next, result == endRequest
		}
	}
	return nil, false
}

func (r *run) applyAll(script []statement) (flow, phase) {
	for _, s := range script {
		result, next := s.apply(r)
		if result != nextStep {
			return result, next
		}
	}
	return nextStep, nil
}

// present settles whether a directive inside a template's if is rendered. Its
// block's own presence was settled before it was entered.
func (r *run) present(d *conf.Directive) bool {
	if !d.Conditional || r.scope.Block.Conditional {
		return true
	}
	claim := Claim{kind: lineIsRendered, subject: d.String()}
	return r.world.assume(Assumption{Claim: claim, Doubt: r.problem(d, templatedLine, "")})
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

func (s *setStatement) apply(r *run) (flow, phase) {
	v := r.eval(s.value, s.at)
	if s.variable.name == "args" {
		r.args = v
		r.rewritten = true
	} else {
		r.store(s.variable, v)
	}
	r.note(s.at, func() string { return message.Sprintf("The variable $%s is set to %s.", s.variable.written, r.show(v)) })
	return nextStep, nil
}

// An opaqueSet is a directive such as set_by_lua. It runs in order, as set does, and its value cannot be known.
type opaqueSet struct {
	variable *variable
	doubt    *Problem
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

func (s opaqueSet) apply(r *run) (flow, phase) {
	r.store(s.variable, value{doubt: s.doubt})
	return nextStep, nil
}

type breakStatement struct{ at *conf.Directive }

func (s breakStatement) apply(r *run) (flow, phase) {
	r.note(s.at, message.New("break stops the rewrite directives."))
	if r.uriChanged {
		r.uriChanged = false
		r.brokeOut = true
	}
	return stopScript, nil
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
	c.hide(s, Problem{At: d, Reason: message.Sprintf("The status code of this return cannot be read.")})
	return nil
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "$scheme")
}

func (s *returnStatement) apply(r *run) (flow, phase) {
	if !r.present(s.at) {
		return nextStep, nil
	}
	r.note(s.at, func() string {
		return message.Sprintf("return %v answers here, before the limits run.", message.Code(s.status))
	})
	returned := r.eval(s.text, s.at)
	text := returned.text
	switch {
	case isRedirect(s.status):
		r.answer.LocationIsGuess = returned.doubt != nil
		return endRequest, r.redirect(s.status, text, s.at)
	case s.status >= http.StatusBadRequest && s.text.text == "":
		return endRequest, r.fail(s.status, s.at)
	}
	if r.errorStatus == 0 {
		r.answer.Cause = s.at
	}
	return endRequest, r.send(s.status, Text, text)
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

func (s *rewriteStatement) apply(r *run) (flow, phase) {
	applies := r.exec(s.regex, r.uri, s.at) && r.present(s.at)
	if !applies {
		r.groups = nil
		return nextStep, nil
	}
	uri, args := r.eval(s.uri, s.at), value{}
	if s.args != nil {
		args = r.evalQuery(s.args, s.at)
	}
	if s.keepsArgs && r.args.text != "" {
		if s.args != nil {
			args.text += "&"
		}
		args.text += r.args.text
	}
	r.internal = true
	r.uriChanged = s.flag != "break"
	r.rewritten = true
	if s.redirect != 0 {
		target := strings.TrimSuffix(uri.text+"?"+args.text, "?")
		r.note(s.at, func() string {
			return message.Sprintf("rewrite redirects the client to %s, before the limits run.", target)
		})
		r.answer.LocationIsGuess = uri.doubt != nil
		return endRequest, r.redirect(s.redirect, target, s.at)
	}
	r.uri = uri
	r.args = args
	if uri.text == "" && uri.doubt == nil {
		r.note(s.at, message.New("The rewritten URI is empty, so the status is 500."))
		return endRequest, r.fail(http.StatusInternalServerError, s.at)
	}
	r.note(s.at, func() string { return message.Sprintf("rewrite changes the URI to %s.", uri.text) })
	r.brokeOut = r.brokeOut || s.flag == "break"
	if s.flag == "" {
		return nextStep, nil
	}
	return stopScript, nil
}

// evalQuery fills in the query of a rewrite. If the client's path had escapes or a plus, nginx escapes $1 to $9 again.
func (r *run) evalQuery(query *complexValue, at *conf.Directive) value {
	if path, _, _ := strings.Cut(r.Target, "?"); !strings.ContainsAny(path, "%+") {
		return r.eval(query, at)
	}
	plain := r.groups
	r.groups = nil
	for _, group := range plain {
		r.groups = append(r.groups, escapeArgument(group))
	}
	result := r.eval(query, at)
	r.groups = plain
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
