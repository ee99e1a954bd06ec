package apache

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// A requirement is a Require, an Allow or a Deny, or else a container of some.
type requirement struct {
	*directive
	section            *section
	test               expression
	variables          []string // that it tests
	isNot, needsAll    bool
	isWithinNot        bool
	isForAll, isDenial bool
	parts              []*requirement
}

// An order has the lines of mod_access_compat. Any one of them drops all that a section would inherit.
type order struct {
	at                       *directive
	isDenyLast, satisfiesAny bool
	allow, deny              []*requirement
}

func (c *compiler) readAccess(s *section, d *directive) bool {
	switch d.name {
	case "<limit", "<limitexcept":
		c.byMethod = d
		if slices.Contains(d.args, "GET") == (d.name == "<limit") {
			c.read(s, d.block)
			break
		}
		other := *s
		other.order = nil
		other.require = nil
		c.read(&other, d.block)
		if other.order != nil {
			s.order = cmp.Or(s.order, &order{at: d})
		}
		if other.require != nil {
			s.require = cmp.Or(s.require, &requirement{directive: d})
		}
		other.order, other.require = s.order, s.require
		*s = other
	case "require", "<requireall", "<requireany", "<requirenone":
		s.require = cmp.Or(s.require, &requirement{directive: d})
		s.require.parts = append(s.require.parts, c.readRequirement(s, d))
	case "order", "allow", "deny", "satisfy":
		s.order = cmp.Or(s.order, &order{at: d})
		c.readOrder(s, d)
	default:
		return false
	}
	return true
}

func (c *compiler) readOrder(s *section, d *directive) {
	o := s.order
	switch d.name {
	case "order":
		o.isDenyLast = !strings.EqualFold(d.text, "deny,allow")
	case "satisfy":
		o.satisfiesAny = strings.EqualFold(d.arg(0), "any")
	}
	if d.name != "allow" && d.name != "deny" || len(d.args) < 2 {
		return
	}
	line := &requirement{directive: d, section: s}
	var clients []string
	for _, word := range d.args[1:] {
		name, isVariable := strings.CutPrefix(strings.ToLower(word), "env=")
		switch {
		case isVariable:
			line.variables = append(line.variables, name)
		case strings.EqualFold(word, "all"):
			line.isForAll = true
		default:
			clients = append(clients, word)
		}
	}
	line.test = c.anyOf(line, clients)
	if d.name == "allow" {
		o.allow = append(o.allow, line)
	} else {
		o.deny = append(o.deny, line)
	}
}

func (c *compiler) readRequirement(s *section, d *directive) *requirement {
	c.directives[d.at] = d
	q := &requirement{directive: d, section: s, needsAll: d.name == "<requireall", isNot: d.name == "<requirenone"}
	for _, part := range d.block {
		switch {
		case strings.HasPrefix(strings.TrimPrefix(part.name, "<"), "require"):
			q.parts = append(q.parts, c.readRequirement(s, part))
			q.parts[len(q.parts)-1].isWithinNot = q.isNot
		case strings.HasPrefix(part.name, "<limit"):
			s.skip(part)
		default:
			c.read(s, []*directive{part})
		}
	}
	if d.name != "require" {
		return q
	}
	rest := *d
	if q.isNot = strings.EqualFold(d.arg(0), "not"); q.isNot {
		rest.args = d.args[1:]
	}
	args := rest.args[min(1, len(rest.args)):]
	switch provider := rest.arg(0); provider {
	case "all":
		q.isForAll = true
		q.isDenial = !strings.EqualFold(rest.arg(1), "granted")
		q.test = func(*run) sim.Truth { return sim.Truth{Holds: !q.isDenial} }
	case "env":
		q.variables = args
		q.test = c.anyOf(q, nil)
	case "ip", "host":
		q.test = c.anyOf(q, args)
	case "local":
		q.test = c.anyOf(q, []string{"127.0.0.0/8", "::1"})
	case "method":
		q.test = func(r *run) sim.Truth { return sim.Truth{Holds: slices.Contains(args, r.Request.Method)} }
	case "expr":
		_, text, _ := strings.Cut(d.text, provider)
		if len(args) == 1 && strings.HasSuffix(text, `"`) {
			text = args[0]
		}
		q.test = c.readExpression(d.at, text)
	case "valid-user", "user", "group", "ldap-user", "ldap-group", "dbm-group", "dbd-group", "claim":
		q.test = func(r *run) sim.Truth { return sim.Truth{Holds: r.hasUser} }
	default:
		q.test = func(*run) sim.Truth { return sim.UnknownTruth(provider) }
	}
	return q
}

