package nginxtest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Generated is a random site that nginx accepts, with requests worth sending to it.
type Generated struct {
	Files    map[string]string
	Requests []Request
}

// Generate mixes the features that the model knows. One seed always gives the same site.
func Generate(seed uint64) Generated {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)),
		files: map[string]string{"htpasswd": "# no users\n", "other/page.html": "other page"}}
	for _, name := range []string{
		"index.html", "index.php", "page.html", "robots.txt", "sitemap.xml", "llms.txt", "feed", "busy.html",
		"docs/index.html", "docs/a.txt", "made/robots.txt", "made/sitemap.xml", "off.flag",
	} {
		if name == "off.flag" && g.chance(15) || name != "off.flag" && g.chance(75) {
			g.files["html/"+name] = name
		}
	}
	maps.Copy(g.files, cornerFiles)
	maps.Copy(g.files, trapFiles)
	g.files["html/always.html"] = "always"
	g.files["nginx.conf"] = "events {}\n" + g.http()
	site := Generated{Files: g.files}
	for _, target := range append([]string{"/", "/page.html", "/robots.txt", "/sitemap.xml"}, g.some(4, otherTargets...)...) {
		site.Requests = append(site.Requests, g.request(target))
	}
	site.Requests = append(site.Requests, g.cornerRequests()...)
	site.Requests = append(site.Requests, g.trapRequests()...)
	return site
}

var otherTargets = []string{
	"/llms.txt", "/feed", "/feed/", "/docs", "/docs/", "/docs/a.txt", "/api", "/api/users", "/index.php", "/missing", "/search?q=x",
	"/robots.txt?s=x", "//robots.txt", "/docs/../robots.txt", "/robots%2Etxt", "/ROBOTS.TXT", "/robots.txt%0A", "/busy.html",
	"/sitemap.xml?page=2", "/post-sitemap.xml", "/../page.html", "/docs/.", "/page.html/",
}

type generator struct {
	*rand.Rand
	files               map[string]string
	reqZones, connZones []string
	markers             int
	headersMore         bool
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) one(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) some(n int, options ...string) []string {
	options = slices.Clone(options)
	g.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	return options[:min(n, len(options))]
}

// maybe returns one of the options, with the given chance.
func (g *generator) maybe(percent int, options ...string) []string {
	if !g.chance(percent) {
		return nil
	}
	return []string{g.one(options...)}
}

func block(heading string, lines []string) string {
	body := strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n    ")
	return heading + " {\n    " + body + "\n}"
}

func (g *generator) request(target string) Request {
	r := Request{
		Method:    g.one("GET", "GET", "GET", "GET", "GET", "GET", "HEAD", "POST"),
		Host:      g.one("example.com", "example.com", "example.com", "www.example.com", "EXAMPLE.com:80", "shop.example.org"),
		Target:    target,
		UserAgent: UserAgents[g.one("googlebot", "browser")],
		From:      g.one("127.0.0.1", "127.0.0.1", "127.0.0.2"),
	}
	if g.chance(40) {
		r.Headers = append(r.Headers,
			[2]string{"X-Forwarded-For", g.one("192.0.2.7", "198.51.100.9, 192.0.2.7", "192.0.2.7, 127.0.0.1", "junk")})
	}
	if g.chance(15) {
		r.Headers = append(r.Headers, [2]string{"Cookie", "a=b; session=abc"})
	}
	return r
}

