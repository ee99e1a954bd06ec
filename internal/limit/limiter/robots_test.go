package limiter_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
	"github.com/crawlbrake/crawlbrake/internal/limit/limiter"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

const robotsRules = "User-agent: *\nDisallow: /private\n"

func robotsSite(t *testing.T, config engine.Config, origin http.HandlerFunc) http.Handler {
	config.Offline = true
	config.Budgets.Search = engine.Budget{Rate: "1r/m", Burst: new(2)}
	l, err := limiter.New(config, limiter.Options{Log: slog.New(slog.DiscardHandler)})
	testprog.Must(t, err)
	t.Cleanup(l.Close)
	return l.Handler(origin)
}

func askAsGooglebot(site http.Handler, target string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	r.RemoteAddr = "66.249.66.1:1"
	r.Header.Set("User-Agent", "Googlebot/2.1")
	r.Header.Set("X-Origin-Verify", "s3")
	r.Header.Set("Cloudfront-Forwarded-Proto", "https")
	w := httptest.NewRecorder()
	site.ServeHTTP(w, r)
	return w
}

func TestGooglebotGetsTheAnswerToItsOwnRequest(t *testing.T) {
	for name, isAdmitted := range map[string]func(*http.Request) bool{
		"secret header": func(r *http.Request) bool { return r.Header.Get("X-Origin-Verify") == "s3" },
		"scheme header": func(r *http.Request) bool { return r.Header.Get("Cloudfront-Forwarded-Proto") == "https" },
		"user agent":    func(r *http.Request) bool { return r.UserAgent() == "Googlebot/2.1" },
		"query":         func(r *http.Request) bool { return r.URL.RawQuery == "lang=en" },
	} {
		for _, isDryRun := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				site := robotsSite(t, engine.Config{DryRun: isDryRun}, func(w http.ResponseWriter, r *http.Request) {
					if isAdmitted(r) {
						_, _ = io.WriteString(w, robotsRules)
					} else {
						http.Redirect(w, r, "/robots.txt?lang=en", http.StatusFound)
					}
				})
				for range 30 {
					if w := askAsGooglebot(site, "/robots.txt?lang=en"); w.Body.String() != robotsRules {
						t.Fatalf("%s, dry run %v: got %d %q", name, isDryRun, w.Code, w.Body)
					}
				}
			})
		}
	}
}

func TestInADryRunNoCopyStandsIn(t *testing.T) {
	status := http.StatusOK
	site := robotsSite(t, engine.Config{DryRun: true}, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
	for _, status = range []int{200, 503, 404} {
		for range 30 {
			w := httptest.NewRecorder()
			site.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/robots.txt", nil))
			if w.Code != status {
				t.Fatalf("got %d, want %d", w.Code, status)
			}
		}
	}
}

func TestPagesCannotGetTheTargetOfARedirectRefused(t *testing.T) {
	for _, c := range []struct {
		location, target string
		isFree           bool
	}{
		{"/static/robots.txt", "/static/robots.txt", true},
		{"/robots.php", "/robots.php", true},
		{"/?robots=1", "/?robots=1", true},
		{"/robots.txt/", "/robots.txt/", true},
		{"http://EXAMPLE.com/api/robots", "/api/robots", true},
		{"hop", "/robots.php", true},
		{"/", "/", false},
		{"/wp-login.php", "/wp-login.php", false},
		{"/page.html", "/page.html", false},
		{"http://other.example/robots.php", "/robots.php", false},
	} {
		for _, inMaintenance := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				config := engine.Config{Maintenance: inMaintenance, StateDir: t.TempDir()}
				origin := func(w http.ResponseWriter, r *http.Request) {
					switch {
					case r.Header.Get("X-Origin-Verify") == "":
						w.WriteHeader(http.StatusForbidden)
					case r.URL.Path == "/robots.txt":
						http.Redirect(w, r, c.location, http.StatusMovedPermanently)
					case r.URL.Path == "/hop":
						http.Redirect(w, r, "/robots.php", http.StatusFound)
					case r.URL.Path == "/page.html":
						_, _ = io.WriteString(w, "<html>Hello</html>")
					default:
						_, _ = io.WriteString(w, "User-agent: *\n")
					}
				}
				first := robotsSite(t, config, origin)
				askAsGooglebot(first, "/robots.txt")
				restarted := robotsSite(t, config, origin)
				for _, site := range []http.Handler{first, restarted} {
					for range 5 {
						askAsGooglebot(site, "/page")
					}
					if w := askAsGooglebot(site, c.target); (w.Code == http.StatusOK) != c.isFree {
						t.Errorf("%+v, maintenance %v: got %d", c, inMaintenance, w.Code)
					}
				}
			})
		}
	}
}
