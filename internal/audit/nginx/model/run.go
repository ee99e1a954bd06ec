package model

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// maxURIChanges is how many rewrites and internal redirects nginx allows.
const maxURIChanges = 10

// A phase is one step of nginx's work. It returns the next, or nil at the end.
type phase func(*run) phase

// A run takes one request through nginx's phases.
//
// Each phase hands the request to a stage, which stands for one or a few of nginx's modules, and gets an
// outcome back. The fields of a stage are all that it works with. No stage calls another one, looks for
// an error page or makes a redirect: it says so in its outcome, and the run does it.
type run struct {
	inquiry
	routing
	vars   evaluator
	load   Load
	answer *Answer

	crawlbrakeRefuses bool
}

// Ask sends a request to a server whose zones hold the given load.
func (w *World) Ask(server *Server, request *sim.Request, load Load) *Answer {
	return w.start(server, request, load).ask()
}

func (r *run) ask() *Answer {
	uri, args, ok := parseTarget(r.request.Target, r.request.server.keepSlashes)
	if !ok {
		return r.refuseMalformed(message.New("The path is malformed or leads above the root, so the default server refuses it."))
	}
	r.request.firstURI = uri
	r.uri.text = uri
	r.args.text = args
	if r.request.RealHost && !isValidHost(r.request.Host) {
		return r.refuseMalformed(message.New("The Host header is malformed, so the default server refuses the request."))
	}
	r.note(r.request.server.Block, func() string {
		if name := r.request.server.primaryName(); name != "" {
			return message.Sprintf("The server %s receives the request for %s.", name, uri)
		}
		return message.Sprintf("A server without a name receives the request for %s.", uri)
	})
	r.vars.captureServerName()
	accepted := r.acceptsHeaders()
	if !accepted {
		return r.finish(r.fail(http.StatusBadRequest, nil))
	}
	r.applyRealIP(&r.scope.RealIP)
	return r.finish((*run).serverRewrite)
}

// refuseMalformed answers a request that nginx gives up on before it has chosen a server, or read the other headers.
func (r *run) refuseMalformed(sentence message.Message) *Answer {
	unread := *r.request.Request
	unread.Headers = nil
	unread.UserAgent = ""
	r.request.Request = &unread
	r.request.server = r.session.config.ports[[2]string{r.request.Listen.Address, r.request.Listen.Port}].fallback
	r.scope = r.request.server.Scope
	r.note(r.scope.Block, sentence)
	return r.finish(r.fail(http.StatusBadRequest, nil))
}

func (w *World) start(server *Server, request *sim.Request, load Load) *run {
	// A session makes one request at a time, so each can take over the last one's memory.
	r := &w.session.run
	bound := r.vars.bound[:0]
	*r = run{}
	r.request = incoming{Request: request, server: server, mainMethod: request.Method, address: request.Address}
	r.session = w.session
	r.world = w
	r.tracing = request.Traced
	r.scope = server.Scope
	r.method = request.Method
	r.load = load
	r.answer = &Answer{}
	r.vars = evaluator{inquiry: &r.inquiry, route: &r.routing, answer: r.answer, bound: bound}
	return r
}

func (r *run) finish(next phase) *Answer {
	r.complete(next)
	a := r.answer
	if a.Status != 0 {
		headerStage{&r.inquiry, &r.vars, r.scope, a}.apply()
	}
	a.Scope = r.scope
	a.ErrorPage = r.errorPage
	a.URI = r.uri.text
	a.Steps = r.steps
	a.branches = r.branches
	a.Doubt = r.doubt
	a.ReadCookies = r.readCookies
	return a
}

func (r *run) complete(next phase) {
	for next != nil {
		next = next(r)
	}
}

// follow carries out a stage's outcome. It returns next if the request goes on.
func (r *run) follow(o outcome, next phase) phase {
	switch o.action {
	case sendBody:
		if o.at != nil && r.errorStatus == 0 {
			r.answer.Cause = o.at
		}
		return r.send(o.status, o.source, o.text.text)
	case failWithStatus:
		return r.fail(o.status, o.at)
	case redirectClient:
		r.answer.Headers = locationHeader(o.text.text)
		r.answer.LocationIsGuess = o.text.doubt != nil
		return r.fail(o.status, o.at)
	case redirectToFolder:
		r.answer.Headers = locationHeader(r.withArgs(r.uri.text + "/"))
		return r.fail(http.StatusMovedPermanently, o.at)
	case redirectInternally:
		return r.jump(o.text, o.at)
	}
	return next
}

// send ends the request with a body.
func (r *run) send(status int, source sim.Source, content string) phase {
	r.answer.Status = cmp.Or(r.errorStatus, status)
	r.answer.Source = source
	r.answer.Content = content
	return nil
}

func (r *run) rewrites() rewriteStage { return rewriteStage{&r.inquiry, &r.vars, &r.routing} }

func (r *run) limits() *limitStage {
	return &limitStage{&r.inquiry, r.routing, &r.vars, r.load, r.answer}
}

func (r *run) serverRewrite() phase {
	return r.follow(r.rewrites().runScript(r.request.server.Scope), (*run).chooseLocation)
}

func (r *run) chooseLocation() phase {
	r.scope = r.request.server.Scope
	r.handler = nil
	r.uriChanged = false
	r.consult(r.uri, nil)
	if doubt := r.uri.doubt; doubt != nil {
		r.doubt = doubt
	}
	result := r.findLocation(&r.vars)
	if r.scope == r.request.server.Scope {
		r.note(r.scope.Block, func() string {
			return message.Sprintf("No location matches %s, so the server block handles the request.", r.uri.text)
		})
	} else {
		r.note(r.scope.Block, func() string {
			return message.Sprintf(`The block "%s" matches %s.`, r.scope.Block.String(), r.uri.text)
		})
	}
	switch {
	case r.scope.internal && !r.internal:
		r.note(r.scope.Block, message.New("The location is internal, so a client gets 404."))
		return r.fail(http.StatusNotFound, r.scope.Block)
	case result == needsSlash:
		r.note(r.scope.Block, message.New("The location is proxied, so nginx adds the missing slash with a 301 redirect."))
		return r.follow(addsSlash(r.scope.Block), nil)
	}
	return (*run).locationRewrite
}

