package traefik

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// A run is one request on its way through a router.
type run struct {
	sim.Run
	entry *entryPoint
}

// A cause is the Detail of an answer.
type cause struct {
	router *router
	step   *middleware // the one that answered, or nil
	// isChosenByClient is set if the router's rule tested the client.
	isChosenByClient bool
}

// Ask is that of sim.Model.
func (m *model) Ask(w *sim.World, site *sim.Site, request *sim.Request, load sim.Load) *sim.Answer {
	r := &run{Run: sim.NewRun(w, request, load), entry: m.entryOf[site.Index]}
	rt := r.route(site)
	if r.Tests != 0 {
		r.compareWithBrowser(site, rt)
	}
	if rt == nil {
		return r.Answer
	}
	r.Enter(rt.at, rt.key.value)
	c := cause{router: rt, isChosenByClient: r.Tests != 0}
	passed := rt.steps
	if i := slices.IndexFunc(rt.steps, r.answers); i >= 0 {
		c.step = rt.steps[i]
		passed = rt.steps[:i]
	} else if service := rt.get("service"); service.String() == "noop@internal" {
		r.End(service.at, http.StatusTeapot, sim.ByRule)
	} else if empty := m.emptyServices[qualified(rt.service, rt.provider)]; empty != nil {
		r.End(empty.at, http.StatusServiceUnavailable, sim.ByRule)
	} else {
		r.Serve(rt.at)
	}
	for _, step := range slices.Backward(passed) {
		for _, h := range step.get("customResponseHeaders").all() {
			if sim.HeaderMatters(h.key.value) {
				r.SetHeader(h.at, h.key.value, sim.Value{Text: h.value, IsAbsent: h.value == ""})
			}
		}
	}
	r.Detail = c
	return r.Answer
}

// compareWithBrowser tells a router for bots from a site. Such a router often names no host, and its service does the refusing.
func (r *run) compareWithBrowser(site *sim.Site, rt *router) {
	request := *r.Request
	request.UserAgent = crawler.Browser.UserAgent
	usual := (&run{Run: sim.NewRun(r.World, &request, nil), entry: r.entry}).route(site)
	switch {
	case rt == nil && usual == nil && site.CatchAll:
		r.By = sim.ByNoRoute
		r.Tests = 0
	case rt != nil && usual != nil && rt.service != usual.service && rt.service != "noop@internal":
		r.Unread = append(r.Unread, sim.Problem{At: rt.at, Reason: message.Sprintf("The router %s sends a crawler to "+
			"another service than a browser. That service may refuse it.", rt.key.value)})
	}
}

// route returns nil once it has answered that no router takes the request.
func (r *run) route(site *sim.Site) *router {
	var dropped *node
	isCandidate := func(rt *router) bool { return rt.isTLS(r.entry) == r.Request.Listen.TLS }
	for i, rt := range r.entry.routers {
		if !isCandidate(rt) || !r.Admits(cmp.Or(rt.get("rule"), rt.node).at, rt.rule(r)) {
			continue
		}
		if rt.broken != nil {
			dropped = rt.broken
			continue
		}
		for _, other := range r.entry.routers[i+1:] {
			if other.priority != rt.priority {
				break
			}
			if isCandidate(other) && other.get("middlewares").list() != rt.get("middlewares").list() && !other.rule(r).Is(false) {
				r.Unread = append(r.Unread, sim.Problem{At: other.at, Reason: message.Sprintf("The routers %s and %s have the same "+
					"priority, so either may take a request.", rt.key.value, other.key.value)})
			}
		}
		return rt
	}
	if dropped != nil {
		r.Why = message.New("Traefik drops the router, because the middleware %s does not exist, or has several types.", dropped.value)
		r.End(dropped.at, http.StatusNotFound, sim.ByRule)
	} else if r.End(site.At, http.StatusNotFound, sim.ByRule); r.Tests == 0 { // no router would take another client either
		r.By = sim.ByNoRoute
	}
	return nil
}

