package model

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A value is the text of a variable or of a string with variables in it.
type value struct {
	text  string
	from  sim.Inputs
	doubt *sim.Problem // set if part of the text cannot be known
}

// A variable is one $name. A config may define it in several ways at once.
type variable struct {
	id       int    // counts from 0 in one config
	name     string // in lower case
	written  string
	builtin  *builtin
	mapped   *mapTable
	geo      *geo
	opaque   *sim.Problem // set by code that the model cannot run
	assigned bool         // by set
	captured bool         // by a named group

	// tested holds the values that a map or an if looks for in it.
	tested   []testedValue
	isTested map[testedValue]bool
	// inputs holds the variables that its value may be made from or chosen by.
	inputs []*variable
}

func (c *compiler) variable(name string) *variable {
	lower := strings.ToLower(name)
	if c.variables[lower] == nil {
		c.variables[lower] = &variable{id: len(c.variables), name: lower, written: name, builtin: findBuiltin(lower)}
	}
	return c.variables[lower]
}

func (v *variable) spelling(names []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, v.name) }); i >= 0 {
		return names[i]
	}
	return v.name
}

// opaque marks a variable as set by a directive whose result the model cannot compute.
func (c *compiler) opaque(d *conf.Directive, name, setter string) {
	c.variable(strings.TrimPrefix(name, "$")).opaque = setByModuleProblem(d, name, setter)
}

func setByModuleProblem(d *conf.Directive, name, setter string) *sim.Problem {
	return &sim.Problem{At: d, Reason: message.Sprintf("The variable %s is set by %s, which crawlbrake cannot evaluate.",
		name, setter), Subject: name}
}

// HasVariable reports whether the configuration defines or reads a variable, whose name is in lower case.
func (c *Config) HasVariable(name string) bool { return c.variables[name] != nil }

// MapOf returns the map block that defines $name, or nil.
func (c *Config) MapOf(name string) *conf.Directive {
	if v := c.variables[name]; v != nil && v.mapped != nil {
		return v.mapped.at
	}
	return nil
}

// A complexValue is a string with variables in it, as nginx's source calls it.
type complexValue struct {
	text      string
	parts     []part
	templated bool
}

// A part is literal text, a variable, or the numbered group of a regex.
type part struct {
	literal  string
	variable *variable
	group    int
}

func (c *compiler) complexValue(text string) *complexValue {
	if t := c.templates[text]; t != nil {
		return t
	}
	t := &complexValue{text: text, templated: conf.HasPlaceholder(text)}
	for rest := text; rest != ""; {
		var p part
		p, rest = c.nextPart(rest)
		t.parts = append(t.parts, p)
		// nginx's own names ignore case, so $HOST is no placeholder.
		if len(t.parts) == 1 && rest == "" && p.variable != nil {
			t.templated = false
		}
	}
	c.templates[text] = t
	return t
}

func (c *compiler) nextPart(text string) (p part, rest string) {
	if i := strings.IndexByte(text[1:], '$'); text[0] != '$' {
		if i < 0 {
			return part{literal: text}, ""
		}
		return part{literal: text[:i+1]}, text[i+1:]
	}
	name, braced := strings.CutPrefix(text[1:], "{")
	switch n := nameLength(name); {
	case n == 0:
		return part{literal: "$"}, text[1:]
	case !braced && '1' <= name[0] && name[0] <= '9':
		return part{group: int(name[0] - '0')}, name[1:]
	case braced:
		return part{variable: c.variable(name[:n])}, strings.TrimPrefix(name[n:], "}")
	default:
		return part{variable: c.variable(name[:n])}, name[n:]
	}
}

func nameLength(text string) int {
	n := 0
	for n < len(text) && (text[n] == '_' || '0' <= text[n] && text[n] <= '9' || 'a' <= text[n]|0x20 && text[n]|0x20 <= 'z') {
		n++
	}
	return n
}

func (t *complexValue) variables() (vars []*variable) {
	for _, p := range t.parts {
		if p.variable != nil {
			vars = append(vars, p.variable)
		}
	}
	return vars
}

// only returns the variable that is the whole text, or nil.
func (t *complexValue) only() *variable {
	if len(t.parts) != 1 {
		return nil
	}
	return t.parts[0].variable
}
