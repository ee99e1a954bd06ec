package loganalysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Plural words a count.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Spoken words a length of time in its two largest units.
func Spoken(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}}
	for i, unit := range units[:len(units)-1] {
		if next := units[i+1]; d >= unit.size && d%unit.size >= next.size {
			return Plural(int(d/unit.size), unit.name) + " " + Plural(int(d%unit.size/next.size), next.name)
		} else if d >= unit.size {
			return Plural(int(d/unit.size), unit.name)
		}
	}
	if d == time.Second {
		return "1 second"
	}
	return fmt.Sprintf("%.3g seconds", d.Seconds())
}

// withStatuses words statuses for the end of a sentence. The error log has none.
func withStatuses(statuses map[int]int) string {
	var words []string
	for _, status := range slices.Sorted(maps.Keys(statuses)) {
		if status != 0 {
			words = append(words, fmt.Sprint(status))
		}
	}
	if words == nil {
		return ""
	}
	return ", with " + strings.Join(words, " or ")
}

func sum(counts map[int]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}
