package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
	"github.com/crawlbrake/crawlbrake/internal/web/siteurl"
)

// FewAddresses is how many public addresses a private site may admit, for its offices and its staff's homes.
const FewAddresses = 64

// A Site is what is known of the site as a whole. The zero value is a public one.
type Site struct {
	Host string
	// Subdomain is the part of Host before the registered domain, with its last dot.
	Subdomain string
	// IsUnnamed marks a catch-all server, and OneOfSeveral one that is not the only or the chosen site of its config.
	IsUnnamed, OneOfSeveral bool

	// Lock keeps an ordinary visitor from both the home page and the ordinary pages.
	Lock Lock
	// BehindProxy is set if the addresses that the site admits may be those of a proxy, which anyone can use.
	BehindProxy bool
	// Serves is what an ordinary visitor gets beside those pages.
	Serves Extent
}

// SiteAt returns the site of a host, of which nothing else is known.
func SiteAt(host string) Site { return Site{Host: host, Subdomain: siteurl.Subdomain(host)} }

// A Lock is a way to admit only one's own people.
type Lock int

// The locks.
const (
	NoLock    Lock = iota
	Password       // or an API key, or a client certificate
	AllowList      // of private networks, and at most FewAddresses public addresses
)

// An Extent says how much a site serves.
type Extent int

// The extents, from the least.
const (
	ServesNothing Extent = iota
	ServesFilesOrAPI
	ServesSection // a folder of pages, such as /blog/
)

// A Gate is why a client did not get what it asked for. In the zero value, every client gets the same.
type Gate struct {
	Tests gate.Tests
	Lock  Lock
	// SparesVisitors is set if an ordinary visitor gets in.
	SparesVisitors bool
}

// IsPrivate reports whether the site has no page for the public.
func (s Site) IsPrivate() bool { return s.Lock != NoLock && s.Serves < ServesSection }

// isOutOfReach reports whether no crawler can come to harm on the site.
func (s Site) isOutOfReach() bool { return s.IsPrivate() && (s.Lock == Password || !s.BehindProxy) }

// seemsNotForSearch goes by a name such as staging.example.com.
func (s Site) seemsNotForSearch() bool { return siteurl.SeemsPrivate(s.Subdomain) }

// isSideSite reports whether the site stands beside a main one.
func (s Site) isSideSite() bool {
	return s.OneOfSeveral && (s.IsUnnamed || s.Subdomain != "" && s.Subdomain != "www.")
}

// isFallback reports whether the server only takes the names that the other sites do not have.
func (s Site) isFallback() bool { return s.IsUnnamed && s.OneOfSeveral }

// isLockedOut reports whether the client met only what keeps the public out of a closed site.
func (o *Observation) isLockedOut() bool {
	g := o.Response.Gate
	return g != nil && (o.Site.IsPrivate() || o.Site.Lock != NoLock && g.Lock != NoLock)
}

// lower makes a fault less severe, and says why.
func (f *Fault) lower(to Severity, why message.Message) {
	if f.Severity > to {
		f.Severity = to
		f.Explain(why)
	}
}

// excuseByHost makes a fault a note on a host that seems not to be meant for search.
func (f *Fault) excuseByHost(site Site) {
	if site.seemsNotForSearch() {
		f.lower(Note, message.New("The name %s suggests that this site is not meant for search.", site.Host))
	}
}

// describeGate says what a gate tests, and what the finding takes for granted.
func (f *Fault) describeGate(g *Gate) {
	switch {
	case g == nil:
	case g.Tests.Has(gate.Country):
		f.Explain(message.New("The site tests the client's country."))
		f.Unless = message.New("This does not apply if the crawler comes from a country that is let in. " +
			"Google and Bing crawl mostly from the US, and Baidu from China.")
	case g.SparesVisitors, g.Lock != NoLock:
	case g.Tests.Has(gate.Referer | gate.Cookie | gate.Language):
		f.Explain(message.New("The site tests the Referer, a cookie or the language, and search crawlers send none of these."))
	case g.Tests.Has(gate.Address):
		f.Explain(message.New("The site admits only the networks that it lists."))
		f.Unless = message.New(`This does not apply if the listed networks are those of a CDN, through which all visitors come. ` +
			`In that case, write the comment "# CDN" above the list.`)
	case g.Tests.Has(gate.Header | gate.CDNHeader):
		f.Unless = message.New("This does not apply if a CDN in front adds the header that the site asks for.")
	}
}

// A Doubt is a reason why the real crawlers may not get what was seen from outside.
type Doubt int

// The doubts.
const (
	NoDoubt          Doubt = iota
	FirewallMaySpare       // a firewall made the response, and may know the crawlers' addresses
	CDNWasBypassed         // the origin was asked, and the CDN in front may ask it in another way
)

func (f *Fault) weigh(doubt Doubt) {
	switch doubt {
	case FirewallMaySpare:
		f.lower(Warning, message.New("A firewall often lets the real crawlers past its challenge by their IP addresses."))
	case CDNWasBypassed:
		f.lower(Warning, message.New("With --resolve, the loop may come from a header that only the CDN sends, such as X-Forwarded-Proto."))
	}
}
