package check

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
	"github.com/crawlbrake/crawlbrake/internal/web/siteurl"
)

// siteOf describes the site as an ordinary visitor finds it, on the host and port of a pass.
func (c *Crawled) siteOf(pass *crawl.Pass) rules.Site {
	visitors := c.browserPass(pass)
	site, known := c.sites[visitors]
	if known {
		return site
	}
	site = rules.SiteAt(c.publicHost(pass))
	if strings.HasSuffix(c.Site.Name, ".*") && !strings.HasPrefix(site.Host, "www.") { // the wildcard stands for the domain
		site.Subdomain = site.Host
	}
	site.IsUnnamed = c.Site.CatchAll
	site.OneOfSeveral = c.severalSites || c.options.Host == "" && len(c.Site.Hosts) > 1 || c.isSpareServer(site.Host)
	site.Serves = extentOf(visitors)
	site.Lock = c.lockOf(visitors)
	if site.Lock == rules.AllowList {
		site.BehindProxy = c.Site.Proxy.IsLikely || c.IsLocalOnly() && c.admitsThisMachine(visitors)
	}
	c.sites[visitors] = site
	return site
}

// publicHost returns the most public of the names that a pass stands for.
func (c *Crawled) publicHost(pass *crawl.Pass) string {
	if slices.ContainsFunc(c.Passes, func(other *crawl.Pass) bool { return other.Host() != pass.Host() }) {
		return pass.Host()
	}
	i := slices.IndexFunc(c.Site.Hosts, func(host string) bool { return !siteurl.SeemsPrivate(siteurl.Subdomain(host)) })
	return c.Site.Hosts[max(i, 0)]
}

// isSpareServer reports whether another server answers for the host on the usual port of HTTPS.
func (c *Crawled) isSpareServer(host string) bool {
	return slices.ContainsFunc(c.router.Routes(host), func(r sim.Route) bool {
		return r.Named && r.Listen.Port == "443" && !r.Site.Is(c.Site)
	})
}

// lockOf returns the lock that keeps a visitor from the home page and the ordinary pages, unless anything else decides.
func (c *Crawled) lockOf(visitors *crawl.Pass) (lock rules.Lock) {
	general := func(pass *crawl.Pass) []fetch {
		return slices.Concat(fetchesFor(pass, "/"), fetchesFor(pass, crawl.SomePage))
	}
	for _, pass := range c.Passes { // a site may be closed to people, and open to crawlers
		if pass.SameRoute(visitors) && slices.ContainsFunc(general(pass), c.getsPage) {
			return rules.NoLock
		}
	}
	for _, f := range general(visitors) {
		standIn := c.standInOf(f)
		g := c.gateOf(f, standIn)
		if g.Lock == rules.NoLock && g.Tests != gate.Unseen && (f.isRefused() || standIn != rules.BodyNotSeen) {
			return rules.NoLock
		}
		lock = cmp.Or(lock, g.Lock)
	}
	return lock
}

// IsLocalOnly reports whether only this machine can connect to the site.
func (c *Crawled) IsLocalOnly() bool {
	return !slices.ContainsFunc(c.router.Sites()[c.Site.Index].Listens, func(l sim.Listen) bool { return !l.IsLocal() })
}

func (c *Crawled) admitsThisMachine(visitors *crawl.Pass) bool {
	request := visitors.Request(visitors.Visit("/").Probe)
	request.Address = loopback
	return !c.Simulator.Ask(nil, c.Site, request).FailedGuard()
}

var (
	loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	// fileFolder matches the folders that hold the files of pages, and no pages.
	fileFolder = regexp.MustCompile(`(?i)static|asset|media|im(?:g|age)|css|js\b|script|font|` +
		`upload|file|download|dist|build|_next|error|status`)
)

// extentOf says what a pass is served beside the home page and the ordinary pages.
func extentOf(pass *crawl.Pass) (extent rules.Extent) {
	for visit, o := range pass.Outcomes {
		answer := o.Idle
		isErrorPage := answer.ErrorPage != nil || answer.Covers == sim.CoversOnePath && answer.Source == sim.File
		if !visit.IsPage() || visit.IsGeneral() || answer.Status/100 != 2 || isErrorPage || strings.Contains(visit.Target, "well-known") {
			continue
		}
		isFolder := strings.HasSuffix(visit.Target, "/") || answer.Source == sim.Backend && answer.Covers == sim.CoversPrefix
		if isFolder && answer.Source != sim.Text && !visit.Private && !fileFolder.MatchString(visit.Target) {
			return rules.ServesSection
		}
		extent = rules.ServesFilesOrAPI
	}
	return extent
}
