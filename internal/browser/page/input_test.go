package page_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/crawlbrake/crawlbrake/internal/testutil/browsertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

const (
	zoneLine = "limit_req_zone $binary_remote_addr zone=perip:1m rate=1r/s;\n"
	openSite = "server { server_name open.example; location / { proxy_pass http://127.0.0.1:8080; } }\n"

	panelMain = "events {}\nhttp {\n" + zoneLine + "include /www/server/panel/vhost/nginx/*.conf;\n}\n"
	panelSite = "server {\nserver_name shop.example;\nroot /www/wwwroot/shop.example;\nlimit_req zone=perip burst=3 nodelay;\n" +
		"include /www/server/panel/vhost/rewrite/shop.conf;\n}\n"
)

// add drops one more file, and waits until the list has so many.
func add(app *browsertest.App, path string, listed int) {
	app.Drop(path)
	app.Await(fmt.Sprintf("%s #file-list .file:nth-child(%d)", done, listed))
}

func remove(app *browsertest.App, path string) {
	press(app, fmt.Sprintf(`.remove[aria-label="Remove %s"]`, path))
}

func dumpStaysWholeBesideAnotherFile(t *testing.T, app *browsertest.App) {
	dump := "# configuration file /etc/nginx/nginx.conf:\n" + mainFile
	for _, name := range []string{"a", "b", "c"} {
		dump += "\n# configuration file /etc/nginx/sites/" + name + ".conf:\n" + site(name+".example")
	}
	dir := nginxtest.Write(t, files{"saved/nginx.txt": dump, "saved/open.conf": openSite})
	drop(app, filepath.Join(dir, "saved/nginx.txt"))
	add(app, filepath.Join(dir, "saved/open.conf"), 2)
	shows(t, app, "#verdict .banner.error", "3 errors")
	shows(t, app, ".entry.unknown", "Not checked: open.conf.")

	drop(app, filepath.Join(dir, "saved"))
	shows(t, app, "#verdict .banner.unknown", `saved/nginx.txt was not checked, because it is the output of "nginx -T"`)
}

func filesOfOneNameAreBothKept(t *testing.T, app *browsertest.App) {
	dir := nginxtest.Write(t, files{
		"nginx.conf": panelMain, "nginx/shop.conf": panelSite, "rewrite/shop.conf": "location / { proxy_pass http://127.0.0.1:8080; }\n",
	})
	drop(app, filepath.Join(dir, "nginx.conf"), filepath.Join(dir, "nginx/shop.conf"))
	shows(t, app, ".entry.unknown", "/www/server/panel/vhost/rewrite/shop.conf was not found")
	add(app, filepath.Join(dir, "rewrite/shop.conf"), 3)
	shows(t, app, "#files", "Both were kept", "(2)/shop.conf")
	shows(t, app, "#verdict .banner.error", "shop.conf:4")
	shows(t, app, "#result-check", "(2)/shop.conf was read in place of /www/server/panel/vhost/rewrite/shop.conf")

	remove(app, "(2)/shop.conf")
	shows(t, app, ".entry.unknown", "/www/server/panel/vhost/rewrite/shop.conf was not found")
}

func noInputIsLeftOutInSilence(t *testing.T, app *browsertest.App) {
	dir := nginxtest.Write(t, files{
		"etc/nginx.conf": "events {}\nhttp {\n" + openSite + "}\n", "etc/bots.conf": "if ($http_user_agent ~ bot) { return 403; }\n",
	})
	drop(app, filepath.Join(dir, "etc/nginx.conf"), filepath.Join(dir, "etc/bots.conf"))
	shows(t, app, "#verdict .banner.unknown", "bots.conf was not checked")
	remove(app, "bots.conf")
	shows(t, app, "#verdict .banner.clean", "No error was found")

	drop(app, filepath.Join(dir, "etc"))
	shows(t, app, "#result-check", "Not read as config: etc/bots.conf.")

	paste(app, zoneLine+site("a.example"))
	add(app, filepath.Join(dir, "etc/nginx.conf"), 2)
	shows(t, app, "#verdict .banner.error", "pasted.conf:4")
}

