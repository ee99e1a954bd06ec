package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
)

// line returns a directive as it can be written into another file.
func line(d *conf.Directive) string { return d.File.Unescape(d.String()) + ";" }

func block(heading string, body []string) []string {
	lines := []string{heading + " {"}
	for _, text := range body {
		lines = append(lines, "\t"+text)
	}
	return append(lines, "}")
}

// shortBlock is block, on one line if it has no more than two directives.
func shortBlock(heading string, body []string) []string {
	if len(body) > 2 {
		return block(heading, body)
	}
	return []string{heading + " { " + strings.Join(body, " ") + " }"}
}

// accessOff switches off the server's access checks in one of the patch's own locations.
func accessOff(server *model.Server) (lines []string) {
	guards := server.Guards()
	if guards.Deny != nil {
		lines = append(lines, "allow all;")
	}
	if guards.AuthBasic != nil {
		lines = append(lines, "auth_basic off;")
	}
	if guards.AuthRequest != nil {
		lines = append(lines, "auth_request off;")
	}
	return lines
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

func quote(text string) string { return `"` + quoter.Replace(text) + `"` }

func quoteIfNeeded(text string) string {
	if strings.ContainsAny(text, " \t\r\n;{}\"'\\#") {
		return quote(text)
	}
	return text
}

func trimSlash(text string) string  { return strings.TrimSuffix(text, "/") }
func trimDollar(text string) string { return strings.TrimPrefix(text, "$") }

var notInName = regexp.MustCompile(`\W+`)

// asName makes any text a part of a zone's name, in which no template sees a placeholder.
func asName(text string) string {
	words := strings.FieldsFunc(notInName.ReplaceAllString(text, "_"), func(c rune) bool { return c == '_' })
	return strings.ToLower(strings.Join(words, "_"))
}

// freshName returns a name, with a number after it if it is taken.
func freshName(name string, isTaken func(string) bool) string {
	candidate := name
	for n := 2; isTaken(candidate); n++ {
		candidate = fmt.Sprintf("%s%d", name, n)
	}
	return candidate
}

func hasLocation(server *model.Server, text string) bool {
	return slices.ContainsFunc(server.Children, func(location *model.Scope) bool { return location.Match.Text == text })
}
