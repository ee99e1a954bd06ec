package nginx

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// observeUpstream judges an upstream whose max_conns can refuse robots.txt.
func observeUpstream(c *inspection, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) []check.Fault {
	idle := Native(o.Idle)
	upstream := idle.Upstream
	if upstream == nil || visit.Kind != endpoint.Robots {
		return nil
	}
	if match := idle.Scope.Match; upstream.Users == 1 && match.Kind == model.Exact && match.Text == visit.Target {
		return nil // no other request uses it
	}
	world := c.session.Assuming(o.Assumed)
	world.UpstreamsFull = true
	answer := world.Ask(c.server, pass.Request(visit.Probe), nil)
	isOwnFile := answer.Source == sim.File && strings.HasSuffix(answer.Content, endpoint.RobotsPath)
	if answer.Status == o.Idle.Status && (answer.Source == sim.Backend || isOwnFile) {
		return nil // an error_page has another way to the file
	}

	observation := c.Observation(pass, visit)
	observation.Limit = &rules.Limit{
		Upstream: upstream.Name(), Connections: upstream.Connections, PerWorker: !upstream.Shared,
		BehindCache: idle.Scope.CachedBy(http.StatusOK) != nil,
	}
	observation.Response = rules.Response{Status: answer.Status, Cause: rules.CauseLimiter}
	observation.Edit = always(func() string { return c.upstreamRemedy(idle) })
	faults := check.JudgeAt(upstream.At, observation)
	for i := range faults {
		faults[i].AppliesTo = check.IsOpen
	}
	return faults
}

// upstreamRemedy copies the location for robots.txt alone. It gives no lines where a copy might act otherwise.
func (m *Model) upstreamRemedy(idle *model.Answer) string {
	upstream, scope := idle.Upstream, idle.Scope
	scheme, target, _ := strings.Cut(idle.Handler.Arg(0), "://")
	isPlain := scope.Match.Kind == model.Prefix && scope.Parent == scope.Server.Scope && len(scope.Children) == 0
	if !isPlain || idle.URI != endpoint.RobotsPath || idle.Handler.Name() != "proxy_pass" || target != upstream.Name() ||
		!slices.Contains(scope.Block.Block, idle.Handler) {
		return sayUpstreamRemedy()
	}
	name := strings.TrimPrefix(m.unusedVariable("$"+strings.ToLower(upstream.Name())+"-robots"), "$")
	lines := []string{"# in the http block", "upstream " + name + " {"}
	for d := range conf.Expand(upstream.Block.Block) {
		if d.Name() == "server" {
			lines = append(lines, "    "+maxConns.ReplaceAllString(d.String(), "")+";")
		}
	}
	lines = append(lines, "}", "# in the server block", "location = /robots.txt {")
	for _, d := range scope.Block.Block {
		if d.HasBlock {
			return sayUpstreamRemedy()
		}
		if d != idle.Handler {
			lines = append(lines, "    "+d.String()+";")
		}
	}
	lines = append(lines, fmt.Sprintf("    proxy_pass %s://%s;", scheme, name), "}")
	return withLines(sayUpstreamRemedy(), lines...)
}

// maxConns also matches resolve, which needs the zone that the copy lacks.
var maxConns = regexp.MustCompile(` (?:max_conns=\d+|resolve\b)`)

var sayUpstreamRemedy = message.New("Serve robots.txt from a file, or pass it to a second upstream that has the same servers without " +
	"max_conns.")
