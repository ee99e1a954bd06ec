package probe

import (
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// storage says whether a cache keeps refusals.
type storage int

const (
	storageUnknown storage = iota // the limiter let nothing in, so both would look the same
	notStored
	stored
)

// A cacheResult is what is known of a cache in front of the limiter.
type cacheResult struct {
	// mayStorePages is set unless the limiter was seen to refuse a repeated request.
	mayStorePages bool
	refusals      storage
	// hitHeader is the header that gave a stored refusal away, if one did.
	hitHeader string
	// filesAreSafe is set if a refusal of a crawler file would reach no one but the probe.
	filesAreSafe bool

	// admittedAt are the times at which the limiter let a page in, up to polledUntil. They also show its rate.
	admittedAt  []time.Time
	polledUntil time.Time
	unknowns    unknowns
}

func (r *cacheResult) storesRefusals() bool { return r.refusals == stored }

// checkCache looks for a cache that stores pages or refusals. atOrigin is set if the user has gone past the CDN.
func checkCache(limit *fullLimit, idle baseline, atOrigin bool) (result cacheResult) {
	if page := limit.lastPage(limit.isAdmitted); page != nil {
		repeated, _ := limit.try(func() request { return page.request }, limit.effectOnPage)
		// Taking an undecided trial for "no cache" could leave a refusal of robots.txt in one.
		result.mayStorePages = repeated != refused
	}
	refusal := limit.refusal
	// A cache that obeys the refusal's header would have kept a page with such a header too.
	invited := refusal.allowsCaching() && !idle.usual.allowsCaching() && !atOrigin
	forbidden := !refusal.allowsCaching() && strings.Contains(strings.ToLower(refusal.joined("Cache-Control")), "no-store")
	// A cache that reports on itself gives a stored refusal away at once.
	suspect := (invited || result.mayStorePages && !forbidden) && !httpsigns.HasCache(refusal.header)
	timeout := limit.client.waits.refill
	if suspect {
		timeout *= 3
	}

	result.refusals = result.pollRefusedURL(limit, timeout)
	switch {
	case result.refusals == stored:
		result.unknowns.add(rules.RobotsLimited, message.Join(message.Sprintf("The crawler files were not tested, because the cache "+
			"would have served their refusals to real crawlers."), message.Sprintf("Probe the origin with --resolve HOST:PORT:ADDRESS.")))
	case result.refusals == storageUnknown && suspect && !limit.client.stopped():
		result.unknowns.add(rules.RobotsLimited, message.Join(message.Sprintf("The crawler files were not tested, because a cache may "+
			"store their refusals. The limit refills too slowly to show whether a cache does so."),
			message.Sprintf("Probe the origin with --resolve HOST:PORT:ADDRESS.")))
	default:
		result.filesAreSafe = true
	}
	return result
}

// pollRefusedURL repeats a refused URL, with a new one right after it, until the limiter lets one in.
// An nginx cache shows in no header, but it goes on refusing the old URL while the new one gets through.
func (r *cacheResult) pollRefusedURL(limit *fullLimit, timeout time.Duration) storage {
	const (
		reserve = 6 * time.Second // for the rest of the run
		// One new URL that gets through is proof, if time runs out and luck was less likely than this.
		maxLuckOnce = 0.02
	)
	c := limit.client
	old := limit.lastPage(limit.isRefused).request
	deadline := time.Now().Add(timeout)
	newGotIn := false
	luck := 1.0
	for (newGotIn || time.Now().Before(deadline)) && c.timeLeft() > reserve {
		c.pause(c.waits.poll)
		if c.stopped() {
			break
		}
		again, isRefused := r.poll(limit, old)
		if !isRefused {
			return notStored
		}
		r.hitHeader = httpsigns.CacheHit(again.header)
		if r.hitHeader != "" {
			return stored
		}
		_, isRefused = r.poll(limit, limit.newRequest())
		if isRefused || c.stopped() {
			continue
		}
		if newGotIn {
			return stored
		}
		// Once can be luck: the limiter may have made room between the two.
		newGotIn = true
		luck = (again.wait + stagger).Seconds() / c.waits.poll.Seconds()
	}
	if luck < maxLuckOnce {
		return stored
	}
	return storageUnknown
}

// poll notes when the limiter lets a page in.
func (r *cacheResult) poll(limit *fullLimit, page request) (c *call, isRefused bool) {
	r.polledUntil = time.Now()
	c, isRefused = limit.poll(page)
	if !isRefused && !limit.client.stopped() {
		r.admittedAt = append(r.admittedAt, r.polledUntil)
	}
	return c, isRefused
}
