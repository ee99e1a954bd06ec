package nginx_test

import (
	"slices"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

func TestLenientKeysInRobots(t *testing.T) {
	const text = "\xef\xbbUser-agent: *\nCrawl-delay: 5\nSitemaps: https://example.com/maps/all.txt\n"
	result := runWith(t, site(zone, "location /maps/ { "+limit+app+" }"), map[string]string{"html/robots.txt": text}, check.Options{})
	only(t, result, rules.CrawlDelayIgnored, rules.Note)
	if f := only(t, result, rules.CrawlerFileLimited, rules.Warning); !slices.Contains(f.Paths, "/maps/all.txt") {
		t.Errorf("got %v, want the declared sitemap", f.Paths)
	}
}

func TestDisallowPointsAtItsLine(t *testing.T) {
	const text = "User-agent: bingbot\nAllow: /\n\nUser-agent: *\nDisallow: / # staging\n"
	options := check.Options{Crawlers: engines(t, "googlebot", "bingbot", "baiduspider")}
	result := runWith(t, site("", ""), map[string]string{"html/robots.txt": text}, options)
	f := only(t, result, rules.RobotsDisallows, rules.Error)
	if f.Line != 5 || f.Source != "Disallow: / # staging" || !slices.Equal(f.Crawlers, []string{"Googlebot", "Baiduspider"}) {
		t.Errorf("got line %d, %q, for %v", f.Line, f.Source, f.Crawlers)
	}
}

func TestRobotsHidesContentOfTheDocumentRoot(t *testing.T) {
	files := map[string]string{
		"html/robots.txt": "User-agent: *\nDisallow: /_next/\nDisallow: /docs/\nDisallow: /lib/\nSitemap: http://example.com/all.xml\n",
		"html/index.html": `<link rel="stylesheet" href="/_next/app.css"><script src="//cdn.example.net/lib/a.js"></script>`,
		"html/all.xml":    `<sitemapindex><sitemap><loc>http://example.com/pages.xml</loc></sitemap></sitemapindex>`,
		"html/pages.xml":  `<urlset><url><loc>http://example.com/</loc></url><url><loc>https://www.example.com/docs/a</loc></url></urlset>`,
	}
	result := runWith(t, site("", ""), files, check.Options{})
	found := findingsOf(result, rules.RobotsHidesContent)
	if len(found) != 2 || found[0].Line != 2 || found[1].Line != 3 {
		t.Fatalf("want lines 2 and 3, got:%s", summary(result))
	}
	mustSay(t, found[0].Message, "/_next/app.css")
	mustSay(t, found[1].Message, "/pages.xml lists")
}
