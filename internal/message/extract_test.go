package message

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A sentence is a format that the code or an HTML template says.
type sentence struct {
	file, format string
	singular     string // or ""
}

var (
	// notTheProgram matches the tests and the build tools.
	notTheProgram = regexp.MustCompile(`_test\.go$|testdata/|^(bench|packaging|internal/testutil)/|^\.`)
	// formatAt gives the functions that translate, and which of their arguments is the format.
	formatAt = map[string]int{
		"message.New": 0, "message.Sprintf": 0, "message.Plural": 1, "Sprintf": 0, "Plural": 1,
		"errtext.New": 0, "errtext.Errorf": 0, "errtext.Sprintf": 0, "keyErrorf": 1, "errorAt": 1, "Require": 2,
	}
	inTemplate = regexp.MustCompile(`[{( ](?:say|plural (` + literal + `)) (` + literal + `)`)
	twoWords   = regexp.MustCompile(`\b[a-z]{2,} [a-z]{2,}\b`)
)

const literal = `"(?:[^"\\]|\\.)*"|` + "`[^`]*`"

// extract returns all sentences of the program, in the order of its files.
func extract(t *testing.T) (all []sentence) {
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if kind := path.Ext(name); err != nil || kind != ".go" && kind != ".html" || notTheProgram.MatchString(name) {
			return err
		}
		text, err := fs.ReadFile(root, name)
		if path.Ext(name) == ".go" {
			all = append(all, inGo(t, name, text)...)
			return err
		}
		for _, match := range inTemplate.FindAllStringSubmatch(string(text), -1) {
			all = append(all, sentence{name, unquote(match[2]), unquote(match[1])})
		}
		return err
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d sentences: %v", len(all), err)
	}
	return all
}

func inGo(t *testing.T, name string, text []byte) (found []sentence) {
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		callee := types.ExprString(call.Fun)
		if method := path.Ext(callee); method == ".errorAt" || method == ".Require" {
			callee = method[1:]
		}
		if path.Ext(callee) == ".Errorf" && callee != "fmt.Errorf" { // also that of a line in a config
			callee = "errtext.Errorf"
		}
		isPlainError := callee == "errors.New" || callee == "fmt.Errorf"
		if isPlainError && twoWords.MatchString(constantText(call.Args[0])) && file.Name.Name != "page" {
			t.Errorf("%s: make the error %q with package errtext", name, constantText(call.Args[0]))
		}
		at, translates := formatAt[callee]
		if !translates {
			continue
		}
		s := sentence{file: name, format: constantText(call.Args[at])}
		if strings.HasSuffix(callee, "Plural") {
			s.singular = constantText(call.Args[0])
		}
		if s.format == "" && strings.HasPrefix(callee, "message.") {
			t.Errorf("%s: the format of %s must be written out", name, types.ExprString(call))
		} else if s.format != "" && s.format != "%s" {
			found = append(found, s)
		}
	}
	return found
}

func unquote(literal string) string {
	text, _ := strconv.Unquote(literal)
	return text
}

// constantText marks what is added at run time, so that a text which could never be looked up has no translation.
func constantText(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		return unquote(e.Value)
	case *ast.BinaryExpr:
		left, right := constantText(e.X), constantText(e.Y)
		if left == "" || right == "" {
			return left + "<use a format>" + right
		}
		return left + right
	}
	return ""
}
