package check

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// observeRobotsRedirects judges what a redirect of robots.txt leads to.
func observeRobotsRedirects(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) []Fault {
	if len(o.Chains) == 0 || len(pass.Engines()) == 0 || visit.Kind != endpoint.Robots {
		return nil
	}
	return inEveryFetch(fetchesOf(pass, visit, o), func(f fetch) []Fault { return judgeRobotsChain(c, f) })
}

// dependsOnOwnFile reports whether only pages of one kind are redirected, such as those that do not exist.
func dependsOnOwnFile(visit *crawl.Visit, o *crawl.Outcome) bool {
	return len(o.Chains) > 0 && slices.ContainsFunc(o.Assumed, func(a sim.Assumption) bool { return a.Requested }) &&
		slices.ContainsFunc(visit.Outcomes, func(other crawl.Outcome) bool { return len(other.Chains) == 0 })
}

func judgeRobotsChain(c *Crawled, f fetch) []Fault {
	observation := c.Observation(f.pass, f.visit)
	if f.Loop != nil {
		return judgeLoop(c, f, observation)
	}
	end := f.End()
	faults := judgeLimitsOnTheWay(c, f.pass, f.visit, f.Chain)
	if end.Idle.Status/100 == 3 || endsAtOtherGate(c, f) || isJudgedAnyway(c, f.pass, f.visit, end) && gateAt(end) == rules.BodyNotSeen {
		return faults
	}
	observation.URL.Path = nameOfHop(f.Hops[0], end)
	observation.URL.RedirectedFrom = f.visit.Target
	body := cmp.Or(gateAt(end), c.robotsBody(end.Idle))
	observation.Response = rules.Response{Status: end.Idle.Status, Cause: rules.CauseOther, Body: body, Gate: c.gateOf(f, body)}
	observation.Edit = endRedirect
	return append(faults, judgeRedirect(c, f.Hops[len(f.Hops)-2].Idle, observation)...)
}

func judgeLoop(c *Crawled, f fetch, observation *rules.Observation) []Fault {
	observation.Response = rules.Response{Status: f.End().Idle.Status, Loops: true, Cause: rules.CauseOther}
	// Whichever server the loop is entered from, it is one finding.
	first := slices.MinFunc(f.Loop, func(a, b crawl.Hop) int {
		return cmp.Compare(a.Idle.At().Place(), b.Idle.At().Place())
	})
	return judgeRedirect(c, first.Idle, observation)
}

func judgeRedirect(c *Crawled, redirect *sim.Answer, observation *rules.Observation) []Fault {
	faults := JudgeAt(redirect.At(), observation)
	for i := range faults {
		faults[i].Explain(c.describeCause(redirect.At(), redirect, nil))
	}
	return faults
}

// isJudgedAnyway reports whether a hop's request is one that this check makes for its own sake.
func isJudgedAnyway(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, hop crawl.Hop) bool {
	if !hop.Site.Is(c.Site) {
		return hop.Request.Target == visit.Target && (c.options.Host == "" || visit.Kind == endpoint.Robots)
	}
	own := pass.Visit(hop.Request.Target)
	return own != nil && own.Kind == visit.Kind && (own.Kind == endpoint.Robots || own.Target == visit.Target)
}

// endsAtOtherGate reports whether every client is sent to another server, whose gate this check judges for its own sake.
func endsAtOtherGate(c *Crawled, f fetch) bool {
	first, end := f.Hops[0], f.End()
	isChecked := !end.Site.Is(c.Site) && (c.options.Host == "" || end.Request.Host == first.Request.Host)
	return isChecked && f.isRefused() && end.Idle.Tests != 0 && first.Idle.Tests == 0
}

// judgeLimitsOnTheWay judges the limits of the URLs that robots.txt redirects to, which fix does not patch.
func judgeLimitsOnTheWay(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, chain crawl.Chain) (faults []Fault) {
	for _, hop := range chain.Hops[1:] {
		for count, refusal := range hop.Refusable {
			if isJudgedAnyway(c, pass, visit, hop) {
				continue
			}
			observation := c.Observation(pass, visit)
			observation.URL.Path = nameOfHop(chain.Hops[0], hop)
			observation.URL.RedirectedFrom = visit.Target
			observation.Response = rules.Response{Status: refusal.Status, Cause: rules.CauseLimiter}
			observation.Limit = limitOf(count)
			observation.Limit.AfterRedirect = true
			observation.Edit = endRedirect
			c.findFiller(visit, count, observation.Limit)
			faults = append(faults, JudgeAt(chain.Hops[0].Idle.At(), observation)...)
		}
	}
	return faults
}

// nameOfHop is a hop's target, with its host if that is another than the first.
func nameOfHop(first, hop crawl.Hop) string {
	if hop.Request.Host == first.Request.Host {
		return hop.Request.Target
	}
	return hop.Request.Host + hop.Request.Target
}

func endRedirect(rules.Goal) message.Message {
	return message.New("Answer robots.txt without a redirect: with its rules as plain text, or with 404 if there are none.")
}
