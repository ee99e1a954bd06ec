package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// robotsName also matches names such as robots.staging.txt.
var robotsName = regexp.MustCompile(`(?i)robots.*\.txt$`)

// loadAll reads each argument of check as a config or a robots.txt.
func (in *input) loadAll(a *app, args []string) (inputs check.Inputs, err error) {
	isRobots := func(arg string) bool {
		info, err := os.Stat(arg)
		return robotsName.MatchString(filepath.Base(arg)) && (err != nil || !info.IsDir())
	}
	if paths := slices.DeleteFunc(slices.Clone(args), isRobots); len(paths) > 0 || len(args) == 0 {
		set, err := in.read(a, paths)
		if err != nil {
			return inputs, err
		}
		if inputs, err = set.Load(); err != nil {
			return inputs, err
		}
	}
	for _, arg := range args {
		if !isRobots(arg) {
			continue
		}
		file, err := crawl.ReadRobots(arg)
		if err != nil {
			return inputs, err
		}
		inputs.Robots = append(inputs.Robots, file)
	}
	return inputs, nil
}

// chooseForFix makes fixCommand name the config with the worst finding that fix mends, since fix takes only one.
func (in *input) chooseForFix(models []sim.Model, result *check.Result) {
	worst := slices.IndexFunc(result.Findings, func(f rules.Finding) bool { return f.Fixable })
	if worst < 0 || len(models) < 2 {
		return
	}
	holdsWorst := func(f *source.File) bool { return f.Path == result.Findings[worst].File }
	for _, model := range models {
		if slices.ContainsFunc(model.Config().Files, holdsWorst) {
			in.name = strings.Replace(model.Config().Name, "<stdin>", "-", 1)
			return
		}
	}
}

// leaving is the flags that leave findings out of a check.
type leaving struct {
	ignored  []string
	baseline string
}

func (l *leaving) addTo(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&l.ignored, "ignore", nil,
		message.Sprintf("leave out the findings of `RULE`, or with unknown the unknowns (repeatable)"))
	cmd.Flags().StringVar(&l.baseline, "baseline", "", message.Sprintf("leave out the findings in `FILE`, the JSON of an earlier run"))
}

func (l *leaving) apply(result *check.Result) error {
	for i, name := range l.ignored {
		l.ignored[i] = strings.ToLower(strings.TrimSpace(name))
		if !check.HasRule(l.ignored[i], nginx.OwnRules) {
			return errtext.Errorf(`--ignore: check has no rule %q; "crawlbrake explain" lists the rules`, name)
		}
	}
	result.Ignore(l.ignored)
	if l.baseline == "" {
		return nil
	}
	file, err := os.Open(l.baseline)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	defer func() { _ = file.Close() }()
	baseline, err := check.ReadBaseline(file)
	if err != nil {
		return fmt.Errorf("--baseline %s: %w", l.baseline, err)
	}
	result.LeaveOutBaseline(baseline)
	return nil
}
