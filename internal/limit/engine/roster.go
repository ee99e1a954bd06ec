package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// A roster is the crawlers as one site knows them: the built-in ones, and what the config adds or changes.
type roster struct {
	entries map[string]*entry // by the crawler's name, in lower case
	table   *crawler.Table    // nil if the config adds no crawler
	changed map[*crawler.Crawler]*crawler.Crawler
}

// An entry is one item under "crawlers".
type entry struct {
	Crawler
	name string
	// subject is the crawler, with the purpose and the networks that the item gives it.
	subject *crawler.Crawler
	size    partialSize
}

// with returns a roster that has further items. Each takes what it leaves out from the present item of its name.
func (r *roster) with(prefix string, items map[string]Crawler, problems *Problems) *roster {
	if len(items) == 0 {
		return r
	}
	next := &roster{entries: map[string]*entry{}, changed: map[*crawler.Crawler]*crawler.Crawler{}}
	maps.Copy(next.entries, r.entries)
	for _, name := range slices.Sorted(maps.Keys(items)) {
		id := strings.ToLower(name)
		base := r.entries[id]
		problems.Require(prefix+name, next.entries[id] == base, "this crawler is set twice")
		e := &entry{Crawler: items[name], name: name}
		if base != nil {
			e.Crawler = e.over(base.Crawler)
			e.name = base.name
		}
		e.compile(prefix+name, problems)
		next.entries[id] = e
	}
	var own []crawler.Crawler
	for _, e := range next.sorted() {
		if e.Agent != "" {
			own = append(own, *e.subject)
		}
		if builtIn := crawler.Find(e.name); builtIn != nil {
			next.changed[builtIn] = e.subject
		}
	}
	if own != nil {
		// Of two agents that both match, the longer is the more exact.
		slices.SortStableFunc(own, func(a, b crawler.Crawler) int { return len(b.Tokens[0]) - len(a.Tokens[0]) })
		next.table = crawler.NewTable(own...)
	}
	return next
}

// wholeOf returns the item for the name that a crawler was once known under, or nil.
func (r *roster) wholeOf(c *crawler.Crawler) *entry {
	if c.PartOf == nil {
		return nil
	}
	return r.entries[c.PartOf.ID()]
}

func (r *roster) sorted() []*entry {
	return slices.SortedFunc(maps.Values(r.entries), func(a, b *entry) int { return strings.Compare(a.name, b.name) })
}

func (c Crawler) over(base Crawler) Crawler {
	if c.Networks == nil {
		c.Networks = base.Networks
	}
	return Crawler{
		Rate:     cmp.Or(c.Rate, base.Rate),
		Burst:    cmp.Or(c.Burst, base.Burst),
		Status:   cmp.Or(c.Status, base.Status),
		Block:    cmp.Or(c.Block, base.Block),
		Purpose:  cmp.Or(c.Purpose, base.Purpose),
		Agent:    cmp.Or(c.Agent, base.Agent),
		Networks: c.Networks,
	}
}

var purposes = []crawler.Purpose{crawler.Search, crawler.AI, crawler.SEO, crawler.Fetcher, crawler.Other}

func (e *entry) compile(key string, problems *Problems) {
	e.size = problems.size(key, Budget{e.Rate, e.Burst})
	problems.status(key+".status", e.Status, 0)
	if e.Block != nil {
		e.Block = new(*e.Block) // the caller may change its config later
	}
	c := crawler.Crawler{Name: e.name, Operator: e.name, Purpose: crawler.Other, RobotsNames: []string{strings.ToLower(e.name)}}
	builtIn := crawler.Find(e.name)
	if builtIn != nil {
		c = *builtIn
	} else {
		problems.Require(key, e.Agent != "", `no crawler has this name; "crawlbrake crawlers" lists them. To add your own, give its agent`)
		problems.Require(key, validName.MatchString(e.name), errBadName.Error())
	}
	if e.Agent != "" {
		problems.Check(key+".agent", checkAgent(e.Agent))
		product, _, _ := strings.Cut(strings.ToLower(e.Agent), "/")
		c.Tokens = []string{e.Agent}
		c.RobotsNames = append(slices.Clip(c.RobotsNames), strings.TrimSpace(product))
	}
	if e.Purpose != "" {
		c.Purpose = crawler.Purpose(strings.ToLower(e.Purpose))
		problems.Require(key+".purpose", slices.Contains(purposes, c.Purpose),
			errtext.Sprintf("%q is not a purpose: it is search, ai, seo, fetcher or other", e.Purpose))
	}
	if e.Networks != nil {
		networks, err := ranges.ParsePrefixes(e.Networks)
		problems.Check(key+".networks", err)
		problems.Require(key+".networks", len(networks) > 0, "it is empty, which would make every such crawler a fake")
		problems.Require(key+".networks", c.Proof.List == nil,
			`its operator publishes its addresses; to use a list of your own, set "ranges"`)
		c.Proof = crawler.Proof{Networks: new(ranges.NewSet(networks))}
	}
	e.subject = &c
	if e.Agent == "" && e.Purpose == "" && e.Networks == nil && builtIn != nil {
		e.subject = builtIn
	}
}

// browserWords has the words that common browsers send.
const browserWords = "mozilla/5.0 (windows nt 10.0; win64; x64) applewebkit/537.36 (khtml, like gecko) chrome/ safari/537.36 edg/ " +
	"(macintosh; intel mac os x) (iphone; cpu iphone os like mac os x) (ipad) applewebkit/605.1.15 version/ mobile/15e148 " +
	"(x11; linux x86_64; rv:) gecko/20100101 firefox/ (linux; android 10; k) mobile safari/604.1 micromessenger/"

// checkAgent keeps a slip from turning people into a crawler.
func checkAgent(agent string) error {
	const shortest = 4
	if len(strings.TrimSpace(agent)) < shortest || strings.Contains(browserWords, strings.ToLower(strings.TrimSpace(agent))) {
		return errtext.Errorf("%q would also match browsers; give a part of the user agent that only this crawler sends", agent)
	}
	if strings.Contains(agent, "*") {
		return errtext.Errorf(`%q has a wildcard; write plain text, which matches anywhere in the user agent`, agent)
	}
	return nil
}

// ChangesCrawlers reports whether Claimed can differ from crawler.Claimed on a host.
func (p *Policy) ChangesCrawlers(host string) bool { return len(p.siteFor(host).roster.entries) > 0 }

// Claimed returns the crawler that a user agent says it is, as a host's settings describe it. It is nil for a visitor.
func (p *Policy) Claimed(host, userAgent string) *crawler.Crawler {
	r := p.siteFor(host).roster
	var c *crawler.Crawler
	if r.table == nil {
		c = crawler.Claimed(userAgent)
	} else {
		c = r.table.Claimed(userAgent)
	}
	if c == nil {
		return nil
	}
	return cmp.Or(r.changed[c], c)
}
