package caddy

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// A run is one request on its way through the routes.
type run struct {
	sim.Run
	*model
	path      sim.Value
	query     string
	variables map[string]sim.Value
	failure   int      // the status of the error that is being handled, or 0
	raised    bool     // the last answer is an error, which handle_errors may change
	gate      *matcher // the last named one that took the request, and that tests the client or else the path
	// unanswered are the tests of the handle blocks that took the request, and had no answer for it.
	unanswered gate.Tests
}

// Ask is that of sim.Model.
func (m *model) Ask(w *sim.World, site *sim.Site, request *sim.Request, load sim.Load) *sim.Answer {
	r := &run{Run: sim.NewRun(w, request, load), model: m, variables: map[string]sim.Value{}}
	_, r.query, _ = strings.Cut(request.Target, "?")
	r.path.Text = decode(r.URI)
	block := m.blockOf[site.Index]
	r.Enter(block.at, site.Name)
	switch {
	case r.runRoutes(block.routes):
	case m.Config().NotSeen != "": // the site that imports these lines has the pages
		r.Serve(block.at)
	default:
		r.Tests |= r.unanswered
		r.Respond(block.at, http.StatusOK, "")
	}
	if r.raised {
		r.handleError(block.onError)
	}
	r.Detail = r.gate
	return r.Answer
}

func decode(path string) string {
	if decoded, err := url.PathUnescape(path); err == nil {
		return decoded
	}
	return path
}

// handleError tries the blocks that name the status before those that name none.
func (r *run) handleError(blocks []*route) {
	status, first := strconv.Itoa(r.Status), *r.Answer
	r.failure = r.Status
	i := slices.IndexFunc(blocks, func(b *route) bool {
		return slices.Contains(b.words, status) || slices.Contains(b.words, status[:1]+"xx")
	})
	if i < 0 {
		i = slices.IndexFunc(blocks, func(b *route) bool { return len(b.words) == 0 })
	}
	if i < 0 {
		return
	}
	gate := r.gate
	if r.runRoutes(blocks[i].inner) {
		r.FailedAt = first.Cause
		r.ErrorPage = blocks[i].at
		r.By = first.By
	}
	r.Tests = first.Tests
	r.gate = gate
}

// runRoutes reports whether the request was answered. Of the routes of one group, only the first that matches runs.
func (r *run) runRoutes(routes []*route) (isAnswered bool) {
	var taken []string
	applies := false
	for _, route := range routes {
		before, gate := r.Tests, r.gate
		if !route.isJoined {
			applies = route.name != "handle_errors" && !slices.Contains(taken, route.group) && r.applies(route)
		}
		if !applies {
			continue
		}
		if route.group != "" {
			taken = append(taken, route.group)
		}
		if r.runRoute(route) {
			return true
		}
		if route.name == "handle" {
			r.unanswered |= r.Tests
		}
		if route.name != "rewrite" { // it has left no mark
			r.Tests = before
			r.gate = gate
		}
	}
	return false
}

func (r *run) applies(route *route) bool {
	if route.name == "header" && !slices.ContainsFunc(append([]*node{route.node}, route.block...), namesHeaderThatMatters) {
		return false
	}
	holds := route.matcher.weigh(r)
	decide := r.Stops
	serves := slices.Contains([]string{"handle", "route", "reverse_proxy", "file_server", "php_fastcgi"}, route.name) &&
		!route.onlyRefuses()
	if serves {
		decide = r.Admits
	}
	if !decide(route.at, holds) {
		return false
	}
	if m := route.matcher; m != nil && strings.HasPrefix(m.word(0), "@") && (holds.Tests != 0 || r.gate == nil && !serves) {
		r.gate = m
	}
	return true
}

// onlyRefuses reports whether a block has no line that serves a page.
func (outer *route) onlyRefuses() bool {
	return len(outer.inner) > 0 && !slices.ContainsFunc(outer.inner, func(inner *route) bool {
		return !slices.Contains([]string{"abort", "error", "respond", "header", "redir"}, inner.name)
	})
}

func (r *run) runRoute(route *route) (isAnswered bool) {
	switch route.name {
	case "handle", "route", "invoke":
		return r.runRoutes(route.inner)
	case "rate_limit":
		return r.limit(route)
	case "rewrite":
		r.rewrite(route.at, r.expand(route.word(0)))
	case "uri":
		r.editPath(route)
	case "try_files":
		switch last := route.lastWord(0); {
		case len(route.words) < 2, last == "=404", r.hasFile(route.at).Holds:
		case strings.HasPrefix(last, "="):
			r.Skip(route.at, route.name+" "+last)
		default:
			r.rewrite(route.at, r.expand(last))
		}
	case "vars":
		for _, line := range append([]*node{route.node}, route.block...) {
			v := r.expand(line.word(1))
			v.Tests |= r.Tests
			r.variables[line.word(0)] = v
		}
	case "request_header":
		name, isRemoved := strings.CutPrefix(strings.TrimPrefix(route.word(0), "+"), "-")
		v := r.expand(route.word(1))
		v.IsAbsent = isRemoved
		v.Tests |= r.Tests
		r.SetInput(name, v)
	case "header":
		for _, line := range append([]*node{route.node}, route.block...) {
			r.setHeader(line)
		}
	case "map":
	default:
		return r.answer(route)
	}
	return false
}

