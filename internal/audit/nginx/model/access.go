package model

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// RealIP is the real_ip settings of a scope.
type RealIP struct {
	Trusted   List[netip.Prefix]
	HeaderAt  *conf.Directive // nil for the default header
	recursive bool
}

// Header returns the name of the header that carries the client's address.
func (s RealIP) Header() string {
	if s.HeaderAt == nil {
		return "X-Real-IP"
	}
	return s.HeaderAt.Arg(0)
}

// An accessRule is an allow or a deny.
type accessRule struct {
	at      *conf.Directive
	network netip.Prefix // not valid for "all"
}

func (c *compiler) accessDirective(s *Scope, d *conf.Directive, name string) bool {
	switch name {
	case "allow", "deny":
		if network, ok := parseNetwork(d.Arg(0)); ok || d.Arg(0) == "all" {
			s.access.add(s, accessRule{d, network})
		} else if s.access.Owner != s {
			s.access = List[accessRule]{Owner: s} // a placeholder is taken to name no crawler
		}
	case "satisfy":
		s.satisfyAny = nil
		if strings.EqualFold(d.Arg(0), "any") {
			s.satisfyAny = d
		}
	case "auth_basic":
		s.authBasic = d
		s.authRealm = c.complexValue(d.Arg(0))
		if d.Arg(0) == "off" {
			s.authBasic = nil
		}
	case "auth_basic_user_file":
		s.hasPasswords = true
	case "auth_request":
		s.setAuthRequest(d)
	case "set_real_ip_from":
		network, _ := parseNetwork(d.Arg(0)) // a host name or a socket trusts no address that the model uses
		s.RealIP.Trusted.add(s, network)
	case "real_ip_header":
		s.RealIP.HeaderAt = d
	case "real_ip_recursive":
		s.RealIP.recursive = isOn(d)
	case "valid_referers":
		c.validReferers(s, d)
	default:
		return false
	}
	return true
}

func (q *inquiry) applyRealIP(settings *RealIP) {
	if q.request.forwarded || len(settings.Trusted.Items) == 0 {
		return
	}
	text := q.request.header(strings.ReplaceAll(settings.Header(), "-", "_"))
	if settings.Header() == "proxy_protocol" && q.request.Listen.ProxyProtocol {
		text = q.request.Address.String()
	}
	if address, taken := forwardedAddress(q.request.address, text, settings.Trusted.Items, settings.recursive); taken {
		q.request.address = address
		q.request.forwarded = true
		q.note(settings.HeaderAt, func() string {
			return message.Sprintf("real_ip takes the client IP from %s: %s.", settings.Header(), address.String())
		})
	}
}

// forwardedAddress reads a list of addresses from the right, for as long as
// the one before is trusted.
func forwardedAddress(peer netip.Addr, list string, trusted []netip.Prefix, recursive bool) (client netip.Addr, taken bool) {
	hops := strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' })
	for _, hop := range slices.Backward(hops) {
		if !slices.ContainsFunc(trusted, func(p netip.Prefix) bool { return p.Contains(peer.Unmap()) }) {
			break
		}
		address, err := netip.ParseAddr(hop)
		if withPort, portErr := netip.ParseAddrPort(hop); portErr == nil {
			address = withPort.Addr()
		} else if err != nil {
			break
		}
		peer = address
		taken = true
		if !recursive {
			break
		}
	}
	return peer, taken
}

// Guards are the access checks that are in force in a scope. Each is nil if there is none.
type Guards struct {
	AuthBasic   *conf.Directive
	AuthRequest *conf.Directive
	Deny        *conf.Directive // the first one
}

// Guards returns the scope's access checks.
func (s *Scope) Guards() Guards {
	guards := Guards{AuthRequest: s.authRequest}
	if s.hasPasswords {
		guards.AuthBasic = s.authBasic
	}
	if i := slices.IndexFunc(s.access.Items, func(rule accessRule) bool { return rule.at.Name() == "deny" }); i >= 0 {
		guards.Deny = s.access.Items[i].at
	}
	return guards
}

