package cli_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/replay"
	"github.com/crawlbrake/crawlbrake/internal/serve/config"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

// choice starts a line that the YAML offers as a comment.
var choice = regexp.MustCompile(`(?m)^#(\w|  )`)

// paste writes both suggestions to files, and proves that each loads. The nginx lines must leave check nothing to warn of.
func paste(t *testing.T, r replayed) (yaml, withChoices, nginx string) {
	t.Helper()
	s := r.Suggestion
	yaml = writeFile(t, "crawlbrake.yaml", s.Crawlbrake.YAML)
	withChoices = writeFile(t, "choices.yaml", choice.ReplaceAllString(s.Crawlbrake.YAML, "$1"))
	for _, path := range []string{yaml, withChoices} {
		if _, err := config.Load(path); err != nil {
			t.Errorf("%v\n%s", err, s.Crawlbrake.YAML)
		}
	}
	dir := nginxtest.Write(t, map[string]string{
		"nginx.conf": "events {} http {\n" + s.Nginx.HTTP + "server {\n" + s.Nginx.Server +
			"location / { proxy_pass http://127.0.0.1:9000; } } }",
	})
	nginx = filepath.Join(dir, "nginx.conf")
	run(t, "check", nginx, "--fail-on", "warning", "--crawlers", "all").expect(0)
	nginxtest.StageAsIs(t, dir, "").Start().Stop()
	return yaml, withChoices, nginx
}

func TestSuggestionsAreTwiceTheTightest(t *testing.T) {
	text := burstOf(80, "66.249.66.1", "Googlebot/2.1", 0) + burstOf(80, "66.249.66.2", "Googlebot/2.1", 0) +
		burstOf(500, "203.0.113.9", "Googlebot/2.1", 1)
	for n := range 99 {
		text += burstOf(1+n%5, fmt.Sprint("192.0.2.", n), "Mozilla/5.0 (X11; Linux x86_64)", 10+n)
	}
	log := writeFile(t, "access.log", text+burstOf(400, "198.51.100.1", "Mozilla/5.0 (X11; Linux x86_64)", 200))

	all := replayOf(t, log, "--suggest", "--visitor-share", "0").Suggestion.Crawlbrake
	if all.Tightest["visitor"].String() != "40r/s, burst 399" || all.Budgets["visitor"].String() != "80r/s, burst 798" {
		t.Errorf("to spare every visitor, it suggests %+v", all)
	}
	r := replayOf(t, log, "--suggest", "--visitor-share", "1%")
	s := r.Suggestion
	got := fmt.Sprint(s.Crawlbrake.Tightest, s.Crawlbrake.Budgets, s.Nginx.Tightest, "; ", s.Nginx.Pages)
	if want := "map[search:16r/s, burst 159 visitor:1r/s, burst 4] map[search:32r/s, burst 318 visitor:5r/s, burst 200] " +
		"8r/s, burst 79; 20r/s, burst 200"; got != want || s.HeavyBots != nil {
		t.Errorf("it suggests %+v\n got %s\nwant %s", s, got, want)
	}
	yaml, _, nginx := paste(t, r)
	for _, path := range []string{yaml, nginx} {
		if r := replayOf(t, log, "--config", path); r.Search.Requests != 160 || r.Search.Refused != 0 ||
			r.Visitors.Touched != 1 || r.Visitors.Addresses != 100 {
			t.Errorf("through %s: %+v", path, r)
		}
	}
}

func TestSuggestionsForWordPressSparePeopleAndHoldBots(t *testing.T) {
	log := filepath.Join("testdata", "wordpress-with-bots.log")
	r := replayOf(t, log, "--suggest")
	yaml, withChoices, nginx := paste(t, r)

	// The log has no login, and an editor that loads sends a hundred requests at once.
	later := writeFile(t, "later.log", burstOf(120, "192.0.2.1", "Mozilla/5.0 (X11; Linux x86_64)", 0)+
		burstOf(50, "66.249.66.1", "Googlebot/2.1", 0))
	for _, path := range []string{yaml, nginx} {
		if r := replayOf(t, later, "--config", path); r.All.Refused != 0 {
			t.Errorf("%s refuses an ordinary page view or crawl: %+v", path, r)
		}
		const halfOfAI = (60 + 56) / 2
		if r := replayOf(t, log, "--config", path); r.Visitors.Refused+r.Search.Refused != 0 || r.All.Refused < halfOfAI {
			t.Errorf("through %s: %+v", path, r)
		}
	}

	s := r.Suggestion
	if !slices.ContainsFunc(s.HeavyBots, func(b replay.HeavyBot) bool { return b.Name == "GPTBot" && b.Requests == 56 }) {
		t.Errorf("the heavy bots are %+v", s.HeavyBots)
	}
	if r := replayOf(t, log, "--config", withChoices); r.Visitors.Refused != 0 || r.All.Blocked < 60+56+72 ||
		r.Search.Refused != 0 {
		t.Errorf("with every choice taken: %+v", r)
	}
}
