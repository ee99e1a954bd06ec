package traefik

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A node is a key with its value. YAML, TOML, labels and flags all spell the same tree. A nil node is an absent key.
type node struct {
	text
	key      text
	parent   *node
	children []*node
	byKey    map[string]*node
	isList   bool

	at   source.Line
	last int // the last line of what is written at that line; 0 if the node is only a part of longer keys
	form form
}

// A text is a key or a value.
type text struct {
	value   string
	written string   // with its variables
	unset   []string // the variables that have no value, each as it stands in value: ${NAME}
}

func plain(value string) text { return text{value: value, written: value} }

// A form is the syntax in which lines are added beside a node.
type form int

const (
	noForm form = iota // the node shares its line with others
	yamlKey
	tomlKey
	tomlTable
	labelInList
	labelInMap
)

// get follows keys without regard to case.
func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		i := slices.IndexFunc(n.all(), func(child *node) bool { return child.is(key) })
		if i < 0 {
			return nil
		}
		n = n.children[i]
	}
	return n
}

func (n *node) is(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(n.key.value, key) })
}

func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) String() string {
	if n == nil {
		return ""
	}
	return n.value
}

func (n *node) isTrue() bool {
	is, _ := strconv.ParseBool(n.String()) // all else is false
	return is
}

// orTrue is for a switch that is on unless it says otherwise.
func (n *node) orTrue() bool { return n == nil || n.isOn() }

func (n *node) unsetVariables() []string {
	if n == nil {
		return nil
	}
	return n.unset
}

// list returns the items of a list as one text.
func (n *node) list() (joined string) {
	for _, item := range n.items() {
		joined += item.value + ","
	}
	return joined
}

// isOn reports whether a section is there. As a label or a flag, it can be there and be false.
func (n *node) isOn() bool { return n != nil && !strings.EqualFold(n.value, "false") }

// items returns a list, which may be written as one text with commas.
func (n *node) items() (items []*node) {
	if n.String() == "" {
		return n.all()
	}
	words, written := strings.Split(n.value, ","), strings.Split(n.written, ",")
	for i, word := range words {
		item := &node{text: plain(strings.TrimSpace(word)), at: n.at}
		item.unset = slices.DeleteFunc(slices.Clone(n.unset), func(name string) bool { return !strings.Contains(word, name) })
		if len(written) == len(words) {
			item.written = strings.TrimSpace(written[i])
		}
		items = append(items, item)
	}
	return items
}

// settings returns what a node says, whatever its order and its case.
func (n *node) settings() []string {
	lines := []string{n.value}
	for _, child := range n.children {
		for _, line := range child.settings() {
			lines = append(lines, strings.ToLower(child.key.value)+"."+line)
		}
	}
	slices.Sort(lines)
	return lines
}

// child returns the child that has an id, and adds it if there is none.
func (n *node) child(id string, key text, at source.Line) *node {
	if n.byKey == nil {
		n.byKey = map[string]*node{}
	}
	if n.byKey[id] == nil {
		n.byKey[id] = n.add(&node{key: key, at: at})
	}
	return n.byKey[id]
}

func (n *node) add(child *node) *node {
	child.parent = n
	n.children = append(n.children, child)
	return child
}
