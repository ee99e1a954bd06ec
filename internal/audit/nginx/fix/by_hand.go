package fix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

const (
	inHTTPBlock   = "# In the http block:"
	inServerBlock = "# In the server block, above any rewrite or error_page:"
)

// A blockChange is what a patch does to the lines directly in one block.
type blockChange struct {
	block          *conf.Directive
	added, removed []*conf.Directive
}

// changesIn compares a block before and after a patch, and the blocks inside it.
func changesIn(before, after *conf.Directive) (changes []blockChange) {
	unmatched := map[string][]*conf.Directive{}
	for d := range conf.Expand(before.Block) {
		unmatched[d.String()] = append(unmatched[d.String()], d)
	}
	own := blockChange{block: before}
	for d := range conf.Expand(after.Block) {
		text := d.String()
		same := unmatched[text]
		if len(same) == 0 {
			own.added = append(own.added, d)
			continue
		}
		unmatched[text] = same[1:]
		if d.HasBlock {
			changes = append(changes, changesIn(same[0], d)...)
		}
	}
	for d := range conf.Expand(before.Block) {
		if slices.Contains(unmatched[d.String()], d) {
			own.removed = append(own.removed, d)
		}
	}
	if len(own.added)+len(own.removed) == 0 {
		return changes
	}
	return append([]blockChange{own}, changes...)
}

func (s *site) changes(before, after *model.Config) []blockChange {
	return changesIn(before.Servers[s.index].Block, after.Servers[s.index].Block)
}

func filesOf(changes []blockChange) (files []*conf.File) {
	for _, change := range changes {
		for _, d := range slices.Concat(change.added, change.removed) {
			if !slices.ContainsFunc(files, func(file *conf.File) bool { return file.Path == d.File.Path }) {
				files = append(files, d.File)
			}
		}
	}
	return files
}

// zonesAdded returns the zones of a site that the config did not have before.
func (s *site) zonesAdded(before, after *model.Config) (zones []*model.Zone) {
	for scope := range after.Servers[s.index].All() {
		for limit := range scope.Limits() {
			isSame := func(old *model.Zone) bool { return old.Name == limit.Zone.Name }
			if scope.CountsFirst() && limit.Zone.At != nil && !slices.ContainsFunc(before.Zones, isSame) {
				zones = appendNew(zones, limit.Zone)
			}
		}
	}
	return zones
}

// byHand words a site's patch for a person to write: a comment that gives each place, then its lines.
func (s *site) byHand(before, after *model.Config) (lines []string) {
	for _, zone := range s.zonesAdded(before, after) {
		lines = append(appendNew(lines, inHTTPBlock), line(zone.At))
	}
	for _, change := range s.changes(before, after) {
		if change.block.Name() == "server" {
			lines = append(lines, inServerBlock)
		} else {
			lines = append(lines, "# At the top of "+change.block.String()+":")
		}
		for _, d := range change.removed {
			lines = append(lines, "# Delete the "+d.Name()+" at "+d.Place()+".")
		}
		for _, d := range change.added {
			for text := range strings.Lines(d.File.Text[d.Start:d.Stop]) {
				lines = append(lines, strings.TrimRight(strings.TrimPrefix(text, indentOf(d)), "\r\n"))
			}
		}
	}
	return lines
}

// leftover says why a site gets no patch, and what a person can do about it. It returns nil if the site is not left.
func (s *site) leftover(before, after *model.Config, options Options) *Leftover {
	left := s.left
	if left == nil {
		files := filesOf(s.changes(before, after))
		i := slices.IndexFunc(files, func(file *conf.File) bool { return options.ownerOf(file) != nil })
		if i < 0 {
			return nil
		}
		advice := message.Join(files[i].Owner().Advice(),
			message.Sprintf("If this file is that program's source, run fix with --edit-generated."))
		left = &Leftover{Reason: message.Sprintf("Another program rewrites this file."), Advice: advice, Lines: s.byHand(before, after),
			Proved: true}
	} else if s.counting != nil && s.counted != nil && left.Lines == nil {
		left.Advice = message.Sprintf("The lines below keep pages from getting robots.txt refused, and leave the refusals as they are.")
		left.Lines = s.byHand(before, s.counted)
		left.Proved = true
	}
	left.Site = s.Name
	left.Server = s.index
	left.At = cmp.Or(left.At, before.Servers[s.index].Block)
	left.Lines = append([]string{}, left.Lines...) // never null in JSON
	for i, text := range left.Lines {
		left.Lines[i] = strings.ReplaceAll(text, "\t", "    ")
	}
	return left
}
