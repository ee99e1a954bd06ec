package haproxy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// Mend is that of sim.Model.
func (m *model) Mend(wish sim.Wish) message.Message {
	switch wish.Goal {
	case rules.LetIn:
		return func() string { return m.letIn(wish) }
	case rules.SpareFiles, rules.RefuseWell:
		return func() string { return m.mendLimit(wish) }
	case rules.KeyByClient:
		return message.New(`Track the client's address with "track-sc0 src". Behind a proxy, first take that address from the proxy, ` +
			`with accept-proxy or with "http-request set-src".`)
	}
	return nil
}

func (m *model) ruleAt(at sim.Line) *rule {
	line, _ := at.(source.Line) // no rule is at the zero value
	return m.rules[line]
}

// except returns the rule's condition, changed so that it is false where any of some terms is true.
// A term at the end would guard only the last branch of an "or".
func (r *rule) except(terms ...string) string {
	c := cmp.Or(r.condition, &condition{branches: []branch{{}}})
	var branches []string
	for _, b := range c.branches {
		written := b.written.String()
		for _, term := range terms {
			if !c.isUnless {
				written = strings.TrimSpace(written + " !" + term)
			}
		}
		branches = append(branches, written)
	}
	switch {
	case c.isUnless:
		return " unless " + strings.Join(append(branches, terms...), " or ")
	case branches[0] == "":
		return ""
	}
	return " if " + strings.Join(branches, " or ")
}

func (r *rule) replace(lines ...string) sim.Paste {
	return sim.InPlaceOf(r.at, r.at.Number, r.at.Indented(lines...)...)
}

// remedy returns "" if a line has more words than HAProxy reads, as one with many branches may.
func remedy(sentence string, pastes ...sim.Paste) string {
	const mostWords = 64
	if slices.ContainsFunc(slices.Concat(pastes...), func(line string) bool { return len(strings.Fields(line)) > mostWords }) {
		return ""
	}
	return sim.Remedy(sentence, pastes...)
}

func (m *model) letIn(wish sim.Wish) string {
	r := m.ruleAt(wish.Answer.At())
	agents, sentence := wish.Opening()
	if r == nil || sentence == "" || r.stage < onContent || !r.proxy.isHTTP {
		return ""
	}
	terms := []string{"{ path /robots.txt }"}
	if agents != "" {
		terms = append(terms, "{ req.fhdr(User-Agent) -m reg -i '"+agents+"' }")
	}
	return remedy(sentence, r.replace(r.head.String()+r.except(terms...)))
}

// mendLimit makes the refusal a good one, and takes the crawler files out of the rule that compares the counter.
func (m *model) mendLimit(wish sim.Wish) string {
	limit, refusal := m.ruleAt(wish.Limit.At), m.ruleAt(wish.Answer.Cause)
	t := m.thresholdOf(wish.Limit)
	changesRefusal := limit == refusal && !wish.Answer.RefusesWell()
	switch {
	case limit == nil, limit.condition == nil, !limit.proxy.isHTTP, limit.action == "allow", limit.action == "accept":
		return ""
	case !changesRefusal && len(wish.Files) == 0:
		return ""
	case limit.isBeforeRequest() && !limit.canMove(wish.Limit):
		return message.Sprintf(`A tcp-request rule cannot send a status. Raise its number far above what a crawler needs, ` +
			`and limit requests with "http-request deny status 429".`)
	}
	limit, bans := limit.withoutBans()
	if limit == nil {
		return message.Sprintf("This line does more than limit. Give the limit a line of its own, and check again.")
	}
	sentence, head := wish.Purpose(changesRefusal), limit.head.String()
	if changesRefusal {
		head = deny(m.periods[t.column])
	}
	if limit.stage == onConnection || limit.stage == onSession {
		sentence = message.Join(sentence, message.Sprintf("A rule on connections cannot see the path, so these lines refuse requests."))
	}
	if len(wish.Files) == 0 {
		return remedy(sentence, limit.replace(append(bans, head+limit.except())...))
	}
	isFile := "{ path " + strings.Join(wish.Files, " ") + " }"
	lines := append(slices.Clip(bans), head+limit.except(isFile))
	slot := m.freeSlot()
	if slot == "" {
		sentence = message.Join(sentence, message.Sprintf("All three track-sc slots are in use, so these lines only exempt the files."))
	}
	if slot == "" || m.trackedBy[filesTable] != nil && m.trackedBy[filesTable].proxy == limit.proxy {
		return remedy(sentence, limit.replace(lines...))
	}
	key := "src" // with a key that all share, one client could use up robots.txt for all
	if count, args := wish.Answer.RefusedBy, m.trackedBy[t.table].args; len(args) > 0 && (count == nil || !count.IsShared()) {
		key = args[0].written
	}
	lines = append(lines,
		"http-request set-var(txn.crawler_file) path if "+isFile,
		fmt.Sprintf("http-request track-sc%s %s,concat(,txn.crawler_file) table %s if %s", slot, key, filesTable, isFile),
		fmt.Sprintf("%s if { sc_http_req_rate(%s) gt %d }", deny(sim.FileSeconds*time.Second), slot, sim.FileRequests))
	pastes := []sim.Paste{limit.replace(lines...)}
	if m.backends[filesTable] == nil {
		pastes = append(pastes, sim.Above(limit.proxy.at, "backend "+filesTable,
			fmt.Sprintf("%sstick-table type string len 128 size 100k expire 1m store http_req_rate(%ds)", limit.at.Indent(),
				sim.FileSeconds)))
	}
	return remedy(sentence, pastes...)
}

