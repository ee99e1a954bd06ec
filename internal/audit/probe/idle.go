package probe

import (
	"cmp"
	"net/http"
	"net/url"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
)

// Idle requests are slowed by this factor, at most twice, when a limiter shows itself.
const (
	slowdown    = 3
	maxSlowdown = slowdown * slowdown
)

// An idleStage builds a baseline.
type idleStage struct {
	baseline
	client   *client
	test     pageTest
	deadline time.Time
	given    *url.URL // the page, before its redirects
}

// visitIdle asks for the page and the files slowly. What matters most comes first, since a strict limiter cuts it short.
func visitIdle(c *client, page *url.URL, options Options) baseline {
	s := idleStage{baseline: baseline{page: page, pace: c.waits.pace}, client: c, deadline: time.Now().Add(c.waits.idle)}
	s.given = page
	s.host = (&url.URL{Host: cmp.Or(c.header.Get("Host"), page.Host)}).Hostname()
	s.usesResolve = len(options.Resolve) > 0
	s.fetchPage()
	if s.usual.dialErr != nil || s.redirectsOffSite() {
		return s.baseline
	}

	s.addFile(file{url: &url.URL{Path: endpoint.RobotsPath}, isRobots: true})
	s.visitRobots(crawler.Browser)
	for _, agent := range options.Crawlers {
		if (s.usual.isSuccess() || s.usual.isGate()) && s.hasTime() {
			s.visit(nil, agent)
			s.compareOtherPages(agent)
		}
		s.visitRobots(agent)
	}
	if !options.Owned {
		s.baseline = confirmRobots(c, s.baseline, s.test)
	}
	if !s.usual.isSuccess() {
		return s.baseline
	}

	s.addUsualFiles()
	for _, agent := range withBrowser(options.Crawlers) {
		if s.servesPageTo(agent) {
			s.visitOtherFiles(agent)
		}
	}
	return s.baseline
}

// confirmRobots asks for robots.txt by its exact URL, on a site that has refused nothing.
func confirmRobots(c *client, idle baseline, test pageTest) baseline {
	if len(idle.files) == 0 || idle.limiterFull || idle.pace > c.waits.pace || c.stopped() {
		return idle
	}
	f := idle.files[0]
	if v := idle.visited(f, crawler.Browser); v == nil || v.url == f.url || v.status == rules.NoAnswer {
		return idle
	}
	s := idleStage{baseline: idle.clone(), client: c, test: test}
	again := s.askExact(c, f, crawler.Browser)
	again.certain = s.ruleOutLimiter(again)
	s.record(c, again)
	return s.baseline
}

// fetchPage follows the page's redirects within the site, and waits out a short refusal.
func (s *idleStage) fetchPage() {
	var paths []string
	for hops := 0; ; {
		r := s.client.uncached(s.page, crawler.Browser)
		r.whole = true
		s.usual = s.client.get(r)
		target := redirectTarget(s.usual)
		paths = append(paths, s.page.Path)
		s.usual.loops = s.leadsToLoop(s.usual, paths)
		follows := target != nil && hops < robots.MaxRedirects && s.mayFollow(target) && !s.usual.loops
		retries := s.usual.isRefusalLike() && s.canSlowDown()
		if !follows && !retries {
			break
		}
		if follows {
			s.page = target
			hops++
		} else {
			s.pace *= slowdown
		}
		s.client.pause(s.pace)
	}
	s.test = pageTest{usual: s.usual}
	s.visits = append(s.visits, visit{call: s.usual, agent: crawler.Browser, certain: true})

	switch {
	case s.usual.isSuccess() || s.client.stopped():
	case s.redirectsOffSite():
		s.unknowns.add(nil, message.Sprintf("The page redirects to %s, and probe asks no other host. Run probe with that URL.",
			redirectTarget(s.usual).String()))
	case google.IsRetryLater(s.usual.status):
		s.unknowns.add(nil, message.Sprintf("The page gets %s before any load. "+
			"The site is failing, or a rate limit is still full from earlier requests.", s.usual.describe()))
	default:
		s.unknowns.add(nil, message.Sprintf("The page gets %s before any load, so probe could not tell a refusal from the page.",
			s.usual.describe()))
	}
}

