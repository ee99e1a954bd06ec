package traefik

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/simtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

var rig = simtest.Rig{Server: Server, Main: []string{"traefik.yml"}, Start: start}

// start waits for the router "ready", since Traefik listens before it has read its routers.
func start(t *testing.T, dir, address string) {
	cmd := exec.Command(testprog.Find(t, "traefik"), "--configFile="+filepath.Join(dir, "traefik.yml"))
	cmd.Dir = dir
	testprog.Start(t, cmd).AwaitPort(address)
	testprog.Await(t, "the routers", func() bool {
		c := simtest.NewClient(t, address)
		defer c.Close()
		return c.Send(c.Request("ready", "/", "test")).Status == http.StatusTeapot
	})
}

func files(entryPoint, routers, middlewares string) simtest.Files {
	return simtest.Files{
		"traefik.yml": "global:\n  checkNewVersion: false\n  sendAnonymousUsage: false\nentryPoints:\n  web:\n    address: \"@LISTEN@\"\n" +
			entryPoint + "providers:\n  file:\n    directory: conf\n",
		"conf/base.yml": "http:\n  routers:\n    ready: {rule: \"Host(`ready`)\", service: noop@internal, priority: 9999}\n" +
			"  services:\n    app:\n      loadBalancer:\n        servers:\n          - url: http://@ORIGIN@\n" +
			"  middlewares:\n    limit:\n      rateLimit: {average: 1, period: 1h, burst: 5}\n" + middlewares,
		"conf/site.yml": "http:\n  routers:\n" + routers,
	}
}

const (
	host             = "Host(`www.example.com`)"
	limited, blocked = "robots-limited", "crawler-blocked robots-blocked"
)

func routerText(name, rule, middlewares string, more ...string) string {
	lines := append([]string{name + ":", "rule: '" + rule + "'", "service: app", "middlewares: [" + middlewares + "]"}, more...)
	return "    " + strings.Join(lines, "\n      ") + "\n"
}

func TestCasesOnTraefik(t *testing.T) {
	site, robots := routerText("site", host, "limit"), host+" && Path(`/robots.txt`)"
	own := func(name, want, middleware string) simtest.Case {
		return simtest.Case{Name: name, Want: want, Files: files("", routerText("site", host, "own"), "    own:\n      "+middleware+"\n")}
	}
	inTOML := files("", routerText("other", "Host(`other`)", ""), "")
	inTOML["conf/site.toml"] = "[http.routers]\n  [http.routers.site]\n    rule = '" + host +
		"'\n    service = 'app'\n    middlewares = ['limit']\n"
	rig.RunCases(t, []simtest.Case{
		{Name: "the usual recipe", Want: limited, Files: files("", site, "")},
		{Name: "in TOML", Want: limited, Files: inTOML},
		{Name: "a second router", Files: files("", site+routerText("robots", robots, ""), "")},
		{Name: "it has its own bucket", Files: files("", site+routerText("robots", robots, "limit"), "")},
		{Name: "outranked", Want: limited, Files: files("",
			routerText("site", host, "limit", "priority: 100")+routerText("robots", robots, ""), "")},
		{Name: "on the entry point", Want: limited, Files: files("    http:\n      middlewares: [limit@file]\n",
			routerText("site", host, ""), "")},
		{Name: "a missing middleware", Want: "crawler-blocked", Files: files("", routerText("site", host, "typo"), "")},
		{Name: "a router for bots", Want: blocked, Files: files("", routerText("site", host, "")+
			routerText("bots", host+" && HeaderRegexp(`User-Agent`, `(?i)bot`)", "nobody"),
			"    nobody:\n      ipAllowList: {sourceRange: [10.9.9.9]}\n")},
		{Name: "a block page for bots", Want: "crawler-blocked", Files: files("", routerText("site", host, "")+
			routerText("bots", host+" && HeaderRegexp(`User-Agent`, `(?i)bot`)", "away"),
			"    away:\n      replacePath: {path: /blocked}\n")},
		{Name: "a service without servers", Want: blocked, Files: files("",
			strings.Replace(routerText("site", host, ""), "app", "none", 1)+"  services:\n    none:\n      loadBalancer: {servers: []}\n",
			"")},
		own("no burst", limited, "rateLimit: {average: 1, period: 3600}"),
		own("no average", "", "rateLimit: {burst: 5}"),
		own("two types in one middleware", "crawler-blocked", "{compress: {}, rateLimit: {average: 1}}"),
		own("a chain", limited, "chain: {middlewares: [limit]}"),
	})
}

