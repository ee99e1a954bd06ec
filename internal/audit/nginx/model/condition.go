package model

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A condition is what stands between the parentheses of an if.
type condition struct {
	at       *conf.Directive
	subject  *complexValue
	operator string // without "!"; empty for a bare variable
	negated  bool
	operand  *complexValue
	regex    *regex
}

type ifStatement struct{ body *Scope }

func (c *compiler) ifBlock(parent, body *Scope) {
	words := arguments(body.Block, 0)
	if len(words) > 0 {
		words[0] = strings.TrimPrefix(words[0], "(")
		words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], ")")
		// A parenthesis that stood alone leaves an empty word behind.
		if body.Block.Arg(len(words)-1) == ")" {
			words = words[:len(words)-1]
		}
		if body.Block.Arg(0) == "(" {
			words = words[1:]
		}
	}
	cond := &condition{at: body.Block}
	var subject, operand string
	switch len(words) {
	case 1:
		subject = words[0]
	case 2:
		cond.operator = words[0]
		subject = words[1]
	case 3:
		subject = words[0]
		cond.operator = words[1]
		operand = words[2]
	}
	cond.operator, cond.negated = strings.CutPrefix(cond.operator, "!")
	if subject == "" || !slices.Contains([]string{"", "=", "~", "~*", "-f", "-d", "-e", "-x"}, cond.operator) {
		c.hide(parent, sim.Problem{At: body.Block, Reason: message.Sprintf("This condition cannot be read.")})
		return
	}
	cond.subject = c.complexValue(subject)
	if strings.HasPrefix(cond.operator, "~") {
		cond.regex = c.regex(operand, cond.operator == "~*")
	} else {
		cond.operand = c.complexValue(operand)
	}
	body.condition = cond
	parent.script = append(parent.script, ifStatement{body})
	if v := cond.subject.only(); v != nil && (v.name == "host" || strings.HasPrefix(v.name, "http_")) {
		cond.noteTest(nil)
	}
}

func (s ifStatement) apply(w rewriteStage) outcome {
	cond := s.body.condition
	holds := w.vars.test(cond) != cond.negated
	if holds {
		w.note(cond.at, func() string { return message.Sprintf("The condition is true: %s", cond.at.String()) })
	} else {
		w.note(cond.at, func() string { return message.Sprintf("The condition is false: %s", cond.at.String()) })
	}
	if !holds || !w.present(cond.at, w.route.scope) {
		w.noteBranch(s.body, false)
		return outcome{}
	}
	if s.body.Parent != w.request.server.Scope {
		w.route.enterInner(s.body)
	}
	uri := w.route.uri.text
	result := w.applyAll(s.body.script)
	if result.action != goOn || w.route.uri.text != uri {
		w.noteBranch(s.body, true)
	}
	return result
}

func (e *evaluator) test(cond *condition) bool {
	subject := e.eval(cond.subject, cond.at)
	switch cond.operator {
	case "~", "~*":
		matched := e.exec(cond.regex, subject, cond.at)
		if !matched {
			e.groups = nil
		}
		return matched
	case "-f", "-d", "-e", "-x":
		return passesFileTest(cond.operator, e.files().inCondition(subject, cond.at))
	}
	operand := e.eval(cond.operand, cond.at)
	e.consult(subject, cond)
	e.consult(operand, nil)
	for _, v := range [...]value{subject, operand} {
		if v.doubt != nil {
			claim := sim.Claim{Kind: sim.VariableIsSet, Subject: cond.subject.text}
			if cond.operator == "=" {
				claim = sim.Claim{Kind: sim.VariableEquals, Subject: cond.subject.text, Object: cond.operand.text}
			}
			return e.world.Assume(sim.Assumption{Claim: claim, Holds: cond.negated, Doubt: v.doubt})
		}
	}
	if cond.operator == "=" {
		return subject.text == operand.text
	}
	return subject.text != "" && subject.text != "0"
}

func (cond *condition) sameForTexts(_ *Session, a, b string) bool {
	return (a == cond.operand.text) == (b == cond.operand.text)
}

func passesFileTest(operator string, mode fs.FileMode) bool {
	switch operator {
	case "-f":
		return mode.IsRegular()
	case "-d":
		return mode.IsDir()
	case "-x":
		return mode&0o100 != 0
	}
	return mode != absent && mode != forbiddenLink
}
