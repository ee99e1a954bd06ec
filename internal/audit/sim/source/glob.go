package source

import (
	"path/filepath"
	"slices"
	"strings"
)

const wildcards = "*?["

// IsGlob reports whether a path has a wildcard.
func IsGlob(path string) bool { return strings.ContainsAny(path, wildcards) }

// A Glob is an include pattern on this machine. Its folder is taken literally,
// since a copy of a config may lie in one such as "site [1]".
type Glob struct{ Folder, Wild string }

// PlaceGlob takes an include's pattern, and the path that it has been given here.
func PlaceGlob(name, path string) Glob {
	fixed := name[:strings.IndexAny(name, wildcards)]
	wild := filepath.Clean(name[strings.LastIndexByte(fixed, '/')+1:])
	return Glob{filepath.Clean(strings.TrimSuffix(filepath.Clean(path), wild)), wild}
}

var wildcardQuoter = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// Pattern returns the glob as one text.
func (g Glob) Pattern() string { return filepath.Join(wildcardQuoter.Replace(g.Folder), g.Wild) }

// Files returns the paths that match, sorted. A malformed pattern or an unreadable folder matches nothing.
func (g Glob) Files(fileSystem FileSystem) []string {
	paths := []string{g.Folder}
	for part := range strings.SplitSeq(filepath.ToSlash(g.Wild), "/") {
		var matches []string
		for _, folder := range paths {
			entries, _ := fileSystem.ReadDir(folder)
			for _, entry := range entries {
				if GlobMatches(part, entry.Name()) {
					matches = append(matches, filepath.Join(folder, entry.Name()))
				}
			}
		}
		paths = matches
	}
	slices.Sort(paths)
	return paths
}

// goNegation respells the [!a] of glob(3).
func goNegation(pattern string) string { return strings.ReplaceAll(pattern, "[!", "[^") }

// KeepMatches filters and sorts paths as glob(3) does, for which a wildcard
// does not match a leading dot.
func KeepMatches(pattern string, paths []string) []string {
	paths = slices.DeleteFunc(paths, func(path string) bool { return !GlobMatches(pattern, path) })
	slices.Sort(paths)
	return paths
}

// GlobMatches reports whether an include pattern would load the path.
func GlobMatches(pattern, path string) bool {
	patterns := strings.Split(filepath.ToSlash(filepath.Clean(pattern)), "/")
	names := strings.Split(filepath.ToSlash(filepath.Clean(path)), "/")
	return slices.EqualFunc(patterns, names, func(pattern, name string) bool {
		matches, _ := filepath.Match(goNegation(pattern), name)
		return matches && (!strings.HasPrefix(name, ".") || strings.HasPrefix(pattern, "."))
	})
}