func compose(labels ...string) string {
	return "services:\n  app:\n    image: app\n    labels:\n      - " + strings.Join(labels, "\n      - ") + "\n"
}

var (
	labelledRouter = []string{"traefik.http.routers.app.rule=Host(`${DOMAIN}`)", "traefik.http.routers.app.tls.certresolver=le"}
	labelledLimit  = []string{"traefik.http.routers.app.middlewares=limit", "traefik.http.middlewares.limit.ratelimit.average=${RATE:-5}"}
)

func TestWithoutTraefik(t *testing.T) {
	lone := func(name, want, routers, middlewares string) simtest.Case {
		return simtest.Case{Name: name, Want: want, Files: simtest.Files{"a.yml": "http:\n  routers:\n" + routers + "  middlewares:\n" +
			middlewares}}
	}
	site, robots := routerText("site", host, "own"), routerText("robots", host+" && Path(`/robots.txt`)", "own")
	own := func(name, want, middleware string) simtest.Case {
		return lone(name, want, site, "    own: {"+middleware+"}")
	}
	simtest.Expect(t, Server, []simtest.Case{
		own("a lone file can be clear", "", "compress: {}"),
		own("a loose limit", "", "rateLimit: {average: 1_000, burst: 50}"),
		own("requests in flight", limited, "inFlightReq: {amount: 200}"),
		own("a plugin", "unknown", "plugin: {crowdsec: {enabled: true}}"),
		own("a private site", "", "ipAllowList: {sourceRange: [10.0.0.0/8]}"),
		own("noindex", "crawler-blocked", "headers: {customResponseHeaders: {X-Robots-Tag: none}}"),
		own("a chain that holds itself", "nested more than 100 deep", "chain: {middlewares: [own]}"),
		own("not YAML", "this is not valid YAML", "["),
		own("a template", "Render it first", "rateLimit: {average: {{ rate }}}"),
		lone("one bucket in Redis", limited, site+robots, "    own: {rateLimit: {average: 1, redis: {endpoints: [a]}}}"),
		lone("a middleware from elsewhere", "unknown", site, ""),
		lone("a host that has only a path for ACME", "", routerText("a", host+" && PathPrefix(`/.well-known/`)", ""), ""),
		lone("no router for bots", "crawler-blocked", routerText("a", host+" && !HeaderRegexp(`User-Agent`, `bot`)", ""), ""),
		lone("a tie", "unknown", routerText("a", host, "")+site, "    own: {compress: {}}"),
		lone("version 2", limited, routerText("site", "HostRegexp(`{any:.+}.example.com`, `b.example`) && PathPrefix(`/{x:[a-z]*}`)",
			"own"),
			"    own: {rateLimit: {average: 1}}"),
		lone("a service for bots", "unknown", routerText("a", host, "")+
			"    bots: {rule: 'HeaderRegexp(`User-Agent`, `bingbot`)', service: maze, priority: 99}\n", ""),
		lone("a router for bots on any host", "", routerText("a", host, "")+
			"    bots: {rule: 'HeaderRegexp(`User-Agent`, `GPTBot`)', service: maze, priority: 99}\n", ""),
		lone("chains that double", "expands to more than", site, doublingChains()),
		{Name: "labels", Want: limited, Files: simtest.Files{"compose.yml": compose(append(labelledRouter, labelledLimit...)...)}},
		{Name: "an override adds the limit", Want: "; " + limited, Files: simtest.Files{
			"compose.yml": compose(labelledRouter...), "compose.override.yml": compose(labelledLimit...),
		}},
		{Name: "one of two variants has it", Want: "; " + limited, Files: simtest.Files{
			"compose.dev.yml": compose(labelledRouter...), "compose.prod.yml": compose(append(labelledRouter, labelledLimit...)...),
		}},
		{Name: "flags, a mount and a file", Want: limited, Files: simtest.Files{
			"compose.yml": compose(labelledRouter...) +
				"  proxy:\n    image: traefik:v3\n    volumes: [./rules:/rules:ro]\n    command:\n" +
				"      - --entrypoints.secure.address=:443\n      - --entrypoints.secure.http.middlewares=chain@file\n" +
				"      - --providers.docker\n      - --providers.file.directory=/rules\n",
			"rules/a.toml": "[http.middlewares.chain.chain]\nmiddlewares = ['limit']\n[http.middlewares.limit.rateLimit]\naverage = 9\n",
		}},
	})
}

