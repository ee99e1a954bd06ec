package apache

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A ruleSet has the lines of mod_rewrite in one section. Its rules take the place of those that the section would inherit.
type ruleSet struct {
	engine    *directive
	base      string
	inherit   string // the value of RewriteOptions
	rules     []*rule
	shortlist sim.Shortlist[*rule]
	jumps     bool // some rule skips others, so none can be left out
	pending   []*condition
}

type rule struct {
	*directive
	test
	groups       []*orGroup // all must hold
	substitution template   // nil for "-"
	flags        flags
	status       int
}

// An orGroup is some conditions that are joined by [OR].
type orGroup struct {
	conditions []*condition
	shortlist  sim.Shortlist[*condition]
}

// isOpen reports whether [OR] is on the last condition too. Apache then goes on to the rule, whatever the conditions say.
func (g *orGroup) isOpen() bool { return g.conditions[len(g.conditions)-1].flags.has("OR") }

type condition struct {
	*directive
	test
	subject    template
	expression expression
	flags      flags
}

type test struct {
	isNot  bool
	wanted string
	regex  *pattern.Regex
}

// flags are in upper case, and by their short names.
type flags [][2]string

var longFlags = map[string]string{
	"NOCASE": "NC", "ORNEXT": "OR", "FORBIDDEN": "F", "GONE": "G", "LAST": "L", "REDIRECT": "R", "PROXY": "P", "PASSTHROUGH": "PT",
	"CHAIN": "C", "SKIP": "S", "ENV": "E", "NEXT": "N", "NOSUBREQ": "NS", "QSAPPEND": "QSA", "QSDISCARD": "QSD",
}

func parseFlags(text string) (all flags) {
	for flag := range strings.SplitSeq(strings.Trim(text, "[]"), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(flag), "=")
		name = strings.ToUpper(name)
		all = append(all, [2]string{cmp.Or(longFlags[name], name), value})
	}
	return all
}

func (f flags) has(names ...string) bool {
	return slices.ContainsFunc(f, func(flag [2]string) bool { return slices.Contains(names, flag[0]) })
}

func (f flags) value(name string) (value string) {
	for _, flag := range f {
		if flag[0] == name {
			value = flag[1]
		}
	}
	return value
}

var (
	// mod_rewrite splits its own lines. It keeps each backslash, and takes a space after one for a part of the word.
	rewriteWord = regexp.MustCompile(`"([^"]*)"?|'([^']*)'?|((?:\\\s|\S)+)`)
	comparison  = regexp.MustCompile(`^(?:(=)|-(eq|ne|lt|le|gt|ge))(.+)$`)
	otherTest   = regexp.MustCompile(`^(?:-[fdsxlLhFU]$|[<>].)`)
	absoluteURL = regexp.MustCompile(`^[a-zA-Z][\w+]*:(?://|/.*\|)`)
)

func (c *compiler) readRewrite(s *section, d *directive) bool {
	if !slices.Contains([]string{"rewriteengine", "rewritebase", "rewriteoptions", "rewritecond", "rewriterule"}, d.name) {
		return false
	}
	s.rewrite = cmp.Or(s.rewrite, &ruleSet{})
	d.args = nil
	for _, parts := range rewriteWord.FindAllStringSubmatch(d.text, -1) {
		d.args = append(d.args, parts[1]+parts[2]+parts[3])
	}
	switch set, option := s.rewrite, strings.ToLower(d.arg(0)); {
	case d.name == "rewriteengine":
		set.engine = d
	case d.name == "rewritebase":
		set.base = strings.TrimSuffix(d.arg(0), "/") + "/"
	case d.name == "rewritecond":
		set.pending = append(set.pending, c.readCondition(d))
	case d.name == "rewriterule":
		c.readRule(s, d)
	case option == "inherit", option == "inheritbefore":
		set.inherit = option
	case strings.Contains(strings.ToLower(d.text), "inherit"):
		s.skip(d)
	}
	return true
}

