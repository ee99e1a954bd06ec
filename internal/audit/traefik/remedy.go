package traefik

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// Mend is that of sim.Model.
func (m *model) Mend(wish sim.Wish) message.Message {
	c, isRouted := wish.Answer.Detail.(cause)
	switch {
	case wish.Goal == rules.KeyByClient:
		return message.New("Set sourceCriterion.ipStrategy.depth to the number of proxies in front, which may be 0. " +
			"Name those proxies in forwardedHeaders.trustedIPs of the entry point.")
	case wish.Goal == rules.RefuseWell:
		return message.New("Traefik sends Retry-After only for rateLimit. Put one before inFlightReq, and let no middleware allow caching.")
	case !isRouted || c.router.provider == "":
		return nil
	case wish.Goal == rules.LetIn:
		return func() string { return letIn(c, wish) }
	case wish.Goal == rules.SpareFiles:
		return func() string { return spareFiles(c, wish) }
	}
	return nil
}

func letIn(c cause, wish sim.Wish) string {
	agents, sentence := wish.Opening()
	rule := c.router.get("rule")
	switch {
	case sentence == "", rule == nil:
		return ""
	case !c.isChosenByClient:
		if c.step == nil || c.step.isFromEntry {
			return ""
		}
		return remedy(sentence, beside(c.router, "robots", []string{endpoint.RobotsPath}, c.step, nil))
	}
	narrowed := "(" + strings.TrimSpace(rule.written) + ") && !Path(`" + endpoint.RobotsPath + "`)"
	matcher := "HeaderRegexp"
	if c.router.isV2 {
		matcher = "HeadersRegexp"
	}
	if agents != "" {
		narrowed += " && !" + matcher + "(`User-Agent`, `(?i)" + agents + "`)"
	}
	changed := []*node{leaf("rule", narrowed)}
	if c.router.get("priority") == nil && len(rule.unset) == 0 { // a longer rule would outrank other routers
		changed = append(changed, leaf("priority", strconv.Itoa(c.router.priority)))
	}
	if rule.form == noForm {
		return ""
	}
	return sim.Remedy(sentence, sim.InPlaceOf(rule.at, rule.last, rule.siblings(changed...)...))
}

// spareFiles gives robots.txt one router and the other files another, so that no file can use up its limit.
func spareFiles(c cause, wish sim.Wish) string {
	suffix := "crawler-files"
	wish.Files = slices.DeleteFunc(slices.Clone(wish.Files), func(path string) bool { return path == endpoint.RobotsPath })
	if wish.IsRobots {
		suffix = "robots"
		wish.Files = []string{endpoint.RobotsPath}
	}
	if len(wish.Files) == 0 || c.step.isFromEntry && (c.step.get("redis") != nil || wish.Answer.RefusedBy.IsShared()) {
		return ""
	}
	var criterion *node
	if wish.Answer.RefusedBy.KeyFrom&sim.FromAddress != 0 {
		criterion = c.step.get("sourceCriterion")
	}
	return remedy(wish.Purpose(false), beside(c.router, suffix, wish.Files, nil, criterion))
}

func remedy(sentence string, pastes []sim.Paste) string {
	if pastes == nil {
		return ""
	}
	return sim.Remedy(sentence, pastes...)
}

func leaf(key, value string) *node { return &node{key: plain(key), text: plain(value)} }

func branch(key string, children ...*node) *node { return &node{key: plain(key), children: children} }

