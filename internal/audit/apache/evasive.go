package apache

import (
	"cmp"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/pattern"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// evasive has the settings of mod_evasive, which hold for the whole server. Either of its two counters blocks an address for all paths.
type evasive struct {
	first, last *directive
	settings    map[string]*directive
	networks    []netip.Prefix
	paths       []*pattern.Regex
	limits      []*sim.Limit
}

func (c *compiler) readEvasive(d *directive) bool {
	isLoad := d.name == "loadmodule" && strings.HasPrefix(d.arg(0), "evasive")
	switch d.name {
	case "loadmodule", "dospagecount", "dospageinterval", "dossitecount", "dossiteinterval", "dosblockingperiod", "doswhitelist",
		"doswhitelisturi", "doshttpresponsecode", "doshttpstatus":
	default:
		return false
	}
	if d.name == "loadmodule" && !isLoad {
		return true
	}
	if c.evasive == nil {
		c.evasive = &evasive{first: d, settings: map[string]*directive{}}
	}
	c.evasive.settings[d.name] = d
	c.evasive.last = d
	switch d.name {
	case "doswhitelist":
		networks, _ := parseNetworks(strings.Fields(strings.ReplaceAll(d.text, ".*", "")))
		c.evasive.networks = append(c.evasive.networks, networks...)
		c.AddAddressRule(sim.ListRule(d.at, networks))
	case "doswhitelisturi":
		c.evasive.paths = append(c.evasive.paths, pattern.New(d.arg(0), false))
	}
	return true
}

// number returns a setting, or its default. It is not known if it is made from a variable.
func (e *evasive) number(name string, usual int) (n int, isKnown bool) {
	if e.settings[name] == nil {
		return usual, true
	}
	n, err := strconv.Atoi(e.settings[name].arg(0))
	return cmp.Or(max(min(n, 1<<30), 0), usual), err == nil
}

func (e *evasive) limit(counter string, usual int) *sim.Limit {
	count, isKnown := e.number("dos"+counter+"count", usual)
	seconds, _ := e.number("dos"+counter+"interval", 1)
	at := cmp.Or(e.settings["dos"+counter+"count"], e.first).at
	zone := &sim.Zone{At: at, Rate: sim.RateOf(float64(count), time.Duration(seconds)*time.Second)}
	return &sim.Limit{At: at, Zone: zone, Capacity: count + 1, Burst: count, Templated: !isKnown}
}

// evade returns the count that is full, or nil. mod_evasive looks only at the client's own request, and not at an internal redirect.
func (r *run) evade(isDenied bool) *sim.Count {
	e := r.evasive
	if e == nil || isDenied || r.redirects > 0 || r.PeerIsIn(e.networks).Holds {
		return nil
	}
	for _, regex := range e.paths {
		if _, found := regex.Match(sim.Value{Text: r.URI}); found.Is(true) {
			return nil
		}
	}
	if e.limits == nil {
		e.limits = []*sim.Limit{e.limit("page", 2), e.limit("site", 50)}
		e.limits[0].Why = message.New("mod_evasive leaves out the query, so /list?page=1 and /list?page=2 count as one page. " +
			"It then blocks the address for the whole site.")
	}
	for _, limit := range e.limits {
		if count, isFull := r.Meet(limit, r.Peer); isFull {
			return &count
		}
	}
	return nil
}

func (e *evasive) statusLine() *directive {
	return cmp.Or(e.settings["doshttpresponsecode"], e.settings["doshttpstatus"])
}

// refuse names one line for both counters, since they have one status.
func (r *run) refuse(count sim.Count) {
	status, line := http.StatusForbidden, r.evasive.statusLine()
	if line != nil {
		status = cmp.Or(parseStatus(line.arg(0)), status)
	}
	r.Refuse(count, status)
	r.Cause = cmp.Or(line, r.evasive.settings["dospagecount"], r.evasive.first).at
}
