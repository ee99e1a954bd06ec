package nginxtest

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// A CrawlerSite is a random site, example.com, whose rules tell crawlers' user agents and addresses apart.
// It takes the client's address from X-Forwarded-For, and the country from CF-IPCountry. Each file holds its own name.
type CrawlerSite struct {
	Files map[string]string
	// Named holds the addresses that its rules name.
	Named []ranges.Span
}

// GenerateForCrawlers makes a site with rules by address, rules on user agents, redirects and gates.
// Many of its addresses lie in and around the given networks. One seed always gives the same site.
func GenerateForCrawlers(seed uint64, networks []netip.Prefix) CrawlerSite {
	g := &crawlerGenerator{generator: generator{Rand: rand.New(rand.NewPCG(seed, 2))}, networks: networks}
	var inServer, inPages []string
	for range 1 + g.IntN(2) {
		kinds := []func() string{g.accessList, g.addressTest, g.agentTest, g.redirect, g.gate, g.gate}
		rule := kinds[g.IntN(len(kinds))]()
		if g.chance(65) {
			inServer = append(inServer, rule)
		} else {
			inPages = append(inPages, rule)
		}
	}
	if g.chance(45) {
		limit := g.limit()
		if g.chance(75) {
			inServer = append(inServer, limit)
		} else {
			inPages = append(inPages, limit)
		}
	}
	server := slices.Concat([]string{"listen 80;", "server_name example.com;", "root html;"}, inServer,
		[]string{block("location /", inPages), "location = /sorry.html { }"},
		g.maybe(45, "location = /robots.txt { }", "location = /robots.txt { allow all; }", `location = /robots.txt { return 200 ""; }`))
	http := slices.Concat([]string{"set_real_ip_from 127.0.0.1;", "real_ip_header X-Forwarded-For;", "limit_req_status 429;"},
		g.inHTTP, []string{block("server", server)})
	files := map[string]string{"nginx.conf": "events {}\n" + block("http", http) + "\n"}
	for _, name := range []string{"index.html", "page.html", "robots.txt", "m/index.html", "m/page.html", "m/robots.txt", "sorry.html"} {
		files["html/"+name] = "# " + name
	}
	return CrawlerSite{Files: files, Named: g.named}
}

type crawlerGenerator struct {
	generator
	networks []netip.Prefix
	named    []ranges.Span
	inHTTP   []string
}

// AddressIn returns a random address of a network.
func AddressIn(random *rand.Rand, network netip.Prefix) netip.Addr {
	bytes := network.Addr().AsSlice()
	for bit := network.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= byte(random.IntN(2)) << (7 - bit%8)
	}
	address, _ := netip.AddrFromSlice(bytes)
	return address
}

// address returns one of a crawler, or one that misses the crawler's network narrowly.
func (g *crawlerGenerator) address(onlyIPv4 bool) netip.Addr {
	networks := slices.DeleteFunc(slices.Clone(g.networks), func(p netip.Prefix) bool { return onlyIPv4 && p.Addr().Is6() })
	network := networks[g.IntN(len(networks))]
	if g.chance(65) {
		network = netip.PrefixFrom(network.Addr(), network.Bits()-3).Masked()
	}
	return AddressIn(g.Rand, network)
}

func (g *crawlerGenerator) name(address netip.Addr, bits int) netip.Prefix {
	network := netip.PrefixFrom(address, bits).Masked()
	g.named = append(g.named, ranges.SpanOf(network))
	return network
}

func (g *crawlerGenerator) network() netip.Prefix {
	address := g.address(false)
	lengths := []int{12, 20, 22, 24, 25, 28, 31, 32}
	if address.Is6() {
		lengths = []int{32, 62, 64, 65, 96, 128}
	}
	return g.name(address, lengths[g.IntN(len(lengths))])
}

