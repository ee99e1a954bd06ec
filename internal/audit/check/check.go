// Package check finds what a web server's config tells search crawlers. It turns a model's answers into facts,
// has package rules judge them, and finds the line behind each fault.
package check

import (
	"cmp"
	"slices"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// Options adjust a check.
type Options struct {
	Host     string             // judge only the site of this host
	Crawlers []*crawler.Crawler // harm to other search crawlers is at most a warning
	Robots   *crawl.RobotsFile  // replaces each site's own robots.txt
	Ranges   *ranges.Library    // nil for the built-in lists
	Patch    *Patch             // if set, each crawl round is also played after it
}

// A Patch is a config before and after a fix.
type Patch struct{ Before, After sim.Model }

// DefaultCrawlerIDs names the search engines whose harm is an error, unless the user chooses others.
var DefaultCrawlerIDs = []string{"googlebot", "bingbot", "baiduspider"}

// DefaultCrawlers returns the engines that DefaultCrawlerIDs names.
func DefaultCrawlers() []*crawler.Crawler {
	return slices.DeleteFunc(slices.Clone(crawler.SearchEngines()), func(engine *crawler.Crawler) bool {
		return !slices.Contains(DefaultCrawlerIDs, engine.ID())
	})
}

// A reading is the check of one way to read the input: one main file, in one rendering if it is a template.
type reading struct {
	found, harmless rules.Collector
	checked         Checked
	notices         []string
	start           rules.Place
	files           []*source.File
}

func checkOne(router *sim.Router, options Options) *reading {
	config, sites := router.Config(), router.Sites()
	if options.Host != "" {
		sites = crawl.SitesFor(router, options.Host)
	}
	hasOtherName := func(site *sim.Site) bool { return site.Name != sites[0].Name }
	c := &checker{
		router:       router,
		config:       config,
		inspector:    inspectorOf(router.Model),
		options:      options,
		population:   crawl.NewPopulation(router.Model, options.Crawlers, options.Ranges),
		severalSites: options.Host == "" && slices.ContainsFunc(sites, hasOtherName),
	}
	c.silencer = newSilencer(config.Files, c.inspector.Rules())
	c.isEmbedded = map[string]bool{}
	for _, f := range config.Files {
		c.isEmbedded[f.Path] = f.IsEmbedded
	}
	reports := c.checkSites(sites)
	result := &reading{notices: slices.Clone(config.Notices), checked: c.summarise(sites, reports), files: slices.Clip(config.Files)}
	result.start = rules.Place{File: config.Name, Line: 1, Column: 1}
	if len(config.Files) > 0 {
		result.start.File = config.Files[0].Path
	}

	all := c.newReport()
	for i, site := range sites {
		switch {
		case site.Shadowed:
			hidden := c.newReport()
			hidden.AddProblems(site.Hidden...)
			all.addSite(site, hidden)
			result.notices = append(result.notices,
				message.Sprintf("The server at %s was skipped, because other servers take all of its requests.", site.At.Place()))
		case reports[i] != nil:
			all.addSite(site, reports[i].Report)
			if reports[i].isBehindCDN {
				result.notices = rules.Union(result.notices, []string{
					message.Sprintf("%s admits only its CDN, so the crawlers were taken to come through that CDN.", site.Name),
				})
			}
		}
	}
	all.AddProblems(config.Problems...)
	c.inspector.InspectConfig(all)
	all.AddProblems(c.population.Doubts...)
	if len(result.checked.Sites) == 0 {
		all.AddProblems(sim.Problem{Reason: c.noSiteReason()})
	}
	for _, f := range all.found.Faults() {
		parts := describeParts(c.population, f, all.shares[f.Origin()])
		f.Explain(func() string { return parts })
	}
	result.found = all.found
	result.harmless = all.harmless
	result.notices = append(result.notices, c.silencer.notices(all.silenced, options.Host == "")...)
	result.checked.Silenced = len(all.silenced)
	result.checked.AddressesNotChecked = slices.DeleteFunc(result.checked.AddressesNotChecked, result.shutsOut)
	return result
}

func (r *reading) shutsOut(name string) bool {
	return slices.ContainsFunc(r.found.Faults(), func(f *rules.Fault) bool {
		isBlock := f.Rule == rules.CrawlerBlocked || f.Rule == rules.RobotsBlocked
		return isBlock && f.Severity == rules.Error && slices.Contains(f.Crawlers, crawler.Find(name))
	})
}

func (c *checker) noSiteReason() string {
	switch {
	case len(c.router.Sites()) == 0:
		return cmp.Or(c.config.NoSite, message.Sprintf("These files hold no site to check."))
	case c.options.Host != "":
		return message.Sprintf("No server has the name %s, and the default server only refuses or redirects.", c.options.Host)
	}
	return message.Sprintf("The only servers here are catch-alls that refuse or redirect, so there is no site to check.")
}

// A checker holds what the checks of all sites share.
type checker struct {
	router      *sim.Router
	config      *sim.Config
	inspector   Inspector
	options     Options
	population  *crawl.Population
	silencer    *silencer
	isEmbedded  map[string]bool // the YAML files that hold a part of the config
	namedAgents sync.Map        // whether the config names a user agent, by its name
	// severalSites is set if the sites that are checked have more than one name.
	severalSites bool
}

func (c *checker) summarise(sites []*sim.Site, reports []*checkedSite) Checked {
	checked := Checked{Config: c.config.Name, Servers: []string{c.config.Server.String()}, Files: len(c.config.Files)}
	if c.config.NotSeen != "" {
		checked.Fragment = true
		checked.NotSeen = []string{c.config.NotSeen}
	}
	checked.Sites = []string{} // never null in JSON
	checked.Unnamed = map[string]*rules.Place{}
	isUnread := map[string]bool{}
	isEnforced := map[sim.Line]bool{}
	isPublic := map[string]bool{} // a name may have several servers
	for i, report := range reports {
		if report == nil {
			continue
		}
		name := sites[i].Name
		if _, isListed := isPublic[name]; !isListed {
			checked.Sites = append(checked.Sites, name)
		}
		if sites[i].CatchAll {
			checked.Unnamed[name] = new(sites[i].At.Locate())
		}
		isPublic[name] = isPublic[name] || !report.isPrivate
		checked.Paths += report.paths
		for _, limit := range report.limits {
			isEnforced[limit.At] = isEnforced[limit.At] || !slices.Contains(sites[i].DryRuns, limit)
		}
		isUnread[name] = isUnread[name] || !report.readRobots && len(report.limits) > 0
	}
	checked.Private = slices.DeleteFunc(slices.Clone(checked.Sites), func(name string) bool { return isPublic[name] })
	checked.RobotsUnread = slices.DeleteFunc(slices.Clone(checked.Sites), func(name string) bool { return !isUnread[name] })
	for limit, isEnforced := range isEnforced {
		checked.limits = append(checked.limits, limit.Locate())
		if !isEnforced {
			checked.dryRuns = append(checked.dryRuns, limit.Locate())
		}
	}
	for _, f := range c.config.Files {
		checked.files = append(checked.files, f.Path)
	}
	checked.Limits = len(checked.limits)
	checked.DryRuns = len(checked.dryRuns)
	for _, engine := range c.options.Crawlers {
		checked.Crawlers = append(checked.Crawlers, engine.Name)
		if slices.Contains(c.population.Unplaced, engine) {
			checked.AddressesNotChecked = append(checked.AddressesNotChecked, engine.Name)
		}
	}
	return checked
}

// checkSites returns a report for each site, or nil for a server that is no site.
func (c *checker) checkSites(sites []*sim.Site) []*checkedSite {
	// Sites share zones, so one site's pages can get another's robots.txt refused.
	allTraffic := crawl.Traffic{}
	reports := c.checkEachAlone(sites, allTraffic)
	dependsOnOthers := func(report *checkedSite) bool { return report != nil && len(report.notRefused) > 0 }
	if c.options.Host != "" && slices.ContainsFunc(reports, dependsOnOthers) {
		c.checkEachAlone(c.router.Sites(), allTraffic)
	}
	isRefused := func(file countedFile) bool {
		_, refused := allTraffic.Refuses(file.probe, file.count)
		return refused
	}
	crawl.Each(c.router, c.crawlOptions(), len(sites), func(crawler *crawl.Simulator, i int) {
		if reports[i] != nil && slices.ContainsFunc(reports[i].notRefused, isRefused) {
			reports[i] = checkSite(c, crawler, sites[i], allTraffic)
		}
	})
	return reports
}

// checkEachAlone checks each site by its own traffic, and adds that to the total.
func (c *checker) checkEachAlone(sites []*sim.Site, total crawl.Traffic) []*checkedSite {
	reports := make([]*checkedSite, len(sites))
	crawl.Each(c.router, c.crawlOptions(), len(sites), func(crawler *crawl.Simulator, i int) {
		if !sites[i].Shadowed {
			reports[i] = checkSite(c, crawler, sites[i], nil)
		}
	})
	for _, report := range reports {
		if report != nil {
			total.Add(report.traffic)
			report.traffic = nil
		}
	}
	return reports
}

func (c *checker) crawlOptions() crawl.Options {
	return crawl.Options{FollowRedirects: true, Robots: c.options.Robots, Population: c.population}
}
