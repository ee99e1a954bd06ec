package conf

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

const bom = "\xef\xbb\xbf"

// Parse parses one file and does not follow its includes. A failure is a *source.SyntaxError.
func Parse(path, text string) (*File, error) {
	f, failure := parse(path, text)
	if failure != nil {
		return nil, failure
	}
	return f, nil
}

func parse(path, text string) (*File, *parseError) {
	p := &parser{file: &File{Path: path, Text: text, Dollar: findDollar(text)}, text: text, line: 1}
	if i := strings.IndexByte(text, 0); i >= 0 {
		return nil, p.file.errorAt(i, "a NUL byte: this is a binary or UTF-16 file, which nginx cannot read; save it as UTF-8")
	}
	if strings.HasPrefix(text, bom) {
		p.pos = len(bom)
	}
	var err *parseError
	p.file.Directives, err = p.block(nil)
	if err != nil {
		err.afterTag = p.sawTag
		return nil, err
	}
	return p.file, nil
}

// A parser reads nginx's syntax by recursive descent, and keeps the byte offsets of each word, so that fix can edit in place.
// Many configs are templates, which nginx itself could not read. A tag that prints something stays in its word. A tag that
// only controls the template is skipped, and the lines under it are marked Conditional. So a loop's body is read once.
type parser struct {
	file  *File
	text  string
	pos   int
	depth int

	line, lineCounted int // the line number at offset lineCounted

	sections []openSection
	sawTag   bool
}

// An openSection is a template's if, loop or macro whose end is still to come.
type openSection struct {
	depth   int // at which it began
	isMacro bool
}

func (p *parser) lineAt(offset int) int {
	p.line += strings.Count(p.text[p.lineCounted:offset], "\n")
	p.lineCounted = offset
	return p.line
}

// block parses up to the "}" that closes parent, or to the end of the file.
func (p *parser) block(parent *Directive) ([]*Directive, *parseError) {
	var directives []*Directive
	for {
		p.skipBlank(true)
		switch {
		case p.pos == len(p.text) && parent == nil:
			return directives, nil
		case p.pos == len(p.text):
			return nil, p.file.errorAt(parent.Start, `this %q block is never closed: a "}" is missing`, parent.Text)
		case p.text[p.pos] == '}' && parent == nil:
			return nil, p.file.errorAt(p.pos, `unexpected "}": no block is open`)
		case p.text[p.pos] == '}':
			p.pos++
			return directives, nil
		case p.text[p.pos] == ';' || p.text[p.pos] == '{' && p.tagLength() == 0:
			err := p.file.errorAt(p.pos, "unexpected %q", p.text[p.pos:p.pos+1])
			err.foreign = parent == nil && directives == nil || gluedBrace.MatchString(p.text[p.pos:])
			return nil, err
		}
		d, err := p.directive()
		if p.isForeign(d, parent, directives) {
			err = p.file.errorAt(d.Start, "unexpected %q", d.Text)
			err.foreign = true
		}
		if err != nil {
			return nil, err
		}
		directives = append(directives, d)
	}
}

// directive also returns what it has read of one that fails.
func (p *parser) directive() (*Directive, *parseError) {
	d := &Directive{File: p.file, Line: p.lineAt(p.pos), Conditional: len(p.sections) > 0}
	d.InMacro = slices.Contains(p.sections, openSection{p.depth, true})
	var err *parseError
	d.Word, err = p.word()
	if err != nil {
		return d, err
	}
	if p.standsAlone(d.Word) {
		p.sawTag = true
		d.Stop = p.pos
		return d, nil
	}
	for {
		p.skipBlank(false)
		switch {
		case p.pos == len(p.text) || p.text[p.pos] == '}':
			return d, p.file.errorAt(d.Start, `%q is not ended: a ";" is missing`, d.Text)
		case p.text[p.pos] == ';':
			p.pos++
			d.Stop = p.pos
			return d, nil
		case p.text[p.pos] == '{' && p.tagLength() == 0:
			return d, p.body(d)
		}
		w, err := p.word()
		if err != nil {
			return d, err
		}
		d.Args = append(d.Args, w)
	}
}