func (r *run) locationRewrite() phase {
	r.handler = r.scope.Handler
	if except := r.scope.limitExcept; except != nil && !listsMethod(except.Block, r.method) {
		r.note(except.Block, func() string { return message.Sprintf("limit_except applies to the method %s.", r.method) })
		r.enterInner(except)
	}
	if r.scope == r.request.server.Scope {
		return (*run).postRewrite
	}
	return r.follow(r.rewrites().runScript(r.scope), (*run).postRewrite)
}

func (r *run) postRewrite() phase {
	if !r.uriChanged {
		return (*run).limit
	}
	r.countChange()
	if r.changes > maxURIChanges {
		return r.fail(http.StatusInternalServerError, r.scope.Block)
	}
	return (*run).chooseLocation
}

func (r *run) limit() phase {
	r.applyRealIP(&r.scope.RealIP)
	return r.follow(r.limits().apply(), (*run).checkAccess)
}

func (r *run) checkAccess() phase {
	if r.subrequest {
		return (*run).tryFiles
	}
	if r.scope.AsksPassword() && r.errorPage == nil {
		r.answer.AskedPassword = true
	}
	return r.follow(accessStage{&r.inquiry, &r.vars, r.scope}.apply(r.askService), (*run).tryFiles)
}

func (r *run) tryFiles() phase {
	if r.scope.tryFiles == nil {
		return (*run).content
	}
	files := fileStage{r.vars.files()}
	result := files.tryFiles()
	r.uri = files.uri
	r.uriIsFile = files.uriIsFile
	return r.follow(result, (*run).content)
}

func (r *run) content() phase {
	files := fileStage{r.vars.files()}
	if r.handler == nil && files.goesToPassenger() {
		r.handler = r.scope.passenger
	}
	if r.handler == nil {
		return r.follow(files.serve(), nil)
	}
	if slices.Contains(textHandlers, r.handler.Name()) {
		r.note(r.handler, func() string { return message.Sprintf("%s sends the response.", r.handler.Name()) })
		return r.send(http.StatusOK, sim.Text, "")
	}
	r.note(r.handler, func() string {
		return message.Sprintf("%s passes the request to the application, which is assumed to answer 200.", r.handler.Name())
	})
	upstream := r.session.config.upstreams.of(r.handler, &r.vars)
	result := askBackend(&r.routing, r.request.Target, upstream, r.world.Trouble)
	r.askedBackend = true
	r.answer.Handler = r.handler
	r.answer.Upstream = cmp.Or(r.answer.Upstream, upstream)
	return r.follow(result, nil)
}

func listsMethod(d *conf.Directive, method string) bool {
	return slices.ContainsFunc(d.Args, func(w conf.Word) bool {
		return strings.EqualFold(w.Text, method) || method == http.MethodHead && strings.EqualFold(w.Text, http.MethodGet)
	})
}

func (r *run) countChange() {
	r.changes++
	if r.changes > maxURIChanges {
		r.note(r.scope.Block, func() string {
			return message.Sprintf("The URI has changed more than %d times, so the status is 500.", maxURIChanges)
		})
	}
}

// jump makes an internal redirect to a URI or to a named location.
func (r *run) jump(target value, at *conf.Directive) phase {
	r.countChange()
	if r.changes > maxURIChanges {
		return r.fail(http.StatusInternalServerError, at)
	}
	if !strings.HasPrefix(target.text, "@") {
		if r.answer.IsRefusal() && r.errorStatus == 0 && target.text == r.request.Target && namesOwnTarget(at) {
			r.answer.AskedAgain = true
			r.changesAtStart = r.changes
			r.note(at, message.New("The request starts again. The limit that refused it does not count it a second time."))
		}
		if r.scope.CountsFirst() && r.errorPage == nil {
			r.answer.CountedFirst = true
			r.changesAtStart = r.changes
		}
		r.uri = target
		r.args = target
		r.uri.text, r.args.text, _ = strings.Cut(target.text, "?")
		r.scope = r.request.server.Scope
		r.internal = true
		r.brokeOut = false
		r.uriIsFile = false
		r.rewritten = true
		return (*run).serverRewrite
	}
	named := r.request.server.named[target.text]
	if named == nil || r.uri.text == "" {
		r.note(at, func() string {
			return message.Sprintf("This server has no location %s, so the status is 500.", target.text)
		})
		return r.fail(http.StatusInternalServerError, at)
	}
	r.note(named.Block, func() string { return message.Sprintf("The location %s takes over the request.", target.text) })
	r.scope = named
	r.internal = true
	r.uriChanged = false
	return (*run).locationRewrite
}

// namesOwnTarget reports whether a redirect is built from the request, as with $request_uri.
// A fixed error page also equals the target when a client asks for that page, but that is no second try.
func namesOwnTarget(at *conf.Directive) bool {
	return at != nil && strings.Contains(at.Arg(len(at.Args)-1), "$")
}

// DocumentRoot returns where a server's root lies on this machine, or "" if it is not here.
func (w *World) DocumentRoot(server *Server, request *sim.Request) string {
	r := w.start(server, request, nil)
	r.vars.captureServerName()
	if local := w.session.localRoot(r.vars.eval(server.root.path, server.root.at).text); local.present {
		return local.path
	}
	return ""
}
