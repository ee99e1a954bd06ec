package nginx

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/google"
)

// observeQueues judges the limits that make requests wait.
func observeQueues(_ *inspection, scope *model.Scope) (faults []check.Fault) {
	for limit := range scope.Limits() {
		if isQueue(limit) && !scope.Limiters[sim.Requests].DryRun && scope.ReachesLimits() {
			faults = append(faults, check.JudgeAt(limit.At, &rules.Queue{Wait: longestWait(limit)})...)
		}
	}
	return faults
}

func isQueue(limit *model.Limit) bool {
	return limit.Zone.Kind == sim.Requests && limit.Undelayed < limit.Burst()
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
func observeCache(_ *inspection, scope *model.Scope) (faults []check.Fault) {
	for _, status := range failures {
		at := scope.CachedBy(status)
		if at == nil {
			continue
		}
		cache := &rules.Cache{Status: status, Lifetime: at.Arg(len(at.Args) - 1)}
		cache.Edit = always(func() string { return cacheValidRemedy(at) })
		faults = append(faults, check.JudgeAt(at, cache)...)
	}
	return faults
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
