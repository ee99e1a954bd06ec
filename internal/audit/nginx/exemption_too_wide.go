package nginx

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// ExemptionTooWide is the rule exemption-too-wide.
var ExemptionTooWide = &rules.Rule{
	Name:       "exemption-too-wide",
	Rank:       170,
	Severity:   rules.Warning,
	ListsPaths: true,
	Summary:    message.New("An exemption for crawler files lets too much through"),
	Detail: message.New("It is tried with URLs such as /robots.txt?s=x and /robots.txt/../search, and reported if one gets to the " +
		"application or to a page. Where nginx asks again after a refusal, any URL that then reaches the application is reported. " +
		"It is an error if a request gets past deny, a password or internal, or if a cache can give one user's feed to another."),
	Cost:   message.New("Anyone can use such a URL to load the site without a limit."),
	Remedy: message.New("Match the whole of $request_uri, anchored at both ends."),
}

// lookalikes are pages that a careless exemption for a crawler file takes in.
var lookalikes = map[string][]string{
	endpoint.RobotsPath: {
		"/robots.txt/.." + crawl.SomePage, "/robots.txt/page.php", "/robots.txt.php",
		"/search/robots.txt", "/search?q=/robots.txt", "/robots.txt?s=x",
	},
	"/sitemap.xml": {
		"/sitemap/.." + crawl.SomePage + "?q=.xml", "/sitemap/search.php/a.xml", "/sitemap-search",
		"/search?q=/sitemap.xml", "/sitemap.xml?s=x",
	},
	"/feed":     {"/feed/.." + crawl.SomePage, "/feedback", "/feed?s=x"},
	"/llms.txt": {"/llms.txt/.." + crawl.SomePage, "/llms.txt?s=x"},
}

// judgeExemptionTooWide looks for pages that escape a limit along with a crawler file.
func judgeExemptionTooWide(c *inspection, pass *crawl.Pass) (faults []check.Fault) {
	if !pass.HasBrowser() {
		return nil
	}
	zones := zonesOfPages(pass)
	for _, visit := range pass.Visits {
		if len(zones) > 0 && lookalikes[visit.Target] != nil {
			faults = append(faults, tryExemption(c, pass, visit, zones)...)
		}
	}
	for visit, o := range pass.Outcomes {
		if o.ServedAgain == nil {
			continue
		}
		for _, request := range findRepeated(c, pass, visit, o) {
			faults = append(faults, judgeRepeated(c, request))
		}
	}
	return faults
}

func judgeRepeated(c *inspection, request repeatedRequest) check.Fault {
	f := check.FaultAt(testForAskingAgain(c, request.answer), ExemptionTooWide,
		message.New("nginx asks again for %s after a limit has refused it, so that URL has no limit.", request.target))
	f.Paths = []string{request.target}
	f.Remedy = message.New(`Delete the lines that ask again, and run "crawlbrake fix". It gives the crawler files a budget of their own.`)
	isGuardOfFix := func(location *model.Scope) bool { return location.AskAgainGuard() == model.DirectiveAt(f.At) }
	if slices.ContainsFunc(c.server.Children, isGuardOfFix) {
		f.Remedy = message.New(`"crawlbrake fix" replaces these lines, and gives the crawler files a budget of their own.`)
	}
	guard := request.bypassed
	if guard == nil {
		return f
	}
	f.Severity = rules.Error
	f.Cost = message.New("Anyone who fills the limit can reach a part of the site that is meant to be closed.")
	if request.isSubrequest {
		f.Message = message.New("When a limit refuses the subrequest of the auth_request at %s, nginx asks for %s in its place, and "+
			"takes the answer for a login.", guard.Place(), request.target)
	} else {
		f.Explain(message.New(`The request then also gets past the "%s" at %s.`, guard.Name(), guard.Place()))
	}
	return f
}

