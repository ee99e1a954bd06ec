package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

// A FileSystem is where a configuration and its document roots are read from.
// Unlike an fs.FS, it takes the operating system's paths, absolute or relative.
type FileSystem interface {
	Open(path string) (fs.File, error)
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	// Resolve makes a path absolute, and follows the symlinks in the part of it that exists.
	Resolve(path string) string
}

// Disk is this machine's FileSystem.
type Disk struct{}

// Open opens a file for reading.
func (Disk) Open(path string) (fs.File, error) { return os.Open(path) }

// Stat describes a file, following symlinks.
func (Disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// ReadDir lists a folder, sorted by name.
func (Disk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// Resolve is the function of that name.
func (Disk) Resolve(path string) string { return Resolve(path) }

// Resolve makes a path on the disk absolute, and follows the symlinks in the part of it that exists.
func Resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// InMemory returns a FileSystem that holds the given texts, by path. Relative paths start at its root.
func InMemory(texts map[string]string) FileSystem {
	m := memory{fstest.MapFS{}}
	for path, text := range texts {
		m.files[m.key(path)] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return m
}

type memory struct{ files fstest.MapFS }

// key turns a path into the form that an fs.FS takes.
func (m memory) key(path string) string { return filepath.ToSlash(filepath.Join(".", m.Resolve(path))) }

func (m memory) Open(path string) (fs.File, error) { return m.files.Open(m.key(path)) }

func (m memory) ReadDir(path string) ([]fs.DirEntry, error) { return m.files.ReadDir(m.key(path)) }

func (m memory) Resolve(path string) string { return filepath.Join("/", path) }

func (m memory) Stat(path string) (fs.FileInfo, error) {
	info, err := m.files.Stat(m.key(path))
	if err == nil && !info.IsDir() && strings.HasSuffix(path, "/") { // as on a disk, only a folder may be named so
		return nil, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	}
	return info, err
}

// IsInside reports whether a path is a folder or lies below it. It only compares the names.
func IsInside(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// MaxFolderEntries bounds the files of a folder that is searched for configs.
const MaxFolderEntries = 50_000

// Walk visits each file below a folder, and each file or folder that cannot be read. It leaves out hidden folders.
func Walk(files FileSystem, folder string, visit func(path string, err error) error) error {
	root, entries := filepath.Clean(folder), 0
	return fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
		path = filepath.FromSlash(path)
		entries++
		switch {
		case entries > MaxFolderEntries:
			return errtext.Errorf("%s holds more than %d files; name the config file itself", folder, MaxFolderEntries)
		case err != nil && path == root:
			return errtext.Errorf("cannot read %s: %w", folder, WithoutPath(err))
		case err != nil || !entry.IsDir():
			return visit(path, err)
		case path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return nil
	})
}

// WithoutPath strips the operation and path, which the caller words better.
func WithoutPath(err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}
