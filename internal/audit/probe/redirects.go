package probe

import (
	"net/url"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
	"github.com/crawlbrake/crawlbrake/internal/web/siteurl"
)

// visitLoops reports whether a visit to the page or to robots.txt is redirected without end.
func (s *idleStage) visitLoops(v visit) bool {
	known := s.visited(v.file, crawler.Browser)
	switch {
	case known != nil && v.isLike(known.call):
		return known.loops
	case v.file == nil:
		return s.leadsToLoop(v.call, []string{s.page.Path})
	}
	return v.file.isRobots && s.leadsToLoop(v.call, v.file.pathsOnTheWay())
}

// leadsToLoop follows a redirect that goes back to one of the paths, and reports whether it has no end.
func (s *idleStage) leadsToLoop(c *call, paths []string) bool {
	target := redirectTarget(c)
	if target == nil || !slices.Contains(paths, target.Path) {
		return false
	}
	if isUpgrade := c.url.Scheme == "http" && target.Scheme == "https"; isUpgrade { // a loop would show at the next step
		return false
	}
	_, loops := s.follow(c)
	return loops
}

// follow follows redirects within the site as a crawler does, with no cookies, and returns the last response.
// It adds no cache buster, since a site that redirects to remove a query would then seem to loop.
func (s *idleStage) follow(c *call) (end *call, loops bool) {
	var chain []*url.URL
	for c.isRedirect() {
		// A URL that redirects twice is proof. Once is not: the site may remember the address, and then let it in.
		if slices.ContainsFunc(chain, func(u *url.URL) bool { return *u == *c.url }) {
			return c, true
		}
		if len(chain) == robots.MaxRedirects { // a loop can have a new query each time
			return c, slices.ContainsFunc(chain[len(chain)-2:], func(u *url.URL) bool { return u.Path == c.url.Path })
		}
		chain = append(chain, c.url)
		target := siteurl.Follow(c.url, c.header.Get("Location"))
		if target == nil || !s.mayFollow(target) && (target.Scheme != s.given.Scheme || target.Host != s.given.Host) {
			break
		}
		c = s.getAside(request{url: target, userAgent: c.userAgent})
	}
	return c, false
}

// getAside sends an idle request that is no visit to the page or a file.
func (s *idleStage) getAside(r request) *call {
	s.client.pause(s.pace)
	c := s.client.get(r)
	s.sideCalls = append(s.sideCalls, c)
	return c
}

// doubtAboutLoop says why crawlers may not meet a loop that the probe met.
func (b *baseline) doubtAboutLoop(c *call) rules.Doubt {
	if c.loops && b.usesResolve && c.header.Get("Set-Cookie") == "" {
		return rules.CDNWasBypassed
	}
	return rules.NoDoubt
}
