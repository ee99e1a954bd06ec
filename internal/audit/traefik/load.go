// Package traefik is the model of Traefik. It reads static and dynamic files in YAML and TOML, and the labels of Compose files.
package traefik

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// Server finds and reads the configs of Traefik.
var Server = &sim.Server{Kind: webserver.Traefik, UsualPlaces: usualPlaces, Claims: claims, Load: load}

var usualPlaces = []string{"/etc/traefik/traefik.toml", "/etc/traefik/traefik.yaml", "/etc/traefik/traefik.yml"}

const indentedLines = `:.*\n(?:(?:[ \t#].*)?\n)*?[ \t]+`

var (
	suffixes   = []string{".yml", ".yaml", ".toml"}
	manifest   = regexp.MustCompile(`(?m)^apiVersion:`)
	isCompose  = regexp.MustCompile(`(?m)^(?:services|include):`).MatchString
	ownCompose = regexp.MustCompile(`(?im)^[^#\n]*\btraefik\.(?:http\.|enable\b|frontend\.)|^[^#\n]*--entrypoints\.|` +
		`^\s+image:\s*["']?(?:\S*/)?traefik(?:[:@"'\s]|$)`)
	ownYAML = regexp.MustCompile(`(?im)^(?:(?:http|tcp|udp)` + indentedLines + `(?:routers|middlewares|services|serversTransports):|` +
		`tls` + indentedLines + `(?:certificates|options|stores):|entryPoints` + indentedLines + `address:|` +
		`providers` + indentedLines + `(?:docker|swarm|file):\s*(?:\{\}|\n\s+(?:filename|directory|watch|endpoint|exposedByDefault|` +
		`network):))`)
	ownTOML = regexp.MustCompile(`(?im)^\s*\[+(?:(?:http|tcp|udp)\.(?:routers|middlewares|services)|tls\.(?:certificates|options|stores)|` +
		`entryPoints|providers\.(?:docker|swarm|file))[.\]]`)
)

func claims(name string, f *source.File) bool {
	suffix := strings.ToLower(filepath.Ext(name))
	switch {
	case suffix != "" && !slices.Contains(suffixes, suffix), manifest.MatchString(f.Text):
		return false
	case isCompose(f.Text):
		return ownCompose.MatchString(f.Text)
	}
	return ownYAML.MatchString(f.Text) || ownTOML.MatchString(f.Text)
}

// A document is a file with its tree.
type document struct {
	*source.File
	root *node
	env  *source.File // the .env that fills in its variables, or nil
	vars map[string]string
}

// An instance is one Traefik with all that it reads.
type instance struct {
	static     *node // nil if it is in no file
	mounts     []source.Mapping
	folder     string // from which the mounts start
	containers []container
	dynamic    []*document
	// hasAllFiles is set if all that the file provider reads is in sight.
	hasAllFiles bool
	config      sim.Config
}

// A reading is a file with the .env of the file that names it, if there is one.
type reading struct{ file, env *source.File }

// A loader does each reading once.
type loader struct {
	*source.Reader
	documents map[reading]*document
	config    *sim.Config // of the instance that is being read
	err       error
}

func load(r *source.Reader, paths []string) (models []sim.Model, err error) {
	l := &loader{Reader: r, documents: map[reading]*document{}}
	var composes, statics, dynamic []*document
	for _, path := range paths {
		d, err := l.open(path, &document{vars: r.Vars})
		switch {
		case err != nil:
			return nil, err
		case isCompose(d.Text):
			composes = append(composes, d)
		case isStatic(d.root):
			statics = append(statics, d)
		default:
			dynamic = append(dynamic, d)
		}
	}
	for _, stack := range stacksOf(composes) {
		for _, in := range l.instancesOf(stack, statics) {
			l.config = &in.config
			l.readFileProvider(in, dynamic)
			if l.err != nil {
				return nil, l.err
			}
			m, err := compile(r, in)
			if err != nil {
				return nil, err
			}
			models = append(models, m)
		}
	}
	return models, nil
}

func isStatic(root *node) bool { return cmp.Or(root.get("entryPoints"), root.get("providers")) != nil }

var (
	// Traefik fills in these tags itself, as does Docker.
	envTag = regexp.MustCompile("\\{\\{-?\\s*env\\s+[\"`](\\w+)[\"`]\\s*-?\\}\\}")
	ownTag = regexp.MustCompile(`(?i:defaultRule)|\{\{\s*\.(?:Name|ID|FullID|Image|Node|Task|Service|Daemon)`)
	// goTag is in the settings of many containers. Docker does not fill it in.
	goTag = regexp.MustCompile(`\{\{-?\s*(?:\w+ +)*[.$]`)
	// envMark stands for an envTag, and is a plain word in YAML.
	envMark = regexp.MustCompile(`__env_(\w+?)__`)
)

