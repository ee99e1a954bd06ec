//go:build unix

package cli_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// A sitesTree is a config with several site files that all need a patch.
type sitesTree struct {
	t         *testing.T
	dir, main string
	original  map[string]string
}

func newSitesTree(t *testing.T) sitesTree {
	files := map[string]string{
		"nginx.conf":        "pid nginx.pid;\nevents {}\nhttp {\n access_log off;\n include conf.d/*.conf;\n}\n",
		"conf.d/zones.conf": "limit_req_zone $binary_remote_addr zone=z:1m rate=5r/s;\n",
		"www/robots.txt":    "User-agent: *\n",
	}
	address := testprog.FreeAddress(t)
	for i := range 4 {
		const site = "server {\n listen %s;\n server_name a%d.example;\n root www;\n limit_req zone=z burst=5;\n}\n"
		files[fmt.Sprintf("conf.d/a%d.conf", i)] = fmt.Sprintf(site, address, i)
	}
	dir := nginxtest.Write(t, files)
	return sitesTree{t, dir, filepath.Join(dir, "nginx.conf"), files}
}

func (s sitesTree) texts() map[string]string {
	texts := map[string]string{}
	for name := range s.original {
		texts[name] = readFile(s.t, filepath.Join(s.dir, name))
	}
	return texts
}

func (s sitesTree) expect(want map[string]string) {
	s.t.Helper()
	if got := s.texts(); !maps.Equal(got, want) {
		s.t.Fatalf("the files are\n%q\nwant\n%q", got, want)
	}
}

func (s sitesTree) put(name, text string) {
	testprog.Must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
}

func (s sitesTree) fix(args ...string) outcome {
	return run(s.t, append([]string{"fix", s.main}, args...)...)
}

// startBlocked starts a write, and returns once every file is written and the test command is waiting.
func (s sitesTree) startBlocked(program string) (process *testprog.Process, patched map[string]string) {
	started := filepath.Join(s.dir, "started")
	const untilFixEnds = `touch "$STARTED"; while kill -0 $PPID; do sleep 0.1; done`
	cmd := exec.Command(program, "fix", s.main, "--write", "--test-command", untilFixEnds)
	cmd.Env = append(os.Environ(), "STARTED="+started)
	process = testprog.Start(s.t, cmd)
	testprog.Await(s.t, "the test command", func() bool { return os.Remove(started) == nil })
	patched = s.texts()
	if maps.Equal(patched, s.original) {
		s.t.Fatal("the test command runs before the write")
	}
	return process, patched
}

// killHalfway leaves one site patched, one torn in the middle of a word, and two as they were.
func (s sitesTree) killHalfway(program string) (patched map[string]string) {
	process, patched := s.startBlocked(program)
	process.Stop(syscall.SIGKILL)
	const torn = "conf.d/a1.conf"
	s.put(torn, patched[torn][:len(s.original[torn])+7])
	s.put("conf.d/a2.conf", s.original["conf.d/a2.conf"])
	s.put("conf.d/a3.conf", s.original["conf.d/a3.conf"])
	return patched
}

func TestInterruptedWrite(t *testing.T) {
	program := testprog.Build(t)
	// A caught signal is reset to its default in a child, even if these tests run under nohup.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)

	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			s := newSitesTree(t)
			process, _ := s.startBlocked(program)
			if exit := process.Stop(sig); exit != 2 || !strings.Contains(process.Output.String(), "interrupted") {
				t.Errorf("exit code %d:\n%s", exit, process.Output.String())
			}
			s.expect(s.original)
			s.fix("--undo").expect(2, "nothing to undo")
		})
	}
	t.Run("killed, then written again", func(t *testing.T) {
		s := newSitesTree(t)
		patched := s.killHalfway(program)
		s.fix().expect(2, "A write was interrupted", "a1.conf")
		s.fix("--write").expect(0, "An earlier run was interrupted")
		s.expect(patched)
		s.fix("--undo").expect(0)
		s.expect(s.original)
		s.fix("--undo").expect(2, "nothing to undo")
	})
	t.Run("killed, then undone", func(t *testing.T) {
		s := newSitesTree(t)
		s.killHalfway(program)
		run(t, "fix", s.dir, "--undo").expect(0, "Restored")
		s.expect(s.original)
	})
	t.Run("killed, then edited", func(t *testing.T) {
		s := newSitesTree(t)
		s.killHalfway(program)
		s.put("conf.d/a2.conf", strings.Replace(s.original["conf.d/a2.conf"], "burst=5", "burst=7", 1))
		edited := s.texts()
		s.fix("--write").expect(2, "a2.conf has been edited")
		s.fix("--undo").expect(2, "a2.conf has been edited")
		s.expect(edited)
	})
	t.Run("two runs at once", func(t *testing.T) {
		s := newSitesTree(t)
		_, patched := s.startBlocked(program)
		s.fix("--write").expect(2, "another run of fix")
		s.fix("--undo").expect(2, "another run of fix")
		s.expect(patched)
		s.put("conf.d/a3.conf", s.original["conf.d/a3.conf"])
		s.fix("--write", "--backup-dir", t.TempDir()).expect(2, "another run of fix")
	})
}

