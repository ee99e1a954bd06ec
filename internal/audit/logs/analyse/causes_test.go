package analyse_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse"
	"github.com/crawlbrake/crawlbrake/internal/testutil/crawlertest"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
)

// sixVisitors come each day, each for another page.
func sixVisitors(a actor, from, to, status int) (log string) {
	for i := 6 * from; i < 6*to; i++ {
		a.address = fmt.Sprintf("198.51.100.%d", 1+i%6)
		log += a.gets(time.Duration(i)*4*hour+15*time.Minute, fmt.Sprint("/post/", i%6), status)
	}
	return log
}

func TestCausesAreToldApart(t *testing.T) {
	before := sixVisitors(visitor, 0, 13, 200) + google.daily(0, 13, 12, 200)
	after := sixVisitors(visitor, 22, 24, 200) + google.daily(22, 24, 12, 200)
	refusedRobots := google.repeats(13*day, 15*day, day, "/robots.txt", 503)
	other := actor{address: google.address, agent: "Mozilla/5.0 (compatible; GoogleOther)"}
	cases := map[string]healthCase{
		"down for everyone": {
			before + sixVisitors(visitor, 13, 16, 503) + refusedRobots + after, "e:site-down e:crawl-dropped",
			[]string{"down for everyone from about 2026-12-14 00:00 to 2026-12-16 21:00", "!Lift the limit", "!budget", "!still failing"},
		},
		"still down": {
			before + sixVisitors(visitor, 13, 15, 502) + google.daily(13, 15, 12, 502), "e:site-down", []string{"still failing"},
		},
		"only the crawler is refused": {
			before + sixVisitors(visitor, 13, 14, 200) + google.daily(13, 14, 12, 503), "e:crawler-refused", []string{"on 2026-12-14"},
		},
		"a limiter refuses everyone": {
			before + sixVisitors(visitor.logged("REJECTED"), 13, 16, 503) + google.logged("REJECTED").gets(14*day, "/", 503),
			"e:crawl-dropped e:crawler-refused", nil,
		},
		"one scanner fails": {before + visitor.repeats(13*day, 14*day, time.Minute, "/#", 500), "", nil},
		"nearly all is 404": {before + google.daily(13, 16, 12, 404), "w:crawler-errors", []string{"404 for 36 of 36", "from 2026-12-14"}},
		"some is 404":       {before + google.daily(0, 13, 24, 404), "", nil},
		"robots.txt still fails": {
			google.gets(0, "/robots.txt", 200) + google.repeats(2*day, 6*day, 6*hour, "/robots.txt", 500), "e:robots-blocked",
			[]string{"from 2026-12-03 to 2026-12-07. It is still failing"},
		},
		"GoogleOther is refused": {before + other.daily(0, 1, 60, 429), "e:crawler-refused", []string{"also slow Googlebot"}},
		"GoogleOther gets 500":   {before + other.daily(0, 1, 60, 500), "e:crawler-errors", []string{"also slow Googlebot"}},
		"GoogleOther is blocked": {
			before + other.daily(0, 1, 60, 403) + other.gets(0, "/robots.txt", 403) + other.gets(0, "/", 444), "", nil,
		},
		"a stray 503, long before a fall": {
			visitor.daily(0, 30, 48, 200) + google.daily(0, 20, 48, 200) + google.daily(20, 30, 6, 200) + google.gets(3*day, "/a", 503),
			"e:crawler-refused w:crawl-dropped",
			[]string{"2026-12-21. Verified search crawlers were refused once (Googlebot). That was on 2026-12-04", "no other change"},
		},
		"visitors in the error log": {
			before + strings.Repeat(limiterLine(visitor.address, "/a.png"), 20), "", []string{"zones: z (20). 20 of them were of visitors"},
		},
	}
	for _, status := range []int{0, 400, 401, 405, 406, 412, 418, 451} {
		cases[fmt.Sprint("status ", status)] = healthCase{
			before + sixVisitors(visitor, 13, 18, 200) + strings.ReplaceAll(google.daily(13, 18, 12, status), `" 0 `, `" 000 `),
			"e:crawler-errors", []string{"100% of the requests of Googlebot failed from 2026-12-14 to 2026-12-18"},
		}
	}
	expectHealth(t, setting{}, cases)
}

// Until DNS has shown the impostor, its failures make those of three visitors look like a site that is down.
func TestADowntimeThatIsWithdrawnHidesNothing(t *testing.T) {
	dns := crawlertest.ServeDNS(t, crawlertest.Zone{Reverse: map[string][]string{impostor.address: {"vps.example"}}})
	log := claiming("Baiduspider", impostor.address).repeats(0, time.Minute, time.Second, "/#", 500) + google.gets(0, "/a", 503)
	for i := range 3 {
		log += actor{address: fmt.Sprint("192.0.2.", i), agent: visitor.agent}.gets(0, "/", 500)
	}
	expect(t, "outcome", outcome(setting{dns: dns}.analyseLog(t, log)), "e:crawler-refused")
}

func TestAHostThatWasServedBeforeSinceIsNotMadeUp(t *testing.T) {
	shop := visitor.on("shop.example")
	r := setting{since: epoch.Add(2 * day)}.analyseLog(t, sixVisitors(shop, 0, 2, 200), sixVisitors(shop, 2, 4, 502))
	expect(t, "outcome", outcome(r), "e:site-down")
}

