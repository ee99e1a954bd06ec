package model_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

// Each of these is too rare for a quick batch of generated configs to meet.
func TestModelAgreesWithNginxInCorners(t *testing.T) {
	const (
		named = `server { server_name example.com; add_header X-Marker named always;
			error_page 400 =410 /e; location = /e { return 200; } }`

		twoHeaders = `server { set_real_ip_from 127.0.0.1; add_header X-Marker $remote_addr always;
			location / { real_ip_header X-Forwarded-For; proxy_pass http://127.0.0.1:9000; } }`

		methods = `server { add_header X-Marker $request_method always; location = /e { return 200; } location @e { return 200; }
			location /uri { error_page 403 /e; return 403; } location /named { error_page 403 @e; return 403; } }`

		cached = `server { expires 1h; location / { return 200; }
			location /cleared { more_clear_headers Cache-Control; return 200; }
			location /twice { more_clear_headers Cache-Control; more_clear_headers Cache-Control; return 200; }
			location /set { more_set_headers "Cache-Control: public"; return 200; }
			location /both { more_set_headers "Cache-Control: public"; more_clear_headers Cache-Control; return 200;
				location /both/added { add_header Cache-Control private; return 200; }
				location /both/again { more_set_headers "Cache-Control: private"; return 200; }
				location /both/error { return 429; } } }`

		escapes = `server { location / { rewrite ^/sale/(.*)$ /find?q=$1 last; }
			location = /find { add_header X-Marker $args; return 200; } }`

		referers = `server { server_name example.com; valid_referers none server_names; valid_referers *.friend.test/docs ~\.good\.;
			if ($invalid_referer) { return 403; } return 200; }`

		deleted = `geo $banned { ranges; default 0; 126.255.0.0-127.0.0.255 1; 127.0.0.2-127.0.0.2 2;
				delete 127.0.0.0-127.0.0.1; delete 127.0.0.2-127.0.0.9; }
			server { add_header X-Marker $banned; return 200; }`

		static = `server { location /pics/ { random_index on; }
			location / { gzip_static always; } location /pics/a.txt { gzip_static on; alias html/a.txt; } }`
	)
	// A list of this length is looked up in an index, by a path that its own lines change.
	chain := `server { add_header X-Marker $uri always; rewrite ^/first$ /old3; rewrite ^/old1$ /never;`
	for i := range 20 {
		chain += fmt.Sprintf("rewrite ^/old%d$ /old%d;", i, i+5)
	}
	chain += "rewrite ^/first$ /never; return 200; }"
	twice := func(name, first, second string) [][2]string { return [][2]string{{name, first}, {name, second}} }
	from := func(referer string) nginxtest.Request {
		return nginxtest.Request{Target: "/", Headers: [][2]string{{"Referer", referer}}}
	}
	forwarded := [2]string{"X-Forwarded-For", "192.0.2.7"}
	type request = nginxtest.Request
	for _, c := range []struct {
		name, servers string
		request       request
		status        int
		header, value string
	}{
		{"each rewrite of a long list sees the last one's path", chain, request{Target: "/first"}, 200, "X-Marker", "/old23"},
		{"a malformed path gets the default server's headers",
			named + "server { listen 80 default_server; add_header X-Marker default always; }",
			request{Target: "/../a"}, 400, "X-Marker", "default"},
		{"a malformed path gets the default server's error page",
			named + "server { listen 80 default_server; error_page 400 =429 /e; " +
				"location = /e { add_header X-Marker page always; return 200; } }",
			request{Target: "/%zz"}, 429, "X-Marker", "page"},

		{"real_ip applies in a location if it did not in the server", twoHeaders,
			request{Target: "/", Headers: [][2]string{forwarded}}, 200, "X-Marker", "192.0.2.7"},
		{"real_ip applies once, even if the address stays", twoHeaders,
			request{Target: "/", Headers: [][2]string{forwarded, {"X-Real-IP", "127.0.0.1"}}}, 200, "X-Marker", "127.0.0.1"},

		{"an error page turns POST into GET", methods, request{Method: "POST", Target: "/uri"}, 403, "X-Marker", "GET"},
		{"an error page keeps HEAD", methods, request{Method: "HEAD", Target: "/uri"}, 403, "X-Marker", "HEAD"},
		{"a named error page keeps POST", methods, request{Method: "POST", Target: "/named"}, 403, "X-Marker", "POST"},

		{"clearing an absent Cache-Control leaves expires", cached, request{Target: "/cleared"}, 200, "Cache-Control",
			"max-age=3600"},
		{"clearing it twice suppresses expires", cached, request{Target: "/twice"}, 200, "Cache-Control", ""},
		{"expires replaces a set Cache-Control", cached, request{Target: "/set"}, 200, "Cache-Control", "max-age=3600"},
		{"setting and clearing suppresses expires", cached, request{Target: "/both"}, 200, "Cache-Control", ""},
		{"add_header comes after clearing", cached, request{Target: "/both/added"}, 200, "Cache-Control", "private"},
		{"setting again revives expires", cached, request{Target: "/both/again"}, 200, "Cache-Control", "max-age=3600"},
		{"clearing reaches an error", cached, request{Target: "/both/error"}, 429, "Cache-Control", ""},

		{"a malformed host gets the default server", named + "server { listen 80 default_server; add_header X-Marker default always; }",
			request{Host: "example..com", Target: "/"}, 400, "X-Marker", "default"},
		{"Authorization may not repeat", escapes, request{Target: "/find", Headers: twice("Authorization", "a", "b")}, 400, "X-Marker", ""},
		{"Content-Range may not repeat", escapes, request{Target: "/find", Headers: twice("Content-Range", "a", "b")}, 400, "X-Marker", ""},
		{"real_ip reads every line", twoHeaders,
			request{Target: "/", Headers: twice("X-Forwarded-For", "192.0.2.7", "192.0.2.8")}, 200, "X-Marker", "192.0.2.8"},
		{"credentials give a user", "server { add_header X-Marker $remote_user; return 200; }",
			request{Target: "/", Headers: [][2]string{{"Authorization", "Basic YW5uOmRlbW8="}}}, 200, "X-Marker", "ann"},

		{"a capture is escaped again", escapes, request{Target: "/sale/50%25%22&;/=:"}, 200, "X-Marker", "q=50%25%22%26%3B/=:"},
		{"a capture of a plain path is not", escapes, request{Target: "/sale/a&b"}, 200, "X-Marker", "q=a&b"},

		{"a foreign referer", referers, from("https://other.test/"), 403, "X-Marker", ""},
		{"the server's own referer", referers, from("https://EXAMPLE.com:8443/a"), 200, "X-Marker", ""},
		{"a referer with the listed path", referers, from("http://a.friend.test/docs/a"), 200, "X-Marker", ""},
		{"a referer with another path", referers, from("http://a.friend.test/a.good.html"), 403, "X-Marker", ""},
		{"a referer that a regex matches", referers, from("http://a.good.test/"), 200, "X-Marker", ""},
		{"a referer without a scheme", referers, from("example.com/page"), 403, "X-Marker", ""},

		{"geo deletes a whole piece of a range", deleted, request{Target: "/"}, 200, "X-Marker", "0"},
		{"geo deletes nothing else", deleted, request{Target: "/", From: "127.0.0.2"}, 200, "X-Marker", "2"},

		{"gzip_static always needs no plain file", static, request{Target: "/a.txt"}, 200, "X-Marker", ""},
		{"gzip_static on needs Accept-Encoding", static, request{Target: "/pics/a.txt"}, 404, "X-Marker", ""},
		{"random_index serves a file", static, request{Target: "/pics/"}, 200, "X-Marker", ""},
		{"random_index skips hidden files", static, request{Target: "/pics/empty/"}, 403, "X-Marker", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := nginxtest.Write(t, map[string]string{
				"nginx.conf":    "events {} http { " + c.servers + " }",
				"html/a.txt.gz": "packed", "html/pics/one.html": "", "html/pics/empty/.hidden": "",
			})
			c.request.Host = cmp.Or(c.request.Host, "example.com")
			answer := nginxtest.Predict(nginxtest.Compile(t, dir), c.request, nil)
			if answer.Status != c.status || answer.Header(c.header) != c.value {
				t.Errorf("the model gives %d with %q, want %d with %q", answer.Status, answer.Header(c.header), c.status, c.value)
			}
			reply := nginxtest.Stage(t, dir).Start().Get(c.request)
			if reply.Status != c.status || reply.Joined(c.header) != c.value {
				t.Errorf("nginx gives %d with %s %q, want %d with %q", reply.Status, c.header, reply.Joined(c.header),
					c.status, c.value)
			}
			agree(t, "idle", c.request, reply, answer)
		})
	}
}
