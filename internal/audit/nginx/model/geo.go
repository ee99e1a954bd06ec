package model

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A geo is a geo block.
type geo struct {
	at        *conf.Directive
	source    *complexValue // nil for the client's address
	networks  map[netip.Prefix]*conf.Directive
	ranges    []geoRange
	fallback  *conf.Directive
	proxies   []netip.Prefix
	unread    *sim.Problem
	filled    *sim.Problem // a template puts a list of clients into it
	recursive bool
	volatile  bool
}

type geoRange struct {
	first, last netip.Addr
	at          *conf.Directive // nil if the range was deleted
}

func (c *compiler) geoBlock(d *conf.Directive) {
	g := &geo{at: d, networks: map[netip.Prefix]*conf.Directive{}}
	v := c.variable(strings.TrimPrefix(d.Arg(len(d.Args)-1), "$"))
	v.geo = g
	if len(d.Args) == 2 {
		g.source = c.complexValue(d.Arg(0))
		v.inputs = append(v.inputs, g.source.variables()...)
	}
	results := map[string]bool{}
	for line := range conf.Expand(d.Block) {
		if address, listed := g.addLine(line); listed && !results[line.Arg(0)] {
			results[line.Arg(0)] = true
			c.sourceOf(g).noteTest(testedValue{text: address.String(), decides: v})
		}
	}
	if len(g.proxies) > 0 {
		v.inputs = append(v.inputs, c.variable("http_x_forwarded_for"))
	}
}

func (c *compiler) sourceOf(g *geo) *complexValue {
	if g.source == nil {
		return c.complexValue("$remote_addr")
	}
	return g.source
}

// addLine returns an address that the line lists, if it lists any.
func (g *geo) addLine(line *conf.Directive) (address netip.Addr, listed bool) {
	switch key := line.Text; key {
	case "include":
		if line.Unread != nil {
			g.unread = unreadInclude(line)
		}
	case "default":
		g.fallback = line
	case "volatile":
		g.volatile = true
	case "proxy_recursive":
		g.recursive = true
	case "ranges":
	case "proxy":
		if network, ok := parseNetwork(line.Arg(0)); ok {
			g.proxies = append(g.proxies, network)
		}
	case "delete":
		if network, ok := parseNetwork(line.Arg(0)); ok {
			delete(g.networks, network)
		} else if span, ok := parseRange(line.Arg(0)); ok {
			g.deleteRange(span)
		} else {
			g.unread = newProblem(line, problemKey{badAddress, line.Arg(0)})
		}
	default:
		if network, ok := parseNetwork(key); ok {
			g.networks[network] = line
			return network.Addr(), true
		}
		if span, ok := parseRange(key); ok {
			span.at = line
			g.ranges = append(g.ranges, span)
			return span.first, true
		}
		switch {
		case !conf.HasPlaceholder(key):
			g.unread = newProblem(line, problemKey{badAddress, key})
		case mayListCrawlers(g.at):
			g.unread = newProblem(line, problemKey{templatedEntries, key})
		default:
			g.filled = newProblem(line, problemKey{templatedEntries, key})
		}
	}
	return address, false
}

func parseRange(text string) (span geoRange, ok bool) {
	from, to, _ := strings.Cut(text, "-")
	span.first, _ = netip.ParseAddr(from)
	span.last, _ = netip.ParseAddr(to)
	return span, span.first.Is4() && span.last.Is4()
}

// rangeOf returns the index of the last range that holds an address, or -1.
func (g *geo) rangeOf(address netip.Addr) int {
	for i, span := range slices.Backward(g.ranges) {
		if !address.Less(span.first) && !span.last.Less(address) {
			return i
		}
	}
	return -1
}

// deleteRange works as nginx does. It keeps ranges in pieces, cut at each /16 and where a later range
// lies on an earlier one, and deletes only a piece whose two ends are named.
func (g *geo) deleteRange(span geoRange) {
	for first := span.first; first.IsValid() && !span.last.Less(first); {
		bytes := first.As4()
		last := netip.AddrFrom4([4]byte{bytes[0], bytes[1], 255, 255})
		if span.last.Less(last) {
			last = span.last
		}
		if g.isPiece(first, last) {
			g.ranges = append(g.ranges, geoRange{first: first, last: last})
		}
		first = last.Next()
	}
}

func (g *geo) isPiece(first, last netip.Addr) bool {
	i := g.rangeOf(first)
	if i < 0 || g.rangeOf(last) != i {
		return false
	}
	block := netip.PrefixFrom(first, 16)
	goesOnTo := func(next netip.Addr) bool { return block.Contains(next) && g.rangeOf(next) == i }
	cutsIt := func(later geoRange) bool { return !last.Less(later.first) && !later.last.Less(first) }
	return !goesOnTo(first.Prev()) && !goesOnTo(last.Next()) && !slices.ContainsFunc(g.ranges[i+1:], cutsIt)
}

func parseNetwork(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	network, err := netip.ParsePrefix(text)
	return network.Masked(), err == nil
}

// find returns the line for an address, which is nil if not even a default is given.
func (g *geo) find(address netip.Addr) *conf.Directive {
	address = address.Unmap()
	for bits := address.BitLen(); bits >= 0; bits-- {
		if network, _ := address.Prefix(bits); g.networks[network] != nil {
			return g.networks[network]
		}
	}
	if i := g.rangeOf(address); i >= 0 && g.ranges[i].at != nil {
		return g.ranges[i].at
	}
	return g.fallback
}

func (e *evaluator) locate(v *variable) value {
	g := v.geo
	if g.unread != nil {
		return value{doubt: g.unread}
	}
	if g.filled != nil && e.isListed(v, g.filled) {
		return value{doubt: g.filled}
	}
	address := e.request.address
	if g.source != nil {
		source := e.eval(g.source, g.at)
		if source.doubt != nil {
			return source
		}
		var err error
		address, err = netip.ParseAddr(source.text)
		if err != nil {
			address = netip.AddrFrom4([4]byte{255, 255, 255, 255})
		}
	}
	if forwarded := e.request.header("x_forwarded_for"); forwarded != "" {
		address, _ = forwardedAddress(address, forwarded, g.proxies, g.recursive)
	}
	e.consultAddress(g)
	line := e.session.find(g, address)
	if line == nil {
		return value{}
	}
	result := value{text: line.Arg(0)}
	if conf.HasPlaceholder(result.text) {
		return value{doubt: e.session.problem(line, hasPlaceholder, result.text)}
	}
	e.note(line, func() string {
		return message.Sprintf("geo sets $%s to %s for the address %s.", v.written, e.request.show(result), address.String())
	})
	return result
}
