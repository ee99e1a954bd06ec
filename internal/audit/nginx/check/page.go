package check

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
	"github.com/crawlbrake/crawlbrake/internal/web/siteurl"
)

// A fetch is one client's request for one URL, with the redirects that it follows.
type fetch struct {
	pass  *crawl.Pass
	visit *crawl.Visit
	crawl.Chain
}

// fetchesOf returns one fetch for each way in which an outcome can end.
func fetchesOf(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) (all []fetch) {
	for _, chain := range o.Chains {
		all = append(all, fetch{pass, visit, chain})
	}
	if all == nil {
		all = append(all, firstRequest(pass, visit, o))
	}
	return all
}

// firstRequest is a fetch that follows no redirect.
func firstRequest(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) fetch {
	hop := crawl.Hop{Server: pass.Site.Server, Request: pass.Request(visit.Probe), Outcome: *o}
	return fetch{pass, visit, crawl.Chain{Hops: []crawl.Hop{hop}}}
}

// fetchesFor returns all the ways in which a pass's request for a target can end.
func fetchesFor(pass *crawl.Pass, target string) (all []fetch) {
	visit := pass.Visit(target)
	for i := range visit.Outcomes {
		all = append(all, fetchesOf(pass, visit, &visit.Outcomes[i])...)
	}
	return all
}

// beside returns the fetches of a target on the same site as this one's, with whatever files.
func (f fetch) beside(target string) []fetch {
	return slices.DeleteFunc(fetchesFor(f.pass, target), func(other fetch) bool {
		return slices.ContainsFunc(f.Hops[0].Assumed, func(a model.Assumption) bool {
			return !a.IsFile() && contradicts(other.Hops[0].Assumed, a)
		})
	})
}

func (f fetch) fails() bool {
	return f.Loop != nil || isFailure(f.End().Idle.Status) || slices.ContainsFunc(f.Hops, func(h crawl.Hop) bool { return h.Idle.FailedGuard() })
}

// observePage asks whether a crawler gets the page itself. If it does not, the rules weigh what it got, and why.
func (c *siteChecker) observePage(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) []fault {
	isServedSection := !visit.IsGeneral() && o.Idle.Status/100 == 2
	if !visit.IsPage() || visit.Private || isServedSection || len(pass.Engines()) == 0 || dependsOnOwnFile(visit, o) {
		return nil
	}
	engines := c.unwantedlyBlocked(pass, visit, o)
	if len(engines) == 0 {
		return nil
	}
	return inEveryFetch(fetchesOf(pass, visit, o), func(f fetch) []fault {
		observation := c.observation(pass, visit)
		observation.Crawler = engines[0]
		return c.judgePage(f, observation)
	})
}

// inEveryFetch keeps the faults that no unknown on the way can change.
func inEveryFetch(all []fetch, judge func(fetch) []fault) []fault {
	faults := judge(all[0])
	for _, other := range all[1:] {
		others := judgedOutcome{faults: judge(other)}
		faults = slices.DeleteFunc(faults, func(f fault) bool { return !others.breaks(f.Rule) })
	}
	return faults
}

func (c *siteChecker) judgePage(f fetch, observation *rules.Observation) []fault {
	if f.Loop != nil {
		return c.judgeLoop(f, observation)
	}
	end := f.End()
	if end.Server != c.site.Server && c.isJudgedAnyway(f.pass, f.visit, end) {
		return nil
	}
	response := &rules.Response{Status: end.Idle.Status, Cause: rules.CauseOther, Body: c.standInOf(f)}
	observation.Response = response
	noIndexAt := c.noIndexOnEveryPage(f, observation.OtherEngine)
	response.NoIndex = noIndexAt != nil
	if response.Body == rules.BodyNotSeen && !f.fails() {
		faults := judgeAt(noIndexAt, observation)
		for i := range faults {
			faults[i].appliesTo = func(o *crawl.Outcome) bool { return !isFailure(o.Idle.Status) }
		}
		return faults
	}

	response.Gate = c.gateOf(f, response.Body)
	if f.visit.IsGeneral() && response.Body == rules.BodyNotSeen && !response.Gate.SparesVisitors &&
		(response.Gate.Tests == 0 || response.Gate.Lock != rules.NoLock) {
		observation.URL.PartOfSite = slices.ContainsFunc(slices.Concat(f.beside("/"), f.beside(crawl.SomePage)), c.getsPage)
	}
	if end.Request.Target != f.visit.Target {
		observation.URL.Path = nameOfHop(f.Hops[0], end)
		observation.URL.RedirectedFrom = f.visit.Target
	}
	faults := judgeAt(nil, observation)
	for i := range faults {
		c.explainPage(&faults[i], f, observation)
	}
	return faults
}

