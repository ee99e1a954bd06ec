package source

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

const (
	// MaxBytes is the most configuration that is read, all files together.
	MaxBytes = 64 << 20
	// MaxDepth is the deepest nesting that is read, blocks and includes together.
	MaxDepth = 100
)

// Options say where and how files are read.
type Options struct {
	FileSystem FileSystem // nil means the disk
	Mappings   []Mapping
	// Vars fill in a template's placeholders, and stand for the server's environment. The environment of crawlbrake is never read.
	Vars map[string]string
	// Partial says that the FileSystem has only the files that a user picked, so an absent file is not known to be absent.
	Partial bool
}

// Files returns the FileSystem to read from.
func (o Options) Files() FileSystem {
	if o.FileSystem == nil {
		return Disk{}
	}
	return o.FileSystem
}

// A Mapping says that the absolute path From is found at To on this machine.
type Mapping struct{ From, To string }

// Map rewrites a path by the mapping with the longest From.
func Map(mappings []Mapping, path string) (mapped string, ok bool) {
	mapped, longest := path, -1
	for _, m := range mappings {
		if rest, under := CutFolder(path, m.From); under && len(m.From) > longest {
			mapped, longest = strings.TrimSuffix(m.To, "/")+rest, len(m.From)
		}
	}
	return mapped, longest >= 0
}

// CutFolder returns what follows folder in path, with its leading slash.
func CutFolder(path, folder string) (rest string, under bool) {
	rest, under = strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return rest, under && (rest == "" || rest[0] == '/')
}

// A Reader reads the files of one server's configs, and keeps them within MaxBytes and MaxDepth.
type Reader struct {
	Options
	byPath   map[string]*File
	bytes    int
	expanded int
	depth    int
	chain    []*File // the includes being followed, to find a cycle
}

// NewReader returns a Reader.
func NewReader(options Options) *Reader { return &Reader{Options: options, byPath: map[string]*File{}} }

// Open returns the file at a path on this machine, which is the same File under each of its names.
// The error is an *fs.PathError if the file is absent or cannot be read.
func (r *Reader) Open(path string) (*File, error) {
	resolved := r.Files().Resolve(path)
	if f := r.byPath[resolved]; f != nil {
		return f, nil
	}
	text, err := ReadStart(r.Files(), path, MaxBytes-r.bytes+1)
	if err != nil {
		return nil, err
	}
	r.bytes += len(text)
	if r.bytes > MaxBytes {
		return nil, errtext.Errorf("cannot read %s: %w", path, ErrTooLarge)
	}
	f := NewFile(path, text)
	f.Real = resolved
	r.byPath[resolved] = f
	return f, nil
}

// Place returns where a path in a config is on this machine. A copy of a config has the files of its usual folders in its own.
func (r *Reader) Place(path, folder string, usualFolders ...string) string {
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "/") {
		return filepath.Join(folder, path)
	}
	if mapped, ok := Map(r.Mappings, path); ok {
		return mapped
	}
	for _, usual := range usualFolders {
		if rest, isInside := CutFolder(path, usual); isInside && !IsInside(usual, r.Files().Resolve(folder)) {
			return filepath.Join(folder, rest)
		}
	}
	return path
}

// Add makes a text that is on no disk the file of a name.
func (r *Reader) Add(name, text string) *File {
	f := NewFile(name, text)
	r.byPath[r.Files().Resolve(name)] = f
	r.bytes += len(text)
	return f
}

// Nest reads a block one level deeper.
func (r *Reader) Nest(at Line, read func() error) error {
	if r.depth == MaxDepth {
		return at.Errorf("blocks and includes are nested more than %d deep", MaxDepth)
	}
	r.depth++
	defer func() { r.depth-- }()
	return read()
}

// Include reads a file in place of a line.
func (r *Reader) Include(at Line, f *File, read func() error) error {
	if i := slices.Index(r.chain, f); i >= 0 {
		var names []string
		for _, link := range r.chain[i:] {
			names = append(names, link.Path)
		}
		return at.Errorf("include cycle: %s -> %s", strings.Join(names, " -> "), f.Path)
	}
	if err := r.Expand(at, len(f.Text)); err != nil {
		return err
	}
	r.chain = append(r.chain, f)
	defer func() { r.chain = r.chain[:len(r.chain)-1] }()
	return r.Nest(at, read)
}

// Expand counts text that a line brings in, since a few small files, snippets or variables can repeat each other into billions.
func (r *Reader) Expand(at Line, bytes int) error {
	const leastBytes = 16 // even an empty file takes time
	r.expanded += max(bytes, leastBytes)
	if r.expanded > MaxBytes {
		return at.Errorf("the config expands to more than %d MiB", MaxBytes>>20)
	}
	return nil
}

// The errors of reading a file.
var (
	ErrTooLarge   = errtext.Errorf("more than %d MiB of configuration", MaxBytes>>20)
	ErrNotRegular = errtext.New("not a regular file")
)

// ReadStart returns the first bytes of a regular file. It does not open anything else, since a pipe could block for ever.
func ReadStart(files FileSystem, path string, maxBytes int) (string, error) {
	info, err := files.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	f, err := files.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, int64(maxBytes)))
	return string(data), err
}
