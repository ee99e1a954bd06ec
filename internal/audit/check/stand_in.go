package check

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
	"github.com/crawlbrake/crawlbrake/internal/web/noindex"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
)

var (
	loginPath     = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:log[-_]?[io]n|sign[-_]?in|sso|o?auth|authorize)(?:[^a-z]|$)`)
	challengePath = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:challenge|(?:re)?captcha|verify)(?:[^a-z]|$)`)
)

// gateAt names the kind of page that a URL stands for by its path, or returns BodyNotSeen.
func gateAt(end crawl.Hop) rules.Body {
	if end.Idle.Status/100 != 2 {
		return rules.BodyNotSeen
	}
	return cmp.Or(gateAtPath(end.Idle.URI), gateAtPath(pathOf(end)))
}

func pathOf(hop crawl.Hop) string {
	path, _, _ := strings.Cut(hop.Request.Target, "?")
	return path
}

func gateAtPath(path string) rules.Body {
	switch {
	case challengePath.MatchString(path):
		return rules.BodyChallenge
	case loginPath.MatchString(path):
		return rules.BodyLogin
	}
	return rules.BodyNotSeen
}

// standInOf says what kind of page a fetch got in place of the one that it asked for, or returns BodyNotSeen.
// A page is a stand-in if a test of the client leads every URL to it, or if every URL gets it and it shows what it is.
func (c *Crawled) standInOf(f fetch) rules.Body {
	if !f.visit.IsGeneral() || f.Loop != nil {
		return rules.BodyNotSeen
	}
	end := f.End()
	_, tests := f.testedAt()
	isSame := func(other fetch) bool { return isSamePage(end, other.End()) }
	isGated := tests != 0 && f.losesPath()
	if f.visit.Target == "/" {
		pages := slices.DeleteFunc(f.beside(crawl.SomePage), func(other fetch) bool { return !isSame(other) })
		isGated = tests != 0 && slices.ContainsFunc(pages, fetch.losesPath)
		if len(pages) == 0 {
			return rules.BodyNotSeen
		}
	} else if !isGated {
		return rules.BodyNotSeen
	}

	body := []byte(c.pageText(end.Idle))
	isSentAway := len(f.Hops) > 1 || end.Idle.Status/100 == 3
	setsCookie := strings.Contains(string(body), "document.cookie") || end.Idle.Header("Set-Cookie") != ""
	isAlwaysSo := !slices.ContainsFunc(f.beside("/"), func(other fetch) bool { return !other.fails() && !isSame(other) })
	switch {
	case httpsigns.Challenge(nil, body) != "":
		return rules.BodyChallenge
	case gateAt(end) != rules.BodyNotSeen && (isSentAway || isGated):
		return gateAt(end)
	case end.Idle.Status/100 == 2 && (isGated || isAlwaysSo) && isMaintenancePage(end, body):
		return rules.BodyMaintenance
	case !isGated, !isSentAway && isApplication(end.Idle, tests), tests == gate.UserAgent && c.splitsByDevice(f):
		return rules.BodyNotSeen
	case tests.Has(gate.Cookie) && setsCookie && len(body) > 0:
		return rules.BodyChallenge
	case end.Idle.IsFailure():
		return rules.BodyNotSeen
	}
	return rules.BodyOtherPage
}

// namesSomePage also matches what a rewrite usually makes of that path.
var namesSomePage = regexp.MustCompile(`\bpage(?:\.html|[/&]|$)`)

// lacksFile reports whether the fetch is one in which SomePage is no file.
func (f fetch) lacksFile() bool {
	return slices.ContainsFunc(f.Hops[0].Assumed, func(a sim.Assumption) bool {
		return !a.Holds && strings.HasSuffix(a.Claim.Path(), crawl.SomePage)
	})
}

// losesPath reports whether a fetch of SomePage ends at something that is not made from its path, although the page exists.
func (f fetch) losesPath() bool {
	if f.lacksFile() {
		return false
	}
	switch answer := f.End().Idle; {
	case answer.Status/100 == 3:
		location, _, _ := strings.Cut(answer.Header("Location"), "?")
		return !namesSomePage.MatchString(location) && !answer.LocationIsGuess
	case len(f.Hops) > 1 && !namesSomePage.MatchString(pathOf(f.End())):
		return true
	case answer.Source == sim.Text, answer.FailedGuard():
		return true
	default:
		return !namesSomePage.MatchString(answer.URI) && (answer.Source != sim.Backend || !namesSomePage.MatchString(answer.Content))
	}
}

