package message

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A translation has a space on each side of an argument, as Chinese needs beside a Latin word. An argument that is itself
// Chinese needs none. So the ends of each argument are marked, and the spaces there are taken out once both sides are known.

const mark = "\uffff" // Unicode keeps this code out of all text

type markedText string

func (t markedText) Format(out fmt.State, verb rune) {
	_, _ = fmt.Fprintf(out, mark+fmt.FormatString(out, verb)+mark, string(t)) // it writes to memory
}

func marked(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = markedText(text)
		}
	}
	return args
}

func fitSpaces(text string) (said string) {
	for i, piece := range strings.Split(text, mark) {
		isArgument := i%2 == 1
		if before := strings.TrimSuffix(said, " "); isArgument && needsNoSpace(before, piece) {
			said = before
		}
		if rest := strings.TrimPrefix(piece, " "); !isArgument && needsNoSpace(said, rest) {
			piece = rest
		}
		said += piece
	}
	return said
}

// needsNoSpace is true between two Chinese characters, and beside Chinese punctuation, which includes its space.
func needsNoSpace(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return strings.ContainsRune("。：；？！）”", last) || strings.ContainsRune("（“", first) ||
		unicode.Is(unicode.Han, last) && unicode.Is(unicode.Han, first)
}
