package check

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A configRule is a rule that only a config can show, with the functions that judge it. Any of them may be nil.
type configRule struct {
	rule      *rules.Rule
	inConfig  func(*model.Config) []fault
	inScope   func(*siteChecker, *model.Scope)
	inPass    func(*siteChecker, *crawl.Pass)
	inOutcome outcomeJudge
}

var configRules = []configRule{
	{rule: RefusalHitsBackend, inOutcome: judgeRefusalHitsBackend},
	{rule: ExemptionTooWide, inPass: judgeExemptionTooWide, inScope: judgeCacheForFiles},
	{rule: LimitDryRun, inPass: judgeLimitDryRun},
	{rule: UnusedZoneEdited, inConfig: judgeUnusedZoneEdited},
	{rule: InvalidLimit, inConfig: judgeInvalidLimit},
	{rule: ForwardAuthConflict, inScope: judgeSnippetInScope, inOutcome: judgeSnippetSubrequest},
}

// Rules returns the rules of all commands, in the order of the reference.
func Rules() []*rules.Rule {
	all := rules.All()
	for _, own := range configRules {
		all = append(all, own.rule)
	}
	slices.SortFunc(all, func(a, b *rules.Rule) int { return cmp.Compare(a.Rank, b.Rank) })
	return all
}

// RuleNamed returns the rule that has a name, or nil.
func RuleNamed(name string) *rules.Rule {
	for _, rule := range Rules() {
		if rule.Name == name {
			return rule
		}
	}
	return nil
}
