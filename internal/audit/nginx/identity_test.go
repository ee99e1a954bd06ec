package nginx_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

const (
	behindProxy = "set_real_ip_from 127.0.0.1; real_ip_header X-Forwarded-For;\n"
	bingbot     = "Mozilla/5.0 (" + asBing
)

func runForDefaults(t *testing.T, config string) *check.Result {
	t.Helper()
	return runWith(t, config, nil, check.Options{Crawlers: engines(t, "googlebot", "bingbot", "baiduspider")})
}

func mustSay(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("want %q in: %s", want, text)
	}
}

func TestABlockOnAPartOfACrawler(t *testing.T) {
	refuse := func(condition string) string { return "if (" + condition + ") { return 403; }" }
	const realAddress = `map $http_x_forwarded_for $real { "" $remote_addr; ~^(?P<first>[0-9.]+),?.*$ $first; }`
	for name, c := range map[string]struct{ http, body, address, want string }{
		"old phones":    {"", refuse(`$http_user_agent ~ "Android 6\.0"`), "66.249.66.1", "this affects Googlebot Smartphone."},
		"deny":          {"", "deny 66.249.68.0/22;", "66.249.70.3", "992 addresses of Googlebot"},
		"a cloud":       {"", "deny 40.64.0.0/10;", "40.77.167.1", "1,280 addresses of bingbot"},
		"a gap":         {"", "allow 66.249.70.0/30; deny 66.249.70.0/29;", "66.249.70.4", "4 addresses of Googlebot"},
		"IPv6":          {"", "deny 2001:4860::/32;", "2001:4860:4801:10::1", "IPv6 addresses of Googlebot"},
		"geo ranges":    {"geo $bad { ranges; 66.249.70.3-66.249.70.4 1; }", refuse("$bad"), "66.249.70.4", "2 addresses of Googlebot"},
		"geo of header": {"geo $http_x_forwarded_for $bad { 66.249.70.3 1; }", refuse("$bad"), "66.249.70.3", "1 address of Googlebot"},
		"map":           {"map $remote_addr $bad { 66.249.70.3 1; }", refuse("$bad"), "66.249.70.3", "of Googlebot: 66.249.70.3."},
		"equal":         {"", refuse("$remote_addr = 66.249.70.3"), "66.249.70.3", "1 address of Googlebot"},
		"regex":         {"", refuse(`$remote_addr ~ ^66\.249\.7[01]\.`), "66.249.71.9", "512 addresses of Googlebot"},
		"regex at end":  {"", refuse(`$remote_addr ~ \.249\.\d+\.25[45]$`), "66.249.71.254", "28 addresses of Googlebot"},
		"IPv6 regex":    {"", refuse(`$remote_addr ~ ^2001:4860:4801:1a:`), "2001:4860:4801:1a::9", "such as 2001:4860:4801:1a::1"},
		"derived":       {realAddress, refuse(`$real ~ "66.249.70.31|10.1.1.1"`), "66.249.70.31", "1 address of Googlebot"},
	} {
		t.Run(name, func(t *testing.T) {
			config := site(behindProxy+c.http, c.body)
			result := runForDefaults(t, config)
			mustSay(t, only(t, result, rules.RobotsBlocked, rules.Error).Message, c.want)
			only(t, result, rules.CrawlerBlocked, rules.Error)
			nginx := stage(t, config).Start()
			if got := nginx.Get(requestFrom(smartphone, c.address, "/robots.txt")).Status; got != http.StatusForbidden {
				t.Errorf("nginx answers %d", got)
			}
		})
	}
}

func TestIPv6IsAskedOnlyWhereItCanArrive(t *testing.T) {
	const onlyIPv4 = "allow 0.0.0.0/0; deny all;"
	none(t, runForDefaults(t, site("", onlyIPv4)), rules.RobotsBlocked)
	only(t, runForDefaults(t, site("", "listen [::]:80;"+onlyIPv4)), rules.RobotsBlocked, rules.Error)
}

func TestGivenRangesReplaceTheBuiltInOnes(t *testing.T) {
	library, _ := testLists(t)
	config := site("", "deny 34.0.0.0/8;")
	none(t, run(t, config), rules.RobotsBlocked)
	result := runWith(t, config, nil, check.Options{Ranges: library})
	mustSay(t, only(t, result, rules.RobotsBlocked, rules.Error).Message, "32 addresses of Googlebot")
}

func TestARuleByAddressIsNotCheckedWithoutRanges(t *testing.T) {
	result := runForDefaults(t, site("", "deny 116.179.0.0/16;"))
	if !slices.Equal(result.Checked.AddressesNotChecked, []string{"Baiduspider"}) || summary(result) != "" {
		t.Errorf("not checked for %v, with:%s", result.Checked.AddressesNotChecked, summary(result))
	}
	if got := runForDefaults(t, site("", "deny 10.0.0.0/8;")).Checked.AddressesNotChecked; got != nil {
		t.Errorf("a private network holds no crawler, but it is not checked for %v", got)
	}
}

