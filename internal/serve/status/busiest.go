package status

import (
	"cmp"
	"math/rand/v2"
	"net/netip"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/limit/limiter"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/topk"
	"github.com/crawlbrake/crawlbrake/internal/web/clientaddr"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/urlshape"
)

const (
	// These bound the memory: two minutes, each with four tables of maxNames names of maxText bytes.
	maxNames = 1024
	maxText  = 200
	// Beyond exactPerSecond requests, one in sampleEvery is counted for all, so that a flood costs little.
	exactPerSecond = 200
	sampleEvery    = 16
	shownNames     = 8
)

// busiest knows who has asked most in this minute and the one before.
type busiest struct {
	clients  ranking[budget.Key]
	networks ranking[netip.Prefix]
	agents   ranking[string]
	urls     ranking[urlKind]

	second   time.Duration
	inSecond int
}

type urlKind struct {
	host  string
	shape urlshape.Shape
}

// usage is what one name has cost.
type usage struct {
	requests, refused int
	originTime        time.Duration
}

// add leaves out assets: one page view brings dozens, and they cost the origin little.
func (b *busiest) add(x *limiter.Exchange, agent string) {
	if x.Kind == endpoint.Asset {
		return
	}
	weight := b.weigh(x.Began)
	if weight == 0 {
		return
	}
	u := usage{requests: weight, originTime: time.Duration(weight) * x.Latency}
	if r := resultOf(x); r != served && r != failed {
		u.refused = weight
	}
	b.clients.add(budget.KeyOf(x.Client), u, x.Began)
	b.networks.add(clientaddr.Network(x.Client), u, x.Began)
	b.agents.add(clip(agent), u, x.Began)
	b.urls.add(urlKind{clip(endpoint.HostName(x.Host)), urlshape.Of(x.Path, x.Query).Clone()}, u, x.Began)
}

// weigh says for how many requests this one stands.
func (b *busiest) weigh(now time.Duration) int {
	if second := now.Truncate(time.Second); second > b.second {
		b.second = second
		b.inSecond = 0
	}
	b.inSecond++
	switch {
	case b.inSecond <= exactPerSecond:
		return 1
	case rand.IntN(sampleEvery) == 0:
		return sampleEvery
	}
	return 0
}

// clip copies a client's text, so that its whole header is not kept in memory.
func clip(text string) string { return strings.Clone(text[:min(len(text), maxText)]) }

// A ranking counts names by the minute.
type ranking[K comparable] struct {
	minute  int64
	present *topk.Counter[K, usage]
	before  *topk.Counter[K, usage]
}

func (r *ranking[K]) turnTo(now time.Duration) {
	minute := int64(now / time.Minute)
	if r.present != nil && minute <= r.minute {
		return
	}
	r.before = r.present
	if r.before == nil || minute > r.minute+1 {
		r.before = topk.New[K, usage](maxNames)
	}
	r.present = topk.New[K, usage](maxNames)
	r.minute = minute
}

func (r *ranking[K]) add(name K, u usage, now time.Duration) {
	r.turnTo(now)
	addUsage(r.present, name, u)
}

func addUsage[K comparable](counter *topk.Counter[K, usage], name K, u usage) {
	sum, _ := counter.Add(name, u.requests)
	sum.requests += u.requests
	sum.refused += u.refused
	sum.originTime += u.originTime
}

// A busyTable is the top of one ranking.
type busyTable struct {
	ID, Heading string
	Rows        []busyRow
}

type busyRow struct {
	Name              string
	Requests, Refused int64
	OriginSeconds     float64
}

func (r *ranking[K]) top(now time.Duration, show func(K) string) (rows []busyRow) {
	r.turnTo(now)
	both := topk.New[K, usage](2 * maxNames)
	for _, minute := range []*topk.Counter[K, usage]{r.before, r.present} {
		for entry := range minute.All() {
			addUsage(both, entry.Key, entry.Value)
		}
	}
	byName := func(a, b topk.Entry[K, usage]) int { return cmp.Compare(show(a.Key), show(b.Key)) }
	for _, entry := range both.Top(shownNames, byName) {
		u := entry.Value
		name := strings.ToValidUTF8(show(entry.Key), "\uFFFD")
		rows = append(rows, busyRow{name, int64(u.requests), int64(u.refused), u.originTime.Seconds()})
	}
	return rows
}

// tables returns none if nobody has asked.
func (b *busiest) tables(now time.Duration) []busyTable {
	clients := b.clients.top(now, budget.Key.String)
	if len(clients) == 0 {
		return nil
	}
	showURL := func(k urlKind) string { return k.host + k.shape.String() }
	showAgent := func(agent string) string { return cmp.Or(agent, "-") }
	return []busyTable{
		{"busy-urls", message.Sprintf("Kind of URL"), b.urls.top(now, showURL)},
		{"busy-clients", message.Sprintf("Address"), clients},
		{"busy-networks", message.Sprintf("Network"), b.networks.top(now, netip.Prefix.String)},
		{"busy-agents", message.Sprintf("User agent"), b.agents.top(now, showAgent)},
	}
}
