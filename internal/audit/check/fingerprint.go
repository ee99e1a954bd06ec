package check

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// addFingerprints gives each place a name that stays the same when its line moves.
func (r *Result) addFingerprints(files []*source.File) {
	places := slices.Collect(maps.Values(r.Checked.Unnamed))
	for i := range r.Findings {
		places = append(places, &r.Findings[i].Place)
		for j := range r.Findings[i].AlsoAt {
			places = append(places, &r.Findings[i].AlsoAt[j])
		}
	}
	for i := range r.Unknown {
		places = append(places, &r.Unknown[i].Place)
	}
	byPath := map[string][]*source.File{} // the files inside one YAML file have its path
	for _, f := range files {
		byPath[f.Path] = append(byPath[f.Path], f)
	}
	for _, place := range places {
		if place.File == "" {
			continue
		}
		var identity string
		for _, f := range byPath[place.File] {
			identity = cmp.Or(f.Identity(*place), identity)
		}
		identity = cmp.Or(identity, strings.TrimSpace(place.Source)) // a line of robots.txt goes by its text
		place.Fingerprint = fmt.Sprintf("%.12x", sha256.Sum256([]byte(portablePath(place.File)+"\n"+identity)))
	}
}

// portablePath is the same in each checkout of a repository, if the command runs in the same folder of it.
func portablePath(path string) string {
	if filepath.IsAbs(path) {
		if here, err := os.Getwd(); err == nil && source.IsInside(here, path) {
			path, _ = filepath.Rel(here, path)
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}
