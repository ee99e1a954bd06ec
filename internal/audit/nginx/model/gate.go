package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// A branch is an if that changed a request's way, or that would have let the request past the lines below it.
type branch struct {
	body  *Scope
	taken bool
}

// noteBranch leaves out an if that was not taken and cannot stop the script, since it spares no request anything.
func (j *journal) noteBranch(body *Scope, taken bool) {
	isFileTest := strings.HasPrefix(body.condition.operator, "-")
	if !isFileTest && (taken || slices.ContainsFunc(body.script, mayStop)) {
		j.branches = append(j.branches, branch{body, taken})
	}
}

// A Gate is what the config looked at in the client, on the way to one answer.
type Gate struct {
	Tests gate.Tests
	// If is the last if that tested the client, or nil.
	If *conf.Directive

	variables []*variable
}

// GateOf returns what could have made an answer another one for another client.
func (c *Config) GateOf(answer *Answer) (g Gate) {
	cause := cmp.Or(answer.FailedAt, answer.Cause)
	isGuard := answer.FailedGuard()
	for _, b := range answer.branches {
		// No if lets a request past a guard, and a rewrite that was skipped matters only if a return follows.
		if !b.taken && (isGuard || !slices.ContainsFunc(b.body.script, isBreak) && (cause == nil || cause.Name() != "return")) {
			continue
		}
		cond := b.body.condition
		read := cond.subject.variables()
		if cond.operand != nil {
			read = append(read, cond.operand.variables()...)
		}
		if g.add(read) != 0 {
			g.If = cond.at
		}
	}
	switch {
	case !isGuard:
	case cause.Name() == "deny":
		g.Tests |= gate.Address
	default:
		g.Tests |= gate.Password
		if realm := c.variables[strings.ToLower(strings.TrimPrefix(cause.Arg(0), "$"))]; realm != nil {
			g.add([]*variable{realm})
		}
	}
	return g
}

// FailedGuard reports whether deny, auth_basic or auth_request stopped the request, whatever an error page then sent.
func (a *Answer) FailedGuard() bool {
	return a.FailedAt != nil && slices.Contains([]string{"deny", "auth_basic", "auth_request"}, a.FailedAt.Name())
}

func isBreak(s statement) bool {
	_, ok := s.(breakStatement)
	return ok
}

// add takes in some variables and all that they are made from, and returns what these test.
func (g *Gate) add(read []*variable) (tests gate.Tests) {
	for _, v := range withInputs(read) {
		tests |= v.tests()
		g.variables = append(g.variables, v)
	}
	g.Tests |= tests
	return tests
}

// tests says what a variable itself reads from the client.
func (v *variable) tests() gate.Tests {
	header, isHeader := strings.CutPrefix(v.name, "http_")
	_, isAddressHeader := AddressHeader(v.name)
	switch {
	case v.mapped != nil, v.assigned, v.captured:
		return 0
	case v.geo != nil, isAddressHeader, slices.Contains(addressVariables, v.name), v.name == "binary_remote_addr":
		return gate.Address
	case v.builtin == nil:
		return gate.Unseen
	case v.builtin.isCountry:
		return gate.Country
	case isGeoIPVariable(v.name):
		return gate.Unseen
	case isHeader:
		return gate.OfHeader(header)
	case strings.HasPrefix(v.name, "cookie_"):
		return gate.Cookie
	case v.name == "invalid_referer":
		return gate.Referer
	case v.name == "remote_user", v.name == "ssl_client_verify":
		return gate.Password
	}
	return 0
}

// CDNHeaders returns the headers that the config reads and that a CDN would add.
// Those that hold the client's address come apart. Each of the others has a value that the config looks for.
func (c *Config) CDNHeaders() (withAddress []string, others []sim.Header) {
	for _, name := range slices.Sorted(maps.Keys(c.variables)) {
		v := c.variables[name]
		if header, ok := AddressHeader(name); ok {
			withAddress = append(withAddress, header)
			continue
		}
		if v.tests() != gate.CDNHeader {
			continue
		}
		var values []string
		for _, tested := range v.tested {
			values = append(values, tested.examples()...)
		}
		others = append(others, sim.Header{Name: strings.ReplaceAll(strings.TrimPrefix(name, "http_"), "_", "-"),
			Value: cmp.Or(append(values, "1")...)})
	}
	return withAddress, others
}
