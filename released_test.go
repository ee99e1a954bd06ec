package crawlbrake_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake"
	"github.com/crawlbrake/crawlbrake/redisstore"
)

// This file is a program that follows the user docs of a release. Edit it only for a break that CHANGELOG.md names.

var (
	_ func(crawlbrake.Config, ...crawlbrake.Option) (*crawlbrake.Limiter, error) = crawlbrake.New
	_ func(*crawlbrake.Limiter, http.Handler) http.Handler                       = (*crawlbrake.Limiter).Handler
	_ func(*crawlbrake.Limiter)                                                  = (*crawlbrake.Limiter).Close
	_ func(*slog.Logger) crawlbrake.Option                                       = crawlbrake.WithLogger
	_ func(crawlbrake.Store) crawlbrake.Option                                   = crawlbrake.WithStore
	_ func(func(*http.Request, crawlbrake.Decision)) crawlbrake.Option           = crawlbrake.WithObserver
	_ func(string, *slog.Logger) (*redisstore.Store, error)                      = redisstore.New
	_ func(*redisstore.Store) error                                              = (*redisstore.Store).Err
	_ func(*redisstore.Store)                                                    = (*redisstore.Store).Close
	_ crawlbrake.Store                                                           = (*redisstore.Store)(nil)
	_ crawlbrake.Store                                                           = struct{ crawlbrake.Store }{}
)

func releasedConfig() crawlbrake.Config {
	return crawlbrake.Config{
		TrustedProxies: []string{"10.0.0.0/8"}, ClientIPHeader: "X-Real-IP", CDN: "fastly", Allow: []string{"10.1.1.1"},
		Budgets:  crawlbrake.Budgets{Visitor: crawlbrake.Budget{Rate: "1r/m", Burst: new(0)}},
		Crawlers: map[string]crawlbrake.Crawler{"baiduspider": {Rate: "2r/s", Burst: new(3), Status: 429}},
		Routes: []crawlbrake.Route{{
			Name: "shop", Host: "example.com", Path: "/shop", Methods: []string{"GET"},
			MinParams: 1, Params: []string{"color"}, Per: "all", Rate: "3r/s", Burst: 4,
		}},
		Hosts:        map[string]crawlbrake.Host{"shop.test": {Exempt: []crawlbrake.Exemption{{Path: "/hook"}}}},
		CrawlerFiles: []string{"/map"}, AssetPaths: []string{"/media"},
		Refusal: crawlbrake.Refusal{Status: 503, Body: "Later."}, Shedding: new(false), Maintenance: false, DryRun: false,
		MaxKeys: 4096, StateDir: "", Offline: true, Resolver: "127.0.0.1:5353", Ranges: "",
	}
}

func TestReleasedDecision(t *testing.T) {
	var last crawlbrake.Decision
	limiter, err := crawlbrake.New(
		releasedConfig(),
		crawlbrake.WithStore(nil),
		crawlbrake.WithLogger(slog.New(slog.DiscardHandler)),
		crawlbrake.WithObserver(func(_ *http.Request, d crawlbrake.Decision) { last = d }),
	)
	if err != nil {
		t.Fatal(err)
	}
	defer limiter.Close()
	var w *httptest.ResponseRecorder
	for range 2 {
		w = httptest.NewRecorder()
		limiter.Handler(http.NotFoundHandler()).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	}
	if w.Code != 503 || w.Body.String() != "Later." || !last.Refused || last.RetryAfter < time.Second ||
		last.Budget != "visitor" || last.Client != netip.MustParseAddr("192.0.2.1") || last.Crawler+last.Identity != "" {
		t.Errorf("got %d %q, and %+v", w.Code, w.Body, last)
	}
}
