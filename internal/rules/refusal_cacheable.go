package rules

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// RefusalCacheable is the rule refusal-cacheable.
var RefusalCacheable = &Rule{
	Name:          "refusal-cacheable",
	Rank:          110,
	Severity:      Error,
	Fixable:       true,
	HarmsEveryone: true,
	Summary:       message.New("A cache may store the refusal"),
	Detail: message.New("A header such as Cache-Control or CDN-Cache-Control allows it, or the status is one that caches store by " +
		"default. It is a warning for a *_cache_valid that covers any, 429 or a 5xx, which stores the refusals or errors of the " +
		"application behind nginx; you have to correct that one yourself."),
	Cost:   message.New("One client's refusal is then served to everyone, crawlers included, until it expires."),
	Remedy: message.New("Send Cache-Control: no-store on refusals, and no header that allows caching."),
	Judge:  judgeRefusalCacheable,
}

// SharedStatuses are those that a cache may keep for everyone.
const SharedStatuses = "200 301 302 404"

// storedByDefault are the statuses that a cache may store with no header to allow it.
var storedByDefault = []int{200, 203, 204, 206, 300, 301, 308, 404, 405, 410, 414, 501}

func judgeRefusalCacheable(rule *Rule, o *Observation) *Fault {
	if o.Cache != nil {
		return judgeCache(rule, o)
	}
	if _, seen := o.refusalHeader("Cache-Control"); !seen {
		return nil
	}
	response := o.Response
	header, forbidden := storedBy(response)
	if header != "" {
		fault := rule.Fault(func() string {
			return message.Sprintf("A refusal (%s) carries %s: %s, so a cache may store it.",
				StatusName(response.Status), header, response.Header(header))
		})
		fault.Header = header
		return fault
	}
	if forbidden || !slices.Contains(storedByDefault, response.Status) {
		return nil
	}
	fault := rule.Fault(func() string {
		return message.Sprintf("A refusal ends as %s without no-store, and caches may store that status by default.",
			StatusName(response.Status))
	})
	if o.URL.Private {
		fault.Severity = Warning
	}
	return fault
}

func judgeCache(rule *Rule, o *Observation) *Fault {
	cache := o.Cache
	if cache.Evidence == "" {
		fault := rule.Fault(func() string {
			return message.Sprintf("nginx stores a %s from the application for %s, and serves it to everyone.",
				StatusName(cache.Status), cache.Lifetime)
		})
		fault.Severity = Warning // the application may never refuse anyone
		return fault
	}
	fault := rule.Fault(func() string {
		return message.Join(message.Sprintf("A cache stored a refusal (%s) and served it again.", StatusName(cache.Status)), cache.Evidence)
	})
	fault.Remedy = func() string {
		how := message.Sprintf("In the cache, store only the statuses that may be shared. In nginx, use this line with your own time:")
		return message.Join(rule.Remedy(), how) + "\nproxy_cache_valid " + SharedStatuses + " 10m;"
	}
	return fault
}

// storedBy names the header that lets a cache store a response, or else
// reports whether Cache-Control forbids it.
func storedBy(r *Response) (header string, forbidden bool) {
	for _, name := range httpsigns.CacheHeaders {
		value := r.Header(name)
		if value == "" {
			continue
		}
		allows, forbids := readCacheControl(value)
		switch name {
		case "X-Accel-Expires":
			allows = value != "0" && value != "off"
		case "Expires":
			expiry, err := http.ParseTime(value)
			allows = err == nil && expiry.After(cmp.Or(r.At, time.Now()))
		}
		if allows {
			return name, false
		}
		if forbids && name == "Cache-Control" {
			return "", true
		}
	}
	return "", false
}

func readCacheControl(value string) (allows, forbids bool) {
	maxAge, sharedMaxAge, public := -1, -1, false
	for directive := range strings.SplitSeq(strings.ToLower(value), ",") {
		name, argument, _ := strings.Cut(strings.TrimSpace(directive), "=")
		seconds, _ := strconv.Atoi(strings.Trim(argument, `"`))
		switch name {
		case "no-store", "no-cache", "private":
			forbids = forbids || argument == ""
		case "max-age":
			maxAge = max(maxAge, seconds)
		case "s-maxage":
			sharedMaxAge = max(sharedMaxAge, seconds)
		case "public":
			public = true
		}
	}
	if sharedMaxAge >= 0 {
		maxAge = sharedMaxAge
	}
	forbids = forbids || maxAge == 0
	return !forbids && (public || maxAge > 0), forbids
}
