package conf

import (
	"regexp"
	"strings"
)

// maxTag bounds the search for a tag's end, which keeps parsing linear.
const maxTag = 1000

var (
	// wordTag is a tag that nginx's own syntax would end a word in: ${A:-b} or {name}.
	wordTag = regexp.MustCompile(`^(?:\$\{\w+:?[-=?][^}\n]*\}|\{[A-Za-z_]\w*\})`)

	placeholder = regexp.MustCompile(`(?s:\{\{.*?\}\}|\{%.*?%\}|<%.*?%>)` +
		`|\$\{[A-Z_][A-Z0-9_]*(?::?[-=?][^}]*)?\}|\$[A-Z][A-Z0-9_]{2,}\b` +
		`|\\[pPkgx]\{\w+\}|\$\{\w+\}` + // consumed here so that {name} does not match inside them
		`|\{[A-Za-z_]\w*\}|@[A-Z][A-Z0-9_]+@|__[A-Z][A-Z0-9_]*__` +
		`|%(?:[G-Zg-z_]\w|[A-Fa-f][G-Zg-z_])\w+%`) // %NAME%, but not percent-encoding
	notPlaceholder = regexp.MustCompile(`^(?:\\|\$\{\w*[a-z]\w*\}$)`)

	opensSection  = regexp.MustCompile(`^(?:[#^]\w|(?:if|unless|for|range|with)\b)|\bdo(?:\s*\|.*\|)?$`)
	closesSection = regexp.MustCompile(`^(?:/\w|end(?:if|for|macro|set)?\b)`)
	opensMacro    = regexp.MustCompile(`^(?:macro\s+\w|set\s+\w+$)`)
	otherBranch   = regexp.MustCompile(`^(?:else|elif|elsif)\b`)
)

// SplitPlaceholders cuts text at the placeholders of the usual template
// languages. Text with none comes back as one piece.
func SplitPlaceholders(text string) []string {
	if !strings.ContainsAny(text, "{%@") && !strings.Contains(text, "__") && !hasCapitalVariable(text) {
		return []string{text}
	}
	var pieces []string
	last := 0
	for _, m := range placeholder.FindAllStringIndex(text, -1) {
		if !notPlaceholder.MatchString(text[m[0]:m[1]]) {
			pieces = append(pieces, text[last:m[0]])
			last = m[1]
		}
	}
	return append(pieces, text[last:])
}

// HasPlaceholder reports whether a template would still fill in part of text.
func HasPlaceholder(text string) bool { return len(SplitPlaceholders(text)) > 1 }

func hasCapitalVariable(text string) bool {
	for i := 1; i < len(text); i++ {
		if text[i-1] == '$' && 'A' <= text[i] && text[i] <= 'Z' {
			return true
		}
	}
	return false
}

// tagLength returns the length of the template tag that starts here, or 0.
func (p *parser) tagLength() int {
	if c := p.text[p.pos]; c != '{' && c != '<' && c != '$' {
		return 0
	}
	rest := p.text[p.pos:min(p.pos+maxTag, len(p.text))]
	for _, pair := range [...][2]string{{"{{{", "}}}"}, {"{{", "}}"}, {"{%", "%}"}, {"<%", "%>"}} {
		if inner, ok := strings.CutPrefix(rest, pair[0]); ok {
			if i := strings.Index(inner, pair[1]); i >= 0 {
				return len(pair[0]) + i + len(pair[1])
			}
		}
	}
	if len(rest) < 3 || isSpace(rest[1]) || rest[0] != '{' && rest[1] != '{' {
		return 0
	}
	return len(wordTag.FindString(rest))
}

type tagKind int

const (
	printing tagKind = iota // stands for text
	silent                  // prints nothing
	opening
	branching
	closing
)

func codeOf(tag string) string { return strings.Trim(tag, "{}<>%-+~ \t\r\n") }

func classify(tag string) tagKind {
	isCode := strings.HasPrefix(tag, "{%") || strings.HasPrefix(tag, "<%") && !strings.HasPrefix(tag, "<%=")
	if !isCode && !strings.HasPrefix(tag, "{{") {
		return printing
	}
	switch code := codeOf(tag); {
	case opensSection.MatchString(code), opensMacro.MatchString(code):
		return opening
	case closesSection.MatchString(code):
		return closing
	case otherBranch.MatchString(code):
		return branching
	case strings.HasPrefix(code, "include"), strings.HasPrefix(code, "extends"):
		return printing
	case isCode, strings.HasPrefix(code, "/*"), strings.HasPrefix(code, "!"):
		return silent
	}
	return printing
}

func (p *parser) trackSection(tag string) {
	switch kind := classify(tag); {
	case kind == opening:
		p.sections = append(p.sections, openSection{p.depth, opensMacro.MatchString(codeOf(tag))})
	case kind == closing && len(p.sections) > 0:
		p.sections = p.sections[:len(p.sections)-1]
	}
}

// skipControlTag skips a tag that prints nothing, if one starts here. The
// branches of an if are all read, unless they each open or close a block.
func (p *parser) skipControlTag(betweenDirectives bool) bool {
	// After a directive's name, "{#" opens a block that starts with a comment.
	if betweenDirectives && strings.HasPrefix(p.text[p.pos:], "{#") && strings.Contains(p.text[p.pos:], "#}") {
		p.skipPast("#}")
		return true
	}
	tag := p.text[p.pos : p.pos+p.tagLength()]
	kind := classify(tag)
	if kind == printing {
		return false
	}
	p.sawTag = true
	p.pos += len(tag)
	p.trackSection(tag)
	if open := len(p.sections); kind == branching && open > 0 && p.sections[open-1].depth != p.depth {
		for p.pos < len(p.text) && len(p.sections) >= open {
			n := p.tagLength()
			p.trackSection(p.text[p.pos : p.pos+n])
			p.pos += max(n, 1)
		}
	}
	return true
}

// standsAlone reports whether a directive's first word is a placeholder for
// whole directives, which needs no ";".
func (p *parser) standsAlone(w Word) bool {
	pieces := SplitPlaceholders(w.Text)
	if len(pieces) < 2 || pieces[0] != "" || pieces[len(pieces)-1] != "" {
		return false
	}
	rest := strings.TrimLeft(p.text[p.pos:], " \t\r")
	return rest == "" || strings.ContainsRune("\n#}", rune(rest[0]))
}
