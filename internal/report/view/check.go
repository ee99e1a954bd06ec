package view

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/wording"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Check is the result of a check.
type Check struct {
	Tally   string   `json:"tally"`
	Scope   []string `json:"scope,omitempty"` // what the check covered
	Notices []string `json:"notices,omitempty"`
	Spots   []*Spot  `json:"spots,omitempty"`
	Round   *Round   `json:"round,omitempty"`
	Fixable bool     `json:"fixable"`
}

// A Round is the example of a crawl.
type Round struct {
	Heading string `json:"heading"`
	Turns   []Turn `json:"turns"`
}

// A Turn is one row of a Round.
type Turn struct {
	Label   string `json:"label"`
	Count   int    `json:"count"`
	Status  string `json:"status"`
	Refused bool   `json:"refused"`
	Remark  string `json:"remark,omitempty"`
}

// NewCheck lists the gravest first.
func NewCheck(result *check.Result, source *conf.Config) *Check {
	errors, warnings, notes := wording.BySeverity(result.Findings)
	manySites := len(result.Checked.Sites) > 1
	s := newSpots(source.Files)
	s.addFindings(errors, manySites)
	s.addUnknowns(result.Unknown)
	s.addFindings(slices.Concat(warnings, notes), manySites)
	tally := wording.Tally(len(errors), len(warnings), len(notes), result.Checked.Silenced, len(result.Unknown))
	return &Check{
		Tally: tally, Scope: wording.Scope(result), Notices: result.Notices, Spots: s.list,
		Round: newRound(firstRound(result)), Fixable: wording.IsFixable(result),
	}
}

func firstRound(result *check.Result) *rules.Round {
	for _, f := range result.Findings {
		if f.Round != nil {
			return f.Round
		}
	}
	return nil
}

func newRound(round *rules.Round) *Round {
	if round == nil {
		return nil
	}
	view := &Round{Heading: message.Sprintf("%s asks %s for these, one right after another:", round.Crawler, round.Host)}
	for i, label := range wording.TurnLabels(round) {
		turn := round.Turns[i]
		if turn.Refused {
			turn.Remark = message.Sprintf("refused")
		}
		view.Turns = append(view.Turns, Turn{label, turn.Count, rules.StatusName(turn.Status), turn.Refused, turn.Remark})
	}
	return view
}
