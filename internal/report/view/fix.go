package view

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Fix is a patch, and what its user should know.
type Fix struct {
	Outcome string `json:"outcome"`
	Round   *Round `json:"round,omitempty"` // after the patch
	// Coverage lists the files that get a budget of their own, and Notes its consequences.
	Coverage    []Note  `json:"coverage,omitempty"`
	Notes       []Note  `json:"notes,omitempty"`
	LeftHeading string  `json:"leftHeading"`
	Left        []Entry `json:"-"`
	Unknowns    string  `json:"unknowns,omitempty"` // says that there is no all-clear
}

// A Note is some text under a heading.
type Note struct {
	Heading string   `json:"heading"`
	Text    string   `json:"text,omitempty"`
	Items   []string `json:"items,omitempty"`
	Details []Detail `json:"details,omitempty"`
	Lines   []string `json:"lines,omitempty"`
}

// NewFix describes a patch, before or after it is written.
func NewFix(s *fix.Summary, isWritten bool) *Fix {
	view := &Fix{Outcome: describeOutcome(s, isWritten), Coverage: coverageNotes(s.Sites), LeftHeading: message.Sprintf("Left for you:")}
	if len(s.Files) > 0 && !isWritten {
		view.LeftHeading = message.Sprintf("Left for you, with line numbers as they will be after the patch:")
	}
	for _, c := range s.Cautions {
		note := Note{Heading: message.Sprintf("Note:"), Text: c.Text, Lines: c.Lines}
		if len(c.Sites) > 0 {
			note.Heading = message.Sprintf("Note for %s:", message.ShortList(c.Sites))
		}
		view.Notes = append(view.Notes, note)
	}
	for _, left := range s.Left {
		view.Left = append(view.Left, leftEntry(left))
	}
	for _, f := range s.Findings {
		// A site that gets no patch explains the findings that a patch would mend.
		if f.Severity > rules.Note && (!f.Fixable || len(s.Left) == 0) {
			view.Left = append(view.Left, findingEntry(f, false))
		}
	}
	if len(s.Unknown) > 0 {
		view.Unknowns = message.Plural(`"crawlbrake check" lists %d unknown in this config, so there is no all-clear.`,
			`"crawlbrake check" lists %d unknowns in this config, so there is no all-clear.`, len(s.Unknown))
	}
	return view
}

// AddRound takes a check of the original config that was given the patch.
func (f *Fix) AddRound(before *check.Result) {
	if round := firstRound(before); round != nil {
		f.Round = newRound(round.AfterPatch)
	}
}

// describeOutcome says what the patch changes, or why there is none.
func describeOutcome(s *fix.Summary, isWritten bool) string {
	promise := message.Join(message.Sprintf("The model confirms that no idle answer changes, and that each request is still counted."),
		message.Sprintf("The patch needs nginx 1.17.6 or later."))
	switch {
	case isWritten:
		return message.Join(message.Sprintf("Changed %s.", message.ShortList(s.Files)), promise)
	case len(s.Files) > 0:
		return message.Join(message.Plural("This patch changes %d file.", "This patch changes %d files.", len(s.Files)), promise)
	case slices.ContainsFunc(s.Left, func(left fix.Leftover) bool { return left.Proved }):
		return message.Sprintf("No file can be patched. The lines to add are below.")
	case len(s.Left) > 0:
		return message.Sprintf("No patch is offered, because none could be proved.")
	}
	return message.Sprintf("Nothing to change: these limits have no fault that fix can patch.")
}

// coverageNotes gives one note for the sites that have the same files.
func coverageNotes(sites []fix.Patched) (notes []Note) {
	var names [][]string
	for _, site := range sites {
		details := coverageDetails(site)
		i := slices.IndexFunc(notes, func(note Note) bool { return slices.Equal(note.Details, details) })
		if i < 0 {
			i = len(notes)
			notes = append(notes, Note{Details: details})
			names = append(names, nil)
		}
		names[i] = rules.Union(names[i], []string{site.Site})
	}
	for i := range notes {
		notes[i].Heading = message.ShortList(names[i])
		if notes[i].Details == nil {
			notes[i].Text = message.Sprintf("No limit here can refuse a crawler file. " +
				"The patch only makes each refusal a 429 with Retry-After.")
		}
	}
	return notes
}

// coverageDetails lists the files of a site that get a budget of their own, and those that do not.
func coverageDetails(site fix.Patched) (details []Detail) {
	if len(site.Covered) > 0 {
		details = append(details, Detail{message.Sprintf("Covered:"), strings.Join(site.Covered, " ")})
	}
	for _, file := range site.NotCovered {
		text := message.Join(message.Sprintf("%s still shares the budget of pages.", file.Path), file.Reason)
		details = append(details, Detail{message.Sprintf("Not covered:"), text})
	}
	if len(site.Covered) > 0 {
		details = append(details, Detail{message.Sprintf("Not covered:"),
			message.Sprintf("Any other path, such as a feed with another name. Add each with --crawler-file PATH.")})
	}
	return details
}

func leftEntry(left fix.Leftover) Entry {
	entry := Entry{
		Level: LevelNotFixed, Label: message.Sprintf("not fixed"), Place: left.Place,
		Message: message.Join(message.Sprintf("%s gets no patch.", left.Site), left.Reason),
	}
	advice := left.Advice
	switch {
	case len(left.Lines) == 0:
	case left.Proved:
		advice = message.Join(advice, message.Sprintf("The model confirms these lines:"))
		entry.Lines = left.Lines
	case advice == "": // advice takes the place of lines that are not proved
		advice = message.Sprintf("You can write these lines yourself. They are not proved for this site:")
		entry.Lines = left.Lines
	}
	if advice != "" {
		entry.Advice = []Detail{{message.Sprintf("remedy"), advice}}
	}
	return entry
}
