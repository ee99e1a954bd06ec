// Package crawl sends a model the requests that search crawlers would send to a site, and keeps the answers for check and fix.
package crawl

import (
	"net/url"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// SitesFor returns the sites that answer for one host, and those of the config to which its robots.txt redirects.
// Each is a copy that has only that host.
func SitesFor(router *sim.Router, host string) (sites []*sim.Site) {
	hosts, session, world := []string{strings.ToLower(host)}, sim.NewSession(router.Model), sim.Assuming(nil)
	googlebot := crawler.SearchEngines()[0]
	client := sim.Client{UserAgent: googlebot.UserAgent, Address: googlebot.SampleAddress, Country: googlebot.Country}
	sites = sitesOn(router, host)
	for i := 0; i < len(sites) && len(hosts) <= maxRedirects; i++ {
		for _, listen := range listensOf(sites[i]) {
			request := baseRequest(sites[i].Name, listen, client, entry{})
			request.Target = endpoint.RobotsPath
			target, err := url.Parse(strings.ToLower(session.Ask(world, sites[i], &request, nil).Header("Location")))
			if err != nil || target.Host == "" || slices.Contains(hosts, target.Hostname()) {
				continue
			}
			if next := target.Hostname(); router.Names(next) {
				hosts = append(hosts, next)
				sites = append(sites, sitesOn(router, next)...)
			}
		}
	}
	return sites
}

func sitesOn(router *sim.Router, host string) (sites []*sim.Site) {
	for _, route := range router.Routes(host) {
		i := slices.IndexFunc(sites, route.Site.Is)
		if i < 0 {
			site := *route.Site
			site.Name = host
			site.Hosts = []string{host}
			site.Listens = nil
			site.Shadowed = false
			i = len(sites)
			sites = append(sites, &site)
		}
		sites[i].Listens = append(sites[i].Listens, route.Listen)
	}
	return sites
}

// listensOf returns those on which a site is asked: the first with TLS, and the first without.
func listensOf(site *sim.Site) (listens []sim.Listen) {
	for _, tls := range [...]bool{true, false} {
		if i := slices.IndexFunc(site.Listens, func(l sim.Listen) bool { return l.TLS == tls }); i >= 0 {
			listens = append(listens, site.Listens[i])
		}
	}
	return listens
}
