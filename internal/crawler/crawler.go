// Package crawler knows who crawls: each crawler's names, user agent and habits.
package crawler

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// DelaySupport says what a crawler does with Crawl-delay in robots.txt.
type DelaySupport int

// The values follow each operator's own documentation.
const (
	DelayUndocumented DelaySupport = iota
	DelayObeyed
	DelayIgnored
)

// A Crawler is one crawler of one operator.
type Crawler struct {
	Name      string
	UserAgent string
	// RobotsNames are the User-agent lines of robots.txt that it answers to,
	// in lower case, most specific first.
	RobotsNames []string
	CrawlDelay  DelaySupport
	// SampleAddress stands for the crawler in a model. It lies in a block that
	// the crawler is known to use, or else in a block reserved for testing.
	SampleAddress netip.Addr
}

// ID is the name that flags take.
func (c *Crawler) ID() string { return strings.ToLower(c.Name) }

// SearchEngines returns the crawlers that feed a search index.
func SearchEngines() []*Crawler { return searchEngines }

// SearchEngine finds a search crawler by its ID, in any case.
func SearchEngine(id string) (*Crawler, error) {
	i := slices.IndexFunc(searchEngines, func(c *Crawler) bool { return strings.EqualFold(c.Name, id) })
	if i < 0 {
		return nil, fmt.Errorf("unknown search crawler %q; the names are %s", id, strings.Join(SearchEngineIDs(), ", "))
	}
	return searchEngines[i], nil
}

// SearchEngineIDs lists the IDs of the search crawlers.
func SearchEngineIDs() []string {
	ids := make([]string, len(searchEngines))
	for i, c := range searchEngines {
		ids[i] = c.ID()
	}
	return ids
}

// Browser is an ordinary visitor, to compare the crawlers with.
var Browser = &Crawler{
	Name:          "a browser",
	UserAgent:     "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
	SampleAddress: netip.MustParseAddr("198.18.0.7"),
}