func absentFolderIsUnknown(t *testing.T, app *browsertest.App) {
	paste(app, "events {}\nhttp {\ninclude /etc/nginx/conf.d/*.conf;\nserver { server_name a.example; root /srv/a; }\n}\n")
	shows(t, app, "#verdict .banner.unknown", "/etc/nginx/conf.d/*.conf", "pasted.conf:3")
}

func pictureClaimsNo404ForAnUnseenFile(t *testing.T, app *browsertest.App) {
	paste(app, zoneLine+"server { server_name a.example; root /srv/a; limit_req zone=perip burst=3 nodelay; }\n")
	press(app, ".show-fix")
	shows(t, app, "#result-fix .turn", "/robots.txt 200 if the file exists /sitemap.xml 200 if the file exists")
}

func eachExceptionNamesItsOwnZone(t *testing.T, app *browsertest.App) {
	paste(app, strings.Replace(site("a.example"), "limit_req zone=perip", "limit_conn all 50;\nlimit_conn each 5;\nlimit_req zone=one", 1))
	spots := browsertest.Evaluate[[]string](app, `Array.from(document.querySelectorAll("#result-check .spot.error"),
		spot => spot.querySelector(".meant").textContent + spot.querySelector(".entry.error").textContent)`)
	if len(spots) != 3 {
		t.Fatalf("the errors are %q", spots)
	}
	for _, spot := range spots {
		_, directive, _ := strings.Cut(spot, "limit_")
		zone := strings.TrimPrefix(strings.Fields(directive)[1], "zone=")
		if !strings.Contains(spot, "does not apply if zone "+zone+" has") || strings.Count(spot, "does not apply") != 1 {
			t.Errorf("the error for zone %s is %q", zone, spot)
		}
	}
}

func notesWrapOnAPhone(t *testing.T, app *browsertest.App) {
	text := strings.Replace(panelSite, "include", "include enable-php-82.conf;\ninclude", 1)
	dir := nginxtest.Write(t, files{"nginx.conf": panelMain, "shop.conf": text, "b/shop.conf": "# empty\n"})
	drop(app, filepath.Join(dir, "nginx.conf"), filepath.Join(dir, "shop.conf"))
	for _, name := range []string{"browser-notes-zh", "browser-same-name-zh"} {
		press(app, "#tab-fix")
		shows(t, app, "#result-fix", "enable-php-82.conf")
		tooWide := app.Evaluate(`Array.from(document.querySelectorAll("#result-fix :is(.remark, .remark *, .notices, .entry)"))
			.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent).join("\n")`, 390)
		if tooWide != "" {
			t.Errorf("these do not wrap: %s", tooWide)
		}
		app.MustFit(name)
		if app.Count("#file-list .file") == 2 {
			add(app, filepath.Join(dir, "b/shop.conf"), 3)
		}
	}
}

func serverOutsideHTTPIsNamed(t *testing.T, app *browsertest.App) {
	// In the second, another site would give an all-clear.
	for _, inside := range []string{"\n", openSite} {
		paste(app, "events {}\nhttp {\n"+zoneLine+inside+"}\n"+site("a.example"))
		shows(t, app, "#verdict .banner.unknown", "stands outside the http block", "pasted.conf:6", "1 unknown")
	}
}

func pasteShowsItsFaultyLine(t *testing.T, app *browsertest.App) {
	filler := strings.Repeat("# a comment\n", 200)
	paste(app, filler+zoneLine+site("a.example")+filler)
	shows(t, app, "#verdict .banner.error", "pasted.conf:204")
	if !browsertest.Evaluate[bool](app, `{
		const box = byId("text"), below = document.querySelector(".mark.error").offsetTop - box.scrollTop;
		below >= 0 && below < box.clientHeight }`) {
		t.Error("the faulty line is out of view")
	}
}

