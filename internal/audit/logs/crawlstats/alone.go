package crawlstats

import (
	"math"
	"net/http"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse/trend"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

// judge hands the rules an observation of Googlebot.
func judge(o rules.Observation) (findings []rules.Finding) {
	o.Source = rules.FromLog
	o.Crawler = crawler.Find("Googlebot")
	for _, fault := range rules.Judge(&o) {
		finding := fault.Finding()
		finding.Crawlers = []string{o.Crawler.Name}
		findings = append(findings, finding)
	}
	return findings
}

// judgeAlone adds the findings for what the export shows by itself. The rules' details and remedies speak of a log.
func (r *Report) judgeAlone(o rules.Observation, detail string) (isFault bool) {
	findings := judge(o)
	for _, finding := range findings {
		if finding.Brief == "" {
			finding.Brief = finding.Message
		}
		finding.Message = message.Join(finding.Brief, message.Sprintf("These figures are Search Console's."), detail)
		finding.Remedy = message.Sprintf("Give the access log of those days together with --crawl-stats. " +
			"It shows whether the cause was on this server or in front of it.")
		r.Findings = append(r.Findings, finding)
	}
	return findings != nil
}

func (r *Report) judgeFailuresAlone() {
	failed := int(math.Round(r.Shares.errors() * float64(r.Requests)))
	isFault := r.judgeAlone(rules.Observation{Failures: &rules.Failures{
		ByStatus:   map[int]int{http.StatusInternalServerError: failed}, // the export does not say which 5xx
		OutOf:      r.Requests,
		First:      r.Days[0].Start,
		Last:       r.Days[len(r.Days)-1].Start,
		IsWholeLog: true,
	}}, r.describeFailures())
	if !isFault && r.Shares.failures() >= rules.NotableFailures {
		r.Unknown = append(r.Unknown, rules.Unknown{
			Reason: message.Sprintf("Search Console says that %s of Google's requests failed, but not when or why.",
				message.Share(r.Shares.failures())),
			AtStake: message.Join(r.describeFailures(),
				message.Sprintf("Other 4xx can be 403 or 429, which harm a crawl, or 410, which does not. "+
					"An access log of the same days shows which.")),
		})
	}
}

// judgeTrends looks for the last fall and the last slowdown. The export often goes further back than a log does.
func (r *Report) judgeTrends() {
	var counts, times []float64
	var days, timedDays []time.Time
	for _, day := range r.Days {
		days = append(days, day.Start)
		counts = append(counts, float64(day.Requests))
		if day.MeanTime > 0 && day.Requests >= fewestForMeanTime {
			timedDays = append(timedDays, day.Start)
			times = append(times, day.MeanTime)
		}
	}
	if fall := lastTrend(days, trend.Falls(counts, func(trend.Change) bool { return false })); fall != nil {
		r.judgeAlone(rules.Observation{Drop: &rules.Drop{Trend: *fall}}, "")
	}
	if slowdown := lastTrend(timedDays, trend.Slowdowns(times)); slowdown != nil {
		r.judgeAlone(rules.Observation{Slowdown: slowdown}, "")
	}
}

// fewestForMeanTime keeps one slow request from making a slow day.
const fewestForMeanTime = 20

func lastTrend(days []time.Time, changes []trend.Change) *rules.Trend {
	if len(changes) == 0 {
		return nil
	}
	change := changes[len(changes)-1]
	t := &rules.Trend{Shift: rules.Shift{Before: change.Before, After: change.After}, Since: days[change.Start]}
	if change.End < len(days) {
		t.Until = days[change.End]
	}
	return t
}
