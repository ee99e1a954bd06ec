package conf

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A bundle is the files that one nginx gets from a YAML file: the keys of one ConfigMap, or the configs of one Compose service.
type bundle struct {
	path  string // of the YAML file
	main  *entry // nil if no entry has an http block
	files []*entry
}

// An entry is one file of a bundle.
type entry struct {
	name string
	line int    // of its key
	text string // its lines as the YAML file has them, with their indentation
}

// IsInYAML reports whether the config lies inside a YAML file, which an edit by offsets would damage.
func (c *Config) IsInYAML() bool { return c.bundle != nil }

// A manifest is what is read of one YAML document.
type manifest struct {
	Kind     string
	Data     map[string]yaml.Node
	Configs  map[string]struct{ Content yaml.Node }
	Services map[string]struct{ Configs []yaml.Node }
}

// findBundles returns nothing unless it can read all nginx config in the ConfigMaps or the Compose configs of a YAML file.
func findBundles(path, text string) (bundles []bundle) {
	if refuseYAML(path, text) == nil {
		return nil
	}
	lines := strings.SplitAfter(text, "\n")
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document manifest
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return bundles
		} else if err != nil {
			return nil
		}
		for _, values := range document.groups() {
			files, ok := entriesOf(values, lines)
			if !ok {
				return nil
			}
			bundles = append(bundles, bundlesOf(path, files)...)
		}
	}
}

// groups returns the values that are mounted together, by their file names.
func (m manifest) groups() (groups []map[string]yaml.Node) {
	if m.Kind == "ConfigMap" {
		return append(groups, m.Data)
	}
	unmounted := maps.Clone(m.Configs)
	for _, service := range slices.Sorted(maps.Keys(m.Services)) {
		group := map[string]yaml.Node{}
		for _, node := range m.Services[service].Configs {
			mount := struct{ Source, Target string }{Source: node.Value}
			_ = node.Decode(&mount) // the short form is the name alone
			group[cmp.Or(mount.Target, mount.Source)] = m.Configs[mount.Source].Content
			delete(unmounted, mount.Source)
		}
		groups = append(groups, group)
	}
	for _, name := range slices.Sorted(maps.Keys(unmounted)) {
		groups = append(groups, map[string]yaml.Node{name: unmounted[name].Content})
	}
	return groups
}

// entriesOf fails if some nginx config is not written line by line, as after "|". Its lines then have no numbers of their own.
func entriesOf(values map[string]yaml.Node, lines []string) (files []*entry, ok bool) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		node := cmp.Or(values[name].Alias, new(values[name]))
		if node.Value == "" || proseSuffix.MatchString(name) || otherSuffix.MatchString(name) && !holdsLimit(node.Value) {
			continue
		}
		start := min(node.Line, len(lines))
		end := min(start+1+strings.Count(strings.TrimRight(node.Value, "\n"), "\n"), len(lines))
		text := strings.Join(lines[start:end], "")
		switch {
		case slices.Equal(strings.Fields(text), strings.Fields(node.Value)):
			files = append(files, &entry{filepath.Base(name), start, text})
		case isNginxText(node.Value):
			return nil, false
		}
	}
	return files, true
}

func isNginxText(text string) bool {
	return opensHTTP.MatchString(text) || httpLevelLine.MatchString(text) || holdsLimit(text)
}

// bundlesOf makes one bundle for each main file.
func bundlesOf(path string, files []*entry) (bundles []bundle) {
	isMain := func(e *entry) bool { return opensHTTP.MatchString(e.text) }
	others := slices.DeleteFunc(slices.Clone(files), isMain)
	for _, e := range files {
		if isMain(e) {
			bundles = append(bundles, bundle{path, e, others})
		}
	}
	if bundles == nil && slices.ContainsFunc(files, func(e *entry) bool { return isNginxText(e.text) }) {
		return []bundle{{path, nil, others}}
	}
	return bundles
}

// loadBundle reads a bundle as a folder is read: its main file, and then the files that belong in an http block.
func (l *loader) loadBundle(b bundle, text string) (*Config, error) {
	l.bundle = &b
	l.yaml = text
	l.Dir = filepath.Dir(b.path)
	l.fragment = b.main == nil
	l.foreign = true       // its paths are those of a container
	l.options.edited = nil // edits go by path, which the entries share
	candidates := slices.DeleteFunc(slices.Clone(b.files), func(e *entry) bool { return !httpLevelLine.MatchString(e.text) })
	if b.main != nil {
		candidates = slices.Insert(candidates, 0, b.main)
	}
	if len(candidates) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(b.files), func(e *entry) bool { return !holdsLimit(e.text) })
	}
	for _, e := range candidates {
		if l.byKey[e.key()] != nil {
			continue
		}
		f, err := l.openEntry(e)
		if err != nil {
			return nil, err
		}
		if err := l.addRoot(f); err != nil {
			return nil, err
		}
	}
	l.dropIncludedRoots()
	for _, e := range b.files {
		if l.byKey[e.key()] == nil && holdsLimit(e.text) {
			l.skipped = append(l.skipped, Skipped{Path: b.path, Line: e.line, Reason: sayNotIncluded(e.name)})
		}
	}
	return l.finish(), nil
}

// key is what the loader knows an entry by. No file has such a path.
func (e *entry) key() string { return fmt.Sprint("\x00", e.line) }

// find returns the entry for which a test holds, or nil. There need be no bundle.
func (b *bundle) find(holds func(*entry) bool) *entry {
	if b == nil {
		return nil
	}
	if i := slices.IndexFunc(b.files, holds); i >= 0 {
		return b.files[i]
	}
	return nil
}

// openEntry puts empty lines in place of the YAML above an entry, so that each directive has the YAML file's line and column.
func (l *loader) openEntry(e *entry) (*File, error) {
	f, err := l.parse(l.bundle.path, strings.Repeat("\n", e.line)+e.text, false)
	if err != nil {
		return nil, err
	}
	f.Entry = e.name
	l.byKey[e.key()] = f
	return f, nil
}

// addBundles reads further bundles of a YAML file. Each is a config of its own.
func (r *Rest) addBundles(c *Config, path, text string, from int) {
	bundles := findBundles(path, text)
	for i := from; i < len(bundles); i++ {
		options := Options{Mappings: c.options.Mappings, FileSystem: c.options.FileSystem, Vars: c.options.Vars, bundle: i}
		config, err := loadText(path, text, false, options)
		if err != nil {
			r.skip(path, text,
				message.Sprintf("The main config file %s was not checked, because it cannot be read (%s).", path, err.Error()))
			continue
		}
		r.Configs = append(r.Configs, config)
		r.Skipped = append(r.Skipped, config.skipped...)
	}
	if outside := blankOut(text, bundles); holdsLimit(outside) { // as in an Ingress, a Secret or a command
		r.skip(path, outside, message.Sprintf("The file %s holds a limit that was not checked, because it is not in a ConfigMap's data "+
			`or in Compose's configs. Give the config that nginx loads, as "nginx -T" prints it.`, path))
	}
}

// blankOut empties the lines of a YAML file that its bundles hold.
func blankOut(text string, bundles []bundle) string {
	lines := strings.Split(text, "\n")
	for _, b := range bundles {
		for _, e := range append(slices.Clip(b.files), b.main) {
			if e != nil {
				clear(lines[e.line : e.line+len(slices.Collect(strings.Lines(e.text)))])
			}
		}
	}
	return strings.Join(lines, "\n")
}

// HoldsBundle reports whether a YAML file has nginx config inside it.
func HoldsBundle(path, text string) bool { return len(findBundles(path, text)) > 0 }