func (c *siteChecker) getsPage(f fetch) bool {
	return !f.fails() && c.standInOf(f) == rules.BodyNotSeen
}

// explainPage finds the line behind a page that was not served.
func (c *siteChecker) explainPage(found *fault, f fetch, observation *rules.Observation) {
	hop, _ := c.testedAt(f)
	if hop.Request.Target == f.End().Request.Target {
		hop = f.End()
	}
	found.at = c.lineBehind(hop)
	at := found.at
	found.Explain(func() string { return describeIf(cmp.Or(c.enclosingIf(at), c.config.GateOf(hop.Idle).If)) })
	if found.Remedy == nil && isFailure(hop.Idle.Status) && hop.Server == c.site.Server {
		c.offerLines(found, observation, hop.Idle)
	}
}

// lineBehind returns the directive that refused or redirected a request, or that chose the page which it got.
func (c *siteChecker) lineBehind(hop crawl.Hop) *conf.Directive {
	if answer := hop.Idle; answer.FailedAt != nil || answer.Cause != nil || isFailure(answer.Status) {
		return causeOf(answer)
	}
	return cmp.Or(c.lastRedirect(hop), causeOf(hop.Idle))
}

// testedAt returns the last hop that tested the client, or else the first, and the tests of all hops.
func (c *siteChecker) testedAt(f fetch) (last crawl.Hop, tests gate.Tests) {
	last = f.Hops[0]
	for _, hop := range f.Hops {
		if own := c.config.GateOf(hop.Idle).Tests; own != 0 {
			last = hop
			tests |= own
		}
	}
	return last, tests
}

// gateOf says why a fetch failed, or got a stand-in.
func (c *siteChecker) gateOf(f fetch, standIn rules.Body) *rules.Gate {
	end := f.End().Idle
	g := &rules.Gate{SparesVisitors: !f.pass.HasBrowser() && c.visitorGetsIn(f, standIn)}
	isMissingFile := isFailure(end.Status) && !end.FailedGuard() && causeOf(end).Name() != "return"
	if isMissingFile && !g.SparesVisitors {
		return g
	}
	var hop crawl.Hop
	hop, g.Tests = c.testedAt(f)
	isDown := end.Status >= http.StatusInternalServerError || standIn == rules.BodyMaintenance
	switch {
	case isDown, g.SparesVisitors, f.visit.IsPage() && !f.visit.IsGeneral():
	case g.Tests.Has(gate.Password) && g.Tests.Only(gate.Password|gate.Address):
		g.Lock = rules.Password
	case g.Tests == gate.Address && c.admitsFew(f.pass, hop):
		g.Lock = rules.AllowList
	}
	return g
}

func (c *siteChecker) admitsFew(pass *crawl.Pass, hop crawl.Hop) bool {
	at := causeOf(hop.Idle)
	if _, known := c.fewAdmitted[at]; !known {
		c.fewAdmitted[at] = c.crawler.AdmitsAtMost(rules.FewAddresses, pass, hop)
	}
	return c.fewAdmitted[at]
}

// visitorGetsIn tells a rule against bots from one against everyone. It does not decide whether a page was served.
func (c *siteChecker) visitorGetsIn(f fetch, standIn rules.Body) bool {
	visitors := c.browserPass(f.pass)
	if len(f.Hops) == 1 && standIn == rules.BodyNotSeen {
		answer := c.crawler.Session.Assuming(f.End().Assumed).Ask(c.site.Server, visitors.Request(f.visit.Probe), nil)
		return !isFailure(answer.Status) && !answer.FailedGuard()
	}
	if visitors.Visit(f.visit.Target) == nil {
		return false
	}
	return !slices.ContainsFunc(fetchesFor(visitors, f.visit.Target), func(other fetch) bool {
		return other.fails() && other.End().Idle.Status == f.End().Idle.Status || isSamePage(f.End(), other.End())
	})
}

