package nginx

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// observeLogging judges whether the access log would show this site's refusals.
func observeLogging(c *inspection, pass *crawl.Pass) (faults []check.Fault) {
	i := slices.IndexFunc(pass.Visits, func(v *crawl.Visit) bool { return v.IsPage() && len(v.Outcomes[0].Idle.Counts) > 0 })
	if i < 0 {
		return nil
	}
	robotsScope := Native(pass.Visits[0].Outcomes[0].Idle).Scope
	if off := logOff(robotsScope); off != nil {
		faults = check.JudgeAt(off, &rules.Logging{OmitsRobots: true})
	}
	return append(faults, observeLogFormat(c, Native(pass.Visits[i].Outcomes[0].Idle).Counts[0])...)
}

// observeLogFormat judges whether a log records the verdict of a limit.
func observeLogFormat(c *inspection, count model.Count) []check.Fault {
	variable := model.DirectiveOf(count.Limit.Zone.Kind) + "_status"
	at := count.Limit.At
	hasOwnFormat := false
	for _, log := range count.Scope.Logs.Items {
		format := c.config.FormatOf(log)
		switch {
		case log.Arg(0) == "off":
			return nil
		case format == nil && c.config.IsFragment() && log.Arg(1) != "" && log.Arg(1) != "combined":
			return nil // the format is defined elsewhere
		case format == nil:
			at = log
		case strings.Contains(format.String(), variable):
			return nil
		default:
			at = format
			hasOwnFormat = true
		}
	}
	faults := check.JudgeAt(at, &rules.Logging{LacksVariable: "$" + variable})
	for _, f := range faults {
		f.IsGeneral = !hasOwnFormat
		if f.IsGeneral && c.config.IsFragment() {
			f.Explain(sayMayBeSetElsewhere)
		}
	}
	return faults
}

func logOff(s *model.Scope) *conf.Directive {
	if i := slices.IndexFunc(s.Logs.Items, func(d *conf.Directive) bool { return d.Arg(0) == "off" }); i >= 0 {
		return s.Logs.Items[i]
	}
	return nil
}

var sayMayBeSetElsewhere = message.New("The http block may change this, but it is not in these files.")
