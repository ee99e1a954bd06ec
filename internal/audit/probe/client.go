package probe

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/siteurl"
)

const (
	maxHeaderBytes = 64 << 10
	// sampleBytes is enough of a body to tell one page from another.
	sampleBytes = 32 << 10
	// stagger keeps the requests of a batch in order on their way to the limiter.
	stagger = time.Millisecond
	// cacheBuster names the query that keeps the probe's URLs apart from any visitor's.
	cacheBuster = "crawlbrake"
)

// waits holds the timeouts and the delays between steps, so that tests can shorten them.
type waits struct {
	answer  time.Duration // for a connection and the headers
	body    time.Duration // for the rest
	silence time.Duration // under load, for any answer at all
	pace    time.Duration // between idle requests, at first
	idle    time.Duration // for all the idle requests
	step    time.Duration // at one rate
	hold    time.Duration // at the rate that was refused, to count what gets through
	poll    time.Duration // between requests to a full limiter
	refill  time.Duration // for a limiter to let one request in, when nothing hints at a cache
}

var defaultWaits = waits{
	answer:  8 * time.Second,
	body:    time.Second,
	silence: 3 * time.Second,
	pace:    150 * time.Millisecond,
	idle:    10 * time.Second,
	step:    time.Second,
	hold:    2 * time.Second,
	poll:    500 * time.Millisecond,
	refill:  11 * time.Second,
}

// A client sends every request of a run, and keeps them within the bounds. Each request has
// a connection of its own, so that none is repeated unseen when the server closes a connection.
// Its methods are for one goroutine.
type client struct {
	ctx       context.Context
	stop      context.CancelCauseFunc // ends the run, with the reason
	bounds    Bounds
	waits     waits
	header    http.Header
	transport *http.Transport
	routes    sync.Map // from host:port to the address that is dialled
	serial    int64    // the last value of the cache buster

	launched   []time.Time
	sent, open atomic.Int64
	running    sync.WaitGroup
	// answered holds a signal if any call has ended since it was last read.
	answered chan struct{}
}

func newClient(bounds Bounds, header http.Header, routes map[string]string, insecure bool) *client {
	c := &client{bounds: bounds, waits: defaultWaits, header: header, serial: rand.Int64N(1e12), answered: make(chan struct{}, 1)}
	for name, address := range routes {
		c.routes.Store(name, address)
	}
	c.transport = &http.Transport{
		DialContext:            c.dial,
		MaxResponseHeaderBytes: maxHeaderBytes,
		TLSClientConfig:        &tls.Config{InsecureSkipVerify: insecure},
	}
	return c
}

// dial keeps to the first address that answers, since each server may have a budget of its own.
func (c *client) dial(ctx context.Context, network, name string) (net.Conn, error) {
	address := name
	if known, ok := c.routes.Load(name); ok {
		address = known.(string)
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil {
		c.routes.LoadOrStore(name, conn.RemoteAddr().String())
	}
	return conn, err
}

func (c *client) hasRoute(u *url.URL) bool {
	_, ok := c.routes.Load(siteurl.Address(u))
	return ok
}

// start begins the run. ctx must have a deadline.
func (c *client) start(ctx context.Context) { c.ctx, c.stop = context.WithCancelCause(ctx) }

// finish ends all calls. It returns why the run had stopped early, or nil.
func (c *client) finish() error {
	cause := context.Cause(c.ctx)
	c.stop(nil)
	c.running.Wait()
	return cause
}

func (c *client) stopped() bool { return c.ctx.Err() != nil }

// stopIfFailing ends the run if one of the pages got the response of a failing server.
func (c *client) stopIfFailing(pages ...*call) {
	for _, page := range pages {
		if page.isDone() && page.isServerFailure() {
			c.stop(&earlyStop{func() string {
				return message.Sprintf("The probe stopped early, because the page got %s. "+
					"That is a sign of a failing server, not of a rate limit.", page.describe())
			}})
		}
	}
}

func (c *client) timeLeft() time.Duration {
	deadline, _ := c.ctx.Deadline()
	return time.Until(deadline)
}

func (c *client) requestsLeft() int { return c.bounds.Requests - len(c.launched) }

// pause waits, but not past the end of the run.
func (c *client) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-c.ctx.Done():
	}
}

// uncached returns a request for a URL under a query that has never been used.
func (c *client) uncached(u *url.URL, agent *crawler.Crawler) request {
	c.serial++
	unique := *u
	unique.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+cacheBuster+"="+strconv.FormatInt(c.serial, 10), "&")
	return request{url: &unique, userAgent: agent.UserAgent}
}

// reserve waits until the bounds allow n more requests, or stops the run.
func (c *client) reserve(n int) {
	if n > c.requestsLeft() {
		c.stop(errOutOfRequests)
		return
	}
	if i := len(c.launched) + n - 1 - c.bounds.Rate; i >= 0 {
		c.pause(time.Until(c.launched[i].Add(time.Second)))
	}
	c.launched = append(c.launched, slices.Repeat([]time.Time{time.Now()}, n)...)
}

// sendBatch connects for all the requests, which must not outnumber the rate, and then sends them in order
// without waiting for responses. So they reach a distant site closer together than its limiter refills.
func (c *client) sendBatch(requests []request) []*call {
	c.reserve(len(requests))
	calls := make([]*call, len(requests))
	var dialling sync.WaitGroup
	dialling.Add(len(requests))
	for i, r := range requests {
		calls[i] = newCall(r)
		awaitTurn := func() {
			dialling.Done()
			dialling.Wait()
			if i > 0 {
				<-calls[i-1].started
				time.Sleep(stagger)
			}
			close(calls[i].started)
		}
		c.open.Add(1)
		c.running.Go(func() {
			c.roundTrip(calls[i], awaitTurn)
			c.open.Add(-1)
			close(calls[i].done)
			select {
			case c.answered <- struct{}{}:
			default:
			}
		})
	}
	return calls
}

// send sends one request, and does not wait for its response.
func (c *client) send(r request) *call { return c.sendBatch([]request{r})[0] }

// get sends one request, and waits for its response.
func (c *client) get(r request) *call {
	sent := c.send(r)
	<-sent.done
	return sent
}
