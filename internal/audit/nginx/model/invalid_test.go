package model_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// withZones puts lines on line 5 of a whole config. It has no server unless they do.
// The name of its log shows that it is not for Tengine.
func withZones(t *testing.T, lines string) string {
	return nginxtest.Write(t, map[string]string{"nginx.conf": `pid pid; events {} error_log openresty.log;
http { access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; scgi_temp_path t; uwsgi_temp_path t;
limit_req_zone $binary_remote_addr zone=req:32k rate=1r/s;
limit_conn_zone $binary_remote_addr zone=conn:32k;
` + lines + "\n}\n"})
}

func TestInvalidAgreesWithNginx(t *testing.T) {
	// "nginx -t" binds each listener, and a socket in its own folder is always free.
	server := func(lines string) string { return "server { listen unix:socket; " + lines + " }" }
	for accepted, table := range map[bool][]string{
		true: {
			"limit_req zone=req;",
			"limit_req nodelay burst=5 zone=req;",
			"limit_req zone=req burst=5 delay=9;",
			"limit_req zone=req nodelay;",
			`limit_req "zone=req" 'burst=1';`,
			"limit_req zone=z; limit_req zone=req; limit_req_zone $uri zone=z:1M rate=30r/m;",
			"limit_req_zone a$host$uri zone=z:32768 rate=5;",
			`limit_req_zone "$host $uri" rate=1r/s zone=z:64K;`,
			"limit_conn conn 65535;",
			"limit_req_status 400; limit_conn_status 599;",
			"limit_req_dry_run ON; limit_conn_dry_run off;",
			"limit_req_log_level warn; limit_conn_log_level info;",
			"proxy_cache_path cache keys_zone=z:1m;",
			"limit_req zone=req; limit_req_status 429; limit_req_dry_run on;" +
				server("limit_req zone=req; limit_req_status 429; limit_req_dry_run off; "+
					"location / { limit_req zone=req; limit_req_status 444; }"),
		},
		false: {
			"limit_req off;",
			"limit_req;",
			"limit_req req;",
			"limit_req burst=5;",
			"limit_req zone=z;",
			"limit_req zone=REQ;",
			"limit_req zone=conn;",
			"limit_req zone=req:32k;",
			"limit_req zone=req burst=0;",
			"limit_req zone=req burst=-1;",
			"limit_req zone=req burst=1.5;",
			"limit_req zone=req burst = 5;",
			"limit_req zone=req burst=5 delay=0;",
			"limit_req zone=req burst=5 no_delay;",
			"limit_req zone=req burst=5 delay=2 nodelay;",
			"limit_req zone=req rate=1r/s;",
			"limit_req zone=req; limit_req zone=req burst=1;",
			"limit_req zone=req {}",
			"limit_req_zone $uri zone=z:1m;",
			"limit_req_zone $uri zone=z rate=1r/s;",
			"limit_req_zone $uri zone=z:31k rate=1r/s;",
			"limit_req_zone $uri zone=z:1mb rate=1r/s;",
			"limit_req_zone $uri zone=z:+1m rate=1r/s;",
			"limit_req_zone $uri zone=z:1m rate=0r/s;",
			"limit_req_zone $uri zone=z:1m rate=0.5r/s;",
			"limit_req_zone $uri zone=z:1m rate=10r/h;",
			"limit_req_zone $uri zone=z:1m rate=1r/s burst=5;",
			"limit_req_zone $uri zone=z:1m rate=1r/s rate=2r/s;",
			"limit_req_zone $host $uri zone=z:1m rate=1r/s;",
			"limit_req_zone zone=z:1m rate=1r/s;",
			"limit_req_zone zone=z:1m $uri rate=1r/s;",
			"limit_req_zone $uri zone=req:32k rate=1r/s;",
			"limit_req_zone $uri zone=conn:32k rate=1r/s;",
			"limit_req_zone $uri zone=z:1m rate=1r/s; proxy_cache_path cache keys_zone=z:1m;",
			"limit_conn_zone $uri zone=z:1m; ssl_session_cache shared:z:1m;",
			"limit_conn_zone $uri zone=z:1m rate=1r/s;",
			"limit_conn off;",
			"limit_conn conn;",
			"limit_conn conn 0;",
			"limit_conn conn 65536;",
			"limit_conn zone=conn 1;",
			"limit_conn req 1;",
			"limit_conn conn 1; limit_conn conn 2;",
			"limit_req_status 399;",
			"limit_req_status 600;",
			"limit_req_status +429;",
			"limit_req_status 429 503;",
			"limit_conn_status 429; limit_conn_status 429;",
			"limit_req_dry_run yes;",
			"limit_req_dry_run on off;",
			"limit_req_dry_run on; limit_req_dry_run on;",
			"limit_req_log_level debug;",
			"limit_conn_log_level warn; limit_conn_log_level warn;",
			server("limit_req_zone $uri zone=z:1m rate=1r/s;"),
			server("if ($args) { limit_req zone=req; }"),
			server("location / { if ($args) { limit_req_status 429; } }"),
			server("location / { limit_except GET { limit_conn conn 1; } }"),
			"} limit_req zone=req; events {",
		},
	} {
		for _, lines := range table {
			t.Run("", func(t *testing.T) {
				dir := withZones(t, lines)
				invalid := nginxtest.Compile(t, dir).Invalid
				switch {
				case accepted && len(invalid) > 0:
					t.Errorf("%s\nnginx accepts it, and the model says: %s", lines, invalid[0].Reason)
				case !accepted && (len(invalid) != 1 || invalid[0].At.Locate().Line != 5 ||
					!strings.HasPrefix(model.DirectiveAt(invalid[0].At).Name(), "limit_")):
					t.Errorf("%s\nnginx refuses it, and the model has %v", lines, invalid)
				}
				// Under -short the test ends here, with the model compared only with the table.
				cmd := exec.Command(testprog.Find(t, "nginx"), "-t", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
				cmd.Dir = dir
				output, err := cmd.CombinedOutput()
				if (err == nil) != accepted {
					t.Fatalf("%s\nthe table is wrong, since nginx says: %s", lines, output)
				}
			})
		}
	}
}

func TestTemplatesAreNotInvalid(t *testing.T) {
	for _, lines := range []string{
		"limit_req zone={{ zone }} burst=${BURST} {{ mode }};",
		"limit_req zone=req burst=5 {% if quick %} nodelay {% else %} delay=2 {% endif %};",
		"limit_req_zone {{ key }} zone=z:<%= size %> rate=@RATE@r/s;",
		"limit_req_status {{ status }}; limit_req_dry_run ${DRY}; limit_req_log_level %level%;",
		"{% if test %} limit_req_dry_run on; {% else %} limit_req_dry_run off; {% endif %}",
		"include missing.conf; limit_req zone=elsewhere;",
	} {
		for _, problem := range nginxtest.Compile(t, withZones(t, lines)).Invalid {
			t.Errorf("%s\nis refused: %s", lines, problem.Reason)
		}
	}
}
