// Package survey sends three requests to each of many sites, stores the answers, and counts and compares them.
package survey

import (
	"net/http"
	"strconv"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// formatVersion is in each line of a results file. Later releases must read every earlier version.
const formatVersion = 1

// A Result is what one site answered from one place: one line of a results file.
type Result struct {
	Version   int       `json:"version"`
	Site      string    `json:"site"`
	Vantage   string    `json:"vantage"`
	Time      time.Time `json:"time"`
	Browser   Chain     `json:"browser"`   // the home page
	Googlebot Chain     `json:"googlebot"` // the home page again
	Robots    Chain     `json:"robots"`    // robots.txt, as a browser
	// RobotsFile is nil unless the site served one.
	RobotsFile *RobotsFile `json:"robots_file,omitempty"`
}

// A Chain is the answer to a request, then the answer at each redirect. It is never empty.
type Chain []Answer

func (c Chain) first() Answer { return c[0] }

func (c Chain) last() Answer { return c[len(c)-1] }

// An Answer has either a status or a failure.
type Answer struct {
	URL     string  `json:"url"`
	Address string  `json:"address,omitempty"`
	Status  int     `json:"status,omitempty"`
	Failure Failure `json:"failure,omitempty"`
	// Error gives the failure in full. Beside a status, it says why the body broke off.
	Error  string      `json:"error,omitempty"`
	Header http.Header `json:"headers,omitempty"` // those that isKept names
	// Bytes is the size of the body as it was sent, up to maxBody. A redirect's is not read.
	Bytes     int64  `json:"bytes"`
	IsHTML    bool   `json:"html,omitempty"`
	CDN       string `json:"cdn,omitempty"`
	Challenge string `json:"challenge,omitempty"` // its maker
}

// A Failure is why there is no status.
type Failure string

// The failures. Their names are stored in results files.
const (
	failedDNS         Failure = "dns"
	failedConnect     Failure = "connect"
	failedTLS         Failure = "tls"
	failedTimeout     Failure = "timeout"
	failedClosed      Failure = "closed"
	failedProtocol    Failure = "not-http"
	failedPrivate     Failure = "private-redirect"
	failedBadRedirect Failure = "bad-redirect"
	failedTooManyHops Failure = "too-many-redirects"
)

var failureMeanings = map[Failure]message.Message{
	failedDNS:         message.New("the name was not resolved"),
	failedConnect:     message.New("no connection could be made"),
	failedTLS:         message.New("a bad certificate or handshake"),
	failedTimeout:     message.New("no answer in time"),
	failedClosed:      message.New("the connection was closed"),
	failedProtocol:    message.New("the answer could not be read"),
	failedPrivate:     message.New("a redirect to a private address"),
	failedBadRedirect: message.New("a redirect that is neither http nor https"),
	failedTooManyHops: message.New("more than five redirects"),
}

// meaningOf explains an outcome that is a failure. It returns "" for a status.
func meaningOf(outcome string) string {
	if meaning := failureMeanings[Failure(outcome)]; meaning != nil {
		return meaning()
	}
	return ""
}

// outcome is the status, or else the failure.
func (a Answer) outcome() string {
	if a.Failure != "" {
		return string(a.Failure)
	}
	return strconv.Itoa(a.Status)
}

func (a Answer) isRefusal() bool {
	switch a.Status {
	case http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return true
	}
	return a.Challenge != ""
}

func (a Answer) isServed() bool { return a.Status/100 == 2 && a.Challenge == "" }

// A RobotsFile is what is kept of a robots.txt.
type RobotsFile struct {
	Groups []Group `json:"groups,omitempty"`
}

// A Group is a run of User-agent lines in robots.txt.
type Group struct {
	Agents     []string `json:"agents"`
	CrawlDelay *string  `json:"crawl_delay,omitempty"` // as it was written
}
