package model

import (
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// maxAccessLines is how many lines of one allow and deny list are told apart. Further ones are grouped by what they do.
const maxAccessLines = 16

// AddressRules returns the geo blocks, the allow and deny lists, and the tests of an address in map and if.
// A regex names no networks, so its Spans are looked for only within the given ones.
func (c *Config) AddressRules(within []netip.Prefix) []sim.AddressRule {
	byName := func(a, b *variable) int { return strings.Compare(a.name, b.name) }
	return addressRulesOf(slices.SortedFunc(maps.Values(c.variables), byName), c.Servers, within)
}

// AddressRulesOn returns the rules that may have decided one answer of a server.
// The Spans of a regex are looked for around the addresses that it spells out.
func (c *Config) AddressRulesOn(server *Server, answer *Answer) []sim.AddressRule {
	return addressRulesOf(c.GateOf(answer).variables, []*Server{server}, nil)
}

func addressRulesOf(variables []*variable, servers []*Server, within []netip.Prefix) (found []sim.AddressRule) {
	for _, v := range variables {
		if v.geo != nil {
			found = append(found, v.geo.addressRule())
		}
		if v.mapped != nil {
			found = append(found, v.mapped.addressRules(within)...)
		}
	}
	lists := map[*Scope]bool{}
	addList := func(scope *Scope) {
		if scope != nil && len(scope.access.Items) > 0 && !lists[scope.access.Owner] {
			lists[scope.access.Owner] = true
			found = append(found, accessAddressRule(scope.access.Items))
		}
	}
	for _, server := range servers {
		for scope := range server.All() {
			addList(scope)
			addList(scope.limitExcept)
			if scope.condition != nil {
				found = append(found, scope.condition.addressRules(within)...)
			}
		}
	}
	return found
}

func (g *geo) addressRule() sim.AddressRule {
	rule := sim.AddressRule{Labels: labelsOf(g.at), Answer: func(address netip.Addr) string { return geoValue(g.find(address)) }}
	for network := range g.networks {
		rule.Spans = append(rule.Spans, ranges.SpanOf(network))
	}
	for _, span := range g.ranges {
		rule.Spans = append(rule.Spans, ranges.Span{First: span.first, Last: span.last})
	}
	if g.source != nil {
		rule.Headers, _ = g.source.addressSources()
	}
	return rule
}

func geoValue(line *conf.Directive) string {
	if line == nil {
		return ""
	}
	return line.Arg(0)
}

func accessAddressRule(list []accessRule) sim.AddressRule {
	rule := sim.AddressRule{Labels: labelsOf(list[0].at)}
	var lengths []int
	firstLine := map[netip.Prefix]int{}
	for i, line := range list {
		if !line.network.IsValid() { // "all" ends the list
			break
		}
		if _, isRepeat := firstLine[line.network]; !isRepeat {
			firstLine[line.network] = i
			rule.Spans = append(rule.Spans, ranges.SpanOf(line.network))
		}
		if !slices.Contains(lengths, line.network.Bits()) {
			lengths = append(lengths, line.network.Bits())
		}
	}
	toldApart := map[int]bool{}
	rule.Answer = func(address netip.Addr) string {
		first := len(list)
		for _, bits := range lengths {
			network, _ := address.Prefix(bits) // too long a prefix gives a network that no line has
			if i, isListed := firstLine[network]; isListed {
				first = min(first, i)
			}
		}
		if first == len(list) {
			return ""
		}
		if !toldApart[first] && len(toldApart) == maxAccessLines {
			return list[first].at.Name()
		}
		toldApart[first] = true
		return list[first].at.String()
	}
	return rule
}

func (m *mapTable) addressRules(within []netip.Prefix) (found []sim.AddressRule) {
	headers, isAddress := m.source.addressSources()
	if !isAddress {
		return nil
	}
	results := map[netip.Addr]string{}
	for line := range conf.Expand(m.at.Block) {
		if len(line.Args) == 1 && !strings.HasPrefix(line.Text, "~") {
			for _, address := range addressesIn(line.Text) {
				results[address] += line.Arg(0) + ";"
			}
		}
	}
	found = append(found, exactAddressRule(results, headers))
	for _, entry := range m.regexes {
		found = append(found, regexAddressRule(entry.at, m.source, entry.regex, within))
	}
	return found
}

func (cond *condition) addressRules(within []netip.Prefix) []sim.AddressRule {
	headers, isAddress := cond.subject.addressSources()
	if !isAddress {
		return nil
	}
	if cond.regex != nil {
		return []sim.AddressRule{regexAddressRule(cond.at, cond.subject, cond.regex, within)}
	}
	results := map[netip.Addr]string{}
	for _, address := range addressesIn(cond.operand.text) {
		results[address] = "equal"
	}
	return []sim.AddressRule{exactAddressRule(results, headers)}
}

var dottedQuad = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)

// addressesIn returns the address that a text is, or the IPv4 addresses that it holds.
func addressesIn(text string) (addresses []netip.Addr) {
	for _, part := range append(dottedQuad.FindAllString(text, -1), text) {
		if address, err := netip.ParseAddr(part); err == nil && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func exactAddressRule(results map[netip.Addr]string, headers []string) sim.AddressRule {
	rule := sim.AddressRule{Headers: headers, Answer: func(address netip.Addr) string { return results[address] }}
	for address := range results {
		rule.Spans = append(rule.Spans, ranges.Span{First: address, Last: address})
	}
	return rule
}

func regexAddressRule(at *conf.Directive, subject *complexValue, re *regex, within []netip.Prefix) sim.AddressRule {
	rule := re.runnable().AddressRule(at, subject.only() != nil && !re.templated, within)
	rule.Headers, _ = subject.addressSources()
	if rule.Doubt != nil {
		rule.Doubt.Reason = message.Sprintf("It is not known which addresses of the search crawlers the regex %s "+
			"matches. List the networks in a geo block to settle this.", re.String())
	}
	return rule
}

// labelsOf returns the name of a list's file, its variable, and the comments above and beside it.
func labelsOf(list *conf.Directive) func() []string {
	return func() []string {
		above := strings.TrimSpace(list.File.Text[:list.Start])
		_, comment, _ := strings.Cut(above[strings.LastIndexByte(above, '\n')+1:], "#")
		_, beside, _ := strings.Cut(list.File.LineAt(list.Start), "#")
		return []string{path.Base(list.File.Path), list.Arg(len(list.Args) - 1), comment, beside}
	}
}

// AddressHeader returns the header behind a variable such as http_x_real_ip, if proxies put the client's address there.
func AddressHeader(variable string) (header string, ok bool) {
	header, ok = strings.CutPrefix(variable, "http_")
	return strings.ReplaceAll(header, "_", "-"), ok && sim.IsAddressHeader(header)
}

// addressSources reports whether a text may hold the client's address, and returns the headers that it may come from.
func (t *complexValue) addressSources() (headers []string, isAddress bool) {
	reached := t.variables()
	for i := 0; i < len(reached); i++ {
		v := reached[i]
		header, isHeader := AddressHeader(v.name)
		if isHeader {
			headers = append(headers, header)
		}
		isAddress = isAddress || isHeader || slices.Contains(addressVariables, v.name)
		for _, input := range v.inputs {
			if v.geo == nil && !slices.Contains(reached, input) {
				reached = append(reached, input)
			}
		}
	}
	return headers, isAddress
}

var addressVariables = []string{"remote_addr", "realip_remote_addr", "proxy_protocol_addr", "proxy_add_x_forwarded_for"}
