package fix

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// A treatment is what the limits do with one crawler file before the patch, for all clients together.
type treatment struct {
	limits []*model.Limit // one for each zone
	// keyLines are the lines of its locations that the keys depend on.
	keyLines []*conf.Directive
	// servedFree is the test for a file that nginx serves from disk with no limit, or "".
	// freeOnDisk is the same test, but only if a limit counts that same client's request when the file is absent.
	servedFree, freeOnDisk string

	isRobots         bool
	isAtRisk         bool // other traffic can get it refused
	isCountedFirst   bool // by the lines of an earlier run
	asksPassword     bool
	meetsPlaceholder bool // a template could fill in a location or a test so that it takes the file
}

// requestLineVariables hold what is asked for, and not who asks.
var requestLineVariables = []string{"uri", "document_uri", "request_uri", "request", "request_method", "args", "query_string"}

func (s *site) treatmentOf(c *crawl.Simulator, file crawl.Probe, traffic traffic) *treatment {
	t := &treatment{isRobots: file.Kind == endpoint.Robots}
	var skipped []*model.Limit
	dryRuns := map[*model.Limit]bool{}
	for _, pass := range s.everyone() {
		request := pass.Request(file)
		request.MadeUp = true
		test, isCounted, isCountedOnDisk := "", false, false
		nginx.NativeSession(c).Explore(nil, func(w *model.World) {
			o := w.Observe(s.Server, request)
			if isFarFetched(w) {
				t.meetsPlaceholder = true
				return
			}
			if o.Idle.Source == sim.File && o.Idle.URI == file.Target {
				isCountedOnDisk = isCountedOnDisk || len(enforcedIn(o.Idle)) > 0
				test = diskTest(o.Idle.Scope)
			}
			if slices.ContainsFunc(o.Assumed, isMadeUpFile) {
				return
			}
			t.isCountedFirst = t.isCountedFirst || o.Idle.CountedFirst
			t.asksPassword = t.asksPassword || o.Idle.AskedPassword
			skipped = append(skipped, o.Idle.Skipped...)
			for _, count := range o.Idle.Counts {
				dryRuns[count.Limit] = count.Limiter().DryRun
			}
			for _, count := range enforcedIn(o.Idle) {
				isFilled := traffic.refuses(file, count)
				t.isAtRisk = t.isAtRisk || isFilled && o.CanBeRefused(count)
				t.addLimit(count.Limit)
				t.addKeyLines(count)
				isCounted = true
			}
		})
		if isCountedOnDisk {
			continue
		}
		t.servedFree = cmp.Or(t.servedFree, test)
		if isCounted {
			t.freeOnDisk = cmp.Or(t.freeOnDisk, test)
		}
	}
	for _, limit := range skipped {
		// A key that looks only at who asks may count some client that was not tried.
		if !dryRuns[limit] && !slices.ContainsFunc(requestLineVariables, limit.Zone.KeyReads) {
			t.addLimit(limit)
		}
	}
	return t
}

// isFarFetched reports whether a world has a template's location, such as the one for an API, take a request by chance.
func isFarFetched(w *model.World) bool {
	return slices.ContainsFunc(w.Assumed, model.IsPlaceholderMatch)
}

// isMadeUpFile reports whether a file is taken to exist although its folder was seen to lack it.
func isMadeUpFile(a sim.Assumption) bool { return a.IsFile() && a.Holds && a.Doubt == nil }

// enforcedIn returns the counts that can refuse the request itself.
func enforcedIn(answer *model.Answer) []model.Count {
	return slices.DeleteFunc(slices.Clone(answer.Counts), func(c model.Count) bool { return c.Limiter().DryRun || c.InSubrequest })
}

// diskTest returns the condition, for the server block, that a scope has the requested file.
func diskTest(scope *model.Scope) string {
	switch root := scope.Root(); {
	case root == scope.Server.Root():
		return "-e $request_filename"
	case root.Name() == "root":
		return "-e " + quoteIfNeeded(trimSlash(root.Arg(0))+"$uri")
	}
	return ""
}

func (t *treatment) addLimit(limit *model.Limit) {
	if !slices.ContainsFunc(t.limits, func(other *model.Limit) bool { return other.Zone == limit.Zone }) {
		t.limits = append(t.limits, limit)
	}
}

func (t *treatment) addKeyLines(count model.Count) {
	var lines []*conf.Directive
	for scope := count.Scope; scope != scope.Server.Scope; scope = scope.Parent {
		var own []*conf.Directive
		for d := range conf.Expand(scope.Block.Block) {
			isRealIP := slices.Contains([]string{"set_real_ip_from", "real_ip_header", "real_ip_recursive"}, d.Name())
			isKeyPart := d.Name() == "set" && scope == count.Scope && count.Limit.Zone.KeyReads(trimDollar(d.Arg(0)))
			if isRealIP || isKeyPart {
				own = append(own, d)
			}
		}
		lines = append(own, lines...)
	}
	if t.keyLines == nil {
		t.keyLines = lines
	}
}

// signature is the same for the files that one location can count.
func (t *treatment) signature() string {
	var limits []string
	for _, limit := range t.limits {
		size := limit.Capacity
		if limit.Zone.Kind == sim.Requests {
			size = burstFor(limit)
		}
		limits = append(limits, fmt.Sprint(limit.Zone.Kind, limit.Zone.Name, size))
	}
	slices.Sort(limits)
	return fmt.Sprint(t.isRobots, t.asksPassword, limits, t.keyLines)
}
