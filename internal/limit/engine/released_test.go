package engine_test

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

func (s *story) askVerified(agent string) engine.Decision {
	_, d := s.askAs(agent, client{number: 2, identity: crawler.Verified}, "/", "")
	return d
}

// A budget's name is a label of the metrics, and a part of its key in Redis.
func TestTheCrawlersOfTheFirstReleaseKeepTheirBudgets(t *testing.T) {
	text, err := os.ReadFile("testdata/released-crawlers.csv")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	plain := begin(t.Fatalf, engine.Config{})
	for _, row := range rows[1:] {
		name, purpose, owner := row[0], row[1], strings.ReplaceAll(row[2], " ", "-")
		if purpose == "search" {
			owner = name
		}
		named := begin(t.Fatalf, engine.Config{Crawlers: map[string]engine.Crawler{name: {Rate: "1r/m", Burst: new(0), Status: 503}}})
		named.askVerified(strings.Split(row[3], "|")[0])
		for token := range strings.SplitSeq(row[3], "|") {
			if d := plain.askVerified(token); d.BudgetName() != purpose+":"+owner {
				t.Errorf("%s spends %s, want %s:%s", token, d.BudgetName(), purpose, owner)
			}
			if d := named.askVerified(token); d.BudgetName() != purpose+":"+name || d.Status != 503 {
				t.Errorf("with a rate for %s, %s gets %d from %s", name, token, d.Status, d.BudgetName())
			}
		}
	}
}

func TestAPartOfACrawlerTakesItsRateButNotItsBlock(t *testing.T) {
	const metrika = "Mozilla/5.0 (compatible; YandexMetrika/2.0; +http://yandex.com/bots)"
	s := begin(t.Fatalf, engine.Config{Crawlers: map[string]engine.Crawler{
		"YandexBot": {Rate: "1r/m", Burst: new(0)}, "DotBot": {Block: new(true)},
		"SemrushBot": {Rate: "1r/m"}, "SiteAuditBot": {Rate: "5r/s"},
	}})
	for _, step := range []struct {
		agent, budget string
		isRefused     bool
	}{
		{metrika, "fetcher:YandexBot", false},
		{metrika, "fetcher:YandexBot", true},
		{"YandexBot", "search:YandexBot", false},
		{"rogerbot", "seo:Moz", false},
		{"SiteAuditBot", "seo:SiteAuditBot", false},
	} {
		if d := s.askVerified(step.agent); d.BudgetName() != step.budget || d.Refuses() != step.isRefused {
			t.Errorf("%s was %s by %s", step.agent, d.Verdict, d.BudgetName())
		}
	}
}

func TestClaimsToBeTheSmallEnginesShareOnePool(t *testing.T) {
	s := begin(t.Fatalf, engine.Config{Budgets: engine.Budgets{Visitor: slow(2), Unconfirmed: slow(4)}})
	s.gets(3+5, client{1, "MojeekBot", crawler.Unconfirmed}, "/")
	s.gets(3, client{2, "Qwantbot", crawler.Unconfirmed}, "/")
	s.gets(3+5, client{3, "Sogou", crawler.Unconfirmed}, "/")
}
