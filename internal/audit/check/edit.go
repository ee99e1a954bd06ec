package check

import (
	"regexp"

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
		case limit != nil:
			wish.Files = c.filesRefusedAt(limit.At)
		case goal != rules.LetIn, c.guardsMore(request, answer):
		case wish.IsRobots:
			wish.Crawlers = c.enginesStoppedBy(answer.At(), crawl.SomePage)
		default:
			wish.Crawlers = c.enginesStoppedBy(answer.At(), url.Path)
		}
		return c.router.Mend(wish)
	}
}

// maxAddressRules bounds the rules from whose addresses guardsMore asks.
const maxAddressRules = 200

// guardsMore reports whether the line that stops a crawler stops a browser too, on any path or from any listed address.
// To let a user agent past such a line would open all that it guards.
func (c *Crawled) guardsMore(request *sim.Request, answer *sim.Answer) bool {
	at := answer.At()
	guards, known := c.guards[at]
	if known {
		return guards
	}
	for _, pass := range c.Passes {
		for _, o := range pass.Outcomes {
			guards = guards || pass.HasBrowser() && o.Idle.At() == at
		}
	}
	addressRules := c.Simulator.Session.AddressRulesOn(c.Site, answer)
	for _, rule := range addressRules[:min(len(addressRules), maxAddressRules)] {
		browser := *request
		browser.UserAgent = crawler.Browser.UserAgent
		browser.Target = crawl.SomePage
		if len(rule.Spans) > 0 {
			browser.Address = rule.Spans[0].Last
			guards = guards || c.Simulator.Ask(nil, c.Site, &browser).At() == at
		}
	}
	c.guards[at] = guards
	return guards
}

// plainPath matches the paths that need no quoting in any config.
var plainPath = regexp.MustCompile(`^/[\w./-]*$`)

// filesRefusedAt returns the crawler files that other traffic can get refused by the limits of a line.
func (c *Crawled) filesRefusedAt(at sim.Line) []string {
	files, known := c.refusedFiles[at]
	if known {
		return files
	}
	for _, pass := range c.Passes {
		for visit, o := range pass.Outcomes {
			for count := range o.Refusable {
				if _, refused := c.Traffic.Refuses(visit.Probe, count); refused && count.Limit.At == at &&
					visit.Kind != endpoint.Page && plainPath.MatchString(visit.Target) {
					files = rules.Union(files, []string{visit.Target})
				}
			}
		}
	}
	c.refusedFiles[at] = files
	return files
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
