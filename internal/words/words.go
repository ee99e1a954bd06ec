// Package words puts numbers into English.
package words

import (
	"fmt"
	"strconv"
	"time"
)

// An Integer is a count of anything.
type Integer interface{ ~int | ~int64 | ~uint64 }

// Grouped writes a number with commas.
func Grouped[N Integer](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Count puts a number before a noun whose plural ends in "s".
func Count[N Integer](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Grouped(n) + " " + noun + "s"
}

// Duration gives a length of time in its two largest units.
func Duration(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}}
	for i, unit := range units[:len(units)-1] {
		if next := units[i+1]; d >= unit.size && d%unit.size >= next.size {
			return Count(d/unit.size, unit.name) + " " + Count(d%unit.size/next.size, next.name)
		} else if d >= unit.size {
			return Count(d/unit.size, unit.name)
		}
	}
	if d == time.Second {
		return "1 second"
	}
	return fmt.Sprintf("%.3g seconds", d.Seconds())
}
