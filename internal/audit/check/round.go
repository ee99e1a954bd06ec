package check

import (
	"net/http"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// playRound plays out an example of a crawl: pages until the zone is full, then the crawler files.
func playRound(
	c *Crawled, pass *crawl.Pass, robots *crawl.Visit, o *crawl.Outcome, count sim.Count, fill crawl.Fill,
) *rules.Round {
	filler, outcome := fillerFor(pass, o, count)
	if filler == nil || count.Limit.Templated || fill.Templated {
		return nil
	}
	r := round{
		pass:    pass,
		host:    c.Site.Name,
		probes:  []crawl.Probe{filler.Probe, robots.Probe, {Target: endpoint.UsualFiles[0], Kind: endpoint.CrawlerFile}},
		assumed: slices.Concat(o.Assumed, outcome.Assumed),
	}
	played := r.play(c.Simulator.Session, c.Site, count)
	// A template's renderings, and a folder's other main files, are not what the patch was made for.
	if patch := c.options.Patch; patch != nil && patch.Before == c.router.Model {
		played.AfterPatch = r.replay(patch.After, c.Site.Index, count)
	}
	return played
}

// A round is the requests of an example. The first probe fills the zone.
type round struct {
	pass    *crawl.Pass
	host    string
	probes  []crawl.Probe
	assumed []sim.Assumption
}

func (r round) play(session sim.Session, site *sim.Site, count sim.Count) *rules.Round {
	filler, zone := r.probes[0], count.Limit.Zone
	world := sim.Assuming(r.assumed)
	request := r.pass.Request(filler)
	load := sim.Saturate(func(load sim.Load) *sim.Answer { return session.Ask(world, site, request, load) })
	i := slices.IndexFunc(load, func(u sim.Use) bool { return u.Zone == zone && u.Requests >= count.Limit.Capacity })
	if i < 0 { // a tighter limit stops one quick burst, but not a steady crawl or many clients
		i = 0
		load = count.Full()
	}
	idle := session.Ask(world, site, request, nil)
	admitted := rules.Turn{Path: filler.Target, IsPage: filler.IsPage(), Count: load[i].Requests, Status: idle.Status}
	if zone.Kind == sim.Connections {
		admitted.Remark = message.Sprintf("still being sent")
	} else if count.Limit.Wait > 0 {
		admitted.Remark = message.Sprintf("after up to %s in the queue", message.Duration(count.Limit.Wait))
	}
	played := &rules.Round{Crawler: r.pass.Clients[0].Name, Host: r.host, Turns: []rules.Turn{admitted}}
	for _, probe := range r.probes {
		answer := session.Ask(world, site, r.pass.Request(probe), load)
		turn := rules.Turn{Path: probe.Target, IsPage: probe.IsPage(), Count: 1, Status: answer.Status, Refused: answer.IsRefusal()}
		if !turn.Refused && r.dependsOnUnseenFile(session, site, probe, load) {
			turn.Status = http.StatusOK
			turn.Remark = message.Sprintf("if the file exists")
		}
		played.Turns = append(played.Turns, turn)
	}
	return played
}

// dependsOnUnseenFile reports whether files that are not here decide between 200 and 404.
func (r round) dependsOnUnseenFile(session sim.Session, site *sim.Site, probe crawl.Probe, load sim.Load) bool {
	given := slices.DeleteFunc(slices.Clone(r.assumed), sim.Assumption.IsFile)
	statuses := map[int]bool{}
	sim.Explore(given, func(w *sim.World) {
		answer := session.Ask(w, site, r.pass.Request(probe), load)
		if !answer.IsRefusal() && slices.ContainsFunc(w.Assumed, sim.Assumption.IsFile) {
			statuses[answer.Status] = true
		}
	})
	return statuses[http.StatusOK] && statuses[http.StatusNotFound]
}

// replay plays the round on a patched config, in which a site keeps its index, and a zone may have a new name.
// It returns nil if no limit there counts the first probe as before.
func (r round) replay(after sim.Model, index int, before sim.Count) *rules.Round {
	session, site := sim.NewSession(after), after.Sites()[index]
	counts := session.Ask(sim.Assuming(r.assumed), site, r.pass.Request(r.probes[0]), nil).Counts
	i := slices.IndexFunc(counts, func(c sim.Count) bool {
		return c.Key == before.Key && c.Limit.Capacity == before.Limit.Capacity && c.Limit.Zone.Kind == before.Limit.Zone.Kind
	})
	if i < 0 {
		return nil
	}
	return r.play(session, site, counts[i])
}

// fillerFor picks a request that fills a count's key, a page that works if there is one.
func fillerFor(pass *crawl.Pass, robots *crawl.Outcome, count sim.Count) (best *crawl.Visit, outcome *crawl.Outcome) {
	for visit, o := range pass.Outcomes {
		fills := slices.ContainsFunc(o.Idle.Counts, func(c sim.Count) bool {
			return c.Limit.Zone == count.Limit.Zone && c.Key == count.Key && c.Limit.Capacity >= count.Limit.Capacity && !c.OnlyReads
		})
		if !fills || visit.Kind == endpoint.Robots || visit.Lookalike ||
			slices.ContainsFunc(o.Assumed, func(a sim.Assumption) bool { return sim.Contradicts(robots.Assumed, a) }) {
			continue
		}
		if visit.IsPage() && o.Idle.Status/100 == 2 {
			return visit, o
		}
		if best == nil || visit.IsPage() && !best.IsPage() {
			best, outcome = visit, o
		}
	}
	return best, outcome
}
