package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Row is the verdict on one site.
type Row struct {
	Site  string `json:"site"`
	Level string `json:"level"` // of its gravest entry, or LevelClean
	Label string `json:"label"`
	Cause string `json:"cause,omitempty"`
}

// LevelClean is the level of a site that has at most notes.
const LevelClean = "clean"

var worstFirst = []string{rules.Error.String(), LevelUnknown, rules.Warning.String(), LevelClean}

// siteRows gives each site a row, the worst first. A finding or an unknown that names no site concerns them all.
func siteRows(result *check.Result) (rows []Row) {
	var sites []string
	bySite := map[string]*rules.Judgement{}
	of := func(site string) *rules.Judgement {
		if bySite[site] == nil {
			bySite[site] = new(rules.Judgement)
			sites = append(sites, site)
		}
		return bySite[site]
	}
	orAll := func(named []string) []string {
		if len(named) == 0 {
			return result.Checked.Sites
		}
		return named
	}
	for _, site := range result.Checked.Sites {
		of(site)
	}
	for _, f := range result.Findings {
		for _, site := range orAll(f.Sites) {
			of(site).Findings = append(of(site).Findings, f)
		}
	}
	for _, u := range result.Unknown {
		for _, site := range orAll(u.Sites) {
			of(site).Unknown = append(of(site).Unknown, u)
		}
	}
	for _, site := range sites {
		row := newRow(Headline(Harmless(site)), *bySite[site], slices.Contains(result.Checked.Private, site))
		if row.Level == LevelClean && result.Checked.InBaseline+result.Checked.Ignored > 0 { // what was left out may be its error
			row.Label = message.Sprintf("nothing else")
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Compare(slices.Index(worstFirst, a.Level), slices.Index(worstFirst, b.Level))
	})
	return rows
}

func newRow(site string, j rules.Judgement, isPrivate bool) Row {
	errors, warnings := count(j, rules.Error), count(j, rules.Warning)
	var causes []string
	switch {
	case errors > 0:
		for _, ofRule := range groupBy(j.Findings[:errors], func(f rules.Finding) string { return f.Rule.Name }) {
			causes = append(causes, strings.Join(append([]string{ofRule[0].Rule.Name}, placesOf(ofRule)...), " "))
		}
		return Row{site, rules.Error.String(), SeverityLabel(rules.Error), Harmless(strings.Join(causes, ", "))}
	case len(j.Unknown) > 0:
		for _, onLine := range groupBy(j.Unknown, rules.Unknown.String) {
			if u := onLine[0]; u.File != "" {
				causes = append(causes, u.String())
			}
		}
		return Row{site, LevelUnknown, message.Sprintf("unknown"), Harmless(message.ShortList(causes))}
	case warnings > 0:
		for _, f := range j.Findings[:warnings] {
			causes = rules.Union(causes, []string{f.Rule.Name})
		}
		return Row{site, rules.Warning.String(), SeverityLabel(rules.Warning), strings.Join(causes, ", ")}
	case isPrivate:
		return Row{Site: site, Level: LevelClean, Label: message.Sprintf("private")}
	}
	return Row{Site: site, Level: LevelClean, Label: message.Sprintf("no error")}
}
