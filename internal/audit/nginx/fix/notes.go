package fix

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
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
			p.Cautions.add(s.Name, message.Sprintf("The patch is spread over %s. If one of these files is put back alone, nginx still "+
				"starts and idle answers stay the same, but refusals may lose their headers or end as a 5xx. Run fix again after that.",
				pathsOf(files)))
		}
		p.Cautions.addAboutTemplate(s, zones)
	}
	if len(patched) > 0 && before.IsFragment() {
		p.Cautions.add("", message.Sprintf(`The http block is not in these files. If it has error_page, add_header with "always", deny `+
			`or a password, the patch needs more lines. Run fix on the main file to have them written.`))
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
		l.add(s.Name, message.Sprintf("robots.txt could not be read, so the sitemaps that it declares may not be covered. "+
			"Give it with --robots FILE."))
	}
	if slices.ContainsFunc(covered, func(target string) bool { return strings.HasPrefix(target, "/?") }) {
		l.add(s.Name, message.Sprintf("A covered path is the home page with a query. "+
			"If the application ignores that query, clients can also spend the crawler files' budget on the home page."))
	}
	if s.counting.usesHeadroom {
		l.add(s.Name, message.Sprintf("A zone is declared in another file, and could not be copied. "+
			"So the crawler files stay in that zone, with a larger burst than pages have here. "+
			"If another site has a still larger burst in it, raise these numbers."))
	}
	for _, g := range s.counting.groups() {
		if g.meetsPlaceholder {
			l.add(s.Name, message.Sprintf("A template fills in some paths of this server. "+
				"The patch takes it that none of them is a covered file."))
		}
		for _, limit := range g.limits {
			if !isPlain(limit.At) {
				l.add(s.Name, message.Sprintf("The limit at %s is inside a condition of the template, and the new lines are outside it. "+
					"So the crawler files have their limit even when that line is left out.", limit.At.Place()))
			}
			if limit.Zone.Kind == sim.Connections && limit.Templated {
				l.add(s.Name, message.Sprintf("A template fills in the number of connections at %s. "+
					"Check that the new limit_conn lines allow no more than that.", limit.At.Place()))
			}
		}
	}
}

func (l *Cautions) addAboutRefusals(s *site) {
	costs := s.mending.costs
	for _, at := range costs.lostPages {
		l.add(s.Name, message.Sprintf(`Some refusals no longer get the page from "%s" in %s.`, at.String(), at.File.Path))
	}
	for _, at := range costs.lostHeaders {
		l.add(s.Name, message.Sprintf(`Some refusals no longer get the header from "%s" in %s.`, at.String(), at.File.Path))
	}
	if len(costs.spreadHeaders) > 0 {
		l.add(s.Name, message.Sprintf("Some refusals did not have %s, and now do.", message.List(costs.spreadHeaders)))
	}
	if costs.hasBareRefusal {
		l.add(s.Name, message.Sprintf("A request that is refused inside an error page gets no Retry-After. "+
			"Changing that needs recursive_error_pages, which is not safe in this server."))
	}
	for _, r := range s.mending.wrong {
		for _, limit := range r.limiter().Items {
			if r.kind == sim.Requests && limit.Zone.Rate == 0 && !r.scope.CountsFirst() {
				l.add(s.Name, message.Sprintf("The rate of zone %s could not be seen. "+
					"Set Retry-After to the seconds in which it frees one request: 1 for 1r/s or more, 10 for 6r/m.", limit.Zone.Name))
			}
		}
	}
}

func (l *Cautions) addAboutTemplate(s *site, zones []*model.Zone) {
	file := s.Server.Block.File
	if isBareEnvsubstTemplate(file) {
		l.add(s.Name, message.Sprintf("%s is a template. If envsubst renders it without a list of variables, it erases the variables of "+
			"the patch. Give envsubst the list, as nginx's Docker image does.", file.Path))
	}
	declaresZones := conf.Holds(slices.Values(file.Directives), "http", "limit_req_zone", "limit_conn_zone")
	if len(zones) > 0 && conf.HasPlaceholder(s.Name) && !declaresZones {
		l.add(s.Name, message.Sprintf("The patch declares zones in the template %s. nginx does not start if two files declare one zone. "+
			"If you render this template for several sites, add the site's placeholder to the new zones' names.", file.Path))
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
		l.add(name, message.Sprintf(`The proof could not see the parts below. Check that they set no limit_req_status, limit_conn_status `+
			`or error_page, and put no password, stricter limit or "internal" on the covered files.`), lines...)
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
