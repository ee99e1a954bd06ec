// Package nginx presents nginx's model to check and trace, and holds the rules that only an nginx config can break.
package nginx

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// A Model is the sim.Model of a compiled config. It does not change, so any number of sessions may share it.
type Model struct {
	config *model.Config
	about  *sim.Config
	sites  []*sim.Site
	// These pair the model's own values with those of sim.
	siteOf  map[*model.Server]*sim.Site
	limits  map[*model.Limit]*sim.Limit
	zones   map[*model.Zone]*sim.Zone
	natives map[*sim.Zone]*model.Zone

	proxyHints        proxyHints
	cdnAddressHeaders []string
	cdnHeaders        []sim.Header
	lowerText         func() string
}

var (
	_ sim.Model        = (*Model)(nil)
	_ sim.SessionMaker = (*Model)(nil)
	_ check.Inspector  = (*Model)(nil)
)

// New returns the Model of a config.
func New(config *model.Config) *Model {
	m := &Model{
		config: config, about: describe(config), proxyHints: findProxyHints(config),
		siteOf: map[*model.Server]*sim.Site{}, limits: map[*model.Limit]*sim.Limit{},
		zones: map[*model.Zone]*sim.Zone{}, natives: map[*sim.Zone]*model.Zone{},
		lowerText: sync.OnceValue(func() string { return lowerText(config.Source) }),
	}
	m.cdnAddressHeaders, m.cdnHeaders = config.CDNHeaders()
	m.pairLimits()
	m.sites = m.findSites()
	for i, server := range config.Servers {
		m.siteOf[server] = m.sites[i]
	}
	return m
}

func describe(config *model.Config) *sim.Config {
	read := config.Source
	about := &sim.Config{
		Server: webserver.Nginx, Name: read.Name, FileSystem: read.FileSystem(), Notices: read.Notices,
		NoSite: message.Sprintf("These files hold no server block, so there is no site to check."),
	}
	for _, f := range read.Files {
		about.Files = append(about.Files, f.Source())
	}
	for _, gap := range config.HTTP.Gaps {
		about.Problems = append(about.Problems, gap.Problem)
	}
	if config.IsFragment() {
		about.NotSeen = message.Sprintf("The http block is not in these files, so a limit or setting inherited from it was not seen.")
	}
	if len(config.Strays) > 0 {
		about.NoSite = config.Strays[0].Reason
	}
	return about
}

func (m *Model) pairLimits() {
	var realIP []sim.Header
	for _, server := range m.config.Servers {
		for scope := range server.All() {
			if len(scope.RealIP.Trusted.Items) > 0 {
				realIP = rules.Union(realIP, []sim.Header{{Name: scope.RealIP.Header(), Value: sim.ForgedAddress}})
			}
			for limit := range scope.Limits() {
				m.pairLimit(limit)
			}
		}
	}
	for zone, paired := range m.zones {
		paired.Reads = slices.Concat(realIP, headersInKey(zone))
	}
}

func (m *Model) pairLimit(limit *model.Limit) {
	zone := limit.Zone
	if m.zones[zone] == nil {
		paired := &sim.Zone{At: model.LineOf(zone.At), Name: zone.Name, Kind: zone.Kind, Rate: zone.Rate, SparesRefused: true}
		if zone.At != nil {
			paired.Key = zone.At.Raw(zone.Key)
		}
		m.zones[zone] = paired
		m.natives[paired] = zone
	}
	if m.limits[limit] == nil {
		paired := &sim.Limit{At: limit.At, Zone: m.zones[zone], Capacity: limit.Capacity, Burst: limit.Burst(), Templated: limit.Templated}
		if isQueue(limit) {
			paired.Wait = longestWait(limit)
		}
		m.limits[limit] = paired
	}
}

// headersInKey returns the headers that a zone's key is made from, with the values that the config looks for, and one more.
func headersInKey(zone *model.Zone) (headers []sim.Header) {
	for _, input := range zone.KeyInputs() {
		header, isHeader := strings.CutPrefix(input.Name, "http_")
		cookie, isCookie := strings.CutPrefix(input.Name, "cookie_")
		for _, value := range append(slices.Clip(input.Examples), sim.ForgedAddress) {
			if isCookie {
				headers = append(headers, sim.Header{Name: "Cookie", Value: cookie + "=" + value})
			} else if isHeader && header != "host" {
				headers = append(headers, sim.Header{Name: http.CanonicalHeaderKey(strings.ReplaceAll(header, "_", "-")), Value: value})
			}
		}
	}
	return headers
}

// Native returns the compiled config.
func (m *Model) Native() *model.Config { return m.config }

// Config implements sim.Model.
func (m *Model) Config() *sim.Config { return m.about }

// Sites implements sim.Model. There is one for each server block.
func (m *Model) Sites() []*sim.Site { return m.sites }

// Select implements sim.Model.
func (m *Model) Select(listen sim.Listen, host string) (*sim.Site, bool) {
	server, named := m.config.Select(listen, host)
	return m.siteOf[server], named
}

// AddressRules implements sim.Model.
func (m *Model) AddressRules(within []netip.Prefix) []sim.AddressRule {
	return m.config.AddressRules(within)
}

// Ask implements sim.Model.
func (m *Model) Ask(w *sim.World, site *sim.Site, request *sim.Request, load sim.Load) *sim.Answer {
	return m.NewSession().Ask(w, site, request, load)
}
