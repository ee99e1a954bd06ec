// Package caddy is the model of a Caddyfile: its matchers, the order of its directives, and the limiter of caddy-ratelimit.
package caddy

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// Server finds and reads Caddyfiles.
var Server = &sim.Server{Kind: webserver.Caddy, UsualPlaces: []string{"/etc/caddy/Caddyfile"}, Claims: claims, Load: load}

var (
	ownName = regexp.MustCompile(`(?i)caddyfile|\.caddy$`)
	// otherName is that of a manual, a program or some data, which may all speak of a Caddyfile.
	otherName = regexp.MustCompile(`(?i)^(?:readme|dockerfile|makefile)|\.(?:md|rst|html|json|ya?ml|go|[jt]sx?|py|php|rb|rs|sh|nix)$`)
	ownLine   = regexp.MustCompile(`(?m)^[ \t]*(?:reverse_proxy|php_fastcgi|file_server|handle_path)(?:[ \t][^;\n]*)?$`)
)

func claims(name string, f *source.File) bool {
	suffix := filepath.Ext(name)
	return !otherName.MatchString(name) && !strings.HasPrefix(f.Text, "#!") &&
		(ownName.MatchString(name) || (suffix == "" || suffix == ".conf") && ownLine.MatchString(f.Text))
}

// load starts with the files that are most likely to import the others.
func load(r *source.Reader, paths []string) (models []sim.Model, err error) {
	rank := func(path string) int {
		if filepath.Base(path) == "Caddyfile" {
			return 0
		}
		return 1 + strings.Count(path, string(filepath.Separator))
	}
	slices.SortStableFunc(paths, func(a, b string) int { return rank(a) - rank(b) })
	isImported := map[*source.File]bool{}
	for _, path := range paths {
		f, err := r.Open(path)
		if err != nil {
			return nil, err
		}
		if isImported[f] {
			continue
		}
		m, err := read(r, f)
		if err != nil {
			return nil, err
		}
		for _, imported := range m.Config().Files[1:] {
			isImported[imported] = true
		}
		models = append(models, m)
	}
	return slices.DeleteFunc(models, func(m sim.Model) bool { return isImported[m.Config().Files[0]] }), nil
}

type model struct {
	sim.Layout
	order    []string
	named    map[string]*node // the routes that "invoke" names
	zones    map[string]*sim.Zone
	zoneOf   map[*sim.Limit]*zone
	isMapped map[string]bool // the placeholders that a map fills
	blockOf  []*siteBlock    // by the index of a site
	trusts   bool            // some proxies
	proxies  sim.Line        // names those that send the client's address in a header, or is nil
}

// A siteBlock is the directives of some addresses.
type siteBlock struct {
	at      source.Line
	names   []string
	listens []sim.Listen
	hosts   []string // that its matchers look for
	routes  []*route
	onError []*route
}

func read(r *source.Reader, f *source.File) (*model, error) {
	m := &model{
		Layout: sim.NewLayout(webserver.Caddy, r, f), order: slices.Clone(usualOrder), named: map[string]*node{},
		zones: map[string]*sim.Zone{}, zoneOf: map[*sim.Limit]*zone{}, isMapped: map[string]bool{},
	}
	im := &importer{Reader: r, layout: &m.Layout, folder: filepath.Dir(f.Path), snippets: map[string]*node{}}
	lines, err := im.readFile(f, nil)
	if err != nil {
		return nil, err
	}
	lines = m.takeDefinitions(lines)
	var blocks []*siteBlock
	for i, n := range lines {
		name := n.word(0)
		c := &compiler{model: m, Reader: r, site: &siteBlock{at: n.at}}
		isFragment := m.isDirective(name)
		switch {
		case isFragment && blocks == nil:
			m.Config().NotSeen = message.Sprintf("The site that imports these lines was not seen. It could add limits and blocks.")
			c.readSite(&node{at: n.at, words: []string{"https://"}, block: lines[i:]})
		case !n.hasBlock && blocks == nil: // a file with one site needs no braces
			c.readSite(&node{at: n.at, words: n.words, block: lines[i+1:]})
		case !n.hasBlock || isFragment:
			return nil, n.at.Errorf("%s stands outside a site's block", name)
		default:
			c.readSite(n)
		}
		if c.err != nil {
			return nil, c.err
		}
		blocks = append(blocks, c.site)
		if isFragment || !n.hasBlock {
			break
		}
	}
	m.addSites(blocks)
	return m, nil
}

func (m *model) isDirective(word string) bool {
	return strings.HasPrefix(word, "@") || slices.Contains(m.order, word) || slices.Contains(inert, word)
}

