package fix_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

func TestRetryAfterFitsTheLimitOnPages(t *testing.T) {
	const slow = "limit_req_zone $binary_remote_addr zone=slow:1m rate=6r/m;\nlimit_req_zone $binary_remote_addr zone=mid:1m rate=20r/m;\n"
	const assets = "map $uri $key { /a.css ''; default $host; }\nlimit_req_zone $key zone=k:1m rate=1r/s;\n" +
		"limit_conn_zone $host zone=c:1m;\n"
	dir, _, p := fixed(t, zone+slow+assets+server("slow.test", "limit_req zone=slow;\n")+
		server("both.test", "limit_req zone=k;\nlimit_conn c 300;\n")+
		server("example.com", limit+"location /signin { limit_req zone=slow; }\nlocation /search { limit_req zone=mid; }\n")+
		server("search.test", "location /search { limit_req zone=mid; }\n"), fix.Options{})
	site := nginxtest.Stage(t, dir)
	for url, want := range map[string]string{"slow.test/": "10", "example.com/": "1", "both.test/": "1", "search.test/search": "4"} {
		host, path, _ := strings.Cut(url, "/")
		if _, full, _ := site.Measure(nginxtest.Request{Host: host, Target: "/" + path}); full.Joined("Retry-After") != want {
			t.Errorf("%s: Retry-After is %q, want %s", url, full.Joined("Retry-After"), want)
		}
	}
	for _, f := range findings(p.After) {
		if f.Fixable || f.Rule == rules.RetryAfterInvalid {
			t.Errorf("after the fix: %s", f.Message)
		}
	}
}

func TestALimitOnAFormOrAnAPIKeepsItsRefusal(t *testing.T) {
	const forms = "limit_req_zone $binary_remote_addr zone=forms:1m rate=4r/m;\n"
	for lines, status := range map[string]int{
		"location /club/apply { limit_req zone=forms; limit_req_status 403; }\n": 403,
		"location /club/apply { limit_req zone=forms; }\n":                       503,
		"location /api/ { limit_req zone=z; limit_req_status 444; }\n":           0,
	} {
		_, text, p := fixed(t, zone+forms+server("example.com", backend+lines), fix.Options{})
		isError := func(f rules.Finding) bool { return f.Severity == rules.Error || f.Fixable }
		if len(p.Changes) > 0 || slices.ContainsFunc(findings(p.After), isError) {
			t.Errorf("check finds %v in:\n%s", findings(p.After), text)
		}
		dir, text, _ := fixed(t, zone+forms+server("example.com", limit+backend+lines), fix.Options{})
		site := nginxtest.Stage(t, dir)
		_, page, _ := site.Measure(request("/"))
		if _, form, _ := site.Measure(request(strings.Fields(lines)[1])); form.Status != status || !isProperRefusal(page) {
			t.Errorf("the form's refusal is %d, and a page's %s, from:\n%s", form.Status, describe(page), text)
		}
	}
}

func TestEachRefusalKeepsItsOwnPage(t *testing.T) {
	const lines = "error_page 429 /slow-down.html;\nerror_page 503 /closed.html;\nlocation /news/ { " + limit + "}\n" +
		"location /signin { " + limit + "limit_req_status 429; }\nlocation /shop/ { " + limit + "limit_req_status 429; }\n"
	dir, _ := fixCopy(t, nginxtest.Write(t, map[string]string{
		"nginx.conf": config(zone + server("example.com", lines)), "www/slow-down.html": "slow down", "www/closed.html": "closed",
	}), fix.Options{})
	site := nginxtest.Stage(t, dir)
	for target, page := range map[string]string{"/news/": "closed", "/signin": "slow down", "/shop/": "slow down"} {
		r := request(target)
		r.Method = http.MethodPost
		if _, full, _ := site.Measure(r); full.Status != 429 || full.Body != page {
			t.Errorf("the refusal of %s is %s", target, describe(full))
		}
	}
}

