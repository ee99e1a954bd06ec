package nginx

import (
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// withLines adds lines of config to a remedy.
func withLines(remedy string, lines ...string) string {
	return remedy + "\n" + strings.Join(lines, "\n")
}

// always is an edit that needs no working out.
func always(say message.Message) rules.Edit {
	return func(rules.Goal) message.Message { return say }
}
