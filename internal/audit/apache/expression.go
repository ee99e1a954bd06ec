package apache

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// An expression is any test of a request.
type expression func(*run) sim.Truth

// An expressionParser reads the common part of ap_expr.
type expressionParser struct {
	*compiler
	at      source.Line
	rest    string
	isStuck bool
}

// readExpression returns an unknown for a text that it cannot read.
func (c *compiler) readExpression(at source.Line, text string) expression {
	p := &expressionParser{compiler: c, at: at, rest: text}
	if e := p.anyOf(); !p.isStuck && strings.TrimSpace(p.rest) == "" {
		return e
	}
	return func(*run) sim.Truth { return sim.UnknownTruth(text) }
}

var (
	orSign     = regexp.MustCompile(`^(?:\|\||or\b)`)
	andSign    = regexp.MustCompile(`^(?:&&|and\b)`)
	notSign    = regexp.MustCompile(`^(?:!|not\b)`)
	opening    = regexp.MustCompile(`^\(`)
	closing    = regexp.MustCompile(`^\)`)
	constant   = regexp.MustCompile(`^(?:true|false)\b`)
	unarySign  = regexp.MustCompile(`^-[Rnzfde]\b`)
	binarySign = regexp.MustCompile(`^(?:[=!][=~]|=|-?(?:eq|ne|lt|le|gt|ge|in)\b|-(?:ipmatch|strc?match)\b)`)
	regexWord  = regexp.MustCompile(`^(?:m?/((?:\\.|[^/\\])*)/|m#([^#]*)#|m\|([^|]*)\||m!([^!]*)!)(i?)`)
	plainWord  = regexp.MustCompile(`^(?:'([^']*)'|"([^"]*)"|(\d+|%\{[^{}]*\})|(\w+)\( *['"]([\w-]+)['"] *\))`)
	listSign   = regexp.MustCompile(`^[{,]`)
	listEnd    = regexp.MustCompile(`^\}`)
)

// take returns the groups of a token, or nil if another comes next.
func (p *expressionParser) take(token *regexp.Regexp) []string {
	p.rest = strings.TrimSpace(p.rest)
	groups := token.FindStringSubmatch(p.rest)
	if groups == nil || p.isStuck {
		return nil
	}
	p.rest = p.rest[len(groups[0]):]
	return groups
}

func (p *expressionParser) expect(token *regexp.Regexp) []string {
	groups := p.take(token)
	if groups == nil {
		p.isStuck = true
		return make([]string, token.NumSubexp()+1)
	}
	return groups
}

func (p *expressionParser) anyOf() expression {
	return p.sequence(orSign, sim.Truth.Or, func() expression { return p.sequence(andSign, sim.Truth.And, p.term) })
}

func (p *expressionParser) sequence(sign *regexp.Regexp, join func(a, b sim.Truth) sim.Truth, next func() expression) expression {
	terms := []expression{next()}
	for p.take(sign) != nil {
		terms = append(terms, next())
	}
	return func(r *run) sim.Truth {
		result := terms[0](r)
		for _, term := range terms[1:] {
			result = join(result, term(r))
		}
		return result
	}
}

func (p *expressionParser) nested(read func() expression) (e expression) {
	err := p.Nest(p.at, func() error {
		e = read()
		return nil
	})
	p.isStuck = p.isStuck || err != nil
	return e
}

func (p *expressionParser) term() expression {
	if p.take(notSign) != nil {
		e := p.nested(p.term)
		return func(r *run) sim.Truth { return e(r).Not() }
	}
	if p.take(opening) != nil {
		e := p.nested(p.anyOf)
		p.expect(closing)
		return e
	}
	if word := p.take(constant); word != nil {
		return func(*run) sim.Truth { return sim.Truth{Holds: word[0] == "true"} }
	}
	sign := p.take(unarySign)
	switch {
	case sign == nil:
		return p.comparison(p.word(), strings.TrimPrefix(p.expect(binarySign)[0], "-"))
	case sign[0] == "-R":
		return p.comparison("%{REMOTE_ADDR}", "ipmatch")
	}
	subject := parseTemplate(p.word())
	return func(r *run) sim.Truth {
		v := r.expand(subject, match{}, match{})
		if sign[0] == "-n" || sign[0] == "-z" {
			return v.Gives((v.Text == "") == (sign[0] == "-z"))
		}
		return r.testFile(p.at, v, sign[0])
	}
}

// word returns a word in the form of a template.
func (p *expressionParser) word() string {
	groups := p.expect(plainWord)
	p.isStuck = p.isStuck || backReference.MatchString(groups[0])
	if groups[4] != "" {
		return "%{" + groups[4] + ":" + groups[5] + "}"
	}
	return groups[1] + groups[2] + groups[3]
}

func (p *expressionParser) comparison(left, sign string) expression {
	name := nameIn(left)
	var test func(r *run, v sim.Value) sim.Truth
	switch sign {
	case "=~", "!~":
		groups := p.expect(regexWord)
		regex := pattern.New(strings.Join(groups[1:5], ""), groups[5] == "i")
		p.tell(p.at, name, regex.Text, regex, true)
		test = func(_ *run, v sim.Value) sim.Truth {
			_, found := regex.Match(v)
			return found
		}
	case "ipmatch":
		networks, isValid := parseNetworks([]string{p.word()})
		p.isStuck = p.isStuck || !isValid
		p.AddAddressRule(sim.ListRule(p.at, networks, strings.Fields(headerIn(name))...))
		test = func(_ *run, v sim.Value) sim.Truth { return sim.IsIn(v, networks) }
	case "in":
		var texts []string
		for p.take(listSign) != nil {
			texts = append(texts, p.word())
			p.tell(p.at, name, texts[len(texts)-1], nil, true)
		}
		p.expect(listEnd)
		test = func(_ *run, v sim.Value) sim.Truth { return v.Gives(slices.Contains(texts, v.Text)) }
	default:
		written := p.word()
		right := parseTemplate(written)
		p.tell(p.at, name, strings.ReplaceAll(written, "*", ""), nil, true)
		test = func(r *run, v sim.Value) sim.Truth {
			other := r.expand(right, match{}, match{})
			return v.Plus(other).Gives(compare(v.Text, sign, other.Text))
		}
	}
	subject := parseTemplate(left)
	return func(r *run) sim.Truth {
		holds := test(r, r.expand(subject, match{}, match{}))
		if sign == "!~" {
			return holds.Not()
		}
		return holds
	}
}

// compare takes the operators of both ap_expr and RewriteCond. Those in letters are for numbers.
func compare(left, sign, right string) bool {
	a, _ := strconv.Atoi(left) // Apache takes 0 too
	b, _ := strconv.Atoi(right)
	if sign == "strcmatch" {
		left, right = strings.ToLower(left), strings.ToLower(right)
	}
	if strings.HasSuffix(sign, "match") { // here a star takes a slash too
		matches, _ := path.Match(strings.ReplaceAll(right, "/", "\x00"), strings.ReplaceAll(left, "/", "\x00"))
		return matches
	}
	return map[string]bool{
		"=": left == right, "==": left == right, "!=": left != right,
		"eq": a == b, "ne": a != b, "lt": a < b, "le": a <= b, "gt": a > b, "ge": a >= b,
	}[sign]
}
