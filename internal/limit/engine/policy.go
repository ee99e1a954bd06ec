package engine

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// A Policy is a Config made ready for use. It is safe for concurrent use, and its decisions never change.
type Policy struct {
	top         *site
	hosts       HostMap[*site]
	secrets     []string // the names of the headers that exempt a request on any host
	routes      []*route
	allow       ranges.Set
	files       []*url.URL
	assetPaths  []pathPattern
	status      int
	maintenance bool
	dryRun      bool
}

// Compile checks settings. Its error is a *KeyError.
func Compile(s *Config) (*Policy, error) {
	var problems Problems
	p := &Policy{
		status:      problems.status("refusal.status", s.Refusal.Status, http.StatusTooManyRequests),
		maintenance: s.Maintenance,
		dryRun:      s.DryRun,
	}
	p.compileSites(s, &problems)
	p.routes = compileRoutes(s.Routes, &problems)
	allowed, err := ranges.ParsePrefixes(s.Allow)
	problems.Check("allow", err)
	p.allow = ranges.NewSet(allowed)
	for i, target := range s.CrawlerFiles {
		file, err := url.ParseRequestURI(target)
		problems.Require(
			fmt.Sprint("crawler_files.", i),
			err == nil && target[0] == '/',
			fmt.Sprintf("%q is not a path that starts with a slash", target),
		)
		p.files = append(p.files, file)
	}
	for i, path := range s.AssetPaths {
		p.assetPaths = append(p.assetPaths, compilePath(fmt.Sprint("asset_paths.", i), path, &problems))
		problems.Require(fmt.Sprint("asset_paths.", i), !p.assetPaths[i].isEverything(), "this would make every page an asset")
	}
	return p, problems.Err
}

func (p *Problems) status(key string, status, otherwise int) int {
	if status != 0 && status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable {
		p.Check(key, errtext.Errorf("a refusal is 429 or 503, not %d. %s", status, whyNotStatus(status)))
	}
	return cmp.Or(status, otherwise)
}

// whyNotStatus is short, and does not come from package rules, because the middleware must not link that.
func whyNotStatus(status int) string {
	switch {
	case status < 200 || status > 599:
		return errtext.Sprintf("It is no HTTP status.")
	case status == 444:
		return errtext.Sprintf("Google rates a network error worse than either, and removes the URL within days.")
	case status < 400:
		return errtext.Sprintf("Google would take it for the page or for a redirect, and would not slow down.")
	case status < 500:
		return errtext.Sprintf("Google would remove the URL from the index, and would not slow down.")
	}
	return errtext.Sprintf("Google supports Retry-After only on those two.")
}

// Kind says what a request asks for. The path is cleaned, and the query is as it was sent.
func (p *Policy) Kind(method, path, query string) endpoint.Kind {
	kind := endpoint.Of(method, path, query)
	if kind == endpoint.Robots || !endpoint.IsRead(method) {
		return kind
	}
	if p.listsFile(path, query) {
		return endpoint.CrawlerFile
	}
	if kind == endpoint.Page && p.listsAsset(path) {
		return endpoint.Asset
	}
	return kind
}

// Lists reports whether the settings name a URL as a crawler file or an asset.
func (p *Policy) Lists(path, query string) bool {
	return p.listsFile(path, query) || p.listsAsset(path)
}

func (p *Policy) listsFile(path, query string) bool {
	return slices.ContainsFunc(p.files, func(file *url.URL) bool { return file.Path == path && file.RawQuery == query })
}

func (p *Policy) listsAsset(path string) bool {
	return slices.ContainsFunc(p.assetPaths, func(pattern pathPattern) bool { return pattern.matches(path) })
}

// ReadsCookies reports whether a budget is that of a route with unless_cookie.
func (p *Policy) ReadsCookies(b *budget.Budget) bool {
	return slices.ContainsFunc(p.routes, func(c *route) bool { return c.budget == b && c.unlessCookie != nil })
}

// InMaintenance reports whether everything but robots.txt is refused.
func (p *Policy) InMaintenance() bool { return p.maintenance && !p.dryRun }