func newTest(text string, f flags) (t test) {
	t.wanted, t.isNot = strings.CutPrefix(text, "!")
	t.regex = pattern.New(t.wanted, f.has("NC"))
	return t
}

func (c *compiler) readCondition(d *directive) *condition {
	cond := &condition{directive: d, subject: parseTemplate(d.arg(0)), flags: parseFlags(d.arg(2))}
	cond.test = newTest(d.arg(1), cond.flags)
	if strings.EqualFold(d.arg(0), "expr") {
		cond.expression = c.readExpression(d.at, cond.wanted)
	}
	if cond.expression != nil || comparison.MatchString(cond.wanted) || otherTest.MatchString(cond.wanted) {
		cond.regex = nil
	}
	return cond
}

func (c *compiler) readRule(s *section, d *directive) {
	set := s.rewrite
	r := &rule{directive: d, flags: parseFlags(d.arg(2))}
	r.test = newTest(d.arg(0), r.flags)
	if d.arg(1) != "-" {
		r.substitution = parseTemplate(d.arg(1))
	}
	switch {
	case r.flags.has("F"):
		r.status = http.StatusForbidden
	case r.flags.has("G"):
		r.status = http.StatusGone
	case r.flags.has("R"):
		r.status = cmp.Or(parseStatus(r.flags.value("R")), http.StatusFound)
	}
	testsClient := false
	for i, cond := range set.pending {
		if i == 0 || !set.pending[i-1].flags.has("OR") {
			r.groups = append(r.groups, &orGroup{})
		}
		g := r.groups[len(r.groups)-1]
		g.conditions = append(g.conditions, cond)
		testsClient = testsClient || headerIn(nameIn(cond.arg(0))) != "" || strings.Contains(cond.arg(0), "REMOTE_")
	}
	// A path that is closed to everyone is no concern of a crawler.
	mayRefuse := testsClient && r.status >= http.StatusBadRequest
	for _, cond := range set.pending {
		c.tell(cond.at, nameIn(cond.arg(0)), strings.TrimPrefix(cond.wanted, "="), cond.regex, mayRefuse)
	}
	if target, err := url.Parse(strings.SplitN(d.arg(1), "$", 2)[0]); err == nil && r.status/100 == 3 && keepsPath(d.arg(1)) {
		c.guessHosts(target.Hostname())
	}
	if mayRefuse {
		c.TellPaths(pattern.Examples(r.wanted)...)
	}
	for _, flag := range r.flags {
		if name, _, _ := strings.Cut(flag[1], ":"); flag[0] == "E" {
			c.isSetByRule[strings.ToLower(name)] = true
		}
	}
	if r.flags.has("N") {
		s.skip(d)
	}
	set.jumps = set.jumps || r.flags.has("S", "C")
	set.rules = append(set.rules, r)
	set.pending = nil
}

func nameIn(text string) string { return strings.TrimSuffix(strings.TrimPrefix(text, "%{"), "}") }

// keepsPath reports whether a redirect moves a whole site, so that its target may be a name of the same one.
func keepsPath(target string) bool {
	return strings.Contains(target, "$1") || strings.Contains(target, "REQUEST_URI")
}

func (set *ruleSet) isOn() bool {
	return set != nil && set.engine != nil && strings.EqualFold(set.engine.arg(0), "on")
}

// rulesOf returns the rules that run for some sections, which are in the order of their merging.
func (r *run) rulesOf(sections []*section, isOn bool) (rules []*rule, last *section) {
	for _, s := range sections {
		set := s.rewrite
		if set == nil {
			continue
		}
		last = s
		if set.engine != nil {
			isOn = set.isOn()
		}
		own := set.rules
		if !set.jumps {
			own = set.shortlist.For(&r.Run, own, func(rule *rule) sim.Truth { return r.weighConditions(rule, match{}, &match{}) })
		}
		switch set.inherit {
		case "inherit":
			rules = slices.Concat(own, rules)
		case "inheritbefore":
			rules = slices.Concat(rules, own)
		default:
			rules = own
		}
	}
	if !isOn {
		return nil, nil
	}
	return rules, last
}

