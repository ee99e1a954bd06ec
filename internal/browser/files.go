package browser

import (
	"bytes"
	"io/fs"
	"path"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// workingFolder holds the user's files. At the root, a folder named etc or www would pass for the whole server's,
// and an include that it lacks for one that the server lacks.
const workingFolder = "/dropped"

// A File is one that the user gave. It is read only when it is needed, since a folder may hold a whole website.
type File struct {
	Path string // relative, with slashes
	Size int64
	// Picked is set for a file that the user gave on its own, and not as part of a folder.
	Picked bool
	Read   func() ([]byte, error)
}

// fileSystem is a source.FileSystem of Files.
type fileSystem struct {
	names source.FileSystem // has the folders, and an empty file for each File
	files map[string]File
}

func newFileSystem(files []File) fileSystem {
	s := fileSystem{files: map[string]File{}}
	empty := map[string]string{}
	for _, f := range files {
		s.files[s.Resolve(f.Path)] = f
		empty[s.Resolve(f.Path)] = ""
	}
	s.names = source.InMemory(empty)
	return s
}

// absolute keeps a final slash, which only a folder may have.
func absolute(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return workingFolder + "/" + name
}

func (s fileSystem) Resolve(name string) string { return path.Clean(absolute(name)) }

func (s fileSystem) ReadDir(name string) ([]fs.DirEntry, error) {
	return s.names.ReadDir(absolute(name))
}

func (s fileSystem) Stat(name string) (fs.FileInfo, error) {
	info, err := s.names.Stat(absolute(name))
	if err != nil {
		return nil, err
	}
	return sizedInfo{info, s.files[s.Resolve(name)].Size}, nil
}

func (s fileSystem) Open(name string) (fs.File, error) {
	info, err := s.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return s.names.Open(absolute(name))
	}
	return &openFile{info: info, file: s.files[s.Resolve(name)]}, nil
}

type sizedInfo struct {
	fs.FileInfo
	size int64
}

func (i sizedInfo) Size() int64 { return i.size }

type openFile struct {
	info    fs.FileInfo
	file    File
	content *bytes.Reader
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f *openFile) Close() error { return nil }

func (f *openFile) Read(p []byte) (int, error) {
	if f.content == nil {
		data, err := f.file.Read()
		if err != nil {
			return 0, &fs.PathError{Op: "read", Path: f.file.Path, Err: err}
		}
		f.content = bytes.NewReader(data)
	}
	return f.content.Read(p)
}
