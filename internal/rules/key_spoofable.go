package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// KeySpoofable is the rule key-spoofable.
var KeySpoofable = &Rule{
	Name:     "key-spoofable",
	Rank:     150,
	Severity: Warning,
	Summary:  message.New("A header that the client writes picks the key or the exemption"),
	Detail: message.New("The user agent and cookies count too. " +
		"If the header is a secret, or a proxy always overwrites it, silence the finding with a comment."),
	Cost: message.New("An abuser gets a new budget, or no limit at all, or uses up a crawler's budget. " +
		"Honest crawlers stay limited."),
	Remedy:      message.New("Limit by client IP, and accept a forwarded IP only from proxies that you trust."),
	NginxRemedy: message.New("Key by $binary_remote_addr, and let real_ip take the address only from proxies that you trust."),
	Judge:       On(judgeKeySpoofable),
}

func judgeKeySpoofable(rule *Rule, key *Key) *Fault {
	if key.ChosenBy == "" {
		return nil
	}
	return rule.Fault(func() string {
		switch {
		case key.EscapesAs == crawler.Browser:
			return message.Sprintf("A request with the user agent of a browser gets around the limit.")
		case key.EscapesAs != nil:
			return message.Sprintf("A request with the user agent of %s gets around the limit.", key.EscapesAs.Name)
		case key.Escapes:
			return message.Sprintf("A forged %s header gets around %s.", key.ChosenBy, nameOfLimit(key.Zone))
		case key.Zone != "":
			return message.Sprintf("A forged %s header gets a new budget in zone %s.", key.ChosenBy, key.Zone)
		}
		return message.Sprintf("A forged %s header gets a new budget.", key.ChosenBy)
	})
}
