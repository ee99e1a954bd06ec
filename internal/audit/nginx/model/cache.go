package model

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
)

// A cache is the proxy_cache settings of a scope, or another module's.
type cache struct {
	active bool
	valid  List[*conf.Directive]
	at     *conf.Directive
	// ignores is the line that sets aside the backend's own headers, and excepts one that keeps some answers out.
	ignores, excepts *conf.Directive
}

var cacheSettings = []string{"cache", "cache_valid", "ignore_headers", "no_cache"}

func (s *Scope) setCache(module, setting string, d *conf.Directive) {
	c := s.caches[module]
	switch setting {
	case "cache":
		c.active = !isOff(d)
		c.at = d
	case "ignore_headers":
		c.ignores = d
	case "no_cache":
		c.excepts = d
	case "cache_valid":
		c.valid.add(s, d)
	}
	own := map[string]cache{} // the inherited map is shared with other scopes
	maps.Copy(own, s.caches)
	own[module] = c
	s.caches = own
}

// CachesPrivateAnswers returns the lines by which the scope stores all of a backend's answers, whatever their
// Cache-Control says: the cache, and the line that ignores that header. They are nil if it does not.
func (s *Scope) CachesPrivateAnswers() (cache, ignores *conf.Directive) {
	if !s.PassesToBackend() {
		return nil, nil
	}
	c := s.caches[strings.TrimSuffix(s.Handler.Name(), "_pass")]
	isCacheControl := func(name string) bool { return strings.EqualFold(name, "Cache-Control") }
	if !c.active || c.excepts != nil || c.ignores == nil || !slices.ContainsFunc(arguments(c.ignores, 0), isCacheControl) {
		return nil, nil
	}
	return c.at, c.ignores
}

// CachedBy returns the *_cache_valid under which the scope keeps a backend's
// answer with this status, or nil.
func (s *Scope) CachedBy(status int) *conf.Directive {
	if !s.PassesToBackend() {
		return nil
	}
	c := s.caches[strings.TrimSuffix(s.Handler.Name(), "_pass")]
	for _, d := range c.valid.Items {
		words := arguments(d, 0)
		if c.active && (slices.Contains(words, "any") || slices.Contains(words[:max(len(words)-1, 0)], strconv.Itoa(status))) {
			if seconds, ok := parseSeconds(words[len(words)-1]); ok && seconds == 0 {
				return nil
			}
			return d
		}
	}
	return nil
}
