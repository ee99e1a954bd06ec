package nginx_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/logrules"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/rulebook"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A ruleCase breaks a rule at its marked line, and stops doing so once old is replaced by mended.
type ruleCase struct {
	name        string
	rule        *rules.Rule
	severity    rules.Severity
	config      string
	old, mended string
}

const (
	connZone = "limit_conn_zone $binary_remote_addr zone=c:1m;\n"
	keyZone  = "limit_req_zone $key zone=z:1m rate=1r/s;"
	ownZone  = "limit_req_zone $binary_remote_addr zone=own:1m rate=1r/s;\n"
)

var ruleCases = []ruleCase{
	{"inherited by its own location", rules.RobotsLimited, rules.Error,
		site(zone, limit+here+"location = /robots.txt { allow all; }"), "allow all", "return 200"},
	{"the pages' zone", rules.RobotsLimited, rules.Error,
		site(zone+ownZone, limit+"\nlocation = /robots.txt { limit_req zone=z burst=1; }"+here), "zone=z burst=1",
		"zone=own burst=1"},
	{"no headroom", rules.RobotsLimited, rules.Error,
		site(zone, limit+"\nlocation = /robots.txt { limit_req zone=z burst=2; }"+here), "burst=2;", "burst=3;"},
	{"exemption lost in a rewrite", rules.RobotsLimited, rules.Error,
		site(`map $uri $key { default $binary_remote_addr; /robots.txt ""; }`+keyZone,
			limit+here+"rewrite ^ /index.php;"+"location / {"+app+"}"), "$uri", "$request_uri"},
	{"a dry run", nginx.LimitDryRun, rules.Note, site(zone, limit+here+"limit_req_dry_run on;"), "run on", "run off"},
	{"dry run off", rules.RobotsLimited, rules.Error,
		site(zone, limit+here+"limit_req_dry_run off;"), "off", "on"},
	{"99 connections", rules.RobotsLimited, rules.Error,
		site(connZone, "limit_conn c 99;"+here), "c 99;", "c 99; limit_conn_dry_run on;"},
	{"100 connections", rules.RobotsLimited, rules.Warning,
		site(connZone, "limit_conn c 100;"+here), "c 100;", "c 100; limit_conn_dry_run on;"},
	{"100 connections for all clients", rules.RobotsLimited, rules.Error,
		site("limit_conn_zone $server_name zone=c:1m;", "limit_conn c 100;"+here), "c 100;", "c 100; limit_conn_dry_run on;"},

	{"password", rules.RobotsBlocked, rules.Error,
		site("", "auth_basic staff; auth_basic_user_file users;"+here+"location / { auth_basic off; } location /robots { }#open"), "#open",
		"location = /robots.txt { auth_basic off; }"},
	{"denied file type", rules.RobotsBlocked, rules.Error,
		site("", `location ~ \.(txt|log)$ { deny all; }`+here), "txt|", ""},
	{"only robots.txt closed, among several", rules.RobotsBlocked, rules.Error,
		whole(server("example.com", "") + server("shop.example.com", "location /robots { deny all; }"+here)), "deny", "allow"},
	{"allow list of a network", rules.RobotsBlocked, rules.Error,
		site("", "allow 10.0.0.0/8; allow 192.0.2.0/24;\ndeny all;"+here), "deny", "allow"},

	{"sitemap beside pages", rules.CrawlerFileLimited, rules.Warning,
		site(zone, `location ~ \.(html|xml)$ { `+limit+" }"+here), "|xml", ""},

	{"generous", rules.CrawlThrottled, rules.Note,
		site(strings.Replace(zone, "1r/s", "2r/s", 1),
			"location /search { limit_req zone=z burst=10 nodelay; "+app+" }"+here), "/search", "/login"},
	{"low rate", rules.CrawlThrottled, rules.Warning,
		site(zone, "location /search { limit_req zone=z burst=10 nodelay; "+app+" }"+here), "/search", "/api/"},
	{"small burst", rules.CrawlThrottled, rules.Warning,
		site(strings.Replace(zone, "1r/s", "2r/s", 1),
			"location /search { limit_req zone=z burst=9 nodelay; "+app+" }"+here), "/search", "/admin"},

	{"whole site", rules.CrawlerBlocked, rules.Error,
		site("", "if ($http_user_agent ~* bot) { return 403; }"+here), "~* bot", "~* badbot"},
	{"part of a site", rules.CrawlerBlocked, rules.Warning,
		site("", "location /search { "+app+"\nif ($http_user_agent ~* bot) { return 403; }"+here+"}"), "403", "410"},

	{"status", rules.RefusalStatus, rules.Error,
		site(zone, limit+"\nlimit_req_status 444;"+here), "444", "429"},
	{"error page", rules.RefusalStatus, rules.Error,
		site(zone, limit+"\nerror_page 503 =200 /busy.html;"+here), "=200", ""},
	{"login path", rules.RefusalStatus, rules.Warning,
		site(zone, "location /login { "+limit+app+" }\nlimit_req_status 403;"+here), "403", "429"},

	{"default status", rules.Refusal5xx, rules.Note,
		site(zone, limit+here), limit, limit + "limit_req_status 429;"},

	{"without always", rules.RetryAfterMissing, rules.Warning,
		site(zone, limit+"\nadd_header Retry-After 5;"+here), "After 5", "After 5 always"},
	{"not inherited", rules.RetryAfterMissing, rules.Warning,
		site(zone+"add_header Retry-After 5 always;", limit+"\nadd_header X-Frame-Options DENY;"+here),
		"add_header X-Frame-Options DENY;", ""},

	{"constant", rules.RetryAfterOnSuccess, rules.Warning,
		site(zone+`map $limit_req_status $wait { default ""; REJECTED 5; }`,
			limit+"\nadd_header Retry-After 5 always;"+here), "After 5", "After $wait"},

	{"unit", rules.RetryAfterInvalid, rules.Warning,
		site(zone, limit+"\nadd_header Retry-After 60s always;"+here), "60s", "60"},

	{"header", rules.RefusalCacheable, rules.Error,
		site(zone, limit+"\nadd_header Cache-Control max-age=60 always;"+here), " always", ""},
	{"cache of any status", rules.RefusalCacheable, rules.Warning,
		site("proxy_cache_path cache keys_zone=pages:1m;",
			"location / { "+app+" proxy_cache pages;\nproxy_cache_valid any 1m;"+here+"}"), "any", "200"},

	{"proxied error page", nginx.RefusalHitsBackend, rules.Warning,
		site(zone, limit+"\nerror_page 503 @busy;"+here+"location @busy { "+app+" }"), app, "return 503;"},

	{"burst", rules.Queueing, rules.Warning,
		site(zone, "limit_req zone=z burst=5;"+here), "burst=5", "burst=5 nodelay"},

	{"constant key", rules.SharedClientKey, rules.Warning,
		site("limit_req_zone $server_name zone=z:1m rate=1r/s;"+here, limit), "$server_name", "$remote_addr"},
	{"CDN without real_ip", rules.SharedClientKey, rules.Warning,
		site(strings.TrimSpace(zone)+here+"real_ip_header CF-Connecting-IP;", limit), "real_ip_header",
		"set_real_ip_from 192.0.2.0/24; real_ip_header"},

	{"forwarded address", rules.KeySpoofable, rules.Warning,
		site("limit_req_zone $http_x_forwarded_for zone=z:1m rate=1r/s;"+here, limit), "$http_x_forwarded_for", "$remote_addr"},
	{"forwarded address, with a dry run on the first page", rules.KeySpoofable, rules.Warning,
		site("limit_req_zone $http_x_forwarded_for zone=z:1m rate=1r/s;"+here, limit+"location = / { limit_req_dry_run on; }"),
		"$http_x_forwarded_for", "$remote_addr"},
	{"everyone trusted", rules.KeySpoofable, rules.Warning,
		site(strings.TrimSpace(zone)+here+"set_real_ip_from 0.0.0.0/0;", limit), "0.0.0.0/0", "10.0.0.0/8"},

	{"address", rules.KeySplitsCrawler, rules.Note,
		site(strings.TrimSpace(zone)+here, limit), "$binary_remote_addr", "$server_name"},

	{"unanchored", nginx.ExemptionTooWide, rules.Warning,
		site(`map $request_uri $key { default $binary_remote_addr; ~^/robots\.txt ""; }`+"\n"+keyZone+here,
			limit+"location / { "+app+" }"), `\.txt`, `\.txt$`},

	{"rate", nginx.UnusedZoneEdited, rules.Warning,
		site("limit_req_zone $remote_addr zone=z:1m rate=9r/s;"+here+"map $host $cb_kind { default 0; }\n"+
			"map $cb_kind $key { default $remote_addr; }\nlimit_req_zone $key zone=z_pages:1m rate=1r/s;",
			"limit_req zone=z_pages;"),
		"9r/s", "1r/s"},

	{"format", rules.LimitNotLogged, rules.Note,
		site(zone+"log_format short '$status';"+here+"access_log a.log short;", limit), "$status", "$status $limit_req_status"},
	{"robots.txt left out", rules.LimitNotLogged, rules.Note,
		site(zone+"log_format full '$limit_req_status'; access_log a.log full;",
			limit+"\nlocation = /robots.txt { access_log off; }"+here), "access_log off;", ""},

	{"off", nginx.InvalidLimit, rules.Error,
		site(zone+"error_log openresty.log;", "limit_req off;"+here), "off", "zone=z"},
	{"unknown zone", nginx.InvalidLimit, rules.Error, site(zone, "limit_req zone=y;"+here), "zone=y", "zone=z"},
	{"rate", nginx.InvalidLimit, rules.Error, site("limit_req_zone $remote_addr zone=z:1m rate=5r/h;"+here, limit), "r/h", "r/m"},

	{"the whole site", rules.RobotsDisallows, rules.Error,
		site("", `location = /robots.txt { return 200 "User-agent: *\nDisallow: /\n"; }`+here), "agent: *", "agent: YandexBot"},
	{"its sitemap", rules.RobotsDisallows, rules.Warning,
		site("", `location = /robots.txt { return 200 "User-agent: *\nDisallow: /*.xml\nSitemap: https://example.com/a.xml\n"; }`+here),
		"//example.com", "//cdn.example.net"},

	{"a script", rules.RobotsHidesContent, rules.Warning,
		site("", `location = / { return 200 "<script src=/js/app.js></script>"; }
		location = /robots.txt { return 200 "User-agent: *\nDisallow: /js/\n"; }`+here), "src=/js", "src=/lib"},

	{"for Googlebot", rules.CrawlDelayIgnored, rules.Note,
		site("", `location = /robots.txt { return 200 "User-agent: Googlebot\nCrawl-delay: 5\n"; }`+here), "Googlebot",
		"bingbot"},
}

