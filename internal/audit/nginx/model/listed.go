package model

import (
	"regexp"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// aboutCrawlers matches the words of a geo or map block whose list may well hold search crawlers.
var aboutCrawlers = regexp.MustCompile(`(?i)bot|crawl|spider|search|seo|google|bing|baidu`)

// isListed settles whether the client is among the entries that a template puts into a geo or map block.
// The other entries decide for a client that is not, so their result need not be an unknown.
func (q *inquiry) isListed(v *variable, doubt *sim.Problem) bool {
	return q.world.Assume(sim.Assumption{Claim: sim.Claim{Kind: sim.ClientIsListed, Subject: v.written}, Doubt: doubt})
}

// mayListCrawlers reports whether a block's names or comments speak of crawlers.
func mayListCrawlers(block *conf.Directive) bool {
	return aboutCrawlers.MatchString(block.File.Text[block.Start:block.Stop])
}
