package live

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// A story has a clock, on which each request takes a millisecond.
type story struct {
	*testing.T
	judge *Judge
	now   time.Duration
	asked int
}

func tell(t *testing.T) *story { return &story{T: t, judge: NewJudge(webserver.Crawlbrake)} }

func bot(name string, identity crawler.Identity) Request {
	return Request{Site: "a", Crawler: crawler.Find(name), Identity: identity}
}

var (
	visitors  = Request{Site: "a"}
	googlebot = bot("Googlebot", crawler.Verified)
	oneClient = netip.MustParseAddr("192.0.2.1")
)

func (r Request) at(path string) Request {
	r.Path = path
	r.Kind = endpoint.Of("GET", path, "")
	return r
}

func (r Request) on(site string) Request {
	r.Site = site
	return r
}

func (r Request) from(client netip.Addr) Request {
	r.Client = client
	return r
}

func (r Request) limited() Request {
	r.Cause = rules.CauseLimiter
	return r
}

// get gives each request a new client and a new path, unless it has one.
func (s *story) get(times int, who Request, status int) *story {
	for range times {
		s.asked++
		s.now += time.Millisecond
		r := who
		r.At = s.now
		r.Status = status
		r.Cause = cmp.Or(r.Cause, rules.CauseOther)
		if !r.Client.IsValid() {
			r.Client = netip.AddrFrom4([4]byte{10, byte(s.asked >> 16), byte(s.asked >> 8), byte(s.asked)})
		}
		if r.Path == "" {
			r.Path = fmt.Sprint("/p/", s.asked)
		}
		s.judge.Add(&r)
	}
	return s
}

func (s *story) wait(d time.Duration) *story {
	s.now += d
	return s
}

// expect takes each finding as its severity, rule, site and the minute in which it began.
func (s *story) expect(want ...string) *story {
	s.Helper()
	var got []string
	for _, f := range s.judge.Findings(s.now) {
		got = append(got, fmt.Sprintf("%s %s %s %d", f.Severity, f.Rule.Name, f.Site, f.Began/time.Minute))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("got %q, want %q", got, want)
	}
	return s
}

func TestASiteIsDownUntilItsVisitorsAreAnswered(t *testing.T) {
	for _, status := range []int{0, 429, 499, 500, 502, 503, 504} {
		s := tell(t).get(5000, visitors, 200).wait(time.Minute).get(10, visitors, status).expect("error site-down a 1")
		s.get(99, visitors.at("/a.css"), 200).get(99, visitors, 404).get(99, visitors.on("b"), 200).get(9, googlebot, 200)
		s.wait(time.Hour).get(40, visitors, status).expect("error site-down a 1")
		s.get(5, visitors, 200).expect()
	}
	tell(t).get(10, visitors.at("/"), 502).expect("error site-down a 0").wait(7 * time.Hour).expect()
	tell(t).get(40, visitors, 502).get(1, visitors, 200).wait(16 * time.Minute).expect()
}

func TestWhatIsNoOutage(t *testing.T) {
	for name, trouble := range map[string]func(*story){
		"scanners":           func(s *story) { s.get(99, visitors, 400).get(99, visitors, 403).get(99, visitors, 404) },
		"one client":         func(s *story) { s.get(2, visitors, 499).get(3, visitors, 200).get(999, visitors.from(oneClient), 500) },
		"one broken URL":     func(s *story) { s.get(2, visitors, 499).get(3, visitors, 200).get(999, visitors.at("/poll"), 500) },
		"three requests":     func(s *story) { s.get(3, visitors, 502) },
		"our own refusals":   func(s *story) { s.get(999, visitors.limited(), 503) },
		"bots that are shut": func(s *story) { s.get(99, bot("GPTBot", crawler.Verified), 503) },
		"a fake crawler":     func(s *story) { s.get(99, bot("Googlebot", crawler.Fake), 503) },
	} {
		t.Run(name, func(t *testing.T) {
			s := tell(t).get(9, visitors, 200)
			trouble(s)
			s.expect()
		})
	}
	tell(t).get(1, visitors, 200).get(40, visitors.on("203.0.113.5"), 502).expect("note site-down 203.0.113.5 0")
}

