package apache

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A directive is one line, or a section with all that is in it.
type directive struct {
	at           source.Line
	opened, last int    // the numbers of the last line of its own text, and of all that is in it
	written      string // its name
	name         string // in lower case, and with the "<" of a section
	text         string // all that follows the name
	args         []string
	block        []*directive
}

func (d *directive) arg(i int) string {
	if i >= len(d.args) {
		return ""
	}
	return d.args[i]
}

// A parser does what Apache does while it reads: includes, variables, and the sections that depend on no request.
type parser struct {
	*source.Reader
	layout     *sim.Layout
	folder     string // of the main file
	serverRoot string
	defined    map[string]string
	modules    map[string]bool // by their short names
}

var (
	wordPattern = regexp.MustCompile(`"((?:\\.|[^"\\])*)"?|'((?:\\.|[^'\\])*)'?|\S+`)
	unescaper   = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`)
	escaper     = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	variable    = regexp.MustCompile(`\$\{(\w+)\}`)
)

func splitWords(text string) (words []string) {
	for _, parts := range wordPattern.FindAllStringSubmatch(text, -1) {
		word := parts[0]
		if word[0] == '"' || word[0] == '\'' {
			word = parts[1] + parts[2]
		}
		words = append(words, unescaper.Replace(word))
	}
	return words
}

func (p *parser) parseFile(f *source.File) ([]*directive, error) {
	p.layout.AddFile(f)
	isOwn := func(line string) bool { return strings.Contains(line, "%{") && !strings.Contains(line, "{{") }
	if err := source.RefuseTemplate(f, isOwn); err != nil {
		return nil, err
	}
	number := 0
	return p.parseBlock(f, &number, nil, true)
}

// parseBlock reads up to the end of a section, or of the file if there is none. In one that is not active, it follows no line.
func (p *parser) parseBlock(f *source.File, number *int, section *directive, isActive bool) (block []*directive, err error) {
	for *number < len(f.Lines()) {
		d, err := p.nextLine(f, number)
		var inside []*directive
		switch {
		case err != nil:
		case d == nil:
			continue
		case strings.HasPrefix(d.name, "</"):
			if section == nil || d.name[2:] != section.name[1:] {
				return nil, d.at.Errorf("%s> closes no section", d.written)
			}
			section.last = d.at.Number
			return block, nil
		case strings.HasPrefix(d.name, "<"):
			inside, err = p.parseSection(f, number, d, isActive)
		case isActive:
			inside, err = p.follow(d)
		}
		if err != nil {
			return nil, err
		}
		block = append(block, inside...)
	}
	if section != nil {
		return nil, section.at.Errorf("%s> is not closed", section.written)
	}
	return block, nil
}

// nextLine returns nil for an empty line or a comment.
func (p *parser) nextLine(f *source.File, number *int) (d *directive, err error) {
	*number++
	d = &directive{at: f.Line(*number)}
	var joined strings.Builder
	for strings.HasSuffix(f.Line(*number).Text(), `\`) && *number < len(f.Lines()) {
		joined.WriteString(strings.TrimSuffix(f.Line(*number).Text(), `\`))
		*number++
	}
	text := strings.TrimSpace(joined.String() + f.Line(*number).Text())
	if text == "" || text[0] == '#' {
		return nil, nil
	}
	text = variable.ReplaceAllStringFunc(text, func(use string) string {
		value, isSet := p.defined[use[2:len(use)-1]]
		if err = errors.Join(err, p.Expand(d.at, len(value))); !isSet || err != nil {
			return use
		}
		return value
	})
	if end := strings.LastIndexByte(text, '>'); strings.HasPrefix(text, "<") && end > 0 {
		text = text[:end]
	}
	end := strings.IndexAny(text+" ", " \t")
	d.opened = *number
	d.last = *number
	d.written = text[:end]
	d.name = strings.ToLower(d.written)
	d.text = strings.TrimSpace(text[end:])
	d.args = splitWords(d.text)
	return d, err
}

// parseSection returns the section, or what is in it if its condition is settled already.
func (p *parser) parseSection(f *source.File, number *int, d *directive, isActive bool) (block []*directive, err error) {
	holds, isSettled := p.settle(d)
	// The command line may define a name that the file itself does not.
	if name := d.arg(0); d.name == "<ifdefine" && isActive && !holds && !strings.HasPrefix(name, "!") &&
		!strings.Contains(strings.ReplaceAll(d.at.File.Text, "IfDefine", ""), "Define "+name) {
		p.layout.AddProblem(sim.NotSeen(d.at, name))
	}
	err = p.Nest(d.at, func() error {
		d.block, err = p.parseBlock(f, number, d, isActive && holds)
		return err
	})
	switch {
	case !isActive || !holds:
		return nil, err
	case isSettled:
		return d.block, err
	}
	return []*directive{d}, err
}

var (
	moduleName = regexp.MustCompile(`^mod_|\.(?:c|cpp|so)$|_module$`)
	builtIn    = strings.Fields("core so watchdog http http_core log_config logio version unixd")
	version    = regexp.MustCompile(`^(!?)(<=|>=|<|>|==?|) ?(\d[\d.]*)$`)
)

func (p *parser) settle(d *directive) (holds, isSettled bool) {
	name, isNot := strings.CutPrefix(d.arg(0), "!")
	switch d.name {
	case "<ifmodule":
		// Every server loads authz_core. So without that line, the list of modules is not in sight, and each is taken to be there.
		name = moduleName.ReplaceAllString(name, "")
		return isNot != (!p.modules["authz_core"] || p.modules[name] || p.modules[name+"20"] || slices.Contains(builtIn, name)), true
	case "<ifdefine":
		_, isDefined := p.defined[name]
		return isNot != isDefined, true
	case "<ifversion":
		if parts := version.FindStringSubmatch(d.text); parts != nil {
			order := strings.Compare("2.4.99", parts[3])
			holds = order < 0 && strings.Contains(parts[2], "<") || order > 0 && strings.Contains(parts[2], ">")
			return holds != (parts[1] == "!"), true
		}
	}
	return true, false
}

// follow returns the directive, or the lines that it includes.
func (p *parser) follow(d *directive) ([]*directive, error) {
	switch d.name {
	case "define":
		p.defined[d.arg(0)] = d.arg(1)
	case "undefine":
		delete(p.defined, d.arg(0))
	case "serverroot":
		p.serverRoot = d.arg(0)
	case "loadmodule":
		p.modules[moduleName.ReplaceAllString(d.arg(0), "")] = true
		p.modules[moduleName.ReplaceAllString(filepath.Base(d.arg(1)), "")] = true // as in evasive20_module from mod_evasive24.so
		return []*directive{d}, nil
	case "include", "includeoptional":
		return p.include(d)
	default:
		return []*directive{d}, nil
	}
	return nil, nil
}

var usualRoots = []string{"/etc/apache2", "/etc/httpd", "/usr/local/apache2", "/usr/local/apache"}

// locate returns where a path of the config is on this machine.
func (p *parser) locate(path string) string {
	root := p.folder
	if filepath.Base(p.Files().Resolve(root)) == "conf" { // as Red Hat and Apache itself lay out the files
		root = filepath.Join(root, "..")
	}
	roots := usualRoots
	if strings.HasPrefix(p.serverRoot, "/") {
		roots = []string{p.serverRoot}
		if source.IsInside(p.serverRoot, p.Files().Resolve(p.folder)) {
			root = p.serverRoot
		}
	}
	return p.Place(path, root, roots...)
}

func (p *parser) include(d *directive) (block []*directive, err error) {
	path := p.locate(d.arg(0))
	paths, folder := []string{path}, filepath.Dir(path)
	if info, err := p.Files().Stat(path); err == nil && info.IsDir() {
		paths = source.Glob{Folder: path, Wild: "*"}.Files(p.Files())
	} else if source.IsGlob(d.arg(0)) {
		glob := source.PlaceGlob(d.arg(0), path)
		paths, folder = glob.Files(p.Files()), glob.Folder
	}
	// An optional file is known to be absent only if its folder is here.
	_, folderErr := p.Files().Stat(folder)
	mayBeAbsent := (d.name == "includeoptional" || len(paths) == 0) && folderErr == nil && !p.Partial
	isMissing := len(paths) == 0 && !mayBeAbsent
	for _, path := range paths {
		f, err := p.Open(path)
		if _, isUnreadable := errors.AsType[*fs.PathError](err); isUnreadable {
			_, statErr := p.Files().Stat(path)
			isMissing = isMissing || !mayBeAbsent || statErr == nil || len(paths) > 1 || source.IsGlob(d.arg(0))
			continue
		}
		if err == nil {
			err = p.Include(d.at, f, func() error {
				included, err := p.parseFile(f)
				block = append(block, included...)
				return err
			})
		}
		if err != nil {
			return nil, err
		}
	}
	if isMissing && filepath.Base(d.arg(0)) != "options-ssl-apache.conf" { // Certbot's, which has only TLS settings
		p.layout.AddProblem(sim.NotSeen(d.at, d.arg(0)))
	}
	return block, nil
}