func doublingChains() string {
	text := "    own: {chain: {middlewares: [c0]}}\n    c40: {compress: {}}\n"
	for i := range 40 {
		text += fmt.Sprintf("    c%d: {chain: {middlewares: [c%d, c%[2]d]}}\n", i, i+1)
	}
	return text
}

func TestComposeStacks(t *testing.T) {
	const proxy = "  proxy:\n    image: traefik\n    command: --entrypoints.web.address=:80 --providers.file.directory=/conf\n"
	open, full := compose(labelledRouter...), compose(slices.Concat(labelledRouter, labelledLimit)...)
	other := func(labels ...string) string { return strings.Replace(compose(labels...), "app:", "other:", 1) }
	site := "http:\n  routers:\n" + routerText("site", host, "limit") + "  middlewares:\n    limit: {rateLimit: {average: 1}}\n"
	simtest.Expect(t, Server, []simtest.Case{
		{Name: "an include", Want: limited, Files: simtest.Files{
			"compose.yml": "include: [apps/a.conf]\n" + other("traefik.enable=true"), "apps/a.conf": full,
		}},
		{Name: "it takes over the variables", Files: simtest.Files{
			"compose.yml": "include: [{path: apps/a.yml}]\n" + other("traefik.enable=true"), "apps/a.yml": full, ".env": "RATE=0",
		}},
		{Name: "a missing include", Want: "unknown", Files: simtest.Files{"compose.yml": "include: [a.yml, compose.yml]\n" + open}},
		{Name: "an override takes the limit away", Want: limited + "; ", Files: simtest.Files{
			"compose.yml": full, "compose.override.yml": compose("traefik.http.routers.app.middlewares="),
		}},
		{Name: "an override with only flags", Want: "; " + limited, Files: simtest.Files{
			"compose.yml": compose(labelledRouter[0], labelledLimit[1]) + "  proxy:\n    image: traefik\n",
			"compose.override.yml": "services:\n  proxy:\n" +
				"    command: --entrypoints.web.address=:80 --entrypoints.web.http.middlewares=limit@docker\n",
		}},
		{Name: "a static file that is not here", Want: "unknown", Files: simtest.Files{
			"compose.yml": open + proxy + "    volumes: [./traefik.yml:/etc/traefik/traefik.yml]\n",
		}},
		{Name: "the default rule", Want: limited, Files: simtest.Files{
			"compose.yml": compose("traefik.enable=true", labelledLimit[1]) + "  proxy:\n    image: traefik\n    command:\n" +
				"      - --providers.docker.defaultRule=Host(`{{ .Name }}.example.com`)\n      - --entrypoints.a.http.middlewares=limit\n",
		}},
		{Name: "middlewares of a service", Want: "unknown", Files: simtest.Files{
			"compose.yml": compose(labelledRouter[0], "traefik.http.services.app.middlewares=limit"),
		}},
		{Name: "labels in a file", Want: "unknown", Files: simtest.Files{"compose.yml": open + "    label_file: labels\n"}},
		{Name: "a template for a container", Files: simtest.Files{"compose.yml": open + "    command: ls --format '{{json .}}'\n"}},
		{Name: "one name for two middlewares", Want: limited + " unknown", Files: simtest.Files{
			"a.yml": full, "b.yml": other("traefik.http.middlewares.limit.compress=true"),
		}},
		{Name: "each Traefik has its own labels", Want: "; " + limited, Files: simtest.Files{
			"a.yml": compose(labelledRouter[0], labelledLimit[0]),
			"b.yml": "services:\n  dev: {image: traefik, command: --entrypoints.a.address=:80,\n" +
				"    labels: [traefik.http.middlewares.limit.compress=true]}\n" +
				"  live: {image: traefik, command: --entrypoints.a.address=:80, labels: ['" + labelledLimit[1] + "']}\n",
		}},
		{Name: "one middleware twice", Want: limited, Files: simtest.Files{"a.yml": full, "b.yml": other(labelledLimit[1])}},
		{Name: "a file mounted into a mounted folder", Want: limited, Files: simtest.Files{
			"compose.yml": open + proxy + "    volumes: [./conf:/conf, ./site.yml:/conf/site.yml]\n", "conf/a.yml": "", "site.yml": site,
		}},
		{Name: "an entry point that is not there", Want: "unknown", Files: simtest.Files{
			"compose.yml": compose(labelledRouter[0], "traefik.http.routers.b.entrypoints=https") + proxy, "conf/a.yml": "",
		}},
	})
}

