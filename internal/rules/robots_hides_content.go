package rules

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

// RobotsHidesContent is the rule robots-hides-content.
var RobotsHidesContent = &Rule{
	Name:     "robots-hides-content",
	Rank:     27,
	Severity: Warning,
	Summary:  message.RobotsHidesSummary,
	Detail:   message.RobotsHidesDetail,
	Cost:     message.RobotsHidesCost,
	Remedy:   message.RobotsHidesRemedy,
	Judge:    judgeRobotsHidesContent,
}

func judgeRobotsHidesContent(rule *Rule, o *Observation) *Fault {
	if o.Robots == nil || o.Crawler == nil || o.OtherEngine || len(o.Links) == 0 {
		return nil
	}
	asked := o.Robots.RulesFor(o.Crawler.RobotsNames)
	// A crawler that may not read the page or the sitemap does not miss what it names.
	if !asked.Allows(o.URL.Path) || disallowingSite(asked) != nil {
		return nil
	}
	hidden := slices.DeleteFunc(slices.Clone(o.Links), func(target string) bool {
		// Cloudflare adds its own scripts to pages, and asks sites to disallow them.
		return asked.Allows(target) || strings.HasPrefix(target, "/cdn-cgi/")
	})
	if len(hidden) == 0 {
		return nil
	}
	say := message.RobotsHidesSitemapURLs
	if o.URL.Kind == endpoint.Page {
		say = message.RobotsHidesResources
	}
	line := asked.Disallowing(hidden[0])
	fault := rule.Fault(func() string {
		return message.Join(say(o.URL.Path, len(hidden), o.Crawler.Name),
			message.RobotsHidesLine(message.Code(line.Line), line.Value, hidden[0]))
	})
	fault.InRobots = Place{Line: line.Line, Source: line.Source}
	fault.excuseByHost(o.Site)
	return fault
}
