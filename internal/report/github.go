package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report/view"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// These keep a user's text from ending a workflow command, or one of its properties.
var (
	githubText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub prints the result of a check as workflow commands, which GitHub Actions shows beside the lines.
func (p *Printer) GitHub(result *check.Result) {
	levels := map[rules.Severity]string{rules.Error: "error", rules.Warning: "warning", rules.Note: "notice"}
	for _, a := range annotations(result) {
		p.Line(fmt.Sprintf("::%s file=%s,line=%d,col=%d,title=%s::%s", levels[a.severity],
			githubProperty.Replace(filepath.ToSlash(filepath.Clean(a.place.File))), a.place.Line, a.place.Column, a.rule,
			githubText.Replace(a.text)))
	}
	summary := append([]string{view.Tally(result.Judgement, result.Checked.Silenced)}, result.Notices...)
	p.Line("::notice title=crawlbrake::" + githubText.Replace(strings.Join(summary, "\n")))
}

// An annotation is a finding or an unknown, for a program that shows it beside a line.
type annotation struct {
	rule     string
	severity rules.Severity
	place    rules.Place
	text     string
}

func annotations(result *check.Result) (all []annotation) {
	// GitHub refuses a whole SARIF file in which one result has no location.
	for _, f := range result.Findings {
		text := message.Join(f.Message, f.OnlyIf, f.Otherwise, f.Unless, f.Cost, f.Remedy)
		if len(result.Checked.Sites) > 1 && len(f.Sites) > 0 {
			text = message.ShortList(f.Sites) + ": " + text
		}
		all = append(all, annotation{f.Rule.Name, f.Severity, cmp.Or(f.Place, result.Start), text})
	}
	for _, u := range result.Unknown {
		text := message.Join(u.Reason, u.AtStake, u.Remedy)
		all = append(all, annotation{unknownRule.Name, unknownRule.Severity, cmp.Or(u.Place, result.Start), text})
	}
	return all
}
