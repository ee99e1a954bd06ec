// Package source reads the files of a config, within bounds. It knows no server's syntax.
package source

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A File is one file of a config.
type File struct {
	Path    string // as shown to the user
	Real    string // absolute, symlinks resolved; empty if the text is not from a file on disk
	Text    string
	Remarks []Remark
	// IsEmbedded marks lines that lie inside the YAML file at Path.
	IsEmbedded bool
	// Identify is set by a parser that knows the blocks around a line better than Identity does.
	Identify func(rules.Place) string

	lines []string
}

// A Remark is a comment addressed to crawlbrake.
type Remark struct {
	Text     string // what follows "crawlbrake:"
	Line     int
	OwnsLine bool // no directive precedes it on its line
}

var remark = regexp.MustCompile(`(?:^|\s)#[# \t]*crawlbrake:(.*)`)

// NewFile returns a file whose text has no byte order mark, and whose lines end in a line feed alone.
func NewFile(path, text string) *File {
	text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), text) // no bytes make it fail
	f := &File{Path: path, Text: strings.ReplaceAll(text, "\r\n", "\n")}
	f.lines = strings.Split(strings.TrimSuffix(f.Text, "\n"), "\n")
	for i, line := range f.lines {
		if !strings.Contains(line, "crawlbrake:") {
			continue
		}
		if at := remark.FindStringSubmatchIndex(line); at != nil {
			f.Remarks = append(f.Remarks, Remark{strings.TrimSpace(line[at[2]:]), i + 1, strings.TrimSpace(line[:at[0]]) == ""})
		}
	}
	return f
}

// Lines returns the lines, without their ends.
func (f *File) Lines() []string { return f.lines }

// Line returns the line with a number, from 1.
func (f *File) Line(number int) Line { return Line{File: f, Number: number} }

// Identity returns a text that tells a line from the others in the file, and that stays the same when the line moves.
// It is the line's words, after those of the lines under which it is indented.
func (f *File) Identity(place rules.Place) string {
	if f.Identify != nil {
		return f.Identify(place)
	}
	line := f.Line(place.Line)
	identity, repeats := strings.TrimSpace(line.Text()), 0
	depth := len(line.Indent())
	for n := place.Line - 1; n > 0; n-- {
		above := f.Line(n)
		switch words := strings.TrimSpace(above.Text()); {
		case words == "" || words[0] == '#':
		case len(above.Indent()) < depth:
			depth = len(above.Indent())
			identity = words + "\n" + identity
		case above.Text() == line.Text() && depth == len(line.Indent()):
			repeats++
		}
	}
	return fmt.Sprint(identity, "\n", repeats)
}

// A Line is a place in a File. Column counts bytes from 1, and is 0 for the start of the line's words.
type Line struct {
	File           *File
	Number, Column int
}

// Text returns the whole line, or "" if the file has no such line.
func (l Line) Text() string {
	if l.Number < 1 || l.Number > len(l.File.lines) {
		return ""
	}
	return l.File.lines[l.Number-1]
}

// Indent returns the spaces and tabs that the line starts with.
func (l Line) Indent() string {
	text := l.Text()
	return text[:len(text)-len(strings.TrimLeft(text, " \t"))]
}

// Indented returns some new lines with the Indent of this one.
func (l Line) Indented(lines ...string) (indented []string) {
	for _, line := range lines {
		indented = append(indented, l.Indent()+line)
	}
	return indented
}

// Place returns "file:line".
func (l Line) Place() string { return fmt.Sprintf("%s:%d", l.File.Path, l.Number) }

// Locate returns the place, with the line's text.
func (l Line) Locate() rules.Place {
	return rules.Place{File: l.File.Path, Line: l.Number, Column: cmp.Or(l.Column, len(l.Indent())+1), Source: l.Text()}
}

// Errorf returns a *SyntaxError at the line.
func (l Line) Errorf(format string, args ...any) error {
	return &SyntaxError{Place: l.Locate(), Reason: errtext.Sprintf(format, args...)}
}

// A SyntaxError is a fault at one spot of a file.
type SyntaxError struct {
	rules.Place
	Reason string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Reason)
}
