//go:build linux

package cli_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// manyServers writes a config in which each server has a limit line, a
// document root, a bot rule and five locations of its own.
func manyServers(b *testing.B, n int) (dir string) {
	var text strings.Builder
	text.WriteString(`pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; scgi_temp_path tmp; uwsgi_temp_path tmp;
    server_names_hash_max_size 65536;
    server_names_hash_bucket_size 128;
    limit_req_zone $binary_remote_addr zone=perip:10m rate=5r/s;
`)
	for i := range n {
		fmt.Fprintf(&text, `    server {
        listen 127.0.0.3:18080;
        server_name site%[1]d.example.com www.site%[1]d.example.com;
        root html;
        limit_req zone=perip burst=10 nodelay;
        if ($http_user_agent ~* (scrapy|semrush)) { return 403; }
        location / { try_files $uri $uri/ /index.php?$args; }
        location = /robots.txt { allow all; }
        location /api/v%[1]d/ { proxy_pass http://127.0.0.1:9000; }
        location ~ \.php$ { proxy_pass http://127.0.0.1:9000; }
        location ~* \.(css|js|png)$ { expires 30d; }
    }
`, i)
	}
	return nginxtest.Write(
		b,
		map[string]string{"nginx.conf": text.String() + "}\n", "html/robots.txt": "User-agent: *\n", "html/index.html": ""},
	)
}

// manyLines writes a config with one server that repeats a line, with its number in place of %[1]d.
func manyLines(b *testing.B, line string, n int) (path string) {
	var text strings.Builder
	text.WriteString(`events {}
http {
    limit_req_zone $binary_remote_addr zone=perip:10m rate=5r/s;
    server {
        server_name example.com;
        root absent;
        limit_req zone=perip burst=5;
`)
	for i := range n {
		fmt.Fprintf(&text, line+"\n", i)
	}
	return filepath.Join(nginxtest.Write(b, map[string]string{"nginx.conf": text.String() + "}}\n"}), "nginx.conf")
}

type cost struct{ seconds, cpuSeconds, megabytes []float64 }

func (c *cost) measure(b *testing.B, wantExit int, program string, args ...string) {
	cmd, start := exec.Command(program, args...), time.Now()
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != wantExit {
		b.Fatalf("%v: %s", cmd, output)
	}
	c.seconds = append(c.seconds, time.Since(start).Seconds())
	c.cpuSeconds = append(c.cpuSeconds, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	c.megabytes = append(c.megabytes, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkCheck runs the built program and "nginx -t" in turn, and reports medians.
func BenchmarkCheck(b *testing.B) {
	nginx, program := testprog.Find(b, "nginx"), testprog.Build(b)
	small, large := manyServers(b, 1000), manyServers(b, 10_000)
	var peer, thousand, tenThousand cost
	for b.Loop() {
		peer.measure(b, 0, nginx, "-t", "-p", small, "-c", "nginx.conf", "-e", "stderr")
		thousand.measure(b, 1, program, "check", filepath.Join(small, "nginx.conf"))
		tenThousand.measure(b, 1, program, "check", filepath.Join(large, "nginx.conf"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(peer.seconds), "nginx-t-ms")
	b.ReportMetric(1000*median(thousand.seconds), "1k-ms")
	b.ReportMetric(median(thousand.megabytes), "1k-MiB")
	b.ReportMetric(median(thousand.seconds)/median(peer.seconds), "1k/nginx-t")
	b.ReportMetric(median(tenThousand.seconds)/median(thousand.seconds), "10k/1k-time")
	b.ReportMetric(median(tenThousand.megabytes)/median(thousand.megabytes), "10k/1k-memory")
}

// BenchmarkCheckGrowth reports what four times as many lines cost, as a ratio.
func BenchmarkCheckGrowth(b *testing.B) {
	program := testprog.Build(b)
	for _, c := range []struct {
		name, line string
		count      int
	}{
		{"regex-prefixes", "location ~ ^/p%[1]d/(.*)$ { return 200; }", 500},
		{"regex-suffixes", `location ~* /(old|new)/(?!x).+-%[1]d\.(html|php)$ { return 200; }`, 500},
		{"file-tests", "if (-f $document_root/f%[1]d) { set $a%[1]d 1; }", 100},
	} {
		b.Run(c.name, func(b *testing.B) {
			small, large := manyLines(b, c.line, c.count), manyLines(b, c.line, 4*c.count)
			var once, fourfold cost
			for b.Loop() {
				once.measure(b, 1, program, "check", small)
				fourfold.measure(b, 1, program, "check", large)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(fourfold.cpuSeconds)/median(once.cpuSeconds), "4x/1x-cpu")
			b.ReportMetric(median(fourfold.megabytes)/median(once.megabytes), "4x/1x-memory")
		})
	}
}

// BenchmarkFix reports what fix costs beside check, on a site with 4,000 redirects.
func BenchmarkFix(b *testing.B) {
	program := testprog.Build(b)
	path := manyLines(b, "rewrite ^/old/section-%[1]d/page.htm(.*)$ http://archive.example/%[1]d$1 permanent;", 4000)
	var check, fix cost
	for b.Loop() {
		check.measure(b, 1, program, "check", path)
		fix.measure(b, 0, program, "fix", path)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(fix.seconds), "fix-ms")
	b.ReportMetric(median(fix.megabytes), "fix-MiB")
	b.ReportMetric(median(fix.seconds)/median(check.seconds), "fix/check-time")
	b.ReportMetric(median(fix.cpuSeconds)/median(check.cpuSeconds), "fix/check-cpu")
}
