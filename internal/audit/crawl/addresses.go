package crawl

import (
	"net/netip"
	"slices"
	"sort"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// An AddressClass is the addresses of one crawler that every rule of the config treats alike.
type AddressClass struct {
	Address netip.Addr    // the one that asks
	Spans   []ranges.Span // none if the crawler's ranges are not known
}

// A piece is a span that no rule cuts.
type piece struct {
	ranges.Span
	owner *crawler.Crawler // nil for other clients
	class int
}

// A partition sorts the crawlers' addresses into classes, without trying each address.
type partition struct {
	known  []ranges.Span     // the addresses of all crawlers, in order
	rules  []sim.AddressRule // those that name any of them
	pieces []piece
}

func newPartition(networks map[*crawler.Crawler][]netip.Prefix, all []sim.AddressRule) *partition {
	p := &partition{}
	for _, own := range networks {
		p.known = append(p.known, mergedSpans(own)...)
	}
	p.known = merge(p.known)

	var cuts, outside []netip.Addr
	for _, rule := range all {
		before := len(cuts)
		for _, span := range rule.Spans {
			if p.touches(span) {
				cuts = append(cuts, span.First, span.Last.Next())
				outside = append(outside, span.First, span.Last)
			}
		}
		if len(cuts) > before {
			p.rules = append(p.rules, rule)
		}
	}
	cuts = sortedOnce(cuts)
	for _, engine := range crawler.SearchEngines() {
		for _, span := range mergedSpans(networks[engine]) {
			p.addPieces(engine, span, cuts)
		}
	}
	for _, span := range p.known {
		outside = append(outside, span.First.Prev(), span.Last.Next())
	}
	for _, address := range append(sortedOnce(outside), crawler.Browser.SampleAddress) {
		if single := (ranges.Span{First: address, Last: address}); address.IsValid() && !p.touches(single) {
			p.pieces = append(p.pieces, piece{Span: single})
		}
	}
	p.classify()
	return p
}

func sortedOnce(addresses []netip.Addr) []netip.Addr {
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

func mergedSpans(networks []netip.Prefix) []ranges.Span {
	spans := make([]ranges.Span, len(networks))
	for i, network := range networks {
		spans[i] = ranges.SpanOf(network)
	}
	return merge(spans)
}

// merge sorts spans, and joins those that overlap or meet.
func merge(spans []ranges.Span) (merged []ranges.Span) {
	slices.SortFunc(spans, func(a, b ranges.Span) int { return a.First.Compare(b.First) })
	for _, span := range spans {
		last := len(merged) - 1
		if last < 0 || !merged[last].Contains(span.First) && merged[last].Last.Next() != span.First {
			merged = append(merged, span)
		} else if merged[last].Last.Less(span.Last) {
			merged[last].Last = span.Last
		}
	}
	return merged
}

// touches reports whether a span holds an address of some crawler.
func (p *partition) touches(span ranges.Span) bool {
	i := sort.Search(len(p.known), func(i int) bool { return !p.known[i].Last.Less(span.First) })
	return i < len(p.known) && !span.Last.Less(p.known[i].First)
}

// addPieces splits a span so that each cut within it starts a piece.
func (p *partition) addPieces(owner *crawler.Crawler, span ranges.Span, cuts []netip.Addr) {
	i := sort.Search(len(cuts), func(i int) bool { return span.First.Less(cuts[i]) })
	for ; i < len(cuts) && span.Contains(cuts[i]); i++ {
		p.pieces = append(p.pieces, piece{Span: ranges.Span{First: span.First, Last: cuts[i].Prev()}, owner: owner})
		span.First = cuts[i]
	}
	p.pieces = append(p.pieces, piece{Span: span, owner: owner})
}

// classify starts with a class for each address family, and lets each rule split the classes.
func (p *partition) classify() {
	type split struct {
		class  int
		answer string
	}
	for i := range p.pieces {
		p.pieces[i].class = p.pieces[i].First.BitLen()
	}
	for _, rule := range p.rules {
		classes := map[split]int{}
		for i := range p.pieces {
			key := split{p.pieces[i].class, rule.Answer(p.pieces[i].First)}
			if _, isKnown := classes[key]; !isKnown {
				classes[key] = len(classes)
			}
			p.pieces[i].class = classes[key]
		}
	}
}

// classesOf returns a crawler's classes. The one with its sample address comes first.
func (p *partition) classesOf(engine *crawler.Crawler) (classes []*AddressClass) {
	byNumber := map[int]*AddressClass{}
	for _, piece := range p.pieces {
		if piece.owner != engine {
			continue
		}
		class := byNumber[piece.class]
		if class == nil {
			class = &AddressClass{Address: piece.First}
			if piece.First != piece.Last { // a network's own address looks odd as an example
				class.Address = piece.First.Next()
			}
			byNumber[piece.class] = class
			classes = append(classes, class)
		}
		class.Spans = append(class.Spans, piece.Span)
		if piece.Contains(engine.SampleAddress) {
			class.Address = engine.SampleAddress
		}
	}
	if len(classes) == 0 {
		return []*AddressClass{{Address: engine.SampleAddress}}
	}
	if i := slices.IndexFunc(classes, func(c *AddressClass) bool { return c.Address == engine.SampleAddress }); i > 0 {
		classes[0], classes[i] = classes[i], classes[0]
	}
	return classes
}

// neighbours returns an address for each class that a crawler shares with other clients, apart from the browser's own class.
func (p *partition) neighbours() (addresses []netip.Addr) {
	isWanted := map[int]bool{}
	for _, piece := range p.pieces {
		if piece.owner != nil {
			isWanted[piece.class] = len(p.rules) > 0
		} else if piece.First == crawler.Browser.SampleAddress {
			isWanted[piece.class] = false
		}
	}
	for _, piece := range p.pieces {
		if piece.owner == nil && isWanted[piece.class] {
			isWanted[piece.class] = false
			addresses = append(addresses, piece.First)
		}
	}
	return addresses
}
