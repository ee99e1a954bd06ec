package fix

import (
	"net/http"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// lookalikes must stay under the limit for pages. Some would get past an access rule if nginx took them as they are written.
var lookalikes = []string{
	"/robots.txt/../search", "/search/../robots.txt", "/sitemap/../search?q=.xml", "/robots.txt?s=x",
	"/robots%2Etxt", "//robots.txt", "/ROBOTS.TXT", "/robots.txt%0A", "/robots.txt/x.php",
	"/robots.txt /../admin/users", "//admin/feed", "/x/../members/feed", "/files/../feed", "/sitemap/../admin/.xml",
}

// A site is one server on its way through the stages.
type site struct {
	*sim.Site
	Server *model.Server
	index  int
	// passes are the ways in which search crawlers and a browser ask. variants are those of other clients that its keys tell apart.
	passes, variants []*crawl.Pass
	isChosen         bool
	listed           []string // the crawler files that an earlier patch named

	// The stage that is under way.
	draft    draft
	included []*conf.File // the files that the draft edits, other than the server's own
	isProved bool

	counting *counting
	counted  *model.Config // once the counting is proved, the config that has it
	mending  *mending
	left     *Leftover // why the site gets no patch
}

// traffic is what can fill the zones of one config.
type traffic struct {
	crawl.Traffic
	model *nginx.Model
}

func (t traffic) refuses(file crawl.Probe, count model.Count) bool {
	_, isFilled := t.Refuses(file, t.model.CountOf(count))
	return isFilled
}

// eachSite calls work for 0 to n-1 on all cores, with a session that the call has to itself.
func eachSite(config *model.Config, n int, work func(c *crawl.Simulator, i int)) {
	crawl.Each(sim.NewRouter(nginx.New(config)), crawl.Options{}, n, work)
}

// visitSites crawls every server, since one site's pages can fill a zone that another uses too.
func visitSites(config *model.Config, options Options) ([]*site, traffic) {
	paired := nginx.New(config)
	found := paired.Sites()
	sites := make([]*site, len(found))
	asked := crawl.Options{
		Population:   crawl.NewPopulation(paired, nil, options.Ranges),
		Robots:       options.Robots,
		CrawlerFiles: options.CrawlerFiles,
		EverySitemap: true,
	}
	crawl.Each(sim.NewRouter(paired), asked, len(found), func(c *crawl.Simulator, i int) {
		s := &site{Site: found[i], Server: config.Servers[i], index: i, passes: c.Crawl(found[i])}
		for _, pass := range s.passes {
			if s.isLimited() && pass.SameRoute(s.passes[0]) {
				s.variants = append(s.variants, variantsOf(c, s.Server, pass)...)
			}
		}
		sites[i] = s
	})
	all := traffic{crawl.Traffic{}, paired}
	for _, s := range sites {
		all.Add(crawl.TrafficOf(s.everyone()))
	}
	return sites, all
}

func (s *site) everyone() []*crawl.Pass { return slices.Concat(s.passes, s.variants) }

func (s *site) isLimited() bool {
	for scope := range s.Server.All() {
		if scope.IsLimited() {
			return true
		}
	}
	return false
}

// A question is one request that a proof makes.
type question struct {
	crawl.Probe
	request *sim.Request
	// isUsual is set if a search crawler or a browser asks. isDisguise marks a request that only looks like a crawler file.
	isUsual, isDisguise bool
}

// questions returns all that the crawl asked, robots.txt from every client, and the disguises.
func (s *site) questions() (all []question) {
	robots := crawl.Probe{Target: endpoint.RobotsPath, Kind: endpoint.Robots}
	for i, pass := range s.everyone() {
		isUsual := i < len(s.passes)
		for _, visit := range pass.Visits {
			all = append(all, question{Probe: visit.Probe, request: pass.Request(visit.Probe), isUsual: isUsual})
		}
		if !isUsual {
			all = append(all, question{Probe: robots, request: pass.Request(robots)})
		}
	}
	disguise := func(method, target string) question {
		probe := crawl.Probe{Target: target}
		request := s.passes[0].Request(probe)
		request.Method = method
		return question{Probe: probe, request: request, isDisguise: true}
	}
	for _, target := range lookalikes {
		all = append(all, disguise(http.MethodGet, target))
	}
	return append(all, disguise(http.MethodPost, endpoint.RobotsPath))
}

func (s *site) somePage() *sim.Request {
	return s.passes[0].Request(crawl.Probe{Target: crawl.SomePage})
}
