package probe

import (
	"net/url"
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// maxOpen is enough to overflow a queue with a burst of 100.
const maxOpen = 150

// A loader sends pages at a steady rate under one user agent, and keeps them.
type loader struct {
	pageTest
	client *client
	page   *url.URL
	agent  *crawler.Crawler
	rate   int     // requests a second
	pages  []*call // in order
	// mayQueue is set once a limiter is known. A page without an answer is then in its queue, and no sign of overload.
	mayQueue bool
}

// A watch follows the responses to a run of pages.
type watch struct {
	unread       int     // the index in pages of the first that is not in pending
	pending      []*call // those whose response has not been read
	lastResponse time.Time
	holding      bool // refusals do not end the run
}

func (l *loader) newWatch() *watch { return &watch{unread: len(l.pages), lastResponse: time.Now()} }

// pagesIn returns how many pages the current rate sends in a time.
func (l *loader) pagesIn(d time.Duration) int { return max(1, int(float64(l.rate)*d.Seconds())) }

func (l *loader) newRequest() request { return l.client.uncached(l.page, l.agent) }

func (l *loader) newRequests(n int) []request {
	requests := make([]request, n)
	for i := range requests {
		requests[i] = l.newRequest()
	}
	return requests
}

func (l *loader) sendPages(n int) []*call {
	calls := l.client.sendBatch(l.newRequests(n))
	l.pages = append(l.pages, calls...)
	return calls
}

// sendAtRate sends up to n pages, however slowly they are answered. It returns the refusal that ended it, or nil.
func (l *loader) sendAtRate(n int, w *watch) *call {
	next := time.Now()
	for range n {
		l.sendPages(1)
		next = next.Add(time.Second / time.Duration(l.rate))
		if next.Before(time.Now()) { // a late request is not made up for with a burst
			next = time.Now()
		}
		due := time.After(time.Until(next))
		for waiting := true; waiting; {
			select {
			case <-l.client.answered:
			case <-due:
				waiting = false
			}
			refusal := l.read(w)
			if refusal != nil && !w.holding || l.client.stopped() {
				return refusal
			}
		}
	}
	return nil
}

// read takes in the responses that have come, and returns a refusal among them. It stops the run at any sign of overload.
func (l *loader) read(w *watch) (refusal *call) {
	c := l.client
	unread := slices.Concat(w.pending, l.pages[w.unread:])
	w.pending = nil
	w.unread = len(l.pages)
	for _, page := range unread {
		switch {
		case !page.isDone():
			w.pending = append(w.pending, page)
			continue
		case page.isServerFailure():
			c.stopIfFailing(page)
		case page.status == rules.NoAnswer && !l.mayQueue:
			c.stop(&earlyStop{func() string {
				return message.Sprintf("The probe stopped early, because a page got no answer in %s. "+
					"The site is overloaded, or has a very long queue.", message.Duration(c.waits.answer))
			}})
		case refusal == nil && l.isRefused(page):
			refusal = page
		}
		w.lastResponse = time.Now()
	}
	switch {
	case len(w.pending) > 0 && time.Since(w.lastResponse) > c.waits.silence+l.usual.wait:
		c.stop(&earlyStop{message.New("The probe stopped early, because the site stopped answering. " +
			"The site is overloaded, or has a very slow queue.")})
	case c.open.Load() >= maxOpen:
		c.stop(&earlyStop{func() string {
			return message.Plural("The probe stopped early, because %d request was waiting for an answer and was not refused.",
				"The probe stopped early, because %d requests were waiting for an answer and none was refused.", maxOpen)
		}})
	}
	return refusal
}

// readLast gives the last responses of a run time to come.
func (l *loader) readLast(w *watch) *call {
	await(l.client.waits.poll, w.pending...)
	return l.read(w)
}

// refusalTimeout is how long a refusal like this one can take. A page that takes longer is in a queue.
func (l *loader) refusalTimeout(refusal *call) time.Duration {
	return l.client.waits.poll + 8*refusal.wait
}

// lastPage returns the latest page that fits, or nil.
func (l *loader) lastPage(fits func(*call) bool) *call {
	for _, page := range slices.Backward(l.pages) {
		if fits(page) {
			return page
		}
	}
	if fits(l.own) {
		return l.own
	}
	return nil
}
