package pattern

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
)

// maxExamples is how many alternatives of one regex are tried.
const maxExamples = 8

var (
	lookaround = regexp.MustCompile(`\(\?<?[!=](?:[^()\\]|\\.|\([^()]*\))*\)`)
	possessive = regexp.MustCompile(`([*+?}])\+`)
)

// Examples returns short texts that a regex is likely to match.
//
// A line with a regex is only tried if some request matches it. So the regex's syntax tree is walked, and each
// part gives its plainest text. Lookarounds are left out, so an example may not match, and then stands for some other line.
func Examples(text string) []string {
	tree, err := ParseLoosely(text, syntax.Perl)
	if err != nil {
		return nil
	}
	return expand(tree)
}

// ParseLoosely leaves out the parts of PCRE's syntax that Go lacks, which an example can do without.
func ParseLoosely(text string, flags syntax.Flags) (*syntax.Regexp, error) {
	if tree, err := syntax.Parse(text, flags); err == nil {
		return tree, nil
	}
	text = possessive.ReplaceAllString(lookaround.ReplaceAllString(text, ""), "$1")
	return syntax.Parse(strings.ReplaceAll(text, "(?>", "(?:"), flags)
}

func expand(re *syntax.Regexp) (texts []string) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return []string{strings.ToLower(string(re.Rune))}
		}
		return []string{string(re.Rune)}
	case syntax.OpCharClass:
		return []string{string(plainRune(re.Rune))}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{"."} // usually a dot that was left unescaped
	case syntax.OpCapture:
		return expand(re.Sub[0])
	case syntax.OpPlus, syntax.OpRepeat:
		if op := re.Sub[0].Op; op == syntax.OpAnyChar || op == syntax.OpAnyCharNotNL {
			return []string{strings.Repeat("a", max(re.Min, 1))}
		}
		for _, text := range expand(re.Sub[0]) {
			texts = append(texts, strings.Repeat(text, max(re.Min, 1)))
		}
		return texts
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			texts = append(texts, expand(sub)...)
		}
		return texts[:min(len(texts), maxExamples)]
	case syntax.OpConcat:
		return expandSequence(re.Sub)
	}
	return []string{""}
}

// expandSequence uses each alternative of each part once, not in every combination.
func expandSequence(parts []*syntax.Regexp) []string {
	texts := []string{""}
	for _, part := range parts {
		endings := expand(part)
		if endsInLetter(texts[0]) && takesDigit(part) {
			// A letter would make another word, such as "admina", of the one that the config names.
			endings = []string{strings.Repeat("1", len(endings[0]))}
		}
		joined := make([]string, max(len(texts), len(endings)))
		for i := range joined {
			joined[i] = texts[i%len(texts)] + endings[i%len(endings)]
		}
		texts = joined
	}
	return texts
}

func endsInLetter(text string) bool { return strings.TrimRightFunc(text, unicode.IsLetter) != text }

// takesDigit reports whether a regex is a wildcard, alone or repeated, that a digit matches.
func takesDigit(re *syntax.Regexp) bool {
	if re.Op == syntax.OpCapture {
		return takesDigit(re.Sub[0])
	}
	if re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat {
		re = re.Sub[0]
		if re.Op == syntax.OpAnyChar || re.Op == syntax.OpAnyCharNotNL {
			return true
		}
	}
	for i := 0; re.Op == syntax.OpCharClass && i < len(re.Rune); i += 2 {
		if re.Rune[i] <= '0' && '9' <= re.Rune[i+1] {
			return true
		}
	}
	return false
}

// plainRune picks the most ordinary member of a character class.
func plainRune(ranges []rune) rune {
	for _, c := range "a1A-_." {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= c && c <= ranges[i+1] && ranges[i+1]-ranges[i] > 1 {
				return c
			}
		}
	}
	if len(ranges) == 0 {
		return 'a'
	}
	return unicode.ToLower(ranges[0])
}
