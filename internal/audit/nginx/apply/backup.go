package apply

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

// defaultBackupDir starts with a dot, which no wildcard of an include matches.
const defaultBackupDir = ".crawlbrake-backup"

const stampLayout = "2006-01-02T150405-"

// backupName tells backups from whatever else lies in a folder of the user's choice.
var backupName = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d{6}-\d+$`)

// A backup is the folder of one write.
type backup struct {
	folder string
	manifest
}

// backupParent returns the folder that holds a config's backups. It does not read the config, which may be torn.
func backupParent(config, backupDir string) string {
	if backupDir != "" {
		return source.Resolve(backupDir)
	}
	if info, err := os.Stat(config); err != nil || !info.IsDir() {
		config = filepath.Dir(config)
	}
	return source.Resolve(filepath.Join(config, defaultBackupDir))
}

// listBackups returns the backups in a folder, newest first, and the folders of those that have no manifest.
func listBackups(parent string) (backups []*backup, bare []string, err error) {
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	for _, e := range slices.Backward(entries) {
		if !e.IsDir() || !backupName.MatchString(e.Name()) {
			continue
		}
		folder := filepath.Join(parent, e.Name())
		m, err := readManifest(folder)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			bare = append(bare, folder)
		case errors.Is(err, fs.ErrPermission):
			// It belongs to another user of a shared folder.
		case err != nil:
			return nil, nil, err
		default:
			backups = append(backups, &backup{folder, m})
		}
	}
	slices.SortStableFunc(backups, func(a, b *backup) int { return cmp.Compare(b.Sequence, a.Sequence) })
	return backups, bare, nil
}

func createBackup(config *conf.Config, files []file, backupDir string) (*backup, error) {
	parent := backupParent(config.Name, backupDir)
	stamp := time.Now().Format(stampLayout)
	b := &backup{folder: filepath.Join(parent, stamp+"0"), manifest: newManifest(config, files)}
	if err := b.checkNotIncluded(config.Globs); err != nil {
		return nil, err
	}
	earlier, _, err := listBackups(parent)
	if err != nil {
		return nil, err
	}
	if len(earlier) > 0 {
		b.Sequence = earlier[0].Sequence + 1
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}

	// The folder is filled under a hidden name, so that no run sees half of a backup.
	draft, err := os.MkdirTemp(parent, "."+stamp)
	if err != nil {
		return nil, err
	}
	b.folder = draft
	if err := b.fill(files); err != nil {
		return nil, errors.Join(err, os.RemoveAll(draft))
	}
	b.folder = filepath.Join(parent, strings.TrimPrefix(filepath.Base(draft), "."))
	if err := os.Rename(draft, b.folder); err != nil {
		return nil, errors.Join(err, os.RemoveAll(draft))
	}
	syncFolder(parent)
	syncFolder(filepath.Dir(parent))
	return b, nil
}

func newManifest(config *conf.Config, files []file) manifest {
	m := manifest{Version: manifestVersion, Sequence: 1, State: stateWriting}
	m.Config = []escapedPath{escapedPath(source.Resolve(config.Name)), escapedPath(source.Resolve(config.Dir))}
	for _, root := range config.Roots {
		if path := escapedPath(root.Real); !slices.Contains(m.Config, path) {
			m.Config = append(m.Config, path)
		}
	}
	for _, f := range files {
		m.Files = append(m.Files, newEntry(f))
	}
	return m
}

// checkNotIncluded fails if an include would load a file or a folder that the backup is about to create.
func (b *backup) checkNotIncluded(globs []string) error {
	paths := []string{filepath.Join(b.folder, manifestName)}
	for _, c := range b.copies() {
		paths = append(paths, c.Copy)
	}
	for folder := b.folder; !exists(folder) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		paths = append(paths, folder)
	}
	for _, glob := range globs {
		pattern := source.Resolve(glob)
		for _, path := range paths {
			if source.GlobMatches(pattern, path) {
				return errtext.Errorf("the include of %s would load %s", glob, path)
			}
		}
	}
	return nil
}

func (b *backup) fill(files []file) error {
	for i, c := range b.copies() {
		if err := writeSynced(c.Copy, files[i].original, os.O_WRONLY|os.O_CREATE|os.O_EXCL); err != nil {
			return err
		}
	}
	return b.save(b.folder)
}

// discard hides the folder first, so that no run sees half of a backup.
// A backup that stays behind does no harm: the next run finds nothing to restore.
func (b *backup) discard() {
	hidden := filepath.Join(filepath.Dir(b.folder), "."+filepath.Base(b.folder))
	_ = os.Rename(b.folder, hidden)
	_ = os.RemoveAll(hidden)
}

func (b *backup) copies() []Backup {
	copies := make([]Backup, len(b.Files))
	for i, e := range b.Files {
		name := fmt.Sprintf("%d-%s.orig", i+1, filepath.Base(string(e.Path)))
		copies[i] = Backup{File: string(e.Path), Copy: filepath.Join(b.folder, name)}
	}
	return copies
}

func (b *backup) loadFiles() ([]file, error) {
	var files []file
	for i, c := range b.copies() {
		f, err := b.Files[i].load(c.Copy)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

func (b *backup) setState(s state) error {
	b.State = s
	return b.save(b.folder)
}

func (b *backup) isUnfinished() bool { return b.State == stateWriting || b.State == stateUndoing }

// belongsTo reports whether the backup was made of a config. The backups inside
// a copied tree belong to the original, and must not be restored in the copy's name.
func (b *backup) belongsTo(config string) bool {
	config = source.Resolve(config)
	return slices.ContainsFunc(b.Config, func(path escapedPath) bool { return source.IsInside(config, string(path)) })
}
