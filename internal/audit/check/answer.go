package check

import (
	"cmp"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// headerProblem says why the value of a header cannot be known, or returns nil.
func headerProblem(answer *sim.Answer, name string) *sim.Problem {
	for _, h := range answer.Headers {
		if h.Doubt != nil && strings.EqualFold(h.Name, name) {
			return h.Doubt
		}
	}
	return nil
}

// headerSource returns the line that added a header, or nil.
func headerSource(answer *sim.Answer, name string) sim.Line {
	for _, h := range answer.Headers {
		if strings.EqualFold(h.Name, name) {
			return h.At
		}
	}
	return nil
}

// LocateHeader moves a fault about a header to the line that added it. It reports false if the header's value is not known.
func (f *Fault) LocateHeader(answer *sim.Answer) (isKnown bool) {
	f.At = cmp.Or(headerSource(answer, f.Header), f.At)
	return headerProblem(answer, f.Header) == nil
}
