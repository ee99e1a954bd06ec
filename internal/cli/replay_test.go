package cli_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/replay"
	"github.com/crawlbrake/crawlbrake/internal/testutil/crawlertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/servertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/storytest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

type replayed struct {
	Verdict, Times  string
	Agreed          int
	All             replay.Counts
	Search          replay.Counts `json:"verified_search"`
	Visitors        replay.Visitors
	Warnings, Notes []string
	Suggestion      struct {
		Crawlbrake struct {
			YAML              string
			Budgets, Tightest map[string]replay.Budget
		}
		Nginx struct {
			HTTP, Server           string
			Pages, Files, Tightest replay.Budget
		}
		HeavyBots []replay.HeavyBot `json:"heavy_bots"`
	}
}

func replayOf(t *testing.T, log string, flags ...string) replayed {
	t.Helper()
	ranges := crawlertest.Ranges(t, map[string]string{"googlebot": "66.249.64.0/20"})
	return decode[replayed](run(t,
		slices.Concat([]string{"replay", log, "--offline", "--ranges", ranges, "--format", "json"}, flags)...).expect(0))
}

func TestReplayOfTheStoryBeforeAndAfterFix(t *testing.T) {
	story := storytest.Run(t)
	log, config := story.Path(storytest.TimedLog), story.Path("nginx.conf")
	if r := replayOf(t, log, "--config", config); r.Agreed != len(story.Requests) || r.Search.Refused != 9 ||
		r.Search.Robots != 3 || r.Times != "milliseconds" {
		t.Errorf("through its own config: %+v", r)
	}
	run(t, "fix", config, "--write").expect(0)
	if r := replayOf(t, log, "--config", config); r.All.Robots != 0 || r.Search.Refused != 6 {
		t.Errorf("through the fixed config: %+v", r)
	}
	if r := replayOf(t, log); r.All.Refused != 0 || r.Search.Logged != 9 {
		t.Errorf("through the defaults of serve: %+v", r)
	}
}

// rush has twelve clients ask side by side, each at a pace of its own.
func rush(t *testing.T, address string) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 12}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	targets := []string{"/", "/", "/a", "/search?q=a", "/robots.txt", "/logo.png"}
	var clients sync.WaitGroup
	for n := range 12 {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(n)))
			for range 100 {
				time.Sleep(time.Duration(random.IntN(5*(n+1))) * time.Millisecond)
				request, _ := http.NewRequest(http.MethodGet, "http://"+address+targets[random.IntN(len(targets))], nil)
				request.Header.Set("X-Forwarded-For", fmt.Sprint("192.0.2.", n+1))
				response, err := client.Do(request)
				if err != nil {
					t.Error(err)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		})
	}
	clients.Wait()
}

func agreesWithItsLog(t *testing.T, r replayed) {
	t.Helper()
	t.Logf("%d of %d verdicts agree; %d were refusals", r.Agreed, r.All.Requests, r.All.Logged)
	if r.All.Requests != 1200 || r.All.Logged < 50 || 100*r.Agreed < 99*r.All.Requests {
		t.Errorf("got %+v", r)
	}
}

// The rates are low because nginx's limiter and $msec read two clocks, whose milliseconds do not turn together.
func TestReplayGivesNginxsVerdictsWhileZonesDrain(t *testing.T) {
	address := testprog.FreeAddress(t)
	dir := nginxtest.Write(t, map[string]string{
		"html/index.html": "page", "html/robots.txt": "", "html/logo.png": "",
		"nginx.conf": `pid nginx.pid; events {} http {
		client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; scgi_temp_path tmp; uwsgi_temp_path tmp;
		log_format timed '$msec|$request_time|$remote_addr|$request|$status|$limit_req_status|$http_user_agent';
		access_log access.log timed;
		set_real_ip_from 127.0.0.1;
		limit_req_zone $binary_remote_addr zone=pages:1m rate=1r/s;
		limit_req_zone $server_port zone=search:1m rate=2r/s;
		real_ip_header X-Forwarded-For;
		server { listen ` + address + `; root html; limit_req zone=pages burst=5 nodelay;
			location / { try_files $uri /index.html; }
			location /search { limit_req zone=search burst=1; limit_req zone=pages burst=8 nodelay; try_files /index.html =404; }
		} }`,
	})
	cmd := exec.Command(testprog.Find(t, "nginx"), "-p", dir+"/", "-c", "nginx.conf", "-e", "error.log", "-g",
		"daemon off; master_process off;")
	nginx := testprog.Start(t, cmd).AwaitPort(address)
	rush(t, address)
	nginx.Stop(syscall.SIGQUIT)
	agreesWithItsLog(t, replayOf(t, filepath.Join(dir, "access.log"), "--config", filepath.Join(dir, "nginx.conf")))
}

func TestReplayGivesServesVerdicts(t *testing.T) {
	testprog.SkipIfShort(t, "it sends requests to a server for several seconds")
	s := servertest.Start(t, "upstream: "+servertest.Origin(t).URL+
		"\naccess_log: access.log\nshedding: false\nbudgets: {visitor: {rate: 6r/m, burst: 20}}")
	rush(t, s.Listen)
	s.Stop(syscall.SIGTERM)
	agreesWithItsLog(t, replayOf(t, filepath.Join(s.Dir, "access.log"), "--config", filepath.Join(s.Dir, "crawlbrake.yaml")))
}