func isSamePage(a, b crawl.Hop) bool {
	x, y := a.Idle, b.Idle
	if x.Source == sim.Backend && pathOf(a) != pathOf(b) && isEntryFile(x.URI) {
		return false // one script makes many pages
	}
	isSameBody := x.Source != sim.File && x.Source != sim.Backend && x.Cause == y.Cause || x.URI == y.URI
	return x.Status == y.Status && x.Source == y.Source && isSameBody
}

func isEntryFile(uri string) bool { return strings.HasPrefix(path.Base(uri), "index.") }

var rendererPath = regexp.MustCompile(`(?i)render|ssr|seo|snapshot|\.(?:php\d?|f?cgi|pl|py|wsgi|aspx?|jsp)(?:/|$)`)

// isApplication reports whether an answer makes each page from its URL, although every page has been given one path.
// A site may have one such entry for each device, language or trial, or a renderer for bots, which its name must show.
func isApplication(answer *sim.Answer, tests gate.Tests) bool {
	if answer.Source == sim.Backend && (tests == gate.UserAgent && rendererPath.MatchString(answer.URI) || isEntryFile(answer.URI)) {
		return true
	}
	return answer.Source == sim.File && isEntryFile(answer.URI) && !tests.Has(gate.Country|gate.Address|gate.Referer)
}

// phones are the user agents of ordinary visitors.
var phones = []string{
	"Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Mobile Safari/537.36",
	"Mozilla/5.0 (iPhone; CPU iPhone OS 17_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Safari/604.1",
}

// splitsByDevice reports whether a test of the user agent sends phones one way and desktops another, whether they crawl or not.
func (c *Crawled) splitsByDevice(f fetch) bool {
	hop, _ := f.testedAt()
	goesSameWay := func(userAgent string) bool {
		request := *hop.Request
		request.UserAgent = userAgent
		answer := c.Simulator.Ask(hop.Assumed, hop.Site, &request)
		return answer.Cause == hop.Idle.Cause && answer.URI == hop.Idle.URI
	}
	desktop := goesSameWay(crawler.Browser.UserAgent)
	return slices.ContainsFunc(phones, func(phone string) bool { return goesSameWay(phone) != desktop })
}

func isMaintenancePage(end crawl.Hop, body []byte) bool {
	names := []string{end.Idle.URI, pathOf(end)}
	if end.Idle.Root != "" {
		names = append(names, "/"+end.Idle.Root)
	}
	return slices.ContainsFunc(names, httpsigns.IsMaintenancePath) || httpsigns.SaysMaintenance(body)
}

// pageText returns the start of a page that the config or a file on this machine holds, or "".
func (c *Crawled) pageText(answer *sim.Answer) string {
	if answer.Source == sim.Text {
		return answer.Content
	}
	if answer.Source != sim.File || !answer.IsFound {
		return ""
	}
	text, known := c.texts[answer.Content]
	if !known {
		text, _ = source.ReadStart(c.config.FileSystem, answer.Content, robots.MaxBytes) // a page that cannot be read shows nothing
		c.texts[answer.Content] = text
	}
	return text
}

// noIndexOnEveryPage returns the line that sends the home page with noindex, if ordinary pages have it too.
func (c *Crawled) noIndexOnEveryPage(f fetch, forAnyEngine bool) sim.Line {
	if f.visit.Target != "/" {
		return nil
	}
	// The crawlers of a pass get the same headers, but a header may address only one of them.
	var names []string
	for _, engine := range f.pass.Engines() {
		if forAnyEngine || slices.Contains(c.options.Crawlers, engine) {
			names = append(names, engine.RobotsNames...)
		}
	}
	at := c.noIndexSource(f.End().Idle, names)
	hasNoIndex := func(other fetch) bool { return c.noIndexSource(other.End().Idle, names) != nil }
	if at == nil || !slices.ContainsFunc(fetchesFor(f.pass, crawl.SomePage), hasNoIndex) {
		return nil
	}
	return at
}

// noIndexSource returns the line that sends a page with noindex for a crawler with these names, or nil.
func (c *Crawled) noIndexSource(answer *sim.Answer, names []string) sim.Line {
	if answer.Status/100 != 2 {
		return nil
	}
	for _, h := range answer.Headers {
		if strings.EqualFold(h.Name, "X-Robots-Tag") && noindex.InHeader([]string{h.Value}, names) {
			return h.At
		}
	}
	if text := c.pageText(answer); text != "" && noindex.InMeta([]byte(text), names) {
		return answer.At()
	}
	return nil
}
