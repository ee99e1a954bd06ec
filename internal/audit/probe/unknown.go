package probe

import (
	"errors"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// unknowns lists what a stage could not tell.
type unknowns []rules.Unknown

// add records a reason once. atStake is the rule that may be broken, or nil.
func (u *unknowns) add(atStake *rules.Rule, reason string) {
	if slices.ContainsFunc(*u, func(known rules.Unknown) bool { return known.Reason == reason }) {
		return
	}
	unknown := rules.Unknown{Reason: reason}
	if atStake != nil {
		unknown.AtStake = atStake.Name
	}
	*u = append(*u, unknown)
}

// An earlyStop is the cause with which the probe ends its own run.
type earlyStop struct{ say message.Message }

func (s *earlyStop) Error() string { return s.say() }

var (
	errOutOfTime     = &earlyStop{message.New("The probe stopped early, because it reached --max-time.")}
	errOutOfRequests = &earlyStop{message.New("The probe stopped early, because it reached --max-requests.")}
)

func explainStop(cause error) string {
	if stop, ok := errors.AsType[*earlyStop](cause); ok {
		return stop.say()
	}
	return message.Sprintf("The probe stopped early, because it was interrupted.")
}
