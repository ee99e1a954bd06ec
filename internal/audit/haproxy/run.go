package haproxy

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A run is one request on its way through the proxies.
type run struct {
	sim.Run
	*model
	listen    sim.Listen
	target    sim.Value
	variables map[string]value
	slots     map[string]tracking
	passed    []*proxy
	proxy     *proxy // the one whose rules are running
	rule      *rule
	isFull    func(sim.Count) bool
	full      *sim.Count // the last that was
}

func (m *model) walk(w *sim.World, frontend *proxy, request *sim.Request, load sim.Load, isFull func(sim.Count) bool) *run {
	r := &run{Run: sim.NewRun(w, request, load), model: m, listen: request.Listen, target: sim.Value{Text: request.Target}}
	r.isFull = isFull
	r.enterFrontend(frontend)
	for _, stage := range []stage{onResponse, afterResponse} {
		for _, p := range slices.Backward(r.passed) {
			if r.Status != rules.Closed && (stage == afterResponse || r.Source == sim.Backend) {
				r.runRules(p, stage)
			}
		}
	}
	for i, count := range r.Counts {
		fills := func(other sim.Count) bool {
			return other.DryRun && other.Limit.Zone == count.Limit.Zone && other.Key == count.Key
		}
		r.Counts[i].OnlyReads = !slices.ContainsFunc(r.Counts, fills)
	}
	return r
}

func (r *run) enterFrontend(frontend *proxy) {
	r.variables = map[string]value{}
	r.slots = map[string]tracking{}
	if r.pass(frontend, onConnection, onSession, onContent, onRequest, redirecting) {
		return
	}
	backend := frontend
	if choice := r.chooseBackend(frontend); choice != nil {
		name := r.expand(choice.format).asPlain()
		if backend = r.backends[name.Text]; backend == nil {
			r.Unread = append(r.Unread, sim.NotSeen(choice.at, cmp.Or(name.Unknown, name.Text)))
			r.Serve(choice.at)
			return
		}
		if backend != frontend && r.pass(backend, onContent, onRequest, redirecting) {
			return
		}
	}
	if len(backend.servers) == 0 || backend.isDisabled {
		r.fail(backend.at, http.StatusServiceUnavailable)
		return
	}
	first := backend.servers[0]
	next, listen := r.frontendAt(first)
	if next == nil || slices.Contains(r.passed, next) {
		r.Serve(backend.at)
		return
	}
	if !first.sendsProxy {
		r.SetPeer(sim.Value{Text: "127.0.0.1"})
	}
	r.listen = listen
	r.enterFrontend(next)
}

// chooseBackend returns nil if the frontend has no backend for the request. A name that is made from the request may not exist.
func (r *run) chooseBackend(frontend *proxy) *rule {
	for _, r.rule = range r.viewOf(frontend, r.Request.Host).rules {
		if r.rule.stage != choosing || !r.Admits(r.rule.at, r.weigh(r.rule.condition)) {
			continue
		}
		if name := r.expand(r.rule.format); r.rule.format.isConstant() || name.Unknown != "" || r.backends[name.Text] != nil {
			r.Tests |= name.Tests
			return r.rule
		}
		break
	}
	return frontend.fallback
}

// pass reports whether a proxy answers the request itself.
func (r *run) pass(p *proxy, stages ...stage) (isAnswered bool) {
	r.Enter(p.at, p.name)
	r.passed = append(r.passed, p)
	r.Unread = append(r.Unread, p.unread...)
	for _, stage := range stages {
		switch {
		case stage == onRequest && p.monitorURI == r.target.Text:
			r.Serve(p.at)
			return true
		case r.runRules(p, stage):
			return true
		case stage != onRequest || p.statsURI == "" || !strings.HasPrefix(r.target.Text, p.statsURI) || len(p.servers) == 0:
		case p.hasStatsAuth:
			r.AskPassword(p.at)
			return true
		}
	}
	return false
}

func (r *run) runRules(p *proxy, stage stage) (isAnswered bool) {
	if stage >= onRequest && !p.isHTTP && !r.passed[0].isHTTP {
		return false
	}
	r.proxy = p
	v := r.viewOf(p, r.Request.Host)
	for _, r.rule = range v.shortlist.For(&r.Run, v.rules, r.mayApply) {
		if r.rule.stage != stage {
			continue
		}
		holds := r.weigh(r.rule.condition)
		switch action := r.rule.action; {
		case r.change(r.rule, holds):
		case action == "allow", action == "accept":
			if r.Passes(r.rule.at, holds) {
				return false
			}
		case !r.Stops(r.rule.at, holds):
		case stage < onResponse && r.answer(r.rule):
			return true
		default:
			r.Skip(r.rule.at, action)
		}
	}
	return false
}

// mayApply rules out only a refusal, since any other rule leaves a mark of what it tested.
func (r *run) mayApply(rule *rule) sim.Truth {
	changesAgent := r.isChanged["user-agent"] || r.isChanged["referer"]
	if r.rule = rule; changesAgent || !slices.Contains([]string{"deny", "tarpit", "silent-drop", "reject"}, rule.action) {
		return sim.True
	}
	return r.weigh(rule.condition)
}

