package nginx_test

import (
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

var crawlerConfigs = flag.Uint64("crawler-configs", 30, "on how many generated configs to test check's all-clear")

const (
	onNexus = "Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) AppleWebKit/537.36 (KHTML, like Gecko) " +
		"Chrome/131.0.6778.69 Mobile Safari/537.36 "
	asGoogle   = "compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	asBing     = "compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"
	asBaidu    = "/2.0; +http://www.baidu.com/search/spider.html)"
	onDesktop  = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; "
	smartphone = onNexus + "(" + asGoogle
)

// testCrawlers are written out here, so that the test does not rest on check's own choice of who asks.
var testCrawlers = []struct {
	list     string // the name of its range list, if it has one
	country  string
	networks string
	agents   []string
}{
	{"googlebot", "US", "66.249.64.0/21 66.249.72.0/22 34.22.85.0/27 192.178.5.0/27 " +
		"2001:4860:4801:10::/64 2001:4860:4801:2a::/64", []string{
		smartphone, "Mozilla/5.0 (" + asGoogle, onDesktop + asGoogle + " Chrome/131.0.6778.69 Safari/537.36", "Googlebot-Image/1.0",
	}},
	{"bingbot", "US", "157.55.39.0/24 40.77.167.0/24 40.77.188.0/22 20.15.133.160/27", []string{
		onNexus + "(" + asBing, onDesktop + asBing + " Chrome/116.0.1938.76 Safari/537.36",
	}},
	{"", "CN", "116.179.32.0/24", []string{
		"Mozilla/5.0 (compatible; Baiduspider" + asBaidu, "Mozilla/5.0 (compatible; Baiduspider-render" + asBaidu,
		"Mozilla/5.0 (Linux;u;Android 4.2.2;zh-cn;) Version/5.1 Mobile Safari/10600.6.3 (compatible; Baiduspider" + asBaidu,
		"Mozilla/5.0 (iPhone; CPU iPhone OS 9_1 like Mac OS X) Mobile/13B143 Safari/601.1 (compatible; Baiduspider-render" + asBaidu,
	}},
}

func networksIn(t *testing.T, text string) []netip.Prefix {
	t.Helper()
	networks, err := ranges.ParsePrefixes(strings.Fields(text))
	testprog.Must(t, err)
	return networks
}

// testLists returns the ranges of testCrawlers as a user would give them, and all their networks.
func testLists(t *testing.T) (*ranges.Library, []netip.Prefix) {
	t.Helper()
	files := map[string]string{}
	var all []netip.Prefix
	for _, c := range testCrawlers {
		if c.list == "" {
			continue
		}
		var entries []string
		for _, network := range networksIn(t, c.networks) {
			key := "ipv4Prefix"
			if network.Addr().Is6() {
				key = "ipv6Prefix"
			}
			entries = append(entries, fmt.Sprintf("{%q: %q}", key, network))
			all = append(all, network)
		}
		files[c.list+".json"] = `{"prefixes": [` + strings.Join(entries, ",") + "]}"
	}
	library, err := ranges.Open(nginxtest.Write(t, files), "", slog.New(slog.DiscardHandler))
	testprog.Must(t, err)
	return library, all
}

func requestFrom(agent, address, target string) nginxtest.Request {
	return nginxtest.Request{Host: "example.com", Target: target, UserAgent: agent, Headers: [][2]string{{"X-Forwarded-For", address}}}
}

// crawlerRequests asks with every user agent, from a random address of each network and from the edges of what the config names.
func crawlerRequests(t *testing.T, seed uint64, named []ranges.Span) (requests []nginxtest.Request) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 3))
	for _, c := range testCrawlers {
		var addresses []netip.Addr
		for _, network := range networksIn(t, c.networks) {
			addresses = append(addresses, nginxtest.AddressIn(random, network))
			for _, span := range named {
				edges := []netip.Addr{span.First.Prev(), span.First, span.Last, span.Last.Next()}
				addresses = append(addresses, slices.DeleteFunc(edges, func(a netip.Addr) bool { return !network.Contains(a) })...)
			}
		}
		for _, address := range addresses {
			for _, agent := range c.agents {
				request := requestFrom(agent, address.String(), "")
				request.Headers = append(request.Headers, [2]string{"CF-IPCountry", c.country})
				requests = append(requests, request)
			}
		}
	}
	return requests
}

