package haproxy

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A word is one argument of a line.
type word struct {
	text    string
	written string // with its quotes
	unset   string // a variable in it that has no value
}

type words []word

// at returns the text of a word, or "" past the end.
func (w words) at(i int) string {
	if i < 0 || i >= len(w) {
		return ""
	}
	return w[i].text
}

// from returns the words from an index on, which may be past the end.
func (w words) from(i int) words { return w[min(i, len(w)):] }

// after returns the text that follows the first of some keywords, or "".
func (w words) after(keywords ...string) string {
	if i := w.index(keywords...); i >= 0 {
		return w.at(i + 1)
	}
	return ""
}

func (w words) index(keywords ...string) int {
	for i := range w {
		for _, keyword := range keywords {
			if w[i].text == keyword {
				return i
			}
		}
	}
	return -1
}

// String returns the words as they are written.
func (w words) String() string {
	written := make([]string, len(w))
	for i := range w {
		written[i] = w[i].written
	}
	return strings.Join(written, " ")
}

var (
	wordPattern = regexp.MustCompile(`^(?:\\.?|'[^']*'|"(?:\\.|[^"\\])*"|[^\s#'"\\])+`)
	wordPart    = regexp.MustCompile(`\\x[[:xdigit:]]{2}|\\.|'[^']*'|"(?:\\.|[^"\\])*"`)
	quotedPart  = regexp.MustCompile(`\\x[[:xdigit:]]{2}|\\.|\$\{([\w.]+)(?:\[\*\])?(-[^}]*)?\}|\$([A-Za-z_]\w*)`)
)

// split cuts a line into words. Variables are filled in only between double quotes.
func split(r *source.Reader, at source.Line) (all words, err error) {
	for rest := strings.TrimSpace(at.Text()); rest != "" && rest[0] != '#'; rest = strings.TrimSpace(rest) {
		w := word{written: wordPattern.FindString(rest)}
		if w.written == "" {
			return nil, at.Errorf("a quote is not closed")
		}
		rest = rest[len(w.written):]
		fill := func(part string) string {
			match := quotedPart.FindStringSubmatch(part)
			name := match[1] + match[3]
			value, isSet := r.Vars[name]
			switch {
			case name == "":
				return unescape(part)
			case isSet:
				if err = r.Expand(at, len(value)); err != nil {
					return ""
				}
				return value
			case match[2] != "":
				return match[2][1:]
			}
			w.unset = part
			return part
		}
		w.text = wordPart.ReplaceAllStringFunc(w.written, func(part string) string {
			switch part[0] {
			case '\'':
				return part[1 : len(part)-1]
			case '"':
				return quotedPart.ReplaceAllStringFunc(part[1:len(part)-1], fill)
			}
			return unescape(part)
		})
		all = append(all, w)
	}
	return all, err
}

// unescape keeps the backslash before any other sign, which is how a regex gets its own.
func unescape(escape string) string {
	switch {
	case strings.ContainsAny(escape[1:], ` #\'"$`):
		return escape[1:]
	case strings.ContainsAny(escape[1:], "rnt"), len(escape) == len(`\x00`) && escape[1] == 'x':
		text, _ := strconv.Unquote(`"` + escape + `"`) // Go has the same escapes
		return text
	}
	return escape
}
