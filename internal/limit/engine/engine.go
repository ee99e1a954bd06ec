// Package engine decides whether a request is admitted. The caller gives it the time, so the same code limits live
// traffic and replays a log. It keeps its buckets in memory. If Engine.Shared is set, it asks that store first,
// which for Redis is a network call.
package engine

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/limit/queue"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// A Request is who asks for what.
type Request struct {
	Client   netip.Addr
	Crawler  *crawler.Crawler // that it claims to be, or nil
	Identity crawler.Identity // of that claim
	// IsClientUnknown is set if Client is only a proxy that the config does not list.
	IsClientUnknown bool

	Method, Host string
	Path         string // through endpoint.Clean
	Query        string
	Kind         endpoint.Kind
	HasBody      bool
	// HasQueue is set if a queue guards the origin. A visitor may then go past the default budget, at the back of that queue.
	HasQueue bool

	Header  http.Header // nil in a replay
	RawPath string      // as it was sent; needed only if Policy.ReadsRawPath

	// Robots is what the site's robots.txt asks of this bot. It is set only if Policy.EnforcesRobotsOn the request.
	Robots Robots
}

// ClaimLabels gives the crawler and its identity to metrics and to users' code. For an HTTP library both are "",
// as for a visitor, because code that acts on a crawler's name must not meet a webhook or a user's own test.
func (r *Request) ClaimLabels() (name, identity string) {
	if r.Crawler == nil || r.Crawler == crawler.HTTPLibrary {
		return "", ""
	}
	return r.Crawler.Name, string(r.Identity)
}

// IsSearch reports whether a verified search crawler asks.
func (r *Request) IsSearch() bool {
	return r.Crawler != nil && r.Identity == crawler.Verified && r.Crawler.Purpose == crawler.Search
}

// A Decision is what the engine decided about one request.
type Decision struct {
	// Verdict is empty if no budget counted the request.
	Verdict budget.Verdict
	// Budget admitted or refused it. It is nil if none counted the request, and has no rate if it only stands for a cause.
	Budget *budget.Budget
	// Charges names every budget that the request was checked against.
	Charges budget.Charges
	// Status and RetryAfter are those of the refusal. A block has no RetryAfter.
	Status, RetryAfter int
	// Rank is the request's place in the queue.
	Rank queue.Rank
}

// Refuses reports whether the client gets Status in place of the origin's answer.
func (d *Decision) Refuses() bool { return d.Verdict == budget.Rejected || d.Verdict == budget.Blocked }

// IsBlock reports whether the request is blocked, or would be without the dry run.
func (d *Decision) IsBlock() bool { return d.Status == http.StatusForbidden }

// IsPaced reports whether Crawl-delay holds the request back, or would without the dry run.
func (d *Decision) IsPaced() bool {
	return d.RetryAfter > 0 && strings.HasPrefix(d.Budget.Name, DelayPrefix)
}

// VerdictLabel is the verdict as logs and metrics give it.
func (d *Decision) VerdictLabel() string { return cmp.Or(string(d.Verdict), "-") }

// BudgetName is "" if no budget counted the request.
func (d *Decision) BudgetName() string {
	if d.Budget == nil {
		return ""
	}
	return d.Budget.Name
}

// These stand for the refusals that no budget makes.
var (
	Maintenance = &budget.Budget{Name: "maintenance"}
	Overload    = &budget.Budget{Name: "overload"}
	Block       = &budget.Budget{Name: "block"}
	Disallow    = &budget.Budget{Name: "disallow"}
)

// Nobody knows when these end, so their waits are guesses.
const (
	maintenanceWait = 5 * time.Minute
	overloadWait    = 10 * time.Second
)

// An Engine holds what outlives a change of Policy. It is safe for concurrent use.
type Engine struct {
	Memory *budget.Memory
	// Shared may be set before the first request.
	Shared budget.Shared

	refusals refusalTracker
	genuine  folderSet
}

// New returns an engine with room for so many keys. Its times run from start.
func New(keys int, start time.Time, log *slog.Logger) *Engine {
	return &Engine{
		Memory:   budget.NewMemory(keys),
		refusals: refusalTracker{start: start, log: log},
	}
}

