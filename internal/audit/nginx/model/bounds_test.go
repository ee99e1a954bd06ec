package model_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

func TestARegexThatTimesOutIsUnknownAndTriedBothWays(t *testing.T) {
	const catastrophic = `^/(a|aa|a+)+\1$`
	for name, lines := range map[string]string{
		"location": "server { location ~ RE { return 403; } location / { return 204; } }",
		"if":       "server { if ($uri ~ RE) { return 403; } return 204; }",
		"map":      "map $uri $bad { ~RE 1; } server { if ($bad) { return 403; } return 204; }",
	} {
		t.Run(name, func(t *testing.T) {
			config := nginxtest.Compile(t, withZones(t, strings.Replace(lines, "RE", catastrophic, 1)))
			server, request := get(config, "/"+strings.Repeat("a", 200)+"!")
			var statuses []int
			config.NewSession().Explore(nil, func(w *model.World) {
				statuses = append(statuses, w.Ask(server, request, nil).Status)
				if len(w.Assumed) != 1 || w.Assumed[0].Doubt.At.Locate().Line != 5 || !strings.Contains(w.Assumed[0].Doubt.Reason,
					"time limit") {
					t.Errorf("assumed %v, want one doubt about the time limit", w.Assumed)
				}
			})
			slices.Sort(statuses)
			if !slices.Equal(statuses, []int{204, 403}) {
				t.Errorf("got %v, want both 204 and 403", statuses)
			}
		})
	}
}

func TestAMapThatReadsItselfIsFollowedOnce(t *testing.T) {
	const lines = `map $host $place { default "${PLACE}"; } server { add_header X-Marker $place; return 204; }`
	config := nginxtest.Compile(t, withZones(t, lines))
	server, request := get(config, "/")
	session := config.NewSession()
	request.Traced = true
	answer := session.Assuming(nil).Ask(server, request, nil)
	if answer.Headers[0].Doubt == nil || len(answer.Steps) > 10 {
		t.Errorf("got %+v after %d steps, want a doubt after a few", answer.Headers, len(answer.Steps))
	}
}
