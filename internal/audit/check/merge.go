package check

import (
	"maps"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// Run checks a config: each rendering if it is a template, and each main file if it is a folder.
func Run(model sim.Model, options Options) *Result { return checkWithRest(model, options).result() }

func checkWithRest(model sim.Model, options Options) *reading {
	all := checkRenderings(model, options)
	rest := inspectorOf(model).Rest()
	for _, other := range rest.Models {
		if options.Host != "" && !sim.NewRouter(other).Names(options.Host) {
			continue
		}
		further := checkRenderings(other, options)
		further.notices = other.Config().Notices // a comment that silences nothing here may do so elsewhere
		all.merge(further)
	}
	for _, u := range rest.Unknown {
		all.found.AddUnknown(u)
	}
	all.notices = rules.Union(all.notices, rest.Notices)
	return all
}

func (r *reading) result() *Result {
	result := &Result{Judgement: r.found.Judgement(), Checked: r.checked, Notices: r.notices, Start: r.start}
	result.Harmless = slices.DeleteFunc(r.harmless.Judgement().Unknown, func(harmless rules.Unknown) bool {
		return slices.ContainsFunc(result.Unknown, func(u rules.Unknown) bool { return u.Reason == harmless.Reason })
	})
	return result
}

// merge adds another reading of the same input.
func (r *reading) merge(other *reading) {
	r.found.AddAll(&other.found)
	r.harmless.AddAll(&other.harmless)
	r.notices = rules.Union(r.notices, other.notices)
	r.checked.merge(other.checked)
	r.files = append(r.files, other.files...)
}

func (c *Checked) merge(other Checked) {
	isPublicIn := func(checked *Checked, name string) bool {
		return slices.Contains(checked.Sites, name) && !slices.Contains(checked.Private, name)
	}
	c.Private = slices.DeleteFunc(rules.Union(slices.Clone(c.Private), slices.Clone(other.Private)), func(name string) bool {
		return isPublicIn(c, name) || isPublicIn(&other, name)
	})
	maps.Copy(c.Unnamed, other.Unnamed)
	c.Sites = rules.Union(c.Sites, other.Sites)
	c.Servers = rules.Union(c.Servers, other.Servers)
	c.NotSeen = rules.Union(c.NotSeen, other.NotSeen)
	c.Fragment = c.Fragment || other.Fragment
	c.RobotsUnread = rules.Union(c.RobotsUnread, other.RobotsUnread)
	c.AddressesNotChecked = rules.Union(c.AddressesNotChecked, other.AddressesNotChecked)
	c.files = rules.Union(c.files, other.files)
	c.limits = rules.Union(c.limits, other.limits)
	c.Files = len(c.files)
	c.Limits = len(c.limits)
	c.dryRuns = rules.Union(c.dryRuns, other.dryRuns)
	c.DryRuns = len(c.dryRuns)
	c.Paths = max(c.Paths, other.Paths)
	c.Silenced = max(c.Silenced, other.Silenced)
}
