package nginx_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

const (
	onlyGermany = "map $http_cf_ipcountry $foreign { default 1; DE 0; AT 0; }\n"
	password    = "auth_basic staff; auth_basic_user_file html/index.html;\n"
	cloudflare  = "allow 173.245.48.0/20; allow 104.16.0.0/13; allow 2400:cb00::/32;\n"

	pagesBlocked = "error crawler-blocked"
	justANote    = "note crawler-blocked"
)

// pageFiles give each page its own name as its text, so that nginx shows which one it sent.
var pageFiles = map[string]string{
	"html/index.html": "home", "html/page.html": "page", "html/sorry.html": "sorry", "html/en/index.html": "english",
	"html/down.html": "<html><title>Tea shop | Down for maintenance</title></html>", "html/maintenance.html": "maintenance",
	"html/app.html": "<html><title>Garden maintenance in Leeds</title><script src=/app.js></script></html>",
}

func runGate(t *testing.T, config string) *check.Result {
	t.Helper()
	return runWith(t, config, pageFiles, check.Options{Crawlers: check.DefaultCrawlers()})
}

func verdictOf(result *check.Result) string {
	if len(result.Unknown) > 0 {
		return strings.TrimPrefix(shutOuts(result)+", unknown", ", ")
	}
	return shutOuts(result)
}

func isAllClear(result *check.Result) bool {
	return !result.Reaches(rules.Error) && len(result.Unknown) == 0
}

// pageOnNginx returns what Googlebot gets for /page.html, from the US: the text of a page, or else the status.
func pageOnNginx(t *testing.T, config string) string {
	t.Helper()
	files := withRoot(config)
	maps.Copy(files, pageFiles)
	nginx := nginxtest.Stage(t, nginxtest.Write(t, files)).Start()
	defer nginx.Stop()
	request := requestFrom(smartphone, "66.249.66.1", "/page.html")
	request.Headers = append(request.Headers, [2]string{"CF-IPCountry", "US"})
	for range 10 {
		reply := nginx.Get(request)
		request.Target = reply.Header.Get("Location")
		if reply.Status == 200 {
			return reply.Body
		}
		if !strings.HasPrefix(request.Target, "/") {
			return fmt.Sprint(reply.Status)
		}
	}
	return "loop"
}

func inPages(lines string) string { return openRobots + "location / {\n" + lines + "\n}" }

func refuseIf(condition string) string { return "if (" + condition + ") { return 403; }" }

// A gateCase is a site behind a proxy, what check says of it, and what Googlebot gets on nginx for /page.html.
type gateCase struct{ http, body, want, onNginx string }

func (c gateCase) config() string { return site(behindProxy+c.http, c.body) }