func (p *parser) body(d *Directive) (err *parseError) {
	p.depth++
	if p.depth > source.MaxDepth {
		return p.file.errorAt(p.pos, "nested more than %d deep", source.MaxDepth)
	}
	p.pos++
	d.HasBlock = true
	d.Open = p.pos
	if strings.HasSuffix(d.Text, "_by_lua_block") {
		err = p.skipLua(d)
	} else {
		d.Block, err = p.block(d)
	}
	p.depth--
	d.Stop = p.pos
	return err
}

// skipBlank skips white space, comments and the template tags that print nothing.
func (p *parser) skipBlank(betweenDirectives bool) {
	for p.pos < len(p.text) {
		switch c := p.text[p.pos]; {
		case isSpace(c):
			p.pos++
		case c == '#':
			p.comment()
		case !p.skipControlTag(betweenDirectives):
			return
		}
	}
}

func (p *parser) comment() {
	comment, _, _ := strings.Cut(p.text[p.pos:], "\n")
	if text, ok := strings.CutPrefix(strings.TrimLeft(comment, "# \t"), "crawlbrake:"); ok {
		start, _ := p.file.LineBounds(p.pos)
		p.file.Remarks = append(p.file.Remarks, source.Remark{
			Text:     strings.TrimSpace(text),
			Line:     p.lineAt(p.pos),
			OwnsLine: strings.TrimSpace(p.text[start:p.pos]) == "",
		})
	}
	p.pos += len(comment)
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

var unescaper = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\r`, "\r", `\n`, "\n")

func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return unescaper.Replace(s)
}

func (p *parser) word() (Word, *parseError) {
	start := p.pos
	if c := p.text[start]; c == '"' || c == '\'' {
		return p.quoted(c)
	}
	// As in nginx, "#" and "}" are ordinary characters inside a word.
	for p.pos < len(p.text) {
		c := p.text[p.pos]
		if n := p.tagLength(); n > 0 {
			if p.pos > start && classify(p.text[p.pos:p.pos+n]) != printing {
				p.trackSection(p.text[p.pos : p.pos+n])
			}
			p.sawTag = p.sawTag || !strings.HasSuffix(p.text[:p.pos], "$") // ${name} is nginx's own
			p.pos += n
			continue
		}
		if isSpace(c) || c == ';' || c == '{' && p.text[p.pos-1] != '$' {
			break
		}
		p.advance()
	}
	return Word{Text: unescape(p.file.Unescape(p.text[start:p.pos])), Start: start, End: p.pos}, nil
}

// advance steps over one byte, or over a backslash and the byte that it escapes.
func (p *parser) advance() {
	if p.text[p.pos] == '\\' && p.pos+1 < len(p.text) {
		p.pos++
	}
	p.pos++
}

func (p *parser) quoted(quote byte) (Word, *parseError) {
	start := p.pos
	for p.pos++; p.pos < len(p.text) && p.text[p.pos] != quote; {
		if n := p.tagLength(); n > 0 && strings.Count(p.text[p.pos:p.pos+n], string(quote))%2 == 0 {
			p.pos += n // a tag may quote its own arguments
		} else {
			p.advance()
		}
	}
	if p.pos == len(p.text) {
		return Word{}, p.file.errorAt(start, "this quote is never closed")
	}
	p.pos++
	if p.pos < len(p.text) && !isSpace(p.text[p.pos]) && !strings.ContainsRune(";{)", rune(p.text[p.pos])) && p.tagLength() == 0 {
		return Word{}, p.file.errorAt(p.pos, "unexpected %q after a closing quote", p.text[p.pos:p.pos+1])
	}
	return Word{Text: unescape(p.file.Unescape(p.text[start+1 : p.pos-1])), Start: start, End: p.pos}, nil
}