// takeDefinitions reads the options and the named routes, and returns the other lines.
func (m *model) takeDefinitions(lines []*node) (rest []*node) {
	for i, n := range lines {
		name, next := n.word(0), &node{}
		if i+1 < len(lines) {
			next = lines[i+1]
		}
		startsSite := next.hasBlock && len(next.words) > 0 && !m.isDirective(next.word(0))
		switch {
		case len(n.words) == 0 && len(rest) > 0 && !rest[len(rest)-1].hasBlock: // a site's brace on a line of its own
			site := rest[len(rest)-1]
			site.hasBlock, site.block = true, n.block
		case len(n.words) == 0:
			m.readOptions(n)
		case strings.HasPrefix(name, "&"):
			m.named[strings.Trim(name, "&()")] = n
		case strings.HasPrefix(name, "{$") && !n.hasBlock && (startsSite || i == len(lines)-1): // it stands for more sites
			m.AddProblem(sim.NotSeen(n.at, name))
		default:
			rest = append(rest, n)
		}
	}
	return rest
}

func (m *model) readOptions(options *node) {
	for _, n := range options.block {
		switch name := n.word(1); n.word(0) {
		case "servers":
			if line := n.find("trusted_proxies"); line != nil {
				m.proxies = line.at
			}
			m.trusts = m.trusts || m.proxies != nil || n.find("listener_wrappers") != nil
		case "order":
			m.order = slices.DeleteFunc(m.order, func(other string) bool { return other == name })
			beside := max(slices.Index(m.order, n.word(3)), 0)
			places := map[string]int{"last": len(m.order), "before": beside, "after": beside + 1}
			m.order = slices.Insert(m.order, places[n.word(2)], name)
		}
	}
}

var addressPattern = regexp.MustCompile(`^(?:(https?)://)?(.*?)(?::(\d+|\{\$\w+\}))?(/.*)?$`)

func (c *compiler) readSite(n *node) {
	address := "*"
	if bind := n.find("bind"); (sim.Listen{Address: bind.word(1), Port: "80"}).IsLocal() {
		address = bind.word(1)
	}
	for _, text := range strings.Fields(strings.ReplaceAll(strings.Join(n.words, " "), ",", " ")) {
		parts := addressPattern.FindStringSubmatch(text)
		scheme, name, port := parts[1], parts[2], parts[3]
		if strings.Trim(parts[4], "/*") != "" { // such a block takes only a part of its host
			c.AddProblem(sim.NotModelled(n.at, text))
			return
		}
		listen := sim.Listen{Address: address, Port: cmp.Or(port, "443"), TLS: true}
		if scheme == "http" || scheme == "" && (port == "80" || name == "" && port != "443") {
			listen = sim.Listen{Address: address, Port: cmp.Or(port, "80")}
		}
		if !slices.Contains(c.site.listens, listen) {
			c.site.listens = append(c.site.listens, listen)
		}
		if name != "" && !slices.Contains(c.site.names, name) {
			c.site.names = append(c.site.names, name)
		}
	}
	c.Scope = n.at
	c.site.routes = c.readRoutes(n.block, map[string]*matcher{}, true)
	for _, line := range n.block {
		if name := line.word(0); c.Config().NotSeen != "" && strings.HasPrefix(name, "@") && !slices.Contains(c.used, name) {
			c.AddProblem(sim.Problem{At: line.at, Reason: message.Sprintf("No line here uses the matcher %s. "+
				"Check the Caddyfile that imports this file.", name)})
		}
	}
}

// addSites puts exact names first. A block for many hosts gets a site for each host that its matchers name.
func (m *model) addSites(blocks []*siteBlock) {
	add := func(b *siteBlock, names ...string) *sim.Site {
		site := m.AddSite(b.at, names, b.listens, b.at)
		if m.trusts {
			site.Proxy.Trusted = sim.AnyPeer()
		}
		m.blockOf = append(m.blockOf, b)
		return site
	}
	var open []*siteBlock
	for _, b := range blocks {
		exact := slices.DeleteFunc(slices.Clone(b.names), func(name string) bool { return !isExact(name) })
		if len(exact) > 0 {
			add(b, exact...)
		}
		b.names = slices.DeleteFunc(b.names, isExact)
		if len(b.names) > 0 || len(exact) == 0 {
			open = append(open, b)
		}
	}
	for _, b := range open {
		hosts := slices.DeleteFunc(b.hosts, func(host string) bool {
			return len(b.names) > 0 && !slices.ContainsFunc(b.names, func(name string) bool { return isGlobOf(name, host) })
		})
		for _, host := range hosts {
			add(b, host)
		}
		if len(b.names) == 0 {
			add(b)
		} else if site := add(b, b.names...); len(hosts) > 0 { // what is left over is seldom meant to be served
			site.CatchAll = true
			site.Hosts = []string{strings.Replace(b.names[0], "*", "unnamed", 1)}
		}
	}
}

func isExact(name string) bool { return !strings.Contains(name, "*") }

func isGlobOf(glob, text string) bool {
	matches, _ := path.Match(glob, text) // a malformed glob matches nothing
	return matches
}