// A rewriting is what the rules of one set have made of a request.
type rewriting struct {
	subject sim.Value // a path, a path within the folder, or a URL
	folder  string    // with its last slash; empty outside a directory
	base    string    // the path of that folder
	last    *rule     // that changed the subject; nil if none did
	status  int       // of a redirect
}

// rewrite runs some rules, and reports whether one of them has answered.
func (r *run) rewrite(rules []*rule, w *rewriting) (isAnswered bool) {
	for i := 0; i < len(rules); i++ {
		rule, matched, last := rules[i], match{Value: w.subject}, match{}
		if r.isSubrequest && rule.flags.has("R", "NS") {
			continue
		}
		var holds sim.Truth
		if matched.groups, holds = rule.regex.Match(w.subject); rule.isNot {
			holds = holds.Not()
		}
		if !holds.Is(false) {
			holds = holds.And(r.weighConditions(rule, matched, &last))
		}
		if !r.applies(rule, holds) {
			for i < len(rules) && rules[i].flags.has("C") {
				i++
			}
			continue
		}
		for _, flag := range rule.flags {
			if name, value, _ := strings.Cut(flag[1], ":"); flag[0] == "E" {
				r.assign(rule.directive, name, r.expand(parseTemplate(value), matched, last), holds)
			}
		}
		if rule.status != 0 && rule.status/100 != 3 {
			r.Why = explain(rule)
			r.cause.rule = rule
			r.End(rule.at, rule.status, sim.ByRule)
			return true
		}
		if rule.substitution != nil {
			r.substitute(rule, r.expand(rule.substitution, matched, last), w)
		}
		if len(w.subject.Text)+len(r.query) > maxValue {
			r.End(rule.at, http.StatusInternalServerError, sim.ByRewrite)
			return true
		}
		r.hasEnded = r.hasEnded || rule.flags.has("END")
		if rule.flags.has("L", "END", "P", "PT") {
			break
		}
		skipped, _ := strconv.Atoi(rule.flags.value("S")) // most rules have none
		i += max(min(skipped, len(rules)), 0)
	}
	switch {
	case w.last == nil || !absoluteURL.MatchString(w.subject.Text):
		return false
	case w.last.flags.has("P"):
		r.backend = w.subject.Text
		return false
	}
	r.cause.rule = w.last
	r.Redirect(w.last.at, cmp.Or(w.status, http.StatusFound), w.subject.With(strings.TrimSuffix(w.subject.Text+"?"+r.query, "?")))
	return true
}

func (r *run) applies(rule *rule, holds sim.Truth) bool {
	switch {
	case rule.status != 0, rule.substitution != nil:
		return r.Stops(rule.at, holds)
	case rule.flags.has("L", "END", "S", "C"):
		return r.Passes(rule.at, holds)
	}
	return !holds.Is(false) // it can only set a variable, which is then unknown too
}

func (r *run) substitute(rule *rule, result sim.Value, w *rewriting) {
	path, query, hasQuery := strings.Cut(result.Text, "?")
	switch {
	case hasQuery && rule.flags.has("QSA"):
		r.query = strings.Trim(query+"&"+r.query, "&")
	case hasQuery, rule.flags.has("QSD"):
		r.query = query
	}
	if w.folder == "" && !strings.HasPrefix(path, "/") && !absoluteURL.MatchString(path) {
		path = "/" + path
	}
	if rule.flags.has("R") && !absoluteURL.MatchString(path) {
		if !strings.HasPrefix(path, "/") {
			path = w.base + path
		}
		path = r.variable("REQUEST_SCHEME").Text + "://" + r.Request.Host + path
	}
	w.subject = result.With(path)
	w.last = rule
	w.status = rule.status
	if r.file = path; !strings.HasPrefix(path, "/") {
		r.file = w.folder + path
	}
}

