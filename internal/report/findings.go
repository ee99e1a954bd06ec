package report

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/wording"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// Of many findings of one rule, the first is shown in full, the next ones get
// their place and line, and the rest are counted.
const maxPerRule = 10

// findingLabelWidth is the column for the labels under a finding.
const findingLabelWidth = 9

var severityStyles = map[rules.Severity]style{rules.Error: red, rules.Warning: yellow, rules.Note: blue}

// tally prints the last line of a report: how much was found.
func (p *Printer) tally(errors, warnings, notes, silenced, unknown int) {
	s := green
	if errors > 0 {
		s = red
	} else if unknown > 0 {
		s = yellow
	}
	p.line(s, wording.Tally(errors, warnings, notes, silenced, unknown))
}

func (p *Printer) findings(findings []rules.Finding, manySites bool) {
	ofRule := 0
	for i, f := range findings {
		if i == 0 || findings[i-1].Rule != f.Rule {
			ofRule = 0
		}
		ofRule++
		isLast := i+1 == len(findings) || findings[i+1].Rule != f.Rule
		switch {
		case ofRule > maxPerRule && isLast:
			p.line(faint, message.Plural("There is %d more finding of %s. Use --format json to list them all.",
				"There are %d more findings of %s. Use --format json to list them all.", ofRule-maxPerRule, f.Rule.Name))
		case ofRule > maxPerRule:
			continue
		case f.Severity == rules.Note:
			label := wording.SeverityLabel(f.Severity)
			p.headline(f.Place, severityStyles[f.Severity], label, message.Join(f.Message, f.OnlyIf), f.Rule.Name)
		default:
			inFull := ofRule == 1 || f.Cost != findings[i-1].Cost || f.Remedy != findings[i-1].Remedy
			p.finding(f, manySites, inFull)
		}
		if f.Severity != rules.Note {
			p.end()
		}
	}
}

func (p *Printer) finding(f rules.Finding, manySites, inFull bool) {
	p.headline(f.Place, severityStyles[f.Severity], wording.SeverityLabel(f.Severity), f.Message, f.Rule.Name)
	p.source(f.Place, false)
	if f.Round != nil && inFull {
		p.round(f.Round)
	}
	p.details(wording.FindingDetails(f, manySites, inFull))
}

func (p *Printer) details(details []wording.Detail) {
	for _, d := range details {
		p.labelled(findingLabelWidth, d.Label, d.Text)
	}
}

// round prints the example of a crawl.
func (p *Printer) round(round *rules.Round) {
	const indent = "          "
	labels, width := wording.TurnLabels(round), 0
	for _, label := range labels {
		width = max(width, runewidth.StringWidth(label))
	}
	p.end()
	p.Line(indent + message.Sprintf("%s asks %s for these, one right after another:", round.Crawler, round.Host))
	for i, turn := range round.Turns {
		p.put(plain, indent+"  "+runewidth.FillRight(labels[i], width)+"  ")
		status := rules.StatusName(turn.Status)
		if turn.Refused {
			p.line(red, status+"  "+message.Sprintf("refused"))
		} else {
			p.Line(strings.TrimSpace(status + "  " + turn.Remark))
		}
	}
	p.end()
}

func (p *Printer) unknowns(unknowns []rules.Unknown) {
	for i, u := range unknowns[:min(len(unknowns), maxPerRule)] {
		p.headline(u.Place, yellow, message.Sprintf("unknown"), u.Reason, "")
		p.source(u.Place, false)
		p.details(wording.UnknownDetails(u, i == 0 || unknowns[i-1].Remedy != u.Remedy))
		p.end()
	}
	if len(unknowns) > maxPerRule {
		p.line(faint, message.Plural("There is %d more unknown. Use --format json to list them all.",
			"There are %d more unknowns. Use --format json to list them all.", len(unknowns)-maxPerRule))
		p.end()
	}
}
