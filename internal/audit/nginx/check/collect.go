package check

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// maxPaths is how many example paths a finding lists.
const maxPaths = 12

// An orderedSet keeps strings in the order of their first appearance.
type orderedSet struct {
	items []string
	has   map[string]bool
}

func (s *orderedSet) add(item string) {
	switch {
	case item == "", s.has[item], len(s.items) == 1 && s.items[0] == item:
		return
	case len(s.items) == 1: // most sets never need the map
		s.has = map[string]bool{s.items[0]: true}
	}
	s.items = append(s.items, item)
	if s.has != nil {
		s.has[item] = true
	}
}

// A collector merges what the sites report, so that one cause is one finding.
type collector struct {
	population *crawl.Population
	silencer   *silencer
	findings   []*mergedFault
	byCause    map[causeKey]*mergedFault
	unknowns   []*mergedUnknown
	byReason   map[string]*mergedUnknown
	harmless   []model.Problem
}

type mergedFault struct {
	occurrence
	sites  orderedSet
	others map[*conf.Directive]bool // further places of a general cause

	// owner rewrites the file of one of the sites, and editable is set if people edit the file of another.
	owner    *conf.Owner
	editable bool
}

type mergedUnknown struct {
	unknown
	sites orderedSet
}

func newCollector(config *model.Config, population *crawl.Population) *collector {
	return &collector{
		population: population,
		silencer:   newSilencer(config.Source),
		byCause:    map[causeKey]*mergedFault{},
		byReason:   map[string]*mergedUnknown{},
	}
}

func (c *collector) addSite(site *crawl.Site, report *siteReport) {
	for _, o := range report.occurrences {
		o.serverOwner = site.Server.Block.File.Owner()
		c.addOccurrence(o, site.Name)
	}
	for _, u := range report.unknowns {
		c.addUnknown(u, site.Name)
	}
	for _, problem := range report.harmless {
		isListed := slices.ContainsFunc(c.harmless, func(other model.Problem) bool { return other.Reason == problem.Reason })
		// A comment that accepts it stays in use.
		if !c.silencer.silences(UnknownRule, problem.At) && !isListed {
			c.harmless = append(c.harmless, problem)
		}
	}
}

func (c *collector) addOccurrence(o occurrence, site string) {
	if c.silencer.silences(o.Rule.Name, o.at) {
		return
	}
	key := o.key()
	if o.general {
		key.at = nil
	}
	m := c.byCause[key]
	if m == nil {
		m = &mergedFault{occurrence: o}
		c.byCause[key] = m
		c.findings = append(c.findings, m)
	}
	crawlers := union(m.crawlers, o.crawlers)
	share := m.share.Union(o.share)
	paths := m.paths
	if len(paths) < maxPaths {
		paths = union(paths, o.paths)
	}
	if o.at != m.at {
		if m.others == nil {
			m.others = map[*conf.Directive]bool{}
		}
		m.others[o.at] = true
		m.others[m.at] = true
	}
	if o.outranks(&m.occurrence) {
		m.occurrence = o
	}
	m.crawlers = crawlers
	m.share = share
	m.paths = paths
	m.owner = cmp.Or(m.owner, o.serverOwner)
	m.editable = m.editable || o.serverOwner == nil
	m.sites.add(site)
}

func (c *collector) addUnknown(u unknown, site string) {
	if c.silencer.silences(UnknownRule, u.At) || u.At.IsPresumedEmpty() {
		return
	}
	m := c.byReason[u.Reason]
	if m == nil {
		m = &mergedUnknown{unknown: u}
		c.byReason[u.Reason] = m
		c.unknowns = append(c.unknowns, m)
	}
	if u.severity > m.severity {
		m.unknown = u
	}
	m.sites.add(site)
}

// finish fills in a result, errors first.
func (c *collector) finish(result *Result, sawAllSites bool) {
	var unproven []rules.Unknown
	result.Findings = make([]rules.Finding, len(c.findings))
	for i, m := range c.findings {
		result.Findings[i] = m.finding()
		result.Findings[i].Message = message.Join(result.Findings[i].Message, describeParts(c.population, &m.occurrence))
		if m.Unproven != nil {
			unproven = append(unproven, rules.Unknown{Reason: m.Unproven(), Place: result.Findings[i].Place, Sites: m.sites.items})
		}
	}
	slices.SortStableFunc(result.Findings, rules.Compare)
	result.Unknown = make([]rules.Unknown, len(c.unknowns))
	for i, m := range c.unknowns {
		result.Unknown[i] = UnknownOf(m.Problem)
		result.Unknown[i].Sites = m.sites.items
		result.Unknown[i].Stake = m.stake()
		if m.atStake != nil {
			result.Unknown[i].AtStake = m.atStake()
		}
	}
	result.Unknown = append(result.Unknown, unproven...)
	for _, problem := range c.harmless {
		result.Harmless = append(result.Harmless, rules.Unknown{Reason: problem.Reason, Place: PlaceOf(problem.At)})
	}
	result.Checked.Silenced = c.silencer.used()
	result.Notices = append(result.Notices, c.silencer.notices(sawAllSites)...)
}

func (m *mergedFault) finding() rules.Finding {
	f := m.Finding()
	f.Place = cmp.Or(m.place, PlaceOf(m.at))
	f.Round = m.round
	f.Sites = m.sites.items
	f.Paths = m.paths[:min(len(m.paths), maxPaths)]
	if m.condition != nil {
		f.OnlyIf = m.condition.onlyIf()
		f.Otherwise = m.condition.otherwise(m.Rule)
	}
	f.Unless = message.Join(f.Unless, unless(m.presumed))
	f.Fixable = f.Fixable && !m.leftByFix
	if f.Fixable && m.owner != nil {
		f.Remedy = message.Join(f.Remedy, m.owner.Advice(), message.Sprintf(`"crawlbrake fix" prints the lines.`))
		f.Fixable = m.editable
	}
	for _, c := range m.crawlers {
		f.Crawlers = append(f.Crawlers, c.Name)
	}
	for d := range m.others {
		if d != m.at {
			f.AlsoAt = append(f.AlsoAt, PlaceOf(d))
		}
	}
	slices.SortFunc(f.AlsoAt, func(a, b rules.Place) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return f
}
