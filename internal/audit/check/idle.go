package check

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// observeIdle judges what a client gets when no limiter refuses it.
func observeIdle(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) []Fault {
	observation := c.Observation(pass, visit)
	if observation.Crawler != nil {
		engines := c.unwantedlyBlocked(pass, visit, o)
		if len(engines) == 0 {
			return nil
		}
		observation.Crawler = engines[0]
	}
	observation.Response = rules.Response{Status: o.Idle.Status, Header: o.Idle.Header, Cause: rules.CauseOther}
	var faults []Fault
	if observation.Crawler != nil && visit.Kind == endpoint.Robots {
		faults = judgeRobots(c, firstRequest(pass, visit, o), observation)
	} else {
		faults = judgeServed(c, observation, pass.Request(visit.Probe), o.Idle)
	}
	if len(faults) > 0 || o.ServedAgain == nil {
		return faults
	}

	// The status and the body are those of the idle answer, but the headers may differ.
	again := c.Observation(pass, visit)
	again.Response = rules.Response{Status: o.ServedAgain.Status, Header: o.ServedAgain.Header, Cause: rules.CauseOther, AskedAgain: true}
	return judgeServed(c, again, pass.Request(visit.Probe), o.ServedAgain)
}

// judgeServed judges an answer that is no refusal, and finds the line behind each fault.
func judgeServed(c *Crawled, observation *rules.Observation, request *sim.Request, answer *sim.Answer) (faults []Fault) {
	at := answer.At()
	if answer.IsFailure() {
		observation.Edit = c.edit(request, answer, nil, observation.URL)
	}
	for _, f := range JudgeAt(at, observation) {
		switch {
		case headerProblem(answer, f.Header) != nil:
			continue
		case f.Header != "":
			f.At = headerSource(answer, f.Header)
			f.AppliesTo = isSuccess
		case answer.IsFailure():
			f.Explain(c.describeCause(at, answer, nil))
		}
		faults = append(faults, f)
	}
	return faults
}

// describeCause says what the line behind an answer does not show. page is the answer again, if it is to a request for a page.
func (c *Crawled) describeCause(at sim.Line, answer, page *sim.Answer) message.Message {
	return func() string { return message.Join(c.own.DescribeCause(at, page), answer.Why.String()) }
}