func downloadsHaveNamesOfTheirOwn(t *testing.T, app *browsertest.App) {
	dir := nginxtest.Write(t, files{
		"etc/nginx.conf":  strings.Replace(mainFile, "sites/*.conf", "*/site.conf", 1),
		"etc/a/site.conf": site("a.example"), "etc/b/site.conf": site("b.example"),
	})
	drop(app, filepath.Join(dir, "etc"))
	press(app, "#tab-fix")
	paths := strings.Split(app.Text(".download code"), "\n")
	saved := 0
	for i, path := range paths {
		if folder := filepath.Base(filepath.Dir(path)); folder != "etc" {
			saved++
			got := app.Download(fmt.Sprintf(".download:nth-of-type(%d) .save", i+1), "etc_"+folder+"_site.conf")
			if !strings.Contains(got, folder+".example") {
				t.Errorf("the download of %s is %q", path, got)
			}
		}
	}
	if saved != 2 {
		t.Errorf("the patched files are %q", paths)
	}
}

func changedFileIsNamed(t *testing.T, app *browsertest.App) {
	dir := nginxtest.Write(t, files{"a.conf": zoneLine + site("a.example"), "open.conf": openSite})
	drop(app, filepath.Join(dir, "a.conf"))
	testprog.Must(t, os.WriteFile(filepath.Join(dir, "a.conf"), []byte(zoneLine+site("longer.example")), 0o644))
	add(app, filepath.Join(dir, "open.conf"), 2)
	shows(t, app, "#verdict .error .message", "a.conf, which may have changed on the disk")
}

func exampleCanBeUndone(t *testing.T, app *browsertest.App) {
	paste(app, openSite)
	press(app, `#examples [value="busy"]`)
	press(app, `#examples [value="bots"]`)
	press(app, "#undo")
	if got := browsertest.Evaluate[string](app, `byId("text").value`); got != openSite {
		t.Errorf("the box holds %q", got)
	}
	shows(t, app, "#verdict", "open.example")
}

func stoppedWorkCanRunAgain(t *testing.T, app *browsertest.App) {
	// Both clicks come before the worker can answer.
	browsertest.Evaluate[bool](app, `document.querySelector('#examples [value="busy"]').click(); byId("stop").click(); true`)
	shows(t, app, "#verdict .banner.unknown", "It was stopped")
	press(app, ".again")
	shows(t, app, "#verdict .banner.error", "zone shop")
}

func traceTakesAURL(t *testing.T, app *browsertest.App) {
	press(app, "#tab-trace")
	app.Click("#host")
	app.Type("https://blog.example.com/feed?a=1#top" + kb.Enter)
	app.Await(done)
	shows(t, app, "#result-trace h2", "GET /feed?a=1 on blog.example.com")
}

func lineNumbersCanBeRead(t *testing.T, app *browsertest.App) {
	// This is WCAG's contrast ratio, of the colours as they are painted on each other.
	ratios := browsertest.Evaluate[[]float64](app, `["#numbers", ".line:not(.meant) span"].map(selector => {
		const element = document.querySelector(selector), style = getComputedStyle(element);
		const pen = new OffscreenCanvas(1, 1).getContext("2d");
		const paint = (colour, opacity) => {
			Object.assign(pen, {fillStyle: colour, globalAlpha: opacity}).fillRect(0, 0, 1, 1);
			const [r, g, b] = Array.from(pen.getImageData(0, 0, 1, 1).data, v => ((v / 255 + 0.055) / 1.055) ** 2.4);
			return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
		};
		const ground = paint(getComputedStyle(element.closest(".card, .source")).backgroundColor, 1);
		const ink = paint(style.color, style.opacity);
		return Math.max(ground / ink, ink / ground);
	})`)
	for _, ratio := range ratios {
		if ratio < 4.5 {
			t.Errorf("the contrast is %.1f:1", ratio)
		}
	}
}
