package traefik

import (
	"errors"
	"sort"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A tomlReader turns the expressions of a TOML file into a tree.
type tomlReader struct {
	parser
	lineEnds []int
}

func (p parser) parseTOML(text string) (*node, error) {
	t := tomlReader{parser: p}
	for i := range len(text) {
		if text[i] == '\n' {
			t.lineEnds = append(t.lineEnds, i)
		}
	}
	var toml unstable.Parser
	toml.Reset([]byte(text))
	root := &node{at: p.file.Line(1)}
	for table := root; toml.NextExpression(); {
		var err error
		if e := toml.Expression(); e.Kind == unstable.KeyValue {
			err = t.readPair(table, e, tomlKey)
		} else {
			table, err = t.follow(root, e, tomlTable)
		}
		if err != nil {
			return nil, err
		}
	}
	if err, failed := errors.AsType[*unstable.ParserError](toml.Error()); failed {
		offset := min(max(cap(toml.Data())-cap(err.Highlight), 0), len(text))
		return nil, t.lineAt(offset).Errorf("this is not valid TOML: %s", err.Message)
	}
	return root, toml.Error()
}

func (t tomlReader) lineAt(offset int) source.Line {
	return t.file.Line(1 + sort.SearchInts(t.lineEnds, offset))
}

// follow returns the node that the dotted key of a table or a pair names.
func (t tomlReader) follow(n *node, e *unstable.Node, form form) (*node, error) {
	var at source.Line
	for keys, depth := e.Key(), 0; keys.Next(); depth++ {
		at = t.lineAt(int(keys.Node().Raw.Offset))
		if depth == source.MaxDepth {
			return nil, at.Errorf("blocks and includes are nested more than %d deep", source.MaxDepth)
		}
		if n.isList && len(n.children) > 0 {
			n = n.children[len(n.children)-1]
		}
		key := string(keys.Node().Data)
		n = n.child(key, t.fill(key), at)
		if depth > 0 && form == tomlKey { // a line beside it would need the same first keys
			form = noForm
		}
	}
	if e.Kind == unstable.ArrayTable {
		n.isList = true
		n = n.add(&node{})
	}
	if n.last != 0 {
		return nil, at.Errorf("the key %q is there twice", n.key.written)
	}
	n.at, n.last, n.form = at, at.Number, form
	return n, nil
}

func (t tomlReader) readPair(table *node, pair *unstable.Node, form form) error {
	n, err := t.follow(table, pair, form)
	if err != nil {
		return err
	}
	n.last = max(n.last, t.lineAt(int(pair.Raw.Offset+pair.Raw.Length)-1).Number)
	return t.readValue(n, pair.Value())
}

func (t tomlReader) readValue(n *node, value *unstable.Node) error {
	n.isList = value.Kind == unstable.Array
	if !n.isList && value.Kind != unstable.InlineTable {
		n.text = t.fill(string(value.Data))
		return nil
	}
	return t.Nest(n.at, func() (err error) {
		for parts := value.Children(); err == nil && parts.Next(); {
			if n.isList {
				err = t.readValue(n.add(&node{at: n.at}), parts.Node())
			} else {
				err = t.readPair(n, parts.Node(), noForm)
			}
		}
		return err
	})
}