var shutSites = map[string]gateCase{
	"country":                  {onlyGermany, refuseIf("$foreign"), bothBlocked, "403"},
	"country, robots.txt open": {onlyGermany, inPages(refuseIf("$foreign")), pagesBlocked, "403"},
	"country, home page open": {
		onlyGermany, "location = / { try_files /index.html =404; }" + inPages(refuseIf("$foreign")), pagesBlocked, "403",
	},
	"country, as 404":       {onlyGermany, "if ($foreign) { return 404; } location /blog/ { " + app + " }", pagesBlocked, "404"},
	"country, one denied":   {"", inPages("if ($http_cf_ipcountry ~ ^(US|RU)$) { return 444; }"), pagesBlocked, "0"},
	"country, Baidu denied": {"", inPages(refuseIf("$http_cf_ipcountry = CN")), pagesBlocked, "page"},
	"country, by break":     {"", inPages("if ($http_cf_ipcountry = DE) { break; } return 451;"), pagesBlocked, "451"},
	"country, redirect": {
		onlyGermany, "location = /sorry.html { }" + inPages("if ($foreign) { return 302 /sorry.html; }"), pagesBlocked, "sorry",
	},
	"country, sent elsewhere": {onlyGermany, inPages("if ($foreign) { return 302 https://example.org/; }"), pagesBlocked, "302"},
	"country, rewrite":        {onlyGermany, inPages("if ($foreign) { rewrite ^ /sorry.html break; }"), pagesBlocked, "sorry"},
	"country, text":           {onlyGermany, inPages("if ($foreign) { return 200 sorry; }"), pagesBlocked, "sorry"},
	"country, error page": {
		onlyGermany, "error_page 403 =200 /sorry.html; location = /sorry.html { }" + inPages(refuseIf("$foreign")), pagesBlocked, "sorry",
	},
	"country, password": {
		"map $http_cf_ipcountry $realm { DE off; default closed; }", inPages("auth_basic $realm; auth_basic_user_file x;"),
		pagesBlocked, "401",
	},
	"list of networks": {"geo $home { 198.51.100.0/24 1; }", inPages(refuseIf("$home != 1")), pagesBlocked, "403"},
	"list in a header": {
		"geo $http_x_forwarded_for $home { 198.51.100.0/24 1; }", inPages(refuseIf("$home != 1")), pagesBlocked, "403",
	},
	"list by regex":            {"", inPages(refuseIf(`$remote_addr !~ ^203\.0\.`)), pagesBlocked, "403"},
	"65 addresses":             {"", "allow 192.0.2.0/26; allow 203.0.113.9; deny all;", bothBlocked, "403"},
	"a provider's IPv6":        {"", "allow 2001:db8::/32; deny all;", bothBlocked, "403"},
	"CDN's list after real_ip": {"set_real_ip_from 0.0.0.0/0;", cloudflare + "deny all;", bothBlocked, "403"},
	"Referer":                  {"", inPages("valid_referers server_names;" + refuseIf("$invalid_referer")), pagesBlocked, "403"},
	"cookie":                   {"", refuseIf(`$cookie_adult != yes`), bothBlocked, "403"},
	"cookie, redirect": {
		"", "location = /sorry.html { }" + inPages(`if ($cookie_adult = "") { return 302 /sorry.html?to=$uri; }`), pagesBlocked, "sorry",
	},
	"cookie, sent home": {
		"", "location = / { try_files /index.html =404; }" + inPages(`if ($http_cookie !~ seen) { return 302 /; }`), pagesBlocked, "home",
	},
	"language": {"", inPages(refuseIf("$http_accept_language !~* zh")), pagesBlocked, "403"},
	"language, redirect": {
		"", "location /en/ { }" + inPages("if ($http_accept_language !~ zh) { return 302 /en/; }"), pagesBlocked, "english",
	},
	"only one app":            {"", inPages(refuseIf("$http_user_agent !~ MicroMessenger")), pagesBlocked, "403"},
	"bots are sent elsewhere": {"", inPages("if ($http_user_agent ~* bot) { return 302 https://example.org/; }"), pagesBlocked, "302"},
	"a header of browsers":    {"", inPages(refuseIf(`$http_sec_fetch_mode = ""`)), pagesBlocked, "403"},
	"password for all but Google": {
		"", "satisfy any; allow 66.249.64.0/19; allow 2001:4860::/32; deny all;" + password, bothBlocked, "page",
	},
	"403 for all":       {"", "return 403;", bothBlocked, "403"},
	"503 for all":       {"", "location /blog/ { " + app + " } location / { return 503; }", bothBlocked, "503"},
	"403 beside assets": {"", "location /static/ { " + app + " }" + inPages("return 403;"), pagesBlocked, "403"},
	"503 in place of the app": {
		"", inPages("root html/en; try_files $uri @app;") + "location @app { return 503; }", pagesBlocked, "503",
	},
	"404 for all":               {"", "return 404;", pagesBlocked, "404"},
	"503 for all but an office": {"", "if ($remote_addr != 192.0.2.1) { return 503; }", bothBlocked, "503"},

	"maintenance by name": {"", inPages("try_files /maintenance.html =404;"), "warning crawler-blocked, unknown", "maintenance"},
	"maintenance by title": {
		"", "rewrite ^ /down.html break;", "error robots-blocked, warning crawler-blocked, unknown", pageFiles["html/down.html"],
	},
	"maintenance as text": {"", inPages(`return 200 "系统维护中，请稍后访问";`), "warning crawler-blocked, unknown", "系统维护中，请稍后访问"},
	"maintenance by redirect": {
		"", "location = /maintenance.html { }" + inPages("return 302 /maintenance.html;"),
		"warning crawler-blocked, unknown", "maintenance",
	},
	"maintenance as error page": {
		"", "error_page 503 =200 /maintenance.html; location = /maintenance.html { }" + inPages("return 503;"),
		"warning crawler-blocked, unknown", "maintenance",
	},
}

