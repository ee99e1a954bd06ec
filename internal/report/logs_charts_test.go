package report

import (
	"maps"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse"
)

func TestAChartCountsEachRequestOnce(t *testing.T) {
	got := map[string]float64{}
	for _, series := range responseSeries([]*analyse.Counts{{Requests: 100, Refused: 7, Errors: 20}}) {
		got[series.Label] = series.Values[0]
	}
	if want := map[string]float64{"refused": 7, "errors": 20, "served": 73}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
