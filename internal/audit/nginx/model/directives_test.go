package model_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

func compileHTTP(t *testing.T, lines string) *model.Config {
	return nginxtest.Compile(t, nginxtest.Write(t, map[string]string{
		"nginx.conf": "events {} http { " + lines + " }", "html/robots.txt": "",
	}))
}

func TestOnlyDirectivesThatCanRefuseAreGaps(t *testing.T) {
	for lines, want := range map[string]string{
		"brotli on; pagespeed on; otel_trace on; vhost_traffic_status_filter_by_host on;":              "",
		"fastcgi_read_timeout 5s; proxy_cache_purge z $uri; lua_code_cache on; log_by_lua_file a.lua;": "",
		"ssl_verify_client optional; modsecurity off; modsecurity_rules_file a.conf; new_guard off;":   "",
		"more_clear_input_headers Proxy; types { text/html html; }":                                    "",
		"server_name _; ssl_reject_handshake on;":                                                      "",
		"server_name example.com; ssl_reject_handshake on;":                                            "ssl_reject_handshake can refuse",
		"ssl_verify_client on;":                      "ssl_verify_client can refuse",
		"modsecurity on;":                            "modsecurity can refuse",
		"vhost_traffic_status_limit_traffic in:64G;": "vhost_traffic_status_limit_traffic can refuse",
		`more_set_input_headers "User-Agent: x";`:    "more_set_input_headers can refuse",
		"max_headers 100;":                           "",
		"max_headers 8;":                             "max_headers is so low",
		"cookie_limit_req zone=jar;":                 "does not know the directive cookie_limit_req,",
		"proxy_new_guard on;":                        "does not know the directive proxy_new_guard,",
		"bot_rules { block all; }":                   "does not know the directive bot_rules,",
	} {
		gaps := compileHTTP(t, "server { "+lines+" }").Servers[0].Gaps
		if want == "" && len(gaps) > 0 || want != "" && (len(gaps) != 1 || !strings.Contains(gaps[0].Reason, want)) {
			t.Errorf("%s\nwant a gap with %q, got %v", lines, want, gaps)
		}
	}
}

func TestTengineSyntaxIsJudgedByTheSignsOfTheServer(t *testing.T) {
	for _, line := range []string{
		"limit_req off;",
		"limit_req_zone $binary_remote_addr $uri $host zone=z:1m rate=1r/s;",
		"limit_req_zone $binary_remote_addr zone=z:1m rate=$speed;",
	} {
		for sign, want := range map[string]struct{ invalid, gaps int }{
			"server_info off;": {},
			"error_log /usr/local/tengine/logs/error.log;": {},
			"error_log /usr/local/openresty/error.log;":    {invalid: 1},
			"": {gaps: 1},
		} {
			config := compileHTTP(t, sign+line)
			if len(config.Invalid) != want.invalid || len(config.HTTP.Gaps) != want.gaps {
				t.Errorf("%s %s\nwant %+v, got %v and %v", sign, line, want, config.Invalid, config.HTTP.Gaps)
			}
		}
	}
}

