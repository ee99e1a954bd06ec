package source

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A Template is the error for a file from which a tool makes the real config. check reports it as an unknown.
type Template struct{ At Line }

func (t *Template) Error() string {
	return message.Sprintf("The file %s is a template. Render it first with the tool that deploys it, and check the result.",
		t.At.File.Path)
}

// TemplateSuffixes are what a template adds to the name of the file that is made from it.
var TemplateSuffixes = []string{".j2", ".jinja", ".jinja2", ".erb", ".epp", ".tmpl", ".tpl", ".template", ".in", ".mustache", ".ctmpl"}

// WithoutTemplateSuffix returns the name that a file has once it is rendered.
func WithoutTemplateSuffix(path string) string {
	if suffix := filepath.Ext(path); slices.Contains(TemplateSuffixes, suffix) {
		return strings.TrimSuffix(path, suffix)
	}
	return path
}

var templateTag = regexp.MustCompile(`\{\{.*\}\}|\{%[-\s].*%\}|<%.*%>`)

// RefuseTemplate returns a *Template if a file is named as one, or has a tag of Jinja, Go, ERB or the like outside a comment.
// isOwn may be nil. It is true for a line whose tag the server reads as mere text.
func RefuseTemplate(f *File, isOwn func(line string) bool) error {
	for i, line := range f.lines {
		mayHoldTag := strings.Contains(line, "{{") || strings.Contains(line, "{%") || strings.Contains(line, "<%")
		if mayHoldTag && !strings.HasPrefix(strings.TrimSpace(line), "#") && templateTag.MatchString(line) &&
			(isOwn == nil || !isOwn(line)) {
			return &Template{f.Line(i + 1)}
		}
	}
	if WithoutTemplateSuffix(f.Path) != f.Path {
		return &Template{f.Line(1)}
	}
	return nil
}
