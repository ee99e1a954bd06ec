package report

import (
	"slices"

	"github.com/mattn/go-runewidth"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/view"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// Check prints the result of a check: the short answer, or with verbose all of it.
// fixCommand is what the user would type to fix this config.
func (p *Printer) Check(result *check.Result, fixCommand string, verbose bool) {
	newView := view.NewCheck
	if verbose {
		newView = view.NewVerboseCheck
	}
	v := newView(result)
	p.siteRows(v.Rows)
	for i, e := range v.Entries {
		// A blank line comes before each entry in full, and before the first warning.
		if i > 0 && (!e.Folded || e.Level == rules.Warning.String() && v.Entries[i-1].Level != e.Level) {
			p.gap()
		}
		if e.Folded {
			p.note(e)
		} else {
			p.entry(e, false)
		}
	}
	if len(v.Entries) > 0 {
		p.gap()
	}
	for _, text := range v.Scope {
		p.paragraph("", text)
	}
	p.tally(result.Judgement, v.Tally)
	if slices.ContainsFunc(v.Entries, func(e view.Entry) bool { return e.Folded }) {
		p.Line(message.Sprintf("To see everything in full, with its cost and remedy, add --verbose."))
	}
	if v.Fixable {
		p.Line(message.Sprintf("To see a patch: %s", fixCommand))
	}
}

// siteRows cuts no cell short, as a table would, because a row may be the only place that names the line of an error.
func (p *Printer) siteRows(rows []view.Row) {
	const widestSite = 40 // a longer name does not move the other rows
	siteWidth, labelWidth := 0, 0
	for _, row := range rows {
		siteWidth = max(siteWidth, min(runewidth.StringWidth(row.Site), widestSite))
		labelWidth = max(labelWidth, runewidth.StringWidth(row.Label))
	}
	for _, row := range rows {
		p.put(bold, runewidth.FillRight(row.Site, siteWidth)+"  ")
		if row.Cause == "" {
			p.line(levelStyles[row.Level], row.Label)
			continue
		}
		p.put(levelStyles[row.Level], runewidth.FillRight(row.Label, labelWidth))
		p.Line("  " + row.Cause)
	}
	if len(rows) > 0 {
		p.end()
	}
}
