package limiter_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
	"github.com/crawlbrake/crawlbrake/internal/limit/limiter"
	"github.com/crawlbrake/crawlbrake/internal/testutil/crawlertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// A caller is a user agent at an address. An N in the address stands for the number of the request.
type caller struct{ agent, address string }

var (
	realGoogle = caller{"Googlebot/2.1", "66.249.66.1"}
	realGPT    = caller{"GPTBot/1.2", "20.171.207.3"}
	fakeGPT    = caller{"GPTBot/1.2", "198.51.100.N"}
	person     = caller{"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", "203.0.113.1"}
	unlisted   = caller{"Mozilla/5.0 (compatible; ZebraBot/1.0; +https://zebra.example/bot)", "203.0.113.2"}
	library    = caller{"python-requests/2.32", "203.0.113.3"}
	assistant  = caller{"ChatGPT-User/1.0", "203.0.113.4"}
	ahrefs     = caller{"AhrefsBot/7.0", "203.0.113.5"}
)

// A guarded site has a limiter in front, and a clock that stands still unless the test sleeps.
type guarded struct {
	*testing.T
	handler http.Handler
	robots  http.HandlerFunc // answers each path that ends in .txt
	fetches int              // of those
	sent    int
}

func withPolicy(t *testing.T, settings, robotsText string, test func(*guarded)) {
	t.Helper()
	config := engine.Config{Offline: true}
	testprog.Must(t, yaml.Unmarshal([]byte(settings), &config))
	config.Ranges = crawlertest.Ranges(t, map[string]string{"googlebot": "66.249.64.0/20", "gptbot": "20.171.207.0/24"})
	synctest.Test(t, func(t *testing.T) {
		l, err := limiter.New(config, limiter.Options{Log: slog.New(slog.DiscardHandler)})
		testprog.Must(t, err)
		defer l.Close()
		g := &guarded{T: t, robots: func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, robotsText) }}
		g.handler = l.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".txt") {
				g.fetches++
				g.robots(w, r)
			}
		}))
		test(g)
	})
}

// ask takes a target such as "/a" or "shop.example/a".
func (g *guarded) ask(c caller, target string) *httptest.ResponseRecorder {
	host, path, _ := strings.Cut(target, "/")
	r := httptest.NewRequest(http.MethodGet, "/"+path, nil)
	if host != "" {
		r.Host = host
	}
	g.sent++
	r.RemoteAddr = strings.Replace(c.address, "N", strconv.Itoa(g.sent%250+1), 1) + ":1234"
	r.Header.Set("User-Agent", c.agent)
	w := httptest.NewRecorder()
	g.handler.ServeHTTP(w, r)
	return w
}

func (g *guarded) expect(status int, c caller, targets ...string) {
	g.Helper()
	for _, target := range targets {
		w := g.ask(c, target)
		isBadBlock := status == http.StatusForbidden &&
			(w.Header().Get("Cache-Control") != "no-store" || w.Header().Get("Retry-After") != "")
		if w.Code != status || isBadBlock {
			g.Errorf("%v got %d %v for %s, want %d", c, w.Code, w.Header(), target, status)
		}
	}
}

func (g *guarded) serves(want, outOf int, c caller, target string) {
	g.Helper()
	served := 0
	for range outOf {
		if g.ask(c, target).Code == http.StatusOK {
			served++
		}
	}
	if served != want {
		g.Errorf("%v got %s %d times out of %d, want %d", c, target, served, outOf, want)
	}
}

func TestABlockedCrawlerGetsOnlyRobotsTxt(t *testing.T) {
	const settings = `{block: [ai, other], crawlers: {OAI-SearchBot: {block: false}, bytespider: {purpose: ai}, bingbot: {block: true}}}`
	withPolicy(t, settings, "", func(g *guarded) {
		blocked := []caller{
			realGPT, fakeGPT, unlisted, {"ClaudeBot/1.0", "203.0.113.9"}, {"Bytespider", "203.0.113.9"}, {"bingbot/2.0", "203.0.113.9"},
		}
		for _, c := range blocked {
			g.expect(403, c, "/", "/a.png", "/sitemap.xml", "/llms.txt")
			g.expect(200, c, "/robots.txt")
		}
		for _, c := range []caller{realGoogle, person, library, assistant, ahrefs, {"OAI-SearchBot/1.0", "203.0.113.9"}} {
			g.expect(200, c, "/")
		}
		g.expect(200, unlisted, "/.well-known/acme-challenge/a_B-1")
	})
}

