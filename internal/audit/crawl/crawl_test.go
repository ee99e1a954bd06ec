package crawl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

const backend = " proxy_pass http://127.0.0.1:3000; "

func compile(t *testing.T, http string) *nginx.Model {
	t.Helper()
	source, err := conf.Read("nginx.conf", strings.NewReader("events {} http {\n"+http+"\n}"), conf.Options{})
	testprog.Must(t, err)
	config := model.Compile(source)
	if len(config.Invalid) > 0 {
		t.Fatal(config.Invalid[0].Reason)
	}
	return nginx.New(config)
}

// site is example.com, with a backend for all that its own lines leave.
func site(lines string) string {
	return "server { server_name example.com;\n" + lines + "\nlocation / {" + backend + "} }"
}

// crawlFirst crawls the first server.
func crawlFirst(t *testing.T, http string) (*crawl.Simulator, []*crawl.Pass) {
	t.Helper()
	config := compile(t, http)
	simulator := crawl.New(sim.NewRouter(config), crawl.Options{Population: crawl.NewPopulation(config, nil, nil), FollowRedirects: true})
	return simulator, simulator.Crawl(config.Sites()[0])
}

// outcome is that of a target about which the config leaves no doubt.
func outcome(t *testing.T, pass *crawl.Pass, target string) crawl.Outcome {
	t.Helper()
	visit := pass.Visit(target)
	if visit == nil || len(visit.Outcomes) != 1 {
		t.Fatalf("the visit to %s is %+v, want one outcome", target, visit)
	}
	return visit.Outcomes[0]
}