// open reads a file. A Compose file takes over the variables of the one that names it.
func (l *loader) open(path string, from *document) (*document, error) {
	f, err := l.Open(path)
	if d := l.documents[reading{f, from.env}]; err != nil || d != nil {
		return d, err
	}
	isForCompose := isCompose(f.Text)
	isOwn := func(line string) bool {
		isOfTemplate := strings.Contains(line, "traefik") || strings.Contains(line, ".Values")
		hasOnlyEnvTags := envTag.MatchString(line) && !strings.Contains(envTag.ReplaceAllString(line, ""), "{{")
		return isForCompose && goTag.MatchString(line) && !isOfTemplate || ownTag.MatchString(line) || hasOnlyEnvTags
	}
	if err := source.RefuseTemplate(f, isOwn); err != nil {
		return nil, err
	}
	d := &document{File: f}
	p := parser{l.Reader, f, l.fillEnvTags}
	if isForCompose {
		p.fill = l.composeFiller(d, from.vars)
	}
	text, suffix := envTag.ReplaceAllString(f.Text, "__env_${1}__"), strings.ToLower(filepath.Ext(path))
	if suffix == ".toml" || !slices.Contains(suffixes, suffix) && ownTOML.MatchString(text) {
		d.root, err = p.parseTOML(text)
	} else {
		d.root, err = p.parseYAML(text)
	}
	if err != nil {
		return nil, cmp.Or(source.RefuseTemplate(f, nil), err)
	}
	l.documents[reading{f, from.env}] = d
	return d, l.err
}

func (l *loader) fillEnvTags(marked string) text {
	t := text{written: envMark.ReplaceAllString(marked, "{{ env `$1` }}")}
	t.value = envMark.ReplaceAllStringFunc(marked, func(mark string) string {
		filled := interpolate(envMark.ReplaceAllString(mark, "$${$1}"), l.Vars)
		t.unset = append(t.unset, filled.unset...)
		return filled.value
	})
	return t
}

func (l *loader) composeFiller(d *document, given map[string]string) func(string) text {
	vars := map[string]string{}
	d.vars = vars
	maps.Copy(vars, given)
	if d.Real != "" {
		d.env, _ = l.Open(filepath.Join(filepath.Dir(d.Path), ".env")) // without it, its variables are reported as not set
	}
	if d.env != nil {
		l.err = cmp.Or(l.err, readEnv(l.Reader, d.env, vars, given))
	}
	return func(written string) text {
		if l.err = cmp.Or(l.err, reserve(l.Reader, d.Line(1), written, vars)); l.err != nil {
			return text{}
		}
		return interpolate(written, vars)
	}
}

// follow opens a file that a line names. If it cannot, that is a problem of the config, and it returns nil.
func (l *loader) follow(name *node, path string, from *document) *document {
	d, err := l.open(path, cmp.Or(from, &document{vars: l.Vars}))
	template, isTemplate := errors.AsType[*source.Template](err)
	_, isInvalid := errors.AsType[*source.SyntaxError](err)
	switch {
	case isTemplate:
		l.config.Problems = append(l.config.Problems, sim.Problem{At: template.At, Reason: template.Error()})
	case isInvalid, errors.Is(err, source.ErrTooLarge):
		l.err = cmp.Or(l.err, err)
	case err != nil:
		l.reportMissing(name)
	default:
		l.use(d)
		return d
	}
	return nil
}

func (l *loader) reportMissing(name *node) {
	l.config.Problems = append(l.config.Problems, sim.NotSeen(name.at, name.value))
}

func (l *loader) use(documents ...*document) {
	for _, d := range documents {
		for _, f := range []*source.File{d.File, d.env} {
			if f != nil && !slices.Contains(l.config.Files, f) {
				l.config.Files = append(l.config.Files, f)
			}
		}
	}
}

var traefikImage = regexp.MustCompile(`(?:^|/)traefik(?:$|[:@])`)

func (c container) isTraefik() bool {
	return traefikImage.MatchString(c.get("image").String()) || isStatic(flagsOf(c))
}

