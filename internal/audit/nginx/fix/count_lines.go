package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// This file writes the lines for the idea in count.go. For robots.txt, they are:
//
//	set $cb_request "$cb_file$request $uri$is_args$args";
//	if ($cb_request ~ "^(?:GET|HEAD) /(?<cb_file>robots\.txt) HTTP/[0-9.]+ /\k<cb_file>$") { rewrite ^ /./count_robots last; }
//	location = /./count_robots { limit_req zone=cb_robots_perip burst=20 nodelay; try_files "" /$cb_file; }
//
// Each group of files gets one if. No client can ask for the location, since nginx takes the "/." out of a request's path.
// "Earlier" lines are those that an earlier run of fix wrote. They are kept, and new lines join them.

// The comments are ASCII, since the file may be in any encoding.
var countComment = []string{
	"# Pages must not use up the rate limit of robots.txt and sitemaps. nginx counts each request only once,",
	"# so these files are first counted in their own budget, and then served as usual.",
}

// testedText is what the patterns look at. Its first variable is set by a match, so a request can match only once.
// It has both the target as it was sent and the current path: they differ for a disguised target, an error page and a subrequest.
const testedText = `"$%[1]sfile$request $uri$is_args$args"`

func (d *counting) write(r *round) {
	groups := d.groups()
	if len(groups) == 0 {
		return
	}
	lines, zones := d.lines(r, groups)
	server := d.site.Server.Block
	for _, z := range zones {
		// A zone stays in the file that uses it, so that nginx starts if any one file is put back.
		if z.old.File == server.File && isPlain(z.old) {
			r.after(z.old, z.lines...)
		} else {
			r.aboveServer(r.config, server, z.lines)
		}
	}
	switch earlier := d.earlierLines(); {
	case len(earlier) == 0:
		r.paragraph(server, placeFor(server), lines)
	case slices.ContainsFunc(groups, func(g *group) bool { return g.freeOnDisk != "" }):
		// The test for a file on disk would switch off the earlier ifs, so it goes below them.
		r.after(earlier[len(earlier)-1], lines...)
	default:
		r.after(earlier[0], lines...)
	}
}

// earlierLines returns the set and the ifs that an earlier run wrote into the server.
func (d *counting) earlierLines() (lines []*conf.Directive) {
	for _, own := range d.site.Server.Block.Block {
		if (own.Name() == "set" || own.Name() == "if") && strings.TrimPrefix(own.Arg(0), "(") == "$"+d.prefix+"request" {
			lines = append(lines, own)
		}
	}
	return lines
}

// earlierLocation returns the path of a counting location that has exactly this body, or "".
func earlierLocation(server *model.Server, body []string) string {
	for _, location := range server.Children {
		isSame := func(d *conf.Directive, text string) bool { return line(d) == text }
		if location.CountsFirst() && slices.EqualFunc(location.Block.Block, body, isSame) {
			return location.Match.Text
		}
	}
	return ""
}

// placeFor returns the line of a server above which the counting goes, or nil for its end. That is below the lines
// that set a key or turn a client away, and above any line that can change the path.
func placeFor(server *conf.Directive) *conf.Directive {
	var place *conf.Directive
	for i, own := range server.Block {
		for d := range conf.Expand([]*conf.Directive{own}) {
			switch name := d.Name(); {
			case changesPath(d), name == "if" && slices.ContainsFunc(slices.Collect(conf.Walk(d.Block)), changesPath):
				return cmp.Or(place, own)
			case name == "if", name == "return", name == "rewrite", name == "set", strings.HasPrefix(name, "set_by"):
				place = nil
			case name == "location" && place == nil:
				place = startOfParagraph(server.Block[:i+1])
			}
		}
	}
	return place
}

// startOfParagraph returns the last of some lines or, if that is a named location, the first of those that send errors to it.
func startOfParagraph(lines []*conf.Directive) *conf.Directive {
	leadsThere := []string{"error_page", "recursive_error_pages", "limit_req_status", "limit_conn_status"}
	first := len(lines) - 1
	isNamed := strings.HasPrefix(lines[first].Arg(0), "@")
	for isNamed && first > 0 && slices.Contains(leadsThere, lines[first-1].Name()) {
		first--
	}
	return lines[first]
}

func changesPath(d *conf.Directive) bool {
	switch d.Name() {
	case "rewrite":
		target, flag := d.Arg(1), d.Arg(2)
		return flag != "permanent" && flag != "redirect" && !strings.HasPrefix(target, "http") && !strings.HasPrefix(target, "$scheme")
	case "set":
		return d.Arg(0) == "$args"
	}
	return d.Name() == "break" || model.HidesConfig(d)
}

// lines returns the lines for the server block, and the zones that no earlier server of its file has declared.
func (d *counting) lines(r *round, groups []*group) (lines []string, zones []*newZones) {
	server := d.site.Server
	prefix := d.prefix
	if len(d.earlierLines()) == 0 {
		lines = append(slices.Clone(countComment), fmt.Sprintf("set $%[1]srequest "+testedText+";", prefix))
	}
	// A test for a file on disk ends the search for all the groups below it.
	groups = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.freeOnDisk, b.freeOnDisk) })
	var locations []string
	paths := map[string]string{} // by the location's lines
	for _, g := range groups {
		body := d.countingLines(r, g, &zones)
		text := strings.Join(body, "\n")
		path := cmp.Or(paths[text], earlierLocation(server, body))
		if path == "" {
			path = freshName("/./count_"+g.kind(), func(path string) bool {
				return slices.Contains(slices.Collect(maps.Values(paths)), path) || hasLocation(server, path)
			})
			paths[text] = path
			locations = append(locations, shortBlock("location = "+path, body)...)
		}
		if g.freeOnDisk != "" {
			skip := fmt.Sprintf(`if (%s) { set $%srequest ""; }  # a file on disk has no limit here`, g.freeOnDisk, prefix)
			lines = appendNew(lines, skip)
		}
		lines = append(lines, fmt.Sprintf(
			`if ($%[1]srequest ~ "^(?:GET|HEAD) /(?<%[1]sfile>%[2]s) HTTP/[0-9.]+ /\k<%[1]sfile>$") { rewrite ^ %[3]s last; }`,
			prefix, g.pattern(), path))
	}
	return append(lines, locations...), zones
}

