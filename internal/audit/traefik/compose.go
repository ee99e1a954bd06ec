package traefik

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A container is a service of a Compose file.
type container struct {
	name string
	// layers are the places that define it. A later one overrides an earlier one.
	layers []*node
}

func (c container) top() *node { return c.layers[len(c.layers)-1] }

// get returns a setting from the last layer that has it.
func (c container) get(key string) (n *node) {
	for _, layer := range c.layers {
		n = cmp.Or(layer.get(key), n)
	}
	return n
}

// gather returns the entries of a list or a map in all layers.
func (c container) gather(keys ...string) (entries []*node) {
	for _, layer := range c.layers {
		entries = append(entries, layer.get(keys...).all()...)
	}
	return entries
}

// withIncludes adds the files that a stack includes. One that was in it already is read anew, with the variables that it then has.
func (l *loader) withIncludes(stack []*document) []*document {
	all := slices.Clone(stack)
	included := map[*source.File]*document{}
	for i := 0; i < len(all); i++ {
		for _, item := range all[i].root.get("include").all() {
			for _, name := range cmp.Or(item.get("path"), item).items() {
				if d := l.follow(name, filepath.Join(folderOf(name), name.value), all[i]); d != nil && included[d.File] == nil {
					included[d.File] = d
					all = append(all, d)
				}
			}
		}
	}
	given := slices.DeleteFunc(slices.Clone(stack), func(d *document) bool { return included[d.File] != nil })
	return append(given, all[len(stack):]...)
}

// containersOf lays each service over those that it extends, and over the one of its name in an earlier file of its folder.
func (l *loader) containersOf(composes []*document) (containers []container) {
	for _, compose := range composes {
		for _, service := range compose.root.get("services").all() {
			c := container{service.key.value, []*node{service}}
			for file := compose; c.layers[0].get("extends") != nil && len(c.layers) < source.MaxDepth; {
				extends := c.layers[0].get("extends")
				if name := extends.get("file"); name != nil {
					file = l.follow(name, filepath.Join(folderOf(name), name.value), compose)
				}
				if file == nil {
					break
				}
				base := file.root.get("services", cmp.Or(extends.get("service"), extends).value)
				c.layers = slices.Insert(c.layers, 0, base)
			}
			c.layers = slices.DeleteFunc(c.layers, func(layer *node) bool { return layer == nil })
			i := slices.IndexFunc(containers, func(other container) bool { return isSameService(other.top(), service) })
			switch {
			case i < 0:
				containers = append(containers, c)
			case standsAlone(service) && !strings.Contains(compose.Path, ".override."):
				containers[i] = c
			default:
				containers[i].layers = append(containers[i].layers, c.layers...)
			}
		}
	}
	return containers
}

func isSameService(a, b *node) bool { return a.key.value == b.key.value && folderOf(a) == folderOf(b) }

func standsAlone(service *node) bool {
	return cmp.Or(service.get("image"), service.get("build")) != nil &&
		labelsOf(container{layers: []*node{service}}).get("enable") != nil
}

func folderOf(n *node) string { return filepath.Dir(n.at.File.Path) }

var mainCompose = regexp.MustCompile(`^(?:docker-)?compose\.ya?ml$`)

// stacksOf returns the sets of Compose files that can run together. Files that define the same service, as for development
// and for production, are each taken with the main file, and never with each other. The main file may also run alone.
func stacksOf(composes []*document) (stacks [][]*document) {
	var common, variants []*document
	for _, d := range composes {
		overlaps := func(other *document) bool {
			return other != d && slices.ContainsFunc(d.root.get("services").all(), func(service *node) bool {
				same := other.root.get("services", service.key.value)
				return same != nil && isSameService(service, same)
			})
		}
		if !mainCompose.MatchString(filepath.Base(d.Path)) && slices.ContainsFunc(composes, overlaps) {
			variants = append(variants, d)
		} else {
			common = append(common, d)
		}
	}
	hasRouters := func(d *document) bool { return strings.Contains(strings.ToLower(d.Text), ".rule") }
	if len(variants) == 0 || slices.ContainsFunc(common, hasRouters) {
		stacks = append(stacks, common)
	}
	for _, d := range variants {
		stacks = append(stacks, append(slices.Clone(common), d))
	}
	return stacks
}

// labelsOf returns the tree below "traefik".
func labelsOf(c container) *node {
	return treeOf(slices.Concat(c.gather("labels"), c.gather("deploy", "labels")), keyPart).get("traefik")
}

var (
	keyPart      = regexp.MustCompile(`(?:\$\{[^}]*\}|[^.])+`)
	variablePart = regexp.MustCompile(`[^_]+`)
)

