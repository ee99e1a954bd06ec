package crawl

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

const (
	// maxPageRedirects is how many hops Google follows for a page.
	maxPageRedirects = 10
	// longestTarget is about where a server refuses a URL that keeps growing.
	longestTarget = 8 << 10
)

// A Hop is one request in a chain of redirects.
type Hop struct {
	Site    *sim.Site
	Request *sim.Request
	Outcome
}

// A Chain is the requests that a client without cookies makes, from the first, as far as the config answers them.
type Chain struct {
	Hops []Hop
	// Loop holds the hops that repeat, or the last one of a chain that is too long. It is nil if the chain ends.
	Loop []Hop
}

// End returns the last hop.
func (c Chain) End() Hop { return c.Hops[len(c.Hops)-1] }

func (c *Simulator) followRedirects(pass *Pass) {
	for visit, o := range pass.Outcomes {
		if !isRedirectByConfig(o.Idle) {
			continue
		}
		// Where a whole server redirects, two pages stand for all.
		isOwnSection := visit.IsPage() && !visit.Private && o.Idle.Block != pass.Site.At
		if visit.Target != endpoint.RobotsPath && !visit.IsGeneral() && !isOwnSection {
			continue
		}
		first := Hop{pass.Site, pass.Request(visit.Probe), *o}
		sim.Explore(o.Assumed, func(w *sim.World) { o.Chains = append(o.Chains, c.chainFrom(w, first)) })
	}
}

// isRedirectByConfig leaves out the slash that a server adds to a folder, since the folder may be only assumed.
func isRedirectByConfig(answer *sim.Answer) bool {
	return answer.Status/100 == 3 && answer.Cause != nil && !answer.AddsSlash
}

func (c *Simulator) chainFrom(w *sim.World, first Hop) Chain {
	isRobots := first.Request.Target == endpoint.RobotsPath
	most := maxPageRedirects
	if isRobots {
		most = maxRedirects
	}
	hops := []Hop{first}
	for {
		next, ok := c.nextHop(w, hops)
		if !ok {
			return Chain{Hops: hops}
		}
		// The first request is left out, since it lacks the headers of a proxy.
		if i := slices.IndexFunc(hops[1:], next.asksSame); i >= 0 {
			return Chain{Hops: hops, Loop: hops[1+i:]}
		}
		if len(hops) > most || len(next.Request.Target) > longestTarget {
			return Chain{Hops: hops, Loop: hops[len(hops)-1:]}
		}
		if isRobots {
			next.Outcome.Outcome = c.Session.Observe(w, next.Site, next.Request)
		} else {
			next.Idle = c.Session.Ask(w, next.Site, next.Request, nil)
		}
		hops = append(hops, next)
	}
}

func (h Hop) asksSame(other Hop) bool {
	a, b := h.Request, other.Request
	return h.Site.Is(other.Site) && a.Target == b.Target && a.Host == b.Host && a.Listen == b.Listen &&
		slices.Equal(a.Headers, b.Headers)
}

// nextHop returns the request that the last redirect leads to. It reports false if the config does not answer that.
func (c *Simulator) nextHop(w *sim.World, hops []Hop) (Hop, bool) {
	last := hops[len(hops)-1]
	location := last.Idle.Header("Location")
	if last.Idle.Status/100 != 3 || location == "" || last.Idle.LocationIsGuess && !c.wantsCookie(w, last) {
		return Hop{}, false
	}
	reference, err := url.Parse(location)
	if err != nil {
		return Hop{}, false
	}
	current, err := url.ParseRequestURI(last.Request.Target)
	if err != nil {
		return Hop{}, false
	}
	request := *last.Request
	request.Target = current.ResolveReference(reference).RequestURI()
	request.MadeUp = request.MadeUp && request.Target == last.Request.Target
	if reference.Host == "" {
		return Hop{Site: last.Site, Request: &request}, reference.Scheme == ""
	}

	request.Host = strings.ToLower(reference.Host)
	isTLS := reference.Scheme == "https" || reference.Scheme == "" && last.Request.Listen.TLS
	request.Headers = withScheme(request.Headers, isTLS)
	route, ok := c.routeTo(last, reference, isTLS)
	if !ok && reference.Port() == "" {
		route, ok = c.routeThroughProxy(w, hops, &request, isTLS)
	}
	request.Listen = route.Listen
	return Hop{Site: route.Site, Request: &request}, ok
}

