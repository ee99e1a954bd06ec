package nginx

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// proxyHints holds a directive that reads a header which only a CDN or
// balancer sends, for each server with one, and under nil for the http block.
type proxyHints map[*model.Server]*conf.Directive

// X-Forwarded-For is no hint, since stock log formats have it.
var cdnHeader = regexp.MustCompile(`\$http_(?:cf_connecting_ip|cf_ray|cf_ipcountry|true_client_ip|fastly_client_ip|` +
	`cloudfront_viewer_address|ali_cdn_real_ip|eo_connecting_ip|x_azure_clientip)`)

func findProxyHint(block []*conf.Directive) *conf.Directive {
	for d := range conf.Walk(block) {
		for _, arg := range d.Args {
			if !strings.Contains(arg.Text, "$http_") {
				continue
			}
			if cdnHeader.MatchString(arg.Text) || d.Text == "if" && strings.Contains(arg.Text, "$http_x_forwarded_proto") {
				return d
			}
		}
	}
	return nil
}

func findProxyHints(config *model.Config) proxyHints {
	hints := proxyHints{}
	for _, server := range config.Servers {
		hints[server] = findProxyHint(server.Block.Block)
	}
	for _, format := range config.Formats {
		hint := findProxyHint([]*conf.Directive{format})
		if hint != nil && (hints[nil] == nil || hint.Place() < hints[nil].Place()) {
			hints[nil] = hint
		}
	}
	return hints
}

func (h proxyHints) of(server *model.Server) *conf.Directive { return cmp.Or(h[server], h[nil]) }

func (c *inspection) ProxyInKey(idle *sim.Answer, count sim.Count) rules.Sharing {
	own, hint := nativeCount(idle, count), c.proxyHints.of(c.server)
	switch realIP := own.Scope.RealIP; {
	case len(realIP.Trusted.Items) > 0:
	case realIP.HeaderAt != nil:
		return rules.Sharing{Why: rules.RealIPTrustsNobody, Evidence: realIP.HeaderAt.Place()}
	case c.IsLocalOnly():
		return rules.Sharing{Why: rules.LocalListener}
	case ignoresProxyProtocol(c, own.Limit.Zone):
		return rules.Sharing{Why: rules.ProxyProtocolUnused}
	case hint != nil:
		return rules.Sharing{Why: rules.ProxyInFront, Evidence: hint.Place()}
	}
	return rules.Sharing{}
}

// ignoresProxyProtocol reports whether a balancer passes on the client IP, and the zone's key does not use it.
func ignoresProxyProtocol(c *inspection, zone *model.Zone) bool {
	return slices.ContainsFunc(c.Site.Listens, func(l sim.Listen) bool { return l.ProxyProtocol }) &&
		!slices.ContainsFunc(zone.KeyInputs(), func(in model.KeyInput) bool { return in.Name == "proxy_protocol_addr" })
}
