package apache

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// headerIn returns the header that a variable stands for, or "".
func headerIn(name string) string {
	function, argument, _ := strings.Cut(name, ":")
	if slices.Contains([]string{"HTTP", "REQ", "REQ_NOVARY"}, strings.ToUpper(function)) {
		return argument
	}
	if rest, isHeader := strings.CutPrefix(strings.ToUpper(name), "HTTP_"); isHeader {
		return strings.ReplaceAll(rest, "_", "-")
	}
	return ""
}

// variable returns the value of a %{NAME}.
func (r *run) variable(name string) sim.Value {
	if header := headerIn(name); header != "" {
		return r.Input(header)
	}
	if r.KnowsOnlyAgent {
		return sim.UnknownValue(name)
	}
	if function, argument, _ := strings.Cut(name, ":"); strings.HasSuffix(strings.ToUpper(function), "ENV") {
		return r.environment(argument)
	}
	switch name = strings.ToUpper(name); name {
	case "REMOTE_ADDR", "REMOTE_HOST", "CONN_REMOTE_ADDR":
		return r.Peer
	case "SERVER_NAME":
		return sim.Value{Text: endpoint.HostName(r.Request.Host), From: sim.FromHost}
	case "REMOTE_USER", "AUTH_TYPE":
		return sim.Value{Tests: gate.Password}
	}
	texts := map[string]string{
		"REQUEST_URI": r.URI, "DOCUMENT_URI": r.URI, "QUERY_STRING": r.query, "REQUEST_METHOD": r.Request.Method,
		"REQUEST_FILENAME": r.file, "SCRIPT_FILENAME": r.file, "DOCUMENT_ROOT": r.host.root, "CONTEXT_DOCUMENT_ROOT": r.host.root,
		"THE_REQUEST": r.Request.Method + " " + r.Request.Target + " HTTP/1.1", "SERVER_PROTOCOL": "HTTP/1.1",
		"SERVER_PORT": r.Request.Listen.Port, "HTTPS": "off", "REQUEST_SCHEME": "http", "IS_SUBREQ": "false",
		"REQUEST_STATUS": strconv.Itoa(r.Status), "PATH_INFO": "", "CONTEXT_PREFIX": "",
	}
	if r.Request.Listen.TLS {
		texts["HTTPS"], texts["REQUEST_SCHEME"] = "on", "https"
	}
	if text, isKnown := texts[name]; isKnown {
		return sim.Value{Text: text}
	}
	return sim.UnknownValue("%{" + name + "}")
}

var (
	countryCode = regexp.MustCompile(`country(?:_?code)?$`)
	byModule    = regexp.MustCompile(`^(?:geoip|mm|ssl|ip2location)_`)
)

// environment returns a variable of the request. If it is not set, the lines that could have set it have tested the client.
func (r *run) environment(name string) sim.Value {
	name = strings.ToLower(name)
	v, isSet := r.env[name]
	switch {
	case isSet:
		return v
	case len(r.setters[name]) > 0:
		return sim.Value{IsAbsent: true, Tests: r.setters[name][0].tests}
	case countryCode.MatchString(name), strings.HasSuffix(r.lookups[name], "/country/iso_code"):
		return r.Input("CF-IPCountry")
	case byModule.MatchString(name), r.lookups[name] != "":
		return sim.UnknownValue(strings.ToUpper(name))
	}
	return sim.Value{IsAbsent: true}
}

// isSet is the test of "env=NAME" and "env=!NAME".
func isSet(name string) expression {
	name, isNot := strings.CutPrefix(name, "!")
	return func(r *run) sim.Truth {
		if r.KnowsOnlyAgent {
			return sim.UnknownTruth(name)
		}
		v := r.environment(name)
		return v.Gives(v.IsAbsent == isNot)
	}
}

// A template is a text with variables and references to groups.
type template []string

var templatePart = regexp.MustCompile(`\\.|%\{[^{}]*\}|[$%]\d|[$%]\{.*\}|[^\\%$]+|.`)

func parseTemplate(text string) template { return templatePart.FindAllString(text, -1) }

// maxValue is the longest path that mod_rewrite makes by default. Rules that repeat a value can double it again and again.
const maxValue = 2 * 8190

// expand takes the groups of the rule and of the last condition that matched.
func (r *run) expand(t template, rule, condition match) (all sim.Value) {
	for _, part := range t {
		v := sim.Value{Text: part}
		switch {
		case len(part) == 1, !strings.ContainsAny(part[:1], `\$%`):
		case part[0] == '\\':
			v.Text = part[1:]
		case part[0] == '%' && part[1] == '{':
			v = r.variable(part[2 : len(part)-1])
		case part[1] == '{', r.KnowsOnlyAgent: // a RewriteMap
			v = sim.UnknownValue(part)
		case part[0] == '$':
			v = rule.With(group(rule.groups, part[1]))
		default:
			v = condition.With(group(condition.groups, part[1]))
		}
		if len(t) == 1 {
			return v
		}
		if all = all.Plus(v); len(all.Text) > maxValue {
			break
		}
	}
	return all
}

// A match is the subject of a regex, and its groups.
type match struct {
	sim.Value
	groups []string
}

