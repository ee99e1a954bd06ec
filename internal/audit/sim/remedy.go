package sim

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// A Wish is a change that a rule asks of a config.
type Wish struct {
	Goal    rules.Goal
	Site    *Site
	Request *Request
	Answer  *Answer // the one to change
	Limit   *Limit  // the one to change; nil for rules.LetIn
	// IsRobots is set if the request is for robots.txt.
	IsRobots bool
	// Crawlers are the search crawlers whose pages the answer's line refuses, if it stops no browser anywhere.
	// With none, only robots.txt is to be let in.
	Crawlers []*crawler.Crawler
	// Files are the paths of the crawler files that other traffic can get refused at the Limit's line.
	// They are the same for every goal, so that one set of lines can mend all that is wrong with a limit.
	Files []string
}

// A crawler file that is spared a limit gets one of its own: so many requests from each client in so many seconds.
const (
	FileRequests = 50
	FileSeconds  = 10
)

// Opening says whom a line should let past: robots.txt, and the user agents in a regex unless that is empty.
// The sentence is empty if no lines are safe. A line that does not look at the user agent must not be opened to one.
func (w Wish) Opening() (agents, sentence string) {
	switch {
	case len(w.Crawlers) > 0 && w.Answer.Tests.Has(gate.UserAgent):
		return w.SearchAgentPattern(), message.Sprintf("Narrow the rule, or let robots.txt and the search crawlers past. " +
			"Note that anyone can send their user agents.")
	case w.IsRobots:
		return "", message.Sprintf("Let robots.txt past.")
	}
	return "", ""
}

// Purpose says what the lines for a limit do.
func (w Wish) Purpose(changesRefusal bool) (purpose string) {
	if len(w.Files) > 0 {
		purpose = message.Sprintf("Give these files a limit of their own: %s.", message.ShortList(w.Files))
	}
	if changesRefusal {
		purpose = message.Join(purpose, message.Sprintf("Refuse with 429 and Retry-After."))
	}
	return purpose
}

// SearchAgents returns the words in the user agents of the main search crawlers, and of the wish's own.
func (w Wish) SearchAgents() []string {
	agents := []string{"Googlebot", "bingbot", "Baiduspider"}
	for _, engine := range w.Crawlers {
		agents = rules.Union(agents, engine.Tokens)
	}
	return agents
}

// SearchAgentPattern returns a regex for SearchAgents. It must be run without regard to case.
func (w Wish) SearchAgentPattern() string {
	agents := w.SearchAgents()
	for i := range agents {
		agents[i] = regexp.QuoteMeta(agents[i])
	}
	return strings.Join(agents, "|")
}

// A Paste is some lines of config, with a comment that says where they go.
type Paste []string

// Above puts lines above a line.
func Above(at source.Line, lines ...string) Paste {
	return paste(message.Sprintf("%s: above line %v", nameOf(at), message.Code(at.Number)), lines)
}

// Below puts lines below a line.
func Below(at source.Line, lines ...string) Paste {
	return paste(message.Sprintf("%s: below line %v", nameOf(at), message.Code(at.Number)), lines)
}

// InPlaceOf puts lines in place of those from one line to another.
func InPlaceOf(first source.Line, last int, lines ...string) Paste {
	if last > first.Number {
		return paste(message.Sprintf("%s: in place of lines %v to %v", nameOf(first), message.Code(first.Number), message.Code(last)),
			lines)
	}
	return paste(message.Sprintf("%s: in place of line %v", nameOf(first), message.Code(first.Number)), lines)
}

func paste(where string, lines []string) Paste { return append(Paste{"# " + where}, lines...) }

// nameOf keeps a file's name within its comment.
func nameOf(at source.Line) string {
	return strings.NewReplacer("\n", " ", "\r", " ").Replace(at.File.Path)
}

// Remedy joins a sentence and the lines that it speaks of. Their numbers are those of the files as they are now.
// It returns "" if a line is too long to show, as one with a whole block list is.
func Remedy(sentence string, pastes ...Paste) string {
	const longest = 2000
	lines := slices.Concat(pastes...)
	if slices.ContainsFunc(lines, func(line string) bool { return len(line) > longest }) {
		return ""
	}
	return strings.Join(append(Paste{sentence}, lines...), "\n")
}
