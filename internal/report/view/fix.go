package view

import (
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/wording"
)

// A Fix is a patch, and what its user should know.
type Fix struct {
	Outcome string   `json:"outcome"`
	Diff    []string `json:"diff,omitempty"`
	Round   *Round   `json:"round,omitempty"` // after the patch
	// Coverage lists the files that get a budget of their own, and Notes its consequences.
	Coverage    []Note  `json:"coverage,omitempty"`
	Notes       []Note  `json:"notes,omitempty"`
	LeftHeading string  `json:"leftHeading"`
	Left        []*Spot `json:"left,omitempty"`
	Unknowns    string  `json:"unknowns,omitempty"` // says that there is no all-clear
}

// A Note is a paragraph under a heading.
type Note struct {
	Heading string           `json:"heading"`
	Text    string           `json:"text,omitempty"`
	Details []wording.Detail `json:"details,omitempty"`
	Lines   []string         `json:"lines,omitempty"`
}

// NewFix takes a check of the original that was given the patch, and the patched config.
func NewFix(f *wording.Patch, before *check.Result, after *conf.Config) *Fix {
	view := &Fix{Coverage: coverageNotes(f), Notes: cautionNotes(f), LeftHeading: f.LeftHeading(false), Left: leftSpots(f, after)}
	view.Outcome = f.Outcome()
	for line := range strings.Lines(f.Diff) {
		view.Diff = append(view.Diff, wording.Harmless(strings.TrimRight(line, "\r\n")))
	}
	if round := firstRound(before); round != nil && len(f.Files) > 0 {
		view.Round = newRound(round.AfterPatch)
	}
	if len(f.Unknown) > 0 {
		view.Unknowns = f.UnknownsNote()
	}
	return view
}

func coverageNotes(f *wording.Patch) (notes []Note) {
	entries, names := wording.GroupByCoverage(f.Sites)
	for i, entry := range entries {
		note := Note{Heading: message.ShortList(names[i]), Details: wording.CoverageDetails(entry)}
		if len(note.Details) == 0 {
			note.Text = wording.OnlyRefusals()
		}
		notes = append(notes, note)
	}
	return notes
}

func cautionNotes(f *wording.Patch) (notes []Note) {
	for _, c := range f.Cautions {
		note := Note{Heading: message.Sprintf("Note:"), Text: c.Text, Lines: c.Lines}
		if len(c.Sites) > 0 {
			note.Heading = message.Sprintf("Note for %s:", message.ShortList(c.Sites))
		}
		notes = append(notes, note)
	}
	return notes
}

func leftSpots(f *wording.Patch, after *conf.Config) []*Spot {
	s := newSpots(after.Files)
	for _, left := range f.Left {
		entry := Entry{Level: levelNotFixed, Label: message.Sprintf("not fixed"), Message: left.Headline()}
		if advice := message.Join(left.Advice, left.LinesHeading()); advice != "" {
			entry.Details = []wording.Detail{{Label: message.Sprintf("remedy"), Text: advice}}
		}
		if left.LinesHeading() != "" {
			entry.Lines = left.Lines
		}
		s.add(left.Place, entry)
	}
	s.addFindings(f.Remaining(), false)
	return s.list
}
