package caddy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/simtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// No packaged Caddy has the limiter. So each zone becomes an "error 429" with the zone's own matcher, which refuses a request
// that names the zone in a header. The errors stand in a directive that these configs do not use, and that takes the limiter's place.
var rig = simtest.Rig{
	Server: Server,
	Main:   []string{"Caddyfile"},
	Start: func(t *testing.T, dir, address string) {
		text, err := os.ReadFile(filepath.Join(dir, "Caddyfile"))
		testprog.Must(t, err)
		testprog.Must(t, os.WriteFile(filepath.Join(dir, "stand-in"), []byte(standIn(string(text))), 0o644))
		cmd := exec.Command(testprog.Find(t, "caddy-current"), "run", "--adapter", "caddyfile", "--config", filepath.Join(dir, "stand-in"))
		cmd.Env = append(os.Environ(), "XDG_DATA_HOME="+dir, "XDG_CONFIG_HOME="+dir)
		testprog.Start(t, cmd).AwaitPort(address)
	},
	Fill: func(load sim.Load) (headers []sim.Header) {
		for _, use := range load {
			if use.Requests >= capacities[use.Zone.Name] && !strings.Contains(use.Key, "/") {
				headers = append(headers, sim.Header{Name: "Full-" + use.Zone.Name, Value: "1"})
			}
		}
		return headers
	},
}

var (
	capacities  = map[string]int{"all": 5, "wide": 9, filesZone: sim.FileRequests}
	limiterText = regexp.MustCompile(`(?s)rate_limit \{\n(.*?)\n\} # end\n`)
	zoneText    = regexp.MustCompile(`(?s)zone (\w+) \{\n(?:\s*match \{\n(.*?)\n\s*\}\n)?\s*key `)
)

func standIn(text string) string {
	count := 0
	text = limiterText.ReplaceAllStringFunc(text, func(limiter string) (lines string) {
		for _, zone := range zoneText.FindAllStringSubmatch(limiter, -1) {
			count++
			lines += fmt.Sprintf("@zone%d {\n%s\nheader Full-%s 1\n}\nerror @zone%[1]d 429\n", count, zone[2], zone[1])
		}
		return lines
	})
	if !strings.Contains(text, "order rate_limit") {
		text = strings.Replace(text, "admin off", "admin off\norder rate_limit before basic_auth", 1)
	}
	return strings.ReplaceAll(text, "order rate_limit", "order error")
}

func limiter(name, match string) string {
	if match != "" {
		match = "match {\n" + match + "\n}\n"
	}
	return fmt.Sprintf("rate_limit {\nzone %s {\n%skey {remote_host}\nevents %d\nwindow 1m\n}\n} # end\n", name, match, capacities[name])
}

func caddyfile(options, site string) simtest.Files {
	return simtest.Files{"Caddyfile": "{\nadmin off\nauto_https off\npersist_config off\n" + options + "\n}\n" +
		"(block) {\n@{args[0]} header User-Agent *{args[0]}*\nrespond @{args[0]} 403\n}\n" +
		"http://www.example.com:@PORT@ {\nbind 127.0.0.1\n" + site + "\n}\n"}
}

const (
	proxy            = "reverse_proxy @ORIGIN@\n"
	isBot            = "@bots header User-Agent *bot*\n"
	robotsByHandle   = "handle /robots.txt {\nrespond \"User-agent: *\"\n}\n"
	limited, blocked = "robots-limited", "crawler-blocked robots-blocked"
)