func TestMadeUpHostsCrowdOutNoRealOne(t *testing.T) {
	for _, status := range []int{200, 404, 502} {
		s := tell(t).get(1, visitors, 200)
		for i := range 5000 {
			s.get(1, bot("Baiduspider", crawler.Unconfirmed).on(fmt.Sprint(i)), status)
		}
		s.get(1, visitors.on(strings.Repeat("x", 300)), 200)
		if n := max(len(s.judge.sites), len(s.judge.crawls)); n > roomForAnswered+1 {
			t.Errorf("%d entries", n)
		}
		s.get(10, visitors, 502).get(3, googlebot.on("new"), 500)
		found := s.judge.Findings(s.now)
		if len(found) < 2 || found[0].Site != "a" || found[1].Site != "new" {
			t.Errorf("got %+v", found)
		}
		s.wait(25 * time.Hour).expect()
		if n := len(s.judge.sites) + len(s.judge.crawls); n > 0 {
			t.Errorf("%d entries after a day", n)
		}
	}
}

func TestRobotsFailsUntilThatCrawlersNextGoodFetch(t *testing.T) {
	robots := googlebot.at("/robots.txt")
	for _, status := range []int{0, 403, 405, 429, 499, 500, 503} {
		s := tell(t).get(1, robots, status).get(99, googlebot, 200).get(1, robots.on("b"), 200)
		s.get(1, bot("bingbot", crawler.Verified).at("/robots.txt"), 200)
		s.get(1, bot("Googlebot", crawler.Unconfirmed).at("/robots.txt"), 200)
		s.wait(20*time.Hour).expect("error robots-blocked a 0").get(1, robots, 404).expect()
	}
	tell(t).get(2, robots.from(oneClient), 301).expect().get(4, robots.from(oneClient), 301).expect("error robots-blocked a 0")
}

func TestARedirectThatEndsIsNoLoop(t *testing.T) {
	for _, path := range []string{"/", "/robots.txt"} {
		s, again := tell(t), googlebot.from(oneClient).at(path)
		for range 20 {
			s.get(1, again, 301).expect().get(1, again, 200).expect()
		}
	}
}

func TestACrawlerThatFails(t *testing.T) {
	for _, status := range []int{0, 400, 401, 403, 499, 500} {
		s := tell(t).get(99, googlebot.on("b"), 200).get(2, googlebot, status).expect()
		s.get(1, googlebot, status).expect("error crawler-errors a 0")
	}
	tell(t).get(99, googlebot, 200).get(9, googlebot, 500).get(99, googlebot, 404).expect()
	tell(t).get(20, googlebot.at("/admin"), 403).expect()
	tell(t).get(10, googlebot.from(oneClient).at("/"), 302).expect("error crawler-errors a 0")
	tell(t).get(99, googlebot.at("/"), 301).expect()

	slow := tell(t).get(99, googlebot, 200)
	for range 3 {
		slow.wait(time.Hour).get(1, googlebot, 500)
	}
	slow.expect("error crawler-errors a 60").get(3, googlebot, 200).expect()
}

func TestACrawlerThatIsRefused(t *testing.T) {
	s := tell(t)
	for range 120 {
		s.wait(time.Minute).get(1, googlebot.limited(), 429).get(9, googlebot, 200)
	}
	s.expect("error crawler-refused a 1").wait(16 * time.Minute).expect()
	s.get(1, googlebot, 503).wait(time.Hour).expect("error crawler-refused a 136").get(1, googlebot, 200).expect()

	tell(t).get(1, bot("Baiduspider", crawler.Unconfirmed).limited(), 429).expect("warning crawler-refused a 0")
	tell(t).get(1, bot("AdsBot-Google", crawler.Verified), 429).expect("warning crawler-refused a 0")
}
