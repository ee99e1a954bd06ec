package simtest

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

var (
	configs   = flag.Int("configs", 12, "how many generated configs are tried on the real server")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first generated config")
)

// Host is the site that each trial asks for. BadBot is a user agent that no remedy may let in.
const (
	Host   = "www.example.com"
	BadBot = "Mozilla/5.0 (compatible; GPTBot/1.2; +https://openai.com/gptbot)"
)

// MostPages is above the capacity of every limit in a trial.
const MostPages = 14

// Files are texts by their paths. In them, @LISTEN@, @PORT@, @ORIGIN@ and @DIR@ stand for what a trial has chosen.
type Files map[string]string

// A Rig runs one kind of server.
type Rig struct {
	Server *sim.Server
	// Main are the files that the model is given.
	Main []string
	// Start runs the real server until the test ends.
	Start func(t *testing.T, dir, address string)
	// Fill, if set, stands in for a flood. It returns the headers that make the real server act as under a load.
	Fill func(load sim.Load) []sim.Header
}

// A Trial is one config on a Rig.
type Trial struct {
	Rig
	Dir, Address string
}

// New writes a config, and starts an origin that answers 200.
func (rig Rig) New(t *testing.T, files Files) *Trial {
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "page "+r.URL.Path) // the client checks what it got
	}))
	t.Cleanup(origin.Close)
	trial := &Trial{Rig: rig, Dir: Write(t, files), Address: testprog.FreeAddress(t)}
	_, port, _ := strings.Cut(trial.Address, ":")
	fill := strings.NewReplacer("@LISTEN@", trial.Address, "@PORT@", port, "@ORIGIN@", origin.Listener.Addr().String(), "@DIR@", trial.Dir)
	for name, text := range files {
		testprog.Must(t, os.WriteFile(filepath.Join(trial.Dir, name), []byte(fill.Replace(text)), 0o644))
	}
	t.Cleanup(func() {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if text, _ := os.ReadFile(filepath.Join(trial.Dir, name)); t.Failed() && len(text) > 0 {
				t.Logf("%s:\n%s", name, text)
			}
		}
	})
	return trial
}

// Model reads the files as they are now.
func (trial *Trial) Model(t *testing.T) sim.Model {
	t.Helper()
	var paths []string
	for _, name := range trial.Main {
		paths = append(paths, filepath.Join(trial.Dir, name))
	}
	return Load(t, trial.Server, source.Options{}, paths...)
}

// Check checks the files as they are now.
func (trial *Trial) Check(t *testing.T) *check.Result {
	t.Helper()
	return check.Run(trial.Model(t), check.Options{Crawlers: check.DefaultCrawlers(), Host: Host})
}

// Seen is what the real server did.
type Seen struct {
	// Harm is the first way in which it hurt a default crawler, or "".
	Harm string
	// BadBot is the status of a page for BadBot, and BadBotPages is how many pages it got before that status changed.
	BadBot, BadBotPages int
	// Browser is the status of a page for a browser.
	Browser int
}

var (
	targets = []string{
		endpoint.RobotsPath, "/", crawl.SomePage, "/sitemap.xml", "/api/x", "/admin/", "/x.php?id=1", "/robots.txt?a=1", "/ROBOTS.TXT",
	}
	agents = []string{crawler.Browser.UserAgent, BadBot}
)

// Compare starts the server, and fails the test wherever its status is not the model's, or it does harm that check does not report.
func (trial *Trial) Compare(t *testing.T) (seen Seen) {
	t.Helper()
	hasOnePage := false // for the public
	t.Run("real", func(t *testing.T) {
		model := trial.Model(t)
		trial.Start(t, trial.Dir, trial.Address)
		hasOnePage = trial.get(t, "/", crawler.Browser.UserAgent).Body == trial.get(t, crawl.SomePage, crawler.Browser.UserAgent).Body
		statuses := map[string]int{} // of a browser
		defer func() { seen.Browser = statuses[crawl.SomePage] }()
		for i, agent := range slices.Concat(agents, crawlerAgents()) {
			for _, target := range targets {
				c := NewClient(t, trial.Address)
				status := trial.expect(t, c, model, c.Request(Host, target, agent), nil)
				c.Close()
				isGeneral := target == endpoint.RobotsPath || target == "/" || target == crawl.SomePage
				if i == 0 {
					statuses[target] = status
				} else if i >= len(agents) && isGeneral && rules.IsAnswered(statuses[target]) && !rules.IsAnswered(status) {
					seen.Harm = fmt.Sprintf("%s gets %d for %s", agent, status, target)
				}
			}
			pages, status, isRobotsRefused := trial.flood(t, model, agent)
			if agent == BadBot {
				seen.BadBot, seen.BadBotPages = status, pages
			} else if i >= len(agents) && isRobotsRefused {
				seen.Harm = "after pages, robots.txt is refused to " + agent
			}
		}
	})
	result := trial.Check(t)
	isPrivate := len(result.Checked.Private) > 0 && hasOnePage
	if seen.Harm != "" && !isReported(result) && !isPrivate {
		t.Errorf("%s, but check reports only: %s", seen.Harm, Summary(result))
	}
	return seen
}

