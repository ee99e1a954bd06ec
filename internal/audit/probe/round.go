package probe

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// A roundResult is what the crawler files got while pages were refused.
type roundResult struct {
	limited  []visit // the files that were refused along with the pages
	turns    []rules.Turn
	unknowns unknowns
}

// A roundStage builds a roundResult.
type roundStage struct {
	roundResult
	limit         *fullLimit
	idle          baseline
	mayStorePages bool
	cached        []*file // the files whose response may have come from a cache
}

// crawlRound asks for each crawler file by its exact URL while pages are refused. A file that
// gets through shows its idle response too, so it also returns a more complete baseline.
func crawlRound(limit *fullLimit, idle baseline, mayStorePages bool, crawlers []*crawler.Crawler) (roundResult, baseline) {
	s := roundStage{limit: limit, idle: idle.clone(), mayStorePages: mayStorePages}
	// The list grows as redirects and sitemaps are found.
	for i := 0; i < len(s.idle.files) && !limit.client.stopped(); i++ {
		f := s.idle.files[i]
		if !s.idle.mayExist(f) {
			continue
		}
		v := cmp.Or(s.idle.visited(f, limit.agent), s.idle.visited(f, crawler.Browser))
		switch {
		case v == nil || !v.isDenied():
			s.askFile(f)
		case !f.isRobots: // a robots.txt that fails while idle is reported as blocked
			s.unknowns.add(nil, f.withRedirect(message.Sprintf("%s gets %s while the site is idle, so it could not be tested under load.",
				f.path(), v.describe())))
		}
	}
	s.reportCached()
	s.completeBaseline(crawlers)
	return s.roundResult, s.idle
}

// completeBaseline makes the idle requests that a strict limiter cut short.
func (s *roundStage) completeBaseline(crawlers []*crawler.Crawler) {
	c := s.limit.client
	robotsFile := s.idle.files[0]
	isLimited := slices.ContainsFunc(s.limited, func(v visit) bool { return v.file == robotsFile })
	for _, agent := range withBrowser(crawlers) {
		if !isLimited && s.idle.visited(robotsFile, agent) == nil {
			s.idle.record(c, s.idle.askExact(c, robotsFile, agent))
		}
		if slices.ContainsFunc(s.idle.visits, func(v visit) bool { return v.file == nil && v.agent == agent }) {
			continue
		}
		if refusal := s.limit.refill(); refusal != nil {
			s.idle.record(c, s.idle.ask(c, nil, agent))
		}
	}
}

func (s *roundStage) askFile(f *file) {
	result, c := s.tryFile(f)
	turn := rules.Turn{Path: f.path(), Count: 1, Refused: result == refused}
	switch {
	case result == undecided && s.limit.client.stopped():
		return
	case result == ownLimit, result == refused && s.wasRefusedAlone(f):
		s.unknowns.add(f.atStake(), f.withRedirect(message.Sprintf("%s was refused after several requests for it, so it may have a limit "+
			"of its own.", f.path())))
	case result == refused:
		s.limited = append(s.limited, visit{call: c, file: f, agent: s.limit.agent})
	case result == passed:
		s.idle.record(s.limit.client, visit{call: c, file: f, agent: s.limit.agent, certain: true})
	case c != nil && s.mayBeFromCache(c):
		turn.Remark = message.Sprintf("perhaps from a cache")
		if httpsigns.CacheHit(c.header) != "" {
			turn.Remark = message.Sprintf("from a cache")
		}
		s.idle.addFilesFrom(f, c)
		s.cached = append(s.cached, f)
	case c != nil && (c.status == rules.NoAnswer || c.isServerFailure()):
		s.unknowns.add(f.atStake(), f.withRedirect(message.Sprintf("%s got %s while pages were refused.", f.path(), c.describe())))
		return
	default:
		s.unknowns.add(f.atStake(), message.Sprintf("The limit could not be kept full for long enough to test %s.", f.path()))
		return
	}
	turn.Status = c.status
	s.turns = append(s.turns, turn)
}

// tryFile sees whether the full limiter changes the response for a file.
func (s *roundStage) tryFile(f *file) (effect, *call) {
	// The header asks the caches that obey it not to keep a refusal.
	noStore := http.Header{"Cache-Control": {"no-store"}}
	exact := request{url: f.url, userAgent: s.limit.agent.UserAgent, whole: f.isRobots, extra: noStore}
	compareWith := func(usual *visit) (effect, *call) {
		return s.limit.try(func() request { return exact }, func(c *call) effect { return s.effectOnFile(c, usual) })
	}
	result, c := compareWith(s.idle.visited(f, crawler.Browser))
	if result != changed {
		return result, c
	}

	// A location can refuse in a form of its own. But the idle request had the
	// cache buster, so the change counts only if it shows with the cache buster too.
	own := s.idle.visited(f, s.limit.agent)
	isUsualForAgent := own != nil && c.isLike(own.call)
	uncached := exact
	for range 3 { // one of them may get the limiter's next free place
		uncached.url = s.limit.client.uncached(f.url, s.limit.agent).url
		again := s.limit.tryOnce(uncached)
		if again == nil {
			return undecided, nil
		}
		if again.isLike(c) && !isUsualForAgent {
			return refused, c
		}
	}
	return compareWith(nil)
}

// effectOnFile compares a response with the pages' refusal, and with the file's idle response if that is known.
func (s *roundStage) effectOnFile(c *call, usual *visit) effect {
	isUsual := usual != nil && c.isLike(usual.call)
	switch {
	case c.isLike(s.limit.refusal) && (!isUsual || c.isSuccess()):
		return refused
	case c.status == http.StatusTooManyRequests || c.status == http.StatusServiceUnavailable:
		return refused
	case c.status == rules.NoAnswer || c.isServerFailure() || s.mayBeFromCache(c):
		return undecided
	case usual != nil && !isUsual:
		return changed
	}
	return passed
}

func (s *roundStage) mayBeFromCache(c *call) bool {
	return httpsigns.CacheHit(c.header) != "" || s.mayStorePages && !httpsigns.HasCache(c.header)
}

// wasRefusedAlone reports whether a file got the limiter's refusal while pages were still let in.
func (s *roundStage) wasRefusedAlone(f *file) bool {
	return slices.ContainsFunc(s.idle.visits, func(v visit) bool {
		return v.file == f && v.certain && google.IsRetryLater(v.status) && v.isLike(s.limit.refusal)
	})
}

// reportCached gives one unknown for all the files, since they have one cause.
func (s *roundStage) reportCached() {
	if len(s.cached) == 0 {
		return
	}
	atStake := rules.CrawlerFileLimited
	var paths []string
	for _, f := range s.cached {
		paths = append(paths, f.path())
		if f.isRobots {
			atStake = rules.RobotsLimited
		}
	}
	s.unknowns.add(atStake, message.Join(message.Sprintf("A cache may have answered for %s without asking the limiter.",
		message.List(paths)), message.Sprintf("Probe the origin with --resolve HOST:PORT:ADDRESS.")))
}
