package message

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// A Code is a number that names something, such as a line, a port or a status. It gets no thousands separator.
type Code int

func (c Code) String() string { return strconv.Itoa(int(c)) }

// An Integer is a count of anything.
type Integer interface{ ~int | ~int64 | ~uint64 }

// Number writes a count with thousands separators.
func Number[N Integer](n N) string { return english.Sprint(int64(n)) }

// Share writes a ratio as a percentage, to a tenth.
func Share(ratio float64) string {
	if ratio > 0 && ratio < 0.0005 {
		return "<0.1%"
	}
	return strconv.FormatFloat(math.Round(1000*ratio)/10, 'f', -1, 64) + "%"
}

// Duration gives a length of time in its two largest units.
func Duration(d time.Duration) string {
	units := []struct {
		size time.Duration
		name func(int) string
	}{
		{24 * time.Hour, func(n int) string { return Plural("%d day", "%d days", n) }},
		{time.Hour, func(n int) string { return Plural("%d hour", "%d hours", n) }},
		{time.Minute, func(n int) string { return Plural("%d minute", "%d minutes", n) }},
		{time.Second, func(n int) string { return Plural("%d second", "%d seconds", n) }},
	}
	for i, unit := range units[:len(units)-1] {
		if d < unit.size {
			continue
		}
		larger, next := unit.name(int(d/unit.size)), units[i+1]
		if rest := int(d % unit.size / next.size); rest > 0 {
			return larger + " " + next.name(rest)
		}
		return larger
	}
	if d == time.Second {
		return units[len(units)-1].name(1)
	}
	return Sprintf("%s seconds", strconv.FormatFloat(d.Seconds(), 'g', 3, 64))
}

// List joins all items, as in "a, b and c".
func List(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return Sprintf("%s and %s", withCommas(items[:last]), items[last])
}

// Alternatives joins all items, as in "a, b or c".
func Alternatives(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return Sprintf("%s or %s", withCommas(items[:last]), items[last])
}

// ShortList names up to four items. Of more, it names three and counts the rest.
func ShortList(items []string) string {
	const named = 3
	if len(items) <= named+1 {
		return List(items)
	}
	return Sprintf("%s and %d more", withCommas(items[:named]), len(items)-named)
}

func withCommas(items []string) string { return strings.Join(items, Sprintf(", ")) }
