package apache

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/simtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

var rig = simtest.Rig{Server: Server, Main: []string{"httpd.conf"}, Start: func(t *testing.T, dir, address string) {
	program, err := filepath.EvalSymlinks(testprog.Find(t, "apache2-unpacked"))
	testprog.Must(t, err)
	// One process, since each has its own counters for mod_evasive.
	cmd := exec.Command(program, "-X", "-d", dir, "-f", filepath.Join(dir, "httpd.conf"))
	cmd.Env = append(os.Environ(), "MODULES="+filepath.Join(program, "../../lib/apache2/modules"))
	testprog.Start(t, cmd).AwaitPort(address)
}}

// evasion never lets a counter run out during a test.
const evasion = "LoadModule evasive20_module ${MODULES}/mod_evasive20.so\nDOSPageInterval 60\nDOSSiteInterval 60\nDOSLogDir @DIR@\n"

func files(main, htaccess string) simtest.Files {
	text := "ServerName www.example.com\nListen @LISTEN@\nPidFile @DIR@/pid\nErrorLog /dev/null\nDefaultRuntimeDir @DIR@\n" +
		"User nobody\nGroup nogroup\nDocumentRoot @DIR@/www\nMaxKeepAliveRequests 0\n"
	for _, name := range strings.Fields("mpm_event authz_core authz_host authz_user authn_core authn_file auth_basic access_compat " +
		"rewrite headers setenvif alias dir proxy proxy_http") {
		text += fmt.Sprintf("LoadModule %s_module ${MODULES}/mod_%[1]s.so\n", name)
	}
	all := simtest.Files{
		"httpd.conf":    text + "<Directory @DIR@/www>\n  AllowOverride All\n  Require all granted\n</Directory>\n" + main + "\n",
		"www/.htaccess": htaccess + "\n",
	}
	for _, name := range strings.Fields("robots.txt index.html page.html sitemap.xml admin/index.html api/index.html") {
		all["www/"+name] = "# " + name
	}
	return all
}

const (
	engine    = "RewriteEngine On\n"
	forbid    = "RewriteRule .* - [F,L]\n"
	wordPress = "RewriteRule ^index\\.html$ - [L]\nRewriteCond %{REQUEST_FILENAME} !-f\nRewriteCond %{REQUEST_FILENAME} !-d\n" +
		"RewriteRule . /index.html [L]\n"
	limited, blocked = "refusal-status robots-limited", "crawler-blocked robots-blocked"
)

func agent(pattern, flags string) string {
	return "RewriteCond %{HTTP_USER_AGENT} " + pattern + " [" + flags + "]\n"
}

