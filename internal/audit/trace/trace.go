// Package trace follows one request through a server's model, idle and saturated.
package trace

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// Options say which request to follow.
type Options struct {
	sim.Request        // an empty Host means the first site's
	Port        string // empty for 443, or else 80, or else any that serves the host
	After       string // the target whose requests fill the zones; empty for the request's own
}

// A Result is the trace of one request.
type Result struct {
	Asked Asked `json:"request"`
	Answers
	Steps struct {
		Idle      []Step `json:"idle"`
		Saturated []Step `json:"saturated"`
	} `json:"steps"`
	Filled []Filled `json:"filled"`
	// Alternatives are the different answers that other assumptions would give.
	Alternatives []Answers       `json:"alternatives,omitempty"`
	Unknown      []rules.Unknown `json:"unknown,omitempty"`
}

// Asked is the request, with its defaults filled in.
type Asked struct {
	Method    string `json:"method"`
	Host      string `json:"host"`
	Port      string `json:"port"`
	Path      string `json:"path"`
	UserAgent string `json:"user_agent"`
	Client    string `json:"client"`
	After     string `json:"after"`
}

// Answers are a request's two answers under some assumptions.
type Answers struct {
	Idle struct {
		Status int `json:"status"`
	} `json:"idle"`
	Saturated Saturated `json:"saturated"`
	Assumed   []string  `json:"assumed,omitempty"`
}

// Saturated is the answer once the zones are full. An absent header is nil.
type Saturated struct {
	Status         int     `json:"status"`
	LimitReqStatus string  `json:"limit_req_status"`
	RetryAfter     *string `json:"retry_after"`
	CacheControl   *string `json:"cache_control"`
	// Refused is set if the client gets a limiter's refusal, with whatever status.
	Refused bool `json:"refused"`
	// AskedAgain is set if a limiter refused the request, and the server then started it again.
	AskedAgain bool `json:"asked_again"`
	// Served is set if such a request then got its idle answer.
	Served bool `json:"served_again"`
}

// A Step is one thing that the server does.
type Step struct {
	Text string `json:"text"`
	rules.Place
}

// Filled is one zone, as the repeated requests left it.
type Filled struct {
	Zone string `json:"zone"` // empty unless the server names its zones
	rules.Place
	Requests int `json:"requests"`
}

// Run traces a request.
func Run(model sim.Model, options Options) (*Result, error) {
	request, router, sites := options.Request, sim.NewRouter(model), model.Sites()
	if len(sites) == 0 {
		return nil, errtext.Errorf("there is nothing to trace. %s", model.Config().NoSite)
	}
	request.Traced = true
	request.RealHost = request.Host != "" && !slices.ContainsFunc(sites, func(s *sim.Site) bool {
		return s.IsTemplated && s.Name == request.Host
	})
	if request.Host == "" {
		request.Host = sites[max(0, slices.IndexFunc(sites, func(s *sim.Site) bool { return !s.CatchAll }))].Hosts[0]
	}
	route, err := chooseRoute(router, request.Host, options.Port)
	if err != nil {
		return nil, err
	}
	request.Listen = route.Listen
	filler := request
	filler.Target = cmp.Or(options.After, request.Target)
	result := &Result{Filled: []Filled{}, Asked: Asked{
		request.Method, request.Host, route.Listen.Port, request.Target, request.UserAgent, request.Address.String(), filler.Target,
	}}

	session := sim.NewSession(model)
	complete := sim.Explore(nil, func(w *sim.World) {
		idle := session.Ask(w, route.Site, &request, nil)
		load := sim.Saturate(func(load sim.Load) *sim.Answer { return session.Ask(w, route.Site, &filler, load) })
		result.add(w, idle, session.Ask(w, route.Site, &request, load), load, route.Site)
	})
	for _, problem := range model.Config().Problems {
		result.addUnknown(&problem)
	}
	if !complete {
		result.addUnknown(&sim.Problem{At: route.Site.At, Reason: message.Sprintf("Only %d combinations of the unknown values "+
			"were tried.", sim.MaxWorlds)})
	}
	return result, nil
}

func chooseRoute(router *sim.Router, host, port string) (sim.Route, error) {
	routes := router.Routes(host)
	if i := slices.IndexFunc(routes, func(r sim.Route) bool { return port == "" || r.Listen.Port == port }); i >= 0 {
		return routes[i], nil
	}
	for _, l := range router.Listens {
		if site, _ := router.Select(l, host); site != nil && l.Port == port {
			return sim.Route{Site: site, Listen: l}, nil
		}
	}
	if port == "" || slices.ContainsFunc(router.Listens, func(l sim.Listen) bool { return l.Port == port }) {
		return sim.Route{}, errtext.Errorf("no site answers for %s", host)
	}
	return sim.Route{}, errtext.Errorf("no server listens on port %s", port)
}

// add takes the first world as the trace, and later ones where they answer differently.
func (r *Result) add(w *sim.World, idle, saturated *sim.Answer, load sim.Load, site *sim.Site) {
	answers := Answers{Saturated: Saturated{
		Status:         saturated.Status,
		LimitReqStatus: saturated.Verdict,
		RetryAfter:     header(saturated, "Retry-After"),
		CacheControl:   header(saturated, "Cache-Control"),
		Refused:        saturated.IsRefusal(),
		AskedAgain:     saturated.AskedAgain,
		Served:         saturated.IsServedAgain(idle),
	}}
	answers.Idle.Status = idle.Status
	for _, a := range w.Assumed {
		answers.Assumed = append(answers.Assumed, a.String())
	}
	switch {
	case r.Steps.Idle == nil:
		r.Answers = answers
		r.Steps.Idle = steps(idle, site)
		r.Steps.Saturated = steps(saturated, site)
		for _, use := range load {
			r.Filled = append(r.Filled, filledOf(use))
		}
	case !answers.equal(r.Answers) && !slices.ContainsFunc(r.Alternatives, answers.equal):
		r.Alternatives = append(r.Alternatives, answers)
		for _, a := range w.Assumed {
			r.addUnknown(a.Doubt)
		}
	}
	for _, answer := range []*sim.Answer{idle, saturated} {
		r.addUnknown(answer.Doubt)
		for _, problem := range answer.Unread {
			r.addUnknown(&problem)
		}
	}
}

func filledOf(use sim.Use) Filled {
	filled := Filled{Zone: use.Zone.Name, Requests: use.Requests}
	if filled.Zone == "" {
		filled.Place = sim.Locate(use.Zone.At)
	}
	return filled
}

func (a Answers) equal(b Answers) bool {
	a.Saturated.Refused = b.Saturated.Refused // alone, this changes nothing that the client sees
	return a.Idle == b.Idle && reflect.DeepEqual(a.Saturated, b.Saturated)
}

func (r *Result) addUnknown(problem *sim.Problem) {
	if problem == nil {
		return
	}
	isRepeat := slices.ContainsFunc(r.Unknown, func(u rules.Unknown) bool { return u.Reason == problem.Reason })
	if !isRepeat {
		r.Unknown = append(r.Unknown, rules.Unknown{Reason: problem.Reason, Place: sim.Locate(problem.At)})
	}
}

func header(answer *sim.Answer, name string) *string {
	if value := answer.Header(name); value != "" {
		return &value
	}
	return nil
}

// steps gives a step that no line asks for the place of the one before.
func steps(answer *sim.Answer, site *sim.Site) []Step {
	list, at := make([]Step, len(answer.Steps)), site.At
	for i, step := range answer.Steps {
		at = cmp.Or(step.At, at)
		list[i] = Step{step.Text, sim.Locate(at)}
	}
	return list
}
