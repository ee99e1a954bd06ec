package nginx_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

var configs = flag.Uint64("configs", 40, "how many generated configs to compare with nginx")

// nginxRefusesRobots reports whether Googlebot's requests for a page get robots.txt refused by a limiter.
func nginxRefusesRobots(t *testing.T, dir, host string) bool {
	t.Helper()
	process := nginxtest.Stage(t, dir).Start()
	defer process.Stop()
	request := nginxtest.Request{Host: host, Target: "/page.html", UserAgent: nginxtest.UserAgents["googlebot"]}
	process.Saturate(request)
	request.Target = "/robots.txt"
	return process.Knock(request).Refused()
}

func checkForGooglebot(t *testing.T, dir, host string) (result *check.Result, robotsLimited bool) {
	t.Helper()
	result = check.Run(nginx.New(nginxtest.Compile(t, dir)), check.Options{Host: host, Crawlers: engines(t, "googlebot")})
	return result, slices.ContainsFunc(findingsOf(result, rules.RobotsLimited), func(f rules.Finding) bool {
		return slices.Contains(f.Crawlers, "Googlebot")
	})
}

func TestCheckAgreesWithNginxOnRecordedCases(t *testing.T) {
	for _, c := range nginxtest.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			result, reported := checkForGooglebot(t, c.Dir, c.Host)
			if strings.HasPrefix(c.Name, "safe-") && result.Reaches(rules.Error) {
				t.Errorf("an error on a safe case:%s", summary(result))
			}
			if nginxRefusesRobots(t, c.Dir, c.Host) && !reported {
				t.Errorf("nginx refuses robots.txt, but check says:%s", summary(result))
			}
		})
	}
}

// The converse need not hold: check tries more paths than one page, and asks from a crawler's address.
func TestCheckFindsWhatNginxRefusesOnGeneratedConfigs(t *testing.T) {
	testprog.Find(t, "nginx")
	refusals := 0
	for seed := range *configs {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			generated := nginxtest.Generate(seed)
			dir, host := nginxtest.Write(t, generated.Files), generated.Requests[0].Host
			if !nginxRefusesRobots(t, dir, host) {
				return
			}
			refusals++
			if result, reported := checkForGooglebot(t, dir, host); !reported {
				t.Errorf("nginx refuses robots.txt on %s, but check says:%s\n%s", host, summary(result),
					generated.Files["nginx.conf"])
			}
		})
	}
	if refusals == 0 {
		t.Error("nginx refused robots.txt on no config, so nothing was compared")
	}
}
