package model

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// maxURIChanges is how many rewrites and internal redirects nginx allows.
const maxURIChanges = 10

// A phase is one stage of nginx's work. It returns the next, or nil at the end.
type phase func(*run) phase

// A run is one request on its way through the phases.
type run struct {
	*Request
	routing
	session *Session
	world   *World
	server  *Server
	load    Load
	answer  *Answer

	mainMethod string // an error page turns it into GET, and a subrequest does not
	firstURI   string
	bound      []binding
	reads      int
	reading    []*variable // the maps whose lookup is under way
	address    netip.Addr
	forwarded  bool // real_ip has changed the address

	crawlbrakeRefuses bool
	upstreamHeaders   []Header // of an auth_request's answer, while auth_request_set reads them
}

// routing is the state of which a subrequest has a copy of its own.
type routing struct {
	scope       *Scope
	handler     *conf.Directive
	method      string
	uri, args   value
	groups      []string
	groupOrigin value

	changes        int
	changesAtStart int // when the request last started from its own target
	uriChanged     bool
	internal       bool
	rewritten      bool // a rewrite or an internal redirect has replaced the client's target
	askedBackend   bool
	brokeOut       bool            // "break" kept a changed URI in its old location
	uriIsFile      bool            // try_files found the URI under a regex location's alias
	errorStatus    int             // replaces the status of whatever an error page serves
	pagedIn        *Scope          // once this is set, no further error_page applies
	errorPage      *conf.Directive // the error_page being served
	subrequest     bool
}

// Ask sends a request to a server whose zones hold the given load.
func (w *World) Ask(server *Server, request *Request, load Load) *Answer {
	return w.start(server, request, load).ask()
}

func (r *run) ask() *Answer {
	uri, args, ok := parseTarget(r.Target, r.server.keepSlashes)
	if !ok {
		return r.refuseMalformed(message.New("The path is malformed or leads above the root, so the default server refuses it."))
	}
	r.firstURI = uri
	r.uri.text = uri
	r.args.text = args
	if r.RealHost && !isValidHost(r.Host) {
		return r.refuseMalformed(message.New("The Host header is malformed, so the default server refuses the request."))
	}
	r.note(r.server.Block, func() string {
		if name := r.server.primaryName(); name != "" {
			return message.Sprintf("The server %s receives the request for %s.", name, uri)
		}
		return message.Sprintf("A server without a name receives the request for %s.", uri)
	})
	r.enterServer()
	accepted := r.acceptsHeaders()
	if !accepted {
		return r.finish(r.fail(http.StatusBadRequest, nil))
	}
	r.applyRealIP()
	return r.finish((*run).serverRewrite)
}

// refuseMalformed answers a request that nginx gives up on before it has chosen a server, or read the other headers.
func (r *run) refuseMalformed(sentence message.Message) *Answer {
	unread := *r.Request
	unread.Headers = nil
	unread.UserAgent = ""
	r.Request = &unread
	r.server = r.session.config.ports[[2]string{r.Listen.Address, r.Listen.Port}].fallback
	r.scope = r.server.Scope
	r.note(r.scope.Block, sentence)
	return r.finish(r.fail(http.StatusBadRequest, nil))
}

func (w *World) start(server *Server, request *Request, load Load) *run {
	// A session makes one request at a time, so each can take over the last one's memory.
	r := &w.session.run
	*r = run{
		Request: request, session: w.session, world: w, server: server, load: load, answer: &Answer{},
		routing: routing{scope: server.Scope, method: request.Method},
		bound:   r.bound[:0], address: request.Address, mainMethod: request.Method,
	}
	return r
}

func (r *run) finish(next phase) *Answer {
	r.complete(next)
	r.answer.Scope = r.scope
	r.answer.ErrorPage = r.errorPage
	r.answer.URI = r.uri.text
	if r.answer.Status != 0 {
		r.addHeaders()
	}
	return r.answer
}

func (r *run) complete(next phase) {
	for next != nil {
		next = next(r)
	}
}

// note adds a step to the trace. It takes a function, so that nothing is worded unless there is a trace.
func (r *run) note(at *conf.Directive, sentence message.Message) {
	if r.session.Tracing {
		r.answer.Steps = append(r.answer.Steps, Step{at, sentence()})
	}
}

func (r *run) serverRewrite() phase {
	next, ended := r.runScript(r.server.Scope)
	if ended {
		return next
	}
	return (*run).chooseLocation
}

func (r *run) chooseLocation() phase {
	r.scope = r.server.Scope
	r.handler = nil
	r.uriChanged = false
	r.consult(r.uri, nil)
	if doubt := r.uri.doubt; doubt != nil {
		r.answer.Doubt = doubt
	}
	result := r.findLocation()
	if r.scope == r.server.Scope {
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
		return r.redirect(http.StatusMovedPermanently, r.withArgs(r.uri.text+"/"), r.scope.Block)
	}
	return (*run).locationRewrite
}

func (r *run) locationRewrite() phase {
	r.handler = r.scope.Handler
	if except := r.scope.limitExcept; except != nil && !listsMethod(except.Block, r.method) {
		r.note(except.Block, func() string { return message.Sprintf("limit_except applies to the method %s.", r.method) })
		r.enterInner(except)
	}
	if r.scope != r.server.Scope {
		next, ended := r.runScript(r.scope)
		if ended {
			return next
		}
	}
	if !r.uriChanged {
		return (*run).limit
	}
	r.countChange()
	if r.changes > maxURIChanges {
		return r.fail(http.StatusInternalServerError, r.scope.Block)
	}
	return (*run).chooseLocation
}

// enterInner moves into an if or limit_except, which keeps the location's handler.
func (r *run) enterInner(s *Scope) {
	r.scope = s
	if s.Handler != nil {
		r.handler = s.Handler
	}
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
		if r.answer.IsRefusal() && r.errorStatus == 0 && target.text == r.Target && namesOwnTarget(at) {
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
		r.scope = r.server.Scope
		r.internal = true
		r.brokeOut = false
		r.uriIsFile = false
		r.rewritten = true
		return (*run).serverRewrite
	}
	named := r.server.named[target.text]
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

func (r *run) withArgs(uri string) string {
	if r.args.text == "" {
		return uri
	}
	return uri + "?" + r.args.text
}

// DocumentRoot returns where a server's root lies on this machine, or "" if it is not here.
func (w *World) DocumentRoot(server *Server, request *Request) string {
	r := w.start(server, request, nil)
	r.enterServer()
	if local := w.session.localRoot(r.eval(server.root.path, server.root.at).text); local.present {
		return local.path
	}
	return ""
}