// treeOf reads entries of the form a.b.c=value, or a.b.c: value.
func treeOf(entries []*node, part *regexp.Regexp) *node {
	root := &node{}
	for _, entry := range entries {
		key, value, form := entry.key, entry.text, labelInMap
		if key.value == "" {
			form = labelInList
			key.value, value.value, _ = strings.Cut(entry.value, "=")
			key.written, value.written, _ = strings.Cut(entry.written, "=")
		}
		n := root
		parts, written := part.FindAllString(key.value, source.MaxDepth), part.FindAllString(key.written, source.MaxDepth)
		if entry.form == noForm || len(parts) != len(written) {
			form, written = noForm, parts
		}
		for i, name := range parts {
			n = n.child(strings.ToLower(name), text{value: name, written: written[i]}, entry.at)
			n.form = form
		}
		n.text, n.at, n.last = value, entry.at, entry.last
	}
	return root
}

// flagsOf returns the tree of a container's command line.
func flagsOf(c container) *node {
	var words, flags []*node
	for _, command := range []*node{c.get("entrypoint"), c.get("command")} {
		words = append(words, command.all()...)
		for word := range strings.FieldsSeq(command.String()) {
			words = append(words, &node{text: plain(strings.Trim(word, `"'`)), at: command.at})
		}
	}
	for i, word := range words {
		flag, isFlag := strings.CutPrefix(word.value, "--")
		switch {
		case !isFlag:
			continue
		case strings.Contains(flag, "="):
		case i+1 < len(words) && !strings.HasPrefix(words[i+1].value, "-"):
			flag += "=" + words[i+1].value
		default:
			flag += "=true"
		}
		flags = append(flags, &node{text: plain(flag), at: word.at})
	}
	return treeOf(flags, keyPart)
}

// mountsOf says where the paths inside a container are, as the Compose file has them.
func mountsOf(c container) (mounts []source.Mapping) {
	for _, volume := range c.gather("volumes") {
		outside, inside := volume.get("source").String(), volume.get("target").String()
		if parts := strings.Split(volume.value, ":"); len(parts) > 1 {
			outside, inside = parts[0], parts[1]
		}
		mounts = append(mounts, source.Mapping{From: inside, To: outside})
	}
	for _, config := range c.gather("configs") {
		name := cmp.Or(config.get("source"), config).value
		outside := c.top().parent.parent.get("configs", name, "file").String()
		mounts = append(mounts, source.Mapping{From: cmp.Or(config.get("target").String(), "/"+name), To: outside})
	}
	return slices.DeleteFunc(mounts, func(m source.Mapping) bool { return m.From == "" })
}

// variable matches $$, $NAME, ${NAME} and ${NAME:-default}, whose default may hold a variable.
var variable = regexp.MustCompile(`\$(?:\$|([A-Za-z_]\w*)|\{(\w+)(?:(:?[-+?])((?:\$\{[^{}]*\}|[^}])*))?\})`)

// interpolate fills in variables as Compose does. One without a value or a default is kept, since the server may well have it.
func interpolate(written string, vars map[string]string) text {
	t := text{written: written}
	t.value = variable.ReplaceAllStringFunc(written, func(use string) string {
		parts := variable.FindStringSubmatch(use)
		name, operator := parts[1]+parts[2], parts[3]
		value, isSet := vars[name]
		isGiven := isSet && (value != "" || !strings.HasPrefix(operator, ":"))
		switch {
		case name == "":
			return "$"
		case strings.HasSuffix(operator, "-") && !isGiven, strings.HasSuffix(operator, "+") && isGiven:
			other := interpolate(parts[4], vars)
			t.unset = append(t.unset, other.unset...)
			return other.value
		case isSet || strings.HasSuffix(operator, "+"):
			return value
		}
		t.unset = append(t.unset, "${"+name+"}")
		return "${" + name + "}"
	})
	return t
}

var variableName = regexp.MustCompile(`\$\{?(\w+)`)

// reserve counts what the variables of a text bring in, before they do.
func reserve(r *source.Reader, at source.Line, written string, vars map[string]string) (err error) {
	for _, use := range variableName.FindAllStringSubmatch(written, -1) {
		err = cmp.Or(err, r.Expand(at, len(vars[use[1]])))
	}
	return err
}

var assignment = regexp.MustCompile(`^\s*(?:export\s+)?(\w+)\s*[=:]\s*(?:'([^']*)'|"((?:\\.|[^"\\])*)"|(.*?)\s*(?:\s#.*)?$)`)

// readEnv adds the variables of a .env file. Those that are given win.
func readEnv(r *source.Reader, f *source.File, vars, given map[string]string) error {
	for i, line := range f.Lines() {
		parts := assignment.FindStringSubmatch(line)
		if err := reserve(r, f.Line(i+1), line, vars); err != nil {
			return err
		}
		if parts == nil {
			continue
		}
		if _, isGiven := given[parts[1]]; !isGiven {
			vars[parts[1]] = parts[2] + interpolate(parts[3]+parts[4], vars).value
		}
	}
	return nil
}
