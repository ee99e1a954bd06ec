package apache

import (
	"cmp"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// inert matches the directives that cannot change who is refused.
var inert = regexp.MustCompile(`^(?:` + strings.Join(strings.Fields(`
	accept\w+ action add\w+ allowencodedslashes auth(?:basic|digest|ldap|group|user|name|type|db|n)\w* balancer\w+ brotli\w+ buffer\w+
	cache\w+ cgi\w+ charset\w+ check(?:spelling|caseonly) contentdigest cookie\w+ coredumpdirectory customlog dav\w* default\w+ deflate\w+
	directory(?:index\w*|slash|checkhandler) enable(?:mmap|sendfile) errorlog\w* expires\w+ extendedstatus fastcgi\w+ fcgi\w+ fileetag
	filter\w+ force(?:type|languagepriority) geoip\w+ globallog gracefulshutdowntimeout group h2\w+ headername hostnamelookups
	httpprotocoloptions identitycheck\w* index\w+ keepalive\w* languagepriority limit(?:request|internal|xml)\w+ listen\w+ loadfile log\w+
	lsapi_\w+ md\w+ merge\w+ mime\w+ minspare\w+ mod_gzip_\w+ modpagespeed\w* multiviewsmatch mutex namevirtualhost options passenger\w+
	max(?:clients\w*|connectionsperchild|keepaliverequests|memfree|threads|(?:minddb|range|request|spare)\w+)
	allowconnect assignuserid asyncrequestworkerfactor authform\w+ authz\w+ dbd\w+ dumpio\w+ fancyindexing flushmax\w+ forensiclog ldap\w+
	modmimeusepathinfo noproxy proxy(?:fcgi\w+|hc\w+|maxforwards|remote\w*|sourceaddress) remoteipproxiesheader xml2\w+ <mdomain
	passenv php\w+ pidfile protocols?\w* proxy(?:addheaders|badheader|erroroverride|ftp\w+|html\w+|iobuffersize|passreverse\w*|preservehost)
	proxy(?:receivebuffersize|requests|set|status|timeout|via|websocket\w+|100continue) readmename receivebuffersize remove\w+
	request(?:header|readtimeout) rlimit\w+ ruidgid rmode scoreboardfile script(?:sock|log\w*)
	sec(?:filter(?:engine|scanpost)|rule(?:remove|update)\w+)
	sec(?:datadir|tmpdir|audit\w+|debug\w+|re(?:quest|sponse)body\w+) seerequesttail sendbuffersize server(?:admin|limit|signature|tokens)
	session\w* set(?:env|handler|inputfilter|outputfilter) ssi\w+ ssl(?:[^rv]\w+|random\w+|reneg\w+|requiressl|verifydepth) start\w+
	substitute\w* suexec\w* suphp_\w+ thread\w+ timeout traceenable transferlog typesconfig unsetenv usecanonical\w+ user userdir wsgi\w+
	xbithack xsendfile\w* remoteipproxyprotocol\w* rewrite(?:map|log\w*) <proxyhandler <macro <mdomainset
	dos(?:hashtablesize|emailnotify|systemcommand|logdir)`), "|") + `)$`)

// read fills a section.
func (c *compiler) read(s *section, block []*directive) {
	for _, d := range block {
		c.directives[d.at] = d
		s.noteDoubts(d)
		setting := d.name + " " + strings.ToLower(d.text)
		isOff := setting == "secruleengine off" || setting == "secruleengine detectiononly" || setting == "accessfilename .htaccess" ||
			setting == "sslverifyclient none" || setting == "sslverifyclient optional" || setting == "authmerging off"
		switch {
		case c.readServer(d), c.readEvasive(d), c.readSubsection(s, d), c.readAccess(s, d), c.readRewrite(s, d), c.readSetting(s, d):
		case !isOff && !inert.MatchString(d.name):
			s.skip(d)
		}
	}
}

var (
	// Two words, and then nothing or flags in brackets.
	rewriteForm = regexp.MustCompile(`^(?:"[^"]*"\s*|'[^']*'\s*|[^"'\s](?:\\\s|\S)*(?:\s+|$)){2}` +
		`(?:$|["']\[|\[(?:\\\s|\S)*\](?:\s|$))`)
	clientsForm = regexp.MustCompile(`(?i)^from\s[^#]+$`)
	// forms has the arguments that Apache takes, for the lines that people often get wrong.
	forms = map[string]*regexp.Regexp{
		"rewritecond": rewriteForm, "rewriterule": rewriteForm, "allow": clientsForm, "deny": clientsForm,
		"order": regexp.MustCompile(`(?i)^["']?(?:allow,deny|deny,allow|mutual-failure)["']?$`),
	}
	clientTest = regexp.MustCompile(`^(?:rewritecond|setenvif|browsermatch|<if$|<elseif)`)
)

// noteDoubts rules out an all-clear if Apache would not take a line, or if a test has a variable without a value.
func (s *section) noteDoubts(d *directive) {
	isLoneNegation := d.name == "<requirenone" || d.name == "require" && strings.EqualFold(d.arg(0), "not")
	if form := forms[d.name]; isLoneNegation || form != nil && !form.MatchString(d.text) {
		s.note(sim.Problem{
			At:     d.at,
			Reason: message.Sprintf("Apache does not accept this line. In a .htaccess, it makes every request fail with 500."),
			Advice: message.Sprintf(`Look for a space without quotes, a comment after the arguments, or a negation outside <RequireAll>.`),
		})
	}
	if use := variable.FindString(d.text); use != "" && clientTest.MatchString(d.name) {
		s.note(sim.NotSeen(d.at, use))
	}
}

func (s *section) skip(d *directive) {
	s.note(sim.NotModelled(d.at, strings.TrimPrefix(d.written, "<")))
}

// note keeps one problem for each reason, since a firewall has hundreds of the same lines.
func (s *section) note(problem sim.Problem) {
	if !slices.ContainsFunc(s.unread, func(known sim.Problem) bool { return known.Reason == problem.Reason }) {
		s.unread = append(s.unread, problem)
	}
}

func (c *compiler) readServer(d *directive) bool {
	switch h := c.host; d.name {
	case "<virtualhost":
		c.host = &host{section: section{at: d.at}}
		for _, address := range d.args {
			c.host.listens = append(c.host.listens, listenOf(address))
		}
		if len(d.args) > 0 {
			c.virtual = append(c.virtual, c.host)
		}
		c.Scope = d.at
		c.read(&c.host.section, d.block)
		c.Scope = nil
		c.host = h
	case "listen":
		h.listens = append(h.listens, listenOf(d.arg(0)))
	case "servername":
		withoutScheme := d.arg(0)[strings.LastIndex(d.arg(0), "/")+1:]
		h.names = slices.Insert(h.names, 0, endpoint.HostName(withoutScheme))
	case "serveralias":
		h.names = append(h.names, d.args...)
	case "documentroot":
		h.root = folderOf(d.arg(0))
	case "sslengine":
		h.isTLS = strings.EqualFold(d.arg(0), "on")
	case "remoteipheader":
		h.proxy.Header = d.arg(0)
	case "remoteiptrustedproxy", "remoteipinternalproxy":
		networks, _ := parseNetworks(d.args)
		h.proxy.Trusted = append(h.proxy.Trusted, networks...)
	case "remoteiptrustedproxylist", "remoteipinternalproxylist": // without them, every peer is taken to be trusted
	default:
		return false
	}
	return true
}

func listenOf(text string) sim.Listen {
	address, port, err := net.SplitHostPort(text)
	if _, notNumber := strconv.Atoi(text); err != nil && notNumber == nil {
		address, port = "", text
	} else if err != nil {
		address, port = text, "80"
	}
	if listen := (sim.Listen{Address: address, Port: port}); listen.IsLocal() {
		return listen
	}
	if !net.ParseIP(address).IsGlobalUnicast() { // a name here is seldom meant to narrow the host down
		address = "*"
	}
	return sim.Listen{Address: address, Port: strings.Replace(port, "*", "80", 1), TLS: port == "443"}
}

var sectionKinds = map[string]sectionKind{
	"<directory": inDirectory, "<files": inFiles, "<location": inLocation, "<proxy": inProxy, "<if": inIf, "<elseif": inIf, "<else": inIf,
}

func (c *compiler) readSubsection(parent *section, d *directive) bool {
	name, isRegex := strings.CutSuffix(d.name, "match")
	kind, isSection := sectionKinds[name]
	if !isSection {
		return false
	}
	s := &section{at: d.at, kind: kind, path: d.arg(0), isElse: strings.HasPrefix(name, "<else")}
	if s.path == "~" {
		s.path = d.arg(1)
		isRegex = true
	}
	examples := []string{strings.ReplaceAll(s.path, "*", "page")}
	switch {
	case kind == inIf && name != "<else":
		s.condition = c.readExpression(d.at, s.path)
	case isRegex:
		s.regex = pattern.New(s.path, false)
		examples = pattern.Examples(s.path)
	case kind == inDirectory:
		s.path = folderOf(s.path)
	}
	if kind == inDirectory && isRegex {
		s.kind = inDirectoryMatch
	}
	c.read(s, d.block)
	parent.children = append(parent.children, s)
	folder, isBelowRoot := strings.CutPrefix(firstOf(examples), c.host.root+"/")
	if kind == inDirectory && isBelowRoot && c.host.root != "" {
		c.TellPaths(folder + "/")
	} else if (kind == inFiles || kind == inLocation) && !s.closesFolder() && (s.require != nil || s.order != nil || s.rewrite != nil) {
		c.TellPaths(examples...)
	}
	return true
}

// folderOf also takes a path of Windows, which may have either slash.
func folderOf(path string) string { return strings.TrimSuffix(strings.ReplaceAll(path, `\`, "/"), "/") }

func firstOf(examples []string) string { return append(examples, "")[0] }

func (c *compiler) readSetting(s *section, d *directive) bool {
	switch d.name {
	case "allowoverride":
		s.allowsOverride = new(!strings.EqualFold(d.text, "none"))
	case "fallbackresource":
		s.fallback = d
	case "errordocument":
		s.errorPages = append(s.errorPages, d)
	case "maxminddbenv":
		c.lookups[strings.ToLower(d.arg(0))] = d.arg(1)
	case "header":
		c.readHeader(s, d)
	case "setenvif", "setenvifnocase", "setenvifexpr", "browsermatch", "browsermatchnocase":
		c.readSetter(s, d)
	case "redirect", "redirectmatch", "redirectpermanent", "redirecttemp", "alias", "aliasmatch", "scriptalias", "scriptaliasmatch",
		"proxypass", "proxypassmatch", "wsgiscriptalias":
		c.readMapping(s, d)
	default:
		return false
	}
	return true
}

// A header is one that a response gets.
type header struct {
	*directive
	isAlways             bool
	action, field, value string
	condition            expression // nil for always
}

func (c *compiler) readHeader(s *section, d *directive) {
	h, rest := &header{directive: d, isAlways: strings.EqualFold(d.arg(0), "always")}, *d
	if h.isAlways || strings.EqualFold(d.arg(0), "onsuccess") {
		rest.args = d.args[1:]
	}
	h.action = strings.ToLower(rest.arg(0))
	h.field = strings.TrimSuffix(rest.arg(1), ":")
	h.value = rest.arg(2)
	if !sim.HeaderMatters(h.field) || strings.HasPrefix(h.action, "edit") {
		return
	}
	last := rest.arg(len(rest.args) - 1)
	if text, isExpression := strings.CutPrefix(last, "expr="); isExpression && (len(rest.args) > 3 || h.action == "unset") {
		h.condition = c.readExpression(d.at, text)
	} else if name, isVariable := strings.CutPrefix(last, "env="); isVariable {
		h.condition = isSet(name)
	}
	s.headers = append(s.headers, h)
}

// A mapping is a Redirect, an Alias or a ProxyPass.
type mapping struct {
	*directive
	status       int // of a redirect
	isProxy      bool
	from, target string
	regex        *pattern.Regex
}

var namedStatuses = map[string]int{
	"permanent": http.StatusMovedPermanently, "temp": http.StatusFound, "seeother": http.StatusSeeOther, "gone": http.StatusGone,
}

func parseStatus(text string) int {
	status, _ := strconv.Atoi(text) // 0 for any other word
	return cmp.Or(namedStatuses[strings.ToLower(text)], status)
}

func (c *compiler) readMapping(s *section, d *directive) {
	m, rest := &mapping{directive: d, isProxy: strings.HasPrefix(d.name, "proxy") || d.name == "wsgiscriptalias"}, *d
	if kind, isRedirect := strings.CutPrefix(d.name, "redirect"); isRedirect {
		m.status = cmp.Or(parseStatus(d.arg(0)), parseStatus(kind), http.StatusFound)
		if parseStatus(d.arg(0)) != 0 {
			rest.args = d.args[1:]
		}
	}
	m.from, m.target = rest.arg(0), rest.arg(1)
	switch {
	case m.status/100 == 3 && m.target == "": // it names no path, so it takes all that its section does
		m.regex, m.target = pattern.New("", false), m.from
	case s.kind == inLocation && (m.status == 0 || !strings.HasPrefix(m.from, "/")):
		m.from, m.target = s.path, rest.arg(0)
		m.regex = s.regex
	case strings.HasSuffix(d.name, "match"):
		m.regex = pattern.New(m.from, false)
	}
	if m.status == 0 && m.regex == nil {
		c.TellPaths(m.from)
	}
	s.mappings = append(s.mappings, m)
}

// apply returns where a path leads.
func (m *mapping) apply(path string) (target string, found sim.Truth) {
	if m.regex != nil {
		groups, found := m.regex.Match(sim.Value{Text: path})
		return backReference.ReplaceAllStringFunc(m.target, func(use string) string { return group(groups, use[1]) }), found
	}
	rest, isBelow := strings.CutPrefix(path, m.from)
	return m.target + rest, sim.Truth{Holds: isBelow && (rest == "" || rest[0] == '/' || strings.HasSuffix(m.from, "/"))}
}

var backReference = regexp.MustCompile(`\$\d`)

func group(groups []string, digit byte) string {
	if int(digit-'0') >= len(groups) {
		return ""
	}
	return groups[digit-'0']
}
