package report

import (
	"fmt"

	"github.com/mattn/go-runewidth"

	"github.com/crawlbrake/crawlbrake/internal/audit/trace"
	"github.com/crawlbrake/crawlbrake/internal/report/view"
)

// Trace prints one request's way through a server.
func (p *Printer) Trace(result *trace.Result) {
	v := view.NewTrace(result)
	p.line(bold, v.Title)
	p.Line("User-Agent: " + v.UserAgent)
	if v.Assumed != nil {
		p.assumptions(*v.Assumed)
	} else {
		p.end()
	}
	for _, pass := range v.Passes {
		p.line(bold, pass.Heading)
		p.code("  ", pass.Load)
		p.steps(pass.Steps)
	}
	for _, other := range v.Alternatives {
		p.assumptions(other)
	}
	p.entries(v.Unknown)
}

func (p *Printer) assumptions(note view.Note) {
	p.Line(note.Heading)
	p.code("  - ", note.Items)
	p.code("  ", note.Lines)
	p.end()
}

func (p *Printer) steps(steps []view.Step) {
	width := 0
	for _, step := range steps {
		width = max(width, runewidth.StringWidth(step.Place))
	}
	for i, step := range steps {
		p.put(plain, fmt.Sprintf("%3d. ", i+1))
		p.put(faint, runewidth.FillRight(step.Place, width+2))
		p.Line(step.Text)
	}
	p.end()
}