func TestSitesAreTheServersThatARequestCanReach(t *testing.T) {
	var got []string
	for _, s := range compile(t, `
		server { listen 80 default_server; server_name _; }
		server { listen 80; listen 8080; listen 443 ssl; server_name example.com www.example.com; }
		server { listen 80; server_name example.com; }
		server { listen 80; server_name www.example.com shop.example.com; }
		server { listen 80; server_name 192.0.2.1; }`).Sites() {
		got = append(got, fmt.Sprintf("%v on %d, catch-all %t, shadowed %t", s.Hosts, len(s.Listens), s.CatchAll, s.Shadowed))
	}
	want := []string{
		"[unnamed.invalid] on 1, catch-all true, shadowed false",
		"[example.com www.example.com] on 3, catch-all false, shadowed false",
		"[example.com] on 1, catch-all false, shadowed true",
		"[shop.example.com] on 1, catch-all false, shadowed false",
		"[192.0.2.1] on 1, catch-all true, shadowed false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestAHostBringsTheSitesThatItsRobotsTxtRedirectsTo(t *testing.T) {
	config := compile(t, site("")+`
		server { server_name old.example; return 301 http://example.com$request_uri; }
		server { server_name sold.example; return 301 http://elsewhere.example$request_uri; }`)
	for host, want := range map[string][]string{
		"example.com":  {"example.com"},
		"old.example":  {"old.example", "example.com"},
		"sold.example": {"sold.example"},
	} {
		var got []string
		for _, s := range crawl.SitesFor(sim.NewRouter(config), host) {
			got = append(got, s.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", host, got, want)
		}
	}
}

func TestACrawlFindsEveryoneWhoIsTurnedAway(t *testing.T) {
	for lines, want := range map[string][]string{
		"": nil,
		`if ($http_user_agent ~* baiduspider) { return 403; }`:    {"Baiduspider"},
		`if ($http_user_agent ~ Googlebot-Image) { return 403; }`: {"Googlebot"}, // one of its user agents
		"deny 66.249.66.77;":               {"Googlebot"}, // one of its addresses
		"deny 10.0.0.0/8;":                 nil,
		"allow 173.245.48.0/20; deny all;": nil, // they come through Cloudflare
		`server_name www.example.com; set $who $host$http_user_agent; if ($who ~ ^www.*bingbot) { return 403; }`: {"bingbot"},
	} {
		var got []string
		_, passes := crawlFirst(t, site(lines))
		for _, pass := range passes {
			for _, engine := range pass.Engines() {
				if outcome(t, pass, "/").Idle.Status == 403 && !slices.Contains(got, engine.Name) {
					got = append(got, engine.Name)
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", lines, got, want)
		}
	}
}

func TestAnAllowListIsCountedInPublicAddresses(t *testing.T) {
	for lines, admitted := range map[string]int64{
		"allow 198.51.100.0/24;":                     256,
		"allow 198.51.100.0/24; allow 10.0.0.0/8;":   256,
		"deny 198.51.100.7; allow 198.51.100.0/24;":  255,
		"allow 203.0.113.9; allow 2001:db8:10::/46;": 1 + 4, // a /48 is one office
	} {
		simulator, passes := crawlFirst(t, site(lines+" deny all;"))
		pass := passes[slices.IndexFunc(passes, func(p *crawl.Pass) bool { return slices.Contains(p.Clients, crawler.Find("Googlebot")) })]
		hop := crawl.Hop{Site: pass.Site, Request: pass.Request(pass.Visit("/").Probe), Outcome: outcome(t, pass, "/")}
		if !simulator.AdmitsAtMost(admitted, pass, hop) || simulator.AdmitsAtMost(admitted-1, pass, hop) {
			t.Errorf("%s: the count is not %d", lines, admitted)
		}
	}
}

func TestOnlyTheSitesOwnSitemapsAreFollowed(t *testing.T) {
	simulator, passes := crawlFirst(t, site(`
		location = /robots.txt { return 200 "Sitemap: http://example.com/map?part=1\nSitemap: https://www.example.com/all.txt\n`+
		`Sitemap: http://example.com/map?part=1\nSitemap: http://cdn.example/other.xml\n"; }`))
	want := []string{"/map?part=1", "/all.txt"}
	if got := simulator.Sitemaps(passes[0]); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, target := range want {
		if visit := passes[0].Visit(target); visit == nil || !visit.Declared || visit.IsPage() {
			t.Errorf("the visit to %s is %+v", target, visit)
		}
	}
}

// redirects leads from a target to the backend in n steps.
func redirects(target string, n int) string {
	var lines strings.Builder
	for i := range n {
		next := fmt.Sprint("/step", i)
		fmt.Fprintf(&lines, "location = %s { return 301 %s; }\n", target, next)
		target = next
	}
	return site(lines.String())
}

// Google follows five redirects for robots.txt, and ten for a page.
func TestRedirectsAreFollowedAsFarAsGoogleDoes(t *testing.T) {
	const cookieWall = `if ($cookie_seen = "") { add_header Set-Cookie seen=1; return 302 /; }`
	const toWWW = "return 301 http://www.example.com$request_uri;"
	for name, c := range map[string]struct {
		http, target string
		end          int // 0 if the crawler gives up
	}{
		"robots.txt in five":   {redirects("/robots.txt", 5), "/robots.txt", 200},
		"robots.txt in six":    {redirects("/robots.txt", 6), "/robots.txt", 0},
		"a page in ten":        {redirects("/", 10), "/", 200},
		"a page in eleven":     {redirects("/", 11), "/", 0},
		"for want of a cookie": {site("location = / {" + cookieWall + backend + "}"), "/", 0},
		"to another server":    {site(toWWW) + "server { server_name www.example.com; return 410; }", "/", 410},
		"there and back":       {site(toWWW) + "server { server_name www.example.com; return 301 http://example.com/; }", "/", 0},
		"out of the config":    {site(toWWW), "/", 301},
		"to HTTPS":             {site("listen 80; listen 443 ssl; if ($scheme = http) { return 301 https://$host/; }"), "/", 200},
	} {
		t.Run(name, func(t *testing.T) {
			_, passes := crawlFirst(t, c.http)
			var ends []int
			for _, pass := range passes {
				for _, chain := range outcome(t, pass, c.target).Chains {
					end := chain.End().Idle.Status
					if chain.Loop != nil {
						end = 0
					}
					ends = append(ends, end)
				}
			}
			if !slices.Equal(ends, []int{c.end}) {
				t.Errorf("the chains end with %v, want %d", ends, c.end)
			}
		})
	}
}

func TestWhichTrafficCanGetACrawlerFileRefused(t *testing.T) {
	const zones = `limit_req_zone $binary_remote_addr zone=a:1m rate=5r/s;
		limit_req_zone $binary_remote_addr zone=slow:1m rate=1r/s;
		limit_req_zone $binary_remote_addr$uri zone=url:1m rate=5r/s;
		limit_req_zone $server_name zone=all:1m rate=5r/s;
		limit_conn_zone $binary_remote_addr zone=open:1m;`
	robots := func(lines string) string { return "location = /robots.txt {" + lines + backend + "}" }
	shop := func(lines string) string { return "location /shop {" + lines + backend + "}" }
	both, onlyRobots := []string{"/robots.txt", "/sitemap.xml"}, []string{"/robots.txt"}
	for name, c := range map[string]struct {
		lines   string
		refused []string
	}{
		"one limit for everything":   {"limit_req zone=a burst=10;", both},
		"connections":                {"limit_conn open 10;", both},
		"a dry run":                  {"limit_req zone=a; limit_req_dry_run on;", nil},
		"a key for each URL":         {"limit_req zone=url;", nil},
		"a zone of its own":          {robots("limit_req zone=a;"), nil},
		"the same burst":             {robots("limit_req zone=a burst=10;") + shop("limit_req zone=a burst=10;"), onlyRobots},
		"a burst that is one larger": {robots("limit_req zone=a burst=11;") + shop("limit_req zone=a burst=10;"), nil},
		"a tighter limit stops the pages first": {
			robots("limit_req zone=a burst=10;") + shop("limit_req zone=a burst=10; limit_req zone=slow burst=2;"), nil,
		},
		"but not the pages of many clients": {
			robots("limit_req zone=all burst=30;") + shop("limit_req zone=all burst=30; limit_req zone=slow burst=2;"),
			onlyRobots,
		},
		"sitemaps beside robots.txt": {"location ~ ^/(robots\\.txt|sitemap\\.xml)$ { limit_req zone=a;" + backend + "}", onlyRobots},
		"a small burst for everyone": {robots("limit_req zone=all burst=19;"), onlyRobots},
		"enough burst for everyone":  {robots("limit_req zone=all burst=20;"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			_, passes := crawlFirst(t, zones+site(c.lines))
			traffic := crawl.TrafficOf(passes)
			var got []string
			for _, target := range both {
				o := outcome(t, passes[0], target)
				for _, count := range o.Idle.Counts {
					if _, isFilled := traffic.Refuses(passes[0].Visit(target).Probe, count); isFilled && o.Refusal() != nil {
						got = append(got, target)
					}
				}
			}
			if !slices.Equal(got, c.refused) {
				t.Errorf("got %v, want %v", got, c.refused)
			}
		})
	}
}
