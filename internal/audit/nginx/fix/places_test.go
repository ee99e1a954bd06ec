package fix_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/apply"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

func TestHostPatchesOneSiteAndLeavesASharedFileAlone(t *testing.T) {
	dir, p := fixCopy(t, nginxtest.Write(t, map[string]string{
		"nginx.conf": config(
			zone + server("example.com", "include limits.conf;\n"+backend) + server("other.test", "include limits.conf;\n"+backend),
		),
		"limits.conf": limit + "limit_req_status 503;\n",
	}), fix.Options{Host: "example.com"})
	if len(p.Changes) != 1 {
		t.Fatalf("%d files change; left: %v", len(p.Changes), p.Left)
	}
	nginx := withLimitsFull(t, dir)
	wantStatuses(t, nginx, map[string]int{"/": 429, "/robots.txt": 200})
	if got := nginx.Get(nginxtest.Request{Host: "other.test", Target: "/robots.txt"}).Status; got != 503 {
		t.Errorf("the other site's refusal is now %d", got)
	}
}

func TestAServerInSeveralFilesGetsANote(t *testing.T) {
	dir, p := fixCopy(t, nginxtest.Write(t, spreadSite), fix.Options{})
	if len(p.Changes) != 3 {
		t.Errorf("%d files change", len(p.Changes))
	}
	contains(t, cautions(p), "The patch is spread over")
	wantStatuses(t, withLimitsFull(t, dir), map[string]int{"/robots.txt": 200, "/api/x": 429, "/app.php": 429})
}

func TestAVendorsZoneFileIsNotTouched(t *testing.T) {
	_, p := fixCopy(t, nginxtest.Write(t, map[string]string{
		"nginx.conf": config(
			"include vendor.conf;\ninclude site.conf;\n",
		),
		"vendor.conf": "# Replaced every night. DO NOT EDIT.\n" + zone,
		"site.conf":   server("example.com", limit+backend),
	}), fix.Options{})
	if len(p.Changes) != 1 || filepath.Base(p.Changes[0].File.Path) != "site.conf" {
		t.Errorf("the changes are %v", p.Changes)
	}
}

func TestAnUnknownBlocksAPatchOnlyIfTheLinesDependOnIt(t *testing.T) {
	site := func(lines string) string { return server("example.com", limit+lines+backend) }
	for note, text := range map[string]string{
		"conf.d/*.conf":      config(zone + "include /etc/nginx/conf.d/*.conf;\n" + site("")),
		"local.conf":         config(zone + site("include local.conf;\n")),
		"The rate of zone z": config(strings.Replace(zone, "1r/s", "{{ rate }}", 1) + site("")),
		"defined":            site(""),
	} {
		p := plan(t, filepath.Join(nginxtest.Write(t, map[string]string{"nginx.conf": text}), "nginx.conf"), fix.Options{})
		if len(p.Changes) != 1 ||
			!strings.Contains(cautions(p), strings.Replace(note, "defined", "The http block is not in these files", 1)) {
			t.Errorf("%s: %d files change; left: %v; notes: %s", note, len(p.Changes), p.Left, cautions(p))
		}
	}
	for _, text := range []string{config(zone + site("limit_req_status {{ status }};\n")), limit} {
		p := plan(t, filepath.Join(nginxtest.Write(t, map[string]string{"nginx.conf": text}), "nginx.conf"), fix.Options{})
		if len(p.Changes) > 0 || len(p.Left) != 1 || !strings.Contains(fmt.Sprint(p.Left[0].Lines), "location = /./count_robots") {
			t.Errorf("%d files change in %q; left: %v", len(p.Changes), text, p.Left)
		}
	}
}

func TestTheRecipeStaysOutsideATemplatesCondition(t *testing.T) {
	text := zone + "server {\nserver_name example.com;\n{% if limited %}\n" + limit + backend + "{% endif %}\n}\n"
	p := plan(t, filepath.Join(nginxtest.Write(t, map[string]string{"site.j2": text}), "site.j2"), fix.Options{})
	if len(p.Changes) != 1 || strings.Index(p.Changes[0].Text, "no-store") > strings.Index(p.Changes[0].Text, "{% if") {
		t.Errorf("changes: %v, left: %v", p.Changes, p.Left)
	}
}

