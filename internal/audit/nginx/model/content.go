package model

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A root is a root or an alias.
type root struct {
	at   *conf.Directive // nil for nginx's default
	path *complexValue
	// aliasOf is the location whose match an alias replaces, and nil for a root.
	aliasOf *Match
}

type tryFiles struct {
	at       *conf.Directive
	files    []*complexValue
	fallback *complexValue
}

var (
	backendModules = []string{"proxy", "fastcgi", "uwsgi", "scgi", "grpc", "memcached"}
	codeHandlers   = []string{"content_by_lua", "content_by_lua_block", "content_by_lua_file", "js_content", "perl"}
	textHandlers   = []string{"stub_status", "empty_gif", "echo", "vhost_traffic_status_display", "check_status", "req_status_show"}
)

func (c *compiler) contentDirective(s *Scope, d *conf.Directive, name string) bool {
	module, setting, _ := strings.Cut(name, "_")
	switch {
	case name == "root":
		s.root = &root{at: d, path: c.complexValue(strings.TrimSuffix(d.Arg(0), "/"))}
	case name == "alias":
		s.root = &root{at: d, path: c.complexValue(d.Arg(0)), aliasOf: &s.Match}
	case name == "index":
		for _, file := range arguments(d, 0) {
			s.index.add(s, c.complexValue(file))
		}
		s.indexAt = d
	case name == "try_files" && len(d.Args) > 1:
		s.tryFiles = &tryFiles{at: d, fallback: c.complexValue(d.Arg(len(d.Args) - 1))}
		for _, file := range d.Args[:len(d.Args)-1] {
			s.tryFiles.files = append(s.tryFiles.files, c.complexValue(file.Text))
		}
	case name == "disable_symlinks":
		s.symlinks = c.symlinkRule(d)
	case name == "gzip_static":
		s.gzipStatic = strings.ToLower(d.Arg(0))
		return false
	case name == "brotli_static":
		s.brotliStatic = strings.ToLower(d.Arg(0))
		return false
	case name == "random_index":
		s.randomIndex = ifOn(d)
	case name == "passenger_enabled":
		s.passenger = ifOn(d)
	case name == "autoindex", name == "fancyindex":
		s.autoindex = isOn(d)
	case name == "internal":
		s.internal = true
	case name == "merge_slashes":
		s.keepSlashes = isOff(d)
	case setting == "pass" && slices.Contains(backendModules, module),
		slices.Contains(codeHandlers, name), slices.Contains(textHandlers, name):
		s.Handler = d
	case slices.Contains(cacheSettings, setting) && slices.Contains(backendModules, module):
		s.setCache(module, setting, d)
		return false
	default:
		return false
	}
	return true
}

// AsksAgain reports whether the scope is a named location that starts a request again under its own target.
func (s *Scope) AsksAgain() bool {
	return s.Match.Kind == Named && s.tryFiles != nil && s.tryFiles.fallback.text == "$request_uri"
}

// AskAgainGuard returns the if by which such a location refuses all but the crawler files, if fix wrote it. It is otherwise nil.
func (s *Scope) AskAgainGuard() *conf.Directive {
	for _, d := range s.Block.Block {
		isGuard := d.Name() == "if" && d.Arg(1) == "!~" && strings.HasPrefix(d.Arg(2), "^(?:GET|HEAD) /(?:") && len(d.Block) == 1
		if isGuard && s.AsksAgain() {
			return d
		}
	}
	return nil
}

// CountsFirst reports whether the scope is a location that counts a crawler file, and then starts its request again.
func (s *Scope) CountsFirst() bool {
	return s.IsHidden() && s.tryFiles != nil && s.tryFiles.files[0].text == ""
}

// IsHidden reports whether no client can ask for the location, since nginx takes the "/." out of a request's path.
func (s *Scope) IsHidden() bool {
	return s.Match.Kind == Exact && strings.HasPrefix(s.Match.Text, "/./")
}

// Root returns the root or alias that is in force, or nil for nginx's default.
func (s *Scope) Root() *conf.Directive { return s.root.at }

// PassesToBackend reports whether the scope has a proxy_pass or the like.
func (s *Scope) PassesToBackend() bool {
	return s.Handler != nil && strings.HasSuffix(s.Handler.Name(), "_pass")
}

func (r *run) tryFiles() phase {
	try := r.scope.tryFiles
	if try == nil {
		return (*run).content
	}
	alias := r.scope.root.aliasOf
	if alias != nil && r.brokeOut {
		return r.brokenAlias()
	}
	base := ""
	if alias != nil && alias.Kind != Regex {
		base = r.uri.text[:min(len(alias.Text), len(r.uri.text))]
	}
	// Under an alias, a name made from $uri has the location's prefix taken off.
	nameOf := func(t *complexValue) value {
		name := r.eval(t, try.at)
		if strings.Contains(t.text, "$") {
			name.text = strings.TrimPrefix(name.text, base)
		}
		return name
	}
	for _, file := range try.files {
		name, wantsFolder := nameOf(file), strings.HasSuffix(file.text, "/")
		if wantsFolder {
			name.text = strings.TrimSuffix(name.text, "/")
		}
		path, mode := r.fileUnderRoot(name, wantsFolder)
		if mode == absent || mode == forbiddenLink || mode.IsDir() != wantsFolder {
			continue
		}
		r.note(try.at, func() string { return message.Sprintf("try_files finds %s.", path) })
		if alias == nil || alias.Kind != Regex || !wantsFolder {
			r.uri = name
			r.uriIsFile = alias != nil && alias.Kind == Regex
			r.uri.text = base + name.text
		}
		return (*run).content
	}
	if code, ok := strings.CutPrefix(try.fallback.text, "="); ok {
		status, _ := strconv.Atoi(code)
		r.note(try.at, func() string { return message.Sprintf("try_files finds no file, so the status is %s.", code) })
		return r.fail(status, try.at)
	}
	target := nameOf(try.fallback)
	r.note(try.at, func() string {
		return message.Sprintf("try_files finds no file, so the request goes on to %s.", target.text)
	})
	return r.jump(target, try.at)
}