var privateSites = map[string]gateCase{
	"password":                  {"", password, justANote, "401"},
	"password, robots.txt open": {"", inPages(password), justANote, "401"},
	"password or office":        {"", "satisfy any; allow 198.51.0.0/16; deny all;" + password, justANote, "401"},
	"password and a limit":      {zone, password + limit, "note robots-limited, " + justANote, "401"},
	"password after a bot list": {"", ifBot + "{ return 403; }" + password, justANote + ", " + justANote, "403"},
	"password on the app": {
		"", "location / { root html/en; try_files $uri @app; } location @app {" + password + app + " }", justANote, "401",
	},
	"API key":          {"", `if ($http_x_api_key != secret) { return 401; }`, justANote, "401"},
	"private networks": {"", "allow 10.0.0.0/8; allow 100.64.0.0/10; allow fd00::/8; deny all;", justANote, "403"},
	"64 addresses":     {"", "allow 192.168.0.0/16; allow 192.0.2.0/26; deny all;", justANote, "403"},
	"an office's IPv6": {"", "allow 2001:db8:1::/56; deny all;", justANote, "403"},
	"geo":              {"geo $out { default 1; 10.0.0.0/8 0; 192.0.2.7 0; }", refuseIf("$out"), justANote, "403"},
	"regex":            {"", refuseIf(`$remote_addr !~ ^(10\.|192\.0\.2\.7$)`), justANote, "403"},
	"sent elsewhere":   {"", "allow 10.0.0.0/8; deny all; error_page 403 https://example.org/;", justANote, "302"},
}

var openSites = map[string]gateCase{
	"the crawlers' countries": {"", refuseIf("$http_cf_ipcountry ~ ^(KP|IR)$"), "", "page"},
	"crawlers are exempt": {
		onlyGermany + `map $http_user_agent $stop { "~*bot|spider|yeti|yandex" 0; default $foreign; }`, refuseIf("$stop"), "", "page",
	},
	"a site for each country": {onlyGermany, "if ($foreign) { return 302 https://example.org$request_uri; }", "", "302"},
	"no Referer is valid":     {"", "valid_referers none server_names;" + refuseIf("$invalid_referer"), "", "page"},
	"a language for the home": {"", "location = / { if ($http_accept_language !~ zh) { return 302 /en/; } }", "", "page"},
	"phones go to one page":   {"", inPages("if ($http_user_agent ~* android|iphone) { return 302 https://m.example.org/; }"), "", "302"},
	"a site for phones": {
		"", "if ($http_user_agent !~* android|iphone) { return 302 https://example.org$request_uri; }", "", "page",
	},
	"a renderer for bots":      {"", inPages("if ($http_user_agent ~* bot) { rewrite ^ /render break; }" + app), "", "/render"},
	"an app for each language": {"", inPages("if ($http_accept_language !~ zh) { rewrite ^ /en/index.html break; }"), "", "english"},
	"a single-page app":        {"", inPages("try_files /app.html =404;"), "", pageFiles["html/app.html"]},
	"only redirects":           {"", "return 301 https://example.org/;", "", "301"},
	"only listed pages":        {"", "location = / { try_files /index.html =404; }" + inPages("deny all;"), "", "403"},
	"members' sections": {
		"", "location /club/ {" + refuseIf(`$cookie_id = ""`) + "} location /stats/ { allow 192.0.2.0/24; deny all; }", "", "page",
	},
	"a bad list, and a secret": {
		"", refuseIf("$http_user_agent ~ curl") + `location ~ \.html$ { return 403; } location = / { ` + app + " }", "", "403",
	},
	"no home page":             {"", "index absent.html;", "", "page"},
	"an API":                   {"", "location /api/ { " + app + " } location / { return 404; }", justANote, "404"},
	"pages in one folder":      {"", "location /blog/ { " + app + " }" + inPages("return 403;"), "warning crawler-blocked", "403"},
	"a folder for one country": {onlyGermany, "location /shop/ {" + refuseIf("$foreign") + "}", "warning crawler-blocked", "page"},
}

