package haproxy

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// A sample is a fetch with its converters.
type sample struct {
	call
	text       string
	converters []call
	isHeader   bool
}

type call struct {
	name    string
	args    []string
	entries *patterns // of a map
}

func (c call) isMap() bool { return c.entries != nil }

func (c call) isLookup() bool { return strings.HasPrefix(c.name, "table_") }

func (c call) arg(i int) string {
	if i >= len(c.args) {
		return ""
	}
	return c.args[i]
}

// A value is what a sample gives. A number may move with a counter, by its slope.
type value struct {
	sim.Value
	kind    kind
	number  int
	counter *counter
	slope   int
}

// A kind is the type of a value, under the name of the method by which it is matched unless an ACL names another.
type kind string

const (
	asText    kind = "str"
	asAddress kind = "ip"
	asNumber  kind = "int"
	asBool    kind = "bool"
)

func text(v sim.Value) value { return value{Value: v, kind: asText} }

func constant(s string) value { return text(sim.Value{Text: s}) }

func number(n int) value {
	return value{Value: sim.Value{Text: strconv.Itoa(n)}, kind: asNumber, number: n}
}

func boolean(holds bool) value {
	v := number(0)
	if holds {
		v = number(1)
	}
	v.kind = asBool
	return v
}

func (v value) as(k kind) value {
	if k == asNumber && v.kind == asText {
		v.number, _ = strconv.Atoi(v.Text) // HAProxy takes 0 too
	}
	v.kind = k
	return v
}

func (v value) missing() value {
	v.IsAbsent = true
	v.Text = ""
	return v
}

var (
	callPattern = regexp.MustCompile(`([^,(]+)(?:\(([^)]*)\))?`)
	fetchAlias  = strings.NewReplacer("req.", "", "req_", "", "ssl_fc_sni", "ssl_sni", "url_param", "urlp")
	headerFetch = regexp.MustCompile(`^f?hdr(?:_ip|_val|_cnt)?$`)
)

func (p *parser) readSample(written string) *sample {
	s := &sample{text: written}
	for i, parts := range callPattern.FindAllStringSubmatch(written, -1) {
		c := call{name: parts[1], args: strings.Split(parts[2], ",")}
		if i == 0 {
			s.call = c
			continue
		}
		if method, isMap := strings.CutPrefix(c.name, "map"); isMap {
			method, _, _ = strings.Cut(strings.TrimPrefix(method, "_"), "_")
			c.entries = p.readMap(cmp.Or(method, string(asText)), c.arg(0))
		}
		s.converters = append(s.converters, c)
	}
	if !counterFetch.MatchString(s.name) {
		s.name = fetchAlias.Replace(s.name)
	}
	s.isHeader = headerFetch.MatchString(s.name)
	if i := slices.IndexFunc(s.converters, call.isMap); i >= 0 {
		p.tellLater(s, s.converters[i].entries)
	}
	p.noteCounters(s)
	return s
}

// readKey reads a sample that a key may be made from.
func (p *parser) readKey(written string) *sample {
	s := p.readSample(written)
	if s.isHeader {
		p.forgeries = append(p.forgeries, p.TellKeyHeader(s.arg(0))...)
	}
	return s
}

// A format is a text with samples in it.
type format []formatPart

type formatPart struct {
	text   string
	sample *sample
}

var formatTag = regexp.MustCompile(`%(?:\{[^}]*\})?(?:\[([^\]]*)\]|\w+)|[^%]+|%`)

func (p *parser) readFormat(written string) (f format) {
	for _, parts := range formatTag.FindAllStringSubmatch(written, -1) {
		switch tag := parts[0]; {
		case tag == "%ci":
			f = append(f, formatPart{sample: p.readSample("src")})
		case tag[0] == '%':
			f = append(f, formatPart{sample: p.readSample(cmp.Or(parts[1], tag))})
		default:
			f = append(f, formatPart{text: tag})
		}
	}
	return f
}

func (f format) isConstant() bool { return len(f) == 1 && f[0].sample == nil }

