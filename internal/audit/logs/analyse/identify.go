package analyse

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse/bounded"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/clientaddr"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

const (
	// staleAfter is the age at which today's lists and DNS no longer speak against a request.
	staleAfter = 365 * 24 * time.Hour

	maxLookups    = 10_000 // for the urgent addresses, and as many for the others
	lookupsAtOnce = 64
	lookupsFor    = 90 * time.Second
)

// carrierGrade holds the balancers of Alibaba Cloud and Tencent Cloud.
var carrierGrade = netip.MustParsePrefix("100.64.0.0/10")

// A doubt is the reason why a crawler is neither verified nor fake.
type doubt int

const (
	noDoubt doubt = iota
	doubtProxy
	doubtName
	doubtAge
	doubtUnasked
	doubtCount
)

// An Identifier says which crawler made a logged request. Some of that takes the
// whole log to know: Observe a scan, then Settle. It is safe for concurrent use, except for Settle.
type Identifier struct {
	verifier *crawler.Verifier
	lists    crawler.Verifier // without DNS, which would have to be waited for
	clients  *clientaddr.Resolver
	now      time.Time

	// Settle sets these.
	isSettled   bool
	resolved    map[lookup]crawler.Identity
	localIsReal bool // private addresses are clients', not proxies'
	behindProxy bool

	mu              sync.Mutex
	urgent, pending *bounded.Sample[lookup]
	signs           proxySigns
	hints           proxyHints
	doubted         [doubtCount]atomic.Bool

	asked, toAsk atomic.Int64
}

type lookup struct {
	crawler *crawler.Crawler
	address netip.Addr
}

// NewIdentifier judges by a verifier's evidence. clients knows the proxies.
func NewIdentifier(verifier *crawler.Verifier, clients *clientaddr.Resolver, now time.Time) *Identifier {
	return &Identifier{
		verifier: verifier, lists: crawler.Verifier{Ranges: verifier.Ranges}, clients: clients, now: now,
		urgent: bounded.NewSample[lookup](maxLookups), pending: bounded.NewSample[lookup](maxLookups),
	}
}

// Identify returns the crawler that a request claims to be, or nil, and how far that is proved.
func (id *Identifier) Identify(r *accesslog.Record) (*crawler.Crawler, crawler.Identity) {
	if r.FromErrorLog {
		return id.listedAt(r.Client), crawler.Verified
	}
	c := crawler.Claimed(r.UserAgent)
	if c == nil {
		return nil, ""
	}
	if c.IsUnlisted() {
		return c, crawler.Unconfirmed
	}
	identity, why := id.verify(c, r)
	if why != noDoubt && c.Purpose == crawler.Search && !id.doubted[why].Load() {
		id.doubted[why].Store(true)
	}
	return c, identity
}

// listedAt returns the search crawler whose list holds an address, or nil.
func (id *Identifier) listedAt(address netip.Addr) *crawler.Crawler {
	for _, c := range crawler.SearchEngines() {
		if c.Proof.List != nil && id.lists.Ranges.List(c.Proof.List).Vouches(address, id.now) {
			return c
		}
	}
	return nil
}

func (id *Identifier) verify(c *crawler.Crawler, r *accesslog.Record) (identity crawler.Identity, why doubt) {
	identity = id.lists.Identify(c, r.Client, id.now)
	if identity != crawler.Verified && id.mayAsk(c) {
		identity = id.resolved[lookup{c, r.Client}]
		if identity == "" {
			identity = crawler.Unconfirmed
			why = doubtUnasked
		}
	}
	switch {
	case identity == crawler.Verified, r.Identity == crawler.Verified:
		return crawler.Verified, noDoubt
	case r.HasStandIn():
		return crawler.Unconfirmed, doubtName
	case id.IsProxy(r.Client):
		return crawler.Unconfirmed, doubtProxy
	case r.Identity == crawler.Fake:
		return crawler.Fake, noDoubt
	case r.Millis < id.now.UnixMilli()-staleAfter.Milliseconds():
		return crawler.Unconfirmed, doubtAge
	}
	return identity, why
}

func (id *Identifier) mayAsk(c *crawler.Crawler) bool {
	return id.verifier.DNS != nil && len(c.Proof.Names) > 0
}

// IsProxy reports whether an address seems to stand for many clients. Call it after Settle.
func (id *Identifier) IsProxy(address netip.Addr) bool {
	if isInternal(address) {
		return !id.localIsReal
	}
	return id.behindProxy || id.clients.Trusts(address) || id.lists.Ranges.CDNAt(address) != nil
}

func isInternal(address netip.Addr) bool {
	// It is asked for every line, and the first byte settles most.
	if address.Is4() {
		switch address.As4()[0] {
		case 0, 10, 100, 127, 169, 172, 192:
		default:
			return false
		}
	}
	return clientaddr.IsLocal(address) || address.IsLinkLocalUnicast() || address.IsUnspecified() || carrierGrade.Contains(address)
}

