package analyse

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/topk"
	"github.com/crawlbrake/crawlbrake/internal/web/urlshape"
)

const (
	// maxProblemURLs bounds each of a crawler's lists of URLs.
	maxProblemURLs = 2000
	maxExamples    = 3
)

// A urlCounter counts the URLs that gave one kind of answer. It counts their sections too,
// since thousands of URLs that each fail once are one fault.
type urlCounter struct {
	total    int
	urls     *topk.Counter[uint64, urlStats]
	sections *topk.Counter[uint64, sectionStats]
}

type urlStats struct {
	url      string
	section  uint64
	statuses []int
}

type sectionStats struct {
	pattern  string
	statuses []int
	examples []string // the first in sorted order, which does not depend on the order of lines
}

func newURLCounter() urlCounter {
	return urlCounter{urls: topk.New[uint64, urlStats](maxProblemURLs), sections: topk.New[uint64, sectionStats](maxKinds)}
}

func (c *urlCounter) add(v *visit, path string) {
	c.total++
	url, isNew := c.urls.Add(mix(hashText(v.Host), hashText(v.Target)), 1)
	if isNew {
		shape := urlshape.OfTarget(path)
		*url = urlStats{url: keepURL(v.Host + v.Target), section: mix(hashText(v.Host), shape.Hash(seed))}
	}
	section, isNewSection := c.sections.Add(url.section, 1)
	if isNewSection {
		section.pattern = keep(v.Host + urlshape.OfTarget(path).String())
	}
	url.statuses = inserted(url.statuses, v.Status)
	section.statuses = inserted(section.statuses, v.Status)
	if len(section.examples) < maxExamples || url.url < section.examples[maxExamples-1] {
		section.examples = inserted(section.examples, url.url)
		section.examples = section.examples[:min(len(section.examples), maxExamples)]
	}
}

// keepURL keeps more than keep does, since a Chinese character takes nine bytes in a URL.
func keepURL(url string) string { return keepUpTo(url, 900) }

// inserted adds an item to a sorted set.
func inserted[T cmp.Ordered](set []T, item T) []T {
	if at, found := slices.BinarySearch(set, item); !found {
		return slices.Insert(set, at, item)
	}
	return set
}

// rows lists all URLs if they are few. Otherwise it lists those that stand out, and the sections of the rest.
func (c *urlCounter) rows() []URLRow {
	// A URL stands out with several requests, and one in this many of all.
	const several, oneIn = 3, 100
	top := c.urls.Top(maxListed+1, func(a, b topk.Entry[uint64, urlStats]) int { return cmp.Compare(a.Value.url, b.Value.url) })
	areFew := len(top) <= maxListed && c.urls.IsExact()
	urls, inRows := map[string]URLRow{}, map[uint64]int{}
	for i, e := range top {
		if areFew || i < maxListed/2 && e.Count >= several && e.Count*oneIn >= c.total && e.Count > c.urls.MostMissed() {
			urls[e.Value.url] = URLRow{Pattern: Pattern{Pattern: e.Value.url, Requests: e.Count}, Statuses: e.Value.statuses}
			inRows[e.Value.section] += e.Count
		}
	}
	rows := slices.AppendSeq([]URLRow{}, maps.Values(urls))
	for e := range c.sections.All() {
		if rest := e.Count - inRows[e.Key]; rest > 0 {
			examples := slices.DeleteFunc(slices.Clone(e.Value.examples), func(url string) bool { return urls[url].Requests > 0 })
			rows = append(rows, URLRow{Pattern{Pattern: e.Value.pattern, Requests: rest}, e.Value.statuses, examples})
		}
	}
	slices.SortFunc(rows, func(a, b URLRow) int {
		return cmp.Or(b.Requests-a.Requests, cmp.Compare(a.Pattern.Pattern, b.Pattern.Pattern), len(a.Examples)-len(b.Examples))
	})
	return rows[:min(len(rows), maxListed)]
}

func (c *urlCounter) isExact() bool { return c.urls.IsExact() && c.sections.IsExact() }
