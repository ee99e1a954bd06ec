package nginx_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

const (
	zone  = "limit_req_zone $binary_remote_addr zone=z:1m rate=1r/s;\n"
	limit = "limit_req zone=z burst=2 nodelay;"
	app   = "proxy_pass http://127.0.0.1:9000;"
	// here ends the line that a finding must point at.
	here = " # here\n"
)

func server(name, body string) string {
	return "server {\nlisten 80; server_name " + name + "; root html;\n" + body + "\n}\n"
}

func whole(http string) string { return "events {}\nhttp {\n" + http + "\n}\n" }

// site is a whole config with one server, example.com.
func site(http, body string) string { return whole(http + "\n" + server("example.com", body)) }

func engines(t *testing.T, ids ...string) (chosen []*crawler.Crawler) {
	t.Helper()
	for _, id := range ids {
		engine, err := crawler.SearchEngine(id)
		if err != nil {
			t.Fatal(err)
		}
		chosen = append(chosen, engine)
	}
	return chosen
}

// withRoot returns the files of a config and a small document root.
func withRoot(config string) map[string]string {
	files := map[string]string{"nginx.conf": config}
	for _, name := range []string{"index.html", "page.html", "robots.txt", "sitemap.xml", "busy.html"} {
		files["html/"+name] = ""
	}
	return files
}

// runWith checks a config beside a small document root, for Googlebot unless told otherwise.
func runWith(t *testing.T, config string, more map[string]string, options check.Options) *check.Result {
	t.Helper()
	files := withRoot(config)
	maps.Copy(files, more)
	if options.Crawlers == nil {
		options.Crawlers = engines(t, "googlebot")
	}
	return check.Run(nginx.New(nginxtest.Compile(t, nginxtest.Write(t, files))), options)
}

func run(t *testing.T, config string) *check.Result {
	t.Helper()
	return runWith(t, config, nil, check.Options{})
}

func findingsOf(result *check.Result, rule *rules.Rule) []rules.Finding {
	return slices.DeleteFunc(slices.Clone(result.Findings), func(f rules.Finding) bool { return f.Rule != rule })
}

func summary(result *check.Result) string {
	var out strings.Builder
	for _, f := range result.Findings {
		fmt.Fprintf(&out, "\n%v %s at line %d: %s", f.Severity, f.Rule.Name, f.Line, f.Message)
	}
	for _, u := range result.Unknown {
		fmt.Fprintf(&out, "\nunknown at line %d: %s (%s)", u.Line, u.Reason, u.AtStake)
	}
	return out.String()
}

func markedLine(config string) int {
	return 1 + slices.IndexFunc(strings.SplitAfter(config, "\n"), func(line string) bool { return strings.HasSuffix(line, here) })
}

// only returns the one finding of a rule, which must have the severity.
func only(t *testing.T, result *check.Result, rule *rules.Rule, severity rules.Severity) rules.Finding {
	t.Helper()
	found := findingsOf(result, rule)
	if len(found) != 1 || found[0].Severity != severity {
		t.Fatalf("want one %v %s, got:%s", severity, rule.Name, summary(result))
	}
	return found[0]
}

func none(t *testing.T, result *check.Result, rule *rules.Rule) {
	t.Helper()
	if len(findingsOf(result, rule)) > 0 {
		t.Errorf("want no %s, got:%s", rule.Name, summary(result))
	}
}

func TestCrawlRound(t *testing.T) {
	round := only(t, run(t, site(zone, limit)), rules.RobotsLimited, rules.Error).Round
	want := []rules.Turn{
		{Path: "/", IsPage: true, Count: 3, Status: 200},
		{Path: "/", IsPage: true, Count: 1, Status: 503, Refused: true},
		{Path: "/robots.txt", Count: 1, Status: 503, Refused: true},
		{Path: "/sitemap.xml", Count: 1, Status: 503, Refused: true},
	}
	if round == nil || round.Crawler != "Googlebot" || round.Host != "example.com" || !slices.Equal(round.Turns, want) {
		t.Errorf("got %+v, want %+v", round, want)
	}
}

func TestInheritedCauseIsOneFinding(t *testing.T) {
	const servers = 50
	http := zone + limit + here
	for i := range servers {
		http += server(fmt.Sprintf("s%d.example.com", i), "")
	}
	result := run(t, whole(http))
	only(t, result, rules.RobotsLimited, rules.Error)
	for _, f := range result.Findings {
		if len(findingsOf(result, f.Rule)) != 1 || len(f.Sites) != servers {
			t.Errorf("%s has %d sites in:%s", f.Rule.Name, len(f.Sites), summary(result))
		}
	}
}

func TestAnotherSiteCanFillTheZone(t *testing.T) {
	config := whole(zone + server("a.example.com", "location = /robots.txt { "+limit+" }"+here) +
		server("b.example.com", limit+"location = /robots.txt { return 200; }"))
	for _, host := range []string{"", "a.example.com"} {
		f := only(t, runWith(t, config, nil, check.Options{Host: host}), rules.RobotsLimited, rules.Error)
		if f.Line != markedLine(config) || !strings.Contains(f.Message, "b.example.com") {
			t.Errorf("host %q: got line %d: %s", host, f.Line, f.Message)
		}
	}
}

