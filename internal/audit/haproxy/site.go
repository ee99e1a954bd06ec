package haproxy

import (
	"maps"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A host is a name that an ACL looks for.
type host struct {
	at   source.Line
	name string
	// isExample is set if the name only fits a pattern, so that the site may not exist.
	isExample bool
}

// anyHost rules nothing out.
const anyHost = ""

// A view is the rules of a proxy that can apply to one host. Without it, each host would pay for the rules of all others.
type view struct {
	rules     []*rule
	shortlist sim.Shortlist[*rule]
}

func (m *model) viewOf(p *proxy, host string) *view {
	if p.views[host] != nil {
		return p.views[host]
	}
	r := m.knowing(host)
	misses := func(t *test) bool { return host != anyHost && m.isOfHost(t.sample) && r.weighTest(t).Is(false) }
	isFalse := func(t term) bool { return !t.isNot && all(t.acl.tests, misses) }
	p.views[host] = &view{rules: slices.DeleteFunc(slices.Clone(p.rules), func(rule *rule) bool {
		c := rule.condition
		return c != nil && !c.isUnless && all(c.branches, func(b branch) bool { return slices.ContainsFunc(b.terms, isFalse) })
	})}
	return p.views[host]
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// knowing returns a run that can work out the samples of a host.
func (m *model) knowing(host string) *run {
	r := &run{Run: sim.NewRun(nil, &sim.Request{Host: host}, nil), model: m, variables: map[string]value{}}
	for name, setters := range m.setters {
		if s := setters[0].sample; s != nil && m.isOfHost(s) {
			r.variables[name] = r.last(s)
		}
	}
	return r
}

// isOfHost reports whether a sample depends on nothing but the host.
func (m *model) isOfHost(s *sample) bool {
	if setters := m.setters[s.arg(0)]; s.name == "var" && len(s.args) == 1 && len(setters) > 0 {
		first := setters[0].sample
		isAlike := func(r *rule) bool { return r.sample != nil && r.sample.text == first.text }
		return all(s.converters, call.isPure) && all(setters, isAlike) && first.name != "var" && m.isOfHost(first)
	}
	return all(s.converters, call.isPure) && s.readsHost() && !m.isChanged["host"]
}

func (s *sample) readsHost() bool {
	return s.name == "ssl_sni" || s.isHeader && strings.EqualFold(s.arg(0), "Host")
}

func (c call) isPure() bool {
	return c.isMap() || slices.Contains([]string{"lower", "host_only", "field", "word"}, c.name)
}

// backendsOf returns those that a rule may choose for a host.
func (m *model) backendsOf(r *rule, host string) []string {
	if all(r.format, func(part formatPart) bool { return part.sample == nil || host != anyHost && m.isOfHost(part.sample) }) {
		return []string{m.knowing(host).expand(r.format).Text}
	}
	return slices.Sorted(maps.Keys(m.backends))
}

// reach adds a proxy to a list, with all that the requests for a host may go on to.
func (m *model) reach(list []*proxy, p *proxy, host string) []*proxy {
	if p == nil || slices.Contains(list, p) {
		return list
	}
	list = append(list, p)
	for _, r := range append(slices.Clip(m.viewOf(p, host).rules), p.fallback) {
		if r == nil || r.stage != choosing {
			continue
		}
		for _, name := range m.backendsOf(r, host) {
			list = m.reach(list, m.backends[name], host)
		}
	}
	for _, s := range p.servers {
		next, _ := m.frontendAt(s)
		list = m.reach(list, next, host)
	}
	return list
}

// addSites makes a site of each host that a public frontend tells apart, and one of all other hosts.
func (m *model) addSites() {
	var inner []*proxy
	for _, frontend := range m.frontends {
		inner = append(inner, m.reach(nil, frontend, anyHost)[1:]...)
	}
	for _, frontend := range m.frontends {
		reached := m.reach(nil, frontend, anyHost)
		isForWeb := slices.ContainsFunc(reached, func(p *proxy) bool { return p.isHTTP }) || slices.ContainsFunc(frontend.listens,
			isWebPort)
		isPublic := !all(frontend.listens, sim.Listen.IsLocal)
		if !isForWeb || frontend.isDisabled || len(frontend.listens) == 0 || !isPublic && slices.Contains(inner, frontend) {
			continue
		}
		isAdded := map[string]bool{}
		for _, p := range slices.Concat(m.defaults, reached) {
			for _, h := range slices.Concat(p.hosts, m.hostsOfBackends(p)) {
				name := strings.ToLower(h.name)
				if !isAdded[name] && (!h.isExample || len(frontend.servers) > 0 || len(m.reach(nil, frontend, name)) > 1) {
					isAdded[name] = true
					m.addSite(frontend, h.at, name)
				}
			}
		}
		m.addSite(frontend, frontend.at)
	}
	m.Config().NoSite = message.Sprintf("These files have no frontend that takes HTTP requests.")
}

func isWebPort(l sim.Listen) bool { return l.Port == "80" || l.Port == "443" }

// hostsOfBackends finds the hosts that stand only in the name of a backend, as for "use_backend be_%[req.hdr(host)]".
func (m *model) hostsOfBackends(p *proxy) (hosts []host) {
	for _, r := range p.rules {
		if r.stage != choosing || len(r.format) == 0 || r.format.isConstant() {
			continue
		}
		for _, backend := range m.backendsOf(r, anyHost) {
			name := strings.TrimSuffix(strings.TrimPrefix(backend, r.format[0].text), r.format[len(r.format)-1].text)
			if !sim.IsPublicName(name) {
				name += ".example.com"
			}
			if slices.Equal(m.backendsOf(r, name), []string{backend}) {
				hosts = append(hosts, host{at: m.backends[backend].at, name: name})
			}
		}
	}
	return hosts
}

// addSite gives the site, as its scopes, the lines of the rules that can apply to it.
func (m *model) addSite(frontend *proxy, at source.Line, names ...string) {
	host := append(names, sim.StrangerHost)[0]
	isListed := map[sim.Line]bool{}
	var scopes []sim.Line
	for _, p := range m.reach(nil, frontend, host) {
		for _, r := range m.viewOf(p, host).rules {
			for _, line := range r.lines() {
				if !isListed[line] {
					isListed[line] = true
					scopes = append(scopes, line)
				}
			}
		}
	}
	site := m.AddSite(at, names, frontend.listens, scopes...)
	if slices.ContainsFunc(frontend.listens, func(l sim.Listen) bool { return l.ProxyProtocol }) {
		site.Proxy.Trusted = sim.AnyPeer()
	}
	m.frontendOf = append(m.frontendOf, frontend)
}

// lines returns that of the rule, and those of its ACLs.
func (r *rule) lines() []source.Line {
	lines := []source.Line{r.at}
	if r.condition == nil {
		return lines
	}
	for _, b := range r.condition.branches {
		for _, t := range b.terms {
			for _, test := range t.acl.tests {
				lines = append(lines, test.at)
			}
		}
	}
	return lines
}