func TestAPageMustBeServedAsOnNginx(t *testing.T) {
	for kind, cases := range map[string]map[string]gateCase{"shut": shutSites, "private": privateSites, "open": openSites} {
		for name, c := range cases {
			t.Run(kind+"/"+name, func(t *testing.T) {
				result := runGate(t, c.config())
				isPrivate := len(result.Checked.Private) > 0
				if verdictOf(result) != c.want || isAllClear(result) == (kind == "shut") || isPrivate != (kind == "private") {
					t.Errorf("want %q, got private %v and:%s", c.want, result.Checked.Private, summary(result))
				}
				if got := pageOnNginx(t, c.config()); got != c.onNginx {
					t.Errorf("nginx gives %q, want %q", got, c.onNginx)
				}
			})
		}
	}
}

// withRemedy pastes a finding's lines as its remedy says: in place of the line at fault, or as a new location.
func withRemedy(t *testing.T, config string, f rules.Finding) string {
	t.Helper()
	if strings.HasPrefix(linesOf(t, f), "location") {
		return strings.Replace(config, "root html;\n", "root html;\n"+linesOf(t, f)+"\n", 1)
	}
	start := strings.Index(config, f.Source) + f.Column - 1
	end := start + strings.Index(config[start:], ";") + 1
	if before := strings.TrimSpace(config[:start]); strings.HasSuffix(before, ") {") {
		start = strings.LastIndex(before, "if (")
		end += strings.Index(config[end:], "}") + 1
	}
	const mark = "HERE"
	return paste(t, config[:start]+"\n"+mark+"\n"+config[end:], mark, f)
}

func TestNoRemedyHidesASiteThatIsStillShut(t *testing.T) {
	cases := maps.Clone(shutSites)
	bots := refuseIf("$http_user_agent ~* bot")
	cases["bots"] = gateCase{body: bots}
	cases["bots, and a country"] = gateCase{http: onlyGermany, body: bots + "\n" + inPages(refuseIf("$foreign"))}
	cases["an address"] = gateCase{body: "deny 66.249.66.0/24;"}
	cases["maintenance"] = gateCase{body: "location / { try_files /down.html =404; }"}
	var pasted, opened int
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			// Each remedy is pasted, and then each remedy for the result.
			configs := []string{c.config()}
			for i := 0; i < min(len(configs), 8); i++ {
				result := runGate(t, configs[i])
				if isAllClear(result) {
					opened++
					if got := pageOnNginx(t, configs[i]); got != "page" {
						t.Errorf("check gives an all-clear, but nginx gives %q:\n%s", got, configs[i])
					}
				}
				for _, f := range result.Findings {
					if strings.Contains(f.Remedy, "\n") {
						pasted++
						configs = append(configs, withRemedy(t, configs[i], f))
					}
				}
			}
		})
	}
	if !testing.Short() && (pasted < 10 || opened == 0) {
		t.Errorf("%d remedies were pasted and %d opened a site, which proves too little", pasted, opened)
	}
}

