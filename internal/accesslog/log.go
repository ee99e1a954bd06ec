package accesslog

import (
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crawlbrake/crawlbrake/internal/clientaddr"
)

// maxOpen is how many archives are unpacked side by side. Each holds its window in memory.
const maxOpen = 4

// Options say how to read a log. The zero value recognises every known format and believes no proxy.
type Options struct {
	// Formats are tried first, in order. With OnlyFormats, nothing else is read but nginx's error log.
	Formats     []*Format
	OnlyFormats bool
	Clients     *clientaddr.Resolver
	Zone        *time.Location // of times that name none; nil is this machine's
	// Only requests from Since, and before Until, are given out. A zero time is no bound.
	Since, Until time.Time
}

// A Log is some files, which can be scanned several times, one scan after another.
type Log struct {
	options Options
	sources []*source
	summary *Summary
	read    atomic.Int64
	scans   atomic.Int64
}

// Open finds the files. A path may be a folder, or "-" for stdin.
func Open(paths []string, stdin io.Reader, options Options) (*Log, error) {
	sources, err := findSources(paths, stdin)
	if err != nil {
		return nil, err
	}
	return &Log{options: options, sources: sources}, nil
}

// Close drops the temporary copies of streams.
func (l *Log) Close() {
	for _, s := range l.sources {
		if s.spool != nil {
			_ = s.spool.Close() // nothing in it is needed any more
			_ = os.Remove(s.spool.Name())
		}
	}
}

// Progress returns the number of the running scan, the bytes that it has read,
// and the size of all files, which is 0 if one is a stream. Any goroutine may call it.
func (l *Log) Progress() (scan, read, size int64) {
	for _, s := range l.sources {
		if !s.isFile() {
			return l.scans.Load(), l.read.Load(), 0
		}
		size += s.info.Size()
	}
	return l.scans.Load(), l.read.Load(), size
}

// Scan gives every record to visit, in batches, from all cores at once and in
// no order. It fails, after the visits, if a file is no usable log.
func (l *Log) Scan(visit func([]Record)) (*Summary, error) {
	err := l.scan(nil, visit)
	if err == nil && l.summary == nil {
		l.summary, err = summarise(l.sources, &l.options)
	}
	return l.summary, err
}

// Rescan follows a Scan, and passes over the stretches of the log for whose
// first and last Millis wanted is false. visit may still get records that are not wanted.
func (l *Log) Rescan(wanted func(first, last int64) bool, visit func([]Record)) error {
	return l.scan(func(s span) bool { return s.first <= s.last && wanted(s.first, s.last) }, visit)
}

func (l *Log) scan(wanted func(span) bool, visit func([]Record)) error {
	l.scans.Add(1)
	l.read.Store(0)
	cores := runtime.GOMAXPROCS(0)
	free, blocks := make(chan []byte, cores+maxOpen), make(chan block, cores+maxOpen)
	for range cap(free) {
		free <- nil
	}
	var workers sync.WaitGroup
	for range cores {
		workers.Go(func() {
			w := worker{parser: newParser(&l.options)}
			for b := range blocks {
				seen, times := w.readBlock(&b)
				if len(w.records) > 0 {
					visit(w.records)
				}
				if l.summary == nil {
					l.sources[b.source].note(b.index, &seen, times)
				}
				free <- b.buffer
			}
		})
	}
	var readers errgroup.Group
	readers.SetLimit(min(cores, maxOpen))
	for i, s := range l.sources {
		if wanted != nil && !slices.ContainsFunc(s.spans, wanted) {
			continue
		}
		readers.Go(func() error {
			err := s.read(&l.read, func(text io.Reader) error {
				return split(text, free, func(b block) {
					if b.source = i; wanted == nil || b.index < len(s.spans) && wanted(s.spans[b.index]) {
						blocks <- b
					} else {
						free <- b.buffer
					}
				})
			})
			if broken, ok := errors.AsType[damage](err); ok {
				s.damage = broken.error
				return nil
			}
			return err
		})
	}
	err := readers.Wait()
	close(blocks)
	workers.Wait()
	return err
}

// A span is the first and last Millis of some records.
type span struct{ first, last int64 }

var noSpan = span{math.MaxInt64, math.MinInt64}

func (s span) join(other span) span { return span{min(s.first, other.first), max(s.last, other.last)} }

type worker struct {
	*parser
	records []Record
}

// readBlock leaves the block's records in w.records.
func (w *worker) readBlock(b *block) (seen tally, times span) {
	wanted := span{math.MinInt64, math.MaxInt64}
	if !w.Since.IsZero() {
		wanted.first = w.Since.UnixMilli()
	}
	if !w.Until.IsZero() {
		wanted.last = w.Until.UnixMilli() - 1
	}
	w.columns, w.records, w.clock.usedZone, times = b.columns, w.records[:0], false, noSpan
	for text, number := b.text(), b.firstLine; text != ""; number++ {
		var line string
		if line, text, _ = strings.Cut(text, "\n"); len(strings.TrimSuffix(line, "\r")) > maxLine {
			seen.skip(number, "", faultTooLong)
			continue
		}
		if line = trimLine(line); line == "" || line[0] == '#' {
			if names, found := strings.CutPrefix(line, fieldsDirective); found {
				w.columns = parseColumns(names)
			}
			continue
		}
		n := len(w.records)
		w.records = slices.Grow(w.records, 1)
		r := &w.records[:n+1][n]
		if why := w.parse(line, r); why != noFault {
			seen.skip(number, line, why)
		} else if seen.count(r); wanted.first <= r.Millis && r.Millis <= wanted.last {
			r.File, r.Line, w.records = b.source, number, w.records[:n+1]
			seen.given++
			times = times.join(span{r.Millis, r.Millis})
		}
	}
	seen.usedZone = w.clock.usedZone
	return seen, times
}