// get sends one request from a new client.
func (trial *Trial) get(t *testing.T, target, agent string) Reply {
	c := NewClient(t, trial.Address)
	defer c.Close()
	return c.Send(c.Request(Host, target, agent))
}

func crawlerAgents() (all []string) {
	for _, engine := range check.DefaultCrawlers() {
		all = append(all, engine.UserAgent)
	}
	return all
}

func isReported(result *check.Result) bool {
	return len(result.Unknown) > 0 || slices.ContainsFunc(result.Findings, func(f rules.Finding) bool { return f.Severity == rules.Error })
}

// expect sends a request, which comes after a flood if there is a filler.
func (trial *Trial) expect(t *testing.T, c *Client, model sim.Model, request, filler *sim.Request) int {
	t.Helper()
	answers, load := Predict(t, model, request, filler)
	sent := *request
	if trial.Fill != nil {
		sent.Headers = trial.Fill(load)
	}
	reply := c.Send(&sent)
	var statuses []int
	for _, answer := range answers {
		statuses = append(statuses, answer.Status)
	}
	if !slices.Contains(statuses, reply.Status) {
		t.Errorf("%s for %q, after a flood: %t: the server answers %d, and the model %v",
			request.Target, request.UserAgent, filler != nil, reply.Status, statuses)
	}
	hasWait := reply.Header.Get("Retry-After") != ""
	if len(answers) == 1 && trial.Fill == nil && hasWait != (answers[0].Header("Retry-After") != "") {
		t.Errorf("%s: the server sends Retry-After: %t, and the model does not agree", request.Target, hasWait)
	}
	return reply.Status
}

func (trial *Trial) flood(t *testing.T, model sim.Model, agent string) (pages, idle int, isRobotsRefused bool) {
	t.Helper()
	calmRobots, idle := trial.get(t, endpoint.RobotsPath, agent).Status, trial.get(t, crawl.SomePage, agent).Status
	c := NewClient(t, trial.Address)
	defer c.Close()
	page := c.Request(Host, crawl.SomePage, agent)
	before, _ := Predict(t, model, page, nil)
	after, _ := Predict(t, model, page, page)
	pages = MostPages
	if after[0].IsRefusal() {
		pages = after[0].RefusedBy.Limit.Capacity
	}
	if after[0].IsRefusal() && after[0].Status == before[0].Status { // nothing shows when the limit is full
		return pages, idle, false
	}
	if trial.Fill == nil {
		if admitted, _ := c.Flood(page, MostPages); admitted != min(pages, MostPages) {
			t.Errorf("the server admits %d pages for %q, and the model %d", admitted, agent, pages)
		}
	}
	trial.expect(t, c, model, page, page) // mod_evasive blocks the other paths only after a second refusal
	robots := trial.expect(t, c, model, c.Request(Host, endpoint.RobotsPath, agent), page)
	return pages, idle, robots != calmRobots && !rules.IsAnswered(robots)
}

// Mend pastes the remedies of the errors, one by one, and returns how many. The real server must then do no harm that had lines,
// and must treat BadBot's pages as before.
func (trial *Trial) Mend(t *testing.T, before Seen) (pasted int) {
	t.Helper()
	const mostRemedies = 12
	for ; ; pasted++ {
		result := trial.Check(t)
		i := slices.IndexFunc(result.Findings, func(f rules.Finding) bool {
			return f.Severity == rules.Error && strings.Contains(f.Remedy, "\n# ")
		})
		if i < 0 {
			break
		}
		if pasted == mostRemedies {
			t.Fatalf("the remedies do not mend this: %s", Summary(result))
		}
		Paste(t, result.Findings[i].Remedy)
	}
	if pasted == 0 {
		return 0
	}
	after := trial.Compare(t)
	isSame := after.BadBotPages == before.BadBotPages && rules.IsAnswered(after.BadBot) == rules.IsAnswered(before.BadBot)
	wasForAll := after.Browser != before.Browser || !rules.IsAnswered(before.Browser) && before.BadBot == before.Browser
	if !isSame && !wasForAll { // a rule against everyone is mended for everyone
		t.Errorf("the remedies changed what a bot gets, from %+v to %+v", before, after)
	}
	return pasted
}