// burstOf is a client's pages, all in one second of the day.
func burstOf(pages int, client, userAgent string, second int) string {
	at := time.Now().Truncate(24 * time.Hour).Add(time.Duration(second) * time.Second)
	return strings.Repeat(fmt.Sprintf("%s - - [%s] \"GET /a HTTP/1.1\" 200 9 \"-\" %q\n", client,
		at.Format("02/Jan/2006:15:04:05 -0700"), userAgent), pages)
}

func TestSuggestedNginxLinesServeCrawlerFiles(t *testing.T) {
	sitemaps := strings.ReplaceAll(burstOf(300, "66.249.66.1", "Googlebot/2.1", 60), "/a ", "/sitemap.xml ")
	log := writeFile(t, "access.log", burstOf(3, "66.249.66.1", "Googlebot/2.1", 0)+sitemaps)
	s := replayOf(t, log, "--suggest").Suggestion.Nginx
	if s.Tightest != (replay.Budget{PerSecond: 1, Burst: 2}) || s.Files.Burst != 800 || strings.Contains(s.HTTP, "map ") {
		t.Errorf("it suggests %+v", s)
	}
	dir := nginxtest.Write(t, map[string]string{
		"nginx.conf": "events {} http {\n" + s.HTTP + "server {\n" + s.Server +
			"location / { proxy_pass http://127.0.0.1:9000; } } }",
	})
	nginx := nginxtest.Stage(t, dir).Start()
	defer nginx.Stop()
	get := func(target string) nginxtest.Reply {
		return nginx.Get(nginxtest.Request{Host: "a.test", Target: target})
	}
	if !nginx.Saturate(nginxtest.Request{Host: "a.test", Target: "/a"}) {
		t.Fatal("the limit cannot be filled")
	}
	for _, target := range []string{"/robots.txt", "/sitemap.xml"} {
		if reply := get(target); reply.Status != 200 || reply.ReqStatus != "PASSED" {
			t.Errorf("%s: %+v", target, reply)
		}
	}
	for _, target := range []string{"/a", "/robots.txt?s=x", "/robots.txt/../a"} {
		if reply := get(target); reply.Status != 429 || reply.Joined("Retry-After") == "" ||
			reply.Joined("Cache-Control") != "no-store" {
			t.Errorf("%s: %+v", target, reply)
		}
	}
}

func TestSuggestionsTrustOnlyTheProxiesOfTheLog(t *testing.T) {
	line := strings.TrimSuffix(burstOf(1, "172.18.0.1", "curl/8", 0), "\n") + ` "203.0.113.9, 10.0.0.7"` + "\n"
	suggestion := replayOf(t, writeFile(t, "access.log", line), "--suggest").Suggestion
	if yaml := suggestion.Crawlbrake.YAML; !strings.Contains(yaml, `["127.0.0.0/8", "::1/128", "10.0.0.7/32", "172.18.0.1/32"]`) {
		t.Errorf("it suggests:\n%s", yaml)
	}
	lines := suggestion.Nginx.HTTP
	if !strings.Contains(lines, "set_real_ip_from 10.0.0.7/32;\nset_real_ip_from 172.18.0.1/32;") ||
		strings.Count(lines, "real_ip_from") != 2 {
		t.Errorf("it suggests:\n%s", lines)
	}
}

func TestReplayStatesItsLimits(t *testing.T) {
	frozen := writeFile(t, "access.log", burstOf(200, "192.0.2.1", "curl/8", 0))
	if r := replayOf(t, frozen); r.Times != "unusable" || !strings.HasPrefix(r.Verdict, "This result is in doubt") {
		t.Errorf("with one time for all: %+v", r)
	}
	short := writeFile(t, "access.log", burstOf(40, "192.0.2.1", "curl/8\x1b[2J", 0))
	if o := run(t, "replay", short, "--offline").
		expect(0, "whole seconds", "Each client repeats", "none appears in this log"); strings.Contains(o.stdout, "\x1b") {
		t.Errorf("an escape reached the terminal:\n%q", o.stdout)
	}
	lua := writeFile(t, "nginx.conf",
		`http { limit_req_zone $k zone=z:1m rate=1r/s; server { set_by_lua_block $k { return "a" } limit_req zone=z; } }`)
	run(t, "replay", short, "--offline", "--config", lua).expect(0, "This result is in doubt", "Could not replay all of the config")

	for want, flags := range map[string][]string{
		"not a percentage":    {"--suggest", "--visitor-share", "0.01"},
		"goes with --suggest": {"--visitor-share", "1%"},
		"nothing to replay":   {"--until", "2001-01-01"},
		"nginx would refuse":  {"--config", writeFile(t, "nginx.conf", "events {} http { server { limit_req zone=z; } }")},
		"allowances":          {"--config", writeFile(t, "c.yaml", "allowances: {}")},
	} {
		run(t, append([]string{"replay", short, "--offline"}, flags...)...).expect(2, want)
	}
}
