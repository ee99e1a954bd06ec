package conf

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

// maxExpanded bounds the directives once includes are repeated in place,
// since a few small files can include each other into billions.
const maxExpanded = 10_000_000

// A Config is a configuration with its includes resolved.
type Config struct {
	Name    string  // what was read, as shown to the user
	Roots   []*File // the files that no include led to
	Files   []*File
	Dir     string   // where relative paths start
	Globs   []string // the include patterns, as absolute paths on this machine
	Notices []string // choices made while reading, for the user to confirm

	dump      map[string]string // the files of an "nginx -T" dump, by path
	bundle    *bundle           // the files, if they lie inside a YAML file
	yaml      string            // the text of that file
	foreign   bool              // absolute paths in it belong to another machine
	stream    string            // the text, if it cannot be read again
	mains     []string          // in a folder, the files with an http block
	options   Options
	notConfig map[string]*Foreign // the files that were tried and are no config, by real path
	skipped   []Skipped           // those of them that would have been roots

	mappingsOnce sync.Once
	allMappings  []source.Mapping
}

// Options adjust how a configuration is read.
type Options struct {
	Mappings   []source.Mapping
	FileSystem source.FileSystem // nil means the disk
	Vars       Vars              // fill in a template's placeholders, and settle its conditions
	// Partial says that the FileSystem has only the files that a user picked, so an absent folder is never taken to be empty.
	Partial bool
	// Skip is true for the files of a folder that belong to another server. It may be nil.
	Skip func(path string) bool

	edited  map[string]string // texts that replace the files of these paths
	chooser *chooser          // settles the other conditions

	listing *listing // the folder, once it has been read
	main    string   // the main file to read in it, if not the first
	extra   []string // files of it to read although nothing includes them

	bundle int // which of those in a YAML file to read
}

func (o Options) fileSystem() source.FileSystem {
	return source.Options{FileSystem: o.FileSystem}.Files()
}

// Load reads a main file, a site file, a snippet, a folder or a saved
// "nginx -T" dump.
func Load(path string, options Options) (*Config, error) {
	info, err := options.fileSystem().Stat(path)
	if err != nil {
		return nil, errtext.Errorf("cannot read %s: %w", path, source.WithoutPath(err))
	}
	if info.IsDir() {
		return newLoader(path, options).folder()
	}
	text, err := readFile(options.fileSystem(), path, source.MaxBytes)
	if err != nil {
		return nil, errtext.Errorf("cannot read %s: %w", path, source.WithoutPath(err))
	}
	return loadText(path, text, info.Mode().IsRegular(), options)
}

// Read is Load for a stream, such as standard input.
func Read(name string, r io.Reader, options Options) (*Config, error) {
	text, err := readAtMost(r, source.MaxBytes)
	if err != nil {
		return nil, errtext.Errorf("cannot read %s: %w", name, source.WithoutPath(err))
	}
	return loadText(name, text, false, options)
}

// WithEdits reads the configuration again as if the files, by File.Path, held
// the given texts.
func (c *Config) WithEdits(texts map[string]string) (*Config, error) {
	return c.reload(c.optionsWith(texts))
}

func (c *Config) optionsWith(texts map[string]string) Options {
	options := c.options
	options.edited = make(map[string]string, len(c.Files))
	maps.Copy(options.edited, c.options.edited) // other main files of a folder may read these
	for _, f := range c.Files {
		options.edited[f.Path] = f.Text
	}
	maps.Copy(options.edited, texts)
	return options
}

func (c *Config) reload(options Options) (*Config, error) {
	if c.stream == "" {
		return Load(c.Name, options)
	}
	return loadText(c.Name, c.stream, false, options)
}

func loadText(name, text string, onDisk bool, options Options) (*Config, error) {
	if strings.TrimSpace(strings.TrimPrefix(text, bom)) == "" {
		return nil, errtext.Errorf("%s is empty", name)
	}
	l := newLoader(name, options)
	if bundles := findBundles(name, text); len(bundles) > 0 {
		l.stream = text
		return l.loadBundle(bundles[options.bundle], text)
	}
	if err := refuseYAML(name, text); err != nil && !dumpHeading.MatchString(text) {
		return nil, err
	}
	main := name
	if first, files := splitDump(text); files != nil {
		l.dump = files
		l.stream = text
		main = first
		text = files[first]
		onDisk = false
		local, err := readFile(l.FileSystem(), main, source.MaxBytes)
		l.foreign = err != nil || strings.TrimSpace(local) != strings.TrimSpace(text)
	} else if !onDisk {
		l.stream = text
	}
	l.Dir = filepath.Dir(main)
	f, err := l.parse(main, text, onDisk)
	if err != nil {
		return nil, err
	}
	l.fragment = !definesHTTP(f)
	if err := l.addRoot(f); err != nil {
		return nil, err
	}
	return l.finish(), nil
}

func (l *loader) finish() *Config {
	l.presumeEmpty()
	l.noteUnusedVars()
	return l.Config
}

func definesHTTP(f *File) bool { return Holds(Expand(f.Directives), "http", "events") }

type loader struct {
	*Config
	byKey    map[string]*File
	extents  map[*File]extent
	chain    []*File // the includes being followed, to find a cycle
	bytes    int
	fragment bool     // the main file is not among the files
	spare    []string // in a folder, the files that may stand in for a missing include
}

// An extent measures a block with its includes expanded.
type extent struct{ directives, depth int }

func newLoader(name string, options Options) *loader {
	return &loader{
		Config:  &Config{Name: name, options: options, notConfig: map[string]*Foreign{}},
		byKey:   map[string]*File{},
		extents: map[*File]extent{},
	}
}

