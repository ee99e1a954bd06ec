package browser

import (
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/report/view"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// maxLineWidth cuts a line short, since a whole config may be one line.
const maxLineWidth = 320

// excerptContext is how many lines are shown on each side of the one that is meant.
const excerptContext = 2

// A Spot is a line of a config, with all that is said about it. What has no place gets a Spot without a File.
type Spot struct {
	File    string       `json:"file"`
	Line    int          `json:"line"`
	Excerpt []SourceLine `json:"excerpt,omitempty"`
	Entries []view.Entry `json:"entries"`
}

// A SourceLine is one line of a file.
type SourceLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// spotsOf gathers entries by their line, in the order in which each line first comes up.
func spotsOf(entries []view.Entry, models ...sim.Model) (spots []*Spot) {
	lines := map[string]func() []string{}
	for _, model := range models {
		for _, f := range model.Config().Files {
			lines[f.Path] = sync.OnceValue(func() []string { return strings.Split(strings.TrimSuffix(f.Text, "\n"), "\n") })
		}
	}
	byLine := map[rules.Place]*Spot{}
	for _, entry := range entries {
		place := entry.Place
		key := rules.Place{File: place.File, Line: place.Line}
		if byLine[key] == nil {
			byLine[key] = &Spot{File: view.Harmless(place.File), Line: place.Line}
			spots = append(spots, byLine[key])
			if lines[place.File] != nil {
				byLine[key].Excerpt = excerpt(lines[place.File](), place.Line)
			} else if place.Source != "" {
				byLine[key].Excerpt = []SourceLine{sourceLine(place.Line, place.Source)}
			}
		}
		entry.Message = view.Harmless(view.Headline(entry.Message))
		byLine[key].Entries = append(byLine[key].Entries, entry)
	}
	return spots
}

func excerpt(lines []string, meant int) (shown []SourceLine) {
	for n := max(1, meant-excerptContext); n <= min(len(lines), meant+excerptContext); n++ {
		shown = append(shown, sourceLine(n, lines[n-1]))
	}
	return shown
}

func sourceLine(number int, text string) SourceLine {
	return SourceLine{number, runewidth.Truncate(view.Harmless(strings.TrimSuffix(text, "\r")), maxLineWidth, "...")}
}
