package nginx

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// longestCondition is the most of a user's line that a remedy repeats.
const longestCondition = 250

// openers undo a guard in one location.
var openers = map[string]string{"deny": "allow all;", "auth_basic": "auth_basic off;", "auth_request": "auth_request off;"}

// Mend implements sim.Model. It leaves the limits and their refusals to fix.
func (m *Model) Mend(wish sim.Wish) message.Message {
	switch at := model.DirectiveAt(wish.Answer.At()); {
	case wish.Goal == rules.LetIn:
		return m.unblock(wish, at)
	case wish.Goal == rules.ServeFile && at.Name() == "try_files":
		return func() string {
			return withLines(message.Sprintf("Put a robots.txt in the document root. "+
				"If the site needs no rules, add this location, which answers 404:"), "location = /robots.txt { try_files $uri =404; }")
		}
	}
	return nil
}

// unblock gives the lines that would let a crawler past a directive.
func (m *Model) unblock(wish sim.Wish, at *conf.Directive) message.Message {
	switch opener := openers[at.Name()]; {
	case opener != "" && wish.IsRobots:
		return func() string { return openRobots(Native(wish.Answer).Scope, at, opener) }
	case at.Name() == "deny":
		return message.New("Remove the line, or allow the crawler's published addresses above it.")
	case at.Name() == "return" && !wish.IsRobots && len(wish.Crawlers) == 0:
		return nil
	case at.Name() == "return":
		if wish.IsRobots {
			wish.Crawlers = nil
		}
		return func() string {
			return passReturn(&inspection{Model: m, server: m.config.Servers[wish.Site.Index]}, at, wish)
		}
	}
	return message.New(`Follow the request with "crawlbrake trace" to see where it goes wrong.`)
}

func openRobots(scope *model.Scope, at *conf.Directive, opener string) string {
	var remedy string
	switch {
	case scope.Match.Kind != model.Exact || scope.Match.Text != endpoint.RobotsPath:
		remedy = withLines(message.Sprintf("Otherwise give robots.txt a location of its own, and add to it the root or proxy_pass that "+
			"serves the file:"), "location = /robots.txt { "+opener+" }")
	case slices.Contains(scope.Block.Block, at):
		remedy = withLines(message.Sprintf("Otherwise write this in place of the line:"), opener)
	default:
		remedy = withLines(message.Sprintf("Otherwise write this at the top of the location at %s:", scope.Block.Place()), opener)
	}
	return message.Join(message.Sprintf("If the site is meant to be private, silence the finding with a comment."), remedy)
}

// passReturn lets robots.txt past a return, and the search crawlers too if any were blocked.
// It returns "" where no lines are safe, and the rule's own remedy then stands.
func passReturn(c *inspection, at *conf.Directive, wish sim.Wish) string {
	replaced := at
	if block := enclosingIf(c.server, at); block != nil {
		replaced = block
	}
	if len(replaced.Block) > 1 || len(replaced.String()) > longestCondition {
		return "" // the other lines of the if would be lost
	}
	server := c.server.Block
	inServer := slices.Contains(slices.Collect(conf.Expand(server.Block)), replaced)
	if !inServer && (replaced.File != server.File || changesOnTheWay(c, replaced)) {
		return ""
	}

	stem := "$blocked"
	if !inServer {
		stem = "$blocked_there"
	}
	flag := c.unusedVariable(fmt.Sprintf("%s_%d", stem, replaced.Line))
	lines := []string{"set " + flag + " 1;"}
	if replaced != at {
		lines = []string{"set " + flag + " 0;", fmt.Sprintf("%s { set %s 1; }", replaced, flag)}
	}
	purpose := message.Sprintf("Let robots.txt past.")
	if len(wish.Crawlers) > 0 {
		purpose = message.Sprintf("Narrow the rule, or let robots.txt and the search crawlers past. " +
			"Note that anyone can send their user agents.")
		lines = append(lines, fmt.Sprintf(`if ($http_user_agent ~* "%s") { set %s 0; }`, wish.SearchAgentPattern(), flag))
	}
	lines = append(lines, fmt.Sprintf("if ($request_uri = /robots.txt) { set %s 0; }", flag))
	decision := fmt.Sprintf("if (%s) { %s; }", flag, at)
	if inServer {
		return withLines(message.Join(purpose, message.Sprintf(`Write these lines in place of the "%s":`, replaced.Name())),
			append(lines, decision)...)
	}
	// In a location, an if that is true switches off try_files, so only the last one may stand there.
	lines = slices.Concat([]string{"# at the top of the server block"}, lines, []string{"# in place of the " + replaced.Name(), decision})
	return withLines(message.Join(purpose, message.Sprintf("Write these lines:")), lines...)
}

var (
	variableName = regexp.MustCompile(`\$\{?(\w+)`)
	// stableVariable has one value from the start of a request to its end.
	stableVariable = regexp.MustCompile(`^(?:http_\w+|cookie_\w+|request_uri|request|host|scheme|remote_addr)$`)
)

// changesOnTheWay reports whether a condition may read otherwise at the top of the server than where it stands.
func changesOnTheWay(c *inspection, condition *conf.Directive) bool {
	if condition.Name() != "if" {
		return false
	}
	text := condition.String()
	if strings.Contains(text, "(?<") { // it sets a variable
		return true
	}
	for _, name := range variableName.FindAllStringSubmatch(text, -1) {
		if !stableVariable.MatchString(name[1]) && !isStableMap(c, name[1]) {
			return true
		}
	}
	return false
}

// isStableMap reports whether a variable is a map of one stable variable to constants.
func isStableMap(c *inspection, variable string) bool {
	source := c.config.MapOf(variable)
	if source == nil || !stableVariable.MatchString(strings.TrimPrefix(source.Arg(0), "$")) {
		return false
	}
	for entry := range conf.Expand(source.Block) {
		if strings.Contains(entry.Arg(0), "$") {
			return false
		}
	}
	for d := range conf.Walk(c.server.Block.Block) {
		if d.Name() == "set" && d.Arg(0) == "$"+variable {
			return false
		}
	}
	return true
}

// unusedVariable returns a variable like the one wanted, whose name is nowhere in the config.
func (m *Model) unusedVariable(wanted string) string {
	name := wanted
	for n := 2; strings.Contains(m.lowerText(), name[1:]); n++ {
		name = fmt.Sprintf("%s_%d", wanted, n)
	}
	return name
}

// lowerText joins all the files in lower case, since nginx ignores case in a variable's name.
func lowerText(source *conf.Config) string {
	var text strings.Builder
	for _, file := range source.Files {
		text.WriteString(strings.ToLower(file.Text))
	}
	return text.String()
}
