package conf

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// usualPlaces are where nginx and its distributions keep the main file. The
// panels come first, because a machine that runs one often has an unused
// system nginx too.
var usualPlaces = []string{
	"/www/server/nginx/conf/nginx.conf", // BaoTa, aaPanel
	panelDefaultMain,                    // 1Panel
	"/etc/nginx/nginx.conf",
	"/usr/local/nginx/conf/nginx.conf",
	"/usr/local/openresty/nginx/conf/nginx.conf",
	"/etc/openresty/nginx.conf",
	"/usr/local/tengine/conf/nginx.conf",
	"/etc/tengine/nginx.conf",
	"/usr/local/etc/nginx/nginx.conf",
	"/opt/homebrew/etc/nginx/nginx.conf",
}

// Discover returns the main files that exist in the usual places, likeliest
// first. It fails if there is none.
func Discover(mappings []source.Mapping) ([]string, error) {
	var found []string
	for _, place := range usualPlaces {
		if place == panelDefaultMain {
			place = panelMainFile(mappings)
		}
		path, _ := source.Map(mappings, place)
		if _, err := (source.Disk{}).Stat(path); err == nil {
			found = append(found, path)
		}
	}
	if len(found) == 0 {
		return nil, errtext.Errorf(`found no nginx config; name a file or a folder, or pipe in "nginx -T" and name "-". `+
			"Looked for:\n  %s",
			strings.Join(usualPlaces, "\n  "))
	}
	return found, nil
}

// mappings returns the user's mappings, then those of 1Panel.
func (c *Config) mappings() []source.Mapping {
	c.mappingsOnce.Do(func() { c.allMappings = slices.Concat(c.options.Mappings, c.panelMappings()) })
	return c.allMappings
}

func isUnder(path, folder string) bool {
	_, under := source.CutFolder(path, folder)
	return under
}

var stockRoots = []string{"/usr/share/nginx", "/var/www/html", "/usr/local/nginx/html", "/usr/local/openresty/nginx/html"}

// isInstalled reports whether the config lies where this machine's nginx keeps its own.
func (c *Config) isInstalled() bool {
	dir := c.resolve(c.Dir)
	return slices.ContainsFunc(usualPlaces, func(place string) bool { return isUnder(dir, c.resolve(filepath.Dir(place))) })
}

func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || len(path) > 2 && path[1] == ':'
}

// LocalRoot returns where a document root lies on this machine, and whether it
// is there to look at.
func (c *Config) LocalRoot(root string) (path string, present bool) {
	if path, ok := source.Map(c.mappings(), root); ok {
		return path, c.exists(path)
	}
	if isAbsolute(root) {
		// Any machine with nginx has the stock roots, whoever's config this is.
		isStock := slices.ContainsFunc(stockRoots, func(stock string) bool { return isUnder(root, stock) })
		return root, !c.foreign && (!isStock || c.isInstalled()) && c.exists(root)
	}
	dir, mapped := source.Map(c.mappings(), c.Dir)
	path = dir + "/" + root
	// An nginx built from source keeps conf/ and html/ side by side.
	if beside := filepath.Dir(dir) + "/" + root; filepath.Base(dir) == "conf" && !c.exists(path) && c.exists(beside) {
		path = beside
	}
	return path, (mapped || !c.foreign || c.dump == nil) && c.exists(path)
}

