// Package fix patches a configuration so that pages cannot get robots.txt refused, and so that each refusal is a proper 429.
//
// A patch is made in three stages, each on the config that the last one left:
//
//   - upgrade.go takes out the lines of an earlier release that served crawler files without a limit.
//   - count.go has the crawler files counted first, in budgets of their own.
//   - refusal.go mends the refusals.
//
// Each stage is proved: the config is asked the same things before and after it. A server on which a term fails gets no patch.
package fix

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// Options adjust a fix.
type Options struct {
	Host          string            // patch only the site of this host
	CrawlerFiles  []string          // further targets to cover
	Robots        *crawl.RobotsFile // replaces each site's own robots.txt
	Ranges        *ranges.Library   // nil for the built-in lists
	LogStatus     bool              // add $limit_req_status to the log formats
	EditGenerated bool              // patch a file although it says that a program writes it
}

// ownerOf returns the program whose file must not be edited, or nil.
func (o Options) ownerOf(file *conf.File) *conf.Owner {
	if o.EditGenerated {
		return nil
	}
	return file.Owner()
}

// Make works out the patch for a configuration, and in a folder for all that check judges there. It changes no file.
func Make(config *model.Config, options Options) (*Plan, error) {
	for _, target := range options.CrawlerFiles {
		if err := checkCrawlerFile(target); err != nil {
			return nil, err
		}
	}
	if config.Source.IsInYAML() {
		return nil, errtext.Errorf("fix cannot patch a config that lies inside YAML, as in %s. "+
			"Save the config as a file of its own, patch that file, and copy it back", config.Source.Roots[0].Path)
	}
	parts := []*model.Config{config}
	for _, source := range config.Source.Rest().Configs {
		if !source.IsInYAML() {
			parts = append(parts, model.Compile(source))
		}
	}
	plan := &Plan{After: config}
	handled := map[string]bool{} // the files whose servers an earlier part had
	for _, part := range parts {
		if err := plan.addPart(part, chooseServers(part, options.Host, handled), options); err != nil {
			return nil, err
		}
	}
	if len(handled) == 0 && options.Host != "" {
		return nil, errtext.Errorf("--host %s: no server_name in this config matches it", options.Host)
	}
	if len(parts) > 1 {
		var err error
		plan.After, err = withTexts(config, plan.texts())
		return plan, err
	}
	return plan, nil
}

// chooseServers returns the indexes of the servers that name a host, or of all. No patch changes a server's index.
func chooseServers(config *model.Config, host string, handled map[string]bool) (chosen []int) {
	var routes []model.Route
	if host != "" {
		routes = config.Routes(host)
	}
	for i, server := range config.Servers {
		// A mistyped name would reach the default server, which is some other site.
		isNamed := slices.ContainsFunc(routes, func(route model.Route) bool { return route.Server == server && route.Named })
		if (host == "" || isNamed) && !handled[identityOf(server.Block.File)] {
			chosen = append(chosen, i)
		}
	}
	for _, i := range chosen {
		handled[identityOf(config.Servers[i].Block.File)] = true
	}
	return chosen
}

// addPart patches the chosen servers of one main file, on top of the changes so far.
func (p *Plan) addPart(part *model.Config, chosen []int, options Options) error {
	if len(chosen) > 0 && len(part.Invalid) > 0 {
		first := part.Invalid[0]
		return errtext.Errorf("%s: nginx would refuse this config, so correct that first. %s", first.At.Place(), first.Reason)
	}
	before, err := withTexts(part, p.textsFor(part.Source))
	if err != nil {
		return err
	}
	p.After, chosen, err = p.patch(before, chosen, options)
	if err == nil && options.LogStatus {
		err = p.extendLogs(chosen, options)
	}
	if err == nil {
		p.addChanges(before.Source, p.After.Source)
	}
	return err
}

// withTexts reads a config again as if some files, by path, held other texts.
func withTexts(config *model.Config, texts map[string]string) (*model.Config, error) {
	if len(texts) == 0 {
		return config, nil
	}
	source, err := config.Source.WithEdits(texts)
	if err != nil {
		return nil, errtext.Errorf("the patched config cannot be read: %w", err)
	}
	return config.Recompile(source), nil
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
