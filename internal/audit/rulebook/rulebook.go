// Package rulebook lists the rules of all commands.
package rulebook

import (
	"cmp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/logrules"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// All returns them in the order of the reference.
func All() rules.Set {
	all := slices.Concat(rules.Shared, nginx.OwnRules, logrules.Own)
	slices.SortFunc(all, func(a, b *rules.Rule) int { return cmp.Compare(a.Rank, b.Rank) })
	return all
}
