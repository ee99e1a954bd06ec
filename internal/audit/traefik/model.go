package traefik

import (
	"cmp"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

type model struct {
	sim.Layout
	reader        *source.Reader
	instance      *instance
	middlewares   map[string][]*node // by "name@provider"
	emptyServices map[string]*node   // those without a server, by "name@provider"
	entryPoints   []*entryPoint
	entryOf       []*entryPoint // by the index of a site
	routersOf     [][]*router
	zones         map[bucket]*sim.Zone
}

type entryPoint struct {
	name     string
	settings *node // nil if the static configuration does not show it
	listen   sim.Listen
	routers  []*router // from the highest priority
}

type router struct {
	*node
	provider     string
	service      string
	rule         test
	priority     int
	hosts        []string
	hostRegexes  []*pattern.Regex
	isForAnyHost bool
	isV2         bool
	steps        []*middleware // with those of its entry point, and with each chain undone
	broken       *node         // the name of a middleware that cannot be built, for which Traefik drops the router
}

func compile(r *source.Reader, in *instance) (*model, error) {
	m := &model{reader: r, instance: in, middlewares: map[string][]*node{}, zones: map[bucket]*sim.Zone{}}
	m.emptyServices = map[string]*node{}
	m.Layout = sim.NewLayout(webserver.Traefik, r, in.config.Files[0])
	m.Config().Files = in.config.Files
	m.Config().Problems = in.config.Problems
	m.Config().NoSite = message.Sprintf("These files have no router for HTTP. Check them together with the files that have the routers.")
	if in.static == nil {
		m.Config().NotSeen = message.Sprintf("Traefik's static configuration was not seen. Its entry points could add limits and blocks.")
	}
	for _, n := range in.static.get("entryPoints").all() {
		if address := n.get("address").String(); !strings.HasSuffix(address, "/udp") && !n.is("traefik") {
			m.addEntryPoint(n.key.value, n)
		}
	}
	routers := m.gather()
	for _, rt := range routers {
		for _, name := range rt.get("entryPoints").items() {
			if in.static == nil && m.entryPoint(name.value) == nil {
				m.addEntryPoint(name.value, nil)
			}
		}
	}
	if len(m.entryPoints) == 0 {
		m.addEntryPoint("http", nil)
	}
	for _, rt := range routers {
		if err := m.attach(rt); err != nil {
			return nil, err
		}
	}
	for _, e := range m.entryPoints {
		slices.SortStableFunc(e.routers, func(a, b *router) int { return cmp.Compare(b.priority, a.priority) })
		m.addSites(e)
	}
	return m, nil
}

// gather lists the middlewares, and returns the routers.
func (m *model) gather() (routers []*router) {
	add := func(root *node, provider, ownService string) {
		for _, n := range root.get("http", "middlewares").all() {
			name := n.key.value + "@" + provider
			if !slices.ContainsFunc(m.middlewares[name], func(other *node) bool { return slices.Equal(other.settings(), n.settings()) }) {
				m.middlewares[name] = append(m.middlewares[name], n)
			}
		}
		for _, n := range root.get("http", "services").all() {
			if own := n.get("middlewares"); own != nil {
				m.AddProblem(sim.NotModelled(own.at, "services."+n.key.value+".middlewares"))
			}
			if balancer := n.get("loadBalancer"); provider == "file" && balancer != nil && len(balancer.get("servers").items()) == 0 {
				m.emptyServices[qualified(n.key.value, provider)] = n
			}
		}
		for _, n := range root.get("http", "routers").all() {
			service := strings.TrimSuffix(cmp.Or(n.get("service").String(), ownService), "@"+provider)
			routers = append(routers, &router{node: n, provider: provider, service: service})
		}
	}
	for _, d := range m.instance.dynamic {
		add(d.root, "file", "")
	}
	providers := m.instance.static.get("providers")
	isExposed := cmp.Or(providers.get("docker", "exposedByDefault"), providers.get("swarm", "exposedByDefault")).orTrue()
	hasDefaultRule := cmp.Or(providers.get("docker", "defaultRule"), providers.get("swarm", "defaultRule")) != nil
	for _, c := range m.instance.containers {
		labels := labelsOf(c)
		if enable := labels.get("enable"); enable.orTrue() && (enable != nil || isExposed) {
			service := c.name
			for _, n := range labels.get("http", "services").all() { // a router that names none needs the container to have only one
				service = n.key.value
			}
			add(labels, "docker", service)
			if hasDefaultRule && enable != nil && cmp.Or(labels.get("http", "routers"), labels.get("tcp"), labels.get("udp")) == nil {
				routers = append(routers, &router{node: &node{key: plain(c.name), at: enable.at}, provider: "docker", service: service})
			}
		}
		if file := c.get("label_file"); file != nil {
			m.AddProblem(sim.NotModelled(file.at, file.key.value))
		}
		if old := labels.get("frontend"); old != nil {
			m.AddProblem(sim.NotModelled(old.at, "traefik.frontend"))
		}
	}
	for _, n := range providers.all() {
		if !n.is("docker", "swarm", "file", "providersThrottleDuration") {
			m.AddProblem(sim.NotSeen(n.at, "providers."+n.key.value))
		}
	}
	return routers
}

func qualified(name, provider string) string {
	if strings.Contains(name, "@") {
		return name
	}
	return name + "@" + provider
}

var secureName = regexp.MustCompile(`(?i)secure|https|443|tls|ssl`)

// addEntryPoint gives the Listen the name as its address, since that is what tells one from another.
func (m *model) addEntryPoint(name string, settings *node) {
	e := &entryPoint{name: name, settings: settings, listen: sim.Listen{Address: name, Port: "80"}}
	address, port, err := net.SplitHostPort(strings.TrimSuffix(settings.get("address").String(), "/tcp"))
	switch {
	case err == nil:
		e.listen.Port = port
		e.listen.TLS = settings.get("http", "tls").isOn()
	case secureName.MatchString(name):
		e.listen.Port = "443"
		e.listen.TLS = true
	}
	if (sim.Listen{Address: address, Port: "80"}).IsLocal() {
		e.listen.Address = address
	}
	if to := settings.get("http", "redirections", "entryPoint"); to != nil {
		priority, _ := strconv.Atoi(to.get("priority").String()) // most set none
		e.routers = append(e.routers, &router{
			node: to, priority: cmp.Or(priority, math.MaxInt-1), rule: func(*run) sim.Truth { return sim.True },
			steps: []*middleware{{node: to, kind: "redirectscheme"}},
		})
	}
	m.entryPoints = append(m.entryPoints, e)
}

func (m *model) entryPoint(name string) *entryPoint {
	for _, e := range m.entryPoints {
		if strings.EqualFold(e.name, name) {
			return e
		}
	}
	return nil
}

// trustsProxy reports whether X-Forwarded-For may reach a middleware. Traefik drops it from any other peer.
func (e *entryPoint) trustsProxy() bool {
	forwarded := e.settings.get("forwardedHeaders")
	return e.settings == nil || forwarded.get("insecure").isTrue() || forwarded.get("trustedIPs") != nil
}

// noteIgnoredProxy marks the limits that count the peer, although the entry point names a proxy in front.
func (e *entryPoint) noteIgnoredProxy(steps []*middleware) {
	proxies := e.settings.get("forwardedHeaders", "trustedIPs")
	if proxies == nil || e.settings.get("proxyProtocol") != nil {
		return
	}
	for _, step := range steps {
		if criterion := step.get("sourceCriterion"); step.limit != nil && !readsForwarded(criterion) &&
			criterion.get("requestHeaderName") == nil {
			step.limit.Zone.IgnoredProxy = proxies.at
		}
	}
}

// attach puts a copy of a router on each of its entry points.
func (m *model) attach(rt *router) error {
	rule := cmp.Or(rt.get("rule"), &node{text: plain("Host(" + strconv.Quote(rt.key.value) + ")"), at: rt.at})
	if err := m.reader.Expand(rule.at, len(rule.value)); err != nil {
		return err
	}
	if depthOf(rule.value) > source.MaxDepth {
		return rule.at.Errorf("blocks and includes are nested more than %d deep", source.MaxDepth)
	}
	m.Scope = rt.at
	rt.rule = ruleReader{m, rt, rule}.read()
	priority, _ := strconv.Atoi(rt.get("priority").String()) // most set none
	rt.priority = cmp.Or(priority, len(rule.value))
	if parents := rt.get("parentRefs"); parents != nil {
		m.AddProblem(sim.NotModelled(parents.at, "parentRefs"))
	}
	names := rt.get("entryPoints").items()
	isKnown := func(name *node) bool {
		return m.entryPoint(name.value) != nil || len(name.unset) > 0 || name.value == "traefik"
	}
	if len(names) > 0 && !slices.ContainsFunc(names, isKnown) { // Traefik drops the router, or has another static configuration
		m.AddProblem(sim.NotSeen(names[0].at, "entryPoints."+names[0].value))
	}
	isDefault := func(e *entryPoint) bool { return e.settings.get("asDefault").isTrue() }
	for _, e := range m.entryPoints {
		isNamed := slices.ContainsFunc(names, func(name *node) bool { return m.entryPoint(name.value) == e || len(name.unset) > 0 })
		if !isNamed && (len(names) > 0 || !isDefault(e) && slices.ContainsFunc(m.entryPoints, isDefault)) {
			continue
		}
		own := *rt
		if err := m.addSteps(&own, e.settings.get("http", "middlewares"), rt.provider, true); err != nil {
			return err
		}
		if err := m.addSteps(&own, rt.get("middlewares"), rt.provider, false); err != nil {
			return err
		}
		e.routers = append(e.routers, &own)
		e.noteIgnoredProxy(own.steps)
	}
	return nil
}

func depthOf(rule string) (deepest int) {
	depth := 0
	for _, sign := range rule {
		depth += map[rune]int{'(': 1, ')': -1}[sign]
		deepest = max(deepest, depth)
	}
	return deepest
}

func (rt *router) isTLS(e *entryPoint) bool { return e.listen.TLS || rt.get("tls").isOn() }

// addSites makes a site of each host that a router names, and one of all other hosts if a router takes them.
func (m *model) addSites(e *entryPoint) {
	var general []*router
	var hosts []string
	byHost := map[string][]*router{}
	for _, rt := range e.routers {
		if rt.provider != "" && (len(rt.hosts) == 0 || rt.isForAnyHost) {
			general = append(general, rt)
		}
		for _, host := range rt.hosts {
			if byHost[host] == nil && !rt.isForAnyHost {
				hosts = append(hosts, host)
			}
			byHost[host] = append(byHost[host], rt)
		}
	}
	add := func(routers []*router, names ...string) {
		var scopes []sim.Line
		var listens []sim.Listen
		for _, rt := range slices.Concat(routers, general) {
			scopes = append(scopes, rt.at)
		}
		for _, rt := range routers {
			if listen := (sim.Listen{Address: e.listen.Address, Port: e.listen.Port, TLS: rt.isTLS(e)}); !slices.Contains(listens, listen) {
				listens = append(listens, listen)
			}
		}
		site := m.AddSite(routers[0].at, names, listens, scopes...)
		if e.trustsProxy() || e.settings.get("proxyProtocol") != nil {
			site.Proxy.Trusted = sim.AnyPeer()
		}
		m.entryOf = append(m.entryOf, e)
		m.routersOf = append(m.routersOf, routers)
	}
	for _, host := range hosts {
		add(byHost[host], host)
	}
	if general != nil {
		add(general)
	}
}

// Select also knows the hosts that only a regex names.
func (m *model) Select(listen sim.Listen, host string) (site *sim.Site, named bool) {
	site, named = m.Layout.Select(listen, host)
	for i, other := range m.Sites() {
		if named || other.CatchAll || m.entryOf[i].listen.Address != listen.Address {
			continue
		}
		for _, rt := range m.routersOf[i] {
			for _, regex := range rt.hostRegexes {
				if _, found := regex.Match(sim.Value{Text: host}); found.Is(true) {
					return other, true
				}
			}
		}
	}
	return site, named
}
