package model

import (
	"cmp"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A fileStage is the modules that answer from files: try_files, index, autoindex and static.
type fileStage struct{ *fileFinder }

// tryFiles applies the scope's try_files. If that finds a file, it leaves the new URI in s.uri and s.uriIsFile.
func (s *fileStage) tryFiles() outcome {
	try := s.scope.tryFiles
	alias := s.scope.root.aliasOf
	if alias != nil && s.brokeOut {
		return s.brokenAlias()
	}
	base := ""
	if alias != nil && alias.Kind != Regex {
		base = s.uri.text[:min(len(alias.Text), len(s.uri.text))]
	}
	// Under an alias, a name made from $uri has the location's prefix taken off.
	nameOf := func(t *complexValue) value {
		name := s.vars.eval(t, try.at)
		if strings.Contains(t.text, "$") {
			name.text = strings.TrimPrefix(name.text, base)
		}
		return name
	}
	for _, file := range try.files {
		name, wantsFolder := nameOf(file), strings.HasSuffix(file.text, "/")
		if wantsFolder {
			name.text = strings.TrimSuffix(name.text, "/")
		}
		path, mode := s.underRoot(name, wantsFolder)
		if mode == absent || mode == forbiddenLink || mode.IsDir() != wantsFolder {
			continue
		}
		s.note(try.at, func() string { return message.Sprintf("try_files finds %s.", path) })
		if alias == nil || alias.Kind != Regex || !wantsFolder {
			s.uri = name
			s.uriIsFile = alias != nil && alias.Kind == Regex
			s.uri.text = base + name.text
		}
		return outcome{}
	}
	if code, ok := strings.CutPrefix(try.fallback.text, "="); ok {
		status, _ := strconv.Atoi(code)
		s.note(try.at, func() string { return message.Sprintf("try_files finds no file, so the status is %s.", code) })
		return fails(status, try.at)
	}
	target := nameOf(try.fallback)
	s.note(try.at, func() string {
		return message.Sprintf("try_files finds no file, so the request goes on to %s.", target.text)
	})
	return jumps(target, try.at)
}

func (s *fileStage) brokenAlias() outcome {
	s.note(s.scope.root.at, message.New("alias cannot follow a rewrite with break, so the status is 500."))
	return fails(http.StatusInternalServerError, s.scope.root.at)
}

// serve answers a request that no handler takes.
func (s *fileStage) serve() outcome {
	switch {
	case !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodPost}, s.method):
		return fails(http.StatusMethodNotAllowed, nil)
	case s.scope.root.aliasOf != nil && s.brokeOut:
		return s.brokenAlias()
	case strings.HasSuffix(s.uri.text, "/"):
		return s.folder()
	}
	at := s.scope.root.at
	path, mode := s.underRoot(s.belowRoot(), false)
	switch {
	case mode == forbiddenLink:
		return s.refuseLink(path)
	case mode == absent && s.hasCompressedCopy(path):
		s.note(at, func() string { return message.Sprintf("nginx sends the compressed copy of %s.", path) })
		return sends(http.StatusOK, sim.File, path)
	case mode == absent:
		s.note(at, func() string { return message.Sprintf("The file %s does not exist.", path) })
		return fails(http.StatusNotFound, at)
	case mode.IsDir():
		s.note(at, func() string {
			return message.Sprintf("%s is a folder, so nginx adds the missing slash with a 301 redirect.", path)
		})
		return addsSlash(at)
	case s.method == http.MethodPost:
		return fails(http.StatusMethodNotAllowed, at)
	default:
		s.note(at, func() string { return message.Sprintf("nginx sends the file %s.", path) })
		return sends(http.StatusOK, sim.File, path)
	}
}

func (s *fileStage) folder() outcome {
	chosen := s.randomIndex()
	if chosen != "" {
		return jumps(value{text: s.withArgs(s.uri.text + chosen)}, s.scope.randomIndex)
	}
	at, folder := s.scope.indexAt, s.belowRoot()
	for _, file := range s.scope.index.Items {
		name := s.vars.eval(file, at)
		if !strings.HasPrefix(name.text, "/") {
			inFolder := name
			inFolder.text = folder.text + name.text
			path, mode := s.underRoot(inFolder, false)
			if mode == forbiddenLink {
				return s.refuseLink(path)
			}
			if mode == absent {
				path, mode := s.underRoot(folder, true)
				if !mode.IsDir() {
					s.note(s.scope.root.at, func() string { return message.Sprintf("The folder %s does not exist.", path) })
					return fails(http.StatusNotFound, s.scope.root.at)
				}
				continue
			}
			name.text = s.uri.text + name.text
		}
		s.note(at, func() string { return message.Sprintf("index sends the request on to %s.", name.text) })
		name.text = s.withArgs(name.text)
		return jumps(name, at)
	}
	if s.scope.autoindex && s.method != http.MethodPost {
		s.note(s.scope.Block, message.New("autoindex lists the folder."))
		return sends(http.StatusOK, sim.Text, "")
	}
	s.note(at, message.New("The folder has no index file, so the status is 403."))
	return fails(http.StatusForbidden, at)
}

// hasCompressedCopy reports whether gzip_static or brotli_static has a file to send for a path that is itself absent.
func (s *fileStage) hasCompressedCopy(file string) bool {
	if _, isOnThisMachine := s.session.files[file]; !isOnThisMachine || s.method == http.MethodPost {
		return false
	}
	sends := func(setting, encoding, suffix string) bool {
		applies := setting == "always" || setting == "on" && strings.Contains(s.request.header("accept_encoding"), encoding)
		return applies && s.session.stat(file+suffix).IsRegular()
	}
	return sends(s.scope.gzipStatic, "gzip", ".gz") || sends(s.scope.brotliStatic, "br", ".br")
}

// randomIndex returns the name of a file that random_index may choose for the URI, or "" if there is none.
func (s *fileStage) randomIndex() string {
	at := s.scope.randomIndex
	if at == nil {
		return ""
	}
	folder, mode := s.underRoot(s.belowRoot(), true)
	if !mode.IsDir() {
		return ""
	}
	entries, err := s.session.config.Source.FileSystem().ReadDir(folder)
	if _, isOnThisMachine := s.session.files[folder]; err != nil || !isOnThisMachine {
		s.doubt = s.session.problem(at, randomFile, folder)
		return ""
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".") || !s.session.stat(path.Join(folder, entry.Name())).IsRegular()
	})
	if len(entries) == 0 {
		return ""
	}
	// Files of one type are taken to be served alike.
	first := entries[0].Name()
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return path.Ext(entry.Name()) != path.Ext(first) }) {
		s.doubt = cmp.Or(s.doubt, s.session.problem(at, randomFile, folder))
	}
	s.note(at, func() string { return message.Sprintf("random_index chooses a file of the folder, such as %s.", first) })
	return first
}

// goesToPassenger reports whether Passenger takes the request, which it does unless the root has a file for it.
func (s *fileStage) goesToPassenger() bool {
	if s.scope.passenger == nil {
		return false
	}
	name := s.belowRoot()
	if strings.HasSuffix(name.text, "/") {
		name.text += "index.html"
	}
	_, mode := s.underRoot(name, false)
	return !mode.IsRegular()
}
