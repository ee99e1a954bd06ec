package crawlbrake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// fill sets every field, at any depth. Each number and string differs from all others.
func fill(value reflect.Value, count *int) {
	*count++
	switch value.Kind() {
	case reflect.Struct:
		for _, field := range value.Fields() {
			fill(field, count)
		}
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), count)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), count)
	case reflect.Map:
		item := reflect.New(value.Type().Elem()).Elem()
		fill(item, count)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(reflect.ValueOf("some_name"), item)
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int:
		value.SetInt(int64(*count))
	default:
		value.SetString(fmt.Sprint("text", *count))
	}
}

func TestJSONAndYAMLUseTheSameKeys(t *testing.T) {
	type embedding struct {
		Config
		Own string `json:"own"`
	}
	want := embedding{Own: "mine"}
	fill(reflect.ValueOf(&want.Config).Elem(), new(0))
	asYAML, err := yaml.Marshal(want.Config)
	testprog.Must(t, err)
	values := map[string]any{"own": "mine"}
	testprog.Must(t, yaml.Unmarshal(asYAML, &values))
	asJSON, err := json.Marshal(values)
	testprog.Must(t, err)

	var got embedding
	strict := json.NewDecoder(bytes.NewReader(asJSON))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s\ndecodes as %+v, %v", asJSON, got, err)
	}
}

func TestAnEmptyListSurvivesJSON(t *testing.T) {
	text, err := json.Marshal(Config{TrustedProxies: []string{}, Shedding: new(false)})
	if want := `{"trusted_proxies":[],"shedding":false}`; string(text) != want {
		t.Errorf("got %s, %v, want %s", text, err, want)
	}
}

func TestEveryFieldDocumentsItsDefault(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "internal/limit/engine/config.go", nil, parser.ParseComments)
	testprog.Must(t, err)
	for node := range ast.Preorder(file) {
		if field, ok := node.(*ast.Field); ok && field.Tag != nil && !strings.Contains(field.Doc.Text(), "Default") {
			t.Errorf("the comment of %s gives no default", field.Names[0])
		}
	}
}
