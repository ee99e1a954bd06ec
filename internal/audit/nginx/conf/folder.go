package conf

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

var (
	opensHTTP     = regexp.MustCompile(`(?m)^[^#\n]*\bhttp\s*\{`)
	httpLevelLine = regexp.MustCompile(`(?m)^[^#\n]*(?:\bserver\s*\{|\blimit_(?:req|conn)_zone\s|\b(?:map|geo)\s+["']?\$)`)
	opensServer   = regexp.MustCompile(`(?m)^[^#\n]*\bserver\s*\{`)
)

// NoConfig is the error for a folder in which no file has an http or a server block.
type NoConfig struct{ error }

// folder reads a folder. Its main file decides what is loaded. Without one, or
// where its sites are deployed under another name, the files that belong in an
// http block are read as if it included them.
func (l *loader) folder() (*Config, error) {
	if l.options.listing == nil {
		list, err := l.readFolder()
		if err != nil {
			return nil, err
		}
		l.options.listing = list
	}
	list := l.options.listing
	l.spare = list.configs
	l.Notices = slices.Clone(list.notices)
	l.mains = list.mainFiles()
	l.Dir = l.Name
	main := l.options.main
	for main == "" && len(l.mains) > 0 {
		f, err := l.openRoot(l.mains[0])
		if err != nil {
			return nil, err
		}
		if f == nil {
			l.mains = l.mains[1:]
			continue
		}
		main = l.mains[0]
		l.notice(message.Sprintf("The file %s was taken as the main config file.", main))
	}
	l.fragment = main == ""
	if main != "" {
		l.Dir = filepath.Dir(main)
		if err := l.addRootAt(main); err != nil {
			return nil, err
		}
	}
	mayBePart := l.options.main == "" && source.WithoutTemplateSuffix(filepath.Base(main)) != "nginx.conf"
	if mayBePart || l.lacksSites() {
		if err := l.adopt(list.texts); err != nil {
			return nil, err
		}
	}
	extra := l.options.extra
	if len(l.Roots) == 0 {
		extra = slices.DeleteFunc(slices.Clone(list.others), func(path string) bool { return !l.isSiteFile(path) })
	}
	for _, path := range extra {
		if l.reached(path) {
			continue
		}
		if err := l.addRootAt(path); err != nil {
			return nil, err
		}
	}
	for _, path := range list.others {
		if bundles := findBundles(path, list.texts[path]); len(l.Roots) == 0 && len(bundles) > 0 {
			return l.loadBundle(bundles[0], list.texts[path])
		}
	}
	if odd := slices.Concat(l.skipped, list.sealed); len(l.Roots) == 0 && len(odd) > 0 {
		return nil, &Foreign{odd[0]}
	}
	if len(l.Roots) == 0 {
		none := errtext.Errorf("found no nginx config in %s, and none of Apache, Caddy, HAProxy or Traefik", l.Name)
		return nil, &NoConfig{cmp.Or(list.yaml, none)}
	}
	return l.finish(), nil
}

// mainFiles returns the files with an http block, the likeliest first.
func (list *listing) mainFiles() []string {
	mains := slices.DeleteFunc(slices.Concat(list.configs, list.others), func(path string) bool {
		text := list.texts[path]
		if !strings.Contains(text, "http") || !opensHTTP.MatchString(text) {
			return true
		}
		if slices.Contains(list.configs, path) {
			return false
		}
		f, err := Parse(path, text)
		return err != nil || !definesHTTP(f) || refuseYAML(path, text) != nil
	})
	slices.SortStableFunc(mains, func(a, b string) int { return mainRank(a) - mainRank(b) })
	return mains
}

// mainRank puts nginx.conf before other names and old copies last, and then the file nearest the top first.
func mainRank(path string) int {
	rank := strings.Count(path, string(filepath.Separator))
	if filepath.Base(path) != "nginx.conf" {
		rank += source.MaxFolderEntries
	}
	if backupSuffix.MatchString(path) || otherSuffix.MatchString(path) {
		rank += source.MaxFolderEntries
	}
	return rank
}

// belongsToOtherMain reports whether a file lies under another main file's folder, and that is the nearer one.
func (l *loader) belongsToOtherMain(path string) bool {
	return slices.ContainsFunc(l.mains, func(main string) bool {
		dir := filepath.Dir(main)
		return source.IsInside(dir, path) && !source.IsInside(dir, l.Dir)
	})
}

// openRoot returns nil for a Foreign file, which Rest then names.
func (l *loader) openRoot(path string) (*File, error) {
	f, err := l.open(path)
	if err != nil && l.foreignAt(path) != nil && path != l.options.main {
		l.skipped = append(l.skipped, l.foreignAt(path).Skipped)
		return nil, nil
	}
	return f, err
}

func (l *loader) addRootAt(path string) error {
	f, err := l.openRoot(path)
	if f == nil {
		return err
	}
	return l.addRoot(f)
}

// lacksSites reports whether the http block includes a folder that is not here.
func (l *loader) lacksSites() bool {
	for d := range Expand(l.Roots[0].Directives) {
		if d.Name() != "http" {
			continue
		}
		for inner := range Expand(d.Block) {
			if inner.Unread != nil && source.IsGlob(inner.Arg(0)) {
				return true
			}
		}
	}
	return false
}

func (l *loader) adopt(texts map[string]string) error {
	hasMain := len(l.Roots) > 0
	for _, path := range l.unreached() {
		if l.reached(path) || l.belongsToOtherMain(path) || opensHTTP.MatchString(texts[path]) || !httpLevelLine.MatchString(texts[path]) {
			continue
		}
		if err := l.addRootAt(path); err != nil {
			return err
		}
	}
	l.dropIncludedRoots()
	if hasMain && len(l.Roots) > 1 {
		var names []string
		for _, f := range l.Roots[1:] {
			names = append(names, f.Path)
		}
		l.notice(message.Plural("%d file was read as if the http block included it: %s.",
			"%d files were read as if the http block included them: %s.", len(names), message.List(names)))
	}
	return nil
}

// dropIncludedRoots is needed because a file adopted early may turn out to be included by a later one.
func (l *loader) dropIncludedRoots() {
	included := map[*File]bool{}
	for _, root := range l.Roots {
		for d := range Walk(root.Directives) {
			for _, f := range d.Included {
				included[f] = true
			}
		}
	}
	l.Roots = slices.DeleteFunc(l.Roots, func(f *File) bool { return included[f] })
}

func (l *loader) reached(path string) bool {
	return l.byKey[l.resolve(path)] != nil || l.foreignAt(path) != nil
}

func (l *loader) unreached() []string { return slices.DeleteFunc(slices.Clone(l.spare), l.reached) }