func TestCasesOnCaddy(t *testing.T) {
	site := func(name, want, text string) simtest.Case {
		return simtest.Case{Name: name, Want: want, Files: caddyfile("", text)}
	}
	all := limiter("all", "")
	rig.RunCases(t, []simtest.Case{
		site("abort", blocked, "@bots header_regexp User-Agent (?i)(bot|spider)\nabort @bots\n"+proxy),
		site("abort comes after handle", "", "@bots header_regexp User-Agent bot\nabort @bots\nhandle {\n"+proxy+"}"),
		site("two blocks with one matcher", blocked, isBot+"handle @bots {\nvars a b\n}\nhandle @bots {\nabort\n}\n"+proxy),
		site("a matcher that is not tested again", "robots-blocked", "handle_path /robots* {\n}\nabort /robots*\n"+proxy),
		site("robots.txt is spared", "crawler-blocked",
			"@bots {\nheader_regexp User-Agent bot\nnot path /robots.txt\n}\nabort @bots\n"+proxy),
		site("a snippet", blocked, "import block Googlebot\n"+proxy),
		site("a status beside a body", blocked, "@bots header User-Agent *bot*\nrespond @bots 403 {\nbody No\n}\n"+proxy),
		site("a rule within a host's block", "robots-blocked",
			"@www host www.example.com\nhandle @www {\n@text path *.txt\nrespond @text 403\n"+proxy+"}\nhandle {\nabort\n}"),
		site("an empty page for bots", "crawler-blocked", isBot+"respond @bots 200\n"+proxy),
		site("an empty block for bots", "crawler-blocked", isBot+"handle @bots {\n}\nhandle {\n"+proxy+"}"),
		site("no block for bots", "crawler-blocked", "@people not header User-Agent *bot*\nhandle @people {\n"+proxy+"}"),
		site("a block page for bots", "crawler-blocked", isBot+"rewrite @bots /blocked.html\n"+proxy),
		site("a script for bots", "", isBot+"@pages {\nheader User-Agent *bot*\nnot path *.txt *.xml\n}\nrewrite @pages /render.php\n"+
			proxy),
		site("a limit", limited, all+proxy),
		site("an error page keeps the status", limited, all+proxy+"handle_errors {\nrespond Sorry\n}"),
		site("not path", "", limiter("all", "not path /robots.txt")+proxy),
		site("handle is no exemption", limited, robotsByHandle+all+"handle {\n"+proxy+"}"),
		site("but it is before a route", "", "route {\n"+all+proxy+"}\n"+robotsByHandle),
		site("a rewrite comes first", limited, "rewrite * /index.php\n"+limiter("all", "not path /robots.txt")+proxy),
		site("the first path", "", "rewrite * /index.php\n"+limiter("all", "not vars {http.request.orig_uri.path} /robots.txt")+proxy),
		{Name: "ordered too late", Files: caddyfile("order rate_limit before reverse_proxy", all+"handle {\n"+proxy+"}")},
	})
}

