package rules

import (
	"cmp"
	"net/http"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
)

// CrawlerBlocked is the rule crawler-blocked.
var CrawlerBlocked = &Rule{
	Name:     "crawler-blocked",
	Rank:     50,
	Severity: Error,
	Summary:  message.CrawlerBlockedSummary,
	Detail:   message.CrawlerBlockedDetail,
	Cost:     message.CrawlerBlockedCost,
	Remedy:   message.CrawlerBlockedRemedy,
	Judge:    judgeCrawlerBlocked,

	CostElsewhere: blockCostFor,
}

// fewRequests is too few for a log to show a pattern.
const fewRequests = 3

func judgeCrawlerBlocked(rule *Rule, o *Observation) *Fault {
	response := o.Response
	switch {
	case response == nil, o.URL.Kind == endpoint.Robots, o.URL.Private:
		return nil
	case o.Tally != nil:
		return judgeBlockInLog(rule, o)
	case o.URL.Kind != endpoint.Page, response.Cause == CauseLimiter, !o.standsForCrawlers():
		return nil
	case o.isLockedOut(), o.URL.PartOfSite && response.Gate != nil && response.Gate.Lock != NoLock:
		return noteLock(rule, o)
	case response.Loops, response.isStandIn():
		return judgeStandIn(rule, o)
	case response.Gate != nil:
		return judgeRefusedPage(rule, o)
	case response.NoIndex && response.Status/100 == 2 && !o.URL.PartOfSite:
		return judgeNoIndex(rule, o)
	}
	return nil
}

func judgeBlockInLog(rule *Rule, o *Observation) *Fault {
	tally, response := o.Tally, o.Response
	isDenied := !response.IsRefusal() && (response.Status == http.StatusUnauthorized || response.Status == http.StatusForbidden)
	if o.Crawler == nil || !isDenied || tally.Times < fewRequests || tally.OutOf == 0 || 2*tally.Times <= tally.OutOf {
		return nil
	}
	return rule.Fault(func() string {
		return message.Join(message.CrawlerBlockedTimes(o.Crawler.Name, tally.Times), tally.statusNote())
	})
}

// noteLock speaks only of the home page. That an inner page needs a password is no news.
func noteLock(rule *Rule, o *Observation) *Fault {
	lock := cmp.Or(o.Site.Lock, o.Response.Gate.Lock)
	if cmp.Or(o.URL.RedirectedFrom, o.URL.Path) != "/" {
		return nil
	}
	fault := rule.Fault(message.ClosedByPassword)
	if lock == AllowList {
		fault.Message = func() string { return message.ClosedByAllowList(FewAddresses) }
	}
	if o.Site.IsPrivate() {
		fault.Explain(message.SiteIsPrivate)
	}
	fault.Severity = Note
	fault.Remedy = message.ClosedRemedy
	return fault
}

func judgeRefusedPage(rule *Rule, o *Observation) *Fault {
	response, g := o.Response, o.Response.Gate
	isAbsent := response.Status == http.StatusNotFound || response.Status == http.StatusGone
	// Most sites keep some URLs from everyone, or for members.
	if o.URL.PartOfSite && (isAbsent || !g.SparesVisitors && !g.Tests.Has(gate.Country)) {
		return nil
	}
	say := message.CrawlerGetsNoPage
	if g.SparesVisitors {
		say = message.CrawlerBlockedPage
	}
	fault := rule.Fault(func() string { return message.Join(say(o.Crawler.Name, o.answer(), o.URL.Path), o.redirectNote()) })
	fault.Cost = func() string { return CostOf(response.Status).OnPage() }
	fault.Remedy = gateRemedy(g)
	fault.describeGate(g)
	if o.URL.PartOfSite { // keeping crawlers out of one part is often meant
		fault.Severity = Warning
	}
	if g.SparesVisitors {
		return fault
	}
	fault.excuseByHost(o.Site)
	switch isDown := google.IsRetryLater(response.Status); {
	case g.Tests != 0, isDown:
	case isAbsent && o.Site.Serves != ServesNothing:
		fault.lower(Note, message.OtherURLsAreServed)
	case o.Site.Serves == ServesSection:
		fault.lower(Warning, message.OtherURLsAreServed)
	case isAbsent && o.Site.OneOfSeveral:
		fault.lower(Warning, message.OneSiteOfSeveral)
	}
	return fault
}

// gateRemedy returns nil for a rule against bots, which has the rule's own remedy.
func gateRemedy(g *Gate) func() string {
	switch {
	case g == nil:
		return nil
	case g.Tests.Has(gate.Country):
		return message.CountryGateRemedy
	case g.SparesVisitors:
		return nil
	case g.Tests.Has(gate.Referer | gate.Cookie | gate.Language):
		return message.HeaderGateRemedy
	case g.Tests.Has(gate.Address):
		return message.AllowListRemedy
	}
	return message.NoPageRemedy
}

// isStandIn reports whether the body is a page that the client gets in place of the one that it asked for.
func (r *Response) isStandIn() bool {
	return r.Body == BodyChallenge || r.Body == BodyLogin || r.Body == BodyMaintenance || r.Body == BodyOtherPage
}

func judgeStandIn(rule *Rule, o *Observation) *Fault {
	response := o.Response
	fault := rule.Fault(func() string {
		if response.Loops || response.Body == BodyChallenge || response.Body == BodyLogin {
			return message.Join(message.CrawlerGetsInPlaceOfPage(o.answer(), o.URL.Path), o.redirectNote())
		}
		return message.Join(message.EveryPageGets(o.answer()), o.redirectNote())
	})
	if response.NoIndex {
		fault.Explain(message.ChallengeHasNoIndex)
	}
	switch {
	case response.Loops:
		fault.Remedy = message.LoopRemedy
	case response.Body == BodyChallenge:
		fault.Cost = func() string { return CostOf(response.Status).OnPage() }
		fault.Remedy = message.ChallengeRemedy
	case response.Body == BodyLogin:
		fault.Remedy = message.LoginRemedy
		o.excuseIfMeant(fault)
	case response.Body == BodyMaintenance:
		fault.Severity = Warning
		fault.Cost = message.MaintenanceCost
		fault.Remedy = message.MaintenanceRemedy
		fault.excuseByHost(o.Site)
		if fault.Severity == Warning && !o.OtherEngine && !o.Site.isFallback() {
			fault.Unproven = message.MaintenanceLeavesOpen
		}
	default:
		fault.Remedy = gateRemedy(response.Gate)
		fault.describeGate(response.Gate)
	}
	if o.URL.PartOfSite {
		fault.Severity = min(fault.Severity, Warning)
	}
	fault.weigh(response.Doubt)
	return fault
}

func judgeNoIndex(rule *Rule, o *Observation) *Fault {
	fault := rule.Fault(func() string { return message.CrawlerGetsNoIndex(o.URL.Path) })
	fault.Cost = message.NoIndexCost
	fault.Remedy = message.NoIndexRemedy
	o.excuseIfMeant(fault)
	return fault
}

// excuseIfMeant is for what many hosts do on purpose, to stay out of search.
func (o *Observation) excuseIfMeant(fault *Fault) {
	if g := o.Response.Gate; g != nil && g.SparesVisitors {
		return
	}
	fault.excuseByHost(o.Site)
	if o.Site.isSideSite() {
		fault.lower(Warning, message.OneSiteOfSeveral)
	}
}
