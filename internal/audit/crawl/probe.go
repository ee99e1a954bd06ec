package crawl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// SomePage stands for the pages that no location singles out.
const SomePage = "/page.html"

// A Probe is one target to ask for.
type Probe struct {
	Target string
	Kind   endpoint.Kind
	// Via is the crawler file that redirects here, if that is how it was found.
	Via string
	// Declared marks a crawler file that robots.txt or the user names.
	Declared bool
	// Private marks a login, admin or API path.
	Private bool
	// Lookalike marks a page that is named like a crawler file. Real clients do not
	// ask for it, so it does not count as traffic.
	Lookalike bool
}

// IsPage reports whether the probe is ordinary traffic.
func (p Probe) IsPage() bool { return p.Kind == endpoint.Page && !p.Lookalike }

// IsGeneral reports whether the probe stands for the site as a whole.
func (p Probe) IsGeneral() bool { return p.Target == "/" || p.Target == SomePage }

// formWords name the paths that take what a visitor has typed.
var formWords = regexp.MustCompile(`(?i)subscribe|newsletter|contact|comment|feedback|submit|\b(?:forms?|vote|reset|invite)\b`)

// IsFormAt reports whether a limit that counts the probe at some rate guards a form or an API, and not pages that people read.
// Nobody can read a part of a site at one page in six seconds, so such a limit guards a form, whatever its path is called.
func (p Probe) IsFormAt(rate budget.Rate) bool {
	const slowestReading = 6
	if p.Kind != endpoint.Page || p.IsGeneral() {
		return false
	}
	return p.Private || formWords.MatchString(p.Target) || rate > 0 && rate.RetryAfter() >= slowestReading
}

var crawlerFileWords = regexp.MustCompile(`(?i)robots|sitemap|llms|\b(?:feeds?|rss2?|atom)\b|\.xml\b`)

// NamesCrawlerFile reports whether text mentions robots.txt, a sitemap or a feed.
func NamesCrawlerFile(text string) bool { return crawlerFileWords.MatchString(text) }

func (c *Simulator) probe(target string) Probe {
	p, ok := c.probes[target]
	if !ok {
		p = Probe{Target: target, Kind: endpoint.Classify(target)}
		if p.Kind == endpoint.Page {
			p.Private = endpoint.IsPrivate(target)
			p.Lookalike = NamesCrawlerFile(target)
		}
		c.probes[target] = p
	}
	return p
}

// plan lists a site's probes: the crawler files, and a path for each that the site tells apart.
func (c *Simulator) plan(distinctions sim.Distinctions) (probes []Probe) {
	targets := slices.Concat([]string{endpoint.RobotsPath, "/", SomePage}, endpoint.UsualFiles)
	for _, text := range distinctions.Paths {
		targets = append(targets, targetsLike(text)...)
	}
	seen := make(map[string]bool, len(targets))
	for _, target := range targets {
		if !seen[target] {
			seen[target] = true
			probes = append(probes, c.probe(target))
		}
	}
	return probes
}

// targetsLike makes request targets of text that a config looks for in a path.
func targetsLike(text string) []string {
	// A test of the whole request line has words before the path.
	if i := strings.Index(text, " /"); i >= 0 {
		text = text[i+1:]
	}
	text = escapeTarget(text)
	switch {
	case strings.HasPrefix(text, "."):
		text = "/page" + text
	case !strings.HasPrefix(text, "/"):
		text = "/" + text
	}
	if strings.HasSuffix(text, "/") {
		return []string{text, text + "page"}
	}
	return []string{text}
}

func escapeTarget(text string) string {
	const hex = "0123456789ABCDEF"
	var out strings.Builder
	for i := range len(text) {
		if c := text[i]; c <= ' ' || c > '~' || c == '#' || c == '"' {
			out.Write([]byte{'%', hex[c>>4], hex[c&15]})
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
