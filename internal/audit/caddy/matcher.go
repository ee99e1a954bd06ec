package caddy

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

type test func(*run) sim.Truth

func unknownTest(name string) test { return func(*run) sim.Truth { return sim.UnknownTruth(name) } }

// A matcher holds if all its tests do.
type matcher struct {
	*node // its definition
	tests []test
	paths []string
}

// onlyPath returns the path by which Caddy sorts a directive, or "".
func (m *matcher) onlyPath() string {
	if m == nil || len(m.paths) != 1 {
		return ""
	}
	return m.paths[0]
}

// isSame reports whether two matchers have one text, whatever their names.
func (m *matcher) isSame(other *matcher) bool {
	if m == nil || other == nil || m.node == nil || other.node == nil {
		return m == other
	}
	return isSameText(m.from(1), other.from(1))
}

func isSameText(a, b *node) bool {
	return slices.Equal(a.words, b.words) && slices.EqualFunc(a.block, b.block, isSameText)
}

func (m *matcher) weigh(r *run) sim.Truth {
	all := sim.True
	if m == nil {
		return all
	}
	for _, t := range m.tests {
		if all = all.And(t(r)); all.Is(false) && all.Tests == 0 {
			break
		}
	}
	return all
}

// readMatcher takes a line whose first word is a name, "match" or "not". Lines that test the same thing are alternatives.
func (c *compiler) readMatcher(n *node) *matcher {
	m, lines := &matcher{node: n}, n.block
	if len(n.words) > 1 {
		lines = []*node{n.from(1)}
	}
	var subjects []string
	alternatives := map[string]*anyOf{}
	for _, line := range lines {
		subject := line.word(0)
		switch subject {
		case "not":
			inner := c.readMatcher(line)
			m.tests = append(m.tests, func(r *run) sim.Truth { return inner.weigh(r).Not() })
			continue
		case "path":
			m.paths = append(m.paths, line.from(1).words...)
		case "header":
			subject += " " + strings.ToLower(strings.TrimPrefix(line.word(1), "!"))
		case "header_regexp":
			subject += " " + strings.ToLower(line.lastWord(1))
		case "query":
			name, _, _ := strings.Cut(line.word(1), "=")
			subject += " " + name
		}
		if alternatives[subject] == nil {
			alternatives[subject] = &anyOf{}
			subjects = append(subjects, subject)
		}
		alternatives[subject].tests = append(alternatives[subject].tests, c.readTest(line))
	}
	for _, subject := range subjects {
		m.tests = append(m.tests, alternatives[subject].weigh)
	}
	return m
}

type anyOf struct {
	tests     []test
	shortlist sim.Shortlist[test]
}

func (a *anyOf) weigh(r *run) sim.Truth {
	return a.shortlist.Any(&r.Run, a.tests, func(t test) sim.Truth { return t(r) })
}

func (c *compiler) readTest(n *node) test {
	args := n.from(1).words
	last := n.lastWord(0)
	if word := c.unseenWord(n); word != "" {
		return unknownTest(word)
	}
	// anyArg tests a placeholder against each argument.
	anyArg := func(subject string, matches func(text, arg string) bool) test {
		return func(r *run) sim.Truth {
			v := r.expand(subject)
			return v.Gives(slices.ContainsFunc(args, func(arg string) bool { return matches(v.Text, arg) }))
		}
	}
	switch n.word(0) {
	case "path":
		for _, arg := range args {
			c.TellPaths(strings.ReplaceAll(strings.Trim(arg, "*"), "*", "page"))
		}
		return anyArg("{path}", matchesPath)
	case "path_regexp":
		c.TellPaths(pattern.Examples(last)...)
		return regexTest("{path}", last, sim.CleanPath)
	case "host":
		for _, host := range args {
			if !slices.Contains(c.site.hosts, host) {
				c.site.hosts = append(c.site.hosts, host)
			}
		}
		return anyArg("{host}", func(host, arg string) bool {
			return strings.EqualFold(host, arg) || isGlobOf(strings.ReplaceAll(arg, ".", "/"), strings.ReplaceAll(host, ".", "/"))
		})
	case "method":
		return anyArg("{method}", strings.EqualFold)
	case "protocol":
		return anyArg("{scheme}", func(scheme, arg string) bool { return scheme == arg || arg == "http/1.1" || arg == "http/1.1+" })
	case "vars":
		args = n.from(2).words
		return anyArg(asPlaceholder(n.word(1)), func(text, arg string) bool { return text == arg })
	case "vars_regexp":
		return regexTest(asPlaceholder(n.lastWord(1)), last, nil)
	case "header":
		return c.headerTest(n.word(1), n.word(2))
	case "header_regexp":
		name := n.lastWord(1)
		c.TellHeader(name, append(pattern.Examples(last), "")[0])
		return regexTest("{header."+name+"}", last, nil)
	case "query":
		c.TellPaths("/?" + strings.ReplaceAll(strings.Join(args, "&"), "*", "1"))
		return queryTest(args)
	case "remote_ip", "client_ip":
		return c.addressTest(n)
	case "file":
		return func(r *run) sim.Truth { return r.hasFile(n.at) }
	}
	if len(n.isQuoted) > 0 && n.isQuoted[0] {
		return unknownTest("expression")
	}
	return unknownTest(n.word(0))
}

