package check

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// This file has the part of exemption-too-wide that concerns files which nginx asks for again after a refusal.

// rawLookalikes end like a crawler file. nginx does not normalise a target
// that it asks again for, so such a one can get past deny and auth_basic.
var rawLookalikes = map[string][]string{
	endpoint.RobotsPath: {"/search/../robots.txt", "//admin/robots.txt"},
	"/sitemap.xml":      {"/search/../sitemap.xml", "//admin/sitemap.xml", "/sitemap80417.xml", "/sitemap-x80417.xml"},
	"/feed":             {"/search/../feed", "//admin/feed"},
	"/llms.txt":         {"/search/../llms.txt", "//admin/llms.txt"},
}

// tryAskingAgain judges a URL that nginx asks again for, and looks for others that go along with it.
func (c *siteChecker) tryAskingAgain(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) {
	again := o.ServedAgain
	if guard := o.Idle.Scope.Guards().AuthRequest; guard != nil && again.RefusedBy.InSubrequest {
		found := c.askedAgain(again, visit.Target)
		found.Severity = rules.Error
		found.Cost = sayExemptionBypassCost
		found.Message = message.New("When a limit refuses the subrequest of the auth_request at %s, nginx asks for %s in its place, and "+
			"takes the answer for a login.", guard.Place(), visit.Target)
		c.add(found)
	}
	if visit.Target == crawl.SomePage || again.Source == model.Backend {
		c.add(c.askedAgain(again, visit.Target))
	}
	isLoose := false
	for _, target := range slices.Concat(lookalikes[visit.Target], rawLookalikes[visit.Target]) {
		_, full := c.askIdleAndFull(pass, o, target)
		isLoose = isLoose || full.AskedAgain
		isNormal := !strings.Contains(target, "/../") && !strings.HasPrefix(target, "//")
		if full.AskedAgain && (full.Source == model.Backend || !isNormal) {
			c.add(c.askedAgain(full, target))
		}
	}
	if !isLoose {
		return
	}
	for _, target := range c.disguisedTargets(pass, visit.Target) {
		idle, full := c.askIdleAndFull(pass, o, target)
		if guard := bypassedGuard(target, idle, full); guard != nil {
			found := c.askedAgain(full, target)
			found.Severity = rules.Error
			found.Cost = sayExemptionBypassCost
			found.Explain(message.New(`The request then also gets past the "%s" at %s.`, guard.Name(), guard.Place()))
			c.add(found)
			return
		}
	}
}

// disguisedTargets returns targets for the site's closed locations, each made to look like a crawler file.
func (c *siteChecker) disguisedTargets(pass *crawl.Pass, file string) (targets []string) {
	for _, visit := range pass.Visits {
		path := visit.Target
		if guardOf(visit.Outcomes[0].Idle) != nil && !strings.Contains(path, "?") {
			// nginx matches these with the closed location at first, and with another when it asks again.
			targets = append(targets, "/"+strings.TrimSuffix(path, "/")+file, "/"+path+"?"+file, file+"/.."+path)
		}
	}
	for scope := range c.site.Server.All() {
		if internalOf(scope) == nil {
			continue
		}
		for _, path := range scope.ExamplePaths() {
			// This is the crawler file at first, and matches the internal location when nginx asks again.
			folder := "/" + strings.Trim(path, "/")
			targets = append(targets, folder+strings.Repeat("/..", strings.Count(folder, "/"))+file)
		}
	}
	return targets
}

// bypassedGuard returns the deny, password or internal that a request gets past only when a limit is full, or nil.
func bypassedGuard(target string, idle, full *model.Answer) *conf.Directive {
	if !passesAccessRules(full) {
		return nil
	}
	path, _, _ := strings.Cut(target, "?")
	keptPath := strings.HasPrefix(full.URI, path) // no line of the config sent it elsewhere
	if guard := guardOf(idle); guard != nil && (keptPath || full.Source == model.Backend) {
		return guard
	}
	if keptPath && full.Scope != idle.Scope {
		return internalOf(full.Scope)
	}
	return nil
}

// passesAccessRules reports whether a request was asked again, and then reached the application or the search for a file.
func passesAccessRules(full *model.Answer) bool {
	if !full.AskedAgain || full.Scope.AsksPassword() {
		return false
	}
	page := full.RefusedBy.Scope.ErrorPageFor(full.RefusedBy.Limiter().Status)
	if page == nil || full.ErrorPage != page.At { // a second error page hides the status
		return false
	}
	isMissingFile := full.Status == http.StatusNotFound && (full.Cause == nil || full.Cause.Name() != "return")
	return full.Status/100 == 2 || isMissingFile
}

// guardOf returns the deny that stopped an idle request, or the directive that asked it for a password, or nil.
func guardOf(answer *model.Answer) *conf.Directive {
	switch cause := causeOf(answer); {
	case slices.Contains([]string{"deny", "auth_basic", "auth_request"}, cause.Name()):
		return cause
	case answer.AskedPassword:
		guards := answer.Scope.Guards()
		return cmp.Or(guards.AuthBasic, guards.AuthRequest)
	}
	return nil
}

// internalOf returns the directive that makes a location internal, or nil.
func internalOf(scope *model.Scope) *conf.Directive {
	for ; scope.Block.Name() == "location" || scope.Block.Name() == "if"; scope = scope.Parent {
		for d := range conf.Expand(scope.Block.Block) {
			if d.Name() == "internal" {
				return d
			}
		}
	}
	return nil
}

// askIdleAndFull returns the answers for a target on an idle site, and once the first zone that can refuse it is full.
func (c *siteChecker) askIdleAndFull(pass *crawl.Pass, o *crawl.Outcome, target string) (idle, full *model.Answer) {
	request := exactRequest(pass, target)
	world := c.crawler.Session.Assuming(o.Assumed)
	idle = world.Ask(c.site.Server, request, nil)
	for _, count := range idle.Counts {
		if !count.Limiter().DryRun {
			return idle, world.Ask(c.site.Server, request, count.Full())
		}
	}
	return idle, idle
}

func (c *siteChecker) askedAgain(answer *model.Answer, target string) occurrence {
	f := faultAt(c.testForAskingAgain(answer), ExemptionTooWide,
		message.New("nginx asks again for %s after a limit has refused it, so that URL has no limit.", target))
	f.Remedy = message.New(`Delete the lines that ask again, and run "crawlbrake fix". It gives the crawler files a budget of their own.`)
	if slices.ContainsFunc(c.site.Server.Children, func(location *model.Scope) bool { return location.AskAgainGuard() == f.at }) {
		f.Remedy = message.New(`"crawlbrake fix" replaces these lines, and gives the crawler files a budget of their own.`)
	}
	return occurrence{fault: f, paths: []string{target}}
}

// testForAskingAgain returns the if that should have kept a refusal, or else the nearest line to it.
func (c *siteChecker) testForAskingAgain(answer *model.Answer) *conf.Directive {
	limiter := answer.RefusedBy.Limiter()
	page := answer.RefusedBy.Scope.ErrorPageFor(limiter.Status)
	if page == nil {
		return answer.RefusedBy.Limit.At
	}
	for scope := range c.site.Server.All() {
		if scope.Match.Kind != model.Named || scope.Block.Arg(0) != page.At.Arg(len(page.At.Args)-1) {
			continue
		}
		for d := range conf.Expand(scope.Block.Block) {
			if d.Name() == "if" {
				return d
			}
		}
		return scope.Block
	}
	return page.At
}

var sayExemptionBypassCost = message.New("Anyone who fills the limit can reach a part of the site that is meant to be closed.")
