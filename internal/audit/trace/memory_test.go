package trace_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/audit/trace"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

var siteFiles = map[string]string{
	"nginx.conf":            "events {}\nhttp {\n    include zones.conf;\n    include sites/*/*.conf;\n}\n",
	"zones.conf":            "limit_req_zone $binary_remote_addr zone=perip:1m rate=1r/s;\n",
	"sites/a/site.conf":     "server {\n    server_name example.com;\n    root www;\n    limit_req zone=perip burst=2 nodelay;\n}\n",
	"sites/a/.hidden.conf":  "not loaded {",
	"unused/old.conf":       "server { listen 81; }\n",
	"www/index.html":        "home",
	"www/robots.txt":        "Sitemap: https://example.com/lists/everything\n",
	"www/lists/everything":  "<urlset/>",
	"www/lists/unmentioned": "text",
}

// commandResults holds what check, trace and fix give for one config.
type commandResults struct {
	Check *check.Result
	Trace *trace.Result
	Diff  string
}

func runCommands(t *testing.T, path string, files source.FileSystem) commandResults {
	t.Helper()
	source, err := conf.Load(path, conf.Options{FileSystem: files})
	testprog.Must(t, err)
	config := model.Compile(source)

	results := commandResults{Check: check.Run(nginx.New(config), check.Options{Crawlers: crawler.SearchEngines()})}
	client := sim.Client{Address: crawler.Browser.SampleAddress}
	results.Trace, err = trace.Run(nginx.New(config),
		trace.Options{Request: sim.Request{Client: client, Method: "GET", Target: "/robots.txt"}})
	testprog.Must(t, err)
	plan, err := fix.Make(config, fix.Options{})
	testprog.Must(t, err)
	results.Diff, _, err = plan.Diff()
	testprog.Must(t, err)
	return results
}

func TestFilesInMemoryGiveTheSameResultsAsOnDisk(t *testing.T) {
	for name, entry := range map[string]string{"main file": "nginx.conf", "folder": "."} {
		t.Run(name, func(t *testing.T) {
			dir := source.Resolve(nginxtest.Write(t, siteFiles))
			onDisk := runCommands(t, filepath.Join(dir, entry), nil)
			testprog.Must(t, os.RemoveAll(dir)) // so that a read from the disk changes the result

			texts := map[string]string{}
			for path, text := range siteFiles {
				texts[filepath.Join(dir, path)] = text
			}
			inMemory := runCommands(t, filepath.Join(dir, entry), source.InMemory(texts))

			want, err := json.Marshal(onDisk)
			testprog.Must(t, err)
			got, err := json.Marshal(inMemory)
			testprog.Must(t, err)
			if !slices.Equal(got, want) {
				t.Errorf("in memory: %s\non disk:   %s", got, want)
			}
			if len(inMemory.Check.Findings) == 0 || inMemory.Trace.Idle.Status != 200 || inMemory.Trace.Saturated.Status != 503 {
				t.Errorf("want findings, and a robots.txt that gets 200 and then 503: %s", got)
			}
			if !strings.Contains(inMemory.Diff, "everything") {
				t.Errorf("the fix does not cover the sitemap that robots.txt names:\n%s", inMemory.Diff)
			}
		})
	}
}
