package apply_test

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/apply"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

const (
	v1Original = "events {}\n"
	v1Patched  = "events {}\nhttp {}\n"
	v1Folder   = ".crawlbrake-backup/2026-01-02T030405-1"
)

// v1Tree has a config with the given text, and the stored backup of format 1 with some strings replaced.
func v1Tree(t *testing.T, text string, replace ...string) (main string) {
	t.Helper()
	dir := source.Resolve(nginxtest.Write(t, map[string]string{"nginx.conf": text, v1Folder +
		"/1-nginx.conf.orig": read(t, "testdata/v1/1-nginx.conf.orig")}))
	replace = append(replace, "/etc/nginx", (&url.URL{Path: dir}).EscapedPath())
	manifest := strings.NewReplacer(replace...).Replace(read(t, "testdata/v1/manifest.json"))
	testprog.Must(t, os.WriteFile(filepath.Join(dir, v1Folder, "manifest.json"), []byte(manifest), 0o600))
	return filepath.Join(dir, "nginx.conf")
}

func TestUndoOfAStoredBackup(t *testing.T) {
	for name, c := range map[string]struct {
		text    string
		replace []string
		refusal string
	}{
		"patched":           {text: v1Patched},
		"restored by hand":  {text: v1Original},
		"torn by a write":   {text: "events {}\nht", replace: []string{"written", "writing"}},
		"torn by an undo":   {text: "events {}\nht", replace: []string{"written", "undoing"}},
		"after a power cut": {text: "events {}\n\x00\x00\x00", replace: []string{"written", "writing"}},
		"cut by its owner":  {text: "events {}\nht", refusal: "has been edited"},
		"edited when torn":  {text: "events {}\n#", replace: []string{"written", "writing"}, refusal: "has been edited"},
		"newer format":      {text: v1Patched, replace: []string{`"version": 1`, `"version": 2`}, refusal: "newer crawlbrake"},
		"broken manifest":   {text: v1Patched, replace: []string{"]", ""}, refusal: "is damaged"},
		"wrong checksum":    {text: v1Patched, replace: []string{`"sha256": "`, `"sha256": "0`}, refusal: "is damaged"},
		"edit out of range": {text: v1Patched, replace: []string{`"end": 10`, `"end": 99`}, refusal: "is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			main := v1Tree(t, c.text, c.replace...)
			_, err := apply.Undo(main, "")
			want := c.text
			if c.refusal == "" {
				testprog.Must(t, err)
				want = v1Original
			} else if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("the error is %v, want %q", err, c.refusal)
			}
			if got := read(t, main); got != want {
				t.Errorf("the file is %q, want %q", got, want)
			}
		})
	}
}

func TestABackupWithoutAManifestIsExplained(t *testing.T) {
	main := v1Tree(t, v1Patched)
	testprog.Must(t, os.Remove(filepath.Join(filepath.Dir(main), v1Folder, "manifest.json")))
	testprog.Must(t, write(t, load(t, main), apply.Options{}))
	_, err := apply.Undo(main, "")
	testprog.Must(t, err)
	_, err = apply.Undo(main, "")
	if err == nil || !strings.Contains(err.Error(), "N-NAME.orig") || read(t, main) != v1Patched {
		t.Errorf("the error is %v, and the file is %q", err, read(t, main))
	}
}

func TestUndoKeepsBytesOddNamesAndHardLinks(t *testing.T) {
	dir, main, site := linkedTree(t)
	name := "100% a?b"
	if runtime.GOOS == "linux" {
		name += "\xcf\xde" // GBK, which other systems refuse in a name
	}
	testprog.Must(t, os.Link(site, filepath.Join(dir, "enabled", name)))
	testprog.Must(t, write(t, load(t, main), apply.Options{}))
	restored, err := apply.Undo(main, "")
	testprog.Must(t, err)
	if len(restored) != 3 || read(t, site) != siteText || read(t, main) != mainText {
		t.Errorf("restored %v, and the site is %q", restored, read(t, site))
	}
}
