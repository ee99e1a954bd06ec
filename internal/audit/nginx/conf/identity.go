package conf

import (
	"fmt"
	"slices"
	"sync"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// Source returns the file as check knows it. There, a directive is told from the others by its words, after those of the
// blocks around it.
func (f *File) Source() *source.File {
	byLine := sync.OnceValue(func() map[int][]identified {
		found := map[int][]identified{}
		identify(f.Directives, f.Entry, found)
		return found
	})
	file := &source.File{Path: f.Path, Real: f.Real, Text: f.Text, Remarks: f.Remarks, IsEmbedded: f.Entry != ""}
	file.Identify = func(place rules.Place) string {
		onLine := byLine()[place.Line]
		if len(onLine) == 0 {
			return ""
		}
		start, _ := f.LineBounds(onLine[0].offset)
		if i := slices.IndexFunc(onLine, func(d identified) bool { return d.offset == start+place.Column-1 }); i >= 0 {
			return onLine[i].identity
		}
		return ""
	}
	return file
}

type identified struct {
	offset   int
	identity string
}

func identify(block []*Directive, outer string, byLine map[int][]identified) {
	repeats := map[string]int{}
	for _, d := range block {
		words := d.String()
		if d.Name() == "server" {
			words += " " + firstArg(d.Block, "server_name") + " " + firstArg(d.Block, "listen")
		}
		identity := fmt.Sprintf("%s\n%d %s", outer, repeats[words], words)
		repeats[words]++
		byLine[d.Line] = append(byLine[d.Line], identified{d.Start, identity})
		if d.HasBlock {
			identify(d.Block, identity, byLine)
		}
	}
}

func firstArg(block []*Directive, name string) string {
	for d := range Expand(block) {
		if d.Name() == name {
			return d.Arg(0)
		}
	}
	return ""
}
