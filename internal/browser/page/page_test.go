package page_test

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/testutil/browsertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

func TestThePageIsSmall(t *testing.T) {
	if size := len(html(t)); size >= 6_000_000 {
		t.Errorf("the page has %d bytes", size)
	}
}

func exampleIsCheckedAndFixed(t *testing.T, app *browsertest.App) {
	shows(t, app, "#verdict .banner.error", "Pages can fill zone perip, and /robots.txt then gets 503.")
	shows(t, app, "#verdict .turn", "pages 1 to 6 200 page 7 503 refused /robots.txt 503 refused")
	shows(t, app, ".spot.error .meant", "10 limit_req zone=perip burst=5 nodelay;")
	if pages, marks := app.Count("#verdict .water i"), app.Count("#marks .error"); pages != 6 || marks != 1 {
		t.Errorf("the bucket holds %d pages, and %d lines are marked", pages, marks)
	}
	app.MustFit("browser-check")

	press(app, ".show-fix")
	shows(t, app, "#result-fix .turn", "pages 1 to 6 200 page 7 429 refused /robots.txt 200 /sitemap.xml 200")
	shows(t, app, ".diff .added", "limit_req_status 429;")
	app.MustFit("browser-fix")
	app.Click(".copy")
	testprog.Await(t, "the copy", func() bool { return app.Text(".copy") == "Copied" })
	patched := app.Clipboard()
	if saved := app.Download(".save", "blog.conf"); saved != patched {
		t.Errorf("the copy is %q, and the download %q", patched, saved)
	}

	// A pasted config replaces the example.
	app.Click("#text")
	app.Paste(patched)
	app.Await(done + " #verdict .banner:not(.error)")
	shows(t, app, "#verdict", "No error was found", "Checked blog.example.com in 1 file.")
	shows(t, app, "#result-fix", "Nothing to change")
}

func pageFollowsTheBrowsersLanguage(t *testing.T, app *browsertest.App) {
	// Config, names of rules and user agents stand in other elements.
	const prose = "h1, .lead, .private, button:not([lang]), label, footer p:first-child, " +
		".banner, figure, .message, dt, dd, .outcome, .scope"
	english := regexp.MustCompile(`\b(?:[A-Za-z]{2,} ){3}[a-z]{2,}\b`)
	for _, id := range []string{"blog", "busy", "bots", "baota"} {
		press(app, `#examples [value="`+id+`"]`)
		shows(t, app, "#verdict .banner.error", "这份配置有错误")
		for _, tab := range []string{"trace", "check", "fix"} {
			press(app, "#tab-"+tab)
			if found := english.FindString(app.Text(prose)); found != "" {
				t.Errorf("%s of %s shows %q", tab, id, found)
			}
		}
	}
	app.MustFit("browser-fix-zh")
	press(app, "#tab-check")
	app.MustFit("browser-check-zh")

	press(app, `#languages [lang="en"]`)
	shows(t, app, `html[lang="en"] #verdict`, "This config needs fixing", "Pages can fill zone")
}

func everyLabelExists(t *testing.T, app *browsertest.App) {
	declared := slices.Collect(maps.Keys(browsertest.Evaluate[map[string]string](app, "DATA.labels.en")))
	scripts, _ := filepath.Glob("scripts/*.js")
	for _, path := range append(scripts, "page.html") {
		for _, use := range regexp.MustCompile(`(?:\bsay\(|data-say=|data-hint=)"(\w+)"`).FindAllStringSubmatch(read(t, path), -1) {
			if !slices.Contains(declared, use[1]) {
				t.Errorf("%s uses the label %s, which is not declared", path, use[1])
			}
		}
	}
}

