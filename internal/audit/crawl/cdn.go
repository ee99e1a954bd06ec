package crawl

import (
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// An entry is how requests reach a server: straight from the client, or through a CDN.
type entry struct {
	peer           netip.Addr // the CDN's address, if that makes a difference
	addressHeaders []string   // these get the client's address
	headers        []sim.Header
	isCDN          bool
}

// chooseEntry sends the crawlers through a CDN, if the site lets in more of them that way.
// An origin that admits only its CDN shuts out nobody, and whatever else it does is still judged.
func (c *Simulator) chooseEntry(site *sim.Site, distinctions sim.Distinctions, direct entry, identities []*Identity) entry {
	browser := identities[slices.IndexFunc(identities, func(id *Identity) bool { return id.Crawler == crawler.Browser })]
	if len(site.Listens) == 0 || len(c.stopped(site, direct, []*Identity{browser})) == 0 {
		return direct
	}
	askers := slices.CompactFunc(slices.Clone(identities), func(a, b *Identity) bool { return a.Crawler == b.Crawler })
	stopped := c.stopped(site, direct, askers)

	cdn := entry{isCDN: true, headers: distinctions.CDNHeaders}
	cdn.addAddressHeaders(slices.Concat(distinctions.CDNAddressHeaders, direct.addressHeaders, []string{"X-Forwarded-For"})...)
	peers := []netip.Addr{{}} // the headers may be enough
	if site.Proxy.Header != "" {
		cdn.addAddressHeaders(site.Proxy.Header)
		for _, network := range site.Proxy.Trusted {
			peers = append(peers, network.Addr())
		}
	}
	for _, answer := range slices.CompactFunc(slices.Clone(stopped), func(a, b *sim.Answer) bool { return a.At() == b.At() }) {
		for _, rule := range c.Session.AddressRulesOn(site, answer) {
			peers = append(peers, cdnAddressIn(rule))
		}
	}
	best := direct
	for _, cdn.peer = range sortedOnce(peers) {
		if fewer := c.stopped(site, cdn, askers); obstacles(fewer) < obstacles(stopped) {
			best, stopped = cdn, fewer
		}
	}
	return best
}

func (e *entry) addAddressHeaders(names ...string) {
	all := slices.Clone(e.addressHeaders)
	for _, name := range names {
		all = append(all, strings.ToLower(name))
	}
	slices.Sort(all)
	e.addressHeaders = slices.Compact(all)
}

// stopped returns the answers that turn a client away for who it is.
func (c *Simulator) stopped(site *sim.Site, through entry, askers []*Identity) (answers []*sim.Answer) {
	for _, id := range askers {
		request := baseRequest(site.Hosts[0], listensOf(site)[0], id.client(), through)
		request.MadeUp = true
		for _, request.Target = range []string{endpoint.RobotsPath, "/", SomePage} {
			answer := c.Ask(nil, site, &request)
			isTurnedAway := answer.Status/100 != 2 || answer.FailedGuard()
			if isTurnedAway && answer.Tests != 0 {
				answers = append(answers, answer)
			}
		}
	}
	return answers
}

// obstacles counts a request for a password as less than a refusal, since it comes after the test of the address.
func obstacles(stopped []*sim.Answer) (count int) {
	for _, answer := range stopped {
		count++
		if answer.Status != http.StatusUnauthorized {
			count++
		}
	}
	return count
}

var knownCDNs = sync.OnceValue(func() []ranges.Span { return mergedSpans(ranges.CDNNetworks()) })

// cdnAddressIn returns an address of the CDN whose networks a rule lists. It is not valid if the rule lists no CDN.
func cdnAddressIn(rule sim.AddressRule) netip.Addr {
	// A list of a whole country also holds a few networks of CDNs, among thousands of others.
	const leastShare = 20
	listed := slices.DeleteFunc(slices.Clone(rule.Spans), func(span ranges.Span) bool {
		return !slices.ContainsFunc(knownCDNs(), func(cdn ranges.Span) bool { return cdn.Contains(span.First) && cdn.Contains(span.Last) })
	})
	if leastShare*len(listed) < len(rule.Spans) {
		listed = nil
	}
	if len(listed) == 0 && rule.Labels != nil && slices.ContainsFunc(rule.Labels(), cdnWords.MatchString) {
		listed = slices.DeleteFunc(slices.Clone(rule.Spans), func(span ranges.Span) bool { return !isPublic(span.First) })
	}
	if len(listed) == 0 {
		return netip.Addr{}
	}
	return slices.MinFunc(listed, func(a, b ranges.Span) int { return a.First.Compare(b.First) }).First
}

// cdnWords are for the CDNs that publish no ranges.
var cdnWords = regexp.MustCompile(`(?i)cdn|waf|cloudflare|cloudfront|fastly|akamai|sucuri|imperva|edgeone|回源`)
