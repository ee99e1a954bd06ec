package probe

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/links"
)

// A sighting is an observation, with where it was made.
type sighting struct {
	rules.Observation
	// group keeps its faults apart from those of other sightings. Within a group, a rule has one finding.
	group string
	// These are added to the finding.
	note     message.Message
	paths    []string
	crawlers []string
	round    *rules.Round
}

// judge hands each observation to the rules, and merges like faults.
func judge(sightings []sighting) (findings []rules.Finding, unproven unknowns) {
	type key struct {
		rule       *rules.Rule
		group      string
		robotsLine int
	}
	findings = []rules.Finding{}
	indexOf := map[key]int{}
	for _, s := range sightings {
		s.Source = rules.FromProbe
		for _, fault := range rules.Judge(&s.Observation) {
			cause := key{fault.Rule, s.group, fault.InRobots.Line}
			if i, ok := indexOf[cause]; ok {
				first := &findings[i]
				for _, name := range s.crawlers {
					if !slices.Contains(first.Crawlers, name) {
						first.Crawlers = append(first.Crawlers, name)
					}
				}
				if len(first.Paths) > 0 { // a finding without paths is about the whole site
					first.Paths = append(first.Paths, s.paths...)
				}
				continue
			}
			if s.note != nil {
				fault.Explain(s.note)
			}
			if fault.Unproven != nil {
				unproven.add(fault.Rule, fault.Unproven())
			}
			finding := fault.Finding()
			finding.Paths = slices.Clone(s.paths)
			finding.Crawlers = slices.Clone(s.crawlers)
			finding.Round = s.round
			indexOf[cause] = len(findings)
			findings = append(findings, finding)
		}
	}
	slices.SortStableFunc(findings, rules.Compare)
	return findings, unproven
}

// observedURL gives a file, or the page if f is nil, in the terms of package rules.
func (b *baseline) observedURL(f *file) rules.URL {
	if f == nil {
		return rules.URL{Path: b.page.RequestURI(), Kind: endpoint.Page, Private: endpoint.IsPrivate(b.page.Path)}
	}
	return f.observed()
}

// observeIdle covers what was served while the site was idle, and the rules in robots.txt.
func observeIdle(idle baseline, chosen []*crawler.Crawler) (sightings []sighting) {
	for _, v := range idle.visits {
		if v.certain && v.isServed() {
			o := rules.Observation{URL: idle.observedURL(v.file), Response: v.observed(rules.CauseOther)}
			sightings = append(sightings, sighting{Observation: o})
		}
	}
	if idle.robots == nil {
		return sightings
	}
	about := append([]rules.Observation{{Sitemaps: idle.ownSitemaps()}}, idle.links()...)
	for _, engine := range crawler.MainEngines() {
		for _, o := range about {
			o.Site = rules.SiteAt(idle.host)
			o.Crawler = engine
			o.OtherEngine = !slices.Contains(chosen, engine)
			o.Robots = idle.robots
			sightings = append(sightings, sighting{Observation: o, crawlers: []string{engine.Name}})
		}
	}
	return sightings
}

// links returns what the page loads, and what each sitemap that was fetched lists.
func (b *baseline) links() (found []rules.Observation) {
	isOwnHost := func(host string) bool {
		return strings.EqualFold(host, b.host) || strings.EqualFold(host, b.page.Hostname())
	}
	for _, f := range b.pageAndFiles() {
		v := b.visited(f, crawler.Browser)
		if v == nil || !v.isServed() {
			continue
		}
		named := slices.Concat(links.InSitemap(v.body))
		if f == nil {
			named = links.Resources(v.body)
		}
		found = append(found, rules.Observation{URL: b.observedURL(f), Links: links.OnSite(v.url.Path, named, isOwnHost)})
	}
	return found
}

// observeBlocks covers who is shut out of the page or robots.txt. A block that only a crawler's
// user agent meets is an unknown, since the probe does not come from that crawler's addresses.
func observeBlocks(idle baseline, crawlers []*crawler.Crawler) (sightings []sighting, unknown unknowns) {
	for _, f := range idle.pageAndFiles() {
		if f != nil && !f.isRobots {
			continue
		}
		visits := idle.lastVisits(f, crawlers)
		failed := slices.DeleteFunc(slices.Clone(visits), func(v *visit) bool {
			return f == nil && v.isSuccess() || f != nil && !v.failsAsFile()
		})
		switch {
		case len(failed) == 0:
		case failed[0].agent != crawler.Browser:
			reportCrawlerBlock(&unknown, idle.pathOf(f), failed)
		case f == nil: // the idle stage has reported it
		case len(failed) == 1 && len(visits) > 1: // the crawlers get the file
		case failed[0].status == rules.NoAnswer && !idle.usual.isSuccess(): // nothing answers, and the cause may lie at this end
		default:
			sightings = append(sightings, observeRobotsFailure(idle, failed[0]))
		}
	}
	return sightings, unknown
}

