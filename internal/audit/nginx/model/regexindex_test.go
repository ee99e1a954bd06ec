package model

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheIndexKeepsEveryRegexThatMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	join := func(most int, pieces ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	var table locationTable
	var regexes []*regex
	for range 400 {
		pattern := join(4, "^", "$", "/", "a", "ab", "B", `\.`, ".", ".*", "a?", "b+", "(ab)*", "(a|b/)", "(ab|)", "|", "[ab]",
			"(?i)", "(?!a)", "(?<=b)", "a{2}", "b{0,1}", `\w`, `\x61`, `(a)\1`, "(?:/a|/B)", "[Aa]", `\(?=?`, "[(?!a]")
		re := &regex{regexKey: regexKey{pattern, random.IntN(2) == 0}, program: &program{}}
		regexes = append(regexes, re)
		table.regexes = append(table.regexes, &Scope{Match: Match{Kind: Regex, regex: re}})
	}
	table.index = newRegexIndex(regexes)
	leftOut := 0
	for range 300 {
		uri := "/" + join(5, "a", "b", "A", "B", "/", ".", "ab")
		candidates := table.regexesFor(value{text: uri})
		leftOut += len(table.regexes) - len(candidates)
		misses := func(s *Scope) bool { return s.Match.regex.match(uri).groups == nil }
		if !slices.Equal(slices.DeleteFunc(slices.Clone(candidates), misses), slices.DeleteFunc(slices.Clone(table.regexes), misses)) {
			t.Fatalf("the index loses or reorders a location that matches %s", uri)
		}
	}
	if leftOut == 0 {
		t.Error("the index leaves nothing out")
	}
}
