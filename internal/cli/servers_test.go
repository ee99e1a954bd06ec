package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/testutil/simtest"
)

// otherServers has one config of each, with a fault.
var otherServers = simtest.Files{
	"www/.htaccess": "RewriteEngine On\nRewriteCond %{HTTP_USER_AGENT} spider [NC]\nRewriteRule . - [F]\n",
	"Caddyfile":     "caddy.example {\n\t@bots header User-Agent *bot*\n\tabort @bots\n\treverse_proxy app:80\n}\n",
	"haproxy.cfg": "defaults\n  mode http\nlisten web\n  bind :80\n  stick-table type ip size 1k store http_req_rate(10s)\n" +
		"  http-request track-sc0 src\n  http-request deny deny_status 429 if { sc_http_req_rate(0) gt 5 }\n  server a 10.0.0.1:80\n",
	"routers.yml": "http:\n  routers:\n    a:\n      rule: Host(`traefik.example`)\n      middlewares: [limit]\n" +
		"  middlewares:\n    limit:\n      rateLimit: {average: 5}\n",
}

const soundNginx = "events {}\nhttp { server { listen 80; server_name nginx.example; location / { proxy_pass http://10.0.0.1; } } }\n"

func TestEachServerIsKnownByItsNameOrItsText(t *testing.T) {
	dir := simtest.Write(t, otherServers)
	for name, text := range otherServers {
		run(t, "check", filepath.Join(dir, name)).expect(1, "robots.txt")
		run(t, "check", "--lang", "zh", filepath.Join(dir, name)).expect(1, "错误")
		runWith(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), "check", "-").expect(1, "robots.txt")
		run(t, "trace", filepath.Join(dir, name), "--user-agent", "baiduspider").expect(0, "Saturated")
		run(t, "fix", "--write", filepath.Join(dir, name)).expect(2, "the lines to paste")
		if readFile(t, filepath.Join(dir, name)) != text {
			t.Errorf("fix changed %s", name)
		}
	}
}

func TestAFolderIsCheckedForEveryServer(t *testing.T) {
	type result struct{ Checked struct{ Servers []string } }
	dir := simtest.Write(t, otherServers)
	all := run(t, "check", dir, "--format", "json")
	if got := decode[result](all).Checked.Servers; len(got) != len(otherServers) {
		t.Errorf("got %v", got)
	}
	if got := decode[result](run(t, "check", dir, "--server", "caddy", "--format", "json")).Checked.Servers; len(got) != 1 {
		t.Errorf("with --server, got %v", got)
	}
	run(t, "trace", dir).expect(2, "several configs")
	run(t, "trace", dir, "--host", "traefik.example").expect(0, "Saturated: 429")
}

func TestAFolderMayBeNamedAfterRobots(t *testing.T) {
	dir := simtest.Write(t, simtest.Files{"ai.robots.txt/Caddyfile": otherServers["Caddyfile"]})
	run(t, "check", filepath.Join(dir, "ai.robots.txt")).expect(1, "robots-blocked")
}

func TestWhatHasNoModelIsNeverAnAllClear(t *testing.T) {
	for name, want := range map[string]string{
		"main.tf":        "is Terraform code",
		"haproxy.cfg.j2": "Render it first",
		"up/.htaccess":   "only closes its folder",
	} {
		path := filepath.Join(simtest.Write(t, simtest.Files{name: "defaults\nDeny from all\n"}), name)
		o := run(t, "check", path)
		o.expect(max(o.exit, 2), want)
	}
	run(t, "check", simtest.Write(t, simtest.Files{"nginx.conf": soundNginx, "a.vcl": "vcl 4.1;"})).expect(0, "a config of Varnish")
	run(t, "check", simtest.Write(t, simtest.Files{"nginx.conf": soundNginx, "a.vcl": "if (req.http.User-Agent"})).expect(3)
	limited := simtest.Files{"nginx.conf": soundNginx, "waf.tf": "rate_based_statement {\n}\n"}
	run(t, "check", simtest.Write(t, limited)).expect(3, "waf.tf is Terraform code", "crawlbrake probe")
}

func TestAnApplicationsClosedFolderIsNoSite(t *testing.T) {
	dir := simtest.Write(t, simtest.Files{"nginx.conf": soundNginx, "app/.htaccess": "Require all denied\n"})
	run(t, "check", dir).expect(0, "close their folder")
}

func TestNoRemedyOpensToAUserAgentWhatALineAlsoKeepsFromBrowsers(t *testing.T) {
	const haproxy = "listen web\nmode http\nbind :80\nserver a 10.0.0.1:80\nacl bot hdr_sub(user-agent) bot\nhttp-request deny if bot "
	for _, c := range []struct {
		name, text string
		isOpened   bool
	}{
		{"haproxy.cfg", haproxy, true},
		{"haproxy.cfg", haproxy + "or { path_beg /admin }", false},
		{"haproxy.cfg", haproxy + "or { src 45.1.2.0/24 }", false},
		{".htaccess", "RewriteEngine On\nRewriteCond %{HTTP_USER_AGENT} bot [OR]\nRewriteCond %{REQUEST_URI} ^/.env\n" +
			"RewriteRule ^ - [F]", false},
		{"a.conf", siteWith("set $b 0;\nif ($http_user_agent ~ bot) { set $b 1; }\nif ($uri ~ ^/admin) { set $b 1; }\n" +
			"if ($b) { return 403; }\n"), false},
	} {
		o := run(t, "check", "--verbose", writeFile(t, c.name, c.text)).expect(1, "crawler-blocked")
		if strings.Contains(o.stdout, "Googlebot|") != c.isOpened {
			t.Errorf("%s:\n%s", c.text, o.stdout)
		}
	}
}
