package nginx

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// UnusedZoneEdited is the rule unused-zone-edited.
var UnusedZoneEdited = &rules.Rule{
	Name:     "unused-zone-edited",
	Rank:     180,
	Severity: rules.Warning,
	Summary:  message.New("A zone that fix replaced differs from the zone in force"),
	Detail: message.New(`An earlier "crawlbrake fix" moved the limits from a zone NAME to NAME_pages, and left the old line. ` +
		`The rule applies when no limit uses the old zone, and the two differ in rate, key or size.`),
	Cost: message.New("An edit to the old line changes nothing, so the site is not limited as that line says."),
	Remedy: message.New("Make the change in the zone that is in force. " +
		"Then give the old line the same values, or delete it if no file names it."),
}

// judgeUnusedZoneEdited finds the zones that fix replaced, and that no longer agree with their successors.
func judgeUnusedZoneEdited(config *model.Config) (faults []check.Fault) {
	used := map[*model.Zone]bool{}
	for scope := range config.HTTP.All() {
		for limit := range scope.Limits() {
			used[limit.Zone] = true
		}
	}
	successors := map[string][]*model.Zone{} // by the old zone's name
	for _, zone := range config.Zones {
		name := pagesZoneName.FindStringSubmatch(zone.Name)
		if name != nil && used[zone] && wrappedKey(config, zone) != nil {
			successors[name[1]] = append(successors[name[1]], zone)
		}
	}
	for _, old := range config.Zones {
		candidates := successors[old.Name]
		agrees := func(successor *model.Zone) bool { return zoneDifference(config, old, successor) == nil }
		if old.At == nil || used[old] || len(candidates) == 0 || slices.ContainsFunc(candidates, agrees) {
			continue
		}
		faults = append(faults, check.FaultAt(old.At, UnusedZoneEdited, func() string {
			successor := candidates[0]
			replaced := message.Sprintf("No limit uses zone %s, because zone %s at %s replaced it.",
				old.Name, successor.Name, successor.At.Place())
			return message.Join(replaced, zoneDifference(config, old, successor)())
		}))
	}
	return faults
}

// wrappedKey returns the line that holds the original key of a zone that fix made, or nil for any other zone.
func wrappedKey(config *model.Config, zone *model.Zone) *conf.Directive {
	keyMap := config.MapOf(strings.TrimPrefix(zone.Key.Text, "$"))
	if keyMap == nil || !kindVariable.MatchString(keyMap.Arg(0)) {
		return nil
	}
	for _, entry := range keyMap.Block {
		if entry.Text == "default" {
			return entry
		}
	}
	return nil
}

// zoneDifference returns the sentence that says how an unused zone differs from its successor, or nil if they agree.
func zoneDifference(config *model.Config, old, successor *model.Zone) message.Message {
	key := wrappedKey(config, successor).Arg(0)
	switch {
	case old.Rate != successor.Rate && old.Rate > 0 && successor.Rate > 0:
		return func() string {
			return message.Sprintf("The rate %s in this line has no effect, and the rate in force is %s.",
				old.Rate.String(), successor.Rate.String())
		}
	case old.Key.Text != key:
		return message.New("The key %s in this line has no effect, and the key in force is %s.", old.Key.Text, key)
	case !strings.EqualFold(old.Size, successor.Size):
		return message.New("The size %s in this line has no effect, and the size in force is %s.", old.Size, successor.Size)
	}
	return nil
}
