package report

import (
	"fmt"

	"github.com/mattn/go-runewidth"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/trace"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/wording"
)

// Trace prints one request's way through nginx.
func (p *Printer) Trace(result *trace.Result) {
	asked := result.Asked
	p.line(bold, wording.TraceTitle(asked))
	p.Line("User-Agent: " + asked.UserAgent)
	if len(result.Assumed) > 0 {
		p.Line(message.Sprintf("This trace makes these assumptions:"))
		p.assumptions(result.Assumed)
	}
	p.end()
	idle, saturated := wording.Answers(result.Answers)
	p.line(bold, idle)
	p.steps(result.Steps.Idle)

	p.line(bold, saturated)
	for _, sentence := range wording.Load(result) {
		p.Line("  " + sentence)
	}
	p.steps(wording.SaturatedSteps(result))
	for _, other := range result.Alternatives {
		p.Line(message.Sprintf("With these assumptions, the answers are different:"))
		p.assumptions(other.Assumed)
		idle, saturated := wording.Answers(other)
		p.Line("  " + idle)
		p.Line("  " + saturated)
		p.end()
	}
	p.unknowns(result.Unknown)
}

func (p *Printer) assumptions(sentences []string) {
	for _, sentence := range sentences {
		p.Line("  - " + sentence)
	}
}

func (p *Printer) steps(steps []trace.Step) {
	width := 0
	for _, step := range steps {
		width = max(width, runewidth.StringWidth(step.String()))
	}
	for i, step := range steps {
		p.put(plain, fmt.Sprintf("%3d. ", i+1))
		p.put(faint, runewidth.FillRight(step.String(), width+2))
		p.Line(step.Text)
	}
	p.end()
}
