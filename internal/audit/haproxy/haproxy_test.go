package haproxy

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/simtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

var rig = simtest.Rig{Server: Server, Main: []string{"haproxy.cfg"}, Start: func(t *testing.T, dir, address string) {
	cmd := exec.Command(testprog.Find(t, "haproxy"), "-db", "-f", filepath.Join(dir, "haproxy.cfg"))
	cmd.Dir = dir
	testprog.Start(t, cmd).AwaitPort(address)
}}

const (
	table = "stick-table type ipv6 size 1k expire 1m store http_req_rate(1m),conn_rate(1m),gpc0\n"
	track = table + "http-request track-sc0 src\n"
	over  = "{ sc_http_req_rate(0) gt 5 }"
	limit = "http-request deny deny_status 429 if " + over
	isBot = "{ hdr_sub(user-agent) -i bot }"

	limited, blocked = "robots-limited", "crawler-blocked robots-blocked"
)

func config(frontend, backend string) string {
	return "global\nnbthread 1\ndefaults\nmode http\ntimeout connect 9s\ntimeout client 30s\ntimeout server 30s\ntimeout tarpit 1ms\n" +
		"frontend site\nbind @LISTEN@\n" + frontend + "\ndefault_backend app\nbackend app\n" + backend + "\nserver app @ORIGIN@\n"
}

func site(name, want, frontend string) simtest.Case {
	return simtest.Case{Name: name, Want: want, Files: simtest.Files{
		"haproxy.cfg": config(frontend, ""),
		"bots.lst":    "# bots\r\n  GPTBot\r\n\r\nSpider\r\n",
		"closed.txt":  "User-agent: *\nDisallow: /\n",
		"rates.map":   "/api/ 2\n/ 5\n",
		"429.http":    "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 5\r\nContent-Length: 0\r\n\r\n",
	}}
}

