package check

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// observePage asks whether a crawler gets the page itself. If it does not, the rules weigh what it got, and why.
func observePage(c *Crawled, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) []Fault {
	isServedSection := !visit.IsGeneral() && o.Idle.Status/100 == 2
	if !visit.IsPage() || visit.Private || isServedSection || len(pass.Engines()) == 0 || dependsOnOwnFile(visit, o) {
		return nil
	}
	engines := c.unwantedlyBlocked(pass, visit, o)
	if len(engines) == 0 {
		return nil
	}
	return inEveryFetch(fetchesOf(pass, visit, o), func(f fetch) []Fault {
		observation := c.Observation(pass, visit)
		observation.Crawler = engines[0]
		return judgePage(c, f, observation)
	})
}

func judgePage(c *Crawled, f fetch, observation *rules.Observation) []Fault {
	if f.Loop != nil {
		return judgeLoop(c, f, observation)
	}
	end := f.End()
	if end.Idle.By == sim.ByNoRoute {
		return nil
	}
	if !end.Site.Is(c.Site) && isJudgedAnyway(c, f.pass, f.visit, end) || endsAtOtherGate(c, f) {
		return nil
	}
	if f.lacksFile() && end.Idle.Status == http.StatusNotFound && !f.isRefused() { // no crawler misses a page that does not exist
		return nil
	}
	observation.Response = rules.Response{Status: end.Idle.Status, Cause: rules.CauseOther, Body: c.standInOf(f)}
	response := &observation.Response
	noIndexAt := c.noIndexOnEveryPage(f, observation.OtherEngine)
	response.NoIndex = noIndexAt != nil
	if response.Body == rules.BodyNotSeen && !f.fails() {
		faults := JudgeAt(noIndexAt, observation)
		for i := range faults {
			faults[i].AppliesTo = func(o *crawl.Outcome) bool { return !o.Idle.IsFailure() }
		}
		return faults
	}

	response.Gate = c.gateOf(f, response.Body)
	if f.visit.IsGeneral() && response.Body == rules.BodyNotSeen && !response.Gate.SparesVisitors &&
		(response.Gate.Tests == 0 || response.Gate.Lock != rules.NoLock) {
		observation.URL.PartOfSite = slices.ContainsFunc(slices.Concat(f.beside("/"), f.beside(crawl.SomePage)), c.getsPage)
	}
	if end.Request.Target != f.visit.Target {
		observation.URL.Path = nameOfHop(f.Hops[0], end)
		observation.URL.RedirectedFrom = f.visit.Target
	}
	hop := c.decidingHop(f)
	if hop.Idle.IsFailure() && hop.Site.Is(c.Site) {
		observation.Edit = c.edit(hop.Request, hop.Idle, nil, observation.URL)
	}
	faults := JudgeAt(nil, observation)
	for i := range faults {
		at := c.lineBehind(hop)
		faults[i].At = at
		faults[i].Explain(c.describeCause(at, hop.Idle, hop.Idle))
	}
	return faults
}

// getsPage reports whether a fetch shows that the site has pages.
// A file that is only assumed shows nothing, on a site that refuses every URL for which it has no file.
func (c *Crawled) getsPage(f fetch) bool {
	isRefused := func(other fetch) bool {
		end := other.End().Idle
		return other.lacksFile() && other.isRefused() && end.Status != http.StatusNotFound && end.Status != http.StatusGone
	}
	if f.End().Idle.Source == sim.File && slices.ContainsFunc(f.beside(f.visit.Target), isRefused) {
		return false
	}
	return !f.fails() && c.standInOf(f) == rules.BodyNotSeen
}

// decidingHop returns the request at which a page that was not served went wrong.
func (c *Crawled) decidingHop(f fetch) crawl.Hop {
	hop, _ := f.testedAt()
	if hop.Request.Target == f.End().Request.Target {
		return f.End()
	}
	return hop
}

// lineBehind returns the line that refused or redirected a request, or that chose the page which it got.
func (c *Crawled) lineBehind(hop crawl.Hop) sim.Line {
	if answer := hop.Idle; answer.FailedAt != nil || answer.Cause != nil || answer.IsFailure() {
		return answer.At()
	}
	return cmp.Or(c.lastRedirect(hop), hop.Idle.At())
}
