package crawl

import (
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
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

// A Simulator crawls the sites of one config, in the model. It is not safe for concurrent use.
type Simulator struct {
	Session *model.Session

	config    *model.Config
	options   Options
	probes    map[string]Probe
	keyInputs map[*model.Zone][]model.KeyInput
	robots    map[string]*RobotsFile
}

// New returns a Simulator.
func New(config *model.Config, options Options) *Simulator {
	c := &Simulator{
		Session: config.NewSession(), config: config, options: options,
		probes: map[string]Probe{}, keyInputs: map[*model.Zone][]model.KeyInput{}, robots: map[string]*RobotsFile{},
	}
	c.Session.ExpectFiles = true
	return c
}

// Each calls work for 0 to n-1 on all cores, with a Simulator that the call has to itself.
func Each(config *model.Config, options Options, n int, work func(c *Simulator, i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			c := New(config, options)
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
	Site    *Site
	Clients []*crawler.Crawler // the first is the one that asked
	Visits  []*Visit
	Robots  *RobotsFile // nil if its text is not known

	// Identities are the user agents and addresses of the Clients that the pass stands for. Share is the same, as a set.
	Identities []*Identity
	Share      *Share

	base       model.Request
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
	Assumed []model.Assumption
	Idle    *model.Answer
	// Refused holds, by model.LimitKind, the refusal once a zone of that kind is full, or nil.
	Refused [2]*model.Answer
	// ServedAgain is the answer to a request that a limiter refuses, and that nginx then serves all the same.
	ServedAgain *model.Answer
	// Chains holds where an idle redirect leads, once for each way that further unknowns can fall.
	Chains []Chain
}

// Request returns the request that the pass sends for a probe.
func (p *Pass) Request(probe Probe) *model.Request {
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
func (c *Simulator) Crawl(site *Site) []*Pass {
	type way struct {
		host   string
		listen model.Listen
		asker  *Identity
	}
	probes, addressHeaders := c.plan(site)
	identities := c.options.Population.visitorsOf(site.Server, addressHeaders)
	through := c.chooseEntry(site, entry{addressHeaders: addressHeaders}, identities)
	if through.isCDN {
		identities = c.options.Population.all
	}
	done := map[way]*Pass{}
	c.Session.Forget()
	for {
		hosts, listens, before := site.Hosts, site.Listens, len(done)
		if c.Session.Consulted&model.FromHost == 0 {
			hosts = hosts[:1]
		}
		if c.Session.Consulted&model.FromPort == 0 {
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
func baseRequest(host string, listen model.Listen, client model.Client, through entry) model.Request {
	headers := []model.Header{
		{Name: "Accept", Value: "*/*"},
		{Name: "Accept-Encoding", Value: "gzip, deflate, br"},
		{Name: "X-Forwarded-Proto", Value: "https"},
	}
	for _, name := range through.addressHeaders {
		headers = append(headers, model.Header{Name: name, Value: client.Address.String()})
	}
	headers = append(headers, through.headers...)
	if through.peer.IsValid() {
		client.Address = through.peer
	}
	return model.Request{Client: client, Method: http.MethodGet, Host: host, Listen: listen, Headers: headers}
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
	visit.Complete = c.Session.Explore(nil, func(w *model.World) {
		visit.Outcomes = append(visit.Outcomes, Observe(w, pass.Site.Server, request))
	})
	return visit
}

// Observe asks once idle, and once for each kind of limiter that can refuse.
func Observe(w *model.World, server *model.Server, request *model.Request) Outcome {
	outcome := Outcome{Idle: w.Ask(server, request, nil)}
	for _, count := range outcome.Idle.Counts {
		kind := count.Limit.Zone.Kind
		if outcome.Refused[kind] != nil || count.Limiter().DryRun {
			continue
		}
		answer := w.Ask(server, request, count.Full())
		if IsServedAgain(answer, outcome.Idle) {
			// The other kind of limiter can still refuse the second try.
			answer = w.AskFull(server, request, model.AllFull)
		}
		if !IsServedAgain(answer, outcome.Idle) {
			outcome.Refused[kind] = answer
		} else if lost := lostFallback(w, server, request, outcome.Idle); lost != nil {
			outcome.Refused[kind] = lost
		} else {
			outcome.ServedAgain = answer
		}
	}
	outcome.Assumed = w.Assumed
	return outcome
}

// IsServedAgain reports whether a request that a limiter refused was asked again, and got its idle answer.
// An error counts as the same with nginx's own page, since the refusal has used up the request's one error_page.
func IsServedAgain(answer, idle *model.Answer) bool {
	if !answer.AskedAgain || answer.Status != idle.Status {
		return false
	}
	return idle.Status >= http.StatusBadRequest || answer.Source == idle.Source && answer.Content == idle.Content
}

// lostFallback finds a site that passes a first backend's 404 to a second backend through error_page. A request
// that was asked again cannot do that. It returns the answer of such a request, or nil if nothing is lost.
func lostFallback(w *model.World, server *model.Server, request *model.Request, idle *model.Answer) *model.Answer {
	if idle.Source != model.Backend || idle.Scope.ErrorPageFor(http.StatusNotFound) == nil {
		return nil
	}
	usual := w.Trouble
	w.Trouble = model.Trouble{BackendStatus: http.StatusNotFound, OnlyFirstBackend: true}
	defer func() { w.Trouble = usual }()
	if full := w.AskFull(server, request, model.AllFull); full.Status != w.Ask(server, request, nil).Status {
		full.AskedAgain = false // the client did not get the file, so this is a refusal after all
		return full
	}
	return nil
}

// FailsAnyway reports whether a count is in the error page of a request that fails on an idle server too.
func (o *Outcome) FailsAnyway(count model.Count) bool {
	return count.AfterErrorIn != nil && o.Idle.Status/100 != 2
}

// CanBeRefused reports whether the client gets a refusal once the zone of a count is full.
func (o *Outcome) CanBeRefused(count model.Count) bool {
	return !count.Limiter().DryRun && o.Refused[count.Limit.Zone.Kind] != nil
}
