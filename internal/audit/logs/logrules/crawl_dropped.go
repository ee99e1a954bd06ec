package logrules

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/trend"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// CrawlDropped is the rule crawl-dropped.
var CrawlDropped = &rules.Rule{
	Name:     "crawl-dropped",
	Rank:     260,
	Severity: rules.Error,
	Summary:  message.New("A verified search crawler's crawl fell far below its usual rate, or stopped"),
	Detail: message.New("Its requests a day fell to 45%% of the usual number or less, for longer than chance explains, while the log " +
		"went on. Half is enough if errors, refusals or slow answers came at the same time. " +
		"It is an error if the crawler stopped, or fell together with such trouble, and otherwise a warning. " +
		"It is a note for an engine outside --crawlers, and if the whole log shrank as much. " +
		"In live traffic, it is a crawler that has stayed away far longer than it ever does."),
	Cost: message.New("New and changed pages are found later. If the crawler cannot reach the site at all, pages leave the index."),
	Remedy: message.New("Check what changed on that date in robots.txt, DNS, the firewall and the CDN: " +
		"a request that is blocked or cached there leaves no line in this log. Compare with the search engine's own crawl statistics. " +
		"The engine may also have less to fetch."),
	Judge: rules.On(judgeCrawlDropped).Or(rules.On(judgeSilence)),
}

// A Drop is a fall in one crawler's requests a day, with what else changed at that time.
type Drop struct {
	rules.Scene
	Trend
	Trouble
	// NewClient names a heavy client that came, and NewClientRequests counts its requests in one day.
	NewClient         string
	NewClientRequests int
	OtherTraffic      Shift // the requests a day of all other clients, if they rose
	// Unconfirmed and Fake are the requests a day in the crawler's name, if they rose by about as much as its own fell.
	Unconfirmed, Fake Shift
	// WholeLog is the requests a day of all other clients, if they fell as much.
	WholeLog Shift
}

// Trouble is what went wrong for a crawler around the start of a Drop.
type Trouble struct {
	Errors, Refusals Shift // shares of its requests
	Seconds          Shift // its response time
	RobotsFailures   int
	RobotsSize       Shift // in bytes
	WasDown          bool  // for everyone
	// LastTurnedAway counts the refusals and 403s in its last hours, if it then stopped.
	LastTurnedAway int
}

func judgeCrawlDropped(rule *rules.Rule, drop *Drop) *rules.Fault {
	name := drop.Crawler.Name
	brief := func() string { return message.Join(drop.describe(name), drop.describeEnd()) }
	fault := rule.Fault(func() string { return message.Join(brief(), drop.describeCompany(name)) })
	fault.Brief = brief
	fault.Since = drop.Since
	switch {
	case drop.WholeLog.happened():
		fault.Remedy = message.New("Check first that no log file is missing from that date on, and that no CDN or second server took a " +
			"part of the traffic.")
	case drop.Unconfirmed.happened(), drop.Fake.happened():
		fault.Remedy = message.New(`The crawler may still come, from addresses that cannot be verified. ` +
			`If a proxy or CDN was added, name it with --cdn or --trusted-proxies. Otherwise run "crawlbrake crawlers update".`)
	case drop.WasDown:
		fault.Remedy = message.New("Keep the site up. A crawl climbs back gradually once the answers are good again.")
	case drop.RobotsSize.happened() && drop.Trouble == Trouble{RobotsSize: drop.RobotsSize}:
		fault.Remedy = message.New("Compare robots.txt with its version from before that date, and undo any Disallow line that was " +
			"not meant. Give the file with --robots to have it checked.")
	case drop.LastTurnedAway > 0:
		fault.Remedy = message.New("Look for a firewall ban of the crawler's addresses, such as fail2ban or CrowdSec makes after a few " +
			"403s or 429s. A banned address leaves no line in this log. Lift the ban, and exempt the crawler's IP ranges. " +
			"See docs/let-crawlers-in.md.")
	case drop.Trouble != Trouble{}:
		fault.Remedy = message.New("First mend what went wrong at that time. " +
			"A crawl climbs back gradually once the answers are good and fast again.")
	}
	hasStopped := trend.Change{Before: drop.Before, After: drop.After}.HasStopped()
	if (!hasStopped || drop.Fake.happened()) && drop.Trouble == (Trouble{}) {
		fault.Severity = rules.Warning
	}
	// The smaller engines crawl in campaigns, with weeks of quiet between them.
	if drop.OtherEngine || drop.Trouble == (Trouble{}) && (drop.WholeLog.happened() || drop.Unconfirmed.happened()) {
		fault.Severity = rules.Note
	}
	fitToExport(fault, &drop.Scene, nil)
	return fault
}