func TestARateForOneCrawlerCoversImagesAndVideo(t *testing.T) {
	withPolicy(t, `crawlers: {GPTBot: {rate: 1r/m, burst: 0}}`, "", func(g *guarded) {
		for _, target := range []string{"/", "/a.jpg", "/a.mp4", "/shop/feed"} {
			time.Sleep(2 * time.Minute)
			g.serves(1, 60, fakeGPT, target) // and the impostors leave the real one its budget
			g.serves(1, 60, realGPT, target)
		}
		g.serves(1, 60, realGPT, "/")
		g.serves(0, 60, realGPT, "/a.jpg")
	})
}

func TestARateForOneCrawlerHoldsFromAnyNumberOfAddresses(t *testing.T) {
	withPolicy(t, `crawlers: {Bytespider: {rate: 1r/m, burst: 0}}`, "", func(g *guarded) {
		g.serves(1, 60, caller{"Bytespider", "47.128.20.N"}, "/")
		g.serves(0, 60, caller{"Bytespider", "47.128.21.1"}, "/")
		g.expect(200, caller{person.agent, "47.128.21.1"}, "/")
	})
}

func TestACrawlOfOneHostLeavesTheOthersTheirBudgets(t *testing.T) {
	withPolicy(t, `hosts: {shop.test: {}, blog.test: {}}`, "", func(g *guarded) {
		g.serves(201, 400, realGoogle, "shop.test/")
		g.serves(0, 10, realGoogle, "Shop.test.:443/")
		g.serves(10, 10, realGoogle, "blog.test/")
		g.serves(201, 400, realGoogle, "made-up.test/")
		g.serves(0, 10, realGoogle, "another.test/")
	})
}

func TestAHostTakesWhatItLeavesOutFromTheTopLevel(t *testing.T) {
	withPolicy(t, `
budgets: {search: {rate: 1r/m, burst: 4}}
block: [ai]
crawlers: {AhrefsBot: {rate: 1r/m, burst: 1}}
exempt: [{path: /healthz}]
hosts:
  same.test: {budgets: {search: {rate: 2r/m}}}
  open.test: {block: [], crawlers: {ahrefsbot: {burst: 2}}}
  shut.test: {block: [ai, seo], enforce_robots: true, exempt: [{path: /ping}]}
`, "User-agent: *\nDisallow: /private", func(g *guarded) {
		g.serves(5, 20, realGoogle, "same.test/")
		g.expect(403, realGPT, "same.test/", "shut.test/", "same.test/ping")
		g.expect(200, realGPT, "open.test/", "shut.test/healthz", "shut.test/ping")
		g.serves(2, 20, ahrefs, "same.test/")
		g.serves(3, 20, ahrefs, "open.test/")
		g.expect(403, ahrefs, "shut.test/")
		g.expect(403, unlisted, "shut.test/private")
		g.expect(200, unlisted, "same.test/private")
	})
}

func TestACrawlerOfYourOwn(t *testing.T) {
	withPolicy(t, `
budgets: {visitor: {rate: 1r/m, burst: 1}, fetcher: {rate: 1r/m, burst: 5}, search: {rate: 1r/m, burst: 7}}
block: [other]
crawlers:
  AcmeUptime: {agent: "AcmeUptimeBot/", purpose: fetcher, networks: [192.0.2.0/24]}
  SiteSearch: {agent: sitesearch, purpose: search, networks: [192.0.2.0/24]}
  Pest: {agent: "bot/2", block: true}
`, "", func(g *guarded) {
		g.serves(6, 20, caller{"Mozilla/5.0 acmeuptimebot/2", "192.0.2.N"}, "/")
		g.serves(2, 20, caller{"AcmeUptimeBot/2", "198.51.100.1"}, "/")
		g.serves(8, 20, caller{"SiteSearch 1.0", "192.0.2.N"}, "/")
		g.expect(403, caller{"pestbot/2", "198.51.100.2"}, "/")
		g.expect(200, realGoogle, "/") // although its user agent has "bot/2" too
	})
}

const rules = `User-agent: *
Disallow: /private
Disallow: /*?sort=
Allow: /private/open

User-agent: ZebraBot
Disallow: /stripes
`

