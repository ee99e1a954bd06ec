package nginx_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

const (
	toApp      = "\nlocation / { " + app + " }\n"
	openRobots = "\nlocation = /robots.txt { }\n"
	setCookie  = `if ($cookie_seen != yes) { add_header Set-Cookie seen=yes; `
	noIndex    = "add_header X-Robots-Tag noindex;"
	toHTTPS    = "return 301 https://$host$request_uri;"
	ifBot      = "if ($http_user_agent ~* googlebot) "
)

func inRoot(lines string) string { return "location / { " + lines + " " + app + " }" }

func overTLS(body string) string {
	return "server { listen 443 ssl; server_name example.com; root html;\n" + body + "\n}\n"
}

// shutOuts lists the findings about who gets in, as "error robots-blocked, note crawler-blocked".
func shutOuts(result *check.Result) string {
	var found []string
	for _, f := range result.Findings {
		if f.Rule == rules.RobotsLimited || f.Rule == rules.RobotsBlocked || f.Rule == rules.CrawlerBlocked {
			found = append(found, fmt.Sprint(f.Severity, " ", f.Rule.Name))
		}
	}
	return strings.Join(found, ", ")
}

// followOnNginx follows Googlebot's redirects without cookies, and returns the last reply and the number of hops.
func followOnNginx(t *testing.T, nginx *nginxtest.Process, target string) (reply nginxtest.Reply, hops int) {
	t.Helper()
	request := nginxtest.Request{Host: "example.com", Target: target, UserAgent: nginxtest.UserAgents["googlebot"]}
	for ; hops <= 10; hops++ {
		reply = nginx.Get(request)
		if reply.Status/100 != 3 {
			break
		}
		next, err := url.Parse(reply.Header.Get("Location"))
		if err != nil {
			t.Fatal(err)
		}
		request.Target = next.RequestURI()
		if next.Host != "" {
			request.Host = next.Host
		}
	}
	return reply, hops
}

const bothBlocked = "error robots-blocked, error crawler-blocked"

func TestRedirectsEndAsOnNginx(t *testing.T) {
	const www = "www.example.com"
	for name, c := range map[string]struct {
		config, want string
		// onNginx is how robots.txt and the home page end.
		onNginx string
	}{
		"a cookie gate": {site("", inRoot(setCookie+"return 302 $scheme://$host$request_uri; }")), bothBlocked, "loop loop"},
		"a cookie for each address": {site("", inRoot(`if ($cookie_a != "b$remote_addr") { add_header Set-Cookie "a=b$remote_addr";
			rewrite .* "$scheme://$host$uri" redirect; }`)), bothBlocked, "loop loop"},
		"a gate on pages":  {site("", openRobots+inRoot(setCookie+"return 302 $uri?t=$msec; }")), "error crawler-blocked", "200 loop"},
		"a URL that grows": {site("", "return 302 /en$request_uri;"), bothBlocked, "loop loop"},
		"two hosts": {whole(server("example.com", "return 301 http://"+www+"$request_uri;") +
			server(www, "return 301 http://example.com$request_uri;")), bothBlocked, "loop loop"},
		"a loop in a section": {site("", "location /old { return 301 /old/new; }"), "warning crawler-blocked", "200 200"},
		"bots go to a 403":    {site("", "location = /no { return 403; }"+inRoot(ifBot+"{ return 302 /no; }")), bothBlocked, "403 403"},
		"a login for all": {site("", "location /login { "+app+" }"+inRoot(`if ($cookie_id = "") { return 302 /login?to=$uri; }`)),
			bothBlocked, "200 200"},
		"a challenge for all": {site("", "location /captcha { "+app+" }"+inRoot(`if ($cookie_id = "") { return 302 /captcha; }`)),
			bothBlocked, "200 200"},
		"a script sets the cookie": {site("", openRobots+
			inRoot(`if ($cookie_a = "") { return 503 "<script>document.cookie='a=1'</script>"; }`)),
			"error crawler-blocked", "200 503"},
		"one page in place of all": {site("", `if ($cookie_a = "") { rewrite ^ /wait last; }
			location = /wait { return 200 "<html><meta name=robots content=noindex>One moment</html>"; }`+toApp), bothBlocked, "200 200"},
		"to www":            {whole(server("example.com", "return 301 http://"+www+"$request_uri;") + server(www, "")), "", "200 200"},
		"a trailing slash":  {site("", `rewrite ^([^.]*[^/])$ $1/ permanent;`+toApp), "", "200 200"},
		"no trailing slash": {site("", `rewrite ^/(.+)/$ /$1 permanent; location / { try_files $uri $uri/ =404; }`), "", "200 200"},
		"a language": {site("", openRobots+
			"location /en/ { "+app+" } location / { add_header Set-Cookie l=$cookie_l; return 302 /en$uri; }"),
			"", "200 200"},
		"only the home page is a login": {site("", "location = / { return 302 /login; } location / { try_files $uri /index.php; }"+
			"location = /index.php { "+app+" }"), "", "200 200"},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, c.config)
			if got := shutOuts(result); got != c.want || len(result.Unknown) > 0 {
				t.Errorf("want %q, got:%s", c.want, summary(result))
			}
			nginx := stage(t, c.config).Start()
			defer nginx.Stop()
			var ends []string
			for _, target := range []string{"/robots.txt", "/"} {
				reply, hops := followOnNginx(t, nginx, target)
				end := fmt.Sprint(reply.Status)
				if hops > 10 {
					end = "loop"
				}
				ends = append(ends, end)
			}
			if got := strings.Join(ends, " "); got != c.onNginx {
				t.Errorf("nginx gives %q, want %q", got, c.onNginx)
			}
		})
	}
}

