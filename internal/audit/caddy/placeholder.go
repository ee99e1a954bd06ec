package caddy

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

var (
	placeholder = regexp.MustCompile(`\{([^{}\s"]+)\}`)
	shorthands  = map[string]string{
		"host": "http.request.host", "hostport": "http.request.hostport", "method": "http.request.method", "scheme": "http.request.scheme",
		"uri": "http.request.uri", "path": "http.request.uri.path", "query": "http.request.uri.query", "file": "http.request.uri.path.file",
		"orig_uri": "http.request.orig_uri", "orig_path": "http.request.orig_uri.path", "orig_query": "http.request.orig_uri.query",
		"remote": "http.request.remote", "remote_host": "http.request.remote.host", "client_ip": "http.vars.client_ip",
	}
	shortPrefixes = map[string]string{
		"header": "http.request.header", "cookie": "http.request.cookie", "vars": "http.vars", "err": "http.error",
	}
	// isDefined matches the placeholders that have a value in Caddy, or may have one through a module.
	isDefined = regexp.MustCompile(`^(?:\$|[%?]|http\.request\.(?:body|cookie|duration|header|host|local|method|orig_|port|proto|` +
		`remote(?:\.|$)|` +
		`scheme|tls|uri|uuid)|(?:dir|port|remote_port|uuid|tls_\w+|upstream_hostport|orig_\w+)$)`)
)

func longName(name string) string {
	if first, rest, _ := strings.Cut(name, "."); shortPrefixes[first] != "" {
		return shortPrefixes[first] + "." + rest
	}
	if shorthands[name] != "" {
		return shorthands[name]
	}
	return name
}

// isEmpty reports whether a placeholder only looks like one of Caddy's. A name with a dot may be a module's.
func (m *model) isEmpty(name string) bool {
	name = longName(name)
	isOwn := strings.HasPrefix(name, "http.request.") || !strings.Contains(name, ".")
	return isOwn && !isDefined.MatchString(name) && !m.isMapped[name]
}

func (m *model) firstEmpty(text string) string {
	for _, use := range placeholder.FindAllStringSubmatch(text, -1) {
		if m.isEmpty(use[1]) {
			return use[0]
		}
	}
	return ""
}

// maxValue bounds a value, since lines that repeat one can double it again and again.
const maxValue = 8 << 10

func (r *run) expand(text string) (all sim.Value) {
	if strings.HasPrefix(text, "{") && strings.IndexAny(text[1:], "{}\" ") == len(text)-2 {
		return r.valueOf(text[1 : len(text)-1])
	}
	end := 0
	for _, at := range placeholder.FindAllStringIndex(text, -1) {
		all = all.With(all.Text + text[end:at[0]]).Plus(r.valueOf(text[at[0]+1 : at[1]-1]))
		if end = at[1]; len(all.Text) > maxValue {
			return sim.UnknownValue(text)
		}
	}
	return all.With(all.Text + text[end:])
}

func (r *run) valueOf(written string) sim.Value {
	name := longName(written)
	if header, isHeader := strings.CutPrefix(name, "http.request.header."); isHeader {
		return r.Input(header)
	}
	if r.KnowsOnlyAgent {
		return sim.UnknownValue(written)
	}
	firstPath, firstQuery, _ := strings.Cut(r.Request.Target, "?")
	switch strings.TrimPrefix(name, "http.request.") {
	case "host", "hostport":
		return hostOf(r.Request)
	case "remote", "remote.host", "http.vars.client_ip":
		return r.Peer
	case "method":
		return sim.Value{Text: r.Request.Method}
	case "scheme":
		return sim.Value{Text: map[bool]string{false: "http", true: "https"}[r.Request.Listen.TLS]}
	case "uri":
		return r.path.With(strings.TrimSuffix(r.path.Text+"?"+r.query, "?"))
	case "uri.path":
		return r.path
	case "uri.path.file":
		return r.path.With(r.path.Text[len(path.Dir(r.path.Text+"x")):])
	case "uri.query":
		return sim.Value{Text: r.query}
	case "orig_uri":
		return sim.Value{Text: r.Request.Target}
	case "orig_uri.path":
		return sim.Value{Text: decode(firstPath)}
	case "orig_uri.query":
		return sim.Value{Text: firstQuery}
	case "http.error.status_code":
		return sim.Value{Text: strconv.Itoa(r.failure)}
	}
	switch variable, isVariable := strings.CutPrefix(name, "http.vars."); {
	case strings.HasPrefix(name, "http.request.remote.host/"): // a network
		return r.Peer
	case strings.HasPrefix(name, "http.request.cookie."):
		return r.Input("Cookie")
	case isVariable:
		return r.variables[variable]
	case r.isEmpty(written):
		return sim.Value{}
	}
	return sim.UnknownValue("{" + written + "}")
}
