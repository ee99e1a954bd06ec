package fix_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/apply"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// The folders in testdata hold what earlier releases wrote: released has the zones patch, and asked-again the small one.

func TestTheZonesPatchIsNotPatchedAgain(t *testing.T) {
	p := plan(t, "testdata/released/nginx.conf", fix.Options{})
	if len(p.Changes)+len(p.Left) > 0 || slices.ContainsFunc(findings(p.After), func(f rules.Finding) bool { return f.Fixable }) {
		t.Errorf("changes: %v, left: %v, findings: %v", p.Changes, p.Left, findings(p.After))
	}
	dir, _ := fixCopy(t, "testdata/released", fix.Options{CrawlerFiles: []string{"/app/news"}})
	wantStatuses(t, withLimitsFull(t, dir), map[string]int{"/": 429, "/robots.txt": 200, "/app/news": 200})
}

func TestCheckSeesEditsAfterTheZonesPatch(t *testing.T) {
	text := read(t, "testdata/released/nginx.conf")
	for _, c := range [][3]string{
		{"zone=perip:1m rate=1r/s", "zone=perip:1m rate=1r/m", "The rate 1r/m in this line has no effect"},
		{"zone=perip:1m", "zone=perip:9m", "The size 9m in this line has no effect"},
		{"limit_req_zone $binary_remote_addr", "limit_req_zone $host", "The key $host in this line has no effect"},
		{"perip_pages:1m rate=1r/s", "perip_pages:1m rate=6r/m", "Retry-After is 1, but at 6r/m zone perip_pages needs 10 seconds"},
	} {
		edited := nginxtest.Write(t, map[string]string{"nginx.conf": strings.Replace(text, c[0], c[1], 1)})
		contains(t, messagesFor(t, edited), c[2])
	}
}

func TestTheLinesThatAskAgainAreReplaced(t *testing.T) {
	const before = "testdata/asked-again"
	isTooWide := func(f rules.Finding) bool { return f.Rule == nginx.ExemptionTooWide && f.Severity == rules.Warning }
	if found := findings(nginxtest.Compile(t, before)); !slices.ContainsFunc(found, isTooWide) {
		t.Errorf("check does not warn of the unlimited URLs: %v", found)
	}
	dir, p := fixCopy(t, before, fix.Options{})
	text := read(t, filepath.Join(dir, "nginx.conf"))
	if strings.Contains(text, "$request_uri") || strings.Contains(text, "asked for again") ||
		slices.ContainsFunc(findings(p.After), isTooWide) {
		t.Errorf("the config is now:\n%s", text)
	}
	pages := map[string]string{"example.com": "429", "text.test": "our own text", "file.test": "our own file", "private.test": "429"}
	for host, page := range pages {
		nginx := nginxtest.Stage(t, dir).Start()
		nginx.Saturate(nginxtest.Request{Host: host, Target: "/"})
		for _, target := range []string{"/robots.txt", "/app/news"} {
			r := nginxtest.Request{Host: host, Target: target}
			first := nginx.Get(r)
			nginx.Saturate(r)
			if refusal := nginx.Get(r); first.Status != 200 || !isProperRefusal(refusal) || !strings.Contains(refusal.Body, page) {
				t.Errorf("%s%s gets %d, and after its own flood %s", host, target, first.Status, describe(refusal))
			}
		}
	}
	_, err := apply.Undo(filepath.Join(dir, "nginx.conf"), "")
	testprog.Must(t, err)
	if read(t, filepath.Join(dir, "nginx.conf")) != read(t, before+"/nginx.conf") {
		t.Error("--undo does not bring the earlier lines back")
	}
}

const askAgain = "limit_req_status 429;\nerror_page 429 = @over_limit;\nlocation @over_limit {\n" +
	`if ($request !~ "^(?:GET|HEAD) /(?:robots\.txt|feed/?) HTTP/[0-9.]+$") { return 429; }` + "\ntry_files \"\" $request_uri;\n" +
	"add_header Retry-After 1 always;\nadd_header Cache-Control no-store always;\n}\n"

func TestSharedLinesThatAskAgainStayWhileASiteNeedsThem(t *testing.T) {
	const site = limit + "include again.conf;\n" + backend
	dir, _ := fixCopy(t, nginxtest.Write(t, map[string]string{
		"nginx.conf": config(zone + server("b.test", site) + server("example.com", site)), "again.conf": askAgain,
	}), fix.Options{Host: "b.test"})
	wantStatuses(t, withLimitsFull(t, dir), map[string]int{"/": 429, "/robots.txt": 200})
}

func TestCheckFindsWhatEarlierLinesOpen(t *testing.T) {
	const cache = "proxy_cache_path t keys_zone=robots_proxy:1m;\n" +
		"map $request_uri $robots_proxy { default off; /robots.txt robots_proxy; FEED }\n"
	const cached = "location / {\nproxy_pass http://127.0.0.1:9000;\nproxy_cache $robots_proxy;\nproxy_cache_valid 200 5m;\n" +
		"proxy_ignore_headers Cache-Control Expires;\n}\n"
	const login = "location / { " + limit + "proxy_pass http://127.0.0.1:9000; }\n" +
		"location /feed { auth_request /auth; proxy_pass http://127.0.0.1:9000; }\nlocation = /auth { internal; " + limit
	for http, want := range map[string]string{
		strings.Replace(cache, "FEED", "/feed robots_proxy;", 1) + server("example.com", cached): "These lines cache /feed for everyone",
		strings.Replace(cache, "FEED", "", 1) + server("example.com", cached):                    "",
		server("example.com", askAgain+login+"proxy_pass http://127.0.0.1:9000/deny; }\n"):       "takes the answer for a login",
		server("example.com", askAgain+login+"try_files /absent =401; }\n"):                      "takes the answer for a login",
	} {
		var errors string
		for _, f := range findings(nginxtest.Compile(t, nginxtest.Write(t, map[string]string{"nginx.conf": config(zone + http)}))) {
			if f.Rule == nginx.ExemptionTooWide && f.Severity == rules.Error {
				errors += f.Message
			}
		}
		if !strings.Contains(errors, want) || want == "" && errors != "" {
			t.Errorf("got %q, want %q, for:\n%s", errors, want, http)
		}
	}
}
