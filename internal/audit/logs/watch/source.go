package watch

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/alert"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/follow"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

const (
	// unreadable names the alert for a log that cannot be judged. Without it, silence would pass for an all-clear.
	unreadable = "log-unreadable"
	// A log is unreadable when its bad lines lead the good ones by manyBad, or when it has fewBad and nothing else.
	fewBad, manyBad = 3, 20
	// A scanner may send a few requests with no user agent to a quiet site.
	manyNameless = 200
	// mayBeAbsent is how long a log may take to appear.
	mayBeAbsent = 10 * time.Minute
)

// A source reads the records of one log.
type source struct {
	*follow.Log
	reader *accesslog.LineReader
	site   string // for lines that name no host
	health *health

	line   string // "" unless record is the next request
	record accesslog.Record
}

// health says how well the lines of a log and its rotations can be read.
type health struct {
	lead     int // of the bad lines
	good     int
	hasAgent bool
}

func (w *Watcher) sourceOf(l *follow.Log) *source {
	if s := w.sources[l]; s != nil {
		return s
	}
	if w.health[l.Family] == nil {
		w.health[l.Family] = new(health)
	}
	s := &source{Log: l, reader: accesslog.NewLineReader(w.Reading), site: filepath.Base(l.Family), health: w.health[l.Family]}
	hasSameName := func(other *follow.Log) bool {
		return other.IsOpen() && other.Family != l.Family && filepath.Base(other.Family) == s.site
	}
	if slices.ContainsFunc(w.follower.Logs(), hasSameName) {
		s.site = l.Family
	}
	for _, line := range l.Header {
		s.reader.Read(line)
	}
	return s
}

// next reports whether record holds a request.
func (s *source) next() bool {
	for s.line == "" {
		line := s.Peek()
		if line == "" {
			return false
		}
		var ok bool
		if s.record, ok = s.reader.Read(line); ok {
			s.line = line
			s.health.lead = max(s.health.lead-1, 0)
			s.health.hasAgent = s.health.hasAgent || s.record.AgentState() != accesslog.AgentMissing
			s.health.good++
			break
		}
		if line[0] != '#' && strings.TrimSpace(line) != "" {
			s.health.lead = min(s.health.lead+1, manyBad)
		}
		s.Advance(line)
	}
	return true
}

// noteFailures takes the result of a scan.
func (w *Watcher) noteFailures(failures map[string]error, now time.Time) {
	maps.DeleteFunc(w.failingSince, func(path string, _ time.Time) bool { return failures[path] == nil })
	for path, err := range failures {
		if w.failingSince[path].IsZero() {
			w.failingSince[path] = now
			w.Log.Warn("cannot read a log yet, and will keep trying", "path", path, "error", err)
		}
	}
	w.failures = failures
}

func (w *Watcher) unreadableLogs(now time.Time) (own alert.Own) {
	add := func(path string, what, next message.Message) {
		if !analyse.IsErrorLog(path) {
			own.Problems = append(own.Problems, alert.Problem{Rule: unreadable, Site: path, Since: now, Describe: func() string {
				return alert.Describe(what(), message.Sprintf("No alert can come for the requests in this log."), next())
			}})
		}
	}
	for path, err := range w.failures {
		// A rotation leaves a log absent, or with the wrong owner, for a moment.
		if lasted := now.Sub(w.failingSince[path]); lasted >= mayBeAbsent || lasted >= 5*time.Second && !errors.Is(err, fs.ErrNotExist) {
			add(path, message.New("The log cannot be read: %v", err),
				message.New("Check the path, and that the user who runs crawlbrake may read it."))
		}
	}
	for family, h := range w.health {
		if h.lead >= manyBad || h.lead >= fewBad && h.good == 0 {
			add(family, message.New("The lines of the log are in no format that can be read."),
				message.New(`Run "crawlbrake logs" on it to see why, and give its format with --log-format.`))
		} else if !h.hasAgent && h.good >= manyNameless {
			add(family, message.New("The log has no user agents, so no crawler can be seen in it."),
				message.New("Add the user agent to the log's format."))
		}
	}
	own.HasEnded = func(p alert.Problem) bool {
		if h := w.health[p.Site]; h != nil {
			return w.failures[p.Site] == nil && h.hasAgent && h.lead == 0
		}
		return w.failures[p.Site] == nil
	}
	return own
}