func TestWithoutCaddy(t *testing.T) {
	one := func(name, want, text string) simtest.Case {
		return simtest.Case{Name: name, Want: want, Files: simtest.Files{"Caddyfile": text}}
	}
	site := func(name, want, text string) simtest.Case {
		return one(name, want, "example.com {\n"+text+"\nfile_server\n}")
	}
	const abortBots = "@bots header User-Agent *bot*\nabort @bots\n"
	simtest.Expect(t, Server, []simtest.Case{
		one("no braces", limited, "\ufeffexample.com,\r\nwww.example.com\r\n"+limiter("all", "")+"file_server"),
		one("a wildcard with hosts", "", "*.example.com {\n@a host a.example.com\nhandle @a {\nfile_server\n}\nhandle {\nabort\n}\n}"),
		one("a matcher alone", "unknown", "@bots header_regexp User-Agent bot"),
		one("a block that is not closed", "Caddyfile:1:1: a { is not closed", "example.com {\n"),
		one("a snippet that imports itself", "nested more than 100 deep", "(a) {\nimport a\n}\nimport a"),
		one("a template", "Render it first", "{{ domain }} {\n}"),
		site("a heredoc", "robots-disallows", "respond /robots.txt <<TEXT\nUser-agent: *\nDisallow: /\nTEXT 200"),
		site("numbers from the environment", limited, strings.Replace(limiter("all", ""), "5", "{$EVENTS}", 1)),
		site("an expression", "unknown", "@x `{header.A} == 'b'`\nabort @x"),
		one("a brace on its own line", blocked, "example.com\n{\n"+abortBots+"}"),
		one("a variable between sites", blocked+" unknown", "{$MORE}\nexample.com {\n"+abortBots+"}"),
		one("a variable as the only address", blocked, "{$SITE}\n"+abortBots),
		one("a route that is named later", blocked, "example.com {\ninvoke a\n}\n&(a) {\n"+abortBots+"}"),
		one("some of the arguments", blocked, "(a) {\n@a header {args[1:]}\nabort @a\n}\nexample.com {\nimport a x User-Agent *bot*\n}"),
		one("a path in an address", "unknown", "example.com/api/* {\nrespond 403\n}\nexample.com {\nfile_server\n}"),
		one("Host below a wildcard", "unknown", "*.example.com {\n@a header_regexp Host ^blog\nabort @a\n}"),
		one("a service decides for one site", "unknown", "a.example {\nforward_auth b\n}\nb.example {\nfile_server\n}"),
		one("arguments that grow", "expands to more than", "(a) {\nimport a "+strings.Repeat("{args[0]}", 500)+"\n}\nimport a x"),
		one("a block that doubles", "expands to more than", "(a) {\nimport a {\nroute {\n{block}\n{block}\n}\n}\n}\nimport a"),
		site("a value that doubles", "", "route {\n"+strings.Repeat("vars a x{vars.a}{vars.a}\n", 60)+"}"),
		site("a proxy that only asks", "unknown", "reverse_proxy a {\nrewrite /check\nhandle_response {\n}\n}"),
		site("a proxy that adds noindex", "crawler-blocked", "reverse_proxy a {\nheader_down X-Robots-Tag noindex\n}"),
		site("a proxy that changes errors", "", "reverse_proxy a {\n@down status 500 502\nhandle_response @down {\nrespond Sorry\n}\n}"),
		site("a proxy that changes pages", "unknown", "reverse_proxy a {\n@ok status 2xx\nreplace_status @ok 403\n}"),
		site("two headers on a line", "unknown", "@a header A b c User-Agent *bot*\nabort @a"),
		site("a placeholder as the wanted value", "unknown", "@a vars {header.User-Agent} {env.BOT}\nabort @a"),
		site("a file that is a switch", "unknown", "@a not file /open\nabort @a"),
		site("try_files refuses", "unknown", "try_files {path} =403"),
		site("file_server passes on", "unknown", "route {\nfile_server {\npass_thru\n}\n"+limiter("all", "")+"}"),
		site("a module", "unknown", "crowdsec"),
		site("another limiter of that name", "unknown", "rate_limit {remote.ip} 10r/m"),
		site("a missing import", "unknown", "import bots"),
		site("a private site", "", "@outside not remote_ip private_ranges\nabort @outside"),
		site("an error page that hides the refusal", "refusal-cacheable refusal-status robots-limited",
			limiter("all", "")+"handle_errors 4xx {\nrespond Wait 200\n}"),
		{Name: "imported files", Want: blocked, Files: simtest.Files{
			"Caddyfile": "import /etc/caddy/sites/*.caddy", "sites/a.caddy": "a.example {\nimport ../bots\n}",
			"bots": "@bots header User-Agent *bot*\nabort @bots",
		}},
	})
}

