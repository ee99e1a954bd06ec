package replay

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/clientaddr"
)

// maxUnknowns keeps a config full of Lua from burying the report.
const maxUnknowns = 10

type nginxLimiter struct {
	config    *model.Config
	usualHost string // for requests that name none
	isGuess   bool   // the config has other sites as well
}

// Nginx returns the limiter that nginx would be with a config. nginx's limiter and its $msec read two clocks,
// which are up to 1 ms apart, so a few verdicts differ from the real ones, in pairs.
func Nginx(config *model.Config) (Limiter, error) {
	if len(config.Invalid) > 0 {
		first := config.Invalid[0]
		return nil, errtext.Errorf("%s: nginx would refuse this config, so correct that first: %s", first.At.Place(), first.Reason)
	}
	sites := nginx.New(config).Sites()
	if len(sites) == 0 {
		return nil, errtext.New("the config holds no server block, so there is nothing to replay; a config for serve must be " +
			"named *.yaml")
	}
	if named := slices.DeleteFunc(slices.Clone(sites), func(s *sim.Site) bool { return s.CatchAll }); len(named) > 0 {
		sites = named
	}
	// The first site often only redirects to the real one.
	usual := sites[max(0, slices.IndexFunc(sites, func(s *sim.Site) bool { return len(s.Limits) > 0 }))]
	hasOthers := slices.ContainsFunc(sites, func(s *sim.Site) bool { return s.Name != usual.Name })
	return &nginxLimiter{config: config, usualHost: usual.Hosts[0], isGuess: hasOthers}, nil
}

type nginxRun struct {
	*nginxLimiter
	traffic *Traffic
	session *model.Session
	zones   zones
	routes  map[string][]model.Route
	request sim.Request

	seenLimits  map[*model.Limit]bool
	seenScopes  map[*model.Scope]bool
	unknown     []string
	hostless    int
	unnamedHost int // requests for a host that no server names
	limited     int
}

func (l *nginxLimiter) start(t *Traffic) run { return l.newRun(t) }

func (l *nginxLimiter) newRun(t *Traffic) *nginxRun {
	session := l.config.NewSession()
	session.ExpectFiles = true
	return &nginxRun{
		nginxLimiter: l, traffic: t, session: session, routes: map[string][]model.Route{},
		zones:      zones{buckets: map[zoneKey]budget.Bucket{}, open: map[zoneKey][]time.Duration{}},
		seenLimits: map[*model.Limit]bool{}, seenScopes: map[*model.Scope]bool{},
	}
}

func (n *nginxRun) decide(r *request, now time.Duration) decision {
	if r.path == "" {
		return decision{}
	}
	n.zones.now = now
	answer := n.answer(r)
	var o decision
	for _, verdict := range answer.Verdicts {
		o.verdict = max(o.verdict, accesslog.ParseVerdict(string(verdict)))
	}
	if answer.Verdicts[sim.Requests] == budget.Delayed {
		o.delay = answer.Delay
	}
	n.zones.charge(answer, time.Duration(max(0, r.took-r.queued))*time.Millisecond)
	o.requestVerdict = accesslog.ParseVerdict(string(answer.Verdicts[sim.Requests]))
	o.isAskedAgain = answer.AskedAgain
	switch rule := answer.FailedAt; {
	case answer.IsRefusal(), answer.AskedAgain && accesslog.IsRefusal(answer.Status):
		o.isRefused = true
		o.limit = answer.RefusedBy.Limit.Zone.Name
	case rule == nil || rule.Name() != "return" && rule.Name() != "deny":
	case answer.Status == 0, accesslog.IsRefusal(answer.Status):
		o.isRefused = true
		o.limit = rule.Name() + " at " + rule.Place()
	case answer.Status == http.StatusForbidden:
		o.deniedAt = rule
	}
	return o
}

// answer charges nothing. A log seldom has the port, so a request goes to the
// likeliest, unless it was redirected and only another port would do that.
func (n *nginxRun) answer(r *request) *model.Answer {
	host := cmp.Or(r.host, n.usualHost)
	routes, ok := n.routes[host]
	if !ok {
		routes = n.config.Routes(host)
		n.routes[host] = routes
	}
	answer, world := n.ask(r, host, routes[0])
	if status := int(r.status); status/100 == 3 && status != http.StatusNotModified && answer.Status != status {
		for _, route := range routes[1:] {
			if other, otherWorld := n.ask(r, host, route); other.Status == status {
				answer = other
				world = otherWorld
				break
			}
		}
	}
	n.hostless += ones(r.host == "")
	n.unnamedHost += ones(r.host != "" && !routes[0].Named)
	n.limited += ones(len(answer.Counts) > 0)
	n.examine(answer, world)
	return answer
}

