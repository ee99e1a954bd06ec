package nginx_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/serve/snippet"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// linesOf returns the config lines of a remedy, which follow its first line.
func linesOf(t *testing.T, f rules.Finding) string {
	t.Helper()
	_, lines, found := strings.Cut(f.Remedy, "\n")
	if !found {
		t.Fatalf("the remedy has no lines: %s", f.Remedy)
	}
	return lines
}

// paste puts a remedy's lines in place of old, apart from those for the top of the server.
func paste(t *testing.T, config, old string, f rules.Finding) string {
	t.Helper()
	lines := linesOf(t, f)
	top, inPlace, hasTop := strings.Cut(lines, "# in place of")
	if !hasTop {
		return strings.Replace(config, old, lines, 1)
	}
	config = strings.Replace(config, old, "\n#"+inPlace, 1)
	return strings.Replace(config, "root html;\n", "root html;\n"+top, 1)
}

// statuses lists real nginx's answers to Googlebot, a bad bot and a browser: for robots.txt, a page and /pretty.
func statuses(t *testing.T, config string) string {
	t.Helper()
	nginx := stage(t, config).Start()
	defer nginx.Stop()
	var clients []string
	for _, agent := range []string{nginxtest.UserAgents["googlebot"], "GPTBot", nginxtest.UserAgents["browser"]} {
		var answers []string
		for _, target := range []string{"/robots.txt", "/page.html", "/pretty"} {
			reply := nginx.Get(nginxtest.Request{Host: "example.com", Target: target, UserAgent: agent})
			answers = append(answers, strconv.Itoa(reply.Status))
		}
		clients = append(clients, strings.Join(answers, " "))
	}
	return strings.Join(clients, ", ")
}

func TestRemediesForABlockOnNginx(t *testing.T) {
	const (
		bots   = "if ($http_user_agent ~* bot) { return 403; }"
		served = "200 200 404, 200 200 404, 200 200 404"
		pretty = "location / { try_files $uri /index.html;\n%s\n}"
	)
	pages := fmt.Sprintf(pretty, "")
	for name, c := range map[string]struct {
		body, old string
		rule      *rules.Rule
		want      string
	}{
		"if in a server": {bots + pages, bots, rules.RobotsBlocked, "200 403 403, 200 403 403, 200 200 200"},
		"a flag of the site": {
			"set $blocked 0; if ($bot) { set $blocked 1; }\nif ($blocked) { return 403; }\n" + pages,
			"if ($blocked) { return 403; }", rules.RobotsBlocked, "200 403 403, 200 403 403, 200 200 200",
		},
		"a flag with the name that the remedy wants": {
			"set $Blocked_7 $bot; if ($Blocked_7) { return 403; }\n" + pages,
			"if ($Blocked_7) { return 403; }", rules.RobotsBlocked, "200 403 403, 200 403 403, 200 200 200",
		},
		"bare return": {"return 503;\n" + pages, "return 503;", rules.RobotsBlocked,
			"200 503 503, 200 503 503, 200 503 503"},
		"crawler in a server": {bots + pages, bots, rules.CrawlerBlocked, "200 200 200, 200 403 403, 200 200 200"},
		"if in a location":    {fmt.Sprintf(pretty, bots), bots, rules.RobotsBlocked, "200 403 403, 200 403 403, 200 200 200"},
		"crawler in a location": {
			fmt.Sprintf(pretty, "if ($bot) { return 403; }"), "if ($bot) { return 403; }",
			rules.CrawlerBlocked, "200 200 200, 200 403 403, 200 200 200",
		},
		"deny": {
			"deny all; location /pretty { allow all; } location ~ html$ { allow all; }\n#new", "#new", rules.RobotsBlocked, served,
		},
		"password": {"location ~ txt$ {" + password + "}\n#new", "#new", rules.RobotsBlocked, served},
		"auth_request": {
			"location ~ txt$ { auth_request /sso; } location = /sso { return 401; }\n#new", "#new", rules.RobotsBlocked, served,
		},
		"its location exists": {
			password + "location / { auth_basic off; } location = /robots.txt {\n#new\n}", "#new", rules.RobotsBlocked, served,
		},
		"denied in its location": {
			"location = /robots.txt { deny all; }" + pages, "deny all;", rules.RobotsBlocked,
			"200 200 200, 200 200 200, 200 200 200",
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := site("map $http_user_agent $bot { default 0; ~*bot 1; }\n", c.body)
			mended := paste(t, config, c.old, only(t, run(t, config), c.rule, rules.Error))
			if got := statuses(t, mended); got != c.want {
				t.Errorf("got %s, want %s, from:\n%s", got, c.want, mended)
			}
			for _, f := range findingsOf(run(t, mended), c.rule) {
				if f.Severity == rules.Error {
					t.Errorf("after the remedy: %s", f.Message)
				}
			}
		})
	}
}

func TestARemedyForTheLinesOfAnEarlierOne(t *testing.T) {
	const bots = "if ($http_user_agent ~* bot) { return 403; }"
	config := site("", bots)
	first := only(t, run(t, config), rules.RobotsBlocked, rules.Error)
	once := paste(t, config, bots, first)
	second := only(t, run(t, once), rules.CrawlerBlocked, rules.Error)
	if got := statuses(t, paste(t, once, second.Source, second)); got != "200 200 404, 200 403 403, 200 200 404" {
		t.Errorf("one remedy after the other gives %s", got)
	}
	doubled := site("", linesOf(t, first)+"\n"+linesOf(t, first))
	if got := statuses(t, doubled); got != "200 403 403, 200 403 403, 200 200 404" {
		t.Errorf("the same remedy twice gives %s", got)
	}
}