// A Case is a config with what check should say of it: the names of its errors, and "unknown" if there is one.
type Case struct {
	Name, Want string
	Files      Files
}

// Verdict returns a result in the form of Case.Want.
func Verdict(result *check.Result) string {
	var names []string
	for _, f := range result.Findings {
		if f.Severity == rules.Error {
			names = rules.Union(names, []string{f.Rule.Name})
		}
	}
	slices.Sort(names)
	if len(result.Unknown) > 0 {
		names = append(names, "unknown")
	}
	return strings.Join(names, " ")
}

// RunCases checks each case, compares it with the real server, and pastes its remedies. They must leave no error.
func (rig Rig) RunCases(t *testing.T, cases []Case) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			trial := rig.New(t, c.Files)
			if result := trial.Check(t); Verdict(result) != c.Want {
				t.Fatalf("want %q, got: %s", c.Want, Summary(result))
			}
			testprog.SkipIfShort(t, "it needs the real server")
			if trial.Mend(t, trial.Compare(t)) == 0 {
				return
			}
			if result := trial.Check(t); strings.TrimSuffix(Verdict(result), "unknown") != "" {
				t.Errorf("after the remedies: %s", Summary(result))
			}
		})
	}
}

// RunGenerated compares generated configs with the real server, before and after their remedies.
func (rig Rig) RunGenerated(t *testing.T, generate func(Dice) Files) {
	testprog.SkipIfShort(t, "it needs the real server")
	harmful, mended, cleared := 0, 0, 0
	for seed := *firstSeed; seed < *firstSeed+uint64(*configs); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			trial := rig.New(t, generate(Dice{rand.New(rand.NewPCG(seed, 1))}))
			seen := trial.Compare(t)
			if seen.Harm != "" {
				harmful++
			}
			if !isReported(trial.Check(t)) {
				cleared++
			}
			if !t.Failed() && trial.Mend(t, seen) > 0 {
				mended++
			}
		})
	}
	t.Logf("of %d configs, %d did harm, %d got remedies, and %d an all-clear", *configs, harmful, mended, cleared)
}

// Dice make the choices of a generated config.
type Dice struct{ *rand.Rand }

// Pick returns one of some texts.
func (d Dice) Pick(texts ...string) string { return texts[d.IntN(len(texts))] }

// Some joins from least to most texts.
func (d Dice) Some(least, most int, separator string, next func() string) string {
	texts := make([]string, least+d.IntN(most-least+1))
	for i := range texts {
		texts[i] = next()
	}
	return strings.Join(texts, separator)
}

// LongList repeats a format with made-up names, as often as the longest public block list has conditions.
func LongList(format string) string {
	var list strings.Builder
	const longestList = 7816
	random := rand.New(rand.NewPCG(1, 1))
	for range longestList {
		fmt.Fprintf(&list, format, fmt.Sprintf("%c%xScan", 'A'+random.IntN(26), random.Uint32()))
	}
	return list.String()
}

// Benchmark reads and checks a config, whose Verdict must be the given one.
func Benchmark(b *testing.B, server *sim.Server, name, text, want string) {
	path := filepath.Join(Write(b, Files{name: text}), name)
	for b.Loop() {
		if result := Check(Load(b, server, source.Options{}, path)); Verdict(result) != want {
			b.Fatal(Summary(result))
		}
	}
}

// Expect checks files with no server. The first name in order is the main file.
func Expect(t *testing.T, server *sim.Server, cases []Case) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			reader := source.NewReader(source.Options{FileSystem: source.InMemory(c.Files)})
			paths := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Files)), func(path string) bool {
				return !server.Claims(source.WithoutTemplateSuffix(filepath.Base(path)), source.NewFile(path, c.Files[path]))
			})
			models, err := server.Load(reader, paths)
			if err != nil {
				if c.Want == "" || !strings.Contains(err.Error(), c.Want) {
					t.Errorf("want %q, got the error: %v", c.Want, err)
				}
				return
			}
			var verdicts, summaries []string
			for _, model := range models {
				result := Check(model)
				verdicts = append(verdicts, Verdict(result))
				summaries = append(summaries, Summary(result))
			}
			if len(models) == 0 || strings.Join(verdicts, "; ") != c.Want {
				t.Errorf("want %q, got %q: %s", c.Want, verdicts, strings.Join(summaries, "\n"))
			}
		})
	}
}
