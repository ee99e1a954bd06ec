package model

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
)

// A builtin is a variable that nginx defines.
type builtin struct {
	get       func(r *run, v *variable, at *conf.Directive) value
	kept      bool // nginx caches it, so a later change is not seen
	isCountry bool
}

// builtins go by name, and families by the start of a name.
var builtins, families map[string]*builtin

func init() {
	text := func(from Inputs, get func(*run) string) *builtin {
		return &builtin{get: func(r *run, _ *variable, _ *conf.Directive) value { return value{text: get(r), from: from} }}
	}
	made := func(get func(*run) value) *builtin {
		return &builtin{get: func(r *run, _ *variable, _ *conf.Directive) value { return get(r) }}
	}
	kept := func(b *builtin) *builtin {
		b.kept = true
		return b
	}
	constant := func(s string) *builtin { return text(0, func(*run) string { return s }) }
	overTLS := func(yes, no string) *builtin {
		return text(FromPort, func(r *run) string {
			if r.Listen.TLS {
				return yes
			}
			return no
		})
	}
	uri, args := made(func(r *run) value { return r.uri }), made(func(r *run) value { return r.args })
	root := made(func(r *run) value { return r.eval(r.scope.root.path, r.scope.root.at) })
	builtins = map[string]*builtin{
		"uri": uri, "document_uri": uri, "fastcgi_script_name": uri,
		"args": args, "query_string": args,
		"document_root": root, "realpath_root": root,
		"request_filename": made(func(r *run) value { return r.fileFor(r.uri) }),
		"is_args":          text(0, func(r *run) string { return "?"[:min(1, len(r.args.text))] }),
		"request_uri":      text(0, func(r *run) string { return r.Target }),
		"request":          text(0, func(r *run) string { return r.Method + " " + r.Target + " HTTP/1.1" }),
		"request_method":   text(0, func(r *run) string { return r.mainMethod }),
		"host":             text(FromHost, func(r *run) string { return bareHost(r.Host) }),
		"http_host":        text(FromHost, func(r *run) string { return r.Host }),
		"ssl_server_name":  text(FromHost, func(r *run) string { return bareHost(r.Host) }),
		"server_name":      text(0, func(r *run) string { return r.server.primaryName() }),
		"server_port":      text(FromPort, func(r *run) string { return r.Listen.Port }),
		"http_user_agent":  text(FromUserAgent, func(r *run) string { return r.UserAgent }),

		"remote_addr":         kept(text(FromAddress, func(r *run) string { return r.address.String() })),
		"binary_remote_addr":  kept(text(FromAddress, func(r *run) string { return string(r.address.AsSlice()) })),
		"realip_remote_addr":  text(FromAddress, func(r *run) string { return r.Address.String() }),
		"proxy_protocol_addr": text(FromAddress, func(r *run) string { return r.Address.String() }),
		"proxy_add_x_forwarded_for": text(FromAddress|FromHeader, func(r *run) string {
			return strings.TrimPrefix(r.header("x_forwarded_for")+", "+r.address.String(), ", ")
		}),

		"status":            text(0, func(r *run) string { return fmt.Sprintf("%03d", r.status()) }),
		"limit_req_status":  text(0, func(r *run) string { return string(r.answer.Verdicts[Requests]) }),
		"limit_conn_status": text(0, func(r *run) string { return string(r.answer.Verdicts[Connections]) }),
		"invalid_referer":   {get: invalidReferer, kept: true},
		"remote_user":       text(0, (*run).user),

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

func cookie(r *run, v *variable, _ *conf.Directive) value {
	r.answer.ReadCookies = true
	return value{text: field(r.header("cookie"), ";", v.name[len("cookie_"):]), from: FromHeader}
}

func queryArgument(r *run, v *variable, _ *conf.Directive) value {
	arg := r.args
	arg.text = field(arg.text, "&", v.name[len("arg_"):])
	return arg
}

func unpredictable(r *run, v *variable, at *conf.Directive) value {
	return value{doubt: r.problem(at, runTimeVariable, v.written)}
}

func sentHeader(r *run, v *variable, at *conf.Directive) value {
	name := strings.ReplaceAll(v.name[len("sent_http_"):], "_", "-")
	switch {
	case name != "content-type":
		return value{text: r.answer.Header(name)}
	case r.answer.Source == BuiltInPage:
		return value{text: "text/html"}
	}
	return unpredictable(r, v, at)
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