func (g *generator) http() string {
	g.headersMore = g.chance(20)
	lines := g.variables()
	keys := []string{
		"$binary_remote_addr", "$binary_remote_addr", "$binary_remote_addr", "$by_uri", "$by_target", "$by_agent", "$by_network",
		"$chosen", "$server_name", "$host$by_uri", "$http_x_forwarded_for", "$cookie_session", "$remote_addr$uri", "$arg_q",
	}
	for i := range 1 + g.IntN(3) {
		g.reqZones = append(g.reqZones, fmt.Sprintf("req%d", i))
		lines = append(lines,
			fmt.Sprintf("limit_req_zone %s zone=req%d:64k rate=%s;", g.one(keys...), i, g.one("1r/s", "10r/s", "30r/m")))
	}
	for i := range g.IntN(3) {
		g.connZones = append(g.connZones, fmt.Sprintf("conn%d", i))
		lines = append(lines, fmt.Sprintf("limit_conn_zone %s zone=conn%d:64k;", g.one(keys...), i))
	}
	lines = append(lines, "root html;")
	lines = append(lines, g.cornerVariables()...)
	lines = append(lines, g.trapVariables()...)
	lines = append(lines, g.settings(20)...)
	isDefault := g.IntN(4)
	for i, names := range g.some(1+g.IntN(3), "example.com", "example.com www.example.com", ".example.com",
		"*.example.org", "example.*", `~^(?<sub>\w+)\.example\.(com|org)$`, "_") {
		listen := "listen 80;"
		if i == isDefault {
			listen = "listen 80 default_server;"
		}
		server := block("server", append([]string{listen, "server_name " + names + ";"}, g.server()...))
		if name := fmt.Sprintf("sites/%d.conf", i); g.chance(30) {
			g.files[name] = server + "\n"
			server = "include " + name + ";"
		}
		lines = append(lines, server)
	}
	return block("http", lines) + "\n"
}

func (g *generator) variables() []string {
	mapBlock := func(heading string, fixed string, entries ...string) string {
		return block("map "+heading, slices.Concat(g.maybe(20, "volatile;"), g.maybe(90, fixed), g.some(1+g.IntN(3), entries...)))
	}
	return []string{
		mapBlock("$uri $by_uri", "default $binary_remote_addr;",
			`/robots.txt "";`, `/SITEMAP.xml "";`, `~\.txt$ "";`, `~*^/(feed|docs) $1;`, `~\.php$ $remote_addr;`, `/ -;`),
		mapBlock("$request_uri $by_target", "default $binary_remote_addr;",
			`/robots.txt "";`, `~^/sitemap.*\.xml$ "";`, `~^/robots\.txt "";`, `"~^/(?<part>[a-z]{3})" $part;`, `~^/(?!api) "";`),
		mapBlock("$http_user_agent $by_agent", `default "";`, "~*bot $http_user_agent;", "~Firefox $binary_remote_addr;",
			`~Googlebot "";`),
		block("geo "+g.one("", "$remote_addr ", "$http_x_forwarded_for ")+"$network",
			append(g.some(1+g.IntN(3), "127.0.0.0/8 1;", "127.0.0.2 2;", "192.0.2.0/24 3;", "198.51.100.0/24 1;"),
				g.maybe(80, "default 0;")...)),
		mapBlock(`"$network:$request_method" $by_network`, "default $binary_remote_addr;", `1:GET "";`, `~^3: "";`,
			`~POST$ $host;`, `0:get "";`),
		block("map $host $by_host", []string{"hostnames;", "default 0;", g.one(".example.com 1;", "*.example.com 1;", "shop.* 1;")}),
		block("map "+g.one("$limit_req_status", "$limit_conn_status", "$status")+" $wait",
			[]string{"REJECTED 30;", "429 45;", g.one("~DRY 5;", "503 9;")}),
		"uninitialized_variable_warn off;",
		block("server", []string{"listen 80;", "server_name unused.test;", `set $chosen "";`, "return 404;"}),
	}
}