func TestCasesOnHAProxy(t *testing.T) {
	rig.RunCases(t, []simtest.Case{
		site("the usual recipe", limited, track+limit),
		site("no status", "refusal-status "+limited, track+"http-request deny if "+over),
		site("tarpit", limited, track+"http-request tarpit if "+over),
		site("headers without a body", limited, track+"http-request deny deny_status 429 hdr Retry-After 10 if "+over),
		site("an error file with another status", limited, track+"errorfile 403 429.http\nhttp-request deny if "+over),
		site("spared by the deny", "", track+limit+" !{ path /robots.txt }"),
		site("headers after the response", "", track+limit+" !{ path /robots.txt }\n"+
			"http-after-response set-header Retry-After 10 if { status 429 }"),
		site("spared in the last branch only", limited, track+limit+" or { src 127.0.0.99 } !{ path /robots.txt }"),
		site("unless", limited, track+"http-request deny deny_status 429 unless { sc0_http_req_rate le 5 } || { src 10.0.0.0/8 }"),
		site("spared by allow", "", track+"http-request allow if { path /robots.txt }\n"+limit),
		site("not tracked", "", table+"http-request track-sc0 src unless { path /robots.txt }\n"+limit),
		site("not tracked but looked up", limited, table+"http-request track-sc0 src unless { path /robots.txt }\n"+
			"http-request deny deny_status 429 if { src_http_req_rate gt 5 }"),
		site("compared only for robots.txt", limited, track+limit+" { path /robots.txt }"),
		site("not stored", "", "stick-table type ipv6 size 1k store conn_rate(10s)\nhttp-request track-sc0 src\n"+limit),
		site("a key for each path", "", "stick-table type binary len 20 size 1k store http_req_rate(1m)\n"+
			"http-request track-sc0 base32+src\n"+limit),
		site("only a header is set", "", track+"http-request set-header X-Busy 1 if "+over),
		site("through a header", limited, track+"http-request set-header X-Busy 1 if "+over+
			"\nhttp-request deny deny_status 429 if { hdr(x-busy) -m found }"),
		site("through variables and a map", limited, track+"http-request set-var(req.most) path,map_beg(rates.map,20)\n"+
			"http-request set-var(req.rate) src,table_http_req_rate()\nacl abuse var(req.most),sub(req.rate) lt 0\n"+
			"http-request deny deny_status 429 if abuse"),
		site("a flag", limited+" unknown", track+"http-request deny deny_status 429 if { sc0_get_gpc0 gt 0 } { path /never }\n"+
			"http-request deny deny_status 429 if { sc0_http_err_rate gt 9 }\n"+limit+" { sc0_inc_gpc0 gt 0 }"),
		site("a list that ignores case", blocked, "acl bot hdr_sub(user-agent) -i -f bots.lst\nhttp-request deny if bot"),
		site("a list that minds case", "", "acl bot hdr_sub(user-agent) -f bots.lst\nhttp-request deny if bot"),
		site("a comma cuts the user agent", "", `http-request deny if { hdr_sub(user-agent) "KHTML, like" }`),
		site("a backend without servers", "crawler-blocked robots-blocked", "use_backend none if { hdr_reg(user-agent) bingbot }\n"+
			"default_backend app\nbackend none\nfrontend unused\ndisabled"),
		site("a block page for bots", "crawler-blocked", "http-request set-path /blocked if "+isBot),
		site("an empty page for bots", "crawler-blocked", "http-request return status 200 if "+isBot),
		site("robots.txt from a file", "robots-disallows",
			"http-request return content-type text/plain file closed.txt if { path /robots.txt }"),
		site("a disabled server", blocked, "use_backend off if { hdr_reg(user-agent) bingbot }\n"+
			"default_backend app\nbackend off\nserver a @ORIGIN@ disabled\nfrontend unused\ndisabled"),
		site("a ban on the limit's line", "refusal-status "+limited, track+"http-request deny if { hdr_sub(user-agent) GPTBot } or "+over),
		site("a reply for errors", limited, track+"http-error status 429 hdr Retry-After 5 content-type text/plain string no\n"+limit),
		site("a path that is not replaced", "", "http-request replace-path ^/old/(.*) /\\1\nhttp-request deny if { path,url_dec /none }"),
		{Name: "a limit in each section", Want: limited, Files: simtest.Files{
			"haproxy.cfg": config(track+"http-request deny deny_status 429 if { sc_http_req_rate(0) gt 9 }",
				table+"http-request track-sc1 src\nhttp-request deny deny_status 429 if { sc_http_req_rate(1) gt 5 }"),
		}},
		{Name: "allow does not skip the backend", Want: limited, Files: simtest.Files{
			"haproxy.cfg": config("http-request allow if { path /robots.txt }", track+limit),
		}},
	})
}

