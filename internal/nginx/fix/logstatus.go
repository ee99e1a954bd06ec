package fix

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/nginx/model"
)

const combinedFormat = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`

// logStatus appends the limiters' verdicts to the log formats of the limited
// blocks. It returns the sites for which it found no access_log to change.
func (d *draft) logStatus(sites []*site) (unlogged []*site) {
	var logs []*conf.Directive
	variables := []string{"limit_req_status"}
	for _, s := range sites {
		found := len(logs)
		for scope := range d.Servers[s.index].All() {
			if s.left == nil && scope.IsLimited() {
				logs = append(logs, scope.Logs.Items...)
				if len(scope.Limiters[model.Connections].Items) > 0 {
					variables = append(variables[:1], "limit_conn_status")
				}
			}
		}
		if s.left == nil && s.isLimited() && len(logs) == found {
			unlogged = append(unlogged, s)
		}
	}
	name := d.prefix + "combined"
	for _, log := range logs {
		switch format := d.FormatOf(log); {
		case log.Arg(0) == "off":
		case format != nil:
			d.extendFormat(format, variables)
		case len(log.Args) == 1:
			d.replace(log, log.Args[0], log.Raw(log.Args[0])+" "+name)
			d.defineFormat(name, variables)
		case log.Arg(1) == "combined":
			d.replace(log, log.Args[1], name)
			d.defineFormat(name, variables)
		}
	}
	return unlogged
}

// defineFormat writes at the very top, since nginx wants a format before its first use.
func (d *draft) defineFormat(name string, variables []string) {
	lines := []string{"# The combined format, then the limiter's verdict.", "log_format " + name + " '" + combinedFormat + " $" + strings.Join(variables, " $") + "';"}
	switch {
	case d.Formats[name] != nil:
	case d.IsFragment():
		d.before(d.Source.Roots[0].Directives[0], lines...)
	default:
		d.atTop(d.HTTP.Block, lines...)
	}
}

func (d *draft) extendFormat(format *conf.Directive, variables []string) {
	missing := slices.DeleteFunc(slices.Clone(variables), func(name string) bool { return strings.Contains(format.String(), name) })
	if len(missing) == 0 || len(format.Args) < 2 {
		return
	}
	last := format.Args[len(format.Args)-1]
	body := slices.DeleteFunc(slices.Clone(format.Args[1:]), func(w conf.Word) bool { return strings.HasPrefix(w.Text, "escape=") })
	raw := format.Raw(last)
	if len(body) == 0 || !strings.HasPrefix(strings.TrimSpace(body[0].Text), "{") || !strings.HasSuffix(strings.TrimSpace(last.Text), "}") {
		d.add(format.File, last.End, last.End, " ' $"+strings.Join(missing, " $")+"'")
		return
	}
	fields := ""
	for _, name := range missing {
		fields += `,"` + name + `":"$` + name + `"`
	}
	if raw[0] == '"' {
		fields = strings.ReplaceAll(fields, `"`, `\"`)
	}
	brace := last.Start + strings.LastIndexByte(raw, '}')
	d.add(format.File, brace, brace, fields)
}