func TestGeoIPVariablesHoldTheCrawlersCountry(t *testing.T) {
	const geoIP2 = "geoip2 Country.mmdb { auto_reload 5m; $code default=DE country iso_code; $name country names en; " +
		"$continent continent code; $city city names en; }"
	for condition, want := range map[string]string{
		"$geoip_country_code !~ ^(DE|AT)$":      "Googlebot bingbot Baiduspider",
		"$geoip_country_code3 != CHN":           "Googlebot bingbot",
		"$geoip_city_country_name = China":      "Baiduspider",
		"$geoip_city_continent_code = NA":       "Googlebot bingbot",
		"$code != US":                           "Baiduspider",
		`$name = "United States"`:               "Googlebot bingbot",
		"$continent = AS":                       "Baiduspider",
		"$geoip2_data_country_code = CN":        "Baiduspider",
		"$http_cloudfront_viewer_country != CN": "Googlebot bingbot",
	} {
		result := runGate(t, site(geoIP2, inPages(refuseIf(condition))))
		f := only(t, result, rules.CrawlerBlocked, rules.Error)
		isOther := func(name string) bool { return !slices.Contains(result.Checked.Crawlers, name) }
		chosen := slices.DeleteFunc(slices.Clone(f.Crawlers), isOther)
		if strings.Join(chosen, " ") != want || len(result.Unknown) > 0 {
			t.Errorf("%s stops %v, want %s:%s", condition, chosen, want, summary(result))
		}
		mustSay(t, f.Unless, "mostly from the US, and Baidu from China")
		mustSay(t, f.Remedy, "published IP ranges")
	}
	for _, condition := range []string{"$city != Berlin", "$geoip_region != 22"} {
		result := runGate(t, site(geoIP2, inPages(refuseIf(condition))))
		if verdictOf(result) != "unknown" || !strings.Contains(result.Unknown[0].Remedy, "crawlbrake logs") {
			t.Errorf("%s: got %+v and:%s", condition, result.Unknown, summary(result))
		}
	}
}

func TestAnOriginThatAdmitsOnlyItsCDN(t *testing.T) {
	const fromCDN = "set_real_ip_from 203.0.113.0/24; real_ip_header CF-Connecting-IP;" +
		"geo $realip_remote_addr $direct { default 1; 203.0.113.0/24 0; }"
	var country strings.Builder
	for i := range 100 {
		fmt.Fprintf(&country, "allow 5.%d.0.0/16;\n", i)
	}
	for name, c := range map[string]gateCase{
		"published ranges":    {body: cloudflare + "deny all;"},
		"a trusted proxy":     {http: fromCDN, body: refuseIf("$direct")},
		"named in a comment":  {body: "# 阿里云回源 IP\nallow 203.0.113.0/24;\ndeny all;"},
		"the CDN's header":    {body: refuseIf(`$http_cf_connecting_ip = ""`)},
		"a secret header":     {body: refuseIf(`$http_x_origin_verify != "s3cret"`) + cloudflare + "deny all;"},
		"and a limit":         {http: zone, body: limit + cloudflare + "deny all;", want: "error robots-limited"},
		"and a country gate":  {http: onlyGermany, body: cloudflare + "deny all;" + inPages(refuseIf("$foreign")), want: pagesBlocked},
		"and a denied range":  {http: fromCDN, body: refuseIf("$direct") + "deny 66.249.70.0/24;", want: bothBlocked},
		"and a denied header": {body: cloudflare + "deny all;" + refuseIf(`$http_cf_connecting_ip = 66.249.70.3`), want: bothBlocked},
		"or a password": {
			http: zone, body: limit + "satisfy any;" + cloudflare + "deny all;" + password, want: "error robots-limited",
		},
		"and a password": {body: cloudflare + "deny all;" + password, want: justANote},
	} {
		t.Run(name, func(t *testing.T) {
			result := runGate(t, site(c.http, c.body))
			if verdictOf(result) != c.want {
				t.Errorf("want %q, got:%s", c.want, summary(result))
			}
			mustSay(t, strings.Join(result.Notices, " "), "admits only its CDN")
		})
	}
	if got := verdictOf(runGate(t, site("", country.String()+cloudflare+"deny all;"))); got != bothBlocked {
		t.Errorf("a country's list that holds a CDN's networks gives %q", got)
	}
}

