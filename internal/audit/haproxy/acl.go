package haproxy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// An acl holds if any of its tests does.
type acl struct {
	tests     []*test
	shortlist sim.Shortlist[*test]
}

type test struct {
	at       source.Line
	sample   *sample
	patterns *patterns
}

// A condition holds if all terms of any branch do.
type condition struct {
	isUnless bool
	branches []branch
}

type branch struct {
	terms   []term
	written words
}

type term struct {
	acl   *acl
	isNot bool
}

var predefined = map[string]string{
	"TRUE": "always_true", "FALSE": "always_false", "HTTP": "always_true", "WAIT_END": "always_true", "REQ_CONTENT": "always_true",
	"LOCALHOST": "src 127.0.0.0/8 ::1", "HTTP_1.0": "req.ver 1.0", "HTTP_1.1": "req.ver 1.1", "HTTP_2.0": "req.ver 2.0",
	"HTTP_3.0": "req.ver 3.0", "HTTP_CONTENT": "always_false", "HTTP_URL_ABS": "always_false", "HTTP_URL_SLASH": "always_true",
	"HTTP_URL_STAR": "always_false", "METH_GET": "method GET HEAD",
}

// methodSuffix matches the keywords that are a fetch and a method in one, such as path_beg.
var methodSuffix = regexp.MustCompile(`^([\w.]+?)_(beg|end|sub|dir|dom|reg|len)\b`)

func (p *parser) readACL(name string, line words) error {
	t, err := p.readTest(line)
	if err != nil {
		return err
	}
	if p.proxy.acls[name] == nil {
		p.proxy.acls[name] = &acl{}
	}
	p.proxy.acls[name].tests = append(p.proxy.acls[name].tests, t)
	return nil
}

func (p *parser) readTest(line words) (*test, error) {
	if len(line) == 0 {
		return nil, p.at.Errorf("an ACL has nothing to test")
	}
	fetch, list := line.at(0), &patterns{}
	if parts := methodSuffix.FindStringSubmatch(fetch); parts != nil {
		fetch = parts[1] + fetch[len(parts[0]):]
		list.method = parts[2]
	}
	t := &test{p.at, p.readSample(fetch), list}
	for line = line.from(1); strings.HasPrefix(line.at(0), "-"); line = line.from(1) {
		flag := line.at(0)
		if flag == "-m" || flag == "-f" || flag == "-u" {
			line = line.from(1)
		}
		switch flag {
		case "-i":
			list.ignoresCase = true
		case "-m":
			list.method = line.at(0)
		case "-f":
			p.readList(list, line.at(0))
		case "-M":
			list.unknown = flag
		}
		if flag == "--" {
			line = line.from(1)
			break
		}
	}
	for _, w := range line {
		list.add(w.text)
		list.unknown = cmp.Or(list.unknown, w.unset)
	}
	if !slices.ContainsFunc(t.sample.converters, call.isMap) {
		p.tellLater(t.sample, list)
	}
	return t, nil
}

func (p *parser) readCondition(line words) (*condition, error) {
	c := &condition{isUnless: line.at(0) == "unless", branches: []branch{{}}}
	isNot := false
	for line = line.from(1); len(line) > 0; {
		b, length := &c.branches[len(c.branches)-1], 1
		name := strings.TrimLeft(line.at(0), "!")
		isNot = isNot != ((len(line.at(0))-len(name))%2 == 1)
		if name == "{" {
			if length = line.index("}") + 1; length == 0 {
				return nil, p.at.Errorf("a { is not closed")
			}
		}
		switch {
		case strings.EqualFold(name, "or"), name == "||":
			c.branches = append(c.branches, branch{})
			line = line.from(1)
			continue
		case name != "":
			a, err := p.findACL(name, line[1:max(length-1, 1)])
			if err != nil {
				return nil, err
			}
			b.terms = append(b.terms, term{a, isNot})
			isNot = false
		}
		b.written = append(b.written, line[:length]...)
		line = line.from(length)
	}
	return c, nil
}

func (p *parser) findACL(name string, inBraces words) (*acl, error) {
	definition := predefined[name]
	if method, isMethod := strings.CutPrefix(name, "METH_"); isMethod {
		definition = cmp.Or(definition, "method "+method)
	}
	switch {
	case p.proxy.acls[name] != nil:
		return p.proxy.acls[name], nil
	case name != "{" && definition == "":
		return nil, p.at.Errorf("no ACL above this line has the name %s", name)
	}
	for _, text := range strings.Fields(definition) {
		inBraces = append(slices.Clip(inBraces), word{text: text})
	}
	t, err := p.readTest(inBraces)
	return &acl{tests: []*test{t}}, err
}

// weigh works out every term, even behind a false one, so that it meets each counter.
func (r *run) weigh(c *condition) sim.Truth {
	if c == nil {
		return sim.True
	}
	anyBranch := sim.False
	for _, b := range c.branches {
		allTerms := sim.True
		for _, t := range b.terms {
			holds := t.acl.shortlist.Any(&r.Run, t.acl.tests, r.weighTest)
			if t.isNot {
				holds = holds.Not()
			}
			allTerms = allTerms.And(holds)
		}
		anyBranch = anyBranch.Or(allTerms)
	}
	if c.isUnless {
		return anyBranch.Not()
	}
	return anyBranch
}

func (r *run) weighTest(t *test) sim.Truth {
	if r.KnowsOnlyAgent && (!t.sample.isHeader || len(t.sample.converters) > 0) {
		return sim.UnknownTruth(t.sample.text)
	}
	holds := sim.False
	for _, v := range r.values(t.sample) {
		holds = holds.Or(r.match(t.patterns, v))
	}
	return holds
}

func (r *run) match(list *patterns, v value) sim.Truth {
	switch method := cmp.Or(list.method, string(v.kind)); {
	case v.IsAbsent, method == "found":
		return v.Gives(!v.IsAbsent)
	case v.counter != nil:
		return r.compare(v, list)
	case method == string(asBool) && len(list.entries) == 0:
		return v.Gives(v.as(asNumber).number != 0)
	}
	_, found := list.find(v)
	return found
}