// beside returns the lines of a router like another, for some paths. It has a limit of its own in place of the others and of one step.
func beside(rt *router, suffix string, paths []string, leftOut *middleware, criterion *node) []sim.Paste {
	name, rule := rt.key.written+"-"+suffix, rt.get("rule")
	if rule == nil || rt.parent.get(rt.key.value+"-"+suffix) != nil {
		return nil
	}
	middlewares := &node{key: plain("middlewares"), isList: true, children: []*node{leaf("", name)}}
	for _, step := range rt.steps {
		if !step.isFromEntry && step.limit == nil && step != leftOut {
			middlewares.children = append(middlewares.children, leaf("", step.reference))
		}
	}
	forPaths := "Path(`" + strings.Join(paths, "`) || Path(`") + "`)"
	copied := branch(name, leaf("rule", "("+strings.TrimSpace(rule.written)+") && ("+forPaths+")"), middlewares)
	if rt.get("priority") != nil || rule.written == rule.value &&
		len(rule.unset) == 0 { // else the longer rule wins, whatever the variables
		copied.children = append(copied.children, leaf("priority", strconv.Itoa(rt.priority+1)))
	}
	for _, setting := range rt.children {
		if !setting.is("rule", "priority", "middlewares") {
			copied.children = append(copied.children, setting)
		}
	}
	limit := branch("rateLimit", leaf("average", strconv.Itoa(sim.FileRequests/sim.FileSeconds)),
		leaf("burst", strconv.Itoa(sim.FileRequests)))
	if criterion != nil {
		limit.children = append(limit.children, criterion)
	}
	own, routers := branch(name, limit), rt.parent
	switch others := routers.parent.get("middlewares"); {
	case rt.form == tomlTable:
		return []sim.Paste{sim.Above(rt.at, slices.Concat(own.table(rt, "http.middlewares"), copied.table(rt, "http.routers"))...)}
	case rule.form == labelInList, rule.form == labelInMap:
		lines := slices.Concat(own.labels(rule, "traefik.http.middlewares"), copied.labels(rule, "traefik.http.routers"))
		return []sim.Paste{sim.Above(rule.at, lines...)}
	case rt.form != yamlKey:
	case others == nil && routers.form == yamlKey:
		return []sim.Paste{sim.Above(routers.at, routers.siblings(branch("middlewares", own))...), sim.Above(rt.at, rt.siblings(copied)...)}
	case len(others.all()) > 0 && others.children[0].form == yamlKey:
		first := others.children[0]
		return []sim.Paste{sim.Above(first.at, first.siblings(own)...), sim.Above(rt.at, rt.siblings(copied)...)}
	}
	return nil
}

// siblings writes nodes in the form and at the depth of another.
func (n *node) siblings(nodes ...*node) (lines []string) {
	for _, other := range nodes {
		switch n.form {
		case tomlKey:
			lines = append(lines, n.at.Indent()+other.key.written+" = "+other.inline(" = "))
		case labelInList, labelInMap:
			lines = append(lines, other.labels(n, "traefik.http.routers."+n.parent.key.written)...)
		default:
			lines = append(lines, other.yaml(n.at.Indent())...)
		}
	}
	return lines
}

func (n *node) yaml(indent string) []string {
	if n.isList || len(n.children) == 0 {
		return []string{indent + n.key.written + ": " + n.inline(": ")}
	}
	lines := []string{indent + n.key.written + ":"}
	for _, child := range n.children {
		lines = append(lines, child.yaml(indent+"  ")...)
	}
	return lines
}

func (n *node) table(like *router, prefix string) []string {
	lines := []string{fmt.Sprintf("%s[%s.%q]", like.at.Indent(), prefix, n.key.written)}
	for _, child := range n.children {
		lines = append(lines, like.at.Indent()+"  "+child.key.written+" = "+child.inline(" = "))
	}
	return lines
}

// inline writes a value on one line. YAML and TOML differ only in what follows a key.
func (n *node) inline(separator string) string {
	var parts []string
	for _, child := range n.children {
		if n.isList {
			parts = append(parts, child.inline(separator))
		} else {
			parts = append(parts, child.key.written+separator+child.inline(separator))
		}
	}
	_, isNumber := n.number(0)
	switch {
	case n.isList:
		return "[" + strings.Join(parts, ", ") + "]"
	case n.written == "":
		return "{" + strings.Join(parts, ", ") + "}"
	case isNumber && n.written == n.value, n.written == "true", n.written == "false":
		return n.written
	}
	return strconv.Quote(n.written)
}

func (n *node) labels(like *node, prefix string) (lines []string) {
	key, value := prefix+"."+n.key.written, n.written
	if n.isList {
		var items []string
		for _, item := range n.children {
			items = append(items, item.written)
		}
		value = strings.Join(items, ",")
	}
	switch {
	case value == "":
	case like.form == labelInList:
		lines = []string{like.at.Indent() + "- " + strconv.Quote(key+"="+value)}
	default:
		lines = []string{like.at.Indent() + key + ": " + strconv.Quote(value)}
	}
	for _, child := range n.children {
		if !n.isList {
			lines = append(lines, child.labels(like, key)...)
		}
	}
	return lines
}
