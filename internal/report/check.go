package report

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/check"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/wording"
)

// Check prints the result of a check. fixCommand is what the user would type to fix this config.
func (p *Printer) Check(result *check.Result, fixCommand string) {
	errors, warnings, notes := wording.BySeverity(result.Findings)
	manySites := len(result.Checked.Sites) > 1
	p.findings(errors, manySites)
	p.unknowns(result.Unknown)
	p.findings(warnings, manySites)
	p.findings(notes, manySites)
	if len(notes) > 0 {
		p.end()
	}
	for _, text := range wording.Scope(result) {
		p.paragraph("", text)
	}

	p.tally(len(errors), len(warnings), len(notes), result.Checked.Silenced, len(result.Unknown))
	if wording.IsFixable(result) {
		p.Line(message.Sprintf("To see a patch: %s", fixCommand))
	}
}
