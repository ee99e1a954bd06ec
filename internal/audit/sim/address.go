package sim

import (
	"net"
	"net/netip"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// An AddressRule is a part of a config that treats client addresses differently.
type AddressRule struct {
	// Spans are the addresses that it names. Its Answer changes only at their edges.
	Spans []ranges.Span
	// Answer is the same for addresses that the rule treats alike.
	Answer func(netip.Addr) string
	// Headers are those from which it may read the address.
	Headers []string
	// Labels returns what people have called the list: the name of its file, and the comments on it. It may be nil.
	Labels func() []string
	// IsPattern marks a regex, which may also name addresses outside the networks that were searched.
	IsPattern bool
	// Doubt is set if it may name further addresses.
	Doubt *Problem
}

// ListRule returns the rule of a list that an address is either in, or not in.
func ListRule(at source.Line, networks []netip.Prefix, headers ...string) AddressRule {
	listed := ranges.NewSet(networks)
	rule := AddressRule{
		Headers: headers,
		Answer:  func(address netip.Addr) string { return strconv.FormatBool(listed.Contains(address)) },
		Labels: func() []string {
			_, comment, _ := strings.Cut(at.File.Line(at.Number-1).Text(), "#")
			return []string{filepath.Base(at.File.Path), at.Text(), comment}
		},
	}
	for _, network := range networks {
		rule.Spans = append(rule.Spans, ranges.SpanOf(network))
	}
	return rule
}

// addressHeader matches the headers in which proxies pass on the client's address.
var addressHeader = regexp.MustCompile(`(?i)(?:forwarded(?:[-_]for)?|ip|addr|address)$`)

// IsAddressHeader reports whether proxies put the client's address in a header of this name.
func IsAddressHeader(name string) bool { return addressHeader.MatchString(name) }

// TestOfHeader says what a config tests when it looks at a request header.
func TestOfHeader(name string) gate.Tests {
	if tests, isKnown := headerTests.Load(name); isKnown {
		return tests.(gate.Tests)
	}
	tests := gate.Address
	if !IsAddressHeader(name) {
		tests = gate.OfHeader(strings.ReplaceAll(strings.ToLower(name), "-", "_"))
	}
	headerTests.Store(name, tests)
	return tests
}

// headerTests saves each request a dozen regexes for each header.
var headerTests sync.Map

// ParseNetwork takes an address or a network, whose mask may have dots. The result is not valid for any other text.
func ParseNetwork(text string) netip.Prefix {
	address, mask, _ := strings.Cut(text, "/")
	if dotted := net.ParseIP(mask).To4(); dotted != nil {
		bits, _ := net.IPMask(dotted).Size()
		text = address + "/" + strconv.Itoa(bits)
	}
	if networks, err := ranges.ParsePrefixes([]string{text}); err == nil {
		return networks[0]
	}
	return netip.Prefix{}
}

// AnyPeer is the Trusted of a Proxy whose addresses do not matter.
func AnyPeer() []netip.Prefix { return []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0)} }
