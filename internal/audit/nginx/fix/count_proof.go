package fix

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// backendTroubles are the failures that a site may pass on to a second backend, which takes further internal redirects.
var backendTroubles = []model.Trouble{
	{},
	{BackendStatus: http.StatusNotFound, OnlyFirstBackend: true},
	{BackendDown: true, OnlyFirstBackend: true},
}

// prove shows that no idle answer and no variable changes, and that each request is still counted by the same key at the same rate.
func (d *counting) prove(p *proof) {
	groups := d.groups()
	isCovered := func(target string) bool {
		return slices.ContainsFunc(groups, func(g *group) bool { return g.has(target) })
	}
	for _, q := range d.site.questions() {
		if !isCovered(q.Target) || q.isDisguise {
			d.proveUntouched(p, q.request)
		}
	}
	for i, f := range slices.Concat(d.files, d.members) {
		if isCovered(f.Target) {
			d.proveFile(p, f, i >= len(d.files))
		} else if f.reason != "" { // it was given up, and the crawl may not have asked for it
			d.proveUntouched(p, d.site.passes[0].Request(f.Probe))
		}
	}
	p.proveEarlyErrors()
}

// proveUntouched is for a request that gets no budget of its own. It still meets the patch's regexes, which erase $1.
func (d *counting) proveUntouched(p *proof, request *sim.Request) {
	p.compare(model.Trouble{}, func(before, after *model.World) {
		was, is := before.Ask(p.before, request, nil), after.Ask(p.after, request, nil)
		p.sameAnswer(request.Target, was, is)
		if limitsOn(was) != limitsOn(is) {
			p.fail(message.Sprintf("The limits on %s would change.", request.Target))
		}
		if fault := d.variableFault(request.Target, before.Variables(), after.Variables()); fault != "" {
			p.fail(fault)
		}
	})
}

// proveFile holds one covered file to the terms, for each client. It is tried as present on disk too, since it may be one day.
func (d *counting) proveFile(p *proof, f *file, isMadeUp bool) {
	isEverCountedFirst := false
	for i, pass := range p.site.everyone() {
		request := pass.Request(f.Probe)
		request.MadeUp = true
		troubles := backendTroubles
		if i > 0 {
			troubles = troubles[:1]
		}
		for _, trouble := range troubles {
			p.compare(trouble, func(before, after *model.World) {
				was, is := before.Ask(p.before, request, nil), after.Ask(p.after, request, nil)
				isEverCountedFirst = isEverCountedFirst || is.CountedFirst
				p.failFile(f.Target, answerFault(f.Target, was, is))
				if !isFarFetched(after) && (isMadeUp || !slices.ContainsFunc(after.Assumed, isMadeUpFile)) {
					p.failFile(f.Target, budgetFault(f, was, is))
				}
				p.failFile(f.Target, d.variableFault(f.Target, before.Variables(), after.Variables()))
			})
		}
	}
	if f.isAtRisk && !isEverCountedFirst && !isMadeUp {
		p.failFile(f.Target, message.Sprintf("%s would still share a budget with pages.", f.Target))
	}
}

// answerFault says how a crawler file's idle answer changes, or returns "". A file that was missed by accident, because
// the regex of a map had erased $1, may now be found in the same location.
func answerFault(target string, was, is *model.Answer) string {
	wasMissed := was.Status == http.StatusNotFound && was.Cause != nil && was.Cause.Name() == "try_files" && was.ErrorPage == nil
	isRepair := wasMissed && is.Source == sim.File && is.Scope.Block.String() == was.Scope.Block.String()
	if describe(was) == describe(is) || isRepair {
		return ""
	}
	old, now := contrast(was, is)
	return message.Sprintf("The answer for %s would change from %s to %s.", target, old, now)
}

// budgetFault says how a crawler file would be counted more loosely or more strictly than before, or returns "".
func budgetFault(f *file, was, is *model.Answer) string {
	old, now := enforcedIn(was), enforcedIn(is)
	isShared := slices.ContainsFunc(now, func(c model.Count) bool { return !c.Scope.CountsFirst() })
	switch {
	case !is.CountedFirst && limitsOn(was) != limitsOn(is):
		return message.Sprintf("The limits on %s would change.", f.Target)
	case isShared && (is.CountedFirst || f.Kind == endpoint.Robots):
		return message.Sprintf("%s would still share a budget with pages.", f.Target)
	case !is.CountedFirst:
		return ""
	case was.AskedPassword:
		return sayUncoveredPassword()
	case len(old) == 0 && was.Status/100 != 2: // a client that is turned away loses nothing by a limit
		return ""
	case !slices.Equal(budgetsOf(old), budgetsOf(now)):
		return message.Sprintf("The limit on %s depends on what happens later in the request. "+
			"In a budget of its own, some clients would be limited more, or less, than they are now.", f.Target)
	}
	return ""
}

// budgetsOf lists the rate and the key of each count. A key that holds the path is the same under another path.
func budgetsOf(counts []model.Count) (budgets []string) {
	for _, c := range counts {
		zone := c.Limit.Zone
		budgets = append(budgets, fmt.Sprint(zone.Kind, zone.Rate, c.KeyFrom, strings.ReplaceAll(c.Key, c.URI, "")))
	}
	slices.Sort(budgets)
	return budgets
}

// variableFault names a variable that would end with another value. Lines that the model does not evaluate may read it.
func (d *counting) variableFault(target string, before, after map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		isOurs := name == d.prefix+"file" || name == d.prefix+"request"
		if old, wasSet := before[name]; wasSet && old != after[name] && !isOurs {
			return message.Sprintf("For %s, the variable %s would get another value.", target, "$"+name)
		}
	}
	return ""
}

// proveEarlyErrors is about the error pages that nginx starts before any location, as for a missing client certificate.
// Such a request must not be taken for the crawler file that it asked for.
func (p *proof) proveEarlyErrors() {
	request := p.site.passes[0].Request(fileProbe(endpoint.RobotsPath))
	for _, page := range p.before.ErrorPages.Items {
		for _, status := range page.Statuses {
			p.compare(model.Trouble{}, func(before, after *model.World) {
				was, is := before.Fail(p.before.Scope, status, request), after.Fail(p.after.Scope, status, request)
				p.sameError(p.before.Scope, status, was, is)
			})
		}
	}
}
