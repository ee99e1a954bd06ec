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
	Summary:  message.New("A search crawler is shut out of pages"),
	Detail: message.New("A search crawler gets no real page from the idle site, whatever a browser gets. " +
		"The cause may be a rule against bots, a gate by country, Referer, cookie or language, a redirect loop, or a challenge or a " +
		"noindex on every page. In a log, most of the crawler's requests to a host get 401 or 403. " +
		"It is a warning on only a part of the site, and for a maintenance page that is sent as 200. " +
		"It is a note on a private site, and on a host that seems not to be public. Login, admin and API paths do not count."),
	Cost:   BlockedCost,
	Remedy: message.New(`Narrow the rule: "bot" and "spider" also match Googlebot, bingbot and Baiduspider.`),
	Judge:  On(judgeCrawlerBlocked),

	CostElsewhere: blockCostFor,
}

// fewRequests is too few for a log to show a pattern.
const fewRequests = 3

func judgeCrawlerBlocked(rule *Rule, o *Observation) *Fault {
	response := &o.Response
	switch {
	case o.URL.Kind == endpoint.Robots, o.URL.Private:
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
	tally, response := o.Tally, &o.Response
	isDenied := !response.IsRefusal() && (response.Status == http.StatusUnauthorized || response.Status == http.StatusForbidden)
	if o.Crawler == nil || !isDenied || tally.Times < fewRequests || tally.OutOf == 0 || 2*tally.Times <= tally.OutOf {
		return nil
	}
	fault := rule.Fault(func() string {
		return message.Join(message.Sprintf("%s was shut out of most pages that it asked for: %d times in all.",
			o.Crawler.Name, tally.Times), tally.StatusNote())
	})
	fault.Remedy = ForbiddenRemedy(o.Server)
	return fault
}

// noteLock speaks only of the home page. That an inner page needs a password is no news.
func noteLock(rule *Rule, o *Observation) *Fault {
	lock := cmp.Or(o.Site.Lock, o.Response.Gate.Lock)
	if cmp.Or(o.URL.RedirectedFrom, o.URL.Path) != "/" {
		return nil
	}
	fault := rule.Fault(message.New("The home page is closed by a password."))
	if lock == AllowList {
		fault.Message = message.New("The home page is closed to all but private networks and at most %d public addresses.", FewAddresses)
	}
	if o.Site.IsPrivate() {
		fault.Explain(message.New("The site is private, so no search crawler gets a page."))
	}
	fault.Severity = Note
	fault.Remedy = message.New("If the site should be found in search, open its pages to the public.")
	return fault
}

func judgeRefusedPage(rule *Rule, o *Observation) *Fault {
	response, g := &o.Response, o.Response.Gate
	isAbsent := response.Status == http.StatusNotFound || response.Status == http.StatusGone
	// Most sites keep some URLs from everyone, or for members.
	if o.URL.PartOfSite && (isAbsent || !g.SparesVisitors && !g.Tests.Has(gate.Country)) {
		return nil
	}
	fault := rule.Fault(func() string {
		if g.SparesVisitors {
			return message.Sprintf("%s gets %s for %s, which a browser may see.", o.Crawler.Name, o.answer(), o.URL.Path)
		}
		return message.Sprintf("%s gets %s for %s, and not the page.", o.Crawler.Name, o.answer(), o.URL.Path)
	})
	fault.Explain(o.redirectNote)
	fault.Cost = func() string { return CostOf(response.Status).OnPage() }
	fault.Remedy = o.gateRemedy()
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
		fault.lower(Note, message.New("Other URLs of the site are served, so this may be meant."))
	case o.Site.Serves == ServesSection:
		fault.lower(Warning, message.New("Other URLs of the site are served, so this may be meant."))
	case isAbsent && o.Site.OneOfSeveral:
		fault.lower(Warning, sayOneSiteOfSeveral)
	}
	return fault
}

