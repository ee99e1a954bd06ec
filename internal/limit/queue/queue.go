// Package queue keeps an overloaded origin's queue in the proxy, where people can go ahead of a flood.
//
// The problem: an origin that gets more than it can take serves everyone in order, so a reader waits behind the whole flood.
//
// The idea: while answers come on time, the queue only watches. Once they come late (timing.go, vote.go), it allows only so
// many requests at the origin at once (limit.go), and the rest wait here. Requests are sorted into flows (flow.go), and the
// next turn goes to the flow that has lately cost the origin least (turns.go).
// A request is refused only after it has waited for MaxWait, or when too many wait.
//
// What it gives up: it knows nothing of floods, so it cannot tell a flood from strangers who ask for the same kind of URL.
// They share that flow's turns. In return, a wrong guess costs some time, and seldom a request.
//
// The caller gives it the time, so that tests can run it on a clock of their own.
package queue

import (
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/web/urlshape"
)

// docs/flood.md states these limits.
const (
	// MaxWait is how long a request may wait for its turn.
	MaxWait = 9 * time.Second
	// MaxFirstWait takes its place while the origin works off what it got before the limit began.
	MaxFirstWait = 30 * time.Second
	// MaxWaiting bounds the memory of the requests that wait.
	MaxWaiting = 1000
)

// TickEvery is how often Tick must be called.
const TickEvery = 25 * time.Millisecond

// A Request is what the queue needs to know of one.
type Request struct {
	Host    string
	Shape   urlshape.Shape
	Client  netip.Addr
	Rank    Rank
	HasBody bool
	IsAsset bool
	// IsDryRun is set for a request that must not wait.
	IsDryRun bool
}

// A Ticket follows one request from Enter to Leave. It must not be copied meanwhile.
type Ticket struct {
	// IsAtClient is set by the caller while the request waits for its client, to take a download or to send an upload.
	// It holds no place during that time. It may be nil.
	IsAtClient *atomic.Bool

	turn          Turn
	prev, next    *Ticket
	flow          *flow
	wake          func()
	client        uint64
	arrived, sent time.Duration
	place         place
	load          int  // the places that were taken when it was sent, with its own
	isAway        bool // IsAtClient was set at the last tick
	metClient     bool // it was at some tick, so its time says nothing about the origin
	isLate        bool
}

// A Turn says where a request stands.
type Turn uint8

// The turns.
const (
	Waiting Turn = iota
	Sent
	Refused
	// SentOutOfTurn is for a request that would have been refused, but for a dry run.
	SentOutOfTurn
)

// A Queue is safe for concurrent use.
type Queue struct {
	startTicks             func()
	isLimiting, isSampling atomic.Bool

	mu        sync.Mutex
	flows     flowTable
	known     knownClients
	limit     limit
	atOrigin  ticketList
	places    int // taken, of the limit
	overLimit int
	waiting   int     // requests
	backedUp  []*flow // the flows that have them
	isTicking bool
	answered  int // since the last tick
	tickedAt  time.Duration
	needsVote bool // a request has become late since then
}

// New returns a queue that limits nothing yet. It calls startTicks, which must not block, when it needs Tick to be called.
func New(startTicks func()) *Queue {
	return &Queue{flows: newFlowTable(), startTicks: startTicks}
}

// IsLimiting reports whether requests may have to wait.
func (q *Queue) IsLimiting() bool { return q.isLimiting.Load() }

// Enter sends a request or lets it wait, and returns its turn.
func (q *Queue) Enter(t *Ticket, r *Request, now time.Duration) Turn {
	t.client = hashClient(r.Client)
	kind := hashKind(r)

	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.isTicking {
		q.tickLocked(now)
		q.isTicking = true
		q.startTicks()
	}
	rank := r.Rank
	if rank == Stranger && q.limit.isOn() && q.known.has(t.client) {
		rank = Returning
	}
	f := q.flows.find(kind, r, rank, now)
	t.flow = f
	t.arrived = now
	switch place, isFree := q.placeFor(f, now); {
	case isFree && f.waiting.len == 0:
		q.send(t, place, now)
	case r.IsDryRun:
		q.sendOutOfTurn(t, now)
	default:
		q.wait(t, now)
	}
	return t.turn
}

// Notify calls wake once a request no longer waits. wake must not block, or call the queue.
func (q *Queue) Notify(t *Ticket, wake func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t.wake = wake
	if t.turn != Waiting {
		wake()
	}
}

// StopWaiting returns the turn of a request that has waited. One that has none yet is refused.
func (q *Queue) StopWaiting(t *Ticket, now time.Duration) Turn {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.turn == Waiting {
		q.refuse(t, now)
	}
	return t.turn
}

// An Ending says how a request's time at the origin ended.
type Ending uint8

// The endings.
const (
	Answered Ending = iota
	Failed          // with a 5xx
	// Untimed is for an end that says nothing about the origin: the client left first.
	Untimed
)

// Leave frees the place of a request that was sent.
func (q *Queue) Leave(t *Ticket, how Ending, now time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.atOrigin.remove(t)
	q.seat(t, -1)
	t.flow.atOrigin--
	q.weigh(t, how, now)
	q.giveTurns(now)
	q.answered++
	if q.answered == busyFrom {
		q.reviewSampling(now)
	}
}

// Tick lets time pass, and reports whether it must be called again.
func (q *Queue) Tick(now time.Duration) (goesOn bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tickLocked(now)
	q.reviewSampling(now)
	q.answered = 0
	q.isTicking = q.isSampling.Load() || q.atOrigin.len > 0 || q.limit.isOn() || q.needsVote
	return q.isTicking
}

func (q *Queue) tickLocked(now time.Duration) {
	passed := max(0, now-q.tickedAt)
	q.tickedAt += passed
	q.watchOrigin(now, passed)
	for i := len(q.backedUp) - 1; i >= 0; i-- {
		f := q.backedUp[i]
		for f.waiting.len > 0 && q.hasWaitedTooLong(f.waiting.first, now) {
			q.refuse(f.waiting.first, now)
		}
	}
	q.giveTurns(now)
}

func (q *Queue) hasWaitedTooLong(t *Ticket, now time.Duration) bool {
	isOfFew := 4*t.flow.waiting.len < q.waiting // a flood is not worth the longer wait
	if isOfFew && now-q.limit.backlogAt < MaxWait {
		return now-t.arrived >= MaxFirstWait
	}
	return now-t.arrived >= MaxWait
}

// A ticketList keeps tickets in the order in which they came.
type ticketList struct {
	first, last *Ticket
	len         int
}

func (l *ticketList) add(t *Ticket) {
	t.prev = l.last
	if l.last == nil {
		l.first = t
	} else {
		l.last.next = t
	}
	l.last = t
	l.len++
}

func (l *ticketList) remove(t *Ticket) {
	if t.prev == nil {
		l.first = t.next
	} else {
		t.prev.next = t.next
	}
	if t.next == nil {
		l.last = t.prev
	} else {
		t.next.prev = t.prev
	}
	t.prev = nil
	t.next = nil
	l.len--
}
