package config

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
)

// maxNodes bounds what aliases can expand to.
const maxNodes = 200_000

// A decoder fills a struct from YAML. Unlike the library's, it takes keys in any case, and knows the key and line of each value.
type decoder struct {
	lines map[string]int
	nodes int
}

func (d *decoder) document(text []byte, into *File) error {
	var root, second yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(text))
	if err := stream.Decode(&root); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	if err := stream.Decode(&second); err == nil {
		return errtext.New("it holds more than one YAML document")
	} else if !errors.Is(err, io.EOF) {
		return err // as when a line is indented less than the first
	}
	return d.decode(root.Content[0], reflect.ValueOf(into).Elem(), "")
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, key string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.nodes++
	if d.nodes > maxNodes {
		return keyErrorf(key, "the config has over %d values", maxNodes)
	}
	switch kind := into.Kind(); {
	case node.Tag == "!!null":
		return nil
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.decode(node, into.Elem(), key)
	case kind == reflect.Struct, kind == reflect.Map:
		return d.mapping(node, into, key)
	case kind == reflect.Slice:
		return d.list(node, into, key)
	case node.Kind != yaml.ScalarNode || kind == reflect.Int && node.Tag != "!!int" || node.Decode(into.Addr().Interface()) != nil:
		return keyErrorf(key, "it must be %w", wanted[into.Type()])
	}
	return nil
}

var wanted = map[reflect.Type]error{
	reflect.TypeFor[string]():        errtext.New("one value"),
	reflect.TypeFor[int]():           errtext.New("a whole number"),
	reflect.TypeFor[bool]():          errtext.New("true or false"),
	reflect.TypeFor[time.Duration](): errtext.New("a time such as 30s"),
}

func keyErrorf(key, format string, args ...any) error {
	if key == "" {
		return errtext.Errorf(format, args...)
	}
	return &engine.KeyError{Key: key, Err: errtext.Errorf(format, args...)}
}

func (d *decoder) list(node *yaml.Node, into reflect.Value, key string) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		itemKey := key + "." + strconv.Itoa(i)
		d.lines[itemKey] = item.Line
		if err := d.decode(item, into.Index(i), itemKey); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) mapping(node *yaml.Node, into reflect.Value, parent string) error {
	if node.Kind != yaml.MappingNode {
		return keyErrorf(parent, "it must be keys with values, as in {key: value}")
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for i := 0; i < len(node.Content); i += 2 {
		name := strings.ToLower(node.Content[i].Value)
		key := strings.TrimPrefix(parent+"."+name, ".")
		first := d.lines[key]
		d.lines[key] = node.Content[i].Line
		if first != 0 {
			return keyErrorf(key, "it is already set on line %s", strconv.Itoa(first))
		}
		var target reflect.Value
		if into.Kind() == reflect.Map {
			target = reflect.New(into.Type().Elem()).Elem()
		} else if field, names := fieldNamed(into, name); field.IsValid() {
			target = field
		} else {
			return keyErrorf(key, "unknown key; the keys here are %s", strings.Join(names, ", "))
		}
		if err := d.decode(node.Content[i+1], target, key); err != nil {
			return err
		}
		if into.Kind() == reflect.Map {
			into.SetMapIndex(reflect.ValueOf(node.Content[i].Value), target) // a crawler is shown as its name is written
		}
	}
	return nil
}

func fieldNamed(in reflect.Value, name string) (found reflect.Value, names []string) {
	for _, field := range reflect.VisibleFields(in.Type()) {
		tag, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if tag == "" {
			continue
		}
		names = append(names, tag)
		if tag == name {
			found = in.FieldByIndex(field.Index)
		}
	}
	return found, names
}