func TestDisallowBindsOnlyBots(t *testing.T) {
	withPolicy(t, `enforce_robots: true`, rules, func(g *guarded) {
		for _, c := range []caller{realGPT, fakeGPT, ahrefs} {
			g.expect(403, c, "/private", "/private/a.png", "/list?sort=1", "/%70rivate", "//private", "/a/../private", "/private/open/../x")
			g.expect(200, c, "/", "/private/open/1", "/Private", "/stripes", "/robots.txt")
		}
		g.expect(403, unlisted, "/stripes")
		g.expect(200, unlisted, "/private")
		for _, c := range []caller{realGoogle, {realGoogle.agent, "203.0.113.9"}, person, library, assistant} {
			g.expect(200, c, "/private")
		}
	})
}

func TestTheRulesAreFetchedOnceAndKeptFresh(t *testing.T) {
	withPolicy(t, `enforce_robots: true`, rules, func(g *guarded) {
		g.serves(0, 50, realGPT, "/private")
		if g.fetches != 1 {
			g.Errorf("robots.txt was fetched %d times", g.fetches)
		}
		g.robots = func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "User-agent: *\nDisallow: /new")
		}
		time.Sleep(6 * time.Minute)
		g.expect(200, realGPT, "/private")
		g.expect(403, realGPT, "/new")

		g.fetches = 0
		for n := range 100 {
			g.ask(ahrefs, fmt.Sprintf("made-up-%d.test/", n))
		}
		if g.fetches > 15 {
			g.Errorf("made-up hosts caused %d fetches", g.fetches)
		}
	})
}

func TestOnlyAUsableRobotsTxtIsEnforced(t *testing.T) {
	const shut = "User-agent: *\nDisallow: /\n"
	for name, c := range map[string]struct {
		status, want        int
		header, value, body string
	}{
		"missing":         {404, 200, "Content-Type", "text/plain", shut},
		"failing":         {503, 200, "Content-Type", "text/plain", shut},
		"a page":          {200, 200, "Content-Type", "text/html", "<!doctype html><html><body>Log in"},
		"for some agents": {200, 200, "Vary", "User-Agent", shut},
		"elsewhere":       {301, 200, "Location", "https://other.test/robots.txt", shut},
		"moved":           {301, 403, "Location", "/static/rules.txt", ""},
		"from Windows":    {200, 403, "Content-Type", "text/plain", "\xef\xbb\xbfUSER-AGENT: *\r\n\r\nDISALLOW: /\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			withPolicy(t, `enforce_robots: true`, "", func(g *guarded) {
				g.robots = func(w http.ResponseWriter, r *http.Request) {
					if r.URL.Path == "/static/rules.txt" {
						_, _ = io.WriteString(w, shut)
						return
					}
					w.Header().Set(c.header, c.value)
					w.WriteHeader(c.status)
					_, _ = io.WriteString(w, c.body)
				}
				g.expect(c.want, realGPT, "/a", "/b")
			})
		})
	}
}

func TestCrawlDelayPacesBotsWithATrueRetryAfter(t *testing.T) {
	for _, seconds := range []int{1, 7, 10, 60} {
		withPolicy(t, `enforce_robots: true`, fmt.Sprint("User-agent: *\nCrawl-delay: ", seconds), func(g *guarded) {
			for _, c := range []caller{fakeGPT, realGPT, unlisted, {"Mozilla/5.0 (compatible; LlamaBot/1.0)", "198.51.100.N"}} {
				g.serves(1, 10, c, "/")
			}
			g.serves(1, 10, realGPT, "other.test/")
			for _, c := range []caller{realGoogle, person, library, assistant} {
				g.serves(10, 10, c, "/")
			}
			w := g.ask(realGPT, "/a.png")
			wait, _ := strconv.Atoi(w.Header().Get("Retry-After"))
			if w.Code != http.StatusTooManyRequests || wait > seconds || wait < max(1, seconds-1) {
				g.Errorf("with a delay of %d, it got %d %v", seconds, w.Code, w.Header())
			}
			time.Sleep(time.Duration(wait) * time.Second)
			for range 5 {
				g.expect(200, realGPT, "/")
				time.Sleep(time.Duration(seconds)*time.Second - 30*time.Millisecond) // the network's doing
			}
		})
	}
}
