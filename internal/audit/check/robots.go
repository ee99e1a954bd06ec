package check

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
	"github.com/crawlbrake/crawlbrake/internal/web/links"
)

// observeRobotsFile judges the lines of the site's robots.txt, for each search crawler.
func observeRobotsFile(c *Crawled, pass *crawl.Pass) (faults []Fault) {
	file := pass.Robots
	if file == nil {
		return nil
	}
	about := []rules.Robots{{Sitemaps: c.Simulator.Sitemaps(pass)}}
	if c.concernsChosen(pass) {
		about = append(about, linksOf(c, pass)...)
	}
	for _, engine := range pass.Engines() {
		for _, fact := range about {
			fact.Server = c.config.Server
			fact.Site = c.siteOf(pass)
			fact.Crawler = engine
			fact.OtherEngine = !slices.Contains(c.options.Crawlers, engine)
			faults = append(faults, judgeRobotsLines(file, &fact)...)
		}
	}
	return faults
}

func judgeRobotsLines(file *crawl.RobotsFile, fact *rules.Robots) []Fault {
	fact.File = file.File
	faults := JudgeAt(file.Returned, fact)
	for _, f := range faults {
		f.Place = rules.Place{File: file.Path, Line: f.InRobots.Line, Column: 1, Source: f.InRobots.Source}
		f.Crawlers = []*crawler.Crawler{fact.Crawler}
	}
	return faults
}

// maxSitemapsRead bounds the sitemaps whose URLs are read, with the children of an index.
const maxSitemapsRead = 20

// linksOf returns what the home page loads and what each sitemap lists, as far as the config and the files show them.
func linksOf(c *Crawled, pass *crawl.Pass) []rules.Robots {
	isOwnHost := func(host string) bool { return c.Simulator.IsOwnHost(pass, host) }
	home := fetchesFor(pass, "/")[0].End()
	found := []rules.Robots{{Scene: rules.Scene{URL: rules.URL{Path: pathOf(home)}}}}
	if home.Site.Is(c.Site) {
		found[0].Links = links.OnSite(pathOf(home), links.Resources([]byte(c.pageText(home.Idle))), isOwnHost)
	}
	targets := rules.Union(c.Simulator.Sitemaps(pass), []string{"/sitemap.xml"})
	for i := 0; i < min(len(targets), maxSitemapsRead); i++ {
		request := pass.Request(crawl.Probe{Target: targets[i], Kind: endpoint.CrawlerFile})
		answer := c.Simulator.Ask(nil, c.Site, request)
		pages, children := links.InSitemap([]byte(c.pageText(answer)))
		sitemap := rules.Scene{URL: rules.URL{Path: targets[i], Kind: endpoint.CrawlerFile}}
		found = append(found, rules.Robots{Scene: sitemap, Links: links.OnSite(targets[i], slices.Concat(pages, children), isOwnHost)})
		targets = rules.Union(targets, links.OnSite(targets[i], children[:min(len(children), maxSitemapsRead)], isOwnHost))
	}
	return found
}

// judgeRobots judges the first answer to a crawler's request for robots.txt.
func judgeRobots(c *Crawled, f fetch, observation *rules.Observation) []Fault {
	response := &observation.Response
	response.Body = c.robotsBody(f.End().Idle)
	if response.FailsAsFile() {
		response.Gate = c.gateOf(f, response.Body)
	}
	if response.Body == rules.BodyHTML {
		return judgePageAsRobots(c, f.End(), observation)
	}
	return judgeServed(c, observation, f.End().Request, f.End().Idle)
}

// robotsBody says what kind of body robots.txt has, as far as the config and the files show it.
func (c *Crawled) robotsBody(answer *sim.Answer) rules.Body {
	switch text := c.pageText(answer); {
	case answer.Status/100 != 2, text == "":
		return rules.BodyNotSeen
	case httpsigns.IsPageInPlaceOfRobots("", []byte(text)): // the model does not know the content type
		return rules.BodyHTML
	}
	return rules.BodyText
}

// judgePageAsRobots finds the line that sends a page in place of robots.txt.
func judgePageAsRobots(c *Crawled, hop crawl.Hop, observation *rules.Observation) []Fault {
	answer := hop.Idle
	at := answer.At()
	if answer.Source == sim.File && answer.URI != hop.Request.Target {
		at = cmp.Or(answer.ErrorPage, c.lastRedirect(hop), at)
		moved := *answer
		moved.FailedAt = at
		observation.Edit = c.edit(hop.Request, &moved, nil, observation.URL)
	}
	faults := judgeServed(c, observation, hop.Request, answer)
	for i, f := range faults {
		if f.Header == "" && answer.Source == sim.File {
			faults[i].At = at
			f.Explain(message.New("%s sends the file %s.", c.config.Server.String(), answer.Content))
		}
	}
	return faults
}

// lastRedirect traces a request, and returns the last line on its way that can move it to another path, or nil.
func (c *Crawled) lastRedirect(hop crawl.Hop) sim.Line {
	request := *hop.Request
	request.Traced = true
	for _, step := range slices.Backward(c.Simulator.Ask(hop.Assumed, hop.Site, &request).Steps) {
		if step.Moves {
			return step.At
		}
	}
	return nil
}
