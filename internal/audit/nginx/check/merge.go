package check

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// Run checks a configuration: each rendering if it is a template, and each main file if it is a folder.
func Run(config *model.Config, options Options) *Result {
	result := checkRenderings(config, options)
	rest := config.Source.Rest()
	for _, source := range rest.Configs {
		other := model.Compile(source)
		if options.Host != "" && !slices.ContainsFunc(other.Routes(options.Host), isNamed) {
			continue
		}
		further := checkRenderings(other, options)
		further.Notices = source.Notices // a comment that silences nothing here may do so elsewhere
		result.merge(further)
	}
	for _, s := range rest.Skipped {
		result.addUnknown(unknownOfSkipped(s))
	}
	result.Notices = union(result.Notices, rest.Notices)
	slices.SortStableFunc(result.Unknown, func(a, b rules.Unknown) int { return cmp.Compare(a.Stake, b.Stake) })
	result.Harmless = slices.DeleteFunc(result.Harmless, func(u rules.Unknown) bool { return hasReason(result.Unknown, u.Reason) })
	return result
}

func unknownOfSkipped(s conf.Skipped) rules.Unknown {
	return rules.Unknown{Reason: s.Reason, Remedy: s.Remedy, Place: rules.Place{File: s.Path, Line: s.Line, Column: 1, Source: s.Source}}
}

func isNamed(route model.Route) bool { return route.Named }

func isSameFinding(a, b rules.Finding) bool { return a.Rule == b.Rule && a.Place == b.Place }

// merge adds the result of another reading of the same input.
func (r *Result) merge(other *Result) {
	known := len(r.Findings)
	for _, f := range other.Findings {
		i := slices.IndexFunc(r.Findings[:known], func(old rules.Finding) bool { return isSameFinding(old, f) })
		if i < 0 {
			r.Findings = append(r.Findings, f)
			continue
		}
		sites := union(r.Findings[i].Sites, f.Sites)
		if f.Severity > r.Findings[i].Severity {
			r.Findings[i] = f
		}
		r.Findings[i].Sites = sites
	}
	slices.SortStableFunc(r.Findings, rules.Compare)
	for _, u := range other.Unknown {
		r.addUnknown(u)
	}
	for _, u := range other.Harmless {
		if !hasReason(r.Harmless, u.Reason) {
			r.Harmless = append(r.Harmless, u)
		}
	}
	r.Notices = union(r.Notices, other.Notices)
	r.Checked.merge(other.Checked)
}

func hasReason(unknowns []rules.Unknown, reason string) bool {
	return slices.ContainsFunc(unknowns, func(u rules.Unknown) bool { return u.Reason == reason })
}

func (r *Result) addUnknown(u rules.Unknown) {
	if !hasReason(r.Unknown, u.Reason) {
		r.Unknown = append(r.Unknown, u)
	}
}

func (c *Checked) merge(other Checked) {
	isPublicIn := func(checked *Checked, name string) bool {
		return slices.Contains(checked.Sites, name) && !slices.Contains(checked.Private, name)
	}
	c.Private = slices.DeleteFunc(union(slices.Clone(c.Private), slices.Clone(other.Private)), func(name string) bool {
		return isPublicIn(c, name) || isPublicIn(&other, name)
	})
	c.Sites = union(c.Sites, other.Sites)
	c.RobotsUnread = union(c.RobotsUnread, other.RobotsUnread)
	c.AddressesNotChecked = union(c.AddressesNotChecked, other.AddressesNotChecked)
	c.files = union(c.files, other.files)
	c.limits = union(c.limits, other.limits)
	c.Files = len(c.files)
	c.Limits = len(c.limits)
	c.dryRuns = union(c.dryRuns, other.dryRuns)
	c.DryRuns = len(c.dryRuns)
	c.Paths = max(c.Paths, other.Paths)
	c.Silenced = max(c.Silenced, other.Silenced)
}
