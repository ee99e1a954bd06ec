package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

func template(t *testing.T, lines string) string {
	return writeFile(t, "nginx.conf.j2", mainWith(aZone+siteWith(lines)))
}

func TestAFaultInSomeBranchesNamesItsCondition(t *testing.T) {
	for _, c := range []struct{ lines, condition, harms, spares string }{
		{"{% if on %}LIMIT{% endif %}", `"on" is true`, "on=true", "on=false"},
		{"{% if a is not defined or a|bool == false %}{% else %}LIMIT{% endif %}", `"a is defined" is true`, "a=yes", "a=no"},
		{"{% if env == 'dev' %}{% elif env == \"prod\" %}LIMIT{% endif %}", `"env == 'prod'" is true`, "env=prod", "env=dev"},
		{"<% unless @open -%>LIMIT<% end -%>", `"@open" is false`, "open=", "open=1"},
		{`{{- if ne .Values.env "dev" }}LIMIT{{- end }}`, `is false`, "Values.env=prod", ".Values.env=dev"},
		{"{{^open}}LIMIT{{/open}}", `"open" is false`, "open=false", "open=true"},
	} {
		path := template(t, strings.Replace(c.lines, "LIMIT", "\n"+aLimit, 1)+"\n")
		result := decode[checkResult](run(t, "check", path, "--format=json").expect(1))
		if f := result.has("robots-limited"); f == nil || f.Severity != "error" || !strings.Contains(f.OnlyIf, c.condition) {
			t.Errorf("%s: got %+v", c.lines, f)
		}
		run(t, "check", path, "--var", c.harms).expect(1, "nginx.conf.j2:8")
		run(t, "check", path, "--var", c.spares).expect(0)
	}
}

func TestBranchesAreJudgedOneAtATime(t *testing.T) {
	const exempt = "location = /robots.txt { return 200; }\n"
	var many string
	for i := range 40 {
		many += fmt.Sprintf("{%% if c%d %%}\ngzip_comp_level 1;\n{%% endif %%}\n", i)
	}
	for lines, exit := range map[string]int{
		"{% if a %}\n" + aLimit + "{% else %}\nlimit_req zone=z burst=9;\n{% endif %}\n":                              1,
		many + "{% if a %}\n" + aLimit + "{% endif %}{% if not a %}\n" + aLimit + "{% endif %}\n":                     1,
		"limit_req zone=z {% if a %}burst=1{% else %}burst=2{% endif %};\n":                                           1,
		"{% if a %}\nadd_header X-A 1;\n{% endif %}\n" + many:                                                         0,
		"{% if a %}{% if not a %}\n" + aLimit + "{% endif %}{% endif %}\n":                                            0,
		"{% if e == 'a' %}{% if e == 'b' %}\n" + aLimit + "{% endif %}{% endif %}\n":                                  0,
		aLimit + "{% if a %}\n" + exempt + "{% endif %}\n":                                                            3,
		strings.ReplaceAll(many, "gzip_comp_level 1;", "add_header X-A 1;") + "{% if z %}" + aLimit + "{% endif %}\n": 1,
		"{% if closed %}\nreturn 503;\n{% endif %}\n":                                                                 3,
		"location /a {\n{% if a %}\n}\n{% endif %}\n":                                                                 3,
	} {
		run(t, "check", template(t, lines)).expect(exit)
	}
}

func TestAZoneIncludedByBothBranchesIsDefinedOnce(t *testing.T) {
	http := "http {\ninclude zones.conf;\n" + siteWith("") + "}\n"
	t.Chdir(nginxtest.Write(t, files{
		"zones.conf":    aZone,
		"nginx.conf.j2": "events {}\n{% if tls %}\n" + http + "{% else %}\n" + http + "{% endif %}\n",
	}))
	run(t, "check", "nginx.conf.j2").expect(0)
	run(t, "fix", "nginx.conf.j2").expect(0)
}

func TestIncludesFindTemplates(t *testing.T) {
	for _, include := range []string{
		"{% include 'parts/limit.conf.j2' %}", `{%- include "parts/limit.conf" with context -%}`, "{{> parts/limit.conf}}",
		"<%= scope.function_template(['parts/limit.conf.j2']) %>", "{{ lookup('template', 'parts/limit.conf.j2') }}",
		"include parts/limit.conf;", "include parts/*.conf;", "include {{ folder }}/limit.conf;",
	} {
		t.Chdir(nginxtest.Write(t, files{"nginx.conf.j2": mainWith(aZone + siteWith(include+"\n")), "parts/limit.conf.j2": aLimit}))
		run(t, "check", "nginx.conf.j2", "--var", "folder=parts").expect(1, "limit.conf.j2:1")
		run(t, "fix", "nginx.conf.j2", "--var", "folder=parts", "--write", "--test-command=").expect(0)
		run(t, "check", "nginx.conf.j2", "--var", "folder=parts").expect(0)
	}
	run(t, "check", template(t, "{% include 'absent.j2' %}\n")).expect(3, "absent.j2")
}

