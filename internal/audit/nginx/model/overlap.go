package model

import (
	"regexp"
	"regexp/syntax"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
)

// A pattern such as /sitemap*.xml matches too many paths to try. But a server can treat two of them differently only
// through a location, a rewrite, an if or a map that looks at the path. So one path is found for each of those:
// the shortest text that both the pattern and that line match. Lines are taken one at a time, so a path that
// is special only because two of them match it can be missed.

// PathsAmong returns paths that stand for all the matches of some patterns. Each must match whole, in lower case.
func (c *Config) PathsAmong(server *Server, patterns ...string) (paths []string) {
	var wanted []*syntax.Prog
	for _, pattern := range patterns {
		wanted = append(wanted, programOf(&regex{regexKey: regexKey{pattern: "^" + pattern + "$"}}))
	}
	for _, test := range c.pathTests(server) {
		tested := programOf(test)
		for i := 0; tested != nil && i < len(wanted); i++ {
			if path := commonMatch([2]*syntax.Prog{wanted[i], tested}); path != "" && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// pathTests returns a regex for each line that can send some paths another way. A redirect serves nothing, and is left out.
func (c *Config) pathTests(server *Server) (tests []*regex) {
	plain := func(text, end string) *regex {
		return &regex{regexKey: regexKey{pattern: "^" + regexp.QuoteMeta(text) + end}}
	}
	tests = []*regex{plain("/", "")} // for the paths that no line singles out
	for scope := range server.All() {
		switch {
		case scope.Match.regex != nil:
			tests = append(tests, scope.Match.regex)
		case scope.Match.Kind == Prefix, scope.Match.Kind == Exact:
			tests = append(tests, plain(scope.Match.Text, ""))
		case scope.condition != nil && scope.condition.regex != nil:
			tests = append(tests, scope.condition.regex)
		case scope.condition != nil:
			tests = append(tests, plain(scope.condition.operand.text, "$"))
		}
		for _, statement := range scope.script {
			if rewrite, ok := statement.(*rewriteStatement); ok && rewrite.redirect == 0 {
				tests = append(tests, rewrite.regex)
			}
		}
	}
	for _, name := range [...]string{"uri", "document_uri", "request_uri"} {
		if c.variables[name] == nil {
			continue
		}
		for _, value := range c.variables[name].tested {
			if value.regex == nil {
				value.regex = plain(value.text, "$")
			}
			tests = append(tests, value.regex)
		}
	}
	return tests
}

// programOf returns a program that matches each whole text in which the regex finds a match, or nil.
func programOf(re *regex) *syntax.Prog {
	flags := syntax.Perl
	if re.ignoreCase {
		flags |= syntax.FoldCase
	}
	tree, err := pattern.ParseLoosely(re.filledIn(), flags)
	if err != nil {
		return nil
	}
	anything := &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpAnyChar}}}
	whole := &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{anything, tree, anything}}
	program, _ := syntax.Compile(whole.Simplify()) // it has no way to fail
	return program
}

const pathSigns = "abcdefghijklmnopqrstuvwxyz0123456789-_./"

// A pairState is where two programs stand after reading the same text.
type pairState struct {
	at                   [2]uint32
	hasStarted, hasEnded bool
}

// commonMatch runs two programs side by side, breadth first, and returns a text that both accept, or "".
func commonMatch(programs [2]*syntax.Prog) string {
	start := pairState{at: [2]uint32{uint32(programs[0].Start), uint32(programs[1].Start)}}
	texts := map[pairState]string{start: ""}
	for queue := []pairState{start}; len(queue) > 0; queue = queue[1:] {
		state := queue[0]
		first, second := &programs[0].Inst[state.at[0]], &programs[1].Inst[state.at[1]]
		if first.Op == syntax.InstMatch && second.Op == syntax.InstMatch {
			return texts[state]
		}
		successors, read := state.next(first, second)
		for _, next := range successors {
			if _, isKnown := texts[next]; !isKnown {
				texts[next] = texts[state] + read
				queue = append(queue, next)
			}
		}
	}
	return ""
}

// next takes one step: in one program if that reads nothing, and otherwise in both, with a sign that both accept.
func (s pairState) next(first, second *syntax.Inst) (successors []pairState, read string) {
	for side, inst := range [...]*syntax.Inst{first, second} {
		moved, other := s, s
		moved.at[side] = inst.Out
		other.at[side] = inst.Arg
		switch inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			return []pairState{moved, other}, ""
		case syntax.InstCapture, syntax.InstNop:
			return []pairState{moved}, ""
		case syntax.InstEmptyWidth:
			needs := syntax.EmptyOp(inst.Arg)
			if s.hasStarted && needs&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0 {
				return nil, ""
			}
			moved.hasEnded = s.hasEnded || needs&(syntax.EmptyEndText|syntax.EmptyEndLine) != 0
			return []pairState{moved}, ""
		}
	}
	for _, sign := range pathSigns {
		if !s.hasEnded && first.MatchRune(sign) && second.MatchRune(sign) {
			return []pairState{{at: [2]uint32{first.Out, second.Out}, hasStarted: true}}, string(sign)
		}
	}
	return nil, ""
}
