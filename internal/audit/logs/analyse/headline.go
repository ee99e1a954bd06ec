package analyse

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// IsClean reports whether nothing is wrong, as far as the log shows.
func (r *Report) IsClean() bool {
	return !rules.Reach(r.Findings, rules.Warning) && r.Refused == 0 && len(r.Unknown) == 0 && r.describeAdRefusals() == ""
}

func (r *Report) refusedAdCrawlers(identity crawler.Identity) (names []string) {
	for _, row := range r.Crawlers {
		if c := crawler.Find(row.Name); c != nil && c.ForAds && row.Identity == identity && row.Refused > 0 {
			names = append(names, row.Name)
		}
	}
	return names
}

func isOfAds(f *rules.Finding) bool {
	return slices.ContainsFunc(f.Crawlers, func(name string) bool { return crawler.Find(name).ForAds })
}

// headline is the report's first line: the worst thing found, and a drop in the crawl if there is one.
func (a *analysis) headline() string {
	if a.IsClean() {
		return a.describeClean()
	}
	var worst, drop string
	if len(a.Findings) > 0 && a.Findings[0].Severity >= rules.Warning {
		worst = a.describeWorst(&a.Findings[0])
	}
	isDrop := func(f rules.Finding) bool { return f.Rule == rules.CrawlDropped && f.Severity >= rules.Warning }
	if at := slices.IndexFunc(a.Findings, isDrop); at >= 0 {
		drop = a.Findings[at].Brief
	}
	var doubt string
	if len(a.Unknown) > 0 && !rules.Reach(a.Findings, rules.Error) && a.Refused == 0 {
		doubt = message.Join(message.Sprintf("Could not tell whether a real search crawler was harmed."), a.Unknown[0].Reason)
	}
	var sentences []string
	for _, sentence := range []string{worst, a.describeRefusals(), drop, doubt, a.describeAdRefusals()} {
		if !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	return message.Join(sentences...)
}

func (a *analysis) describeWorst(f *rules.Finding) string {
	switch {
	case f.Rule == rules.CrawlerRefused && isOfAds(f):
		return a.describeAdRefusals()
	case a.Refused > 0 && (f.Rule == rules.CrawlerRefused || f.Rule == rules.RefusedTooLong):
		return a.describeRefusals()
	}
	return cmp.Or(f.Brief, f.Message)
}

func (a *analysis) describeRefusals() string {
	if a.Refused == 0 {
		return ""
	}
	var refused []string
	for _, f := range a.Findings {
		if f.Rule == rules.CrawlerRefused && !isOfAds(&f) && !slices.Contains(refused, f.Crawlers[0]) {
			refused = append(refused, f.Crawlers[0])
		}
	}
	if len(a.Outages) > 0 {
		return message.Join(sayRefused(a.Refused, message.List(refused)),
			message.Plural("robots.txt had %d outage.", "robots.txt had %d outages.", len(a.Outages)))
	}
	return sayRefused(a.Refused, message.List(refused))
}

func (r *Report) describeAdRefusals() string {
	if names := r.refusedAdCrawlers(crawler.Verified); names != nil {
		return message.Sprintf("Crawlers of ads were refused (%s).", message.ShortList(names))
	}
	if names := r.refusedAdCrawlers(crawler.Unconfirmed); names != nil {
		return message.Sprintf("Unconfirmed crawlers of ads were refused (%s).", message.ShortList(names))
	}
	return ""
}

func (a *analysis) describeClean() string {
	requests := 0
	for _, row := range a.Crawlers {
		if row.IsVerifiedSearch() {
			requests += row.Requests
		}
	}
	steady := a.steadyCrawlers()
	switch {
	case requests == 0:
		return message.Sprintf("No verified search crawler was refused, but none appears in this log.")
	case a.isTooShort():
		return message.Join(message.Plural("No verified search crawler was refused, in %d request.",
			"No verified search crawler was refused, in %d requests.", requests),
			message.Sprintf("The log is too short to judge whether the crawl fell."))
	case steady != nil:
		return message.Join(message.Plural("No verified search crawler was refused, in %d request.",
			"No verified search crawler was refused, in %d requests.", requests),
			message.Sprintf("No fall was found in the crawl of %s.", message.List(steady)))
	}
	return message.Plural("No verified search crawler was refused, in %d request.",
		"No verified search crawler was refused, in %d requests.", requests)
}

func sayRefused(count int, crawlers string) string {
	return message.Plural("Verified search crawlers were refused once (%[2]s).",
		"Verified search crawlers were refused %d times (%s).", count, crawlers)
}
