package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// siteLogs writes the logs of a shop whose robots.txt failed for 11 hours, and of a blog that is well.
func siteLogs(t *testing.T) (folder string) {
	folder, start := t.TempDir(), time.Now().Add(-4*24*time.Hour)
	fetch := func(hours time.Duration, status int) string {
		return logLine("66.249.66.1", start.Add(hours*time.Hour), "/robots.txt", status, "Googlebot") + "\n"
	}
	for name, text := range map[string]string{
		"shop.access.log.2.gz": gzipped(fetch(0, 200)),
		"shop.access.log.1":    fetch(48, 500),
		"shop.access.log":      fetch(59, 200),
		"blog.access.log":      fetch(47, 200) + fetch(49, 200),
		"shop.error.log": start.Format("2006/01/02 15:04:05") + ` [error] 7#7: *1 limiting requests, excess: 1.0 by zone "z", ` +
			`client: 66.249.66.1, server: _, request: "GET /a HTTP/1.1", host: "www.shop.example"` + "\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func sitesIn(o outcome) string {
	return fmt.Sprint(decode[struct {
		Sites []struct {
			Site  string
			Rules []string
		}
	}](o).Sites)
}

const shopAndBlog = "[{shop.access.log [crawler-refused robots-blocked]} {blog.access.log []}]"

func TestLogsJudgeEachLogOfAFolderAlone(t *testing.T) {
	folder := siteLogs(t)
	runLogs(t, "", folder).expect(1, "1 of 2 sites has a fault. shop.access.log:", "blog.access.log  no fault", "11 hours")
	runLogs(t, "", folder, "--format", "html").expect(1, `id="sites"`)
	if got := sitesIn(runLogs(t, "", folder, "--format", "json").expect(1)); got != shopAndBlog {
		t.Errorf("the sites are %s", got)
	}
}

func TestLogsAreFoundFromTheConfig(t *testing.T) {
	config := writeFile(t, "nginx.conf", strings.ReplaceAll(`events {} http { access_log off;
		server { access_log DIR/shop.access.log; error_log DIR/shop.error.log; }
		server { access_log DIR/blog.access.log; access_log syslog:server=127.0.0.1; } }`, "DIR", siteLogs(t)))
	o := runLogs(t, "", "--log-format-from", config, "--format", "json").expect(1, "were not read: syslog:", "shop.access.log.2.gz")
	if got := sitesIn(o); got != shopAndBlog {
		t.Errorf("the sites are %s", got)
	}
	runLogs(t, "", "--log-format-from", writeFile(t, "nginx.conf", "http { access_log off; }")).expect(2, "names no log that exists")
}

func TestLogsSinceKeepsTheUsualRate(t *testing.T) {
	var log strings.Builder
	now := time.Now()
	for hour := range 28 * 24 {
		at := now.Add(-time.Duration(hour) * time.Hour)
		log.WriteString(logLine("192.0.2.1", at, "/", 200, "Mozilla/5.0") + "\n")
		switch days := hour / 24; {
		case days == 15 || days == 16:
			log.WriteString(logLine("66.249.66.1", at, "/old", 500, "Googlebot") + "\n")
		case days >= 6:
			log.WriteString(logLine("66.249.66.1", at, "/", 200, "Googlebot") + "\n")
		}
	}
	o := runLogs(t, log.String(), "--since", "119h30m").expect(1, "The crawl of Googlebot stopped", "Found 120 requests")
	if strings.Contains(o.stdout, "crawler-errors") {
		t.Errorf("failures from before --since were reported:\n%s", o.stdout)
	}
}

func TestASiteMayHaveTheWordErrorInItsName(t *testing.T) {
	folder := siteLogs(t)
	if err := os.Rename(filepath.Join(folder, "blog.access.log"), filepath.Join(folder, "error-codes.com.log")); err != nil {
		t.Fatal(err)
	}
	if got := sitesIn(run(t, "logs", folder, "--format", "json")); !strings.Contains(got, "{error-codes.com.log []}") {
		t.Errorf("got %s", got)
	}
}
