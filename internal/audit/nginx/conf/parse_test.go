package conf_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

const bom = "\xef\xbb\xbf"

var unreadCauses = map[conf.UnreadCause]string{
	conf.FileNotFound: "no file", conf.FolderNotFound: "no folder", conf.NotInDump: "not in dump",
	conf.Unreadable: "unreadable", conf.Placeholder: "placeholder",
}

// outline writes a tree on one line: words apart by "|", "?" before a
// conditional directive, and each included file in "<>".
func outline(block []*conf.Directive) string {
	var out strings.Builder
	for _, d := range block {
		if d.Conditional {
			out.WriteString("?")
		}
		out.WriteString(d.Text)
		for _, w := range d.Args {
			out.WriteString("|" + w.Text)
		}
		for _, f := range d.Included {
			out.WriteString("<" + outline(f.Directives) + ">")
		}
		if d.Unread != nil {
			out.WriteString("(" + unreadCauses[d.Unread.Cause] + ")")
		}
		if d.HasBlock {
			out.WriteString("{" + outline(d.Block) + "}")
		} else {
			out.WriteString(";")
		}
	}
	return out.String()
}

func parse(t *testing.T, text string) *conf.File {
	t.Helper()
	f, err := conf.Parse("site.conf", text)
	if err != nil {
		t.Fatal(err)
	}
	checkOffsets(t, f, f.Directives, 0, len(text))
	return f
}