func (g *crawlerGenerator) accessList() string {
	var lines []string
	for range 1 + g.IntN(2) {
		network := g.network()
		if g.chance(35) { // an exception that may cover the next line, or only half of it
			bits := min(network.Bits()+g.IntN(3)-1, network.Addr().BitLen())
			lines = append(lines, fmt.Sprintf("allow %s;", g.name(network.Addr(), bits)))
		}
		lines = append(lines, fmt.Sprintf("deny %s;", network))
	}
	return strings.Join(lines, "\n")
}

// define adds a map or a geo, and returns its variable.
func (g *crawlerGenerator) define(heading string, lines ...string) string {
	variable := fmt.Sprintf("$v%d", len(g.inHTTP))
	g.inHTTP = append(g.inHTTP, block(heading+" "+variable, lines))
	return variable
}

// addressFlag returns a variable that is 1 for some addresses, and empty for the others.
func (g *crawlerGenerator) addressFlag() string {
	switch g.IntN(5) {
	case 0:
		span := ranges.SpanOf(g.name(g.address(true), 26))
		span.Last = span.Last.Prev()
		g.named = append(g.named, span)
		return g.define("geo", "ranges;", `default "";`, fmt.Sprintf("%s-%s 1;", span.First, span.Last))
	case 1:
		address := g.address(false)
		g.name(address, address.BitLen())
		return g.define("map $remote_addr", address.String()+" 1;", fmt.Sprintf(`"~%s" 1;`, g.addressRegex()))
	}
	network := g.network()
	lines := []string{`default "";`, network.String() + " 1;"}
	if !network.IsSingleIP() && g.chance(40) {
		lines = append(lines, fmt.Sprintf(`%s "";`, g.name(network.Addr(), network.Bits()+1)))
	}
	return g.define(g.one("geo", "geo $remote_addr", "geo $http_x_forwarded_for"), lines...)
}

func (g *crawlerGenerator) addressRegex() string {
	address := g.address(true)
	g.name(address, 32)
	g.name(address, 24)
	text := regexp.QuoteMeta(address.String())
	start := text[:strings.LastIndex(text, ".")+1]
	return g.one("^"+text+"$", "^"+start, start+`\d+$`, `^(10\.0\.0\.1|`+text+")$", "^"+text[:len(text)-1]+"[0-9]$")
}

func (g *crawlerGenerator) refusal() string {
	return "return " + g.one("403", "403", "444", "503") + ";"
}

func (g *crawlerGenerator) addressTest() string {
	var condition string
	switch g.IntN(5) {
	case 0:
		condition = fmt.Sprintf(`%s ~ "%s"`, g.one("$remote_addr", "$http_x_forwarded_for"), g.addressRegex())
	case 1:
		condition = fmt.Sprintf("$remote_addr = %s", g.name(g.address(true), 32).Addr())
	default:
		condition = g.addressFlag()
	}
	return block("if ("+condition+")", []string{g.refusal()})
}

func (g *crawlerGenerator) agentPattern() string {
	return g.one(`Android 6\.0`, `Android [2-4]\.`, "iPhone OS [5-9]_", "Nexus 5X", "Mobile", "MMB29P", "^(?!Mozilla)", "Baiduspider-r",
		`Android [23]\.`, "iPhone OS [3-7]_", "iPad", "Windows Phone", `Chrome/[1-6]\d\.`,
		"UCBrowser|MicroMessenger", "curl|python", "SM-G9")
}

func (g *crawlerGenerator) agentTest() string {
	condition := fmt.Sprintf(`$http_user_agent ~* "%s"`, g.agentPattern())
	switch g.IntN(4) {
	case 0:
		spared := g.one("Googlebot", "Googlebot|bingbot", "Googlebot|bingbot|Baiduspider")
		condition = g.define("map $http_user_agent", fmt.Sprintf(`"~%s" "";`, spared), fmt.Sprintf(`"~%s" 1;`, g.agentPattern()))
	case 1: // only some user agents from some addresses
		condition = g.define("map $http_user_agent", fmt.Sprintf(`"~%s" %s;`, g.agentPattern(), g.addressFlag()))
	}
	return block("if ("+condition+")", []string{g.refusal()})
}