func TestCasesOnApache(t *testing.T) {
	folder := func(name, want, text string) simtest.Case {
		return simtest.Case{Name: name, Want: want, Files: files("", text)}
	}
	main := func(name, want, text string) simtest.Case {
		return simtest.Case{Name: name, Want: want, Files: files(text, "")}
	}
	withoutCompat := files("", "<Files *.txt>\nRequire all denied\n</Files>")
	withoutCompat["httpd.conf"] = strings.Replace(withoutCompat["httpd.conf"], "LoadModule access_compat", "#", 1)
	const satisfy = "Satisfy Any\nRequire all granted\n"
	rig.RunCases(t, []simtest.Case{
		folder("the word bot", blocked, engine+agent("(bot|crawl|spider)", "NC")+forbid),
		folder("OR on the last condition", blocked, engine+agent("GPTBot", "NC,OR")+agent("CCBot", "NC,OR")+forbid),
		folder("an empty alternative", blocked, engine+agent("(GPTBot|CCBot|)", "NC")+forbid),
		folder("OR after a test of its own", blocked, engine+agent("bot", "NC")+"RewriteCond %{QUERY_STRING} x [OR]\n"+forbid),
		folder("no OR", "", engine+agent("Googlebot", "NC")+agent("bingbot", "NC")+forbid),
		folder("below a front controller", blocked, engine+wordPress+agent("bot", "NC")+forbid),
		folder("robots.txt is spared", "crawler-blocked", engine+agent("Spider", "NC")+"RewriteRule !^/?robots\\.txt$ - [F]"),
		folder("only AI bots", "", engine+agent("GPTBot", "NC")+"RewriteCond %{REQUEST_URI} !=/robots.txt\n"+forbid),
		folder("the engine is off", "", agent("bot", "NC")+forbid),
		folder("Deny from env", blocked, "SetEnvIfNoCase User-Agent spider bad\n<Limit GET POST>\nOrder Allow,Deny\nAllow from all\n"+
			"Deny from env=bad\n</Limit>"),
		folder("only for POST", "", "BrowserMatchNoCase spider bad\n<Limit POST>\nDeny from env=bad\n</Limit>"),
		folder("Require not env", blocked, "BrowserMatch bot bad\n<RequireAll>\nRequire all granted\nRequire not env bad\n</RequireAll>"),
		folder("If", blocked, "<If \"%{HTTP_USER_AGENT} =~ /bot/ && -z req('Referer')\">\nRequire all denied\n</If>"),
		folder("a regex for the header's name", blocked, "SetEnvIfNoCase ^User-Agent$ bot bad\nDeny from ENV=bad"),
		folder("a variable in lower case", blocked, engine+"RewriteCond %{http_user_agent} bot\n"+forbid),
		{Name: "no mod_access_compat", Want: "robots-blocked", Files: withoutCompat},
		folder("a variable that comes too late", "", "Deny from env=bad\n"+engine+agent("bot", "NC")+"RewriteRule ^ - [E=bad:1]"),
		folder("text files", "robots-blocked", "<FilesMatch \"\\.(txt|log)$\">\nRequire all denied\n</FilesMatch>"),
		main("in a virtual host", blocked, "<VirtualHost *:@PORT@>\nServerName www.example.com\n"+engine+agent("bot", "NC")+forbid+
			"</VirtualHost>"),
		main("not inherited", "", engine+agent("bot", "NC")+forbid+"<VirtualHost *:@PORT@>\nServerName www.example.com\n</VirtualHost>"),
		main("mod_evasive", limited, evasion+"DOSPageCount 2\nDOSSiteCount 50"),
		main("its defaults", limited, evasion),
		main("granted alone", limited, evasion+"<Location /robots.txt>\nRequire all granted\n</Location>"),
		main("an ErrorDocument", limited, evasion+"<Location /robots.txt>\nErrorDocument 403 /robots.txt\n</Location>"),
		main("Satisfy Any", "refusal-status", evasion+"<LocationMatch \"^/robots\\.txt$\">\n"+satisfy+"</LocationMatch>"),
		{Name: "Satisfy Any in .htaccess", Files: files(evasion+"DOSHTTPResponseCode 429",
			"<Files robots.txt>\n"+satisfy+"</Files>\n"+wordPress)},
		{Name: "END does not reach the index", Want: "crawler-blocked", Files: files(engine+agent("bot", "NC")+"RewriteRule \\.html$ - [F]",
			engine+"RewriteRule ^ - [END]")},
		main("in front of a backend", limited, evasion+"ProxyPass / http://@ORIGIN@/"),
	})
}

