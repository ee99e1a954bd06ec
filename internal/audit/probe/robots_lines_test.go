package probe_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRobotsThatDisallowsTheSiteOrItsSitemap(t *testing.T) {
	type site struct{ robots, want, says string }
	together(t, map[string]site{
		"the whole site": {"User-agent: *\nDisallow: /", "robots-disallows", "the whole site for Googlebot"},
		"two causes": {
			"User-agent: *\nDisallow: /\nUser-agent: bingbot\nDisallow: /maps/\nSitemap: http://HOST/maps/all.xml",
			"robots-disallows", "the sitemap /maps/all.xml, but disallows it for bingbot",
		},
		"a script": {"User-agent: *\nDisallow: /js/", "robots-hides-content", "covers /js/app.js"},
		"the sitemap's URL": {
			"User-agent: *\nDisallow: /docs/\nSitemap: http://HOST/all.xml", "robots-hides-content", "covers /docs/a",
		},
		"another host's sitemap": {robots: "User-agent: *\nDisallow: /maps/\nSitemap: http://cdn.invalid/maps/all.xml"},
		"not a chosen engine":    {robots: "User-agent: Yandex\nDisallow: /"},
	}, func(t *testing.T, s site) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/robots.txt":
				_, _ = io.WriteString(w, strings.ReplaceAll(s.robots, "HOST", r.Host))
			case "/":
				_, _ = io.WriteString(w, "<html><title>Tea</title><script src=js/app.js></script><p>Steam the leaves.")
			case "/all.xml":
				_, _ = io.WriteString(w, "<urlset><url><loc>http://"+r.Host+"/docs/a</loc></url></urlset>")
			default:
				http.NotFound(w, r)
			}
		}))
		defer server.Close()
		options := owned(server.URL)
		options.Owned = false
		o := run(t, options).says(s.says)
		if got := ruleNames(o.Findings); got != s.want {
			t.Errorf("found %q, want %q\n%s", got, s.want, o)
		}
	})
}