func TestNoLinesAreGivenThatWouldChangeMore(t *testing.T) {
	for _, body := range []string{
		"if ($http_user_agent ~* bot) { set $why bot; return 403; }",
		"location / { set $who $http_user_agent; if ($who ~* bot) { return 403; } }",
	} {
		if f := only(t, run(t, site("", body)), rules.RobotsBlocked,
			rules.Error); f.Remedy != rules.RobotsBlocked.RemedyFor(rules.FromConfig, webserver.Nginx) {
			t.Errorf("%s gets the remedy %s", body, f.Remedy)
		}
	}
}

// startBefore runs nginx in front of an application.
func startBefore(t *testing.T, files map[string]string, application http.HandlerFunc) *nginxtest.Process {
	t.Helper()
	backend := httptest.NewServer(application)
	t.Cleanup(backend.Close)
	return nginxtest.StageAsIs(t, nginxtest.Write(t, files), backend.Listener.Addr().String()).Start()
}

func TestRemediesForACacheOnNginx(t *testing.T) {
	cached := func(line string) string {
		return site("proxy_cache_path cache keys_zone=pages:1m;", "location / { "+app+" proxy_cache pages;\n"+line+"\n}")
	}
	remedyFor := func(line string) string {
		return linesOf(t, only(t, run(t, cached(line)), rules.RefusalCacheable, rules.Warning))
	}
	for line, want := range map[string]string{
		"proxy_cache_valid any 1m;":                "200 404 429 500 503",
		remedyFor("proxy_cache_valid any 1m;"):     "200 404",
		remedyFor("proxy_cache_valid 404 500 1m;"): "404",
		linesOf(t, storedRefusalFinding()):         "200 404",
	} {
		var asked atomic.Int64
		nginx := startBefore(t, withRoot(cached(line)), func(w http.ResponseWriter, r *http.Request) {
			status, _ := strconv.Atoi(r.URL.Path[1:])
			w.WriteHeader(status)
			_, _ = fmt.Fprint(w, asked.Add(1))
		})
		var stored []string
		for _, status := range []string{"200", "404", "429", "500", "503"} {
			first := nginx.Get(get("/" + status))
			if nginx.Get(get("/"+status)).Body == first.Body {
				stored = append(stored, status)
			}
		}
		if got := strings.Join(stored, " "); got != want {
			t.Errorf("%s stores %s, want %s", line, got, want)
		}
	}
}

// refuseBusyPaths is both crawlbrake, which refuses paths with "busy", and an application with a 401 of its own.
func refuseBusyPaths(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/nginx" && strings.Contains(r.Header.Get("X-Forwarded-Uri"), "busy"):
		w.Header().Set("Crawlbrake-Status", "429")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/token":
		http.Error(w, "expired", http.StatusUnauthorized)
	}
}

func TestRemediesForTheSnippetOnNginx(t *testing.T) {
	text, err := snippet.For("nginx", snippet.Options{Address: "127.0.0.1:9000"})
	testprog.Must(t, err)
	for name, c := range map[string]struct {
		body, old, target string
		rule              *rules.Rule
		before, after     string // how the status and body start
	}{
		"satisfy any": {
			"location /staff { satisfy any; deny all;\n#new\n" + app + " }", "#new", "/staff", nginx.ForwardAuthConflict,
			"200", "403",
		},
		"intercepted errors": {
			"location / { proxy_intercept_errors on; " + app + " }", "proxy_intercept_errors on;", "/token",
			nginx.ForwardAuthConflict, "401 <html>", "401 expired",
		},
		"error page of own": {"location / {\n#new\nerror_page 404 /busy.html; }", "#new", "/busy.html",
			rules.RefusalStatus, "401", "429"},
		"first asked in an error page": {
			"location /old {\n#new\nerror_page 418 = /page.html; return 418; }", "#new", "/old-busy", rules.RefusalStatus,
			"401", "429",
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := site("", included+c.body)
			found := findingsOf(runWithSnippet(t, config), c.rule)
			if len(found) != 1 {
				t.Fatalf("check says:%s", summary(runWithSnippet(t, config)))
			}
			for config, want := range map[string]string{config: c.before, paste(t, config, c.old, found[0]): c.after} {
				files := withRoot(config)
				files["crawlbrake.conf"] = text
				nginx := startBefore(t, files, refuseBusyPaths)
				reply := nginx.Get(get(c.target))
				if got := fmt.Sprint(reply.Status, " ", reply.Body); !strings.HasPrefix(got, want) {
					t.Errorf("got %s, want %s, from:\n%s", got, want, config)
				}
				if page := nginx.Get(get("/page.html")); page.Status != 200 {
					t.Errorf("a page gets %d from:\n%s", page.Status, config)
				}
			}
		})
	}
}

// storedRefusalFinding is what probe reports when a cache has served a refusal again.
func storedRefusalFinding() rules.Finding {
	cache := &rules.Cache{Scene: rules.Scene{Source: rules.FromProbe}, Status: http.StatusTooManyRequests}
	return rules.RefusalCacheable.Weigh(cache).Finding()
}
