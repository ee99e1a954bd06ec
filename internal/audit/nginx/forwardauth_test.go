package nginx_test

import (
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/serve/snippet"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

const (
	included = "include crawlbrake.conf;\n"
	signIn   = "location = /sso { internal; " + app + " }\n"
)

func runWithSnippet(t *testing.T, config string) *check.Result {
	t.Helper()
	text, err := snippet.For("nginx", snippet.Options{Address: snippet.DefaultAddress})
	testprog.Must(t, err)
	return runWith(t, config, map[string]string{"crawlbrake.conf": text}, check.Options{})
}

func TestTheSnippetAloneHasNoFault(t *testing.T) {
	for _, body := range []string{
		"",
		"location / { " + app + " }",
		"location / { try_files $uri $uri/ /index.php?$args; } location ~ \\.php$ { " + app + " }",
		"error_page 404 /busy.html; rewrite ^/old/(.*) /new/$1 permanent; add_header X-Frame-Options DENY;",
		"location /staff { satisfy any; allow 10.0.0.0/8; deny all; auth_basic staff; auth_basic_user_file p; auth_request off; }",
	} {
		if result := runWithSnippet(t, site("", included+body)); len(result.Findings)+len(result.Unknown) > 0 {
			t.Errorf("beside %q:%s", body, summary(result))
		}
	}
}

func TestTheSnippetMeetsOtherLines(t *testing.T) {
	const closed = "allow 10.0.0.0/8; deny all; auth_basic staff; auth_basic_user_file p;"
	for name, c := range map[string]struct {
		http, body string
		rule       *rules.Rule
		severity   rules.Severity
		says       string
	}{
		"satisfy any in a location": {"", included + "location /staff { satisfy any; " + closed + " }",
			nginx.ForwardAuthConflict, rules.Error, "satisfy any"},
		"satisfy any above": {"satisfy any; " + closed, included, nginx.ForwardAuthConflict, rules.Error, "satisfy any"},
		"sign-on above": {"auth_request /sso;", included + signIn, nginx.ForwardAuthConflict, rules.Error,
			"displaces the auth_request /sso"},
		"sign-on beside": {"", included + "auth_request /sso;" + signIn, nginx.ForwardAuthConflict,
			rules.Error, "nginx allows only one"},
		"sign-in page": {
			"", included + "error_page 401 =302 /login; location /staff { auth_request /sso; }" + signIn,
			nginx.ForwardAuthConflict, rules.Error, "takes each 401",
		},
		"rewrite first": {"", "rewrite ^ /index.html last;\n" + included, nginx.ForwardAuthConflict, rules.Error,
			"does not get to"},
		"hidden error page": {"error_page 404 /busy.html;", included, nginx.ForwardAuthConflict, rules.Warning,
			"from inheriting"},
		"intercepted errors": {"", included + "location / { proxy_intercept_errors on; " + app + " }",
			nginx.ForwardAuthConflict, rules.Warning, "own 401"},
		"error page of own": {"", included + "location / { error_page 404 /busy.html; }", rules.RefusalStatus,
			rules.Error, "ends as 401"},
		"a limit that stayed": {zone, included + limit, rules.RobotsLimited, rules.Error, "/robots.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			if f := only(t, runWithSnippet(t, site(c.http, c.body)), c.rule, c.severity); !strings.Contains(f.Message, c.says) {
				t.Errorf("%q lacks %q", f.Message, c.says)
			}
		})
	}
}
