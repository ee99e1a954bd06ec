package crawl

import (
	"math/big"
	"net/netip"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// localNetworks hold no client from the internet.
var localNetworks = func() (spans []ranges.Span) {
	for _, network := range []string{
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16", "224.0.0.0/3",
		"::/3", "4000::/2", "8000::/1",
	} {
		spans = append(spans, ranges.SpanOf(netip.MustParsePrefix(network)))
	}
	return spans
}()

func isPublic(address netip.Addr) bool {
	return !slices.ContainsFunc(localNetworks, func(span ranges.Span) bool { return span.Contains(address) })
}

// AdmitsAtMost reports whether at most so many public addresses get past the rule by address that stopped a request.
// It cuts all addresses into pieces that the rules treat alike, and asks from each piece.
func (c *Simulator) AdmitsAtMost(most int64, pass *Pass, stopped Hop) bool {
	spans := slices.Clone(localNetworks)
	through := pass.entry
	for _, rule := range c.Session.AddressRulesOn(stopped.Site, stopped.Idle) {
		if rule.Doubt != nil {
			return false
		}
		spans = append(spans, rule.Spans...)
		through.addAddressHeaders(rule.Headers...)
	}
	var cuts []netip.Addr
	for _, span := range spans {
		cuts = append(cuts, span.First, span.Last.Next())
	}
	cuts = slices.DeleteFunc(sortedOnce(cuts), func(cut netip.Addr) bool { return !cut.IsValid() })

	left := big.NewInt(most)
	for i, first := range cuts {
		if !isPublic(first) { // each family ends in a local network, so a public piece has a next cut
			continue
		}
		client := stopped.Request.Client
		client.Address = first
		request := baseRequest(stopped.Request.Host, stopped.Request.Listen, client, through)
		request.Target = stopped.Request.Target
		request.Headers = withScheme(request.Headers, true)
		if isStoppedToo(c.Ask(stopped.Assumed, stopped.Site, &request), stopped.Idle) {
			continue
		}
		if left.Sub(left, clientsIn(ranges.Span{First: first, Last: cuts[i+1].Prev()})).Sign() < 0 {
			return false
		}
	}
	return true
}

func isStoppedToo(answer, stopped *sim.Answer) bool {
	isSame := answer.FailedAt == stopped.FailedAt && answer.Cause == stopped.Cause && answer.URI == stopped.URI
	return isSame || answer.FailedGuard()
}

// clientsIn counts an IPv6 /48 as one address, since one office gets that much.
func clientsIn(span ranges.Span) *big.Int {
	size := span.Size()
	if span.First.Is4() {
		return size
	}
	one := big.NewInt(1)
	return size.Sub(size, one).Rsh(size, 128-48).Add(size, one)
}
