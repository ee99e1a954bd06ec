package model

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A builtin is a variable that nginx defines.
type builtin struct {
	get       func(e *evaluator, v *variable, at *conf.Directive) value
	kept      bool // nginx caches it, so a later change is not seen
	isCountry bool
}

// builtins go by name, and families by the start of a name.
var builtins, families map[string]*builtin

func init() {
	text := func(from sim.Inputs, get func(*evaluator) string) *builtin {
		return &builtin{get: func(e *evaluator, _ *variable, _ *conf.Directive) value { return value{text: get(e), from: from} }}
	}
	made := func(get func(*evaluator) value) *builtin {
		return &builtin{get: func(e *evaluator, _ *variable, _ *conf.Directive) value { return get(e) }}
	}
	kept := func(b *builtin) *builtin {
		b.kept = true
		return b
	}
	constant := func(s string) *builtin { return text(0, func(*evaluator) string { return s }) }
	overTLS := func(yes, no string) *builtin {
		return text(sim.FromPort, func(e *evaluator) string {
			if e.request.Listen.TLS {
				return yes
			}
			return no
		})
	}
	uri := made(func(e *evaluator) value { return e.route.uri })
	args := made(func(e *evaluator) value { return e.route.args })
	root := made(func(e *evaluator) value { return e.eval(e.route.scope.root.path, e.route.scope.root.at) })
	builtins = map[string]*builtin{
		"uri": uri, "document_uri": uri, "fastcgi_script_name": uri,
		"args": args, "query_string": args,
		"document_root": root, "realpath_root": root,
		"request_filename": made(func(e *evaluator) value { return e.files().requestFilename() }),
		"is_args":          text(0, func(e *evaluator) string { return "?"[:min(1, len(e.route.args.text))] }),
		"request_uri":      text(0, func(e *evaluator) string { return e.request.Target }),
		"request":          text(0, func(e *evaluator) string { return e.request.Method + " " + e.request.Target + " HTTP/1.1" }),
		"request_method":   text(0, func(e *evaluator) string { return e.request.mainMethod }),
		"host":             text(sim.FromHost, func(e *evaluator) string { return bareHost(e.request.Host) }),
		"http_host":        text(sim.FromHost, func(e *evaluator) string { return e.request.Host }),
		"ssl_server_name":  text(sim.FromHost, func(e *evaluator) string { return bareHost(e.request.Host) }),
		"server_name":      text(0, func(e *evaluator) string { return e.request.server.primaryName() }),
		"server_port":      text(sim.FromPort, func(e *evaluator) string { return e.request.Listen.Port }),
		"http_user_agent":  text(sim.FromUserAgent, func(e *evaluator) string { return e.request.UserAgent }),

		"remote_addr":         kept(text(sim.FromAddress, func(e *evaluator) string { return e.request.address.String() })),
		"binary_remote_addr":  kept(text(sim.FromAddress, func(e *evaluator) string { return string(e.request.address.AsSlice()) })),
		"realip_remote_addr":  text(sim.FromAddress, func(e *evaluator) string { return e.request.Address.String() }),
		"proxy_protocol_addr": text(sim.FromAddress, func(e *evaluator) string { return e.request.Address.String() }),
		"proxy_add_x_forwarded_for": text(sim.FromAddress|sim.FromHeader, func(e *evaluator) string {
			return strings.TrimPrefix(e.request.header("x_forwarded_for")+", "+e.request.address.String(), ", ")
		}),

		"status":            text(0, statusSoFar),
		"limit_req_status":  text(0, func(e *evaluator) string { return string(e.answer.Verdicts[sim.Requests]) }),
		"limit_conn_status": text(0, func(e *evaluator) string { return string(e.answer.Verdicts[sim.Connections]) }),
		"invalid_referer":   {get: invalidReferer, kept: true},
		"remote_user":       text(0, func(e *evaluator) string { return e.request.user() }),

		"scheme": overTLS("https", "http"), "https": overTLS("on", ""),
		"ssl_protocol": overTLS("TLSv1.3", ""), "ssl_client_verify": overTLS("NONE", ""),
		"server_protocol": constant("HTTP/1.1"), "server_addr": constant("192.0.2.80"),
		"content_type": constant(""), "content_length": constant(""),
		"request_body": constant(""), "fastcgi_path_info": constant(""), "http2": constant(""), "http3": constant(""),
		"upstream_status": constant(""), "upstream_cache_status": constant(""),
	}
	families = map[string]*builtin{
		"http_": {get: requestHeader}, "cookie_": {get: cookie}, "arg_": {get: queryArgument},
		"sent_http_": {get: sentHeader}, "upstream_http_": {get: upstreamHeader},
	}
	for _, name := range strings.Fields(`request_id request_time request_length remote_port realip_remote_port msec pid
		time_local time_iso8601 date_local date_gmt connection connection_requests hostname nginx_version ssl_cipher`) {
		builtins[name] = &builtin{get: unpredictable}
	}
}

func findBuiltin(name string) *builtin {
	if b := builtins[name]; b != nil {
		return b
	}
	if isGeoIPVariable(name) {
		return geoIP(name)
	}
	for prefix, b := range families {
		if strings.HasPrefix(name, prefix) {
			return b
		}
	}
	return nil
}

func statusSoFar(e *evaluator) string {
	return fmt.Sprintf("%03d", cmp.Or(e.route.errorStatus, e.answer.Status))
}

func cookie(e *evaluator, v *variable, _ *conf.Directive) value {
	e.readCookies = true
	return value{text: field(e.request.header("cookie"), ";", v.name[len("cookie_"):]), from: sim.FromHeader}
}

func queryArgument(e *evaluator, v *variable, _ *conf.Directive) value {
	arg := e.route.args
	arg.text = field(arg.text, "&", v.name[len("arg_"):])
	return arg
}

func unpredictable(e *evaluator, v *variable, at *conf.Directive) value {
	return value{doubt: e.session.problem(at, runTimeVariable, v.written)}
}

func sentHeader(e *evaluator, v *variable, at *conf.Directive) value {
	name := strings.ReplaceAll(v.name[len("sent_http_"):], "_", "-")
	switch {
	case name != "content-type":
		return value{text: e.answer.Header(name)}
	case e.answer.Source == sim.BuiltInPage:
		return value{text: "text/html"}
	}
	return unpredictable(e, v, at)
}

// field finds name=value in a list, as for a query or cookies.
func field(list, separator, name string) string {
	for pair := range strings.SplitSeq(list, separator) {
		if key, text, ok := strings.Cut(strings.TrimSpace(pair), "="); ok && strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
}

// bareHost is a Host header without port and final dot, in lower case.
func bareHost(host string) string {
	if i := strings.LastIndexByte(host, ':'); i >= 0 {
		if _, err := strconv.Atoi(host[i+1:]); err == nil {
			host = host[:i]
		}
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}
