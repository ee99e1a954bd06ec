package watch_test

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/alert"
	"github.com/crawlbrake/crawlbrake/internal/alert/notify"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/watch"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/statefile"
	"github.com/crawlbrake/crawlbrake/internal/testutil/crawlertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/logtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
	"github.com/crawlbrake/crawlbrake/internal/web/clientaddr"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

var siteCount = flag.Uint64("sites", 0, "how many logs to generate, in place of a few small ones")

type client struct{ address, agent string }

var (
	quiet    = slog.New(slog.DiscardHandler)
	google   = client{"66.249.66.1", crawler.Find("Googlebot").UserAgent}
	impostor = client{"203.0.113.66", google.agent}
	baidu    = client{"220.181.108.9", crawler.Find("Baiduspider").UserAgent}
	yandex   = client{"5.255.253.1", crawler.Find("YandexBot").UserAgent}
	visitors = client{agent: crawler.Browser.UserAgent}
)

// A story runs a watcher on a clock of its own.
type story struct {
	*testing.T
	options  watch.Options
	watcher  *watch.Watcher
	dir, log string
	now      time.Time
	written  int
	told     []notify.Message
}

func tell(t *testing.T) *story {
	lists := crawlertest.Ranges(t, map[string]string{"googlebot": "66.249.64.0/20", "bingbot": "157.55.39.0/24"})
	verifier, err := crawler.Network{Offline: true, RangesDir: lists}.Open(quiet)
	testprog.Must(t, err)
	s := &story{T: t, dir: t.TempDir(), log: "access.log", now: time.Date(2026, 8, 31, 0, 0, 0, 0, time.UTC)}
	s.options = watch.Options{
		Patterns: []string{s.dir}, Verifier: verifier, Threshold: rules.Error, Log: quiet,
		Reading: accesslog.Options{Zone: time.UTC, Clients: clientaddr.New(clientaddr.Local, "", nil, verifier.Ranges)},
		Engines: []*crawler.Crawler{crawler.Find("Googlebot"), crawler.Find("bingbot"), crawler.Find("Baiduspider")},
	}
	s.watcher = watch.New(s.options, watch.State{}, s.now)
	t.Cleanup(func() { s.watcher.Close() })
	return s
}

func (s *story) write(text string) *story {
	file, err := os.OpenFile(filepath.Join(s.dir, s.log), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	testprog.Must(s, err)
	_, err = file.WriteString(text)
	testprog.Must(s, err)
	testprog.Must(s, file.Close())
	return s
}

// get makes up the path and the address, if they are "".
func (s *story) get(times int, who client, path string, status int, more ...string) *story {
	var text strings.Builder
	for range times {
		s.written++
		address, target := who.address, path
		if address == "" {
			address = fmt.Sprint("192.0.2.", s.written%250)
		}
		if target == "" {
			target = fmt.Sprint("/p/", s.written)
		}
		fmt.Fprintf(&text, "%s - - [%s] \"GET %s HTTP/1.1\" %d 9 \"-\" %q%s\n",
			address, s.now.Format("02/Jan/2006:15:04:05 -0700"), target, status, who.agent, strings.Join(more, ""))
	}
	return s.write(text.String())
}

func (s *story) rename(to string) *story {
	testprog.Must(s, os.Rename(filepath.Join(s.dir, s.log), filepath.Join(s.dir, to)))
	return s
}

func (s *story) wait(d time.Duration) *story {
	s.now = s.now.Add(d)
	return s
}

func (s *story) poll() (told []string) {
	for isBehind := true; isBehind; {
		var due []notify.Message
		due, isBehind = s.watcher.Poll(s.Context(), s.now)
		s.told = append(s.told, due...)
		for _, m := range due {
			told = append(told, strings.TrimSpace(fmt.Sprint(m.State, " ", m.Rule, " ", m.Crawler)))
		}
	}
	return told
}

func (s *story) expect(want ...string) *story {
	s.Helper()
	if got := s.poll(); fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("got %q, want %q\n%v", got, want, s.told)
	}
	return s
}