func TestLogStatus(t *testing.T) {
	for before, after := range map[string]string{
		"access_log a.log;":                                   "access_log a.log cb_combined;",
		"log_format m '$status'; access_log a.log m;":         "'$status' ' $limit_req_status';",
		`log_format j '{"s":"$status"}'; access_log a.log j;`: `'{"s":"$status","limit_req_status":"$limit_req_status"}';`,
	} {
		http := before + "\n" + zone + server("example.com", limit)
		_, text, _ := fixed(t, http, fix.Options{LogStatus: true})
		contains(t, text, after)
		_, text, _ = fixed(t, http, fix.Options{})
		contains(t, text, before)
	}
	_, _, p := fixed(t, zone+server("example.com", limit), fix.Options{LogStatus: true})
	contains(t, cautions(p), "No access_log")
}

func TestAGeneratedFileGetsProvedLinesAndTheirPlace(t *testing.T) {
	site := server("example.com", limit+backend)
	for advice, text := range map[string]string{
		"server-snippet":   config(zone + "init_by_lua_block { lua_ingress = require('lua_ingress') }\n" + site),
		"Advanced tab":     config(zone + strings.Replace(site, limit, limit+"access_log /data/logs/proxy-host-1_access.log;\n", 1)),
		"--edit-generated": "# Ansible managed\n" + config(zone+site),
	} {
		path := filepath.Join(nginxtest.Write(t, map[string]string{"nginx.conf": text}), "nginx.conf")
		p := plan(t, path, fix.Options{})
		if len(p.Changes) > 0 || len(p.Left) != 1 || !p.Left[0].Proved {
			t.Fatalf("%s: %d files change; left: %v", advice, len(p.Changes), p.Left)
		}
		contains(t, p.Left[0].Advice, advice)
		inHTTP, inServer, _ := strings.Cut(strings.Join(p.Left[0].Lines, "\n"), "# In the server block")
		pasted := config(zone + inHTTP + server("example.com", limit+"#"+inServer+"\n"+backend))
		dir := nginxtest.Write(t, map[string]string{"nginx.conf": pasted})
		wantStatuses(t, withLimitsFull(t, dir), map[string]int{"/": 429, "/robots.txt": 200})

		if p := plan(t, path, fix.Options{EditGenerated: true}); len(p.Changes) != 1 || len(p.Left) > 0 {
			t.Errorf("%s, with --edit-generated: %d files change; left: %v", advice, len(p.Changes), p.Left)
		}
	}
}

func TestAVendorsIncludeIsNotTouched(t *testing.T) {
	const vendor = "# Replaced every night by the updater. DO NOT EDIT.\n" + limit + "limit_req_status 503;\n"
	dir, _ := fixCopy(t, nginxtest.Write(t, map[string]string{
		"nginx.conf": config(zone + server("example.com", "include vendor.conf;\n"+backend)), "vendor.conf": vendor,
	}), fix.Options{})
	if got := read(t, filepath.Join(dir, "vendor.conf")); got != vendor {
		t.Errorf("the vendor's file became:\n%s", got)
	}
	wantStatuses(t, withLimitsFull(t, dir), map[string]int{"/": 429, "/robots.txt": 200})
}

