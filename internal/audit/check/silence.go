package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// UnknownRule is the name by which a comment accepts an unknown.
const UnknownRule = "unknown"

// HasRule reports whether check can report something under a name. own are the rules that the servers add.
func HasRule(name string, own rules.Set) bool {
	return name == UnknownRule || rules.Shared.Named(name) != nil || own.Named(name) != nil
}

// A silencer applies comments of the form "# crawlbrake:ignore RULE REASON".
// One covers the directive on its line or, on a line of its own, the one below.
type silencer struct {
	own      rules.Set
	comments []*silence
	byPlace  map[silenceKey]*silence
	mistakes []string
}

type silenceKey struct {
	rule string
	file string
	line int
}

type silence struct {
	rule, place string
}

func newSilencer(files []*source.File, own rules.Set) *silencer {
	s := &silencer{own: own, byPlace: map[silenceKey]*silence{}}
	for _, file := range files {
		for i, remark := range file.Remarks {
			words := strings.Fields(remark.Text)
			if len(words) == 0 || words[0] != "ignore" {
				continue
			}
			line := remark.Line
			for _, below := range file.Remarks[i:] { // several comments may stand above one directive
				if remark.OwnsLine && below.OwnsLine && below.Line == line {
					line++
				}
			}
			s.add(words[1:], fmt.Sprintf("%s:%d", file.Path, remark.Line), file.Path, line)
		}
	}
	return s
}

func (s *silencer) add(words []string, place, file string, line int) {
	if len(words) < 2 || strings.Trim(strings.Join(words[1:], ""), "-:") == "" {
		s.mistakes = append(s.mistakes,
			message.Sprintf(`The comment at %s silences nothing, because it needs a rule and a reason: "# crawlbrake:ignore RULE REASON".`,
				place))
		return
	}
	for rule := range strings.SplitSeq(strings.TrimSuffix(words[0], ":"), ",") {
		if !HasRule(rule, s.own) {
			s.mistakes = append(s.mistakes,
				message.Sprintf("The comment at %s silences nothing, because check has no rule %s.", place, strconv.Quote(rule)))
			continue
		}
		comment := &silence{rule: rule, place: place}
		s.comments = append(s.comments, comment)
		s.byPlace[silenceKey{rule, file, line}] = comment
	}
}

// find returns the comment that silences a rule at a place, or nil.
func (s *silencer) find(rule string, at rules.Place) *silence {
	return s.byPlace[silenceKey{rule, at.File, at.Line}]
}

// notices names the comments that do nothing.
func (s *silencer) notices(used []*silence, sawAllSites bool) []string {
	notices := s.mistakes
	for _, comment := range s.comments {
		if sawAllSites && !slices.Contains(used, comment) {
			notices = append(notices,
				message.Sprintf("The comment at %s silences nothing, because there is no %s here.", comment.place, comment.rule))
		}
	}
	return notices
}