// locate returns the files that an include names, or why they cannot be found.
func (l *loader) locate(d *Directive) (paths []string, unread *Unread) {
	var words []string
	for _, arg := range d.Args {
		words = append(words, arg.Text)
	}
	name := strings.Join(words, " ")
	switch e := l.bundle.find(func(e *entry) bool { return e.name == filepath.Base(name) }); {
	case e != nil:
		return []string{e.key()}, nil
	case HasPlaceholder(name):
		// A placeholder for the folder leaves the file's own name to go by.
		pieces := SplitPlaceholders(name)
		if found := l.namesake(pieces[len(pieces)-1]); found != "" && !slices.Contains(l.chain, l.byKey[found]) {
			l.notice(message.Sprintf("The file %s was read in place of %s.", found, name))
			return []string{found}, nil
		}
		return nil, &Unread{Cause: Placeholder, Path: name}
	case l.dump != nil:
		return l.locateInDump(d.Arg(0))
	}
	name = d.Arg(0)
	path, certain := l.localPath(name)
	if !source.IsGlob(name) {
		if l.exists(path) {
			return []string{path}, nil
		}
		if standIn := l.standIn(name, path); standIn != "" {
			return []string{standIn}, nil
		}
		return nil, &Unread{Cause: FileNotFound, Path: name}
	}
	g := source.PlaceGlob(name, path)
	l.Globs = append(l.Globs, source.Glob{Folder: l.resolve(g.Folder), Wild: g.Wild}.Pattern())
	paths = g.Files(l.FileSystem())
	// Beside a real nginx's files, a template is not loaded.
	if l.Roots[0].IsTemplate() || len(paths) == 0 && !l.isInstalled() {
		for _, template := range l.templatesOf(g, paths) {
			l.notice(message.Sprintf("The file %s was read in place of %s.", template, source.WithoutTemplateSuffix(template)))
			paths = append(paths, template)
		}
		slices.Sort(paths)
	}
	if len(paths) > 0 {
		return paths, nil
	}
	if !l.exists(g.Folder) {
		if !certain || l.options.Partial {
			return nil, &Unread{Cause: FolderNotFound, Path: name}
		}
		l.notice(message.Sprintf("The include %s at %s matches no file.", name, d.Place()))
	}
	return nil, nil
}

func (l *loader) locateInDump(name string) (paths []string, unread *Unread) {
	pattern := filepath.Clean(name)
	if !isAbsolute(name) {
		pattern = filepath.Join(l.Dir, name)
	}
	if source.IsGlob(name) {
		return source.KeepMatches(pattern, slices.Collect(maps.Keys(l.dump))), nil
	}
	if _, ok := l.dump[pattern]; !ok {
		return nil, &Unread{Cause: NotInDump, Path: name}
	}
	return []string{pattern}, nil
}

// localPath places an include on this machine. It is certain if nginx would
// see the same there, so that an absent folder is truly absent.
//
// A config is often a copy, whose absolute paths lead nowhere, or into this machine's own nginx. A mapping decides first.
// Otherwise a path under one of nginx's usual folders is looked for in the copy. That is a guess, so the user gets a notice.
func (l *loader) localPath(name string) (path string, certain bool) {
	if path, ok := source.Map(l.mappings(), name); ok {
		// A mount that is not here, such as 1Panel's website folder in a copy, is not known to be empty.
		isAbsent := func(m source.Mapping) bool { return isUnder(path, m.To) && !l.exists(m.To) }
		return path, !slices.ContainsFunc(l.mappings(), isAbsent)
	}
	if !isAbsolute(name) {
		isStream := l.stream != "" // it comes without the folders that were beside it
		return l.relativePath(name), !l.fragment && l.spare == nil && !isStream
	}
	dir := l.resolve(l.Dir)
	for _, place := range usualPlaces {
		home := filepath.Dir(place)
		rest, under := source.CutFolder(name, home)
		if !under || isUnder(dir, l.resolve(home)) {
			continue
		}
		// This machine's own nginx says nothing about a copy of another's,
		// and must not be edited in its name.
		l.foreign = l.foreign || source.IsGlob(name)
		l.notice(message.Sprintf("The folder %s seems to be a copy of %s, so includes were read from the copy. Use --map to change this.",
			l.Dir, home))
		return l.relativePath(rest), false
	}
	// A config that lies in the same part of the tree is taken to be on its own machine.
	parts := strings.Split(name, "/")
	return name, isUnder(dir, strings.Join(parts[:min(3, len(parts))], "/"))
}

// relativePath starts at the configuration's folder. For a lone site file,
// that is a folder or two above the file.
func (l *loader) relativePath(name string) string {
	if l.fragment {
		for _, up := range []string{".", "..", "../.."} {
			path := filepath.Join(l.Dir, up, name)
			if l.exists(path) || source.IsGlob(name) && len(source.PlaceGlob(name, path).Files(l.FileSystem())) > 0 {
				return path
			}
		}
	}
	return filepath.Join(l.Dir, name)
}
