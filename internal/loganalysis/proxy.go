package loganalysis

import (
	"net/netip"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/clientaddr"
	"github.com/crawlbrake/crawlbrake/internal/crawler"
)

// proxySigns tell whether a log's public addresses belong to a proxy or CDN
// that no list knows. Every real crawler would then look fake.
type proxySigns struct {
	verified, verifiedInternal, doubtedInternal, anyFake bool

	visits, relayed int
	// By a hash of the address: the visits, and whether a search crawler's name was used.
	visitsAt [1 << 14]int
	claimsAt [1 << 14]bool
}

func (s *proxySigns) note(c *crawler.Crawler, identity crawler.Identity, address netip.Addr) {
	switch isVerified := identity == crawler.Verified; {
	case isInternal(address):
		s.verifiedInternal, s.doubtedInternal = s.verifiedInternal || isVerified, s.doubtedInternal || !isVerified
	case c.Purpose == crawler.Search:
		s.verified, s.anyFake = s.verified || isVerified, s.anyFake || identity == crawler.Fake
		s.claimsAt[hashAddress(address)%uint64(len(s.claimsAt))] = true
	}
}

// observe takes records, and the claims among them in the same order.
func (s *proxySigns) observe(records []accesslog.Record, claims []Claim) {
	for _, c := range claims {
		if !c.FromErrorLog {
			s.note(c.Crawler, c.Identity, c.Client)
		}
	}
	for i := 0; i < len(records) && !s.verified; i++ {
		r := &records[i]
		if len(claims) > 0 && claims[0].Record == r {
			claims = claims[1:]
			continue
		}
		if r.FromErrorLog || isInternal(r.Client) {
			continue
		}
		s.visits++
		s.visitsAt[hashAddress(r.Client)%uint64(len(s.visitsAt))]++
		if first, _, _ := strings.Cut(r.Forwarded, ","); first != "" {
			if origin, ok := clientaddr.Parse(first); ok && origin != r.Client {
				s.relayed++
			}
		}
	}
}

// showProxy holds if no search crawler was verified, and most visitors either
// name another address or come from the addresses of the seeming impostors.
func (s *proxySigns) showProxy() bool {
	if s.verified || !s.anyFake {
		return false
	}
	shared, claimed := 0, 0
	for i, isClaimed := range s.claimsAt {
		if isClaimed {
			shared, claimed = shared+s.visitsAt[i], claimed+1
		}
	}
	const fewVisits = 3
	isByChance := claimed > len(s.claimsAt)/4
	return 2*s.relayed > s.visits || 2*shared > s.visits && shared >= fewVisits && !isByChance
}
