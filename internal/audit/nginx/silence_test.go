package nginx_test

import (
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/rules"
)

func TestIgnoreComment(t *testing.T) {
	const comment = "# crawlbrake:ignore robots-limited a test site"
	for _, c := range []struct {
		name, body string
		silenced   int
		notice     string
	}{
		{"on the line", limit + comment, 1, ""},
		{"above", comment + "\n" + limit, 1, ""},
		{"with CRLF", comment + "\r\n" + limit + "\r\n", 1, ""},
		{"stacked", comment + "\n# crawlbrake:ignore refusal-5xx for Baidu\n" + limit, 2, ""},
		{"two rules", limit + "# crawlbrake:ignore robots-limited,refusal-5xx a test site", 2, ""},
		{"on another line", "gzip on;" + comment + "\n" + limit, 0, "no robots-limited here"},
		{"without a reason", limit + "# crawlbrake:ignore robots-limited", 0, "a rule and a reason"},
		{"misspelt", limit + "# crawlbrake:ignore robot-limited a test site", 0, `no rule "robot-limited"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := run(t, site(zone, c.body))
			notices := strings.Join(result.Notices, "\n")
			if result.Reaches(rules.Error) != (c.silenced == 0) || result.Checked.Silenced != c.silenced ||
				!strings.Contains(notices, c.notice) || c.notice == "" && notices != "" {
				t.Errorf("silenced %d, notices %q:%s", result.Checked.Silenced, notices, summary(result))
			}
			only(t, result, rules.CrawlerFileLimited, rules.Warning)
		})
	}
}

func TestIgnoreCommentAcceptsAnUnknown(t *testing.T) {
	result := run(t, site("", "include tls.conf; # crawlbrake:ignore unknown only certificates\ninclude limits.conf;"))
	if len(result.Unknown) != 1 || !strings.Contains(result.Unknown[0].Reason, "limits.conf") {
		t.Errorf("got:%s", summary(result))
	}
}