func TestATemplateStillRenders(t *testing.T) {
	template := strings.NewReplacer("$", "${DOLLAR}", "1r/s", "${RATE}").Replace(zone) +
		server("${SITE}", limit+"add_header X-Site ${SITE} always;\n"+backend)
	p := plan(t, filepath.Join(nginxtest.Write(t, map[string]string{"site.template": template}), "site.template"), fix.Options{})
	if len(p.Changes) != 1 {
		t.Fatalf("left: %v", p.Left)
	}
	render := exec.Command(testprog.Find(t, "envsubst"))
	render.Env = []string{"DOLLAR=$", "SITE=example.com", "RATE=1r/s"}
	render.Stdin = strings.NewReader(p.Changes[0].Text)
	rendered, err := render.Output()
	testprog.Must(t, err)
	nginx := withLimitsFull(t, nginxtest.Write(t, map[string]string{"nginx.conf": config(string(rendered))}))
	wantStatuses(t, nginx, map[string]int{"/robots.txt": 200})
	if refusal := nginx.Get(request("/")); !isProperRefusal(refusal) || refusal.Joined("X-Site") != "example.com" {
		t.Errorf("the refusal is %s", describe(refusal))
	}
}

func TestNoPlaceholderIsCopiedIntoAnotherFile(t *testing.T) {
	p := plan(t, filepath.Join(nginxtest.Write(t, map[string]string{
		"nginx.conf.j2": config(strings.Replace(zone, "1r/s", "{{ rate }}", 1) + "include site.conf;\n"),
		"site.conf":     server("example.com", limit+backend),
	}), "nginx.conf.j2"), fix.Options{})
	if len(p.Changes) != 1 || strings.Contains(p.Changes[0].Text, "{{") || !strings.Contains(p.Changes[0].Text, "count_robots") {
		t.Errorf("changes: %v, left: %v", p.Changes, p.Left)
	}
}

func TestZonesAreDeclaredOutsideATemplatesLoop(t *testing.T) {
	p := plan(t, filepath.Join(nginxtest.Write(t, map[string]string{
		"nginx.conf":    config(zone + "include sites.conf;\n"),
		"sites.conf.j2": "#jinja2: trim_blocks: true\n{% for name in names %}\n" + server("{{ name }}", limit+backend) + "{% endfor %}\n",
	}), "nginx.conf"), fix.Options{})
	if len(p.Changes) != 1 {
		t.Fatalf("left: %v", p.Left)
	}
	outside, _, _ := strings.Cut(p.Changes[0].Text, "{% for")
	if !strings.HasPrefix(outside, "#jinja2") || strings.Count(outside, "limit_req_zone") != 2 {
		t.Errorf("the template is now:\n%s", p.Changes[0].Text)
	}
}

func TestAFolderIsPatchedWhereverCheckLooks(t *testing.T) {
	dir := nginxtest.Write(t, map[string]string{
		"nginx.conf":                   config("include /etc/nginx/conf.d/*.conf;\n"),
		"conf.d/status.conf":           "server { listen 8081; location / { stub_status; } }\n",
		"templates/site.conf.template": zone + server("${SITE_NAME}", limit+backend),
		"edge/nginx.conf":              config(zone + server("edge.test", limit+backend)),
	})
	p := plan(t, dir, fix.Options{})
	if len(p.Changes) != 2 || len(p.Sites) != 2 {
		t.Fatalf("changes: %v, left: %v", p.Changes, p.Left)
	}
	_, err := apply.Write(t.Context(), p.After.Source, p.Changes, apply.Options{})
	testprog.Must(t, err)
	again := plan(t, dir, fix.Options{})
	isFixable := func(f rules.Finding) bool { return f.Fixable }
	if len(again.Changes) > 0 || slices.ContainsFunc(slices.Concat(findings(p.After), findings(again.After)), isFixable) {
		t.Errorf("a second run changes %d files, and check finds %v", len(again.Changes), findings(again.After))
	}
	if restored, err := apply.Undo(dir, ""); err != nil || len(restored) != 2 {
		t.Errorf("--undo restores %v: %v", restored, err)
	}
}

func TestALimitThatOnePlaceholderFillsInIsPatched(t *testing.T) {
	const zones = "limit_conn_zone $binary_remote_addr zone=addr:1m;\n"
	_, text, p := fixed(t, zones+server("example.com", "limit_conn {{ connections | default('addr 20') }};\n"+backend), fix.Options{})
	contains(t, text, "zone=cb_robots_addr:1m;", "limit_conn cb_robots_addr 20;")
	contains(t, cautions(p), "A template fills in the number of connections")
}
