package probe_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/crawlbrake/crawlbrake/internal/audit/probe"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

func TestTellsSharedFromSoundAtAnyRate(t *testing.T) {
	for _, l := range []limiter{
		{rate: "1r/m"}, {rate: "1r/m", burst: 2}, {rate: "1r/m", burst: 40}, {rate: "30r/m", burst: 5}, {rate: "1r/s"},
		{rate: "10r/s"}, {rate: "10r/s", burst: 20}, {rate: "50r/s", burst: 5}, {rate: "50r/s", burst: 100},
	} {
		simulated(t, fmt.Sprint("sound ", l.rate, " ", l.burst), func(t *testing.T) { l.probe(t).finds("") })
		l.shared = true
		simulated(t, fmt.Sprint("shared ", l.rate, " ", l.burst), func(t *testing.T) { l.probe(t).finds(bothLimited) })
	}
}

func TestEstimatesTheLimit(t *testing.T) {
	for _, want := range []probe.Limit{{PerSecond: 2, Burst: 20}, {PerSecond: 10, Burst: 30}, {PerSecond: 40, Burst: 3}} {
		simulated(t, fmt.Sprint(want.PerSecond), func(t *testing.T) {
			got := limiter{rate: fmt.Sprint(want.PerSecond), burst: want.Burst}.probe(t).Limit
			if math.Abs(got.PerSecond/want.PerSecond-1) > 0.15 || math.Abs(float64(got.Burst-want.Burst)) > 3 || got.RateIsCeiling {
				t.Errorf("%+v was taken for %+v", want, *got)
			}
		})
	}
}

func TestEstimatesTheBurstWhicheverFilesSpendIt(t *testing.T) {
	for name, l := range map[string]limiter{"no file": {}, "all but robots.txt": {onlyRobots: true}, "all files": {shared: true}} {
		for _, perSecond := range []int{1, 2, 3, 5, 10} {
			for _, burst := range []int{0, 5, 8, 12, 20, 40} {
				l.rate = fmt.Sprint(perSecond)
				l.burst = burst
				simulated(t, fmt.Sprint(name, " ", perSecond, " ", burst), func(t *testing.T) {
					if got := l.probe(t).Limit; math.Abs(float64(got.Burst-burst)) > max(2, float64(burst)/10) {
						t.Errorf("got %+v", *got)
					}
				})
			}
		}
	}
}

func TestALimitThatFitsACrawlIsOnlyANote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := limiter{rate: "2r/s", burst: 12, onlyRobots: true}.probe(t)
		o.says("note: Pages are refused above about 2r/s, with a burst of about 12.")
	})
}

func TestAPassingRefusalIsNotTakenForTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limited := limiter{rate: "40r/s", burst: 3}.handler(t)
		const duringFirstStep = 20
		s := simulate(t.Context(), t, owned(simulatedURL), func(w http.ResponseWriter, r *http.Request, n int) {
			if n == duringFirstStep {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			limited(w, r, n)
		})
		if got := s.isSaturated().finds("").Limit; got.PerSecond < 30 {
			t.Errorf("40r/s was taken for %+v", *got)
		}
	})
}

func TestASessionCookieStaysOutOfTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limited := limiter{rate: "2r/s", burst: 5}.handler(t)
		s := simulate(t.Context(), t, owned(simulatedURL), func(w http.ResponseWriter, r *http.Request, n int) {
			w.Header().Set("Set-Cookie", "session=secret; HttpOnly")
			limited(w, r, n)
		}).isSaturated()
		if got := fmt.Sprint(s.Page.Header["Set-Cookie"], s.Refusal.Header["Set-Cookie"]); got != "[session=...] [session=...]" {
			t.Errorf("got %s", got)
		}
	})
}

func TestMeasuresAQueue(t *testing.T) {
	for want, shared := range map[string]bool{"queueing": false, "queueing " + bothLimited: true} {
		simulated(t, want, func(t *testing.T) {
			o := limiter{rate: "10r/s", burst: 10, queues: true, shared: shared}.probe(t).finds(want)
			if q := o.Queue; q == nil || q.IdleSeconds != latency.Seconds() || math.Abs(q.LongestSeconds-1) > 0.1 {
				t.Errorf("a queue of one second was taken for %+v", q)
			}
		})
	}
}

func TestChecksRetryAfter(t *testing.T) {
	for want, l := range map[probe.Outcome]limiter{
		probe.Recovered: {rate: "2r/s", burst: 20},
		probe.StillFull: {rate: "1r/m", burst: 20},
		probe.NotWaited: {rate: "2r/s", burst: 20, retryAfter: "600"},
	} {
		simulated(t, string(want), func(t *testing.T) {
			if got := l.probe(t).Recovery; got == nil || got.Outcome != want {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestNamesTheHeaderThatPicksTheBudget(t *testing.T) {
	for _, header := range []string{"User-Agent", "X-Forwarded-For", "True-Client-IP"} {
		simulated(t, header, func(t *testing.T) {
			o := limiter{rate: "2r/s", burst: 20, keyHeader: header}.probe(t)
			o.finds("key-spoofable").says("A forged " + header + " header gets around the limit.")
		})
	}
}

func TestSaysWhenItCannotSeeWhyRobotsFails(t *testing.T) {
	for want, failing := range map[string]string{"robots-blocked": "/robots.txt", "robots-limited": "/"} {
		simulated(t, want, func(t *testing.T) {
			options := owned(simulatedURL)
			options.Bounds.Requests = 80
			s := simulate(t.Context(), t, options, func(w http.ResponseWriter, r *http.Request, n int) {
				if strings.HasPrefix(r.URL.Path, failing) {
					w.Header().Set("Retry-After", "1")
					w.WriteHeader(http.StatusTooManyRequests)
					return
				}
				plainSite(w, r, n)
			})
			if failing == "/" {
				s.finds(want, "before any load").says(message.Sprintf("From outside, it cannot be seen whether a rate limit is the cause."))
			} else {
				s.finds(want, "never kept refusing").says("while the site is idle")
			}
		})
	}
}
