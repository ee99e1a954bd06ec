package nginx

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

const maxHosts = 16

// findSites returns a site for each server, in order.
func (m *Model) findSites() []*sim.Site {
	tested := map[*model.Server][]string{}
	for _, host := range m.config.TestedHosts() {
		host = strings.TrimPrefix(strings.ReplaceAll(host, "*", "any"), ".")
		for _, route := range m.config.Routes(host) {
			tested[route.Server] = append(tested[route.Server], host)
		}
	}
	sites := make([]*sim.Site, len(m.config.Servers))
	for i, server := range m.config.Servers {
		site := &sim.Site{Index: i, At: server.Block, Listens: server.Listens, Proxy: m.proxyOf(server)}
		if i := slices.IndexFunc(server.Names, isPublicName); i >= 0 {
			site.Name = server.Names[i]
			site.IsTemplated = conf.HasPlaceholder(site.Name)
		} else {
			site.Name = sim.Unnamed(server.Block)
			site.CatchAll = true
		}
		if owner := server.Block.File.Owner(); owner != nil {
			site.Generator = owner.Advice
		}
		m.addHosts(site, server, tested[server])
		m.addLimits(site, server)
		m.addGaps(site, server)
		sites[i] = site
	}
	return sites
}

func isPublicName(name string) bool {
	return conf.HasPlaceholder(name) || sim.IsPublicName(name) && name != "~.*" && name != "~^.*$" && name != "~."
}

// addHosts takes the server's own names, and those that a map or an if looks for.
func (m *Model) addHosts(site *sim.Site, server *model.Server, tested []string) {
	hosts := slices.DeleteFunc(server.ExampleHosts(), func(host string) bool { return host == "_" || host == "" })
	reaches := func(host string) bool {
		return slices.ContainsFunc(server.Listens, func(l sim.Listen) bool {
			chosen, _ := m.config.Select(l, host)
			return chosen == server
		})
	}
	for _, host := range slices.Concat(hosts, tested) {
		if len(site.Hosts) < maxHosts && !slices.Contains(site.Hosts, host) && reaches(host) {
			site.Hosts = append(site.Hosts, host)
		}
	}
	if len(hosts) == 0 && reaches(sim.StrangerHost) {
		site.Hosts = append(site.Hosts, sim.StrangerHost)
	}
	if len(site.Hosts) == 0 {
		// Only a whole config with plain names proves that nothing gets here.
		isUncertain := func(name string) bool { return strings.HasPrefix(name, "~") || conf.HasPlaceholder(name) }
		site.Shadowed = !m.config.IsFragment() && len(m.config.Source.Roots) == 1 && !server.Block.Conditional &&
			!slices.ContainsFunc(server.Names, isUncertain)
		site.Hosts = append(hosts, sim.StrangerHost)[:1]
	}
}

func (m *Model) addLimits(site *sim.Site, server *model.Server) {
	var enforced []*sim.Limit
	for scope := range server.All() {
		for limit := range scope.Limits() {
			one := []*sim.Limit{m.limits[limit]}
			site.Limits = rules.Union(site.Limits, one)
			if !scope.Limiters[limit.Zone.Kind].DryRun {
				enforced = rules.Union(enforced, one)
			}
		}
	}
	site.DryRuns = slices.DeleteFunc(slices.Clone(site.Limits), func(limit *sim.Limit) bool { return slices.Contains(enforced, limit) })
}

func (m *Model) addGaps(site *sim.Site, server *model.Server) {
	for _, gap := range slices.Concat(m.config.HTTP.Gaps, server.Gaps) {
		if gap.Kind == model.Misplaced && site.Unloadable == nil {
			site.Unloadable = &gap.Problem
		}
	}
	for _, gap := range server.Gaps {
		if gap.Kind == model.HiddenConfig {
			site.Hidden = append(site.Hidden, gap.Problem)
		}
	}
}

func (m *Model) proxyOf(server *model.Server) sim.Proxy {
	proxy := sim.Proxy{Trusted: server.RealIP.Trusted.Items, IsLikely: m.proxyHints.of(server) != nil}
	if header := server.RealIP.Header(); header != "proxy_protocol" {
		proxy.Header = header
	}
	return proxy
}

// Distinctions implements sim.Model. It has a path for each location, and for each path or query that a zone's key tells apart.
func (m *Model) Distinctions(site *sim.Site) sim.Distinctions {
	d := sim.Distinctions{CDNAddressHeaders: m.cdnAddressHeaders, CDNHeaders: m.cdnHeaders}
	var zones []*model.Zone
	for scope := range m.config.Servers[site.Index].All() {
		d.Paths = append(d.Paths, scope.ExamplePaths()...)
		for _, input := range scope.PredicateInputs() {
			d.Paths = append(d.Paths, pathsFor(input)...)
		}
		for limit := range scope.Limits() {
			if !slices.Contains(zones, limit.Zone) {
				zones = append(zones, limit.Zone)
			}
		}
	}
	for _, zone := range zones {
		for _, input := range zone.KeyInputs() {
			d.Paths = append(d.Paths, pathsFor(input)...)
			if header, ok := model.AddressHeader(input.Name); ok {
				d.AddressHeaders = append(d.AddressHeaders, header)
			}
		}
	}
	return d
}

func pathsFor(input model.KeyInput) (paths []string) {
	argument, isArgument := strings.CutPrefix(input.Name, "arg_")
	switch {
	case input.Name == "uri", input.Name == "request_uri", input.Name == "document_uri":
		return input.Examples
	case input.Name == "args", input.Name == "query_string", input.Name == "is_args":
		for _, text := range append(slices.Clip(input.Examples), "q=x") {
			paths = append(paths, "/?"+text)
		}
	case isArgument:
		for _, text := range append(slices.Clip(input.Examples), "x") {
			paths = append(paths, "/?"+argument+"="+text)
		}
	}
	return paths
}