// Decide admits or refuses a request, and charges it if it is admitted.
// It fills in d, which must be empty, because a Decision is large, and returning it would show in the time of each request.
func (e *Engine) Decide(d *Decision, p *Policy, r *Request, now time.Duration) {
	site := p.siteFor(r.Host)
	if p.spares(site, r) {
		d.Rank = queue.Exempt
		return
	}
	claim := site.policyFor(r.Crawler)
	if cause := claim.blocks(r); cause != nil {
		*d = p.block(r, cause)
		return
	}
	d.Rank = rankOf(r)
	e.charge(&d.Charges, p, site, claim, r, now)
	o := budget.Outcome{Budget: Maintenance, Wait: maintenanceWait}
	if !p.maintenance {
		o = e.settle(d.Charges, now)
	}
	if o.Budget == site.extra {
		d.Rank = queue.OverBudget
	}
	e.conclude(d, p, claim, r, o, now)
}

// Shed refuses a request that was admitted, and then got no turn at the origin.
func (e *Engine) Shed(d *Decision, p *Policy, r *Request, now time.Duration) {
	claim := p.siteFor(r.Host).policyFor(r.Crawler)
	e.conclude(d, p, claim, r, budget.Outcome{Budget: Overload, Wait: overloadWait}, now)
}

func (e *Engine) conclude(d *Decision, p *Policy, claim *crawlerPolicy, r *Request, o budget.Outcome, now time.Duration) {
	if r.IsSearch() {
		o = e.trackRefusal(p, claim.overdue, r, o, now)
	}
	d.Verdict = budget.Passed
	d.Budget = o.Budget
	if o.Wait == 0 {
		return
	}
	d.Verdict = budget.Rejected
	d.Status = p.status
	d.RetryAfter = int((o.Wait + time.Second - 1) / time.Second)
	if p.maintenance {
		d.Status = http.StatusServiceUnavailable
	} else if r.Crawler != nil && r.Identity != crawler.Fake {
		d.Status = claim.status
	}
	if p.dryRun {
		d.Verdict = budget.RejectedDryRun
	}
}

// charge fills in the budgets that a request counts against.
func (e *Engine) charge(charges *budget.Charges, p *Policy, site *site, claim *crawlerPolicy, r *Request, now time.Duration) {
	kind := e.countedKind(r, now)
	charges.Own = budget.Charge{Budget: site.visitor[kind], Key: budget.KeyOf(r.Client)}
	if claim != nil {
		*charges = claim.charges(r, kind, charges.Own)
		if delay := claim.delayCharge(r); delay.Budget != nil {
			charges.Also = append(charges.Also, delay)
		}
	}
	if r.HasQueue && site.sizes.isDefault(kind) && charges.Own.Budget == site.visitor[kind] && charges.Fallback.Budget == nil {
		charges.Fallback = budget.Charge{Budget: site.extra, Key: charges.Own.Key}
	}
	for _, route := range p.routes {
		if route.matches(r, kind) || e.catchesLookalike(route, r, now) {
			charges.Also = append(charges.Also, route.charge(r))
		}
	}
	if r.IsClientUnknown {
		*charges = withoutKey(*charges, budget.KeyOf(r.Client))
	}
}

func rankOf(r *Request) queue.Rank {
	switch {
	case r.Crawler == nil:
		return queue.Stranger
	case r.IsSearch(), r.sharesSearchCapacity():
		return queue.Search
	case r.Identity != crawler.Fake && (r.Crawler.Purpose == crawler.Search || r.Crawler.Purpose == crawler.Fetcher):
		return queue.Stranger
	}
	return queue.Bot
}

func (e *Engine) settle(charges budget.Charges, now time.Duration) budget.Outcome {
	if e.Shared != nil {
		if o, ok := e.Shared.Settle(charges); ok {
			if o.Wait == 0 {
				e.Memory.Settle(charges, now) // so that an outage of the store hands out no fresh burst
			}
			return o
		}
	}
	return e.Memory.Settle(charges, now)
}
