package fix

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

const formatName = "cb_combined"

const combinedFormat = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`

// extendLogs appends the limiters' verdicts to the log formats of the limited blocks.
func (p *Plan) extendLogs(chosen []int, options Options) (err error) {
	var logs []*conf.Directive
	variables := []string{"limit_req_status"}
	sites := nginx.New(p.After).Sites()
	for _, i := range chosen {
		s := sites[i]
		isLimited, found := false, len(logs)
		for scope := range p.After.Servers[i].All() {
			if scope.IsLimited() {
				isLimited = true
				logs = append(logs, scope.Logs.Items...)
			}
			if len(scope.Limiters[sim.Connections].Items) > 0 {
				variables = appendNew(variables, "limit_conn_status")
			}
		}
		if isLimited && len(logs) == found {
			p.Cautions.add(s.Name, message.Sprintf("No access_log in these files applies, so there was no format to extend. "+
				"Add a line such as this one, and run fix again."),
				"access_log /var/log/nginx/access.log;")
		}
	}
	d := &logEditor{p.After, newEditor()}
	d.logStatus(logs, variables)
	for _, file := range d.touched {
		if owner := options.ownerOf(file); owner != nil {
			p.Cautions.add("", message.Join(message.Sprintf("The log format was not extended, because that would edit %s.",
				file.Path), owner.Advice()))
			return nil
		}
	}
	if len(d.touched) > 1 && d.Formats[formatName] == nil && slices.ContainsFunc(logs, usesCombined) {
		p.Cautions.add("", message.Sprintf("The log format %s is defined in one file and used in another. "+
			"nginx does not start if the definition alone is removed.", formatName))
	}
	p.After, err = withTexts(p.After, d.texts())
	return err
}

type logEditor struct {
	*model.Config
	*editor
}

func usesCombined(log *conf.Directive) bool {
	return log.Arg(0) != "off" && (len(log.Args) == 1 || log.Arg(1) == "combined")
}

func (d *logEditor) logStatus(logs []*conf.Directive, variables []string) {
	for _, log := range logs {
		switch format := d.FormatOf(log); {
		case log.Arg(0) == "off":
		case format != nil:
			d.extendFormat(format, variables)
		case len(log.Args) == 1:
			d.replace(log, log.Args[0], log.Raw(log.Args[0])+" "+formatName)
			d.defineFormat(variables)
		case log.Arg(1) == "combined":
			d.replace(log, log.Args[1], formatName)
			d.defineFormat(variables)
		}
	}
}

// defineFormat writes at the very top, since nginx wants a format before its first use.
func (d *logEditor) defineFormat(variables []string) {
	lines := []string{
		"# The combined format, then the limiter's verdict.",
		"log_format " + formatName + " '" + combinedFormat + " $" + strings.Join(variables, " $") + "';",
	}
	switch {
	case d.Formats[formatName] != nil:
	case d.IsFragment():
		d.before(d.Source.Roots[0].Directives[0], lines...)
	default:
		d.atTop(d.HTTP.Block, lines...)
	}
}

func (d *logEditor) extendFormat(format *conf.Directive, variables []string) {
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