// answers runs a middleware, and reports whether the request ends there.
func (r *run) answers(step *middleware) bool {
	switch step.kind {
	case "":
		r.Unread = append(r.Unread, sim.NotSeen(step.at, step.value))
	case "ratelimit", "inflightreq":
		return step.limit != nil && r.limit(step)
	case "ipallowlist", "ipwhitelist":
		isListed := r.PeerIsIn(step.networks)
		if step.unknownRange != "" {
			isListed = isListed.Or(sim.UnknownTruth(step.unknownRange))
		}
		if r.Stops(step.at, isListed.Not()) {
			status, _ := step.get("rejectStatusCode").number(http.StatusForbidden)
			r.End(step.at, cmp.Or(status, http.StatusForbidden), sim.ByAddress)
			return true
		}
	case "basicauth", "digestauth", "forwardauth":
		if step.kind != "forwardauth" || r.Stops(step.at, sim.UnknownTruth(step.key.value)) {
			r.AskPassword(step.at)
			return true
		}
	case "redirectscheme", "redirectregex":
		return r.redirect(step)
	case "replacepath":
		r.Move(step.at, step.get("path").String())
	case "replacepathregex":
		if regex, err := regexp.Compile(step.get("regex").String()); err != nil {
			r.Skip(step.at, step.key.value)
		} else if regex.MatchString(r.URI) {
			r.Move(step.at, regex.ReplaceAllString(r.URI, step.get("replacement").String()))
		}
	case "headers":
		for _, h := range step.get("customRequestHeaders").all() {
			r.SetInput(h.key.value, sim.Value{Text: h.value, IsAbsent: h.value == ""})
		}
		if hosts := step.get("allowedHosts"); hosts != nil {
			r.Skip(hosts.at, hosts.key.value)
		}
	default:
		if rewrites := step.get("statusRewrites"); rewrites != nil || !slices.Contains(inertKinds, step.kind) {
			r.Skip(step.at, cmp.Or(rewrites, step.node).key.value)
		}
	}
	return false
}

func (r *run) limit(step *middleware) (isRefused bool) {
	count, isFull := r.Meet(step.limit, r.keyOf(step))
	if isFull && step.kind == "ratelimit" {
		r.SetHeader(step.at, "Retry-After", sim.Seconds(step.limit.Rate))
	}
	if isFull {
		r.Refuse(count, http.StatusTooManyRequests)
	}
	return isFull
}

func (r *run) keyOf(step *middleware) sim.Value {
	criterion := step.get("sourceCriterion")
	switch header := criterion.get("requestHeaderName").String(); {
	case readsForwarded(criterion) && !r.entry.trustsProxy():
		return sim.Value{}
	case criterion.get("ipStrategy") != nil, strings.EqualFold(header, "X-Real-Ip"):
		return r.Peer
	case header != "":
		return r.Input(header)
	case criterion.get("requestHost").isTrue(), step.kind == "inflightreq":
		return r.Input("Host")
	}
	return r.Peer
}

func (r *run) redirect(step *middleware) (isRedirected bool) {
	scheme := "http"
	if r.Request.Listen.TLS {
		scheme = "https"
	}
	rest := "://" + endpoint.HostName(r.Request.Host) + r.Request.Target
	location := cmp.Or(step.get("scheme").String(), "https") + rest
	if step.kind == "redirectregex" {
		text, replacement := step.get("regex").String(), step.get("replacement").String()
		for _, unset := range slices.Concat(step.get("regex").unsetVariables(), step.get("replacement").unsetVariables()) {
			text = strings.ReplaceAll(text, unset, "(?i:"+regexp.QuoteMeta(unset)+")") // as it stands in the site's name
			replacement = strings.ReplaceAll(replacement, unset, "unset.invalid")
		}
		regex, err := regexp.Compile(text)
		if err != nil {
			r.Skip(step.at, step.key.value)
			return false
		}
		location = regex.ReplaceAllString(scheme+rest, replacement)
	}
	if location == scheme+rest {
		return false
	}
	status := http.StatusFound
	if step.get("permanent").isTrue() || step.is("entryPoint") && step.get("permanent").orTrue() {
		status = http.StatusMovedPermanently
	}
	r.Redirect(step.at, status, sim.Value{Text: location})
	return true
}