func (r *run) expand(f format) value {
	if len(f) == 1 && f[0].sample != nil {
		return r.last(f[0].sample)
	}
	var all sim.Value
	for _, part := range f {
		all.Text += part.text
		if part.sample != nil {
			all = all.Plus(r.last(part.sample).asPlain())
		}
	}
	return text(all)
}

// asPlain gives up the counter that a value moves with, and so cannot know its text.
func (v value) asPlain() sim.Value {
	if v.counter != nil {
		return sim.UnknownValue(v.counter.data)
	}
	return v.Value
}

// last returns the value that an action takes. An ACL tries each.
func (r *run) last(s *sample) value {
	const bufferBytes = 16384 // HAProxy's own. Lines that repeat each other's values would use up all memory.
	values := r.values(s)
	if len(values[len(values)-1].Text) > bufferBytes {
		return text(sim.UnknownValue(s.text))
	}
	return values[len(values)-1]
}

func (r *run) values(s *sample) []value {
	var values []value
	if s.isHeader {
		values = r.headers(s.call)
	} else {
		values = []value{r.fetch(s)}
	}
	for i := range values {
		for _, c := range s.converters {
			if !values[i].IsAbsent {
				values[i] = r.convert(values[i], c)
			}
		}
	}
	return values
}

// headers cuts a header at its commas, as all but fhdr do. So "KHTML, like Gecko" makes two user agents of one.
func (r *run) headers(c call) (values []value) {
	header := text(r.Input(c.arg(0)))
	switch {
	case header.IsAbsent:
	case strings.HasPrefix(c.name, "fhdr"):
		values = []value{header}
	default:
		for part := range strings.SplitSeq(header.Text, ",") {
			values = append(values, text(header.With(strings.TrimSpace(part))))
		}
	}
	if c.arg(1) != "" && c.arg(1) != "0" {
		position, _ := strconv.Atoi(c.arg(1)) // HAProxy would not start on another text
		i := position - 1
		if position < 0 {
			i = len(values) + position
		}
		values = values[min(max(i, 0), len(values)):min(max(i+1, 0), len(values))]
	}
	if strings.HasSuffix(c.name, "_cnt") {
		return []value{text(header.With(strconv.Itoa(len(values)))).as(asNumber)}
	}
	for i := range values {
		switch c.name {
		case "hdr_ip":
			values[i].kind = asAddress
		case "hdr_val":
			values[i] = values[i].as(asNumber)
		}
	}
	if len(values) == 0 {
		return []value{header.missing()}
	}
	return values
}

func (r *run) fetch(s *sample) value {
	path, query, hasQuery := strings.Cut(r.target.Text, "?")
	base := func() sim.Value { return r.Input("Host").Plus(r.target.With(path)) }
	switch s.name {
	case "src":
		return text(r.Peer).as(asAddress)
	case "path":
		return text(r.target.With(path))
	case "url", "pathq", "capture.uri":
		return text(r.target)
	case "query":
		if !hasQuery {
			return text(r.target).missing()
		}
		return text(r.target.With(query))
	case "urlp":
		for pair := range strings.SplitSeq(query, "&") {
			if name, v, _ := strings.Cut(pair, "="); name == s.arg(0) && name != "" {
				return text(r.target.With(v))
			}
		}
		return text(r.target).missing()
	case "base", "base32":
		return text(base())
	case "base32+src":
		return text(base().Plus(r.Peer))
	case "url32+src":
		return text(r.Input("Host").Plus(r.target).Plus(r.Peer))
	case "method":
		return constant(r.Request.Method)
	case "ver":
		return constant("1.1")
	case "cook":
		if cookies := r.Input("Cookie"); cookies.IsAbsent {
			return text(cookies)
		}
	case "http_auth", "http_auth_group":
		v := boolean(false)
		v.Tests = gate.Password
		return v
	case "ssl_fc":
		return boolean(r.listen.TLS)
	case "ssl_sni":
		return text(sim.Value{Text: endpoint.HostName(r.Request.Host), From: sim.FromHost})
	case "dst_port":
		return constant(r.listen.Port).as(asNumber)
	case "always_true", "wait_end", "proto_http", "ssl_hello_type":
		return boolean(true)
	case "always_false":
		return boolean(false)
	case "body_size", "body_len":
		return number(0)
	case "nbsrv":
		return number(len(cmp.Or(r.backends[s.arg(0)], r.proxy).servers))
	case "status":
		return number(r.Status)
	case "str":
		return constant(s.arg(0))
	case "int", "bool":
		return constant(strings.NewReplacer("true", "1", "false", "0").Replace(s.arg(0))).as(asNumber)
	case "var":
		return r.variable(s.arg(0), s.args[1:])
	}
	return r.fetchCounter(s)
}

