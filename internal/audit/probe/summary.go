package probe

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// summarize turns the evidence into a Result. Every call must have ended.
func summarize(e evidence, crawlers []*crawler.Crawler) *Result {
	limit := e.load.limit
	if limit != nil {
		e.idle = e.idle.settled(limit.refusal)
	}
	r := &Result{
		URL:       e.idle.page.String(),
		Saturated: limit != nil,
		Idle:      idleAnswers(e.idle, crawlers),
		Keys:      e.keys.trials,
		Recovery:  e.recovery,
		CannotSee: message.Join(message.Sprintf("A probe asks for one page from one IP address. "+
			"It cannot see a limit that takes many clients to fill. It also cannot see how the site, a firewall or an IP reputation "+
			"service treats the real crawlers' addresses."),
			message.Sprintf(`Run "crawlbrake logs" on the access log to see what the real crawlers got.`)),
	}
	if page := e.idle.usual; page.status != rules.NoAnswer {
		r.Page = page.sample()
		r.CDN = httpsigns.CDN(page.header)
	}

	found := new(rules.Collector)
	for _, u := range slices.Concat(e.idle.unknowns, e.load.unknowns, e.cache.unknowns, e.round.unknowns, e.keys.unknowns, e.unknowns) {
		found.AddUnknown(u)
	}
	observeBlocks(found, e.idle, crawlers)
	observeHiddenPage(found, e.idle, crawlers)
	observeIdle(found, e.idle, crawlers)
	if queue := measureQueue(e.idle, e.load); queue != nil {
		r.Queue = &Queue{IdleSeconds: queue.Idle.Seconds(), LongestSeconds: queue.Wait.Seconds()}
		observeQueue(found, queue)
	}
	if limit != nil {
		r.Refusal = limit.refusal.sample()
		r.Round = describeRound(limit, e.round.turns)
		r.Limit = measureLimit(e)
		observeLimit(found, e, r.Limit, r.Round, crawlers)
	}
	r.Judgement = found.Judgement()
	return r
}

// sample leaves out the values of cookies, since --header may have signed the probe in.
func (r *response) sample() *Sample {
	header := r.header.Clone()
	for i, cookie := range header["Set-Cookie"] {
		header["Set-Cookie"][i] = cookie[:strings.IndexByte(cookie, '=')+1] + "..."
	}
	return &Sample{Status: r.status, Challenge: r.challenge, Header: header, Bytes: r.size, Cut: r.truncated}
}

func idleAnswers(idle baseline, crawlers []*crawler.Crawler) (answers []IdleAnswer) {
	for _, f := range idle.pageAndFiles() {
		for _, v := range idle.lastVisits(f, crawlers) {
			answers = append(answers, IdleAnswer{
				Path:      idle.pathOf(f),
				Client:    v.agent.Name,
				Status:    v.status,
				Challenge: v.challenge,
				HTML:      v.isSuccess() && !v.isServed(),
			})
		}
	}
	return answers
}

// describeRound lists the pages that got in, the first that did not, and then the files.
func describeRound(limit *fullLimit, files []rules.Turn) *rules.Round {
	path := limit.page.RequestURI()
	admitted := limit.notRefused(limit.pages[:slices.Index(limit.pages, limit.refusal)])
	pages := []rules.Turn{
		{Path: path, IsPage: true, Count: 1 + len(admitted), Status: limit.usual.status}, // with the idle one
		{Path: path, IsPage: true, Count: 1, Status: limit.refusal.status, Refused: true},
	}
	return &rules.Round{Crawler: limit.agent.Name, Host: limit.page.Host, Turns: slices.Concat(pages, files)}
}
