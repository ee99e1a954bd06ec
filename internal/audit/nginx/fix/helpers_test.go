package fix_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

const (
	zone    = "limit_req_zone $binary_remote_addr zone=z:1m rate=1r/s;\n"
	limit   = "limit_req zone=z burst=2 nodelay;\n"
	backend = "location / { proxy_pass http://127.0.0.1:9000; }\n"
)

func config(http string) string { return "events {}\nhttp {\n" + http + "}\n" }

func server(name, body string) string {
	return "server {\nserver_name " + name + ";\nroot www;\n" + body + "}\n"
}

// fixed writes the fix to a site with the given http block, and returns its folder and new text.
func fixed(t *testing.T, http string, options fix.Options) (dir, text string, p *fix.Plan) {
	t.Helper()
	dir, p = fixCopy(t, nginxtest.Write(t, map[string]string{
		"nginx.conf": config(http), "www/index.html": "home", "www/passwords": "",
		"www/robots.txt": "Sitemap: https://example.com/maps/all.xml?v=1\nSitemap: https://other.test/theirs.xml\n",
	}), options)
	return dir, read(t, filepath.Join(dir, "nginx.conf")), p
}

func request(target string) nginxtest.Request {
	return nginxtest.Request{Host: "example.com", Target: target}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func cautions(p *fix.Plan) (text string) {
	for _, c := range p.Cautions {
		text += c.Text + "\n" + strings.Join(c.Lines, "\n")
	}
	return text
}

// spreadSite is one server whose patch has to touch three files.
var spreadSite = map[string]string{
	"nginx.conf":     config(zone + "error_page 404 /404.html;\ninclude site.conf;\n"),
	"site.conf":      server("example.com", limit+"include api.conf;\ninclude php.conf;\n"),
	"api.conf":       "location /api/ {\nerror_page 404 /index.html;\n}\n",
	"php.conf":       "location ~ \\.php$ {\nlimit_req_status 403;\nproxy_pass http://127.0.0.1:9000;\n}\n",
	"www/index.html": "home", "www/404.html": "not here", "www/robots.txt": "User-agent: *\n",
}

// withLimitsFull starts a fixed site, and fills its limits with requests for the home page.
func withLimitsFull(t *testing.T, dir string) *nginxtest.Process {
	t.Helper()
	nginx := nginxtest.Stage(t, dir).Start()
	nginx.Saturate(request("/"))
	return nginx
}

func wantStatuses(t *testing.T, nginx *nginxtest.Process, statuses map[string]int) {
	t.Helper()
	for target, want := range statuses {
		if got := nginx.Get(request(target)).Status; got != want {
			t.Errorf("%s gets %d, want %d", target, got, want)
		}
	}
}

func findings(config *model.Config) []rules.Finding {
	return check.Run(nginx.New(config), check.Options{Crawlers: crawler.SearchEngines()}).Findings
}

// messagesFor returns all that check says about a folder.
func messagesFor(t *testing.T, dir string) (text string) {
	t.Helper()
	for _, f := range findings(nginxtest.Compile(t, dir)) {
		text += f.Message + "\n"
	}
	return text
}
