package check

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// A Crawled site is one, with the model's answers to all requests for it.
// Its methods say what those answers mean: which page a client got, and what kept it out. They report nothing.
type Crawled struct {
	*checker
	Simulator *crawl.Simulator
	Site      *sim.Site
	Passes    []*crawl.Pass
	own       SiteInspector
	// Traffic is what can fill the site's zones.
	Traffic crawl.Traffic
	// notRefused holds the crawler files that a zone counts, but that this traffic cannot get refused.
	notRefused []countedFile

	// These keep what is costly to work out.
	sites        map[*crawl.Pass]rules.Site // by the browser's pass
	fewAdmitted  map[sim.Line]bool          // by the line that stops the others
	texts        map[string]string          // by the file's path
	stopped      map[stop][]*crawler.Crawler
	guards       map[sim.Line]bool     // by the line that stops a crawler
	refusedFiles map[sim.Line][]string // by the line of a limit
}

type countedFile struct {
	probe crawl.Probe
	count sim.Count
}

// A checkedSite is what was found on one site, and what that covers.
type checkedSite struct {
	*Report
	limits      []*sim.Limit
	paths       int
	readRobots  bool
	isPrivate   bool
	isBehindCDN bool
	traffic     crawl.Traffic
	notRefused  []countedFile
}

// checkSite returns nil for a server that is no site. Without allTraffic, only the site's own traffic fills its zones.
func checkSite(all *checker, simulator *crawl.Simulator, site *sim.Site, allTraffic crawl.Traffic) *checkedSite {
	c := &Crawled{
		checker:      all,
		Simulator:    simulator,
		Site:         site,
		Passes:       simulator.Crawl(site),
		Traffic:      allTraffic,
		sites:        map[*crawl.Pass]rules.Site{},
		fewAdmitted:  map[sim.Line]bool{},
		texts:        map[string]string{},
		stopped:      map[stop][]*crawler.Crawler{},
		guards:       map[sim.Line]bool{},
		refusedFiles: map[sim.Line][]string{},
	}
	c.own = all.inspector.InspectSite(c)
	r := all.newReport()
	if isNoSite(c) {
		c.own.InspectNoSite(r)
		if len(r.found.Unknowns())+len(r.silenced) == 0 {
			return nil
		}
		return &checkedSite{Report: r}
	}
	if c.Traffic == nil {
		c.Traffic = crawl.TrafficOf(c.Passes)
	}
	judgeSite(r, c)
	checked := coverageOf(c)
	checked.Report = r
	// The faults' sentences keep the site alive, and need none of these.
	c.Passes = nil
	c.sites = nil
	c.texts = nil
	return checked
}

// An observer turns the model's answers into facts, has the shared rules judge them, and finds the line behind each fault.
var observers = []func(*Crawled, *crawl.Pass, *crawl.Visit, *crawl.Outcome) []Fault{
	observeIdle, observeRefusals, observeRobotsRedirects, observePage,
}

func judgeSite(r *Report, c *Crawled) {
	r.unloadable = c.Site.Unloadable
	for _, pass := range c.Passes {
		for _, visit := range pass.Visits {
			addUnknownsOf(r, c, visit)
			for _, observe := range observers {
				JudgeOutcomes(r, c, pass, visit, observe)
			}
		}
		r.Add(observeKeys(c, pass)...)
		r.Add(observeRobotsFile(c, pass)...)
	}
	c.own.Inspect(r)
	r.weighPossible()
}

func coverageOf(c *Crawled) *checkedSite {
	checked := &checkedSite{isPrivate: true, limits: c.Site.Limits, traffic: c.Traffic, notRefused: c.notRefused}
	for _, pass := range c.Passes {
		if c.Site.Limits == nil {
			checked.limits = rules.Union(checked.limits, limitsMet(pass))
		}
		checked.paths = max(checked.paths, len(pass.Visits))
		checked.readRobots = checked.readRobots || pass.Robots != nil
		checked.isPrivate = checked.isPrivate && c.siteOf(pass).IsPrivate()
		checked.isBehindCDN = checked.isBehindCDN || pass.IsThroughCDN()
	}
	return checked
}

func limitsMet(pass *crawl.Pass) (limits []*sim.Limit) {
	for _, o := range pass.Outcomes {
		for count := range o.Refusable {
			if !slices.Contains(limits, count.Limit) {
				limits = append(limits, count.Limit)
			}
		}
	}
	return limits
}

// Observation starts the observation of a visit: who asked, and for what.
func (c *Crawled) Observation(pass *crawl.Pass, visit *crawl.Visit) *rules.Observation {
	observation := new(rules.Observation)
	observation.Server = c.config.Server
	observation.OtherEngine = !c.concernsChosen(pass)
	observation.Site = c.siteOf(pass)
	observation.URL = rules.URL{
		Path:           visit.Target,
		Kind:           visit.Kind,
		RedirectedFrom: visit.Via,
		Private:        visit.Private,
		PartOfSite:     visit.IsPage() && !visit.IsGeneral(),
	}
	if len(pass.Engines()) > 0 && !visit.Lookalike { // no crawler asks for a look-alike
		observation.Crawler = pass.Clients[0]
	}
	return observation
}
