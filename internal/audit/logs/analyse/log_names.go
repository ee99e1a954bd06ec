package analyse

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	packing = regexp.MustCompile(`\.(gz|zst)$`)
	// A rotation adds a date and whatever follows it, or a number.
	rotation = regexp.MustCompile(`[-_.]?(20\d\d[-_.]?[01]\d[-_.]?[0-3]\d|20\d\d-[01]\d\b|` +
		`[23]\d[01]\d[0-3]\d(\d\d)?(_x)?\.log$|\.\d{10}$).*`)
	rotationNth = regexp.MustCompile(`[-.]\d{1,3}(\.log)?$|\.(old|bak)$`)
	datedFolder = regexp.MustCompile(`/[\d._-]+(/[\d._-]+)*$`)
	// These words tell a site's logs apart, and say nothing of the site.
	logWords = regexp.MustCompile(`(?i)(^|[-_.])(access|error)([-_.]?log)?($|[-_.])|[-_.]log$`)
)

// SiteOfLog names the site of a log whose lines have no host. The name is the file's, without the rotation's suffix.
func SiteOfLog(path string) string {
	name := packing.ReplaceAllString(filepath.Base(path), "")
	isLog := strings.HasSuffix(name, ".log")
	name = rotation.ReplaceAllString(name, "")
	// In web-1.log, the number is a part of the name.
	if suffix := rotationNth.FindString(name); !isLog || strings.HasPrefix(suffix, ".") {
		name = strings.TrimSuffix(name, suffix)
	}
	if isLog && !strings.HasSuffix(name, ".log") {
		name += ".log"
	}
	return name
}

// IsErrorLog goes by the name. An error log has lines of every shape, and repeats requests of the access log.
func IsErrorLog(path string) bool { return errorWord.MatchString(filepath.Base(path)) }

var errorWord = regexp.MustCompile(`(?i)(^|[-_.])errors?([-_.]?log|$)`)

// logNames says to which site each file of a log belongs.
type logNames struct {
	byFile []string // all are "" if the files are those of one site
	first  string
}

// nameLogs gives a log, its rotations and its error log one name. Logs of one name in several folders keep their paths.
func nameLogs(paths []string) logNames {
	type family struct{ folder, stem string }
	families, names := make([]family, len(paths)), map[family]string{}
	for i, path := range paths {
		name := SiteOfLog(path)
		families[i] = family{datedFolder.ReplaceAllString(filepath.ToSlash(filepath.Dir(path)), ""), logWords.ReplaceAllString(name, "")}
		// Of error.shop.log and shop.log, the second names both. error-codes.com.log alone is a site's own.
		if known := names[families[i]]; !IsErrorLog(name) && (known == "" || strings.Contains(known, "error")) {
			names[families[i]] = name
		}
	}
	logs, uses := logNames{byFile: make([]string, len(paths)), first: SiteOfLog(paths[0])}, map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	for i, f := range slices.Backward(families) {
		name := names[f]
		if uses[name] > 1 {
			name = filepath.Join(f.folder, name)
		}
		if name != "" {
			logs.first = name
		}
		if len(names) > 1 {
			logs.byFile[i] = name
		}
	}
	return logs
}
