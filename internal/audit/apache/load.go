// Package apache is the model of Apache 2.4: its sections, .htaccess files, access rules, mod_rewrite and mod_evasive.
package apache

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// Server finds and reads the configs of Apache.
var Server = &sim.Server{
	Kind:        webserver.Apache,
	UsualPlaces: []string{"/etc/apache2/apache2.conf", "/etc/httpd/conf/httpd.conf", "/usr/local/apache2/conf/httpd.conf"},
	Claims:      claims,
	Load:        load,
}

var (
	ownSuffix = regexp.MustCompile(`(?i)^[^.]*$|\.(?:conf|load|inc|vhost|txt|cfg)$`)
	// A program or a manual may speak of directives, but it does not start with one.
	firstWord = regexp.MustCompile(`(?m)^[ \t]*([^#\s]\S*)`)
	ownWord   = regexp.MustCompile(`^(?:<(?:if|files|limit|require|directory|location|virtualhost)|rewrite\w|redirect|header$|setenvif|` +
		`browsermatch|errordocument|fallback|sec|dos|server\w|loadmodule|documentroot|allowoverride|proxypass|remoteip|` +
		`(?:order|allow|deny|require|satisfy|listen|define|alias|include|includeoptional)$)`)
	ownLine = regexp.MustCompile(`(?im)^[ \t]*(?:<(?:VirtualHost|Directory|IfModule|Location|Files|Require)\w*[ \t>]|` +
		`(?:Rewrite(?:Engine|Cond|Rule)|SetEnvIf\w*|BrowserMatch\w*|LoadModule|DocumentRoot|ServerRoot|DOS(?:Page|Site)Count)[ \t]|` +
		`(?:Deny|Allow)[ \t]+from[ \t]|Require[ \t]+(?:all|not|ip)[ \t])`)
	nginxLine = regexp.MustCompile(`(?m)^[ \t]*(?:server|http|location[ \t].*)[ \t]*\{[ \t]*$`)
	// mainLine is in a main file, and serverLine in any that cannot be a .htaccess.
	mainLine   = regexp.MustCompile(`(?im)^[ \t]*(?:ServerRoot|PidFile|DefaultRuntimeDir)[ \t]`)
	serverLine = regexp.MustCompile(`(?im)^[ \t]*(?:<(?:VirtualHost|Directory|Location)|(?:Listen|LoadModule|DocumentRoot|DOS\w+|` +
		`Include\w*)[ \t])`)
)

func claims(name string, f *source.File) bool {
	switch {
	case name == ".htaccess":
		return true
	case isNamedHtaccess(name):
		return startsAsConfig(f)
	}
	return ownSuffix.MatchString(name) && ownLine.MatchString(f.Text) && !nginxLine.MatchString(f.Text) &&
		(strings.HasSuffix(name, ".conf") || startsAsConfig(f))
}

func startsAsConfig(f *source.File) bool {
	first := firstWord.FindStringSubmatch(f.Text)
	if first == nil { // only comments
		return true
	}
	word := strings.ToLower(first[1])
	return ownWord.MatchString(word) || inert.MatchString(word)
}

func isNamedHtaccess(name string) bool { return strings.Contains(strings.ToLower(name), "htaccess") }

func isHtaccess(f *source.File) bool {
	name := filepath.Base(f.Path)
	return isNamedHtaccess(name) || !strings.Contains(name, ".") && !serverLine.MatchString(f.Text)
}

func isMain(f *source.File) bool {
	return mainLine.MatchString(f.Text) || slices.Contains([]string{"httpd.conf", "apache2.conf"}, filepath.Base(f.Path))
}

// load reads the main files first. Without one, the other files of the server are read as one config.
// Each .htaccess that is left over, and has none above it, is the root of a site.
func load(r *source.Reader, paths []string) (models []sim.Model, err error) {
	var mains, parts, htaccess []*source.File
	for _, path := range paths {
		switch f, err := r.Open(path); {
		case err != nil:
			return nil, err
		case isHtaccess(f):
			htaccess = append(htaccess, f)
		case isMain(f):
			mains = append(mains, f)
		default:
			parts = append(parts, f)
		}
	}
	slices.SortStableFunc(htaccess, func(a, b *source.File) int { return len(filepath.Dir(a.Path)) - len(filepath.Dir(b.Path)) })
	isRead := map[*source.File]bool{}
	read := func(files ...*source.File) error {
		m, err := newCompiler(r, files[0], htaccess).compile(files)
		if err != nil {
			return err
		}
		for _, f := range m.Config().Files {
			isRead[f] = true
		}
		models = append(models, m)
		return nil
	}
	if len(mains) == 0 && len(parts) > 0 {
		err = read(parts...)
	}
	for _, f := range slices.Concat(mains, htaccess) {
		if err == nil && !isRead[f] {
			err = read(f)
		}
	}
	return models, err
}

