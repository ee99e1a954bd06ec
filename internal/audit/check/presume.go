package check

import (
	"regexp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// selectiveZone matches the names of zones that are often keyed by a map, so that they count only some requests.
var selectiveZone = regexp.MustCompile(`(?i)bot|crawl|spider|scrap|agent|(?:^|_)(?:ua|ai|bad|post|pages|files)(?:$|_)`)

// presume turns the assumptions that almost every real site meets into exceptions of the fault. It returns the rest, or nil.
// That can only raise a finding: what goes wrong in the unlikely case is still an unknown.
func (c *condition) presume(f Fault, pass *crawl.Pass, visit *crawl.Visit) *condition {
	var likely, open []sim.Assumption
	for _, a := range c.assumed {
		if isLikely(a, pass, visit) {
			likely = append(likely, a)
		} else {
			open = append(open, a)
		}
	}
	if likely != nil {
		f.Unless = message.Then(f.Unless, func() string { return unless(likely) })
	}
	if open == nil {
		return nil
	}
	return &condition{target: c.target, assumed: open, clean: c.clean}
}

func isLikely(a sim.Assumption, pass *crawl.Pass, visit *crawl.Visit) bool {
	if zone, ok := a.ZoneElsewhere(); ok {
		return !selectiveZone.MatchString(zone)
	}
	if _, ok := a.Unlisted(); ok {
		// A list that exempts from a limit is one of friends. One that lets clients in at all may be what makes a site private.
		isShutOut := func(o crawl.Outcome) bool { return !sim.Contradicts(o.Assumed, a) && o.Idle.IsTurnedAway() }
		return !slices.ContainsFunc(visit.Outcomes, isShutOut)
	}
	if a.IsFile() || !isRedirectedWithout(a, visit) {
		return false
	}
	return !slices.ContainsFunc(pass.Visits, func(page *crawl.Visit) bool { return page.IsGeneral() && !isRedirectedWithout(a, page) })
}

// isRedirectedWithout reports whether a visit is redirected ahead of the limits whenever an assumption fails.
func isRedirectedWithout(a sim.Assumption, visit *crawl.Visit) (redirected bool) {
	for _, o := range visit.Outcomes {
		if !sim.Contradicts(o.Assumed, a) {
			continue
		}
		if o.Idle.Status/100 != 3 || len(o.Idle.Counts) > 0 {
			return false
		}
		redirected = true
	}
	return redirected
}

// unless gives the exceptions to a finding that rests on likely assumptions.
func unless(presumed []sim.Assumption) string {
	sentences := make([]string, len(presumed))
	for i, a := range presumed {
		if zone, ok := a.ZoneElsewhere(); ok {
			sentences[i] = message.Sprintf("This does not apply if zone %s has an empty key for this request. "+
				"The zone is defined outside these files, and most zones count every request of an address.", zone)
			continue
		}
		if variable, ok := a.Unlisted(); ok {
			sentences[i] = message.Sprintf("This does not apply if the crawler is in the list from which the template fills $%s.", variable)
			continue
		}
		a.Holds = !a.Holds
		sentences[i] = message.Join(message.Sprintf("This does not apply in the following case, in which the server redirects its "+
			"pages too."), a.String())
	}
	return message.Join(sentences...)
}
