package haproxy

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// patterns are those of one ACL, or the keys of a map.
type patterns struct {
	method      string // empty to go by the kind of the value
	ignoresCase bool   // for the entries that are added next
	entries     []entry
	results     []string       // of a map, one for each entry
	unknown     string         // a file or a variable that would add entries
	found       map[string]int // by the text that was searched, if there are several entries
}

type entry struct {
	text        string
	ignoresCase bool
	regex       *pattern.Regex
	network     netip.Prefix
}

func (list *patterns) add(text string) {
	if len(list.entries) == 1 {
		list.found = map[string]int{}
	}
	e := entry{text: text, ignoresCase: list.ignoresCase, regex: pattern.New(text, list.ignoresCase), network: sim.ParseNetwork(text)}
	list.entries = append(list.entries, e)
}

// linesOf returns the entries of a pattern file.
func (p *parser) linesOf(list *patterns, name string) (lines []string) {
	f := p.open(name)
	if f == nil {
		list.unknown = name
		return nil
	}
	for _, line := range f.Lines() {
		if entry := strings.TrimLeft(line, " \t"); entry != "" && line[0] != '#' {
			lines = append(lines, entry)
		}
	}
	return lines
}

func (p *parser) readList(list *patterns, name string) {
	for _, line := range p.linesOf(list, name) {
		list.add(line)
	}
}

func (p *parser) readMap(method, name string) *patterns {
	list := &patterns{method: method}
	for _, line := range p.linesOf(list, name) {
		end := strings.IndexAny(line+" ", " \t")
		list.add(line[:end])
		list.results = append(list.results, strings.TrimSpace(line[end:]))
	}
	return list
}

// find returns the index of the entry that matches a value, or -1.
func (list *patterns) find(v value) (int, sim.Truth) {
	method := cmp.Or(list.method, string(v.kind))
	if method == "len" {
		v.Value = v.With(strconv.Itoa(len(v.Text)))
		v.kind = asText
	}
	if method == "len" || method == string(asNumber) || method == string(asBool) {
		return -1, list.orUnknown(v.Gives(list.hasNumber(v.as(asNumber).number)))
	}
	matches, isKnown := matchers[method]
	if !isKnown {
		return -1, sim.UnknownTruth("-m " + method)
	}
	i, isKept := list.found[v.Text]
	if !isKept {
		i = list.search(method, matches, v.Text)
	}
	return i, list.orUnknown(v.Gives(i >= 0))
}

// search takes the longest entry where HAProxy keeps them in a tree, and else the first.
func (list *patterns) search(method string, matches func(text, entry string) bool, text string) int {
	var address netip.Addr
	if method == string(asAddress) {
		address, _ = netip.ParseAddr(text) // no network holds the zero value
	}
	best, lower := -1, text
	if list.ignoresCase && method != "reg" {
		lower = strings.ToLower(text)
	}
	for i, e := range list.entries {
		var isMatch bool
		switch {
		case method == "reg":
			_, found := e.regex.Match(sim.Value{Text: text})
			isMatch = found.Is(true)
			list.unknown = cmp.Or(list.unknown, found.Unknown)
		case method == string(asAddress):
			isMatch = e.network.Contains(address)
			if !e.network.IsValid() { // a name, which HAProxy looks up when it starts
				list.unknown = e.text
			}
		case e.ignoresCase:
			isMatch = matches(lower, strings.ToLower(e.text))
		default:
			isMatch = matches(text, e.text)
		}
		if isMatch && (best < 0 || e.network.Bits() > list.entries[best].network.Bits() ||
			method == "beg" && len(e.text) > len(list.entries[best].text)) {
			best = i
		}
	}
	if len(list.entries) > 1 {
		list.found[text] = best
	}
	return best
}

func (list *patterns) orUnknown(found sim.Truth) sim.Truth {
	if list.unknown == "" {
		return found
	}
	return found.Or(sim.UnknownTruth(list.unknown))
}

var matchers = map[string]func(text, entry string) bool{
	"str": func(text, entry string) bool { return text == entry },
	"beg": strings.HasPrefix,
	"end": strings.HasSuffix,
	"sub": strings.Contains,
	"dir": func(text, entry string) bool { return hasWords(text, entry, "/?") },
	"dom": func(text, entry string) bool { return hasWords(text, entry, "/?.:") },
	"reg": nil,
	"ip":  nil,
}

// hasWords reports whether an entry stands in a text with a delimiter or an end on each side.
func hasWords(text, entry, delimiters string) bool {
	entry = strings.Trim(entry, delimiters)
	isEdge := func(i int) bool { return i < 0 || i == len(text) || strings.IndexByte(delimiters, text[i]) >= 0 }
	for i := range len(text) {
		if strings.HasPrefix(text[i:], entry) && isEdge(i-1) && isEdge(i+len(entry)) {
			return true
		}
	}
	return false
}

