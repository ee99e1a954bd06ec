package model

import (
	"cmp"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// hasCompressedCopy reports whether gzip_static or brotli_static has a file to send for a path that is itself absent.
func (r *run) hasCompressedCopy(file string) bool {
	if _, isOnThisMachine := r.session.files[file]; !isOnThisMachine || r.method == http.MethodPost {
		return false
	}
	sends := func(setting, encoding, suffix string) bool {
		applies := setting == "always" || setting == "on" && strings.Contains(r.header("accept_encoding"), encoding)
		return applies && r.session.stat(file+suffix).IsRegular()
	}
	return sends(r.scope.gzipStatic, "gzip", ".gz") || sends(r.scope.brotliStatic, "br", ".br")
}

// randomIndex returns the name of a file that random_index may choose for the URI, or "" if there is none.
func (r *run) randomIndex() string {
	at := r.scope.randomIndex
	if at == nil {
		return ""
	}
	folder, mode := r.fileUnderRoot(r.belowRoot(r.uri), true)
	if !mode.IsDir() {
		return ""
	}
	entries, err := r.session.config.Source.FileSystem().ReadDir(folder)
	if _, isOnThisMachine := r.session.files[folder]; err != nil || !isOnThisMachine {
		r.answer.Doubt = r.problem(at, randomFile, folder)
		return ""
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".") || !r.session.stat(path.Join(folder, entry.Name())).IsRegular()
	})
	if len(entries) == 0 {
		return ""
	}
	// Files of one type are taken to be served alike.
	first := entries[0].Name()
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return path.Ext(entry.Name()) != path.Ext(first) }) {
		r.answer.Doubt = cmp.Or(r.answer.Doubt, r.problem(at, randomFile, folder))
	}
	r.note(at, func() string { return message.Sprintf("random_index chooses a file of the folder, such as %s.", first) })
	return first
}

// goesToPassenger reports whether Passenger takes the request, which it does unless the root has a file for it.
func (r *run) goesToPassenger() bool {
	if r.scope.passenger == nil {
		return false
	}
	name := r.belowRoot(r.uri)
	if strings.HasSuffix(name.text, "/") {
		name.text += "index.html"
	}
	_, mode := r.fileUnderRoot(name, false)
	return !mode.IsRegular()
}
