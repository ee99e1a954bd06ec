package fix

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
)

// An edit replaces a range of a file's bytes.
type edit struct {
	start, end int
	text       string
}

// An editor collects edits to the files of one config. Lines given to it are
// indented with tabs and have no line ends; it writes them in the file's own way.
type editor struct {
	edits map[*conf.File][]edit
	made  map[fileEdit]bool
	units map[*conf.File]string
	// touched lists the edited files. Its user may empty it, to learn which files the next edits go to.
	touched []*conf.File
}

type fileEdit struct {
	file *conf.File
	edit
}

func newEditor() *editor {
	return &editor{edits: map[*conf.File][]edit{}, made: map[fileEdit]bool{}, units: map[*conf.File]string{}}
}

// add ignores a repeat, since a snippet is met once for each include of it.
func (e *editor) add(f *conf.File, start, end int, text string) {
	e.touched = appendNew(e.touched, f)
	key := fileEdit{f, edit{start, end, f.Escape(text)}}
	if !e.made[key] {
		e.made[key] = true
		e.edits[f] = append(e.edits[f], key.edit)
	}
}

func (e *editor) replace(d *conf.Directive, w conf.Word, text string) {
	e.add(d.File, w.Start, w.End, text)
}

// remove takes out a directive, with its line if nothing else is on it.
func (e *editor) remove(d *conf.Directive) {
	f := d.File
	start, _ := f.LineBounds(d.Start)
	_, end := f.LineBounds(d.Stop)
	if !isBlank(f.Text[start:d.Start]) || !isBlank(f.Text[d.Stop:end]) {
		e.add(f, d.Start, d.Stop, "")
		return
	}
	_, after, _ := strings.Cut(f.Text[end:], "\n")
	e.add(f, start, len(f.Text)-len(after), "")
}

// after inserts lines below a directive.
func (e *editor) after(d *conf.Directive, lines ...string) {
	indent := indentOf(d)
	if start, _ := d.File.LineBounds(d.Start); strings.HasSuffix(strings.TrimSpace(d.File.Text[start:d.Start]), "{") {
		indent += e.unit(d.File)
	}
	e.insert(d.File, d.Stop, indent, lines)
}

// endsQuote tells the last line of a quoted text from a comment.
var endsQuote = regexp.MustCompile(`["'][^"']*[;{]`)

// before inserts lines above a directive, and above the comments that lead to it.
func (e *editor) before(d *conf.Directive, lines ...string) {
	f, indent := d.File, indentOf(d)
	start, _ := f.LineBounds(d.Start)
	if !isBlank(f.Text[start:d.Start]) && len(lines) == 1 {
		e.add(f, d.Start, d.Start, lines[0]+" ")
		return
	}
	if !isBlank(f.Text[start:d.Start]) {
		e.insert(f, d.Start, indent, lines)
		return
	}
	isComment := func(line string) bool {
		return strings.HasPrefix(strings.TrimSpace(line), "#") && !endsQuote.MatchString(line)
	}
	for start > 0 && f.Text[start-1] == '\n' && isComment(f.LineAt(start-1)) {
		start, _ = f.LineBounds(start - 1)
	}
	e.add(f, start, start, strings.TrimPrefix(e.render(f, indent, lines), lineEnd(f))+lineEnd(f))
}

// atTop inserts lines at the start of a block. A block on one line stays so, if it gains one directive.
func (e *editor) atTop(block *conf.Directive, lines ...string) {
	if len(lines) == 1 && !strings.Contains(block.File.Text[block.Open:block.Stop], "\n") {
		directive, _, _ := strings.Cut(lines[0], "  # ")
		e.add(block.File, block.Open, block.Open, " "+directive)
		return
	}
	e.insert(block.File, block.Open, e.innerIndent(block), lines)
}

var blankLine = regexp.MustCompile(`\n[ \t\r]*\n`)

