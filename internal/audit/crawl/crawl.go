package crawl

import (
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// maxRedirects is how many hops Google is sure to follow for robots.txt.
const maxRedirects = 5

// Options adjust a crawl.
type Options struct {
	// Robots replaces each site's own robots.txt.
	Robots *RobotsFile
	// Population is who asks. Crawl needs it.
	Population *Population
	// CrawlerFiles are taken for crawler files on every site, whatever their names.
	CrawlerFiles []string
	// EverySitemap follows all declared sitemaps up to MaxSitemaps.
	// Without it, a few stand for those with the usual names.
	EverySitemap bool
	// FollowRedirects fills in the Chains of robots.txt and of pages.
	FollowRedirects bool
}

// A Simulator crawls the sites of one config, in its model. It is not safe for concurrent use.
type Simulator struct {
	Session sim.Session

	router  *sim.Router
	options Options
	probes  map[string]Probe
	robots  map[string]*RobotsFile
}

// New returns a Simulator.
func New(router *sim.Router, options Options) *Simulator {
	return &Simulator{
		Session: sim.NewSession(router.Model), router: router, options: options,
		probes: map[string]Probe{}, robots: map[string]*RobotsFile{},
	}
}

// Ask sends one request to an idle site. What is not among the assumptions falls the likelier way.
func (c *Simulator) Ask(assumed []sim.Assumption, site *sim.Site, request *sim.Request) *sim.Answer {
	return c.Session.Ask(sim.Assuming(assumed), site, request, nil)
}

// Each calls work for 0 to n-1, with a Simulator that the call has to itself. It uses all cores if the model allows that.
func Each(router *sim.Router, options Options, n int, work func(c *Simulator, i int)) {
	cores := 1
	if _, isConcurrent := router.Model.(sim.SessionMaker); isConcurrent {
		cores = runtime.GOMAXPROCS(0)
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, cores) {
		workers.Go(func() {
			c := New(router, options)
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(c, i)
			}
		})
	}
	workers.Wait()
}

// A Pass is every probe of a site, asked one way: on one host and port, by
// clients that the site treats alike.
type Pass struct {
	Site    *sim.Site
	Clients []*crawler.Crawler // the first is the one that asked
	Visits  []*Visit
	Robots  *RobotsFile // nil if its text is not known

	// Identities are the user agents and addresses of the Clients that the pass stands for. Share is the same, as a set.
	Identities []*Identity
	Share      *Share

	base       sim.Request
	entry      entry
	hasBrowser bool
}

// A Visit is one probe, with its outcome in each world that it could be in.
type Visit struct {
	Probe
	Outcomes []Outcome
	Complete bool // false if there were too many worlds to try
}

// An Outcome is a probe's answers under one set of assumptions.
type Outcome struct {
	sim.Outcome
	// Chains holds where an idle redirect leads, once for each way that further unknowns can fall.
	Chains []Chain
}

// Request returns the request that the pass sends for a probe.
func (p *Pass) Request(probe Probe) *sim.Request {
	request := p.base
	request.Target = probe.Target
	request.MadeUp = probe.Kind == endpoint.Page
	return &request
}

// Visit returns the visit to a target, or nil.
func (p *Pass) Visit(target string) *Visit {
	if i := slices.IndexFunc(p.Visits, func(v *Visit) bool { return v.Target == target }); i >= 0 {
		return p.Visits[i]
	}
	return nil
}

// Outcomes yields every outcome of the pass, with its visit.
func (p *Pass) Outcomes(yield func(*Visit, *Outcome) bool) {
	for _, visit := range p.Visits {
		for i := range visit.Outcomes {
			if !yield(visit, &visit.Outcomes[i]) {
				return
			}
		}
	}
}

// HasBrowser reports whether the pass shows what an ordinary visitor gets.
func (p *Pass) HasBrowser() bool { return p.hasBrowser }

// IsThroughCDN reports whether the site admits only its CDN, so that the pass was sent through it.
func (p *Pass) IsThroughCDN() bool { return p.entry.isCDN }

// Host returns the name under which the site was asked.
func (p *Pass) Host() string { return p.base.Host }

// hasVisitors reports whether the pass stands for any client that is no crawler.
func (p *Pass) hasVisitors() bool { return p.Clients[len(p.Clients)-1] == crawler.Browser }

// Engines returns the search crawlers among the clients.
func (p *Pass) Engines() []*crawler.Crawler {
	if p.hasVisitors() {
		return p.Clients[:len(p.Clients)-1]
	}
	return p.Clients
}

// SameRoute reports whether two passes differ only in who asks.
func (p *Pass) SameRoute(other *Pass) bool {
	return p.base.Host == other.base.Host && p.base.Listen == other.base.Listen
}