// instancesOf returns an instance for each static configuration, or one that has none.
func (l *loader) instancesOf(stack, statics []*document) (instances []*instance) {
	common := instance{}
	l.config = &common.config
	l.use(stack...)
	common.containers = l.containersOf(l.withIncludes(stack))
	unread := common.config.Problems
	for _, c := range common.containers {
		if !c.isTraefik() {
			continue
		}
		common.mounts, common.folder = mountsOf(c), folderOf(c.top())
		if in := l.start(common); l.readStatic(in, c) {
			isRival := func(other container) bool { return other.top() != c.top() && other.isTraefik() } // as one for development is
			in.containers = slices.DeleteFunc(slices.Clone(in.containers), isRival)
			instances = append(instances, in)
		} else {
			unread = in.config.Problems
		}
	}
	if len(instances) > 0 {
		return instances
	}
	for _, d := range statics {
		in := l.start(common)
		in.static = d.root
		l.use(d)
		instances = append(instances, in)
	}
	if len(instances) == 0 {
		common.config.Problems = unread
		return []*instance{&common}
	}
	return instances
}

// start begins to read a copy of an instance.
func (l *loader) start(in instance) *instance {
	in.config.Files, in.config.Problems = slices.Clip(in.config.Files), slices.Clip(in.config.Problems)
	l.config = &in.config
	return &in
}

// readStatic takes the first of a file, the flags and the environment, since Traefik never mixes them.
func (l *loader) readStatic(in *instance, c container) (isFound bool) {
	flags := flagsOf(c)
	places := slices.Concat([]string{flags.get("configFile").String()}, usualPlaces,
		[]string{"/traefik.toml", "/traefik.yaml", "/traefik.yml"})
	for _, place := range places {
		if _, isMounted := source.Map(in.mounts, place); !isMounted || place == "" {
			continue
		}
		name := &node{text: plain(place), at: c.layers[0].at}
		if path := l.find(in, place, in.folder); path != "" {
			if d := l.follow(name, path, nil); d != nil {
				in.static = d.root
			}
			return in.static != nil
		}
		if slices.ContainsFunc(in.mounts, func(m source.Mapping) bool { return m.From == place }) {
			l.reportMissing(name)
			return false
		}
	}
	for _, root := range []*node{flags, treeOf(c.gather("environment"), variablePart).get("traefik")} {
		if isStatic(root) {
			in.static = root
			return true
		}
	}
	return false
}

// find returns where a path of the server is on this machine, or "". Without a mapping, it looks only beside the config.
func (l *loader) find(in *instance, path, folder string) string {
	mapped, isMapped := source.Map(l.Mappings, path)
	if outside, isMounted := source.Map(in.mounts, filepath.ToSlash(filepath.Join("/", path))); isMounted && !isMapped {
		path, folder = outside, in.folder
		mapped, isMapped = source.Map(l.Mappings, path)
	}
	places := []string{mapped}
	if !isMapped {
		places = nil
		for rest, more := path, true; more && rest != ""; _, rest, more = strings.Cut(rest, "/") {
			places = append(places, filepath.Join(folder, rest))
		}
	}
	for _, place := range places {
		if _, err := l.Files().Stat(place); err == nil {
			return place
		}
	}
	return ""
}

// readFileProvider reads what the static configuration names. If that is not in sight, the given files stand for it.
func (l *loader) readFileProvider(in *instance, given []*document) {
	provider := in.static.get("providers", "file")
	name := cmp.Or(provider.get("directory"), provider.get("filename"))
	if in.static != nil && name == nil {
		in.hasAllFiles = true
		return
	}
	var paths []string
	if name != nil {
		paths = append(paths, l.find(in, name.value, folderOf(name)))
		for _, mount := range in.mounts {
			if rest, isInside := source.CutFolder(mount.From, name.value); isInside && rest != "" {
				paths = append(paths, l.find(in, mount.From, in.folder))
			}
		}
		if _, isMounted := source.Map(in.mounts, name.value); !isMounted && len(paths) > 1 { // only its files are
			paths = paths[1:]
		}
	}
	if name == nil || slices.Contains(paths, "") {
		in.dynamic = given
		l.use(given...)
		if name != nil && len(given) == 0 {
			l.reportMissing(name)
		}
		return
	}
	before := len(in.config.Problems)
	for _, path := range paths {
		l.readFolder(in, name, path)
	}
	in.hasAllFiles = !l.Partial && len(in.config.Problems) == before && len(in.dynamic) > 0
}

func (l *loader) readFolder(in *instance, name *node, path string) {
	err := source.Walk(l.Files(), path, func(file string, err error) error {
		if err == nil && slices.Contains(suffixes, strings.ToLower(filepath.Ext(file))) {
			if d := l.follow(name, file, nil); d != nil && !slices.Contains(in.dynamic, d) {
				in.dynamic = append(in.dynamic, d)
			}
		}
		return err
	})
	l.err = cmp.Or(l.err, err)
}
