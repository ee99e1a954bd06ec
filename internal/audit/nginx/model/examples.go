package model

import (
	"slices"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
)

// maxTestedPerResult is how many of a map's keys with one result are tried.
const maxTestedPerResult = 4

// A testedValue is a value that a map or an if looks for.
type testedValue struct {
	text    string
	regex   *regex
	decides *variable
}

func (p testedValue) examples() []string {
	if p.regex != nil {
		return p.regex.examples()
	}
	return []string{p.text}
}

func (t *complexValue) noteTest(p testedValue) {
	for _, v := range t.variables() {
		if !v.isTested[p] {
			if v.isTested == nil {
				v.isTested = map[testedValue]bool{}
			}
			v.isTested[p] = true
			v.tested = append(v.tested, p)
		}
	}
}

func (cond *condition) testedValue(decides *variable) testedValue {
	if cond.regex != nil {
		return testedValue{regex: cond.regex, decides: decides}
	}
	return testedValue{text: cond.operand.text, decides: decides}
}

func (cond *condition) noteTest(decides *variable) { cond.subject.noteTest(cond.testedValue(decides)) }

func (v *variable) addInputs(inputs []*variable) {
	for _, input := range inputs {
		if !slices.Contains(v.inputs, input) {
			v.inputs = append(v.inputs, input)
		}
	}
}

// A KeyInput is one of nginx's own variables that a zone's key may depend on.
type KeyInput struct {
	Name     string
	Examples []string // values that the config looks for in it on the way to the key
}

type keyInputs struct {
	once sync.Once
	all  []KeyInput
}

// KeyInputs returns what the zone's key may be made from, or chosen by.
func (z *Zone) KeyInputs() []KeyInput {
	if z.key == nil {
		return nil
	}
	z.inputs.once.Do(func() { z.inputs.all = z.key.inputs() })
	return z.inputs.all
}

// PredicateInputs returns what the variable of a predicate location may be made from, or chosen by.
func (s *Scope) PredicateInputs() []KeyInput {
	if s.Match.Kind != Predicate {
		return nil
	}
	return s.Match.predicate.subject.inputs()
}

// KeyReads reports whether the zone's key may depend on a variable.
func (z *Zone) KeyReads(name string) bool {
	hasName := func(v *variable) bool { return strings.EqualFold(v.name, name) }
	return z.key != nil && slices.ContainsFunc(withInputs(z.key.variables()), hasName)
}

// withInputs adds all that some variables may be made from, or chosen by.
func withInputs(reached []*variable) []*variable {
	for i := 0; i < len(reached); i++ {
		for _, input := range reached[i].inputs {
			if !slices.Contains(reached, input) {
				reached = append(reached, input)
			}
		}
	}
	return reached
}

func (t *complexValue) inputs() (inputs []KeyInput) {
	reached := withInputs(t.variables())
	for _, v := range reached {
		if v.builtin == nil {
			continue
		}
		input := KeyInput{Name: v.name}
		for _, p := range v.tested {
			if slices.Contains(reached, p.decides) {
				input.Examples = append(input.Examples, p.examples()...)
			}
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// TestedHosts returns the host names that some map or if looks for.
func (c *Config) TestedHosts() (hosts []string) {
	for _, name := range [...]string{"host", "http_host"} {
		if v := c.variables[name]; v != nil {
			for _, p := range v.tested {
				hosts = append(hosts, p.examples()...)
			}
		}
	}
	return hosts
}

// ExampleHosts returns a host name for each of the server's names.
func (s *Server) ExampleHosts() (hosts []string) {
	for _, re := range s.regexNames {
		hosts = append(hosts, re.examples()...)
	}
	var plain []string
	for _, name := range s.Names {
		if !strings.HasPrefix(name, "~") {
			plain = append(plain, strings.TrimPrefix(strings.ReplaceAll(name, "*", "any"), "."))
		}
	}
	return append(plain, hosts...)
}

// ExamplePaths returns text that the scope's own location, ifs and rewrites
// look for in a path. A regex may give only a part of one.
func (s *Scope) ExamplePaths() (paths []string) {
	switch {
	case s.IsHidden():
	case s.Match.regex != nil:
		paths = slices.Clone(s.Match.regex.examples())
	case s.Match.Kind == Prefix, s.Match.Kind == Exact:
		paths = []string{s.Match.Text}
	case s.condition != nil:
		if v := s.condition.subject.only(); v != nil && (v.name == "uri" || v.name == "request_uri") {
			paths = s.condition.testedValue(nil).examples()
		}
	}
	for _, statement := range s.script {
		if rewrite, ok := statement.(*rewriteStatement); ok && rewrite.redirect == 0 {
			paths = append(paths, rewrite.regex.examples()...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == questionURI })
}

// examples returns short texts that the regex is likely to match.
func (re *regex) examples() []string {
	re.exampleOnce.Do(func() { re.exampleTexts = pattern.Examples(re.filledIn()) })
	return re.exampleTexts
}

// filledIn returns the pattern with a letter for each placeholder.
func (re *regex) filledIn() string { return strings.Join(conf.SplitPlaceholders(re.pattern), "x") }
