package sim

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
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
	// Crawlers are the search crawlers whose pages the answer's line refuses. With none, only robots.txt is to be let in.
	Crawlers []*crawler.Crawler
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
func Remedy(sentence string, pastes ...Paste) string {
	return strings.Join(append(Paste{sentence}, slices.Concat(pastes...)...), "\n")
}
