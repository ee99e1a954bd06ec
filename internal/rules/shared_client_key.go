package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// SharedClientKey is the rule shared-client-key.
var SharedClientKey = &Rule{
	Name:     "shared-client-key",
	Rank:     140,
	Severity: Warning,
	Summary:  message.New("Many clients share one key"),
	Detail: message.New("The key is the same for everyone. " +
		"Or it is the client IP, while the config shows a proxy in front and has no real_ip."),
	Cost: message.New("Anyone's traffic uses up the crawlers' budget, at times that nobody can reproduce."),
	Remedy: message.New("Limit by client IP. Behind a proxy, take that IP from the header that the proxy sets; " +
		"in nginx, use set_real_ip_from and real_ip_header."),
	NginxRemedy: message.New("Key the zone by the client's address. Behind a proxy, set set_real_ip_from and real_ip_header."),
	Judge:       On(judgeSharedClientKey),
}

// Sharing says why many clients have one key. In the zero value, nothing shows that they do.
type Sharing struct {
	Why SharingCause
	// Evidence is the key, the place of a line, or an address. Client is who else came from that address.
	Evidence, Client string
}

// A SharingCause is one way in which clients come to share a key.
type SharingCause int

// The causes.
const (
	NotShared SharingCause = iota
	ConstantKey
	RealIPTrustsNobody
	LocalListener
	ProxyProtocolUnused
	ProxyInFront
	ProxyIgnored
	SameAddress
)

func judgeSharedClientKey(rule *Rule, key *Key) *Fault {
	if key.Sharing.Why == NotShared {
		return nil
	}
	fault := rule.Fault(message.New("Clients may share one budget."))
	if key.Source == FromConfig {
		fault.Message = func() string { return message.Sprintf("Clients share one budget in %s.", nameOfLimit(key.Zone)) }
	}
	fault.Explain(key.Sharing.describe)
	fault.Remedy = key.edit(KeyByClient)
	return fault
}

func (s Sharing) describe() string {
	switch s.Why {
	case ConstantKey:
		return message.Sprintf("Its key, %s, is the same for every client.", s.Evidence)
	case RealIPTrustsNobody:
		return message.Sprintf("The real_ip_header at %s does nothing without set_real_ip_from.", s.Evidence)
	case LocalListener:
		return message.Sprintf("The server listens only on this machine, so every request has the address of the proxy in front.")
	case ProxyProtocolUnused:
		return message.Sprintf("The server uses the PROXY protocol without real_ip, so every request has the load balancer's address.")
	case ProxyInFront:
		return message.Sprintf("The line at %s shows a CDN or proxy in front, and no real_ip setting restores the client IP.", s.Evidence)
	case ProxyIgnored:
		return message.Sprintf("The line at %s trusts a proxy in front, but the key is still the address of that proxy.", s.Evidence)
	}
	return message.Sprintf("A refused crawler and %s both connect from %s.", s.Client, s.Evidence)
}
