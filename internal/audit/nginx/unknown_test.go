package nginx_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

func TestWhatCannotBeSeenIsNeitherClearNorAnError(t *testing.T) {
	for _, c := range []struct{ name, config, reason string }{
		{"key set in Lua", site(keyZone, "set_by_lua_block $key { return ngx.var.remote_addr }\n"+limit),
			"$key is set by set_by_lua_block"},
		{"access decided in Lua", site("", "access_by_lua_file guard.lua;"), "access_by_lua_file"},
		{"include missing in http", site("include limits.conf;", ""), "limits.conf"},
		{"include missing in a server", site("", "include limits.conf;"), "limits.conf"},
		{"include missing in a location", site("", "location /search { include limits.conf; }"), "limits.conf"},
		{"include missing in a map", site("map $uri $key { default $remote_addr; include free.map; }"+keyZone, limit),
			"free.map"},
		{"include missing in a catch-all", whole(server("_",
			"include site.conf;\nlocation / { return 404; }") + server("example.com", "")), "site.conf"},
		{"include missing in a server that nothing reaches",
			whole(server("example.com", "") + "server { include site.conf; }"), "site.conf"},
		{"a zone for bots defined elsewhere", server("example.com", "limit_req zone=bots;"), "Zone bots"},
		{"a zone of fix defined elsewhere", server("example.com", "limit_req zone=z_pages;"), "Zone z_pages"},
		{"Lua that may block", site("", "set_by_lua_block $bad { return 0 }\nif ($bad) { return 403; }"), "$bad"},
		{"Lua that may answer robots.txt", site(zone, "set_by_lua_block $own { return 0 }\nif ($own) { return 200 ''; }"+limit), "$own"},
		{"no server", whole(zone), "no server block"},
		{"only a catch-all", whole(server("_", "return 444;")), "no site"},
		{"misplaced directive", site(zone+"location /lost { return 404; }", limit), "does not allow location"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := run(t, c.config)
			namesIt := func(u rules.Unknown) bool { return strings.Contains(u.Reason, c.reason) }
			if result.Reaches(rules.Error) || !slices.ContainsFunc(result.Unknown, namesIt) {
				t.Errorf("want no error, and an unknown that names %q; got:%s", c.reason, summary(result))
			}
		})
	}
}

func TestMisplacedDirectiveSaysWhatIsAtStake(t *testing.T) {
	config := site(zone+"location /lost { return 404; }"+here, limit)
	result := run(t, config)
	if len(result.Unknown) != 1 || result.Unknown[0].Line != markedLine(config) ||
		!strings.Contains(result.Unknown[0].AtStake, "robots-limited") {
		t.Errorf("got:%s", summary(result))
	}
}

func TestMissingIncludeDoesNotHideAnError(t *testing.T) {
	only(t, run(t, site(zone+"include more.conf;", limit)), rules.RobotsLimited, rules.Error)
}

func TestAbsentRootGivesBothAnswers(t *testing.T) {
	config := site(zone, "location / { try_files $uri @app; }\nlocation @app { "+limit+app+" }")
	none(t, run(t, config), rules.RobotsLimited)

	result := run(t, strings.Replace(config, "root html", "root /absent/site", 1))
	f := only(t, result, rules.RobotsLimited, rules.Warning)
	if f.OnlyIf != "This applies only if /absent/site/robots.txt is missing." ||
		!strings.Contains(f.Otherwise, "gets 200") || len(result.Unknown) == 0 {
		t.Errorf("only if %q, otherwise %q:%s", f.OnlyIf, f.Otherwise, summary(result))
	}

	either := run(t, strings.Replace(site(zone, limit), "root html", "root /absent/site", 1))
	if f := only(t, either, rules.RobotsLimited, rules.Error); f.OnlyIf != "" {
		t.Errorf("the file decides nothing, yet: only if %s", f.OnlyIf)
	}
}

func TestUnknownSaysHowToSettleIt(t *testing.T) {
	for body, want := range map[string]string{
		"include limits.conf;":          "--map",
		"access_by_lua_file guard.lua;": "crawlbrake probe",
		"{{ more_lines }}\n":            "--var",
	} {
		result := run(t, site("", body))
		if len(result.Unknown) != 1 || !strings.Contains(result.Unknown[0].Remedy, want) {
			t.Errorf("%s: got %+v", body, result.Unknown)
		}
	}
}

func TestLuaInABranchThatIsNotEnteredIsNoUnknown(t *testing.T) {
	const certificate = `set $token "";
		if ($uri ~ "^/.well-known/") { set_by_lua_block $token { return "abc" } }
		if ($token != "") { return 200 $token; }`
	result := run(t, site(zone, certificate+limit))
	if f := only(t, result, rules.RobotsLimited, rules.Error); f.Unless != "" || len(result.Unknown) > 0 {
		t.Errorf("unless %q:%s", f.Unless, summary(result))
	}
	if result := run(t, site("", certificate)); len(result.Findings)+len(result.Unknown) > 0 {
		t.Errorf("without a limit:%s", summary(result))
	}
}

func TestFaultOfEveryPlausibleReadingIsAnError(t *testing.T) {
	const redirect = "set_by_lua_block $wrong_host { return '' }\nif ($wrong_host) { return 301 https://example.org$request_uri; }"
	for name, c := range map[string]struct{ config, unless string }{
		"zone defined elsewhere":        {server("example.com", limit), "zone z has an empty key"},
		"snippet with a limit":          {"location / { " + limit + " }", "zone z has an empty key"},
		"Lua that redirects everything": {site(zone, redirect+limit), "$wrong_host is set"},
	} {
		t.Run(name, func(t *testing.T) {
			if f := only(t, run(t, c.config), rules.RobotsLimited, rules.Error); !strings.Contains(f.Unless, c.unless) {
				t.Errorf("unless %q, want %q", f.Unless, c.unless)
			}
		})
	}
}

func TestUnknownThatCannotChangeAFindingIsFolded(t *testing.T) {
	result := run(t, site("", "location /admin/ { include office.conf; }"))
	if len(result.Unknown) > 0 || len(result.Harmless) != 1 || !strings.Contains(result.Harmless[0].Reason, "office.conf") {
		t.Errorf("harmless %+v:%s", result.Harmless, summary(result))
	}
}

func TestUnknownsAreListedByWhatIsAtStake(t *testing.T) {
	result := run(t, site("", "include first.conf;\nset_by_lua_block $bad { return 0 }\nif ($bad) { return 403; }"))
	if len(result.Unknown) != 2 || !strings.Contains(result.Unknown[0].AtStake, "blocked") {
		t.Errorf("got:%s", summary(result))
	}
}

func TestErrorBesideLuaIsRealOnNginx(t *testing.T) {
	for name, lines := range map[string]string{
		"a branch that is not entered": `set $token ""; if ($uri ~ "^/proof/") { set_by_lua $token "return 'abc'"; }
			if ($token != "") { return 200 $token; }`,
		"a redirect of everything": `set_by_lua $wrong "return ''"; if ($wrong) { return 301 https://example.org/; }`,
	} {
		t.Run(name, func(t *testing.T) {
			config := site(zone, lines+limit)
			only(t, run(t, config), rules.RobotsLimited, rules.Error)
			if !nginxRefusesRobots(t, nginxtest.Write(t, withRoot(config)), "example.com") {
				t.Error("nginx does not refuse robots.txt")
			}
		})
	}
}
