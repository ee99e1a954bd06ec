package replay

import (
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
)

// zones hold what nginx keeps in shared memory. They never run out of room.
type zones struct {
	now     time.Duration
	buckets map[zoneKey]budget.Bucket
	open    map[zoneKey][]time.Duration // when each connection ends
}

type zoneKey struct {
	zone *model.Zone
	key  string
}

func keyOf(c model.Count) zoneKey { return zoneKey{c.Limit.Zone, c.Key} }

// Admits lets everything into a zone whose rate is not known.
func (z *zones) Admits(c model.Count) (delay time.Duration, ok bool) {
	limit := c.Limit
	if limit.Zone.Kind == sim.Connections {
		open := 0
		for _, end := range z.open[keyOf(c)] {
			open += ones(end > z.now)
		}
		return 0, open < limit.Capacity
	}
	if limit.Zone.Rate == 0 {
		return 0, true
	}
	next, ok := z.buckets[keyOf(c)].Take(limit.Zone.Rate, limit.Burst(), z.now)
	if !ok {
		return 0, false
	}
	return next.Delay(limit.Zone.Rate, limit.Undelayed), true
}

// charge follows nginx: a refusal by one zone charges no zone of that kind.
func (z *zones) charge(answer *model.Answer, busyFor time.Duration) {
	for _, c := range answer.Counts {
		zone, key := c.Limit.Zone, keyOf(c)
		switch verdict := answer.Verdicts[zone.Kind]; {
		case verdict == budget.Rejected, verdict == budget.RejectedDryRun:
		case zone.Kind == sim.Requests:
			z.buckets[key], _ = z.buckets[key].Take(zone.Rate, c.Limit.Burst(), z.now)
		case busyFor > 0:
			z.open[key] = append(slices.DeleteFunc(z.open[key], func(end time.Duration) bool { return end <= z.now }),
				z.now+busyFor)
		}
	}
}
