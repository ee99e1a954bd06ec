package nginxtest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

const (
	// backendAddress is the one backend that a staged config may name.
	backendAddress = "127.0.0.1:9000"

	moduleFolder = "/usr/lib/nginx/modules/"

	httpSettings = `
log_format harness escape=none '$http_x_harness_id|$limit_req_status|$limit_conn_status';
access_log .run/access.log harness;
client_body_temp_path .run/body; proxy_temp_path .run/proxy; fastcgi_temp_path .run/fastcgi;
scgi_temp_path .run/scgi; uwsgi_temp_path .run/uwsgi;
lingering_timeout 60s; lingering_time 60s; absolute_redirect off;
`
)

// A Site is a copy of a configuration that is safe to run. It listens on a
// loopback port, proxies only to a stub, and has every rate set to 1r/m so
// that no zone drains during a measurement.
type Site struct {
	tb      testing.TB
	binary  string
	dir     string
	address string
	backend string
	asIs    bool // the limits keep their rates and bursts
}

// Stage prepares the nginx.conf of a folder, which it leaves unchanged.
func Stage(tb testing.TB, dir string) *Site {
	tb.Helper()
	return stage(tb, dir, false, "")
}

// StageAsIs is Stage with the limits as they are written. A backend address, if given, replaces the stub's.
func StageAsIs(tb testing.TB, dir, backend string) *Site {
	tb.Helper()
	return stage(tb, dir, true, backend)
}

// Address returns where the site listens once it is started.
func (s *Site) Address() string { return s.address }

func stage(tb testing.TB, dir string, asIs bool, backend string) *Site {
	tb.Helper()
	s := &Site{tb: tb, binary: testprog.Find(tb, "nginx"), dir: tb.TempDir(), asIs: asIs}
	stub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, r.RequestURI)
	}))
	s.backend = stub.Listener.Addr().String()
	tb.Cleanup(stub.Close)
	// While the stub holds its port number, no other Site can be given it.
	s.address = strings.Replace(s.backend, "127.0.0.1", "127.0.0.3", 1)
	s.backend = cmp.Or(backend, s.backend)
	testprog.Must(tb, os.CopyFS(s.dir, os.DirFS(dir)))
	testprog.Must(tb, os.Mkdir(filepath.Join(s.dir, ".run"), 0o755))
	s.Restage(dir)
	return s
}

// Restage replaces the site's configuration with that of a folder.
func (s *Site) Restage(dir string) {
	s.tb.Helper()
	source, err := conf.Load(filepath.Join(dir, "nginx.conf"), conf.Options{})
	testprog.Must(s.tb, err)
	for i, file := range source.Files {
		text := s.render(file.Directives, "")
		if i == 0 && conf.Holds(conf.Walk(file.Directives), "more_set_headers", "more_clear_headers") {
			text = s.loadModule("ngx_http_headers_more_filter_module.so") + text
		}
		if i == 0 && conf.Holds(conf.Walk(file.Directives), "set_by_lua") {
			text = s.loadModule("ndk_http_module.so") + s.loadModule("ngx_http_lua_module.so") + text
		}
		name, err := filepath.Rel(dir, file.Path)
		testprog.Must(s.tb, err)
		testprog.Must(s.tb, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
	}
}

// loadModule returns the line that loads one of Debian's modules.
func (s *Site) loadModule(name string) string {
	s.tb.Helper()
	_, err := os.Stat(moduleFolder + name)
	if err != nil {
		testprog.Missing(s.tb, "nginx's module "+name)
	}
	return "load_module " + moduleFolder + name + ";\n"
}

var (
	// dropped are the settings that the harness has its own versions of.
	dropped = []string{"access_log", "error_log", "pid", "user", "daemon", "master_process", "worker_processes", "worker_connections"}
	// largeNumber is a burst or a connection count of 100 or more, which would be slow to fill.
	largeNumber = regexp.MustCompile(`(burst=| )[1-9]\d{2,}( |$)`)
	// refused could make nginx reach beyond the test's own servers.
	refused = []string{"resolver", "fastcgi_pass", "uwsgi_pass", "scgi_pass", "grpc_pass", "memcached_pass", "stream",
		"mail", "load_module"}
)

func (s *Site) render(block []*conf.Directive, parent string) string {
	var out strings.Builder
	for _, d := range block {
		name, text := d.Name(), d.String()
		switch {
		case parent == "map" || parent == "geo":
		case slices.Contains(dropped, name), name == "listen" && d.Arg(0) == "[::]:80":
			continue
		case slices.Contains(refused, name), name == "listen" && d.Arg(0) != "80",
			name == "server" && !d.HasBlock && d.Arg(0) != backendAddress,
			name == "proxy_pass" && strings.ContainsAny(d.Arg(0), ".$") && !strings.HasPrefix(d.Arg(0), "http://"+backendAddress):
			s.tb.Fatalf("%s: the harness does not run %s", d.Place(), text)
		case name == "listen":
			text = s.listens(text)
		case s.asIs && strings.HasPrefix(name, "limit_"):
		case name == "limit_req_zone":
			for _, arg := range d.Args {
				if strings.HasPrefix(arg.Text, "rate=") {
					text = strings.Replace(text, arg.Text, "rate=1r/m", 1)
				}
			}
		case name == "limit_req" || name == "limit_conn":
			text = largeNumber.ReplaceAllString(text, "${1}30${2}")
		default:
			text = strings.Replace(text, backendAddress, s.backend, 1)
		}
		if !d.HasBlock {
			fmt.Fprintf(&out, "%s;\n", text)
			continue
		}
		prologue := ""
		if name == "http" {
			prologue = httpSettings
		} else if name == "server" && !conf.Holds(conf.Expand(d.Block), "listen") {
			prologue = s.listens("listen 80") + ";\n"
		}
		fmt.Fprintf(&out, "%s {\n%s%s}\n", text, prologue, s.render(d.Block, name))
	}
	return out.String()
}

// listens turns a listen on port 80 into one for HTTP/1.1 and one for HTTP/2.
func (s *Site) listens(text string) string {
	return strings.Replace(text, "80", s.address, 1) + ";\n" + strings.Replace(text, "80", s.http2Address()+" http2", 1)
}

// Measure returns a request's answer from a new nginx, then its answer once
// the zones are full. It reports false if they cannot be filled.
func (s *Site) Measure(r Request) (idle, saturated Reply, filled bool) {
	s.tb.Helper()
	p := s.Start()
	defer p.Stop()
	idle = p.Get(r)
	filled = p.Saturate(r)
	return idle, p.Get(r), filled
}