// withoutBans splits off, as a line that stays as it is, the branches that refuse whatever the counters say.
// The limit is nil if the two cannot be told apart.
func (r *rule) withoutBans() (limit *rule, bans []string) {
	isPlain := func(t term) bool { return !slices.ContainsFunc(t.acl.tests, (*test).readsCounter) }
	if r.condition.isUnless { // here a plain term beside a counter is the ban
		isMixed := func(b branch) bool { return slices.ContainsFunc(b.terms, isPlain) && !all(b.terms, isPlain) }
		if slices.ContainsFunc(r.condition.branches, isMixed) {
			return nil, nil
		}
		return r, nil
	}
	counted, plain := *r, *r
	counted.condition, plain.condition = &condition{}, &condition{}
	for _, b := range r.condition.branches {
		if all(b.terms, isPlain) && len(r.condition.branches) > 1 {
			plain.condition.branches = append(plain.condition.branches, b)
		} else {
			counted.condition.branches = append(counted.condition.branches, b)
		}
	}
	switch {
	case counted.condition.branches == nil:
		return nil, nil
	case plain.condition.branches == nil:
		return r, nil
	}
	return &counted, []string{r.head.String() + plain.except()}
}

func (t *test) readsCounter() bool {
	return counterFetch.MatchString(t.sample.name) || slices.ContainsFunc(t.sample.converters, call.isLookup)
}

func (r *rule) isBeforeRequest() bool { return onConnection <= r.stage && r.stage < onRequest }

// canMove reports whether a tcp-request rule would refuse the same clients as an http-request rule.
// That is not so for connections that send no request, or if another rule exempts clients from only one of the two.
func (r *rule) canMove(limit *sim.Limit) bool {
	return limit.Zone.Kind == sim.Requests && !slices.ContainsFunc(r.proxy.rules, func(other *rule) bool {
		isAbove := other.at.Number < r.at.Number
		return isAbove && (other.action == "accept" && other.stage == r.stage || other.action == "allow" || other.action == "set-src")
	})
}

const filesTable = "crawler_files"

// deny has a body of its own, since HAProxy leaves out its page from a refusal that has headers.
func deny(period time.Duration) string {
	return fmt.Sprintf(`http-request deny status 429 content-type text/plain string "Too many requests" `+
		`hdr Retry-After %d hdr Cache-Control no-store`, max(int(period.Seconds()), 1))
}

func (m *model) thresholdOf(limit *sim.Limit) (found threshold) {
	for t := range m.limits {
		if m.limits[t] == limit {
			found = t
		}
	}
	return found
}

// freeSlot returns one of the three that no other table uses, or "".
func (m *model) freeSlot() string {
	var taken []string
	for _, r := range m.rules {
		if r.action == "track-sc" && r.table() != filesTable {
			taken = append(taken, r.subject)
		}
	}
	for slot := 2; slot >= 0; slot-- {
		if !slices.Contains(taken, strconv.Itoa(slot)) {
			return strconv.Itoa(slot)
		}
	}
	return ""
}
