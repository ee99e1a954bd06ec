package apache

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// Mend is that of sim.Model.
func (m *model) Mend(wish sim.Wish) message.Message {
	switch wish.Goal {
	case rules.LetIn:
		return func() string { return m.letIn(wish) }
	case rules.SpareFiles:
		return func() string { return m.spareRobots(wish) }
	case rules.RefuseWell:
		return func() string { return m.refuseWell(wish.Answer) }
	case rules.KeyByClient:
		return message.New("Take the client's address from the proxy, with RemoteIPHeader and RemoteIPInternalProxy.")
	}
	return nil
}

func below(d *directive, lines ...string) sim.Paste {
	return sim.Below(d.at.File.Line(d.last), d.at.Indented(lines...)...)
}

func (m *model) letIn(wish sim.Wish) string {
	agents, sentence := wish.Opening()
	cause, _ := wish.Answer.Detail.(cause) // every answer of this model has one
	if cause.rule != nil {
		if cond, mended := cause.rule.trap(); cond != nil {
			return sim.Remedy(message.Sprintf("Mend that condition."),
				sim.InPlaceOf(cond.at, cond.last, cond.at.Indented(mended)...))
		}
	}
	var paste sim.Paste
	switch line := cause.requirement; {
	case sentence == "":
	case cause.rule != nil:
		paste = passRule(cause.rule, agents)
	case line != nil && m.deniesByVariable(line):
		paste = m.unset(line.variables[0], agents)
	case line != nil && line.isForAll && line.section.condition != nil && agents != "":
		paste = m.passIf(line.section, agents)
	case wish.IsRobots && wish.Answer.URI == endpoint.RobotsPath && (line != nil || wish.Answer.AskedPassword):
		sentence = message.Sprintf("Let robots.txt past.")
		paste = m.openRobots(cause.access.at, cause.access)
	}
	if paste == nil {
		return ""
	}
	return sim.Remedy(sentence, paste)
}

// passRule tests THE_REQUEST, which is still the client's own after an internal redirect.
func passRule(r *rule, agents string) sim.Paste {
	lines := []string{`RewriteCond %{THE_REQUEST} "!^\S+ /robots\.txt[ ?]"`}
	if agents != "" {
		lines = append(lines, `RewriteCond %{HTTP_USER_AGENT} "!(`+agents+`)" [NC]`)
	}
	first := r.directive
	if len(r.groups) > 0 {
		first = r.groups[0].conditions[0].directive
	}
	return sim.Above(first.at, first.at.Indented(lines...)...)
}

func (m *model) passIf(s *section, agents string) sim.Paste {
	d := m.directives[s.at]
	condition := fmt.Sprintf(`(%s) && %%{REQUEST_URI} != '/robots.txt' && %%{HTTP_USER_AGENT} !~ m#%s#i`, s.path, agents)
	return sim.InPlaceOf(d.at, d.opened, d.at.Indented(d.written+` "`+escaper.Replace(condition)+`">`)...)
}

// deniesByVariable reports whether a line denies those who have one variable, which only SetEnvIf sets.
func (m *model) deniesByVariable(line *requirement) bool {
	name := strings.ToLower(firstOf(line.variables))
	isDenial := line.name == "deny" || line.isNot || line.isWithinNot
	return isDenial && len(line.variables) == 1 && len(m.setters[name]) > 0 && !m.isSetByRule[name]
}

// unset takes a variable away, below the last line that sets it. The lines of a folder run after those of a server.
func (m *model) unset(name, agents string) sim.Paste {
	lines := []string{`SetEnvIf Request_URI "^/robots\.txt$" !` + name}
	if agents != "" {
		lines = append(lines, `SetEnvIfNoCase User-Agent "`+agents+`" !`+name)
	}
	setters := slices.Clone(m.setters[strings.ToLower(name)])
	rank := func(set *setter) int {
		if set.section == &m.main.section {
			return -1
		}
		return int(set.section.kind)
	}
	slices.SortStableFunc(setters, func(a, b *setter) int { return rank(a) - rank(b) })
	return below(setters[len(setters)-1].directive, lines...)
}

// openRobots puts its section at the end of the file or the virtual host of a line, so that it comes after the last access rules.
// It returns nil if those are in an <If>, which comes after all others.
func (m *model) openRobots(at source.Line, last *section) sim.Paste {
	switch {
	case last == nil:
	case last.kind == inIf:
		return nil
	case last.kind == inLocation:
		at = last.at
	}
	lines := []string{
		`<LocationMatch "^/robots\.txt$">`, "    <IfModule mod_access_compat.c>", "        Satisfy Any", "    </IfModule>",
		"    Require all granted", "</LocationMatch>",
	}
	if isHtaccess(at.File) {
		lines[0], lines[len(lines)-1] = `<Files "robots.txt">`, "</Files>"
	}
	for _, h := range m.virtual {
		if end := m.directives[h.at].last; h.at.File == at.File && h.at.Number <= at.Number && at.Number < end {
			return sim.Above(at.File.Line(end), lines...)
		}
	}
	return sim.Below(at.File.Line(len(at.File.Lines())), lines...)
}

// spareRobots leaves the other crawler files alone, since these lines would open them to clients that other rules keep out.
func (m *model) spareRobots(wish sim.Wish) string {
	cause, _ := wish.Answer.Detail.(cause) // every answer of this model has one
	paste := m.openRobots(m.evasive.last.at, cause.access)
	if wish.Request.Target != endpoint.RobotsPath || paste == nil {
		return ""
	}
	return sim.Remedy(message.Sprintf("Let robots.txt past mod_evasive. These lines need mod_access_compat. "+
		"They leave robots.txt without a limit, and open it to every address."), paste)
}

func (m *model) refuseWell(refusal *sim.Answer) string {
	if c, _ := refusal.Detail.(cause); c.requirement != nil {
		return message.Sprintf("With Satisfy Any, a refused request goes on to the Require lines, and gets their status. " +
			"Keep Satisfy Any to robots.txt.")
	}
	e := m.evasive
	seconds, _ := e.number("dosblockingperiod", 10)
	lines := []string{
		fmt.Sprintf(`Header always set Retry-After %d "expr=%%{REQUEST_STATUS} == 429"`, seconds),
		`Header always set Cache-Control no-store "expr=%{REQUEST_STATUS} == 429"`,
	}
	sentence := message.Sprintf("Refuse with 429 and Retry-After. These lines need mod_headers.")
	if line := e.statusLine(); line != nil {
		return sim.Remedy(sentence, sim.InPlaceOf(line.at, line.last, line.at.Indented(append(lines, line.written+" 429")...)...))
	}
	return sim.Remedy(message.Join(sentence, message.Sprintf(`DOSHTTPResponseCode is in the module of Debian and Ubuntu. `+
		`Other builds call it DOSHTTPStatus or lack it, so run "apachectl configtest".`)),
		below(e.last, append(lines, "DOSHTTPResponseCode 429")...))
}

func sayVariable(name string, d *directive) message.Message {
	return message.New("The line at %s sets %s.", d.at.Place(), name)
}
