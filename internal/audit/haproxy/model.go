package haproxy

import (
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

type model struct {
	sim.Layout
	defaults   []*proxy
	frontends  []*proxy
	backends   map[string]*proxy
	frontendOf []*proxy // by the index of a site

	zones     map[column]*sim.Zone
	limits    map[threshold]*sim.Limit
	tables    map[string][]string // the kinds of counter that each stores
	periods   map[column]time.Duration
	trackedBy map[string]*rule   // the first, by the name of a table
	isRead    map[string]bool    // by the kind of counter
	setters   map[string][]*rule // by the name of a variable
	rules     map[source.Line]*rule
	forgeries []sim.Header
	isChanged map[string]bool // by the name of a header, in lower case
}

func newModel(r *source.Reader, main *source.File) *model {
	return &model{
		Layout:    sim.NewLayout(webserver.HAProxy, r, main),
		backends:  map[string]*proxy{},
		zones:     map[column]*sim.Zone{},
		limits:    map[threshold]*sim.Limit{},
		tables:    map[string][]string{},
		periods:   map[column]time.Duration{},
		trackedBy: map[string]*rule{},
		isRead:    map[string]bool{},
		setters:   map[string][]*rule{},
		isChanged: map[string]bool{},
		rules:     map[source.Line]*rule{},
	}
}

// A proxy is a frontend, a backend, or both.
type proxy struct {
	at                   source.Line
	name                 string
	isHTTP, isDisabled   bool
	listens              []sim.Listen
	servers              []server
	acls                 map[string]*acl
	rules                []*rule
	views                map[string]*view // by host
	fallback             *rule            // its default_backend
	monitorURI, statsURI string
	hasStatsAuth         bool
	errorPages           []errorPage
	hosts                []host
	unread               []sim.Problem
}

// inherited returns what a proxy takes over from a defaults section.
func (p proxy) inherited() proxy {
	p.rules = slices.Clone(p.rules)
	p.errorPages = slices.Clone(p.errorPages)
	p.unread = slices.Clone(p.unread)
	return p
}

type server struct {
	at         source.Line
	address    sim.Listen
	sendsProxy bool
}

// frontendAt returns the frontend of this config that a server stands for, or nil.
func (m *model) frontendAt(s server) (*proxy, sim.Listen) {
	for _, frontend := range m.frontends {
		for _, l := range frontend.listens {
			isSameHost := l.Address == s.address.Address || l.Port != "" && s.address.IsLocal() && (l.IsLocal() || l.Address == "*")
			if l.Port == s.address.Port && isSameHost {
				return frontend, l
			}
		}
	}
	return nil, sim.Listen{}
}

// Ask marks as a dry run each counter that refuses nothing, since a rule may read one only to set a header or to log.
func (m *model) Ask(w *sim.World, site *sim.Site, request *sim.Request, load sim.Load) *sim.Answer {
	frontend := m.frontendOf[site.Index]
	idle := m.walk(w, frontend, request, nil, sim.Load(nil).IsFull)
	refuses := func(r *run) bool { return r.full != nil && r.By != sim.ByContent && r.Cause != idle.Cause }
	if load != nil {
		loaded := m.walk(w, frontend, request, load, load.IsFull)
		if refuses(loaded) {
			loaded.RefusedBy = loaded.full
		}
		return loaded.Answer
	}
	canRefuse := false
	for i, count := range idle.Counts {
		isThisOne := func(other sim.Count) bool { return other.Limit == count.Limit }
		idle.Counts[i].DryRun = count.DryRun || !refuses(m.walk(w, frontend, request, nil, isThisOne))
		canRefuse = canRefuse || !idle.Counts[i].DryRun
	}
	if !canRefuse && len(idle.Counts) > 0 {
		if flooded := m.walk(w, frontend, request, nil, func(sim.Count) bool { return true }); refuses(flooded) {
			idle.Unread = append(idle.Unread,
				sim.Problem{At: flooded.Cause, Reason: message.Sprintf("This line refuses a request only if several counters are full.")})
		}
	}
	return idle.Answer
}