func (s *story) says(texts ...string) *story {
	s.Helper()
	for _, text := range texts {
		if last := s.told[len(s.told)-1].Text; !strings.Contains(last, text) {
			s.Errorf("%q is missing from\n%s", text, last)
		}
	}
	return s
}

func (s *story) restart() *story {
	path := filepath.Join(s.TempDir(), "watch.json")
	testprog.Must(s, statefile.Save(path, alert.StateVersion, s.watcher.State()))
	s.watcher.Close()
	s.watcher = watch.New(s.options, alert.Load[watch.State](path, quiet), s.now)
	return s
}

const robots, day = "/robots.txt", 24 * time.Hour

func TestRobotsFailsUntilTheNextGoodFetch(t *testing.T) {
	s := tell(t).expect().get(1, google, robots, 503, " REJECTED").expect("firing robots-limited Googlebot")
	s.says("[crawlbrake] Alert: access.log / Googlebot", "Cost: ", "Next step: ", "Since: 2026-08-31 00:00:00 +00:00")
	s.get(1, google, robots, 500).get(9, google, "", 200).get(1, impostor, robots, 200).wait(time.Hour).expect()
	s.restart().expect().wait(day).expect("firing robots-limited Googlebot").says("Reminder").wait(time.Hour).expect()
	s.get(1, google, robots, 200).expect("resolved robots-limited Googlebot").restart().wait(2 * day).expect()
}

func TestRemindersEndWithoutAnAllClear(t *testing.T) {
	s := tell(t).get(1, google, robots, 403).expect("firing robots-blocked Googlebot").restart()
	for range 7 {
		s.wait(day).expect("firing robots-blocked Googlebot")
	}
	s.says("last reminder").wait(day).expect()
}

func TestWhatIsNoAlert(t *testing.T) {
	s := tell(t).write("").expect().wait(day).expect()
	s.get(99, impostor, robots, 429).get(99, yandex, "", 429).get(1, google, "", 503).get(3, google, "", 500).expect()
	s.get(1, google, robots, 200, " REJECTED").wait(day).expect()
}

func TestABusyPageIsNoRobotsFile(t *testing.T) {
	tell(t).get(1, visitors, "", 200, " REJECTED").get(1, google, robots, 200, " REJECTED").expect("firing robots-limited Googlebot")
}

func TestRefusalsEndOnlyByGoodAnswers(t *testing.T) {
	s := tell(t).get(3, baidu, "", 429).expect("firing crawler-refused Baiduspider").says("unconfirmed")
	s.wait(9*time.Hour).expect().restart().get(5, baidu, "", 200).expect()
	s.wait(16 * time.Minute).expect("resolved crawler-refused Baiduspider")
}

func TestAnOutageIsOneProblem(t *testing.T) {
	s := tell(t).get(20, visitors, "", 503).get(20, google, "", 503).expect("firing site-down")
	s.wait(time.Minute).get(6, visitors, "", 200).expect().get(4, visitors, "", 200).expect("resolved site-down").wait(time.Minute).expect()
	s.get(20, visitors, "", 502).expect("firing site-down").restart().expect().get(1, visitors, "", 502).wait(7 * time.Hour).expect()
}

func TestASmallCrawlThatPartlyFails(t *testing.T) {
	s := tell(t)
	for range 12 {
		s.wait(30*time.Minute).get(1, google, "", 500).get(2, google, "", 200).poll()
	}
	if len(s.told) != 1 || s.told[0].Rule != "crawler-errors" {
		t.Errorf("got %v", s.told)
	}
}

