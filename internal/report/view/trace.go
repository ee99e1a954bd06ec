package view

import (
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/trace"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Trace is one request's way through a server.
type Trace struct {
	Title        string  `json:"title"`
	UserAgent    string  `json:"userAgent"`
	Assumed      *Note   `json:"assumed,omitempty"`
	Passes       [2]Pass `json:"passes"` // idle, then with the limits full
	Alternatives []Note  `json:"alternatives,omitempty"`
	Unknown      []Entry `json:"-"`
}

// A Pass is the steps that lead to one answer.
type Pass struct {
	Heading string   `json:"heading"`
	Refused bool     `json:"refused"`
	Load    []string `json:"load,omitempty"`
	Steps   []Step   `json:"steps,omitempty"`
}

// A Step is one thing that the server does.
type Step struct {
	Place string `json:"place"`
	Text  string `json:"text"`
}

// NewTrace describes a trace.
func NewTrace(result *trace.Result) *Trace {
	asked := result.Asked
	view := &Trace{
		Title:     message.Sprintf("%s %s on %s, port %s, from %s", asked.Method, asked.Path, asked.Host, asked.Port, asked.Client),
		UserAgent: asked.UserAgent,
		Unknown:   unknownEntries(result.Unknown),
	}
	idle, saturated := describeAnswers(result.Answers)
	view.Passes[0] = Pass{Heading: idle, Steps: newSteps(result.Steps.Idle)}
	view.Passes[1] = Pass{Heading: saturated, Refused: result.Saturated.Refused, Load: describeLoad(result)}
	if len(result.Filled) > 0 { // or else the steps would only repeat the idle ones
		view.Passes[1].Steps = newSteps(result.Steps.Saturated)
	}
	if len(result.Assumed) > 0 {
		view.Assumed = &Note{Heading: message.Sprintf("This trace makes these assumptions:"), Items: result.Assumed}
	}
	for _, other := range result.Alternatives {
		idle, saturated := describeAnswers(other)
		view.Alternatives = append(view.Alternatives, Note{
			Heading: message.Sprintf("With these assumptions, the answers are different:"), Items: other.Assumed,
			Lines: []string{idle, saturated},
		})
	}
	return view
}

func newSteps(steps []trace.Step) (views []Step) {
	for _, step := range steps {
		views = append(views, Step{Harmless(step.String()), Harmless(step.Text)})
	}
	return views
}

// describeAnswers sums up the two answers to a request.
func describeAnswers(answers trace.Answers) (idle, saturated string) {
	return message.Sprintf("Idle: %s", rules.StatusName(answers.Idle.Status)),
		message.Sprintf("Saturated: %s", saturatedSummary(answers.Saturated))
}

// saturatedSummary lists the status, the limiter's verdict and the headers of an answer.
func saturatedSummary(answer trace.Saturated) string {
	items := []string{rules.StatusName(answer.Status)}
	if answer.LimitReqStatus != "" {
		items = append(items, "limit_req "+answer.LimitReqStatus)
	}
	switch {
	case answer.Served:
		items = append(items, message.Sprintf("asked again and served"))
	case answer.AskedAgain:
		items = append(items, message.Sprintf("asked again"))
	}
	if answer.RetryAfter != nil {
		items = append(items, "Retry-After: "+*answer.RetryAfter)
	}
	if answer.CacheControl != nil {
		items = append(items, "Cache-Control: "+*answer.CacheControl)
	}
	return strings.Join(items, ", ")
}

// describeLoad says what the zones hold when the request arrives, and what comes of a refusal.
func describeLoad(result *trace.Result) (sentences []string) {
	if len(result.Filled) == 0 {
		return []string{message.Sprintf("No limit counts requests for %s, so repeating them changes nothing.", result.Asked.After)}
	}
	for _, filled := range result.Filled {
		if filled.Zone == "" {
			sentences = append(sentences, message.Plural("The counter at %s holds %d earlier request for %s.",
				"The counter at %s holds %d earlier requests for %s.", filled.String(), filled.Requests, result.Asked.After))
			continue
		}
		sentences = append(sentences,
			message.Plural("Zone %s holds %d earlier request for %s.",
				"Zone %s holds %d earlier requests for %s.", filled.Zone, filled.Requests, result.Asked.After))
	}
	switch {
	case result.Saturated.Served:
		sentences = append(sentences,
			message.Sprintf("The limiter refuses the request, but nginx asks for it again. The client gets the same answer as when idle."))
	case result.Saturated.AskedAgain:
		sentences = append(sentences,
			message.Sprintf("The limiter refuses the request, and nginx asks for it again. The client does not get the idle answer."))
	}
	return sentences
}
