// Package view holds what a report.Printer would print, in pieces that the browser page lays out.
package view

import (
	"errors"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/wording"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// maxLineWidth cuts a line short, since a whole config may be one line.
const maxLineWidth = 320

// excerptContext is how many lines are shown on each side of the one that is meant.
const excerptContext = 2

// The levels of an Entry, beside the names of the severities.
const (
	levelUnknown  = "unknown"
	levelNotFixed = "not-fixed"
)

// A Spot is a line of a config, with all that is said about it. What has no place gets a Spot without a File.
type Spot struct {
	File    string       `json:"file"`
	Line    int          `json:"line"`
	Excerpt []SourceLine `json:"excerpt,omitempty"`
	Entries []Entry      `json:"entries"`
}

// A SourceLine is one line of a file.
type SourceLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// An Entry is a finding, an unknown, an error, or a site that fix left alone.
type Entry struct {
	Level   string           `json:"level"`
	Label   string           `json:"label"` // the level, in the reader's language
	Message string           `json:"message"`
	Rule    string           `json:"rule,omitempty"`
	Details []wording.Detail `json:"details,omitempty"`
	Lines   []string         `json:"lines,omitempty"` // to write by hand
}

// spots gathers entries by their line, in the order in which each line first comes up.
type spots struct {
	list  []*Spot
	index map[rules.Place]*Spot
	texts map[string]string
	lines map[string][]string
}

func newSpots(files []*conf.File) *spots {
	s := &spots{index: map[rules.Place]*Spot{}, texts: map[string]string{}, lines: map[string][]string{}}
	for _, f := range files {
		s.texts[f.Path] = f.Text
	}
	return s
}

func (s *spots) add(place rules.Place, entry Entry) {
	key := rules.Place{File: place.File, Line: place.Line}
	if s.index[key] == nil {
		s.index[key] = &Spot{File: wording.Harmless(place.File), Line: place.Line, Excerpt: s.excerpt(place)}
		s.list = append(s.list, s.index[key])
	}
	entry.Message = wording.Harmless(wording.Headline(entry.Message))
	s.index[key].Entries = append(s.index[key].Entries, entry)
}

func (s *spots) addFindings(findings []rules.Finding, manySites bool) {
	for _, f := range findings {
		s.add(f.Place, Entry{
			Level: f.Severity.String(), Label: wording.SeverityLabel(f.Severity), Message: f.Message, Rule: f.Rule.Name,
			Details: wording.FindingDetails(f, manySites, true),
		})
	}
}

func (s *spots) addUnknowns(unknowns []rules.Unknown) {
	for _, u := range unknowns {
		s.add(u.Place, Entry{
			Level: levelUnknown, Label: message.Sprintf("unknown"), Message: u.Reason, Details: wording.UnknownDetails(u, true),
		})
	}
}

// excerpt gives only the line itself if the file is not at hand.
func (s *spots) excerpt(place rules.Place) (excerpt []SourceLine) {
	text, isKnown := s.texts[place.File]
	if !isKnown && place.Source == "" {
		return nil
	}
	if !isKnown {
		return []SourceLine{sourceLine(place.Line, place.Source)}
	}
	if s.lines[place.File] == nil {
		s.lines[place.File] = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	lines := s.lines[place.File]
	for n := max(1, place.Line-excerptContext); n <= min(len(lines), place.Line+excerptContext); n++ {
		excerpt = append(excerpt, sourceLine(n, lines[n-1]))
	}
	return excerpt
}

func sourceLine(number int, text string) SourceLine {
	return SourceLine{number, runewidth.Truncate(wording.Harmless(strings.TrimSuffix(text, "\r")), maxLineWidth, "...")}
}

// Error says why a command could not do its work.
func Error(err error) *Spot {
	entry := Entry{Level: rules.Error.String(), Label: message.Sprintf("error"), Message: err.Error()}
	var place rules.Place
	if syntax := (*conf.Error)(nil); errors.As(err, &syntax) {
		place = wording.PlaceOfError(syntax)
		entry.Message = syntax.Reason
	}
	s := newSpots(nil)
	s.add(place, entry)
	return s.list[0]
}