// A Claim is a request in a crawler's name.
type Claim struct {
	*accesslog.Record
	Crawler  *crawler.Crawler
	Identity crawler.Identity
}

// Observe returns the claims among some records, and notes what Settle needs.
func (id *Identifier) Observe(records []accesslog.Record) []Claim {
	claims := make([]Claim, 0, len(records)/8)
	for i := range records {
		if c, identity := id.Identify(&records[i]); c != nil {
			claims = append(claims, Claim{&records[i], c.Shown(), identity})
		}
	}
	if id.isSettled {
		return claims
	}
	id.mu.Lock()
	defer id.mu.Unlock()
	id.signs.observe(records, claims)
	id.noteProxies(records, claims)
	for _, c := range claims {
		if c.Identity == crawler.Verified || !id.mayAsk(c.Crawler) || c.HasStandIn() {
			continue
		}
		table := id.pending
		if c.Crawler.Purpose == crawler.Search && (c.Refused() || c.Target == "/robots.txt") {
			table = id.urgent
		}
		if q, isNew := table.At(mix(hashAddress(c.Client), uint64(c.Crawler.Index()))); isNew {
			*q = lookup{c.Crawler, c.Client}
		}
	}
	return claims
}

// Settle asks DNS about the observed claims, and decides whether the log's
// addresses are a proxy's. It reports whether Identify may now answer otherwise.
func (id *Identifier) Settle(ctx context.Context) (changed bool) {
	if id.isSettled {
		return false
	}
	id.isSettled = true
	id.lookUp(ctx)
	for q, identity := range id.resolved {
		changed = changed || identity != crawler.Unconfirmed
		id.signs.note(q.crawler, identity, q.address)
	}
	id.localIsReal = id.signs.showLocalClients()
	id.behindProxy = id.signs.showProxy()
	changed = changed || id.localIsReal && id.signs.doubtedInternal || id.behindProxy
	if changed {
		for i := range id.doubted {
			id.doubted[i].Store(false)
		}
	} else if id.urgent.Scale() == 1 && id.pending.Scale() == 1 && id.asked.Load() == id.toAsk.Load() {
		id.doubted[doubtUnasked].Store(false)
	}
	id.urgent = nil
	id.pending = nil
	return changed
}

func (id *Identifier) lookUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lookupsFor)
	defer cancel()
	var pending []lookup
	for _, table := range []*bounded.Sample[lookup]{id.urgent, id.pending} {
		start := len(pending)
		for hash, q := range table.All() {
			if table == id.urgent || !id.urgent.Has(hash) {
				pending = append(pending, *q)
			}
		}
		slices.SortFunc(pending[start:], func(a, b lookup) int {
			return cmp.Or(a.crawler.Index()-b.crawler.Index(), a.address.Compare(b.address))
		})
	}
	id.resolved = make(map[lookup]crawler.Identity, len(pending))
	id.toAsk.Store(int64(len(pending)))
	var lookups errgroup.Group
	lookups.SetLimit(lookupsAtOnce)
	for _, q := range pending {
		if ctx.Err() != nil {
			break
		}
		lookups.Go(func() error {
			identity := id.verifier.Examine(ctx, q.crawler, q.address).Identity
			id.mu.Lock()
			defer id.mu.Unlock()
			id.resolved[q] = identity
			id.asked.Add(1)
			return nil
		})
	}
	_ = lookups.Wait() // a failed lookup leaves the crawler unconfirmed
}

// Lookups returns how many addresses DNS has been asked about, and how many it is to be. Any goroutine may call it.
func (id *Identifier) Lookups() (done, all int64) { return id.asked.Load(), id.toAsk.Load() }

// Doubts says why some search crawlers could be neither verified nor called fake.
func (id *Identifier) Doubts() (notes []string) {
	if id.doubted[doubtProxy].Load() {
		notes = append(notes, message.Sprintf("The log holds a proxy's addresses in place of the client IPs, so those crawlers are "+
			"unconfirmed and none is called fake."), id.ProxyAdvice())
	}
	if id.doubted[doubtName].Load() {
		notes = append(notes, message.Sprintf("A crawler for which the log has only a host name without an address is unconfirmed, and "+
			"none is called fake."))
	}
	if id.doubted[doubtAge].Load() {
		notes = append(notes, message.Sprintf("The log is over a year older than the range lists and DNS, and addresses change owners. "+
			"So a crawler that cannot be verified is unconfirmed, and none is called fake."))
	}
	if id.doubted[doubtUnasked].Load() {
		notes = append(notes, message.Plural("DNS was asked about only %d address, starting with those that were refused. "+
			"The others are unconfirmed. Use a shorter --since to cover them all.",
			"DNS was asked about only %d addresses, starting with those that were refused. The others are unconfirmed. "+
				"Use a shorter --since to cover them all.", int(id.asked.Load())))
	}
	return notes
}