func TestSchemesPortsAndNoIndex(t *testing.T) {
	const bothPorts = "listen 443 ssl;\n"
	onPort := func(port, config string) string { return strings.ReplaceAll(config, "listen 80;", "listen "+port+";") }
	sixHops := "location = /robots.txt { return 301 /1; }"
	for i := 1; i < 6; i++ {
		sixHops += fmt.Sprintf("location = /%d { return 301 /%d; }", i, i+1)
	}
	for name, c := range map[string]struct{ config, want string }{
		"to HTTPS":               {whole(server("example.com", toHTTPS) + overTLS("")), ""},
		"to HTTPS elsewhere":     {site("", toHTTPS), ""},
		"to HTTPS on both ports": {site("", bothPorts+toHTTPS), bothBlocked},
		"to HTTPS and back": {
			whole(server("example.com", toHTTPS) + overTLS("return 301 http://$host$request_uri;")), bothBlocked},
		"a test of the scheme":       {site("", bothPorts+"if ($scheme = http) { "+toHTTPS+" }"), ""},
		"the same, behind a proxy":   {site("", "if ($scheme != https) { "+toHTTPS+" }"), ""},
		"a proxy's header":           {site("", bothPorts+"if ($http_x_forwarded_proto != https) { "+toHTTPS+" }"), ""},
		"a CDN's header":             {site("", bothPorts+"if ($http_cf_visitor !~ https) { "+toHTTPS+" }"), ""},
		"to a host that is not here": {site("", "return 301 http://example.org$request_uri;"), ""},
		"a gate on a mapped port": {
			onPort("8080", site("", inRoot(setCookie+"return 302 $scheme://$host$request_uri; }"))), bothBlocked},
		"a gate behind a proxy": {site("", inRoot(setCookie+toHTTPS+" }")), bothBlocked},
		"a gate without a name": {whole(server("_", inRoot(setCookie+"return 302 $request_uri; }"))), bothBlocked},
		"six hops":              {site("", sixHops+toApp), "error robots-blocked"},
		"five hops":             {site("", strings.Replace(sixHops, "301 /1;", "301 /2;", 1)+toApp), ""},
		"to a limited page":     {site(zone, "location = /robots.txt { return 301 /; }"+inRoot(limit)), "error robots-limited"},
		"a single-page app":     {site("", "if ($cookie_beta) { return 302 /beta/; } location / { try_files $uri /index.html; }"), ""},

		"noindex":                    {site("", noIndex+toApp), "error crawler-blocked"},
		"noindex on files":           {site("", noIndex), "error crawler-blocked"},
		"noindex for Googlebot":      {site("", `add_header X-Robots-Tag "googlebot: none";`+toApp), "error crawler-blocked"},
		"noindex for another bot":    {site("", `add_header X-Robots-Tag "otherbot: none";`+toApp), ""},
		"noindex on a section":       {site("", "location /drafts/ { "+noIndex+" }"+toApp), ""},
		"noindex on the home page":   {site("", "location = / { "+noIndex+app+" }"+toApp), ""},
		"noindex on a staging host":  {whole(server("staging.example.com", noIndex+toApp)), "note crawler-blocked"},
		"noindex on a wildcard name": {whole(server("draft.*", noIndex+toApp)), "note crawler-blocked"},
		"noindex on one of several":  {whole(server("example.com", "") + server("shop.example.com", noIndex)), "warning crawler-blocked"},
		"noindex on the main host":   {whole(server("example.com", noIndex) + server("shop.example.com", "")), "error crawler-blocked"},
		"noindex on its www":         {whole(server("www.example.com", noIndex) + server("a.example.com", "")), "error crawler-blocked"},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, c.config)
			isFixable := func(f rules.Finding) bool { return f.Fixable && f.Rule == rules.RobotsLimited }
			if shutOuts(result) != c.want || len(result.Unknown) > 0 || slices.ContainsFunc(result.Findings, isFixable) {
				t.Errorf("want %q, got:%s", c.want, summary(result))
			}
		})
	}
}
