package check

import (
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// forgedAddress is reserved for testing, and is none of the clients' own.
const forgedAddress = "198.19.9.9"

// observeKeys tries each zone's key as an ordinary visitor, on the first page
// that it counts or, failing that, the first that it skips.
func (c *siteChecker) observeKeys(pass *crawl.Pass) {
	if !pass.HasBrowser() {
		return
	}
	var tried []*model.Zone
	try := func(visit *crawl.Visit, o *crawl.Outcome, zone *model.Zone) {
		if visit.IsPage() && zone.At != nil && !slices.Contains(tried, zone) {
			tried = append(tried, zone)
			c.observeKey(pass, visit, o, zone)
		}
	}
	for visit, o := range pass.Outcomes {
		for _, count := range o.Idle.Counts {
			try(visit, o, count.Limit.Zone)
		}
	}
	for visit, o := range pass.Outcomes {
		for _, limit := range o.Idle.Skipped {
			try(visit, o, limit.Zone)
		}
	}
}

func (c *siteChecker) observeKey(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome, zone *model.Zone) {
	count, counted := countIn(o.Idle, zone)
	if counted && count.Limiter().DryRun {
		return
	}
	key := &rules.Key{Zone: zone.Name}
	if counted {
		key.SharedBecause = c.whyShared(count)
	}
	key.ChosenBy, key.Escapes = c.findForgery(pass, visit, o, zone)
	c.report(judgeAt(zone.At, &rules.Observation{Key: key})...)
}

// findForgery returns a header with which a client can change its key, or "", and whether the client then has no key.
func (c *siteChecker) findForgery(
	pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome, zone *model.Zone,
) (header string, escapes bool) {
	forgeries := c.forgeries(zone, o.Idle.Scope)
	if len(forgeries) == 0 {
		return "", false
	}
	honest := pass.Request(visit.Probe)
	honest.UserAgent = crawler.Browser.UserAgent
	ask := func(request *model.Request) *model.Answer {
		return c.crawler.Session.Assuming(o.Assumed).Ask(c.site.Server, request, nil)
	}
	before, _ := countIn(ask(honest), zone)
	for _, forgery := range forgeries {
		answer := ask(forgery.apply(*honest))
		after, counted := countIn(answer, zone)
		if after.Key != before.Key && (counted || isSkippedIn(answer, zone)) {
			return forgery.Name, !counted || before.Key == ""
		}
	}
	return "", false
}

// A forgery is a header that a client could make up.
type forgery model.Header

func (f forgery) apply(request model.Request) *model.Request {
	if f.Name == "User-Agent" {
		request.UserAgent = f.Value
	} else {
		request.Headers = append([]model.Header{model.Header(f)}, request.Headers...)
	}
	return &request
}

func (c *siteChecker) forgeries(zone *model.Zone, scope *model.Scope) (all []forgery) {
	if len(scope.RealIP.Trusted.Items) > 0 {
		all = append(all, forgery{Name: scope.RealIP.Header(), Value: forgedAddress})
	}
	for _, input := range c.crawler.KeyInputs(zone) {
		header, isHeader := strings.CutPrefix(input.Name, "http_")
		cookie, isCookie := strings.CutPrefix(input.Name, "cookie_")
		for _, value := range append(slices.Clip(input.Examples), forgedAddress) {
			if isCookie {
				all = append(all, forgery{Name: "Cookie", Value: cookie + "=" + value})
			} else if isHeader && header != "host" {
				all = append(all, forgery{Name: http.CanonicalHeaderKey(strings.ReplaceAll(header, "_", "-")), Value: value})
			}
		}
	}
	return all
}

// whyShared says why many clients have one key in the zone of a count, or returns "".
func (c *siteChecker) whyShared(count model.Count) string {
	zone, realIP := count.Limit.Zone, count.Scope.RealIP
	hint := c.proxyHints.of(c.site.Server)
	switch {
	case crawl.IsShared(count):
		return message.Sprintf("Its key, %s, is the same for every client.", zone.At.Raw(zone.Key))
	case count.KeyFrom&model.FromClient != model.FromAddress, len(realIP.Trusted.Items) > 0:
		return ""
	case realIP.HeaderAt != nil:
		return message.Sprintf("The real_ip_header at %s does nothing without set_real_ip_from.", realIP.HeaderAt.Place())
	case c.isLocalOnly():
		return message.Sprintf("The server listens only on this machine, so every request has the address of the proxy in front.")
	case c.ignoresProxyProtocol(zone):
		return message.Sprintf("The server uses the PROXY protocol without real_ip, so every request has the load balancer's address.")
	case hint != nil:
		return message.Sprintf("The line at %s shows a CDN or proxy in front, and no real_ip setting restores the client IP.", hint.Place())
	}
	return ""
}

// ignoresProxyProtocol reports whether a balancer passes on the client IP, and the zone's key does not use it.
func (c *siteChecker) ignoresProxyProtocol(zone *model.Zone) bool {
	return slices.ContainsFunc(c.site.Listens, func(l model.Listen) bool { return l.ProxyProtocol }) &&
		!slices.ContainsFunc(c.crawler.KeyInputs(zone), func(in model.KeyInput) bool { return in.Name == "proxy_protocol_addr" })
}
