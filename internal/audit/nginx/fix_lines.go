package nginx

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// The names that fix writes. Users' configs hold them, so they cannot change.
var (
	pagesZoneName      = regexp.MustCompile(`^(.+)_pages\d*$`)
	kindVariable       = regexp.MustCompile(`^\$cb\d*_kind$`)
	filesCacheVariable = regexp.MustCompile(`^\$robots_(?:proxy|fastcgi|uwsgi|scgi)\d*$`)
	retryAfterVariable = regexp.MustCompile(`^\$(cb\d*_)retry_after$`)
)

// isOverLimit reports whether a scope is, or is an if inside, the location to which fix sends refusals.
func isOverLimit(scope *model.Scope) bool {
	if scope.Block.Name() == "if" {
		scope = scope.Parent
	}
	return strings.HasPrefix(scope.Match.Text, "@over_limit") || strings.HasPrefix(scope.Match.Text, "/./over_limit")
}

// LimitBehindWait returns the slowest limit on a request, if fix worked out the Retry-After of its refusal from a rate.
func (c *inspection) LimitBehindWait(idle, answer *sim.Answer) *rules.Limit {
	refusal := Native(answer)
	if !refusal.IsRefusal() || refusal.RefusedBy.Limit.Zone.Kind != sim.Requests || waitWrittenByFix(c, refusal) == nil {
		return nil
	}
	slowest := refusal.RefusedBy.Limit.Zone
	for _, count := range Native(idle).Counts {
		zone := count.Limit.Zone
		if zone.Rate > 0 && zone.Rate < slowest.Rate {
			slowest = zone
		}
	}
	return &rules.Limit{Zone: slowest.Name, Rate: slowest.Rate}
}

// waitWrittenByFix returns the line that holds a refusal's Retry-After, if fix chose that number.
func waitWrittenByFix(c *inspection, answer *model.Answer) *conf.Directive {
	header := headerSource(answer, "Retry-After")
	if header == nil {
		return nil
	}
	if name := retryAfterVariable.FindStringSubmatch(header.Arg(1)); name != nil {
		return settingOf(c, name[1]+"wait", answer)
	}
	if !isOverLimit(answer.Scope) || strings.Contains(header.Arg(1), "$") || c.ownsRetryAfter() {
		return nil
	}
	return header
}

// settingOf returns the innermost set of a variable on the way to a refusal, or else the variable's map.
func settingOf(c *inspection, variable string, answer *model.Answer) *conf.Directive {
	for scope := answer.RefusedBy.Scope; scope != c.config.HTTP; scope = scope.Parent {
		for _, d := range scope.Block.Block {
			if d.Name() == "set" && d.Arg(0) == "$"+variable {
				return d
			}
		}
	}
	return c.config.MapOf(variable)
}

// hasOwnRetryAfter reports whether the site has a Retry-After outside the location that fix wrote. fix copies such a value.
func hasOwnRetryAfter(server *model.Server) bool {
	for scope := range server.All() {
		if isOverLimit(scope) {
			continue
		}
		if slices.ContainsFunc(slices.Concat(scope.Headers.Items, scope.SetHeaders), isRetryAfter) {
			return true
		}
	}
	return false
}