func (c *siteChecker) browserPass(pass *crawl.Pass) *crawl.Pass {
	return c.passes[slices.IndexFunc(c.passes, func(p *crawl.Pass) bool { return p.HasBrowser() && p.SameRoute(pass) })]
}

// siteOf describes the site as an ordinary visitor finds it, on the host and port of a pass.
func (c *siteChecker) siteOf(pass *crawl.Pass) rules.Site {
	visitors := c.browserPass(pass)
	site, known := c.sites[visitors]
	if known {
		return site
	}
	site = rules.SiteAt(c.publicHost(pass))
	if strings.HasSuffix(c.site.Name, ".*") && !strings.HasPrefix(site.Host, "www.") { // the wildcard stands for the domain
		site.Subdomain = site.Host
	}
	site.IsUnnamed = c.site.CatchAll
	site.OneOfSeveral = c.severalSites || c.options.Host == "" && len(c.site.Hosts) > 1 || c.isSpareServer(site.Host)
	site.Serves = extentOf(visitors)
	if home := c.lockOn(visitors, "/"); home != rules.NoLock && c.lockOn(visitors, crawl.SomePage) != rules.NoLock {
		site.Lock = home
		site.BehindProxy = c.proxyHints.of(c.site.Server) != nil || c.isLocalOnly() && c.admitsThisMachine(visitors)
	}
	c.sites[visitors] = site
	return site
}

// publicHost returns the most public of the names that a pass stands for.
func (c *siteChecker) publicHost(pass *crawl.Pass) string {
	if slices.ContainsFunc(c.passes, func(other *crawl.Pass) bool { return other.Host() != pass.Host() }) {
		return pass.Host()
	}
	i := slices.IndexFunc(c.site.Hosts, func(host string) bool { return !siteurl.SeemsPrivate(siteurl.Subdomain(host)) })
	return c.site.Hosts[max(i, 0)]
}

// isSpareServer reports whether another server answers for the host on the usual port of HTTPS.
func (c *siteChecker) isSpareServer(host string) bool {
	return slices.ContainsFunc(c.config.Routes(host), func(r model.Route) bool {
		return r.Named && r.Listen.Port == "443" && r.Server != c.site.Server
	})
}

// lockOn returns the lock that keeps a visitor from a page, unless the visitor can get that page.
func (c *siteChecker) lockOn(visitors *crawl.Pass, target string) (lock rules.Lock) {
	all := fetchesFor(visitors, target)
	if slices.ContainsFunc(all, c.getsPage) {
		return rules.NoLock
	}
	for _, f := range all {
		lock = cmp.Or(lock, c.gateOf(f, c.standInOf(f)).Lock)
	}
	return lock
}

func (c *siteChecker) isLocalOnly() bool {
	return !slices.ContainsFunc(c.site.Server.Listens, func(l model.Listen) bool { return !l.IsLocal() })
}

func (c *siteChecker) admitsThisMachine(visitors *crawl.Pass) bool {
	request := visitors.Request(visitors.Visit("/").Probe)
	request.Address = loopback
	return !c.crawler.Session.Assuming(nil).Ask(c.site.Server, request, nil).FailedGuard()
}

var (
	loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	// fileFolder matches the folders that hold the files of pages, and no pages.
	fileFolder = regexp.MustCompile(`(?i)static|asset|media|im(?:g|age)|css|js\b|script|font|upload|file|download|dist|build|_next|error|status`)
)

// extentOf says what a pass is served beside the home page and the ordinary pages.
func extentOf(pass *crawl.Pass) (extent rules.Extent) {
	for visit, o := range pass.Outcomes {
		answer := o.Idle
		isErrorPage := answer.ErrorPage != nil || o.Idle.Scope.Match.Kind == model.Exact && answer.Source == model.File
		if !visit.IsPage() || visit.IsGeneral() || answer.Status/100 != 2 || isErrorPage || strings.Contains(visit.Target, "well-known") {
			continue
		}
		isFolder := strings.HasSuffix(visit.Target, "/") || answer.Source == model.Backend && answer.Scope.Match.Kind == model.Prefix
		if isFolder && answer.Source != model.Text && !visit.Private && !fileFolder.MatchString(visit.Target) {
			return rules.ServesSection
		}
		extent = rules.ServesFilesOrAPI
	}
	return extent
}
