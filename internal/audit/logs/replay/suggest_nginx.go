package replay

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/budget"
)

const pagesZone = "cb_pages"

// An NginxSuggestion is one limit for each address, since nginx cannot verify a crawler.
type NginxSuggestion struct {
	HTTP   string `json:"http"`   // lines for the http block
	Server string `json:"server"` // and for the top of the server block
	Pages  Budget `json:"pages"`  // assets included
	Files  Budget `json:"files"`  // for robots.txt, and again for the other crawler files
	// Tightest is the least for Pages that would have been enough for this log.
	Tightest Budget  `json:"tightest"`
	Result   *Result `json:"replay"`
}

// A charge is how the suggested lines treat one request.
type charge struct {
	bucket int32 // from 1, or 0 if none counts it
	isFile bool
}

func (s *NginxSuggestion) find(p goal, proxies Proxies, bots heavyBots) error {
	networks := proxies.seenIn(p.Traffic)
	s.Pages = leastNginx
	shape, err := s.write(networks, nil)
	if err != nil {
		return err
	}
	trial := newNginxTrial(p, shape)
	s.Tightest = tightest(func(pages Budget) bool { return trial.holds(pages, nil) })
	s.Pages = s.Tightest.withRoom(leastNginx)
	// fix knows no log. If a crawler in this one fetched more files at once than fix allows for, the burst grows.
	s.Files = Budget{s.Pages.PerSecond, fix.MostBurst}
	for s.Files.Burst < 2*len(p.requests) && !trial.holds(s.Pages, &Budget{s.Files.PerSecond / 2, s.Files.Burst / 2}) {
		s.Files.Burst *= 2
	}
	found, err := s.write(networks, bots)
	if err == nil {
		s.Result, _ = p.play(found)
	}
	return err
}

// seenIn returns the proxies that the lines should trust: those that the user named, and of the private networks only
// the addresses that passed on a request in this log.
func (p Proxies) seenIn(t *Traffic) (networks []netip.Prefix) {
	if !t.has(func(r *request) bool { return r.client != r.peer }) {
		return nil
	}
	isPrivate := func(address netip.Addr) bool { return !address.IsGlobalUnicast() || address.IsPrivate() }
	if p.Trusted != nil {
		return p.Networks
	}
	seen := map[netip.Addr]bool{}
	for r := range t.asLogged {
		if r.client == r.peer {
			continue
		}
		seen[r.peer] = true
		for _, hop := range slices.Backward(strings.Split(r.forwarded, ",")) {
			address, err := netip.ParseAddr(strings.TrimSpace(hop))
			if err != nil || address == r.client {
				break
			}
			seen[address] = true
		}
	}
	for _, network := range p.Networks {
		if !isPrivate(network.Addr()) && p.CDN != "" {
			networks = append(networks, network)
		}
	}
	for _, address := range slices.SortedFunc(maps.Keys(seen), netip.Addr.Compare) {
		if !slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) }) {
			networks = append(networks, netip.PrefixFrom(address, address.BitLen()))
		}
	}
	return networks
}

// An nginxTrial tries budgets. The model says once how each request is treated, so that a trial is only arithmetic.
type nginxTrial struct {
	goal    goal
	charges []charge
	buckets []budget.Bucket
}

func newNginxTrial(p goal, shape *nginxLimiter) *nginxTrial {
	t := &nginxTrial{goal: p, charges: make([]charge, len(p.requests))}
	idle := shape.newRun(p.Traffic)
	numbers := map[zoneKey]int32{}
	for i := range p.requests {
		if p.requests[i].path == "" {
			continue
		}
		answer := idle.answer(&p.requests[i])
		for _, count := range answer.Counts {
			if numbers[keyOf(count)] == 0 {
				numbers[keyOf(count)] = int32(len(numbers) + 1)
			}
			t.charges[i] = charge{numbers[keyOf(count)], answer.CountedFirst}
		}
	}
	t.buckets = make([]budget.Bucket, len(numbers)+1)
	return t
}

// holds reports whether two budgets meet the goal. Without one for crawler files, those are all served.
func (t *nginxTrial) holds(pages Budget, files *Budget) bool {
	clear(t.buckets)
	i := -1
	return t.goal.holds(func(_ *request, now time.Duration) bool {
		i++
		c := t.charges[i]
		if c.isFile {
			return files != nil && !take(&t.buckets[c.bucket], *files, now)
		}
		return c.bucket > 0 && !take(&t.buckets[c.bucket], pages, now)
	})
}

func take(bucket *budget.Bucket, b Budget, now time.Duration) (ok bool) {
	*bucket, ok = bucket.Take(budget.PerSecond(b.PerSecond), b.Burst, now)
	return ok
}

// write sets the lines: a plain limit, as fix patches it. It returns a site that has nothing but them.
func (s *NginxSuggestion) write(proxies []netip.Prefix, bots heavyBots) (*nginxLimiter, error) {
	const start, middle, end = "http {\n", "server {\n", "location / { proxy_pass http://site; }\n}\n}\n"
	pages := s.Pages.named(pagesZone)
	http, server := bots.nginxLines()
	http = append(http, fmt.Sprintf("limit_req_zone $binary_remote_addr zone=%s:10m rate=%v;", pages.Name, pages.Rate))
	server = append(server, fmt.Sprintf("limit_req zone=%s burst=%d nodelay;", pages.Name, pages.Burst))
	if len(proxies) > 0 {
		http = append(http, "# Clients come through a proxy. Leave these out if real_ip is already set up.")
		for _, network := range proxies {
			http = append(http, fmt.Sprintf("set_real_ip_from %v;", network))
		}
		http = append(http, "real_ip_header X-Forwarded-For;", "real_ip_recursive on;")
	}
	plain, err := compile(start + strings.Join(http, "\n") + "\n" + middle + strings.Join(server, "\n") + "\n" + end)
	if err != nil {
		return nil, err
	}
	plan, err := fix.Make(plain, fix.Options{})
	if err != nil {
		return nil, err
	}
	text := plan.After.Source.Roots[0].Text
	if s.Files.Burst > fix.MostBurst {
		text = strings.ReplaceAll(text, fmt.Sprintf("_pages burst=%d ", fix.MostBurst), fmt.Sprintf("_pages burst=%d ", s.Files.Burst))
	}
	s.HTTP, s.Server, _ = strings.Cut(strings.TrimSuffix(strings.TrimPrefix(text, start), "\n"+end), middle)
	patched, err := compile(text)
	return &nginxLimiter{config: patched}, err
}

func compile(text string) (*model.Config, error) {
	source, err := conf.Read("<suggestion>", strings.NewReader(text), conf.Options{})
	if err != nil {
		return nil, err
	}
	return model.Compile(source), nil
}
