package model

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// This file compiles the limit_req and limit_conn directives. c.refuse records a line with which nginx would not start.
// The config may be a template, so a wrong value is not always an error. Text is of three sorts: templated text has a placeholder
// and is accepted, literal text has none and is checked, and refuseText reports other wrong text as a possible placeholder.

const maxConnections = 65535

// limiterDirective compiles d if it belongs to a limiter. It reports whether d does, and can change an answer.
func (c *compiler) limiterDirective(s *Scope, d *conf.Directive, name string) bool {
	kind := sim.Requests
	setting, ok := strings.CutPrefix(name, "limit_req")
	if !ok {
		kind = sim.Connections
		setting, ok = strings.CutPrefix(name, "limit_conn")
	}
	if !ok || !slices.Contains([]string{"", "_zone", "_status", "_dry_run", "_log_level"}, setting) {
		return false
	}
	if s != c.HTTP && (setting == "_zone" || s != s.Server.Scope && !s.IsLocation()) {
		c.refuse(d, message.Sprintf("%s is not allowed in this %s block.", name, s.Block.Name()))
	}
	limiter := &s.Limiters[kind]
	switch setting {
	case "_zone":
		c.defineZone(d, kind)
	case "_status":
		c.limitStatus(s, limiter, d)
	case "_dry_run":
		limiter.DryRun = isOn(d)
		if !isOn(d) && !isOff(d) && !templated(d.Arg(0)) {
			c.refuse(d, message.Sprintf("%s takes on or off, not %s.", name, strconv.Quote(d.Arg(0))))
		}
	case "_log_level":
		level := strings.ToLower(d.Arg(0))
		if !slices.Contains([]string{"info", "notice", "warn", "error"}, level) && !templated(d.Arg(0)) {
			c.refuse(d, message.Sprintf("%s takes info, notice, warn or error, not %s.", name, strconv.Quote(d.Arg(0))))
		}
	default:
		c.addLimit(s, limiter, kind, d)
	}
	c.checkForm(s, d, setting != "" && setting != "_zone")
	return setting != "_log_level"
}

// A scopeSetting is a directive that one block may hold only once.
type scopeSetting struct {
	scope *Scope
	name  string
}

// checkForm refuses a repeated setting, a block, and too many arguments. isSetting marks a directive that takes one value.
func (c *compiler) checkForm(s *Scope, d *conf.Directive, isSetting bool) {
	most, count := 3, len(d.Args)
	if isSetting {
		most = 1
		key := scopeSetting{s, d.Name()}
		if previous := c.settings[key]; previous != nil && c.bothPresent(d, previous) {
			c.refuse(d, message.Sprintf("%s is already set in this block, at %s.", d.Name(), previous.Place()))
		}
		c.settings[key] = d
	}
	if keys := zoneKeys(d); hasTengineKeys(d, keys) {
		count -= len(keys) - 1
	}
	if d.Arg(len(d.Args)-1) == "sync" { // NGINX Plus
		count--
	}
	if d.Name() == "limit_req" && slices.ContainsFunc(d.Args, isForbidAction) { // Tengine
		count--
	}
	if d.HasBlock {
		c.refuse(d, message.Sprintf(`%s must end with ";". It takes no block.`, d.Name()))
	} else if count > most && !templated(d.File.Text[d.Start:d.Stop]) {
		c.refuse(d, message.Sprintf("%s has %d arguments, but it takes at most %d.", d.Name(), count, most))
	}
}

// literalText is what people type into a limiter's line, slips included. A placeholder needs some other sign to stand out.
var literalText = regexp.MustCompile(`^[\w\s$=:/.,+\-[:^ascii:]]*$`)

func isLiteral(text string) bool { return literalText.MatchString(text) && !conf.HasPlaceholder(text) }

var barePlaceholder = regexp.MustCompile(`\$\{\w+\}|@\w+|%\w+%|^[A-Z][A-Z_]{3,}(?:r/[sm])?$`)

// templated is wider than conf.HasPlaceholder, since nginx expands nothing in
// a limiter's numbers and names.
func templated(text string) bool {
	return conf.HasPlaceholder(text) || strings.ContainsAny(text,
		"$@%_ABCDEFGHIJKLMNOPQRSTUVWXYZ") && barePlaceholder.MatchString(text)
}

// templatedNumber also takes $name in a template. In a plain file that is an nginx variable, which nginx refuses here.
func templatedNumber(d *conf.Directive, text string) bool {
	return templated(text) || strings.HasPrefix(text, "$") && d.File.IsTemplate()
}

