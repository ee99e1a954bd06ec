package crawl

import (
	"io"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
)

// MaxSitemaps is how many of one robots.txt's sitemaps are followed, apart
// from further ones with the usual names.
const MaxSitemaps = 200

// A RobotsFile is a site's robots.txt, and where it was found.
type RobotsFile struct {
	*robots.File
	Path     string   // empty if the text is in the config
	Returned sim.Line // the line that holds the text
}

// ReadRobots reads a robots.txt that the user named, as far as crawlers would.
func ReadRobots(path string) (*RobotsFile, error) {
	f, err := source.Disk{}.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	text, err := io.ReadAll(io.LimitReader(f, robots.MaxBytes))
	if err != nil {
		return nil, err
	}
	return &RobotsFile{File: robots.Parse(string(text)), Path: path}, nil
}

// findRobots takes what the server would send for robots.txt, or else the file in the root.
func (c *Simulator) findRobots(pass *Pass) *RobotsFile {
	if c.options.Robots != nil {
		return c.options.Robots
	}
	outcome := pass.Visits[len(pass.Visits)-1].Outcomes[0]
	answer := outcome.Idle
	isAssumed := func(a sim.Assumption) bool { return a.Claim == sim.FileClaim(answer.Content) }
	switch {
	case answer.Status == 200 && answer.Source == sim.Text:
		return &RobotsFile{File: robots.Parse(answer.Content), Returned: answer.Cause}
	case answer.Source == sim.File && slices.ContainsFunc(outcome.Assumed, isAssumed):
		return nil
	case answer.Status == 200 && answer.Source == sim.File:
		return c.readRobots(answer.Content)
	}
	if root := c.Session.DocumentRoot(pass.Site, &pass.base); root != "" {
		return c.readRobots(root + endpoint.RobotsPath)
	}
	return nil
}

func (c *Simulator) readRobots(path string) *RobotsFile {
	file, ok := c.robots[path]
	if !ok {
		// The report names the sites whose robots.txt was not read.
		if text, err := source.ReadStart(c.router.Config().FileSystem, path, robots.MaxBytes); err == nil {
			file = &RobotsFile{File: robots.Parse(text), Path: path}
		}
		c.robots[path] = file
	}
	return file
}

// Sitemaps returns the targets on this site that its robots.txt declares.
func (c *Simulator) Sitemaps(pass *Pass) (targets []string) {
	if pass.Robots == nil {
		return nil
	}
	for _, sitemap := range pass.Robots.Sitemaps {
		target := "/" + strings.TrimPrefix(escapeTarget(sitemap.RequestURI()), "/")
		switch {
		case len(targets) == MaxSitemaps:
			return targets
		case !c.options.EverySitemap && len(targets) > MaxSitemaps/10 && endpoint.Classify(target) != endpoint.Page:
		case target == "/" || target == endpoint.RobotsPath || strings.Contains(target, "/..") || slices.Contains(targets, target):
		case sitemap.Host == "" || c.IsOwnHost(pass, sitemap.Hostname()):
			targets = append(targets, target)
		}
	}
	return targets
}

// IsOwnHost reports whether a host name stands for the site of a pass.
func (c *Simulator) IsOwnHost(pass *Pass, host string) bool {
	bare := func(host string) string { return strings.TrimPrefix(strings.ToLower(host), "www.") }
	site, named := c.router.Select(pass.base.Listen, host)
	return named && site.Is(pass.Site) || bare(host) == bare(pass.base.Host) ||
		!named && (pass.Site.CatchAll || pass.Site.IsTemplated)
}
