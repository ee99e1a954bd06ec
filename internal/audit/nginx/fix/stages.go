package fix

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A draft is what one stage would write for one site.
type draft interface {
	write(*round)
	prove(*proof)
	// retry changes the draft after a proof has failed. It reports false if there is nothing else to try.
	retry(*proof) bool
}

// A round holds the edits of all sites to one config. They are made together, since sites may share included files.
type round struct {
	*editor
	config *model.Config
	zones  map[zoneCopy]string // the names given out so far
}

// patch runs the stages on the chosen servers. It returns the patched config, and the servers that were not left to a person.
func (p *Plan) patch(before *model.Config, chosen []int, options Options) (*model.Config, []int, error) {
	for {
		after, sites, err := runStages(before, chosen, options)
		if err != nil {
			return nil, nil, err
		}
		known := len(chosen)
		for _, s := range sites {
			if left := s.leftover(before, after, options); left != nil {
				p.Left = append(p.Left, *left)
				chosen = slices.DeleteFunc(chosen, func(i int) bool { return i == s.index })
			}
		}
		// A site that is left may have edits from an earlier stage, so the others start again without it.
		if len(chosen) == known {
			p.describe(before, after, sites)
			return after, chosen, nil
		}
	}
}

func runStages(config *model.Config, chosen []int, options Options) (*model.Config, []*site, error) {
	if len(chosen) == 0 {
		return config, nil, nil
	}
	config, listed, err := stopAskingAgain(config, chosen)
	if err != nil {
		return nil, nil, err
	}
	sites, traffic := visitSites(config, options)
	for _, i := range chosen {
		sites[i].isChosen = true
		sites[i].listed = listed[i]
	}
	prefix := variablePrefix(config)
	config, err = settle(config, sites, options, func(c *crawl.Simulator, s *site) draft {
		s.counting = newCounting(c, config, s, traffic, prefix)
		return s.counting.asDraft()
	})
	if err != nil {
		return nil, nil, err
	}
	counted := config
	config, err = settle(counted, sites, options, func(c *crawl.Simulator, s *site) draft {
		s.counted = counted
		s.mending = newMending(c, counted.Servers[s.index], s)
		return s.mending.asDraft()
	})
	return config, slices.DeleteFunc(sites, func(s *site) bool { return !s.isChosen }), err
}

// settle drafts one stage for all sites, and repeats until each draft holds or has been given up.
//
// Sites may share included files, so one site's edit can break another. All drafts are therefore written together, and proved
// on the result. A draft that fails moves on to its next choice, and never back. So the search ends, but it may miss a
// combination of earlier choices that would have held.
func settle(before *model.Config, sites []*site, options Options, start func(*crawl.Simulator, *site) draft) (*model.Config, error) {
	eachSite(before, len(sites), func(c *crawl.Simulator, i int) {
		s := sites[i]
		s.draft = nil
		s.isProved = false
		if s.isChosen && s.left == nil && s.isLimited() {
			s.draft = start(c, s)
		}
	})
	for {
		r := &round{editor: newEditor(), config: before, zones: map[zoneCopy]string{}}
		reaching := r.writeAll(sites)
		after, err := withTexts(before, r.texts())
		if err != nil {
			return nil, err
		}
		failure := ""
		switch {
		case len(after.Invalid) > 0:
			failure = message.Join(message.Sprintf("nginx would refuse the patched config."), after.Invalid[0].Reason)
		case !proveDrafts(before, after, sites, options, len(reaching) > 0):
			continue
		case len(reaching) > 0:
			failure = proveOthersUnchanged(before, after, sites)
		}
		if failure == "" {
			return after, nil
		}
		if len(reaching) == 0 {
			return nil, errtext.Errorf("no fix is offered. %s", failure)
		}
		for _, s := range reaching {
			s.takeFailure(&proof{failure: failure, failsSite: true})
		}
	}
}

// writeAll returns the sites that edit an included file, through which they may reach other servers.
func (r *round) writeAll(sites []*site) (reaching []*site) {
	for _, s := range sites {
		if s.draft == nil {
			continue
		}
		r.touched = nil
		s.draft.write(r)
		own := r.config.Servers[s.index].Block.File
		s.included = slices.DeleteFunc(r.touched, func(file *conf.File) bool { return file == own })
		if len(s.included) > 0 {
			reaching = append(reaching, s)
		}
	}
	return reaching
}

// proveDrafts reports whether all drafts hold. One that held before is proved again only if another can reach it.
func proveDrafts(before, after *model.Config, sites []*site, options Options, provesAll bool) bool {
	eachSite(before, len(sites), func(c *crawl.Simulator, i int) {
		s := sites[i]
		if s.draft == nil || s.isProved && !provesAll {
			s.isProved = true
			return
		}
		result := newProof(c, before, after, s)
		s.draft.prove(result)
		for _, file := range s.included {
			// The lines for a generated server are printed. A generated include gets none, if another draft can do without.
			if owner := options.ownerOf(file); owner != nil && options.ownerOf(result.before.Block.File) == nil {
				result.fail(message.Join(message.Sprintf("The patch would have to edit %s.", file.Path), owner.Advice()))
			}
		}
		s.isProved = result.failure == ""
		if !s.isProved {
			s.takeFailure(result)
		}
	})
	return !slices.ContainsFunc(sites, func(s *site) bool { return !s.isProved })
}

// proveOthersUnchanged returns why a server without a draft no longer answers as before, or "".
func proveOthersUnchanged(before, after *model.Config, sites []*site) string {
	failures := make([]string, len(sites))
	eachSite(before, len(sites), func(c *crawl.Simulator, i int) {
		if sites[i].draft != nil {
			return
		}
		result := newProof(c, before, after, sites[i])
		result.proveUnchanged()
		if result.failure != "" {
			failures[i] = message.Join(message.Sprintf("The patch would also change %s.", sites[i].Name), result.failure)
		}
	})
	return cmp.Or(failures...)
}

// takeFailure moves a site on to its draft's next choice, or else leaves it.
func (s *site) takeFailure(result *proof) {
	s.isProved = false
	if !s.draft.retry(result) {
		s.draft = nil
		s.left = &Leftover{Reason: result.failure}
	}
}