// unseenWord returns the word of a test that the model cannot work out, or "".
func (c *compiler) unseenWord(n *node) string {
	kind, args := n.word(0), n.from(1).words
	for _, line := range n.block {
		if kind == "file" && line.word(0) == "try_files" {
			args = line.words[1:]
		}
	}
	for i, word := range args {
		isFilledIn := strings.Contains(word, "{") && (kind == "path" || kind == "query" || kind == "vars" && i > 0)
		isAnyHost := strings.HasPrefix(kind, "header") && strings.EqualFold(word, "Host") && !slices.ContainsFunc(c.site.names, isExact)
		isOtherFile := kind == "file" && !strings.Contains(word, "path}")
		if isFilledIn || isAnyHost || isOtherFile || kind == "header" && i > 1 || kind != "host" && strings.Contains(word, "{$") {
			return word
		}
	}
	return ""
}

func asPlaceholder(name string) string {
	if strings.HasPrefix(name, "{") {
		return name
	}
	return "{vars." + name + "}"
}

func matchesPath(text, wanted string) bool {
	text, wanted = strings.ToLower(sim.CleanPath(text)), strings.ToLower(wanted)
	if middle := strings.Trim(wanted, "*"); strings.Contains(middle, "*") {
		return isGlobOf(wanted, text)
	}
	return matchesWildcard(text, wanted)
}

// matchesWildcard knows a star only at either end.
func matchesWildcard(text, wanted string) bool {
	rest, isSuffix := strings.CutPrefix(wanted, "*")
	rest, isPrefix := strings.CutSuffix(rest, "*")
	switch {
	case isPrefix && isSuffix:
		return strings.Contains(text, rest)
	case isSuffix:
		return strings.HasSuffix(text, rest)
	case isPrefix:
		return strings.HasPrefix(text, rest)
	}
	return text == wanted
}

func regexTest(subject, text string, prepare func(string) string) test {
	regex := pattern.New(text, false)
	return func(r *run) sim.Truth {
		v := r.expand(subject)
		if prepare != nil {
			v.Text = prepare(v.Text)
		}
		_, found := regex.Match(v)
		return found.And(v.Gives(!v.IsAbsent || !strings.HasPrefix(subject, "{header.")))
	}
}

func (c *compiler) headerTest(name, wanted string) test {
	name, mustLack := strings.CutPrefix(name, "!")
	c.TellHeader(name, strings.Trim(wanted, "*"))
	return func(r *run) sim.Truth {
		v := r.Input(name)
		switch {
		case mustLack, v.IsAbsent:
			return v.Gives(mustLack && v.IsAbsent)
		case strings.Contains(wanted, "{"), sim.IsAddressHeader(name) && wanted != "*":
			return sim.UnknownTruth(wanted)
		}
		return v.Gives(matchesWildcard(v.Text, wanted))
	}
}

func queryTest(pairs []string) test {
	return func(r *run) sim.Truth {
		query := r.expand("{query}")
		values, _ := url.ParseQuery(query.Text) // Caddy also goes by the part that it can read
		holds := map[string]bool{}
		for _, pair := range pairs {
			name, wanted, _ := strings.Cut(pair, "=")
			hasValue := wanted == "*" && values.Has(name) || slices.Contains(values[name], wanted)
			holds[name] = holds[name] || hasValue || pair == "" && query.Text == ""
		}
		for _, isHeld := range holds {
			if !isHeld {
				return query.Gives(false)
			}
		}
		return query.Gives(true)
	}
}

var privateRanges = ranges.MustParse("192.168.0.0/16 172.16.0.0/12 10.0.0.0/8 127.0.0.0/8 fd00::/8 ::1/128")

func (c *compiler) addressTest(n *node) test {
	var networks []netip.Prefix
	for _, word := range n.from(1).words {
		parsed, err := ranges.ParsePrefixes([]string{word})
		switch {
		case word == "private_ranges":
			parsed = privateRanges
		case err != nil && word != "forwarded":
			return unknownTest(word)
		}
		networks = append(networks, parsed...)
	}
	c.AddAddressRule(sim.ListRule(n.at, networks))
	return func(r *run) sim.Truth { return r.PeerIsIn(networks) }
}

func hostOf(request *sim.Request) sim.Value {
	return sim.Value{Text: endpoint.HostName(request.Host), From: sim.FromHost}
}
