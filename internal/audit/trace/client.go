package trace

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// Browser is the name that ClientFor takes for a person's browser.
const Browser = "browser"

// AcceptAnything is the header that a traced request has beside the user's own.
var AcceptAnything = sim.Header{Name: "Accept", Value: "*/*"}

// ClientFor takes a search crawler's name, Browser, or a whole user agent.
func ClientFor(agent string) sim.Client {
	client := sim.Client{UserAgent: agent, Address: crawler.Browser.SampleAddress}
	if agent == Browser {
		client.UserAgent = crawler.Browser.UserAgent
	}
	for _, engine := range crawler.SearchEngines() {
		if agent == engine.ID() || agent == engine.UserAgent {
			client = sim.Client{UserAgent: engine.UserAgent, Address: engine.SampleAddress, Country: engine.Country}
		}
	}
	return client
}
