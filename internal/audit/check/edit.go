package check

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// edit lets a rule ask the model for lines that would change an answer. limit is nil unless one is the cause.
func (c *Crawled) edit(request *sim.Request, answer *sim.Answer, limit *sim.Limit, url rules.URL) rules.Edit {
	return func(goal rules.Goal) message.Message {
		wish := sim.Wish{Goal: goal, Site: c.Site, Request: request, Answer: answer, Limit: limit, IsRobots: url.Kind == endpoint.Robots}
		switch {
		case goal == rules.LetIn && wish.IsRobots:
			wish.Crawlers = c.enginesStoppedBy(answer.At(), crawl.SomePage)
		case goal == rules.LetIn:
			wish.Crawlers = c.enginesStoppedBy(answer.At(), url.Path)
		}
		return c.router.Mend(wish)
	}
}

// A stop is a line that refuses a target.
type stop struct {
	at     sim.Line
	target string
}

// enginesStoppedBy returns the search crawlers whose request for a target fails at a line.
func (c *Crawled) enginesStoppedBy(at sim.Line, target string) []*crawler.Crawler {
	engines, known := c.stopped[stop{at, target}]
	if known {
		return engines
	}
	for _, pass := range c.Passes {
		visit := pass.Visit(target)
		if visit == nil {
			continue
		}
		for i := range visit.Outcomes {
			if outcome := &visit.Outcomes[i]; outcome.Idle.At() == at {
				engines = rules.Union(engines, c.unwantedlyBlocked(pass, visit, outcome))
			}
		}
	}
	c.stopped[stop{at, target}] = engines
	return engines
}