func TestWithoutHAProxy(t *testing.T) {
	one := func(name, want, frontend string) simtest.Case {
		text := strings.NewReplacer("@LISTEN@", ":443 ssl crt x.pem", "@ORIGIN@", "10.0.0.1:80").Replace(config(frontend, ""))
		return simtest.Case{Name: name, Want: want, Files: simtest.Files{"haproxy.cfg": text}}
	}
	simtest.Expect(t, Server, []simtest.Case{
		one("connections", "refusal-status robots-limited", table+"tcp-request connection track-sc0 src\n"+
			"tcp-request connection reject if { sc_conn_rate(0) gt 5 }\nhttp-request allow if { path /robots.txt }"),
		one("a silent drop", "crawler-blocked robots-blocked", "http-request silent-drop if { src 66.249.64.0/255.255.224.0 }"),
		one("a loose limit", "", "stick-table type ip size 1k store http_req_rate(1s)\nhttp-request track-sc0 src\n"+
			"http-request deny deny_status 429 if { sc_http_req_rate(0) gt 100 }"),
		one("two counters together", "unknown", track+limit+" { sc_conn_rate(0) gt 5 }"),
		one("a missing list", "unknown", "http-request deny if { src -f /etc/haproxy/banned.lst }"),
		one("a missing list for one section", "", "http-request deny if { path_beg /admin } { src -f /etc/haproxy/banned.lst }"),
		one("Lua", "unknown", "http-request lua.check"),
		one("a variable from an agent", "unknown", "filter spoe config x\nhttp-request deny if { var(txn.waf.fail) -m bool }"),
		one("a variable of the environment", "unknown", track+`http-request deny deny_status 429 if { sc_http_req_rate(0) gt "${MOST}" }`),
		one("its default", "robots-limited", track+`http-request deny deny_status 429 if { sc_http_req_rate(0) gt "${MOST-5}" }`),
		one("a conditional block", "unknown", ".if defined(A)\nhttp-request allow\n.endif"),
		one("a missing backend", "unknown", "use_backend other if { hdr(host) a.example.com }"),
		one("one host of several", "robots-limited", track+limit+" { hdr_end(host) -i .example.org }"),
		one("a host in a variable", blocked, "acl shop var(txn.host) -m str shop.example.com\n"+
			"http-request set-var(txn.host) hdr(host)\nhttp-request deny if shop "+isBot),
		one("a host that a rule changes", blocked, "http-request set-header Host a.example.com if { hdr(host) b.example.com }\n"+
			"http-request deny if { hdr(host) a.example.com } { ssl_fc_sni b.example.com } "+isBot),
		one("a host in the name of a backend", blocked, "use_backend to_%[req.hdr(host),lower]\ndefault_backend app\n"+
			"backend to_shop.example.com\nserver a 10.0.0.2:80\nhttp-request deny if "+isBot+"\nfrontend unused"),
		one("the web's port after another", blocked, "bind :8080\nbind :80\nhttp-request deny if { dst_port 80 } "+isBot+
			"\nhttp-request redirect prefix http://www.example.com if { ssl_fc }"),
		one("a flag that counts", "unknown", track+"http-request deny if { sc0_inc_gpc0 gt 10 }"),
		one("a redirect for an error that is not sent", "", "errorloc 503 https://status.example.com/"),
		one("a body that is too large", "", "http-request deny if { req.body_size gt 1000 }"),
		one("a value that doubles", "", strings.Repeat("http-request set-var-fmt(txn.a) %[var(txn.a)]%[var(txn.a)]a\n", 64)),
		{Name: "a host that is only in the certificate", Files: simtest.Files{
			"haproxy.cfg": "defaults\n mode http\nfrontend a\n bind :80\n" +
				" use_backend b if { hdr(host) a.example.com } { hdr_end(host) .example.com }\nbackend b\n server a 10.0.0.1:80\n",
		}},
		{Name: "HTTP only in the backend", Want: blocked, Files: simtest.Files{
			"haproxy.cfg": "defaults\nfrontend a\n bind :8443\n default_backend b\nbackend b\n mode http\n server a 10.0.0.1:80\n" +
				" http-request deny if " + isBot,
		}},
		one("an open quote", "haproxy.cfg:11:1: a quote is not closed", `http-request deny if { path "/x }`),
		one("an ACL that is not there", "no ACL above this line has the name bots", "http-request deny if bots"),
		one("a template", "Render it first", "http-request deny if { src {{ banned }} }"),
		{Name: "a second frontend behind the first", Want: "robots-limited", Files: simtest.Files{
			"haproxy.cfg":    "defaults\n mode tcp\nlisten tls\n bind :443\n server in abns@in send-proxy\n",
			"conf.d/web.cfg": "listen web\n mode http\n bind abns@in accept-proxy\n" + track + limit + "\n server a 10.0.0.1:80\n",
		}},
	})
}