func TestAnOutageThatGoesOnIsOpen(t *testing.T) {
	o := analyseLog(t, google.repeats(0, 4*day, 6*hour, "/robots.txt", 500)).Outages[0]
	expect(t, "the outage", fmt.Sprint(o.EndedBy, " ", o.LastFailure.Sub(epoch)), "open 96h0m0s")
}

func TestAChangeOfRobotsTxtIsNamed(t *testing.T) {
	log := visitor.daily(0, 16, 6, 200) + google.daily(0, 11, 24, 200) + google.repeats(0, 10*day, day, "/robots.txt", 200) +
		strings.ReplaceAll(google.repeats(11*day, 15*day, day, "/robots.txt", 200), " 200 100 ", " 200 26 ")
	expectHealth(t, setting{robots: robots.Parse("User-agent: *\nDisallow: /\n")}, map[string]healthCase{"Disallow: /": {
		log, "e:crawl-dropped e:robots-disallows",
		[]string{"since 2026-12-12", "from 100 to 26 bytes", "Compare robots.txt", "!no other change"},
	}})
}

func TestAnOutageIsNoRhythm(t *testing.T) {
	// Most runs lie in one outage, and the others happen to fall on like days of the week.
	log := google.repeats(3*day, 3*day+2*hour, 2*hour, "/#", 503) + google.repeats(14*day, 14*day+10*hour, hour, "/#", 503) +
		google.repeats(50*day, 50*day+4*hour, hour, "/#", 503) + google.repeats(52*day, 52*day+hour, hour, "/#", 503)
	if every := analyseLog(t, log).Busiest.Every.Duration(); every > hour {
		t.Errorf("the runs are said to recur every %v", every)
	}
}

func TestEachHostIsJudgedAlone(t *testing.T) {
	big, small := google.on("big.example"), google.on("small.example")
	r := analyseLog(t, big.daily(0, 20, 200, 200), small.daily(0, 12, 24, 200), visitor.on("small.example").daily(0, 20, 24, 200),
		visitor.on("made-up.example").gets(0, "/", 404))
	var rows []string
	for _, site := range r.Sites {
		rows = append(rows, fmt.Sprint(site.Name, " ", len(site.Rules), " ", site.Verdict))
	}
	expect(t, "sites", strings.Join(rows, "\n"), "small.example 1 The crawl of Googlebot stopped on 2026-12-13, after about 24 requests "+
		"a day.\nbig.example 0 No fault was found.")
}

func TestASitesRowSaysThatItsRefusalsHitRobotsTxt(t *testing.T) {
	shop := google.on("shop.example")
	r := analyseLog(t, google.on("blog.example").daily(0, 3, 24, 200), shop.daily(0, 3, 24, 200), shop.gets(day, "/robots.txt", 503))
	if row := r.Sites[0]; row.Name != "shop.example" || !strings.Contains(row.Verdict, "robots.txt") {
		t.Errorf("got %+v", row)
	}
}

func TestManySmallHostsAreAlsoJudgedTogether(t *testing.T) {
	var stopped, failing strings.Builder
	for i := range 40 {
		host := fmt.Sprintf("h%d.example", i)
		stopped.WriteString(google.on(host).daily(0, 10, 1, 200) + visitor.on(host).daily(0, 20, 6, 200))
		failing.WriteString(google.on(host).daily(0, 2, 1, 500))
	}
	expect(t, "a stop", outcome(analyseLog(t, stopped.String())), "e:crawl-dropped")
	expect(t, "failures", outcome(analyseLog(t, failing.String())), "e:crawler-errors")
}

// The same holds for logs whose names do not show that they are rotations, such as november.log and december.log.
func TestAFallBetweenTwoSitesThatFollowEachOtherIsFound(t *testing.T) {
	site := func(host string, from, to, crawl int) string {
		return visitor.on(host).daily(from, to, 48, 200) + google.on(host).daily(from, to, crawl, 200)
	}
	expect(t, "a fall", outcome(analyseLog(t, site("old.example", 0, 14, 200), site("new.example", 14, 28, 24))), "w:crawl-dropped")
	expect(t, "a shorter log", outcome(analyseLog(t, site("a.example", 0, 14, 200), site("b.example", 0, 28, 24))), "")
}

func TestMadeUpHostsDoNotCrowdOutASite(t *testing.T) {
	var log strings.Builder
	for i := range 40_000 {
		log.WriteString(visitor.on(fmt.Sprintf("h%d.example", i)).gets(0, "/", 404))
	}
	r := analyseLog(t, log.String(), google.on("a.example").daily(0, 3, 24, 500), google.on("b.example").daily(0, 3, 240, 200))
	expect(t, "the worst site", r.Sites[0].Name+" "+outcome(r), "a.example e:crawler-errors")
	expect(t, "an estimate", strings.Contains(strings.Join(r.Estimates, " "), "too many to judge each alone"), true)
}

func TestSiteOfLog(t *testing.T) {
	for want, paths := range map[string][]string{
		"access.log": {
			"/var/log/nginx/access.log", "access.log.1", "access.log.14.gz", "access.log-20261201", "access.log-20261201.zst",
			"access-2026-12-01T10-00-00.000.log.gz", "access_20261201.log", "access.1.log", "access.log.1796083200",
		},
		"web-1.log":   {"web-1.log", "web-1.log.2"},
		"163.com.log": {"163.com.log", "163.com.log-2026-12-01"},
		"u_ex.log":    {"u_ex261201.log", "u_ex26120108_x.log"},
	} {
		for _, path := range paths {
			expect(t, path, analyse.SiteOfLog(path), want)
		}
	}
}
