package check

import "github.com/crawlbrake/crawlbrake/internal/rules"

// A Result is what a check found.
type Result struct {
	rules.Judgement
	// Harmless holds what could not be told, but cannot change a finding.
	Harmless []rules.Unknown `json:"harmless,omitempty"`
	Checked  Checked         `json:"checked"`
	// Notices are choices made in reading the config, for the user to confirm.
	Notices []string `json:"notices,omitempty"`
	// Start is the first line of the config, for formats in which everything needs a place.
	Start rules.Place `json:"-"`
}

// Checked says what a Result covers.
type Checked struct {
	Config   string   `json:"config"`
	Servers  []string `json:"servers"`
	Files    int      `json:"files"`
	Sites    []string `json:"sites"`
	Limits   int      `json:"limits"`
	Paths    int      `json:"paths"`
	Crawlers []string `json:"crawlers"`
	Silenced int      `json:"silenced"`
	// Ignored and InBaseline count what --ignore and --baseline left out.
	Ignored    int `json:"ignored,omitempty"`
	InBaseline int `json:"in_baseline,omitempty"`
	// DryRuns is how many of the Limits refuse nothing yet.
	DryRuns int `json:"dry_runs,omitempty"`
	// Fragment is set if the files are only a part of a config. NotSeen then says what the rest could add.
	Fragment bool     `json:"fragment"`
	NotSeen  []string `json:"not_seen,omitempty"`
	// RobotsUnread names the limited sites whose Sitemap lines could not be read.
	RobotsUnread []string `json:"robots_unread,omitempty"`
	// Unnamed has the place of each site without a name. What such a site is called changes with its line and the language.
	Unnamed map[string]*rules.Place `json:"unnamed,omitempty"`
	// Private names the sites that are closed by a password, or to all but a few addresses.
	Private []string `json:"private,omitempty"`
	// AddressesNotChecked names the chosen crawlers that a rule by address may hit unseen, since their ranges are not known.
	// One that a finding shows to be shut out is not among them.
	AddressesNotChecked []string `json:"addresses_not_checked,omitempty"`

	files   []string      // what Files counts
	limits  []rules.Place // what Limits counts
	dryRuns []rules.Place
}