// gateRemedy may return nil for a rule against bots, which then has the rule's own remedy.
func (o *Observation) gateRemedy() message.Message {
	switch g := o.Response.Gate; {
	case g == nil:
		return o.edit(LetIn)
	case g.Tests.Has(gate.Country):
		return message.New(`Let in the crawler's country, or exempt its published IP ranges ` +
			`with "crawlbrake crawlers export --for nginx". See docs/let-crawlers-in.md. Some engines, such as Baidu, publish none. ` +
			"If the site needs only some search engines, name them with --crawlers.")
	case g.SparesVisitors && g.Tests == gate.Address && o.Source == FromConfig && !o.Server.MayBeNginx():
		return message.New("Take the search crawler's addresses out of the list.")
	case g.SparesVisitors:
		return o.edit(LetIn)
	case g.Tests.Has(gate.Referer | gate.Cookie | gate.Language):
		serve := message.New("Serve pages to a request that has no Referer, no cookie and no Accept-Language.")
		if o.Server.MayBeNginx() {
			return message.Then(serve, message.New(`For valid_referers, add "none".`))
		}
		return serve
	case g.Tests.Has(gate.Address):
		return message.New("Add the search crawlers' published IP ranges to the list. " +
			"If the site is meant to be private, silence the finding with a comment.")
	}
	return message.New("If the site should be found in search, remove or narrow this rule. Otherwise silence the finding with a comment.")
}

// isStandIn reports whether the body is a page that the client gets in place of the one that it asked for.
func (r Response) isStandIn() bool {
	return r.Body == BodyChallenge || r.Body == BodyLogin || r.Body == BodyMaintenance || r.Body == BodyOtherPage
}

func judgeStandIn(rule *Rule, o *Observation) *Fault {
	response := &o.Response
	fault := rule.Fault(func() string {
		if response.Loops || response.Body == BodyChallenge || response.Body == BodyLogin {
			return message.Join(message.Sprintf("A client without cookies, such as a search crawler, gets %s for %s.",
				o.answer(), o.URL.Path), o.redirectNote())
		}
		return message.Join(message.Sprintf("For every page, a search crawler gets %s.", o.answer()), o.redirectNote())
	})
	if response.NoIndex {
		fault.Explain(message.New("That page has noindex, which takes the URL out of the index."))
	}
	switch {
	case response.Loops:
		fault.Remedy = LoopRemedy
	case response.Body == BodyChallenge:
		fault.Cost = func() string { return CostOf(response.Status).OnPage() }
		fault.Remedy = message.New("Let verified search crawlers past the challenge, since they keep no cookies and solve no challenges. " +
			"To slow down a flood, use a rate limit that answers 429.")
	case response.Body == BodyLogin:
		fault.Remedy = message.New("Ask for a login only on the pages that need one. " +
			"If the site is meant to be private, silence the finding with a comment.")
		o.excuseIfMeant(fault)
	case response.Body == BodyMaintenance:
		fault.Severity = Warning
		fault.Cost = message.New("Status 200 says that this is the real content. " +
			"A search engine replaces each page with the notice, or drops the pages as duplicates.")
		fault.Remedy = message.New("Send the maintenance page with status 503 and a Retry-After header, and keep serving robots.txt. " +
			"End it within two days.")
		fault.excuseByHost(o.Site)
		if fault.Severity == Warning && !o.OtherEngine && !o.Site.isFallback() {
			fault.Unproven = message.New("No real page was seen, since every URL gets what seems to be a maintenance page.")
		}
	default:
		fault.Remedy = o.gateRemedy()
		fault.describeGate(response.Gate)
	}
	if o.URL.PartOfSite {
		fault.Severity = min(fault.Severity, Warning)
	}
	fault.weigh(response.Doubt)
	return fault
}

func judgeNoIndex(rule *Rule, o *Observation) *Fault {
	fault := rule.Fault(message.New("Pages such as %s are sent to a search crawler with noindex.", o.URL.Path))
	fault.Cost = message.New("A search engine removes each page that has noindex from its results.")
	fault.Remedy = message.New("If the site should be found in search, send noindex only on the pages that should not.")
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
		fault.lower(Warning, sayOneSiteOfSeveral)
	}
}

// BlockedCost is the cost of pages that a crawler never gets.
var BlockedCost = message.New("Pages that the crawler cannot fetch leave that engine's index.")

var sayOneSiteOfSeveral = message.New("It is one site among several, so this may be meant; with --host, it is an error.")

// LoopRemedy mends a redirect loop.
var LoopRemedy = message.New("Make the redirects end for a client that keeps no cookies. " +
	"To slow down a flood, use a rate limit that answers 429.")
