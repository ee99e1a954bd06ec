package conf

import (
	"regexp"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A span is a range of bytes in a file.
type span struct{ start, end int }

// A section is a template's conditional or loop.
type section struct {
	branches []*branch
	closer   span
	isLoop   bool // or anything else that is no conditional
}

// A branch is a tag, and the text up to its section's next tag.
type branch struct {
	tag       span
	body      span
	condition string // empty for an else
	inner     []*section
}

var (
	sectionTag   = regexp.MustCompile(`(?s)\{%-?\s*raw\s*-?%\}.*?endraw\s*-?%\}|\{#\s.*?#\}|\{\{.*?\}\}|\{%.*?%\}|<%.*?%>`)
	conditionTag = regexp.MustCompile(`(?s)^(?:#?(if|unless|with|elif|elsif|else\s+if)\b\s*(.+?)(?:\s+then)?|([#^])([\w.-]+))$`)
	goDefinition = regexp.MustCompile(`^\{\{-?\s*(?:define|block)\s+"`)
)

// findSections returns the outermost sections of a text. It returns none if the tags do not pair up.
func findSections(text string) []*section {
	if !strings.Contains(text, "{%") && !strings.Contains(text, "{{") && !strings.Contains(text, "<%") {
		return nil
	}
	var top []*section
	var open []*section
	for _, at := range sectionTag.FindAllStringIndex(text, -1) {
		tag := text[at[0]:at[1]]
		kind := classify(tag)
		if goDefinition.MatchString(tag) {
			kind = opening
		}
		if kind == printing || kind == silent || len(tag) > maxTag {
			continue
		}
		next := &branch{tag: span{at[0], at[1]}, body: span{start: at[1]}, condition: conditionOf(tag)}
		if kind == opening {
			s := &section{branches: []*branch{next}, isLoop: next.condition == ""}
			if len(open) == 0 {
				top = append(top, s)
			} else {
				parent := open[len(open)-1].last()
				parent.inner = append(parent.inner, s)
			}
			open = append(open, s)
			continue
		}
		if len(open) == 0 || len(open) > source.MaxDepth {
			return nil
		}
		s := open[len(open)-1]
		s.last().body.end = at[0]
		if kind == branching {
			s.branches = append(s.branches, next)
		} else {
			s.closer = next.tag
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return nil
	}
	return top
}

func (s *section) last() *branch { return s.branches[len(s.branches)-1] }

// conditionOf returns what must hold for the text after a tag to be rendered, or "" if the tag has no condition.
func conditionOf(tag string) string {
	m := conditionTag.FindStringSubmatch(codeOf(tag))
	switch {
	case m == nil:
		return ""
	case m[1] == "unless":
		return "not (" + m[2] + ")"
	case m[3] == "^":
		return "not " + m[4]
	}
	return m[2] + m[4]
}

// isInline reports whether a section starts in the middle of a line of a directive.
func (s *section) isInline(text string) bool {
	before := strings.TrimRight(text[:s.branches[0].tag.start], " \t")
	return before != "" && before != bom && !strings.ContainsAny(before[len(before)-1:], "\n;{}>")
}
