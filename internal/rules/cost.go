package rules

import (
	"fmt"
	"net/http"
	"strings"
)

// Closed stands for a connection that was closed without a response.
const Closed = 0

const robotsFailureCost = "Google can stop crawling the whole site until its next good fetch of robots.txt, at most 12 hours. " +
	"It costs nothing while Google holds a copy under a day old."

// A Cost is what one status does to a site in Google Search.
type Cost struct {
	CrawlRate string   `json:"crawl_rate"`
	Index     string   `json:"index"`
	Snippet   string   `json:"snippet"`
	Robots    string   `json:"robots_txt"`
	Others    string   `json:"others,omitempty"` // other engines, and caches
	Sources   []string `json:"sources"`
}

// OnPage sums up the cost on an ordinary URL.
func (c Cost) OnPage() string { return c.Index + " " + c.CrawlRate }

const (
	crawlingDocs = "https://developers.google.com/crawling/docs/"
	searchDocs   = "https://developers.google.com/search/"

	secondHand = " (known from quotations)"

	statusCodes  = crawlingDocs + "troubleshooting/http-status-codes" + secondHand
	networkFault = crawlingDocs + "troubleshooting/dns-network-errors" + secondHand
	reduceRate   = crawlingDocs + "crawlers-fetchers/reduce-crawl-rate"
	robotsSpec   = crawlingDocs + "robots-txt/robots-txt-spec"
	crawlErrors  = searchDocs + "docs/crawling-indexing/troubleshoot-crawling-errors"
	pauseSite    = searchDocs + "docs/crawling-indexing/pause-online-business" + secondHand
	cdnPost      = searchDocs + "blog/2024/12/crawling-december-cdns"
	yandexRobots = "https://yandex.com/support/webmaster/controlling-robot/robots-txt.html"

	goneWithPage = "It goes when the URL does."
)

// IsRetryLater reports whether crawlers take a status to mean "come back later".
func IsRetryLater(status int) bool { return status == http.StatusTooManyRequests || status >= 500 }

// CostOf returns what a status costs. nginx's 444 is a closed connection.
func CostOf(status int) Cost {
	switch {
	case status == Closed || status == 444:
		return Cost{
			CrawlRate: "The crawl rate falls, as for a 5xx.",
			Index:     "Google rates a network error worse than 429 or 503, and removes the URL within days.",
			Snippet:   goneWithPage,
			Robots:    robotsFailureCost,
			Others:    "That Google counts nginx's 444 as a network error is our inference.",
			Sources:   []string{networkFault, cdnPost, robotsSpec},
		}
	case status < 300:
		return Cost{
			CrawlRate: "Nothing tells the crawler to slow down.",
			Index:     "An error or a challenge sent with a 2xx is taken for the page: it becomes a soft 404, or all such pages merge as duplicates.",
			Snippet:   "It is made from whatever body was sent.",
			Robots:    "The body is read as rules, even if it is HTML. An error page then replaces the real rules for up to a day.",
			Others:    "A real page with a 2xx may be indexed, and the crawl rate climbs back gradually after errors.",
			Sources:   []string{statusCodes, cdnPost, robotsSpec},
		}
	case status == http.StatusNotModified:
		return Cost{
			CrawlRate: "It is no brake, but it saves the server work.",
			Index:     "Google keeps its last copy.",
			Snippet:   "It stays as it was.",
			Robots:    "Google asks for robots.txt without conditions, so do not answer it this way.",
			Sources:   []string{crawlErrors, robotsSpec},
		}
	case status < 400:
		return Cost{
			CrawlRate: "It is no brake: each hop is one more request, up to ten.",
			Index:     "A redirect votes for its target to replace the URL, strongly for 301 and 308 and weakly for the others.",
			Snippet:   "It may become the target's. The redirect's own body is not used.",
			Robots:    "Google follows at least five hops and reads the target as the rules. After that it counts as 404: no rules.",
			Sources:   []string{statusCodes, robotsSpec},
		}
	case !IsRetryLater(status):
		return Cost{
			CrawlRate: "The crawl rate of the host does not fall.",
			Index:     "Google removes the URL from the index, for any 4xx but 429.",
			Snippet:   goneWithPage,
			Robots:    "Google takes any 4xx but 429 to mean that there are no rules, so every disallowed URL is open to it.",
			Others:    "Baidu retries a 403 a few times and removes the URL if it lasts; it removes a 404.",
			Sources:   []string{statusCodes, robotsSpec},
		}
	}
	cost := Cost{
		CrawlRate: "The crawl rate of the whole hostname falls with the number of URLs that fail, and recovers by itself. Google supports Retry-After on 429 and 503.",
		Index:     "The URL is kept at first. Refused for more than about two days, it is dropped.",
		Snippet:   "The title, description and structured data cannot be refreshed meanwhile.",
		Robots:    robotsFailureCost + " If the failure lasts, Google goes by its last good copy for 30 days.",
		Others:    "Yandex takes any robots.txt but a 200 to mean that the site is open. ",
		Sources:   []string{reduceRate, crawlErrors, statusCodes, pauseSite, robotsSpec, yandexRobots},
	}
	if status == http.StatusTooManyRequests {
		cost.Others += "Baidu documents 503 as a brake and says nothing of 429. A cache must not store a 429, but nginx does if it has a max-age."
	} else {
		cost.Others += "Baidu retries a 503 a few times. CloudFront caches 500 to 504 for 10 seconds by default, even with no-store."
	}
	return cost
}

// RobotsCost words the cost of a status on robots.txt for a finding.
func RobotsCost(status int) string {
	if IsRetryLater(status) {
		return robotsFailureCost
	}
	return CostOf(status).Robots
}

// StatusName words a status for a sentence, as in "ends as 503".
func StatusName(status int) string {
	if status == Closed {
		return "a closed connection"
	}
	return fmt.Sprint(status)
}

// StatusTitle gives a status with its reason phrase.
func StatusTitle(status int) string {
	if status == Closed || status == 444 {
		return "444: the connection is closed without a response"
	}
	return strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
}
