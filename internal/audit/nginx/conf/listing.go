package conf

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// maxOtherBytes is the largest file that is searched for a limit although its suffix is not a config's.
const maxOtherBytes = 1 << 20

var (
	backupSuffix = regexp.MustCompile(`(?i)(?:~|\.(?:bak|old|orig|save|default|dpkg-\w+|rpm\w+))$`)
	proseSuffix  = regexp.MustCompile(`(?i)\.(?:md|rst|html?|css|log|diff|patch)$`)
	otherSuffix  = regexp.MustCompile(`(?i)\.(?:disabled|txt|php|js|json|ya?ml|sh)$`)

	limitLine = regexp.MustCompile(`(?m)^[^#\n]*(?:\blimit_req\s+(?:\S+\s+){0,3}zone=|\blimit_conn\s+\S+\s+[\d{<$@%_A-Z]` +
		`|\blimit_(?:req|conn)\s+[{<$]|nginx\.ingress\.kubernetes\.io/limit-(?:rp[sm]|connections))`)
)

// A listing is the files of a folder that matter.
type listing struct {
	configs []string  // those that may be configuration
	others  []string  // those that hold a limit, although their name or form is not a config's
	backups []string  // those that hold a limit, and are an old copy of a file beside them
	sealed  []Skipped // those that hold config which cannot be read as a file of the folder: encrypted ones, and dumps
	yaml    error     // what to say of the first YAML file
	texts   map[string]string
	notices []string
}

func (c *Config) readFolder() (*listing, error) {
	list := &listing{texts: map[string]string{}}
	size := 0
	err := source.Walk(c.FileSystem(), c.Name, func(path string, err error) error {
		switch {
		case err != nil:
			list.notices = append(list.notices,
				message.Sprintf("The file or folder %s cannot be read (%s).", path, source.WithoutPath(err).Error()))
		case c.options.Skip != nil && c.options.Skip(path):
		case !strings.HasPrefix(filepath.Base(path), ".") && !proseSuffix.MatchString(path) && c.isRegular(path):
			list.add(c, path)
			size += len(list.texts[path])
		}
		if size > source.MaxBytes {
			return errtext.Errorf("cannot read %s: %w", c.Name, source.ErrTooLarge)
		}
		return nil
	})
	return list, err
}

func (list *listing) add(c *Config, path string) {
	isBackup := backupSuffix.MatchString(path)
	isConfig := !isBackup && !otherSuffix.MatchString(path) && !hasYAMLSuffix(path)
	most := maxOtherBytes
	if isConfig {
		most = source.MaxBytes
	}
	text, err := readFile(c.FileSystem(), path, most)
	if err != nil && isConfig {
		list.notices = append(list.notices, message.Sprintf("The file or folder %s cannot be read (%s).", path,
			source.WithoutPath(err).Error()))
	}
	if sealed := asSealed(path, text); sealed != nil && !isBackup {
		list.sealed = append(list.sealed, sealed.Skipped)
		return
	}
	if err != nil || strings.Contains(text, "\x00") {
		return
	}
	if IsDump(text) && !isBackup {
		list.sealed = append(list.sealed, Skipped{Path: path, Line: 1, Reason: message.Sprintf(
			`The file %s was not checked, because it is the output of "nginx -T". Check it on its own.`, path)})
		return
	}
	yaml := refuseYAML(path, text)
	if list.yaml == nil && hasYAMLSuffix(path) {
		list.yaml = yaml
	}
	switch {
	case isConfig && yaml == nil:
		list.configs = append(list.configs, path)
	case !holdsLimit(text):
		return
	case isBackup && c.exists(backupSuffix.ReplaceAllString(path, "")):
		list.backups = append(list.backups, path)
	default:
		list.others = append(list.others, path)
	}
	list.texts[path] = text
}

func holdsLimit(text string) bool {
	return strings.Contains(text, "limit") && limitLine.MatchString(text)
}