// settings returns inherited directives, each with about the given chance.
func (g *generator) settings(percent int) []string {
	var lines []string
	if g.chance(percent * 2) {
		for _, zone := range g.some(1+g.IntN(2), g.reqZones...) {
			lines = append(lines,
				"limit_req zone="+zone+g.one("", " burst=1 nodelay", " burst=3 nodelay", " burst=3 nodelay", " burst=2",
					" burst=4 delay=2")+";")
		}
	}
	if g.chance(percent) {
		for _, zone := range g.some(1+g.IntN(2), g.connZones...) {
			lines = append(lines, fmt.Sprintf("limit_conn %s %d;", zone, 1+g.IntN(3)))
		}
	}
	for range 2 {
		lines = append(lines,
			g.maybe(percent/2,
				"error_page "+g.one("503", "429", "404", "403 429 503", "401 404", "500 503")+" "+g.one("", "", "= ",
					"=200 ", "=429 ", "=301 ")+
					g.one("/busy.html", "/always.html", "/index.php", "/missing.html", "@app", "@busy", "https://example.com/busy")+";")...)
	}
	return slices.Concat(lines, g.headers(percent),
		g.maybe(percent, "limit_req_status 429;", "limit_req_status 429;", "limit_req_status 403;",
			"limit_req_status 444;", "limit_req_status 404;"),
		g.maybe(percent/2, "limit_conn_status 429;", "limit_conn_status 403;"),
		g.maybe(percent/4, "limit_req_dry_run on;", "limit_req_dry_run off;"),
		g.maybe(percent/6, "limit_conn_dry_run on;"),
		g.maybe(percent/4, "recursive_error_pages on;"),
		g.maybe(percent/2, "index index.php;", "index none.html index.html index.php;", "index none.html /always.html;"),
		g.maybe(percent/4, "deny all;", "allow 127.0.0.1;\ndeny all;", "deny 192.0.2.0/24;", "allow all;",
			"deny 127.0.0.2;\nallow all;"),
		g.maybe(percent/5, "auth_basic staff;\nauth_basic_user_file htpasswd;", "auth_basic off;"),
		g.maybe(percent/8, "auth_request /auth;"),
		g.maybe(percent/5, "satisfy any;"),
		g.maybe(percent/8, "autoindex on;"),
		g.maybe(percent/2, "set_real_ip_from 127.0.0.1;\nreal_ip_header X-Forwarded-For;",
			"set_real_ip_from 127.0.0.0/8;\nset_real_ip_from 192.0.2.0/24;\nreal_ip_header X-Forwarded-For;\nreal_ip_recursive on;"))
}

func (g *generator) headers(percent int) []string {
	g.markers++
	always := func() string { return g.one("", " always", " always") + ";" }
	lines := slices.Concat(
		g.maybe(percent, fmt.Sprintf(`add_header X-Marker "%d $uri $remote_addr"%s`, g.markers, always())),
		g.maybe(percent/2, "add_header Retry-After "+g.one("60", "$wait", `""`, "1m")+always()),
		g.maybe(percent/2, "add_header Cache-Control "+g.one("no-store", `"public, max-age=600"`)+always()),
		g.maybe(percent/2, "expires "+g.one("1h", "-1", "off", "max", "epoch", "1d12h", "0")+";"))
	if g.headersMore {
		lines = append(lines,
			g.maybe(percent, `more_set_headers "Cache-Control: max-age=5";`, `more_set_headers -s "429 503" "Retry-After: 7";`,
				`more_set_headers "Retry-After: $wait" "X-Marker: more";`, "more_clear_headers Cache-Control;")...)
	}
	return lines
}

func (g *generator) server() []string {
	lines := slices.Concat(g.maybe(60, "set $chosen $binary_remote_addr;", "set $chosen $by_uri;", `set $chosen "";`),
		g.settings(25), g.script(12, false))
	for _, heading := range g.some(g.IntN(6),
		"/", "= /", "= /robots.txt", "/robots.txt", "^~ /sitemap", "/docs", "/docs/", "^~ /api/", "/feed/",
		"= /busy.html", "= /index.php",
		`~ \.php$`, `~* \.(txt|xml)$`, `~ ^/(robots\.txt|sitemap\.xml)$`, `~ ^/(?!api)(\w+)\.html$`) {
		lines = append(lines, g.location(heading, true))
	}
	return slices.Concat(lines, g.corners(), g.traps(),
		g.maybe(90, block("location @app", append(g.settings(15), "proxy_pass http://"+backendAddress+";"))),
		g.maybe(90, block("location @busy",
			append(g.headers(60),
				g.one("return 429;", `return 200 "wait";`, `return 503 "busy";`, "return 302 /;", "rewrite ^ /busy.html break;")))),
		[]string{block("location = /auth", slices.Concat([]string{"internal;"}, g.maybe(40, "limit_req zone=req0 burst=1 nodelay;"),
			[]string{g.one("return 204;", "return 401;", "return 403;", "try_files /always.html =404;")}))})
}

