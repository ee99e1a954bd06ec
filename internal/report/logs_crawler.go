package report

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse"
	"github.com/crawlbrake/crawlbrake/internal/htmlpage"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// A crawlerView is the page's section on one search crawler.
type crawlerView struct {
	Title, Summary string
	IsOpen         bool
	Charts         []htmlpage.Chart
	Tables         []logPart
	Days           logPart
}

// SearchCrawlers has a view for each one that may be real. The first is open, and so is each that has a warning or an error.
func (d logDocument) SearchCrawlers() (views []crawlerView) {
	for _, row := range d.Crawlers {
		if row.Detail == nil {
			continue
		}
		var total analyse.Counts
		for _, device := range row.Devices {
			total.Add(device.Counts)
		}
		isHarmed := row.IsVerifiedSearch() && slices.ContainsFunc(d.Findings, func(f rules.Finding) bool {
			return f.Severity > rules.Note && slices.Contains(f.Crawlers, row.Name)
		})
		views = append(views, crawlerView{
			Title: message.Sprintf("%s (%s)", row.Name, string(row.Identity)),
			Summary: message.Plural("%d request; refused: %d; errors: %d",
				"%d requests; refused: %d; errors: %d", total.Requests, total.Refused, total.Errors),
			IsOpen: len(views) == 0 || isHarmed,
			Charts: d.crawlerCharts(&row), Tables: detailTables(&row), Days: dayTable(row.Days),
		})
	}
	return views
}

func deviceName(device crawler.Device) string {
	return map[crawler.Device]message.Message{
		crawler.Smartphone: message.New("smartphone"), crawler.Desktop: message.New("desktop"),
		crawler.Image: message.New("image"), crawler.Video: message.New("video"),
	}[device]()
}

func countHeadings(first string) []string {
	return []string{
		first, numeric(message.Sprintf("requests")), numeric(message.Sprintf("refused")), numeric(message.Sprintf("errors")),
		numeric(message.Sprintf("mean time (ms)")),
	}
}

func countCells(first string, c analyse.Counts, meanTime analyse.Seconds) []string {
	return []string{
		first, message.Number(c.Requests), message.Number(c.Refused), message.Number(c.Errors),
		countOrBlank(int(meanTime.Duration().Milliseconds())),
	}
}

func detailTables(row *analyse.Row) []logPart {
	var devices [][]string
	for _, device := range row.Devices {
		devices = append(devices, countCells(deviceName(device.Device), device.Counts, device.MeanTime))
	}
	return withoutEmpty([]logPart{
		tablePart("", countHeadings(message.Sprintf("crawler")), devices, len(devices)),
		patternTable(message.Sprintf("section of the site"), row.Sections, row.Requests),
		patternTable(message.Sprintf("query key"), row.Keys, row.Requests),
		patternTable(message.Sprintf("URL that gave 5xx"), row.ServerErrors, row.Requests),
		patternTable(message.Sprintf("URL that gave 404 or 410"), row.NotFound, row.Requests),
		patternTable(message.Sprintf("URL that redirected"), row.Redirects, row.Requests),
	})
}

func dayTable(days []analyse.Day) logPart {
	var rows [][]string
	for _, day := range slices.Backward(days) {
		rows = append(rows, countCells(day.Date, day.Counts, day.MeanTime))
	}
	return tablePart("", countHeadings(message.Sprintf("day (UTC)")), rows, len(rows))
}
