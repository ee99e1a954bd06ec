package analyse

import (
	"cmp"
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse/trend"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// manyRequests is enough for a note.
const manyRequests = 10

func (a *analysis) newObservation(c *crawler.Crawler) rules.Observation {
	return rules.Observation{Source: rules.FromLog, Crawler: c, OtherEngine: !slices.Contains(a.engines, c)}
}

// findingsFor judges one observation that stands for a whole crawler.
func (a *analysis) findingsFor(o *rules.Observation) (findings []rules.Finding) {
	for _, fault := range rules.Judge(o) {
		finding := fault.Finding()
		finding.Crawlers = []string{o.Crawler.Name}
		if o.Failures != nil && o.Failures.Commonest() == rules.Forbidden {
			finding.Remedy = message.Join(finding.Remedy, whereForbidden(a.Server))
		}
		findings = append(findings, finding)
	}
	return findings
}

func (a *analysis) crawlOf(id crawlerID) *crawl {
	at := slices.IndexFunc(a.crawls, func(c *crawl) bool { return c.crawlerID == id })
	if at < 0 {
		return nil
	}
	return a.crawls[at]
}

// judgeHealth gives the findings on a search crawler's errors, its rate and its response time.
func (a *analysis) judgeHealth(stats crawlerStats) (findings []rules.Finding) {
	if finding, found := a.judgeFailures(stats); found {
		findings = append(findings, finding)
	}
	c := a.crawlOf(stats[0].crawlerID)
	o := a.newObservation(c.crawler)
	o.Drop = c.drop
	o.Slowdown = c.slowdown
	return append(findings, a.findingsFor(&o)...)
}

// judgeAdCrawler gives the findings on a crawler of ads. Only its refusals and errors matter, since it has no usual rate.
func (a *analysis) judgeAdCrawler(stats crawlerStats, row *Row) []rules.Finding {
	findings := findingsOf(a.observeResponses(stats), row.Requests)
	findings = slices.DeleteFunc(findings, func(f rules.Finding) bool { return f.Rule != rules.CrawlerRefused })
	if finding, found := a.judgeFailures(stats); found {
		findings = append(findings, finding)
	}
	return findings
}

// doubtHealth reports what would be a finding if an unconfirmed search crawler were real.
func (a *analysis) doubtHealth(stats crawlerStats) {
	c := stats[0].crawler
	// Beside the real crawler, the unconfirmed requests are mostly impostors, which come and go.
	verified := slices.IndexFunc(a.Crawlers, func(r Row) bool { return r.Name == c.Name && r.Identity == crawler.Verified })
	isSideline := verified >= 0 && a.Crawlers[verified].Requests >= stats.count(func(responseClass) bool { return true })
	for _, finding := range a.judgeHealth(stats) {
		if finding.Rule != rules.CrawlerErrors && isSideline || finding.Severity == rules.Note {
			continue
		}
		reason := message.Join(message.Sprintf("%s is unconfirmed.", c.Name), cmp.Or(finding.Brief, finding.Message))
		a.addUnknown(reason, message.Join(message.Sprintf("It may be the real crawler."), a.howToConfirm(c)))
		return
	}
}

// steadyCrawlers names the chosen engines whose crawl is large enough to show a fall, and shows none.
func (a *analysis) steadyCrawlers() (names []string) {
	for _, c := range a.crawls {
		isJudged := c.identity == crawler.Verified && slices.Contains(a.engines, c.crawler)
		if isJudged && c.drop == nil && trend.Median(c.requests) >= trend.LeastRate {
			names = append(names, c.crawler.Name)
		}
	}
	return names
}

func (a *analysis) isTooShort() bool { return len(a.wholeDays) < trend.DaysForFall }

func (a *analysis) addHealthNotes() {
	isVerified := func(c *crawl) bool { return c.identity == crawler.Verified }
	hasDrop := func(c *crawl) bool { return c.drop != nil }
	if a.isTooShort() && !a.isErrorLogOnly() && slices.ContainsFunc(a.crawls, isVerified) && !slices.ContainsFunc(a.crawls, hasDrop) {
		note := message.Sprintf("A fall in the crawl shows in %d whole days, and a stop in %d. "+
			"This log has %d, so give the older logs too.", trend.DaysForFall, trend.DaysForStop, len(a.wholeDays))
		if !a.IsClean() { // or else the first line says so
			note = message.Join(message.Sprintf("The log is too short to judge whether the crawl fell."), note)
		}
		a.addNote(note)
	}
	for i, stats := range a.stats.byCrawler() {
		row := &a.Crawlers[i]
		if stats[0].crawler.ForAds && row.Identity == crawler.Unconfirmed && row.Refused > 0 {
			refused := message.Plural("An unconfirmed %[1]s was refused once.",
				"An unconfirmed %s was refused %d times.", row.Name, row.Refused)
			a.addNote(message.Join(refused,
				rules.AdsCost(),
				a.howToConfirm(stats[0].crawler)))
		}
		if row.IsVerifiedSearch() && !a.hasFinding(rules.CrawlerErrors, row.Name) {
			a.noteRedirects(stats, row)
			a.noteBadHours(row)
		}
	}
}

// noteRedirects covers a loop that a log cannot show, as when its URL changes with each hop.
func (a *analysis) noteRedirects(stats crawlerStats, row *Row) {
	redirects := stats.count(func(class responseClass) bool { return isRedirect(int(class.status)) })
	if redirects >= manyRequests && 10*redirects >= 9*row.Requests {
		a.addNote(message.Sprintf("%s got a redirect for %d of %d requests. Unless this site has moved, check that the redirects end at "+
			"a page for a client without cookies.", row.Name, redirects, row.Requests))
	}
}

// noteBadHours tells of outages that were too short for a finding.
func (a *analysis) noteBadHours(row *Row) {
	bad, last := 0, time.Time{}
	for _, day := range row.Days {
		if day.Hours == nil {
			continue
		}
		for hour, counts := range day.Hours {
			if counts.Errors >= manyRequests && 2*counts.Errors > counts.Requests {
				bad++
				last = day.Start.Add(time.Duration(hour) * time.Hour)
			}
		}
	}
	if bad > 0 {
		a.addNote(message.Plural("Most requests of %s failed in %d hour, from %s UTC.",
			"Most requests of %s failed in %d separate hours, most recently from %s UTC.", row.Name, bad, last.Format("2006-01-02 15:04")))
	}
}

func (a *analysis) hasFinding(rule *rules.Rule, name string) bool {
	return slices.ContainsFunc(a.Findings, func(f rules.Finding) bool { return f.Rule == rule && slices.Contains(f.Crawlers, name) })
}
