package probe

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// estimate works out the rate from what the full limiter let in.
func (p *Probe) estimate() {
	const enough = 5 // to count them, and not to time the gaps between them
	limit, times := &Limit{}, p.refilled
	if held := p.heldAdmitted(); held >= 2 && held <= len(times) {
		times = times[:held] // these were timed more closely than the later ones
	}
	switch n := len(times); {
	case p.heldAdmitted() >= enough:
		limit.PerSecond = float64(n) / p.heldFor.Seconds()
	case n >= 2:
		limit.PerSecond = float64(n-1) / times[n-1].Sub(times[0]).Seconds()
	case n == 1: // a bucket has been draining since its first request
		limit.PerSecond = 1 / times[0].Sub(p.usual.sent).Seconds()
	default:
		limit.PerSecond, limit.RateIsCeiling = 1/p.watchedUntil.Sub(p.usual.sent).Seconds(), true
	}
	p.result.Limit = limit
}

// weighIdleFiles sees whether the idle requests for files, with their throwaway query, spent some of the burst.
func (p *Probe) weighIdleFiles() {
	c := p.tryOnce(request{url: p.marked(p.files[0].url), userAgent: p.loader.UserAgent})
	p.countsIdleFiles = c != nil && c.isLike(&p.refusal.answer)
}

// beforeRefusal returns when the requests were sent that the limiter may have counted before it first refused a page of the load.
func (p *Probe) beforeRefusal() (times []time.Time) {
	calls := slices.DeleteFunc(slices.Concat(p.pages, p.witnesses), p.isRefused)
	for _, v := range p.visits {
		if (v.file == nil || p.countsIdleFiles) && !v.isLike(&p.refusal.answer) {
			calls = append(calls, v.call)
		}
	}
	for _, c := range calls {
		if c.sent.Before(p.refusal.sent) && (c.userAgent == p.loader.UserAgent || !p.keyedByAgent) {
			times = append(times, c.sent)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// judgeThrottle completes the estimate with the burst: the largest debt that the admitted requests can have run up.
func (p *Probe) judgeThrottle() {
	limit, debt := p.result.Limit, 0.0
	times := p.beforeRefusal()
	for i := 1; i < len(times); i++ {
		debt = max(0, debt+1-limit.PerSecond*times[i].Sub(times[i-1]).Seconds())
		limit.Burst = max(limit.Burst, int(math.Round(debt)))
	}
	limit.PerSecond = math.Round(limit.PerSecond*1000) / 1000
	if p.isPrivate() || p.sparesCrawlers() {
		return
	}
	f := newFinding(rules.CrawlThrottled, "pages are refused beyond "+limit.String())
	// The margins keep an estimate of a limit that is just at the threshold from falling below it.
	f.Severity = rules.ThrottleSeverity(budget.Rate(limit.PerSecond*1.25*float64(budget.PerSecond(1))), limit.Burst+3)
	p.add(f)
}

// judgeQueue compares the last pages that were let in with the idle one. At a
// full queue each of them waits, which a passing stall does not bring about.
func (p *Probe) judgeQueue() {
	const sample = 9
	var waits, refusals []time.Duration
	for _, c := range slices.Concat(p.witnesses, p.pages) {
		switch {
		case p.isRefused(c):
			refusals = append(refusals, c.wait)
		case c.isSuccess(), c.status == noAnswer && c.failure == nil && p.refusal != nil:
			waits = append(waits, c.wait)
		}
	}
	threshold := 2*p.usual.wait + 500*time.Millisecond
	if p.refusal != nil {
		// The time of a refusal is that of the network and of this machine.
		threshold = 2*p.usual.wait + 2*median(refusals) + 100*time.Millisecond
	}
	if last := waits[max(0, len(waits)-sample):]; len(last) == 0 || median(last) < threshold {
		return
	}
	longest := slices.Max(waits)
	p.result.Queue = &Queue{IdleSeconds: p.usual.wait.Round(time.Millisecond).Seconds(), LongestSeconds: longest.Round(time.Millisecond).Seconds()}
	wait := "up to " + longest.Round(10*time.Millisecond).String()
	if longest > p.waits.answer*9/10 {
		wait = fmt.Sprint(p.waits.answer, " or more")
	}
	p.report(rules.Queueing, fmt.Sprintf("requests over the rate wait %s instead of failing; the idle page takes %v", wait, max(time.Millisecond, p.usual.wait.Round(time.Millisecond))))
}

// median takes the lower of two middle values.
func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)/2]
}
