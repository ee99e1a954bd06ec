package model

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A symlinkRule is a disable_symlinks that is not off.
type symlinkRule struct {
	at   *conf.Directive
	from *complexValue // the start of a path that is not checked
}

func (c *compiler) symlinkRule(d *conf.Directive) *symlinkRule {
	rule := &symlinkRule{at: d, from: c.complexValue("")}
	for _, arg := range arguments(d, 0) {
		if from, ok := strings.CutPrefix(arg, "from="); ok {
			rule.from = c.complexValue(from)
		} else if arg == "off" {
			return nil
		}
	}
	return rule
}

// applySymlinkRule returns the mode of an existing file as nginx sees it under disable_symlinks.
// The file is name below root, and root lies at local on this machine.
func (f *fileFinder) applySymlinkRule(root, local, name string, mode fs.FileMode) fs.FileMode {
	rule := f.scope.symlinks
	// The folders above a root that was moved or copied say nothing about the server's.
	unchecked := filepath.Dir(local)
	if local == root && filepath.IsAbs(root) {
		unchecked = "/"
	}
	from := strings.TrimSuffix(f.vars.eval(rule.from, rule.at).text, "/")
	if from != "" && strings.HasPrefix(root+name+"/", from+"/") {
		if below, ok := strings.CutPrefix(from, root); ok {
			unchecked = local + below
		} else if local == root {
			unchecked = from
		}
	}
	files := f.session.config.Source.FileSystem()
	file := filepath.Clean(local + name)
	for path := file; path != filepath.Clean(unchecked) && path != filepath.Dir(path); path = filepath.Dir(path) {
		isLink := files.Resolve(path) != filepath.Join(files.Resolve(filepath.Dir(path)), filepath.Base(path))
		switch {
		case !isLink || !f.refusesLink(path):
		case path == file:
			mode = forbiddenLink
		case rule.isStrict():
			return absent // nginx opens it as a folder, and a link is none
		default:
			return forbiddenLink
		}
	}
	return mode
}

func (rule *symlinkRule) isStrict() bool {
	return rule.at.Arg(0) != "if_not_owner" && rule.at.Arg(1) != "if_not_owner"
}

// refusesLink settles if_not_owner by assumption, since a copy does not keep the owners of files.
func (f *fileFinder) refusesLink(path string) bool {
	rule := f.scope.symlinks
	if rule.isStrict() {
		return true
	}
	return f.world.Assume(sim.Assumption{Claim: sim.Claim{Kind: sim.OwnersDiffer, Subject: path},
		Doubt: f.session.problem(rule.at, linkOwner, path)})
}

func (s *fileStage) refuseLink(path string) outcome {
	at := s.scope.symlinks.at
	s.note(at, func() string { return message.Sprintf("disable_symlinks forbids a symlink in the path %s.", path) })
	return fails(http.StatusForbidden, at)
}
