package source_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

func reader(texts map[string]string) *source.Reader {
	return source.NewReader(source.Options{FileSystem: source.InMemory(texts)})
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []string{"a {", "  b # crawlbrake:ignore unknown ours", "}"}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Join(want, "\r\n"))
	testprog.Must(t, err)
	for _, text := range []string{strings.Join(want, "\n") + "\n", "\ufeff" + strings.Join(want, "\r\n"), utf16} {
		f := source.NewFile("a", text)
		if !slices.Equal(f.Lines(), want) || !slices.Equal(f.Remarks, []source.Remark{{Text: "ignore unknown ours", Line: 2}}) {
			t.Errorf("%q gives %q and %v", text, f.Lines(), f.Remarks)
		}
	}
}

func TestAnIdentityFollowsItsLine(t *testing.T) {
	identity := func(text string, line int) string { return source.NewFile("a", text).Identity(rules.Place{Line: line}) }
	const before = "one:\n  limit: 5\n  limit: 5\ntwo:\n  limit: 5\n"
	if moved := identity("# note\nzero:\n  limit: 5\ntwo:\n\n  other: 1\n  limit: 5\n", 7); moved != identity(before, 5) {
		t.Errorf("a line that moved is %q, and was %q", moved, identity(before, 5))
	}
	all := []string{identity(before, 2), identity(before, 3), identity(before, 5)}
	if len(slices.Compact(slices.Sorted(slices.Values(all)))) != len(all) {
		t.Errorf("like lines share an identity: %q", all)
	}
}

// include follows files that hold nothing but the names of others.
func include(r *source.Reader, f *source.File) error {
	for i, name := range f.Lines() {
		inner, err := r.Open(strings.TrimSpace(name))
		if err != nil {
			continue
		}
		if err := r.Include(f.Line(i+1), inner, func() error { return include(r, inner) }); err != nil {
			return err
		}
	}
	return nil
}

func TestIncludesAreBounded(t *testing.T) {
	chain := func(files, times int, padding string) map[string]string {
		texts := map[string]string{}
		for i := range files {
			texts[strconv.Itoa(i)] = strings.Repeat(fmt.Sprintf("%d%s\n", i+1, padding), times)
		}
		return texts
	}
	for want, texts := range map[string]map[string]string{
		"include cycle: 1 -> 2 -> 1":  {"0": "1", "1": "2", "2": "1"},
		"nested more than 100 deep":   chain(102, 1, ""),
		"expands to more than 64 MiB": chain(40, 2, strings.Repeat(" ", 4096)),
		"":                            chain(101, 1, ""),
	} {
		r := reader(texts)
		first, err := r.Open("0")
		testprog.Must(t, err)
		if err := include(r, first); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATemplateIsToldByItsNameOrItsTags(t *testing.T) {
	for _, c := range []struct {
		name, text string
		line       int // 0 for no template
	}{
		{"a.conf.j2", "plain", 1},
		{"a.conf", "a\nb {{ name }}", 2},
		{"a.conf", "{% if x %}", 1},
		{"a.conf", "port <%= @port %>", 1},
		{"a.conf", "# {{ name }}\nformat %{+Q}o {%ci}", 0},
	} {
		got := 0
		if template, ok := errors.AsType[*source.Template](source.RefuseTemplate(source.NewFile(c.name, c.text), nil)); ok {
			got = template.At.Number
		}
		if got != c.line {
			t.Errorf("%s with %q: a template at line %d, want %d", c.name, c.text, got, c.line)
		}
	}
}
