package rules

import (
	"net/http"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
)

// An Observation is what one client was told, or one fact about the limit that it meets.
// A command fills in what it has seen, and leaves the rest at its zero value. It does not decide what that means.
type Observation struct {
	Source Source
	// Crawler is who asked. It is nil for an ordinary visitor.
	Crawler *crawler.Crawler
	// OtherEngine is set if none of the search engines that the user chose can meet this. An error is then a warning.
	OtherEngine bool

	Site     Site
	URL      URL
	Response *Response
	Tally    *Tally // of a log, which shows many like responses
	// Disallowed is set if a log shows requests that robots.txt disallows.
	Disallowed *Disallowed

	// These sum up the days of a log.
	Failures *Failures
	Drop     *Drop
	Slowdown *Trend // in seconds
	// Comparison sets them beside Search Console's figures.
	Comparison *Comparison

	Limit   *Limit
	Queue   *Queue
	Key     *Key
	Cache   *Cache
	Logging *Logging
	Robots  *robots.File // the site's robots.txt
	// Sitemaps are the paths, with their queries, of those that Robots declares on this same site.
	Sitemaps []string
	// Links are the targets on this site that URL names: the scripts and styles of a page, or the pages of a sitemap.
	Links []string
}

// Source is the kind of evidence that an Observation comes from. It decides which remedies fit.
type Source int

// The sources.
const (
	FromConfig Source = iota
	FromProbe
	FromSurvey
	FromLog
)

// A URL is what was asked for.
type URL struct {
	Path string
	Kind endpoint.Kind
	// RedirectedFrom is the crawler file that led here.
	RedirectedFrom string
	// Private marks a URL that crawlers have no business with, such as a login page.
	Private bool
	// PartOfSite marks a page that stands for one section, and not for the whole site.
	PartOfSite bool
	// MayNotExist marks a file that was asked for only because many sites have it.
	MayNotExist bool
}

// Values of Response.Status that are no HTTP status.
const (
	Closed   = 0  // the connection was closed without a response, as for nginx's 444
	NoAnswer = -1 // the connection failed, or the client gave up
	// StatusNotSeen is for evidence that has no status, such as an error log.
	StatusNotSeen = -2
)

// A Response is what came back, whether it was predicted or seen.
type Response struct {
	Status int
	// Header returns a header with its repeats joined by commas, or "". It is nil if the headers were not seen.
	Header   func(name string) string
	Body     Body
	Location string // where a redirect led
	Cause    Cause
	At       time.Time // the zero value is now

	// Loops is set if a client without cookies is redirected without end. Status is then that of a redirect.
	Loops bool
	// NoIndex is set if X-Robots-Tag or a meta tag tells this client not to index the page.
	NoIndex bool

	// WaitFrom is the limit from whose rate "crawlbrake fix" worked out the Retry-After, if it did.
	WaitFrom *Limit
	// Gate says why the client did not get what it asked for. It is nil if it did, or if the reason cannot be seen.
	Gate  *Gate
	Doubt Doubt
}

// Body is the kind of a response's body.
type Body int

// The kinds of body.
const (
	BodyNotSeen Body = iota
	BodyText
	BodyHTML
	BodyChallenge
	BodyLogin
	BodyMaintenance
	BodyOtherPage // one page that a gate sends in place of all
)

// Cause says whether a limiter made a response.
type Cause int

// The causes.
const (
	CauseUnknown Cause = iota
	CauseLimiter
	CauseOther
)

// A Tally counts the responses in a log that an Observation stands for.
type Tally struct {
	Times    int
	OutOf    int   // all comparable requests of the crawler, or 0 if the log does not show them
	Statuses []int // all that occurred, in order; none in an error log
	// Lasted is the longest time for which the URL was refused. Without a path, it is for a large share of the host's URLs.
	Lasted time.Duration
	// AlsoInAccessLog is set for a count from the error log. It is how many of them the access log shows too.
	AlsoInAccessLog *int
}

// A Limit is the limit that made a refusal.
type Limit struct {
	Zone string // empty unless a config was read
	// Rate and Burst are those of a limit on requests. Rate is 0 if it is not known.
	Rate  budget.Rate
	Burst int
	// Estimate is set if the numbers were measured from outside. With RateIsCeiling, the true rate may be lower.
	Estimate, RateIsCeiling bool
	// Connections is the number that a limit on connections allows, and PerAddress says whose they are.
	Connections int
	PerAddress  bool
	// Upstream names the upstream block whose max_conns allow these Connections. PerWorker is set if it has no zone.
	Upstream  string
	PerWorker bool

	FilledBy Filler
	// FilledByName is the site or the path that FilledBy speaks of.
	FilledByName string
}

// Filler is the traffic that can use up a limit ahead of a crawler file.
type Filler int

// The kinds of traffic.
const (
	FilledByPages Filler = iota
	FilledByOtherClients
	FilledByOtherSite
	FilledByPath
	FilledByItself // only by the same client's requests for the same file, which is no fault
)

// A Queue is a limit that makes requests wait.
type Queue struct {
	Wait time.Duration // the longest, or in a log the total; 0 if it is not known
	Idle time.Duration // what a request takes without it, if that was measured
}

// A Key is what a limit counts by.
type Key struct {
	Zone string // empty unless a config was read
	// ChosenBy is a request header through which a client gets a new budget, or with Escapes none at all.
	ChosenBy string
	Escapes  bool
	// EscapesAs names the client whose user agent was seen to escape.
	EscapesAs string
	// SharedBecause is a sentence that says why many clients have one key.
	SharedBecause string
	// PerAddress and PerUserAgent are set if one crawler gets a budget for each.
	PerAddress, PerUserAgent bool
}

// A Cache is one that keeps refusals.
type Cache struct {
	Status int
	// Evidence is a sentence that says how a stored refusal was seen. Without it, the config sets the Lifetime.
	Evidence string
	Lifetime string
}

// Logging is what the access log leaves out.
type Logging struct {
	OmitsRobots   bool
	LacksVariable string // such as "$limit_req_status"
}

// IsRefusal reports whether a limiter made the response or, where the cause is not known, whether it looks like that.
func (r *Response) IsRefusal() bool {
	if r == nil || r.Cause == CauseOther {
		return false
	}
	looksRefused := r.Status == Closed || r.Status == http.StatusTooManyRequests || r.Status == http.StatusServiceUnavailable
	return r.Cause == CauseLimiter || looksRefused
}

// refusalHeader returns a header of a refusal, and whether that refusal has headers that were seen.
func (o *Observation) refusalHeader(name string) (value string, seen bool) {
	if !o.Response.IsRefusal() || o.Response.Header == nil || o.Response.Status == Closed {
		return "", false
	}
	return o.Response.Header(name), true
}

// standsForCrawlers reports whether a crawler would be told the same. A config is asked as each crawler, so what
// it tells only a visitor does not count. A live site cannot be asked from a crawler's address, so there it does.
func (o *Observation) standsForCrawlers() bool { return o.Crawler != nil || o.Source != FromConfig }

// isFilledByOthers reports whether traffic other than the request itself can cause its refusal.
func (o *Observation) isFilledByOthers() bool {
	return o.Limit == nil || o.Limit.FilledBy != FilledByItself
}
