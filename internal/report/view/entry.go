package view

import (
	"errors"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// An Entry is a finding, an unknown, an error, or a site that fix left alone.
type Entry struct {
	Level   string      `json:"level"` // the name of a severity, or one of the levels below
	Label   string      `json:"label"` // the level, in the reader's language
	Message string      `json:"message"`
	Rule    string      `json:"rule,omitempty"`
	Place   rules.Place `json:"-"`
	Round   *Round      `json:"-"`
	Sites   []string    `json:"-"`
	OnlyIf  string      `json:"-"` // for a layout that leaves out the Details
	Details []Detail    `json:"details,omitempty"`
	// Advice is the cost and the remedy, which the entries of one rule often share.
	Advice []Detail `json:"advice,omitempty"`
	Lines  []string `json:"lines,omitempty"` // to write by hand
	// Folded keeps the entry to one line. More counts the like findings that the line stands for.
	Folded bool   `json:"folded,omitempty"`
	More   string `json:"more,omitempty"`
}

// The levels of an Entry, beside the names of the severities.
const (
	LevelUnknown  = "unknown"
	LevelNotFixed = "not-fixed"
)

// A Detail is a labelled text under a finding.
type Detail struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// SeverityLabel names a severity in the reader's language.
func SeverityLabel(severity rules.Severity) string {
	switch severity {
	case rules.Error:
		return message.Sprintf("error")
	case rules.Warning:
		return message.Sprintf("warning")
	}
	return message.Sprintf("note")
}

// Entries lists a judgement, the gravest first. An unknown may hide an error, so it comes before the warnings.
func Entries(j rules.Judgement, manySites bool) (entries []Entry) {
	for _, f := range j.Findings {
		entries = append(entries, findingEntry(f, manySites))
	}
	return slices.Insert(entries, count(j, rules.Error), unknownEntries(j.Unknown)...)
}

func count(j rules.Judgement, severity rules.Severity) (n int) {
	for _, f := range j.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

func findingEntry(f rules.Finding, manySites bool) Entry {
	entry := Entry{
		Level: f.Severity.String(), Label: SeverityLabel(f.Severity), Message: f.Message, Rule: f.Rule.Name,
		Place: f.Place, Round: newRound(f.Round), OnlyIf: f.OnlyIf, Sites: f.Sites,
		Advice: []Detail{{message.Sprintf("cost"), f.Cost}, {message.Sprintf("remedy"), f.Remedy}},
	}
	add := func(label, text string) {
		if text != "" {
			entry.Details = append(entry.Details, Detail{label, text})
		}
	}
	add(message.Sprintf("when"), message.Join(f.OnlyIf, f.Otherwise))
	add(message.Sprintf("except"), f.Unless)
	if len(f.Crawlers) < len(crawler.MainEngines()) {
		add(message.Sprintf("for"), message.ShortList(f.Crawlers))
	}
	if len(f.Paths) > 1 && f.Rule.ListsPaths {
		add(message.Sprintf("paths"), message.ShortList(f.Paths))
	}
	if manySites {
		add(message.Sprintf("on"), message.ShortList(f.Sites))
	}
	var places []string
	for _, place := range f.AlsoAt {
		places = append(places, place.String())
	}
	add(message.Sprintf("also at"), message.ShortList(places))
	return entry
}

func unknownEntries(unknowns []rules.Unknown) (entries []Entry) {
	for _, u := range unknowns {
		entry := Entry{Level: LevelUnknown, Label: message.Sprintf("unknown"), Message: u.Reason, Place: u.Place, Sites: u.Sites}
		if u.AtStake != "" {
			entry.Details = []Detail{{message.Sprintf("at stake"), u.AtStake}}
		}
		if u.Remedy != "" {
			entry.Advice = []Detail{{message.Sprintf("remedy"), u.Remedy}}
		}
		entries = append(entries, entry)
	}
	return entries
}

// ErrorEntry says why a command could not do its work. It has a place if the cause is a line of a config.
func ErrorEntry(err error) Entry {
	entry := Entry{Level: rules.Error.String(), Label: message.Sprintf("error"), Message: err.Error()}
	if syntax, ok := errors.AsType[*source.SyntaxError](err); ok {
		entry.Place = syntax.Place
		entry.Message = syntax.Reason
	}
	return entry
}

// Tally says how much was found.
func Tally(j rules.Judgement, silenced int) string {
	errors, warnings, notes, unknown := count(j, rules.Error), count(j, rules.Warning), count(j, rules.Note), len(j.Unknown)
	tally := message.Sprintf("%s, %s, %s.", message.Plural("%d error", "%d errors", errors),
		message.Plural("%d warning", "%d warnings", warnings), message.Plural("%d note", "%d notes", notes))
	if silenced > 0 {
		tally = message.Join(tally, message.Plural("%d is silenced by a comment.", "%d are silenced by comments.", silenced))
	}
	switch {
	case errors > 0 && unknown > 0:
		return message.Join(tally, message.Plural("There is also %d unknown.", "There are also %d unknowns.", unknown))
	case unknown > 0:
		return message.Join(message.Plural("Could not tell: there is %d unknown, so there may be more faults.",
			"Could not tell: there are %d unknowns, so there may be more faults.", unknown), tally)
	}
	return tally
}
