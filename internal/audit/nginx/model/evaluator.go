package model

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// An evaluator holds the variables of one request, and works out strings, regexes and conditions from them.
// nginx computes a variable when it is first read, so the evaluator looks at the route and
// the answer as they are at that moment. It changes neither.
type evaluator struct {
	*inquiry
	route  *routing
	answer *Answer

	captures
	bound           []binding
	reads           int
	reading         []*variable  // the maps whose lookup is under way
	upstreamHeaders []sim.Header // of an auth_request's answer, while auth_request_set reads them
}

// captures are $1 to $9.
type captures struct {
	groups      []string
	groupOrigin value
}

// maxValueBytes stops variables that double each other from filling memory.
const maxValueBytes = 1 << 17

// eval fills in a complexValue that is written at a directive.
func (e *evaluator) eval(t *complexValue, at *conf.Directive) value {
	var result value
	for _, p := range t.parts {
		v := value{text: p.literal}
		switch {
		case p.variable != nil:
			v = e.read(p.variable, at)
		case p.group > 0 && p.group < len(e.groups):
			v = e.groupOrigin
			v.text = e.groups[p.group]
		}
		result.text += v.text
		result.from |= v.from
		if result.doubt == nil {
			result.doubt = v.doubt
		}
		if len(result.text) > maxValueBytes {
			return value{doubt: e.session.problem(at, valueTooLong, t.text)}
		}
	}
	if t.templated {
		result.text = t.text
		result.doubt = e.session.problem(at, hasPlaceholder, t.text)
	}
	return result
}

type binding struct {
	variable *variable
	value
}

// bindingOf returns the value that the request has given a variable, or nil.
func (e *evaluator) bindingOf(v *variable) *binding {
	// The position may be left from an earlier request.
	if i := e.session.boundAt[v.id]; i < len(e.bound) && e.bound[i].variable == v {
		return &e.bound[i]
	}
	return nil
}

func (e *evaluator) store(v *variable, val value) {
	if b := e.bindingOf(v); b != nil {
		b.value = val
		return
	}
	e.session.boundAt[v.id] = len(e.bound)
	e.bound = append(e.bound, binding{v, val})
}

// Variables returns the text of each variable that the world's last request has set, or has read and kept.
func (w *World) Variables() map[string]string {
	texts := map[string]string{}
	for _, b := range w.session.run.vars.bound {
		texts[b.variable.name] = b.text
	}
	return texts
}

// maxReads bounds the work of one request, since maps can refer to each other.
const maxReads = 20_000

// read gives a variable's value. Most are computed on first use and then kept
// for the whole request, internal redirects included.
func (e *evaluator) read(v *variable, at *conf.Directive) value {
	if code := e.route.scope.rewriteCode; code != nil && v.assigned && v.mapped == nil && maySet(code, v) {
		return value{doubt: e.session.problem(code, setByLua, v.written)}
	}
	if v.opaque != nil {
		return value{doubt: v.opaque}
	}
	if b := e.bindingOf(v); b != nil {
		return b.value
	}
	e.reads++
	if e.reads > maxReads || slices.Contains(e.reading, v) {
		return value{doubt: e.session.problem(at, circularVariable, v.written)}
	}
	var result value
	keep := true
	switch {
	case v.mapped != nil:
		e.reading = append(e.reading, v)
		result = e.lookUp(v)
		keep = !v.mapped.volatile
		e.reading = e.reading[:len(e.reading)-1]
	case v.geo != nil:
		result = e.locate(v)
		keep = !v.geo.volatile
	case v.builtin != nil:
		result = v.builtin.get(e, v, at)
		keep = v.builtin.kept
	case v.assigned, v.captured:
	default:
		result.doubt = e.session.problem(at, undefinedVariable, v.written)
	}
	if keep {
		e.store(v, result)
	}
	return result
}

// maySet reports whether Lua code could assign a variable. Code that is in
// another file, or loads one, could assign any.
func maySet(code *conf.Directive, v *variable) bool {
	text := strings.ToLower(code.File.Text[code.End:code.Stop])
	return strings.HasSuffix(code.Name(), "_file") || strings.Contains(text, "require") || strings.Contains(text, v.name)
}
