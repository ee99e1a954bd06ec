package engine_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

var (
	someBudget = rapid.Custom(func(t *rapid.T) engine.Budget {
		return engine.Budget{
			Rate:  rapid.SampledFrom([]string{"1r/m", "7r/m", "1r/s", "3r/s"}).Draw(t, "rate"),
			Burst: new(rapid.IntRange(0, 3).Draw(t, "burst")),
		}
	})
	someClient = rapid.Custom(func(t *rapid.T) client {
		return client{
			rapid.IntRange(
				1,
				2,
			).Draw(
				t,
				"address",
			),
			rapid.SampledFrom([]string{"", "Googlebot", "GPTBot", "ChatGPT-User"}).Draw(t, "claim"),
			rapid.SampledFrom([]crawler.Identity{crawler.Verified, crawler.Unconfirmed, crawler.Fake}).Draw(t, "identity"),
		}
	})
	someLine = rapid.SampledFrom(
		[]string{"/", "/", "/?a=1&b=2", "POST /login", "/robots.txt", "HEAD /robots.txt?x", "/sitemap.xml", "/a.png"},
	)
	somePause = rapid.SampledFrom([]time.Duration{0, 0, 0, 0, 400 * time.Microsecond, 333 * time.Millisecond, 9 * time.Second})
)

// To repeat a failure, pass the -rapid.seed that it prints.
func TestThePromisesHoldForAnyOrderOfRequests(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.SliceOfN(someBudget, 8, 8).Draw(t, "budgets")
		s := begin(t.Fatalf, engine.Config{
			Budgets: engine.Budgets{Visitor: b[0], Search: b[1], AI: b[2], Fetcher: b[3], Files: b[4], Assets: b[5]},
			Routes: []engine.Route{
				{Path: "/login", Rate: b[6].Rate, Burst: *b[6].Burst},
				{Per: "all", Rate: b[7].Rate, Burst: 5 * *b[7].Burst},
			},
		})
		type account struct {
			budget string
			client int
		}
		admitted := map[account][]time.Duration{}
		charge := func(name string, client int, limit engine.Budget, times int) {
			rate, _ := budget.ParseRate(limit.Rate)
			payer := account{name, client}
			admitted[payer] = append(admitted[payer], s.now)
			all := admitted[payer]
			for i, since := range all {
				// Like nginx, the engine counts whole milliseconds.
				if allowed := times**limit.Burst + 1 + int(
					int64(rate)*((s.now-since).Milliseconds()+1)/1e6,
				); len(
					all,
				)-i > allowed {
					t.Fatalf("%s admitted %d in %v, and allows %d", name, len(all)-i, s.now-since, allowed)
				}
			}
		}
		for range 200 {
			s.now += somePause.Draw(t, "pause")
			c := someClient.Draw(t, "client")
			line := someLine.Draw(t, "request")
			d := s.ask(c, line)
			kind := s.request(c, line).Kind
			switch {
			case kind == endpoint.Robots:
				if d.Verdict != "" {
					t.Fatalf("robots.txt got %+v", d)
				}
				continue
			case d.RetryAfter > 0 && rapid.IntRange(0, 9).Draw(t, "gives up") > 0:
				continue
			case d.RetryAfter > 0:
				s.now += time.Duration(d.RetryAfter) * time.Second
				d = s.ask(c, line)
				if d.RetryAfter > 0 {
					t.Fatalf("refused by %s after waiting", d.BudgetName())
				}
			}
			payer := 0
			if name := d.BudgetName(); name == "visitor" || name == "files" || name == "assets" {
				payer = c.number
			}
			charge(d.BudgetName(), payer, engine.Budget{Rate: d.Budget.Rate.String(), Burst: &d.Budget.Burst}, 1)
			if line == "POST /login" {
				charge("login", c.number, b[6], 1)
			}
			if kind == endpoint.Page {
				charge("all", 0, b[7], 5)
			}
		}
	})
}
