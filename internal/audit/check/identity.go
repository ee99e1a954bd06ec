package check

import (
	"math/big"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// maxParts is for how many crawlers a finding says which part is affected.
const maxParts = 3

// concernsChosen reports whether a pass stands for one of the engines that the user chose.
// An image or video crawler that the config names is singled out on purpose, and does not count.
func (c *checker) concernsChosen(pass *crawl.Pass) bool {
	return slices.ContainsFunc(pass.Identities, func(id *crawl.Identity) bool {
		return slices.Contains(c.options.Crawlers, id.Crawler) && (!id.Agent.IsForMedia || !c.namesAgent(id.Agent))
	})
}

func (c *checker) namesAgent(agent crawler.Agent) bool {
	isNamed, known := c.namedAgents.Load(agent.Name)
	if !known {
		isNamed = slices.ContainsFunc(c.config.Files, func(f *source.File) bool {
			return strings.Contains(strings.ReplaceAll(strings.ToLower(f.Text), `\-`, "-"), strings.ToLower(agent.Name))
		})
		c.namedAgents.Store(agent.Name, isNamed)
	}
	return isNamed.(bool)
}

// describeParts says which user agents and addresses meet a fault, for the crawlers that do not meet it as a whole.
func describeParts(population *crawl.Population, f *rules.Fault, share *crawl.Share) string {
	if share == nil || f.IsGeneral || f.Severity == rules.Note {
		return ""
	}
	var parts []string
	for _, engine := range f.Crawlers {
		part := population.PartOf(engine, share)
		text := message.Join(describeAgents(engine, part.Agents), describeAddresses(engine, part.Classes))
		if text != "" && len(parts) < maxParts {
			parts = append(parts, text)
		}
	}
	return message.Join(parts...)
}

func describeAgents(engine *crawler.Crawler, agents []crawler.Agent) string {
	if len(agents) == 0 {
		return ""
	}
	names := make([]string, len(agents))
	for i, agent := range agents {
		names[i] = agent.Name
	}
	return message.Sprintf("Among the user agents of %s, this affects %s.", engine.Name, message.List(names))
}

func describeAddresses(engine *crawler.Crawler, classes []*crawl.AddressClass) string {
	var count big.Int
	var exampleIPv4, exampleIPv6 string
	for _, class := range slices.Backward(classes) {
		if class.Address.Is6() {
			exampleIPv6 = class.Address.String()
			continue
		}
		exampleIPv4 = class.Address.String()
		for _, span := range class.Spans {
			count.Add(&count, span.Size())
		}
	}
	var sentences []string
	if exampleIPv4 != "" {
		sentences = append(sentences,
			message.Plural("This affects %d address of %s: %s.",
				"This affects %d addresses of %s, such as %s.", int(count.Int64()), engine.Name, exampleIPv4))
	}
	if exampleIPv6 != "" {
		sentences = append(sentences, message.Sprintf("This affects IPv6 addresses of %s, such as %s.", engine.Name, exampleIPv6))
	}
	return message.Join(sentences...)
}
