package conf

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A Foreign file is not in a form that nginx reads: it is a template, is encrypted, or is something else altogether.
// The server probably has another file in its place, so its text proves no syntax error.
type Foreign struct{ Skipped }

func (f *Foreign) Error() string { return message.Join(f.Reason, f.Advice) }

// diagnose returns a syntax error only for a file that is plain nginx config in all other respects, and else a *Foreign.
func diagnose(path, text string, failure *parseError) error {
	foreign := &Foreign{Skipped{Path: path, Line: failure.Line, Source: failure.Source}}
	switch yaml := refuseYAML(path, text); {
	case strings.Contains(text, "\x00"):
		foreign.Skipped = Skipped{Path: path, Line: 1, Reason: message.Sprintf("The file %s was not checked, because it is binary, "+
			"encrypted or UTF-16, which nginx cannot read. Decrypt it, or save it as UTF-8.", path)}
	case yaml != nil:
		foreign.Reason = yaml.Error()
	case failure.afterTag, source.WithoutTemplateSuffix(path) != path:
		foreign.Reason = message.Sprintf("The file %s is a template that crawlbrake cannot read at line %v.",
			path, message.Code(failure.Line))
		foreign.Advice = TemplateRemedy()
	case failure.foreign, codeMark.MatchString(failure.Source), !readsAsStatements(text):
		foreign.Reason = message.Sprintf("The file %s was not checked, because line %v is not nginx syntax.",
			path, message.Code(failure.Line))
		foreign.Advice = ForeignRemedy()
	default:
		return failure
	}
	return foreign
}

var (
	directiveName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	// codeMark starts a template's code inside a directive, where it may hold quotes and braces of its own.
	codeMark     = regexp.MustCompile(`<\?|[$%#]\{\w*[^\w}]`)
	gluedBrace   = regexp.MustCompile(`^\{\S`)
	statementEnd = regexp.MustCompile(`[;{}]\s*(?:#.*)?$`)
	loneLine     = regexp.MustCompile(`^[a-z][a-z0-9_]*(?:\s|$)`)
)

// readsAsStatements reports whether at least half of a text's lines end as nginx's lines do.
func readsAsStatements(text string) bool {
	var lines, ended int
	var last string
	for line := range strings.Lines(strings.TrimPrefix(text, bom)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		last = line
		lines++
		if statementEnd.MatchString(line) {
			ended++
		}
	}
	return 2*ended >= lines || lines == 1 && loneLine.MatchString(last)
}

// HasOddName reports whether no directive of any module could be named so.
func (d *Directive) HasOddName() bool {
	return d.Raw(d.Word) == d.Text && !directiveName.MatchString(d.Text) && !HasPlaceholder(d.Text)
}

// isForeign reports whether a statement is neither a directive nor an entry of a table, such as a map.
// What follows it on later lines would be taken for its arguments, so the file must not be read on.
func (p *parser) isForeign(d, parent *Directive, earlier []*Directive) bool {
	switch {
	case d.Text == "":
		return false
	case parent != nil && !slices.Contains([]string{"http", "server", "location", "if"}, parent.Name()):
		return p.text[d.Start-1] == '{' && strings.Contains(d.Text, "}") && d.HasOddName() // as in "listen {$port};"
	case !d.HasOddName():
		return false
	case d.HasBlock:
		return true
	case d.Stop == 0: // it is not ended, which is a syntax error in a file of entries
		return parent != nil || len(earlier) == 0 || !earlier[len(earlier)-1].HasOddName()
	}
	return len(d.Args) > 1 && strings.Contains(p.text[d.End:d.Args[len(d.Args)-1].Start], "\n") && (parent != nil || !isMIMEType(d.Text))
}

// isMIMEType is for the entries of a types block, which are the only ones with many values.
func isMIMEType(text string) bool {
	kind, _, hasSlash := strings.Cut(text, "/")
	return hasSlash && directiveName.MatchString(kind)
}

// cipherText matches what encryption leaves: bytes, a long run of hex or base64, or Ansible's heading.
var cipherText = regexp.MustCompile(`\x00|[A-Za-z0-9+/=]{60}|^\$ANSIBLE_VAULT`)

// asSealed returns nil unless a file is named as a config, and nothing can be told of what it holds.
func asSealed(path, text string) (foreign *Foreign) {
	if !slices.Contains(strings.Split(filepath.Base(path), ".")[1:], "conf") || !cipherText.MatchString(text[:min(len(text), maxTag)]) {
		return nil
	}
	if _, failure := parse(path, text); failure != nil {
		errors.As(diagnose(path, text, failure), &foreign)
	}
	return foreign
}

// ForeignRemedy is for text that is no nginx config.
var ForeignRemedy = message.New("If the file is encrypted, decrypt it first. " +
	"If it is a template, render it first with the tool that deploys it. Or run this on the server: nginx -T | crawlbrake check -")

// TemplateRemedy is for a template that cannot be read.
var TemplateRemedy = message.New("Render it first with the tool that deploys it, and check the result. " +
	"Or run this on the server: nginx -T | crawlbrake check -")