func itWorksByKeyboard(t *testing.T, app *browsertest.App) {
	tabTo := func(selector string) {
		for range 40 {
			app.Type(kb.Tab)
			if app.Count(selector+":focus") > 0 {
				return
			}
		}
		t.Fatalf("the Tab key does not reach %s", selector)
	}
	tabTo(`#examples [value="baota"]`)
	app.Type(kb.Enter)
	app.Await(done)
	tabTo(".show-fix")
	app.Type(kb.Enter)
	app.Await(done)
	shows(t, app, ".download", "/www/server/panel/vhost/nginx/shop.example.com.conf")
	app.Type(kb.ArrowRight)
	app.Await(done + " #panel-trace:not([hidden]) .pass")
}

func badInputGetsTheCommandsMessage(t *testing.T, page *browsertest.App) {
	for name, text := range map[string]string{
		"syntax.conf": "http {\n    server {\n        listen 80\n    }\n}\n",
		"deep.conf":   strings.Repeat("a {\n", 100_000),
		"empty.conf":  "\n",
		"values.yaml": "controller:\n  replicas: 2\n",
		"picture.png": "\x89PNG\r\n\x1a\n\x00\x00",
		"huge.conf":   "",
		"notes/a.md":  "There is no config here.",
	} {
		t.Run(name, func(t *testing.T) {
			app, dir := page.For(t), nginxtest.Write(t, files{name: text})
			t.Chdir(dir)
			if name == "huge.conf" {
				testprog.Must(t, os.Truncate(name, source.MaxBytes+1))
			}
			top, _, _ := strings.Cut(name, "/")
			drop(app, filepath.Join(dir, top))
			_, stderr := command(t, "check", top)
			said, place := app.Text("#verdict .error .message"), app.Text("#verdict .place")
			if said == "" || !strings.Contains(stderr, ": "+said+"\n") || !strings.HasPrefix(stderr, place) {
				t.Errorf("the page says %q at %q, and the command %q", said, place, stderr)
			}
			if app.Count("#details:not([hidden])") > 0 {
				t.Error("the results for the earlier config are still there")
			}
		})
	}
}

func deepestNestingIsChecked(t *testing.T, app *browsertest.App) {
	const depth = source.MaxDepth - 3
	nested := strings.Repeat("location / {\n", depth) + strings.Repeat("}", depth)
	paste(app, strings.Replace(example(t, "1-blog"), "location / {", "location /a {}\n"+nested+"location /b {", 1))
	shows(t, app, "#verdict .banner.error", "Pages can fill zone perip")
}

func whatWasNotGivenIsUnknown(t *testing.T, app *browsertest.App) {
	const config = "events {}\nhttp {\nserver { server_name a.example; return 200; }\ninclude %s/*.conf;\n}\n"
	paste(app, fmt.Sprintf(config, "conf.d"))
	shows(t, app, "#verdict .banner.unknown", "conf.d")
	app.MustFit("browser-unknown")

	// A folder that is named like one of the server's is not all of that folder.
	dir := nginxtest.Write(t, files{"www/server/nginx.conf": fmt.Sprintf(config, "/www/server/vhost")})
	press(app, "#clear")
	app.Pick("#pick-folder", filepath.Join(dir, "www"))
	app.Await(done + " #verdict > :not(.note)")
	shows(t, app, "#verdict .banner.unknown", "/www/server/vhost")
}

func configTextStaysText(t *testing.T, app *browsertest.App) {
	const markup = "<img src=x onerror=alert(1)>"
	config := strings.NewReplacer("perip", "<b>z", "nodelay;", "nodelay; # "+markup+strings.Repeat("w", 200)).Replace(example(t, "1-blog"))
	app.Pick("#pick-files", filepath.Join(nginxtest.Write(t, files{markup: gbk + config}), markup))
	app.Await(done + " #files:not([hidden])")
	shows(t, app, "#verdict", "zone <b>z")
	shows(t, app, ".meant", markup)
	app.MustFit("browser-markup")
	press(app, "#tab-fix")
	shows(t, app, ".download", markup, "This file is not UTF-8")
	press(app, "#tab-trace")
	if n := app.Count("img, .message *, .copy"); n > 0 {
		t.Errorf("the page has %d elements that it should not", n)
	}
}