func (r *run) answer(route *route) (isAnswered bool) {
	r.raised = route.name == "error" || route.name == "basic_auth" || route.name == "basicauth"
	switch route.name {
	case "abort":
		r.End(route.at, rules.Closed, sim.ByRule)
	case "basic_auth", "basicauth":
		r.AskPassword(route.at)
	case "redir":
		statuses := map[string]int{"permanent": http.StatusMovedPermanently, "html": http.StatusOK}
		status, _ := strconv.Atoi(route.word(1)) // it may be a word
		r.Redirect(route.at, cmp.Or(status, statuses[route.word(1)], http.StatusFound), r.expand(route.word(0)))
	case "respond":
		r.respond(route, cmp.Or(r.failure, http.StatusOK))
	case "error":
		r.respond(route, http.StatusInternalServerError)
		r.Source = sim.BuiltInPage
	case "file_server", "reverse_proxy", "php_fastcgi", "php_server", "php", "metrics":
		if route.find("pass_thru") != nil && !r.hasFile(route.at).Holds {
			return false
		}
		r.Serve(route.at)
		r.editResponse(route)
		if status, _ := strconv.Atoi(route.find("status").word(1)); route.name == "file_server" && status+r.failure > 0 {
			r.End(route.at, cmp.Or(status, r.failure), sim.ByRule)
		}
	default:
		if strings.HasPrefix(route.name, "{$") {
			r.Unread = append(r.Unread, sim.NotSeen(route.at, route.name))
		} else {
			r.Skip(route.at, route.name)
		}
		return false
	}
	return true
}

// editResponse runs the lines with which a proxy changes what its backend sent.
func (r *run) editResponse(proxy *route) {
	isNoError := func(status string) bool { return !strings.HasPrefix(status, "4") && !strings.HasPrefix(status, "5") }
	for _, line := range proxy.block {
		switch line.word(0) {
		case "header_down":
			r.setHeader(line.from(1))
		case "handle_response", "replace_status":
			if test := proxy.find(line.word(1)); test.word(1) != "status" || slices.ContainsFunc(test.from(2).words, isNoError) {
				r.Skip(line.at, line.word(0))
			}
		}
	}
}

func (r *run) respond(route *route, usual int) {
	body, code := route.word(0), route.word(1)
	if _, err := strconv.Atoi(body); len(route.words) == 1 && err == nil && len(body) == len("200") {
		body, code = "", body
	}
	status := r.expand(code)
	if status.Unknown != "" {
		r.Unread = append(r.Unread, sim.NotSeen(route.at, status.Unknown))
	}
	number, _ := strconv.Atoi(status.Text) // it may name none
	r.Respond(route.at, cmp.Or(number, usual), cmp.Or(route.find("body").word(1), body))
}

func (r *run) limit(route *route) (isRefused bool) {
	if len(route.zones) == 0 { // another module has the same word
		r.Skip(route.at, route.name)
	}
	for _, z := range route.zones {
		holds := sim.Truth{Holds: len(z.sets) == 0}
		for _, set := range z.sets {
			holds = holds.Or(set.weigh(r))
		}
		if !r.Decide(z.at, holds) {
			continue
		}
		if count, isFull := r.Meet(z.limit, r.expand(z.key)); isFull {
			r.SetHeader(z.at, "Retry-After", sim.Seconds(z.limit.Rate))
			r.Refuse(count, http.StatusTooManyRequests)
			r.raised = true
			return true
		}
	}
	return false
}

func (r *run) rewrite(at source.Line, target sim.Value) {
	path, query, hasQuery := strings.Cut(target.Text, "?")
	if hasQuery {
		r.query = query
	}
	if path != "" {
		r.path = target.With("/" + strings.TrimPrefix(path, "/"))
		r.Move(at, r.path.Text)
	}
}

func (r *run) editPath(route *route) {
	switch part := route.word(1); route.word(0) {
	case "strip_prefix":
		part = "/" + strings.TrimPrefix(part, "/")
		if len(r.path.Text) >= len(part) && strings.EqualFold(r.path.Text[:len(part)], part) {
			r.rewrite(route.at, r.path.With("/"+strings.TrimPrefix(r.path.Text[len(part):], "/")))
		}
	case "strip_suffix":
		r.rewrite(route.at, r.path.With(strings.TrimSuffix(r.path.Text, part)))
	case "query":
	default:
		r.path.Unknown = "uri " + route.word(0)
	}
}

// hasFile tries both answers for the file that the path names.
func (r *run) hasFile(at source.Line) sim.Truth {
	if r.KnowsOnlyAgent {
		return sim.UnknownTruth("file")
	}
	doubt := sim.NotSeen(at, r.path.Text)
	return sim.Truth{Holds: r.World.Assume(sim.Assumption{Claim: sim.FileClaim(r.path.Text), Holds: true, Requested: true, Doubt: &doubt})}
}

func headerName(line *node) string {
	return strings.TrimSuffix(strings.TrimLeft(line.word(0), "+-?>"), ":")
}

func namesHeaderThatMatters(line *node) bool { return sim.HeaderMatters(headerName(line)) }

func (r *run) setHeader(line *node) {
	name := headerName(line)
	isDefault := strings.HasPrefix(line.word(0), "?") && !r.Output(name).IsAbsent
	if namesHeaderThatMatters(line) && len(line.words) < 3 && !isDefault {
		v := r.expand(line.word(1))
		v.IsAbsent = strings.HasPrefix(line.word(0), "-")
		r.SetHeader(line.at, name, v)
	}
}
