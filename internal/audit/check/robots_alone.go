package check

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// checkRobotsAlone judges the lines of a robots.txt that comes without a config.
func checkRobotsAlone(file *crawl.RobotsFile, options Options) *reading {
	r := newReading(file.Path)
	r.notices = []string{message.Sprintf("Only the lines of %s were judged. To see whether crawlers get that file, "+
		"check the server's config, or run probe.", file.Path)}
	if strings.Contains(file.Text, "\x00") || httpsigns.IsPageInPlaceOfRobots("", []byte(file.Text)) {
		r.found.AddUnknown(rules.Unknown{Place: r.start,
			Reason: message.Sprintf("The file %s is HTML, UTF-16 or binary. A robots.txt must be plain text in UTF-8.", file.Path)})
	}
	var sitemaps []string
	for _, sitemap := range file.Sitemaps {
		if options.Host == "" || sitemap.Host == "" || strings.EqualFold(sitemap.Hostname(), options.Host) {
			sitemaps = append(sitemaps, sitemap.RequestURI())
		}
	}
	for _, engine := range options.Crawlers {
		r.checked.Crawlers = append(r.checked.Crawlers, engine.Name)
	}
	for _, engine := range rules.Union(slices.Clone(options.Crawlers), crawler.MainEngines()) {
		scene := rules.Scene{Crawler: engine, OtherEngine: !slices.Contains(options.Crawlers, engine), Site: rules.SiteAt(options.Host)}
		for _, f := range judgeRobotsLines(file, &rules.Robots{Scene: scene, Sitemaps: sitemaps}) {
			r.found.Add(f.Fault)
		}
	}
	return r
}
