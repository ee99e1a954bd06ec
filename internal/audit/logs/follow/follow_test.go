//go:build unix

package follow_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/follow"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// In each story, "w N FILE" appends N new lines. "poll", "restart" and "later" act on the follower. All else is for the shell.
var stories = map[string]string{
	"renamed and still written": "w 3 a.log; poll; mv a.log a.log.1; w 2 a.log.1; w 2 a.log; poll; w 2 a.log.1",
	"moved away":                "w 3 a.log; poll; mkdir .old; mv a.log .old; w 2 a.log; poll; w 2 .old/a.log",
	"regrown past the offset":   "w 3 a.log; poll; w 2 a.log; cp a.log a.log.1; : > a.log; w 9 a.log",
	"seen between copy and cut": "w 3 a.log; poll; w 1 a.log; cp a.log a.log.1; poll; w 1 a.log; poll; : > a.log; poll; w 2 a.log",
	"cut and packed":            "w 3 a.log; poll; w 2 a.log; gzip < a.log > a.log.1.gz; : > a.log; w 9 a.log",
	"replaced by an editor":     "w 3 a.log; poll; cp a.log .new; mv .new a.log; w 2 a.log; poll; check",
	"cut with no copy":          "w 3 a.log; poll; : > a.log; w 3 a.log",
	"packed later":              "w 3 a.log; poll; mv a.log a.log.1; w 1 a.log; poll; gzip a.log.1; poll; later; poll; restart",
	"rotated twice while down": "w 3 a.log; poll; restart; w 2 a.log; mv a.log a.log.2; gzip a.log.2; " +
		"w 2 a.log.1; gzip a.log.1; w 2 a.log",
	"half packed": "w 3 a.log; poll; restart; w 9000 a.log; gzip < a.log > .z; rm a.log; head -c 9000 .z > a.log.1.gz; " +
		"poll; cp .z a.log.1.gz",
	"a half-written line": "w 2 a.log; w 1 .line; head -c 4 .line >> a.log; poll; restart; poll; tail -c +5 .line >> a.log",
	"absent at first":     "poll; w 9000 a.log; poll; restart; w 1 a.log",
	"old archives":        "echo old | gzip > a.log.2.gz; w 2 a.log; poll; mv a.log.2.gz a.log.3.gz; poll; restart",
}

func TestEveryLineIsReadOnce(t *testing.T) {
	for name, story := range stories {
		for _, pattern := range []string{"a.log", "*.log", "a.log*", "."} {
			t.Run(name+" "+pattern, func(t *testing.T) { play(t, story, pattern) })
		}
	}
}

func play(t *testing.T, story, pattern string) {
	dir, now, f := t.TempDir(), time.Now(), follow.New(nil)
	var got, want []string
	for step := range strings.SplitSeq(story+"; poll; poll; restart; poll", "; ") {
		var count int
		var name string
		_, err := fmt.Sscanf(step, "w %d %s", &count, &name)
		switch {
		case step == "poll":
			f.Scan([]string{filepath.Join(dir, pattern)}, now)
			f.Since = now.Add(-5 * time.Minute)
			for _, l := range f.Logs() {
				for line := l.Peek(); line != ""; line = l.Peek() {
					got = append(got, line)
					l.Advance(line)
				}
			}
		case step == "check":
			if len(got) != len(want) {
				t.Errorf("got %d lines so far, want %d", len(got), len(want))
			}
		case step == "later":
			now = now.Add(time.Hour)
		case step == "restart":
			f.Close()
			f = follow.New(f.Positions())
		case err == nil:
			file, err := os.OpenFile(filepath.Join(dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
			testprog.Must(t, err)
			for range count {
				want = append(want, fmt.Sprintf("this is line number %020d\n", len(want)))
			}
			_, err = file.WriteString(strings.Join(want[len(want)-count:], ""))
			testprog.Must(t, err)
			testprog.Must(t, file.Close())
		default:
			shell := exec.Command("sh", "-c", step)
			shell.Dir = dir
			testprog.Must(t, shell.Run())
		}
	}
	f.Close()
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %d lines, want %d: %q", len(got), len(want), got[:min(len(got), 20)])
	}
}
