package wording

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// A Patch is what fix would change, and what it would leave.
type Patch struct {
	Files    []string      `json:"files"`
	Diff     string        `json:"diff"`
	Folder   string        `json:"patch_in"` // where "patch -p1" applies the diff
	Sites    []fix.Patched `json:"sites"`
	Zones    []fix.Zone    `json:"zones"`
	Cautions []fix.Caution `json:"cautions"`
	Left     []Leftover    `json:"left"`
	// Findings and Unknown are what a check of the patched config gives.
	Findings []rules.Finding `json:"findings"`
	Unknown  []rules.Unknown `json:"unknown"`
}

// A Leftover is a site that fix kept away from.
type Leftover struct {
	Site   string `json:"site"`
	Reason string `json:"reason"`
	rules.Place
	Advice string   `json:"advice,omitempty"`
	Lines  []string `json:"lines"`
	Proved bool     `json:"proved"` // the lines hold on the model
}

// SummariseFix checks the patched config, and describes the plan.
func SummariseFix(plan *fix.Plan, options fix.Options) (*Patch, error) {
	after := check.Run(plan.After, check.Options{Crawlers: check.DefaultCrawlers(), Robots: options.Robots, Ranges: options.Ranges})
	summary := &Patch{
		Files: []string{}, Left: []Leftover{},
		Sites: append([]fix.Patched{}, plan.Sites...),
		Zones: append([]fix.Zone{}, plan.Zones...), Cautions: append([]fix.Caution{}, plan.Cautions...),
		Findings: after.Findings, Unknown: after.Unknown,
	}
	for _, change := range plan.Changes {
		summary.Files = append(summary.Files, change.File.Path)
	}
	for _, left := range plan.Left {
		summary.Left = append(summary.Left, Leftover{
			Site: left.Site, Reason: left.Reason, Place: check.PlaceOf(left.At),
			Advice: left.Advice, Lines: left.Lines, Proved: left.Proved,
		})
	}
	var err error
	summary.Diff, summary.Folder, err = plan.Diff()
	return summary, err
}

// Outcome says what the patch changes, or why there is none.
func (f *Patch) Outcome() string {
	switch {
	case len(f.Files) > 0:
		return message.Join(message.Plural("This patch changes %d file.", "This patch changes %d files.", len(f.Files)), f.Promise())
	case slices.ContainsFunc(f.Left, func(left Leftover) bool { return left.Proved }):
		return message.Sprintf("No file can be patched. The lines to add are below.")
	case len(f.Left) > 0:
		return message.Sprintf("No patch is offered, because none could be proved.")
	}
	return message.Sprintf("Nothing to change: these limits have no fault that fix can patch.")
}

// Promise says what was proved, and what the patch needs.
func (f *Patch) Promise() string {
	return message.Join(message.Sprintf("The model confirms that no idle answer changes, and that each request is still counted."),
		message.Sprintf("The patch needs nginx 1.17.6 or later."))
}

// GroupByCoverage returns one entry for the sites that have the same files, and their names.
func GroupByCoverage(sites []fix.Patched) (entries []fix.Patched, names [][]string) {
	for _, site := range sites {
		i := slices.IndexFunc(entries, func(other fix.Patched) bool {
			return slices.Equal(other.Covered, site.Covered) && slices.Equal(other.NotCovered, site.NotCovered)
		})
		if i < 0 {
			i = len(entries)
			entries = append(entries, site)
			names = append(names, nil)
		}
		if !slices.Contains(names[i], site.Site) {
			names[i] = append(names[i], site.Site)
		}
	}
	return entries, names
}

// CoverageDetails lists the files of a site that get a budget of their own, and those that do not.
func CoverageDetails(site fix.Patched) (details []Detail) {
	if len(site.Covered) > 0 {
		details = append(details, Detail{message.Sprintf("Covered:"), strings.Join(site.Covered, " ")})
	}
	for _, file := range site.NotCovered {
		text := message.Join(message.Sprintf("%s still shares the budget of pages.", file.Path), file.Reason)
		details = append(details, Detail{message.Sprintf("Not covered:"), text})
	}
	if len(site.Covered) > 0 {
		details = append(details, Detail{message.Sprintf("Not covered:"),
			message.Sprintf("Any other path, such as a feed with another name. Add each with --crawler-file PATH.")})
	}
	return details
}

// Remaining returns the findings that the patch leaves, and that no Leftover explains.
func (f *Patch) Remaining() []rules.Finding {
	return slices.DeleteFunc(slices.Clone(f.Findings), func(found rules.Finding) bool {
		return found.Severity == rules.Note || found.Fixable && len(f.Left) > 0
	})
}

// LeftHeading introduces what is left to do by hand.
func (f *Patch) LeftHeading(isWritten bool) string {
	if len(f.Files) > 0 && !isWritten {
		return message.Sprintf("Left for you, with line numbers as they will be after the patch:")
	}
	return message.Sprintf("Left for you:")
}

// Headline says why the site gets no patch.
func (left Leftover) Headline() string {
	return message.Join(message.Sprintf("%s gets no patch.", left.Site), left.Reason)
}

// LinesHeading introduces the lines to write by hand. It is empty if there are none, or if the advice replaces them.
func (left Leftover) LinesHeading() string {
	switch {
	case len(left.Lines) == 0:
	case left.Proved:
		return message.Sprintf("The model confirms these lines:")
	case left.Advice == "":
		return message.Sprintf("You can write these lines yourself. They are not proved for this site:")
	}
	return ""
}

// OnlyRefusals stands for the CoverageDetails of a site that has none.
var OnlyRefusals = message.New("No limit here can refuse a crawler file. " +
	"The patch only makes each refusal a 429 with Retry-After.")

// UnknownsNote says that the patched config has unknowns.
func (f *Patch) UnknownsNote() string {
	return message.Plural(`"crawlbrake check" lists %d unknown in this config, so there is no all-clear.`,
		`"crawlbrake check" lists %d unknowns in this config, so there is no all-clear.`, len(f.Unknown))
}
