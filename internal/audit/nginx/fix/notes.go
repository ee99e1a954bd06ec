package fix

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// describe records what the patch does to each site, and what its user should know.
func (p *Plan) describe(before, after *model.Config, sites []*site) {
	var patched []*site
	for _, s := range sites {
		files := filesOf(s.changes(before, after))
		if len(files) == 0 {
			continue
		}
		patched = append(patched, s)
		summary := Patched{Site: s.Name, Server: s.index}
		summary.Covered, summary.NotCovered = s.counting.coverage()
		p.Sites = append(p.Sites, summary)
		zones := s.zonesAdded(before, after)
		for _, zone := range zones {
			p.Zones = appendNew(p.Zones, Zone{zone.Name})
		}
		if len(summary.Covered) > 0 {
			p.Cautions.addAboutFiles(s, summary.Covered)
		}
		if s.mending != nil {
			p.Cautions.addAboutRefusals(s)
		}
		if len(files) > 1 {
			p.Cautions.add(s.Name, message.FixNoteSpread(pathsOf(files)))
		}
		p.Cautions.addAboutTemplate(s, zones)
	}
	if len(patched) > 0 && before.IsFragment() {
		p.Cautions.add("", message.FixNoteFragment())
	}
	p.Cautions.addAboutGaps(patched)
}

func pathsOf(files []*conf.File) string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return message.List(paths)
}

func (l *Cautions) addAboutFiles(s *site, covered []string) {
	if s.passes[0].Robots == nil {
		l.add(s.Name, message.FixNoteRobotsUnread())
	}
	if slices.ContainsFunc(covered, func(target string) bool { return strings.HasPrefix(target, "/?") }) {
		l.add(s.Name, message.FixNoteHomeQuery())
	}
	if s.counting.usesHeadroom {
		l.add(s.Name, message.FixNoteHeadroom())
	}
	for _, g := range s.counting.groups() {
		if g.meetsPlaceholder {
			l.add(s.Name, message.FixNotePlaceholderPaths())
		}
		for _, limit := range g.limits {
			if !isPlain(limit.At) {
				l.add(s.Name, message.FixNoteLimitInBranch(limit.At.Place()))
			}
			if limit.Zone.Kind == model.Connections && limit.Templated {
				l.add(s.Name, message.FixNoteConnectionsUnknown(limit.At.Place()))
			}
		}
	}
}

func (l *Cautions) addAboutRefusals(s *site) {
	costs := s.mending.costs
	for _, at := range costs.lostPages {
		l.add(s.Name, message.FixNotePageLost(at.String(), at.File.Path))
	}
	for _, at := range costs.lostHeaders {
		l.add(s.Name, message.FixNoteHeaderLost(at.String(), at.File.Path))
	}
	if len(costs.spreadHeaders) > 0 {
		l.add(s.Name, message.FixNoteHeadersSpread(message.List(costs.spreadHeaders)))
	}
	if costs.hasBareRefusal {
		l.add(s.Name, message.FixNoteBareRefusal())
	}
	for _, r := range s.mending.wrong {
		for _, limit := range r.limiter().Items {
			if r.kind == model.Requests && limit.Zone.Rate == 0 && !r.scope.CountsFirst() {
				l.add(s.Name, message.FixNoteRateUnknown(limit.Zone.Name))
			}
		}
	}
}

func (l *Cautions) addAboutTemplate(s *site, zones []*model.Zone) {
	file := s.Server.Block.File
	if isBareEnvsubstTemplate(file) {
		l.add(s.Name, message.FixNoteEnvsubst(file.Path))
	}
	declaresZones := conf.Holds(slices.Values(file.Directives), "http", "limit_req_zone", "limit_conn_zone")
	if len(zones) > 0 && conf.HasPlaceholder(s.Name) && !declaresZones {
		l.add(s.Name, message.FixNoteRenderedOften(file.Path))
	}
}

// addAboutGaps lists, once for all sites, the parts of the config that the proof could not see.
func (l *Cautions) addAboutGaps(sites []*site) {
	var names, reasons, lines []string
	for _, s := range sites {
		for _, scope := range append([]*model.Scope{s.Server.Parent}, slices.Collect(s.Server.All())...) {
			for _, gap := range scope.Gaps {
				names = appendNew(names, s.Name)
				if !slices.Contains(reasons, gap.Reason) {
					reasons = append(reasons, gap.Reason)
					lines = append(lines, gap.At.Place()+": "+gap.Reason)
				}
			}
		}
	}
	for _, name := range names {
		l.add(name, message.FixNoteUnseen(), lines...)
	}
}

// isBareEnvsubstTemplate reports whether a file has ${NAME} placeholders, and no nginx variable that shows how to write one.
func isBareEnvsubstTemplate(file *conf.File) bool {
	hasPlaceholder := false
	for d := range conf.Walk(file.Directives) {
		for _, arg := range d.Args {
			if d.File == file && strings.Contains(strings.Join(conf.SplitPlaceholders(arg.Text), ""), "$") {
				return false
			}
			hasPlaceholder = hasPlaceholder || d.File == file && strings.Contains(arg.Text, "$")
		}
	}
	return hasPlaceholder
}
