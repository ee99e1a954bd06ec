package check

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// Inputs are what one run of check was given. It has at least one config, robots.txt or unread file.
type Inputs struct {
	Models []sim.Model
	Robots []*crawl.RobotsFile
	// Unread are the files that could not be judged.
	Unread  []rules.Unknown
	Notices []string
}

// RunAll checks several configs and robots.txt files, each by itself, and gives one result with fingerprints.
func RunAll(inputs Inputs, options Options) *Result {
	models := outermost(inputs.Models)
	if options.Host != "" && slices.ContainsFunc(models, func(model sim.Model) bool { return namesHost(model, options.Host) }) {
		models = slices.DeleteFunc(models, func(model sim.Model) bool { return !namesHost(model, options.Host) && !servesAnyHost(model) })
	}
	var readings []*reading
	for _, model := range models {
		readings = append(readings, checkWithRest(model, options))
	}
	for _, file := range inputs.Robots {
		readings = append(readings, checkRobotsAlone(file, options))
	}
	for _, u := range inputs.Unread {
		unread := newReading(u.File)
		unread.found.AddUnknown(u)
		readings = append(readings, unread)
	}
	all := readings[0]
	names := []string{all.checked.Config}
	for _, other := range readings[1:] {
		silenced := all.checked.Silenced + other.checked.Silenced
		all.merge(other)
		all.checked.Silenced = silenced
		names = rules.Union(names, []string{other.checked.Config})
	}
	all.checked.Config = strings.Join(names, ", ")
	all.notices = rules.Union(all.notices, inputs.Notices)
	result := all.result()
	result.addFingerprints(all.files)
	return result
}

// newReading starts the reading of a file that holds no site.
func newReading(path string) *reading {
	return &reading{
		checked: Checked{
			Config: path, Servers: []string{}, Files: 1, files: []string{path}, Sites: []string{}, Unnamed: map[string]*rules.Place{},
		},
		start: rules.Place{File: path, Line: 1, Column: 1},
	}
}

// namesHost also looks at the further main files of a folder.
func namesHost(model sim.Model, host string) bool {
	names := func(m sim.Model) bool { return sim.NewRouter(m).Names(host) }
	return names(model) || slices.ContainsFunc(inspectorOf(model).Rest().Models, names)
}

// servesAnyHost reports whether a config names no site, and is for a server that may well stand beside the one that does.
func servesAnyHost(model sim.Model) bool {
	return !model.Config().Server.MayBeNginx() && !slices.ContainsFunc(model.Sites(), func(site *sim.Site) bool { return !site.CatchAll })
}

// outermost leaves out each file that another of the configs includes. Alone, it would lack its zones and what it inherits.
func outermost(models []sim.Model) []sim.Model {
	includes := func(outer, inner sim.Model) bool {
		resolved := inner.Config().FileSystem.Resolve(inner.Config().Name)
		return slices.ContainsFunc(outer.Config().Files, func(f *source.File) bool { return f.Real == resolved })
	}
	return slices.DeleteFunc(slices.Clone(models), func(inner sim.Model) bool {
		return slices.ContainsFunc(models, func(outer sim.Model) bool {
			return outer != inner && includes(outer, inner) &&
				!includes(inner, outer)
		})
	})
}
