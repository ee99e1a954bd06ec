package model

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A refererRule is one argument of valid_referers.
type refererRule struct {
	text  string
	regex *regex
}

func (c *compiler) validReferers(s *Scope, d *conf.Directive) {
	for _, text := range arguments(d, 0) {
		rule := refererRule{text: text}
		if pattern, ok := strings.CutPrefix(text, "~"); ok {
			rule.regex = c.regex(pattern, true)
		} else if conf.HasPlaceholder(text) {
			rule.regex = c.templateRegex(text, false, true)
		}
		s.referers.add(s, rule)
	}
}

// invalidReferer gives $invalid_referer.
func invalidReferer(e *evaluator, _ *variable, at *conf.Directive) value {
	valid, doubt := e.hasValidReferer(at)
	if valid || doubt != nil {
		return value{doubt: doubt}
	}
	return value{text: "1"}
}

func (e *evaluator) hasValidReferer(at *conf.Directive) (valid bool, doubt *sim.Problem) {
	rules, referer := e.route.scope.referers.Items, e.request.header("referer")
	scheme, rest, _ := strings.Cut(referer, "://")
	isHTTP := strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
	switch {
	case len(rules) == 0:
		return true, nil
	case referer == "":
		return slices.Contains(rules, refererRule{text: "none"}), nil
	case !isHTTP || len(referer) < len("http://i.ru"):
		return slices.Contains(rules, refererRule{text: "blocked"}), nil
	}
	host := strings.ToLower(rest)
	if end := strings.IndexAny(host, "/:"); end >= 0 {
		host = host[:end]
	}
	if prefix, listed := refererHosts(rules, e.request.server).find(host); listed {
		_, path, _ := strings.Cut(rest, "/")
		return strings.HasPrefix(path, prefix), nil
	}
	matches := func(re *regex, subject string) bool {
		result := e.session.match(re, subject)
		if result.err != nil {
			doubt = e.session.problems.get(at, re.problemKey(result.err), newProblem)
		}
		return result.groups != nil
	}
	matchesHost := func(re *regex) bool { return matches(re, host) }
	for _, rule := range rules {
		if rule.regex != nil && matches(rule.regex, rest) {
			return true, nil
		}
		if rule.text == "server_names" && slices.ContainsFunc(e.request.server.regexNames, matchesHost) {
			return true, nil
		}
	}
	return false, doubt
}

// refererHosts returns the valid hosts, each with the start of the path that it needs.
func refererHosts(rules []refererRule, server *Server) *nameTable[string] {
	hosts := &nameTable[string]{}
	for _, rule := range rules {
		switch {
		case rule.regex != nil, rule.text == "none", rule.text == "blocked":
		case rule.text == "server_names":
			for _, name := range server.Names {
				hosts.add(name, "", !strings.HasPrefix(name, "~"))
			}
		default:
			host, path, _ := strings.Cut(rule.text, "/")
			hosts.add(strings.ToLower(host), path, true)
		}
	}
	return hosts
}
