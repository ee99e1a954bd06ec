package wording

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/check"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// BySeverity sorts findings into three lists.
func BySeverity(findings []rules.Finding) (errors, warnings, notes []rules.Finding) {
	of := func(severity rules.Severity) []rules.Finding {
		return slices.DeleteFunc(slices.Clone(findings), func(f rules.Finding) bool { return f.Severity != severity })
	}
	return of(rules.Error), of(rules.Warning), of(rules.Note)
}

// IsFixable reports whether fix would help.
func IsFixable(result *check.Result) bool {
	return slices.ContainsFunc(result.Findings, func(f rules.Finding) bool { return f.Fixable })
}

// Scope returns the paragraphs that say what a check left out, and what it covered.
func Scope(result *check.Result) (paragraphs []string) {
	if len(result.Harmless) > 0 {
		paragraphs = append(paragraphs, describeHarmless(result.Harmless))
	}
	if len(result.Checked.Sites) > 0 {
		paragraphs = append(paragraphs, describeChecked(result.Checked))
	}
	return paragraphs
}

// describeHarmless folds the unknowns that cannot change a finding into one sentence.
func describeHarmless(unknowns []rules.Unknown) string {
	places := make([]string, len(unknowns))
	for i, u := range unknowns {
		places[i] = u.String()
	}
	return message.Sprintf("Some lines could not be read or evaluated, but cannot change a finding: %s.", message.ShortList(places))
}

func describeChecked(c check.Checked) string {
	sentences := []string{
		message.Plural("Checked %s in %d file.", "Checked %s in %d files.", message.ShortList(c.Sites), c.Files),
		message.Sprintf("Asked for %d paths, including robots.txt and sitemaps, as %d search crawlers and a browser.",
			c.Paths, len(crawler.MainEngines())),
	}
	if c.Limits == 0 {
		sentences = append(sentences, message.Sprintf("No limit_req or limit_conn is in use."))
	}
	if c.Limits > c.DryRuns {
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
	if c.Fragment {
		sentences = append(sentences,
			message.Sprintf("The http block is not in these files, so a limit or setting inherited from it was not seen."))
	}
	return message.Join(sentences...)
}
