package analyse

import (
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/clientaddr"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// proxyHints show what it would take to get at the clients behind a proxy.
type proxyHints struct {
	cdn          *ranges.Source // a known one at a client's address
	hasForwarded bool           // some line names an earlier address, which was not believed
}

// noteProxies looks at the unverified search crawlers, and at one other request for a log that has none.
func (id *Identifier) noteProxies(records []accesslog.Record, claims []Claim) {
	if len(records) > 0 {
		id.noteProxy(&records[0])
	}
	for _, c := range claims {
		if c.Identity != crawler.Verified && c.Crawler.Purpose == crawler.Search {
			id.noteProxy(c.Record)
		}
	}
}

func (id *Identifier) noteProxy(r *accesslog.Record) {
	hints := &id.hints
	// Of two CDNs, the same one is named whatever the order of the lines.
	if cdn := id.lists.Ranges.CDNAt(r.Client); cdn != nil && (hints.cdn == nil || cdn.Name < hints.cdn.Name) {
		hints.cdn = cdn
	}
	hints.hasForwarded = hints.hasForwarded || namesAnother(r) && !id.clients.Trusts(r.Client)
}

// namesAnother reports whether a request's forwarded addresses start with one that is not its client's.
func namesAnother(r *accesslog.Record) bool {
	first, _, _ := strings.Cut(r.Forwarded, ",")
	if first == "" {
		return false
	}
	origin, ok := clientaddr.Parse(first)
	return ok && origin != r.Client
}

// ProxyAdvice says how to get the clients' own addresses in place of a proxy's. Call it after Settle.
func (id *Identifier) ProxyAdvice() string {
	switch hints := id.hints; {
	case hints.cdn != nil && hints.hasForwarded:
		return message.Sprintf("Run the command again with --cdn %s. "+
			"The log's addresses belong to that CDN, and the log also has the forwarded ones.", hints.cdn.Name)
	case hints.cdn != nil:
		return message.Sprintf("Use --cdn %s once the log has the X-Forwarded-For header ($http_x_forwarded_for in nginx). "+
			"The log's addresses belong to that CDN.", hints.cdn.Name)
	case hints.hasForwarded:
		return message.Sprintf("Name the proxy's networks with --trusted-proxies, so that the forwarded addresses in the log are believed.")
	}
	return message.Sprintf("Add the X-Forwarded-For header to the log ($http_x_forwarded_for in nginx). " +
		"If the proxy has a public address, also name it with --trusted-proxies.")
}
