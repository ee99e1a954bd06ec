// Package crawlbrake is net/http middleware for rate limiting that search crawlers survive.
//
// Each visitor has a budget, and each verified crawler has one over all its
// addresses. robots.txt is never refused: a stored copy stands in when the site cannot answer.
// Sitemaps, feeds and assets have budgets that pages cannot spend. A refusal is
// a 429 with the true Retry-After, which no cache may store.
//
// The settings are those of "crawlbrake serve"; docs/config.md gives each with its default.
package crawlbrake

import (
	"log/slog"
	"net/http"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
	"github.com/crawlbrake/crawlbrake/internal/limit/limiter"
)

// A Limiter is safe for concurrent use.
type Limiter struct{ core *limiter.Limiter }

// New returns a limiter, or an error that names the bad setting. Unless it is
// offline, it fetches the crawlers' published address ranges daily until Close.
func New(config Config, options ...Option) (*Limiter, error) {
	var chosen limiter.Options
	for _, option := range options {
		option.apply(&chosen)
	}
	core, err := limiter.New(engine.Config(config), chosen)
	if err != nil {
		return nil, err
	}
	return &Limiter{core}, nil
}

// Handler limits the requests to next. Wrap the whole site, since it asks next for robots.txt.
func (l *Limiter) Handler(next http.Handler) http.Handler { return l.core.Handler(next) }

// Reload changes the settings while requests are being served. It keeps what each client has used of each budget,
// the copies of robots.txt and the results of DNS checks. After an error, the old settings still apply.
//
// MaxKeys and StateDir keep the values that New was given, and a change to either is logged as a warning.
func (l *Limiter) Reload(config Config) error { return l.core.Apply(engine.Config(config)) }

// Close ends the work in the background. The limiter still decides after it.
func (l *Limiter) Close() { l.core.Close() }

// An Option changes what New makes.
type Option struct{ apply func(*limiter.Options) }

// WithLogger sends warnings to log, in place of slog.Default.
func WithLogger(log *slog.Logger) Option {
	return Option{func(o *limiter.Options) { o.Log = log }}
}

// A Store shares budgets among processes. Package redisstore has one; it cannot be implemented outside this module.
type Store interface {
	// Settle is for the limiter to call.
	Settle(budget.Charges) (budget.Outcome, bool)
}

// WithStore keeps budgets in a store. While the store fails, the limiter goes by its own memory.
func WithStore(store Store) Option {
	return Option{func(o *limiter.Options) { o.Shared = store }}
}

// WithObserver calls observe for each request, on that request's goroutine, after the wrapped handler has returned
// or the refusal has been written.
func WithObserver(observe func(*http.Request, Decision)) Option {
	return Option{func(o *limiter.Options) {
		o.Observe = func(r *http.Request, x *limiter.Exchange) { observe(r, decisionOf(x)) }
	}}
}