func (g *generator) location(heading string, mayNest bool) string {
	lines := slices.Concat(g.settings(22), g.script(15, true), g.maybe(5, "internal;"))
	isPrefix := !strings.ContainsAny(heading[:1], "=~")
	switch {
	case g.chance(10):
		lines = append(lines, "root other;")
	case g.chance(12) && isPrefix && strings.HasSuffix(heading, "/"):
		lines = append(lines, "alias html/docs/;")
	case g.chance(12) && !strings.HasSuffix(heading, "/"):
		lines = append(lines, g.one("alias html/always.html;", "alias html/docs;"))
	}
	lines = append(lines,
		g.maybe(40, "try_files "+g.one("$uri", "$uri $uri/", "/made/$1", "$uri.html /always.html", "/made$uri $uri")+" "+
			g.one("=404", "=403", "@app", "/index.php?$args", "/index.html", "/docs/")+";")...)
	lines = append(lines, g.maybe(30, "proxy_pass http://"+backendAddress+";")...)
	lines = append(lines, g.maybe(4, "limit_except POST { deny all; }", "limit_except GET { deny all; }")...)
	if mayNest && !strings.HasPrefix(heading, "=") && g.chance(25) {
		inner := g.one(`~ \.txt$`, `~ \.(html|php)$`)
		if words := strings.Fields(heading); isPrefix && g.chance(50) {
			inner = g.one("", "= ", "^~ ") + words[len(words)-1] + g.one("robots.txt", "a.txt", "page")
		}
		lines = append(lines, g.location(inner, false))
	}
	return block("location "+heading, lines)
}

// script returns directives of the rewrite module.
func (g *generator) script(percent int, inLocation bool) []string {
	action := func() string {
		switch g.IntN(5) {
		case 0:
			return "return " + g.one("403", "444", "503", "429", "204", `200 "text"`, `404 "gone"`, "301 /docs/",
				"https://example.com$request_uri") + ";"
		case 1:
			return "set $chosen " + g.one(`""`, "$binary_remote_addr", "$1", "$by_target") + ";"
		case 2:
			return g.one("break;", "set $args q=set;", "set $pin $by_uri;", "set $pin $network;")
		}
		return "rewrite " + g.one("^", `^/(robots\.txt|sitemap\.xml)$`, `^/(.*)\.html$`, "^/docs(.*)", "^/feed$") + " " +
			g.one("/index.php", "/index.php?q=$1", "/made/$1", "/page.html?", "/docs/") + g.one("", " last", " last",
			" break", " redirect", " permanent") + ";"
	}
	var lines []string
	for range 2 {
		lines = append(lines, g.maybe(percent, action())...)
		if !g.chance(percent) {
			continue
		}
		body := []string{action()}
		if inLocation {
			body = append(g.headers(40), body...)
		}
		lines = append(lines,
			block("if ("+g.one("$http_user_agent ~* bot", "$http_user_agent !~ Firefox", "!-e $request_filename",
				"-f $request_filename",
				"-d $request_filename", "-f $document_root/off.flag", "$request_method = POST", "$by_host",
				"$network != 1", `$uri ~ ^/(\w+)\.txt$`, "$args", " $by_agent ")+")", body))
	}
	return lines
}