func TestTheMainFileIsReadWithItsFolderOfParts(t *testing.T) {
	model := rig.New(t, simtest.Files{
		"haproxy.cfg":     config("", ""),
		"conf.d/shop.cfg": "listen shop\nbind :443\nserver a 10.0.0.1:80\nhttp-request deny if " + isBot,
	}).Model(t)
	if got := simtest.Verdict(simtest.Check(model)); got != blocked {
		t.Errorf("got %q", got)
	}
}

func TestARemedyKeepsWhatTheLimitDid(t *testing.T) {
	const (
		counts = "stick-table type ip size 1k store conn_cur,conn_rate(1m)\ntcp-request connection track-sc0 src\n"
		reject = "tcp-request connection reject if { sc_conn_rate(0) gt 5 }"
	)
	for _, c := range []struct{ name, frontend, want string }{
		{"new connections", counts + reject, "so these lines refuse requests"},
		{"open connections", counts + "tcp-request connection reject if { sc_conn_cur(0) gt 5 }", "Raise its number"},
		{"a list of friends", counts + "tcp-request connection accept if { src 10.0.0.0/8 }\n" + reject, "Raise its number"},
		{"a key for all", table + "http-request track-sc0 hdr(host)\n" + limit, "track-sc2 src,"},
		{"a ban beside it", track + "http-request deny if { src 10.0.0.0/8 } or " + over, "\nhttp-request deny if { src 10.0.0.0/8 }\n"},
		{"a ban within it", track + "http-request deny unless { sc0_http_req_rate le 5 } !{ src 10.0.0.0/8 }", "a line of its own"},
		{"no key", table + "http-request track-sc0\n" + limit, "track-sc2 src,"},
		{"no free slot", track + "http-request track-sc1 src\nhttp-request track-sc2 src\n" + limit, "only exempt the files"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := rig.New(t, simtest.Files{"haproxy.cfg": config(c.frontend, "")}).Check(t)
			if f := simtest.Finding(result, rules.RobotsLimited); f == nil || !strings.Contains(f.Remedy, c.want) {
				t.Errorf("want %q, got %v", c.want, f)
			}
		})
	}
}

func TestARemedyHasNoLineThatIsTooLongForHAProxy(t *testing.T) {
	trial := rig.New(t, simtest.Files{"haproxy.cfg": config(track+limit+strings.Repeat(" or "+over, 4), "")})
	if f := simtest.Finding(trial.Check(t), rules.RobotsLimited); f == nil || strings.Contains(f.Remedy, "\n# ") {
		t.Errorf("got %v", f)
	}
}

