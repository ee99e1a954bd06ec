package model

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A mapTable is a map block.
type mapTable struct {
	at        *conf.Directive
	source    *complexValue
	strings   nameTable[*mapEntry]
	regexes   []*mapEntry
	fallback  *mapEntry
	unread    *sim.Problem // an include of entries that could not be read
	literal   *mapTable    // without the entries that a template fills in, if those are a list of clients
	hostnames bool
	volatile  bool
}

type mapEntry struct {
	at     *conf.Directive
	regex  *regex
	result *complexValue
}

func (c *compiler) mapBlock(d *conf.Directive) {
	m := &mapTable{at: d, source: c.complexValue(d.Arg(0)), fallback: &mapEntry{at: d, result: c.complexValue("")}}
	v := c.variable(strings.TrimPrefix(d.Arg(1), "$"))
	v.mapped = m
	v.inputs = append(v.inputs, m.source.variables()...)
	results := map[*complexValue]int{}
	for line := range conf.Expand(d.Block) {
		key := line.Text
		switch {
		case line.Unread != nil:
			m.unread = unreadInclude(line)
		case key == "include":
		case len(line.Args) == 0 && conf.HasPlaceholder(key):
			m.unread = newProblem(line, problemKey{templatedEntries, key})
		case len(line.Args) == 0:
			m.hostnames = m.hostnames || key == "hostnames"
			m.volatile = m.volatile || key == "volatile"
		default:
			entry := c.mapEntry(m, line)
			results[entry.result]++
			if results[entry.result] == 1 {
				v.inputs = append(v.inputs, entry.result.variables()...)
			}
			if entry != m.fallback && results[entry.result] <= maxTestedPerResult {
				m.source.noteTest(testedValue{text: key, regex: entry.regex, decides: v})
			}
		}
	}
	if slices.ContainsFunc(m.regexes, isTemplated) && !mayListCrawlers(d) {
		literal := *m
		literal.regexes = slices.DeleteFunc(slices.Clone(m.regexes), isTemplated)
		m.literal = &literal
	}
}

func isTemplated(entry *mapEntry) bool { return entry.regex.templated }

func (c *compiler) mapEntry(m *mapTable, line *conf.Directive) *mapEntry {
	entry := &mapEntry{at: line, result: c.complexValue(line.Arg(0))}
	switch key := line.Text; {
	case key == "default":
		m.fallback = entry
	case strings.HasPrefix(key, "~"):
		pattern, ignoreCase := strings.CutPrefix(key[1:], "*")
		entry.regex = c.regex(pattern, ignoreCase)
		m.regexes = append(m.regexes, entry)
	case conf.HasPlaceholder(key):
		entry.regex = c.templateRegex(key, true, true)
		m.regexes = append(m.regexes, entry)
	default:
		m.strings.add(strings.ToLower(strings.TrimPrefix(key, `\`)), entry, m.hostnames)
	}
	return entry
}

// A choice is the entry that a map picks for one source.
type choice struct {
	entry *mapEntry
	match regexResult
	doubt *sim.Problem
}

func (m *mapTable) choose(source string) choice {
	if m.hostnames {
		source = strings.TrimSuffix(source, ".")
	}
	if entry, ok := m.strings.find(strings.ToLower(source)); ok {
		return choice{entry: entry}
	}
	if m.unread != nil {
		return choice{doubt: m.unread}
	}
	for _, entry := range m.regexes {
		if source == "" {
			break
		}
		if found := entry.regex.match(source); found.err != nil {
			return choice{doubt: newProblem(entry.at, entry.regex.problemKey(found.err))}
		} else if found.groups != nil {
			return choice{entry: entry, match: found}
		}
	}
	return choice{entry: m.fallback}
}

func (e *evaluator) lookUp(v *variable) value {
	m := v.mapped
	if len(m.regexes) == 0 && m.strings.isEmpty() && m.unread == nil {
		return e.eval(m.fallback.result, m.fallback.at)
	}
	source := e.eval(m.source, m.at)
	if source.doubt != nil {
		return value{doubt: source.doubt}
	}
	e.consult(source, m)
	chosen := e.session.choose(m, source.text)
	// A list of user agents is often one of crawlers, whatever it is called.
	listsClients := m.literal != nil && source.from&sim.FromUserAgent == 0 && source.from&sim.FromClient != 0
	if chosen.doubt != nil && listsClients && !e.isListed(v, chosen.doubt) {
		e.consult(source, m.literal)
		chosen = e.session.choose(m.literal, source.text)
	}
	if chosen.doubt != nil {
		return value{doubt: chosen.doubt}
	}
	if chosen.match.groups != nil {
		e.capture(chosen.entry.regex, chosen.match, value{from: source.from})
	}
	result := e.eval(chosen.entry.result, chosen.entry.at)
	e.note(chosen.entry.at, func() string {
		return message.Sprintf("map sets $%s to %s, because its input is %s.", v.written, e.request.show(result), e.request.show(source))
	})
	return result
}

// show quotes a value for a step, with a binary address made readable.
func (in *incoming) show(v value) string {
	if v.doubt != nil {
		return message.Sprintf("(unknown)")
	}
	for _, address := range [...]netip.Addr{in.address, in.Address} {
		v.text = strings.ReplaceAll(v.text, string(address.AsSlice()), address.String())
	}
	return strconv.Quote(v.text)
}
