package traefik

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// A middleware is one step of a router. Its node is that of its kind, such as "rateLimit".
type middleware struct {
	*node
	kind         string // in lower case; empty for one that the files do not have
	reference    string // "name@provider", as it is written
	isFromEntry  bool
	limit        *sim.Limit
	networks     []netip.Prefix
	unknownRange string
}

// A bucket is the counters of one limit. In memory each router has its own, and in Redis all routers share them.
type bucket struct{ middleware, router *node }

// inertKinds cannot change who is refused. The router is chosen already, so a change of a prefix is among them.
var inertKinds = strings.Fields(`addprefix buffering circuitbreaker compress contenttype encodedcharacters errors grpcweb passtlsclientcert
	retry stripprefix stripprefixregex`)

func (m *model) addSteps(rt *router, names *node, provider string, isFromEntry bool) error {
	for _, name := range names.items() {
		if err := m.reader.Expand(name.at, nodeBytes+8*len(rt.steps)); err != nil { // each step copies the list
			return err
		}
		short, own, _ := strings.Cut(name.value, "@")
		own = strings.Replace(cmp.Or(own, provider), "swarm", "docker", 1)
		step := &middleware{node: name, reference: name.written, isFromEntry: isFromEntry}
		if !strings.Contains(name.value, "@") && own != rt.provider {
			step.reference += "@" + own
		}
		defined := m.middlewares[short+"@"+own]
		if len(defined) > 1 {
			m.AddProblem(sim.Problem{At: defined[1].at, Reason: message.Sprintf("The middleware %s is also defined at %s, "+
				"with other settings. Traefik may use either, or drop both.", short, defined[0].at.Place())})
		}
		kinds := cmp.Or(defined...).all()
		switch {
		case len(kinds) == 1:
			step.node = kinds[0]
			step.kind = strings.ToLower(kinds[0].key.value)
		case len(kinds) > 1, own == "file" && m.instance.hasAllFiles && len(name.unset) == 0:
			rt.broken = name
		}
		if step.kind == "chain" {
			err := m.reader.Nest(name.at, func() error { return m.addSteps(rt, step.get("middlewares"), own, isFromEntry) })
			if err != nil {
				return err
			}
			continue
		}
		m.prepare(step, rt)
		rt.steps = append(slices.Clip(rt.steps), step)
	}
	return nil
}

func (m *model) prepare(step *middleware, rt *router) {
	switch step.kind {
	case "ratelimit":
		average, isKnown := step.get("average").number(0)
		burst, isBurstKnown := step.get("burst").number(1)
		period, isPeriodKnown := step.get("period").duration()
		if isKnown && average <= 0 {
			return
		}
		step.limit = m.newLimit(step, rt, sim.Requests, burst, isKnown && isBurstKnown && isPeriodKnown)
		if !step.limit.Templated {
			step.limit.Rate = sim.RateOf(float64(average), period)
		}
		if step.get("burst") == nil {
			step.limit.Why = message.New("Without a burst, Traefik admits only one request at once.")
		}
	case "inflightreq":
		amount, isKnown := step.get("amount").number(1)
		step.limit = m.newLimit(step, rt, sim.Connections, amount, isKnown)
	case "ipallowlist", "ipwhitelist":
		for _, item := range step.get("sourceRange").items() {
			networks, err := ranges.ParsePrefixes([]string{item.value})
			if step.networks = append(step.networks, networks...); err != nil {
				step.unknownRange = item.value
			}
		}
		m.AddAddressRule(sim.ListRule(step.at, step.networks))
	}
}

func (m *model) newLimit(step *middleware, rt *router, kind sim.LimitKind, capacity int, isKnown bool) *sim.Limit {
	b := bucket{step.node, rt.node}
	if step.get("redis") != nil {
		b.router = nil
	}
	criterion := step.get("sourceCriterion")
	header := criterion.get("requestHeaderName").String()
	reads := m.TellKeyHeader(header)
	if m.zones[b] == nil {
		zone := &sim.Zone{At: cmp.Or(criterion, step.node).at, Kind: kind, Key: cmp.Or(header, "requestHost"), Reads: reads}
		if readsForwarded(criterion) {
			zone.Key = cmp.Or(header, "ipStrategy")
			zone.Why = message.New("It reads X-Forwarded-For, which is empty unless the entry point trusts a proxy in front.")
		}
		m.zones[b] = zone
	}
	return &sim.Limit{At: step.at, Zone: m.zones[b], Capacity: max(capacity, 1), Burst: max(capacity, 1), Templated: !isKnown}
}

func readsForwarded(parent *node) bool {
	depth, _ := parent.get("ipStrategy", "depth").number(0)
	return depth > 0 || parent.get("ipStrategy", "excludedIPs") != nil ||
		strings.EqualFold(parent.get("requestHeaderName").String(), "X-Forwarded-For")
}

func (n *node) number(usual int) (value int, isKnown bool) {
	if n == nil {
		return usual, true
	}
	value, err := strconv.Atoi(strings.ReplaceAll(n.value, "_", ""))
	return value, err == nil
}

// duration takes a bare number for seconds.
func (n *node) duration() (d time.Duration, isKnown bool) {
	text := cmp.Or(n.String(), "1s")
	if _, isNumber := n.number(0); isNumber && n != nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	return cmp.Or(max(d, 0), time.Second), err == nil
}
