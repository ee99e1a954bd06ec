package conf

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// The Rest of a folder is what its first main file does not load.
type Rest struct {
	Configs []*Config // each further main file, then the first one with the site files that nothing includes
	Paths   []string  // the files for which those were read
	Skipped []Skipped
	Notices []string
}

// Skipped is a file that may hold a limit, and that could not be judged.
type Skipped struct {
	Path   string
	Line   int
	Source string // the line itself
	Reason string
	Advice string // empty if Reason has it
}

// Rest reads the rest of the folder. It is empty if the config is not a folder or a YAML file.
func (c *Config) Rest() *Rest {
	rest, list := &Rest{}, c.options.listing
	read := map[string]bool{}
	rest.markRead(c, read)
	if c.bundle != nil {
		read[c.resolve(c.bundle.path)] = true
		rest.addBundles(c, c.bundle.path, c.yaml, 1)
	}
	if list == nil {
		return rest
	}
	add := func(config *Config) {
		rest.Configs = append(rest.Configs, config)
		rest.markRead(config, read)
	}
	for _, main := range c.mains[min(1, len(c.mains)):] {
		if read[c.resolve(main)] {
			continue
		}
		read[c.resolve(main)] = true
		config, err := c.reloadFolder(main, nil)
		if err != nil {
			rest.skip(main, list.texts[main],
				message.Sprintf("The main config file %s was not checked, because it cannot be read (%s).", main, err.Error()))
			continue
		}
		add(config)
		rest.Paths = append(rest.Paths, main)
		rest.Notices = append(rest.Notices, message.Sprintf("The file %s is another main config file.", main))
	}
	isRead := func(path string) bool { return read[c.resolve(path)] }
	left := slices.DeleteFunc(slices.Concat(list.configs, list.others), isRead)
	var sites []string
	for _, path := range left {
		if c.isSiteFile(path) && (holdsLimit(list.texts[path]) || c.includesAny(path, left)) {
			sites = append(sites, path)
		}
	}
	if len(sites) > 0 {
		// A failure leaves the files unread, so they are named below.
		if config, err := c.reloadFolder("", sites); err == nil {
			add(config)
			rest.Paths = append(rest.Paths, sites...)
			rest.Notices = append(rest.Notices,
				message.Plural("Nothing includes %d site file with a limit, so it was checked as if the http block did: %s.",
					"Nothing includes %d site files with limits, so they were checked as if the http block did: %s.",
					len(sites), message.List(sites)))
		}
	}
	for _, sealed := range list.sealed {
		if !isRead(sealed.Path) {
			rest.Skipped = append(rest.Skipped, sealed)
		}
	}
	var unlimited []string
	for _, path := range slices.DeleteFunc(left, isRead) {
		text := list.texts[path]
		yaml := refuseYAML(path, text)
		switch {
		case len(findBundles(path, text)) > 0:
			rest.addBundles(c, path, text, 0)
		case yaml != nil:
			rest.skip(path, text, yaml.Error())
		case holdsLimit(text):
			rest.skip(path, text, sayNotIncluded(path))
		case opensServer.MatchString(text):
			unlimited = append(unlimited, path)
		}
	}
	unlimited = append(unlimited, slices.DeleteFunc(slices.Clone(list.backups), isRead)...)
	if len(unlimited) > 0 {
		rest.Notices = append(rest.Notices,
			message.Plural("%d file was not checked, because nothing includes it: %s.",
				"%d files were not checked, because nothing includes them: %s.", len(unlimited), message.List(unlimited)))
	}
	return rest
}

// Covers reports whether a file is read or named by the config, or by the rest of its folder.
func (c *Config) Covers(path string) bool {
	rest := c.Rest()
	reads := func(config *Config) bool {
		return slices.ContainsFunc(config.Files, func(f *File) bool { return f.Path == path })
	}
	return reads(c) || slices.ContainsFunc(rest.Configs, reads) || slices.ContainsFunc(rest.Skipped, func(s Skipped) bool {
		return s.Path == path
	})
}

func sayNotIncluded(path string) string {
	return message.Sprintf("The file %s holds a limit that was not checked, because no config here includes it. "+
		"Name the config that does, or use --map.", path)
}

func (r *Rest) markRead(c *Config, read map[string]bool) {
	for _, f := range c.Files {
		read[f.Real] = true
	}
	for path := range c.notConfig {
		read[path] = true
	}
	r.Skipped = append(r.Skipped, c.skipped...)
}

func (c *Config) reloadFolder(main string, extra []string) (*Config, error) {
	options := c.optionsWith(nil)
	options.main = main
	options.extra = extra
	return c.reload(options)
}

// isSiteFile reports whether a file of the folder could be included in an http block, and has a server.
func (c *Config) isSiteFile(path string) bool {
	f, err := Parse(path, c.options.listing.texts[path])
	return err == nil && !definesHTTP(f) && Holds(Expand(f.Directives), "server")
}

// includesAny reports whether a file seems to include one of the candidates that holds a limit.
func (c *Config) includesAny(path string, candidates []string) bool {
	texts := c.options.listing.texts
	return slices.ContainsFunc(candidates, func(other string) bool {
		return strings.Contains(texts[path], source.WithoutTemplateSuffix(filepath.Base(other))+";") && holdsLimit(texts[other])
	})
}

func (r *Rest) skip(path, text, reason string) {
	f, offset := &File{Text: text}, 0
	if at := limitLine.FindStringIndex(text); at != nil {
		offset = at[0]
	}
	line := 1 + strings.Count(text[:offset], "\n")
	r.Skipped = append(r.Skipped, Skipped{Path: path, Line: line, Source: f.LineAt(offset), Reason: reason})
}

// OneMain fails if the config is a folder with several main files, none of which comes before the others.
// Otherwise it returns the notices for a command that works on one main file. They say what else the folder holds.
func (c *Config) OneMain() (notices []string, err error) {
	if len(c.mains) > 1 && mainRank(c.mains[0]) == mainRank(c.mains[1]) {
		return nil, errtext.Errorf("%s holds several main files; name one of them: %s", c.Name, strings.Join(c.mains, ", "))
	}
	notices = slices.Clone(c.Notices)
	for _, s := range c.skipped {
		notices = append(notices, s.Reason)
	}
	if paths := c.Rest().Paths; len(paths) > 0 {
		notices = append(notices,
			message.Plural("This command leaves out %d file of the folder. Run it again with the name of that file: %s.",
				"This command leaves out %d files of the folder. Run it again with the name of each: %s.", len(paths), message.List(paths)))
	}
	return notices, nil
}