func TestVarsFillPlaceholders(t *testing.T) {
	for _, placeholder := range []string{"{{ B }}", "{{ B | default(1) }}", "<%= @B %>", "{{ .B }}", "${B}", "${B:-1}", "__B__", "$B"} {
		path := template(t, "limit_req zone=z burst="+placeholder+" nodelay;\n")
		run(t, "trace", path, "--var", "B=77", "--format=json").expect(0, "78 of 78")
		if result := decode[checkResult](run(t, "check", path, "--format=json")); result.has("invalid-limit") != nil {
			t.Errorf("%s is taken for a wrong number", placeholder)
		}
	}
	run(t, "check", template(t, "limit_req zone=z burst=$b;\n"), "--var", "b=4").expect(1, "burst of 4")
	path := template(t, "")
	run(t, "check", path, "--var", "typo=1").expect(0, "--var typo was not used")
	run(t, "check", path, "--var", "a").expect(2, "NAME=VALUE")
	run(t, "check", path, "--var", "a b=1").expect(2, "NAME=VALUE")
	run(t, "check", path, "--var", "a=1", "--var", "a=2").expect(2, "twice")
}

func TestFixKeepsWhatVarsFill(t *testing.T) {
	text := "limit_req_zone $binary_remote_addr zone={{ zone }}:1m rate={{ rate }}r/s;\n" +
		"server {\nserver_name {{ name }};\nroot /srv/{{ name }};\nadd_header X-Site {{ name }} always;\n{% if on %}\n" +
		"limit_req zone={{ zone }} burst={{ burst }} nodelay;\n{% endif %}\nlocation / { proxy_pass http://{{ backend }}; }\n}\n"
	values := map[string]string{"zone": "myzone", "rate": "17", "burst": "73", "name": "my.example", "backend": "127.0.0.1:9", "on": "true"}
	args := []string{writeFile(t, "nginx.conf.j2", mainWith(text))}
	for name, value := range values {
		args = append(args, "--var", name+"="+value)
	}
	run(t, append([]string{"fix", "--write", "--test-command="}, args...)...).expect(0)
	patched := readFile(t, args[0])
	for _, value := range values {
		if strings.Contains(patched, value) {
			t.Errorf("the value %s was written into\n%s", value, patched)
		}
	}
	run(t, append([]string{"check"}, args...)...).expect(0)
}

func TestNginxAgreesWithEachBranchBeforeAndAfterFix(t *testing.T) {
	path := template(t, "{% if on %}\nlimit_req zone=z burst={{ burst }} nodelay;\n{% endif %}\n")
	branch := regexp.MustCompile(`(?s)\{% if on %\}(.*)\{% endif %\}`)
	compare := func(on, body string, exit, status int) {
		t.Helper()
		run(t, "check", path, "--var", "on="+on, "--var", "burst=2").expect(exit)
		rendered := strings.NewReplacer("{{ burst }}", "2", "1r/s", "1r/m").Replace(branch.ReplaceAllString(readFile(t, path), body))
		nginx := nginxtest.Stage(t, nginxtest.Write(t, files{"nginx.conf": rendered})).Start()
		defer nginx.Stop()
		for range 5 {
			nginx.Get(nginxtest.Request{Host: "a.example", Target: "/"})
		}
		if got := nginx.Get(nginxtest.Request{Host: "a.example", Target: "/robots.txt"}).Status; got != status {
			t.Errorf("robots.txt gets %d, want %d, from\n%s", got, status, rendered)
		}
	}
	compare("true", "$1", 1, 503)
	compare("false", "", 0, 200)
	run(t, "fix", path, "--var", "on=true", "--var", "burst=2", "--write", "--test-command=").expect(0)
	compare("true", "$1", 0, 200)
	compare("false", "", 0, 200)
}

func TestABranchWithoutAServerCountsOnlyIfItMayHideOne(t *testing.T) {
	for other, exit := range map[string]int{"": 0, "include sites.conf;\n": 3} {
		text := mainWith("{% if a %}\n" + siteWith("") + "{% else %}\n" + other + "{% endif %}\n")
		run(t, "check", writeFile(t, "nginx.conf.j2", text)).expect(exit)
	}
}

