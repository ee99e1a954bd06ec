package model

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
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

// askBackend gives what comes of passing a client's target to the route's handler. upstream is nil unless it is limited.
func askBackend(route *routing, target string, upstream *Upstream, trouble Trouble) outcome {
	if trouble.OnlyFirstBackend && route.askedBackend {
		trouble = Trouble{}
	}
	status := cmp.Or(trouble.BackendStatus, http.StatusOK)
	isIntercepted := route.scope.interceptorOf(route.handler) != nil || route.handler.Name() == "memcached_pass"
	switch {
	case trouble.BackendDown, trouble.UpstreamsFull && upstream != nil:
		return fails(http.StatusBadGateway, route.handler)
	case status != http.StatusOK && isIntercepted && route.scope.ErrorPageFor(status) != nil:
		return fails(status, route.handler)
	}
	// Such a proxy_pass sends the target as the client wrote it, even if try_files has chosen another file.
	if !route.rewritten && route.handler.Name() == "proxy_pass" && proxyWithoutURI.MatchString(route.handler.Arg(0)) {
		return sends(status, sim.Backend, target)
	}
	return sends(status, sim.Backend, route.withArgs(route.uri.text))
}

var proxyWithoutURI = regexp.MustCompile(`^https?://[^/]+$`)
