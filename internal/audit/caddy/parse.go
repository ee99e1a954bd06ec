package caddy

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A node is one line of words, with the block that it opens.
type node struct {
	at       source.Line
	last     int // the number of its last line
	words    []string
	isQuoted []bool
	hasBlock bool
	block    []*node
}

func (n *node) word(i int) string {
	if n == nil || i >= len(n.words) {
		return ""
	}
	return n.words[i]
}

// lastWord counts from the end.
func (n *node) lastWord(i int) string {
	if n == nil || i >= len(n.words) {
		return ""
	}
	return n.words[len(n.words)-1-i]
}

// from returns the line without its first words.
func (n *node) from(i int) *node {
	rest := *n
	rest.words = n.words[min(i, len(n.words)):]
	rest.isQuoted = n.isQuoted[min(i, len(n.words)):]
	return &rest
}

// find returns the last line in the block that starts with a word, or nil.
func (n *node) find(word string) (found *node) {
	for _, line := range n.block {
		if line.word(0) == word {
			found = line
		}
	}
	return found
}

// A lexer reads the words of one file.
type lexer struct {
	*source.Reader
	file   *source.File
	rest   string
	number int
}

var (
	variable = regexp.MustCompile(`\{\$([^{}:\s]+)(:[^{}\n]*)?\}`)
	// After spaces and a comment, a token is the end of a line, a text in either kind of quotes, the start of a heredoc, or a word.
	token = regexp.MustCompile(`^(?:[^\S\n]|\\\n)*(?:#.*)?(?:(\n)|"((?:\\(?s:.)|[^"\\])*)"|\x60([^\x60]*)\x60|<<([\w-]+)\n|(\S+)|$)`)
)

// parseFile fills in the variables first, as Caddy does. One that has no value stays as it is written.
func parseFile(r *source.Reader, f *source.File) (block []*node, err error) {
	// The directive "templates" reads such tags in a response.
	if err := source.RefuseTemplate(f, func(string) bool { return strings.Contains(f.Text, "templates") }); err != nil {
		return nil, err
	}
	text := variable.ReplaceAllStringFunc(f.Text, func(use string) string {
		parts := variable.FindStringSubmatch(use)
		value, isSet := r.Vars[parts[1]]
		if err = cmp.Or(err, r.Expand(f.Line(1), len(value))); err != nil || !isSet && parts[2] == "" {
			return use
		}
		return strings.ReplaceAll(cmp.Or(value, strings.TrimPrefix(parts[2], ":")), "\n", " ")
	})
	if err != nil {
		return nil, err
	}
	l := &lexer{Reader: r, file: f, rest: text, number: 1}
	return l.readBlock(nil)
}

// next returns a word, or "\n" at the end of a line and of the file.
func (l *lexer) next() (word string, isQuoted bool, err error) {
	parts := token.FindStringSubmatchIndex(l.rest)
	group := func(i int) (string, bool) { return l.rest[max(parts[2*i], 0):max(parts[2*i+1], 0)], parts[2*i] >= 0 }
	length := parts[1]
	word = "\n"
	if text, found := group(2); found {
		word, isQuoted = strings.ReplaceAll(text, `\"`, `"`), true
	} else if text, found := group(3); found {
		word, isQuoted = text, true
	} else if marker, found := group(4); found {
		end := strings.Index(l.rest[length:], marker)
		if end < 0 {
			return "", false, l.file.Line(l.number).Errorf("a quote is not closed")
		}
		word, isQuoted = l.rest[length:length+end], true
		length += end + len(marker)
	} else if text, found := group(5); found {
		if word = text; text[0] == '"' || text[0] == '`' {
			return "", false, l.file.Line(l.number).Errorf("a quote is not closed")
		}
	}
	l.number += strings.Count(l.rest[:length], "\n")
	l.rest = l.rest[length:]
	return word, isQuoted, nil
}

// readBlock reads up to the brace that closes a line's block, or up to the end of the file if there is no such line.
func (l *lexer) readBlock(opener *node) (block []*node, err error) {
	var n *node
	for l.rest != "" {
		at := l.file.Line(l.number)
		word, isQuoted, err := l.next()
		switch {
		case err != nil:
			return nil, err
		case word == "\n" && !isQuoted:
			if !strings.HasSuffix(n.lastWord(0), ",") || opener != nil { // addresses may go on
				n = nil
			}
			continue
		case word == "}" && !isQuoted && opener == nil:
			return nil, at.Errorf("this } closes no block")
		case word == "}" && !isQuoted:
			opener.last = at.Number
			return block, nil
		case n == nil:
			n = &node{at: at}
			block = append(block, n)
		}
		if word != "{" || isQuoted {
			n.words = append(n.words, word)
			n.isQuoted = append(n.isQuoted, isQuoted)
			n.last = l.number
			continue
		}
		n.hasBlock = true
		err = l.Nest(at, func() (err error) {
			n.block, err = l.readBlock(n)
			return err
		})
		if n = nil; err != nil {
			return nil, err
		}
	}
	if opener != nil {
		return nil, opener.at.Errorf("a { is not closed")
	}
	return block, nil
}