// routeTo finds the server that listens on a URL's own port.
func (c *Simulator) routeTo(from Hop, target *url.URL, isTLS bool) (route sim.Route, found bool) {
	port := cmp.Or(target.Port(), usualPort(isTLS))
	for _, listen := range c.router.Listens {
		if listen.Port != port || listen.TLS != isTLS || listen.IsLocal() && !from.Request.Listen.IsLocal() {
			continue
		}
		candidate, ok := c.routeOn(listen, from, target.Hostname())
		if ok && (!found || candidate.Named && (!route.Named || listen.Address == from.Request.Listen.Address)) {
			route = candidate
			found = true
		}
	}
	return route, found
}

// routeOn takes a default server only for a host that has reached a default server before.
// Any other host without a server of its own is likely to be served elsewhere.
func (c *Simulator) routeOn(listen sim.Listen, from Hop, host string) (sim.Route, bool) {
	site, named := c.router.Select(listen, host)
	_, wasNamed := c.router.Select(from.Request.Listen, from.Request.Host)
	isSameHost := strings.EqualFold(host, from.Request.Host)
	return sim.Route{Site: site, Listen: listen, Named: named}, named || site != nil && isSameHost && !wasNamed
}

// routeThroughProxy is for a port that the config lacks: a proxy or a container may map it to one that the chain has used.
// A change to HTTPS is taken to end at another server, unless the redirect is there to set a cookie.
func (c *Simulator) routeThroughProxy(w *sim.World, hops []Hop, request *sim.Request, isTLS bool) (sim.Route, bool) {
	last := hops[len(hops)-1]
	if c.wantsCookie(w, last) {
		return c.routeOn(last.Request.Listen, last, request.Host)
	}
	if c.router.Config().NotSeen != "" && request.Target == last.Request.Target { // another file may have the port
		return sim.Route{}, false
	}
	for _, hop := range slices.Backward(hops) {
		if hop.Request.Listen.TLS == isTLS {
			return c.routeOn(hop.Request.Listen, last, request.Host)
		}
	}
	return sim.Route{}, false
}

// wantsCookie reports whether a redirect sets a cookie, and is not sent to a client that returns it.
func (c *Simulator) wantsCookie(w *sim.World, h Hop) bool {
	var cookies []string
	for _, header := range h.Idle.Headers {
		if strings.EqualFold(header.Name, "Set-Cookie") {
			cookie, _, _ := strings.Cut(header.Value, ";")
			cookies = append(cookies, cookie)
		}
	}
	if len(cookies) == 0 || !h.Idle.ReadCookies {
		return false
	}
	request := *h.Request
	request.Headers = append(slices.Clip(request.Headers), sim.Header{Name: "Cookie", Value: strings.Join(cookies, "; ")})
	return c.Session.Ask(w, h.Site, &request, nil).Cause != h.Idle.Cause
}

func usualPort(isTLS bool) string {
	if isTLS {
		return "443"
	}
	return "80"
}

// withScheme sets the headers in which proxies and CDNs tell the scheme, so that a test of one of them is no loop.
func withScheme(headers []sim.Header, isTLS bool) []sim.Header {
	scheme, state := "http", "off"
	if isTLS {
		scheme, state = "https", "on"
	}
	told := []sim.Header{
		{Name: "X-Forwarded-Port", Value: usualPort(isTLS)},
		{Name: "X-Forwarded-Ssl", Value: state},
		{Name: "Front-End-Https", Value: state},
		{Name: "CF-Visitor", Value: `{"scheme":"` + scheme + `"}`},
	}
	for _, name := range []string{"X-Forwarded-Proto", "X-Forwarded-Scheme", "X-Scheme", "X-Client-Scheme", "CloudFront-Forwarded-Proto"} {
		told = append(told, sim.Header{Name: name, Value: scheme})
	}
	isTold := func(h sim.Header) bool {
		return slices.ContainsFunc(told, func(t sim.Header) bool { return t.Name == h.Name })
	}
	return append(slices.DeleteFunc(slices.Clone(headers), isTold), told...)
}
