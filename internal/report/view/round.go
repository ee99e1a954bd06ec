package view

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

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
	for i, label := range turnLabels(round) {
		turn := round.Turns[i]
		if turn.Refused {
			turn.Remark = message.Sprintf("refused")
		}
		view.Turns = append(view.Turns, Turn{label, turn.Count, rules.StatusName(turn.Status), turn.Refused, turn.Remark})
	}
	return view
}

// turnLabels names the requests of each turn in a round.
func turnLabels(round *rules.Round) []string {
	labels, asked := make([]string, len(round.Turns)), 0
	for i, turn := range round.Turns {
		labels[i] = turn.Path
		if turn.Path == round.Turns[0].Path && i < 2 { // those that fill the limit, and the first that is refused
			labels[i] = numberedTurn(turn, asked+1)
			asked += turn.Count
		}
	}
	return labels
}

func numberedTurn(turn rules.Turn, first int) string {
	last := first + turn.Count - 1
	isAnyPage := turn.IsPage && (turn.Path == "/" || turn.Path == crawl.SomePage)
	switch {
	case isAnyPage && last > first:
		return message.Sprintf("pages %d to %d", first, last)
	case isAnyPage:
		return message.Sprintf("page %d", first)
	case last > first:
		return message.Sprintf("requests %d to %d for %s", first, last, turn.Path)
	}
	return message.Sprintf("request %d for %s", first, turn.Path)
}
