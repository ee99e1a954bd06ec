package nginx_test

import (
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/rules"
)

func TestAnUnknownLimiterIsNoAllClear(t *testing.T) {
	const line = "cookie_limit_req zone=jar burst=20;"
	for _, config := range []string{site(line, ""), site("", line), site("", "location / { "+line+" }")} {
		result := run(t, config)
		if len(result.Unknown) != 1 || !strings.Contains(result.Unknown[0].Reason, "cookie_limit_req") {
			t.Errorf("%s\nwant one unknown that names the directive, got:%s", config, summary(result))
		}
	}
}

func TestALimitInAPredicateLocationIsFound(t *testing.T) {
	config := site(zone+"map $http_user_agent $is_bot { default 0; ~*bot 1; }", "location / { }\nlocation $is_bot { "+limit+" }")
	only(t, run(t, config), rules.RobotsLimited, rules.Error)
}
