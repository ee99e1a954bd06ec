package nginx

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// InvalidLimit is the rule invalid-limit.
var InvalidLimit = &rules.Rule{
	Name:     "invalid-limit",
	Rank:     200,
	Severity: rules.Error,
	Summary:  message.New("nginx would refuse a limiter line"),
	Detail:   message.New(`Examples are an unknown zone, a bad rate, and "limit_req off" on a server that is not Tengine.`),
	Cost:     message.New("A reload fails, and the old config keeps running. At the next restart, nginx does not start."),
	Remedy:   message.New(`Correct the line, and run "nginx -t".`),
}

func judgeInvalidLimit(config *model.Config) (faults []check.Fault) {
	for _, problem := range config.Invalid {
		faults = append(faults, check.FaultAt(problem.At, InvalidLimit, func() string { return problem.Reason }))
	}
	return faults
}
