package pattern

import (
	"cmp"
	"net/netip"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// A config may test the client's address with a regex, and a crawler has too many addresses to try each. The addresses of
// a network all start with the same text. So the regex's automaton reads that text, and then every sign that could follow.
// If it has matched already, or never can, the whole network is settled. If not, the network is split at the next octet.
// It cannot tell for syntax that Go's parser lacks, or for an IPv6 network that the regex takes only in part.

const (
	digits     = "0123456789"
	ipv6Signs  = digits + "abcdef:"
	ipv6Length = 39
)

// writtenOctets matches the text of a regex that spells out a part of an address.
var writtenOctets = regexp.MustCompile(`\d\\?[.:][\d(\[]`)

// AddressRule returns the rule of a regex that tests an address. Its Spans are looked for within some networks, or else
// around the addresses that it spells out. isAlone is false if the address is only a part of the text that is tested.
func (re *Regex) AddressRule(at sim.Line, isAlone bool, within []netip.Prefix) sim.AddressRule {
	rule := sim.AddressRule{
		Answer:    func(address netip.Addr) string { return strconv.FormatBool(re.matches(address)) },
		IsPattern: writtenOctets.MatchString(re.Text),
	}
	if within == nil {
		within = networksAround(re.Text)
	}
	isTold := false
	if isAlone {
		rule.Spans, isTold = re.matchingSpans(within)
	}
	if !isTold && rule.IsPattern {
		rule.Doubt = &sim.Problem{At: at, Reason: message.Sprintf("It is not known which addresses of the search crawlers the regex %s "+
			"matches. List the networks in CIDR form to settle this.", re.Text)}
	}
	return rule
}

func (re *Regex) matches(address netip.Addr) bool {
	m, _ := re.Find(address.String()) // a regex that cannot be run is an unknown of each request that meets it
	return m != nil
}

var firstOctets = regexp.MustCompile(`(\d+)(?:\\?\.(\d+))?(?:\\?\.\d+)*`)

// networksAround returns the /16 of each IPv4 address that a regex spells out, in whole or in part.
func networksAround(pattern string) (networks []netip.Prefix) {
	for _, octets := range firstOctets.FindAllStringSubmatch(pattern, -1) {
		if network, err := netip.ParsePrefix(octets[1] + "." + cmp.Or(octets[2], "0") + ".0.0/16"); err == nil {
			networks = append(networks, network)
		}
	}
	return networks
}

// matchingSpans returns the parts of some networks whose addresses a regex matches, and whether it could tell.
// It reads an address from the left, and stops as soon as the rest cannot change the result.
func (re *Regex) matchingSpans(within []netip.Prefix) (spans []ranges.Span, isTold bool) {
	flags := syntax.Perl
	if re.IgnoreCase {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(re.Text, flags)
	if err != nil {
		return nil, false
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, false
	}
	search := addressSearch{regex: re, program: program}
	if !slices.ContainsFunc(program.Inst, tellsDigitsApart) {
		return nil, true
	}
	isTold = true
	for _, network := range within {
		if network.Addr().Is4() {
			search.searchIPv4(network)
		} else if strings.Contains(re.Text, ":") { // any other was written for IPv4
			isTold = search.searchIPv6(network) && isTold
		}
	}
	return search.found, isTold
}

func tellsDigitsApart(inst syntax.Inst) bool {
	return len(inst.Rune) > 0 && strings.ContainsFunc(digits, func(c rune) bool { return inst.MatchRune(c) != inst.MatchRune('0') })
}

type addressSearch struct {
	regex   *Regex
	program *syntax.Prog
	found   []ranges.Span
}

// A sign is one place in the text of an address.
type sign struct {
	anyOf      string
	isOptional bool
}

func (s *addressSearch) searchIPv4(network netip.Prefix) {
	if network.IsSingleIP() {
		if s.regex.matches(network.Addr()) {
			s.found = append(s.found, ranges.SpanOf(network))
		}
		return
	}
	fixed := network.Bits() / 8
	start := strings.Join(strings.SplitAfter(network.Addr().String(), ".")[:fixed], "")
	octet := []sign{{".", false}, {digits, false}, {digits, true}, {digits, true}}
	if s.settle(network, start, slices.Repeat(octet, 4-fixed)[1:]) {
		return
	}
	bits := 8 * (fixed + 1)
	for next := network.Addr(); network.Contains(next); {
		part := netip.PrefixFrom(next, bits)
		s.searchIPv4(part)
		next = ranges.SpanOf(part).Last.Next()
	}
}

func (s *addressSearch) searchIPv6(network netip.Prefix) (isTold bool) {
	if network.Bits()%16 >= 12 { // few enough values of one group to try each
		isTold = true
		for next := network.Addr(); network.Contains(next); {
			part := netip.PrefixFrom(next, network.Bits()/16*16+16)
			isTold = s.searchIPv6(part) && isTold
			next = ranges.SpanOf(part).Last.Next()
		}
		return isTold
	}
	var start strings.Builder
	bytes := network.Addr().As16()
	for i := range min(network.Bits()/16, 7) {
		group := uint64(bytes[2*i])<<8 | uint64(bytes[2*i+1])
		if group == 0 { // it may be written as "::"
			break
		}
		start.WriteString(strconv.FormatUint(group, 16) + ":")
	}
	return s.settle(network, start.String(), slices.Repeat([]sign{{ipv6Signs, true}}, ipv6Length-start.Len()))
}

// settle reports whether all of a network's addresses match, or none does. They all begin with start.
func (s *addressSearch) settle(network netip.Prefix, start string, rest []sign) bool {
	const wordEdges = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary
	var states []uint32
	previous := rune(-1)
	for _, c := range start {
		ready := s.expand(states, syntax.EmptyOpContext(previous, c))
		if s.hasMatched(ready) {
			s.found = append(s.found, ranges.SpanOf(network))
			return true
		}
		states = s.read(ready, string(c))
		previous = c
	}
	if s.hasMatched(s.expand(states, 0)) {
		s.found = append(s.found, ranges.SpanOf(network))
		return true
	}
	// From here on, the states are those that some address could reach.
	context := wordEdges | syntax.EmptyOpContext(previous, '0')
	for _, next := range rest {
		ready := s.expand(states, context)
		if s.hasMatched(ready) {
			return false
		}
		if !next.isOptional {
			states = nil
			context = wordEdges
		}
		states = append(states, s.read(ready, next.anyOf)...)
	}
	return !s.hasMatched(s.expand(states, wordEdges|syntax.EmptyEndText|syntax.EmptyEndLine))
}

// expand returns the states that can be reached without reading a character. A match may start anywhere.
func (s *addressSearch) expand(states []uint32, context syntax.EmptyOp) (reached []uint32) {
	seen := make([]bool, len(s.program.Inst))
	var visit func(uint32)
	visit = func(state uint32) {
		if seen[state] {
			return
		}
		seen[state] = true
		switch inst := &s.program.Inst[state]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			visit(inst.Out)
			visit(inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			visit(inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				visit(inst.Out)
			}
		default:
			reached = append(reached, state)
		}
	}
	visit(uint32(s.program.Start))
	for _, state := range states {
		visit(state)
	}
	return reached
}

func (s *addressSearch) read(states []uint32, anyOf string) (next []uint32) {
	for _, state := range states {
		if inst := &s.program.Inst[state]; strings.ContainsFunc(anyOf, inst.MatchRune) {
			next = append(next, inst.Out)
		}
	}
	return next
}

func (s *addressSearch) hasMatched(states []uint32) bool {
	return slices.ContainsFunc(states, func(state uint32) bool { return s.program.Inst[state].Op == syntax.InstMatch })
}