func (d *Drop) describe(name string) string {
	before, after := d.counts()
	if after == "0" {
		return message.Sprintf("The crawl of %s stopped on %s, after about %s requests a day.", name, d.since(), before)
	}
	return message.Sprintf("The crawl of %s fell from %s to %s requests a day, starting on %s.", name, before, after, d.since())
}

// describeCompany says what else changed.
func (d *Drop) describeCompany(name string) string {
	var changes []string
	add := func(happened bool, sentence string) {
		if happened {
			changes = append(changes, sentence)
		}
	}
	add(d.WasDown, message.Sprintf("At that time, the site was down for everyone."))
	oldSize, newSize := d.RobotsSize.counts()
	add(d.RobotsSize.happened(), message.Sprintf("At that time, robots.txt changed: its size went from %s to %s bytes.", oldSize, newSize))
	add(d.LastTurnedAway > 0,
		message.Plural("In its last hours, %d request was refused or got 403.",
			"In its last hours, %d requests were refused or got 403.", d.LastTurnedAway))
	add(d.Errors.happened(), sayDropWithErrors(d.Errors.percents()))
	add(d.Refusals.happened() && !d.WasDown, sayDropWithRefusals(d.Refusals.percents()))
	add(d.Seconds.happened(), sayDropWithSlowness(d.Seconds.durations()))
	add(d.RobotsFailures > 0,
		message.Plural("Its fetch of robots.txt failed once.", "Its fetches of robots.txt failed %d times.", d.RobotsFailures))
	add(d.NewClient != "", message.Sprintf("A new heavy client, %s, made %d requests in one day.", d.NewClient, d.NewClientRequests))
	add(d.NewClient == "" && d.OtherTraffic.happened(), sayDropWithTraffic(d.OtherTraffic.counts()))
	add(d.WholeLog.happened(), sayDropWithWholeLog(d.WholeLog.counts()))
	for _, unverified := range []Shift{d.Unconfirmed, d.Fake} {
		before, after := unverified.counts()
		add(unverified.happened(), message.Sprintf("Unverified requests in the name of %s rose from %s to %s a day.", name, before, after))
	}
	if changes == nil {
		return message.Sprintf("The log shows no other change at that time.")
	}
	return message.Join(message.Join(changes...),
		message.Sprintf("The log shows that these things came together, not that one caused the other."))
}

func sayDropWithErrors(before, after int) string {
	return message.Sprintf("At that time, its errors rose from %d%% to %d%% of its requests.", before, after)
}

func sayDropWithRefusals(before, after int) string {
	return message.Sprintf("At that time, its refusals rose from %d%% to %d%% of its requests.", before, after)
}

func sayDropWithSlowness(before, after string) string {
	return message.Sprintf("Its response time rose from %s to %s.", before, after)
}

func sayDropWithTraffic(before, after string) string {
	return message.Sprintf("Other traffic rose from %s to %s requests a day.", before, after)
}

func sayDropWithWholeLog(before, after string) string {
	return message.Sprintf("Other traffic fell too, from %s to %s requests a day.", before, after)
}
