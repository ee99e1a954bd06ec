package model

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A HeaderRule is an add_header, an expires, or one header of a
// more_set_headers or more_clear_headers.
type HeaderRule struct {
	At     *conf.Directive
	Name   string
	Word   conf.Word // holds the value, and for more_set_headers the name too
	Value  string
	Always bool // it is not confined to successes and redirects

	value    *complexValue
	statuses []string
	types    []string
}

func (c *compiler) responseDirective(s *Scope, d *conf.Directive, name string) bool {
	switch {
	case name == "error_page":
		s.ErrorPages.add(s, c.errorPage(d))
	case name == "recursive_error_pages":
		s.recursiveError = isOn(d)
	case name == "add_header" && len(d.Args) > 1:
		s.Headers.add(s, &HeaderRule{
			At: d, Name: d.Arg(0), Word: d.Args[1], Value: d.Arg(1), Always: d.Arg(2) == "always", value: c.complexValue(d.Arg(1)),
		})
	case name == "add_header_inherit":
		s.headerInherit = strings.ToLower(d.Arg(0))
	case name == "expires":
		s.expires = &HeaderRule{At: d, value: c.complexValue(d.Arg(len(d.Args) - 1))}
	case name == "more_set_headers", name == "more_clear_headers":
		s.SetHeaders = append(slices.Clip(s.SetHeaders), c.setHeaders(d)...)
	default:
		return false
	}
	return true
}

func (c *compiler) setHeaders(d *conf.Directive) (rules []*HeaderRule) {
	var statuses, types []string
	for i := 0; i < len(d.Args); i++ {
		switch word := d.Args[i]; word.Text {
		case "-s":
			i++
			statuses = append(statuses, strings.Fields(d.Arg(i))...)
		case "-t":
			i++
			types = append(types, strings.Fields(d.Arg(i))...)
		case "-a":
		default:
			name, text, _ := strings.Cut(word.Text, ":")
			text = strings.TrimLeft(text, " \t")
			if d.Name() == "more_clear_headers" {
				text = ""
			}
			rules = append(rules, &HeaderRule{At: d, Name: name, Word: word, Value: text, Always: true, value: c.complexValue(text)})
		}
	}
	for _, rule := range rules {
		rule.statuses = statuses
		rule.types = types
	}
	return rules
}

// HeaderInheritance returns the add_header_inherit that is in force, or "".
func (s *Scope) HeaderInheritance() string { return s.headerInherit }

// inheritHeaders applies add_header_inherit, which nginx has since 1.29.3.
func (s *Scope) inheritHeaders() {
	switch own := s.Headers.Owner == s; {
	case s.Parent == nil:
	case s.headerInherit == "off" && !own:
		s.Headers = List[*HeaderRule]{Owner: s}
	case s.headerInherit == "merge" && own:
		s.Headers.Items = append(s.Headers.Items, s.Parent.Headers.Items...)
	}
}

// A headerStage is the header filters of the scope in which a request ended.
// It writes straight into the answer's Headers, since a later rule may read an earlier one as $sent_http_NAME.
type headerStage struct {
	*inquiry
	vars   *evaluator
	scope  *Scope
	answer *Answer
}

func (h headerStage) apply() {
	status := h.answer.Status
	isSuccess := status == 200 || status == 201 || status == 204 || status == 206 || status == 304 || isRedirect(status)
	// expires reuses the first Cache-Control, even one that headers-more has switched off.
	// Clearing an absent one makes an empty one, which a second clearing switches off.
	hasCacheControl, cacheControlOff := h.answer.Header("Cache-Control") != "", false
	for _, rule := range h.scope.SetHeaders {
		if h.selects(rule) {
			v := h.vars.eval(rule.value, rule.At)
			if strings.EqualFold(rule.Name, "Cache-Control") {
				hasCacheControl, cacheControlOff = true, hasCacheControl && v.text == ""
			}
			h.dropHeader(rule.Name)
			h.addHeader(rule, rule.Name, v)
		}
	}
	if h.scope.expires != nil && isSuccess && !cacheControlOff {
		h.addExpires(h.scope.expires)
	}
	for _, rule := range h.scope.Headers.Items {
		if rule.Always || isSuccess {
			h.addHeader(rule, rule.Name, h.vars.eval(rule.value, rule.At))
		} else if strings.EqualFold(rule.Name, "Retry-After") || strings.EqualFold(rule.Name, "Cache-Control") {
			h.note(rule.At, func() string {
				return message.Sprintf(`%s is not sent with the status %v, because this add_header has no "always".`,
					rule.Name, message.Code(status))
			})
		}
	}
}

func (h headerStage) selects(rule *HeaderRule) bool {
	switch {
	case len(rule.statuses) > 0 && !slices.Contains(rule.statuses, strconv.Itoa(h.answer.Status)):
		return false
	case len(rule.types) == 0:
		return true
	case h.answer.Source == sim.BuiltInPage:
		return slices.Contains(rule.types, "text/html")
	}
	return h.world.Assume(sim.Assumption{
		Claim: sim.Claim{Kind: sim.ContentTypeIs, Subject: strings.Join(rule.types, " ")},
		Doubt: h.session.problem(rule.At, contentType, ""),
	})
}

func (h headerStage) dropHeader(pattern string) {
	h.answer.Headers = slices.DeleteFunc(h.answer.Headers, func(header SentHeader) bool {
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(header.Name))
		return matches
	})
}

func (h headerStage) addHeader(rule *HeaderRule, name string, v value) {
	if v.text == "" && v.doubt == nil {
		return
	}
	h.answer.Headers = append(h.answer.Headers, SentHeader{Name: name, Value: v.text, From: rule, Doubt: v.doubt})
	h.note(rule.At, func() string {
		return message.Sprintf("%s adds the header %s: %s.", rule.At.Name(), name, h.request.show(v))
	})
}

func (h headerStage) addExpires(rule *HeaderRule) {
	v := h.vars.eval(rule.value, rule.At)
	seconds, valid := parseSeconds(strings.TrimLeft(v.text, "+-"))
	switch {
	case v.doubt != nil:
	case v.text == "max":
		v.text = "max-age=315360000"
	case v.text == "epoch", valid && seconds > 0 && v.text[0] == '-':
		v.text = "no-cache"
	case strings.HasPrefix(v.text, "@"):
		v.doubt = h.session.problem(rule.At, timeOfDay, "")
	case valid:
		v.text = "max-age=" + strconv.Itoa(seconds)
	default:
		return
	}
	h.dropHeader("Cache-Control")
	h.addHeader(rule, "Cache-Control", v)
}

const day = int(24 * time.Hour / time.Second)

var secondsPer = map[byte]int{'s': 1, 'm': 60, 'h': 3600, 'd': day, 'w': 7 * day, 'M': 30 * day, 'y': 365 * day}

// parseSeconds reads one of nginx's times, such as "1h30m".
func parseSeconds(text string) (seconds int, ok bool) {
	for text = strings.ReplaceAll(text, " ", ""); text != ""; ok = true {
		unit := strings.TrimLeft(text, "0123456789")
		n, err := strconv.Atoi(text[:len(text)-len(unit)])
		if unit == "" {
			unit = "s"
		}
		if err != nil || secondsPer[unit[0]] == 0 {
			return 0, false
		}
		seconds += n * secondsPer[unit[0]]
		text = unit[1:]
	}
	return seconds, ok
}
