package fix

import (
	"cmp"
	"iter"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// nginx cannot put a header on its own refusal alone. So error_page sends each refusal to a location that has the headers.
// Only the limits that pages or crawler files meet are mended. One that guards a form or an API refuses as it did.
// A few ways to do that are tried in order, and the first that is proved is kept. It may cost a refusal its old page or a header.
//
// This file finds the limiters whose refusals are not proper (see isProper), and lists the attempts.
// refusal_lines.go writes one attempt, and refusal_proof.go proves it.

const (
	// privateStatus and the few below it carry a refusal to its location in a server where something else can make a 429.
	// If that location were lost, a 5xx still tells a crawler to come back.
	privateStatus = 589
	// ownStatus stands for leaving limit_req_status and limit_conn_status as they are.
	ownStatus = 0

	// connectionWait is the Retry-After of limit_conn, which has no rate. It also stands in for a rate that cannot be seen.
	connectionWait = 5
)

var refusalStatuses = []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}

func isPrivate(status int) bool { return privateStatus-10 < status && status <= privateStatus }

// A refuser is one kind of limiter in one block.
type refuser struct {
	scope *model.Scope
	kind  sim.LimitKind
}

func (r refuser) limiter() *model.Limiter { return &r.scope.Limiters[r.kind] }

func refuserOf(count *model.Count) refuser { return refuser{count.Scope, count.Limit.Zone.Kind} }

// A setting is the same for the blocks that inherit one list of limits and one status. Such blocks are mended together.
type setting struct {
	limit  *model.Limit    // the first of the list
	status *conf.Directive // nil for the default, and for 429, which no mending changes
}

func (r refuser) setting() setting {
	if r.limiter().Status == http.StatusTooManyRequests {
		return setting{limit: r.limiter().Items[0]}
	}
	return setting{r.limiter().Items[0], r.limiter().StatusFrom}
}

func (r refuser) canRefuse() bool {
	isOurRefusalPage := strings.HasPrefix(r.scope.Match.Text, pageURIOf(handlerName))
	return len(r.limiter().Items) > 0 && !r.limiter().DryRun && r.scope.ReachesLimits() && !r.scope.InSnippet() && !isOurRefusalPage
}

func refusersOf(server *model.Server) iter.Seq[refuser] {
	return func(yield func(refuser) bool) {
		for scope := range server.All() {
			for kind := range scope.Limiters {
				if r := (refuser{scope, sim.LimitKind(kind)}); r.canRefuse() && !yield(r) {
					return
				}
			}
		}
	}
}

// A wrongRefuser is one whose refusals need mending. newMending makes one for each refuser, and keeps those that are wrong.
type wrongRefuser struct {
	refuser
	refusals []*model.Answer
	page     *model.Answer // the site's own page for its refusals, or nil
	wait     int           // the Retry-After that its limits need, in seconds
	// isForPages is set if it refuses the site's pages in general.
	isForPages bool
}

// A mending is the draft that makes a site's refusals proper.
type mending struct {
	site   *site
	server *model.Server
	// public marks the settings that pages or crawler files meet. No others are mended.
	public map[setting]bool
	wrong  []*wrongRefuser // those for pages come first
	// inErrorPages are the counts that refuse after another error has used up the request's one error_page.
	inErrorPages []*model.Count
	// forErrors marks those of them that refuse a request which would have failed anyway. They are no reason for a patch.
	forErrors map[*model.Count]bool
	sentWait  int // the Retry-After that a refused page has now, or 0

	attempts []attempt // the first is being tried
	failure  string    // the most telling one so far
	costs    costs     // of the first attempt, once it is proved
}

// An attempt is one way to write the lines.
type attempt struct {
	status    int  // for limit_req_status and limit_conn_status: 429, privateStatus or ownStatus
	inPlace   bool // the site's own location for a 429 gets the headers
	recursive bool // a second error_page may apply
	dropsPage bool // the site's own refusal page is given up
}