// mayFollow allows the same site, and the same host under https unless --resolve leaves that out.
func (s *idleStage) mayFollow(target *url.URL) bool {
	isUpgrade := target.Scheme == "https" && target.Host == s.page.Host
	return s.isOnSite(target) || isUpgrade && (!s.usesResolve || s.client.hasRoute(target))
}

func (s *idleStage) redirectsOffSite() bool {
	target := redirectTarget(s.usual)
	return target != nil && !s.isOnSite(target) && !s.usual.loops
}

// hasTime keeps a queue, in which each request waits its turn, from using up the run.
func (s *idleStage) hasTime() bool { return time.Now().Before(s.deadline) && !s.client.stopped() }

func (s *idleStage) canSlowDown() bool { return s.pace < maxSlowdown*s.client.waits.pace }

// visitRobots asks for robots.txt and its redirects, which join the list as they are found.
// The browser's requests are made even when the time for idle requests is up.
func (s *idleStage) visitRobots(agent *crawler.Crawler) {
	for i := 0; i < len(s.files) && !s.limiterFull && (agent == crawler.Browser || s.hasTime()); i++ {
		if f := s.files[i]; f.isRobots {
			s.visit(f, agent)
		}
	}
}

// visitOtherFiles has crawlers ask only for what a browser found.
func (s *idleStage) visitOtherFiles(agent *crawler.Crawler) {
	for i := 0; i < len(s.files) && !s.limiterFull && s.hasTime(); i++ {
		if f := s.files[i]; !f.isRobots && (agent == crawler.Browser || s.mayExist(f)) {
			s.visit(f, agent)
		}
	}
}

// visit asks for the page or a file. Any request may be the one that fills a limiter, so a file too is asked
// for with the cache buster, and by its exact URL only to confirm a failure that the page does not share.
func (s *idleStage) visit(f *file, agent *crawler.Crawler) {
	c := s.client
	var v visit
	for {
		v = s.ask(c, f, agent)
		v.certain = s.ruleOutLimiter(v)
		if v.certain {
			break
		}
		if s.hasTime() && s.canSlowDown() && !s.limiterFull {
			s.pace *= slowdown
		} else {
			s.limiterFull = true
			s.record(c, v)
			return
		}
	}
	if s.needsConfirming(v) {
		c.pause(maxSlowdown * c.waits.pace)
		if f == nil {
			v = s.ask(c, nil, agent)
		} else {
			v = s.askExact(c, f, agent)
		}
		// The control page of the first request may have filled the limiter for this one.
		v.certain = !v.isRefusalLike() || s.ruleOutLimiter(v)
	}
	v.loops = v.certain && s.visitLoops(v)
	s.record(c, v)
}

// ruleOutLimiter reports whether a response is surely no refusal. A refusal can have any
// status, so after an unexpected response it asks for the page as a control.
func (s *idleStage) ruleOutLimiter(v visit) bool {
	known := s.visited(v.file, crawler.Browser)
	switch {
	case !s.usual.isSuccess(): // the page is of no use as a control
		return true
	case v.file == nil && v.isSuccess():
		return v.isLike(s.usual) || s.sendControl(crawler.Browser)
	case known == nil && v.isServed() && !v.saysBusy(s.usual), known != nil && v.isLike(known.call):
		return true
	case s.servesPageTo(v.agent):
		return s.sendControl(v.agent)
	}
	return s.sendControl(crawler.Browser)
}

// sendControl asks for the page, and reports whether it was admitted.
func (s *idleStage) sendControl(agent *crawler.Crawler) bool {
	control := s.client.send(s.client.uncached(s.page, agent))
	s.controls = append(s.controls, control)
	await(s.client.waits.silence+2*s.usual.wait, control)
	s.client.stopIfFailing(control)
	return s.test.isAdmitted(control)
}

// needsConfirming reports whether a response is worth a second request: the limiter
// may have made room just before the control, or the cache buster may be the cause.
func (s *idleStage) needsConfirming(v visit) bool {
	known := s.visited(v.file, crawler.Browser)
	if known != nil && v.isLike(known.call) || v.status == rules.NoAnswer {
		return false
	}
	isFirstRobots := known == nil && v.file != nil && v.file.isRobots
	return v.isRefusalLike() || isFirstRobots && !v.isFile() && v.status != http.StatusNotFound
}
