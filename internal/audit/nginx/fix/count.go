package fix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// nginx's limiters give one verdict for a request. So a crawler file is sent through a location that only counts it, in
// a copy of each zone that counted it before. The request then starts again, and no other limit looks at it.
// Every request is still counted, by the same key and at the same rate. The price is two internal redirects for these files.

// maxPatternBytes leaves room below the 4,096 bytes that nginx allows one word.
const maxPatternBytes = 3500

// A counting is the draft that gives a site's crawler files budgets of their own.
type counting struct {
	site   *site
	prefix string  // of the patch's variables
	files  []*file // by name
	// members stand for all the names of the families. typical holds each family's most ordinary one.
	members []*file
	typical map[*family]*file
	// families holds the wildcards that have not failed a proof.
	families []*family
	// usesHeadroom is set once a zone could not be copied.
	usesHeadroom bool
}

// A file is one target, with the reason why it must stay as it is, if there is one.
type file struct {
	crawl.Probe
	*treatment
	reason string
}

func (f *file) needsBudget() bool { return f.isAtRisk && f.reason == "" }

// A group is the files that one location counts.
type group struct {
	treatment
	exact  []string
	family *family
	// except holds the starts of the family's names that are treated otherwise.
	except []string
}

// newCounting returns nil if other traffic can get none of the site's crawler files refused.
func newCounting(c *crawl.Simulator, config *model.Config, s *site, traffic traffic, prefix string) *counting {
	examine := func(probe crawl.Probe) *file {
		f := &file{Probe: probe, treatment: s.treatmentOf(c, probe, traffic)}
		if f.asksPassword {
			f.reason = sayUncoveredPassword()
		} else if !isNormal(probe.Target) {
			f.reason = message.Sprintf("nginx would have to decode or normalise this path.")
		}
		return f
	}
	d := &counting{site: s, prefix: prefix, typical: map[*family]*file{}}
	size := 0
	for _, probe := range s.crawlerFiles(c) {
		f := examine(probe)
		if !families[0].matches.MatchString(probe.Target) {
			size += len(literalPattern(probe.Target))
		}
		if size > maxPatternBytes && f.needsBudget() {
			f.reason = message.Sprintf("The pattern has no room for more paths.")
		}
		d.files = append(d.files, f)
	}
	if !d.isWanted() {
		return nil
	}
	for _, wildcard := range families {
		if typical := examine(fileProbe(wildcard.typical)); typical.needsBudget() && len(d.earlierLines()) == 0 {
			d.families = append(d.families, wildcard)
			d.typical[wildcard] = typical
			d.members = append(d.members, typical)
		}
	}
	if len(d.families) > 0 {
		for _, target := range config.PathsAmong(s.Server, familyParts...) {
			d.members = append(d.members, examine(fileProbe(target)))
		}
	}
	d.findObstacle(config)
	return d
}

// isWanted reports whether a file needs a budget. A name that the site may not even have is no reason for a patch.
func (d *counting) isWanted() bool {
	return slices.ContainsFunc(d.files, func(f *file) bool { return f.needsBudget() && !slices.Contains(usualNames, f.Target) })
}

// asDraft keeps a nil pointer out of the interface.
func (d *counting) asDraft() draft {
	if d == nil || d.site.left != nil {
		return nil
	}
	return d
}

// groups sorts the files by their treatment. robots.txt comes first.
func (d *counting) groups() (groups []*group) {
	if !d.isWanted() {
		return nil
	}
	groupFor := func(t *treatment) *group {
		i := slices.IndexFunc(groups, func(g *group) bool { return g.signature() == t.signature() })
		if i < 0 {
			i = len(groups)
			groups = append(groups, &group{treatment: *t})
		}
		groups[i].freeOnDisk = cmp.Or(groups[i].freeOnDisk, t.freeOnDisk)
		return groups[i]
	}
	if robots := d.files[0]; robots.needsBudget() {
		groupFor(robots.treatment)
	}
	var wide *group
	if len(d.families) > 0 {
		wide = groupFor(d.typical[d.families[0]].treatment)
		wide.family = d.families[0]
		wide.except = d.exceptions(wide)
	}
	for _, f := range d.files {
		if f.needsBudget() && (wide == nil || !wide.hasInFamily(f.Target)) {
			g := groupFor(f.treatment)
			g.exact = append(g.exact, f.Target)
		}
	}
	return groups
}

// exceptions returns the starts of a family's names that the site treats otherwise, as far as they can be written down.
// For any other such name, the proof decides whether the family can stay.
func (d *counting) exceptions(g *group) (starts []string) {
	for i, f := range slices.Concat(d.files, d.members) {
		isFreeToo := g.freeOnDisk != "" && f.servedFree == g.freeOnDisk && len(f.limits) == 0
		isAlike := f.reason == "" && (f.signature() == g.signature() || isFreeToo)
		if isAlike || !g.family.matches.MatchString(f.Target) {
			continue
		}
		if start := d.locationOf(f.Target, g.family); start != "" {
			starts = appendNew(starts, start)
		} else if i < len(d.files) {
			starts = appendNew(starts, f.Target)
		}
	}
	return starts
}

// locationOf returns the text of a plain location that takes one name of a family, but not all of them. It may be "".
func (d *counting) locationOf(target string, among *family) string {
	for scope := range d.site.Server.All() {
		text, kind := scope.Match.Text, scope.Match.Kind
		takes := kind == model.Exact && text == target || kind == model.Prefix && strings.HasPrefix(target, text)
		if takes && !strings.HasPrefix(among.typical, text) {
			return text
		}
	}
	return ""
}

func (g *group) hasInFamily(target string) bool {
	isExcepted := slices.ContainsFunc(g.except, func(start string) bool { return strings.HasPrefix(target, start) })
	return g.family != nil && g.family.matches.MatchString(target) && !isExcepted
}

func (g *group) has(target string) bool {
	return slices.Contains(g.exact, target) || g.hasInFamily(target)
}

// retry gives up the files on which the proof failed. Without robots.txt, a patch is not worth having.
func (d *counting) retry(p *proof) bool {
	if p.failsSite {
		return false
	}
	hasGivenUp := false
	for _, f := range d.files {
		if reason := p.failedFiles[f.Target]; reason != "" && f.reason == "" {
			f.reason = reason
			hasGivenUp = true
		}
	}
	if !hasGivenUp {
		if len(d.families) == 0 {
			return false
		}
		d.families = d.families[1:]
	}
	return d.files[0].reason == "" || p.failedFiles[endpoint.RobotsPath] == ""
}

// coverage lists the paths that get a budget of their own, and those that should and do not.
func (d *counting) coverage() (covered []string, left []Uncovered) {
	covered, left = []string{}, []Uncovered{}
	if d == nil {
		return covered, left
	}
	for _, g := range d.groups() {
		if g.family != nil {
			covered = append(covered, g.family.shown)
		}
		covered = append(covered, g.exact...)
	}
	for _, f := range d.files {
		if f.isAtRisk && f.reason != "" {
			left = append(left, Uncovered{f.Target, f.reason})
		} else if f.isCountedFirst {
			covered = appendNew(covered, f.Target)
		}
	}
	return covered, left
}

var sayUncoveredPassword = message.New("It is behind auth_basic or auth_request, and the limit also slows password guessing.")
