package nginxtest

import "slices"

// This file adds what can go wrong when a crawler file is counted first, and its request then starts again.

var trapFiles = map[string]string{"html/secret-sitemap.xml": "secret", "html/staff-sitemap.xml": "staff", "html/sitemap-1.xml": "child"}

// trapVariables are maps that keep the value of their first reading, and one with a name that the patch would like to use.
func (g *generator) trapVariables() []string {
	return slices.Concat(
		[]string{
			"map $uri $root_by_uri { default other; /robots.txt html; /sitemap.xml html; / html; }",
			"map $uri $realm_by_uri { default off; /sitemap.xml staff; /staff-sitemap.xml staff; }",
		},
		g.maybe(10, "map $host $cb_file { default mine; }\nadd_header X-Marker $cb_file always;"))
}

// traps returns lines of a server block.
func (g *generator) traps() []string {
	return slices.Concat(
		g.maybe(8, "root $root_by_uri;"),
		g.maybe(15, "location = /secret-sitemap.xml { internal; }", `location ~ ^/secret-.+\.xml$ { internal; }`),
		g.maybe(15, "location /staff { auth_basic staff; auth_basic_user_file htpasswd; }",
			"location /staff { auth_basic $realm_by_uri; auth_basic_user_file htpasswd; }",
			"location /staff { limit_req zone=req0; }", "location /staff { return 200 free; }"),
		g.maybe(15, "error_page 400 /always.html;"), // nginx starts this page before any location
		g.maybe(15, "proxy_intercept_errors on;"),
		g.maybe(8, `location ~ "^/x{0,8}llms\.txt$" { rewrite ^/(.*) /x$1 last; }`+"\n"+
			"location = /xxxxxxxxxllms.txt { try_files /always.html =404; }")) // nine of the ten internal redirects
}

func (g *generator) trapRequests() (requests []Request) {
	for _, target := range g.some(2, "/secret-sitemap.xml", "/staff-sitemap.xml", "/sitemap-1.xml", "/llms.txt") {
		requests = append(requests, g.request(target))
	}
	malformed := g.request("/robots.txt")
	malformed.Headers = append(malformed.Headers, [2]string{"Authorization", "a"}, [2]string{"Authorization", "b"})
	return append(requests, malformed)
}
