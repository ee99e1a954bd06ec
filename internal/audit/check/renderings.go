package check

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A checkedRendering is the result for one way in which a template's conditions fall.
type checkedRendering struct {
	*reading
	choices []Choice
}

// checkRenderings checks each rendering of a template. A fault that only some of them have names its condition.
func checkRenderings(model sim.Model, options Options) *reading {
	var all []checkedRendering
	var failed *rules.Unknown
	for _, rendering := range inspectorOf(model).Renderings() {
		if rendering.Model != nil {
			all = append(all, checkedRendering{checkOne(sim.NewRouter(rendering.Model), options), rendering.Choices})
		} else if failed == nil {
			failed = &rendering.Failed
			failed.Reason = message.Join(failed.Reason,
				message.Sprintf("This happens when, in the template, %s.", describeChoices(rendering.Choices)))
		}
	}
	var result *reading
	if len(all) == 0 {
		result = checkOne(sim.NewRouter(model), options)
	} else {
		result = mergeRenderings(all)
		result.notices = rules.Union(model.Config().Notices, result.notices)
	}
	if failed != nil {
		result.found.AddUnknown(*failed)
	}
	return result
}

func mergeRenderings(all []checkedRendering) *reading {
	result := &reading{checked: all[0].checked, start: all[0].start}
	for _, rendering := range all {
		result.merge(rendering.reading)
	}
	// A remark on one rendering alone, such as that a comment silences nothing, is not true of the template.
	result.notices = slices.DeleteFunc(result.notices, func(notice string) bool {
		return slices.ContainsFunc(all, func(r checkedRendering) bool { return !slices.Contains(r.notices, notice) })
	})
	for _, f := range result.found.Faults() {
		result.addCondition(f, all)
	}
	return result
}

// addCondition says when a fault holds, unless every rendering has it.
// An error that some rendering avoids is not certain, and so is also an unknown.
func (r *reading) addCondition(f *rules.Fault, all []checkedRendering) {
	var with, without []checkedRendering
	for _, rendering := range all {
		if own := rendering.found.Find(f.Origin()); own != nil && own.Severity == f.Severity {
			with = append(with, rendering)
		} else {
			without = append(without, rendering)
		}
	}
	if len(without) == 0 {
		return
	}
	when := describeChoices(decidingChoices(with[0].choices, without))
	f.OnlyIf = message.Then(message.New("This happens when, in the template, %s.", when), f.OnlyIf)

	// A limit is written to be used, so a rendering that merely lacks it, or that shuts the site, does not excuse it.
	isLimit := with[0].usesLimitAt(f.Place)
	excuses := func(other checkedRendering) bool {
		return !other.hasFaultLike(f) && (!isLimit || other.usesLimitAt(f.Place) && other.closures() <= with[0].closures())
	}
	if f.Severity == rules.Error && slices.ContainsFunc(without, excuses) {
		f.MarkUncertain()
		r.found.AddUnknown(rules.Unknown{
			Reason: message.Sprintf("There is an error when, in the template, %s. "+
				"Give the real values with --var NAME=VALUE, or check the rendered file.", when),
			Place:   f.Place,
			AtStake: f.Message(),
			Stake:   rules.ErrorAtStake,
			Sites:   f.Sites,
		})
	}
}

func describeChoices(choices []Choice) string {
	var conditions []string
	for _, choice := range choices {
		if choice.Holds {
			conditions = append(conditions, message.Sprintf(`"%s" is true`, choice.Condition))
		} else {
			conditions = append(conditions, message.Sprintf(`"%s" is false`, choice.Condition))
		}
	}
	return message.List(conditions)
}

func (r checkedRendering) usesLimitAt(place rules.Place) bool {
	return slices.Contains(r.checked.limits, place)
}

// closures counts the private sites, and the lines that keep crawlers from robots.txt.
func (r checkedRendering) closures() int {
	count := len(r.checked.Private)
	for _, f := range r.found.Faults() {
		if f.Rule == rules.RobotsBlocked {
			count++
		}
	}
	return count
}

// hasFaultLike reports whether a rendering breaks the same rule as badly on the same site, by whatever line.
func (r checkedRendering) hasFaultLike(f *rules.Fault) bool {
	sharesSite := func(sites []string) bool {
		return slices.ContainsFunc(sites, func(site string) bool { return slices.Contains(f.Sites, site) })
	}
	return slices.ContainsFunc(r.found.Faults(), func(g *rules.Fault) bool {
		return g.Rule == f.Rule && g.Severity >= f.Severity && (sharesSite(g.Sites) || !sharesSite(r.checked.Sites))
	})
}

// decidingChoices drops each choice that is not needed to set a rendering apart from the others.
func decidingChoices(choices []Choice, others []checkedRendering) []Choice {
	for i := len(choices) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(choices), i, i+1)
		agrees := func(other checkedRendering) bool {
			return !slices.ContainsFunc(fewer, func(c Choice) bool {
				return slices.Contains(other.choices, Choice{Condition: c.Condition, Holds: !c.Holds})
			})
		}
		if !slices.ContainsFunc(others, agrees) {
			choices = fewer
		}
	}
	return choices
}
