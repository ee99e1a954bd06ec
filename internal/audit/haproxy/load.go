// Package haproxy is the model of HAProxy: its ACLs, its stick tables, and the rules that refuse a request.
package haproxy

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// Server finds and reads the configs of HAProxy.
var Server = &sim.Server{
	Kind:        webserver.HAProxy,
	UsualPlaces: []string{"/etc/haproxy/haproxy.cfg", "/usr/local/etc/haproxy/haproxy.cfg"},
	Claims:      claims,
	Load:        load,
}

var (
	ownName   = regexp.MustCompile(`(?i)haproxy.*\.(?:cfg|txt|lst|acl)$`)
	proxyLine = regexp.MustCompile(`(?m)^[ \t]*(?:frontend|backend|listen)[ \t]+[\w.:-]+(?:[ \t]+from[ \t]+\S+)?[ \t]*(?:#.*)?\n` +
		`(?:[ \t]*(?:#.*)?\n)*[ \t]*(?:bind|mode|server|balance|option|acl|stick-table|http-request|maxconn|description)[ \t][^;\n]*$`)
	mainLine = regexp.MustCompile(`(?m)^[ \t]*(?:global|defaults)[ \t]*(?:#.*)?$`)
	anyProxy = regexp.MustCompile(`(?m)^[ \t]*(?:frontend|backend|listen)[ \t]`)
)

func claims(name string, f *source.File) bool {
	isYAML := strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml")
	return ownName.MatchString(name) || !isYAML && proxyLine.MatchString(f.Text)
}