// accessRule returns the first allow or deny that covers an address, or nil.
func (s *Scope) accessRule(address netip.Addr) *conf.Directive {
	for _, rule := range s.access.Items {
		if !rule.network.IsValid() || rule.network.Contains(address.Unmap()) {
			return rule.at
		}
	}
	return nil
}

func (s *Scope) sameFor(session *Session, a, b sim.Client) bool {
	return a.Address == b.Address || session.accessRule(s, a.Address) == session.accessRule(s, b.Address)
}

// An accessStage is allow and deny, auth_basic and auth_request.
type accessStage struct {
	*inquiry
	vars  *evaluator
	scope *Scope
}

// An accessCheck gives 200 to let in, another status to refuse, or 0 if it does not apply.
type accessCheck func() (status int, at *conf.Directive)

// apply joins the checks as satisfy says. ask sends the subrequest of an auth_request, and returns its status.
func (a accessStage) apply(ask func(*conf.Directive) int) outcome {
	var refusal int
	var refusedAt *conf.Directive
	checkSubrequest := func() (int, *conf.Directive) { return a.checkSubrequest(ask) }
	for _, check := range [...]accessCheck{a.checkAddress, a.checkPassword, checkSubrequest} {
		status, at := check()
		switch isDenial := status == http.StatusForbidden || status == http.StatusUnauthorized; {
		case status == http.StatusOK && a.scope.satisfyAny != nil:
			return outcome{}
		case status == 0, status == http.StatusOK:
		case a.scope.satisfyAny == nil || !isDenial:
			return fails(status, at)
		case refusal != http.StatusUnauthorized:
			refusal = status
			refusedAt = at
		}
	}
	if refusal != 0 {
		return fails(refusal, refusedAt)
	}
	return outcome{}
}

func (a accessStage) checkAddress() (int, *conf.Directive) {
	if len(a.scope.access.Items) == 0 {
		return 0, nil
	}
	a.consultAddress(a.scope.access.Owner)
	rule := a.session.accessRule(a.scope, a.request.address)
	if rule == nil || !a.present(rule, a.scope) {
		return 0, nil
	}
	a.note(rule, func() string {
		return message.Sprintf(`The rule "%s" applies to %s.`, rule.String(), a.request.address.String())
	})
	if rule.Name() == "deny" {
		return http.StatusForbidden, rule
	}
	return http.StatusOK, rule
}

func (a accessStage) checkPassword() (int, *conf.Directive) {
	at := a.scope.authBasic
	if at == nil || !a.scope.hasPasswords || !a.present(at, a.scope) {
		return 0, nil
	}
	realm := a.vars.eval(a.scope.authRealm, at)
	a.consult(realm, nil)
	isOff := realm.text == "off"
	if realm.doubt != nil && realm.text == "" {
		isOff = a.world.Assume(sim.Assumption{Claim: sim.Claim{Kind: sim.PasswordIsOff, Subject: a.scope.authRealm.text},
			Doubt: realm.doubt})
	}
	if isOff {
		return 0, nil
	}
	if user := a.request.user(); user != "" {
		claim := sim.Claim{Kind: sim.PasswordIsRight, Subject: user}
		isRight := a.world.Assume(sim.Assumption{Claim: claim, Holds: true, Doubt: a.session.problem(at, passwordUnread, user)})
		if isRight {
			return http.StatusOK, at
		}
	}
	a.note(at, message.New("auth_basic asks for a password."))
	return http.StatusUnauthorized, at
}

func (a accessStage) checkSubrequest(ask func(*conf.Directive) int) (int, *conf.Directive) {
	at := a.scope.authRequest
	if at == nil {
		return 0, nil
	}
	a.note(at, func() string { return message.Sprintf("auth_request sends a subrequest to %s.", at.Arg(0)) })
	status := ask(at)
	switch {
	case status/100 == 2:
		return http.StatusOK, at
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return status, at
	}
	a.note(at, func() string {
		return message.Sprintf("The subrequest got the status %v, which auth_request turns into 500.", message.Code(status))
	})
	return http.StatusInternalServerError, at
}
