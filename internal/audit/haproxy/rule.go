package haproxy

import (
	"bufio"
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A stage is one list of rules. They run in this order, whatever the order of their lines.
type stage int

const (
	choosing stage = iota // of the backend, which comes after redirecting
	onConnection
	onSession
	onContent
	onRequest
	redirecting
	onResponse
	afterResponse
)

var stages = map[string]stage{
	"tcp-request connection": onConnection, "tcp-request session": onSession, "tcp-request content": onContent, "http-request": onRequest,
	"redirect": redirecting, "use_backend": choosing, "http-response": onResponse, "http-after-response": afterResponse,
}

// A rule is an action with its condition.
type rule struct {
	at        source.Line
	proxy     *proxy
	stage     stage
	head      words  // all that stands before the condition
	action    string // without its parentheses
	subject   string // what is in them, or the name of a header
	args      words
	sample    *sample
	format    format
	regex     *pattern.Regex
	body      string
	condition *condition // nil for always
}

var (
	// inertAction matches those that cannot change who is refused. A variable that one of them sets is unknown.
	inertAction = regexp.MustCompile(`^(?:capture|cache-\w+|disable-l7-retry|do-(?:resolve|log)|early-hint|expect-\S+|normalize-uri|` +
		`sc-\S+|send-spoe-group|strict-mode|wait-for-\w+|switch-mode|` +
		`set-(?:log-level|nice|(?:[fb]c-)?(?:mark|tos)|priority-\w+|timeout|dst|dst-port|src-port|bandwidth-limit|retries))$`)
	trackAction = regexp.MustCompile(`^track-sc(\d+)$`)
)

func (p *parser) readRule(line words) (err error) {
	if line.at(1) == "inspect-delay" {
		return nil
	}
	keyword, rest := line.at(0), line.from(1)
	if keyword == "tcp-request" {
		keyword += " " + line.at(1)
		rest = line.from(2)
	}
	stage, isKnown := stages[keyword]
	if !isKnown {
		p.proxy.unread = append(p.proxy.unread, sim.NotModelled(p.at, keyword))
		return nil
	}
	if stage == choosing || stage == redirecting {
		rest = line
	}
	r := &rule{at: p.at, proxy: p.proxy, stage: stage, head: line, args: rest.from(1)}
	r.action, r.subject, _ = strings.Cut(strings.TrimSuffix(rest.at(0), ")"), "(")
	if inertAction.MatchString(r.action) {
		return nil
	}
	if i := r.args.index("if", "unless"); i >= 0 {
		if r.condition, err = p.readCondition(r.args[i:]); err != nil {
			return err
		}
		r.head = line[:len(line)-len(r.args)+i]
		r.args = r.args[:i]
	}
	p.readOperands(r)
	p.proxy.rules = append(p.proxy.rules, r)
	p.rules[p.at] = r
	return nil
}

func (p *parser) readOperands(r *rule) {
	if slot := trackAction.FindStringSubmatch(r.action); slot != nil {
		r.action = "track-sc"
		r.subject = slot[1]
	}
	switch r.action {
	case "track-sc":
		r.sample = p.readKey(r.args.at(0))
		p.trackedBy[r.table()] = cmp.Or(p.trackedBy[r.table()], r)
	case "set-src":
		r.sample = p.readKey(r.args.at(0))
	case "set-var", "set-var-fmt":
		r.subject, _, _ = strings.Cut(r.subject, ",")
		p.setters[r.subject] = append(p.setters[r.subject], r)
		r.format = p.readFormat(r.args.at(0))
		if r.action == "set-var" {
			r.format = format{{sample: p.readKey(r.args.at(0))}}
		}
		if len(r.format) == 1 {
			r.sample = r.format[0].sample
		}
	case "set-header", "add-header", "del-header", "replace-header", "replace-value":
		r.subject = r.args.at(0)
		p.isChanged[strings.ToLower(r.subject)] = true
		r.format = p.readFormat(r.args.at(1))
	case "use_backend", "set-path":
		r.format = p.readFormat(r.args.at(0))
	case "replace-path":
		r.regex = pattern.New(r.args.at(0), false)
	case "return", "deny", "tarpit":
		r.body = r.args.after("string", "lf-string")
		if name := r.args.after("file", "lf-file"); name != "" {
			r.body = cmp.Or(p.open(name), &source.File{}).Text
		}
	case "redirect":
		r.format = p.readFormat(r.args.after("location", "prefix", "scheme"))
	}
}

// table returns the name of the table in which a rule tracks the request.
func (r *rule) table() string { return cmp.Or(r.args.after("table"), r.proxy.name) }

// status returns the one that the rule names, or else the usual one.
func (r *rule) status(usual int) int {
	status, _ := strconv.Atoi(r.args.after("status", "deny_status", "code")) // it may name none
	return cmp.Or(status, usual)
}

// An errorPage is a whole response in a file, which may have another status than the one that it stands for.
type errorPage struct {
	at       source.Line
	code     string
	response *http.Response // nil for HAProxy's own
	unread   []sim.Problem
}

func (p *parser) readErrorPage(code, name string) errorPage {
	page := errorPage{at: p.at, code: code}
	if f := p.open(name); f != nil {
		page.response, _ = http.ReadResponse(bufio.NewReader(strings.NewReader(f.Text+"\n\n")), nil) //nolint:bodyclose // it is a text
	}
	if page.response == nil && !slices.Contains(strings.FieldsFunc(path.Base(name), isNoDigit), code) {
		page.unread = []sim.Problem{sim.NotSeen(p.at, name)}
	}
	return page
}

func (p *parser) readErrorReply(line words) errorPage {
	code := line.after("status")
	if name := line.after("errorfile"); name != "" {
		return p.readErrorPage(code, name)
	}
	status, _ := strconv.Atoi(code) // no refusal has the status 0
	response := &http.Response{StatusCode: status, Header: http.Header{}}
	for i := range line {
		if line.at(i) == "hdr" {
			response.Header.Set(line.at(i+1), line.at(i+2))
		}
	}
	return errorPage{at: p.at, code: code, response: response}
}

func isNoDigit(r rune) bool { return r < '0' || r > '9' }