// Crawl asks a site in every way that makes a difference. It starts with one
// pass, and adds others only as the model turns out to tell hosts, ports or
// clients apart.
func (c *Simulator) Crawl(site *sim.Site) []*Pass {
	type way struct {
		host   string
		listen sim.Listen
		asker  *Identity
	}
	distinctions := c.router.Distinctions(site)
	probes := c.plan(distinctions)
	var direct entry
	direct.addAddressHeaders(slices.Concat(c.options.Population.addressHeaders, distinctions.AddressHeaders)...)
	// The copy for one host has fewer Listens than the site itself.
	identities := c.options.Population.visitorsOf(c.router.Sites()[site.Index], direct.addressHeaders)
	through := c.chooseEntry(site, distinctions, direct, identities)
	if through.isCDN {
		identities = c.options.Population.all
	}
	done := map[way]*Pass{}
	c.Session.Forget()
	for {
		hosts, listens, before := site.Hosts, listensOf(site), len(done)
		if c.Session.Consulted()&sim.FromHost == 0 {
			hosts = hosts[:1]
		}
		if c.Session.Consulted()&sim.FromPort == 0 {
			listens = listens[:1]
		}
		var passes []*Pass
		var groups [][]*Identity // of each pass
		for _, group := range c.groupAlike(identities, through) {
			for _, host := range hosts {
				for _, listen := range listens {
					w := way{host, listen, group[0]}
					if done[w] == nil {
						done[w] = &Pass{Site: site, entry: through, base: baseRequest(host, listen, group[0].client(), through)}
						c.run(done[w], probes)
					}
					groups = append(groups, group)
					passes = append(passes, done[w])
				}
			}
		}
		if len(done) == before {
			for i, pass := range passes {
				pass.standFor(groups[i], identities)
			}
			return passes
		}
	}
}

// baseRequest has what a proxy in front would add, as far as the config looks
// for it. Without that, a key such as $http_cf_connecting_ip would seem empty.
func baseRequest(host string, listen sim.Listen, client sim.Client, through entry) sim.Request {
	headers := []sim.Header{
		{Name: "Accept", Value: "*/*"},
		{Name: "Accept-Encoding", Value: "gzip, deflate, br"},
		{Name: "X-Forwarded-Proto", Value: "https"},
	}
	for _, name := range through.addressHeaders {
		headers = append(headers, sim.Header{Name: name, Value: client.Address.String()})
	}
	headers = append(headers, through.headers...)
	if through.peer.IsValid() {
		client.Address = through.peer
	}
	return sim.Request{Client: client, Method: http.MethodGet, Host: host, Listen: listen, Headers: headers}
}

func (c *Simulator) run(pass *Pass, probes []Probe) {
	pass.Visits = make([]*Visit, 0, len(probes))
	c.follow(pass, probes[0])
	pass.Robots = c.findRobots(pass)
	for _, target := range slices.Concat(c.options.CrawlerFiles, c.Sitemaps(pass)) {
		c.follow(pass, Probe{Target: target, Kind: endpoint.CrawlerFile, Declared: true})
	}
	for _, probe := range probes[1:] {
		if probe.Kind != endpoint.Page {
			c.follow(pass, probe)
		}
	}
	files := &Pass{Visits: pass.Visits}
	for _, probe := range probes {
		if probe.Kind == endpoint.Page && (probe.IsGeneral() || files.Visit(probe.Target) == nil) {
			pass.Visits = append(pass.Visits, c.Visit(pass, probe))
		}
	}
	c.visitMovedPage(pass)
	if c.options.FollowRedirects {
		c.followRedirects(pass)
	}
}

// follow visits a crawler file, and the targets on this site that it redirects to.
func (c *Simulator) follow(pass *Pass, probe Probe) {
	for hop := 0; hop <= maxRedirects && pass.Visit(probe.Target) == nil; hop++ {
		visit := c.Visit(pass, probe)
		pass.Visits = append(pass.Visits, visit)
		next := pass.redirectOnSite(visit)
		// A redirect to an ordinary page says that the site has no such file.
		if !NamesCrawlerFile(next) {
			return
		}
		probe = Probe{Target: next, Kind: probe.Kind, Via: probe.Target}
	}
}

// visitMovedPage adds the page to which ordinary pages are redirected, as on a mobile site, if its traffic can fill a zone.
func (c *Simulator) visitMovedPage(pass *Pass) {
	visit := pass.Visit(SomePage)
	for range maxRedirects {
		next := pass.redirectOnSite(visit)
		if !strings.HasPrefix(next, "/") || pass.Visit(next) != nil || !c.probe(next).IsPage() {
			return
		}
		visit = c.Visit(pass, c.probe(next))
		if slices.ContainsFunc(visit.Outcomes, func(o Outcome) bool { return len(o.Idle.Counts) > 0 }) {
			pass.Visits = append(pass.Visits, visit)
			return
		}
	}
}

// redirectOnSite returns the target on the same host to which a visit is redirected, or "".
func (p *Pass) redirectOnSite(visit *Visit) string {
	location := visit.Outcomes[0].Idle.Header("Location")
	next, err := url.Parse(location)
	if location == "" || err != nil || next.Host != "" && !strings.EqualFold(next.Hostname(), p.base.Host) {
		return ""
	}
	return next.RequestURI()
}

// Visit asks for one probe the way that a pass does.
func (c *Simulator) Visit(pass *Pass, probe Probe) *Visit {
	visit, request := &Visit{Probe: probe}, pass.Request(probe)
	visit.Complete = sim.Explore(nil, func(w *sim.World) {
		visit.Outcomes = append(visit.Outcomes, Outcome{Outcome: c.Session.Observe(w, pass.Site, request)})
	})
	return visit
}

// Variant returns a pass for another client, which has visited only the pages that stand for the whole site.
func (c *Simulator) Variant(pass *Pass, request sim.Request) *Pass {
	variant := *pass
	variant.base = request
	variant.Visits = []*Visit{c.Visit(&variant, c.probe("/")), c.Visit(&variant, c.probe(SomePage))}
	return &variant
}
