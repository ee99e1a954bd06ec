package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// KeySplitsCrawler is the rule key-splits-crawler.
var KeySplitsCrawler = &Rule{
	Name:     "key-splits-crawler",
	Rank:     160,
	Severity: Note,
	Summary:  message.New("A key by address or user agent gives one crawler many budgets"),
	Detail:   message.New("A large crawler has hundreds of addresses and several user agents."),
	Cost:     message.New("The limit holds a single visitor, but it does not cap the crawler's total load."),
	Remedy: message.New("Do nothing, unless this limit has to cap a crawler. " +
		"In that case, give all of the crawler's published addresses one budget."),
	NginxRemedy: message.New("Do nothing, unless this limit has to cap a crawler. " +
		`In that case, give its published IP ranges one key, with "crawlbrake crawlers export --for nginx". ` +
		"See docs/let-crawlers-in.md."),
	Judge: On(judgeKeySplitsCrawler),
}

func judgeKeySplitsCrawler(rule *Rule, key *Key) *Fault {
	if !key.PerAddress && !key.PerUserAgent || key.URL.Private || !key.standsForCrawlers() {
		return nil
	}
	return rule.Fault(func() string {
		switch {
		case key.PerAddress && key.Zone == "":
			return message.Sprintf("A crawler gets a new budget for each of its addresses.")
		case key.PerAddress:
			return message.Sprintf("Zone %s gives a crawler a new budget for each of its addresses.", key.Zone)
		case key.Zone != "":
			return message.Sprintf("Zone %s gives a crawler a new budget for each of its user agents.", key.Zone)
		}
		return message.Sprintf("A crawler gets a new budget for each of its user agents.")
	})
}
