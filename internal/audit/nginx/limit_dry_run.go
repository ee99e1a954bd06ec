package nginx

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// LimitDryRun is the rule limit-dry-run.
var LimitDryRun = &rules.Rule{
	Name:     "limit-dry-run",
	Rank:     135,
	Severity: rules.Note,
	Summary:  message.New("A limit is a dry run, and refuses nothing yet"),
	Detail:   message.New("limit_req_dry_run or limit_conn_dry_run is on. The finding says what search crawlers would get once it is off."),
	Cost:     message.New("There is no cost now. The other rules do not judge what this limit would refuse."),
	Remedy:   message.New(`Before you end the dry run, turn it off in a copy of the config, and run "crawlbrake check" on that copy.`),
}

// A dryRun is what one limit would do to a pass once it is on.
type dryRun struct {
	limit  *model.Limit
	robots *model.Answer // nil if it would be served
	page   *model.Answer
	path   string // of the page
	// isPartial is set if the limit refuses on other paths already.
	isPartial bool
}

func judgeLimitDryRun(c *inspection, pass *crawl.Pass) (faults []check.Fault) {
	var all []*dryRun
	var enforced []*model.Limit
	for visit, o := range pass.Outcomes {
		for _, count := range Native(o.Idle).Counts {
			if !count.Limiter().DryRun {
				enforced = rules.Union(enforced, []*model.Limit{count.Limit})
				continue
			}
			i := slices.IndexFunc(all, func(d *dryRun) bool { return d.limit == count.Limit })
			if i < 0 {
				i = len(all)
				all = append(all, &dryRun{limit: count.Limit})
			}
			tryDryRun(c, all[i], pass, visit, o, count)
		}
	}
	for _, d := range all {
		d.isPartial = slices.Contains(enforced, d.limit)
		if d.isPartial && d.page == nil {
			continue // such a dry run is a way to exempt crawler files, and is there to stay
		}
		faults = append(faults, check.FaultAt(d.limit.At, LimitDryRun, d.describe))
	}
	return faults
}

// tryDryRun records the refusal that a crawler would get for a visit, if it is the first of its kind.
func tryDryRun(c *inspection, d *dryRun, pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome, count model.Count) {
	_, isFilled := c.Traffic.Fills(visit.Probe, c.CountOf(count))
	isRobots := d.robots == nil && visit.Kind == endpoint.Robots && isFilled
	isPage := d.page == nil && visit.IsPage() && !visit.Private
	if len(pass.Engines()) == 0 || !isRobots && !isPage {
		return
	}
	world := c.session.Assuming(o.Assumed)
	world.EndDryRuns = true
	answer := world.Ask(c.server, pass.Request(visit.Probe), count.Full())
	switch {
	case model.IsServedAgain(answer, Native(o.Idle)):
	case isRobots:
		d.robots = answer
	default:
		d.page = answer
		d.path = visit.Target
	}
}

func (d *dryRun) describe() string {
	sentences := []string{message.Sprintf("The limit of zone %s is a dry run, so it refuses nothing yet.", d.limit.Zone.Name)}
	if d.isPartial {
		sentences[0] = message.Sprintf("The limit of zone %s is a dry run on some paths.", d.limit.Zone.Name)
	}
	if d.robots != nil {
		sentences = append(sentences,
			message.Sprintf("Once it is on, other requests can fill it, and robots.txt then gets %s.", rules.StatusName(d.robots.Status)))
	}
	if d.page != nil {
		sentences = append(sentences,
			message.Sprintf("Once it is on, a search crawler that exceeds it gets %s for pages such as %s.",
				rules.StatusName(d.page.Status), d.path))
	}
	if d.robots == nil && d.page == nil {
		sentences = append(sentences, message.Sprintf("Once it is on, it will refuse no page that a search crawler needs."))
	}
	return message.Join(append(sentences, describeSize(d.limit))...)
}

func describeSize(limit *model.Limit) string {
	rate := limit.Zone.Rate
	switch {
	case limit.Templated:
		return ""
	case limit.Zone.Kind == sim.Connections:
		return message.Plural("It allows %d connection at a time.", "It allows %d connections at a time.", limit.Capacity)
	case rate == 0:
		return ""
	case limit.Burst() == 0:
		return message.Sprintf("With no burst, %s means one request in %s; a second one in that time is refused.",
			rate.String(), message.Duration(rate.Drain(1)))
	}
	return message.Sprintf("It allows %s, with a burst of %d.", rate.String(), limit.Burst())
}
