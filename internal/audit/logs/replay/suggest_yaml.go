package replay

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
)

// A YAMLSuggestion is a config for "crawlbrake serve".
type YAMLSuggestion struct {
	YAML    string            `json:"yaml"`
	Budgets map[string]Budget `json:"budgets"` // by their keys in it
	// Tightest are the least that would have been enough for this log.
	Tightest map[string]Budget `json:"tightest"`
	Result   *Result           `json:"replay"`
}

// A budgetKey is a key under "budgets".
type budgetKey struct {
	key, comment string
	of           func(*engine.Budgets) *engine.Budget
	// isFor picks the requests that are replayed to size it.
	isFor func(*request) bool
	// later holds the name endings of the budgets that are sized after this one. Their refusals are ignored here.
	later []string
	// least is the smallest that is suggested. keepsDefault leaves the budget unset if that leaves room.
	least        Budget
	keepsDefault bool
}

var (
	notPages   = []string{"files", "assets"}
	budgetKeys = []budgetKey{
		{
			key:     "visitor",
			least:   leastVisitor,
			comment: "the pages of one address",
			of:      func(b *engine.Budgets) *engine.Budget { return &b.Visitor },
			isFor:   (*request).isVisitor,
			later:   notPages,
		},
		{
			key:     "search",
			least:   leastSearch,
			comment: "the pages of one verified search crawler",
			of:      func(b *engine.Budgets) *engine.Budget { return &b.Search },
			isFor:   (*request).isVerifiedSearch,
			later:   notPages,
		},
		{
			key:          "unconfirmed",
			least:        leastSearch,
			comment:      "one engine's unconfirmed addresses",
			of:           func(b *engine.Budgets) *engine.Budget { return &b.Unconfirmed },
			isFor:        (*request).isSearch,
			later:        notPages,
			keepsDefault: true,
		},
		{
			key:          "files",
			least:        leastFiles,
			comment:      "one client's sitemaps and feeds",
			of:           func(b *engine.Budgets) *engine.Budget { return &b.Files },
			isFor:        anyRequest,
			later:        []string{"assets"},
			keepsDefault: true,
		},
		{
			key:          "assets",
			least:        leastAssets,
			comment:      "one client's images, scripts and styles",
			of:           func(b *engine.Budgets) *engine.Budget { return &b.Assets },
			isFor:        anyRequest,
			keepsDefault: true,
		},
	}
)

func anyRequest(*request) bool { return true }

func (b Budget) setting() engine.Budget {
	return engine.Budget{Rate: b.named("").Rate.String(), Burst: &b.Burst}
}

// find gives the tightest budgets room, and adds those for the heavy bots.
func (s *YAMLSuggestion) find(p goal, bots heavyBots) error {
	if err := s.findTightest(p); err != nil {
		return err
	}
	var config engine.Config
	s.Budgets = map[string]Budget{}
	for _, k := range budgetKeys {
		if b, ok := s.Tightest[k.key]; ok {
			s.Budgets[k.key] = b.withRoom(k.least)
			*k.of(&config.Budgets) = s.Budgets[k.key].setting()
		}
	}
	for _, purpose := range budgetedPurposes {
		if rate := bots.rateOf(purpose); rate != "" {
			*budgetOf(&config.Budgets, purpose) = brake(rate)
		}
	}
	found, err := Crawlbrake(&config)
	if err == nil {
		s.Result, _ = p.play(found)
	}
	return err
}

// findTightest sizes one budget after another, each by trials on the real engine.
func (s *YAMLSuggestion) findTightest(p goal) error {
	var config engine.Config
	s.Tightest = map[string]Budget{}
	// One budget can move another's refusals, as when more assets get through and turn out to be pages.
	const maxRounds = 3
	for range maxRounds {
		for _, k := range budgetKeys {
			isEnough := func(b Budget) bool {
				*k.of(&config.Budgets) = b.setting()
				return k.isEnough(p, &config)
			}
			if !p.has(k.isFor) || k.keepsDefault && isEnough(k.least.withoutRoom()) {
				delete(s.Tightest, k.key)
				continue
			}
			s.Tightest[k.key] = tightest(isEnough)
			*k.of(&config.Budgets) = s.Tightest[k.key].setting()
		}
		found, err := Crawlbrake(&config)
		if err != nil {
			return err
		}
		if played, _ := p.play(found); p.isMetBy(played) {
			break
		}
	}
	return nil
}

func (t *Traffic) has(test func(*request) bool) bool {
	for r := range t.asLogged {
		if test(r) {
			return true
		}
	}
	return false
}

// isEnough replays all but the verified search crawlers together, since clients at one address share its budget.
func (k budgetKey) isEnough(p goal, config *engine.Config) bool {
	trial, err := Crawlbrake(config)
	if err != nil {
		return false
	}
	run := trial.start(p.Traffic)
	return p.holds(func(r *request, now time.Duration) bool {
		isFor := k.isFor(r)
		if !isFor && (r.isVerifiedSearch() || k.key == "search") {
			return false
		}
		o := run.decide(r, now)
		return isFor && o.isRefused && !slices.ContainsFunc(k.later, func(end string) bool {
			return strings.HasSuffix(o.limit, end)
		})
	})
}

func (s *YAMLSuggestion) write(trusted []netip.Prefix, cdn string, bots heavyBots) {
	lines := []string{"listen: 127.0.0.1:8080           # put your own here", "upstream: http://127.0.0.1:3000  # and here"}
	if trusted != nil {
		networks := make([]string, len(trusted))
		for i, network := range trusted {
			networks[i] = fmt.Sprintf("%q", network)
		}
		lines = append(lines, "trusted_proxies: ["+strings.Join(networks, ", ")+"]")
	}
	if cdn != "" {
		lines = append(lines, "cdn: "+cdn)
	}
	var budgets []string
	for _, k := range budgetKeys {
		if b, ok := s.Budgets[k.key]; ok {
			budgets = append(budgets, budgetLine(k.key, b.setting(), k.comment))
		}
	}
	for _, purpose := range budgetedPurposes {
		if rate := bots.rateOf(purpose); rate != "" {
			comment := "the pages of one operator's bots, such as " + bots.of(purpose)[0].Name
			budgets = append(budgets, budgetLine(string(purpose), brake(rate), comment))
		}
	}
	if budgets != nil {
		lines = append(lines, "budgets:")
	}
	s.YAML = strings.Join(slices.Concat(lines, budgets, bots.yamlChoices()), "\n") + "\n"
}

func budgetLine(key string, b engine.Budget, comment string) string {
	return fmt.Sprintf("  %s: {rate: %s, burst: %d}  # %s", key, b.Rate, *b.Burst, comment)
}

// Keys lists the keys of Budgets and Tightest, in the order of the YAML.
func (s *YAMLSuggestion) Keys() (keys []string) {
	for _, k := range budgetKeys {
		if _, ok := s.Budgets[k.key]; ok {
			keys = append(keys, k.key)
		}
	}
	return keys
}
