package replay

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/clientaddr"
)

// A Suggestion is budgets that are safe to paste, in both forms.
type Suggestion struct {
	// MayRefuse is how many visitors they may refuse.
	MayRefuse  int             `json:"visitors_allowed"`
	Crawlbrake YAMLSuggestion  `json:"crawlbrake"`
	Nginx      NginxSuggestion `json:"nginx"`
	HeavyBots  []HeavyBot      `json:"heavy_bots,omitempty"`
}

// Proxies are those that were believed in reading the log. A suggestion must believe the same.
type Proxies struct {
	Trusted  []netip.Prefix // nil for the default
	CDN      string
	Networks []netip.Prefix // all that these two stand for
}

// forServe returns the list for trusted_proxies, or nil for serve's default. Unlike the reader of a log, serve trusts no private address.
func (p Proxies) forServe(t *Traffic) []netip.Prefix {
	if p.Trusted != nil {
		return p.Trusted
	}
	private := slices.DeleteFunc(p.seenIn(t), func(network netip.Prefix) bool { return !network.Addr().IsPrivate() })
	if len(private) == 0 {
		return nil
	}
	return slices.Concat(clientaddr.Loopback, private)
}

// Suggest adds budgets that refuse no search crawler, and at most a share of the visitors, with room to spare.
func (r *Report) Suggest(t *Traffic, share float64, proxies Proxies) error {
	visitors := map[budget.Key]bool{}
	for q := range t.asLogged {
		if q.isVisitor() {
			visitors[budget.KeyOf(q.client)] = true
		}
	}
	const rounding = 1e-9 // or 29% of 100 would be 28
	p := goal{t, int(share*float64(len(visitors)) + rounding)}
	bots := t.findHeavyBots()
	s := &Suggestion{MayRefuse: p.mayRefuse, HeavyBots: bots}
	if err := errors.Join(s.Crawlbrake.find(p, bots), s.Nginx.find(p, proxies, bots)); err != nil {
		return err
	}
	s.Crawlbrake.write(proxies.forServe(t), proxies.CDN, bots)
	played := s.Crawlbrake.Result
	if !p.isMetBy(played) || !p.isMetBy(s.Nginx.Result) {
		return errtext.New("no budget is large enough for this log's bursts; are its times right?")
	}
	r.Suggestion = s
	r.Notes = slices.Concat(bots.describe(len(t.requests)), []string{message.Sprintf("A log shows only what has happened so far. " +
		"Try the suggested budgets as a dry run first.")}, r.Notes)
	if played.Search.Requests == 0 {
		r.Warnings = append(r.Warnings,
			message.Sprintf("No verified search crawler appears in this log, so the suggested nginx limit may be too tight for one."))
	}
	if played.Visitors.Addresses == 0 {
		r.Warnings = append(r.Warnings,
			message.Sprintf("No visitor appears in this log, so the suggested nginx limit may be too tight for one."))
	}
	if n := played.Unconfirmed.Requests; n > 0 {
		r.Notes = append(r.Notes,
			message.Plural("The suggestion also lets through %d request of unconfirmed search crawlers, since they may be real.",
				"The suggestion also lets through %d requests of unconfirmed search crawlers, since they may be real.", n))
	}
	if r.Result != nil {
		r.Verdict = r.describe()
	} else {
		r.Verdict = r.withDoubt(message.Plural("These budgets leave room to spare. In this log, they refuse no search crawler, and at "+
			"most %s of %d visitor.",
			"These budgets leave room to spare. In this log, they refuse no search crawler, and at most %s of %d visitors.",
			message.Number(p.mayRefuse), len(visitors)))
	}
	return nil
}