func TestACrawlerThatGoesSilent(t *testing.T) {
	s := tell(t)
	for range 48 {
		s.wait(time.Hour).get(1, google, "", 200).expect()
	}
	s.wait(3 * day).restart().expect()
	for range 12 {
		s.wait(time.Hour).get(1, visitors, "", 200).expect()
	}
	s.wait(time.Hour).get(1, visitors, "", 200).expect("firing crawl-dropped Googlebot").restart().expect()
	s.get(1, google, "", 200).expect("resolved crawl-dropped Googlebot")
}

func TestAFirstStartSkipsThePast(t *testing.T) {
	s := tell(t).wait(-time.Hour).get(9000, google, robots, 503).wait(time.Hour).get(1, baidu, robots, 503)
	s.expect("firing robots-limited Baiduspider")
}

// The same happens when its folder becomes readable, or the web server's config starts to name it.
func TestALogThatIsFoundLateSkipsThePast(t *testing.T) {
	s := tell(t)
	s.log = "other.log"
	s.write("").expect()
	s.log = ".hidden"
	for range 3 {
		s.wait(day).get(1, google, "", 429).get(9, google, "", 200).expect()
	}
	s.wait(time.Hour).get(1, baidu, robots, 503).rename("access.log").expect("firing robots-limited Baiduspider")

	s.log = ".backup"
	s.wait(-9*day).get(1, google, robots, 503)
	testprog.Must(t, os.Chtimes(filepath.Join(s.dir, s.log), s.now, s.now))
	s.wait(9 * day).rename("access.log.9").expect()
}

func TestABacklogKeepsItsPaceAndOrder(t *testing.T) {
	s := tell(t).expect()
	for i := range 6 {
		s.log = []string{"b.log", "a.log"}[i%2]
		s.wait(time.Hour).write("example.com ").get(1, google, "", 503).write("example.com ").get(1, google, "", 200)
	}
	s.log = "b.log"
	s.write("example.com ").get(1, google, robots, 500).wait(time.Hour)
	s.log = "a.log"
	s.write("example.com ").get(1, google, robots, 200).wait(time.Hour).restart()
	s.expect("firing robots-blocked Googlebot", "resolved robots-blocked Googlebot")
}

func TestWrongClocks(t *testing.T) {
	for _, step := range []time.Duration{-8 * time.Hour, 8 * time.Hour} {
		s := tell(t).get(1, visitors, "", 200).expect()
		s.wait(step).get(3, google, "", 429).wait(-step).expect("firing crawler-refused Googlebot")
		s.wait(step).expect().get(1, google, robots, 500).expect("firing robots-blocked Googlebot")
	}
}

func TestALogThatCannotBeReadIsAnAlert(t *testing.T) {
	s := tell(t).expect().wait(11 * time.Minute).expect("firing log-unreadable").write("").expect("resolved log-unreadable")
	s.write(strings.Repeat("what is this\n", 5)).expect("firing log-unreadable").restart().expect()
	s.get(30, visitors, "", 200).expect("resolved log-unreadable")
	s.log = "common.log"
	s.write(strings.Repeat("192.0.2.1 - - [31/Aug/2026:00:11:00 +0000] \"GET / HTTP/1.1\" 200 9\n", 200)).expect("firing log-unreadable")
	s.log = "error.log"
	s.write(strings.Repeat("PHP Stack trace:\n", 50)).expect()
}

func TestAStrayFileIsNoAlertOnceItIsGone(t *testing.T) {
	s := tell(t).get(1, visitors, "", 200)
	s.log = "notes.txt"
	s.write(strings.Repeat("what is this\n", 5)).expect("firing log-unreadable")
	s.rename(".notes").wait(day + time.Hour).expect("resolved log-unreadable")
}

func TestARedirectToAFailingRobotsFileIsNoRecovery(t *testing.T) {
	s := tell(t).get(1, google, robots, 500).expect("firing robots-blocked Googlebot")
	s.wait(time.Hour).get(1, google, robots, 301).expect().wait(time.Second).get(1, google, robots, 500).expect()
	s.wait(time.Hour).get(1, google, robots, 301).expect().wait(time.Minute).expect("resolved robots-blocked Googlebot")
}

