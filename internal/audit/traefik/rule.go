package traefik

import (
	"cmp"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

type test func(*run) sim.Truth

func unknownTest(name string) test { return func(*run) sim.Truth { return sim.UnknownTruth(name) } }

// A ruleReader reads the rule of one router. It takes the syntax of both version 2 and version 3.
type ruleReader struct {
	*model
	router *router
	rule   *node
}

var quotedOrVariable = regexp.MustCompile("`[^`]*`|\"[^\"]*\"|\\$\\{\\w+\\}")

// read uses Go's parser, as Traefik does.
func (p ruleReader) read() test {
	text := quotedOrVariable.ReplaceAllStringFunc(strings.ReplaceAll(p.rule.value, "\n", " "), func(part string) string {
		if part[0] != '$' {
			return part
		}
		p.AddProblem(sim.NotSeen(p.rule.at, part))
		return "Host(`" + part + "`)" // which it nearly always is
	})
	tree, err := goparser.ParseExpr(text)
	if err != nil {
		return unknownTest("rule")
	}
	return p.compile(tree)
}

func (p ruleReader) compile(e ast.Expr) test {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		inner := p.compile(e.X)
		return func(r *run) sim.Truth { return inner(r).Not() }
	case *ast.BinaryExpr:
		var terms []test
		var rest ast.Expr = e
		for link := e; link != nil && link.Op == e.Op; link, _ = rest.(*ast.BinaryExpr) { // a list of bots is one long chain
			terms = append(terms, p.compile(link.Y))
			rest = link.X
		}
		terms = append(terms, p.compile(rest))
		slices.Reverse(terms)
		if e.Op == token.LOR {
			return anyOf(terms)
		}
		return allOf(terms)
	case *ast.CallExpr:
		name, isName := e.Fun.(*ast.Ident)
		var args []string
		for _, arg := range e.Args {
			if literal, isLiteral := arg.(*ast.BasicLit); isLiteral {
				text, _ := strconv.Unquote(literal.Value) // a number matches nothing
				args = append(args, text)
			}
		}
		if isName && len(args) > 0 && len(args) == len(e.Args) {
			return p.call(name.Name, args)
		}
	}
	return unknownTest("rule")
}

func anyOf(terms []test) test {
	var shortlist sim.Shortlist[test]
	return func(r *run) sim.Truth {
		return shortlist.Any(&r.Run, terms, func(term test) sim.Truth { return term(r) })
	}
}

func allOf(terms []test) test {
	for i, term := range terms {
		terms[i] = func(r *run) sim.Truth { return term(r).Not() }
	}
	anyFails := anyOf(terms)
	return func(r *run) sim.Truth { return anyFails(r).Not() }
}

func (p ruleReader) call(written string, args []string) test {
	name := strings.NewReplacer("headers", "header", "hostheader", "host").Replace(strings.ToLower(written))
	p.router.isV2 = p.router.isV2 || strings.HasPrefix(written, "Headers")
	for _, unset := range p.rule.unset {
		if name != "host" && strings.Contains(strings.Join(args, " "), unset) {
			return unknownTest(unset)
		}
	}
	switch {
	case strings.HasPrefix(name, "header") && len(args) == 2:
		p.TellHeader(args[0], args[1])
		return matches(func(r *run) sim.Value { return r.Input(args[0]) }, regexFor(name, args[1], "$"))
	case strings.HasPrefix(name, "query") && len(args) <= 2:
		key, wanted, _ := strings.Cut(strings.Join(args, "="), "=")
		p.TellPaths("/?" + key + "=" + cmp.Or(wanted, "1"))
		return matches(func(r *run) sim.Value { return r.parameter(key) }, regexFor(name, wanted, "$"))
	}
	var terms []test
	for _, arg := range args {
		terms = append(terms, p.matcher(name, arg))
	}
	return anyOf(terms)
}

func (p ruleReader) matcher(name, arg string) test {
	switch name {
	case "host", "hostregexp":
		regex := regexFor(name, arg, "$")
		if name == "host" {
			regex = strings.Replace(regex, `\*`, `[^.]+`, 1)
			p.router.hosts = append(p.router.hosts, strings.ReplaceAll(arg, "*", "www"))
		} else {
			examples := pattern.Examples(regex)
			p.router.hostRegexes = append(p.router.hostRegexes, pattern.New(regex, true))
			p.router.hosts = append(p.router.hosts, examples...)
			p.router.isForAnyHost = p.router.isForAnyHost || !slices.ContainsFunc(examples, sim.IsPublicName)
		}
		return matches(func(r *run) sim.Value { return r.plain(endpoint.HostName(r.Request.Host)) }, "(?i)"+regex)
	case "path", "pathprefix", "pathregexp":
		regex := regexFor(name, arg, map[string]string{"path": "$"}[name])
		p.TellPaths(pattern.Examples(regex)...)
		return matches(func(r *run) sim.Value { return r.plain(r.URI) }, regex)
	case "method":
		return matches(func(r *run) sim.Value { return r.plain(r.Request.Method) }, "(?i)"+regexFor(name, arg, "$"))
	case "clientip":
		if networks, err := ranges.ParsePrefixes([]string{arg}); err == nil {
			p.AddAddressRule(sim.ListRule(p.rule.at, networks))
			return func(r *run) sim.Truth { return r.PeerIsIn(networks) }
		}
	}
	return unknownTest(name)
}

// placeholder matches the {name} and {name:regex} of version 2, and also a ${VARIABLE}.
var placeholder = regexp.MustCompile(`(\$?)\{[A-Za-z_][\w-]*(?::((?:[^{}]|\{[^{}]*\})*))?\}`)

// regexFor turns the argument of any matcher into a regex.
func regexFor(name, arg, end string) string {
	isTemplate := !strings.HasPrefix(name, "header") && placeholder.MatchString(arg)
	if strings.HasSuffix(name, "regexp") && !isTemplate {
		return arg
	}
	regex, done := "^", 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(arg, -1) {
		if isVariable := at[3] > at[2]; !isVariable && isTemplate {
			regex += regexp.QuoteMeta(arg[done:at[0]]) + "(?:" + cmp.Or(arg[max(at[4], 0):max(at[5], 0)], "[^/]+") + ")"
			done = at[1]
		}
	}
	return regex + regexp.QuoteMeta(arg[done:]) + end
}

func matches(subject func(*run) sim.Value, text string) test {
	regex := pattern.New(text, false)
	return func(r *run) sim.Truth {
		v := subject(r)
		if v.IsAbsent {
			return v.Gives(false)
		}
		_, found := regex.Match(v)
		return found
	}
}

// plain returns a part of the request that tells nothing of the client.
func (r *run) plain(text string) sim.Value {
	if r.KnowsOnlyAgent {
		return sim.UnknownValue(text + "?")
	}
	return sim.Value{Text: text}
}

func (r *run) parameter(key string) sim.Value {
	_, query, _ := strings.Cut(r.Request.Target, "?")
	values, _ := url.ParseQuery(query) // Traefik also goes by the part that it can read
	v := r.plain(values.Get(key))
	v.IsAbsent = !values.Has(key) && v.Unknown == ""
	return v
}
