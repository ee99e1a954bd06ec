package analyse

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

func (a *analysis) addUnknown(reason, atStake string) {
	a.Unknown = append(a.Unknown, rules.Unknown{Reason: reason, AtStake: atStake})
}

// findUnknowns lists what rules out an all-clear.
func (a *analysis) findUnknowns() {
	for i, stats := range a.stats.byCrawler() {
		if a.stats.historyOf(stats[0].crawlerID) != a.stats.unconfirmed {
			continue
		}
		if reason := a.describeUnconfirmed(stats, &a.Crawlers[i]); reason != "" {
			a.addUnknown(reason, message.Join(message.Sprintf("It may be the real crawler."), a.howToConfirm(stats[0].crawler)))
		} else {
			a.doubtHealth(stats)
		}
	}
	a.describeUnnamed()
	a.describeRejections()
	for _, gap := range a.Gaps {
		a.addUnknown(gap, "")
	}
	if a.Requests == 0 {
		a.addUnknown(message.Sprintf("No request lies between --since and --until."), "")
	} else if a.isErrorLogOnly() {
		a.addUnknown(message.Sprintf("An error log has no user agent, so only crawlers that publish their IP ranges can be "+
			"recognised in it."), message.Sprintf("Give the access log too."))
	}
}

func (a *analysis) hasVerified(name string) bool {
	return slices.ContainsFunc(a.Crawlers, func(r Row) bool { return r.Name == name && r.Identity == crawler.Verified })
}

// describeUnconfirmed says what would be a fault if an unconfirmed crawler were real. It gives "" if nothing would be.
func (a *analysis) describeUnconfirmed(stats crawlerStats, row *Row) string {
	observed := slices.Concat(a.observeResponses(stats), a.observeDenials(stats), a.observeRobotsLoops(stats))
	breaks := func(rule *rules.Rule) bool {
		return slices.ContainsFunc(observed, func(e evidence) bool { return rule.Breaks(&e.Observation) })
	}
	lacksRobots := breaks(rules.RobotsLimited) || breaks(rules.RobotsBlocked)
	switch {
	case row.Refused > 0 && lacksRobots:
		return message.Plural("An unconfirmed %[1]s was refused once, and could not get robots.txt.",
			"An unconfirmed %s was refused %d times, and could not get robots.txt.", row.Name, row.Refused)
	case row.Refused > 0:
		return message.Plural("An unconfirmed %[1]s was refused once.", "An unconfirmed %s was refused %d times.", row.Name, row.Refused)
	case lacksRobots:
		return message.Sprintf("An unconfirmed %s could not get robots.txt.", row.Name)
	case breaks(rules.CrawlerBlocked):
		return message.Sprintf("An unconfirmed %s got 401 or 403 for most pages that it asked for.", row.Name)
	}
	return ""
}

// describeRejections reports the search crawlers' requests that the limiter rejected, and that count as no refusal.
func (a *analysis) describeRejections() {
	if a.isErrorLogOnly() && a.rejections.errorLog.hasFiles {
		a.addNote(message.Sprintf("nginx writes an error log line even for a crawler file that it then asks for again and serves. " +
			"Without the access log, such a file counts as refused."))
	}
	for _, stats := range slices.Concat(a.firstPass.access.byCrawler(), a.firstPass.errors.byCrawler()) {
		c, identity := stats[0].crawler, stats[0].identity
		if !c.MayBeRealSearch(identity) {
			continue
		}
		if n := stats.count(func(class responseClass) bool { return class.outcome == AskedAgain }); n > 0 {
			a.addNote(message.Plural("The limiter rejected %d request of %s (%s) that nginx then asked for again and served. "+
				"This is a good fetch.", "The limiter rejected %d requests of %s (%s) that nginx then asked for again and served. "+
				"These are good fetches.", n, c.Name, string(identity)))
		}
		if n := stats.count(func(class responseClass) bool { return class.outcome == Unclear }); n > 0 {
			a.addUnknown(message.Plural("The limiter rejected %d request of %s (%s), and the log does not show whether the crawler got "+
				"the file or a refusal.",
				"The limiter rejected %d requests of %s (%s), and the log does not show whether the crawler got the file or a refusal.", n,
				c.Name, string(identity)),
				message.Sprintf(`nginx may have asked for the file again and served it. To find out, run "crawlbrake trace" on the `+
					`config. A log can show this if it has $host and $limit_req_status, and includes robots.txt. `+
					`An error log needs the right --time-zone.`))
		}
	}
}

func (a *analysis) howToConfirm(c *crawler.Crawler) string {
	switch verifier := a.identifier.verifier; {
	case len(a.identifier.Doubts()) > 0:
		return message.Sprintf("The notes say why it could not be verified.")
	case verifier.DNS == nil && len(c.Proof.Names) > 0:
		return message.Sprintf("DNS checks were off. With them, it may be possible to verify the crawler.")
	case c.Proof.List != nil && !verifier.Ranges.List(c.Proof.List).IsCurrent(a.identifier.now):
		return message.Sprintf(`A current list of its IP ranges may verify it: run "crawlbrake crawlers update".`)
	}
	return message.Sprintf(`"crawlbrake crawlers verify ADDRESS" shows the evidence for one address.`)
}
