package model

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A fileFinder looks for files under a scope's root or alias. It works on a copy of the route.
type fileFinder struct {
	*inquiry
	routing
	vars *evaluator
}

func (e *evaluator) files() *fileFinder { return &fileFinder{e.inquiry, *e.route, e} }

// requestFilename returns $request_filename.
func (f *fileFinder) requestFilename() value {
	path, below := f.vars.eval(f.scope.root.path, f.scope.root.at), f.belowRoot()
	path.text += below.text
	path.from |= below.from
	if path.doubt == nil {
		path.doubt = below.doubt
	}
	return path
}

// underRoot looks for a name under the scope's root or alias.
func (f *fileFinder) underRoot(name value, wantsFolder bool) (path string, mode fs.FileMode) {
	folder := f.vars.eval(f.scope.root.path, f.scope.root.at)
	if f.scope.root.aliasOf != nil { // an alias may name a file, or part of a name
		i := strings.LastIndexByte(folder.text, '/')
		folder.text, name.text = folder.text[:max(i, 0)], "/"+folder.text[i+1:]+name.text
		if i < 0 {
			folder.text = "."
		}
	}
	return f.look(folder, name, fileQuery{wantsFolder: wantsFolder, requested: f.errorPage == nil, expected: f.session.ExpectFiles})
}

// inCondition looks for the file that an if tests.
func (f *fileFinder) inCondition(path value, at *conf.Directive) fs.FileMode {
	folder, name := f.vars.eval(f.scope.root.path, f.scope.root.at), path
	if rest, ok := strings.CutPrefix(path.text, folder.text); ok && f.scope.root.aliasOf == nil {
		name.text = rest
	} else {
		i := max(strings.LastIndexByte(path.text, '/'), 0)
		folder = value{text: path.text[:i]}
		name.text = path.text[i:]
	}
	// Any file but the requested one is a flag, such as for maintenance mode, and is normally absent.
	requested := strings.HasSuffix(path.text, f.uri.text) || len(f.uri.text) > 1 && strings.Contains(path.text, f.uri.text)
	_, mode := f.look(folder, name, fileQuery{at: at, requested: requested, expected: requested && f.session.ExpectFiles})
	return mode
}

type fileQuery struct {
	at          *conf.Directive
	wantsFolder bool
	requested   bool
	expected    bool
}

// look finds a name in a folder of the server. If that folder is not there to look at, it assumes the answer, and
// Explore tries both ways. With ExpectFiles, the root and an index file that is fallen back on are simply taken to exist.
func (f *fileFinder) look(folder, name value, how fileQuery) (path string, mode fs.FileMode) {
	f.consult(folder, nil)
	f.consult(name, nil)
	local := localRoot{path: folder.text}
	if folder.doubt == nil && name.doubt == nil {
		local = f.session.localRoot(cmp.Or(folder.text, "/"))
	}
	path = local.path + name.text
	isFolder := strings.HasSuffix(path, "/") || name.text == ""
	if f.world.ErrorPagesMissing && f.errorPage != nil && !isFolder {
		return path, absent
	}
	var doubt *sim.Problem
	if local.present {
		mode = f.session.stat(path)
		madeUp := f.request.MadeUp && mode == absent && how.requested && name.text == f.request.firstURI && !isFolder
		if f.scope.symlinks != nil && mode != absent && mode != unreadable {
			return path, f.applySymlinkRule(folder.text, local.path, name.text, mode)
		}
		if mode != unreadable && !madeUp {
			return path, mode
		}
		if mode == unreadable {
			doubt = f.session.problem(cmp.Or(f.scope.root.at, f.request.server.Block), folderForbidden, local.path)
		}
	} else {
		doubt = f.session.problem(cmp.Or(how.at, f.scope.root.at, f.request.server.Block), MissingFile, folder.text)
	}
	exists := sim.Assumption{Claim: sim.FileClaim(path), Holds: how.expected, Doubt: doubt, Requested: how.requested}
	switch {
	case how.wantsFolder && !isFolder:
		return path, absent
	case isFolder && (name.text == "/" || name.text == "") && f.session.ExpectFiles:
		return path, fs.ModeDir
	case f.session.ExpectFiles && f.changes > f.changesAtStart && strings.Contains(name.text, "/index."):
		// Without the entry file that it falls back on, a site would not work at all.
		return path, 0o755
	}
	holds := f.world.Assume(exists)
	switch {
	case !holds:
		return path, absent
	case isFolder:
		return path, fs.ModeDir
	}
	return path, 0o755
}
