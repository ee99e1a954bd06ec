package crawlstats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/rules"
)

var firstDay = time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)

// A site is 90 days of Google's requests, of which the log has some.
type site struct {
	perHour   func(hour int) int           // from the start of the export's first day; 40 if nil
	logged    func(day, requests int) int  // all if nil
	dayStart  int                          // the hour of UTC
	logDays   [2]int                       // from and until; all if zero
	shares    Shares                       // all 200 if nil
	statuses  map[int]int                  // of the log
	configure func(export *Export, l *Log) // may be nil
}

func (s site) build() (*Export, *Log) {
	if s.perHour == nil {
		s.perHour = func(int) int { return 40 }
	}
	logDays := cmp.Or(s.logDays, [2]int{0, 90})
	if s.shares == nil {
		s.shares = Shares{OK: 1}
	}
	export, log := &Export{}, NewLog()
	for class, share := range s.shares {
		export.Responses = append(export.Responses, Response{Label: string(class), Class: class, Share: share})
	}
	for day := range 90 {
		start := firstDay.AddDate(0, 0, day)
		row := Day{Date: start.Format(time.DateOnly), Start: start, MeanTime: 0.3}
		for hour := range 24 {
			requests := s.perHour(24*day + hour)
			row.Requests += requests
			if s.logged != nil {
				requests = s.logged(day, requests)
			}
			if day >= logDays[0] && day < logDays[1] && requests >= 0 {
				at := start.Add(time.Duration(s.dayStart+hour) * time.Hour)
				log.Cover(at)
				log.Add(at, 1, requests, 0)
			}
		}
		export.Days = append(export.Days, row)
	}
	log.Statuses = s.statuses
	if s.configure != nil {
		s.configure(export, log)
	}
	return export, log
}

// outcome gives the rules and the unknowns, and all that they say.
func outcome(r *Report) (names, text string) {
	for _, f := range r.Findings {
		names += " " + f.Rule.Name
		text += f.Message + f.Unless + " since " + f.Since
	}
	for _, u := range r.Unknown {
		names += " unknown"
		text += u.Reason + u.AtStake
	}
	return strings.TrimSpace(names), text
}

// keeps logs a part of the requests of some days. A negative part leaves no line at all.
func keeps(part float64, from, until int) func(int, int) int {
	return func(day, requests int) int {
		if day < from || day >= until {
			return requests
		}
		return int(part * float64(requests))
	}
}

func TestCompare(t *testing.T) {
	const gap = "crawl-stats-gap"
	failing := Shares{OK: 0.8, ServerError: 0.15, NoResponse: 0.05}
	twoHosts := func(logged ...string) func(*Export, *Log) {
		return func(e *Export, l *Log) {
			e.Hosts = []Host{{Name: "shop.test"}, {Name: "img.shop.test"}}
			l.Hosts = logged
		}
	}
	for name, c := range map[string]struct {
		site
		want, says string
	}{
		"the same":         {},
		"a little less":    {site: site{logged: keeps(0.8, 0, 90)}},
		"more in the log":  {site: site{logged: keeps(3, 0, 90)}},
		"a short log":      {site: site{logDays: [2]int{80, 87}, dayStart: 8}},
		"too few to count": {site: site{perHour: func(h int) int { return h % 24 / 23 }, logged: keeps(0, 0, 90)}},
		"half is missing":  {site{logged: keeps(0.5, 0, 90)}, gap, "to 2026-11-29, but the log has 43,200"},
		"a block begins":   {site{logged: keeps(0.1, 80, 90), dayStart: 8}, gap, "since 2026-11-20"},
		"a block of a day": {site{logged: keeps(0, 40, 41), dayStart: 8}, gap, "960 requests by Google on 2026-10-11, but the log has 0"},
		"on and off":       {site{logged: func(day, n int) int { return n * (day % 2) }}, gap, "from 2026-09-0"},
		"a missing file":   {site{logged: keeps(-1, 30, 37)}, gap, "On 7 days, the log has no line"},
		"another host":     {site{logged: keeps(0.5, 0, 90), configure: twoHosts("SHOP.test")}, gap, "also covers img.shop.test,"},
		"unnamed hosts":    {site{logged: keeps(0.5, 0, 90), configure: twoHosts()}, gap, "covers shop.test and img.shop.test."},
		"no shared day":    {site{logDays: [2]int{90, 99}}, "unknown", "fewer than 3 whole days"},
		"no responses":     {site{shares: Shares{}}, "unknown", "no table of responses"},

		"failures that the log lacks": {site{shares: failing, statuses: map[int]int{200: 99, 500: 1}}, gap, "in the log 1% did"},
		"failures, and a short log":   {site{shares: failing, logDays: [2]int{80, 90}}, gap, "in the 80 days that the log does not cover"},
		"failures that the log has":   {site: site{shares: failing, statuses: map[int]int{200: 80, 502: 15, 499: 5}}},
		"410 in both":                 {site: site{shares: Shares{OK: 0.7, ClientError: 0.3}, statuses: map[int]int{200: 70, 410: 30}}},
		"404 is no failure":           {site: site{shares: Shares{OK: 0.6, NotFound: 0.38, NoResponse: 0.02}}},
	} {
		if got, text := outcome(Compare(c.build())); got != c.want || !strings.Contains(text, c.says) {
			t.Errorf("%s: got %q: %s\nwant %q: %s", name, got, text, c.want, c.says)
		}
	}
}

func TestAnExportAlone(t *testing.T) {
	slow := func(e *Export, _ *Log) {
		for i := 70; i < 90; i++ {
			e.Days[i].MeanTime = 4
		}
	}
	for name, c := range map[string]struct {
		site
		want, says string
	}{
		"healthy":       {},
		"a fall":        {site{perHour: func(h int) int { return 40 - 36*(h/(24*60)) }}, "crawl-dropped", "since 2026-10-31"},
		"slow":          {site{configure: slow}, "crawler-slowed", "since 2026-11-10"},
		"errors":        {site{shares: Shares{OK: 0.7, ServerError: 0.3}}, "crawler-errors", `"5xx" at 30%`},
		"a few errors":  {site{shares: Shares{OK: 0.95, RobotsUnavailable: 0.05}}, "unknown", "5% of Google's requests failed"},
		"429, or a 410": {site{shares: Shares{OK: 0.7, ClientError: 0.3}}, "unknown", "403 or 429"},
	} {
		export, _ := c.build()
		if got, text := outcome(Compare(export, nil)); got != c.want || !strings.Contains(text, c.says) {
			t.Errorf("%s: got %q: %s\nwant %q: %s", name, got, text, c.want, c.says)
		}
	}
}

func TestAStopInTheExportIsAnError(t *testing.T) {
	export, _ := site{perHour: func(h int) int { return 40 - 40*(h/(24*60)) }}.build()
	if r := Compare(export, nil); !r.Reaches(rules.Error) {
		t.Errorf("got %+v", r.Findings)
	}
}

// A crawl that comes in bursts makes the days differ most from one time zone to the next.
func TestNoTimeZoneMakesAGap(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		rate := math.Pow(10, 3*random.Float64())
		from := random.IntN(85)
		s := site{
			dayStart: random.IntN(27) - 14,
			logDays:  [2]int{from, from + 3 + random.IntN(60)},
			perHour:  func(int) int { return int(rate * math.Exp(2*random.NormFloat64())) },
		}
		if got, text := outcome(Compare(s.build())); strings.Contains(got, "gap") || strings.Contains(got, "unknown") {
			t.Errorf("seed %d: %s: %s", seed, got, text)
		}
	}
}