// load reads each main file with its conf.d, and with the given files below its folder.
func load(r *source.Reader, paths []string) (models []sim.Model, err error) {
	var groups [][]*source.File
	var parts, rest []*source.File
	for i := 0; i < len(paths); i++ {
		f, err := r.Open(paths[i])
		switch {
		case err != nil:
			return nil, err
		case mainLine.MatchString(f.Text):
			groups = append(groups, []*source.File{f})
			paths = rules.Union(paths, source.Glob{Folder: filepath.Join(filepath.Dir(f.Path), "conf.d"), Wild: "*.cfg"}.Files(r.Files()))
		case anyProxy.MatchString(f.Text):
			parts = append(parts, f)
		}
	}
	for _, part := range parts {
		isTaken := false
		for i, group := range groups {
			if source.IsInside(filepath.Dir(group[0].Path), part.Path) {
				groups[i] = append(group, part)
				isTaken = true
			}
		}
		if !isTaken {
			rest = append(rest, part)
		}
	}
	if rest != nil {
		groups = append(groups, rest)
	}
	for _, files := range groups {
		m, err := read(r, files)
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}

// A parser reads the lines of one config into its model.
type parser struct {
	*model
	*source.Reader
	folder  string
	at      source.Line
	proxy   *proxy // nil in a section of another kind
	peers   string // the name of a section of that kind
	ifDepth int
	later   []func()
}

func read(r *source.Reader, files []*source.File) (*model, error) {
	p := &parser{model: newModel(r, files[0]), Reader: r, folder: filepath.Dir(files[0].Path)}
	for _, f := range files {
		if err := source.RefuseTemplate(f, nil); err != nil {
			return nil, err
		}
		p.AddFile(f)
		for i := range f.Lines() {
			p.at = f.Line(i + 1)
			p.Scope = p.at
			line, err := split(r, p.at)
			if err == nil && len(line) > 0 {
				err = p.readLine(line)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if !mainLine.MatchString(files[0].Text) {
		p.Config().NotSeen = message.Sprintf("The global and defaults sections were not seen. They could add limits and blocks.")
	}
	for _, tell := range p.later {
		tell()
	}
	p.addSites()
	return p.model, nil
}

var otherSections = strings.Fields("global userlist resolvers cache program http-errors ring log-forward mailers fcgi-app " +
	"crt-store traces acme log-profile")

func (p *parser) readLine(line words) error {
	switch keyword := line.at(0); {
	case keyword == "defaults", keyword == "frontend", keyword == "backend", keyword == "listen":
		p.startProxy(line)
	case keyword == "peers":
		p.proxy = nil
		p.peers = line.at(1)
	case slices.Contains(otherSections, keyword):
		p.proxy = nil
	case keyword == ".if":
		p.ifDepth++
	case keyword == ".endif":
		p.ifDepth--
	case keyword == "table" && p.proxy == nil:
		p.readTable(p.peers+"/"+line.at(1), line)
	case p.proxy != nil && !strings.HasPrefix(keyword, ".") && !slices.Contains(inertKeywords, keyword):
		if p.ifDepth > 0 {
			p.proxy.unread = append(p.proxy.unread, sim.NotModelled(p.at, ".if"))
		}
		return p.readSetting(line)
	}
	return nil
}

func (p *parser) startProxy(line words) {
	p.proxy = &proxy{}
	for _, defaults := range p.defaults {
		if from := line.after("from"); from == defaults.name || from == "" && line.at(0) != "defaults" {
			*p.proxy = defaults.inherited()
		}
	}
	if len(p.defaults) == 0 { // the file that has them was not given
		p.proxy.isHTTP = !mainLine.MatchString(p.Config().Files[0].Text)
	}
	p.proxy.at = p.at
	p.proxy.name = line.at(1)
	p.proxy.acls = map[string]*acl{}
	p.proxy.views = map[string]*view{}
	switch line.at(0) {
	case "defaults":
		p.defaults = append(p.defaults, p.proxy)
	case "listen":
		p.frontends = append(p.frontends, p.proxy)
		p.backends[p.proxy.name] = p.proxy
	case "frontend":
		p.frontends = append(p.frontends, p.proxy)
	case "backend":
		p.backends[p.proxy.name] = p.proxy
	}
}

// inertKeywords cannot change who is refused. At most they make a request wait.
var inertKeywords = strings.Fields(`backlog balance bind-process capture clitcpka-cnt clitcpka-idle clitcpka-intvl compression cookie
	declare default-server description dynamic-cookie-key email-alert enabled error-log-format errorfiles external-check filter
	force-persist fullconn grace guid hash-balance-factor hash-type http-check http-reuse http-send-name-header id ignore-persist
	load-server-state-from-file log log-format log-format-sd log-steps log-tag max-keep-alive-queue max-session-srv-conns maxconn monitor
	no option persist rate-limit reqadd reqdel reqidel retries retry-on rspadd rspdel rspidel server-state-file-name source srvtcpka-cnt
	srvtcpka-idle srvtcpka-intvl ssl-f-use stick tcp-check timeout unique-id-format unique-id-header use-fcgi-app use-server`)

func (p *parser) readSetting(line words) error {
	switch proxy := p.proxy; line.at(0) {
	case "mode":
		proxy.isHTTP = line.at(1) != "tcp"
	case "disabled":
		proxy.isDisabled = true
	case "bind":
		for address := range strings.SplitSeq(line.at(1), ",") {
			listen := listenOf(address)
			listen.TLS = line.index("ssl") > 0
			listen.ProxyProtocol = line.index("accept-proxy") > 0
			place := slices.IndexFunc(proxy.listens, func(l sim.Listen) bool { return !isWebPort(l) })
			if place < 0 || !isWebPort(listen) { // the web's ports come first, since a site is asked on its first
				place = len(proxy.listens)
			}
			proxy.listens = slices.Insert(proxy.listens, place, listen)
		}
	case "server", "server-template":
		address := cmp.Or(line.after("server-template"), line.at(2))
		if line.index("disabled") < 0 || line.at(0) == "server-template" { // a template's servers come from DNS or from an API
			proxy.servers = append(proxy.servers, server{p.at, listenOf(address), strings.Contains(line.String(), " send-proxy")})
		}
	case "default_backend":
		proxy.fallback = &rule{at: p.at, format: format{{text: line.at(1)}}}
	case "monitor-uri":
		proxy.monitorURI = line.at(1)
	case "stats":
		proxy.statsURI = cmp.Or(line.after("uri"), proxy.statsURI)
		proxy.hasStatsAuth = proxy.hasStatsAuth || line.at(1) == "auth"
	case "errorfile":
		proxy.errorPages = append(proxy.errorPages, p.readErrorPage(line.at(1), line.at(2)))
	case "http-error":
		proxy.errorPages = append(proxy.errorPages, p.readErrorReply(line))
	case "errorloc", "errorloc302", "errorloc303":
		proxy.errorPages = append(proxy.errorPages, errorPage{code: line.at(1), unread: []sim.Problem{sim.NotModelled(p.at, line.at(0))}})
	case "stick-table":
		p.readTable(proxy.name, line)
	case "acl":
		return p.readACL(line.at(1), line.from(2))
	default:
		return p.readRule(line)
	}
	return nil
}

var addressFamily = regexp.MustCompile(`^\w+@`)

// listenOf gives a socket its name as the address, and no port.
func listenOf(text string) sim.Listen {
	text = addressFamily.ReplaceAllString(text, "")
	colon := strings.LastIndexByte(text, ':')
	if colon < 0 {
		return sim.Listen{Address: text}
	}
	port, _, _ := strings.Cut(text[colon+1:], "-")
	switch address := strings.Trim(text[:colon], "[]"); {
	case address == "", address == "0.0.0.0":
		return sim.Listen{Address: "*", Port: port}
	case strings.Contains(address, ":"):
		return sim.Listen{Address: "[" + address + "]", Port: port}
	default:
		return sim.Listen{Address: address, Port: port}
	}
}

// open returns a file that the line names, or nil.
func (p *parser) open(name string) *source.File {
	f, err := p.Open(p.Place(name, p.folder, "/etc/haproxy", "/usr/local/etc/haproxy"))
	if err != nil || p.Expand(p.at, len(f.Text)) != nil {
		return nil
	}
	p.AddFile(f)
	return f
}
