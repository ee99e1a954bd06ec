package model

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

//go:embed directives.txt
var directivesText string

// An effect is what a directive that the model does not evaluate can do to a request.
type effect int

const (
	unlisted effect = iota
	harmless
	mayRefuse
	setsVariable
)

// A tableEntry is one word of directives.txt, which explains its own format.
type tableEntry struct {
	effect       effect
	harmlessWith []string
}

var directiveTable = sync.OnceValue(func() map[string]tableEntry {
	table := map[string]tableEntry{}
	for line := range strings.Lines(directivesText) {
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "[") {
			continue
		}
		for word := range strings.FieldsSeq(line) {
			name, entry := parseTableEntry(word)
			for _, module := range backendModules {
				table[strings.Replace(name, "BACKEND", module, 1)] = entry
			}
		}
	}
	return table
})

func parseTableEntry(word string) (name string, entry tableEntry) {
	name, values, hasValues := strings.Cut(word, "=")
	switch {
	case hasValues:
		return name, tableEntry{effect: mayRefuse, harmlessWith: strings.Split(values, ",")}
	case name[0] == '!':
		return name[1:], tableEntry{effect: mayRefuse}
	case name[0] == '$':
		return name[1:], tableEntry{effect: setsVariable}
	}
	return name, tableEntry{effect: harmless}
}

func effectOf(d *conf.Directive, name string) effect {
	table := directiveTable()
	entry := table[name]
	for n := len(name); n > 0 && entry.effect == unlisted; n-- {
		entry = table[name[:n]+"*"]
	}
	switch {
	case len(d.Args) == 1 && isOff(d), slices.Contains(entry.harmlessWith, strings.ToLower(d.Arg(0))):
		return harmless
	case strings.HasPrefix(name, "more_") && strings.HasSuffix(name, "_input_headers") && namesClientHeader(d):
		return mayRefuse
	}
	return entry.effect
}

// clientHeader matches the headers by which a config tells clients apart.
var clientHeader = regexp.MustCompile(`(?i)^(?:user-agent|x-forwarded-for|x-real-ip)\b`)

func namesClientHeader(d *conf.Directive) bool {
	return slices.ContainsFunc(arguments(d, 0), clientHeader.MatchString)
}

// unevaluated takes a directive that no part of the model evaluates. Unless it is known to be harmless, it is a gap.
func (c *compiler) unevaluated(s *Scope, d *conf.Directive, name string) {
	if name == "ssl_reject_handshake" && isNamelessServer(s) { // it turns away only requests for hosts that are not served
		return
	}
	switch effectOf(d, name) {
	case harmless:
	case setsVariable:
		c.setByModule(s, d, name)
	case mayRefuse:
		s.Gaps = append(s.Gaps, Gap{sim.Problem{At: d, Reason: sayHiddenCode(name)}, HiddenCode})
	case unlisted:
		s.Gaps = append(s.Gaps, Gap{sim.Problem{At: d,
			Reason: message.Sprintf("crawlbrake does not know the directive %s, so it cannot tell "+
				"whether that directive refuses requests.", d.Text)}, HiddenCode})
	}
}

func isNamelessServer(s *Scope) bool {
	if s.Server == nil {
		return false
	}
	for d := range conf.Expand(s.Server.Block.Block) {
		if d.Name() == "server_name" && slices.ContainsFunc(d.Args, func(w conf.Word) bool { return w.Text != "_" && w.Text != "" }) {
			return false
		}
	}
	return true
}
