package fix

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

func refusalHeaders(retryAfter int) []string {
	return []string{fmt.Sprintf("add_header Retry-After %d always;", retryAfter), "add_header Cache-Control no-store always;"}
}

// retryAfter fits the limit that refuses pages in general, or else the slowest. A number that the site sends is kept.
func (m *mending) retryAfter(refusers []*wrongRefuser) int {
	sent, needed := 0, 0
	for _, r := range refusers {
		if r.isForPages != refusers[0].isForPages { // those for pages come first
			break
		}
		seconds, _ := strconv.Atoi(r.refusals[0].Header("Retry-After"))
		sent = max(sent, seconds)
		needed = max(needed, r.wait)
	}
	return cmp.Or(sent, m.sentWait, needed)
}

// headerLines returns the headers of a handler. A block with an add_header inherits none, so the site's own are repeated.
func (w *refusalWriter) headerLines(h *handler) []string {
	lines := refusalHeaders(w.retryAfter(h.refusers))
	if mode := w.server.HeaderInheritance(); mode != "" && mode != "on" {
		lines = append(lines, "add_header_inherit on;")
	}
	// headers-more's lines are always inherited, and run before add_header.
	for _, name := range append([]string{"Retry-After"}, httpsigns.CacheHeaders...) {
		if slices.ContainsFunc(w.server.SetHeaders, func(rule *model.HeaderRule) bool { return strings.EqualFold(rule.Name, name) }) {
			lines = append(lines, "more_clear_headers "+http.CanonicalHeaderKey(name)+";")
		}
	}
	var scopes []*model.Scope
	for _, r := range h.refusers {
		for _, refusal := range r.refusals {
			scopes = appendNew(scopes, refusal.Scope)
		}
	}
	return append(lines, w.repeatHeaders(scopes)...)
}

// repeatHeaders writes the headers of some blocks again. A file that holds nothing else is included again, so that it stays the only copy.
func (w *refusalWriter) repeatHeaders(scopes []*model.Scope) (lines []string) {
	kept := keptHeaders(w.server, scopes)
	for _, rule := range kept {
		text := line(rule.At)
		if include := includeOf(w.server, rule.At.File); include != nil && holdsOnly(rule.At.File, kept) {
			text = line(include)
		}
		lines = appendNew(lines, text)
	}
	return lines
}

// actingHeaders make a browser do something, so they are not spread to refusals that did not have them.
var actingHeaders = []string{"set-cookie", "clear-site-data", "location", "refresh", "www-authenticate", "content-disposition"}

// keptHeaders returns the "always" headers of some blocks that a new location would not inherit.
// Where blocks give one header different values, the first block wins.
func keptHeaders(server *model.Server, scopes []*model.Scope) (kept []*model.HeaderRule) {
	settled := map[string]bool{}
	for _, scope := range scopes {
		known := len(kept)
		setInside := scope.SetHeaders[min(len(server.SetHeaders), len(scope.SetHeaders)):]
		for _, rule := range slices.Concat(scope.Headers.Items, setInside) {
			name := strings.ToLower(rule.Name)
			isLocal := slices.Contains(actingHeaders, name) &&
				slices.ContainsFunc(scopes, func(other *model.Scope) bool { return !slices.Contains(other.Headers.Items, rule) })
			if rule.Always && !settled[name] && !isLocal && !setsGovernedHeader(rule.At) {
				kept = append(kept, rule)
			}
		}
		for _, rule := range kept[known:] {
			settled[strings.ToLower(rule.Name)] = true
		}
	}
	return kept
}

// setsGovernedHeader reports whether an add_header or a headers-more line names Retry-After or a cache header.
func setsGovernedHeader(d *conf.Directive) bool {
	if d.Name() == "add_header" {
		return isGoverned(d.Arg(0))
	}
	return slices.ContainsFunc(d.Args, func(w conf.Word) bool {
		name, _, _ := strings.Cut(w.Text, ":")
		return isGoverned(name)
	})
}

// includeOf returns an include in a server that brings in a file and no other, or nil.
func includeOf(server *model.Server, file *conf.File) *conf.Directive {
	for include := range conf.Walk(server.Block.Block) {
		if len(include.Included) == 1 && include.Included[0] == file && !strings.ContainsAny(include.Arg(0), "*?[") {
			return include
		}
	}
	return nil
}

func holdsOnly(file *conf.File, kept []*model.HeaderRule) bool {
	return !slices.ContainsFunc(file.Directives, func(d *conf.Directive) bool {
		isKept := slices.ContainsFunc(kept, func(rule *model.HeaderRule) bool { return rule.At == d })
		return d.Name() != "add_header" || !isKept && d.Arg(2) == "always"
	})
}