func generate(d simtest.Dice) simtest.Files {
	term := func() string {
		return d.Pick("", "", "!", "! ") + d.Pick("bot", "named", "files", "{ path /robots.txt }", "{ path_beg -i /robots /api/ }",
			"{ path_end .php .xml }", "{ url_reg ^/[a-z]+\\.html$ }", "{ path_dir admin }", "{ hdr(host) -m dom example.com }",
			"{ req.fhdr(user-agent),lower -m sub spider }", "{ hdr_beg(User-Agent) like }", "{ src 10.0.0.0/8 }", "{ urlp(id) -m found }",
			"{ hdr_cnt(referer) eq 0 }", "METH_GET", "{ var(txn.flag) -m bool }", "{ hdr(x-flag) -m found }", "{ path_len gt 10 }",
			"{ hdr(host) other.example.com }", "{ var(txn.host) -m beg www. }", "{ var(txn.host) -m beg shop. }")
	}
	branches := func(last string) string {
		return d.Some(1, 2, d.Pick(" or ", " || "), func() string { return d.Some(1, 2, " ", term) }) + last
	}
	condition := func() string { return d.Pick(" if ", " if ", " if ", " unless ") + branches("") }
	status := 510
	refuse := func() string {
		status++
		return d.Pick(fmt.Sprintf(`deny status %d content-type text/plain string "no"`, status), fmt.Sprintf("return status %d", status),
			"deny deny_status 429", "deny", "tarpit")
	}
	full := func() string {
		return fmt.Sprintf("{ %s %s }", d.Pick("sc_http_req_rate(0)", "sc0_http_req_rate", "src_http_req_rate(site)",
			"src,table_http_req_rate(site)"), d.Pick("gt 3", "ge 8", "gt 11"))
	}
	line := func() string {
		switch d.IntN(9) {
		case 0, 1, 2:
			return "http-request " + refuse() + " if " + d.Pick(full(), full()+" "+term(), term()+" "+term()+" or "+full())
		case 3:
			return "http-request " + refuse() + " if " + d.Pick("bot", "named", "{ hdr_sub(user-agent) -i -f bots.lst }") + " " + term()
		case 4:
			return "http-request allow" + condition()
		case 5:
			return "http-request set-var(txn.flag) bool(true)" + condition()
		case 6:
			return "http-request set-header X-Flag %[src]" + condition()
		case 7:
			return d.Pick("http-request redirect location https://other.example/", "http-request set-path /moved%[path]") +
				" if { path_beg /admin /x } " + term()
		}
		return "http-after-response set-header Retry-After 5 if { status 429 }"
	}
	acls := "acl bot hdr_reg(user-agent) -i (bot|spider)\nacl named hdr_sub(user-agent) GPTBot\nacl named hdr_sub(user-agent) " +
		d.Pick("bingbot", "Ahrefs") + "\nacl files path /robots.txt /sitemap.xml\nhttp-request set-var(txn.flag) bool(false)\n" +
		"http-request set-var(txn.host) hdr(host),lower" + d.Pick("\n", " if bot\n")
	frontend := acls + table + "http-request track-sc0 src" + d.Pick("", "", " unless files", " if bot") + "\n" + d.Some(1, 4, "\n", line) +
		d.Pick("", "\nuse_backend api if { path_beg /api }", "\nuse_backend api"+condition())
	return simtest.Files{
		"haproxy.cfg": config(frontend, acls+d.Some(0, 2, "\n", line)) + "backend api\nserver app @ORIGIN@\n",
		"bots.lst":    "GPTBot\n" + d.Pick("Spider", "Googlebot-Image", "Scrapy") + "\n",
	}
}

func TestGeneratedConfigsOnHAProxy(t *testing.T) { rig.RunGenerated(t, generate) }

func FuzzLoad(f *testing.F) {
	simtest.Fuzz(f, Server, "haproxy.cfg", config(track+limit, ""),
		config(`acl a url_reg -i "^/\x41" -- '$b'`+"\nredirect prefix / if !a", ""),
		config("http-request set-var(txn.a) hdr_ip(x-forwarded-for,-1),ipmask(24),table_conn_cur(app),add(1)", table))
}

func BenchmarkLongList(b *testing.B) {
	for name, line := range map[string]string{
		"acls":  `acl bot hdr_reg(user-agent) -i \b%s\b`,
		"rules": `http-request deny if { hdr_sub(user-agent) -i %s }`,
	} {
		text := config(simtest.LongList(line+"\n")+"acl bot hdr(user-agent) x\nhttp-request deny if bot\n"+track+limit, "")
		b.Run(name, func(b *testing.B) {
			simtest.Benchmark(b, Server, "haproxy.cfg", strings.ReplaceAll(text, "@LISTEN@", ":80"), "robots-limited")
		})
	}
}

func BenchmarkManyHosts(b *testing.B) {
	var routes, backends strings.Builder
	for i := range 500 {
		fmt.Fprintf(&routes, "use_backend b%d if { hdr(host) -i s%[1]d.example.com }\n", i)
		fmt.Fprintf(&backends, "backend b%d\nhttp-request deny if { path_beg /admin%[1]d }\nserver a 10.0.0.1:80\n", i)
	}
	text := config(track+limit+"\n"+routes.String(), "") + backends.String()
	simtest.Benchmark(b, Server, "haproxy.cfg", strings.ReplaceAll(text, "@LISTEN@", ":80"), limited)
}