func (r *run) brokenAlias() phase {
	r.note(r.scope.root.at, message.New("alias cannot follow a rewrite with break, so the status is 500."))
	return r.fail(http.StatusInternalServerError, r.scope.root.at)
}

func (r *run) content() phase {
	if r.handler == nil && r.goesToPassenger() {
		r.handler = r.scope.passenger
	}
	switch {
	case r.handler != nil && slices.Contains(textHandlers, r.handler.Name()):
		r.note(r.handler, func() string { return message.Sprintf("%s sends the response.", r.handler.Name()) })
		return r.send(http.StatusOK, Text, "")
	case r.handler != nil:
		r.note(r.handler, func() string {
			return message.Sprintf("%s passes the request to the application, which is assumed to answer 200.", r.handler.Name())
		})
		r.answer.Handler = r.handler
		return r.askBackend()
	case !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodPost}, r.method):
		return r.fail(http.StatusMethodNotAllowed, nil)
	case r.scope.root.aliasOf != nil && r.brokeOut:
		return r.brokenAlias()
	case strings.HasSuffix(r.uri.text, "/"):
		return r.folder()
	}
	at := r.scope.root.at
	path, mode := r.fileUnderRoot(r.belowRoot(r.uri), false)
	switch {
	case mode == forbiddenLink:
		return r.refuseLink(path)
	case mode == absent && r.hasCompressedCopy(path):
		r.note(at, func() string { return message.Sprintf("nginx sends the compressed copy of %s.", path) })
		return r.send(http.StatusOK, File, path)
	case mode == absent:
		r.note(at, func() string { return message.Sprintf("The file %s does not exist.", path) })
		return r.fail(http.StatusNotFound, at)
	case mode.IsDir():
		r.note(at, func() string {
			return message.Sprintf("%s is a folder, so nginx adds the missing slash with a 301 redirect.", path)
		})
		return r.redirect(http.StatusMovedPermanently, r.withArgs(r.uri.text+"/"), at)
	case r.method == http.MethodPost:
		return r.fail(http.StatusMethodNotAllowed, at)
	default:
		r.note(at, func() string { return message.Sprintf("nginx sends the file %s.", path) })
		return r.send(http.StatusOK, File, path)
	}
}

func (r *run) askBackend() phase {
	trouble := r.world.Trouble
	if trouble.OnlyFirstBackend && r.askedBackend {
		trouble = Trouble{}
	}
	r.askedBackend = true
	status := cmp.Or(trouble.BackendStatus, http.StatusOK)
	isIntercepted := r.scope.interceptorOf(r.handler) != nil || r.handler.Name() == "memcached_pass"
	upstream := r.upstream()
	r.answer.Upstream = cmp.Or(r.answer.Upstream, upstream)
	switch {
	case trouble.BackendDown, trouble.UpstreamsFull && upstream != nil:
		return r.fail(http.StatusBadGateway, r.handler)
	case status != http.StatusOK && isIntercepted && r.scope.ErrorPageFor(status) != nil:
		return r.fail(status, r.handler)
	}
	// Such a proxy_pass sends the target as the client wrote it, even if try_files has chosen another file.
	if !r.rewritten && r.handler.Name() == "proxy_pass" && proxyWithoutURI.MatchString(r.handler.Arg(0)) {
		return r.send(status, Backend, r.Target)
	}
	return r.send(status, Backend, r.withArgs(r.uri.text))
}

var proxyWithoutURI = regexp.MustCompile(`^https?://[^/]+$`)

func (r *run) folder() phase {
	chosen := r.randomIndex()
	if chosen != "" {
		return r.jump(value{text: r.withArgs(r.uri.text + chosen)}, r.scope.randomIndex)
	}
	at, folder := r.scope.indexAt, r.belowRoot(r.uri)
	for _, file := range r.scope.index.Items {
		name := r.eval(file, at)
		if !strings.HasPrefix(name.text, "/") {
			inFolder := name
			inFolder.text = folder.text + name.text
			path, mode := r.fileUnderRoot(inFolder, false)
			if mode == forbiddenLink {
				return r.refuseLink(path)
			}
			if mode == absent {
				path, mode := r.fileUnderRoot(folder, true)
				if !mode.IsDir() {
					r.note(r.scope.root.at, func() string { return message.Sprintf("The folder %s does not exist.", path) })
					return r.fail(http.StatusNotFound, r.scope.root.at)
				}
				continue
			}
			name.text = r.uri.text + name.text
		}
		r.note(at, func() string { return message.Sprintf("index sends the request on to %s.", name.text) })
		name.text = r.withArgs(name.text)
		return r.jump(name, at)
	}
	if r.scope.autoindex && r.method != http.MethodPost {
		r.note(r.scope.Block, message.New("autoindex lists the folder."))
		return r.send(http.StatusOK, Text, "")
	}
	r.note(at, message.New("The folder has no index file, so the status is 403."))
	return r.fail(http.StatusForbidden, at)
}