// paragraph inserts lines into a block, above one of its directives or else at its end, with a blank line to set them apart.
// In a template, they go outside any if that holds that directive.
func (e *editor) paragraph(block, next *conf.Directive, lines []string) {
	i := slices.Index(block.Block, next)
	if i < 0 {
		i = len(block.Block)
	}
	isOutsideIfs := func(d *conf.Directive) bool { return d.Conditional == block.Conditional && d.Settled == block.Settled }
	if next != nil && isOutsideIfs(next) {
		lines = append(slices.Clip(lines), "")
		if i > 0 && !blankLine.MatchString(next.File.Text[block.Block[i-1].Stop:next.Start]) {
			lines = append([]string{""}, lines...)
		}
		e.before(next, lines...)
		return
	}
	for _, previous := range slices.Backward(block.Block[:i]) {
		if isOutsideIfs(previous) {
			e.after(previous, append([]string{""}, lines...)...)
			return
		}
	}
	e.atTop(block, lines...)
}

// isPlain reports whether a directive stands outside every if and loop of a template.
func isPlain(d *conf.Directive) bool { return !d.Conditional && d.Settled == 0 }

// aboveServer inserts lines at the level of the http block, in a server's own file and outside any if or loop of a template.
func (e *editor) aboveServer(config *model.Config, server *conf.Directive, lines []string) {
	f := server.File
	lines = append(slices.Clip(lines), "")
	switch http := config.HTTP.Block; {
	case isPlain(server):
		e.before(server, lines...)
	case http != nil && http.File == f:
		e.atTop(http, lines...)
	default:
		start := len(leadingComments.FindString(f.Text))
		e.add(f, start, start, strings.TrimPrefix(e.render(f, "", lines), lineEnd(f))+lineEnd(f))
	}
}

// leadingComments may hold settings for a template engine, which must stay first.
var leadingComments = regexp.MustCompile(`^\x{FEFF}?(?:#.*\n)*`)

// endsLine reports whether nothing follows a directive on its line.
func (e *editor) endsLine(d *conf.Directive) bool {
	_, end := d.File.LineBounds(d.Stop)
	return isBlank(d.File.Text[d.Stop:end])
}

func (e *editor) innerIndent(block *conf.Directive) string {
	if len(block.Block) > 0 && block.Block[0].Line != block.Line {
		return indentOf(block.Block[0])
	}
	return indentOf(block) + e.unit(block.File)
}

// insert puts lines after an offset: below its line if only a comment
// follows, and otherwise by breaking the line there.
func (e *editor) insert(f *conf.File, offset int, indent string, lines []string) {
	text := e.render(f, indent, lines)
	_, end := f.LineBounds(offset)
	if rest := strings.TrimSpace(f.Text[offset:max(offset, end)]); rest == "" || rest[0] == '#' {
		e.add(f, max(offset, end), max(offset, end), text)
		return
	}
	e.add(f, offset, len(f.Text)-len(strings.TrimLeft(f.Text[offset:], " \t")), text+lineEnd(f)+indent)
}

// render starts each line with a line end.
func (e *editor) render(f *conf.File, indent string, lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(lineEnd(f))
		if body := strings.TrimLeft(line, "\t"); body != "" {
			out.WriteString(indent + strings.Repeat(e.unit(f), len(line)-len(body)) + body)
		}
	}
	return out.String()
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func lineEnd(f *conf.File) string {
	if first, _, _ := strings.Cut(f.Text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func indentOf(d *conf.Directive) string {
	line := d.File.LineAt(d.Start)
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// unit is what the file indents a block's contents by.
func (e *editor) unit(f *conf.File) string {
	if e.units[f] == "" {
		e.units[f] = "    "
		for d := range conf.Walk(f.Directives) {
			if d.File != f || len(d.Block) == 0 {
				continue
			}
			if unit, ok := strings.CutPrefix(indentOf(d.Block[0]), indentOf(d)); ok && unit != "" {
				e.units[f] = unit
				break
			}
		}
	}
	return e.units[f]
}

// texts returns the edited files, by path. Insertions at one spot keep their order.
func (e *editor) texts() map[string]string {
	texts := make(map[string]string, len(e.edits))
	for f, edits := range e.edits {
		slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
		var out strings.Builder
		done := 0
		for _, edit := range edits {
			out.WriteString(f.Text[done:max(done, edit.start)])
			out.WriteString(edit.text)
			done = max(done, edit.end)
		}
		texts[f.Path] = out.String() + f.Text[done:]
	}
	return texts
}
