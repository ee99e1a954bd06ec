package fix

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/nginx/model"
)

// lookalikes must gain no exemption. They are asked for along with the usual probes.
var lookalikes = []string{
	"/robots.txt/../search", "/search/../robots.txt", "/sitemap/../search?q=.xml", "/robots.txt?s=x",
	"/robots%2Etxt", "//robots.txt", "/ROBOTS.TXT", "/robots.txt%0A", "/robots.txt/x.php",
}

// A site is one server as it was before the fix.
type site struct {
	*crawl.Site
	index  int
	passes []*crawl.Pass
	// tellsClientsApart is set if some client that was not tried may be treated differently.
	tellsClientsApart bool
	// extraFiles are the crawler files that have none of the usual names.
	extraFiles []string
	// countsHead holds the zones that count a HEAD request for a crawler file, and skip its GET.
	countsHead []*model.Zone
	left       *Leftover // why the fix keeps away from it
}

func survey(config *model.Config, robots *crawl.RobotsFile, prefix string) []*site {
	fileMap := config.MapOf(prefix + "file")
	found := crawl.Sites(config)
	sites := make([]*site, len(found))
	crawl.Each(config, crawl.Options{Robots: robots, MoreTargets: lookalikes}, len(found), func(c *crawl.Crawler, i int) {
		s := &site{Site: found[i], index: i, passes: c.Crawl(found[i])}
		s.tellsClientsApart = c.Session.Consulted&model.FromClient != 0
		for visit := range s.visits {
			// The servers share one map, so a sitemap that another one declared is no page here.
			isListed := visit.Kind == endpoint.Page && lists(fileMap, visit.Target)
			visit.Lookalike = visit.Lookalike || isListed
			if (isListed || visit.Kind != endpoint.Page) && endpoint.Classify(visit.Target) == endpoint.Page && !slices.Contains(s.extraFiles, visit.Target) {
				s.extraFiles = append(s.extraFiles, visit.Target)
			}
		}
		s.askWithHead(c)
		if problem := obstacle(config, s.Server); problem != nil && s.isLimited() {
			s.left = &Leftover{Site: s.Name, At: problem.At, Reason: problem.Reason}
		}
		sites[i] = s
	})
	return sites
}

func (s *site) askWithHead(c *crawl.Crawler) {
	for _, pass := range s.passes {
		for visit, o := range pass.Outcomes {
			if visit.Kind == endpoint.Page || o.Idle.AskedPassword || len(o.Idle.Skipped) == 0 {
				continue
			}
			request := pass.Request(visit.Probe)
			request.Method = http.MethodHead
			c.Session.Explore(o.Assumed, func(w *model.World) {
				for _, count := range w.Ask(s.Server, request, nil).Counts {
					if slices.Contains(o.Idle.Skipped, count.Limit) {
						s.countsHead = append(s.countsHead, count.Limit.Zone)
					}
				}
			})
		}
	}
}

func (s *site) visits(yield func(*crawl.Visit) bool) {
	for _, pass := range s.passes {
		for _, visit := range pass.Visits {
			if !yield(visit) {
				return
			}
		}
	}
}

func (s *site) isLimited() bool {
	for scope := range s.Server.All() {
		if scope.IsLimited() {
			return true
		}
	}
	return false
}

// obstacle returns what keeps any change to a server from being proved.
func obstacle(config *model.Config, server *model.Server) *model.Problem {
	for _, scope := range append([]*model.Scope{config.HTTP}, slices.Collect(server.All())...) {
		for _, gap := range scope.Gaps {
			if gap.Kind != model.HiddenCode {
				return &gap.Problem
			}
		}
		for limit := range scope.Limits() {
			switch zone := limit.Zone; {
			case scope == config.HTTP:
			case zone.At == nil:
				return &model.Problem{At: limit.At, Reason: "the zone " + zone.Name + " is defined outside these files"}
			case limit.Templated || conf.HasPlaceholder(zone.Name+" "+zone.Size) || zone.Kind == model.Requests && zone.Rate == 0:
				return &model.Problem{At: limit.At, Reason: "a template fills in this limit or its zone"}
			}
		}
	}
	return nil
}

var (
	numberedGroup = regexp.MustCompile(`\$[1-9]`)
	opensGroup    = regexp.MustCompile(`(?:^|[^\\])\((?:[^?]|\?P?[<'][A-Za-z_])`)
)

