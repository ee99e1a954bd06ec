package sim

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// A Layout is all of a Model but Ask and Mend. A server's package embeds one, and fills it in while it reads the files.
type Layout struct {
	config Config
	sites  []*Site
	names  [][]string // of each site
	rules  []AddressRule
	// told has what each scope tells apart, and scopes has those of each site.
	told   map[Line]*Distinctions
	scopes [][]Line
	// Scope is the part of the config that is being read. What is found while it is nil belongs to all sites.
	Scope Line
}

// NewLayout starts the layout of a config.
func NewLayout(kind webserver.Kind, r *source.Reader, main *source.File) Layout {
	return Layout{
		config: Config{Server: kind, Name: main.Path, Files: []*source.File{main}, FileSystem: r.Files()},
		told:   map[Line]*Distinctions{},
	}
}

// Config is that of Model.
func (l *Layout) Config() *Config { return &l.config }

// Sites is that of Model.
func (l *Layout) Sites() []*Site { return l.sites }

// AddressRules is that of Model.
func (l *Layout) AddressRules([]netip.Prefix) []AddressRule { return l.rules }

// AddFile lists a file as read.
func (l *Layout) AddFile(f *source.File) {
	if !slices.Contains(l.config.Files, f) {
		l.config.Files = append(l.config.Files, f)
	}
}

// AddProblem rules out an all-clear.
func (l *Layout) AddProblem(problem Problem) { l.config.Problems = append(l.config.Problems, problem) }

// AddAddressRule lists a test of the client's address.
func (l *Layout) AddAddressRule(rule AddressRule) { l.rules = append(l.rules, rule) }

// AddSite adds a site whose requests may pass through some scopes. Its names may have a wildcard, and with none it is a default site.
func (l *Layout) AddSite(at Line, names []string, listens []Listen, scopes ...Line) *Site {
	site := &Site{Index: len(l.sites), At: at, Name: Unnamed(at), CatchAll: true, Listens: listens}
	for _, name := range names {
		isTemplated := strings.Contains(name, "$")
		if site.CatchAll && (IsPublicName(name) || isTemplated) {
			site.Name = name
			site.CatchAll = false
			site.IsTemplated = isTemplated
		}
		site.Hosts = append(site.Hosts, strings.ReplaceAll(name, "*", "www"))
	}
	if names == nil {
		site.Hosts = []string{StrangerHost}
	}
	l.sites = append(l.sites, site)
	l.names = append(l.names, names)
	l.scopes = append(l.scopes, append(scopes, nil))
	return site
}

// Select takes the first site that has the name, or else the first without names. A site whose Listen is the Default is one too.
func (l *Layout) Select(listen Listen, host string) (site *Site, named bool) {
	isHost := func(name string) bool {
		matches, _ := path.Match(strings.ToLower(name), strings.ToLower(host)) // a malformed name matches only itself
		return matches || name == host
	}
	for i, s := range l.sites {
		own := slices.IndexFunc(s.Listens, func(own Listen) bool { return own.Address == listen.Address && own.Port == listen.Port })
		switch {
		case own < 0:
		case slices.ContainsFunc(l.names[i], isHost):
			return s, true
		case site == nil && (l.names[i] == nil || s.Listens[own].Default):
			site = s
		}
	}
	return site, false
}

func (l *Layout) current() *Distinctions {
	if l.told[l.Scope] == nil {
		l.told[l.Scope] = &Distinctions{}
	}
	return l.told[l.Scope]
}

// maxPaths bounds the paths that stand for one test, since a list may have thousands that are all treated alike.
const maxPaths = 4

// TellPaths notes some texts that one test looks for in a request's target. Those of public pages are kept first.
func (l *Layout) TellPaths(texts ...string) {
	var pages, others []string
	for _, text := range texts {
		target := "/" + strings.TrimPrefix(text, "/")
		if endpoint.Classify(target) == endpoint.Page && !endpoint.IsPrivate(target) {
			pages = append(pages, text)
		} else {
			others = append(others, text)
		}
	}
	d := l.current()
	d.Paths = append(d.Paths, append(pages, others...)[:min(len(texts), maxPaths)]...)
}

// TellHeader notes that the config reads a header of the request, and a value that it looks for.
func (l *Layout) TellHeader(name, value string) {
	switch d := l.current(); TestOfHeader(name) {
	case gate.Address:
		d.CDNAddressHeaders = append(d.CDNAddressHeaders, name)
	case gate.CDNHeader:
		d.CDNHeaders = append(d.CDNHeaders, Header{Name: name, Value: value})
	}
}

// TellKeyHeader notes a header that a key may be made from. It returns what that adds to the Reads of a Zone.
func (l *Layout) TellKeyHeader(name string) []Header {
	if !IsAddressHeader(name) {
		return nil
	}
	d := l.current()
	d.AddressHeaders = append(d.AddressHeaders, name)
	return []Header{{Name: name, Value: ForgedAddress}}
}

// Distinctions is that of Model.
func (l *Layout) Distinctions(site *Site) (all Distinctions) {
	for _, scope := range l.scopes[site.Index] {
		if d := l.told[scope]; d != nil {
			all.Paths = append(all.Paths, d.Paths...)
			all.AddressHeaders = append(all.AddressHeaders, d.AddressHeaders...)
			all.CDNAddressHeaders = append(all.CDNAddressHeaders, d.CDNAddressHeaders...)
			all.CDNHeaders = append(all.CDNHeaders, d.CDNHeaders...)
		}
	}
	return all
}