func TestWithoutApache(t *testing.T) {
	lone := func(name, want, text string) simtest.Case {
		return simtest.Case{Name: name, Want: want, Files: simtest.Files{".htaccess": text}}
	}
	debian := func(name, want string, more simtest.Files) simtest.Case {
		all := simtest.Files{
			"apache2.conf": "PidFile x\nIncludeOptional mods-enabled/*.load\nInclude ports.conf\n<Directory />\nRequire all denied\n" +
				"</Directory>\n" +
				"<Directory /var/www/>\nAllowOverride None\nRequire all granted\n</Directory>\n" +
				"IncludeOptional /etc/apache2/sites-enabled/*.conf\n",
			"ports.conf":             "Listen 80\n<IfModule ssl_module>\nListen 443\n</IfModule>\n",
			"mods-enabled/core.load": "LoadModule authz_core_module x.so\nLoadModule rewrite_module y.so\n",
		}
		maps.Copy(all, more)
		return simtest.Case{Name: name, Want: want, Files: all}
	}
	site := func(text string) simtest.Files {
		return simtest.Files{"sites-enabled/a.conf": "<VirtualHost *:80>\nServerName a.example.com\nDocumentRoot /var/www/a\n" + text +
			"\n</VirtualHost>"}
	}
	const denyBots = "BrowserMatch bot bad\nDeny from env=bad\n"
	const toWWW = "RewriteCond %{HTTP_HOST} !^www\\.shop\\.example$\nRewriteRule (.*) https://www.shop.example/$1 [R=301,L]\n"
	simtest.Expect(t, Server, []simtest.Case{
		lone("WordPress", "", "\ufeff<IfModule mod_rewrite.c>\r\n"+strings.ReplaceAll(engine+wordPress, "\n", "\r\n")+"</IfModule>"),
		lone("Laravel", "", engine+"RewriteCond %{REQUEST_FILENAME} !-d\nRewriteCond %{REQUEST_FILENAME} !-f\nRewriteRule ^ index.php [L]"),
		lone("behind a redirect to one name", blocked, engine+toWWW+agent("bot", "NC")+forbid),
		lone("a continued line", blocked, engine+agent("(GPTBot|\\\nbingbot)", "NC")+forbid),
		lone("Google's addresses", blocked, "Deny from 66.249"),
		lone("its name in DNS", blocked, "Deny from .googlebot.com"),
		lone("another name", "", "Deny from spam.example"),
		lone("a regex for addresses", blocked, engine+"RewriteCond %{REMOTE_ADDR} ^66\\.249\\.\n"+forbid),
		lone("a country", blocked, engine+"RewriteCond %{ENV:GEOIP_COUNTRY_CODE} !^CN$\n"+forbid),
		lone("a country under another name", blocked, "MaxMindDBEnv FROM DB/country/iso_code\nSetEnvIf FROM US bad\nDeny from env=bad"),
		lone("a network's number", "unknown", "MaxMindDBEnv AS DB/autonomous_system_number\nSetEnvIf AS ^15169$ bad\nDeny from env=bad"),
		lone("a block page that is not here", "crawler-blocked", engine+agent("bot", "NC")+
			"RewriteRule !^(no\\.html|robots\\.txt)$ /no.html [L]"),
		lone("a maintenance switch", "unknown", engine+"RewriteCond %{DOCUMENT_ROOT}/down -f\nRewriteRule ^ - [R=503]"),
		lone("the time of day", "unknown", engine+"RewriteCond %{TIME_HOUR} ^0\n"+forbid),
		lone("a space in a regex", "unknown", engine+agent("Some Crawler", "NC")+forbid),
		lone("a space in the flags", "unknown", engine+agent("GPTBot", "NC, OR")+agent("CCBot", "NC")+forbid),
		lone("quotes and escapes", "", engine+agent(`"Some Crawler"`, "OR")+agent(`Other\ Crawler`, "NC")+"RewriteRule ^ - [F] # why"),
		lone("a space in Order", "unknown", "Order allow, deny\nAllow from all"),
		lone("a comment after Deny", "unknown", "Deny from 10.1 # spam"),
		lone("a negation alone", "unknown", "Require all granted\nRequire not ip 10.1"),
		lone("a list from the environment", "unknown", engine+agent("${BOTS}", "NC")+forbid),
		lone("Limit in RequireAll", "unknown", "<RequireAll>\nRequire all granted\n<Limit GET>\nRequire env a\n</Limit>\n</RequireAll>"),
		lone("a group in a variable", "unknown", "BrowserMatch (bing)bot who=$1\n"+engine+"RewriteCond %{ENV:who} bing\n"+forbid),
		lone("a group in an expression", "unknown", "Require expr %{HTTP_USER_AGENT} !~ /(bing)bot/ || '$1' != 'bing'"),
		lone("Redirect without a path", "crawler-blocked", "<If \"%{HTTP_USER_AGENT} =~ /bot/\">\nRedirect 301 https://a.example/\n</If>"),
		lone("the engine is left to the main config", blocked, agent("bot", "NC")+forbid),
		lone("a limit on connections", "unknown", "MaxConnPerIP 1"),
		lone("a value that doubles", "", engine+strings.Repeat("RewriteRule ^ - [E=a:x%{ENV:a}%{ENV:a}]\n", 60)),
		lone("a path that doubles", "robots-blocked", engine+strings.Repeat("RewriteRule ^(robots.*) $1$1\n", 60)),
		lone("at the top of the file system", "robots-blocked", engine+"RewriteRule ^robots - [F]"),
		lone("ModSecurity", "unknown", "SecRuleEngine On\nSecRule IP:n \"@gt 5\" \"id:11,deny\""),
		lone("ModSecurity is off", "", "<IfModule mod_security2.c>\nSecRuleEngine Off\n</IfModule>"),
		lone("a section that is not closed", ".htaccess:1:1: <Files> is not closed", "<Files x>"),
		lone("too deep", "nested more than 100 deep", strings.Repeat("<IfModule x>\n", 101)),
		lone("a template", "Render it first", "Deny from {{ banned }}"),
		{Name: "a folder below the root", Want: blocked, Files: simtest.Files{
			".htaccess": engine + "RewriteRule ^(.*)$ public/$1 [L]", "public/.htaccess": agent("bot", "NC") + forbid,
		}},
		{Name: "mod_evasive alone", Want: limited, Files: simtest.Files{"evasive.conf": "DOSPageCount 2\nDOSWhitelist 127.0.0.*"}},
		{Name: "its fork", Files: simtest.Files{"evasive.conf": "DOSPageCount 2\nDOSHTTPStatus 429\nDOSWhitelistUri ^/robots\\.txt$"}},
		debian("Debian's tree", "", site("")),
		debian("a module that is not loaded", "", site("<IfModule mod_evasive20.c>\nDOSPageCount 2\n</IfModule>")),
		debian("one that is", blocked, site("<IfModule mod_rewrite.c>\n"+engine+agent("bot", "NC")+forbid+"</IfModule>")),
		debian("a .htaccess out of sight", "unknown", site("<Directory /var/www/a>\nAllowOverride All\n</Directory>")),
		debian("a module's file name", blocked, site("LoadModule a_module mod_b.so\n<IfModule mod_b.c>\n"+engine+agent("bot", "NC")+forbid+
			"</IfModule>")),
		debian("a name from the command line", "unknown", site("<IfDefine SSL>\n"+engine+forbid+"</IfDefine>")),
		debian("a path of Windows", blocked, site("DocumentRoot D:\\a\n<Directory D:/a>\n"+denyBots+"</Directory>")),
		{Name: "no DocumentRoot", Want: "unknown", Files: simtest.Files{"a.conf": "<Directory /srv>\n" + denyBots + "</Directory>"}},
		{Name: "a host for each address", Want: blocked, Files: simtest.Files{
			"a.conf": "<VirtualHost 10.0.0.1:80>\n</VirtualHost>\n<VirtualHost 10.0.0.2:80>\n<Location />\n" + denyBots +
				"</Location>\n</VirtualHost>",
		}},
		{Name: "the main file below ServerRoot", Want: blocked, Files: simtest.Files{
			"opt/etc/httpd.conf": "ServerRoot /opt\nInclude etc/bots", "opt/etc/bots": "<Location />\n" + denyBots + "</Location>",
		}},
		debian("a missing include", "unknown", site("Include /opt/bots.conf")),
		debian("a cycle", "include cycle", site("Include sites-enabled/a.conf")),
	})
}