// anyOf returns the test of a line's variables, and of some networks or host names.
func (c *compiler) anyOf(line *requirement, clients []string) expression {
	var tests []expression
	for _, name := range line.variables {
		tests = append(tests, isSet(name))
	}
	networks, _ := parseNetworks(clients)
	if networks != nil {
		c.AddAddressRule(sim.ListRule(line.at, networks))
		tests = append(tests, func(r *run) sim.Truth { return r.PeerIsIn(networks) })
	}
	for _, name := range clients {
		if _, isNetwork := parseNetworks([]string{name}); !isNetwork {
			tests = append(tests, hasHostName(strings.ToLower(name)))
		}
	}
	return func(r *run) sim.Truth {
		holds := sim.Truth{Holds: line.isForAll}
		for _, test := range tests {
			holds = holds.Or(test(r))
		}
		return holds
	}
}

// hasHostName knows the names that each crawler's addresses have in DNS.
func hasHostName(name string) expression {
	return func(r *run) sim.Truth {
		engine := crawler.Claimed(r.Input("User-Agent").Text)
		if strings.Contains(name, "$") {
			return sim.UnknownTruth(name)
		}
		isBelow := func(own string) bool { return strings.HasSuffix(own, "."+strings.TrimPrefix(name, ".")) }
		return sim.Truth{Holds: engine != nil && slices.ContainsFunc(engine.Proof.Names, isBelow), Tests: gate.Address}
	}
}

// parseNetworks also takes the first octets of an address, and a mask with dots. It leaves out any other word.
func parseNetworks(words []string) (networks []netip.Prefix, isValid bool) {
	for _, word := range words {
		address, mask, _ := strings.Cut(strings.TrimSuffix(word, "."), "/")
		if dots := strings.Count(address, "."); net.ParseIP(mask).To4() != nil {
			word = address + "/" + mask
		} else if dots < 3 && !strings.Contains(address, ":") {
			word = address + strings.Repeat(".0", 3-dots) + "/" + strconv.Itoa(8*(dots+1))
		}
		if network := sim.ParseNetwork(word); network.IsValid() {
			networks = append(networks, network)
		}
	}
	return networks, len(networks) == len(words)
}

// checkAccess reports whether the request may go on.
func (r *run) checkAccess(sections []*section) bool {
	o, q := &order{}, (*requirement)(nil)
	for _, s := range sections {
		o = cmp.Or(s.order, o)
		q = cmp.Or(s.require, q)
		if s.order != nil || s.require != nil {
			r.cause.access = s
		}
	}
	denied, line := r.weighOrder(o)
	isDenied := line != nil && r.Decide(line.at, denied)
	full := r.evade(isDenied)
	switch {
	case o.satisfiesAny && !isDenied && full == nil:
		return true
	case o.satisfiesAny: // Require has the last word
	case isDenied:
		r.deny(line, denied.Tests)
		return false
	case full != nil:
		r.refuse(*full)
		return false
	}
	if q == nil || len(q.parts) == 0 {
		return true
	}
	granted, _, line := r.authorize(q)
	if r.Decide(line.at, granted) {
		return true
	}
	r.hasUser = true
	withUser, _, _ := r.authorize(q)
	r.hasUser = false
	if withUser.Is(true) {
		r.Tests |= granted.Tests | denied.Tests
		r.AskPassword(line.at)
	} else {
		r.deny(line, granted.Tests)
	}
	if full != nil && o.satisfiesAny {
		r.RefusedBy = full
	}
	return false
}

func (r *run) deny(line *requirement, tests gate.Tests) {
	r.Tests |= tests
	r.cause.requirement = line
	r.End(line.at, http.StatusForbidden, sim.ByRule)
	for _, name := range line.variables {
		if d := r.setAt[strings.ToLower(name)]; d != nil {
			r.Why = sayVariable(name, d)
		}
	}
}

// weighOrder returns whether the request is denied, and the line that would be the cause.
func (r *run) weighOrder(o *order) (denied sim.Truth, cause *requirement) {
	if o.at == nil {
		return sim.False, nil
	}
	allowed, cause := sim.False, &requirement{directive: o.at}
	for _, line := range o.allow {
		allowed = allowed.Or(line.test(r))
	}
	for _, line := range o.deny {
		holds := line.test(r)
		if !denied.Is(true) && !holds.Is(false) {
			cause = line
		}
		denied = denied.Or(holds)
	}
	if o.isDenyLast {
		return denied.Or(allowed.Not()), cause
	}
	return denied.And(allowed.Not()), cause
}

// authorize has three results. A negation can deny but never grant, so it may do neither.
func (r *run) authorize(q *requirement) (granted, denied sim.Truth, cause *requirement) {
	cause = q
	if q.test != nil {
		granted = q.test(r)
		denied = granted.Not()
	}
	for _, part := range q.parts {
		grants, denies, line := r.authorize(part)
		// The cause is the first part that denies. Within a negation, it is the first that grants.
		if q.isNot && !granted.Is(true) && !grants.Is(false) || !q.isNot && !denied.Is(true) && !denies.Is(false) {
			cause = line
		}
		granted = granted.Or(grants)
		denied = denied.Or(denies)
	}
	switch {
	case q.isNot:
		return sim.False, granted, cause
	case q.needsAll:
		return granted.And(denied.Not()), denied, cause
	}
	return granted, denied.And(granted.Not()), cause
}
