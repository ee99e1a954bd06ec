package nginx_test

import (
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

const (
	appPage  = "<!doctype html>\n<html><div id=app></div></html>\n"
	fallback = "location / {\ntry_files $uri /index.html;" + here + "}\n"
)

// runOn checks a config whose document root has only the given files.
func runOn(t *testing.T, config string, root map[string]string) *check.Result {
	t.Helper()
	files := map[string]string{"nginx.conf": config}
	for name, text := range root {
		files["html/"+name] = text
	}
	return check.Run(nginx.New(nginxtest.Compile(t, nginxtest.Write(t, files))), check.Options{Crawlers: engines(t, "googlebot")})
}

func TestAPageInPlaceOfRobotsIsAnError(t *testing.T) {
	for name, body := range map[string]string{
		"fallback":   fallback,
		"last file":  "location / {\ntry_files $uri /index.html =404;" + here + "}",
		"rewrite":    "rewrite ^ /index.html break;" + here,
		"error page": "error_page 404 =200 /index.html;" + here,
		"return":     `location / { return 200 "<html>Welcome</html>"; }` + here,
	} {
		t.Run(name, func(t *testing.T) {
			config := site("", body)
			f := only(t, runOn(t, config, map[string]string{"index.html": appPage}), rules.RobotsBlocked, rules.Error)
			if f.Line != markedLine(config) || f.Fixable || !strings.Contains(f.Message, "an HTML page") {
				t.Errorf("got %+v", f)
			}
		})
	}
}

func TestTheRemedyForAFallbackPageWorks(t *testing.T) {
	root := map[string]string{"index.html": appPage}
	f := only(t, runOn(t, site("", fallback), root), rules.RobotsBlocked, rules.Error)
	none(t, runOn(t, site("", fallback+linesOf(t, f)), root), rules.RobotsBlocked)
}

func TestOnlyAPageThatCanBeSeenAndHasNoRulesCounts(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		root map[string]string
	}{
		"robots.txt is there": {fallback, map[string]string{"index.html": appPage, "robots.txt": "User-agent: *\n"}},
		"an empty robots.txt": {fallback, map[string]string{"index.html": appPage, "robots.txt": ""}},
		"rules inside a page": {"", map[string]string{"robots.txt": "<html>\nUser-agent: *\nDisallow: /a\n</html>"}},
		"a page with 404":     {"error_page 404 /index.html;", map[string]string{"index.html": appPage}},
		"the root is absent":  {"location / { root /absent/site; try_files $uri /index.html; }", nil},
		"an application":      {proxied, map[string]string{"index.html": appPage}},
	} {
		t.Run(name, func(t *testing.T) {
			result := runOn(t, site("", c.body), c.root)
			if len(result.Findings)+len(result.Unknown) > 0 {
				t.Errorf("got:%s", summary(result))
			}
		})
	}
}

func TestALimitedFileBehindAPasswordIsNotFixable(t *testing.T) {
	for guard, opener := range map[string]string{
		"auth_basic staff; auth_basic_user_file users;":                    "auth_basic off;",
		"auth_request /auth; location = /auth { internal; " + app + " }\n": "auth_request off;",
	} {
		guard += "location /blog/ { " + opener + app + " }" // so that the site is not private
		f := only(t, run(t, site(zone, limit+guard)), rules.RobotsLimited, rules.Error)
		if f.Fixable || !strings.Contains(f.Remedy, opener) {
			t.Errorf("%s: got %+v", guard, f)
		}
		opened := site(zone, limit+guard+"location = /robots.txt { "+opener+" }")
		besidePublic := whole(zone + limit + server("staff.example.com", guard) + server("example.com", ""))
		for _, config := range []string{opened, besidePublic} {
			if f := only(t, run(t, config), rules.RobotsLimited, rules.Error); !f.Fixable {
				t.Errorf("not fixable:\n%s", config)
			}
		}
	}
}
