package model

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

const (
	// impliedHeaders counts Host and User-Agent, which a Request holds apart.
	impliedHeaders = 2
	// usualHeaders is more than a crawler sends, with what a CDN adds.
	usualHeaders = 32
)

// uniqueHeaders are those that nginx refuses to get twice.
var uniqueHeaders = []string{
	"authorization", "content_length", "content_range", "expect", "if_match", "if_modified_since", "if_none_match", "if_range",
	"if_unmodified_since", "transfer_encoding",
}

func (c *compiler) maxHeaders(s *Scope, d *conf.Directive) {
	s.maxHeaders = d
	if n, err := strconv.Atoi(d.Arg(0)); err == nil && n < usualHeaders {
		s.Gaps = append(s.Gaps, Gap{sim.Problem{At: d,
			Reason: message.Sprintf("This max_headers is so low that a crawler's request may have " +
				"more headers, and get the status 400.")}, HiddenCode})
	}
}

// isValidHost reports whether nginx accepts the value of a Host header.
func isValidHost(host string) bool {
	isIllegal := func(c rune) bool { return c <= ' ' || c == 0x7f || c == '/' }
	return bareHost(host) != "" && !strings.Contains(host, "..") && !strings.ContainsFunc(host, isIllegal)
}

// acceptsHeaders reports whether nginx takes the request's headers. If not, it answers 400.
func (q *inquiry) acceptsHeaders() bool {
	for _, name := range uniqueHeaders {
		if len(headerValues(q.request.Headers, name)) > 1 {
			q.note(q.request.server.Block, func() string {
				return message.Sprintf("The request repeats the header %s, which nginx accepts only once.", strings.ReplaceAll(name, "_",
					"-"))
			})
			return false
		}
	}
	if at := q.request.server.maxHeaders; at != nil {
		if most, err := strconv.Atoi(at.Arg(0)); err == nil && impliedHeaders+len(q.request.Headers) > most {
			q.note(at, message.New("The request has more headers than max_headers allows."))
			return false
		}
	}
	return true
}

// listSeparators are for the headers whose lines every version of nginx joins.
var listSeparators = map[string]string{"x_forwarded_for": ", ", "cookie": "; "}

// header returns a request header by its variable's name.
func (in *incoming) header(name string) string {
	values := headerValues(in.Headers, name)
	if len(values) == 0 {
		return ""
	}
	if separator, isList := listSeparators[strings.ToLower(name)]; isList {
		return strings.Join(values, separator)
	}
	return values[0]
}

func headerValues(headers []sim.Header, name string) (values []string) {
	for _, h := range headers {
		if len(h.Name) == len(name) && strings.EqualFold(strings.ReplaceAll(h.Name, "-", "_"), name) {
			values = append(values, h.Value)
		}
	}
	return values
}

func requestHeader(e *evaluator, v *variable, at *conf.Directive) value {
	e.readCookies = e.readCookies || v.name == "http_cookie"
	name := v.name[len("http_"):]
	result := value{text: e.request.header(name), from: sim.FromHeader}
	if result.text == "" && e.request.Country != "" {
		// A config that reads such a header stands behind a CDN that adds it.
		if field, isCountry := countryFieldOf(name); isCountry {
			result.text = e.country(field)
		}
	}
	if listSeparators[name] == "" && len(headerValues(e.request.Headers, name)) > 1 {
		result.doubt = e.session.problem(at, repeatedHeader, v.written)
	}
	return result
}

// user returns the name in the request's Basic credentials, or "".
func (in *incoming) user() string {
	scheme, encoded, _ := strings.Cut(in.header("authorization"), " ")
	decoded, err := base64.RawStdEncoding.DecodeString(strings.Trim(encoded, " ="))
	if !strings.EqualFold(scheme, "basic") || err != nil {
		return ""
	}
	return string(decoded[:max(slices.Index(decoded, ':'), 0)])
}
