package crawlbrake_test

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/crawlbrake/crawlbrake"

// bannedImports are what a site must not get by importing the middleware, each with the reason.
var bannedImports = map[string]string{
	module + "/internal/message": "it holds the translations of every report",
	module + "/internal/rules":   "the rules audit a site, and bring the catalogue with them",
	module + "/internal/audit":   "the middleware audits nothing",
	module + "/internal/serve":   "the proxy brings YAML, Prometheus and Redis",
	"github.com/valkey-io":       "only a program that imports redisstore needs a Redis client",
	"go.yaml.in":                 "the program decides how it reads its settings",
	"github.com/prometheus":      "the program builds its own metrics from each Decision",
	"github.com/spf13":           "the middleware has no command line",
}

// allowedModule is the one outside module that it needs, to look up addresses in range lists.
const allowedModule = "github.com/gaissmai/bart"

func TestTheMiddlewareLinksNoBannedPackage(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for path := range strings.FieldsSeq(string(output)) {
		for banned, reason := range bannedImports {
			if strings.HasPrefix(path, banned) {
				t.Errorf("it must not link %s: %s", path, reason)
			}
		}
		if !strings.HasPrefix(path, module) && !strings.HasPrefix(path, allowedModule) {
			t.Errorf("it links %s, which every user would have to trust and update", path)
		}
	}
}
