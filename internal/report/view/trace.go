package view

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/trace"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/wording"
)

// A Trace is one request's way through nginx.
type Trace struct {
	Title        string  `json:"title"`
	UserAgent    string  `json:"userAgent"`
	Assumed      *Note   `json:"assumed,omitempty"`
	Passes       [2]Pass `json:"passes"` // idle, then with the limits full
	Alternatives []Note  `json:"alternatives,omitempty"`
	Unknown      []*Spot `json:"unknown,omitempty"`
}

// A Pass is the steps that lead to one answer.
type Pass struct {
	Heading string   `json:"heading"`
	Refused bool     `json:"refused"`
	Load    []string `json:"load,omitempty"`
	Steps   []Step   `json:"steps,omitempty"`
}

// A Step is one thing that nginx does.
type Step struct {
	Place string `json:"place"`
	Text  string `json:"text"`
}

// NewTrace takes the config that was traced.
func NewTrace(result *trace.Result, source *conf.Config) *Trace {
	view := &Trace{Title: wording.TraceTitle(result.Asked), UserAgent: result.Asked.UserAgent}
	idle, saturated := wording.Answers(result.Answers)
	view.Passes[0] = Pass{Heading: idle, Steps: newSteps(result.Steps.Idle)}
	view.Passes[1] = Pass{saturated, result.Saturated.Refused, wording.Load(result), newSteps(wording.SaturatedSteps(result))}
	if len(result.Assumed) > 0 {
		view.Assumed = &Note{Heading: message.Sprintf("This trace makes these assumptions:"), Text: message.Join(result.Assumed...)}
	}
	for _, other := range result.Alternatives {
		idle, saturated := wording.Answers(other)
		note := Note{Heading: message.Sprintf("With these assumptions, the answers are different:"), Text: message.Join(other.Assumed...),
			Lines: []string{idle, saturated}}
		view.Alternatives = append(view.Alternatives, note)
	}
	s := newSpots(source.Files)
	s.addUnknowns(result.Unknown)
	view.Unknown = s.list
	return view
}

func newSteps(steps []trace.Step) (views []Step) {
	for _, step := range steps {
		views = append(views, Step{wording.Harmless(step.String()), wording.Harmless(step.Text)})
	}
	return views
}