func (c *compiler) limitStatus(s *Scope, limiter *Limiter, d *conf.Directive) {
	status, err := strconv.ParseUint(d.Arg(0), 10, 31)
	switch {
	case templated(d.Arg(0)):
		c.hide(s, sim.Problem{At: d, Reason: message.Sprintf("The template chooses the status code of a refusal.")})
	case err != nil || status < 400 || status > 599 || len(d.Args) != 1:
		c.refuse(d, message.Sprintf("%s takes one status code from 400 to 599, not %s.",
			d.Name(), strconv.Quote(strings.Join(arguments(d, 0), " "))))
	default:
		limiter.Status = int(status)
		limiter.StatusFrom = d
	}
}

// bothPresent reports whether nginx would surely see both directives. The
// files of a folder without a main file may be alternatives to each other.
func (c *compiler) bothPresent(a, b *conf.Directive) bool {
	isSure := func(d *conf.Directive) bool { return !d.Conditional && !d.File.Conditional }
	return isSure(a) && isSure(b) && (len(c.Source.Roots) == 1 || a.File == b.File)
}

func (c *compiler) addLimit(s *Scope, limiter *Limiter, kind sim.LimitKind, d *conf.Directive) {
	if len(d.Args) == 1 && isOff(d) {
		if kind == sim.Requests {
			c.tengineOnly(d, sayInvalidLineOff(DirectiveOf(kind)))
		} else {
			c.refuse(d, sayInvalidLineOff(DirectiveOf(kind)))
		}
		limiter.List = List[*Limit]{Owner: s}
		return
	}
	limit := &Limit{At: d, Capacity: 1}
	var zone string
	switch {
	case kind == sim.Requests:
		zone = c.requestParameters(limit)
	case len(d.Args) != 2 && !isLiteral(strings.Join(arguments(d, 0), " ")): // a placeholder may stand for any number of words
		zone = d.Arg(0)
		limit.Templated = true
		if !conf.HasPlaceholder(zone) {
			c.refuse(d, message.Sprintf("limit_conn takes a zone and a number from 1 to %v.", message.Code(maxConnections)))
		}
	default:
		zone = d.Arg(0)
		limit.Capacity = max(1, c.number(limit, d.Arg(1), message.New("The number of connections must be a whole number above 0, not %s.",
			strconv.Quote(d.Arg(1)))))
		if len(d.Args) != 2 || limit.Capacity > maxConnections {
			c.refuse(d, message.Sprintf("limit_conn takes a zone and a number from 1 to %v.", message.Code(maxConnections)))
		}
	}
	if zone == "" && !limit.Templated {
		c.refuse(d, message.Sprintf("%s needs a zone.", DirectiveOf(kind)))
		return
	}
	limit.Zone = c.zone(zone, kind)
	for _, other := range limiter.Items {
		if limiter.Owner == s && other.Zone == limit.Zone && c.bothPresent(d, other.At) {
			c.refuse(d, message.Sprintf(`This block already uses zone "%s", at %s.`, zone, other.At.Place()))
		}
	}
	limiter.add(s, limit)
	c.limits = append(c.limits, limit)
}

// requestParameters fills in a limit from the arguments of its limit_req, and returns the name of its zone.
func (c *compiler) requestParameters(limit *Limit) (zone string) {
	nodelay := false
	for i, arg := range limit.At.Args {
		switch name, value, _ := strings.Cut(arg.Text, "="); {
		case name == "zone":
			zone = value
		case name == "burst":
			limit.Capacity = 1 + c.number(limit, value, message.New("burst must be a whole number above 0, not %s.", strconv.Quote(value)))
		case name == "delay":
			limit.Undelayed = c.number(limit, value, message.New("delay must be a whole number above 0, not %s.", strconv.Quote(value)))
		case name == "forbid_action" && (strings.HasPrefix(value, "/") || strings.HasPrefix(value, "@")):
			limit.forbidAction = value
		case arg.Text == "nodelay":
			nodelay = true
		case templated(arg.Text):
			limit.Templated = true
		default:
			// A placeholder with spaces in it may have begun in an earlier word.
			soFar := strings.Join(arguments(limit.At, 0)[:i+1], " ")
			c.refuseText(limit.At, soFar,
				message.Sprintf("limit_req has no parameter %s. It takes zone=, burst=, and either nodelay or delay=.",
					strconv.Quote(arg.Text)))
		}
	}
	if nodelay || limit.Undelayed > limit.Burst() {
		limit.Undelayed = limit.Burst()
	}
	return zone
}

// number reads a whole number above 0. For other text it gives 0, and marks the limit as templated or refuses its line.
func (c *compiler) number(limit *Limit, text string, notANumber message.Message) int {
	n, err := strconv.ParseUint(text, 10, 31)
	switch {
	case err == nil && n > 0:
		return int(n)
	case templatedNumber(limit.At, text):
		limit.Templated = true
	default:
		limit.Templated = limit.Templated || !isLiteral(text)
		c.refuseText(limit.At, text, notANumber())
	}
	return 0
}

func sayInvalidLineOff(directive string) string {
	return message.Sprintf(`nginx has no "%s off". A block inherits the limit unless it has a limit of its own.`, directive)
}
