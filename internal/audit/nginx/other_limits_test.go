package nginx_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

var askRobots = nginxtest.Request{Host: "example.com", Target: "/robots.txt"}

func TestADryRunSaysWhatItWillDo(t *testing.T) {
	config := site(zone, "limit_req_dry_run on; limit_req zone=z; limit_req_status 429;"+toApp)
	result := run(t, config)
	f := only(t, result, nginx.LimitDryRun, rules.Note)
	if !strings.Contains(f.Message, "robots.txt then gets 429") || !strings.Contains(f.Message, "one request in 1 second") ||
		result.Checked.DryRuns != 1 {
		t.Errorf("got %q and %+v", f.Message, result.Checked)
	}
	_, dry, _ := stage(t, config).Measure(askRobots)
	_, on, _ := stage(t, strings.Replace(config, "run on", "run off", 1)).Measure(askRobots)
	if dry.Status != http.StatusOK || on.Status != http.StatusTooManyRequests {
		t.Errorf("nginx gives %d in the dry run, and %d after it", dry.Status, on.Status)
	}
	none(t, run(t, site(zone, limit+"location = /robots.txt { limit_req_dry_run on; }")), nginx.LimitDryRun)
	f = only(t, run(t, site(zone, "limit_req_dry_run on; location /login { "+limit+" }")), nginx.LimitDryRun, rules.Note)
	if !strings.Contains(f.Message, "no page that a search crawler needs") {
		t.Errorf("got %q", f.Message)
	}
}

func TestATighterLimitForEachURLDoesNotKeepPagesFromFillingAZone(t *testing.T) {
	config := site(zone+"limit_req_zone $binary_remote_addr$uri zone=each:1m rate=1r/s;", limit+"limit_req zone=each;")
	only(t, run(t, config), rules.RobotsLimited, rules.Error)
	nginx := stage(t, config).Start()
	for i := range 5 {
		nginx.Get(get(fmt.Sprint("/page", i)))
	}
	if reply := nginx.Get(get("/robots.txt")); !reply.Refused() {
		t.Errorf("nginx gives %d", reply.Status)
	}
}

func TestALoginLimitIsNotTooTight(t *testing.T) {
	for _, match := range []string{"~ ^/(login[^-/]|forgot)", `~ ^/admin\w+`, "~ ^/signin.+", "/reset_password"} {
		none(t, run(t, site(zone, "location "+match+" { "+limit+app+" }")), rules.CrawlThrottled)
	}
	none(t, run(t, site(zone, "location /staff { auth_basic a; auth_basic_user_file b; "+limit+" }")), rules.CrawlThrottled)
	only(t, run(t, site(zone, "location ~ ^/(login[^-/]|search) { "+limit+app+" }")), rules.CrawlThrottled, rules.Warning)
}

func startWithOrigin(t *testing.T, config string, backend http.HandlerFunc) (*nginxtest.Process, string) {
	t.Helper()
	origin := httptest.NewServer(backend)
	t.Cleanup(origin.Close)
	staged := nginxtest.StageAsIs(t, nginxtest.Write(t, withRoot(config)), origin.Listener.Addr().String())
	return staged.Start(), staged.Address()
}

func TestACacheThatKeepsErrors(t *testing.T) {
	const valid = "proxy_cache_valid 200 500 502 504 10m;"
	config := site("proxy_cache_path cache keys_zone=pages:1m;", inRoot("proxy_cache pages; "+valid))
	mended := strings.Replace(config, valid, linesOf(t, only(t, run(t, config), rules.RefusalCacheable, rules.Warning)), 1)
	none(t, run(t, mended), rules.RefusalCacheable)
	for config, want := range map[string]int{config: http.StatusGatewayTimeout, mended: http.StatusOK} {
		var hasFailed atomic.Bool
		nginx, _ := startWithOrigin(t, config, func(w http.ResponseWriter, _ *http.Request) {
			if hasFailed.CompareAndSwap(false, true) {
				w.WriteHeader(http.StatusGatewayTimeout)
			}
		})
		nginx.Get(askRobots)
		if got := nginx.Get(askRobots).Status; got != want {
			t.Errorf("after the origin has recovered, nginx gives %d, want %d", got, want)
		}
		nginx.Stop()
	}
}

// robotsWhileFull returns nginx's answer for robots.txt while two requests for a page are open.
func robotsWhileFull(t *testing.T, config string) int {
	t.Helper()
	arrived, release := make(chan bool, 2), make(chan bool)
	nginx, address := startWithOrigin(t, config, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			arrived <- true
			<-release
		}
	})
	defer nginx.Stop()
	defer close(release)
	for range 2 {
		connection, err := net.Dial("tcp", address)
		testprog.Must(t, err)
		t.Cleanup(func() { _ = connection.Close() })
		_, err = fmt.Fprint(connection, "GET /slow HTTP/1.1\r\nHost: example.com\r\n\r\n")
		testprog.Must(t, err)
		select {
		case <-arrived:
		case <-time.After(time.Minute):
			t.Fatal("the page request did not reach the origin")
		}
	}
	return nginx.Get(askRobots).Status
}

func TestMaxConnsOnNginx(t *testing.T) {
	const (
		one   = "server 127.0.0.1:9000 max_conns=1;"
		two   = "server 127.0.0.1:9000 max_conns=2;"
		pages = "location / { proxy_set_header Host $host; proxy_pass http://app; }"
	)
	for name, c := range map[string]struct{ servers, body, want string }{
		"one server":         {two, pages, "2 requests at a time from each worker"},
		"a shared zone":      {"zone app 64k;" + one + one, pages, "2 requests at a time."},
		"a limited backup":   {one + "server 127.0.0.1:9000 max_conns=1 backup;", pages, "2 requests"},
		"a free server down": {two + "server 127.0.0.1:9000 down;", pages, "2 requests"},
		"a free backup":      {two + "server 127.0.0.1:9000 backup;", pages, ""},
		"a static file":      {two, pages + openRobots, ""},
		"a fallback":         {two, pages + "error_page 502 = @other; location @other { " + app + " }", ""},
	} {
		t.Run(name, func(t *testing.T) {
			upstream := "upstream app { " + c.servers + " }\n"
			config := site(upstream, c.body)
			if c.want != "" {
				f := only(t, run(t, config), rules.RobotsLimited, rules.Error)
				if got := robotsWhileFull(t, config); got != http.StatusBadGateway || f.Fixable || !strings.Contains(f.Message, c.want) {
					t.Errorf("nginx gives %d, and check %+v", got, f)
				}
				inHTTP, inServer, _ := strings.Cut(linesOf(t, f), "# in the server block")
				config = site(upstream+inHTTP, c.body+inServer)
			}
			none(t, run(t, config), rules.RobotsLimited)
			if got := robotsWhileFull(t, config); got != http.StatusOK {
				t.Errorf("nginx gives %d for:\n%s", got, config)
			}
		})
	}
	byVariable := site("upstream app { "+two+" }", "location / { set $to app; proxy_pass http://$to; }")
	only(t, run(t, byVariable), rules.RobotsLimited, rules.Error)
}