func reportCrawlerBlock(unknown *unknowns, path string, failed []*visit) {
	atStake := rules.CrawlerBlocked
	if failed[0].file != nil {
		atStake = rules.RobotsBlocked
	}
	var names []string
	for _, v := range failed {
		names = append(names, v.agent.Name)
	}
	block := message.Sprintf("%s gets %s only under the user agent of %s.", path, failed[0].describe(), message.Alternatives(names))
	unknown.add(atStake, message.Join(block,
		message.Sprintf("A firewall is right to block a fake crawler. "+
			"The access log and Search Console's Crawl Stats show what the real crawler gets.")))
}

func observeRobotsFailure(idle baseline, v *visit) sighting {
	cause := rules.CauseOther
	if idle.usual.isRefusalLike() && v.isRefusalLike() { // no page got through to show that a limiter had room
		cause = rules.CauseUnknown
	}
	s := sighting{group: v.file.path(), paths: []string{v.file.path()}}
	s.URL = v.file.observed()
	s.Response = v.observed(cause)
	s.Response.Doubt = idle.doubtAboutLoop(v.call)
	if v.dialErr != nil {
		s.note = func() string { return message.Sprintf("The connection failed with this error: %s.", v.dialErr.Error()) }
	}
	return s
}

func observeQueue(queue *queueResult) sighting {
	s := sighting{Observation: rules.Observation{Queue: &queue.Queue}}
	if queue.gaveUp {
		s.note = message.New("Some requests were never answered, so the wait can be longer.")
	}
	return s
}

// observeLimit covers the refusals, the cache that stores them, and the limit's size and key.
func observeLimit(e evidence, measured *Limit, round *rules.Round, crawlers []*crawler.Crawler) (sightings []sighting) {
	refusal := e.load.limit.refusal
	page := e.idle.observedURL(nil)
	sparesCrawlers := !slices.ContainsFunc(crawlers, func(c *crawler.Crawler) bool { return !slices.Contains(e.keys.spared, c) })
	add := func(s sighting) {
		s.OtherEngine = sparesCrawlers
		sightings = append(sightings, s)
	}

	// A refusal that was stored comes before one that only may be, and the page's before the files'.
	if e.cache.storesRefusals() {
		cache := &rules.Cache{Status: refusal.status, Evidence: message.Sprintf("A refused URL stayed refused while new URLs got through.")}
		if e.cache.hitHeader != "" {
			cache.Evidence = message.Sprintf(`The header "%s" shows this.`, e.cache.hitHeader)
		}
		add(sighting{Observation: rules.Observation{URL: page, Cache: cache}})
	}
	add(sighting{Observation: rules.Observation{URL: page, Response: refusal.observed(rules.CauseLimiter)}})
	for _, s := range observeLimitedFiles(e.idle, e.round.limited, round) {
		add(s)
	}
	if !sparesCrawlers {
		limit := &rules.Limit{Rate: measured.Rate(), Burst: measured.Burst, Estimate: true, RateIsCeiling: measured.RateIsCeiling}
		add(sighting{Observation: rules.Observation{URL: page, Limit: limit}})
	}
	for _, key := range e.keys.forged {
		add(sighting{Observation: rules.Observation{URL: page, Key: &key}, group: key.ChosenBy})
	}
	return sightings
}

func observeLimitedFiles(idle baseline, limited []visit, round *rules.Round) []sighting {
	// A strict limiter may have left no way to see which of the usual files the site has.
	// Those are named only if no file that is known to exist was refused.
	var known, guessed []sighting
	knowsOtherFile := false
	for _, v := range limited {
		f := v.file
		s := sighting{paths: []string{f.path()}}
		s.URL = f.observed()
		s.Response = v.observed(rules.CauseLimiter)
		switch {
		case f.isRobots:
			s.round = round
			known = append(known, s)
		case f.declared || idle.visited(f, crawler.Browser) != nil:
			knowsOtherFile = true
			known = append(known, s)
		default:
			s.URL.MayNotExist = true
			guessed = append(guessed, s)
		}
	}
	if knowsOtherFile {
		for i := range guessed {
			guessed[i].paths = nil
		}
	}
	return slices.Concat(known, guessed)
}
