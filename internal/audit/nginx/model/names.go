package model

import (
	"regexp"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
)

// A nameTable matches host names the way server_name and "map hostnames" do.
// Of two entries for one name, the first is kept.
type nameTable[T any] struct {
	entries   map[string]T
	wildcards bool
}

func (t *nameTable[T]) isEmpty() bool { return len(t.entries) == 0 }

func (t *nameTable[T]) add(name string, item T, allowWildcards bool) {
	if t.entries == nil {
		t.entries = map[string]T{}
	}
	names := []string{name}
	if allowWildcards && strings.HasPrefix(name, ".") {
		names = []string{name[1:], "*" + name}
	}
	for _, name := range names {
		if _, taken := t.entries[name]; taken {
			return
		}
		t.entries[name] = item
		t.wildcards = t.wildcards || allowWildcards && strings.Contains(name, "*")
	}
}

// find tries the exact name, the longest leading wildcard, then the longest trailing one.
func (t *nameTable[T]) find(name string) (item T, ok bool) {
	item, ok = t.entries[name]
	if ok || !t.wildcards {
		return item, ok
	}
	for i := range len(name) {
		if name[i] == '.' {
			item, ok = t.entries["*"+name[i:]]
			if ok {
				return item, true
			}
		}
	}
	for i := len(name) - 1; i > 0; i-- {
		if name[i] == '.' {
			item, ok = t.entries[name[:i+1]+"*"]
			if ok {
				return item, true
			}
		}
	}
	return item, false
}

// templateRegex matches what literal text with placeholders may become. Unless
// it is whole, more may follow.
func (c *compiler) templateRegex(text string, whole, ignoreCase bool) *regex {
	pieces := conf.SplitPlaceholders(text)
	for i := range pieces {
		pieces[i] = regexp.QuoteMeta(pieces[i])
	}
	pattern := "^" + strings.Join(pieces, "{{}}")
	if whole {
		pattern += "$"
	}
	return &regex{regexKey: regexKey{pattern, ignoreCase}, templated: true, written: text, program: &program{}}
}
