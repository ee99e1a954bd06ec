package fix_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/apply"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

var (
	configs   = flag.Int("configs", 30, "how many generated configs to fix and run on nginx")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first generated config")
)

var lookalikes = []string{
	"/robots.txt/../search", "/search/../robots.txt", "/sitemap/../search?q=.xml", "/robots.txt?s=x",
	"/robots%2Etxt", "//robots.txt", "/ROBOTS.TXT", "/robots.txt%0A", "/robots.txt/x.php",
	"/robots.txt /../admin/users", "//admin/feed", "/x/../members/feed", "/files/../feed", "/?feed=rss2",
}

func plan(t *testing.T, path string, options fix.Options) *fix.Plan {
	t.Helper()
	source, err := conf.Load(path, conf.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := fix.Make(model.Compile(source), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// fixCopy writes the fix to a copy of a folder, and sees that a second run changes nothing.
func fixCopy(t *testing.T, dir string, options fix.Options) (fixed string, p *fix.Plan) {
	t.Helper()
	fixed = nginxtest.Copy(t, dir)
	main := filepath.Join(fixed, "nginx.conf")
	p = plan(t, main, options)
	if len(p.Changes) > 0 {
		if _, err := apply.Write(t.Context(), p.After.Source, p.Changes, apply.Options{}); err != nil {
			t.Fatal(err)
		}
	}
	if again := plan(t, main, options); len(again.Changes) > 0 {
		diff, _, _ := again.Diff()
		t.Errorf("a second run changes more:\n%s", diff)
	}
	return fixed, p
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestNginxConfirmsTheFixOnEveryCase(t *testing.T) {
	for _, c := range nginxtest.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			trial := newTrial(t, c.Dir)
			tellsAgentsApart := strings.Contains(read(t, c.Config()), "user_agent")
			for _, recorded := range c.Requests {
				if recorded.UserAgent == "googlebot" || tellsAgentsApart {
					trial.holdsTerms(c.Request(recorded))
				}
			}
			if len(trial.plan.Changes) == 0 {
				return
			}
			r := c.Request(c.Requests[0])
			for _, r.Target = range lookalikes {
				trial.holdsTerms(r)
			}
			r.Method, r.Target = "POST", endpoint.RobotsPath
			trial.holdsTerms(r)
		})
	}
}

func TestNearlyEveryCaseGetsAPatchThatCheckAccepts(t *testing.T) {
	var left []string
	for _, c := range nginxtest.Cases(t) {
		p := plan(t, c.Config(), fix.Options{})
		if len(p.Left) > 0 {
			left = append(left, c.Name)
			continue
		}
		for _, f := range findings(p.After) {
			if f.Fixable || f.Rule == rules.RetryAfterInvalid {
				t.Errorf("%s, after the fix: %s", c.Name, f.Message)
			}
		}
	}
	// Its key is a constant for /robots.txt, from a map on $uri. Under another path, it would be the client's address.
	if want := []string{"map-key-dash-is-not-empty"}; !slices.Equal(left, want) {
		t.Errorf("these cases get no patch: %v, want %v", left, want)
	}
}

func TestNginxConfirmsTheFixOnGeneratedConfigs(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*configs); seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			generated := nginxtest.Generate(seed)
			trial := newTrial(t, nginxtest.Write(t, generated.Files))
			requests := generated.Requests
			for i := range 2 {
				lookalike := requests[2]
				lookalike.Target = lookalikes[(int(seed)*2+i)%len(lookalikes)]
				requests = append(requests, lookalike)
			}
			for _, r := range requests {
				trial.holdsTerms(r)
			}
			t.Logf("patched: %d", len(trial.plan.Sites))
			for _, left := range trial.plan.Left {
				t.Logf("left: %s", left.Reason)
			}
		})
	}
}

// Files have different owners, so any one of them may be put back while the others keep the patch.
func TestEachChangedFileCanBePutBackAlone(t *testing.T) {
	sites := map[string]nginxtest.Generated{"spread": {Files: spreadSite, Requests: []nginxtest.Request{
		request("/"), request("/robots.txt"), request("/api/missing"), request("/app.php"),
	}}}
	dirs := map[string]string{"spread": nginxtest.Write(t, spreadSite)}
	for _, c := range nginxtest.Cases(t) {
		if len(nginxtest.Compile(t, c.Dir).Source.Files) > 1 {
			var site nginxtest.Generated
			for _, recorded := range c.Requests {
				site.Requests = append(site.Requests, c.Request(recorded))
			}
			sites[c.Name], dirs[c.Name] = site, c.Dir
		}
	}
	for name, site := range sites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixed, p := fixCopy(t, dirs[name], fix.Options{})
			original := nginxtest.Stage(t, dirs[name])
			for _, change := range p.Changes {
				testprog.Must(t, os.WriteFile(change.File.Real, []byte(change.File.Text), 0o644))
				reverted := nginxtest.Stage(t, fixed)
				for _, r := range site.Requests {
					if was, is := describe(idleAnswer(original, r)), describe(idleAnswer(reverted, r)); was != is {
						t.Errorf("without the patch of %s, %s gets %s, not %s", change.File.Path, r.Target, is, was)
					}
				}
				testprog.Must(t, os.WriteFile(change.File.Real, []byte(change.Text), 0o644))
			}
		})
	}
}

func idleAnswer(site *nginxtest.Site, r nginxtest.Request) nginxtest.Reply {
	nginx := site.Start()
	defer nginx.Stop()
	return nginx.Get(r)
}
