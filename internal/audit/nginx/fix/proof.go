package fix

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// loads are the ways in which the limits can be full.
var loads = []model.FullZones{{sim.Requests: true}, {sim.Connections: true}, model.AllFull}

// A proof asks one server the same things before and after a stage.
//
// No rule of thumb can say whether a patch is safe in every config. So the model answers each request in both configs,
// under the same assumptions, and the answers are compared. That covers the requests that the crawl chose and the
// directives that the model evaluates, and no others. If there are too many unknowns to try, the proof fails.
type proof struct {
	site                        *site
	before, after               *model.Server
	sessionBefore, sessionAfter *model.Session
	// twin maps each block to the same block after the stage.
	twin map[*model.Scope]*model.Scope

	failure string // the first term that fails
	// failedFiles holds the failure of each crawler file. failsSite is set for a failure that is about none.
	failedFiles map[string]string
	failsSite   bool
}

func newProof(c *crawl.Simulator, before, after *model.Config, s *site) *proof {
	p := &proof{
		site: s, before: before.Servers[s.index], after: after.Servers[s.index],
		sessionBefore: nginx.NativeSession(c), sessionAfter: after.NewSession(),
		twin: map[*model.Scope]*model.Scope{}, failedFiles: map[string]string{},
	}
	p.sessionAfter.ExpectFiles = true
	p.pair(p.before.Scope, p.after.Scope)
	return p
}

// pair matches blocks by their headings. A stage adds blocks, and moves none.
func (p *proof) pair(before, after *model.Scope) {
	p.twin[before] = after
	rest := after.Children
	for _, child := range before.Children {
		heading := child.Block.String()
		i := slices.IndexFunc(rest, func(other *model.Scope) bool { return other.Block.String() == heading })
		if i >= 0 {
			p.pair(child, rest[i])
			rest = rest[i+1:]
		}
	}
}

func (p *proof) fail(reason string) {
	p.failsSite = true
	p.failure = cmp.Or(p.failure, reason)
}

// failFile is fail for a term about one crawler file. An empty reason is no failure.
func (p *proof) failFile(target, reason string) {
	if reason == "" || p.failedFiles[target] != "" {
		return
	}
	p.failedFiles[target] = reason
	if p.failure == "" || target == endpoint.RobotsPath {
		p.failure = reason
	}
}

// compare calls ask with a world of each config, for every way in which the unknowns can fall.
func (p *proof) compare(trouble model.Trouble, ask func(before, after *model.World)) {
	complete := p.sessionAfter.Explore(nil, func(after *model.World) {
		before := p.sessionBefore.Assuming(nil)
		before.Trouble = trouble
		after.Trouble = trouble
		before.Follow(after.World)
		ask(before, after)
	})
	if !complete {
		p.fail(message.Sprintf("An answer depends on too many things that cannot be seen."))
	}
}

// same fails if an answer changes. say words that, from the old answer and the new one.
func (p *proof) same(was, is *model.Answer, say func(was, is string) string) {
	if describe(was) != describe(is) {
		p.fail(say(contrast(was, is)))
	}
}

func (p *proof) sameAnswer(target string, was, is *model.Answer) {
	p.same(was, is, func(was, is string) string {
		return message.Sprintf("The answer for %s would change from %s to %s.", target, was, is)
	})
}

func (p *proof) sameError(scope *model.Scope, status int, was, is *model.Answer) {
	p.same(was, is, func(was, is string) string {
		return message.Sprintf("A %v in the block at %s could change from %s to %s.", message.Code(status), scope.Block.Place(), was, is)
	})
}

// proveUnchanged holds for a server that gets no patch: idle or full, it answers as before.
func (p *proof) proveUnchanged() {
	for _, q := range p.site.questions() {
		p.compare(model.Trouble{}, func(before, after *model.World) {
			for _, full := range append([]model.FullZones{{}}, loads...) {
				p.sameAnswer(q.Target, before.AskFull(p.before, q.request, full), after.AskFull(p.after, q.request, full))
			}
		})
	}
	for at := range refusersOf(p.before) {
		p.compare(model.Trouble{}, func(before, after *model.World) {
			page := p.site.somePage()
			p.same(before.Refuse(at.scope, at.kind, page), after.Refuse(p.twin[at.scope], at.kind, page), sayProofRefusalChanges)
		})
	}
	p.proveErrorsUnchanged(false)
}