func TestASiteThatInterceptsErrorsIsPatched(t *testing.T) {
	for name, c := range map[string]struct{ lines, errorPage string }{
		"pages that are not in the checkout": {
			"error_page 404 500 502 503 /oops.html;\nerror_page 429 /wait.html;\n" +
				"location = /oops.html { internal; root absent; }\nlocation = /wait.html { internal; root absent; }\n", "/oops.html",
		},
		"numbered pages": {
			"error_page 404 /404.html;\nerror_page 500 502 503 /50x.html;\nlocation ~ [45]\\d\\d\\.html$ { internal; }\n", "/404.html",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, _ := fixCopy(t, nginxtest.Write(t, map[string]string{
				"nginx.conf": config(zone + "include site.conf;\n"),
				"site.conf":  server("example.com", limit+"proxy_intercept_errors on;\n"+c.lines+backend),
			}), fix.Options{})
			nginx := withLimitsFull(t, dir)
			wantStatuses(t, nginx, map[string]int{"/robots.txt": 200, c.errorPage: 429})
			if refusal := nginx.Get(request("/")); !isProperRefusal(refusal) {
				t.Errorf("the refusal is %s", describe(refusal))
			}
		})
	}
}

func TestCheckSeesARateThatWasLoweredAfterTheFix(t *testing.T) {
	_, text, _ := fixed(t, zone+server("example.com", limit), fix.Options{})
	edited := nginxtest.Write(t, map[string]string{"nginx.conf": strings.Replace(text, "zone=z:1m rate=1r/s", "zone=z:1m rate=6r/m", 1)})
	contains(t, messagesFor(t, edited), "Retry-After is 1, but at 6r/m zone z needs 10 seconds")
}

func TestTheSitesOwnRefusalIsKept(t *testing.T) {
	for name, c := range map[string]struct{ lines, target, body, retryAfter string }{
		"text": {"error_page 503 @busy;\nlocation @busy { return 503 'our own busy page'; }\n", "/", "our own busy page", "1"},
		"Retry-After": {
			"limit_req_status 429;\nerror_page 429 @busy;\n" +
				"location @busy {\nadd_header Retry-After 60 always;\nreturn 429 'slow';\n}\n", "/", "slow", "60",
		},
		"one line": {"limit_req_status 429;\nerror_page 429 @busy;\nlocation @busy { return 429 'slow'; }\n", "/", "slow", "1"},
		"beside an application's 429": {
			"limit_req_status 429;\nerror_page 429 @busy;\nlocation @busy { return 429 'slow'; }\n" +
				"location /img { proxy_intercept_errors on; error_page 404 /x; proxy_pass http://127.0.0.1:9000; }\n", "/", "slow", "1",
		},
		"file":                 {"error_page 503 =200 /index.html;\nlocation = /index.html { root www; }\n", "/", "home", "1"},
		"file behind an alias": {"error_page 503 /errors/index.html;\nlocation /errors/ { internal; alias www/; }\n", "/", "home", "1"},
		"an API's own": {
			"location /api { limit_req_status 429; error_page 429 @json; }\n" +
				"location @json { default_type application/json; return 429 '{}'; }\n",
			"/api", "{}", "1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, text, p := fixed(t, zone+server("example.com", limit+c.lines+backend), fix.Options{})
			nginx := withLimitsFull(t, dir)
			refusal := nginx.Get(request(c.target))
			if !isProperRefusal(refusal) || refusal.Body != c.body || refusal.Joined("Retry-After") != c.retryAfter {
				t.Errorf("the refusal is %s, from:\n%s", describe(refusal), text)
			}
			wantStatuses(t, nginx, map[string]int{"/robots.txt": 200})
			if strings.Contains(cautions(p), "no longer") {
				t.Errorf("nothing is lost, but the notes say: %s", cautions(p))
			}
		})
	}
}

func TestAlwaysHeadersAreKeptOrNamed(t *testing.T) {
	lines := "add_header Strict-Transport-Security max-age=1 always;\n" +
		"add_header X-Frame-Options DENY always;\nerror_page 500 503 /index.html;\n" +
		"location /api { add_header Access-Control-Allow-Origin * always; " +
		"add_header X-Frame-Options SAMEORIGIN always; error_page 404 /x; }\n"
	dir, _, p := fixed(t, zone+server("example.com", limit+lines), fix.Options{})
	refusal := withLimitsFull(t, dir).Get(request("/api"))
	if refusal.Joined("Strict-Transport-Security") != "max-age=1" || refusal.Joined("Access-Control-Allow-Origin") != "*" ||
		!isProperRefusal(refusal) {
		t.Errorf("the refusal is %s", describe(refusal))
	}
	contains(t, cautions(p), `header from "add_header X-Frame-Options SAMEORIGIN always"`, `page from "error_page 500 503 /index.html"`)
}