func TestOnlyChosenCrawlersMakeErrors(t *testing.T) {
	config := site("", "if ($http_user_agent ~* bingbot) { return 403; }")
	for id, severity := range map[string]rules.Severity{"bingbot": rules.Error, "googlebot": rules.Warning} {
		result := runWith(t, config, nil, check.Options{Crawlers: engines(t, id)})
		for _, rule := range []*rules.Rule{rules.RobotsBlocked, rules.CrawlerBlocked} {
			if f := only(t, result, rule, severity); len(f.Crawlers) != 1 || !strings.EqualFold(f.Crawlers[0], "bingbot") {
				t.Errorf("%s: %s concerns %v", id, rule.Name, f.Crawlers)
			}
		}
	}
}

func TestHostPicksOneSite(t *testing.T) {
	config := whole(zone + server("_", "return 444;") + server("*.example.com", limit) + server("free.example.com", ""))
	for _, c := range []struct {
		host, sites    string
		fails, unknown bool
	}{
		{"", "*.example.com free.example.com", true, false},
		{"shop.example.com", "shop.example.com", true, false},
		{"free.example.com", "free.example.com", false, false},
		{"example.org", "", false, true},
	} {
		result := runWith(t, config, nil, check.Options{Host: c.host})
		if strings.Join(result.Checked.Sites, " ") != c.sites || result.Reaches(rules.Error) != c.fails ||
			(len(result.Unknown) > 0) != c.unknown {
			t.Errorf("%+v: checked %v:%s", c, result.Checked.Sites, summary(result))
		}
	}
}

func TestDeclaredSitemapIsACrawlerFile(t *testing.T) {
	config := site(zone, "location /maps/ { "+limit+app+" }")
	for host, declared := range map[string]bool{"example.com": true, "www.example.com": true, "example.org": false} {
		result := runWith(t, config, map[string]string{"html/robots.txt": "Sitemap: https://" + host + "/maps/all\n"},
			check.Options{})
		if !declared {
			none(t, result, rules.CrawlerFileLimited)
		} else if f := only(t, result, rules.CrawlerFileLimited, rules.Warning); !slices.Contains(f.Paths, "/maps/all") {
			t.Errorf("%s: got %v", host, f.Paths)
		}
	}
}

func TestWhichServersAreSites(t *testing.T) {
	const status = "location = /status { stub_status; }"
	for _, c := range []struct {
		name, server string
		isSite       bool
	}{
		{"closes", "listen 81; return 444;", false},
		{"redirects, whatever the include holds", "listen 81; include tls.conf; return 301 https://example.com;", false},
		{"denies", "listen 81; deny all;", false},
		{"rejects handshakes", "listen 443 ssl; include tls.conf; ssl_reject_handshake on;", false},
		{"local status page", "listen 127.0.0.1:81;" + status, false},
		{"status page on a socket", "listen unix:/run/status.sock; location = / { stub_status; } location / { return 404; }", false},
		{"nameless", "listen 81; root html;", true},
		{"public with a status page", "listen 81;" + status, true},
		{"local files with a status page", "listen 127.0.0.1:81; root html;" + status, true},
		{"local application with a status page", "listen 127.0.0.1:81; location / { " + app + " }" + status, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := run(t, site(zone+limit+"server { "+c.server+" }", "location = /robots.txt { return 200; }"))
			if (len(result.Checked.Sites) == 2) != c.isSite || result.Reaches(rules.Error) != c.isSite ||
				len(result.Unknown) > 0 {
				t.Errorf("checked %v:%s", result.Checked.Sites, summary(result))
			}
		})
	}
}

func TestLimitOnOnePathIsFound(t *testing.T) {
	byMap := func(source, pattern string) string {
		return site("map "+source+` $key { default ""; `+pattern+" $binary_remote_addr; }"+keyZone,
			limit+"location / { "+app+" }")
	}
	for path, config := range map[string]string{
		"/search":    site(zone, "location = /search { "+limit+app+" }"),
		"/item/1":    site(zone, `location ~ ^/item/\d+$ { `+limit+app+" }"),
		"/page.php":  site(zone, `location ~ \.php$ { `+limit+app+" }"),
		"/shop/sale": site(zone, "location /shop/ { location /shop/sale { "+limit+app+" } }"),
		"/export":    byMap("$uri", "~^/export"),
		"/?sort=asc": byMap("$arg_sort", "asc"),
	} {
		result := run(t, config)
		none(t, result, rules.RobotsLimited)
		if f := only(t, result, rules.CrawlThrottled, rules.Warning); !slices.Contains(f.Paths, path) {
			t.Errorf("want %s among %v", path, f.Paths)
		}
	}
}

func TestRobotsRedirectIsFollowed(t *testing.T) {
	config := site(zone, limit+"location = /robots.txt { return 301 /seo/robots.txt; }")
	if f := only(t, run(t, config), rules.RobotsLimited, rules.Error); !slices.Equal(f.Paths, []string{"/seo/robots.txt"}) {
		t.Errorf("got %v", f.Paths)
	}
}

func TestHostFollowsRobotsToAnotherSiteOfTheConfig(t *testing.T) {
	for target, want := range map[string]int{"www.example.com": 1, "elsewhere.example": 0} {
		config := whole(zone + server("www.example.com", limit) + server("example.com",
			"return 301 http://"+target+"$request_uri;"))
		if result := runWith(t, config, nil, check.Options{Host: "example.com"}); len(findingsOf(result,
			rules.RobotsLimited)) != want {
			t.Errorf("with a redirect to %s:%s", target, summary(result))
		}
	}
}
