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
	Judge:       judgeSharedClientKey,
}

func judgeSharedClientKey(rule *Rule, o *Observation) *Fault {
	key := o.Key
	if key == nil || key.SharedBecause == "" {
		return nil
	}
	return rule.Fault(func() string {
		if key.Zone == "" {
			return message.Join(message.Sprintf("Clients may share one budget."), key.SharedBecause)
		}
		return message.Join(message.Sprintf("Clients share one budget in zone %s.", key.Zone), key.SharedBecause)
	})
}