func TestOther429sEndAsBefore(t *testing.T) {
	application := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, `{"quota":0}`)
	}))
	defer application.Close()
	slow := strings.Replace(zone, "1r/s", "1r/m", 1)
	lines := "proxy_intercept_errors on;\nerror_page 404 /index.html;\nlocation = /closed { return 429; }\n"
	dir, _, _ := fixed(t, slow+server("example.com", limit+lines+backend), fix.Options{})
	nginx := nginxtest.StageAsIs(t, dir, application.Listener.Addr().String()).Start()
	if reply := nginx.Get(request("/closed")); reply.Status != 429 || reply.Joined("Retry-After") != "" {
		t.Errorf("return 429 ends as %s", describe(reply))
	}
	for _, target := range []string{"/", "/robots.txt"} {
		if reply := nginx.Get(request(target)); reply.Body != `{"quota":0}` || reply.Joined("Retry-After") != "3600" {
			t.Errorf("the application's 429 for %s ends as %s", target, describe(reply))
		}
		nginx.Saturate(request("/"))
	}
	if reply := nginx.Get(request("/")); !isProperRefusal(reply) || reply.Joined("Retry-After") != "63" {
		t.Errorf("a refusal is %s", describe(reply))
	}
}

func TestAFrontControllerOnAnErrorPageIsPatched(t *testing.T) {
	lines := "error_page 404 = /index.php;\nerror_page 502 /index.html;\nlocation ~ \\.php$ { proxy_pass http://127.0.0.1:9000; }\n"
	dir, _, _ := fixed(t, zone+server("example.com", limit+lines), fix.Options{})
	wantStatuses(t, withLimitsFull(t, dir), map[string]int{"/": 429, "/sitemap.xml": 200})
}

func TestADeletedStatusLineIsPutBackAlone(t *testing.T) {
	_, text, _ := fixed(t, zone+server("example.com", limit), fix.Options{})
	dir := nginxtest.Write(t, map[string]string{"nginx.conf": strings.Replace(text, "limit_req_status 429;", "", 1)})
	dir, _ = fixCopy(t, dir, fix.Options{})
	if text := read(t, filepath.Join(dir, "nginx.conf")); strings.Count(text, "location @") != 1 {
		t.Errorf("the config is now:\n%s", text)
	}
	wantStatuses(t, withLimitsFull(t, dir), map[string]int{"/": 429})
}

func TestRecursionIsNotAddedWhereAMissingErrorPageWouldLoop(t *testing.T) {
	dir, _, p := fixed(
		t,
		zone+server("example.com", limit+"error_page 404 /index.html;\nif ($arg_x) { return 404; }\nif ($uri = /gone) { return 404; }\n"),
		fix.Options{},
	)
	contains(t, cautions(p), "gets no Retry-After")
	testprog.Must(t, os.Remove(filepath.Join(dir, "www/index.html")))
	wantStatuses(t, nginxtest.Stage(t, dir).Start(), map[string]int{"/missing": 404})
	wantStatuses(t, withLimitsFull(t, dir), map[string]int{"/robots.txt": 200})
}

func TestHeadersThatAreMergedComeOnce(t *testing.T) {
	_, text, p := fixed(
		t,
		zone+"add_header_inherit merge;\nadd_header X-A 1 always;\n"+server("example.com", limit+"add_header X-B 1 always;\n"),
		fix.Options{},
	)
	page := request("/")
	refusal := nginxtest.Predict(p.After, page, &page)
	if refusal.Header("Retry-After") != "1" || refusal.Header("X-A") != "1" || refusal.Header("X-B") != "1" {
		t.Errorf("the refusal has %v, from:\n%s", refusal.Headers, text)
	}
}
