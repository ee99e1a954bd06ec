package caddy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// firstPath is still the client's own after a rewrite, which runs before the limiter. Unlike "path", it is matched exactly.
const firstPath = "{http.request.orig_uri.path}"

// Mend is that of sim.Model.
func (m *model) Mend(wish sim.Wish) message.Message {
	switch wish.Goal {
	case rules.LetIn:
		return func() string { return letIn(wish) }
	case rules.SpareFiles:
		return func() string { return spareFiles(m.zoneOf[wish.Limit], wish) }
	case rules.RefuseWell:
		return message.New("The limiter refuses with 429 and Retry-After. Keep both in handle_errors, and let no line allow caching of it.")
	case rules.KeyByClient:
		return func() string { return keyByClient(m.zoneOf[wish.Limit]) }
	}
	return nil
}

// narrow adds tests to a matcher. It returns nil for one whose first line cannot be told from the others.
func narrow(n *node, tests ...string) sim.Paste {
	for i := range tests {
		tests[i] = "\t" + tests[i]
	}
	name, rest, _ := strings.Cut(strings.Join(strings.SplitN(strings.TrimSpace(n.at.Text()), "\t", 2), " "), " ")
	switch {
	case n.hasBlock && len(n.words) == 1 && n.last > n.at.Number:
		return sim.Below(n.at, n.at.Indented(tests...)...)
	case n.last > n.at.Number, n.hasBlock, len(n.words) < 2, n.isQuoted[1]:
		return nil
	}
	lines := slices.Concat([]string{name + " {", "\t" + strings.TrimSpace(rest)}, tests, []string{"}"})
	return sim.InPlaceOf(n.at, n.last, n.at.Indented(lines...)...)
}

func letIn(wish sim.Wish) string {
	agents, sentence := wish.Opening()
	gate, _ := wish.Answer.Detail.(*matcher) // every answer of this model has one, which may be nil
	if gate == nil || sentence == "" {
		return ""
	}
	tests := []string{"not vars " + firstPath + " " + endpoint.RobotsPath}
	if agents != "" {
		tests = append(tests, "not header_regexp User-Agent `(?i)"+agents+"`")
	}
	if paste := narrow(gate.node, tests...); paste != nil {
		return sim.Remedy(sentence, paste)
	}
	return ""
}

const filesZone = "crawler_files"

func spareFiles(z *zone, wish sim.Wish) string {
	isFile := "vars " + firstPath + " " + strings.Join(wish.Files, " ")
	var pastes []sim.Paste
	if !slices.ContainsFunc(z.route.zones, func(other *zone) bool { return other.word(1) == filesZone }) {
		pastes = append(pastes, sim.Above(z.at, z.at.Indented("zone "+filesZone+" {", "\tmatch {", "\t\t"+isFile, "\t}",
			"\tkey {client_ip}"+firstPath, fmt.Sprint("\tevents ", sim.FileRequests), fmt.Sprintf("\twindow %ds", sim.FileSeconds),
			"}")...))
	}
	if len(z.matches) == 0 {
		pastes = append(pastes, sim.Below(z.at, z.at.Indented("\tmatch {", "\t\tnot "+isFile, "\t}")...))
	}
	for _, match := range z.matches {
		pastes = append(pastes, narrow(match, "not "+isFile))
	}
	if len(wish.Files) == 0 || z.last == z.at.Number || slices.ContainsFunc(pastes, func(p sim.Paste) bool { return p == nil }) {
		return ""
	}
	return sim.Remedy(wish.Purpose(false), pastes...)
}

func keyByClient(z *zone) string {
	sentence := message.Sprintf("Use the key {client_ip}. Behind a proxy, name that proxy in trusted_proxies.")
	if key := z.find("key"); key != nil && (z.limit.Zone.Why != nil || z.key == "{remote_host}") {
		return sim.Remedy(sentence, sim.InPlaceOf(key.at, key.last, key.at.Indented("key {client_ip}")...))
	}
	return sentence
}