func TestARegexThatCannotBeCutIsUnknown(t *testing.T) {
	result := run(t, site("", `if ($remote_addr ~ "^66\.249\.70\.(?!1$)") { return 403; }`))
	if len(result.Unknown) != 1 {
		t.Errorf("want one unknown, got:%s", summary(result))
	}
}

func TestALongDenyListGivesFewFindings(t *testing.T) {
	var list strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&list, "deny 66.249.%d.%d;\n", 64+i/128, 2*(i%128))
	}
	if found := findingsOf(run(t, site("", list.String())), rules.RobotsBlocked); len(found) == 0 || len(found) > 20 {
		t.Errorf("got %d findings", len(found))
	}
}

func TestALimitKeyedOnACrawlersNetworks(t *testing.T) {
	const someZone = "limit_req_zone $key zone=some:1m rate=1r/s;"
	for name, c := range map[string]struct{ http, fillerAgent, fillerAddress string }{
		"its own": {`geo $key { 40.77.167.0/24 bing; 52.167.144.0/24 bing; }`, bingbot, "40.77.167.10"},
		"a cloud": {`geo $key { 40.64.0.0/10 cloud; 52.160.0.0/11 cloud; }`, "scraper", "52.170.1.1"},
		"only the pages of others": {
			`geo $cloud { 40.64.0.0/10 cloud; } map $http_user_agent $other { ~bingbot ""; default $cloud; }
			map $request_uri $key { /robots.txt $cloud; default $other; }`, "scraper", "40.70.1.1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			refuses := func(config string) bool {
				nginx := stage(t, config).Start()
				nginx.Saturate(requestFrom(c.fillerAgent, c.fillerAddress, "/page.html"))
				return nginx.Get(requestFrom(bingbot, "40.77.167.10", "/robots.txt")).Status != http.StatusOK
			}
			config := site(behindProxy+c.http+someZone, "limit_req zone=some burst=2 nodelay;")
			mustSay(t, only(t, runForDefaults(t, config), rules.RobotsLimited, rules.Error).Message, "addresses of bingbot")
			if !refuses(config) {
				t.Error("nginx serves robots.txt before the patch")
			}
			plan, err := fix.Make(nginxtest.Compile(t, nginxtest.Write(t, withRoot(config))), fix.Options{})
			testprog.Must(t, err)
			if patched := plan.After.Source.Files[0].Text; refuses(patched) {
				t.Errorf("nginx refuses robots.txt after the patch:\n%s", patched)
			}
		})
	}
}

func TestPagesOfAMobileSiteFillTheZoneOfItsRobotsFile(t *testing.T) {
	const maps = `map $http_user_agent $mobile { ~Android 1; } map $uri $move { ~^/m/ ""; default $mobile; }
		map $mobile $key { 1 $binary_remote_addr; } limit_req_zone $key zone=some:1m rate=1r/s;`
	config := site(maps, "if ($move) { return 302 /m$request_uri; } limit_req zone=some;")
	mustSay(t, only(t, run(t, config), rules.RobotsLimited, rules.Error).Message, "Googlebot Smartphone")
}

func TestAnImageCrawlerThatIsNamedIsOnlyAWarning(t *testing.T) {
	only(t, run(t, site("", `if ($http_user_agent ~* Googlebot-Image) { return 403; }`)), rules.CrawlerBlocked, rules.Warning)
	only(t, run(t, site("", `if ($http_user_agent !~ Mozilla) { return 403; }`)), rules.CrawlerBlocked, rules.Error)
}

func TestBytespiderInAListOfAICrawlers(t *testing.T) {
	const block = "if ($ai) { return 403; }"
	list := func(names string) string { return site("map $http_user_agent $ai { ~*("+names+") 1; }", block) }
	const usual = "GPTBot|ClaudeBot|CCBot|Bytespider|Amazonbot|meta-externalagent"
	if got := summary(run(t, list(usual))); got != "" {
		t.Errorf("want nothing, got:%s", got)
	}
	only(t, runWith(t, list(usual), nil, check.Options{Crawlers: engines(t, "bytespider")}), rules.CrawlerBlocked, rules.Error)

	for names, operator := range map[string]string{"Bytespider": "ByteDance", usual + "|PetalBot|Yandex": "Huawei"} {
		found := only(t, run(t, list(names)), rules.CrawlerBlocked, rules.Warning)
		if !strings.Contains(found.Cost, operator) || strings.Contains(found.Cost, "Google") {
			t.Errorf("%s costs: %s", names, found.Cost)
		}
		if got := summary(run(t, paste(t, list(names), block, found))); got != "" {
			t.Errorf("%s, after the remedy:%s", names, got)
		}
	}
}
