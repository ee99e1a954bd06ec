package fix

import (
	"net/url"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
)

// An earlier release wrote a named location that refused most requests, and asked again for the crawler files, with no limit.
// Without the lines for those files, it is an ordinary location for refusals, and the site's page and headers stay in it.

const askAgainComment = "# A rate limit must not refuse robots.txt. nginx limits a request only once, so the files in this"

// askAgainSettings let a request that was asked again through that location.
var askAgainSettings = []string{"try_files", "allow", "auth_basic", "auth_request", "limit_conn_dry_run"}

// stopAskingAgain returns the config without those lines, and for each server's index the paths that they listed.
func stopAskingAgain(config *model.Config, chosen []int) (*model.Config, map[int][]string, error) {
	e := newEditor()
	listed := map[int][]string{}
	// Servers may share the lines through an include, and one that gets no patch still needs them.
	needed := map[*conf.Directive]bool{}
	for i, server := range config.Servers {
		for _, location := range server.Children {
			if guard := location.AskAgainGuard(); guard != nil && !slices.Contains(chosen, i) {
				needed[guard] = true
			}
		}
	}
	for _, i := range chosen {
		server := config.Servers[i]
		for _, location := range server.Children {
			guard := location.AskAgainGuard()
			if guard == nil || needed[guard] {
				continue
			}
			listed[i] = append(listed[i], pathsIn(guard.Arg(2))...)
			refusal := guard.Block[0]
			e.add(guard.File, guard.Start, guard.Stop, refusal.File.Text[refusal.Start:refusal.Stop])
			for _, line := range location.Block.Block {
				if slices.Contains(askAgainSettings, line.Name()) {
					e.remove(line)
				}
			}
			e.rewriteComment(location.Block)
			e.rewriteComment(server.Block)
		}
	}
	after, err := withTexts(config, e.texts())
	return after, listed, err
}

// rewriteComment replaces the two lines that explained asking again, if a block has them.
func (e *editor) rewriteComment(block *conf.Directive) {
	const lastWords = "Other requests get 429."
	text := block.File.Text[block.Start:block.Stop]
	start := strings.Index(text, askAgainComment)
	if start < 0 {
		return
	}
	comment, _, isWhole := strings.Cut(text[start:], lastWords)
	if isWhole && strings.Count(comment, "\n") == 1 {
		e.add(block.File, block.Start+start, block.Start+start+len(comment+lastWords), refusalComment)
	}
}

// pathsIn returns the exact paths among the alternatives of such a pattern.
func pathsIn(pattern string) (paths []string) {
	_, list, _ := strings.Cut(pattern, " /(?:")
	list, _, _ = strings.Cut(list, ") HTTP/")
	for alternative := range strings.SplitSeq(list, "|") {
		alternative, mayEndInSlash := strings.CutSuffix(alternative, "/?")
		path, err := url.PathUnescape("/" + strings.NewReplacer(`\x`, "%", `\`, "").Replace(alternative))
		if err != nil || strings.ContainsAny(alternative, "[(*") {
			continue
		}
		paths = append(paths, path)
		if mayEndInSlash {
			paths = append(paths, path+"/")
		}
	}
	return paths
}
