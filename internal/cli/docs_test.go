package cli_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/report"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

func keepCurrent(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if readFile(t, path) != want {
		t.Errorf("%s has drifted; run go test ./internal/cli -run Docs -update. It should be:\n%s", path, want)
	}
}

func TestDocsHaveTheCurrentRules(t *testing.T) {
	keepCurrent(t, "../../docs/rules.md", report.RuleReference())
}

// A console block holds one command and its output. A line of "..." ends the quotation early.
var quotedRun = regexp.MustCompile("(?s)```console\n\\$ crawlbrake ([^\n]*)\n(.*?)```")

func TestDocsQuoteRealOutput(t *testing.T) {
	t.Chdir("../..")
	t.Setenv("CRAWLBRAKE_OFFLINE", "1")
	pages, _ := filepath.Glob("docs/*.md")
	quoted := 0
	for _, page := range append(pages, "README.md") {
		keepCurrent(t, page, quotedRun.ReplaceAllStringFunc(readFile(t, page), func(block string) string {
			quoted++
			parts := quotedRun.FindStringSubmatch(block)
			output := run(t, strings.Fields(parts[1])...).stdout
			if head, cut := strings.CutSuffix(parts[2], "\n...\n"); cut {
				lines := strings.Split(output, "\n")
				output = strings.Join(lines[:min(len(lines), strings.Count(head, "\n")+1)], "\n") + "\n...\n"
			}
			return "```console\n$ crawlbrake " + parts[1] + "\n" + strings.TrimRight(output, "\n") + "\n```"
		}))
	}
	if quoted == 0 {
		t.Error("found no quoted output")
	}
}
