package fix_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// A trial runs a site before and after its fix on real nginx.
type trial struct {
	*testing.T
	plan          *fix.Plan
	before, after *nginxtest.Site
	original      *model.Config
}

// newTrial fixes a copy of a folder, and sees that a running nginx takes the result in a reload.
func newTrial(t *testing.T, dir string) *trial {
	testprog.SkipIfShort(t, "it runs nginx")
	fixed, plan := fixCopy(t, dir, fix.Options{})
	running := nginxtest.Stage(t, dir)
	master := running.StartMaster()
	running.Restage(fixed)
	if err := master.Reload(); err != nil {
		t.Fatalf("a running nginx refuses the reload: %v", err)
	}
	master.Stop()
	return &trial{T: t, plan: plan, before: nginxtest.Stage(t, dir), after: nginxtest.Stage(t, fixed), original: nginxtest.Compile(t, dir)}
}

func describe(r nginxtest.Reply) string {
	headers := maps.Clone(r.Header)
	for _, name := range []string{"Date", "Expires", "Last-Modified", "Etag", "Connection"} {
		delete(headers, name)
	}
	return fmt.Sprintf("%d %q %v", r.Status, r.Body, headers)
}

var (
	wholeSeconds = regexp.MustCompile(`^[1-9]\d*$`)
	onlyNoStore  = regexp.MustCompile(`^no-store(, no-store)?$`)
)

func isProperRefusal(r nginxtest.Reply) bool {
	return r.Status == 429 && wholeSeconds.MatchString(r.Joined("Retry-After")) && onlyNoStore.MatchString(r.Joined("Cache-Control"))
}

// isLeft reports whether the plan says that it leaves a request's server to a person, or its target as it was.
func (t *trial) isLeft(r nginxtest.Request) (server, target bool) {
	index := slices.Index(t.original.Servers, t.original.Routes(r.Host)[0].Server)
	for _, site := range t.plan.Sites {
		isListed := slices.ContainsFunc(site.NotCovered, func(file fix.Uncovered) bool { return file.Path == r.Target })
		target = target || site.Server == index && isListed
	}
	return slices.ContainsFunc(t.plan.Left, func(left fix.Leftover) bool { return left.Server == index }), target
}

func isMalformed(r nginxtest.Request) bool {
	return strings.Count(fmt.Sprint(r.Headers), "Authorization") > 1 ||
		strings.Contains(r.Target, " ") || strings.HasPrefix(r.Target, "/../")
}

// A measurement is what one client gets from one nginx.
type measurement struct {
	idle, full nginxtest.Reply
	// neighbour is what another address gets once this client has filled the limits.
	neighbour nginxtest.Reply
	isFilled  bool
}

func measure(site *nginxtest.Site, r nginxtest.Request) (m measurement) {
	nginx := site.Start()
	defer nginx.Stop()
	m.idle = nginx.Get(r)
	m.isFilled = nginx.Saturate(r)
	m.full = nginx.Get(r)
	r.From = "127.0.0.9"
	m.neighbour = nginx.Knock(r)
	return m
}

// holdsTerms checks one request, over both protocols. On a site that was left alone, it checks only that no harm was done.
func (t *trial) holdsTerms(r nginxtest.Request) {
	t.Helper()
	t.holdsTermsOnce(r)
	if len(t.plan.Changes) > 0 && !strings.Contains(r.Target, " ") && !strings.Contains(r.Target, "%0A") { // HTTP/2 cannot carry these
		r.HTTP2 = true
		t.holdsTermsOnce(r)
	}
}

func (t *trial) holdsTermsOnce(r nginxtest.Request) {
	t.Helper()
	was, is := measure(t.before, r), measure(t.after, r)
	// An error page or "satisfy any" can hide a 401, and a subrequest's verdict is logged as the request's, so the model tells these.
	predicted := nginxtest.Predict(t.original, r, &r)
	isFile := endpoint.Classify(r.Target) != endpoint.Page && r.Method != http.MethodPost
	isRepair := isFile && was.idle.Status == 404 && is.idle.Status == 200 && !strings.Contains(r.Target, "secret")
	if describe(is.idle) != describe(was.idle) && !isRepair {
		t.Errorf("%+v: the idle answer changed\nfrom %s\n  to %s", r, describe(was.idle), describe(is.idle))
	}
	if isMalformed(r) {
		return // nginx logs it without its id, so its verdicts cannot be told from those of the flood
	}
	isTurnedAway := isFile && was.idle.Status/100 != 2 && !was.full.Refused() // such a client loses nothing by a limit
	if was.isFilled && is.isFilled && !isTurnedAway {
		if is.full.Refused() != was.full.Refused() {
			t.Errorf("%+v: refused after its own flood: %v before, %v after", r, was.full.Refused(), is.full.Refused())
		}
		if was.neighbour.Refused() && !is.neighbour.Refused() && was.neighbour.ReqStatus == was.full.ReqStatus {
			t.Errorf("%+v: a budget that addresses shared is no longer shared", r)
		}
	}
	isServerLeft, isTargetLeft := t.isLeft(r)
	if isServerLeft {
		return
	}
	isForCrawlers := r.Method != http.MethodPost && (r.Target == "/" || r.Target == "/page.html" || isFile)
	isKept := !isForCrawlers && is.full.Status == was.full.Status
	isInSubrequest := predicted.RefusedBy != nil && predicted.RefusedBy.InSubrequest
	isInErrorPage := predicted.RefusedBy != nil && predicted.RefusedBy.AfterErrorIn != nil &&
		(is.idle.Status >= 400 || strings.Contains(cautions(t.plan), "inside an error page"))
	if is.full.Refused() && !isProperRefusal(is.full) && !isKept && !isInSubrequest && !isInErrorPage {
		t.Errorf("%+v: the refusal is %s, and was %s", r, describe(is.full), describe(was.full))
	}
	isUsual := r.Target == endpoint.RobotsPath || slices.Contains(endpoint.UsualFiles, r.Target)
	if isFile && isUsual && !isTargetLeft && is.full.Refused() && !nginxtest.Predict(t.original, r, nil).AskedPassword {
		t.survivesOthers(r, is.idle)
	}
}

// survivesOthers checks that pages cannot get a crawler file refused, nor sitemaps robots.txt.
func (t *trial) survivesOthers(r nginxtest.Request, idle nginxtest.Reply) {
	t.Helper()
	others := []string{"/", "/page.html"}
	if r.Target == endpoint.RobotsPath {
		others = append(others, "/sitemap.xml")
	}
	nginx := t.after.Start()
	defer nginx.Stop()
	for _, target := range others {
		other := r
		other.Target = target
		nginx.Saturate(other)
	}
	if nginx.Knock(r).Refused() {
		t.Errorf("%+v: still refused after requests for %v; idle, it gets %d", r, others, idle.Status)
	}
}
