package live

import (
	"hash/maphash"
	"net/http"
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/logrules"
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
)

const (
	// maxRuns is enough for a dozen kinds of answer in each minute of the window.
	maxRuns = 200
	// A client is in a loop if one URL redirects it this often in a minute, and gives it no other answer.
	// http, https and www make two hops, and crawlers ask for robots.txt twice at once.
	loopHops      = 5
	maxRedirected = 32
	// followWithin is how long a crawler takes to follow a redirect.
	followWithin = 30 * time.Second
	// A small crawl shows a share of failures only over hours. They are kept for longWindow, or until longStreak good answers.
	longWindow = 8 * time.Hour
	longStreak = 40
)

// A crawl is what one crawler was told by one site.
type crawl struct {
	crawler *crawler.Crawler
	// robots has the failures since the last good fetch of robots.txt, and pages has all other requests.
	robots, pages runs
	answered      time.Duration
	hops          map[uint64]int // redirects by client and URL, since hopsFrom
	hopsFrom      time.Duration

	hours       runs // the pages again, by the hour
	from, asked time.Duration
	goodInARow  int
	hasRobots   bool // its last request for robots.txt was answered
	// robotsSettled is when that fetch has ended. A redirect may still lead to a failure.
	robotsSettled time.Duration
}

// An answer is what the rules need to know of one request.
type answer struct {
	status int
	cause  rules.Cause
	loops  bool
	// mayBeMeant is set for a denial of something that sites keep from crawlers on purpose.
	mayBeMeant bool
}

func (a answer) failed() bool {
	return a.loops || !rules.IsAnswered(a.status) || a.cause == rules.CauseLimiter
}

func (a answer) isRedirect() bool { return a.status/100 == 3 && a.status != http.StatusNotModified }

func (a answer) response() rules.Response {
	return rules.Response{Status: rules.LoggedStatus(a.status), Cause: a.cause, Loops: a.loops}
}

func (a answer) isRefusal() bool {
	return a.cause == rules.CauseLimiter || rules.Response{Status: rules.LoggedStatus(a.status)}.IsRefusal()
}

func (a answer) isError() bool { return a.failed() && !a.isRefusal() && !a.mayBeMeant }

func (a answer) isHarmful() bool { return a.isError() || a.isRefusal() }

func (c *crawl) add(r *Request, now time.Duration) {
	c.asked = now
	a := answer{status: r.Status, cause: r.Cause}
	a.loops = c.countHops(r, a, now) >= loopHops
	if !a.isRefusal() && logrules.FailureOf(r.Status).IsDenial() {
		a.mayBeMeant = endpoint.IsPrivate(r.Path) || logrules.IsForMedia(r.Crawler, r.Agent)
	}
	switch {
	case r.Kind != endpoint.Robots:
		c.addPage(a, now)
	case a.failed():
		c.robots.add(a, now, time.Minute)
		c.hasRobots = false
	default:
		c.robots = nil
		c.hasRobots = true
		c.robotsSettled = now
		if a.isRedirect() {
			c.robotsSettled += followWithin
		}
	}
}

func (c *crawl) addPage(a answer, now time.Duration) {
	c.pages.add(a, now, time.Minute)
	c.hours.add(a, now, time.Hour)
	if a.isHarmful() {
		c.goodInARow = 0
	} else if !a.failed() {
		c.answered = now
		c.goodInARow++
	}
	if c.goodInARow == longStreak {
		c.hours = nil
	}
}

func (c *crawl) countHops(r *Request, a answer, now time.Duration) int {
	hop := maphash.Comparable(seed, [3]string{r.Path, r.Query, r.Agent}) + maphash.Comparable(seed, budget.KeyOf(r.Client))
	if !a.isRedirect() {
		delete(c.hops, hop)
		return 0
	}
	if c.hops == nil || len(c.hops) == maxRedirected || now-c.hopsFrom >= time.Minute {
		c.hops = map[uint64]int{}
		c.hopsFrom = now
	}
	c.hops[hop]++
	return c.hops[hop]
}