func TestAMacroIsReadOnlyWhereItsPlaceIsCertain(t *testing.T) {
	site := "{% macro site(name) %}\nserver {\nlisten 80;\nserver_name {{ name }};\nlimit_conn hosts 8;\n" + aBackend +
		"}\n{% endmacro %}\nlimit_conn_zone $host zone=hosts:1m;\n{{ site(\n    name=\"app.example\") }}\n"
	expectNoBlame(t, run(t, "check", writeFile(t, "nginx.conf", site)).expect(1, "robots-limited", `{{ site( name="app.example") }}`))

	macros := "{% macro strict() %}\n" + aLimit + "{% endmacro %}\n{% set loose %}\n" + aLimit + "{% endset %}\n"
	api := siteWith("location /search {\n{{ strict() }}\n}\n")
	for _, text := range []string{macros + aZone + api, macros + mainWith(aZone+api)} {
		expectNoBlame(t, run(t, "check", writeFile(t, "nginx.conf", text)).expect(3, "{{ strict() }}"))
	}
}

func TestPlaceholdersOfAnyFormAreNoInvalidLimit(t *testing.T) {
	angles := mainWith("limit_req_zone $binary_remote_addr zone=api:1m rate=<API_RATE>;\n" +
		siteWith("location /api/ {\nlimit_req zone=api burst=<API_BURST>;\nproxy_pass http://127.0.0.1:9000;\n}\n"))
	path := writeFile(t, "nginx.conf", angles)
	expectNoBlame(t, run(t, "check", path).expect(3, "rate=<API_RATE>", "burst=<API_BURST>", "Render it first"))
	run(t, "fix", path).expect(0)

	both := mainWith("limit_conn_zone $binary_remote_addr zone=addr:1m;\n" + siteWith("limit_conn {{ most | default('addr 20') }};\n"))
	path = writeFile(t, "nginx.conf", both)
	expectNoBlame(t, run(t, "check", path).expect(1, "robots-limited", "1 error,"))
	run(t, "fix", path).expect(0, "+++")
}

func TestAListThatATemplateFillsIsPresumedNotToHoldTheCrawler(t *testing.T) {
	const (
		geo     = "geo $friend {\ndefault 0;\n<% friends.each do |address| %>\n<%= address %> 1;\n<% end %>\n}\n"
		exempts = "map $friend $counted { 1 \"\"; default $binary_remote_addr; }\n"
		zone    = "limit_req_zone $counted zone=z:1m rate=1r/s;\n"
	)
	for _, c := range []struct {
		name, http, server string
		exit               int
	}{
		{"a geo", geo + exempts, "", 1},
		{"a map", "map $remote_addr $friend { default 0; {{ office }} 1; }\n" + exempts, "", 1},
		{"a branch that shuts the site", geo + exempts, "<% if closed %>\ndeny all;\n<% end %>\n", 1},
		{"a list of crawlers", strings.Replace(geo, "friends", "googlebot_ranges", 1) + exempts, "", 3},
		{"a list of user agents", "map $http_user_agent $friend { default 0; ~{{ agent }} 1; }\n" + exempts, "", 3},
		{"a list of those who are limited", geo + "map $friend $counted { 1 $binary_remote_addr; }\n", "", 3},
		{"a list of those who get in", geo + exempts, "if ($friend = 0) { return 403; }\n", 3},
		{"a default that is filled in", "geo $friend { default {{ open }}; }\n" + exempts, "", 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := writeFile(t, "nginx.conf", mainWith(c.http+zone+siteWith(aLimit+c.server)))
			o := run(t, "check", path, "--format=json").expect(c.exit)
			if c.exit == 1 {
				o.expect(1, "does not apply if the crawler is in the list from which the template fills $friend")
				if f := decode[checkResult](o).has("robots-limited"); f == nil || f.Severity != "error" {
					t.Errorf("got %+v", f)
				}
			}
		})
	}
}

func TestAnIncludeIsFoundByWhatIsKnownOfItsName(t *testing.T) {
	for include, names := range map[string][2]string{
		"limit.conf":             {"nginx.conf.xyz", "limit.conf.xyz"},
		"{{ prefix }}limit.conf": {"nginx.conf", "site/limit.conf"},
	} {
		t.Chdir(nginxtest.Write(t, files{names[0]: mainWith(aZone + siteWith("include "+include+";\n")), names[1]: aLimit}))
		run(t, "check", ".").expect(1, names[1]+":1", "was read in place of")
	}
	t.Chdir(nginxtest.Write(t, files{"nginx.conf": mainWith(siteWith("include rules.conf;\n")), "rules.conf.xyz": "gzip on;\n"}))
	run(t, "check", ".").expect(3, "rules.conf was not found")
}
