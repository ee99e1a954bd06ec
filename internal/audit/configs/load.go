package configs

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// Load reads the configs of all servers.
func (s *Set) Load() (check.Inputs, error) {
	inputs := check.Inputs{Unread: slices.Clone(s.unread), Notices: slices.Clone(s.notices)}
	for _, config := range s.nginx {
		inputs.Models = append(inputs.Models, nginx.New(config))
	}
	for _, server := range servers {
		if err := s.loadServer(server, &inputs); err != nil {
			return inputs, err
		}
	}
	return inputs, nil
}

// loadServer makes an unknown of each template, and reads the other files without it.
func (s *Set) loadServer(server *sim.Server, inputs *check.Inputs) error {
	for paths := s.pathsOf(server); len(paths) > 0; {
		models, err := server.Load(s.reader, slices.Clone(paths))
		template, isTemplate := errors.AsType[*source.Template](err)
		if !isTemplate {
			s.addModels(models, inputs)
			s.accountFor(paths, models, inputs)
			return err
		}
		inputs.Unread = append(inputs.Unread, rules.Unknown{Reason: template.Error(), Place: template.At.Locate()})
		i := slices.Index(paths, template.At.File.Path)
		if i < 0 { // an include led to it
			break
		}
		paths = slices.Delete(paths, i, i+1)
	}
	return nil
}

// addModels makes a notice of each config in a folder that has no site, such as the .htaccess that closes a folder of uploads,
// as long as there is something else to check.
func (s *Set) addModels(models []sim.Model, inputs *check.Inputs) {
	isStray := func(m sim.Model) bool {
		return len(m.Sites())+len(m.Config().Problems) == 0 && !s.isNamed(m.Config().Files[0].Path)
	}
	hasOthers := len(inputs.Models) > 0 || slices.ContainsFunc(models, func(m sim.Model) bool { return !isStray(m) })
	var strays []string
	for _, m := range models {
		if hasOthers && isStray(m) {
			strays = append(strays, m.Config().Name)
		} else {
			inputs.Models = append(inputs.Models, m)
		}
	}
	if strays != nil {
		inputs.Notices = append(inputs.Notices, message.Sprintf("These files serve no site, or close their folder to everyone, "+
			"and were left out: %s.", message.ShortList(strays)))
	}
}

func (s *Set) isNamed(path string) bool {
	return slices.ContainsFunc(s.claimed, func(c claim) bool { return c.path == path && c.isNamed })
}

// accountFor names each file that no model has read. One that the user named was meant to be checked, so it is an unknown.
func (s *Set) accountFor(paths []string, models []sim.Model, inputs *check.Inputs) {
	isRead := map[string]bool{}
	for _, model := range models {
		for _, f := range model.Config().Files {
			isRead[s.options.Files().Resolve(f.Path)] = true
		}
	}
	var others []string
	for _, path := range paths {
		switch {
		case isRead[s.options.Files().Resolve(path)]:
		case len(inputs.Models) == 0, s.isNamed(path):
			inputs.Unread = append(inputs.Unread, rules.Unknown{
				Reason: message.Sprintf("The file %s was not checked, because no config here includes it.", path),
				Place:  rules.Place{File: path, Line: 1, Column: 1},
			})
		default:
			others = append(others, path)
		}
	}
	if len(others) > 0 {
		inputs.Notices = append(inputs.Notices, message.Plural("%d file was not checked, because nothing includes it: %s.",
			"%d files were not checked, because nothing includes them: %s.", len(others), message.ShortList(others)))
	}
}

// One returns the config that a request for a host goes to, with notices on what that leaves out. The host may be "".
func (s *Set) One(host string) (one sim.Model, notices []string, err error) {
	inputs, err := s.Load()
	if err != nil {
		return nil, nil, err
	}
	for _, unread := range inputs.Unread {
		notices = append(notices, unread.Reason)
	}
	models := inputs.Models
	if naming := slices.DeleteFunc(slices.Clone(models), func(m sim.Model) bool { return !sim.NewRouter(m).Names(host) }); len(naming) > 0 {
		models = naming
	}
	var names []string
	for _, model := range models {
		names = append(names, model.Config().Name+" ("+model.Config().Server.String()+")")
	}
	switch {
	case len(models) == 0:
		return nil, nil, errors.New(message.Join(notices...))
	case len(models) > 1:
		return nil, nil, errtext.Errorf("there are several configs; name one of them, or choose it with --server: %s",
			strings.Join(names, ", "))
	}
	own := models[0].Config().Notices
	if model, ok := models[0].(*nginx.Model); ok {
		own, err = model.Native().Source.OneMain()
	}
	return models[0], slices.Concat(own, notices), err
}

// Discover returns the main files that exist in the usual places, likeliest first. Those of nginx come before all others.
func Discover(options Options) (found []string, err error) {
	if options.includes(webserver.Nginx) {
		found, err = conf.Discover(options.Mappings)
	}
	for _, server := range servers {
		if !options.includes(server.Kind) {
			continue
		}
		for _, place := range server.UsualPlaces {
			path, _ := source.Map(options.Mappings, place)
			if _, err := options.Files().Stat(path); err == nil {
				found = append(found, path)
			}
		}
		err = cmp.Or(err, errtext.Errorf("found no config of %s; name a file or a folder. Looked for:\n  %s",
			server.Kind.String(), strings.Join(server.UsualPlaces, "\n  ")))
	}
	if len(found) > 0 {
		return found, nil
	}
	return nil, err
}
