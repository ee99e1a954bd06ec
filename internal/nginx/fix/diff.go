package fix

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const diffContext = 3

// Diff returns the changes as a unified diff, for "patch -p1" in the folder that it also returns.
func (p *Plan) Diff() (diff, folder string, err error) {
	folder = p.After.Source.Dir
	if p.OnDisk() {
		if folder, err = filepath.Abs(folder); err == nil {
			folder, err = filepath.EvalSymlinks(folder)
		}
		if err != nil {
			return "", "", err
		}
	}
	// patch does not follow symlinks, so the diff names their targets.
	path := func(c Change) string { return cmp.Or(c.File.Real, c.File.Path) }
	for _, c := range p.Changes {
		for !isInside(folder, path(c)) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
	}
	var out strings.Builder
	for _, c := range p.Changes {
		name, err := filepath.Rel(folder, path(c))
		if err != nil {
			name = strings.TrimLeft(path(c), "/")
		}
		text, err := udiff.ToUnified(label("a/", name), label("b/", name), c.File.Text, udiff.Lines(c.File.Text, c.Text), diffContext)
		if err != nil {
			return "", "", fmt.Errorf("cannot make the diff of %s: %w", c.File.Path, err)
		}
		out.WriteString(text)
	}
	return out.String(), folder, nil
}

func label(side, name string) string {
	if name = side + filepath.ToSlash(name); strings.ContainsAny(name, " \t\r\n\"\\") {
		return quote(name)
	}
	return name
}

func isInside(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// OnDisk reports whether the changed files are files, and not part of a dump or a stream.
func (p *Plan) OnDisk() bool {
	for _, c := range p.Changes {
		if c.File.Real == "" {
			return false
		}
	}
	return len(p.Changes) > 0
}
