package check

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
)

// observeQueue judges a limit that makes requests wait.
func (c *siteChecker) observeQueue(scope *model.Scope, limit *model.Limit) {
	if !isQueue(limit) || scope.Limiters[model.Requests].DryRun || !scope.ReachesLimits() {
		return
	}
	c.report(judgeAt(limit.At, &rules.Observation{Queue: &rules.Queue{Wait: longestWait(limit)}})...)
}

func isQueue(limit *model.Limit) bool {
	return limit.Zone.Kind == model.Requests && limit.Undelayed < limit.Burst()
}

// longestWait returns how long a queue can hold a request, or 0 if that is not known.
func longestWait(limit *model.Limit) time.Duration {
	if limit.Zone.Rate == 0 || limit.Templated {
		return 0
	}
	return limit.Zone.Rate.Drain(limit.Burst() - limit.Undelayed)
}

// failures are the statuses that pass with time, so that no cache should keep them. The refusals come first.
var failures = []int{
	http.StatusTooManyRequests, http.StatusServiceUnavailable,
	http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout,
}

// observeCache judges an nginx cache that keeps the refusals or the errors of its backend.
func (c *siteChecker) observeCache(scope *model.Scope) {
	for _, status := range failures {
		at := scope.CachedBy(status)
		if at == nil {
			continue
		}
		cache := &rules.Cache{Status: status, Lifetime: at.Arg(len(at.Args) - 1)}
		for _, f := range judgeAt(at, &rules.Observation{Cache: cache}) {
			f.Remedy = func() string { return cacheValidRemedy(at) }
			c.report(f)
		}
	}
}

// cacheValidRemedy takes the refusals and errors out of a *_cache_valid, and adds no status that it did not cover.
func cacheValidRemedy(at *conf.Directive) string {
	var kept []string
	for _, status := range at.Args[:len(at.Args)-1] {
		code, _ := strconv.Atoi(status.Text)
		switch {
		case status.Text == "any":
			kept = append(kept, rules.SharedStatuses)
		case !google.IsRetryLater(code):
			kept = append(kept, status.Text)
		}
	}
	if len(kept) == 0 {
		return message.Sprintf("Delete this line.")
	}
	duration := at.Raw(at.Args[len(at.Args)-1])
	return withLines(message.Sprintf("List only the statuses that may be shared:"), fmt.Sprintf("%s %s %s;", at.Name(), strings.Join(kept,
		" "), duration))
}
