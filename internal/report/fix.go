package report

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/apply"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/wording"
)

// Fix is what a run of fix did, or would do.
type Fix struct {
	Written bool `json:"written"`
	*wording.Patch
	Backups []apply.Backup `json:"backups"`

	Command  string `json:"-"` // this command, without --write
	CanWrite bool   `json:"-"`

	TestCommand string `json:"test_command"` // the test that passed after the write
	UndoCommand string `json:"-"`
	Nginx       string `json:"-"` // the program that loads this config, if this machine has it
}

// Diff prints a diff for a terminal. A pipe must get its bytes unchanged.
func (p *Printer) Diff(diff string) {
	for line := range strings.Lines(diff) {
		s := map[byte]style{'+': green, '-': red, '@': blue}[line[0]]
		p.line(s, strings.TrimRight(line, "\r\n"))
	}
}

// Fix prints everything about a fix but its diff.
func (p *Printer) Fix(f *Fix) {
	switch {
	case f.Written:
		p.paragraph("", message.Join(message.Sprintf("Changed %s.", message.ShortList(f.Files)), f.Promise()))
	case len(f.Files) > 0:
		p.end()
		p.paragraph("", f.Outcome())
	case len(f.Left) > 0:
		p.line(yellow, f.Outcome())
	default:
		p.Line(f.Outcome())
	}
	p.coverage(f.Sites)
	for _, c := range f.Cautions {
		p.end()
		label := message.Sprintf("Note:")
		if len(c.Sites) > 0 {
			p.line(faint, message.Sprintf("Note for %s:", message.ShortList(c.Sites)))
			label = " "
		}
		p.paragraph(label+" ", c.Text)
		p.code("    ", c.Lines)
	}
	p.leftovers(f)
	p.nextSteps(f)
}

const coverageLabelWidth = 14

// coverage lists the files that get a budget of their own.
func (p *Printer) coverage(sites []fix.Patched) {
	entries, names := wording.GroupByCoverage(sites)
	for i, entry := range entries {
		p.end()
		p.line(bold, message.ShortList(names[i]))
		details := wording.CoverageDetails(entry)
		if len(details) == 0 {
			p.paragraph("  ", wording.OnlyRefusals())
		}
		for _, d := range details {
			p.labelled(coverageLabelWidth, d.Label, d.Text)
		}
	}
}

func (p *Printer) leftovers(f *Fix) {
	remaining := f.Remaining()
	if len(f.Left)+len(remaining)+len(f.Unknown) == 0 {
		return
	}
	p.end()
	p.line(bold, f.LeftHeading(f.Written))
	p.end()
	for i, left := range f.Left[:min(len(f.Left), maxPerRule)] {
		p.headline(left.Place, yellow, message.Sprintf("not fixed"), left.Headline(), "")
		if left.Advice != "" {
			p.paragraph("  ", left.Advice)
		}
		switch {
		case i > 0 && slices.Equal(left.Lines, f.Left[i-1].Lines) && len(left.Lines) > 0:
			p.paragraph("  ", message.Sprintf("The lines are the same as for the site above."))
		case left.LinesHeading() != "":
			p.paragraph("  ", left.LinesHeading())
			p.code("    ", left.Lines)
		}
		p.end()
	}
	if len(f.Left) > maxPerRule {
		p.line(faint, message.Plural("... and %d more site; --format json lists them all.",
			"... and %d more sites; --format json lists them all.", len(f.Left)-maxPerRule))
	}
	p.findings(remaining, false)
	if len(f.Unknown) > 0 {
		p.Line(f.UnknownsNote())
	}
}
