package nginx

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// A repeatedRequest is one that nginx asks again for after a limit has refused it, so that it has no limit.
type repeatedRequest struct {
	target string
	answer *model.Answer
	// bypassed is the guard that it gets past, or nil. With isSubrequest, it takes the place of that guard's subrequest.
	bypassed     *conf.Directive
	isSubrequest bool
}

// rawLookalikes end like a crawler file. nginx does not normalise a target
// that it asks again for, so such a one can get past deny and auth_basic.
var rawLookalikes = map[string][]string{
	endpoint.RobotsPath: {"/search/../robots.txt", "//admin/robots.txt"},
	"/sitemap.xml":      {"/search/../sitemap.xml", "//admin/sitemap.xml", "/sitemap80417.xml", "/sitemap-x80417.xml"},
	"/feed":             {"/search/../feed", "//admin/feed"},
	"/llms.txt":         {"/search/../llms.txt", "//admin/llms.txt"},
}

// findRepeated takes a URL that nginx asks again for, and returns those that go along with it and are no crawler files.
func findRepeated(c *inspection, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) (found []repeatedRequest) {
	again := Native(o.ServedAgain)
	if guard := Native(o.Idle).Scope.Guards().AuthRequest; guard != nil && again.RefusedBy.InSubrequest {
		found = append(found, repeatedRequest{target: visit.Target, answer: again, bypassed: guard, isSubrequest: true})
	}
	if visit.Target == crawl.SomePage || again.Source == sim.Backend {
		found = append(found, repeatedRequest{target: visit.Target, answer: again})
	}
	isLoose := false
	for _, target := range slices.Concat(lookalikes[visit.Target], rawLookalikes[visit.Target]) {
		_, full := askIdleAndFull(c, pass, o, target)
		isLoose = isLoose || full.AskedAgain
		isNormal := !strings.Contains(target, "/../") && !strings.HasPrefix(target, "//")
		if full.AskedAgain && (full.Source == sim.Backend || !isNormal) {
			found = append(found, repeatedRequest{target: target, answer: full})
		}
	}
	if !isLoose {
		return found
	}
	for _, target := range disguisedTargets(c, pass, visit.Target) {
		idle, full := askIdleAndFull(c, pass, o, target)
		if guard := bypassedGuard(target, idle, full); guard != nil {
			return append(found, repeatedRequest{target: target, answer: full, bypassed: guard})
		}
	}
	return found
}

// disguisedTargets returns targets for the site's closed locations, each made to look like a crawler file.
func disguisedTargets(c *inspection, pass *crawl.Pass, file string) (targets []string) {
	for _, visit := range pass.Visits {
		path := visit.Target
		if guardOf(Native(visit.Outcomes[0].Idle)) != nil && !strings.Contains(path, "?") {
			// nginx matches these with the closed location at first, and with another when it asks again.
			targets = append(targets, "/"+strings.TrimSuffix(path, "/")+file, "/"+path+"?"+file, file+"/.."+path)
		}
	}
	for scope := range c.server.All() {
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
	if guard := guardOf(idle); guard != nil && (keptPath || full.Source == sim.Backend) {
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
func askIdleAndFull(c *inspection, pass *crawl.Pass, o *crawl.Outcome, target string) (idle, full *model.Answer) {
	request := exactRequest(pass, target)
	world := c.session.Assuming(o.Assumed)
	idle = world.Ask(c.server, request, nil)
	for _, count := range idle.Counts {
		if !count.Limiter().DryRun {
			return idle, world.Ask(c.server, request, count.Full())
		}
	}
	return idle, idle
}

// testForAskingAgain returns the if that should have kept a refusal, or else the nearest line to it.
func testForAskingAgain(c *inspection, answer *model.Answer) *conf.Directive {
	limiter := answer.RefusedBy.Limiter()
	page := answer.RefusedBy.Scope.ErrorPageFor(limiter.Status)
	if page == nil {
		return answer.RefusedBy.Limit.At
	}
	for scope := range c.server.All() {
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