func TestDNSIsAwaitedForTheFirstLine(t *testing.T) {
	s := tell(t)
	s.options.Verifier.DNS = crawler.NewDNS(crawlertest.ServeDNS(t, crawlertest.Zone{
		Reverse: map[string][]string{"198.51.100.9": {"crawl-198-51-100-9.googlebot.com"}},
		Forward: map[string]string{"crawl-198-51-100-9.googlebot.com": "198.51.100.9"},
	}).Address)
	s.get(1, impostor, robots, 500).expect().get(1, client{"198.51.100.9", google.agent}, robots, 500)
	s.expect("firing robots-blocked Googlebot")
	if strings.Contains(s.told[0].Text, "unconfirmed") {
		t.Error(s.told[0].Text)
	}
}

func TestStateVersion1(t *testing.T) {
	s := tell(t)
	text, err := os.ReadFile("testdata/state-1.json")
	testprog.Must(t, err)
	path, again := filepath.Join(t.TempDir(), "watch.json"), filepath.Join(t.TempDir(), "watch.json")
	testprog.Must(t, os.WriteFile(path, text, 0o644))
	state := alert.Load[watch.State](path, quiet)
	testprog.Must(t, statefile.Save(again, 1, state))
	if saved, _ := os.ReadFile(again); string(saved) != string(text) || len(state.Unsent) == 0 || len(state.Logs) == 0 {
		t.Errorf("it was read as %s", saved)
	}
	s.now = state.Polled
	s.watcher = watch.New(s.options, state, s.now)
	s.get(1, google, robots, 200).expect("resolved robots-blocked Googlebot")
}

// play feeds a generated log by the hour. Within an hour, the watcher takes the time from the lines.
func play(t *testing.T, log logtest.Log) (alerts []notify.Message) {
	s := tell(t).expect()
	reader := accesslog.NewLineReader(accesslog.Options{})
	s.write("").expect()
	var hour strings.Builder
	for line := range strings.Lines(log.Text) {
		for r, _ := reader.Read(line); r.Time().After(s.now); s.wait(time.Hour) {
			s.write(hour.String()).poll()
			hour.Reset()
		}
		hour.WriteString(line)
	}
	s.write(hour.String()).poll()
	s.watcher.Close()
	testprog.Must(t, os.RemoveAll(s.dir))
	for _, m := range s.told {
		if m.State == notify.Firing {
			alerts = append(alerts, m)
		}
	}
	return alerts
}

func generated(few uint64) (count uint64, mostRate float64) {
	if *siteCount == 0 {
		return few, 100
	}
	return *siteCount, 2000
}

func TestGeneratedHealthyLogs(t *testing.T) {
	count, mostRate := generated(10)
	var alerts uint64
	for seed := range count {
		log := logtest.Healthy(10+seed, mostRate)
		for _, m := range play(t, log) {
			alerts++
			t.Logf("seed %d %q: %s", 10+seed, log.Traits, m.Text)
		}
	}
	t.Logf("%d alerts for %d healthy logs", alerts, count)
	if 100*alerts > count {
		t.Error("that is more than 1%")
	}
}

// A crawl that only slows or shrinks is left to "logs".
func TestGeneratedFaultyLogs(t *testing.T) {
	count, mostRate := generated(logtest.Kinds)
	told, planted := map[string]int{}, map[string]int{}
	for seed := range count {
		log, fault := logtest.Faulty(10+seed, mostRate)
		planted[fault.Name]++
		if len(play(t, log)) > 0 {
			told[fault.Name]++
		}
	}
	t.Logf("told %v\nof %v", told, planted)
	for _, name := range []string{"outage", "limit", "robots.txt fails", "5xx", "403", "ban"} {
		if 10*told[name] < 9*planted[name] {
			t.Errorf("%s: told of %d in %d", name, told[name], planted[name])
		}
	}
}
