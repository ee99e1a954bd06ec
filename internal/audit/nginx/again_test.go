package nginx_test

import (
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

const (
	exactTest = `if ($request !~ "^(?:GET|HEAD) /(?:robots\.txt|sitemap\.xml|llms\.txt|feed/?) HTTP/[0-9.]+$") { return 429 "Busy\n"; }`
	recipe    = "limit_req_status 429;\nerror_page 429 = @over_limit;\nlocation @over_limit {\n" + exactTest + "\n" +
		"try_files \"\" $request_uri;\nadd_header Retry-After 1 always;\nadd_header Cache-Control no-store always;\n}\n"
	proxied = "location / { " + app + " }\n"
)

// stage prepares real nginx for a config, beside the document root that run gives it.
func stage(t *testing.T, config string) *nginxtest.Site {
	t.Helper()
	return nginxtest.Stage(t, nginxtest.Write(t, withRoot(config)))
}

func get(target string) nginxtest.Request {
	return nginxtest.Request{Host: "example.com", Target: target, UserAgent: nginxtest.UserAgents["googlebot"]}
}

// whenFull returns real nginx's answer for a target, once pages have filled the limits.
func whenFull(t *testing.T, config, target string) nginxtest.Reply {
	t.Helper()
	nginx := stage(t, config).Start()
	defer nginx.Stop()
	nginx.Saturate(get("/page.html"))
	return nginx.Get(get(target))
}

func TestAFileThatIsAskedAgainIsNotRefused(t *testing.T) {
	for _, body := range []string{"", proxied} {
		config := site(zone, limit+recipe+body)
		if robots, page := whenFull(t, config, "/robots.txt"), whenFull(t, config, "/page.html"); robots.Status != 200 ||
			page.Status != 429 {
			t.Errorf("nginx gives %d for robots.txt and %d for a page", robots.Status, page.Status)
		}
		result := run(t, config)
		for _, f := range result.Findings {
			isUnlimitedApp := f.Rule == nginx.ExemptionTooWide && body == proxied
			if f.Severity > rules.Note && f.Rule != rules.CrawlThrottled && !isUnlimitedApp {
				t.Errorf("a false alarm:%s", summary(result))
			}
		}
	}
}

// afterOwnFlood returns real nginx's status for a target, once requests for it have filled the limits.
func afterOwnFlood(t *testing.T, config, target string) int {
	t.Helper()
	nginx := stage(t, config).Start()
	defer nginx.Stop()
	nginx.Saturate(get(target))
	return nginx.Get(get(target)).Status
}

func afterFix(t *testing.T, config string) string {
	t.Helper()
	plan, err := fix.Make(nginxtest.Compile(t, nginxtest.Write(t, map[string]string{"nginx.conf": config})), fix.Options{})
	if err != nil || len(plan.Changes) != 1 {
		t.Fatalf("fix gives %v and %v", plan, err)
	}
	return plan.Changes[0].Text
}

func TestALoosePatternIsTooWide(t *testing.T) {
	for test, leak := range map[string]string{
		`if ($request_uri !~ "^/robots\.txt") { return 429; }`:                           "/robots.txt/../page.html",
		`if ($uri != /robots.txt) { return 429; }`:                                       "/robots.txt?s=x",
		`if ($request !~ "^GET /(robots\.txt|[^ ?]*feed) HTTP") { return 429; }`:         "//admin/feed",
		`if ($request !~ "^GET /(robots\.txt|sitemap[0-9]*\.xml) HTTP") { return 429; }`: "/sitemap80417.xml",
		`if ($request_method = POST) { return 429; }`:                                    "/page.html",
	} {
		config := site(zone, limit+strings.Replace(recipe, exactTest, test+here, 1)+proxied)
		f := only(t, run(t, config), nginx.ExemptionTooWide, rules.Warning)
		if f.Line != markedLine(config) {
			t.Errorf("%s: the finding is at line %d", test, f.Line)
		}
		mended := afterFix(t, site(zone, limit+proxied)) // the remedy is to delete the lines, and to run fix
		none(t, run(t, mended), nginx.ExemptionTooWide)
		before, after := afterOwnFlood(t, config, leak), afterOwnFlood(t, mended, leak)
		if robots := whenFull(t, mended, "/robots.txt").Status; before != 200 || after != 429 || robots != 200 {
			t.Errorf("%s: %s gets %d, and with the remedy %d; robots.txt gets %d", test, leak, before, after, robots)
		}
	}
	onDisk := strings.Replace(recipe, `sitemap\.xml`, `sitemap[0-9]*\.xml`, 1)
	none(t, run(t, site(zone, limit+onDisk)), nginx.ExemptionTooWide)
}

func TestAServedFileMustNotCarryRetryAfter(t *testing.T) {
	config := site(zone+`map $limit_req_status $wait { default ""; REJECTED 5; }`,
		limit+recipe+"add_header Retry-After $wait always;"+here)
	if reply := whenFull(t, config, "/robots.txt"); reply.Status != 200 || reply.Joined("Retry-After") != "5" {
		t.Errorf("nginx gives %+v", reply)
	}
	if f := only(t, run(t, config), rules.RetryAfterOnSuccess, rules.Warning); f.Line != markedLine(config) {
		t.Errorf("the finding is at line %d", f.Line)
	}
}

func TestASpoiledRecipeIsReported(t *testing.T) {
	const password = "auth_basic staff; auth_basic_user_file html/index.html; location = /robots.txt { auth_basic off; }"
	for name, c := range map[string]struct {
		body   string
		status int
	}{
		"busy page as 200": {`limit_req_status 429; error_page 429 = @busy; location @busy { return 200 "busy"; }`, 200},
		"busy file as 200": {"limit_req_status 429; error_page 429 = /busy.html;", 200},
		"password":         {recipe + password, 401},
		"no location":      {"limit_req_status 429; error_page 429 = @over_limit;", 500},
		"limit_conn":       {recipe + "limit_conn c 1;" + proxied, 503},
	} {
		t.Run(name, func(t *testing.T) {
			config := site(zone+connZone, limit+c.body)
			nginx := stage(t, config).Start()
			nginx.Saturate(get("/robots.txt"))
			if name == "limit_conn" { // held connections must get in before the other limit is full
				nginx = stage(t, strings.Replace(config, limit, "", 1)).Start()
				nginx.Saturate(get("/robots.txt"))
			}
			if reply := nginx.Get(get("/robots.txt")); reply.Status != c.status || !reply.Refused() {
				t.Errorf("nginx gives %+v", reply)
			}
			result := run(t, config)
			if len(findingsOf(result, rules.RobotsLimited)) == 0 || c.status == 200 &&
				len(findingsOf(result, rules.RefusalStatus)) == 0 {
				t.Errorf("check says:%s", summary(result))
			}
		})
	}
}

func TestRetryAfterThatNoLongerFitsTheRate(t *testing.T) {
	slow := strings.Replace(zone, "1r/s", "2r/m", 1)
	f := only(t, run(t, site(slow, limit+recipe)), rules.RetryAfterInvalid, rules.Warning)
	if f.Fixable || !strings.Contains(f.Remedy, "to 31") || !strings.Contains(f.Source, "Retry-After 1") {
		t.Errorf("got %+v", f)
	}
	withPage := "limit_req_status 429; error_page 429 = @over_limit;\n" +
		`location @over_limit { if ($request_uri != /robots.txt) { return 429; } ` +
		`try_files "" $request_uri; error_page 429 /./over_limit; }` +
		"\nlocation = /./over_limit { internal; try_files /busy.html =429; add_header Retry-After 1 always; }\nrecursive_error_pages on;"
	only(t, run(t, site(slow, limit+withPage)), rules.RetryAfterInvalid, rules.Warning)

	const own = "location @busy { add_header Retry-After 1 always; return 429; }"
	for _, body := range []string{
		strings.Replace(recipe, "After 1", "After 31", 1),
		strings.Replace(recipe, "After 1", "After 600", 1),
		recipe + own,
		"limit_req_status 429; error_page 429 @busy;" + own,
	} {
		none(t, run(t, site(slow, limit+body)), rules.RetryAfterInvalid)
	}
}

func TestTheRemedyNamesTheProgramThatOwnsTheServer(t *testing.T) {
	const ingress = `init_by_lua_block { lua_ingress = require("lua_ingress") }` + "\n"
	f := only(t, run(t, site(ingress+zone, limit+proxied)), rules.RobotsLimited, rules.Error)
	if f.Fixable || !strings.Contains(f.Remedy, "annotation nginx.ingress.kubernetes.io/server-snippet") {
		t.Errorf("got %+v", f)
	}
	// The patch goes into the server's file, so a limit in a vendor's list does not hold it up.
	list := map[string]string{"list.conf": "# DO NOT EDIT\n" + limit}
	f = only(t, runWith(t, site(zone, "include list.conf;"), list, check.Options{}), rules.RobotsLimited, rules.Error)
	if !f.Fixable || f.Remedy != rules.RobotsLimited.RemedyFor(rules.FromConfig, webserver.Nginx) {
		t.Errorf("got %+v", f)
	}
}

func TestALoosePatternThatOpensAClosedLocationIsAnError(t *testing.T) {
	const (
		anywhere = `if ($request_uri !~ "(robots.txt|sitemap.xml|llms.txt|/feed)") { return 429; }`
		anyFeed  = `if ($request !~ "^GET /(?:robots\.txt|feed|.*/feed) HTTP") { return 429; }`
		password = "auth_basic staff; auth_basic_user_file html/index.html;"
	)
	for name, c := range map[string]struct {
		test, closed, guard string
		idle                int
	}{
		"deny":         {anywhere, "location /staff/ { deny all; }", "deny", 403},
		"deny, a feed": {anyFeed, "location /staff/ { deny all; }", "deny", 403},
		"one file":     {anywhere, "location = /xmlrpc.php { deny all; }", "deny", 403},
		"password":     {anywhere, "location /staff/ { " + password + app + " }", "auth_basic", 401},
		"internal":     {anywhere, "location /paid/files/ { internal; " + app + " }", "internal", 200},
	} {
		t.Run(name, func(t *testing.T) {
			config := site(zone, limit+strings.Replace(recipe, exactTest, c.test+here, 1)+proxied+c.closed)
			f := only(t, run(t, config), nginx.ExemptionTooWide, rules.Error)
			if f.Line != markedLine(config) || !strings.Contains(f.Message, `"`+c.guard+`"`) {
				t.Errorf("got line %d: %s", f.Line, f.Message)
			}
			if !strings.Contains(f.Remedy, "crawlbrake fix") {
				t.Errorf("the remedy is %q", f.Remedy)
			}

			target := strings.Fields(strings.TrimPrefix(f.Message, "nginx asks again for "))[0]
			nginx := stage(t, config).Start()
			idle := nginx.Get(get(target)).Status
			nginx.Stop()
			if full := whenFull(t, config, target).Status; idle != c.idle || full != 200 {
				t.Errorf("nginx gives %d for %s when idle, and %d when the limit is full", idle, target, full)
			}
		})
	}
}

func TestALoosePatternThatOpensNothingIsAWarning(t *testing.T) {
	loose := strings.Replace(recipe, exactTest, `if ($request_uri !~ "robots.txt") { return 429; }`, 1)
	for _, body := range []string{
		proxied + "location ~ secret { deny all; }",
		proxied + "location ~ secret { deny all; } recursive_error_pages on; error_page 403 = /denied;",
		proxied + "location ~ staff { auth_request /auth; " + app + " } location = /auth { " + app + " }",
		"location / { try_files $uri /app.php; } location = /app.php { internal; " + app + " }",
	} {
		only(t, run(t, site(zone, limit+loose+body)), nginx.ExemptionTooWide, rules.Warning)
	}
}