// judgeCacheForFiles finds the cache that an earlier fix advised for crawler files. robots.txt alone is nobody's secret.
func judgeCacheForFiles(c *inspection, scope *model.Scope) []check.Fault {
	cache, ignores := scope.CachesPrivateAnswers()
	if cache == nil || !filesCacheVariable.MatchString(cache.Arg(0)) || c.config.MapOf(cache.Arg(0)[1:]) == nil {
		return nil
	}
	var paths []string
	for _, entry := range c.config.MapOf(cache.Arg(0)[1:]).Block {
		if entry.Arg(0) != "off" && entry.Text != endpoint.RobotsPath {
			paths = append(paths, entry.Text)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	f := check.FaultAt(cache, ExemptionTooWide, func() string {
		return message.Sprintf("These lines cache %s for everyone, even if the application marks the answer as private.",
			message.ShortList(paths))
	})
	f.Severity = rules.Error
	f.Cost = message.New("A stranger can get the feed of a user who is signed in.")
	f.Remedy = func() string {
		return message.Sprintf(`Delete this line, and the "%s" at %s. Then run "crawlbrake fix", which limits these files without a cache.`,
			ignores.String(), ignores.Place())
	}
	f.Paths = paths
	return []check.Fault{f}
}

// zonesOfPages returns the zones that count the site's pages in general, whether or not they are files.
func zonesOfPages(pass *crawl.Pass) (zones []*model.Zone) {
	pages := pass.Visit(crawl.SomePage).Outcomes
	for _, count := range Native(pages[0].Idle).Counts {
		zone := count.Limit.Zone
		if !slices.ContainsFunc(pages, func(o crawl.Outcome) bool { return check.IsOpen(&o) && !isEnforced(Native(o.Idle), zone) }) {
			zones = append(zones, zone)
		}
	}
	return zones
}

// tryExemption asks for the look-alikes of a crawler file that a key or a location exempts.
func tryExemption(c *inspection, pass *crawl.Pass, visit *crawl.Visit, zones []*model.Zone) (faults []check.Fault) {
	path, file := visit.Target, Native(visit.Outcomes[0].Idle)
	if len(file.Skipped) == 0 && slices.ContainsFunc(zones, func(z *model.Zone) bool { return isEnforced(file, z) }) {
		return nil
	}
	for _, target := range lookalikes[path] {
		answer := c.session.Assuming(nil).Ask(c.server, exactRequest(pass, target), nil)
		isLoad := answer.Source == sim.Backend || strings.Contains(target, "/../")
		at := exemptedBy(zones, file, answer, target)
		if at == nil || !isLoad {
			continue
		}
		f := check.FaultAt(at, ExemptionTooWide, message.New("The exemption for %s also lets %s through without a limit.", path, target))
		f.Paths = []string{target}
		faults = append(faults, f)
	}
	return faults
}

// exactRequest asks for one target, which does not stand for other pages.
func exactRequest(pass *crawl.Pass, target string) *sim.Request {
	request := pass.Request(crawl.Probe{Target: target})
	request.MadeUp = false
	return request
}

// exemptedBy returns the zone or location that exempts both a file and its look-alike.
func exemptedBy(zones []*model.Zone, file, lookalike *model.Answer, target string) *conf.Directive {
	for _, zone := range zones {
		isExempt := func(answer *model.Answer) bool { return isSkippedIn(answer, zone) && !isEnforced(answer, zone) }
		if isExempt(file) && isExempt(lookalike) {
			return zone.At
		}
	}
	// A location cannot see the query, so that is not held against it.
	location := lookalike.Scope
	isFree := !slices.ContainsFunc(lookalike.Counts, func(c model.Count) bool { return !c.Limiter().DryRun })
	if isFree && location == file.Scope && crawl.NamesCrawlerFile(location.Match.Text) && !strings.Contains(target, "?") {
		return location.Block
	}
	return nil
}

// isSkippedIn reports whether a limit of the zone applied to a request, but had an empty key.
func isSkippedIn(answer *model.Answer, zone *model.Zone) bool {
	return slices.ContainsFunc(answer.Skipped, func(l *model.Limit) bool { return l.Zone == zone })
}

func isEnforced(answer *model.Answer, zone *model.Zone) bool {
	i := slices.IndexFunc(answer.Counts, func(c model.Count) bool { return c.Limit.Zone == zone })
	return i >= 0 && !answer.Counts[i].Limiter().DryRun
}