// proveErrorsUnchanged shows that errors which are not refusals end as they did: a "return 429", a backend's
// own 429, and whatever the error pages handle. With more recursion, an error page that fails could loop.
func (p *proof) proveErrorsUnchanged(hasNewRecursion bool) {
	refusalPages := map[string]bool{}
	for at := range refusersOf(p.before) {
		for _, status := range []int{at.limiter().Status, http.StatusTooManyRequests} {
			if page := at.scope.ErrorPageFor(status); isForRefusals(page) {
				refusalPages[page.Target()] = true
			}
		}
	}
	for scope := range p.before.All() {
		if scope.InSnippet() || refusalPages[locationAround(scope).Match.Text] {
			continue
		}
		statuses := slices.Clone(refusalStatuses)
		if hasNewRecursion || listOwner(scope) == scope {
			for _, page := range scope.ErrorPages.Items {
				statuses = append(statuses, page.Statuses...)
			}
		}
		slices.Sort(statuses)
		for _, status := range slices.Compact(statuses) {
			if isPrivate(status) {
				continue
			}
			if scope.InterceptedBy() != nil {
				p.proveBackendError(scope, status)
			}
			// nginx gives these two by itself only for a limit.
			if !slices.Contains(refusalStatuses, status) || makesStatus(scope, status) {
				p.proveError(scope, status, hasNewRecursion)
			}
		}
	}
}

func (p *proof) proveBackendError(scope *model.Scope, status int) {
	p.compare(model.Trouble{BackendStatus: status}, func(before, after *model.World) {
		request := p.site.somePage()
		p.same(before.PassOn(scope, request), after.PassOn(p.twin[scope], request), func(was, is string) string {
			return message.Sprintf("A %v from the application would change from %s to %s.", message.Code(status), was, is)
		})
	})
}

func (p *proof) proveError(scope *model.Scope, status int, hasNewRecursion bool) {
	troubles := []model.Trouble{{}}
	if hasNewRecursion {
		troubles = []model.Trouble{{}, {ErrorPagesMissing: true}, {BackendDown: true}, {BackendStatus: status}}
	}
	for _, trouble := range troubles {
		p.compare(trouble, func(before, after *model.World) {
			was, is := before.Fail(scope, status, p.site.somePage()), after.Fail(p.twin[scope], status, p.site.somePage())
			loops := was.Status != is.Status && (!trouble.ErrorPagesMissing || is.Status == http.StatusInternalServerError)
			if trouble == (model.Trouble{}) || loops {
				p.sameError(scope, status, was, is)
			}
		})
	}
}

// makesStatus reports whether one of a block's own lines sends a status to the error pages.
func makesStatus(scope *model.Scope, status int) bool {
	code := strconv.Itoa(status)
	for d := range conf.Expand(scope.Block.Block) {
		if d.Name() == "return" && d.Arg(0) == code && d.Arg(1) == "" || d.Name() == "try_files" && d.Arg(len(d.Args)-1) == "="+code {
			return true
		}
	}
	return false
}

// describe gives all that a client would see of an answer, so that two answers can be compared and shown.
func describe(answer *model.Answer) string {
	var details []string
	if answer.Content != "" {
		details = append(details, strconv.Quote(answer.Content))
	}
	if answer.Source == sim.Backend {
		details = append(details, answer.Handler.String())
	}
	for _, h := range answer.Headers {
		if h.Doubt != nil {
			h.Value = "?"
		}
		details = append(details, h.Name+": "+h.Value)
	}
	if len(details) == 0 {
		return rules.StatusName(answer.Status)
	}
	return fmt.Sprintf("%s (%s)", rules.StatusName(answer.Status), strings.Join(details, ", "))
}

// contrast describes two answers without the headers that they share, which would bury the difference.
func contrast(a, b *model.Answer) (string, string) {
	without := func(answer model.Answer, other *model.Answer) string {
		answer.Headers = slices.DeleteFunc(slices.Clone(answer.Headers), func(h model.SentHeader) bool {
			return answer.Header(h.Name) == other.Header(h.Name)
		})
		return describe(&answer)
	}
	return without(*a, b), without(*b, a)
}

// limitsOn lists the limits that count a request.
func limitsOn(answer *model.Answer) string {
	var out strings.Builder
	for _, c := range answer.Counts {
		fmt.Fprintln(&out, c.Limit.Zone.Name, c.Key, c.Limit.Capacity, c.Limit.Undelayed, c.Limiter().DryRun)
	}
	return out.String()
}

func sayProofRefusalChanges(old, now string) string {
	return message.Sprintf("A refusal would change from %s to %s.", old, now)
}
