package live

import (
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/logrules"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// A status page may show every finding, but an alert interrupts someone. A healthy site has stray errors and short
// restarts, so failures are urgent only when many come close together, or when they last.
const (
	several, many = 3, 10
	// Many failures are close together within these spans. A crawler comes in bursts, so its span is the shorter one.
	visitorSpan, crawlerSpan = 10 * time.Minute, 2 * time.Minute
	longFailure              = time.Hour
)

func urgency(fault *rules.Fault, isUrgent bool) rules.Severity {
	if !isUrgent {
		return rules.Note
	}
	return fault.Severity
}

// after leaves out the runs that began up to a time, unless that is 0.
func (all runs) after(at time.Duration) runs {
	for at != 0 && len(all) > 0 && all[0].first <= at {
		all = all[1:]
	}
	return all
}

func (all runs) areDense(span time.Duration) bool {
	first, requests := 0, 0
	for _, r := range all {
		for ; r.first-all[first].first >= span; first++ {
			requests -= all[first].requests
		}
		requests += r.requests
		if requests >= many {
			return true
		}
	}
	return false
}

func (all runs) areLong() bool {
	return all.requests() > several && all[len(all)-1].first-all[0].first > longFailure
}

// badHours counts the hours in which a tenth or more of the requests got errors.
func (all runs) badHours() (bad int) {
	for len(all) > 0 {
		end := slices.IndexFunc(all, func(r run) bool { return r.first-all[0].first >= time.Hour })
		if end < 0 {
			end = len(all)
		}
		if 10*all[:end].where(answer.isError).requests() >= all[:end].requests() {
			bad++
		}
		all = all[end:]
	}
	return bad
}

// ShowsWell reports whether good answers prove that a rule is kept. The lack of a finding does not: the judge forgets
// old failures, and a new judge knows of none.
func (j *Judge) ShowsWell(rule *rules.Rule, subject Subject) bool {
	switch rule {
	case logrules.SiteDown:
		s := j.sites[subject.Site]
		return s != nil && (s.goodInARow >= many || s.goodInARow >= several && s.clients.share().Failed == 0)
	case logrules.CrawlDropped:
		s := j.Rhythms[subject.Site]
		return s != nil && s.Crawlers[subject.Crawler] != nil && s.Crawlers[subject.Crawler].Ago == 0
	}
	return slices.ContainsFunc([]crawler.Identity{subject.Identity, crawler.Verified}, func(identity crawler.Identity) bool {
		c := j.crawls[Subject{subject.Site, subject.Crawler, identity}]
		switch {
		case c == nil:
			return false
		case rule == rules.RobotsLimited, rule == rules.RobotsBlocked:
			return c.hasRobots && j.now >= c.robotsSettled
		}
		isCalm := c.goodInARow >= longStreak || c.goodInARow >= several && c.pages.where(answer.isHarmful) == nil
		return isCalm && j.now-c.from >= Window
	})
}
