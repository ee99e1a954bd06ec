package crawlbrake

import (
	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
	"github.com/crawlbrake/crawlbrake/internal/limit/limiter"
)

// Config holds a limiter's settings. The zero value is safe. Each field is a key of docs/config.md, and YAML and JSON
// use those keys. [engine.Config] lists the fields, with their defaults.
type Config engine.Config

// The parts of a Config.
type (
	// Budgets are the rate limits for each sort of client and URL.
	Budgets = engine.Budgets
	// A Budget is a rate and a burst, which mean what they mean in nginx.
	Budget = engine.Budget
	// A Crawler overrides the settings of one crawler, or adds one of your own.
	Crawler = engine.Crawler
	// An Exemption describes requests that are never counted, shed or blocked.
	Exemption = engine.Exemption
	// A Host has the settings in which one site differs from the Config.
	Host = engine.Host
	// A Route adds a budget to the requests that meet all of its conditions.
	Route = engine.Route
	// Refusal is the response to a refused request.
	Refusal = engine.Refusal
)

// Check returns an error that names the first bad setting, without starting anything.
func (c *Config) Check() error { return limiter.Check((*engine.Config)(c)) }