// checkOffsets holds what an edit relies on: a block's words lie in order
// between from and to, and each offset points at what it is said to.
func checkOffsets(t *testing.T, f *conf.File, block []*conf.Directive, from, to int) {
	t.Helper()
	for _, d := range block {
		for _, w := range append([]conf.Word{d.Word}, d.Args...) {
			if w.Start < from || w.End <= w.Start || w.End > d.Stop || d.Stop > to {
				t.Fatalf("word %+v of a directive that stops at %d is outside %d..%d", w, d.Stop, from, to)
			}
			raw := d.Raw(w)
			if raw[0] == '"' || raw[0] == '\'' {
				raw = raw[1 : len(raw)-1]
			}
			if !strings.Contains(raw, `\`) && raw != w.Text {
				t.Fatalf("the offsets of %q hold %q", w.Text, raw)
			}
			from = w.End
		}
		if want := 1 + strings.Count(f.Text[:d.Start], "\n"); d.Line != want {
			t.Fatalf("%q is on line %d, not %d", d.Text, want, d.Line)
		}
		switch last := f.Text[d.Stop-1]; {
		case d.HasBlock && (d.Open <= from || d.Open >= d.Stop || f.Text[d.Open-1] != '{' || last != '}'):
			t.Fatalf("%d..%d is not the block of %q", d.Open, d.Stop, d.Text)
		case !d.HasBlock && last != ';' && !conf.HasPlaceholder(d.Text):
			t.Fatalf("%q stops at %q", d.Text, last)
		}
		checkOffsets(t, f, d.Block, d.Open, d.Stop-1)
		from = d.Stop
	}
}

var trees = []struct{ name, text, want string }{
	{"no spaces", "a{b c;d{}}", "a{b|c;d{}}"},
	{"quotes", `a "b; {c}" 'd "e"' "";`, `a|b; {c}|d "e"|;`},
	{"escapes", `a "\"b\"" c\;d \.txt "\\";`, `a|"b"|c\;d|\.txt|\;`},
	{"hash inside a word", "a b#c # d;\n e;", "a|b#c|e;"},
	{"braced variable", "a ${b}c;", "a|${b}c;"},
	{"quote before a bracket", `if ($a = "b") {}`, "if|($a|=|b|){}"},
	{"comment after a brace", "a {# b\n c; # d #}\n}", "a{c;}"},

	{"Lua table", "a_by_lua_block { t = {{1}, {2}}; } z;", "a_by_lua_block{}z;"},
	{"Lua strings", `a_by_lua_block { f("}\"}", '}\'', "\\") } z;`, "a_by_lua_block{}z;"},
	{"Lua comments", "a_by_lua_block { -- it's }\n --[[ }\n } ]] } z;", "a_by_lua_block{}z;"},
	{"Lua long string", "a_by_lua_block { s = [==[ ]] } ]==] } z;", "a_by_lua_block{}z;"},
	{"Lua length and index", "set_by_lua_block $a { return #t[1] } z;", "set_by_lua_block|$a{}z;"},

	{"Jinja value", "a rate={{ r | default('1') }}r/s;", "a|rate={{ r | default('1') }}r/s;"},
	{"Jinja in quotes", `a "{{ f("b") }}";`, `a|{{ f("b") }};`},
	{"Jinja branches", "{% if x %}a;{% else %}b;{% endif %}c;", "?a;?b;c;"},
	{"Jinja branches that each open a block", "{% if x %}a {\n{% else %}b {\n{% endif %}c; }", "?a{c;}"},
	{"Jinja comment", "{# a; { #}\nb;", "b;"},
	{"Go template", "{{ range .S }}a {{ .N }};{{ end }}b;", "?a|{{ .N }};b;"},
	{"ERB", "<% l.each do |x| %>a <%= x %>;<% end %>b;", "?a|<%= x %>;b;"},
	{"shell default", "a ${B:-1 2};", "a|${B:-1 2};"},
	{"Python format", "a burst={n};", "a|burst={n};"},
	{"placeholder for directives", "a {\n{{ extra }}\nb;\n${MORE}\n}", "a{{{ extra }};b;${MORE};}"},
}

func TestParse(t *testing.T) {
	for _, c := range trees {
		t.Run(c.name, func(t *testing.T) {
			for _, text := range []string{c.text, bom + strings.ReplaceAll(c.text, "\n", "\r\n")} {
				if got := outline(parse(t, text).Directives); got != c.want {
					t.Errorf("%q gives %s, want %s", text, got, c.want)
				}
			}
		})
	}
}

var syntaxErrors = []struct {
	text           string
	line, column   int
	source, reason string
}{
	{"a {\n  b c\n}\n", 2, 3, "  b c", `";" is missing`},
	{"a;\nb", 2, 1, "b", `";" is missing`},
	{"a {\n\tb {\n\t}\n", 1, 1, "a {", "never closed"},
	{"a;\n }\n", 2, 2, " }", "no block is open"},
	{"a;;\n", 1, 3, "a;;", `unexpected ";"`},
	{"a;\n{ b; }\n", 2, 1, "{ b; }", `unexpected "{"`},
	{"a;\nb \"c;\nd;\n", 2, 3, `b "c;`, "quote is never closed"},
	{`a "b\`, 1, 3, `a "b\`, "quote is never closed"},
	{"a 'b'c;\n", 1, 6, "a 'b'c;", "after a closing quote"},
	{"a;\n b_by_lua_block { s = '}'\n", 2, 2, " b_by_lua_block { s = '}'", "Lua block is never closed"},
	{"b_by_lua_block { [[ }\n", 1, 1, "b_by_lua_block { [[ }", "Lua block is never closed"},
	{"a\x00;\x00", 1, 2, "a\x00;\x00", "UTF-16"},
	{"\n" + strings.Repeat("a {\n", source.MaxDepth+1), source.MaxDepth + 2, 3, "a {", "more than 100 deep"},
}

func TestSyntaxErrorsSayWhere(t *testing.T) {
	for _, c := range syntaxErrors {
		for _, text := range []string{c.text, bom + strings.ReplaceAll(c.text, "\n", "\r\n")} {
			_, err := conf.Parse("site.conf", text)
			var e *source.SyntaxError
			if !errors.As(err, &e) {
				t.Errorf("%q gives %v, want a syntax error", text, err)
				continue
			}
			place := fmt.Sprintf("site.conf:%d:%d: ", c.line, c.column)
			if !strings.HasPrefix(e.Error(), place) || e.Source != c.source || !strings.Contains(e.Reason, c.reason) {
				t.Errorf("%q gives %v in %q, want %s%s in %q", text, e, e.Source, place, c.reason, c.source)
			}
		}
	}
}

func TestFilesAsPeopleSaveThemGiveOneTree(t *testing.T) {
	const clean = "server { # note\n\tlimit_req zone=a; # note\n\n\treturn 200 \"b c\";\n}\n"
	// A GBK character may end in the byte of "{", "}" or "\".
	gbk := strings.ReplaceAll(clean, "note", "\xcf\xde\xc1\xf7\x81{\x81}\x81\\")
	want := []string{"1:1 server", "2:2 limit_req zone=a", `4:2 return 200 "b c"`}
	for name, text := range map[string]string{
		"clean": clean, "BOM": bom + clean, "GBK": gbk, "no last line end": strings.TrimSpace(clean),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "all": bom + strings.ReplaceAll(gbk, "\n", "\r\n"),
	} {
		f := parse(t, text)
		var got []string
		for d := range conf.Walk(f.Directives) {
			got = append(got, fmt.Sprintf("%d:%d %s", d.Line, f.Column(d.Start), d))
		}
		if !slices.Equal(got, want) || f.Text != text {
			t.Errorf("%s: got %q in %q, want %q", name, got, f.Text, want)
		}
	}
}

func TestRemarks(t *testing.T) {
	got := parse(t, bom+"# crawlbrake: one\r\na '# crawlbrake: quoted'; ##crawlbrake: two \r\n# see crawlbrake: no\r\n").Remarks
	if want := []source.Remark{{Text: "one", Line: 1, OwnsLine: true}, {Text: "two", Line: 2}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestHasPlaceholder(t *testing.T) {
	for want, texts := range map[bool][]string{
		true:  {"{{ a }}", "a{% b %}", "<%= a %>", "${RATE}r/s", "${RATE:-1}", "$RATE", "{rate}", "@RATE@", "__RATE__", "%rate%"},
		false: {"$uri", "${uri}a", "@named", `^/\d{2,4}$`, `\p{Han}`, "/%E4%B8%AD%e6%96%87", "/a__b", `{"a":{"b":1}}`},
	} {
		for _, text := range texts {
			if conf.HasPlaceholder(text) != want {
				t.Errorf("HasPlaceholder(%q) is not %v", text, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range trees {
		f.Add(c.text)
	}
	for _, c := range syntaxErrors {
		f.Add(c.text)
	}
	f.Add(bom + "# crawlbrake: a\r\nb \xcf\xde;\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := conf.Parse("site.conf", text)
		if err != nil {
			var e *source.SyntaxError
			lines := strings.Split(strings.TrimPrefix(text, bom), "\n")
			if !errors.As(err, &e) || e.Line < 1 || e.Line > len(lines) ||
				e.Source != strings.TrimSuffix(lines[e.Line-1], "\r") || e.Column < 1 || e.Column > len(e.Source) {
				t.Fatalf("%#v points at nothing in the text", err)
			}
			return
		}
		checkOffsets(t, file, file.Directives, 0, len(text))
		moved := bom + "# \x81{\r\n" + strings.TrimPrefix(text, bom)
		if got, want := outline(parse(t, moved).Directives), outline(file.Directives); got != want {
			t.Fatalf("a BOM and a comment turn %q into %q", want, got)
		}
	})
}
