package survey

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// A RobotsSummary is the figures about robots.txt, after its redirects.
type RobotsSummary struct {
	RobotsStatuses []Share `json:"robots_statuses"`
	RobotsFiles    int     `json:"robots_files"`

	RobotsWithCrawlDelay int     `json:"robots_with_crawl_delay"`
	CrawlDelayValues     []Share `json:"crawl_delay_values"`
	CrawlDelayAgents     []Share `json:"crawl_delay_agents"`

	RobotsNamingAI int     `json:"robots_naming_ai_crawler"`
	AICrawlers     []Share `json:"ai_crawlers"`
}

type robotsCounter struct {
	RobotsSummary
	statuses, values, agents, ai tally
	aiNames                      map[string]string // by their lower case
}

func newRobotsCounter() *robotsCounter {
	c := &robotsCounter{statuses: tally{}, values: tally{}, agents: tally{}, ai: tally{}, aiNames: map[string]string{}}
	for _, name := range crawler.AIRobotsNames() {
		c.aiNames[strings.ToLower(name)] = name
		c.ai[name] = 0 // so that it is listed even if no file names it
	}
	return c
}

func (c *robotsCounter) add(r *Result) {
	c.statuses.add(robotsOutcome(r))
	if r.RobotsFile == nil {
		return
	}
	c.RobotsFiles++
	var values, delayed, ai []string
	for _, group := range r.RobotsFile.Groups {
		if group.CrawlDelay != nil {
			values = append(values, delayLabel(*group.CrawlDelay))
			delayed = append(delayed, group.Agents...)
		}
		for _, agent := range group.Agents {
			if name := c.aiNames[agent]; name != "" {
				ai = append(ai, name)
			}
		}
	}
	c.agents.add(delayed...)
	c.values.add(values...)
	if len(values) > 0 {
		c.RobotsWithCrawlDelay++
	}
	c.ai.add(ai...)
	if len(ai) > 0 {
		c.RobotsNamingAI++
	}
}

func robotsOutcome(r *Result) string {
	switch last := r.Robots.last(); {
	case last.Challenge != "":
		return last.outcome() + WithChallenge
	case last.isServed() && r.RobotsFile == nil && last.IsHTML:
		return last.outcome() + WithHTML
	case last.isServed() && r.RobotsFile == nil:
		return last.outcome() + WithBrokenBody
	default:
		return last.outcome()
	}
}

var decimal = regexp.MustCompile(`^\d*\.?\d+$`)

// delayLabel spells 2 and 2.0 alike.
func delayLabel(value string) string {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && decimal.MatchString(value) {
		return strconv.FormatFloat(seconds, 'f', -1, 64)
	}
	return NotANumber
}

func (c *robotsCounter) summary(sites int) RobotsSummary {
	s := c.RobotsSummary
	s.RobotsStatuses = c.statuses.shares(sites, meaningOf)
	s.AICrawlers = c.ai.shares(s.RobotsFiles, nil)
	s.CrawlDelayValues = c.values.shares(s.RobotsWithCrawlDelay, nil)
	s.CrawlDelayAgents = c.agents.shares(s.RobotsWithCrawlDelay, obedience)
	return s
}

func obedience(agent string) string {
	switch c := crawler.InRobots(agent); {
	case agent == "*":
		return message.Sprintf("some obey it; Googlebot ignores it")
	case c != nil && c.CrawlDelay == crawler.DelayObeyed:
		return message.Sprintf("obeys it")
	case c != nil && c.CrawlDelay == crawler.DelayIgnored:
		return message.Sprintf("ignores it")
	}
	return message.Sprintf("not known")
}
