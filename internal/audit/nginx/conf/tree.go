// Package conf turns nginx configuration into a tree of directives. It knows
// nginx's syntax and its includes, and nothing of what a directive means.
//
// Like nginx it works on bytes. Every word keeps its offsets, so an edit can
// leave the rest of a file as it was, whatever its encoding.
package conf

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A File is one parsed file. It is parsed once, however often it is included.
type File struct {
	Path       string // as shown to the user
	Real       string // absolute, symlinks resolved; empty if the text is not from a file on disk
	Text       string
	Directives []*Directive
	Remarks    []source.Remark
	// Entry is the name of a file that lies inside the YAML file at Path. Text then has only its lines.
	Entry string
	// Dollar is how a template writes the "$" of an nginx variable, such as "${DOLLAR}". It is empty for a plain "$".
	Dollar string
	// Conditional is set if an include inside a template's if or loop leads to the file.
	Conditional bool

	ownerOnce sync.Once
	owner     *Owner
}

// A Word is one token of a directive.
type Word struct {
	Text       string // without quotes and escapes
	Start, End int    // byte offsets in the file, quotes included
}

// A Directive is a statement, with its block if it has one.
type Directive struct {
	Word     // the name
	Args     []Word
	Block    []*Directive
	HasBlock bool
	Open     int // offset just after "{"
	Stop     int // offset just after the closing ";" or "}"
	File     *File
	Line     int

	// Conditional is set inside a template's if or loop, where the rendered
	// file may lack the directive.
	Conditional bool
	// InMacro is set at the top of a template's macro, whose lines are rendered where the macro is called.
	InMacro bool
	// Settled counts the ifs around the directive that are known to render it. They are still in the file.
	Settled int
	// Filled is set if a variable's value stands in one of the arguments, where the file has a placeholder.
	Filled bool

	// Included holds the files that an include brought in, and Unread says
	// why some could not be.
	Included []*File
	Unread   *Unread
}

// Name returns the directive's name in lower case.
func (d *Directive) Name() string { return strings.ToLower(d.Text) }

// Arg returns argument i, or "" if there is none.
func (d *Directive) Arg(i int) string {
	if i < 0 || i >= len(d.Args) {
		return ""
	}
	return d.Args[i].Text
}

// Raw returns a word of the directive as it is written in the file.
func (d *Directive) Raw(w Word) string { return d.File.Text[w.Start:w.End] }

// String returns the name and arguments as written, on one line.
func (d *Directive) String() string {
	words := []string{d.Raw(d.Word)}
	for _, w := range d.Args {
		words = append(words, d.Raw(w))
	}
	return strings.Join(words, " ")
}

// Place returns "file:line".
func (d *Directive) Place() string { return fmt.Sprintf("%s:%d", d.File.Path, d.Line) }

// Locate returns where the directive stands, or nowhere for nil.
func (d *Directive) Locate() rules.Place {
	if d == nil {
		return rules.Place{}
	}
	return rules.Place{File: d.File.Path, Line: d.Line, Column: d.File.Column(d.Start), Source: d.File.LineAt(d.Start)}
}

// Column returns the 1-based byte column of an offset.
func (f *File) Column(offset int) int {
	start, _ := f.LineBounds(offset)
	return offset - start + 1
}

// LineAt returns the line that holds an offset, without its line end.
func (f *File) LineAt(offset int) string {
	start, end := f.LineBounds(offset)
	return f.Text[start:end]
}

// LineBounds returns the offsets of the line that holds an offset. A byte
// order mark and the line end lie outside them.
func (f *File) LineBounds(offset int) (start, end int) {
	start = strings.LastIndexByte(f.Text[:offset], '\n') + 1
	if start == 0 && offset >= len(bom) && strings.HasPrefix(f.Text, bom) {
		start = len(bom)
	}
	line, _, _ := strings.Cut(f.Text[start:], "\n")
	return start, start + len(strings.TrimSuffix(line, "\r"))
}

// Expand yields a block's directives in the order that nginx reads them: each
// include is followed by what it brought in.
func Expand(block []*Directive) iter.Seq[*Directive] {
	return func(yield func(*Directive) bool) { visit(block, false, yield) }
}

// Walk is Expand that also descends into blocks.
func Walk(block []*Directive) iter.Seq[*Directive] {
	return func(yield func(*Directive) bool) { visit(block, true, yield) }
}

func visit(block []*Directive, descend bool, yield func(*Directive) bool) bool {
	for _, d := range block {
		if !yield(d) || descend && !visit(d.Block, descend, yield) {
			return false
		}
		for _, f := range d.Included {
			if !visit(f.Directives, descend, yield) {
				return false
			}
		}
	}
	return true
}

// Holds reports whether a sequence has a directive with one of the names.
func Holds(directives iter.Seq[*Directive], names ...string) bool {
	for d := range directives {
		if slices.Contains(names, d.Name()) {
			return true
		}
	}
	return false
}

// A parseError is what the parser knows of a fault.
type parseError struct {
	*source.SyntaxError

	offset   int
	afterTag bool // a template's tag comes before it
	foreign  bool // what stands there is not meant as a directive
}

func (e *parseError) Unwrap() error { return e.SyntaxError }

func (f *File) errorAt(offset int, format string, args ...any) *parseError {
	place := rules.Place{File: f.Path, Line: 1 + strings.Count(f.Text[:offset], "\n"), Column: f.Column(offset), Source: f.LineAt(offset)}
	return &parseError{SyntaxError: &source.SyntaxError{Place: place, Reason: errtext.Sprintf(format, args...)}, offset: offset}
}
