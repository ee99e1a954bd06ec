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
	return message.UnknownsHarmless(message.ShortList(places))
}

func describeChecked(c check.Checked) string {
	sentences := []string{
		message.CheckCovered(message.ShortList(c.Sites), c.Files),
		message.CheckAskedFor(c.Paths, len(crawler.MainEngines())),
	}
	if c.Limits == 0 {
		sentences = append(sentences, message.CheckFoundNoLimit())
	}
	if c.Limits > c.DryRuns {
		sentences = append(sentences, message.CheckWithLimits(c.Limits-c.DryRuns))
	}
	if c.DryRuns > 0 {
		sentences = append(sentences, message.CheckWithDryRuns(c.DryRuns))
	}
	if len(c.Private) > 0 {
		sentences = append(sentences, message.CheckPrivateSites(message.ShortList(c.Private)))
	}
	if len(c.AddressesNotChecked) > 0 {
		sentences = append(sentences, message.CheckAddressesNotChecked(message.List(c.AddressesNotChecked)))
	}
	if len(c.RobotsUnread) > 0 {
		sentences = append(sentences, message.CheckSitemapsNotRead(message.ShortList(c.RobotsUnread)))
	}
	if c.Fragment {
		sentences = append(sentences, message.CheckNoHTTPBlock())
	}
	return message.Join(sentences...)
}
