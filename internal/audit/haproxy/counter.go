package haproxy

import (
	"cmp"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// HAProxy has no limiter. One rule tracks a request in a table, and another compares a counter with a number, perhaps by way of
// variables and sums. So a counter travels inside its value. Where that value is compared, the least count that changes
// the result is searched for, and that is the limit.

// A column is one kind of counter in one table.
type column struct{ table, data string }

// A counter is one entry of a column, as a request sees it.
type counter struct {
	column
	key sim.Value
	own int // 1 if the request itself is counted already
}

// A threshold is one comparison of a column. With its period it makes a sim.Limit.
type threshold struct {
	column
	at       source.Line
	capacity int
}

var (
	counterFetch = regexp.MustCompile(`^(?:sc(\d*)|(src))_(\w+)$`)
	storedData   = regexp.MustCompile(`(\w+)(?:\((?:\d+,)?(\w+)\))?`)
	// kinds has the counters that a crawl fills. A crawler may open a connection for each request.
	kinds = map[string]sim.LimitKind{
		"http_req_rate": sim.Requests, "conn_rate": sim.Requests, "sess_rate": sim.Requests,
		"http_req_cnt": sim.Requests, "conn_cnt": sim.Requests, "sess_cnt": sim.Requests, "conn_cur": sim.Connections,
	}
)

// unlimited is more than any counter holds.
const unlimited = 1 << 32

func (p *parser) readTable(name string, line words) {
	p.tables[name] = nil
	for i := range line {
		if line.at(i) != "store" {
			continue
		}
		for _, parts := range storedData.FindAllStringSubmatch(line.at(i+1), -1) {
			p.tables[name] = append(p.tables[name], parts[1])
			p.periods[column{name, parts[1]}] = parsePeriod(parts[2])
		}
	}
}

// parsePeriod returns 0 for none.
func parsePeriod(text string) time.Duration {
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	period, _ := sim.ParseDuration(text)
	return period
}

// noteCounters notes which counters the config reads at all.
func (p *parser) noteCounters(s *sample) {
	if parts := counterFetch.FindStringSubmatch(s.name); parts != nil {
		p.isRead[parts[3]] = true
	}
	for _, c := range s.converters {
		p.isRead[strings.TrimPrefix(c.name, "table_")] = true
	}
}

// A tracking is the entry of a table that a slot holds.
type tracking struct {
	table string
	key   sim.Value
}

// crawlLength stands for the capacity of a counter that a request fills, and that no rule on its way compares.
const crawlLength = 1000

func (r *run) track(rule *rule) {
	key := r.last(rule.sample)
	if _, isTaken := r.slots[rule.subject]; isTaken || key.IsAbsent {
		return
	}
	r.slots[rule.subject] = tracking{rule.table(), key.asPlain()}
	for _, data := range r.tables[rule.table()] {
		if _, isFilled := kinds[data]; isFilled && r.isRead[data] {
			limit := r.limitOf(threshold{column{rule.table(), data}, rule.at, crawlLength})
			r.Counts = append(r.Counts, sim.Count{Limit: limit, Key: key.Text, KeyFrom: key.From, DryRun: true})
		}
	}
}

func (r *run) fetchCounter(s *sample) value {
	parts := counterFetch.FindStringSubmatch(s.name)
	switch {
	case parts == nil:
		return text(sim.UnknownValue(s.text))
	case parts[2] == "src":
		return r.readCounter(column{cmp.Or(s.arg(0), r.proxy.name), parts[3]}, r.Peer)
	}
	slot, table := parts[1], s.arg(0)
	if slot == "" {
		slot, table = s.arg(0), s.arg(1)
	}
	tracked, isTracked := r.slots[slot]
	if !isTracked {
		return number(0).missing()
	}
	return r.readCounter(column{cmp.Or(table, tracked.table), parts[3]}, tracked.key)
}

func (r *run) readCounter(c column, key sim.Value) value {
	_, isFilled := kinds[c.data]
	_, isStored := r.periods[c]
	_, isDefined := r.tables[c.table]
	switch {
	case strings.HasPrefix(c.data, "inc_gpc"): // it is read to raise a flag, and is then at least 1
		v := number(0)
		v.counter = &counter{column: c, own: 1}
		v.slope = 1
		return v
	case !isFilled, !isDefined:
		return text(sim.UnknownValue(c.data)).as(asNumber)
	case !isStored:
		return number(0).missing()
	case r.trackedBy[c.table] == nil:
		return number(0)
	}
	v := number(0)
	v.counter = &counter{column: c, key: key}
	v.slope = 1
	for _, tracked := range r.slots {
		if tracked.table == c.table && tracked.key.Text == key.Text {
			v.counter.own = 1
		}
	}
	return v
}

// compare tests a value that moves with a counter.
func (r *run) compare(v value, list *patterns) sim.Truth {
	holdsAfter := func(requests int) bool { return list.hasNumber(v.number + v.slope*(requests+v.counter.own)) }
	idle := holdsAfter(0)
	_, isFilled := kinds[v.counter.data]
	switch {
	case list.unknown != "", v.Unknown != "":
		return sim.UnknownTruth(cmp.Or(list.unknown, v.Unknown))
	case idle == holdsAfter(unlimited) && len(list.entries) == 2: // one operator and one number
		return sim.Truth{Holds: idle}
	case idle == holdsAfter(unlimited), !isFilled:
		return sim.UnknownTruth(v.counter.data)
	}
	capacity := sort.Search(unlimited, func(requests int) bool { return holdsAfter(requests) != idle })
	count, _ := r.Meet(r.limitOf(threshold{v.counter.column, r.rule.at, capacity}), v.counter.key)
	isFull := r.isFull(count)
	if isFull {
		r.full = &count
	}
	return sim.Truth{Holds: idle != isFull}
}

func (m *model) limitOf(t threshold) *sim.Limit {
	if m.limits[t] != nil {
		return m.limits[t]
	}
	zone := m.zones[t.column]
	if zone == nil {
		tracker := m.trackedBy[t.table]
		zone = &sim.Zone{At: tracker.at, Kind: kinds[t.data], Key: tracker.sample.text, Reads: m.forgeries}
		m.zones[t.column] = zone
	}
	m.limits[t] = &sim.Limit{At: t.at, Zone: zone, Capacity: t.capacity, Burst: t.capacity}
	if period := m.periods[t.column]; period > 0 {
		m.limits[t].Rate = sim.RateOf(float64(t.capacity), period)
	}
	return m.limits[t]
}
