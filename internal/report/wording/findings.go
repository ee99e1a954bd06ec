package wording

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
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

// Tally says how much was found.
func Tally(errors, warnings, notes, silenced, unknown int) string {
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

// FindingDetails lists what is said under a finding. Only inFull gives its cost and remedy.
func FindingDetails(f rules.Finding, manySites, inFull bool) (details []Detail) {
	if f.OnlyIf != "" {
		details = append(details, Detail{message.Sprintf("when"), message.Join(f.OnlyIf, f.Otherwise)})
	}
	if f.Unless != "" {
		details = append(details, Detail{message.Sprintf("except"), f.Unless})
	}
	if n := len(f.Crawlers); n > 0 && n < len(crawler.MainEngines()) {
		details = append(details, Detail{message.Sprintf("for"), message.ShortList(f.Crawlers)})
	}
	if len(f.Paths) > 1 && (f.Rule == rules.CrawlerFileLimited || f.Rule == check.ExemptionTooWide) {
		details = append(details, Detail{message.Sprintf("paths"), message.ShortList(f.Paths)})
	}
	if manySites && len(f.Sites) > 0 {
		details = append(details, Detail{message.Sprintf("on"), message.ShortList(f.Sites)})
	}
	if len(f.AlsoAt) > 0 {
		places := make([]string, len(f.AlsoAt))
		for i, place := range f.AlsoAt {
			places[i] = place.String()
		}
		details = append(details, Detail{message.Sprintf("also at"), message.ShortList(places)})
	}
	if inFull {
		details = append(details, Detail{message.Sprintf("cost"), f.Cost})
		details = append(details, Detail{message.Sprintf("remedy"), f.Remedy})
	}
	return details
}

// UnknownDetails lists what is said under an unknown.
func UnknownDetails(u rules.Unknown, withRemedy bool) (details []Detail) {
	if u.AtStake != "" {
		details = append(details, Detail{message.Sprintf("at stake"), u.AtStake})
	}
	if u.Remedy != "" && withRemedy {
		details = append(details, Detail{message.Sprintf("remedy"), u.Remedy})
	}
	return details
}

// TurnLabels names the requests of each turn in a round.
func TurnLabels(round *rules.Round) []string {
	labels, asked := make([]string, len(round.Turns)), 0
	for i, turn := range round.Turns {
		labels[i] = turn.Path
		if turn.Path == round.Turns[0].Path && i < 2 { // those that fill the limit, and the first that is refused
			labels[i] = numberedTurn(turn, asked+1)
			asked += turn.Count
		}
	}
	return labels
}

func numberedTurn(turn rules.Turn, first int) string {
	last := first + turn.Count - 1
	isAnyPage := turn.IsPage && (turn.Path == "/" || turn.Path == crawl.SomePage)
	switch {
	case isAnyPage && last > first:
		return message.Sprintf("pages %d to %d", first, last)
	case isAnyPage:
		return message.Sprintf("page %d", first)
	case last > first:
		return message.Sprintf("requests %d to %d for %s", first, last, turn.Path)
	}
	return message.Sprintf("request %d for %s", first, turn.Path)
}