// fetch follows redirects without cookies. After more hops than a crawler takes, the reply is still a redirect.
func fetch(nginx *nginxtest.Process, request nginxtest.Request, target string) (reply nginxtest.Reply) {
	request.Target = target
	for range 11 {
		reply = nginx.Get(request)
		if reply.Status/100 != 3 {
			break
		}
		request.Target = reply.Header.Get("Location")
	}
	return reply
}

var limitLine = regexp.MustCompile(`limit_req zone=.*;`)

// harmOnNginx returns how real nginx shuts out one of the clients, or limits its robots.txt. It returns "" if nginx does neither.
func harmOnNginx(t *testing.T, files map[string]string, requests []nginxtest.Request) string {
	t.Helper()
	unlimited := maps.Clone(files)
	unlimited["nginx.conf"] = limitLine.ReplaceAllString(files["nginx.conf"], "")
	idle := nginxtest.Stage(t, nginxtest.Write(t, unlimited)).Start()
	defer idle.Stop()
	for _, request := range requests {
		if status := fetch(idle, request, "/robots.txt").Status; status != http.StatusOK && status != http.StatusNotFound {
			return fmt.Sprintf("robots.txt gets %d for %+v", status, request)
		}
		for target, file := range map[string]string{"/": "index.html", "/page.html": "page.html"} {
			if reply := fetch(idle, request, target); reply.Status != http.StatusOK || !strings.HasSuffix(reply.Body, file) {
				return fmt.Sprintf("%s gets %d %.20q for %+v", target, reply.Status, reply.Body, request)
			}
		}
	}
	if !limitLine.MatchString(files["nginx.conf"]) {
		return ""
	}
	busy := nginxtest.Stage(t, nginxtest.Write(t, files)).Start()
	defer busy.Stop()
	for _, request := range requests {
		for _, request.Target = range []string{"/page.html", "/m/page.html"} {
			busy.Saturate(request)
		}
		if fetch(busy, request, "/robots.txt").Refused() {
			return fmt.Sprintf("a limit refuses robots.txt after %+v", request)
		}
	}
	return ""
}

func TestAllClearHoldsOnNginx(t *testing.T) {
	// So many of the other configs go to nginx too, to show that the judge can find harm.
	const controls = 100
	testprog.Find(t, "nginx")
	library, networks := testLists(t)
	options := check.Options{Crawlers: engines(t, "googlebot", "bingbot", "baiduspider"), Ranges: library}
	var cleared, asked, tried, confirmed int
	for seed := range *crawlerConfigs {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			generated := nginxtest.GenerateForCrawlers(seed, networks)
			result := check.Run(nginx.New(nginxtest.Compile(t, nginxtest.Write(t, generated.Files))), options)
			isClear := !result.Reaches(rules.Error) && len(result.Unknown) == 0
			if !isClear && tried == controls {
				return
			}
			requests := crawlerRequests(t, seed, generated.Named)
			harm := harmOnNginx(t, generated.Files, requests)
			if isClear {
				cleared++
				asked += len(requests)
			} else {
				tried++
			}
			switch {
			case isClear && harm != "":
				t.Errorf("check gives an all-clear, but %s:%s\n%s", harm, summary(result), generated.Files["nginx.conf"])
			case harm != "":
				confirmed++
			case !isClear:
				t.Logf("nginx shows no harm, but check says:%s\n%s", summary(result), generated.Files["nginx.conf"])
			}
		})
	}
	t.Logf("%d of %d configs got an all-clear, and nginx was asked as %d clients on them; it showed harm on %d of %d others",
		cleared, *crawlerConfigs, asked, confirmed, tried)
	if 5*cleared < int(*crawlerConfigs) || 2*confirmed <= tried {
		t.Error("too few configs got an all-clear, or too few of the others showed harm, for this test to prove anything")
	}
}
