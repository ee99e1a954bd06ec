// Package crawl sends the nginx model the requests that search crawlers would send to a site,
// and keeps the answers for check and fix.
package crawl

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

const (
	// strangerHost is a name that no server has, so it reaches the default one.
	strangerHost = "unnamed.invalid"
	maxHosts     = 16
)

// A Site is a server, with the ways to reach it.
type Site struct {
	Server  *model.Server
	Name    string
	Hosts   []string
	Listens []model.Listen // at most one with TLS and one without

	// CatchAll is set if the server has no name that the public would use.
	CatchAll bool
	// Shadowed is set if other servers take all of its requests.
	Shadowed bool
}

// Sites returns a site for each server, in order.
func Sites(config *model.Config) []*Site {
	tested := map[*model.Server][]string{}
	for _, host := range config.TestedHosts() {
		host = strings.TrimPrefix(strings.ReplaceAll(host, "*", "any"), ".")
		for _, route := range config.Routes(host) {
			tested[route.Server] = append(tested[route.Server], host)
		}
	}
	sites := make([]*Site, len(config.Servers))
	for i, server := range config.Servers {
		site := newSite(server, server.Listens)
		hosts := slices.DeleteFunc(server.ExampleHosts(), func(host string) bool { return host == "_" || host == "" })
		reaches := func(host string) bool {
			return slices.ContainsFunc(server.Listens, func(l model.Listen) bool {
				chosen, _ := config.Select(l, host)
				return chosen == server
			})
		}
		for _, host := range slices.Concat(hosts, tested[server]) {
			if len(site.Hosts) < maxHosts && !slices.Contains(site.Hosts, host) && reaches(host) {
				site.Hosts = append(site.Hosts, host)
			}
		}
		if len(hosts) == 0 && reaches(strangerHost) {
			site.Hosts = append(site.Hosts, strangerHost)
		}
		if len(site.Hosts) == 0 {
			// Only a whole config with plain names proves that nothing gets here.
			isUncertain := func(name string) bool { return strings.HasPrefix(name, "~") || conf.HasPlaceholder(name) }
			site.Shadowed = !config.IsFragment() && len(config.Source.Roots) == 1 && !server.Block.Conditional &&
				!slices.ContainsFunc(server.Names, isUncertain)
			site.Hosts = append(hosts, strangerHost)[:1]
		}
		sites[i] = site
	}
	return sites
}

// SitesFor returns the sites that answer for one host, and those of the
// config to which its robots.txt redirects.
func SitesFor(config *model.Config, host string) (sites []*Site) {
	hosts, world := []string{strings.ToLower(host)}, config.NewSession().Assuming(nil)
	googlebot := crawler.SearchEngines()[0]
	client := model.Client{UserAgent: googlebot.UserAgent, Address: googlebot.SampleAddress, Country: googlebot.Country}
	sites = sitesOn(config, host)
	for i := 0; i < len(sites) && len(hosts) <= maxRedirects; i++ {
		for _, listen := range sites[i].Listens {
			request := baseRequest(sites[i].Name, listen, client, entry{})
			request.Target = endpoint.RobotsPath
			target, err := url.Parse(strings.ToLower(world.Ask(sites[i].Server, &request, nil).Header("Location")))
			if err != nil || target.Host == "" || slices.Contains(hosts, target.Hostname()) {
				continue
			}
			if next := target.Hostname(); slices.ContainsFunc(config.Routes(next), func(r model.Route) bool { return r.Named }) {
				hosts = append(hosts, next)
				sites = append(sites, sitesOn(config, next)...)
			}
		}
	}
	return sites
}

func sitesOn(config *model.Config, host string) (sites []*Site) {
	listens := map[*model.Server][]model.Listen{}
	var servers []*model.Server
	for _, route := range config.Routes(host) {
		if listens[route.Server] == nil {
			servers = append(servers, route.Server)
		}
		listens[route.Server] = append(listens[route.Server], route.Listen)
	}
	for _, server := range servers {
		site := newSite(server, listens[server])
		site.Name = host
		site.Hosts = []string{host}
		sites = append(sites, site)
	}
	return sites
}

func newSite(server *model.Server, listens []model.Listen) *Site {
	site := &Site{Server: server, Name: message.Sprintf("the server at %s", server.Block.Place()), CatchAll: true}
	if i := slices.IndexFunc(server.Names, isPublicName); i >= 0 {
		site.Name = server.Names[i]
		site.CatchAll = false
	}
	for _, tls := range [...]bool{true, false} {
		if i := slices.IndexFunc(listens, func(l model.Listen) bool { return l.TLS == tls }); i >= 0 {
			site.Listens = append(site.Listens, listens[i])
		}
	}
	return site
}

func isPublicName(name string) bool {
	if conf.HasPlaceholder(name) {
		return true
	}
	if !strings.Contains(name, ".") || name == "~.*" || name == "~^.*$" || name == "~." {
		return false
	}
	_, err := netip.ParseAddr(name)
	return err != nil
}
