package rules

import (
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
)

// RobotsDisallows is the rule robots-disallows.
var RobotsDisallows = &Rule{
	Name:     "robots-disallows",
	Rank:     25,
	Severity: Error,
	Summary:  message.RobotsDisallowsSummary,
	Detail:   message.RobotsDisallowsDetail,
	Cost:     message.RobotsDisallowsCost,
	Remedy:   message.RobotsDisallowsRemedy,
	Judge:    judgeRobotsDisallows,
}

func judgeRobotsDisallows(rule *Rule, o *Observation) *Fault {
	if o.Robots == nil || o.Crawler == nil || o.OtherEngine {
		return nil
	}
	asked := o.Robots.RulesFor(o.Crawler.RobotsNames)
	if line := disallowingSite(asked); line != nil {
		number := message.Code(line.Line)
		fault := rule.Fault(func() string { return message.RobotsDisallowsSite(o.Crawler.Name, number, line.Value) })
		fault.InRobots = Place{Line: line.Line, Source: line.Source}
		fault.excuseByHost(o.Site)
		if o.Site.isFallback() {
			fault.lower(Warning, message.OneSiteOfSeveral)
		}
		return fault
	}
	for _, sitemap := range o.Sitemaps {
		line := asked.Disallowing(sitemap)
		if line == nil {
			continue
		}
		number := message.Code(line.Line)
		fault := rule.Fault(func() string { return message.RobotsDisallowsSitemap(sitemap, o.Crawler.Name, number, line.Value) })
		fault.InRobots = Place{Line: line.Line, Source: line.Source}
		fault.Severity = Warning
		fault.Cost = message.RobotsDisallowsSitemapCost
		fault.Remedy = func() string { return message.RobotsDisallowsSitemapRemedy(sitemap) }
		return fault
	}
	return nil
}

// disallowingSite returns the line that leaves a crawler no page, or nil.
func disallowingSite(asked *robots.Rules) *robots.Rule {
	line, exceptions := asked.DisallowingAll()
	if slices.ContainsFunc(exceptions, allowsPages) {
		return nil
	}
	return line
}

// allowsPages is false for an Allow line that only opens files such as ads.txt or *.css.
func allowsPages(allow *robots.Rule) bool {
	path := "/" + strings.Trim(allow.Value, "/*$")
	return endpoint.Of(http.MethodGet, path, "") == endpoint.Page
}
