package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// maxPaths is how many example paths a finding lists.
const maxPaths = 12

// A Fault is one fact that breaks one rule. Its sentences are made only if it becomes a Finding,
// since a large config shows the same fault thousands of times.
type Fault struct {
	// The rule sets these.
	Rule     *Rule
	Severity Severity
	Message  message.Message
	Brief    message.Message // stands for a long Message in a headline; may be nil
	Since    time.Time       // the day on which a change began, or zero
	Header   string          // the header at fault, if one is
	Status   int             // the status at fault, if the message names one
	InRobots Place           // the line of robots.txt at fault, if one is; the command knows the file
	// Cost and Remedy replace the rule's own. A fault with its own remedy is not fixable.
	Cost, Remedy message.Message
	// Unproven says what a mere warning leaves open. Unless it is nil, it is an unknown, and rules out an all-clear.
	Unproven message.Message

	// The command says where and when it holds.
	Seen
	// OnlyIf and Otherwise give both answers, when something that cannot be seen decides.
	OnlyIf, Otherwise message.Message
	// Unless gives the exception to a fault that rests on a likely assumption.
	Unless message.Message
	Round  *Round
	// Group keeps apart the faults of one rule that no Place tells apart.
	Group string
	// IsGeneral marks a cause that no line holds, such as a header that is set nowhere. Its Place is only an example.
	IsGeneral bool
	// IsLeftByFix marks a fault that fix leaves alone, although it mends others of the rule.
	IsLeftByFix bool

	source       Source
	server       webserver.Kind
	causeUnknown bool
}

// Seen says where a fault was met. The faults of one cause add theirs up.
type Seen struct {
	Place    Place
	Sites    []string
	Crawlers []*crawler.Crawler
	Paths    []string // none for a fault of the whole site
	// Generator says how to change a file that a program writes. InEditedFile is set if people edit the file of some site.
	Generator    message.Message
	InEditedFile bool

	alsoAt []Place
}

// Fault starts a fault with the rule's usual severity.
func (r *Rule) Fault(say message.Message) *Fault {
	return &Fault{Rule: r, Severity: r.Severity, Message: say}
}

// Explain adds a sentence to the message.
func (f *Fault) Explain(say message.Message) { f.Message = message.Then(f.Message, say) }

// MarkUncertain is for a fault that depends on something unseen. Only what is certain is an error.
func (f *Fault) MarkUncertain() { f.Severity = min(f.Severity, Warning) }

// Finding puts the fault into words.
func (f *Fault) Finding() Finding {
	finding := Finding{
		Rule: f.Rule, Severity: f.Severity, Message: f.Message(), Brief: f.Brief.String(), Place: f.Place,
		OnlyIf: f.OnlyIf.String(), Otherwise: f.Otherwise.String(), Unless: f.Unless.String(),
		Cost:   cmp.Or(f.Cost.String(), f.Rule.Cost()),
		Remedy: cmp.Or(f.Remedy.String(), f.Rule.RemedyFor(f.source, f.server)),
		Round:  f.Round, Sites: distinct(f.Sites), Paths: f.Paths[:min(len(f.Paths), maxPaths)],
	}
	if !f.Since.IsZero() {
		finding.Since = f.Since.Format(time.DateOnly)
	}
	for _, c := range f.Crawlers {
		finding.Crawlers = append(finding.Crawlers, c.Name)
	}
	finding.AlsoAt = slices.DeleteFunc(distinct(f.alsoAt), func(place Place) bool { return place == f.Place })
	slices.SortFunc(finding.AlsoAt, func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})

	// Only a config, or a log with the limiter's verdicts, shows that the limiter is nginx's.
	isNginxLimit := !f.causeUnknown && (f.source == FromConfig || f.source == FromLog) && f.server.MayBeNginx()
	finding.Fixable = f.Rule.Fixable && f.Remedy == nil && !f.IsLeftByFix && isNginxLimit
	if finding.Fixable && f.Generator != nil {
		finding.Remedy = message.Join(finding.Remedy, f.Generator(), message.Sprintf(`"crawlbrake fix" prints the lines.`))
		finding.Fixable = f.InEditedFile
	}
	return finding
}
