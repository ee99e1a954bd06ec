package probe_test

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/probe"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

func TestNamesWhatHidesEveryPageOnNginx(t *testing.T) {
	type hidden struct{ server, page, host, want, says string }
	const (
		blocked    = "crawler-blocked:error"
		both       = "crawler-blocked:error robots-blocked:error"
		noIndex    = "add_header X-Robots-Tag noindex;"
		cookieGate = `if ($cookie_seen != yes) { add_header Set-Cookie seen=yes; return 302 $scheme://$http_host$request_uri; }`
	)
	everyPage := func(status, body string) string {
		return `location = /robots.txt {} location / { default_type text/html; return ` + status + ` "` + body + `"; }`
	}
	const waitPage = "<html><head><meta name=robots content=noindex></head><body>One moment</body></html>"
	const titled = "<html><title>Just a moment...</title>"
	together(t, map[string]hidden{
		"cookie gate":          {server: "location / {" + cookieGate + "}", want: both, says: "redirect loop"},
		"cookie gate on pages": {server: "location = /robots.txt {} location / {" + cookieGate + "}", want: blocked},
		"loop of two":          {server: "location = / { return 302 /b; } location = /b { return 302 /; }", want: blocked},
		"growing loop":         {server: "location = / { return 302 /?x$args; }", want: blocked},
		"robots.txt loops": {
			server: "location = /robots.txt { return 301 /r; } location = /r { return 301 /robots.txt; }", want: "robots-blocked:error",
		},
		"loop for a fake":  {server: "location = / { if ($http_user_agent ~ Googlebot) { return 302 /; } }", says: "redirect loop"},
		"slash":            {page: "/tea"},
		"query is removed": {server: "if ($args) { return 301 $uri; }"},
		"other host":       {server: "return 301 http://elsewhere.invalid$request_uri;", says: "probe asks no other host"},

		"challenge with noindex": {server: everyPage("200", waitPage), want: blocked, says: "noindex"},
		"challenge by title":     {server: everyPage("200", titled), want: blocked, says: "a challenge page (200)"},
		"challenge by script": {
			server: everyPage("200", "<script>document.cookie='a=1';location.reload()</script>"), want: blocked, says: "a challenge page",
		},
		"maintenance by title": {
			server: everyPage("200", "<html><title>Down for maintenance</title>"), want: "crawler-blocked:warning", says: "No real page",
		},
		"maintenance by redirect": {
			server: "location = /robots.txt {} location = /maintenance { return 200 Sorry; } location / { return 302 /maintenance; }",
			want:   "crawler-blocked:warning", says: "a maintenance page (200)",
		},
		"a page about maintenance": {server: "location = /maintenance { return 200 Oil; }", page: "/maintenance"},
		"firewall's challenge":     {server: everyPage("403", titled), want: "crawler-blocked:warning"},
		"single-page application":  {server: everyPage("200", "<html><script src=/app.js></script>")},

		"noindex everywhere":        {server: noIndex, want: blocked, says: "with noindex"},
		"noindex, from a page":      {server: noIndex, page: "/green.html", want: blocked},
		"noindex for Googlebot":     {server: `add_header X-Robots-Tag "googlebot: noindex";`, want: blocked},
		"noindex for another":       {server: `add_header X-Robots-Tag "otherbot: noindex";`},
		"noindex on staging":        {server: noIndex, host: "staging.example.com", want: "crawler-blocked:note"},
		"noindex on one page":       {server: "location = /green.html {" + noIndex + "}", page: "/green.html"},
		"noindex on the home page":  {server: "location = /index.html {" + noIndex + "}"},
		"noindex and no other page": {server: `location = / { return 200 "` + waitPage + `"; }`, says: "found no other page"},
	}, func(t *testing.T, h hidden) {
		staged := nginxtest.StageAsIs(t, nginxtest.Write(t, map[string]string{
			"nginx.conf":          "events {} http { server { root html; absolute_redirect off; " + h.server + " } }",
			"html/index.html":     `<html><title>Tea</title><a href="/login">Log in</a> <a href="green.html">Green tea</a>`,
			"html/green.html":     "<html><title>Green tea</title><p>Steam the leaves.",
			"html/tea/index.html": "<html><title>Kinds</title><p>There are six.",
			"html/robots.txt":     "User-agent: *\nDisallow:\n",
		}), "")
		defer staged.Start().Stop()
		for _, isOwned := range []bool{false, true} {
			options := owned("http://" + staged.Address() + cmp.Or(h.page, "/"))
			options.Owned = isOwned
			options.Bounds.Requests = 40
			if h.host != "" {
				options.Headers = []string{"Host: " + h.host}
			}
			o := run(t, options).says(h.says)
			var got []string
			for _, f := range o.Findings {
				got = append(got, f.Rule.Name+":"+f.Severity.String())
			}
			slices.Sort(got)
			if strings.Join(got, " ") != h.want || !isOwned && o.RequestsSent > probe.IdleRequests {
				t.Errorf("found %q, want %q\n%s", got, h.want, o)
			}
		}
	})
}

func TestARedirectToItselfThatEndsIsNoLoop(t *testing.T) {
	simulated(t, "once", func(t *testing.T) {
		limited := limiter{rate: "2r/s", burst: 20}.handler(t)
		simulate(t.Context(), t, owned(simulatedURL), func(w http.ResponseWriter, r *http.Request, n int) {
			if n == 1 {
				http.Redirect(w, r, r.RequestURI, http.StatusFound)
				return
			}
			limited(w, r, n)
		}).isSaturated().finds("")
	})
}

func TestTellsAnUpgradeToHTTPSFromALoop(t *testing.T) {
	for want, goesBack := range map[string]bool{"": false, "crawler-blocked robots-blocked": true} {
		handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.TLS == nil:
				http.Redirect(w, r, "https://site.test"+r.RequestURI, http.StatusMovedPermanently)
			case goesBack:
				http.Redirect(w, r, "http://site.test"+r.RequestURI, http.StatusMovedPermanently)
			default:
				plainSite(w, r, 0)
			}
		})
		servers := map[string]*httptest.Server{"site.test:80": httptest.NewServer(handler), "site.test:443": httptest.NewTLSServer(handler)}
		for _, server := range servers {
			t.Cleanup(server.Close)
		}
		options := owned(simulatedURL)
		options.Owned = false
		options.Insecure = true
		p := prepare(t, options)
		p.Hurry()
		p.DialWith(func(ctx context.Context, network, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, servers[address].Listener.Addr().String())
		})
		if o := (outcome{t, p.Run(t.Context())}); ruleNames(o.Findings) != want {
			t.Errorf("want %q\n%s", want, o)
		}
	}
}
