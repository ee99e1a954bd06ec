package caddy

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// usualOrder is that of Caddy 2.11, with the place that caddy-ratelimit gives itself.
var usualOrder = strings.Fields(`tracing map vars fs root log_append header request_body redir method rewrite uri try_files basicauth
	rate_limit basic_auth forward_auth request_header encode push intercept templates invoke handle handle_path route abort error
	copy_response respond metrics reverse_proxy php_fastcgi php_server php file_server acme_server handle_errors`)

// inert directives cannot change who is refused.
var inert = strings.Fields(`acme_server bind cache copy_response copy_response_headers encode fs intercept log log_append log_name log_skip
	mercure push request_body root skip_log templates tls tracing vulcain`)

// A route is one directive with its matcher. Its words have neither.
type route struct {
	*node
	name    string
	matcher *matcher // nil for all requests
	inner   []*route
	zones   []*zone
	group   string // empty for a route that excludes no other
	// isJoined is set if Caddy runs the route as a part of the one before it, without a second test.
	isJoined bool
}

type zone struct {
	*node
	route   *route
	matches []*node
	sets    []*matcher // any one is enough
	key     string
	limit   *sim.Limit
}

type compiler struct {
	*model
	*source.Reader
	site *siteBlock
	used []string // the names of matchers
	err  error
}

func (c *compiler) readRoutes(block []*node, outer map[string]*matcher, isSorted bool) (routes []*route) {
	matchers := maps.Clone(outer)
	for _, n := range block {
		if name := n.word(0); strings.HasPrefix(name, "@") {
			matchers[name] = c.readMatcher(n)
		}
	}
	for _, n := range block {
		if name := n.word(0); !strings.HasPrefix(name, "@") && !slices.Contains(inert, name) && c.err == nil {
			routes = append(routes, c.readRoute(n, matchers))
		}
	}
	if isSorted {
		// Caddy's comparison is not transitive, so the result is the same only with the same sort.
		sort.SliceStable(routes, func(i, j int) bool { return c.comesFirst(routes[i], routes[j]) })
	}
	group(routes)
	return routes
}

// group makes the handle lines exclude each other, and the rewrite lines too. It joins neighbours that have one matcher.
func group(routes []*route) {
	isHandle := func(r *route) bool { return r.name == "handle" }
	first := slices.IndexFunc(routes, isHandle)
	hasHandles := slices.ContainsFunc(routes[first+1:], isHandle)
	for i, r := range routes {
		if r.name == "rewrite" || isHandle(r) && hasHandles {
			r.group = r.name
		}
		if i > 0 && slices.Contains([]string{"handle", "rewrite", "uri"}, routes[i-1].name) && r.name != "handle_errors" {
			r.isJoined = r.group == routes[i-1].group && r.matcher.isSame(routes[i-1].matcher)
		}
	}
}

func (c *compiler) comesFirst(a, b *route) bool {
	if a.name != b.name {
		return slices.Index(c.order, a.name) < slices.Index(c.order, b.name)
	}
	x, y := a.matcher.onlyPath(), b.matcher.onlyPath()
	isFirst := a.matcher != nil && b.matcher == nil
	if shortX, shortY := strings.TrimSuffix(x, "*"), strings.TrimSuffix(y, "*"); x != "" && y != "" {
		isFirst = cmp.Or(len(shortY)-len(shortX), strings.Compare(shortX, shortY), len(x)-len(y)) < 0
	}
	return isFirst != (a.name == "vars")
}

func (c *compiler) readRoute(n *node, matchers map[string]*matcher) *route {
	r := &route{node: n.from(1), name: n.word(0)}
	first := r.word(0)
	isTarget := len(r.words) == 1 && r.name == "rewrite" || r.name == "try_files"
	if !isTarget && (first == "*" || strings.HasPrefix(first, "/") || strings.HasPrefix(first, "@")) {
		r.node = n.from(2)
		switch r.matcher = matchers[first]; {
		case first[0] == '/':
			r.matcher = c.readMatcher(&node{at: n.at, words: []string{"", "path", first}, isQuoted: make([]bool, 3)})
		case first[0] == '@' && r.matcher == nil:
			r.matcher = &matcher{tests: []test{unknownTest(first)}}
		}
		c.used = append(c.used, first)
	}
	block := n.block
	switch r.name {
	case "invoke":
		if c.named[r.word(0)] == nil {
			r.name = "invoke " + r.word(0)
			break
		}
		block = c.named[r.word(0)].block
		c.err = cmp.Or(c.err, c.Expand(n.at, len(block)*nodeBytes))
		fallthrough
	case "handle", "handle_path", "handle_errors", "route":
		err := c.Nest(n.at, func() error {
			r.inner = c.readRoutes(block, matchers, r.name != "route")
			return nil
		})
		c.err = cmp.Or(c.err, err)
	case "map":
		for _, name := range r.from(1).words {
			c.isMapped[strings.Trim(name, "{}")] = true
		}
	case "rate_limit":
		c.readZones(r)
	}
	switch r.name {
	case "handle_path":
		r.name = "handle"
		strip := &node{at: n.at, words: []string{"strip_prefix", strings.TrimSuffix(strings.TrimSuffix(first, "*"), "/")}}
		r.inner = slices.Insert(r.inner, 0, &route{node: strip, name: "uri"})
	case "handle_errors":
		c.site.onError = append(c.site.onError, r)
	}
	return r
}

func (c *compiler) readZones(r *route) {
	for _, n := range r.block {
		if n.word(0) != "zone" {
			continue
		}
		z := &zone{node: n, route: r, key: n.find("key").word(1)}
		for _, line := range n.block {
			if line.word(0) == "match" {
				z.matches = append(z.matches, line)
				z.sets = append(z.sets, c.readMatcher(line))
			}
		}
		events, eventsErr := strconv.Atoi(n.find("events").word(1))
		window, windowErr := sim.ParseDuration(n.find("window").word(1))
		z.limit = &sim.Limit{At: n.at, Zone: c.zoneFor(z), Capacity: 1, Templated: true}
		if eventsErr == nil && windowErr == nil && events > 0 && window > 0 {
			z.limit = &sim.Limit{At: n.at, Zone: z.limit.Zone, Capacity: events, Burst: events, Rate: sim.RateOf(float64(events), window)}
		}
		c.zoneOf[z.limit] = z
		r.zones = append(r.zones, z)
	}
}

// zoneFor returns one Zone for each name, since the sites of a process share their counters.
func (c *compiler) zoneFor(z *zone) *sim.Zone {
	var reads []sim.Header
	var ignoredProxy sim.Line
	for _, use := range placeholder.FindAllStringSubmatch(z.key, -1) {
		if strings.HasPrefix(longName(use[1]), "http.request.remote") {
			ignoredProxy = c.proxies
		}
		if header, isHeader := strings.CutPrefix(longName(use[1]), "http.request.header."); isHeader {
			reads = append(reads, c.TellKeyHeader(header)...)
		}
	}
	name := z.word(1)
	if c.zones[name] == nil {
		c.zones[name] = &sim.Zone{At: cmp.Or(z.find("key"), z.node).at, Name: name, Key: cmp.Or(z.key, `""`), Reads: reads,
			IgnoredProxy: ignoredProxy, SparesRefused: true}
		if use := c.firstEmpty(z.key); use != "" {
			c.zones[name].Why = message.New("Caddy has no placeholder %s, so that part is always empty.", use)
		}
	}
	return c.zones[name]
}