func TestRuleFiresAndItsNearMissDoesNot(t *testing.T) {
	for _, c := range ruleCases {
		t.Run(c.rule.Name+"/"+c.name, func(t *testing.T) {
			if f := only(t, run(t, c.config), c.rule, c.severity); f.Line != markedLine(c.config) {
				t.Errorf("got line %d, want %d:\n%s", f.Line, markedLine(c.config), c.config)
			}
			mended := run(t, strings.Replace(c.config, c.old, c.mended, 1))
			none(t, mended, c.rule)
			if len(mended.Unknown) > 0 {
				t.Errorf("the near miss is not certain:%s", summary(mended))
			}
		})
	}
}

func TestRulesAreInOrderAndFoundByName(t *testing.T) {
	all := rulebook.All()
	for i, rule := range all {
		if i > 0 && all[i-1].Rank >= rule.Rank {
			t.Errorf("%s does not rank after %s", rule.Name, all[i-1].Name)
		}
		if rulebook.All().Named(rule.Name) != rule {
			t.Errorf("%s is not found by its name", rule.Name)
		}
	}
}

func TestEveryRuleHasACase(t *testing.T) {
	for _, rule := range rulebook.All() {
		needsLogOrSnippet := slices.Contains(logrules.Own, rule) || rule == nginx.ForwardAuthConflict
		if !needsLogOrSnippet && !slices.ContainsFunc(ruleCases, func(c ruleCase) bool { return c.rule == rule }) {
			t.Errorf("%s has no case", rule.Name)
		}
	}
}
