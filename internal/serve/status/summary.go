package status

import (
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// ongoingWithin is how recent a refusal must be to count as going on. Crawlers back off, so theirs are far apart.
const ongoingWithin = 15 * time.Minute

// A summary says whether people or real search crawlers are being refused.
type summary struct {
	Class, Headline string
	Details         []string
}

// add makes the first finding the headline, and later ones details.
func (s *summary) add(class, finding, counts string) {
	if s.Headline == "" {
		*s = summary{class, finding, []string{counts}}
		return
	}
	s.Details = append(s.Details, message.Join(finding, counts))
}

// A problem is one way in which a search crawler's requests can end badly.
type problem struct {
	identity     crawler.Identity
	result       result
	class        string // while it goes on
	now, earlier func(name, moment string) string
	advice       message.Message
}

// problems are listed from the most serious.
var problems = []problem{
	{
		identity: crawler.Verified,
		result:   refused,
		class:    "bad",
		now: func(crawler, time string) string {
			return message.Sprintf("Yes: %s has been refused since %s.", crawler, time)
		},
		earlier: func(crawler, time string) string {
			return message.Sprintf("Not now, but %s was refused until %s.", crawler, time)
		},
		advice: message.New("The table of budgets shows which budget refuses it. Google drops a URL that is refused for two days."),
	},
	{
		identity: crawler.Verified,
		result:   failed,
		class:    "bad",
		now: func(crawler, time string) string {
			return message.Sprintf("Yes: the origin has been refusing or failing %s since %s.", crawler, time)
		},
		earlier: func(crawler, time string) string {
			return message.Sprintf("Not now, but the origin refused or failed %s until %s.", crawler, time)
		},
		advice: message.New("crawlbrake admitted these requests. Look for errors, or for another rate limit, behind crawlbrake."),
	},
	{
		identity: crawler.Unconfirmed,
		result:   refused,
		class:    "warn",
		now: func(crawler, time string) string {
			return message.Sprintf("Could not tell: an unconfirmed %s has been refused since %s.", crawler, time)
		},
		earlier: func(crawler, time string) string {
			return message.Sprintf("Could not tell: an unconfirmed %s was refused until %s.", crawler, time)
		},
		advice: message.New(`It may be the real crawler. Run "crawlbrake crawlers verify" on one of its addresses from the access log.`),
	},
	{
		identity: crawler.Unconfirmed,
		result:   failed,
		class:    "warn",
		now: func(crawler, time string) string {
			return message.Sprintf("Could not tell: the origin has been refusing or failing an unconfirmed %s since %s.", crawler, time)
		},
		earlier: func(crawler, time string) string {
			return message.Sprintf("Could not tell: the origin refused or failed an unconfirmed %s until %s.", crawler, time)
		},
		advice: message.New("It may be the real crawler."),
	},
	{
		identity: crawler.Verified,
		result:   refusedInDryRun,
		class:    "warn",
		now: func(crawler, time string) string {
			return message.Sprintf("No, but without the dry run %s would have been refused since %s.", crawler, time)
		},
		earlier: func(crawler, time string) string {
			return message.Sprintf("No, but without the dry run %s would have been refused until %s.", crawler, time)
		},
		advice: message.New("Raise the crawler's budget before you end the dry run."),
	},
}

func (h *History) summaryLocked(s Snapshot) (found summary) {
	for _, p := range problems {
		h.addProblemLocked(&found, p, true, s)
	}
	h.addVisitorsLocked(&found, s.Now)
	for _, p := range problems {
		h.addProblemLocked(&found, p, false, s)
	}
	if found.Headline == "" {
		found = h.allClearLocked(s)
	}
	for _, identity := range []crawler.Identity{crawler.Verified, crawler.Unconfirmed} {
		for _, c := range h.searchCrawlersLocked(identity) {
			if n := h.clients[c].count(blocked, day, s.Now); n > 0 {
				found.Details = append(found.Details,
					message.Plural("Apart from that, the config blocks %s (%s), which made %d request in the last day.",
						"Apart from that, the config blocks %s (%s), which made %d requests in the last day.", c.name, string(identity), n))
			}
		}
	}
	return found
}

// visitorMinutes is how recent a visitor's refusal must be to count as going on.
const visitorMinutes = 5

func (h *History) addVisitorsLocked(found *summary, now time.Duration) {
	visitors := h.clients[client{}]
	if visitors == nil {
		return
	}
	lately := func(f result) int64 {
		minutes := visitors.counts[f][hour].read(now)
		return minutes[len(minutes)-visitorMinutes:].sum()
	}
	advice := message.Sprintf(`A visitor may be a person, or a scraper that poses as a browser. See who it is under "Busiest right now".`)
	if found.Headline == "" {
		advice = message.Join(message.Sprintf("No search crawler is being refused."), advice)
	}
	if count := lately(refused); count > 0 {
		found.add("warn", message.Plural("Yes: %d request from a visitor was refused in the last 5 minutes.",
			"Yes: %d requests from visitors were refused in the last 5 minutes.", count), advice)
	} else if count := lately(refusedInDryRun); count > 0 {
		found.add("warn", message.Plural("No, but without the dry run %d request from a visitor would have been refused in the last 5 "+
			"minutes.", "No, but without the dry run %d requests from visitors would have been refused in the last 5 minutes.",
			count), advice)
	}
}

// addProblemLocked adds each crawler that has a problem now, or else each that had it earlier in the last day.
func (h *History) addProblemLocked(found *summary, p problem, ongoing bool, s Snapshot) {
	needsAdvice := false
	for _, c := range h.searchCrawlersLocked(p.identity) {
		r := h.clients[c]
		if r.count(p.result, day, s.Now) == 0 || ongoing != (s.Now-r.last[p.result] <= ongoingWithin) {
			continue
		}
		counts := message.Plural("That is %d request in the last hour, and %d in the last day.",
			"That is %d requests in the last hour, and %d in the last day.", r.count(p.result, hour, s.Now), r.count(p.result, day, s.Now))
		if ongoing {
			found.add(p.class, p.now(c.name, s.moment(r.first[p.result])), counts)
			needsAdvice = true
		} else {
			found.add("warn", p.earlier(c.name, s.moment(r.last[p.result])), counts)
		}
	}
	if needsAdvice {
		found.Details = append(found.Details, p.advice())
	}
}

func (h *History) allClearLocked(s Snapshot) summary {
	var verified int64
	for _, c := range h.searchCrawlersLocked(crawler.Verified) {
		verified += h.clients[c].count(served, day, s.Now)
	}
	noneCame := message.Sprintf("None was refused, but no verified search crawler has come in the last day.")
	noneRefused := message.Sprintf("No: no search crawler has been refused in the last day.")
	if s.Now < 24*time.Hour {
		noneCame = message.Sprintf("None was refused, but no verified search crawler has come since the start, %s ago.", s.Age(s.Started))
		noneRefused = message.Sprintf("No: no search crawler has been refused since the start, %s ago.", s.Age(s.Started))
	}
	if verified == 0 {
		return summary{"info", noneCame, []string{message.Sprintf("If this lasts, check that trusted_proxies lets crawlbrake see the " +
			"clients' IP addresses.")}}
	}
	return summary{"good", noneRefused, []string{message.Plural("Verified search crawlers made %d request.",
		"Verified search crawlers made %d requests.", verified)}}
}