// A compiler turns directives into a model.
type compiler struct {
	*model
	*parser
	given []*source.File // the .htaccess files that the user named, or that were found in the folder
	host  *host
	err   error
	// readsAgent is set once a line tests the user agent.
	readsAgent bool
}

func newCompiler(r *source.Reader, main *source.File, given []*source.File) *compiler {
	m := &model{Layout: sim.NewLayout(webserver.Apache, r, main), main: &host{}, directives: map[source.Line]*directive{}}
	m.setters = map[string][]*setter{}
	m.lookups = map[string]string{}
	p := &parser{Reader: r, layout: &m.Layout, folder: filepath.Dir(main.Path), defined: map[string]string{}, modules: map[string]bool{}}
	maps.Copy(p.defined, r.Vars)
	m.isSetByRule = map[string]bool{}
	m.files = p
	m.main.at = main.Line(1)
	return &compiler{model: m, parser: p, given: given, host: m.main}
}

func (c *compiler) compile(files []*source.File) (*model, error) {
	if isHtaccess(files[0]) {
		return c.model, c.compileAlone(files[0])
	}
	if !isMain(files[0]) {
		c.Config().NotSeen = message.Sprintf("Apache's main config was not seen. It could add limits and blocks.")
	}
	var block []*directive
	for _, f := range files {
		if f != files[0] && slices.Contains(c.Config().Files, f) { // an earlier one has included it
			continue
		}
		more, err := c.parseFile(f)
		if err != nil {
			return nil, err
		}
		block = append(block, more...)
	}
	c.read(&c.main.section, block)
	c.addSites()
	return c.model, c.err
}

// compileAlone takes the folder of a .htaccess for the document root of a site with HTTPS.
func (c *compiler) compileAlone(f *source.File) error {
	c.Config().NotSeen = message.Sprintf("Apache's main config was not seen. It could add limits and blocks. " +
		"The folder of this .htaccess was taken for the document root.")
	c.main.root = cmp.Or(folderOf(c.Files().Resolve(c.folder)), usualRoot)
	c.main.localRoot = c.folder
	c.main.listens = []sim.Listen{{Address: "*", Port: "443", TLS: true}}
	c.main.allowsOverride = new(true)
	c.readHtaccess(c.main, "", f)
	if own := c.main.htaccess[""]; c.err == nil && own.closesFolder() {
		c.Config().NoSite = message.Sprintf("This .htaccess only closes its folder to everyone, so it is not that of a site.")
		return nil
	}
	c.addSites()
	return c.err
}

// readFolders reads the .htaccess of the document root, those one level below it, and those that were given.
func (c *compiler) readFolders(h *host) {
	folders := []string{""}
	entries, _ := c.Files().ReadDir(h.localRoot) // a root that is not here is reported for each request
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, "/"+entry.Name())
		}
	}
	for _, f := range c.given {
		if folder, isInside := source.CutFolder(filepath.Dir(c.Files().Resolve(f.Path)), c.Files().Resolve(h.localRoot)); isInside {
			folders = append(folders, folderOf(folder))
		}
	}
	for _, folder := range folders {
		path := filepath.Join(h.localRoot, folder, ".htaccess")
		if _, err := c.Files().Stat(path); err != nil || h.htaccess[folder] != nil || !c.allowsHtaccess(h, h.root+folder) {
			continue
		}
		if f, err := c.Open(path); err == nil {
			c.readHtaccess(h, folder, f)
		} else {
			c.AddProblem(sim.NotSeen(h.at, path))
		}
	}
}

func (c *compiler) readHtaccess(h *host, folder string, f *source.File) {
	block, err := c.parseFile(f)
	if c.err == nil {
		c.err = err
	}
	s := &section{at: f.Line(1), kind: inDirectory, path: h.root + folder}
	if h.htaccess == nil {
		h.htaccess = map[string]*section{}
	}
	h.htaccess[folder] = s
	c.host = h
	c.read(s, block)
	if folder != "" && !s.closesFolder() {
		c.TellPaths(folder + "/")
	}
}