// change runs an action that lets the request go on, and reports whether the rule has one.
func (r *run) change(rule *rule, holds sim.Truth) bool {
	// What is set depends on the condition too, also where that is false.
	either := func(old, changed value) value {
		if holds.Is(false) {
			changed = old
		}
		changed.Tests |= holds.Tests
		changed.Unknown = cmp.Or(holds.Unknown, changed.Unknown)
		return changed
	}
	unknown := text(sim.UnknownValue(rule.action))
	switch rule.action {
	case "track-sc":
		if r.Decide(rule.at, holds) {
			r.track(rule)
		}
	case "set-var", "set-var-fmt":
		r.variables[rule.subject] = either(r.variable(rule.subject, nil), r.expand(rule.format))
	case "unset-var":
		r.variables[rule.subject] = either(r.variable(rule.subject, nil), constant("").missing())
	case "set-src":
		if address := r.last(rule.sample); !address.IsAbsent && r.Decide(rule.at, holds) {
			r.SetPeer(address.asPlain())
		}
	case "set-path":
		if r.Stops(rule.at, holds) {
			_, query, _ := strings.Cut(r.target.Text, "?")
			r.target = r.expand(rule.format).asPlain()
			r.Move(rule.at, r.target.Text)
			r.target.Text = strings.TrimSuffix(r.target.Text+"?"+query, "?")
		}
	case "replace-path", "replace-pathq", "replace-uri", "set-pathq", "set-uri", "set-query":
		if rule.regex != nil {
			path, _, _ := strings.Cut(r.target.Text, "?")
			_, matches := rule.regex.Match(r.target.With(path))
			holds = holds.And(matches)
		}
		if !holds.Is(false) {
			r.target.Unknown = rule.action
		}
	case "set-header", "add-header", "del-header", "replace-header", "replace-value":
		old, changed := text(r.Input(rule.subject)), r.expand(rule.format)
		if rule.stage >= onResponse {
			old = text(r.Output(rule.subject))
		}
		switch {
		case rule.action == "del-header":
			changed = changed.missing()
		case strings.HasPrefix(rule.action, "replace-") && !old.IsAbsent:
			changed = unknown
		case strings.HasPrefix(rule.action, "replace-"):
			changed = old
		case rule.action == "add-header" && !old.IsAbsent:
			changed = text(old.With(old.Text + ", ").Plus(changed.asPlain()))
		}
		if rule.stage < onResponse {
			r.SetInput(rule.subject, either(old, changed).asPlain())
		} else if !holds.Is(false) {
			r.SetHeader(rule.at, rule.subject, either(old, changed).asPlain())
		}
	default:
		return false
	}
	return true
}

// answer runs an action that ends the request, and reports whether the rule has one.
func (r *run) answer(rule *rule) bool {
	switch rule.action {
	case "deny":
		r.reply(rule, rule.status(http.StatusForbidden))
	case "tarpit":
		r.reply(rule, rule.status(http.StatusInternalServerError))
	case "return":
		r.reply(rule, rule.status(http.StatusOK))
	case "reject", "silent-drop":
		r.End(rule.at, rules.Closed, sim.ByRule)
	case "auth":
		r.AskPassword(rule.at)
	case "redirect":
		r.redirect(rule)
	case "use-service":
		if rule.args.at(0) != "prometheus-exporter" {
			return false
		}
		r.Serve(rule.at)
	default:
		return false
	}
	return true
}

// reply sends HAProxy's own page, unless the rule has a body or headers, or is a return.
func (r *run) reply(rule *rule, status int) {
	if rule.action != "return" && rule.args.index("hdr", "content-type") < 0 {
		r.fail(rule.at, status)
		return
	}
	for i := range rule.args {
		if rule.args.at(i) == "hdr" {
			v := sim.Value{Text: rule.args.at(i + 2)}
			if strings.Contains(v.Text, "%") {
				v = sim.UnknownValue(v.Text)
			}
			r.SetHeader(rule.at, rule.args.at(i+1), v)
		}
	}
	r.Respond(rule.at, status, rule.body)
}

func (r *run) fail(at source.Line, status int) {
	var page errorPage
	for _, p := range r.passed {
		for _, own := range p.errorPages {
			if own.code == strconv.Itoa(status) {
				page = own
			}
		}
	}
	r.Unread = append(r.Unread, page.unread...)
	if page.response == nil {
		r.SetHeader(at, "Cache-Control", sim.Value{Text: "no-cache"})
		r.End(at, status, sim.ByRule)
		return
	}
	for _, name := range []string{"Cache-Control", "Retry-After", "Location"} {
		text := page.response.Header.Get(name)
		r.SetHeader(page.at, name, sim.Value{Text: text, IsAbsent: text == ""})
	}
	r.End(at, page.response.StatusCode, sim.ByRule)
}

func (r *run) redirect(rule *rule) {
	location := r.expand(rule.format).asPlain()
	target := r.target
	if rule.args.index("drop-query") >= 0 {
		target.Text, _, _ = strings.Cut(target.Text, "?")
	}
	switch rule.args.at(rule.args.index("location", "prefix", "scheme")) {
	case "prefix":
		location = location.With(strings.TrimSuffix(location.Text, "/")).Plus(target)
	case "scheme":
		location = location.With(location.Text + "://").Plus(r.Input("Host")).Plus(target)
	}
	r.Redirect(rule.at, rule.status(http.StatusFound), location)
}