// captureAtRisk returns a directive that may use $1 of a regex server_name. The
// map that finds the crawler files would erase it.
func captureAtRisk(server *model.Server) *conf.Directive {
	if !slices.ContainsFunc(server.Names, func(name string) bool { return name != "" && name[0] == '~' && opensGroup.MatchString(name) }) {
		return nil
	}
	var search func(block []*conf.Directive) *conf.Directive
	search = func(block []*conf.Directive) *conf.Directive {
		for d := range conf.Expand(block) {
			// A rewrite, and a block with a regex, bring groups of their own.
			hasRegex := d.HasBlock && slices.ContainsFunc(d.Args, func(w conf.Word) bool { return w.Text != "" && w.Text[0] == '~' })
			if d.Name() == "rewrite" || hasRegex && d.Name() == "location" {
				continue
			}
			if slices.ContainsFunc(d.Args, func(w conf.Word) bool { return numberedGroup.MatchString(w.Text) }) {
				return d
			}
			if found := search(d.Block); found != nil && !hasRegex {
				return found
			}
		}
		return nil
	}
	return search(server.Block.Block)
}

// needs is what the exemption has to cover.
type needs struct {
	zones []*model.Zone // to be replaced
	sites []*site       // to be given the switch
}

// findNeeds picks the zones that count robots.txt, or count another crawler
// file along with pages, and the sites on which that happens.
func findNeeds(sites []*site, wrapped func(*model.Zone) bool) (n needs) {
	traffic := crawl.Traffic{}
	for _, s := range sites {
		traffic.Add(crawl.TrafficOf(s.passes))
	}
	chosen := map[*model.Zone]bool{}
	for _, s := range sites {
		if s.left != nil {
			continue
		}
		zones := s.zonesAtFault(traffic, wrapped)
		if len(zones) == 0 {
			continue
		}
		if at := captureAtRisk(s.Server); at != nil {
			s.left = &Leftover{
				Site: s.Name, At: at, Reason: "this uses a numbered group of the regex server_name, which the exemption's map would erase",
				Advice: `Name the group, as in (?<sub>...), use $sub here, and run "crawlbrake fix" again.`,
			}
			continue
		}
		if limit := besideSuccessor(s.Server, zones, wrapped); limit != nil {
			s.left = &Leftover{
				Site: s.Name, At: limit.At, Reason: "this block uses both " + limit.Zone.Name + " and the zone that replaced it",
				Advice: "Carry this line's numbers over to the line for " + limit.Zone.Name + pagesSuffix + `, delete this one, and run "crawlbrake fix" again.`,
			}
			continue
		}
		n.sites = append(n.sites, s)
		for _, zone := range zones {
			if !chosen[zone] && !wrapped(zone) {
				chosen[zone], n.zones = true, append(n.zones, zone)
			}
		}
	}
	return n
}

// besideSuccessor returns a limit that was put back after an earlier fix, as a
// hosting panel does. nginx allows a zone once in a block, so it cannot be moved.
func besideSuccessor(server *model.Server, zones []*model.Zone, wrapped func(*model.Zone) bool) *model.Limit {
	for scope := range server.All() {
		for old := range scope.Limits() {
			for other := range scope.Limits() {
				if other.Zone.Name == old.Zone.Name+pagesSuffix && wrapped(other.Zone) && slices.Contains(zones, old.Zone) {
					return old
				}
			}
		}
	}
	return nil
}

func (s *site) zonesAtFault(traffic crawl.Traffic, wrapped func(*model.Zone) bool) []*model.Zone {
	var atFault, met, counting []*model.Zone
	add := func(zones *[]*model.Zone, zone *model.Zone) {
		if !slices.Contains(*zones, zone) {
			*zones = append(*zones, zone)
		}
	}
	for visit := range s.visits {
		for _, o := range visit.Outcomes {
			isOpenFile := visit.Kind != endpoint.Page && !o.Idle.AskedPassword
			for _, count := range o.Idle.Counts {
				add(&counting, count.Limit.Zone)
				if isOpenFile && (visit.Target == endpoint.RobotsPath || traffic.Shares(count)) {
					add(&atFault, count.Limit.Zone)
				}
			}
			for _, limit := range o.Idle.Skipped {
				if isOpenFile && !wrapped(limit.Zone) {
					add(&met, limit.Zone)
				}
			}
		}
	}
	// A zone that counted nobody here is for some other client, whose robots.txt counts too.
	for _, zone := range met {
		isForOthers := (s.tellsClientsApart || readsHeader(zone)) && !slices.Contains(counting, zone) && picksClients(zone)
		if isForOthers || slices.Contains(s.countsHead, zone) {
			add(&atFault, zone)
		}
	}
	return atFault
}

// readsHeader reports whether a key can be empty only because the requests that were tried lack a header.
func readsHeader(zone *model.Zone) bool {
	return slices.ContainsFunc(zone.KeyInputs(), func(in model.KeyInput) bool {
		return strings.HasPrefix(in.Name, "cookie_") || strings.HasPrefix(in.Name, "http_")
	})
}

// picksClients reports whether a key depends on who asks, and on nothing that
// could already be an exemption.
func picksClients(zone *model.Zone) bool {
	return !slices.ContainsFunc(zone.KeyInputs(), func(in model.KeyInput) bool {
		return slices.Contains([]string{"uri", "request_uri", "document_uri", "request_method", "host"}, in.Name)
	}) && len(zone.KeyInputs()) > 0
}