func TestWhichHostsNeedAPage(t *testing.T) {
	main := server("example.com", "")
	hotlinks := "valid_referers example.com;" + refuseIf("$invalid_referer")
	const disallow = `location = /robots.txt { return 200 "User-agent: *\nDisallow: /\n"; }`
	for name, c := range map[string]struct{ http, want string }{
		"a catch-all that closes":     {main + "server { listen 80 default_server; return 444; }", ""},
		"a catch-all with a bot list": {main + "server { listen 81; " + ifBot + "{ return 444; } return 404; }", ""},
		"a status port":               {main + "server { listen 81; allow 127.0.0.1; deny all; location /s { stub_status; } }", ""},
		"a gate on a nameless server": {onlyGermany + main + "server { listen 81; " + refuseIf("$foreign") + " }", bothBlocked},
		"a gate on a subdomain":       {onlyGermany + main + server("shop.example.com", refuseIf("$foreign")), bothBlocked},
		"the only server is private":  {server("_", "allow 10.0.0.0/8; deny all;"), justANote},
		"an API host": {
			server("api.example.com", "location /v1/ { "+app+" } location / { return 403; }"), "note robots-blocked, " + justANote,
		},
		"an asset host":                {server("static.example.com", hotlinks), "note robots-blocked, " + justANote},
		"an asset host and the site":   {server("static.example.com www.example.com", hotlinks), bothBlocked},
		"bots on a staging host":       {server("staging.example.com", ifBot+"{ return 403; }"), bothBlocked},
		"a redirect to a CDN's origin": {server("example.com", "return 301 https://example.com/;") + overTLS(cloudflare+"deny all;"), ""},
		"a retired domain":             {main + server("example.org", "return 410;"), "warning crawler-blocked"},
		"404 on HTTP, pages on HTTPS":  {server("example.com", "return 404;") + overTLS(""), "warning crawler-blocked"},
		"a root that is not here":      {server("example.com", inPages("root /srv/absent; try_files $uri $uri/ =404;")), ""},
		"a switch that is not here":    {server("example.com", inPages("root /srv/absent; if (-f /srv/absent/off) { return 503; }")), ""},
		"a notice that is not here": {
			server("example.com", inPages("root /srv/absent; try_files /maintenance.html $uri /index.html;")), "",
		},
		"a map that is not here": {server("example.com", inPages(refuseIf("$elsewhere"))), "unknown"},
		"a service decides":      {server("example.com", "location = /ask { "+app+" }"+inPages("auth_request /ask;")), "unknown"},
		"a public folder": {
			zone + server("example.com", limit+"location /blog/ { "+app+" } location / { deny all; }"),
			"error robots-limited, " + justANote,
		},
		"behind a proxy on this host": {
			zone + "server { listen 127.0.0.1:81; root html; " + limit + " allow 127.0.0.1; deny all; }",
			"error robots-limited, " + justANote,
		},
		"private, with a redirect": {server("example.com", toHTTPS) + overTLS(password), justANote},
		"a gate behind a CDN's scheme": {
			onlyGermany + overTLS("if ($http_cf_visitor !~ https) { "+toHTTPS+" }"+inPages(refuseIf("$foreign"))), pagesBlocked,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if result := runGate(t, whole(c.http)); verdictOf(result) != c.want {
				t.Errorf("want %q, got:%s", c.want, summary(result))
			}
		})
	}
	for host, want := range map[string]rules.Severity{"example.com": rules.Error, "staging.example.com": rules.Note, "": rules.Warning} {
		config := whole(server(cmp.Or(host, "_"), disallow) + server("example.org", ""))
		only(t, runGate(t, config), rules.RobotsDisallows, want)
	}
}

func TestACrawlerThatIsShutOutIsNotCalledUnchecked(t *testing.T) {
	result := runGate(t, site("", "deny 220.181.0.0/16;"))
	if shutOuts(result) != bothBlocked || len(result.Checked.AddressesNotChecked) > 0 {
		t.Errorf("not checked for %v, with:%s", result.Checked.AddressesNotChecked, summary(result))
	}
}
