package view

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// A Check is the result of a check.
type Check struct {
	Rows    []Row    `json:"rows,omitempty"` // only if there are several sites
	Entries []Entry  `json:"-"`
	Tally   string   `json:"tally"`
	Scope   []string `json:"scope,omitempty"` // what the check left out, and what it covered
	Notices []string `json:"notices,omitempty"`
	Round   *Round   `json:"round,omitempty"` // the first that an entry has
	Fixable bool     `json:"fixable"`
}

// NewCheck gives the short answer of a check.
func NewCheck(result *check.Result) *Check { return newCheck(result, false) }

// NewVerboseCheck gives every entry in full, and says how the check was done.
func NewVerboseCheck(result *check.Result) *Check { return newCheck(result, true) }

func newCheck(result *check.Result, verbose bool) *Check {
	manySites := len(result.Checked.Sites) > 1
	entries := shortEntries
	if verbose {
		entries = Entries
	}
	view := &Check{
		Entries: entries(result.Judgement, manySites),
		Tally:   Tally(result.Judgement, result.Checked.Silenced),
		Notices: result.Notices,
		Round:   newRound(firstRound(result)),
		Fixable: slices.ContainsFunc(result.Findings, func(f rules.Finding) bool { return f.Fixable }),
	}
	if manySites {
		view.Rows = siteRows(result)
	}
	if len(result.Harmless) > 0 {
		view.Scope = append(view.Scope, describeHarmless(result.Harmless))
	}
	if len(result.Checked.Sites) > 0 {
		view.Scope = append(view.Scope, describeChecked(result.Checked, verbose))
	}
	return view
}

// describeHarmless folds the unknowns that cannot change a finding into one sentence.
func describeHarmless(unknowns []rules.Unknown) string {
	places := make([]string, len(unknowns))
	for i, u := range unknowns {
		places[i] = u.String()
	}
	return message.Sprintf("Some lines could not be read or evaluated, but cannot change a finding: %s.", message.ShortList(places))
}

func describeChecked(c check.Checked, verbose bool) string {
	sentences := []string{message.Plural("Checked %s in %d file.", "Checked %s in %d files.", message.ShortList(c.Sites), c.Files)}
	if verbose {
		sentences = append(sentences,
			message.Sprintf("Asked for %d paths, including robots.txt and sitemaps, as %d search crawlers and a browser.",
				c.Paths, len(crawler.MainEngines())))
	}
	if c.Limits == 0 && slices.Equal(c.Servers, []string{webserver.Nginx.String()}) {
		sentences = append(sentences, message.Sprintf("No limit_req or limit_conn is in use."))
	} else if c.Limits == 0 {
		sentences = append(sentences, message.Sprintf("No rate limit is in use."))
	}
	if verbose && c.Limits > c.DryRuns {
		sentences = append(sentences,
			message.Plural("Each was tried on an idle site, and with %d limit full.",
				"Each was tried on an idle site, and with %d limits full.", c.Limits-c.DryRuns))
	}
	if c.DryRuns > 0 {
		sentences = append(sentences,
			message.Plural("%d limit is a dry run, and refuses nothing.", "%d limits are dry runs, and refuse nothing.", c.DryRuns))
	}
	if len(c.Private) > 0 {
		sentences = append(sentences, message.Sprintf("Private, and so closed to search crawlers: %s.", message.ShortList(c.Private)))
	}
	if len(c.AddressesNotChecked) > 0 {
		sentences = append(sentences,
			message.Sprintf("The rules by client address were not checked for %s, whose address ranges are not known.",
				message.List(c.AddressesNotChecked)))
	}
	if len(c.RobotsUnread) > 0 {
		sentences = append(sentences,
			message.Sprintf("The Sitemap lines of %s were not read. Give robots.txt with --robots FILE.",
				message.ShortList(c.RobotsUnread)))
	}
	sentences = append(sentences, c.NotSeen...)
	return message.Join(sentences...)
}
