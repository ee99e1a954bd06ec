package cli_test

import (
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

var (
	vault  = "$ANSIBLE_VAULT;1.1;AES256\n30303030303030303030\n3030\n"
	base64 = strings.Repeat("TUlJQ2R3SUJBREFOQmdrcWhraUc5dzBC", 2)
)

const nixModule = "{ ... }:\n{\n  services.nginx.appendHttpConfig = ''\n    " + aZone + "  '';\n}\n"

var encryptedFiles = files{
	"Ansible Vault": vault,
	"git-crypt":     "\x00GITCRYPT\x00\x8f\x12{;\xfe",
	"sops":          "{\n\t\"data\": \"ENC[AES256_GCM,data:" + base64 + ",type:str]\",\n\t\"sops\": {}\n}\n",
	"sops as YAML":  "data: ENC[AES256_GCM,data:" + base64 + ",type:str]\nsops:\n  version: 3.9.0\n",
	"PEM":           "-----BEGIN AGE ENCRYPTED FILE-----\n" + base64 + "\n-----END AGE ENCRYPTED FILE-----\n",
	"base64":        base64 + "\n" + base64 + "\n",
	"UTF-16":        "\xff\xfed\x00e\x00n\x00y\x00",
}

var otherFiles = files{
	"HTML":     "<!DOCTYPE html>\n<html><head><style>\nbody { margin: 0; }\n</style></head>\n<body>Busy&nbsp;now</body></html>\n",
	"prose":    "Put one file for each site here.\n",
	"script":   "#!/bin/sh\nset -e\nif [ -f a ]; then\n  echo ok\nfi\n",
	"INI":      "[www]\n; a comment\nuser = www\n",
	"password": "admin:$apr1$abc$def\n",
	"Git LFS":  "version https://git-lfs.example/spec/v1\noid sha256:4d7a\nsize 12\n",
	"link":     "../sites-available/default",
	"Nix":      nixModule,
}

// expectNoBlame fails if the output calls the input a faulty nginx config.
func expectNoBlame(t *testing.T, o outcome) {
	t.Helper()
	for _, blame := range []string{"invalid-limit", "is missing", "unexpected", "never closed", "would refuse"} {
		if strings.Contains(o.stdout+o.stderr, blame) {
			t.Errorf("the output has %q:\n%s%s", blame, o.stdout, o.stderr)
		}
	}
}

func TestAnOddIncludeIsAnUnknownAndTheOtherSitesAreJudged(t *testing.T) {
	const staff = "server {\nlisten 80;\nserver_name staff.example;\ninclude odd.conf;\n}\n"
	for _, group := range []files{encryptedFiles, otherFiles} {
		for name, text := range group {
			t.Run(name, func(t *testing.T) {
				t.Chdir(nginxtest.Write(t, files{"nginx.conf": mainWith(aZone + siteWith(aLimit) + staff), "odd.conf": text}))
				for _, input := range []string{"nginx.conf", "."} {
					expectNoBlame(t, run(t, "check", input).expect(1, "robots-limited", "The file odd.conf", "also 1 unknown"))
				}
				run(t, "fix", "nginx.conf", "--write", "--test-command=").expect(0)
				run(t, "check", "nginx.conf").expect(3, "The file odd.conf")
				expectNoBlame(t, run(t, "check", "odd.conf").expect(2, "The file odd.conf"))
			})
		}
	}
}

// nginx would not start if the server had the same file, wherever it is included.
func TestAnOddIncludeIsNeverAnAllClear(t *testing.T) {
	for _, main := range []string{
		"include odd.conf;\n" + mainWith(siteWith("")),
		mainWith("geo $unused { include odd.conf; }\n" + siteWith("")),
		mainWith("include *.conf.d/*;\n" + siteWith("")),
		mainWith(siteWith("location /wp-admin/ { include odd.conf; }\n")),
	} {
		t.Chdir(nginxtest.Write(t, files{"nginx.conf": main, "odd.conf": vault, "a.conf.d/odd.conf": vault}))
		run(t, "check", "nginx.conf").expect(3, "odd.conf was not checked", "decrypt it")
	}
	accepted := mainWith(siteWith("# crawlbrake:ignore unknown only headers\ninclude odd.conf;\n"))
	t.Chdir(nginxtest.Write(t, files{"nginx.conf": accepted, "odd.conf": vault}))
	run(t, "check", ".").expect(0)
}

func TestAnOddFileInAFolder(t *testing.T) {
	t.Chdir(nginxtest.Write(t, files{"default.nix": nixModule}))
	expectNoBlame(t, run(t, "check", ".").expect(2, "default.nix", "nginx -T | crawlbrake check -"))
	for _, odd := range []files{{"default.nix": nixModule}, {"nginx.conf": "http {\n% if a:\ngzip on;\n% endif\n}\n"}} {
		odd["site.conf"] = aZone + siteWith(aLimit)
		t.Chdir(nginxtest.Write(t, odd))
		expectNoBlame(t, run(t, "check", ".").expect(1, "robots-limited", "is not nginx syntax", "also 1 unknown"))
		run(t, "trace", ".").expect(0, "is not nginx syntax")
	}
	for _, text := range encryptedFiles {
		t.Chdir(nginxtest.Write(t, files{"site.conf": siteWith(""), "secret.conf": text}))
		run(t, "check", ".").expect(3, "The file secret.conf")
		t.Chdir(nginxtest.Write(t, files{"site.conf": siteWith(""), "site.key": text, "php.conf": otherFiles["INI"]}))
		run(t, "check", ".").expect(0)
	}
}

func TestASyntaxErrorInPlainConfigIsStillTold(t *testing.T) {
	for text, want := range map[string]string{
		"deny 192.0.2.1\n": `";" is missing`,
		"# {{ a comment }}\nlocation /a {\nreturn 200 \"{{ a }}\";\n":    "never closed",
		"location /a {\nproxy_set_header A $HTTP_A;\nreturn 204\n}\n":    `";" is missing`,
		"location /a { return 204}\n":                                    `";" is missing`,
		"location /a {\nreturn 204；\n}\n":                                `";" is missing`,
		"set $a ${b}c;\n}\n":                                             "no block is open",
		"gzip on;\n}\n":                                                  "no block is open",
		"gzip on;;\n":                                                    `unexpected ";"`,
		"add_header A \"b;\ngzip on;\n":                                  "never closed",
		"192.0.2.1 1;\n192.0.2.2 1\n":                                    `";" is missing`,
		"map $uri $a {\n~^/a 1\n}\n":                                     `";" is missing`,
		"location ~ ^/[#?]a {\nlimit_req_status 429;\nreturn 204;\n":     "never closed",
		"content_by_lua_block { t = {{1}} }\nlocation /a {\nreturn 204;": "never closed",
	} {
		t.Chdir(nginxtest.Write(t, files{"nginx.conf": mainWith(siteWith("include part.conf;\n")), "part.conf": text}))
		run(t, "check", "nginx.conf").expect(2, "part.conf:", want)
	}
}

func TestEntriesOverSeveralLinesAreNotForeign(t *testing.T) {
	t.Chdir(nginxtest.Write(t, files{
		"nginx.conf": mainWith("types { include kinds; }\nmap $uri $to { include moved; }\n" + siteWith("")),
		"kinds":      "text/html\n  html htm;\n",
		"moved":      "/old\n  /new;\n~^/a/(.*)$\n  /b/$1;\n",
	}))
	run(t, "check", "nginx.conf").expect(0)
}

func TestATableInPlaceOfDirectivesIsOneUnknown(t *testing.T) {
	t.Chdir(nginxtest.Write(t, files{"nginx.conf": mainWith(siteWith("include table;\n")), "table": "192.0.2.1 1;\n192.0.2.2 1;\n"}))
	run(t, "check", "nginx.conf").expect(3, "not nginx directives", "1 unknown")
}

func TestATemplateThatCannotBeReadIsToBeRenderedFirst(t *testing.T) {
	for language, lines := range map[string]string{
		"Mako":             "% if strict:\n" + aLimit + "% else:\n" + aLimit + "% endif\n",
		"Terraform":        "%{ if strict }\n" + aLimit + "%{ endif }\n",
		"Terraform call":   `add_header A "${lookup(var.a, "b")}";` + "\n",
		"Template Toolkit": "[% IF strict %]\n" + aLimit + "[% END %]\n",
		"Smarty":           "{if $strict}\n" + aLimit + "{/if}\n",
		"Smarty value":     "root {$root};\n",
		"Python":           "root {site.root};\n",
		"FreeMarker":       "<#if strict>\n" + aLimit + "</#if>\n",
		"PHP":              "<?php if ($strict) { ?>\n" + aLimit + "<?php } ?>\n",
		"PHP with colons":  "<?php if ($strict): ?>\n" + aLimit + "<?php endif; ?>\n",
		"m4":               "ifdef(`STRICT', `\n" + aLimit + "')\n",
		"Razor":            "@if (strict) {\n" + aLimit + "}\n",
		"Jinja":            "location /a {{ opening }}\nreturn 204;\n}\n",
		"sed":              "<EXTRA_LINES>\n" + aLimit,
		"numbers":          "limit_req zone=z burst=[% burst %] nodelay;\n",
		"PHP numbers":      "limit_req zone=z burst=<?= $burst ?>;\n",
		"format numbers":   "limit_conn %(zone)s %(most)d;\n",
		"whole line":       "limit_conn ${zone_and_number};\n",
		"zone":             "limit_req zone=[[ .Zone ]];\n",
		"status":           "limit_req_status <status>;\n",
	} {
		t.Run(language, func(t *testing.T) {
			o := run(t, "check", writeFile(t, "nginx.conf", mainWith(aZone+siteWith(lines))))
			expectNoBlame(t, o)
			if text := strings.Join(strings.Fields(o.stdout+o.stderr), " "); o.exit == 0 || !strings.Contains(text, "ender it first") {
				t.Errorf("exit code %d, with %s", o.exit, text)
			}
		})
	}
}

func TestASlipInALimitIsStillInvalid(t *testing.T) {
	for _, lines := range []string{
		"limit_req zone=z burst=5, nodelay;\n",
		"limit_req zone=z burst=５;\n",
		"limit_req zone=z burst=5\ntry_files $uri @app;\n",
		"limit_req zone={{ zone }} burst=0;\n",
		"limit_conn PERIP;\n",
	} {
		run(t, "check", writeFile(t, "nginx.conf", mainWith(aZone+siteWith(lines)))).expect(1, "invalid-limit")
	}
}
