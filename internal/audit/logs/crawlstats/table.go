package crawlstats

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

// A table is one CSV file. Every row has a cell for each heading.
type table struct {
	file     string
	headings []string
	rows     [][]string
	shortRow []string // one that lacks cells, and is not among the rows
}

func parseTable(file, text string) (table, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	records, err := reader.ReadAll()
	t := table{file: file}
	for _, record := range records {
		for i, cell := range record {
			record[i] = strings.TrimSpace(cell)
		}
		switch {
		case strings.Join(record, "") == "":
		case t.headings == nil:
			t.headings = record
		case len(record) < len(t.headings):
			t.shortRow = record
		default:
			t.rows = append(t.rows, record)
		}
	}
	return t, err
}

// checkWhole is for the tables that are used. Other files may have any form.
func (t table) checkWhole() error {
	if t.shortRow != nil {
		return errtext.Errorf(`%s: the row of "%s" is cut off`, t.file, t.shortRow[0])
	}
	return nil
}

// isShaped reports whether the table has so many columns, and a row that fits.
func (t table) isShaped(columns int, fits func(row []string) bool) bool {
	return len(t.headings) == columns && slices.ContainsFunc(t.rows, fits)
}

// dateLayouts are ISO 8601, and what a spreadsheet makes of it.
var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006年1月2日", "Jan 2, 2006",
	"1/2/2006", "1/2/06", "2/1/2006", "2/1/06", "2.1.2006", "2.1.06",
}

func isDate(cell string) bool {
	return slices.ContainsFunc(dateLayouts, func(layout string) bool {
		_, err := time.Parse(layout, cell)
		return err == nil
	})
}

// dates reads the first column in the one layout that fits every row, or returns nil. Where both
// day/month and month/day fit, the right one puts the days closer together.
func (t table) dates() (best []time.Time) {
	span := func(dates []time.Time) time.Duration {
		return slices.MaxFunc(dates, time.Time.Compare).Sub(slices.MinFunc(dates, time.Time.Compare))
	}
	for _, layout := range dateLayouts {
		var dates []time.Time
		for _, row := range t.rows {
			date, err := time.Parse(layout, row[0])
			if err != nil {
				break
			}
			dates = append(dates, date)
		}
		if len(dates) == len(t.rows) && (best == nil || span(dates) < span(best)) {
			best = dates
		}
	}
	return best
}

var (
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}(?:[,.'\p{Zs}]\d{3})+$`)
	nonDigit      = regexp.MustCompile(`\D`)
	decimal       = regexp.MustCompile(`^\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?$`)
)

// parseDecimal takes a point or a comma before the fraction.
func parseDecimal(cell string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return n, err == nil && decimal.MatchString(cell)
}

// parseCount takes any thousands separator.
func parseCount(cell string) (int, bool) {
	const largest = 1e15 // so that sums cannot overflow
	if groupedDigits.MatchString(cell) {
		cell = nonDigit.ReplaceAllString(cell, "")
	}
	n, ok := parseDecimal(cell)
	return int(min(n, largest)), ok && n < largest
}

// parseShare takes a ratio from 0 to 1, or a percentage.
func parseShare(cell string) (float64, bool) {
	cell, isPercent := strings.CutSuffix(cell, "%")
	n, ok := parseDecimal(strings.TrimSpace(cell))
	if isPercent {
		n /= 100
	}
	return n, ok && n <= 1
}