func TestARemedyDoesNotDependOnTheLengthOfAVariable(t *testing.T) {
	dir := simtest.Write(t, simtest.Files{"compose.yml": compose(slices.Concat(labelledRouter, labelledLimit)...), ".env": "DOMAIN=a.test"})
	result := simtest.Check(simtest.Load(t, Server, source.Options{}, filepath.Join(dir, "compose.yml")))
	f := simtest.Finding(result, rules.RobotsLimited)
	if f == nil || !strings.Contains(f.Remedy, "rule=") || strings.Contains(f.Remedy, "priority") {
		t.Errorf("got %v", f)
	}
}

func TestAKeyFromAHeaderThatIsDroppedIsShared(t *testing.T) {
	for _, criterion := range []string{"ipStrategy: {depth: 1}", "requestHeaderName: X-Forwarded-For"} {
		t.Run(criterion, func(t *testing.T) { expectSharedKey(t, criterion) })
	}
}

func expectSharedKey(t *testing.T, criterion string) {
	own := "    own:\n      rateLimit: {average: 1, period: 1h, burst: 2, sourceCriterion: {" + criterion + "}}\n"
	trial := rig.New(t, files("", routerText("site", host, "own"), own))
	if f := simtest.Finding(trial.Check(t), rules.SharedClientKey); f == nil || !strings.Contains(f.Message, "X-Forwarded-For") {
		t.Errorf("got %v", f)
	}
	start(t, trial.Dir, trial.Address)
	one, other := simtest.NewClient(t, trial.Address), simtest.NewClient(t, trial.Address)
	one.Flood(one.Request(simtest.Host, "/", "a"), simtest.MostPages)
	if reply := other.Send(other.Request(simtest.Host, "/robots.txt", "b")); reply.Status != http.StatusTooManyRequests {
		t.Errorf("another client gets %d", reply.Status)
	}
}

// Traefik reads labels only from Docker. So the remedy is pasted as labels, and the real server gets the same tree as a file.
func TestARemedyInLabelsWorksOnTraefik(t *testing.T) {
	labels := []string{
		"traefik.http.routers.site.rule=" + host, "traefik.http.routers.site.service=app@file",
		"traefik.http.routers.site.middlewares=limit@file",
	}
	asMap := strings.NewReplacer("- ", "", "=", ": ").Replace(compose(labels...))
	for _, text := range []string{compose(labels...), asMap} {
		all := files("", "", "")
		all["compose.yml"] = text
		delete(all, "conf/site.yml")
		both := rig
		both.Main = []string{"traefik.yml", "compose.yml"}
		trial := both.New(t, all)
		simtest.Paste(t, simtest.Finding(trial.Check(t), rules.RobotsLimited).Remedy)

		l := &loader{Reader: source.NewReader(source.Options{}), documents: map[reading]*document{}}
		d, err := l.open(filepath.Join(trial.Dir, "compose.yml"), &document{})
		testprog.Must(t, err)
		tree := labelsOf(container{layers: d.root.get("services").all()}).get("http")
		testprog.Must(t, os.WriteFile(filepath.Join(trial.Dir, "conf/site.yml"), []byte(strings.Join(tree.yaml(""), "\n")), 0o644))
		trial.Main = rig.Main
		if seen := trial.Compare(t); seen.Harm != "" || seen.BadBotPages != 5 {
			t.Errorf("got %+v", seen)
		}
	}
}

