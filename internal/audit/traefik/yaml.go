package traefik

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A parser makes the tree of one file.
type parser struct {
	*source.Reader
	file *source.File
	fill func(written string) text
}

var yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func (p parser) parseYAML(text string) (*node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		number, reason := 1, err.Error()
		if parts := yamlError.FindStringSubmatch(reason); parts != nil {
			number, _ = strconv.Atoi(parts[1]) // it may be absent
			reason = parts[2]
		}
		return nil, p.file.Line(max(number, 1)).Errorf("this is not valid YAML: %s", reason)
	}
	root := &node{at: p.file.Line(1)}
	if len(document.Content) == 0 {
		return root, nil
	}
	return root, p.readYAML(root, document.Content[0], false)
}

// nodeBytes is about the memory that a node takes.
const nodeBytes = 256

func (p parser) readYAML(n *node, y *yaml.Node, isCopy bool) error {
	if isCopy {
		if err := p.Expand(n.at, nodeBytes+len(y.Value)); err != nil {
			return err
		}
	}
	return p.Nest(n.at, func() error {
		switch y.Kind {
		case yaml.AliasNode:
			return p.readYAML(n, y.Alias, true)
		case yaml.MappingNode:
			return p.readMapping(n, y, isCopy)
		case yaml.SequenceNode:
			n.isList = true
			for _, item := range y.Content {
				if err := p.readYAML(p.place(n.add(&node{}), y, item, item), item, isCopy); err != nil {
					return err
				}
			}
		default:
			if y.Tag != "!!null" {
				n.text = p.fill(y.Value)
			}
		}
		return nil
	})
}

func (p parser) readMapping(n *node, y *yaml.Node, isCopy bool) error {
	merged := &node{at: n.at}
	for pair := range slices.Chunk(y.Content, 2) {
		key, value := pair[0], pair[1]
		child := merged
		if n.byKey[key.Value] != nil {
			return p.file.Line(key.Line).Errorf("the key %q is there twice", key.Value)
		}
		if key.Tag != "!!merge" {
			child = p.place(n.child(key.Value, p.fill(key.Value), n.at), y, key, value)
		}
		if err := p.readYAML(child, value, isCopy); err != nil {
			return err
		}
	}
	others := []*node{merged}
	if merged.isList {
		others = merged.children
	}
	for _, other := range others {
		for _, child := range other.children {
			if id := child.key.written; n.byKey[id] == nil {
				*n.child(id, child.key, child.at) = *child
			}
		}
	}
	return nil
}

// place finds the lines of a key or an item. Its value goes on for as long as the lines are indented further.
func (p parser) place(n *node, parent, start, value *yaml.Node) *node {
	n.at = p.file.Line(start.Line)
	n.last = start.Line
	depth := len(n.at.Indent())
	if parent.Style&yaml.FlowStyle != 0 || value.Anchor != "" || parent.Kind == yaml.MappingNode && start.Column != depth+1 {
		return n
	}
	n.form = yamlKey
	for number := start.Line + 1; number <= len(p.file.Lines()); number++ {
		line := p.file.Line(number)
		switch words := strings.TrimSpace(line.Text()); {
		case words == "" || words[0] == '#':
		case len(line.Indent()) > depth:
			n.last = number
		default:
			return n
		}
	}
	return n
}
