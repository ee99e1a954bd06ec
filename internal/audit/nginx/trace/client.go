package trace

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// Browser is the name that ClientFor takes for a person's browser.
const Browser = "browser"

// AcceptAnything is the header that a traced request has beside the user's own.
var AcceptAnything = model.Header{Name: "Accept", Value: "*/*"}

// ClientFor takes a search crawler's name, Browser, or a whole user agent.
func ClientFor(agent string) model.Client {
	client := model.Client{UserAgent: agent, Address: crawler.Browser.SampleAddress}
	if agent == Browser {
		client.UserAgent = crawler.Browser.UserAgent
	}
	for _, engine := range crawler.SearchEngines() {
		if agent == engine.ID() || agent == engine.UserAgent {
			client = model.Client{UserAgent: engine.UserAgent, Address: engine.SampleAddress, Country: engine.Country}
		}
	}
	return client
}