func TestFailedTestCommandRollsBack(t *testing.T) {
	s := newSitesTree(t)
	t.Setenv("SITE", filepath.Join(s.dir, "conf.d/a0.conf"))
	s.fix("--write", "--test-command", `echo $((6*7))x >&2; test $(wc -l <"$SITE") -eq 6`).expect(2, "42x", "the test passes on them")
	s.expect(s.original)
	s.fix("--write", "--test-command", "exit 3").expect(2, "exit status 3", "also fails on the original files")
	s.expect(s.original)
	s.fix("--write", "--test-command", `echo '# mine' >>"$SITE"; false`).expect(2, "a0.conf has been edited")
	if !strings.HasSuffix(s.texts()["conf.d/a0.conf"], "# mine\n") {
		t.Error("the rollback destroyed an edit")
	}
}

// installNginx puts a program on the PATH that is real nginx with dir as its built-in prefix.
func installNginx(t *testing.T, name, dir string) {
	const script = `#!/bin/sh
if [ "$1" = -h ]; then
	%[1]s -h 2>&1 | sed -e '/-p prefix/s|default: .*)|default: %[2]s/)|' -e '/-c filename/s|default: .*)|default: nginx.conf)|' >&2
	exit
fi
echo "$@" >>%[2]s/calls
exec %[1]s -p %[2]s -c nginx.conf -e stderr "$@"
`
	bin := t.TempDir()
	testprog.Must(t, os.WriteFile(filepath.Join(bin, name), fmt.Appendf(nil, script, testprog.Find(t, "nginx"), dir), 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
}

func TestOnlyTheInstalledConfigIsTestedByDefault(t *testing.T) {
	type result struct {
		Written bool
		Test    string `json:"test_command"`
	}
	installed, copied := newSitesTree(t), newSitesTree(t)
	// nginx -t creates these folders, and an ordinary user cannot do that in their built-in places.
	paths := "http {\n"
	for _, module := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		paths += fmt.Sprintf(" %s_temp_path %[1]s;\n", module)
	}
	installed.put("nginx.conf", strings.Replace(installed.original["nginx.conf"], "http {\n", paths, 1))
	installNginx(t, "openresty", installed.dir)

	for want, args := range map[string][]string{"openresty -t": nil, "": {"--test-command="}, "true": {"--test-command=true"}} {
		got := decode[result](installed.fix(append(args, "--write", "--format=json")...).expect(0))
		if !got.Written || got.Test != want {
			t.Errorf("%v gives %+v", args, got)
		}
		installed.fix("--undo").expect(0)
	}
	copied.fix("--write").expect(0, "No test was run")
	if calls := readFile(t, filepath.Join(installed.dir, "calls")); calls != "-t\n" {
		t.Errorf("nginx was called with %q", calls)
	}

	installed.put("conf.d/zones.conf", installed.original["conf.d/zones.conf"]+"no_such_directive on;\n")
	before := installed.texts()
	installed.fix("--write").expect(2, `unknown directive "no_such_directive"`, "also fails on the original files")
	installed.expect(before)
}

func TestUndoStepsBackAndKeepsEdits(t *testing.T) {
	s, other := newSitesTree(t), newSitesTree(t)
	backups := "--backup-dir=" + t.TempDir()
	s.fix("--write", backups).expect(0, "Undo:    crawlbrake fix "+s.main+" --backup-dir")
	first := s.texts()
	const name = "conf.d/a0.conf"
	edited := first[name] + strings.Replace(s.original[name], "a0.example", "new.example", 1)
	s.put(name, edited)
	second := s.texts()
	s.fix("--write", backups).expect(0, "Changed")
	other.fix("--write", backups).expect(0, "Changed")
	otherPatched := other.texts()

	s.fix("--undo").expect(2, "nothing to undo")
	s.fix("--undo", backups).expect(0)
	s.expect(second)
	s.fix("--undo", backups).expect(2, "a0.conf has been edited")
	s.expect(second)
	s.put(name, first[name])
	type result struct {
		Restored []struct{ File, Backup string }
	}
	got := decode[result](s.fix("--undo", backups, "--format=json").expect(0))
	if len(got.Restored) < 4 || readFile(t, got.Restored[0].File) != readFile(t, got.Restored[0].Backup) {
		t.Errorf("got %+v", got)
	}
	s.expect(s.original)
	other.expect(otherPatched)
}

func TestUndoInACopyLeavesTheOriginal(t *testing.T) {
	s := newSitesTree(t)
	s.fix("--write").expect(0)
	patched := s.texts()
	copied := t.TempDir()
	testprog.Must(t, os.CopyFS(copied, os.DirFS(s.dir)))
	run(t, "fix", copied, "--undo").expect(2, "nothing to undo")
	s.expect(patched)
}

func TestThePrintedCommandRepeatsTheFlags(t *testing.T) {
	const flags = "--edit-generated --host a1.example --crawler-file /a.xml --crawler-file /b.xml --backup-dir old --test-command true"
	s := newSitesTree(t)
	s.fix(strings.Fields(flags)...).expect(0, s.main+" "+flags+" --write")
	s.fix("--write", "--undo").expect(2, "--undo and --write")
	s.expect(s.original)
}
