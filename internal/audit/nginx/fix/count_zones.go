package fix

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A counting location needs a limit in place of each one that counted its files before. Where it can, it gets a copy of the zone:
//
//	limit_req_zone $binary_remote_addr zone=cb_robots_perip:1m rate=1r/s;
//
// Where the zone's line cannot be copied, the files stay in the old zone with a larger burst. That is called headroom.

// MostBurst is enough for the children of a large sitemap index.
const MostBurst = 100

// A zoneCopy is the copy of one zone for one kind of crawler file. The servers of one file share it.
type zoneCopy struct {
	zone *model.Zone
	kind string // see group.kind
	file *conf.File
}

// newZones are the lines that declare the copies of one zone.
type newZones struct {
	old   *conf.Directive
	lines []string
}

// limitLine returns the limit that takes the place of one of the site's, and declares its zone.
func (d *counting) limitLine(r *round, limit *model.Limit, kind string, zones *[]*newZones) string {
	zone := limit.Zone
	if zone.At == nil || !d.canCopy(zone.At) && d.site.left == nil { // a person can put a copy beside the old zone
		d.usesHeadroom = true
		return headroomLine(r.config, limit, kind)
	}
	key := zoneCopy{zone, kind, d.site.Server.Block.File}
	if r.zones[key] == "" {
		r.zones[key] = d.declare(r, key, zones)
	}
	if zone.Kind == sim.Requests {
		return fmt.Sprintf("limit_req zone=%s burst=%d nodelay;", r.zones[key], burstFor(limit))
	}
	connections := strconv.Itoa(limit.Capacity)
	if len(limit.At.Args) == 2 && d.canCopy(limit.At) {
		connections = limit.At.Raw(limit.At.Args[1])
	} else if limit.Templated {
		connections = strconv.Itoa(crawl.EnoughBurst)
	}
	return fmt.Sprintf("limit_conn %s %s;", r.zones[key], connections)
}

func burstFor(limit *model.Limit) int {
	if limit.At.Filled { // a value that was given for a placeholder is not written into the template
		return crawl.EnoughBurst
	}
	return min(max(limit.Burst(), crawl.EnoughBurst), MostBurst)
}

// canCopy reports whether a line would mean the same in the server's file. A placeholder may have no value there.
func (d *counting) canCopy(original *conf.Directive) bool {
	if original == nil {
		return false
	}
	isTemplated := original.Filled || slices.ContainsFunc(original.Args, func(w conf.Word) bool { return model.HasPlaceholder(w.Text) })
	return !isTemplated || original.File == d.site.Server.Block.File && isPlain(original)
}

// declare adds the line for a zone's copy, and returns its name. The name does not start with the old one, which a panel
// looks for. It has the site's name unless the old zone is in the same file, since no two files may declare one zone.
func (d *counting) declare(r *round, key zoneCopy, zones *[]*newZones) string {
	old := key.zone.At
	i := slices.IndexFunc(old.Args, func(w conf.Word) bool { return strings.HasPrefix(w.Text, "zone=") })
	oldName, _, _ := strings.Cut(strings.TrimPrefix(strings.Trim(old.Raw(old.Args[i]), `"'`), "zone="), ":")
	if !model.HasPlaceholder(oldName) {
		oldName = asName(oldName)
	}
	name := "cb_" + key.kind + "_" + strings.TrimPrefix(oldName, "cb_")
	if old.File != key.file && d.site.CatchAll {
		name += "_" + asName(strings.TrimSuffix(filepath.Base(key.file.Path), ".conf"))
	} else if old.File != key.file {
		name += "_" + asName(d.site.Name)
	}
	isEarlierCopy := func(zone *model.Zone) bool {
		isAlike := func(a, b conf.Word) bool { return a.Text == b.Text || strings.HasPrefix(a.Text, "zone="+name+":") }
		return zone.Name == name && zone.At != nil && zone.At.File == key.file && slices.EqualFunc(zone.At.Args, old.Args, isAlike)
	}
	if slices.ContainsFunc(r.config.Zones, isEarlierCopy) {
		return name
	}
	name = freshName(name, r.isZone)

	words := []string{old.Name()}
	for _, arg := range old.Args {
		words = append(words, old.File.Unescape(old.Raw(arg)))
	}
	words[1+i] = "zone=" + name + ":1m"
	at := slices.IndexFunc(*zones, func(z *newZones) bool { return z.old == old })
	if at < 0 {
		at = len(*zones)
		*zones = append(*zones, &newZones{old: old})
	}
	z := (*zones)[at]
	if r.zones[zoneCopy{key.zone, "robots", key.file}]+r.zones[zoneCopy{key.zone, "files", key.file}] == "" {
		z.lines = append(z.lines, "# Budgets for robots.txt and sitemaps, with the key of zone "+oldName+".")
	}
	z.lines = append(z.lines, strings.Join(words, " ")+";")
	return name
}

func (r *round) isZone(name string) bool {
	for _, given := range r.zones {
		if given == name {
			return true
		}
	}
	return slices.ContainsFunc(r.config.Zones, func(zone *model.Zone) bool { return zone.Name == name })
}

// headroomLine is for a zone whose key and rate cannot be copied. The file is counted in that same zone, with a burst
// beyond what pages can fill. robots.txt gets more than the other files, so they cannot fill its part either.
func headroomLine(config *model.Config, limit *model.Limit, kind string) string {
	most := 0
	for scope := range config.HTTP.All() {
		for other := range scope.Limits() {
			if other.Zone == limit.Zone && !scope.CountsFirst() {
				most = max(most, other.Capacity)
			}
		}
	}
	most += crawl.EnoughBurst
	if kind == "robots" {
		most += crawl.EnoughBurst
	}
	if limit.Zone.Kind == sim.Connections { // the quotes keep a panel from taking this line for its own
		return fmt.Sprintf("limit_conn %s %d;", quote(limit.Zone.Name), most)
	}
	return fmt.Sprintf("limit_req %s burst=%d nodelay;", quoteIfNeeded("zone="+limit.Zone.Name), most-1)
}
