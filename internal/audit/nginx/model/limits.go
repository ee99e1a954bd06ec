package model

import (
	"slices"
	"strconv"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// nginx skips a key that is longer than this, by LimitKind.
var maxKeyBytes = [2]int{65535, 255}

// A Load says how full the zones are at one instant. Nil is idle.
type Load []Use

// A Use is how many requests one key has in one zone.
type Use struct {
	Zone     *Zone
	Key      string
	Requests int
}

// A Meter stands for zones that fill and drain as time passes.
type Meter interface {
	// Admits reports whether a count has room, and after what wait. It charges nothing.
	Admits(Count) (delay time.Duration, ok bool)
}

// FullZones is a Meter under which every zone of the marked kinds is full, and the others are empty.
type FullZones [2]bool

// AllFull has no room in any zone.
var AllFull = FullZones{sim.Requests: true, sim.Connections: true}

// Admits implements Meter.
func (f FullZones) Admits(c Count) (time.Duration, bool) { return 0, !f[c.Limit.Zone.Kind] }

// AskFull returns the answer that a request gets while zones are full.
func (w *World) AskFull(server *Server, request *sim.Request, full FullZones) *Answer {
	usual := w.Meter
	w.Meter = full
	defer func() { w.Meter = usual }()
	return w.Ask(server, request, nil)
}

// Full returns the load under which this count is the one that refuses.
func (c Count) Full() Load { return Load{{c.Limit.Zone, c.Key, c.Limit.Capacity}} }

func (l Load) index(c Count) int {
	return slices.IndexFunc(l, func(u Use) bool { return u.Zone == c.Limit.Zone && u.Key == c.Key })
}

func (l Load) requests(c Count) int {
	if i := l.index(c); i >= 0 {
		return l[i].Requests
	}
	return 0
}

// A limitStage is limit_req and limit_conn. It works on a copy of the route. It writes its counts and
// verdicts straight into the answer, since the key of a later limit may read $limit_req_status.
type limitStage struct {
	*inquiry
	routing
	vars   *evaluator
	load   Load
	answer *Answer
}

func (l *limitStage) apply() outcome {
	for _, kind := range [...]sim.LimitKind{sim.Requests, sim.Connections} {
		// Each limiter gives one verdict, however often the request is redirected.
		if l.answer.Verdicts[kind] != "" {
			continue
		}
		isFree := kind == sim.Requests && l.isWhitelisted()
		if isFree {
			continue
		}
		full := l.count(kind)
		if full != nil {
			return l.reject(*full)
		}
	}
	return outcome{}
}

// count applies the scope's limits of one kind, and returns the one that refuses.
func (l *limitStage) count(kind sim.LimitKind) (full *Count) {
	limiter, verdict := &l.scope.Limiters[kind], &l.answer.Verdicts[kind]
	for _, limit := range limiter.Items {
		key := l.key(limit)
		if key.text == "" || len(key.text) > maxKeyBytes[kind] {
			l.note(limit.At, func() string {
				return message.Sprintf("%s skips zone %s, because the key is empty.", DirectiveOf(kind), limit.Zone.Name)
			})
			l.answer.Skipped = append(l.answer.Skipped, limit)
			continue
		}
		c := Count{
			Limit: limit, Scope: l.scope, Key: key.text, KeyFrom: key.from, URI: l.uri.text,
			InSubrequest: l.subrequest, AfterErrorIn: l.pagedIn,
		}
		l.answer.Counts = append(l.answer.Counts, c)
		admitted := l.admit(c)
		l.note(limit.At, func() string { return l.describeCount(c, key, admitted) })
		switch {
		case !admitted && limiter.DryRun && !l.world.EndDryRuns:
			*verdict = budget.RejectedDryRun
			return nil
		case !admitted:
			return &l.answer.Counts[len(l.answer.Counts)-1]
		case kind == sim.Connections || l.answer.Delay == 0:
			*verdict = budget.Passed
		case limiter.DryRun:
			*verdict = budget.DelayedDryRun
		default:
			*verdict = budget.Delayed
		}
	}
	return nil
}

func (l *limitStage) admit(c Count) bool {
	if meter := l.world.Meter; meter != nil {
		delay, ok := meter.Admits(c)
		l.answer.Delay = max(l.answer.Delay, delay)
		return ok
	}
	limit, taken := c.Limit, l.load.requests(c)
	if limit.Zone.Kind == sim.Connections || limit.Zone.Rate == 0 {
		return taken < limit.Capacity
	}
	bucket, ok := budget.Filled(taken).Take(limit.Zone.Rate, limit.Burst(), 0)
	if ok {
		l.answer.Delay = max(l.answer.Delay, bucket.Delay(limit.Zone.Rate, limit.Undelayed))
	}
	return ok
}

// key gives a limit's key. One that cannot be known is either empty or the
// same for all of a client's requests.
func (l *limitStage) key(limit *Limit) value {
	zone := limit.Zone
	var key value
	if zone.At != nil {
		key = l.vars.eval(zone.key, zone.At)
	} else {
		key.doubt = l.session.problem(limit.At, zoneElsewhere, zone.Name)
	}
	if key.doubt == nil {
		return key
	}
	// The claim names the doubt and not the zone, so zones with one key share it.
	if key.text == "" {
		claim := sim.Claim{Kind: sim.KeyIsSet, Subject: key.doubt.Subject, Object: strconv.Itoa(int(key.doubt.Cause))}
		if key.doubt.Cause == zoneElsewhere {
			claim.Kind = sim.UnseenKeyIsSet
		}
		isSet := l.world.Assume(sim.Assumption{Claim: claim, Holds: true, Doubt: key.doubt, Zone: zone.Name})
		if !isSet {
			return value{}
		}
	}
	return value{text: key.text + "?", from: key.from | sim.FromUnknown, doubt: key.doubt}
}

func (l *limitStage) describeCount(c Count, key value, admitted bool) string {
	zone := c.Limit.Zone
	outcome := message.Sprintf("The zone has room.")
	switch {
	case !admitted && c.Limiter().DryRun:
		outcome = message.Sprintf("The zone is full, but this is a dry run.")
	case !admitted:
		outcome = message.Sprintf("The zone is full, so the request is refused with %v.", message.Code(c.Limiter().Status))
	case zone.Kind == sim.Requests && l.answer.Delay > 0:
		outcome = message.Sprintf("The request waits for %s.", message.Duration(l.answer.Delay))
	}
	counted := message.Sprintf("%s counts the request under the key %s, for which zone %s holds %d of %d.",
		DirectiveOf(zone.Kind), l.request.show(key), zone.Name, l.load.requests(c), c.Limit.Capacity)
	return message.Join(counted, outcome)
}

func (l *limitStage) reject(c Count) outcome {
	l.answer.Verdicts[c.Limit.Zone.Kind] = budget.Rejected
	l.answer.Delay = 0
	if !l.answer.IsRefusal() {
		l.answer.RefusedBy = &c
	}
	l.answer.AskedAgain = false
	if c.Limit.forbidAction != "" {
		return l.forbid(c.Limit)
	}
	limiter := c.Limiter()
	if limiter.StatusFrom == nil {
		return fails(limiter.Status, c.Limit.At)
	}
	return fails(limiter.Status, limiter.StatusFrom)
}