// newMending returns nil if each refusal of a page or a crawler file is proper.
func newMending(c *crawl.Simulator, server *model.Server, s *site) *mending {
	m := &mending{site: s, server: server, public: map[setting]bool{}, forErrors: map[*model.Count]bool{}}
	seen := map[refuser]*wrongRefuser{}
	for _, q := range s.questions() {
		nginx.NativeSession(c).Explore(nil, func(w *model.World) { m.recordRefusals(w, q, seen) })
	}
	for at := range refusersOf(server) {
		m.public[at.setting()] = m.public[at.setting()] || at.scope.CountsFirst()
		r := seen[at]
		if !m.public[at.setting()] || r == nil && m.isErrorPage(at) {
			continue
		}
		if r == nil { // no request is known to get there
			r = &wrongRefuser{refuser: at, wait: waitOf(at.limiter().Items)}
			nginx.NativeSession(c).Explore(nil, func(w *model.World) {
				r.refusals = append(r.refusals,
					w.Refuse(at.scope, at.kind, s.somePage()))
			})
		}
		if slices.ContainsFunc(r.refusals, func(refusal *model.Answer) bool { return !isProper(refusal) }) {
			as429 := nginx.NativeSession(c).Assuming(nil).Fail(at.scope, http.StatusTooManyRequests, s.somePage())
			r.page = cmp.Or(ownPage(at.scope, at.limiter().Status, r.refusals[0]), ownPage(at.scope, http.StatusTooManyRequests, as429))
			m.wrong = append(m.wrong, r)
		}
	}
	m.inErrorPages = slices.DeleteFunc(m.inErrorPages, func(c *model.Count) bool { return !m.public[refuserOf(c).setting()] })
	if len(m.wrong) == 0 && !slices.ContainsFunc(m.inErrorPages, func(c *model.Count) bool { return !m.forErrors[c] }) {
		return nil
	}
	slices.SortStableFunc(m.wrong, func(a, b *wrongRefuser) int { return oneIf(b.isForPages) - oneIf(a.isForPages) })
	m.listAttempts()
	m.findObstacle()
	return m
}

