package check

import (
	"slices"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// usualFaults is about how many faults the usual limit_req recipe has on one site.
const usualFaults = 12

// A siteReport is what was found on one site.
type siteReport struct {
	occurrences []occurrence
	unknowns    []unknown
	harmless    []model.Problem // unknowns that cannot change a finding
	limits      []*conf.Directive
	paths       int
	readRobots  bool
	isPrivate   bool
	isBehindCDN bool

	traffic crawl.Traffic
	// notRefused holds the crawler files that a zone counts, but that this site's own traffic cannot get refused.
	notRefused []countedFile
}

type countedFile struct {
	probe crawl.Probe
	count model.Count
}

// A siteChecker turns the model's answers for one site into observations, and collects their faults.
type siteChecker struct {
	*checker
	*siteReport
	crawler *crawl.Simulator
	site    *crawl.Site
	passes  []*crawl.Pass
	// unloadable is set if nginx would not start on this site's config, so no error in it is certain.
	unloadable *model.Problem
	indexOf    map[causeKey]int // in occurrences
	// These keep what is costly to work out.
	sites       map[*crawl.Pass]rules.Site // by the browser's pass
	fewAdmitted map[*conf.Directive]bool   // by the line that stops the others
	texts       map[string]string          // by the file's path
	// possible holds the faults that depend on an unknown, until the certain ones are known.
	possible []possibleFault
	// ownsRetryAfter is hasOwnRetryAfter, worked out once.
	ownsRetryAfter func() bool
}

// checkSite returns nil for a server that is no site. Without allTraffic, only the site's own traffic fills its zones.
func (c *checker) checkSite(crawler *crawl.Simulator, site *crawl.Site, allTraffic crawl.Traffic) *siteReport {
	one := &siteChecker{
		checker:     c,
		siteReport:  &siteReport{traffic: allTraffic},
		crawler:     crawler,
		site:        site,
		passes:      crawler.Crawl(site),
		indexOf:     map[causeKey]int{},
		sites:       map[*crawl.Pass]rules.Site{},
		fewAdmitted: map[*conf.Directive]bool{},
		texts:       map[string]string{},
	}
	one.ownsRetryAfter = sync.OnceValue(one.hasOwnRetryAfter)
	if !one.isNoSite() {
		one.checkAll()
		// The faults' sentences keep the checker alive, and need none of these.
		one.passes = nil
		one.indexOf = nil
		one.sites = nil
		one.texts = nil
		return one.siteReport
	}
	if !one.answersAtOnce() {
		one.addMissingLines()
	}
	if len(one.unknowns) == 0 {
		return nil
	}
	return one.siteReport
}

func (c *siteChecker) checkAll() {
	for _, gap := range slices.Concat(c.config.HTTP.Gaps, c.site.Server.Gaps) {
		if gap.Kind == model.Misplaced && c.unloadable == nil {
			c.unloadable = &gap.Problem
		}
	}
	c.occurrences = make([]occurrence, 0, usualFaults)
	if c.traffic == nil {
		c.traffic = crawl.TrafficOf(c.passes)
	}
	c.isPrivate = !slices.ContainsFunc(c.passes, func(pass *crawl.Pass) bool { return !c.siteOf(pass).IsPrivate() })
	c.isBehindCDN = slices.ContainsFunc(c.passes, (*crawl.Pass).IsThroughCDN)
	for _, pass := range c.passes {
		c.checkPass(pass)
	}
	c.addMissingLines()
	for scope := range c.site.Server.All() {
		c.checkScope(scope)
	}
	c.weighPossibleFaults()
}

func (c *siteChecker) checkPass(pass *crawl.Pass) {
	c.paths = max(c.paths, len(pass.Visits))
	c.readRobots = c.readRobots || pass.Robots != nil
	for _, visit := range pass.Visits {
		c.checkVisit(pass, visit)
	}
	c.observeKeys(pass)
	c.observeLogging(pass)
	c.observeRobotsFile(pass)
	for _, own := range configRules {
		if own.inPass != nil {
			own.inPass(c, pass)
		}
	}
}

func (c *siteChecker) checkVisit(pass *crawl.Pass, visit *crawl.Visit) {
	c.addUnknownsOf(visit)
	c.judgeOutcomes(pass, visit, (*siteChecker).observeIdle)
	c.judgeOutcomes(pass, visit, (*siteChecker).observeRefusals)
	c.judgeOutcomes(pass, visit, (*siteChecker).observeSnippetRefusal)
	c.judgeOutcomes(pass, visit, (*siteChecker).observeUpstream)
	c.judgeOutcomes(pass, visit, (*siteChecker).observeRobotsRedirects)
	c.judgeOutcomes(pass, visit, (*siteChecker).observePage)
	for _, own := range configRules {
		if own.inOutcome != nil {
			c.judgeOutcomes(pass, visit, own.inOutcome)
		}
	}
}

// checkScope finds what needs no request to be seen.
func (c *siteChecker) checkScope(scope *model.Scope) {
	for limit := range scope.Limits() {
		if !slices.Contains(c.limits, limit.At) {
			c.limits = append(c.limits, limit.At)
		}
		c.observeQueue(scope, limit)
	}
	c.observeCache(scope)
	for _, own := range configRules {
		if own.inScope != nil {
			own.inScope(c, scope)
		}
	}
}

// observation starts the observation of a visit: who asked, and for what.
func (c *siteChecker) observation(pass *crawl.Pass, visit *crawl.Visit) *rules.Observation {
	observation := &rules.Observation{
		OtherEngine: !c.concernsChosen(pass),
		Site:        c.siteOf(pass),
		URL: rules.URL{
			Path:           visit.Target,
			Kind:           visit.Kind,
			RedirectedFrom: visit.Via,
			Private:        visit.Private,
			PartOfSite:     visit.IsPage() && !visit.IsGeneral(),
		},
	}
	if len(pass.Engines()) > 0 && !visit.Lookalike { // no crawler asks for a look-alike
		observation.Crawler = pass.Clients[0]
	}
	return observation
}

// report records faults that no unknown can change.
func (c *siteChecker) report(faults ...fault) {
	for _, f := range faults {
		c.add(occurrence{fault: f})
	}
}

func (c *siteChecker) add(o occurrence) {
	if c.unloadable != nil && o.Severity == rules.Error {
		f := o.fault
		c.addUnknown(unknown{Problem: *c.unloadable, atStake: f.atStake, severity: f.Severity})
		return
	}
	i, known := c.indexOf[o.key()]
	if !known {
		i = len(c.occurrences)
		c.indexOf[o.key()] = i
		c.occurrences = append(c.occurrences, occurrence{})
	}
	kept := &c.occurrences[i]
	crawlers := union(kept.crawlers, o.crawlers)
	share := kept.share.Union(o.share)
	paths := union(kept.paths, o.paths)
	if !known || o.outranks(kept) {
		*kept = o
		if o.playRound != nil {
			kept.round = o.playRound()
			kept.playRound = nil
		}
	}
	kept.crawlers = crawlers
	kept.share = share
	kept.paths = paths
}
