package apache

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

type model struct {
	sim.Layout
	files   *parser
	main    *host
	virtual []*host
	hostOf  []*host // by the index of a site
	evasive *evasive
	// byMethod is a <Limit> section, if there is one. The model keeps only the access rules for GET.
	byMethod    *directive
	setters     map[string][]*setter // by the variable, in lower case
	lookups     map[string]string    // what a database of addresses puts into each variable
	isSetByRule map[string]bool
	directives  map[source.Line]*directive
}

// A host is a virtual host, or the main server. Its own section has the lines that stand in no other.
type host struct {
	section
	names, guesses  []string // guesses are the names that its rules look for
	listens         []sim.Listen
	isTLS           bool
	root, localRoot string // the document root as it is written, and on this machine
	isRootHere      bool
	isRootWhole     bool // a file that is not there does not exist
	htaccess        map[string]*section
	proxy           sim.Proxy
}

// A sectionKind says what a section is matched with. Sections are merged in this order.
type sectionKind int

const (
	inServer sectionKind = iota
	inDirectory
	inDirectoryMatch
	inProxy
	inFiles
	inLocation
	inIf
)

// A section is a part of a config that applies to some requests. A pointer is nil where it keeps the setting of the one before.
type section struct {
	at        source.Line
	kind      sectionKind
	path      string
	regex     *pattern.Regex
	condition expression // nil for <Else>
	isElse    bool
	children  []*section

	allowsOverride *bool
	require        *requirement
	order          *order
	rewrite        *ruleSet
	fallback       *directive
	errorPages     []*directive
	setters        []*setter
	shortlist      sim.Shortlist[*setter]
	headers        []*header
	mappings       []*mapping
	unread         []sim.Problem
}

// matches is for all kinds but <If>. A directory or a location takes all that lies below it.
func (s *section) matches(subject string) sim.Truth {
	if s.regex != nil {
		_, found := s.regex.Match(sim.Value{Text: subject})
		return found
	}
	_, holds := source.CutFolder(subject, s.path)
	switch {
	case s.kind == inProxy:
		holds = s.path == "*" || strings.HasPrefix(subject, strings.TrimSuffix(s.path, "*"))
	case s.kind == inDirectory && source.IsGlob(s.path):
		parts := strings.Split(subject, "/")
		holds, _ = path.Match(s.path, strings.Join(parts[:min(depthOf(s.path)+1, len(parts))], "/"))
	case s.kind == inFiles, source.IsGlob(s.path):
		holds, _ = path.Match(s.path, subject)
	case s.kind == inLocation && strings.HasSuffix(s.path, "/"):
		holds = strings.HasPrefix(subject, s.path)
	}
	return sim.Truth{Holds: holds}
}

func depthOf(folder string) int { return strings.Count(strings.TrimSuffix(folder, "/"), "/") }

// closesFolder reports whether a .htaccess has only one access rule, which is against everyone.
func (s *section) closesFolder() bool {
	deniesAll := s.order != nil && len(s.order.allow) == 0 && len(s.order.deny) == 1 && s.order.deny[0].isForAll
	return deniesAll || s.require != nil && len(s.require.parts) == 1 && s.require.parts[0].isForAll && s.require.parts[0].isDenial
}

// own returns the sections of a kind that stand directly in the main server, and then those of the host.
func (m *model) own(h *host, kind sectionKind) (sections []*section) {
	for _, server := range m.serversOf(h) {
		for _, s := range server.children {
			if s.kind == kind {
				sections = append(sections, s)
			}
		}
	}
	return sections
}

func (m *model) serversOf(h *host) []*section {
	return slices.Compact([]*section{&m.main.section, &h.section})
}

// directories returns the sections that hold a folder, from the outermost.
func (m *model) directories(h *host, folder string) []*section {
	sections := slices.DeleteFunc(m.own(h, inDirectory), func(s *section) bool { return !s.matches(folder).Holds })
	slices.SortStableFunc(sections, func(a, b *section) int { return depthOf(a.path) - depthOf(b.path) })
	return sections
}

func (m *model) allowsHtaccess(h *host, folder string) (allows bool) {
	for _, s := range append(m.serversOf(h), m.directories(h, folder)...) {
		if s.allowsOverride != nil {
			allows = *s.allowsOverride
		}
	}
	return allows
}

// addSites makes a site of each virtual host, and of the main server if it has a port to itself.
func (c *compiler) addSites() {
	if c.Config().NotSeen != "" && c.virtual == nil { // these rules are meant to run, and the main config may turn the engine on
		c.main.rewrite = cmp.Or(c.main.rewrite, &ruleSet{})
		c.main.rewrite.engine = cmp.Or(c.main.rewrite.engine, &directive{args: []string{"on"}})
	}
	ports := c.main.listens
	if len(ports)+len(c.virtual) == 0 {
		ports = []sim.Listen{{Address: "*", Port: "80"}}
	}
	for _, h := range c.virtual {
		for i := range h.listens {
			h.listens[i].TLS = h.isTLS || h.listens[i].Port == "443"
			ports = slices.DeleteFunc(ports, func(l sim.Listen) bool { return l.Port == h.listens[i].Port })
		}
		c.addSite(h)
	}
	// Debian listens on 443 before any site has a certificate.
	c.main.listens = slices.DeleteFunc(ports, func(l sim.Listen) bool { return l.Port == "443" && len(c.virtual) > 0 })
	if len(c.main.listens) > 0 {
		c.addSite(c.main)
	}
}

// usualRoot stands for a document root that has no name.
const usualRoot = "/var/www/html"

func (c *compiler) addSite(h *host) {
	written := cmp.Or(h.root, c.main.root)
	h.root = cmp.Or(written, usualRoot)
	for _, s := range c.own(h, inDirectory) { // the real root may lie in a folder that has rules for user agents
		hasRules := s.order != nil || s.require != nil || s.rewrite != nil
		if (written == "" || variable.MatchString(written)) && c.readsAgent && hasRules && !s.matches(h.root).Holds {
			h.unread = append(h.unread, sim.NotSeen(s.at, cmp.Or(written, "DocumentRoot")))
		}
	}
	h.localRoot = cmp.Or(h.localRoot, c.locate(h.root))
	_, err := c.Files().Stat(h.localRoot)
	h.isRootHere = err == nil && !c.Partial || h.htaccess[""] != nil
	h.isRootWhole = !c.Partial && len(source.Glob{Folder: h.localRoot, Wild: "index.*"}.Files(c.Files())) > 0
	c.Scope = h.at
	c.readFolders(h)
	isShadowed := true
	for i, l := range h.listens {
		first, _ := c.Select(l, sim.StrangerHost)
		h.listens[i].Default = first == nil
		isShadowed = isShadowed && first != nil && !slices.ContainsFunc(h.names, func(name string) bool {
			_, isTaken := c.Select(l, name)
			return !isTaken
		})
	}
	site := c.AddSite(h.at, h.names, h.listens, h.at)
	site.Shadowed = isShadowed
	site.Proxy = h.proxy
	if h.proxy.Header == "" {
		site.Proxy = c.main.proxy
	}
	if site.Proxy.Header != "" && site.Proxy.Trusted == nil {
		site.Proxy.Trusted = sim.AnyPeer()
	}
	if site.CatchAll { // its rules may send all but one name elsewhere
		site.Hosts = h.guesses
		if h.guesses == nil {
			site.Hosts = []string{"example.com", "www.example.com"}
		}
	}
	c.hostOf = append(c.hostOf, h)
}
