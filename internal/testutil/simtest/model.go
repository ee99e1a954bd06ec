package simtest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// Write puts files, by their relative paths, into a new folder that any user may read.
func Write(tb testing.TB, files map[string]string) (dir string) {
	tb.Helper()
	dir = tb.TempDir()
	testprog.Must(tb, os.Chmod(filepath.Dir(dir), 0o755))
	for name, text := range files {
		path := filepath.Join(dir, name)
		testprog.Must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
		testprog.Must(tb, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

// Load reads the one config that some files hold.
func Load(tb testing.TB, server *sim.Server, options source.Options, paths ...string) sim.Model {
	tb.Helper()
	models, err := server.Load(source.NewReader(options), paths)
	testprog.Must(tb, err)
	if len(models) != 1 {
		tb.Fatalf("%v hold %d configs, want 1", paths, len(models))
	}
	return models[0]
}

// Check checks a model as the command does by default.
func Check(model sim.Model) *check.Result {
	return check.Run(model, check.Options{Crawlers: check.DefaultCrawlers()})
}

// Finding returns the worst finding of a rule, or nil.
func Finding(result *check.Result, rule *rules.Rule) *rules.Finding {
	if i := slices.IndexFunc(result.Findings, func(f rules.Finding) bool { return f.Rule == rule }); i >= 0 {
		return &result.Findings[i]
	}
	return nil
}

// Summary lists a result, for the message of a test that fails.
func Summary(result *check.Result) string {
	var out strings.Builder
	for _, f := range result.Findings {
		fmt.Fprintf(&out, "\n%s %s at %s: %s", f.Severity, f.Rule.Name, f.Place, f.Message)
	}
	for _, u := range result.Unknown {
		fmt.Fprintf(&out, "\nunknown at %s: %s", u.Place, u.Reason)
	}
	return out.String()
}

// Predict returns the model's answers to a request, one for each way in which its unknowns can fall, and the load of the first.
// With a filler, that request is first repeated until it is refused. Both go to the first port that serves the host.
func Predict(tb testing.TB, model sim.Model, request, filler *sim.Request) (answers []*sim.Answer, first sim.Load) {
	tb.Helper()
	session, router := sim.NewSession(model), sim.NewRouter(model)
	ask := func(w *sim.World, r sim.Request, load sim.Load) *sim.Answer {
		routes := router.Routes(r.Host)
		if len(routes) == 0 {
			tb.Fatalf("no site answers for %s", r.Host)
		}
		r.Listen = routes[0].Listen
		return session.Ask(w, routes[0].Site, &r, load)
	}
	sim.Explore(nil, func(w *sim.World) {
		var load sim.Load
		if filler != nil {
			load = sim.Saturate(func(load sim.Load) *sim.Answer { return ask(w, *filler, load) })
		}
		if answers == nil {
			first = load
		}
		answers = append(answers, ask(w, *request, load))
	})
	return answers, first
}

var pasteComment = regexp.MustCompile(`^# (.+): (above|below|in place of) lines? (\d+)(?: to (\d+))?$`)

// Paste changes the files on disk as a remedy tells its reader to.
func Paste(tb testing.TB, remedy string) {
	tb.Helper()
	type paste struct {
		path       string
		start, end int
		lines      []string
	}
	var pastes []paste
	for _, line := range strings.Split(remedy, "\n")[1:] {
		where := pasteComment.FindStringSubmatch(line)
		if where == nil && len(pastes) == 0 {
			tb.Fatalf("this remedy does not say where its lines go:\n%s", remedy)
		}
		if where == nil {
			pastes[len(pastes)-1].lines = append(pastes[len(pastes)-1].lines, line)
			continue
		}
		first, _ := strconv.Atoi(where[3])
		last, _ := strconv.Atoi(cmp.Or(where[4], where[3]))
		spans := map[string][2]int{"above": {first - 1, first - 1}, "below": {first, first}, "in place of": {first - 1, last}}
		pastes = append(pastes, paste{path: where[1], start: spans[where[2]][0], end: spans[where[2]][1]})
	}
	if len(pastes) == 0 {
		tb.Fatalf("this remedy has no lines:\n%s", remedy)
	}
	// From the bottom up, so that no paste moves the lines of another.
	slices.SortStableFunc(pastes, func(a, b paste) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for _, p := range slices.Backward(pastes) {
		text, err := os.ReadFile(p.path)
		testprog.Must(tb, err)
		lines := slices.Replace(strings.Split(string(text), "\n"), p.start, p.end, p.lines...)
		testprog.Must(tb, os.WriteFile(p.path, []byte(strings.Join(lines, "\n")), 0o644))
	}
}

// Fuzz checks that no text makes a server's package, or a check of what it has read, panic. name is the file's name.
func Fuzz(f *testing.F, server *sim.Server, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		server.Claims(name, source.NewFile(name, text))
		reader := source.NewReader(source.Options{FileSystem: source.InMemory(map[string]string{name: text})})
		models, err := server.Load(reader, []string{name})
		if err != nil && err.Error() == "" {
			t.Error("an error without a cause")
		}
		for _, model := range models {
			for _, finding := range Check(model).Findings {
				if finding.File == "" || finding.Line < 1 {
					t.Errorf("a finding without a place: %s", finding.Message)
				}
			}
		}
	})
}
