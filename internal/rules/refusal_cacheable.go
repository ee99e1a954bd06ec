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
	Judge:  On(judgeRefusalCacheable).Or(On(judgeCache)),
}

// SharedStatuses are those that a cache may keep for everyone.
const SharedStatuses = "200 301 302 404"

// storedByDefault are the statuses that a cache may store with no header to allow it.
var storedByDefault = []int{200, 203, 204, 206, 300, 301, 308, 404, 405, 410, 414, 501}

func judgeRefusalCacheable(rule *Rule, o *Observation) *Fault {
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
		fault.Remedy = o.edit(RefuseWell)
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
	fault.Remedy = o.edit(RefuseWell)
	if o.URL.Private {
		fault.Severity = Warning
	}
	return fault
}

// A Cache is one that keeps a status which passes with time.
type Cache struct {
	Scene
	Status int
	// Lifetime is how long a config has it kept.
	Lifetime string
	// HitHeader is the header that gave a stored refusal away on a live site, if one did.
	HitHeader string
}

func judgeCache(rule *Rule, cache *Cache) *Fault {
	if cache.Source == FromConfig {
		fault := rule.Fault(func() string {
			return message.Sprintf("nginx stores a %s from the application for %s, and serves it to everyone.",
				StatusName(cache.Status), cache.Lifetime)
		})
		fault.Severity = Warning // the application may never refuse anyone
		fault.Remedy = cache.edit(RefuseWell)
		return fault
	}
	fault := rule.Fault(func() string {
		return message.Sprintf("A cache stored a refusal (%s) and served it again.", StatusName(cache.Status))
	})
	if cache.HitHeader == "" {
		fault.Explain(message.New("A refused URL stayed refused while new URLs got through."))
	} else {
		fault.Explain(message.New(`The header "%s" shows this.`, cache.HitHeader))
	}
	fault.Remedy = func() string {
		how := message.Sprintf("In the cache, store only the statuses that may be shared. In nginx, use this line with your own time:")
		return message.Join(rule.Remedy(), how) + "\nproxy_cache_valid " + SharedStatuses + " 10m;"
	}
	return fault
}

// AllowsCaching reports whether a header lets a cache store the response.
func (r Response) AllowsCaching() bool {
	header, _ := storedBy(r)
	return header != ""
}

// storedBy names the header that lets a cache store a response, or else
// reports whether Cache-Control forbids it.
func storedBy(r Response) (header string, forbidden bool) {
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
