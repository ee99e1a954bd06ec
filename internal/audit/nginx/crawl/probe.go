package crawl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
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

// IsFormAt reports whether a limit that counts the probe guards a form or an API, and not pages that people read.
// Nobody can read a part of a site at one page in six seconds, so such a limit guards a form, whatever its path is called.
func (p Probe) IsFormAt(limit *model.Limit) bool {
	const slowestReading = 6
	if p.Kind != endpoint.Page || p.IsGeneral() {
		return false
	}
	rate := limit.Zone.Rate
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

// plan lists a site's probes: the crawler files, and a path for each location
// and for each path or query that a zone's key tells apart.
func (c *Simulator) plan(site *Site) (probes []Probe, addressHeaders []string) {
	targets := slices.Concat([]string{endpoint.RobotsPath, "/", SomePage}, endpoint.UsualFiles)
	addressHeaders = slices.Clone(c.options.Population.addressHeaders)
	var zones []*model.Zone
	for scope := range site.Server.All() {
		for _, text := range scope.ExamplePaths() {
			targets = append(targets, targetsLike(text)...)
		}
		for _, input := range scope.PredicateInputs() {
			targets = append(targets, targetsFor(input)...)
		}
		for limit := range scope.Limits() {
			if !slices.Contains(zones, limit.Zone) {
				zones = append(zones, limit.Zone)
			}
		}
	}
	for _, zone := range zones {
		for _, input := range c.KeyInputs(zone) {
			targets = append(targets, targetsFor(input)...)
			if header, ok := model.AddressHeader(input.Name); ok && !slices.Contains(addressHeaders, header) {
				addressHeaders = append(addressHeaders, header)
			}
		}
	}
	seen := make(map[string]bool, len(targets))
	for _, target := range targets {
		if !seen[target] {
			seen[target] = true
			probes = append(probes, c.probe(target))
		}
	}
	return probes, addressHeaders
}

// KeyInputs is Zone.KeyInputs, remembered.
func (c *Simulator) KeyInputs(zone *model.Zone) []model.KeyInput {
	if _, ok := c.keyInputs[zone]; !ok {
		c.keyInputs[zone] = zone.KeyInputs()
	}
	return c.keyInputs[zone]
}

func targetsFor(input model.KeyInput) (targets []string) {
	argument, isArgument := strings.CutPrefix(input.Name, "arg_")
	switch {
	case input.Name == "uri", input.Name == "request_uri", input.Name == "document_uri":
		for _, text := range input.Examples {
			targets = append(targets, targetsLike(text)...)
		}
	case input.Name == "args", input.Name == "query_string", input.Name == "is_args":
		for _, text := range append(slices.Clip(input.Examples), "q=x") {
			targets = append(targets, "/?"+escapeTarget(text))
		}
	case isArgument:
		for _, text := range append(slices.Clip(input.Examples), "x") {
			targets = append(targets, "/?"+argument+"="+escapeTarget(text))
		}
	}
	return targets
}

// targetsLike makes request targets of text that a config looks for in a path.
func targetsLike(text string) []string {
	// A source such as "$request_method $request_uri" has words before the path.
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