func endlessWorkCanBeStopped(t *testing.T, app *browsertest.App) {
	press(app, "#clear")
	// This regex never finishes on a crawler's user agent.
	app.Paste(`server { server_name a.example; if ($http_user_agent ~ "^(.*.*)*.*(.+)+\1!$") { return 403; } }`)
	testprog.Await(t, "the button", func() bool { return app.Text("#stop") != "" })
	app.Click("#stop")
	shows(t, app, done+" #verdict .banner.unknown", "It was stopped")
	press(app, `#examples [value="busy"]`)
	shows(t, app, "#verdict .banner.error", "zone shop")
}

func longPasteIsKeptOutOfTheBox(t *testing.T, app *browsertest.App) {
	paste(app, strings.Repeat("# a comment\n", 30_000)+example(t, "1-blog"))
	shows(t, app, "#files:not([hidden])", "pasted.conf")
	shows(t, app, ".spot.error .place", "pasted.conf:30010")
}

func policyForbidsRequests(t *testing.T, app *browsertest.App) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	defer server.Close()
	shows(t, app, ".private", "makes no network request")
	outcomes := browsertest.Evaluate[[]string](app, fmt.Sprintf(`{
		const url = %q;
		const tryFetch = url => fetch(url, {mode: "no-cors"}).then(() => "sent", () => "refused");
		const code = "(" + tryFetch + ")(" + JSON.stringify(url) + ").then(postMessage)";
		const worker = new Worker(URL.createObjectURL(new Blob([code])));
		const image = Object.assign(new Image(), {src: url});
		Promise.all([tryFetch(url), new Promise(r => worker.onmessage = e => r(e.data)), image.decode().catch(() => "refused")]);
	}`, server.URL))
	if !slices.Equal(outcomes, []string{"refused", "refused", "refused"}) || connections.Load() > 0 {
		t.Errorf("the outcomes are %q, and the server saw a connection %d times", outcomes, connections.Load())
	}
}

// BenchmarkFirstResult gives the time from the start of loading until the example's findings are on the page.
func BenchmarkFirstResult(b *testing.B) {
	path := save(b)
	// In its first seconds, Chromium is busy with its own start.
	for name, wait := range map[string]time.Duration{"open-browser": 4 * time.Second, "starting-browser": 0} {
		b.Run(name, func(b *testing.B) {
			total := 0.0
			for b.Loop() {
				app := browsertest.Start(b) // a new browser has no compiled code in its cache
				time.Sleep(wait)
				app.OpenFile(path, "en")
				app.Await(done)
				total += browsertest.Evaluate[float64](app, `performance.getEntriesByName("result")[0].startTime`)
			}
			b.ReportMetric(total/float64(b.N), "ms-to-result")
		})
	}
}

func anotherServerGetsLinesToPaste(t *testing.T, app *browsertest.App) {
	const htaccess = "RewriteEngine On\nRewriteCond %{HTTP_USER_AGENT} spider [NC]\nRewriteRule .* - [F]\n"
	path := filepath.Join(t.TempDir(), ".htaccess")
	testprog.Must(t, os.WriteFile(path, []byte(htaccess), 0o644))
	drop(app, path)
	shows(t, app, "#verdict .banner.error", "Baiduspider gets 403")
	shows(t, app, ".spot.error", "above line 2")
	app.MustFit("browser-apache")

	paste(app, "example.com {\n\t@bots header User-Agent *bot*\n\tabort @bots\n\tfile_server\n}\n")
	shows(t, app, ".spot.error", "not vars {http.request.orig_uri.path} /robots.txt")
	if buttons := app.Count(".show-fix"); buttons > 0 {
		t.Errorf("the page offers %d patches", buttons)
	}
}