func (g *crawlerGenerator) redirect() string {
	const gate = `add_header Set-Cookie "seen=1" always;` + "\n"
	who := g.define("map $http_user_agent", fmt.Sprintf(`"~%s" 1;`, g.one("Mobile", "Android|iPhone", g.agentPattern())))
	if g.chance(30) {
		who = g.addressFlag()
	}
	switch g.IntN(5) {
	case 0: // a cookie gate, which never lets in a client without cookies
		isNew := g.define("map $cookie_seen", `1 "";`, "default "+who+";")
		return gate + block("if ("+isNew+")", []string{"return 302 $request_uri;"})
	case 1: // a mobile site whose own pages are redirected again
		return block("if ("+who+")", []string{g.one("return 302 /m/;", "rewrite ^ /m$uri redirect;")})
	case 2:
		return g.one(`rewrite ^/page\.html$ /m/page.html permanent;`, "rewrite ^/$ /index.html redirect;",
			`rewrite ^/robots\.txt$ /m/robots.txt permanent;`)
	}
	isElsewhere := g.define("map $uri", `~^/m/ "";`, "default "+who+";")
	return block("if ("+isElsewhere+")", []string{"return 302 /m$request_uri;"})
}

// gate tests something that a browser may fail too. About half of the gates let the main crawlers in.
func (g *crawlerGenerator) gate() string {
	var before, condition string
	switch g.IntN(6) {
	case 0:
		countries := g.one("DE|AT", "CN", "US", "US|CN", "US|CN|DE", "US|CN|RU")
		condition = g.define("map $http_cf_ipcountry", fmt.Sprintf(`"~^(%s)$" "";`, countries), "default 1;")
	case 1:
		condition = "$http_cf_ipcountry = " + g.one("US", "CN", "RU", "BR")
	case 2:
		before = fmt.Sprintf("valid_referers %sn%d.example.com;\n", g.one("", "none "), g.Uint32()) // nginx refuses a name twice
		condition = "$invalid_referer"
	case 3:
		condition = g.one("$cookie_adult != yes", "$http_cookie !~ adult", "$cookie_banned")
	case 4:
		condition = "$http_accept_language " + g.one("!~* zh", `= ""`, "~* ru", "~* pt")
	default:
		condition = g.define("geo", "default 1;", g.one("198.51.100.0/24", "5.0.0.0/8")+` "";`)
	}
	if g.chance(30) {
		spared := g.one("Googlebot", "Googlebot|bingbot|Baiduspider")
		flag := fmt.Sprintf("$stop%d", g.IntN(1000))
		before += fmt.Sprintf("set %[1]s 0;\nif (%[2]s) { set %[1]s 1; }\n", flag, condition)
		before += fmt.Sprintf("if ($http_user_agent ~ %q) { set %s 0; }\n", spared, flag)
		condition = flag
	}
	action := g.one(g.refusal(), g.refusal(), "return 404;", "return 302 /sorry.html;", "rewrite ^ /sorry.html last;", "return 200 sorry;")
	return before + block("if ("+condition+")", []string{action})
}

func (g *crawlerGenerator) limit() string {
	var key string
	switch g.IntN(4) {
	case 0:
		key = g.define("map $http_user_agent", fmt.Sprintf(`"~%s" $binary_remote_addr;`, g.agentPattern()))
	case 1:
		key = g.define("map "+g.addressFlag(), "1 $binary_remote_addr;")
	default:
		key = g.addressFlag()
	}
	if g.chance(25) {
		key = g.define("map $uri", `/robots.txt "";`, "default "+key+";")
	}
	g.inHTTP = append(g.inHTTP, "limit_req_zone "+key+" zone=some:1m rate=10r/s;")
	return "limit_req zone=some burst=2 nodelay;"
}