// Debian's nginx cannot run these. The statuses follow the manuals and sources of Tengine, Passenger and nginx 1.31.5.
func TestModelFollowsOtherServers(t *testing.T) {
	const (
		tengine = `geo $friend { 127.0.0.2 1; } limit_req_zone $binary_remote_addr $uri zone=z:1m rate=1r/s;
			server { limit_req zone=z; limit_req_whitelist geo_var_name=friend geo_var_value=1; try_files /robots.txt =404;
				location /free { limit_req off; try_files /robots.txt =404; }
				location /act { limit_req zone=z burst=1 nodelay forbid_action=@busy; } location @busy { return 429; } }`

		predicates = `map $http_user_agent $is_bot { default 0; ~*bot 1; }
			server { location / { return 200; } location = /exact { return 201; } location ^~ /stop { return 202; }
				location $is_bot { return 403; location /inner { return 410; } }
				location $arg_a { return 204; } location ~ \.php$ { return 203; } }`
	)
	type request = nginxtest.Request
	for _, c := range []struct {
		name, lines string
		request     request
		status      int
	}{
		{"several keys", tengine, request{Target: "/a"}, 503},
		{"limit_req off", tengine, request{Target: "/free"}, 200},
		{"whitelist", tengine, request{Target: "/a", From: "127.0.0.2"}, 200},
		{"forbid_action", tengine, request{Target: "/act"}, 429},
		{"a predicate of 0", predicates, request{Target: "/"}, 200},
		{"a predicate beats a prefix", predicates, request{Target: "/", UserAgent: "bot"}, 403},
		{"the first predicate wins", predicates, request{Target: "/?a=1", UserAgent: "bot"}, 403},
		{"a later predicate", predicates, request{Target: "/?a=1"}, 204},
		{"inside a predicate", predicates, request{Target: "/inner", UserAgent: "bot"}, 410},
		{"an exact location beats a predicate", predicates, request{Target: "/exact", UserAgent: "bot"}, 201},
		{"^~ beats a predicate", predicates, request{Target: "/stop", UserAgent: "bot"}, 202},
		{"a regex beats a predicate", predicates, request{Target: "/a.php", UserAgent: "bot"}, 203},
		{"Passenger answers for a missing file", "server { passenger_enabled on; }", request{Target: "/"}, 200},
		{"max_headers is met", "server { max_headers 2; }", request{Target: "/robots.txt"}, 200},
		{"max_headers is passed", "server { max_headers 2; }", request{Target: "/robots.txt", Headers: [][2]string{{"A", "b"}}}, 400},
	} {
		config := compileHTTP(t, c.lines)
		c.request.Host = "example.com"
		if got := nginxtest.Predict(config, c.request, &c.request).Status; got != c.status || len(config.Invalid) > 0 {
			t.Errorf("%s: got %d and %v, want %d", c.name, got, config.Invalid, c.status)
		}
	}
}

func TestModelAgreesWithNginxOnSymlinks(t *testing.T) {
	for _, c := range []struct {
		lines, target string
		status        int
	}{
		{"", "/robots.txt", 200},
		{"disable_symlinks on;", "/robots.txt", 403},
		{"disable_symlinks on;", "/real/a.txt", 200},
		{"disable_symlinks on;", "/linked/a.txt", 404},
		{"disable_symlinks on; index robots.txt;", "/", 403},
		{"disable_symlinks on; try_files $uri =410;", "/robots.txt", 410},
		{"disable_symlinks on; if (-e $request_filename) { return 204; }", "/robots.txt", 403},
		{"disable_symlinks on; root html/linked;", "/a.txt", 404},
		{"disable_symlinks on from=$document_root; root html/linked;", "/a.txt", 200},
		{"disable_symlinks on; location / { disable_symlinks off; }", "/robots.txt", 200},
		{"disable_symlinks if_not_owner;", "/robots.txt", 200},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			dir := nginxtest.Write(t, map[string]string{
				"nginx.conf": "events {} http { server { " + c.lines + " } }", "html/real/a.txt": "",
			})
			testprog.Must(t, os.Symlink("real/a.txt", filepath.Join(dir, "html", "robots.txt")))
			testprog.Must(t, os.Symlink("real", filepath.Join(dir, "html", "linked")))
			request := nginxtest.Request{Host: "example.com", Target: c.target}
			answer := nginxtest.Predict(nginxtest.Compile(t, dir), request, nil)
			if answer.Status != c.status {
				t.Errorf("%s: the model gives %d, want %d", c.lines, answer.Status, c.status)
			}
			agree(t, c.lines, request, nginxtest.Stage(t, dir).Start().Get(request), answer)
		})
	}
}

func TestWhatDependsOnTheServerIsTriedBothWays(t *testing.T) {
	for lines, headers := range map[string][]sim.Header{
		"auth_basic staff; auth_basic_user_file users;":                 {{Name: "Authorization", Value: "Basic YW5uOmRlbW8="}},
		"if ($http_x_tag = a) { return 403; }":                          {{Name: "X-Tag", Value: "a"}, {Name: "X-Tag", Value: "b"}},
		`secure_link $arg_s; if ($secure_link = "") { return 403; }`:    nil,
		"set $a 1; set_unescape_uri $a $arg_a; if ($a) { return 403; }": nil,
	} {
		config := compileHTTP(t, "server { "+lines+" }")
		request := &sim.Request{Method: "GET", Host: "example.com", Target: "/robots.txt", Headers: headers}
		statuses := map[int]bool{}
		config.NewSession().Explore(nil, func(w *model.World) { statuses[w.Ask(config.Servers[0], request, nil).Status] = true })
		if len(statuses) != 2 || !statuses[200] {
			t.Errorf("%s\nwant 200 and a refusal, got %v", lines, statuses)
		}
	}
}
