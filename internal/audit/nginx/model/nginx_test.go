package model_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/testutil/nginxtest"
)

var (
	configs   = flag.Int("configs", 40, "how many generated configs to compare with nginx")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first generated config")
)

func describe(status int, req, conn string, header func(string) string) string {
	return fmt.Sprintf("%d limit_req=%s limit_conn=%s Retry-After=%q Cache-Control=%q X-Marker=%q",
		status, req, conn, header("Retry-After"), header("Cache-Control"), strings.Fields(header("X-Marker")))
}

func agree(t *testing.T, what string, r nginxtest.Request, reply nginxtest.Reply, answer *model.Answer) {
	t.Helper()
	want := describe(reply.Status, reply.ReqStatus, reply.ConnStatus, reply.Joined)
	got := describe(answer.Status, string(answer.Verdicts[sim.Requests]), string(answer.Verdicts[sim.Connections]), answer.Header)
	if got != want {
		t.Errorf("%s %+v\nnginx: %s\nmodel: %s", what, r, want, got)
	}
}

func TestModelAgreesWithNginxOnGeneratedConfigs(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*configs); seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			generated := nginxtest.Generate(seed)
			dir := nginxtest.Write(t, generated.Files)
			config, site := nginxtest.Compile(t, dir), nginxtest.Stage(t, dir)
			for _, problem := range config.Invalid {
				t.Errorf("%s: nginx accepts what the model refuses: %s", problem.At.Place(), problem.Reason)
			}
			for _, r := range generated.Requests {
				idle, saturated, filled := site.Measure(r)
				agree(t, "idle", r, idle, nginxtest.Predict(config, r, nil))
				if filled {
					agree(t, "saturated", r, saturated, nginxtest.Predict(config, r, &r))
				}
			}
			compareAfterPages(t, config, site, generated.Requests[1], generated.Requests[2])
			if t.Failed() {
				t.Log(generated.Files)
			}
		})
	}
}

func compareAfterPages(t *testing.T, config *model.Config, site *nginxtest.Site, page, robots nginxtest.Request) {
	page.Host = robots.Host
	page.From = robots.From
	page.UserAgent = robots.UserAgent
	page.Headers = robots.Headers
	process := site.Start()
	defer process.Stop()
	if !process.Saturate(page) {
		return
	}
	if answer := nginxtest.Predict(config, robots, &page); answer.Verdicts[sim.Requests] != budget.Delayed {
		agree(t, "after pages", robots, process.Get(robots), answer)
	} else if got := process.Knock(robots).ReqStatus; got != string(budget.Delayed) {
		t.Errorf("after pages %+v: the model queues it, and nginx says %q", robots, got)
	}
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func TestModelGivesTheRecordedAnswers(t *testing.T) {
	for _, c := range nginxtest.Cases(t) {
		config := nginxtest.Compile(t, c.Dir)
		for _, recorded := range c.Requests {
			r := c.Request(recorded)
			if got := nginxtest.Predict(config, r, nil).Status; got != recorded.Idle.Status {
				t.Errorf("%s %+v: the idle status is %d, want %d", c.Name, r, got, recorded.Idle.Status)
			}
			answer := nginxtest.Predict(config, r, &r)
			if !isAsRecorded(recorded, answer.Status, string(answer.Verdicts[sim.Requests]), answer.Header) {
				t.Errorf("%s %+v: the saturated answer is %+v, want %+v", c.Name, r, answer, recorded.Saturated)
			}
		}
	}
}

// isAsRecorded compares a saturated answer with the recording.
func isAsRecorded(recorded nginxtest.Recorded, status int, verdict string, header func(string) string) bool {
	want := recorded.Saturated
	return status == want.Status && verdict == want.LimitReqStatus &&
		header("Retry-After") == text(want.RetryAfter) && header("Cache-Control") == text(want.CacheControl)
}

// The recordings are only worth having while nginx still answers that way.
func TestNginxStillGivesTheRecordedAnswers(t *testing.T) {
	for _, c := range nginxtest.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			site, config := nginxtest.Stage(t, c.Dir), nginxtest.Compile(t, c.Dir)
			for _, recorded := range c.Requests {
				r := c.Request(recorded)
				idle, saturated, _ := site.Measure(r)
				if idle.Status != recorded.Idle.Status || !isAsRecorded(recorded, saturated.Status, saturated.ReqStatus,
					saturated.Joined) {
					t.Errorf("%+v: nginx now gives %d, then %+v", recorded, idle.Status, saturated)
				}
				agree(t, "idle", r, idle, nginxtest.Predict(config, r, nil))
				agree(t, "saturated", r, saturated, nginxtest.Predict(config, r, &r))
			}
		})
	}
}
