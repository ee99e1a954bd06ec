package fix

import (
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

const diffContext = 3

// Diff returns the changes as a unified diff, for "patch -p1" in the folder that it also returns.
func (p *Plan) Diff() (diff, folder string, err error) {
	config := p.After.Source
	resolve := func(path string) string { return path }
	if p.isLocal() {
		resolve = config.FileSystem().Resolve // patch does not follow symlinks, so the diff names their targets
	}
	folder = resolve(config.Dir)
	for _, c := range p.Changes {
		for !source.IsInside(folder, resolve(c.File.Path)) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
	}
	var out strings.Builder
	for _, c := range p.Changes {
		name, err := filepath.Rel(folder, resolve(c.File.Path))
		if err != nil {
			name = strings.TrimLeft(resolve(c.File.Path), "/")
		}
		edits := udiff.Lines(c.File.Text, c.Text)
		text, err := udiff.ToUnified(label("a/", name), label("b/", name), c.File.Text, edits, diffContext)
		if err != nil {
			return "", "", errtext.Errorf("cannot make the diff of %s: %w", c.File.Path, err)
		}
		out.WriteString(text)
	}
	return out.String(), folder, nil
}

func label(side, name string) string {
	name = side + filepath.ToSlash(name)
	if strings.ContainsAny(name, " \t\r\n\"\\") {
		return quote(name)
	}
	return name
}

// isLocal reports whether this machine has the changed files as they were read,
// which is also true of a dump that was made here.
func (p *Plan) isLocal() bool {
	for _, c := range p.Changes {
		if c.File.Real != "" {
			continue
		}
		text, err := source.ReadStart(p.After.Source.FileSystem(), c.File.Path, len(c.File.Text)+1)
		if err != nil || text != c.File.Text {
			return false
		}
	}
	return true
}