// forgetOld reports whether anything is left.
func (c *crawl) forgetOld(now time.Duration) bool {
	c.pages = slices.DeleteFunc(c.pages, func(r run) bool { return isForgotten(r.first, c.answered, now) })
	// Crawlers fetch robots.txt about once a day, so one that has not tried again by then has left.
	c.robots = slices.DeleteFunc(c.robots, func(r run) bool { return now-r.first > google.RobotsCopyLife })
	c.hours = slices.DeleteFunc(c.hours, func(r run) bool { return now-r.first > longWindow })
	return len(c.pages)+len(c.robots) > 0 || now-c.asked <= 2*Window || c.hours.where(answer.isHarmful) != nil
}

// judge leaves the findings' Subject to the caller. Pages that failed up to downAt are a part of the site's outage, and not urgent.
func (c *crawl) judge(scene rules.Scene, downAt time.Duration) (found []Finding) {
	weigh := func(rule *rules.Rule, fact rules.Fact, evidence runs, isUrgent bool) {
		if fault := rule.Weigh(fact); fault != nil {
			found = append(found, Finding{Fault: fault, Began: evidence[0].first, Urgency: urgency(fault, isUrgent)})
		}
	}
	hours := c.hours.after(downAt)
	if refused := c.pages.where(answer.isRefusal); refused != nil {
		isUrgent := refused.after(downAt).requests() >= several || hours.where(answer.isRefusal).requests() >= many
		weigh(logrules.CrawlerRefused, refused.observation(scene, c.pages.requests()), refused, isUrgent)
	}
	isLasting := false
	if failed := hours.where(answer.isError); failed != nil {
		fact := failed.failures(scene, hours.requests())
		fact.IsWholeLog = false
		fact.BadHours = hours.badHours()
		if fault := logrules.CrawlerErrors.Weigh(fact); fault != nil && fault.Severity == rules.Error {
			isLasting = true
			found = append(found, Finding{Fault: fault, Began: failed[0].first, Urgency: rules.Error})
		}
	}
	if failed := c.pages.where(answer.isError); failed != nil && !isLasting {
		own := failed.after(downAt)
		weigh(logrules.CrawlerErrors, failed.failures(scene, c.pages.requests()), failed, own.areDense(crawlerSpan) || own.areLong())
	}
	if len(c.robots) > 0 {
		scene.URL = rules.URL{Kind: endpoint.Robots, Path: endpoint.RobotsPath}
		weigh(rules.RobotsLimited, c.robots.observation(scene, 0), c.robots, true)
		weigh(rules.RobotsBlocked, c.robots.observation(scene, 0), c.robots, true)
	}
	return found
}

// A run counts the like answers of one minute, or of one hour.
type run struct {
	answer
	first    time.Duration
	requests int
}

// runs are in the order of their first requests.
type runs []run

func (all *runs) add(a answer, now, span time.Duration) {
	for i := len(*all) - 1; i >= 0 && now-(*all)[i].first < span; i-- {
		if r := &(*all)[i]; r.answer == a {
			r.requests++
			return
		}
	}
	if len(*all) == maxRuns {
		*all = slices.Delete(*all, 0, 1)
	}
	*all = append(*all, run{a, now, 1})
}

func (all runs) where(fits func(answer) bool) (some runs) {
	for _, r := range all {
		if fits(r.answer) {
			some = append(some, r)
		}
	}
	return some
}

func (all runs) requests() (n int) {
	for _, r := range all {
		n += r.requests
	}
	return n
}

// observation lets the latest answer stand for all, since its cause is the one to mend.
func (all runs) observation(scene rules.Scene, outOf int) *rules.Observation {
	tally := &rules.Tally{Times: all.requests(), OutOf: outOf}
	for _, r := range all {
		tally.Statuses = rules.Union(tally.Statuses, []int{r.response().Status})
	}
	slices.Sort(tally.Statuses)
	return &rules.Observation{Scene: scene, Response: all[len(all)-1].response(), Tally: tally}
}

func (all runs) failures(scene rules.Scene, outOf int) *logrules.Failures {
	f := &logrules.Failures{Scene: scene, ByStatus: map[int]int{}, OutOf: outOf, IsWholeLog: true}
	for _, r := range all {
		if r.loops {
			f.InLoops += r.requests
		} else {
			f.ByStatus[r.status] += r.requests
		}
	}
	return f
}