// countingLines returns the lines of a group's location.
func (d *counting) countingLines(r *round, g *group, zones *[]*newZones) (body []string) {
	for _, keyLine := range g.keyLines {
		body = append(body, line(keyLine))
	}
	for _, limit := range g.limits {
		body = append(body, d.limitLine(r, limit, g.kind(), zones))
	}
	body = append(body, inheritedOff(d.site.Server, g)...)
	// No file has an empty name, so the request starts again, under the path that the pattern has vouched for.
	return append(body, `try_files "" /$`+d.prefix+"file;")
}

func (g *group) kind() string {
	if g.isRobots {
		return "robots"
	}
	return "files"
}

// pattern matches each of the group's targets, without the first slash.
func (g *group) pattern() string {
	var alternatives []string
	if g.family != nil {
		var except []string
		for _, start := range g.except {
			except = append(except, literalPattern(start[1:]))
		}
		pattern := g.family.pattern
		if len(except) > 0 {
			pattern = "(?!" + strings.Join(except, "|") + ")" + pattern
		}
		alternatives = append(alternatives, pattern)
	}
	for _, target := range g.exact {
		switch {
		case slices.Contains(g.exact, target+"/"):
			alternatives = append(alternatives, literalPattern(target[1:])+"/?")
		case !strings.HasSuffix(target, "/") || !slices.Contains(g.exact, trimSlash(target)):
			alternatives = append(alternatives, literalPattern(target[1:]))
		}
	}
	return strings.Join(alternatives, "|")
}

// inheritedOff undoes what a counting location would inherit from its server. The request meets all that in its own location.
func inheritedOff(server *model.Server, g *group) (lines []string) {
	for i, limiter := range server.Limiters {
		kind := sim.LimitKind(i)
		hasOwn := slices.ContainsFunc(g.limits, func(limit *model.Limit) bool { return limit.Zone.Kind == kind })
		if hasOwn && limiter.DryRun {
			lines = append(lines, model.DirectiveOf(kind)+"_dry_run off;")
		} else if !hasOwn && len(limiter.Items) > 0 && !limiter.DryRun {
			lines = append(lines, model.DirectiveOf(kind)+"_dry_run on;")
		}
	}
	if root := server.Root(); root != nil && strings.Contains(root.File.Unescape(root.Arg(0)), "$") {
		lines = append(lines, "root /;") // a map that is read here would keep its value
	}
	return append(lines, accessOff(server)...)
}

// variablePrefix avoids the config's own variables, since a capture replaces a variable of its name in every server.
func variablePrefix(config *model.Config) string {
	ours := map[string]bool{}
	for _, server := range config.Servers {
		for _, d := range server.Block.Block {
			prefix := strings.TrimSuffix(trimDollar(d.Arg(0)), "request")
			ours[prefix] = ours[prefix] || d.Name() == "set" && quote(d.Arg(1)) == fmt.Sprintf(testedText, prefix)
		}
	}
	return freshName("cb", func(stem string) bool {
		return !ours[stem+"_"] && (config.HasVariable(stem+"_file") || config.HasVariable(stem+"_request"))
	}) + "_"
}

// findObstacle leaves the site to a person if its lines cannot be written, or cannot be known to be right.
// The Leftover then has the lines for that person to add, where there are any.
func (d *counting) findObstacle(config *model.Config) {
	s := d.site
	if at := captureAtRisk(s.Server); at != nil {
		s.left = &Leftover{At: at, Reason: message.Sprintf("This line uses a numbered group of the regex server_name. " +
			"The regex in the patch would erase that group."), Advice: message.Sprintf(`Name the group, as in (?<sub>...), use $sub ` +
			`here, and run "crawlbrake fix" again.`)}
		return
	}
	if !s.Server.Block.HasBlock {
		s.left = &Leftover{Reason: sayLeftSnippet()}
	}
	groups := d.groups()
	for _, g := range groups {
		for _, limit := range g.limits {
			if limit.Templated && !d.canCopy(limit.Zone.At) { // headroom is worked out from the number
				s.left = &Leftover{At: limit.At, Reason: message.Sprintf("A template fills in this limit, and its zone is in another " +
					"file. The new zones must stand beside that one, so the two files would depend on each other.")}
			}
		}
	}
	if s.left == nil {
		return
	}
	lines, zones := d.lines(&round{config: config, zones: map[zoneCopy]string{}}, groups)
	isComment := func(text string) bool { return strings.HasPrefix(text, "#") }
	for _, z := range zones {
		s.left.Lines = slices.Concat(s.left.Lines, []string{"# Below " + z.old.Place() + ":"}, slices.DeleteFunc(z.lines, isComment))
	}
	s.left.Lines = append(s.left.Lines, inServerBlock)
	if d.usesHeadroom && s.left.At != nil {
		s.left.Lines = append(s.left.Lines, "# To each burst and number of connections, add the largest that your own limits have.")
	}
	s.left.Lines = slices.Concat(s.left.Lines, slices.DeleteFunc(lines, isComment), plainRefusal(s.Server))
}

var sayLeftSnippet = message.New("This is a snippet, and the server block that includes it is not in these files.")