func TestThePeerIsSharedBehindAProxy(t *testing.T) {
	for criterion, want := range map[string]bool{"": true, ", sourceCriterion: {ipStrategy: {depth: 1}}": false} {
		trial := rig.New(t, files("    forwardedHeaders: {trustedIPs: [10.0.0.0/8]}\n", routerText("site", host, "own"),
			"    own:\n      rateLimit: {average: 1"+criterion+"}\n"))
		if f := simtest.Finding(trial.Check(t), rules.SharedClientKey); (f != nil) != want {
			t.Errorf("%q: got %v", criterion, f)
		}
	}
}

func generate(d simtest.Dice) simtest.Files {
	term := func() string {
		return d.Pick("", "", "!") + d.Pick("Path(`/robots.txt`)", "PathPrefix(`/api`)", "PathPrefix(`/`)", "PathRegexp(`\\.(html|xml)$`)",
			"HeaderRegexp(`User-Agent`, `(?i)bot|spider`)", "HeaderRegexp(`User-Agent`, `GPTBot`)", "Query(`id`, `1`)", "Method(`GET`)",
			"ClientIP(`10.0.0.0/8`)", "(Path(`/`) || Path(`/sitemap.xml`))")
	}
	list := func() string {
		return d.Some(0, 2, ", ", func() string { return d.Pick("limit", "wide", "both", "zip", "open", "away") })
	}
	routers := routerText("site", d.Pick(host, "HostRegexp(`^[a-z]+\\.example\\.com$`)", "Host(`example.com`) || "+host), list())
	for i := range d.IntN(4) {
		rule := host + " && " + d.Some(1, 2, " && ", term)
		middlewares := list()
		if strings.Contains(rule, "&& HeaderRegexp") {
			middlewares = d.Pick("nobody", middlewares)
		}
		routers += routerText(fmt.Sprint("r", i), rule, middlewares, fmt.Sprint("priority: ", cmp.Or(d.IntN(3)*200, 1)+10*i))
	}
	return files(d.Pick("", "", "", "    http:\n      middlewares: [wide@file]\n"), routers,
		"    wide: {rateLimit: {average: 2, period: 60m, burst: 9}}\n    both: {chain: {middlewares: [zip, limit]}}\n"+
			"    zip: {compress: {}}\n"+
			"    open: {ipAllowList: {sourceRange: [0.0.0.0/0, '::/0']}}\n    nobody: {ipAllowList: {sourceRange: [10.9.9.9]}}\n"+
			"    away: {redirectRegex: {regex: '^http://[^/]+/admin(.*)', replacement: 'https://other.example${1}'}}\n")
}

func TestGeneratedConfigsOnTraefik(t *testing.T) { rig.RunGenerated(t, generate) }

func FuzzYAML(f *testing.F) {
	simtest.Fuzz(f, Server, "a.yml", compose(append(labelledRouter, labelledLimit...)...), files("", "", "")["conf/base.yml"],
		"a: &a {service: b}\nentryPoints: {c: {address: ':1'}}\nhttp:\n  routers:\n"+
			"    d: {<<: *a, rule: '!Query(`a=b`) || Host(`{{ env `A` }}`)'}")
}

func FuzzTOML(f *testing.F) {
	simtest.Fuzz(f, Server, "a.toml", "[http.routers.a]\nrule = 'Host(`a.b`)'\nmiddlewares = ['b']\n[[http.routers.a.tls.domains]]\n"+
		"main = 'a'\n"+
		"[http.middlewares]\nb.rateLimit = {average = 1, period = '1m'}")
}

func BenchmarkLongList(b *testing.B) {
	for name, rule := range map[string]string{
		"matchers":  simtest.LongList("HeaderRegexp(`User-Agent`, `(?i)%s`) || ") + "HeaderRegexp(`User-Agent`, `bingbot`)",
		"one regex": "HeaderRegexp(`User-Agent`, `(?i)" + simtest.LongList("%s|") + "bingbot`)",
	} {
		text := "http:\n  routers:\n" + routerText("site", host, "") + "    bots:\n      rule: " + host + " && (" + rule +
			")\n      service: noop@internal"
		b.Run(name, func(b *testing.B) { simtest.Benchmark(b, Server, "a.yml", text, "crawler-blocked") })
	}
}