func TestClaims(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       bool
	}{
		{".htaccess", "", true},
		{"htaccess.txt", "# rules\nOptions -Indexes", true},
		{"default", "Listen 80\n<VirtualHost *:80>", true},
		{"class-htaccess.php", "<?php\n", false},
		{"nginx.htaccess", "rewrite ^/a /b last;", false},
		{"readme.txt", "Paste this:\n" + engine, false},
	} {
		if got := claims(c.name, source.NewFile(c.name, c.text)); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestABlockedSectionIsFound(t *testing.T) {
	for name, text := range map[string]string{
		"in a variable":      "BrowserMatch bot bad\nSetEnvIf Request_URI ^/blog/ blog\nRewriteCond %{ENV:bad}%{ENV:blog} 11\n",
		"after private ones": agent("bot", "NC") + "RewriteCond %{REQUEST_URI} ^/(admin|login|api|account|cart|blog)/\n",
	} {
		f := simtest.Finding(rig.New(t, files("", engine+text+forbid)).Check(t), rules.CrawlerBlocked)
		if f == nil || !strings.Contains(f.Message, "/blog/") {
			t.Errorf("%s: got %v", name, f)
		}
	}
}

func generate(d simtest.Dice) simtest.Files {
	words := func() string {
		return d.Pick("GPTBot", "bot", "(spider|CCBot)", "^Mozilla/5\\.0\\ \\(compatible", "Firefox", "\\bbingbot\\b")
	}
	condition := func() string {
		return "RewriteCond " + d.Pick("%{HTTP_USER_AGENT} "+words(), "%{HTTP_USER_AGENT} "+words(), "%{HTTP:User-Agent} !"+words(),
			"%{REQUEST_URI} !=/robots.txt", "%{REQUEST_URI} ^/(api|admin)", "%{QUERY_STRING} id=", "%{HTTP_REFERER} ^$", "%{ENV:bad} =1",
			"%{REQUEST_FILENAME} -f", "%{REQUEST_FILENAME} !-f", "%{THE_REQUEST} \\.txt", "%{REMOTE_ADDR} ^10\\.") +
			d.Pick("", " [NC]", " [NC,OR]")
	}
	rewrite := func(root string) string {
		return engine + d.Some(1, 3, "\n", func() string {
			return d.Some(1, 3, "\n", condition) + "\nRewriteRule " + d.Pick(".*", "^", "!robots\\.txt$", "\\.html$", "^"+root+"api/") +
				" " +
				d.Pick("- [F]", "- [F,L]", "- [R=503,L]", "- [L]", "- [S=1]", "- [C]", "- [E=bad:1]", "- [END]",
					"https://other.example/ [R=301,L]",
					"/index.html [END]")
		}) + "\n"
	}
	setters := func() string {
		return d.Some(1, 3, "\n", func() string {
			return d.Pick(`BrowserMatchNoCase "`+words()+`" bad`, `SetEnvIf User-Agent "`+words()+`" bad=1`,
				"SetEnvIf Request_URI robots !bad")
		}) + "\n"
	}
	access := func() string {
		return d.Pick("Deny from env=bad", "Order Allow,Deny\nAllow from all\nDeny from env=bad 10.1",
			"Order Deny,Allow\nDeny from env=bad\n"+
				"Allow from 10.0.0.0/255.0.0.0", "<Limit POST>\nDeny from all\n</Limit>", "Satisfy Any\nRequire all granted",
			"Require all granted",
			"<RequireAll>\nRequire all granted\nRequire not env bad\nRequire not ip 10.2\n</RequireAll>",
			"<RequireAll>\nRequire method GET\n<RequireNone>\nRequire env bad\n</RequireNone>\n</RequireAll>",
			"Require expr \"%{HTTP_USER_AGENT} !~ /spider/i || %{REQUEST_URI} in {'/robots.txt', '/x'}\"",
			"<LimitExcept GET>\nRequire all denied\n</LimitExcept>") + "\n"
	}
	wrap := func(opening string) string {
		return "<" + opening + ">\n" + access() + "</" + strings.Fields(opening)[0] + ">\n"
	}
	folder := d.Some(0, 3, "", func() string {
		return d.Pick(rewrite(""), setters(), access(),
			wrap(d.Pick("Files robots.txt", `FilesMatch "\.(html|xml)$"`, `If "%{QUERY_STRING} == ''"`)))
	}) + d.Pick("", "", engine+wordPress, "FallbackResource /index.html")
	server := d.Some(0, 3, "", func() string {
		return d.Pick(rewrite("/"), setters(), setters(),
			wrap(d.Pick("Location /", "Location /admin", `LocationMatch "^/robots"`, "Directory @DIR@/www")),
			"Redirect 301 /admin https://other.example/\n", "ProxyPass /api/ http://@ORIGIN@/\n")
	})
	if d.IntN(2) == 0 {
		server = d.Pick("", setters(), wrap("Location /")) + "<VirtualHost *:@PORT@>\nServerName other.example\n</VirtualHost>\n" +
			"<VirtualHost *:@PORT@>\nServerName example.com\nServerAlias *.example.com\n" + server + "</VirtualHost>\n"
	}
	if d.IntN(3) == 0 {
		server = evasion + d.Pick("DOSPageCount 3", "DOSPageCount 20\nDOSSiteCount 8\nDOSHTTPResponseCode 429") + "\n" + server
	}
	return files(server, folder)
}

func TestGeneratedConfigsOnApache(t *testing.T) { rig.RunGenerated(t, generate) }

func FuzzHtaccess(f *testing.F) {
	simtest.Fuzz(f, Server, ".htaccess", engine+wordPress+agent("(a|)", "NC,OR")+forbid,
		"SetEnvIf A b c\nDeny from env=c 1.2/8\nRedirect gone /x",
		"<If \"!(-R '10.0.0.0/8' or %{A} in {'b'}) && -f '%{B}'\">\nRequire not host a\n</If>\n<Else>\n"+
			"Header always set Expires 0 env=!a\n</Else>")
}

func FuzzMainConfig(f *testing.F) {
	simtest.Fuzz(f, Server, "httpd.conf", files(evasion, "")["httpd.conf"], "Define a b\n<VirtualHost *:443>\nServerName ${a}.example\n"+
		"<Location /x>\nProxyPass http://a\n</Location>\nAliasMatch ^/(.*) /$1\nRewriteEngine on\nRewriteRule (.*) /$1 [PT]\n"+
		"</VirtualHost>")
}

func BenchmarkLongList(b *testing.B) {
	addresses := ""
	for i := range strings.Count(simtest.LongList("%s\n"), "\n") {
		addresses += fmt.Sprintf("Deny from 45.%d.%d.0/25\n", i/250, i%250)
	}
	for name, text := range map[string]string{
		"SetEnvIf":    simtest.LongList("BrowserMatchNoCase \"(?:\\b)%s(?:\\b)\" bad\n") + "BrowserMatch bingbot bad\nDeny from env=bad\n",
		"RewriteCond": engine + simtest.LongList("RewriteCond %%{HTTP_USER_AGENT} \\b%s\\b [NC,OR]\n") + agent("bingbot", "NC") + forbid,
		"RewriteRule": engine + simtest.LongList("RewriteCond %%{HTTP_USER_AGENT} %s [NC]\n"+forbid) + agent("bingbot", "NC") + forbid,
		"Referer":     engine + simtest.LongList("RewriteCond %%{HTTP_REFERER} %s\\.example [NC,OR]\n") + agent("bingbot", "NC") + forbid,
		"Deny":        addresses + "Deny from 66.249\n",
		"one regex":   engine + agent("("+simtest.LongList("%s|")+"bingbot)", "NC") + forbid,
	} {
		b.Run(name, func(b *testing.B) { simtest.Benchmark(b, Server, ".htaccess", text+wordPress, blocked) })
	}
}
