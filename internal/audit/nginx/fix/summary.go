package fix

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Summary is what a plan would change, and what it would leave. Its JSON is a public interface.
type Summary struct {
	Files    []string   `json:"files"`
	Diff     string     `json:"diff"`
	Folder   string     `json:"patch_in"` // where "patch -p1" applies the diff
	Sites    []Patched  `json:"sites"`
	Zones    []Zone     `json:"zones"`
	Cautions []Caution  `json:"cautions"`
	Left     []Leftover `json:"left"`
	// Judgement is what a check of the patched config gives.
	rules.Judgement
}

// Summarise checks the patched config, and describes the plan.
func Summarise(plan *Plan, options Options) (*Summary, error) {
	after := check.Run(nginx.New(plan.After), check.Options{Crawlers: check.DefaultCrawlers(), Robots: options.Robots,
		Ranges: options.Ranges})
	summary := &Summary{ // its lists are never null in JSON
		Files:     []string{},
		Sites:     append([]Patched{}, plan.Sites...),
		Zones:     append([]Zone{}, plan.Zones...),
		Cautions:  append([]Caution{}, plan.Cautions...),
		Left:      append([]Leftover{}, plan.Left...),
		Judgement: after.Judgement,
	}
	for _, change := range plan.Changes {
		summary.Files = append(summary.Files, change.File.Path)
	}
	for i, left := range summary.Left {
		summary.Left[i].Place = left.At.Locate()
	}
	var err error
	summary.Diff, summary.Folder, err = plan.Diff()
	return summary, err
}