// hasNumber takes entries such as 5, 1:5 and 5:, and operators, each of which holds for the numbers after it.
func (list *patterns) hasNumber(n int) bool {
	operator := "eq"
	for _, e := range list.entries {
		if slices.Contains([]string{"eq", "ge", "gt", "le", "lt"}, e.text) {
			operator = e.text
			continue
		}
		first, last, isRange := strings.Cut(e.text, ":")
		low, _ := strconv.Atoi(first) // an open end is 0
		high := low
		if isRange {
			high, _ = strconv.Atoi(cmp.Or(last, strconv.Itoa(math.MaxInt)))
		}
		if operator == "eq" && low <= n && n <= high || operator == "ge" && n >= low || operator == "gt" && n > low ||
			operator == "le" && n <= high || operator == "lt" && n < high {
			return true
		}
	}
	return false
}

// tellLater waits for the end of the config, since a variable may be set below the ACL that reads it.
func (p *parser) tellLater(s *sample, list *patterns) {
	at, proxy := p.at, p.proxy
	p.later = append(p.later, func() {
		p.at = at
		p.Scope = at
		p.proxy = proxy
		origins := []*sample{s}
		isSeen := map[string]bool{}
		for i := 0; i < len(origins); i++ {
			p.tell(origins[i], list)
			if name := origins[i].arg(0); origins[i].name == "var" && !isSeen[name] {
				isSeen[name] = true
				origins = append(origins, p.originsOf(name)...)
			}
		}
	})
}

// originsOf returns the samples whose text a variable takes over.
func (m *model) originsOf(name string) (origins []*sample) {
	for _, setter := range m.setters[name] {
		if s := setter.sample; s != nil && !slices.ContainsFunc(s.converters, call.isMap) {
			origins = append(origins, s)
		}
	}
	return origins
}

// tell notes the paths, hosts and addresses that a test tells apart.
func (p *parser) tell(s *sample, list *patterns) {
	header := ""
	if s.isHeader {
		header = s.arg(0)
	}
	switch {
	case slices.ContainsFunc(s.converters, call.isLookup):
	case s.name == "src", sim.IsAddressHeader(header) && !strings.HasSuffix(s.name, "_cnt"):
		p.tellAddresses(header, list)
	case s.readsHost():
		for _, example := range list.examples() {
			p.tellHost(list.method, example)
		}
	case s.name == "base":
		for _, example := range list.examples() {
			name, path, _ := strings.Cut(example, "/")
			p.tellHost("", name)
			p.TellPaths("/" + path)
		}
	case s.name == "path", s.name == "url", s.name == "pathq":
		for _, example := range list.examples() {
			if endpoint.Classify(example) != endpoint.Page || list.results != nil {
				p.TellPaths(example)
			}
		}
		p.TellPaths(list.examples()...)
	case s.name == "query":
		p.TellPaths("/?" + list.firstExample())
	case s.name == "urlp":
		p.TellPaths("/?" + s.arg(0) + "=" + list.firstExample())
	}
	if header != "" && !strings.EqualFold(header, "User-Agent") {
		p.TellHeader(header, list.firstExample())
	}
}

func (list *patterns) examples() (texts []string) {
	for _, e := range list.entries {
		if list.method == "reg" {
			texts = append(texts, pattern.Examples(e.text)...)
		} else {
			texts = append(texts, e.text)
		}
	}
	return texts
}

func (list *patterns) firstExample() string { return append(list.examples(), "1")[0] }

// tellHost makes a whole name of the part that a test looks for.
func (p *parser) tellHost(method, name string) {
	name = strings.TrimSuffix(endpoint.HostName(name), ".")
	isExample := method != "" && method != string(asText)
	switch {
	case strings.HasPrefix(name, "."):
		name = "www" + name
	case isExample && method != "end" && !strings.Contains(name, "."):
		name += ".example.com"
	}
	if name != "" {
		p.proxy.hosts = append(p.proxy.hosts, host{p.at, name, isExample})
	}
}

func (p *parser) tellAddresses(header string, list *patterns) {
	byResult := map[string][]netip.Prefix{}
	var results []string
	for i, e := range list.entries {
		result := ""
		if list.results != nil {
			result = list.results[i]
		}
		if !e.network.IsValid() { // a host name, or a part of an address as a text
			list.unknown = e.text
			continue
		}
		if byResult[result] == nil {
			results = append(results, result)
		}
		byResult[result] = append(byResult[result], e.network)
	}
	for _, result := range results {
		p.AddAddressRule(sim.ListRule(p.at, byResult[result], strings.Fields(header)...))
	}
}
