package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

var (
	// usualNames are looked at on every site, beside those that the crawl asks for.
	usualNames = []string{"/feed/", "/sitemap_index.xml", "/wp-sitemap.xml"}
	// otherFeeds are looked at if they are on disk.
	otherFeeds = []string{"/feed.xml", "/rss.xml", "/atom.xml", "/index.xml", "/llms-full.txt"}
)

// A family is a wildcard for the children of a sitemap index.
type family struct {
	shown   string
	pattern string // without the first slash
	typical string
	matches *regexp.Regexp
}

// word is a part of a name. It has no "/", "." or "%", which could lead to another location.
// It is bounded, because the regex runs before any limit does.
const word = `[a-z0-9_-]{0,64}`

func newFamily(shown, pattern, typical string) *family {
	return &family{shown, pattern, typical, regexp.MustCompile("^/" + pattern + "$")}
}

// families are in order of width. A site gets the first one whose members it treats alike.
var families = []*family{
	newFamily("/*sitemap*.xml(.gz)", word+"sitemap"+word+`\.xml(?:\.gz)?`, "/post-sitemap2.xml"),
	newFamily("/*sitemap*.xml", word+"sitemap"+word+`\.xml`, "/post-sitemap2.xml"),
	newFamily("/sitemap*.xml", "sitemap"+word+`\.xml`, "/sitemap-2.xml"),
}

// familyParts cut the widest family in pieces, so that a line which singles out one piece is seen to.
var familyParts = []string{`/[a-z0-9_-]+sitemap[a-z0-9_-]*\.xml`, `/sitemap[a-z0-9_-]+\.xml`, `/[a-z0-9_-]*sitemap[a-z0-9_-]*\.xml\.gz`}

var (
	// plainTarget is a target that nginx would not decode. Its query is passed on as it is.
	plainTarget = regexp.MustCompile(`^/[\w.~!&()+,;=:@/-]*(?:\?[\w.~!&()+,;=:@/%\[\]-]+)?$`)
	dotSegment  = regexp.MustCompile(`//|/\.\.?(?:/|$)`)
)

// isNormal reports whether nginx would route a target by the very path that is written in it.
func isNormal(target string) bool {
	path, _, _ := strings.Cut(target, "?")
	return plainTarget.MatchString(target) && !dotSegment.MatchString(path)
}

// checkCrawlerFile refuses a --crawler-file that is not one exact target.
func checkCrawlerFile(target string) error {
	path, _, _ := strings.Cut(target, "?")
	switch {
	case !strings.HasPrefix(target, "/"):
		return errtext.Errorf("--crawler-file %q: give the path alone, starting with a slash, as in /news/sitemap.xml", target)
	case target == "/":
		return errtext.Errorf("--crawler-file %q: the home page is not a crawler file", target)
	case strings.Contains(target, "*"):
		return errtext.Errorf("--crawler-file %q: it takes no wildcard; give each path by itself", target)
	case dotSegment.MatchString(path), strings.ContainsFunc(target, func(c rune) bool { return c <= ' ' || c == '#' || c > '~' }):
		return errtext.Errorf(`--crawler-file %q: write it as a crawler sends it: percent-encoded, with no "//", "/../" or "#"`, target)
	}
	return nil
}

// crawlerFiles returns the usual names, and the further files that the site, its config or the user names.
func (s *site) crawlerFiles(c *crawl.Simulator) (files []crawl.Probe) {
	add := func(probe crawl.Probe) {
		if !slices.ContainsFunc(files, func(other crawl.Probe) bool { return other.Target == probe.Target }) {
			files = append(files, probe)
		}
	}
	for _, pass := range s.passes {
		for _, visit := range pass.Visits {
			if visit.Kind != endpoint.Page {
				add(visit.Probe)
			}
		}
	}
	for _, target := range slices.Concat(usualNames, s.listed) {
		add(fileProbe(target))
	}
	for _, target := range otherFeeds {
		answer := c.Visit(s.passes[0], fileProbe(target)).Outcomes[0].Idle
		if answer.Source == sim.File && answer.URI == target && answer.IsFound {
			add(fileProbe(target))
		}
	}
	return files
}

func fileProbe(target string) crawl.Probe {
	return crawl.Probe{Target: target, Kind: endpoint.CrawlerFile}
}

// literalPattern matches exactly one text. Nothing in it can end nginx's quotes, or look like a template's placeholder.
func literalPattern(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c == '.' || c == '?':
			out.WriteString(`\` + string(c))
		case strings.IndexByte("/-=&", c) >= 0 || c < 0x80 && !notInName.Match([]byte{c}) && (c != '_' || !strings.Contains(text, "__")):
			out.WriteByte(c)
		default:
			fmt.Fprintf(&out, `\x%02x`, c)
		}
	}
	return out.String()
}
