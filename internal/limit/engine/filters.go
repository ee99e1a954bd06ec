package engine

import (
	"net/url"
	"slices"
	"strings"
)

// maxParams is as far as parameters are counted.
const maxParams = 32

// plainParams page through a list, name one item, or track a click. They do not multiply URLs as filters do.
var plainParams = []string{
	"page",
	"paged",
	"p",
	"id",
	"page_id",
	"lang",
	"hl",
	"v",
	"ver",
	"_rsc",
	"utm_*",
	"ref",
	"from",
	"spm",
	"gclid",
	"gad_*",
	"gbraid",
	"wbraid",
	"srsltid",
	"_ga",
	"_gl",
	"fbclid",
	"igshid",
	"msclkid",
	"yclid",
	"bd_vid",
	"mc_*",
}

// countFilters counts a query's parameters that have one of some names, or else that are not plain.
func countFilters(query string, names []string) (n int) {
	for pair := range strings.SplitSeq(query, "&") {
		name := paramName(pair)
		if name != "" && (hasName(names, name) || names == nil && !hasName(plainParams, name)) {
			n++
			if n == maxParams {
				break
			}
		}
	}
	return n
}

func paramName(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	if decoded, err := url.QueryUnescape(name); err == nil {
		name = decoded
	}
	name, _, _ = strings.Cut(name, "[") // color[]=red
	return name
}

func hasName(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, isOpen := strings.CutSuffix(pattern, "*")
		return (len(name) == len(prefix) || isOpen && len(name) > len(prefix)) && strings.EqualFold(name[:len(prefix)], prefix)
	})
}