func (r *run) weighConditions(rule *rule, matched match, last *match) sim.Truth {
	weigh := func(cond *condition) sim.Truth { return r.weighCondition(cond, matched, last) }
	all := sim.True
	for _, g := range rule.groups {
		anyOne := sim.False
		for _, cond := range g.shortlist.For(&r.Run, g.conditions, weigh) {
			if anyOne = anyOne.Or(weigh(cond)); anyOne.Is(true) {
				break
			}
		}
		if g.isOpen() {
			anyOne = sim.Truth{Holds: true, Tests: anyOne.Tests}
		}
		if all = all.And(anyOne); all.Is(false) {
			break
		}
	}
	return all
}

func (r *run) weighCondition(cond *condition, matched match, last *match) (holds sim.Truth) {
	subject := r.expand(cond.subject, matched, *last)
	switch {
	case cond.regex != nil:
		var groups []string
		if groups, holds = cond.regex.Match(subject); groups != nil && !cond.isNot && !r.KnowsOnlyAgent {
			*last = match{subject, groups}
		}
	case cond.expression != nil:
		holds = cond.expression(r)
	case otherTest.MatchString(cond.wanted):
		holds = r.testFile(cond.at, subject, cond.wanted)
	default:
		parts := comparison.FindStringSubmatch(cond.wanted)
		left, right := subject.Text, strings.TrimSuffix(parts[3], `""`)
		if cond.flags.has("NC") {
			left, right = strings.ToLower(left), strings.ToLower(right)
		}
		holds = subject.Gives(compare(left, parts[1]+parts[2], right))
	}
	if cond.isNot {
		return holds.Not()
	}
	return holds
}

// emptyBranch matches the bar beside which a regex has nothing.
var emptyBranch = regexp.MustCompile(`\|(\||\)$|$)|(^|^\()\|`)

// trap returns a condition that makes a rule apply to everyone, and what that line should be. It returns nil if there is none.
func (rule *rule) trap() (cond *condition, mended string) {
	readsAgent := func(c *condition) bool { return strings.Contains(strings.ToLower(c.arg(0)), "agent") }
	for _, g := range rule.groups {
		switch own, line := g.trap(); {
		case own == nil && slices.ContainsFunc(g.conditions, readsAgent): // the rule still tells clients apart
			return nil, ""
		case cond == nil:
			cond, mended = own, line
		}
	}
	return cond, mended
}

// trap returns a condition that makes a group always hold.
func (g *orGroup) trap() (cond *condition, mended string) {
	if cond = g.conditions[len(g.conditions)-1]; g.isOpen() {
		return cond, strings.TrimSuffix(orFlag.ReplaceAllString(cond.line(), "$1$2"), " []")
	}
	for _, cond := range g.conditions {
		if cond.regex == nil || cond.isNot || !emptyBranch.MatchString(cond.wanted) {
			continue
		}
		if _, found := cond.regex.Match(sim.Value{Text: "\x00"}); found.Is(true) {
			return cond, strings.Replace(cond.line(), cond.wanted, emptyBranch.ReplaceAllString(cond.wanted, "$1$2"), 1)
		}
	}
	return nil, ""
}

func (cond *condition) line() string { return cond.written + " " + cond.text }

var orFlag = regexp.MustCompile(`(?i),(?:OR|ornext)(\]\s*)$|(\[)(?:OR|ornext)\b,?`)

func explain(rule *rule) message.Message {
	return func() string {
		switch cond, _ := rule.trap(); {
		case cond == nil:
			return ""
		case cond.flags.has("OR") && cond == rule.lastCondition():
			return message.Sprintf("The last condition, at %s, has [OR], so the rule applies to everyone.", cond.at.Place())
		default:
			return message.Sprintf("The regex at %s has an empty alternative, so it matches everyone.", cond.at.Place())
		}
	}
}

func (rule *rule) lastCondition() *condition {
	conditions := rule.groups[len(rule.groups)-1].conditions
	return conditions[len(conditions)-1]
}
