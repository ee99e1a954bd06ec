package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A Zone is a table of counters, one for each key. Requests use up each other's budget if they have one key in one Zone.
type Zone struct {
	At Line // where its key is set; nil if that is outside the files
	// Name is empty unless the server calls it a zone.
	Name string
	Kind LimitKind
	Rate budget.Rate // at which a counter of requests drains; 0 if it is not known
	Key  string      // as it is written
	// Reads are the headers through which a client might choose its key, each with a value to try. See ForgedAddress.
	Reads []Header
	// Why adds to a finding about its key what its line does not show.
	Why message.Message
	// IgnoredProxy is a line that trusts a proxy in front, if the key is still the address of that proxy.
	IgnoredProxy Line
	// SparesRefused is set if a request that another limit refuses is not counted here.
	SparesRefused bool
}

// ForgedAddress is reserved for testing, and is none of the clients' own.
const ForgedAddress = "198.19.9.9"

// RateOf returns the Rate of so many requests in a period. Both must be above zero.
func RateOf(requests float64, period time.Duration) budget.Rate {
	const most = 1 << 40 // far above any real rate, and far below an overflow
	return budget.Rate(min(max(requests*float64(budget.PerSecond(1))/period.Seconds(), 1), most))
}

// ParseDuration also takes days, as in "1d".
func ParseDuration(text string) (time.Duration, error) {
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		hours, err := time.ParseDuration(days + "h")
		return 24 * hours, err
	}
	return time.ParseDuration(text)
}

// LimitKind says what a limit counts.
type LimitKind int

// The kinds.
const (
	Requests    LimitKind = iota // in a time
	Connections                  // or requests, while they are open
)

// A Limit refuses a request whose counter is full.
type Limit struct {
	At   Line
	Zone *Zone
	// Capacity is how many requests an empty counter admits at once. Burst is the config's own number for that.
	Capacity, Burst int
	// Rate is set if it is not that of the Zone.
	Rate budget.Rate
	// Templated is set if one of the numbers is not known.
	Templated bool
	// Wait is the longest that it holds a request which it admits.
	Wait time.Duration
	// Why adds to a finding about this limit what its line does not show.
	Why message.Message
}

// A Count is one limit that a request met.
type Count struct {
	Limit   *Limit
	Key     string
	KeyFrom Inputs
	// DryRun is set if the request fills the counter, but is not refused for it.
	DryRun bool
	// OnlyReads is set if the request is refused for the counter, but does not fill it.
	OnlyReads bool
}

// IsShared reports whether nothing of the client is in the key.
func (c Count) IsShared() bool { return c.KeyFrom&(FromClient|FromUnknown) == 0 }

// Full returns the load under which this count is the one that refuses.
func (c Count) Full() Load { return Load{{c.Limit.Zone, c.Key, c.Limit.Capacity}} }

// A Load says how full the counters are at one instant. Nil is idle.
type Load []Use

// A Use is how many requests one key has in one zone.
type Use struct {
	Zone     *Zone
	Key      string
	Requests int
}

// Requests returns how many requests the counter of a count holds.
func (l Load) Requests(c Count) int {
	if i := l.index(c); i >= 0 {
		return l[i].Requests
	}
	return 0
}

// IsFull reports whether a count's limit has no room. A load ends with a refused request, which some zones count too.
func (l Load) IsFull(c Count) bool {
	requests := l.Requests(c)
	if requests > 0 && !c.Limit.Zone.SparesRefused {
		requests++
	}
	return requests >= c.Limit.Capacity
}

func (l Load) index(c Count) int {
	return slices.IndexFunc(l, func(u Use) bool { return u.Zone == c.Limit.Zone && u.Key == c.Key })
}

// Saturate returns the load that a request leaves when it is repeated until no limit takes more of it.
// It asks again after each kind of limit is full, since the page for a refusal may have limits of the other kind.
func Saturate(ask func(Load) *Answer) (load Load) {
	for left := []LimitKind{Requests, Connections}; ; {
		counts := slices.DeleteFunc(slices.Clone(ask(load).Counts), func(c Count) bool { return c.OnlyReads })
		i := slices.IndexFunc(left, func(kind LimitKind) bool {
			return slices.ContainsFunc(counts, func(c Count) bool { return c.Limit.Zone.Kind == kind })
		})
		if i < 0 {
			return load
		}
		load = load.fill(slices.DeleteFunc(slices.Clone(counts), func(c Count) bool { return c.Limit.Zone.Kind != left[i] }))
		left = slices.Delete(left, i, i+1)
	}
}

// fill stops all counters with the tightest limit. A dry run stops none, unless there is no other.
func (l Load) fill(counts []Count) Load {
	refusing := slices.DeleteFunc(slices.Clone(counts), func(c Count) bool { return c.DryRun })
	if len(refusing) == 0 {
		refusing = counts
	}
	room := slices.MinFunc(refusing, func(a, b Count) int { return a.Limit.Capacity - b.Limit.Capacity }).Limit.Capacity
	for _, c := range counts {
		if l.index(c) < 0 {
			l = append(l, Use{c.Limit.Zone, c.Key, room})
		}
	}
	return l
}