// isErrorPage reports whether a refuser is in an internal location that an error leads to.
func (m *mending) isErrorPage(r refuser) bool {
	return r.scope.IsInternal() && slices.ContainsFunc(m.inErrorPages, func(c *model.Count) bool { return refuserOf(c) == r })
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

// recordRefusals adds the refusals of one request to seen. It also fills in public, inErrorPages, forErrors and sentWait.
func (m *mending) recordRefusals(w *model.World, q question, seen map[refuser]*wrongRefuser) {
	o := w.Observe(m.server, q.request)
	for _, refusal := range o.Refused {
		if refusal == nil || refusal.RefusedBy == nil || refusal.RefusedBy.InSubrequest {
			continue
		}
		by, at := refusal.RefusedBy, refuserOf(refusal.RefusedBy)
		isForErrors := o.FailsAnyway(*by)
		if !q.isDisguise && !q.IsFormAt(by.Limit.Zone.Rate) && !isForErrors && !isFarFetched(w) {
			m.public[at.setting()] = true
			m.public[setting{limit: at.setting().limit}] = true // which is its setting once it is mended
		}
		if by.AfterErrorIn != nil && !isProper(refusal) {
			m.inErrorPages = append(m.inErrorPages, by)
			m.forErrors[by] = isForErrors
		}
		if by.AfterErrorIn != nil {
			continue
		}
		if seen[at] == nil {
			seen[at] = &wrongRefuser{refuser: at}
		}
		r := seen[at]
		r.refusals = append(r.refusals, refusal)
		if q.IsGeneral() && !r.isForPages {
			r.isForPages = true
			r.wait = 0
		}
		if seconds, _ := strconv.Atoi(refusal.Header("Retry-After")); q.IsGeneral() {
			m.sentWait = max(m.sentWait, seconds)
		}
		// A slow limit for some other kind of client or URL does not set the wait for all.
		if q.isUsual && q.IsGeneral() == r.isForPages || r.wait == 0 {
			var limits []*model.Limit
			for _, count := range enforcedIn(o.Idle) {
				limits = append(limits, count.Limit)
			}
			r.wait = max(r.wait, waitOf(limits))
		}
	}
}

// waitOf is the seconds after which all of some limits have room again.
func waitOf(limits []*model.Limit) (seconds int) {
	for _, limit := range limits {
		if limit.Zone.Rate > 0 {
			seconds = max(seconds, limit.Zone.Rate.RetryAfter())
		}
	}
	return cmp.Or(seconds, connectionWait)
}

// listAttempts puts the smallest patch first, and those that give something up last.
func (m *mending) listAttempts() {
	has := func(test func(*wrongRefuser) bool) bool { return slices.ContainsFunc(m.wrong, test) }
	ways := []attempt{{status: http.StatusTooManyRequests}, {status: privateStatus}}
	hasOtherStatus := func(r *wrongRefuser) bool { return !slices.Contains(refusalStatuses, r.limiter().Status) }
	if !has(hasOtherStatus) {
		ways = append(ways, attempt{status: ownStatus})
	}
	mayHaveHeaders := func(r *wrongRefuser) bool {
		return r.page != nil || r.scope.ErrorPageFor(http.StatusTooManyRequests) != nil || hasRetryAfter(r.refusals[0])
	}
	if has(mayHaveHeaders) {
		ways = slices.Insert(ways, 0, attempt{status: http.StatusTooManyRequests, inPlace: true})
	}
	for _, dropsPage := range []bool{false, true} {
		for _, recursive := range []bool{true, false} {
			if dropsPage && !has(func(r *wrongRefuser) bool { return r.page != nil }) || recursive && len(m.inErrorPages) == 0 {
				continue
			}
			for _, way := range ways {
				m.attempts = append(m.attempts, attempt{way.status, way.inPlace, recursive, dropsPage})
			}
		}
	}
}

// findObstacle leaves the site to a person if the lines depend on something that cannot be seen.
func (m *mending) findObstacle() {
	if !m.server.Block.HasBlock {
		m.site.left = &Leftover{Reason: sayLeftSnippet(), Lines: append([]string{inServerBlock}, plainRefusal(m.server)...)}
	}
	for scope := range m.server.All() {
		for _, gap := range scope.Gaps {
			if name := model.DirectiveAt(gap.At).Name(); name == "limit_req_status" || name == "limit_conn_status" {
				m.site.left = &Leftover{At: model.DirectiveAt(gap.At), Reason: gap.Reason}
			}
		}
	}
}

// asDraft keeps a nil pointer out of the interface.
func (m *mending) asDraft() draft {
	if m == nil || m.site.left != nil {
		return nil
	}
	return m
}

func (m *mending) retry(p *proof) bool {
	// An attempt with a private status fails only for faults that all of them have, so it gives the most useful reason.
	if m.failure == "" || m.attempts[0].status == privateStatus {
		m.failure = p.failure
	}
	p.failure = m.failure
	m.attempts = m.attempts[1:]
	return len(m.attempts) > 0
}

// isForRefusals tells a refusal page from a page for errors at large, such as nginx's stock /50x.html.
func isForRefusals(page *model.ErrorPage) bool {
	isOtherError := func(status int) bool { return status != http.StatusServiceUnavailable && !isPrivate(status) }
	return page != nil && (slices.Contains(page.Statuses, http.StatusTooManyRequests) || !slices.ContainsFunc(page.Statuses, isOtherError))
}

// ownPage returns the answer to a status in a scope, if that is a refusal page which can be sent again with a 429.
// One that the application makes is not kept, since the limit is there to spare the application.
func ownPage(scope *model.Scope, status int, answer *model.Answer) *model.Answer {
	page := scope.ErrorPageFor(status)
	if !isForRefusals(page) || answer.ErrorPage != page.At {
		return nil
	}
	text := returnOf(answer.Scope)
	isText := answer.Source == sim.Text && text != nil && len(text.Args) == 2
	isFile := answer.Source == sim.File && isNormal(answer.URI) && path.Ext(answer.URI) != ".php"
	if isText || isFile {
		return answer
	}
	return nil
}

// returnOf returns the return that stands directly in a block, or nil.
func returnOf(scope *model.Scope) *conf.Directive {
	if i := slices.IndexFunc(scope.Block.Block, func(d *conf.Directive) bool { return d.Name() == "return" }); i >= 0 {
		return scope.Block.Block[i]
	}
	return nil
}

// listOwner returns the block inside a server whose error_page list applies to a scope.
func listOwner(scope *model.Scope) *model.Scope {
	if owner := scope.ErrorPages.Owner; owner != nil && owner.Server != nil {
		return owner
	}
	return scope.Server.Scope
}

// locationAround returns the location or server whose settings an if takes.
func locationAround(scope *model.Scope) *model.Scope {
	for !scope.IsLocation() && scope != scope.Server.Scope {
		scope = scope.Parent
	}
	return scope
}

func observe(refusal *model.Answer) *rules.Observation {
	return &rules.Observation{Response: rules.Response{Status: refusal.Status, Header: refusal.Header, Cause: rules.CauseLimiter}}
}

// isProper reports whether nginx itself refuses with a 429, Retry-After and no-store.
func isProper(refusal *model.Answer) bool {
	cacheControl := refusal.Header("Cache-Control")
	isNoStore := strings.Contains(cacheControl, "no-store") && !strings.Contains(cacheControl, "public")
	isInDoubt := refusal.Doubt != nil ||
		slices.ContainsFunc(refusal.Headers, func(h model.SentHeader) bool { return h.Doubt != nil && isGoverned(h.Name) })
	return refusal.Status == http.StatusTooManyRequests && refusal.Source != sim.Backend &&
		hasRetryAfter(refusal) && isNoStore && !isInDoubt && len(rules.Shared.Judge(observe(refusal))) == 0
}

// hasRetryAfter reports whether a refusal has a Retry-After in seconds. A date in a config goes stale.
func hasRetryAfter(refusal *model.Answer) bool {
	_, err := strconv.ParseUint(refusal.Header("Retry-After"), 10, 31)
	return err == nil
}

// isGoverned reports whether the fix decides a header's value on a refusal.
func isGoverned(name string) bool {
	return strings.EqualFold(name, "Retry-After") ||
		slices.ContainsFunc(httpsigns.CacheHeaders, func(h string) bool { return strings.EqualFold(h, name) })
}
