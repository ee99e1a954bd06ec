package model

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A dialect says which program a config is written for. Tengine takes limit lines that nginx refuses.
type dialect int

const (
	eitherDialect dialect = iota
	nginxDialect
	tengineDialect
)

var (
	tengineDirectives = []string{
		"limit_req_whitelist", "server_admin", "server_info", "server_tag", "dso", "sysguard", "req_status_zone_add_indicator",
		"client_body_postpone_size", "log_empty_request", "retry_cached_connection", "proxy_upstream_tries", "xquic_log",
	}
	// nginxPaths are parts of the paths that only packages of nginx and OpenResty use.
	nginxPaths = []string{"openresty", "/etc/nginx/modules-enabled", "/usr/share/nginx/modules", "/usr/lib/nginx/modules"}
)

// dialectOf goes by the directives that only Tengine has, and by the paths that the config names or lies under.
func dialectOf(source *conf.Config) dialect {
	var paths []string
	for _, file := range source.Roots {
		paths = append(paths, file.Path)
		for d := range conf.Walk(file.Directives) {
			switch name := d.Name(); {
			case slices.Contains(tengineDirectives, name), name == "limit_req" && slices.ContainsFunc(d.Args, isForbidAction):
				return tengineDialect
			case name == "include", name == "load_module", name == "pid", name == "error_log":
				paths = append(paths, d.Arg(0))
			}
		}
	}
	all := strings.ToLower(strings.Join(paths, "\n"))
	switch {
	case strings.Contains(all, "/tengine/"):
		return tengineDialect
	case slices.ContainsFunc(nginxPaths, func(path string) bool { return strings.Contains(all, path) }):
		return nginxDialect
	}
	return eitherDialect
}

func isForbidAction(w conf.Word) bool { return strings.HasPrefix(w.Text, "forbid_action=") }

// tengineOnly takes a line that Tengine accepts, and that nginx refuses for the given reason.
func (c *compiler) tengineOnly(d *conf.Directive, reason string) {
	switch c.dialect() {
	case tengineDialect:
	case nginxDialect:
		c.refuse(d, reason)
	case eitherDialect:
		isNoted := slices.ContainsFunc(c.HTTP.Gaps, func(gap Gap) bool { return gap.At == d })
		if !isNoted {
			problem := sim.Problem{At: d, Reason: message.Join(
				message.Sprintf("Only Tengine accepts this line, and the config does not show "+
					"that the server is Tengine. crawlbrake reads the line as Tengine does, but nginx would not start."), reason)}
			c.HTTP.Gaps = append(c.HTTP.Gaps, Gap{problem, HiddenConfig})
		}
	}
}

// hasTengineKeys reports whether a limit_req_zone starts with several keys, which Tengine joins.
func hasTengineKeys(d *conf.Directive, keys []string) bool {
	if d.Name() != "limit_req_zone" || len(keys) < 2 || !slices.Equal(keys, arguments(d, 0)[:len(keys)]) {
		return false
	}
	return !slices.ContainsFunc(keys[1:], func(key string) bool { return !strings.HasPrefix(key, "$") })
}

// whitelist compiles limit_req_whitelist, as the test of a variable for one value.
func (c *compiler) whitelist(d *conf.Directive) *condition {
	cond := &condition{at: d, operator: "=", subject: c.complexValue(""), operand: c.complexValue("")}
	for _, arg := range arguments(d, 0) {
		switch name, text, _ := strings.Cut(arg, "="); name {
		case "geo_var_name":
			cond.subject = c.complexValue("$" + text)
		case "geo_var_value":
			cond.operand = c.complexValue(text)
		}
	}
	if cond.subject.text == "" {
		return nil
	}
	return cond
}

// isWhitelisted reports whether limit_req_whitelist frees the request from every limit_req.
func (l *limitStage) isWhitelisted() bool {
	cond, limits := l.scope.whitelist, l.scope.Limiters[sim.Requests].Items
	if cond == nil || len(limits) == 0 {
		return false
	}
	listed := l.vars.test(cond)
	if listed {
		l.note(cond.at, message.New("limit_req_whitelist frees the request from limit_req."))
		l.answer.Skipped = append(l.answer.Skipped, limits...)
	}
	return listed
}

// forbid sends a refused request to the limit's forbid_action, whose own status the client gets.
func (l *limitStage) forbid(limit *Limit) outcome {
	target := limit.forbidAction
	l.note(limit.At, func() string { return message.Sprintf("forbid_action sends the refused request to %s.", target) })
	l.answer.Cause = limit.At
	if !strings.HasPrefix(target, "@") {
		target = l.withArgs(target)
	}
	return jumps(value{text: target}, limit.At)
}