// An importer puts snippets and files in place of the lines that name them.
type importer struct {
	*source.Reader
	layout   *sim.Layout
	folder   string // of the main file
	snippets map[string]*node
}

var (
	argument  = regexp.MustCompile(`\{args(?:\.(\d+)|\[(\d+)\])\}`)
	arguments = regexp.MustCompile(`^\{args\[(\d{0,9}):(\d{0,9})\]\}$`)
)

// nodeBytes is about the memory that a line takes beside its text.
const nodeBytes = 128

// expand returns a copy of some lines. call is the import that brought them in, or nil.
func (im *importer) expand(block []*node, call *node) (expanded []*node, err error) {
	for _, line := range block {
		if name := line.word(0); strings.HasPrefix(name, "(") && line.hasBlock {
			im.snippets[strings.Trim(name, "()")] = line
			continue
		}
		// The most that the line can grow to is counted before it is made.
		text := strings.Join(line.words, " ")
		uses := strings.Count(text, "{args")
		if uses > 0 && call != nil {
			uses *= len(strings.Join(call.words, " "))
		}
		if err := im.Expand(line.at, nodeBytes+len(text)+uses); err != nil {
			return nil, err
		}
		n := withArguments(line, call)
		more := []*node{n}
		err = im.Nest(n.at, func() (err error) {
			n.block, err = im.expand(line.block, call)
			return err
		})
		switch name := n.word(0); {
		case err != nil:
		case name == "import":
			more, err = im.follow(n)
		case name == "{block}" && call != nil:
			more, err = im.expand(call.block, nil)
		case strings.HasPrefix(name, "{blocks.") && call != nil:
			more, err = im.expand(cmp.Or(call.find(strings.TrimSuffix(name[len("{blocks."):], "}")), &node{}).block, nil)
		}
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, more...)
	}
	return expanded, nil
}

func withArguments(line, call *node) *node {
	n := *line
	if call == nil {
		return &n
	}
	n.words, n.isQuoted = nil, nil
	for i, word := range line.words {
		words := []string{argument.ReplaceAllStringFunc(word, func(use string) string {
			parts := argument.FindStringSubmatch(use)
			index, _ := strconv.Atoi(parts[1] + parts[2]) // a number that is too large names no argument
			return call.from(2).word(index)
		})}
		if span := arguments.FindStringSubmatch(word); span != nil {
			words = call.from(2).words
			first, _ := strconv.Atoi(span[1]) // either number may be left out
			end, _ := strconv.Atoi(cmp.Or(span[2], strconv.Itoa(len(words))))
			end = min(end, len(words))
			words = words[min(first, end):end]
		}
		n.words = append(n.words, words...)
		n.isQuoted = append(n.isQuoted, slices.Repeat(line.isQuoted[i:i+1], len(words))...)
	}
	return &n
}

func (im *importer) follow(call *node) (block []*node, err error) {
	name := call.word(1)
	if snippet := im.snippets[name]; snippet != nil {
		err = im.Nest(call.at, func() error {
			block, err = im.expand(snippet.block, call)
			return err
		})
		return block, err
	}
	path := im.Place(name, im.folder, "/etc/caddy")
	if !filepath.IsAbs(name) {
		path = filepath.Join(filepath.Dir(call.at.File.Path), name)
	}
	paths := []string{path}
	if source.IsGlob(name) {
		glob := source.PlaceGlob(name, path)
		if _, err := im.Files().Stat(glob.Folder); err == nil && !im.Partial || len(glob.Files(im.Files())) > 0 {
			paths = glob.Files(im.Files())
		}
	}
	for _, path := range paths {
		f, err := im.Open(path)
		if err != nil {
			im.layout.AddProblem(sim.NotSeen(call.at, name))
			continue
		}
		if f == call.at.File && source.IsGlob(name) {
			continue
		}
		if err := im.Include(call.at, f, func() error {
			more, err := im.readFile(f, call)
			block = append(block, more...)
			return err
		}); err != nil {
			return nil, err
		}
	}
	return block, nil
}

func (im *importer) readFile(f *source.File, call *node) ([]*node, error) {
	im.layout.AddFile(f)
	block, err := parseFile(im.Reader, f)
	if err != nil {
		return nil, err
	}
	return im.expand(block, call)
}