func (l *loader) notice(text string) {
	if !slices.Contains(l.Notices, text) {
		l.Notices = append(l.Notices, text)
	}
}

func (l *loader) addRoot(f *File) error {
	l.Roots = append(l.Roots, f)
	_, err := l.follow(f, 0)
	return err
}

func (l *loader) parse(path, text string, onDisk bool) (*File, error) {
	l.bytes += len(text)
	if l.bytes > source.MaxBytes {
		return nil, errtext.Errorf("cannot read %s: %w", path, source.ErrTooLarge)
	}
	edited, wasRead := l.options.edited[path]
	if wasRead {
		text = edited
	}
	f, failure := parseRendered(path, text, l.options.Vars, l.options.chooser)
	if failure != nil {
		err := diagnose(path, text, failure)
		// A file that an edit or a template's branch has broken must not drop out of sight.
		if foreign := (*Foreign)(nil); errors.As(err, &foreign) && !wasRead {
			l.notConfig[l.resolve(path)] = foreign
		}
		return nil, err
	}
	l.byKey[path] = f
	if onDisk {
		f.Real = l.resolve(path)
		l.byKey[f.Real] = f
	}
	l.Files = append(l.Files, f)
	return f, nil
}

// open returns the file at a path, which is the same File under each of its names.
func (l *loader) open(path string) (*File, error) {
	if f := l.byKey[path]; f != nil {
		return f, nil
	}
	if e := l.bundle.find(func(e *entry) bool { return e.key() == path }); e != nil {
		return l.openEntry(e)
	}
	if foreign := l.foreignAt(path); foreign != nil {
		return nil, foreign
	}
	if l.dump != nil {
		return l.parse(path, l.dump[path], false)
	}
	if f := l.byKey[l.resolve(path)]; f != nil {
		l.byKey[path] = f
		return f, nil
	}
	if info, err := l.FileSystem().Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: source.ErrNotRegular}
	}
	text, err := readFile(l.FileSystem(), path, source.MaxBytes-l.bytes)
	if errors.Is(err, source.ErrTooLarge) {
		return nil, errtext.Errorf("cannot read %s: %w", path, err)
	} else if err != nil {
		return nil, err
	}
	return l.parse(path, text, true)
}

// follow resolves the includes of a file that starts at the given depth.
func (l *loader) follow(f *File, depth int) (extent, error) {
	if e, done := l.extents[f]; done {
		return e, nil
	}
	l.chain = append(l.chain, f)
	e, err := l.followBlock(f.Directives, depth)
	l.chain = l.chain[:len(l.chain)-1]
	l.extents[f] = e
	return e, err
}

func (l *loader) followBlock(block []*Directive, depth int) (total extent, err error) {
	for _, d := range block {
		var inner extent
		switch {
		case depth > source.MaxDepth:
			inner.depth = 1
		case d.HasBlock:
			inner, err = l.followBlock(d.Block, depth+1)
			inner.depth++
		case d.Name() == "include" && len(d.Args) > 0:
			var paths []string
			paths, d.Unread = l.locate(d)
			inner, err = l.include(d, paths, depth+1)
			inner.depth++
		case strings.HasPrefix(d.Text, "{"), strings.HasPrefix(d.Text, "<%"):
			if partial := l.findPartial(d); partial != "" {
				inner, err = l.include(d, []string{partial}, depth+1)
				inner.depth++
			}
		}
		total = extent{total.directives + inner.directives + 1, max(total.depth, inner.depth)}
		switch {
		case err != nil:
			return total, err
		case depth+inner.depth > source.MaxDepth:
			return total, d.File.errorAt(d.Start, "blocks and includes are nested more than %d deep", source.MaxDepth)
		case total.directives > maxExpanded:
			return total, d.File.errorAt(d.Start, "the includes expand to more than %d directives", maxExpanded)
		}
	}
	return total, nil
}

func (l *loader) include(d *Directive, paths []string, depth int) (total extent, err error) {
	for _, path := range paths {
		f, err := l.open(path)
		if unread := l.whyUnread(path, err); unread != nil {
			if d.Unread != nil { // a glob has room for one
				l.notice(d.Unread.Reason())
			}
			d.Unread = unread
			continue
		} else if err != nil {
			return total, err
		}
		if i := slices.Index(l.chain, f); i >= 0 {
			var names []string
			for _, link := range l.chain[i:] {
				names = append(names, link.Path)
			}
			return total, d.File.errorAt(d.Start, "include cycle: %s -> %s", strings.Join(names, " -> "), f.Path)
		}
		f.Conditional = f.Conditional || d.Conditional || d.File.Conditional
		e, err := l.follow(f, depth)
		if err != nil {
			return total, err
		}
		d.Included = append(d.Included, f)
		total = extent{total.directives + e.directives, max(total.depth, e.depth)}
	}
	return total, nil
}

// whyUnread returns nil unless a file failed to open in a way that leaves the rest of the config readable.
func (l *loader) whyUnread(path string, err error) *Unread {
	if unreadable := (*fs.PathError)(nil); errors.As(err, &unreadable) {
		return &Unread{Cause: Unreadable, Path: path, Err: unreadable.Err}
	}
	if err != nil && l.foreignAt(path) != nil {
		return &Unread{Cause: NotConfig, Path: path, Foreign: l.foreignAt(path)}
	}
	return nil
}

func (l *loader) foreignAt(path string) *Foreign { return l.notConfig[l.resolve(path)] }

func readFile(files source.FileSystem, path string, limit int) (string, error) {
	f, err := files.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil && info.Size() > int64(limit) {
		return "", source.ErrTooLarge
	}
	return readAtMost(f, limit)
}

func readAtMost(r io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return "", source.ErrTooLarge
	}
	return string(data), err
}