// variable is unknown if no line sets it, since Lua or an agent may.
func (r *run) variable(name string, fallback []string) value {
	v, isSet := r.variables[name]
	switch {
	case r.setters[name] == nil:
		return text(sim.UnknownValue(name))
	case (!isSet || v.IsAbsent) && len(fallback) > 0:
		return text(v.With(fallback[0]))
	case !isSet:
		return v.missing()
	}
	return v
}

func (r *run) convert(v value, c call) value {
	switch {
	case c.isMap():
		return lookUp(v, c)
	case c.isLookup():
		return r.readCounter(column{cmp.Or(c.arg(0), r.proxy.name), strings.TrimPrefix(c.name, "table_")}, v.Value)
	case c.name == "add", c.name == "sub":
		return r.add(v.as(asNumber), c)
	case v.counter != nil:
	case c.name == "lower":
		return text(v.With(strings.ToLower(v.Text)))
	case c.name == "url_dec" && !strings.ContainsAny(v.Text, "%+"):
		return v
	case c.name == "host_only":
		return text(v.With(endpoint.HostName(v.Text)))
	case c.name == "concat":
		joined := v.With(v.Text + c.arg(0))
		if c.arg(1) != "" {
			joined = joined.Plus(r.variable(c.arg(1), nil).asPlain())
		}
		return text(joined.With(joined.Text + c.arg(2)))
	case (c.name == "field" || c.name == "word") && c.arg(0) == "1" && len(c.args) == 2 && len(c.arg(1)) == 1:
		first, _, _ := strings.Cut(v.Text, c.arg(1))
		return text(v.With(first))
	case c.name == "ipmask":
		address, _ := netip.ParseAddr(v.Text)
		bits, _ := strconv.Atoi(c.arg(0))
		if network, err := address.Prefix(bits); err == nil && bits > 0 && address.Is4() {
			return text(v.With(network.Addr().String())).as(asAddress)
		}
	}
	plain := v.asPlain() // as a key, it still tells the same clients apart
	plain.Unknown = cmp.Or(plain.Unknown, c.name)
	return text(plain)
}

func (r *run) add(v value, c call) value {
	operand := constant(c.arg(0))
	if _, err := strconv.Atoi(c.arg(0)); err != nil {
		operand = r.variable(c.arg(0), nil)
	}
	operand = operand.as(asNumber)
	if c.name == "sub" {
		operand.number = -operand.number
		operand.slope = -operand.slope
	}
	switch {
	case operand.IsAbsent:
		return operand
	case v.counter != nil && operand.counter != nil:
		return text(sim.UnknownValue(c.name))
	}
	sum := v.number + operand.number
	return value{v.Plus(operand.Value).With(strconv.Itoa(sum)), asNumber, sum, cmp.Or(v.counter, operand.counter), v.slope + operand.slope}
}

func lookUp(key value, c call) value {
	i, found := c.entries.find(key)
	result := text(key.Value)
	result.From = 0 // many clients get one entry
	result.Unknown = found.Unknown
	switch {
	case i >= 0:
		result.Text = c.entries.results[i]
	case len(c.args) > 1:
		result.Text = c.arg(1)
	case found.Unknown == "":
		return result.missing()
	}
	if strings.HasSuffix(c.name, "_int") && strings.Count(c.name, "_") == 2 {
		return result.as(asNumber)
	}
	return result
}
