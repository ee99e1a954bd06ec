package crawl

import (
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// An Identity is one user agent of a crawler, from one class of its addresses.
type Identity struct {
	Crawler *crawler.Crawler
	Agent   crawler.Agent
	Class   *AddressClass
	// isNeighbour marks a browser in a network that the config treats like a crawler's, such as the rest of a cloud.
	isNeighbour bool
	index       int
}

func (id *Identity) client() sim.Client {
	return sim.Client{UserAgent: id.Agent.UserAgent, Address: id.Class.Address, Country: id.Crawler.Country}
}

// A Population is everyone who asks the sites of one config. It does not change, so Simulators may share it.
type Population struct {
	// Doubts are the rules by address whose effect on the crawlers' ranges cannot be told.
	Doubts []sim.Problem
	// Unplaced are the search crawlers that a rule by address may hit unseen, since their ranges are not known.
	Unplaced []*crawler.Crawler

	all, overIPv4  []*Identity
	addressHeaders []string // those in which a rule looks for a crawler's address
}

// NewPopulation cuts the crawlers' ranges by a config's rules. Where one crawler is asked in place
// of several that are treated alike, those in first are preferred. The library may be nil.
func NewPopulation(model sim.Model, first []*crawler.Crawler, library *ranges.Library) *Population {
	var engines []*crawler.Crawler
	var everyNetwork []netip.Prefix
	networks := map[*crawler.Crawler][]netip.Prefix{}
	for _, engine := range slices.Concat(first, crawler.MainEngines()) {
		if !slices.Contains(engines, engine) {
			engines = append(engines, engine)
			networks[engine] = engine.Networks(library)
			everyNetwork = append(everyNetwork, networks[engine]...)
		}
	}
	rules := model.AddressRules(everyNetwork)
	addresses := newPartition(networks, rules)

	p := &Population{}
	hasPublicRule := slices.ContainsFunc(rules, namesPublicAddress)
	for _, engine := range append(engines, crawler.Browser) {
		for _, class := range addresses.classesOf(engine) {
			for _, agent := range engine.Agents() {
				p.add(&Identity{Crawler: engine, Agent: agent, Class: class})
			}
		}
		if hasPublicRule && engine != crawler.Browser && len(networks[engine]) == 0 {
			p.Unplaced = append(p.Unplaced, engine)
		}
	}
	for _, address := range addresses.neighbours() {
		class := &AddressClass{Address: address}
		p.add(&Identity{Crawler: crawler.Browser, Agent: crawler.Browser.Agents()[0], Class: class, isNeighbour: true})
	}
	for _, rule := range rules {
		if rule.Doubt != nil {
			p.Doubts = append(p.Doubts, *rule.Doubt)
		}
	}
	for _, rule := range addresses.rules {
		p.addressHeaders = append(p.addressHeaders, rule.Headers...)
	}
	slices.Sort(p.addressHeaders)
	p.addressHeaders = slices.Compact(p.addressHeaders)
	return p
}

func namesPublicAddress(rule sim.AddressRule) bool {
	return rule.IsPattern || slices.ContainsFunc(rule.Spans, func(span ranges.Span) bool {
		return span.First.IsGlobalUnicast() && !span.First.IsPrivate()
	})
}

func (p *Population) add(id *Identity) {
	id.index = len(p.all)
	p.all = append(p.all, id)
	if id.Class.Address.Is4() {
		p.overIPv4 = append(p.overIPv4, id)
	}
}

// visitorsOf leaves out the IPv6 addresses, unless the server listens on IPv6 or a proxy in front may pass them on.
func (p *Population) visitorsOf(site *sim.Site, addressHeaders []string) []*Identity {
	takesIPv6 := func(l sim.Listen) bool { return strings.Contains(l.Address, ":") && l.Port != "" || l.ProxyProtocol }
	if len(addressHeaders) > 0 || len(site.Proxy.Trusted) > 0 || slices.ContainsFunc(site.Listens, takesIPv6) {
		return p.all
	}
	return p.overIPv4
}

// A Share is some of the identities that were asked. It does not change once it is made.
type Share struct {
	members, asked big.Int // a bit for each identity
}

func newShare(members, asked []*Identity) *Share {
	share := &Share{}
	for _, id := range members {
		share.members.SetBit(&share.members, id.index, 1)
	}
	for _, id := range asked {
		share.asked.SetBit(&share.asked, id.index, 1)
	}
	return share
}

// Union returns the identities of two shares. Either may be nil.
func (s *Share) Union(other *Share) *Share {
	if s == nil {
		return other
	}
	if other == nil || s == other || s.members.Cmp(&other.members) == 0 && s.asked.Cmp(&other.asked) == 0 {
		return s
	}
	both := &Share{}
	both.members.Or(&s.members, &other.members)
	both.asked.Or(&s.asked, &other.asked)
	return both
}

// A Part is how much of one crawler a Share holds. Each list is empty if the share has all that were asked.
type Part struct {
	Agents  []crawler.Agent
	Classes []*AddressClass
}

// PartOf returns the user agents and the addresses of a crawler that are in a share.
func (p *Population) PartOf(engine *crawler.Crawler, share *Share) Part {
	var part Part
	hasAgent := map[crawler.Agent]bool{}
	hasClass := map[*AddressClass]bool{}
	askedClasses := map[*AddressClass]bool{}
	for _, id := range p.all {
		if id.Crawler != engine || share.asked.Bit(id.index) == 0 {
			continue
		}
		askedClasses[id.Class] = true
		if share.members.Bit(id.index) == 0 {
			continue
		}
		if !hasAgent[id.Agent] {
			hasAgent[id.Agent] = true
			part.Agents = append(part.Agents, id.Agent)
		}
		if !hasClass[id.Class] {
			hasClass[id.Class] = true
			part.Classes = append(part.Classes, id.Class)
		}
	}
	if len(part.Agents) == len(engine.Agents()) {
		part.Agents = nil
	}
	if len(part.Classes) == len(askedClasses) {
		part.Classes = nil
	}
	return part
}

// groupAlike puts together the identities that the decisions so far have treated alike.
func (c *Simulator) groupAlike(identities []*Identity, through entry) (groups [][]*Identity) {
	// The session does not notice a test of a header that holds another address than the one that connects.
	byClass := through.peer.IsValid() && len(c.options.Population.addressHeaders) > 0
	for _, id := range identities {
		i := slices.IndexFunc(groups, func(group []*Identity) bool {
			return (!byClass || group[0].Class == id.Class) && c.Session.Alike(group[0].client(), id.client())
		})
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], id)
	}
	return groups
}

// standFor says whose answers a pass shows.
func (p *Pass) standFor(group, asked []*Identity) {
	p.Identities = group
	p.Share = newShare(group, asked)
	for _, id := range group {
		p.hasBrowser = p.hasBrowser || id.Crawler == crawler.Browser && !id.isNeighbour
		if !slices.Contains(p.Clients, id.Crawler) {
			p.Clients = append(p.Clients, id.Crawler)
		}
	}
}
