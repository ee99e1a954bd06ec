package conf

import (
	"regexp"
	"slices"
	"sort"
	"strings"
)

// A renderer makes the text that nginx would get from a template, as far as the variables and choices say.
// It keeps where each piece came from, so that places and edits refer to the template's own bytes.
// It runs no template language: a loop, or a condition that it cannot settle, stays in the text for the parser to step over.
type renderer struct {
	template string
	vars     Vars
	chooser  *chooser // nil leaves the conditions that vars do not settle
	text     strings.Builder
	pieces   []piece
	depth    int // of settled sections
}

// A piece is a part of the rendered text.
type piece struct {
	start   int
	from    span
	isValue bool // it stands for a placeholder
	depth   int
}

// parseRendered is Parse for a file that may be a template.
func parseRendered(path, text string, vars Vars, chooser *chooser) (*File, *parseError) {
	if len(vars) == 0 && chooser == nil {
		return parse(path, text)
	}
	r := &renderer{template: text, vars: vars, chooser: chooser}
	r.render(span{0, len(text)}, findSections(text))
	if r.text.String() == text {
		return parse(path, text)
	}
	rendered, failure := parse(path, r.text.String())
	original := &File{Path: path, Text: text, Dollar: findDollar(text)}
	if failure != nil {
		failure = original.errorAt(r.startOf(failure.offset), "%s", failure.Reason)
		failure.afterTag = true
		return nil, failure
	}
	r.moveTo(original, rendered)
	return original, nil
}

func (r *renderer) render(body span, sections []*section) {
	for _, s := range sections {
		r.fill(span{body.start, s.branches[0].tag.start})
		r.section(s)
		body.start = s.closer.end
	}
	r.fill(body)
}

func (r *renderer) section(s *section) {
	// fix copies a directive's words from the template, so it needs each of them whole.
	staysOpen := s.isLoop || r.chooser == nil && s.isInline(r.template)
	truths := make([]truth, len(s.branches))
	var taken *branch
	for i, b := range s.branches {
		switch {
		case staysOpen:
		case taken != nil:
			truths[i] = no
		case b.condition == "":
			truths[i] = yes
		default:
			truths[i] = evaluate(b.condition, r.decide)
		}
		if truths[i] == yes {
			taken = b
		}
	}
	if !slices.Contains(truths, undecided) {
		if taken != nil {
			r.depth++
			r.render(taken.body, taken.inner)
			r.depth--
		}
		return
	}
	for i, b := range s.branches {
		r.copy(b.tag)
		if truths[i] != no {
			r.render(b.body, b.inner)
		}
	}
	r.copy(s.closer)
}

func (r *renderer) decide(condition string) truth {
	given := r.vars.decide(condition)
	if given != undecided || r.chooser == nil {
		return given
	}
	return r.chooser.decide(condition)
}

// fillable adds the lower-case names that stand where nginx has no variables.
var fillable = regexp.MustCompile(`\b(?:burst|delay|rate|zone)=(\$\w+|\$\{\w+\})|` + placeholder.String())

// placeholdersIn returns the placeholders of a text that a variable could fill.
func placeholdersIn(text string) (found []span) {
	for _, m := range fillable.FindAllStringSubmatchIndex(text, -1) {
		if m[2] >= 0 {
			found = append(found, span{m[2], m[3]})
		} else if !notPlaceholder.MatchString(text[m[0]:m[1]]) {
			found = append(found, span{m[0], m[1]})
		}
	}
	return found
}

var shellDefault = regexp.MustCompile(`^(\$\{\w+):?[-=?].*`)

// placeholderName returns the variable that a placeholder prints, or "".
func placeholderName(text string) string {
	if strings.HasPrefix(text, "__") {
		return text[len("__") : len(text)-len("__")]
	}
	return VarName(strings.Trim(shellDefault.ReplaceAllString(text, "$1"), "{}<>%=$@&-~ \t"))
}

// fill copies a part of the template, with values in place of its placeholders.
func (r *renderer) fill(part span) {
	if len(r.vars) > 0 {
		offset, text := part.start, r.template[part.start:part.end]
		for _, p := range placeholdersIn(text) {
			value, given := r.vars[placeholderName(text[p.start:p.end])]
			if given && classify(text[p.start:p.end]) == printing {
				r.copy(span{part.start, offset + p.start})
				r.add(piece{from: span{offset + p.start, offset + p.end}, isValue: true}, value)
				part.start = offset + p.end
			}
		}
	}
	r.copy(part)
}

func (r *renderer) copy(part span) { r.add(piece{from: part}, r.template[part.start:part.end]) }

func (r *renderer) add(p piece, text string) {
	if text != "" {
		p.start = r.text.Len()
		p.depth = r.depth
		r.pieces = append(r.pieces, p)
		r.text.WriteString(text)
	}
}

func (r *renderer) pieceAt(offset int) piece {
	return r.pieces[sort.Search(len(r.pieces), func(i int) bool { return r.pieces[i].start > offset })-1]
}

// startOf returns where the byte at an offset of the rendered text starts in the template.
func (r *renderer) startOf(offset int) int {
	p := r.pieceAt(offset)
	if p.isValue {
		return p.from.start
	}
	return p.from.start + offset - p.start
}

// endOf is startOf for the end of the byte before an offset.
func (r *renderer) endOf(offset int) int {
	if p := r.pieceAt(offset - 1); p.isValue {
		return p.from.end
	}
	return r.startOf(offset-1) + 1
}

// moveTo gives the template's File what was parsed from the rendered text.
func (r *renderer) moveTo(original, rendered *File) {
	lineEnds := findLineEnds(r.template)
	lineOf := func(offset int) int { return 1 + sort.SearchInts(lineEnds, r.startOf(offset)) }
	move := func(w Word) Word { return Word{w.Text, r.startOf(w.Start), r.endOf(w.End)} }
	for d := range Walk(rendered.Directives) {
		d.File = original
		d.Line = lineOf(d.Start)
		d.Settled = r.pieceAt(d.Start).depth
		d.Word = move(d.Word)
		for i, arg := range d.Args {
			d.Args[i] = move(arg)
			d.Filled = d.Filled || d.Raw(d.Args[i]) != rendered.Text[arg.Start:arg.End]
		}
		d.Stop = r.endOf(d.Stop)
		if d.HasBlock {
			d.Open = r.endOf(d.Open)
		}
	}
	original.Directives = rendered.Directives
	renderedEnds := append(findLineEnds(rendered.Text), len(rendered.Text))
	for _, remark := range rendered.Remarks {
		remark.Line = lineOf(renderedEnds[remark.Line-1] - 1)
		original.Remarks = append(original.Remarks, remark)
	}
}

func findLineEnds(text string) (ends []int) {
	for i := range len(text) {
		if text[i] == '\n' {
			ends = append(ends, i)
		}
	}
	return ends
}
