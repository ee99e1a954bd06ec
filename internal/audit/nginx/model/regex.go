package model

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

var errRegexTemplated = errtext.New("regex has a placeholder")

type regexKey struct {
	pattern    string
	ignoreCase bool
}

// A regex is a PCRE pattern. It is compiled on first use, since a block list
// may hold thousands.
type regex struct {
	regexKey
	templated bool
	written   string      // the text that it was made from, if that was no regex
	names     []*variable // the variables that its named groups set
	*program
}

// A program holds what is costly to work out for a pattern. The versions of one config share it.
type program struct {
	once     sync.Once
	compiled *pattern.Regex

	exampleOnce  sync.Once
	exampleTexts []string

	requiredOnce sync.Once
	required     []requirement
}

func (c *compiler) regex(pattern string, ignoreCase bool) *regex {
	key := regexKey{pattern, ignoreCase}
	if c.regexes[key] == nil {
		re := &regex{regexKey: key, templated: conf.HasPlaceholder(pattern), program: &program{}}
		if earlier := c.earlier[key]; earlier != nil {
			re.program = earlier.program
		}
		for _, name := range groupNames(pattern) {
			v := c.variable(name)
			v.captured = true
			re.names = append(re.names, v)
		}
		c.regexes[key] = re
	}
	return c.regexes[key]
}

func groupNames(pattern string) (names []string) {
	for _, group := range strings.Split(pattern, "(?")[1:] {
		group = strings.TrimPrefix(group, "P")
		if len(group) > 1 && (group[0] == '<' || group[0] == '\'') {
			if n := nameLength(group[1:]); n > 0 {
				names = append(names, group[1:1+n])
			}
		}
	}
	return names
}

// runnable takes a placeholder to stand for any text.
func (re *regex) runnable() *pattern.Regex {
	re.once.Do(func() {
		re.compiled = pattern.New(strings.Join(conf.SplitPlaceholders(re.pattern), ".*"), re.ignoreCase)
	})
	return re.compiled
}

// A regexResult is the result of one regex on one subject. With err set, it is not
// known whether the regex matches.
type regexResult struct {
	groups []string // nil if it does not match
	named  []string // in the order of regex.names
	err    error
}

func (re *regex) match(subject string) regexResult {
	m, err := re.runnable().Find(subject)
	switch {
	case err != nil:
		return regexResult{err: err}
	case m == nil:
		return regexResult{}
	case re.templated:
		return regexResult{err: errRegexTemplated}
	}
	var result regexResult
	for _, group := range m.Groups() {
		result.groups = append(result.groups, group.String())
	}
	for _, v := range re.names {
		text := ""
		if group := m.GroupByName(v.spelling(re.compiled.GroupNames())); group != nil {
			text = group.String()
		}
		result.named = append(result.named, text)
	}
	return result
}

// String returns the regex, or the text that it was made from.
func (re *regex) String() string { return cmp.Or(re.written, re.pattern) }

// problemKey says why it is not known whether the regex matches.
func (re *regex) problemKey(err error) problemKey {
	switch {
	case errors.Is(err, pattern.ErrTimeout):
		return problemKey{regexTimedOut, re.String()}
	case errors.Is(err, errRegexTemplated):
		return problemKey{hasPlaceholder, re.String()}
	}
	return problemKey{regexInvalid, re.String()}
}

// exec runs a regex as nginx does: a match replaces $1 to $9, and sets the
// variables of its named groups.
func (e *evaluator) exec(re *regex, subject value, at *conf.Directive) bool {
	e.consult(subject, re)
	m := e.session.match(re, subject.text)
	doubt := subject.doubt
	if doubt == nil && m.err != nil {
		doubt = e.session.problems.get(at, re.problemKey(m.err), newProblem)
	}
	if doubt != nil {
		claim := sim.Claim{Kind: sim.RegexMatches, Subject: re.String(), Object: subject.text}
		matches := e.world.Assume(sim.Assumption{Claim: claim, Doubt: doubt})
		if !matches {
			return false
		}
		m = regexResult{groups: make([]string, 10), named: make([]string, len(re.names))}
	}
	if m.groups == nil {
		return false
	}
	e.capture(re, m, value{from: subject.from, doubt: doubt})
	return true
}

func (e *evaluator) capture(re *regex, m regexResult, origin value) {
	e.groups = m.groups
	e.groupOrigin = origin
	for i, v := range re.names {
		origin.text = m.named[i]
		e.store(v, origin)
	}
}
