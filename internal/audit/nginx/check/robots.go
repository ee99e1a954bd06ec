package check

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
	"github.com/crawlbrake/crawlbrake/internal/web/links"
)

// observeRobotsFile judges the lines of the site's robots.txt, for each search crawler.
func (c *siteChecker) observeRobotsFile(pass *crawl.Pass) {
	file := pass.Robots
	if file == nil {
		return
	}
	about := []rules.Observation{{Sitemaps: c.crawler.Sitemaps(pass)}}
	if c.concernsChosen(pass) {
		about = append(about, c.linksOf(pass)...)
	}
	for _, engine := range pass.Engines() {
		for _, observation := range about {
			observation.Site = c.siteOf(pass)
			observation.Crawler = engine
			observation.OtherEngine = !slices.Contains(c.options.Crawlers, engine)
			observation.Robots = file.File
			for _, f := range judgeAt(file.Returned, &observation) {
				if f.at == nil {
					f.place = rules.Place{File: file.Path, Line: f.InRobots.Line, Column: 1, Source: f.InRobots.Source}
				}
				c.add(occurrence{fault: f, crawlers: []*crawler.Crawler{engine}})
			}
		}
	}
}

// maxSitemapsRead bounds the sitemaps whose URLs are read, with the children of an index.
const maxSitemapsRead = 20

// linksOf returns what the home page loads and what each sitemap lists, as far as the config and the files show them.
func (c *siteChecker) linksOf(pass *crawl.Pass) []rules.Observation {
	isOwnHost := func(host string) bool { return c.crawler.IsOwnHost(pass, host) }
	home := fetchesFor(pass, "/")[0].End()
	found := []rules.Observation{{URL: rules.URL{Path: pathOf(home)}}}
	if home.Server == c.site.Server {
		found[0].Links = links.OnSite(pathOf(home), links.Resources([]byte(c.pageText(home.Idle))), isOwnHost)
	}
	targets := union(c.crawler.Sitemaps(pass), []string{"/sitemap.xml"})
	for i := 0; i < min(len(targets), maxSitemapsRead); i++ {
		request := pass.Request(crawl.Probe{Target: targets[i], Kind: endpoint.CrawlerFile})
		answer := c.crawler.Session.Assuming(nil).Ask(c.site.Server, request, nil)
		pages, children := links.InSitemap([]byte(c.pageText(answer)))
		sitemap := rules.URL{Path: targets[i], Kind: endpoint.CrawlerFile}
		found = append(found, rules.Observation{URL: sitemap, Links: links.OnSite(targets[i], slices.Concat(pages, children), isOwnHost)})
		targets = union(targets, links.OnSite(targets[i], children[:min(len(children), maxSitemapsRead)], isOwnHost))
	}
	return found
}

// judgeRobots judges the first answer to a crawler's request for robots.txt.
func (c *siteChecker) judgeRobots(f fetch, observation *rules.Observation) []fault {
	response := observation.Response
	response.Body = c.robotsBody(f.End().Idle)
	if response.FailsAsFile() {
		response.Gate = c.gateOf(f, response.Body)
	}
	faults := c.judgeServed(observation, f.End().Idle)
	for i := range faults {
		if response.Body == rules.BodyHTML && faults[i].Header == "" {
			c.explainHTML(&faults[i], f.End())
		}
	}
	return faults
}

// robotsBody says what kind of body robots.txt has, as far as the config and the files show it.
func (c *siteChecker) robotsBody(answer *model.Answer) rules.Body {
	switch text := c.pageText(answer); {
	case answer.Status/100 != 2, text == "":
		return rules.BodyNotSeen
	case httpsigns.IsPageInPlaceOfRobots("", []byte(text)): // the model does not know the content type
		return rules.BodyHTML
	}
	return rules.BodyText
}

// explainHTML finds the line that sends a page in place of robots.txt.
func (c *siteChecker) explainHTML(f *fault, hop crawl.Hop) {
	answer := hop.Idle
	f.Remedy = f.Rule.Remedy
	if answer.Source != model.File {
		return
	}
	f.Explain(message.New("nginx sends the file %s.", answer.Content))
	if answer.URI == hop.Request.Target {
		return
	}
	f.at = cmp.Or(answer.ErrorPage, c.lastRedirect(hop), f.at)
	if f.at.Name() == "try_files" {
		f.Remedy = func() string {
			return withLines(message.Sprintf("Put a robots.txt in the document root. "+
				"If the site needs no rules, add this location, which answers 404:"), "location = /robots.txt { try_files $uri =404; }")
		}
	}
}

// lastRedirect traces a request, and returns the last try_files or rewrite on its way, or nil.
func (c *siteChecker) lastRedirect(hop crawl.Hop) *conf.Directive {
	session := c.crawler.Session
	session.Tracing = true
	answer := session.Assuming(hop.Assumed).Ask(hop.Server, hop.Request, nil)
	session.Tracing = false
	for _, step := range slices.Backward(answer.Steps) {
		if step.At != nil && (step.At.Name() == "try_files" || step.At.Name() == "rewrite") {
			return step.At
		}
	}
	return nil
}
