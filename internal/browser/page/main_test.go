package page_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/browser/page"
	"github.com/crawlbrake/crawlbrake/internal/cli"
	"github.com/crawlbrake/crawlbrake/internal/testutil/browsertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

var built = sync.OnceValues(func() ([]byte, error) {
	var html bytes.Buffer
	err := page.Build(&html, "0.1.0")
	return html.Bytes(), err
})

func html(tb testing.TB) []byte {
	tb.Helper()
	testprog.SkipIfShort(tb, "it compiles the page")
	content, err := built()
	testprog.Must(tb, err)
	return content
}

func save(tb testing.TB) (path string) {
	tb.Helper()
	path = filepath.Join(tb.TempDir(), "page.html")
	testprog.Must(tb, os.WriteFile(path, html(tb), 0o644))
	return path
}

// TestInChromium gives each case a fresh page that has checked its example. They share one browser, which is slow to start.
func TestInChromium(t *testing.T) {
	path := save(t)
	browser := browsertest.Start(t)
	for _, c := range []struct {
		name, language string
		run            func(*testing.T, *browsertest.App)
	}{
		{"the example is checked and fixed", "en-GB", exampleIsCheckedAndFixed},
		{"the page follows the browser's language", "zh-CN", pageFollowsTheBrowsersLanguage},
		{"every label exists", "en", everyLabelExists},
		{"it works by keyboard", "en", itWorksByKeyboard},
		{"bad input gets the command's message", "en", badInputGetsTheCommandsMessage},
		{"the deepest nesting is checked", "en", deepestNestingIsChecked},
		{"what was not given is unknown", "en", whatWasNotGivenIsUnknown},
		{"config text stays text", "en", configTextStaysText},
		{"endless work can be stopped", "en", endlessWorkCanBeStopped},
		{"a long paste is kept out of the box", "en", longPasteIsKeptOutOfTheBox},
		{"the page says and writes what the command does", "en", pageSaysAndWritesWhatTheCommandDoes},
		{"trace shows the command's steps", "en", traceShowsTheCommandsSteps},
		{"a dump stays whole beside another file", "en", dumpStaysWholeBesideAnotherFile},
		{"files of one name are both kept", "en", filesOfOneNameAreBothKept},
		{"no input is left out in silence", "en", noInputIsLeftOutInSilence},
		{"an absent folder is unknown", "en", absentFolderIsUnknown},
		{"the picture claims no 404 for an unseen file", "en", pictureClaimsNo404ForAnUnseenFile},
		{"each exception names its own zone", "en", eachExceptionNamesItsOwnZone},
		{"notes wrap on a phone", "zh-CN", notesWrapOnAPhone},
		{"a server outside http is named", "en", serverOutsideHTTPIsNamed},
		{"a paste shows its faulty line", "en", pasteShowsItsFaultyLine},
		{"downloads have names of their own", "en", downloadsHaveNamesOfTheirOwn},
		{"a changed file is named", "en", changedFileIsNamed},
		{"an example can be undone", "en", exampleCanBeUndone},
		{"stopped work can run again", "en", stoppedWorkCanRunAgain},
		{"trace takes a URL", "en", traceTakesAURL},
		{"another server gets lines to paste", "en", anotherServerGetsLinesToPaste},
		{"line numbers can be read", "en", lineNumbersCanBeRead},
	} {
		t.Run(c.name, func(t *testing.T) {
			app := browser.For(t)
			app.OpenFile(path, c.language)
			app.Await(done)
			c.run(t, app)
			mustBeQuiet(t, app, path)
		})
	}
	t.Run("the policy forbids requests", func(t *testing.T) {
		app := browser.For(t)
		app.OpenFile(path, "en")
		policyForbidsRequests(t, app)
	})
}

// mustBeQuiet fails the test if the page has had an error, or has asked for anything outside itself.
func mustBeQuiet(t *testing.T, app *browsertest.App, path string) {
	t.Helper()
	requests, problems := app.Recorded()
	if !slices.Contains(requests, "file://"+path) {
		t.Errorf("the page's own request was not recorded: %q", requests)
	}
	for _, url := range requests {
		if url != "file://"+path && !strings.HasPrefix(url, "blob:") && !strings.HasPrefix(url, "data:") {
			t.Errorf("the page asked for %s", url)
		}
	}
	for _, problem := range problems {
		t.Error(problem)
	}
}

const done = `body[data-state="done"]`

// press clicks, and waits for the work that this starts.
func press(app *browsertest.App, selector string) {
	app.Click(selector)
	app.Await(done)
}

func paste(app *browsertest.App, text string) {
	press(app, "#clear")
	app.Paste(text)
	app.Await(done + " #verdict > :not(.note)")
}

func drop(app *browsertest.App, paths ...string) {
	press(app, "#clear")
	app.Drop(paths...)
	app.Await(done + " #verdict > :not(.note)")
}

// command runs crawlbrake in the working folder, with none of this machine's range lists.
func command(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	if args[0] != "trace" {
		args = append(args, "--state-dir", t.TempDir())
	}
	var out, errors strings.Builder
	cli.Run(append(args, "--offline"), strings.NewReader(""), &out, &errors)
	return out.String(), errors.String()
}

func example(t *testing.T, name string) string {
	t.Helper()
	return read(t, filepath.Join("examples", name+".conf"))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testprog.Must(t, err)
	return string(content)
}

// shows fails the test unless the visible text of a selector holds each of the texts. White space does not matter.
func shows(t *testing.T, app *browsertest.App, selector string, texts ...string) {
	t.Helper()
	got := strings.Join(strings.Fields(app.Text(selector)), " ")
	for _, text := range texts {
		if !strings.Contains(got, strings.Join(strings.Fields(text), " ")) {
			t.Errorf("%s shows %q, which lacks %q", selector, got, text)
		}
	}
}
