// Package pattern runs the regexes of a config, and works out which paths and addresses they match.
package pattern

import (
	"errors"
	"regexp/syntax"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

const timeLimit = 250 * time.Millisecond

// ErrTimeout is the error of a regex that once ran past its time limit. The next match would take as long.
var ErrTimeout = errtext.New("regex timed out")

// A Regex is a PCRE pattern. It is compiled on first use, since a block list may hold thousands.
type Regex struct {
	Text       string
	IgnoreCase bool

	once     sync.Once
	compiled *regexp2.Regexp
	err      error
	timedOut atomic.Bool
	found    map[string][]string // by subject
	needed   *string             // a text that every match holds
}

// New returns a Regex.
func New(text string, ignoreCase bool) *Regex { return &Regex{Text: text, IgnoreCase: ignoreCase} }

func (re *Regex) compile() {
	// RE2 mode has PCRE's POSIX classes, (?P<name>) and lenient escapes.
	options := []regexp2.CompileOption{regexp2.RE2, regexp2.OptionMaintainCaptureOrder()}
	if re.IgnoreCase {
		options = append(options, regexp2.IgnoreCase)
	}
	re.compiled, re.err = regexp2.Compile(pcreDollars(re.Text), options...)
	// The library's clock is a goroutine. WebAssembly has one thread, so the clock would miss a slow match, and
	// could blame a quick one for the time that other work took. The browser page has a button to stop instead.
	if re.err == nil && runtime.GOARCH != "wasm" {
		re.compiled.MatchTimeout = timeLimit
	}
}

// Find returns the first match, or nil. With an error, it is not known whether the regex matches. It is safe for concurrent use.
func (re *Regex) Find(subject string) (*regexp2.Match, error) {
	re.once.Do(re.compile)
	if re.err != nil {
		return nil, re.err
	}
	if re.timedOut.Load() {
		return nil, ErrTimeout
	}
	m, err := re.compiled.FindStringMatch(subject)
	if err != nil {
		re.timedOut.Store(true)
		return nil, ErrTimeout
	}
	return m, nil
}

// GroupNames returns the names of the groups of a regex that has matched.
func (re *Regex) GroupNames() []string { return re.compiled.GetGroupNames() }

// maxFound bounds the subjects that one regex remembers.
const maxFound = 1 << 10

// Match tests a value, and returns the match with its groups. It remembers its results, so it is not safe for concurrent use.
func (re *Regex) Match(v sim.Value) (groups []string, found sim.Truth) {
	if re.needed == nil {
		re.needed = new(neededText(re.Text))
	}
	groups, isKnown := re.found[v.Text]
	if isKnown || v.Unknown != "" || !containsFold(v.Text, *re.needed) {
		return groups, v.Gives(groups != nil)
	}
	m, err := re.Find(v.Text)
	if err != nil {
		return nil, sim.UnknownTruth(re.Text)
	}
	if m != nil {
		for _, group := range m.Groups() {
			groups = append(groups, group.String())
		}
	}
	if re.found == nil || len(re.found) == maxFound {
		re.found = map[string][]string{}
	}
	re.found[v.Text] = groups
	return groups, v.Gives(groups != nil)
}

// neededText spares most regexes of a block list from being compiled and run. It is in lower case, and may be empty.
func neededText(text string) (longest string) {
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return ""
	}
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	for _, part := range parts {
		if part.Op == syntax.OpLiteral && len(part.Rune) > len(longest) && slices.Max(part.Rune) < utf8.RuneSelf {
			longest = strings.ToLower(string(part.Rune))
		}
	}
	return longest
}

func containsFold(text, lower string) bool {
	for i := 0; i+len(lower) <= len(text); i++ {
		if lower == "" || text[i]|0x20 == lower[0]|0x20 && strings.EqualFold(text[i:i+len(lower)], lower) {
			return true
		}
	}
	return false
}

// WhyUnknown words an error of Find.
func WhyUnknown(text string, err error) string {
	if errors.Is(err, ErrTimeout) {
		return message.Sprintf("The regex %s ran past its time limit.", text)
	}
	return message.Sprintf("crawlbrake cannot compile the regex %s.", text)
}

// pcreDollars makes "$" match before a final line feed too, as it does in PCRE.
func pcreDollars(pattern string) string {
	var out strings.Builder
	inClass := false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			out.WriteString(pattern[i : i+2])
			i++
		case c == '$' && !inClass:
			out.WriteString(`(?=\n?\z)`)
		default:
			inClass = c == '[' || inClass && (c != ']' || pattern[i-1] == ':')
			out.WriteByte(c)
		}
	}
	return out.String()
}
