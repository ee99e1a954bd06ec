package model_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

// get returns a GET request for example.com, and the server that takes it.
func get(config *model.Config, target string) (*model.Server, *sim.Request) {
	route := config.Routes("example.com")[0]
	client := sim.Client{Address: netip.MustParseAddr("192.0.2.1")}
	return route.Server, &sim.Request{Client: client, Method: "GET", Host: "example.com", Target: target, Listen: route.Listen}
}

func TestAssumptionsAreWholeSentencesBothWays(t *testing.T) {
	const backend = " location / { proxy_pass http://app; }"
	for _, c := range []struct {
		lines, first, second string
		missingFile          bool
	}{
		{"root /absent;", "The file /absent/a is missing.", "The file /absent/a exists.", true},
		{"if ($x) { return 403; }" + backend, "$x is empty or 0.", "$x is set.", false},
		{"if ($x = on) { return 403; }" + backend, `$x is not "on".`, `$x is "on".`, false},
		{"limit_req zone=far;" + backend, "The key of zone far is not empty.", "The key of zone far is empty.", false},
		{"auth_request /who;" + backend,
			"The service behind /who lets the client in.", "The service behind /who refuses the client.", false},
	} {
		config := nginxtest.Compile(t, withZones(t, "server { "+c.lines+" }"))
		server, request := get(config, "/a")
		var said []string
		config.NewSession().Explore(nil, func(w *model.World) {
			w.Ask(server, request, nil)
			for _, a := range w.Assumed {
				said = append(said, a.String())
				if (a.Doubt.Cause == model.MissingFile) != c.missingFile || !strings.HasSuffix(a.Doubt.Reason, ".") {
					t.Errorf("%s: the doubt is %+v", c.lines, a.Doubt)
				}
			}
		})
		if !slices.Equal(said, []string{c.first, c.second}) {
			t.Errorf("%s: assumed %q", c.lines, said)
		}
	}
}

func TestOnlyAnAbsentIncludeIsAMissingFile(t *testing.T) {
	for include, want := range map[string]bool{"gone.conf": true, "/gone/*.conf": true, "{{ name }}": false} {
		gaps := nginxtest.Compile(t, withZones(t, "include "+include+";")).HTTP.Gaps
		if len(gaps) != 1 || (gaps[0].Cause == model.MissingFile) != want {
			t.Errorf("include %s gives the gaps %+v", include, gaps)
		}
	}
}

func TestStepsCostNoMemoryUnlessTraced(t *testing.T) {
	allocations := func(lines string) float64 {
		config := nginxtest.Compile(t, withZones(t, "server { "+lines+" return 204; }"))
		server, request := get(config, "/a")
		world := config.NewSession().Assuming(nil)
		return testing.AllocsPerRun(100, func() { world.Ask(server, request, nil) })
	}
	few, many := allocations(""), allocations(strings.Repeat("set $a $request_id; if ($uri = /b) { return 403; }", 20))
	if many > few {
		t.Errorf("a request makes %v allocations with 40 more steps, and %v without them", many, few)
	}
}