// ask takes the files that it cannot see to be there, but not one that was logged as missing, or that a page's path would name.
func (n *nginxRun) ask(r *request, host string, route model.Route) (*model.Answer, *model.World) {
	n.request = sim.Request{
		Client: sim.Client{UserAgent: r.userAgent, Address: r.peer},
		Method: r.method, Host: host, Target: r.target, Listen: route.Listen, Headers: n.request.Headers[:0],
	}
	if r.client != r.peer {
		client := r.client.String()
		n.request.Headers = append(n.request.Headers, sim.Header{
			Name: clientaddr.ForwardedFor, Value: cmp.Or(r.forwarded, client),
		})
		for _, name := range addressHeaders {
			n.request.Headers = append(n.request.Headers, sim.Header{Name: name, Value: client})
		}
	} else if r.forwarded != "" {
		n.request.Headers = append(n.request.Headers, sim.Header{Name: clientaddr.ForwardedFor, Value: r.forwarded})
	}
	world := n.session.Assuming(nil)
	world.Meter = &n.zones
	answer := world.Ask(route.Server, &n.request, nil)
	own := slices.IndexFunc(world.Assumed, func(a sim.Assumption) bool {
		return a.IsFile() && a.Holds && strings.HasSuffix(a.Claim.Path(), r.path)
	})
	if own >= 0 && (r.status == http.StatusNotFound || path.Ext(r.path) == "") {
		world.Assumed = world.Assumed[:own+1]
		world.Assumed[own].Holds = false
		answer = world.Ask(route.Server, &n.request, nil)
	}
	return answer, world
}

// addressHeaders are those in which a proxy that is believed would state the client as well.
var addressHeaders = slices.DeleteFunc(slices.Clone(clientaddr.Headers), func(name string) bool {
	return name == clientaddr.ForwardedFor
})

// examine notes what the model or the log could not tell about an answer.
func (n *nginxRun) examine(answer *model.Answer, world *model.World) {
	n.addUnknown(answer.Doubt)
	for _, a := range world.Assumed {
		if !a.IsFile() {
			n.addUnknown(a.Doubt)
		}
	}
	for scope := answer.Scope; scope != nil && !n.seenScopes[scope]; scope = scope.Parent {
		n.seenScopes[scope] = true
		for _, gap := range scope.Gaps {
			n.addUnknown(&gap.Problem)
		}
	}
	for _, c := range answer.Counts {
		n.examineLimit(c.Limit)
	}
	for _, limit := range answer.Skipped {
		n.examineLimit(limit)
	}
}

func (n *nginxRun) examineLimit(limit *model.Limit) {
	if n.seenLimits[limit] {
		return
	}
	n.seenLimits[limit] = true
	report := func(reason string) { n.addUnknown(&sim.Problem{At: limit.At, Reason: reason}) }
	switch zone := limit.Zone; {
	case zone.Kind == sim.Connections && !n.traffic.hasDurations:
		report(message.Sprintf("The log has no $request_time, so the replay assumes that limit_conn refuses nothing."))
	case zone.Kind == sim.Requests && zone.Rate == 0:
		report(message.Sprintf("The rate of zone %s is not known, so the replay assumes that the zone refuses nothing.", zone.Name))
	case limit.Templated:
		report(message.Sprintf("One of the limit's numbers is a template placeholder."))
	}
	for _, input := range limit.Zone.KeyInputs() {
		header, isHeader := strings.CutPrefix(input.Name, "http_")
		isAddress := slices.Contains(clientaddr.Headers, http.CanonicalHeaderKey(strings.ReplaceAll(header, "_", "-")))
		isLogged := header == "user_agent" || header == "host" || isAddress && n.traffic.hasForwarded
		if isHeader && !isLogged || strings.HasPrefix(input.Name, "cookie_") {
			report(message.Sprintf("The key of zone %s reads %s, which is replayed as empty.", limit.Zone.Name, "$"+input.Name))
		}
	}
}

func (n *nginxRun) addUnknown(p *sim.Problem) {
	if p == nil || len(n.unknown) == maxUnknowns {
		return
	}
	text := message.Join(message.Sprintf("Could not replay all of the config at %s.", p.At.Place()), p.Reason)
	if !slices.Contains(n.unknown, text) {
		n.unknown = append(n.unknown, text)
	}
}

func (n *nginxRun) notes() (notes []string) {
	if n.hostless > 0 && n.isGuess {
		notes = append(notes, message.Plural("The log names no host for %d request, so %s was used. Use --host to name another.",
			"The log names no host for %d requests, so %s was used. Use --host to name another.", n.hostless, n.usualHost))
	}
	if n.unnamedHost > 0 && len(n.config.Servers) > 1 {
		notes = append(notes, message.Plural("No server names the host of %d request, so the default server was used.",
			"No server names the host of %d requests, so the default server was used.", n.unnamedHost))
	}
	if n.limited == 0 {
		notes = append(notes, message.Sprintf("No limit_req or limit_conn of this config counts any of these requests."))
	}
	return notes
}

func (n *nginxRun) unknowns() []string { return n.unknown }
