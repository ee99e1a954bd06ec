package check

import (
	"encoding/json"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Baseline holds the findings of an earlier run. No sentence of it is read, so wording and language do not matter.
type Baseline map[faultyLine][]*earlierFinding

// A faultyLine has the fingerprint of its place, or else the place's file and line.
type faultyLine struct {
	rule  string
	place rules.Place
}

type earlierFinding struct {
	Rule     string
	Severity rules.Severity
	rules.Place
	Sites, Crawlers []string
	AlsoAt          []rules.Place `json:"also_at"`
}

// ReadBaseline reads the JSON of an earlier run.
func ReadBaseline(r io.Reader) (Baseline, error) {
	var earlier struct {
		Findings []earlierFinding
		Checked  *Checked
	}
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(text, &earlier) != nil || earlier.Findings == nil || earlier.Checked == nil {
		return nil, errtext.New(`it is not the output of "crawlbrake check --format json"`)
	}
	baseline := Baseline{}
	for _, f := range earlier.Findings {
		for i, site := range f.Sites {
			f.Sites[i] = earlier.Checked.keyOf(site)
		}
		for _, place := range append(f.AlsoAt, f.Place) {
			line := lineOf(f.Rule, place)
			baseline[line] = append(baseline[line], &f)
		}
	}
	return baseline, nil
}

// keyOf returns what a baseline knows a site by.
func (c *Checked) keyOf(site string) string {
	if place := c.Unnamed[site]; place != nil {
		return place.Fingerprint
	}
	return site
}

func lineOf(rule string, place rules.Place) faultyLine {
	if place.Fingerprint != "" {
		return faultyLine{rule, rules.Place{Fingerprint: place.Fingerprint}}
	}
	return faultyLine{rule, rules.Place{File: portablePath(place.File), Line: place.Line, Column: place.Column}}
}

// matches returns the earlier findings at a place that were at least as bad as f.
func (b Baseline) matches(f rules.Finding, place rules.Place) []*earlierFinding {
	byNumber := rules.Place{File: place.File, Line: place.Line, Column: place.Column} // JSON that has no fingerprints
	all := slices.Concat(b[lineOf(f.Rule.Name, place)], b[lineOf(f.Rule.Name, byNumber)])
	return slices.DeleteFunc(all, func(earlier *earlierFinding) bool {
		isNew := func(crawler string) bool { return !slices.Contains(earlier.Crawlers, crawler) }
		return earlier.Severity < f.Severity || slices.ContainsFunc(f.Crawlers, isNew)
	})
}

// newPart narrows a finding to the lines and sites that the baseline lacks. One finding may stand for many of each.
func (b Baseline) newPart(f rules.Finding, checked *Checked) (part rules.Finding, isNew bool) {
	var newPlaces []rules.Place
	var known []*earlierFinding
	for _, place := range append([]rules.Place{f.Place}, f.AlsoAt...) {
		earlier := b.matches(f, place)
		if len(earlier) == 0 {
			newPlaces = append(newPlaces, place)
		}
		known = rules.Union(known, earlier)
	}
	newSites := slices.Clone(f.Sites)
	for _, earlier := range known {
		newSites = slices.DeleteFunc(newSites, func(site string) bool {
			return slices.Contains(earlier.Sites, checked.keyOf(site)) || slices.Contains(earlier.Sites, site)
		})
	}
	if len(newPlaces) > 0 {
		f.Place = newPlaces[0]
		f.AlsoAt = newPlaces[1:]
	}
	if len(newSites) > 0 && len(newSites) < len(f.Sites) {
		f.Sites = newSites
		f.Round = nil // it may have been played on an old site
	}
	return f, len(newPlaces)+len(newSites) > 0
}

// LeaveOutBaseline takes out the findings that a baseline has, and says how many. The unknowns stay.
func (r *Result) LeaveOutBaseline(baseline Baseline) {
	fresh := []rules.Finding{}
	for _, f := range r.Findings {
		if part, isNew := baseline.newPart(f, &r.Checked); isNew {
			fresh = append(fresh, part)
		}
	}
	r.Checked.InBaseline = len(r.Findings) - len(fresh)
	r.Findings = fresh
	r.Notices = slices.Insert(r.Notices, 0, message.Plural("%d finding was left out, because the baseline has it.",
		"%d findings were left out, because the baseline has them.", r.Checked.InBaseline))
}

// Ignore takes out the findings of some rules, and says how many. UnknownRule stands for the unknowns.
func (r *Result) Ignore(names []string) {
	before := len(r.Findings) + len(r.Unknown)
	r.Findings = slices.DeleteFunc(r.Findings, func(f rules.Finding) bool { return slices.Contains(names, f.Rule.Name) })
	if slices.Contains(names, UnknownRule) {
		r.Unknown = []rules.Unknown{}
	}
	r.Checked.Ignored = before - len(r.Findings) - len(r.Unknown)
	if r.Checked.Ignored > 0 {
		r.Notices = slices.Insert(r.Notices, 0, message.Plural("%d finding or unknown was left out by --ignore.",
			"%d findings or unknowns were left out by --ignore.", r.Checked.Ignored))
	}
}
