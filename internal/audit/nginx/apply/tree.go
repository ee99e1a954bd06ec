package apply

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

// OnDisk reports whether there are changes, and all are to files, not to parts of a dump or a stream.
func OnDisk(changes []conf.Change) bool {
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(c conf.Change) bool { return c.File.Real == "" })
}

// CheckTree refuses changes to a copied tree whose absolute symlinks still lead
// to the original. That would get half of the patch, and fail its next reload.
func CheckTree(config *conf.Config, changes []conf.Change) error {
	tree := source.Resolve(config.Dir)
	rest := sync.OnceValue(config.Rest) // it reads a whole folder again
	for _, c := range changes {
		target := c.File.Real
		holdsTarget := func(other *conf.Config) bool { return source.IsInside(source.Resolve(other.Dir), target) }
		if target == "" || source.IsInside(tree, target) || slices.ContainsFunc(rest().Configs, holdsTarget) {
			continue
		}
		for original := filepath.Dir(target); original != filepath.Dir(original); original = filepath.Dir(original) {
			twin := filepath.Join(tree, strings.TrimPrefix(target, original))
			main := filepath.Join(original, filepath.Base(config.Roots[0].Path))
			if exists(twin) && source.Resolve(twin) != target && exists(main) && source.Resolve(main) != config.Roots[0].Real {
				return errtext.Errorf("no fix is offered, because %s leads to %s, which belongs to %s; "+
					"point it at %s, or run fix on the original", c.File.Path, target, main, twin)
			}
		}
	}
	return nil
}