// tell notes what a test of a variable tells apart. regex is nil for a plain text. Paths count only where a refusal depends on them.
func (c *compiler) tell(at source.Line, name, text string, regex *pattern.Regex, mayRefuse bool) {
	header := headerIn(name)
	c.readsAgent = c.readsAgent || strings.EqualFold(header, "User-Agent")
	if strings.EqualFold(header, "User-Agent") || strings.EqualFold(header, "Referer") {
		return
	}
	examples := []string{text}
	if regex != nil {
		examples = pattern.Examples(text)
	}
	switch {
	case name == "REMOTE_ADDR", name == "REMOTE_HOST", sim.IsAddressHeader(header):
		rule := cmp.Or(regex, pattern.New("^"+regexp.QuoteMeta(text)+"$", false)).AddressRule(at, true, nil)
		rule.Headers = strings.Fields(header)
		c.AddAddressRule(rule)
	case name == "SERVER_NAME", strings.EqualFold(header, "Host"):
		c.guessHosts(examples...)
	case header != "":
		c.TellHeader(header, firstOf(examples))
	case !mayRefuse:
	case name == "QUERY_STRING":
		c.TellPaths("/?" + firstOf(examples))
	case name == "REQUEST_URI":
		c.TellPaths(examples...)
	}
}

// maxGuesses bounds the names under which a host without one is asked.
const maxGuesses = 8

func (c *compiler) guessHosts(names ...string) {
	for _, name := range names {
		name = strings.ToLower(name)
		if isHostName.MatchString(name) && len(c.host.guesses) < maxGuesses && !slices.Contains(c.host.guesses, name) {
			c.host.guesses = append(c.host.guesses, name)
		}
	}
}

var isHostName = regexp.MustCompile(`^(?:[a-z\d-]+\.)+[a-z]{2,}$`)

// A setter is a SetEnvIf, or one of its relatives.
type setter struct {
	*directive
	section     *section
	condition   expression
	tests       gate.Tests
	assignments []string
}

func (c *compiler) readSetter(s *section, d *directive) {
	args := d.args
	if strings.HasPrefix(d.name, "browsermatch") {
		args = append([]string{"User-Agent"}, args...)
	}
	set := &setter{directive: d, section: s, tests: gate.Unseen}
	switch {
	case d.name == "setenvifexpr" && len(args) > 1:
		set.condition = c.readExpression(d.at, args[0])
		set.assignments = args[1:]
	case len(args) > 2:
		if !isPlainName.MatchString(args[0]) { // a regex for the names of headers
			args = slices.Concat([]string{headerMatching(args[0])}, args[1:])
		}
		name, regex := "HTTP:"+args[0], pattern.New(args[1], strings.HasSuffix(d.name, "nocase"))
		set.tests = sim.TestOfHeader(args[0])
		if upper := strings.ToUpper(args[0]); strings.HasPrefix(upper, "REQUEST_") || strings.HasPrefix(upper, "REMOTE_") {
			name = upper
			set.tests &= gate.Address
		}
		c.tell(d.at, name, args[1], regex, true)
		set.assignments = args[2:]
		set.condition = func(r *run) sim.Truth {
			v := r.variable(name)
			if v.IsAbsent { // the name may also be that of a variable
				v = r.environment(args[0])
				v.Tests |= set.tests
			}
			_, found := regex.Match(v)
			return found
		}
	default:
		return
	}
	for _, assignment := range set.assignments {
		name, _, _ := strings.Cut(strings.ToLower(assignment), "=")
		name = strings.TrimPrefix(name, "!")
		c.setters[name] = append(c.setters[name], set)
	}
	s.setters = append(s.setters, set)
}

var isPlainName = regexp.MustCompile(`^[\w-]*$`)

func headerMatching(text string) string {
	if _, found := pattern.New(text, true).Match(sim.Value{Text: "User-Agent"}); found.Is(true) {
		return "User-Agent"
	}
	return strings.Trim(text, "^$")
}

func (r *run) runSetters(sections []*section) {
	if r.isSubrequest {
		return
	}
	weigh := func(set *setter) sim.Truth { return set.condition(r) }
	for _, s := range sections {
		for _, set := range s.shortlist.For(&r.Run, s.setters, weigh) {
			holds := weigh(set)
			for _, assignment := range set.assignments {
				name, value, hasValue := strings.Cut(assignment, "=")
				v := sim.Value{Text: value, Unknown: backReference.FindString(value)}
				if !hasValue {
					v.Text = "1"
				}
				r.assign(set.directive, name, v, holds)
			}
		}
	}
}

// assign sets a variable, or unsets one whose name starts with "!".
func (r *run) assign(d *directive, name string, v sim.Value, holds sim.Truth) {
	if holds.Is(false) {
		return
	}
	name, v.IsAbsent = strings.CutPrefix(strings.ToLower(name), "!")
	if v.IsAbsent {
		v.Text = ""
	}
	v.Tests |= holds.Tests
	v.Unknown = cmp.Or(holds.Unknown, v.Unknown)
	r.env[name] = v
	r.setAt[name] = d
}