func TestClaims(t *testing.T) {
	for name, want := range map[string]bool{"Caddyfile.prod": true, "sites": true, "caddyfile.md": false, "README": false} {
		if got := claims(name, source.NewFile(name, proxy)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAKeyWithoutAValueIsShared(t *testing.T) {
	for key, want := range map[string]bool{"{http.request.remote_ip}": true, "{remote_ip}": true, "{client_ip}": false,
		"{remote_host}": false} {
		text := "example.com {\n" + strings.Replace(limiter("all", ""), "{remote_host}", key, 1) + "file_server\n}"
		path := filepath.Join(simtest.Write(t, simtest.Files{"Caddyfile": text}), "Caddyfile")
		shared := func() *rules.Finding {
			return simtest.Finding(simtest.Check(simtest.Load(t, Server, source.Options{}, path)), rules.SharedClientKey)
		}
		if finding := shared(); (finding != nil) != want {
			t.Errorf("%s: got %v", key, finding)
		} else if want {
			if simtest.Paste(t, finding.Remedy); shared() != nil {
				t.Errorf("%s: the remedy does not help", key)
			}
		}
	}
}

func TestThePeerIsSharedBehindAProxy(t *testing.T) {
	for key, want := range map[string]bool{"{remote_host}": true, "{client_ip}": false} {
		text := "{\nservers {\ntrusted_proxies static 10.0.0.0/8\n}\n}\nexample.com {\n" +
			strings.Replace(limiter("all", ""), "{remote_host}", key, 1) + "file_server\n}"
		trial := rig.New(t, simtest.Files{"Caddyfile": text})
		if f := simtest.Finding(simtest.Check(trial.Model(t)), rules.SharedClientKey); (f != nil) != want {
			t.Errorf("%s: got %v", key, f)
		}
	}
}

func generate(d simtest.Dice) simtest.Files {
	test := func() string {
		return d.Pick("", "", "not ") + d.Pick("path /robots.txt", "path *.html /api/*", "path /admin*",
			"not path_regexp ^/[a-z]+\\.(txt|xml)$", // without "not", Caddy takes only one in a matcher
			"header User-Agent *bot*", "header User-Agent *GPTBot*", "header !Referer", "query id=*", "method GET",
			"remote_ip 10.0.0.0/8", "vars flag on", "vars {http.request.orig_uri.path} /robots.txt")
	}
	count := 0
	matcher := func(first string) (definition, name string) {
		count++
		name = fmt.Sprint(" @m", count)
		switch d.IntN(5) {
		case 0:
			return "", d.Pick(" /robots.txt", " /api/*", " /page.html", " /admin/*")
		case 1:
			return name + " " + first + "\n", name
		}
		return name + " {\n" + first + "\n" + d.Some(0, 2, "\n", test) + "\n}\n", name
	}
	var lines func(depth int) string
	line := func(depth int) string {
		definition, name := matcher(d.Pick(test(), test(), test(), "host *.example.com", "not host *.example.com"))
		switch d.IntN(9) {
		case 0, 1:
			definition, name = matcher("header_regexp User-Agent " + d.Pick("(?i)bot|spider", "GPTBot", "Baidu"))
			return definition + d.Pick("abort"+name, "respond"+name+" 403", "respond"+name+" Busy 503") + "\n"
		case 2, 3:
			return limiter(d.Pick("all", "wide"), d.Some(0, 2, "\n", test))
		case 4:
			return definition + d.Pick("rewrite"+name+" /index.php", "vars"+name+" flag on", "redir"+name+" https://other.example/") + "\n"
		case 5:
			return definition + "respond" + name + " Hello\n"
		}
		if depth == 0 {
			return ""
		}
		opener := d.Pick("handle"+name, "handle", "route"+name, "route", "handle_path /api/*")
		return definition + opener + " {\n" + lines(depth-1) + d.Pick("", proxy) + "}\n"
	}
	lines = func(depth int) string { return d.Some(1, 4, "", func() string { return line(depth) }) }
	return caddyfile(d.Pick("", "", "order rate_limit before reverse_proxy", "order rate_limit first"),
		lines(2)+proxy+d.Pick("", "", "handle_errors {\nrespond Sorry\n}", "handle_errors 429 {\nrespond Wait 503\n}"))
}

func TestGeneratedConfigsOnCaddy(t *testing.T) { rig.RunGenerated(t, generate) }

func FuzzLoad(f *testing.F) {
	simtest.Fuzz(f, Server, "Caddyfile", caddyfile("order a last", limiter("all", "not path /x*")+"import block a\n"+proxy)["Caddyfile"],
		"&(a) {\ntry_files {path} /{$A:b}\n}\n:80, *.b.c {\ninvoke a\n@q query a=b\nhandle_path /a/* {\nerror @q <<A\nb\nA 500\n}\n}")
}

func BenchmarkLongList(b *testing.B) {
	for name, tests := range map[string]string{
		"headers":   simtest.LongList("header User-Agent *%s*\n") + "header User-Agent *bingbot*",
		"one regex": "header_regexp User-Agent (?i)(" + simtest.LongList("%s|") + "bingbot)",
	} {
		b.Run(name, func(b *testing.B) {
			simtest.Benchmark(b, Server, "Caddyfile", "example.com {\n@bots {\n"+tests+"\n}\nabort @bots\nfile_server\n}", blocked)
		})
	}
}
