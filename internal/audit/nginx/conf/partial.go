package conf

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// templateOf returns the template that lies where a missing file would, or "".
func (l *loader) templateOf(path string) string {
	suffixes := source.TemplateSuffixes
	// Beside nginx.conf.xyz, the file site.conf.xyz gives site.conf, whatever that suffix stands for.
	if _, own, ok := strings.Cut(filepath.Base(l.Roots[0].Path), ".conf."); ok {
		suffixes = append([]string{"." + own}, suffixes...)
	}
	for _, suffix := range suffixes {
		if l.isRegular(path + suffix) {
			return path + suffix
		}
	}
	return ""
}

// templatesOf returns the templates of the files that a glob would match, unless such a file is there too.
func (l *loader) templatesOf(g source.Glob, matches []string) (templates []string) {
	for _, path := range (source.Glob{Folder: g.Folder, Wild: g.Wild + ".*"}).Files(l.FileSystem()) {
		made := source.WithoutTemplateSuffix(path)
		if made != path && !slices.Contains(matches, made) && !slices.Contains(matches, path) {
			templates = append(templates, path)
		}
	}
	return templates
}

// standIn finds what to read for a missing include: its template, or the one file of the folder that has its name.
func (l *loader) standIn(name, path string) string {
	found := l.templateOf(path)
	if found == "" {
		found = l.namesake(name)
	}
	if found == "" || slices.Contains(l.chain, l.byKey[found]) {
		return ""
	}
	l.notice(message.Sprintf("The file %s was read in place of %s.", found, name))
	return found
}

func (l *loader) namesake(name string) string {
	var found []string
	includer := filepath.Base(l.chain[len(l.chain)-1].Path)
	for _, path := range l.spare {
		base := filepath.Base(path)
		// Panels name a site's rewrite file after the site's own file. Neither that file nor a copy of it is meant.
		if base == includer && opensServer.MatchString(l.options.listing.texts[path]) {
			continue
		}
		if base == filepath.Base(name) || source.WithoutTemplateSuffix(base) == filepath.Base(name) {
			found = append(found, path)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// partialTag matches the ways in which Jinja, Ansible, ERB, Puppet, Go and mustache put one template into another.
var partialTag = regexp.MustCompile(`^(?:\{\{>\s*([\w./-]+)\s*\}\}$|(?:\{%|\{\{|<%=)[-+]?\s*` +
	`(?:include|template|render|scope\.function_template|lookup\(\s*["'](?:template|file)["']\s*,)` +
	`[\s(\[]*(?:partial:\s*)?["']([^"']+)["'][^~+"']*$)`)

// findPartial makes an include of a tag that brings in another template, if that is here. It returns the template's path.
func (l *loader) findPartial(d *Directive) string {
	if len(d.Args) > 0 || l.dump != nil {
		return ""
	}
	m := partialTag.FindStringSubmatch(d.Text)
	if m == nil {
		return ""
	}
	name := m[1] + m[2]
	path := l.namesake(name)
	for _, up := range []string{"../..", "..", "."} { // the nearest wins
		candidate := filepath.Join(filepath.Dir(d.File.Path), up, name)
		if l.isRegular(candidate) {
			path = candidate
		} else if template := l.templateOf(candidate); template != "" {
			path = template
		}
	}
	if path == "" || slices.Contains(l.chain, l.byKey[path]) {
		return ""
	}
	if _, err := l.open(path); err != nil {
		return "" // it need not be whole directives, so it stays a placeholder
	}
	d.Text = "include"
	d.Args = []Word{{Text: name, Start: d.End, End: d.End}}
	return path
}
