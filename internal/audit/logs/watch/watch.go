// Package watch joins the parts of "crawlbrake watch": it follows logs, gives their requests to the live judge, and passes
// on the alerts.
//
// The judge runs on a steady clock, which a step of the system's time does not move. A line takes its place there by its
// age, but never before a line that was already judged, and never in the future. So a backlog is judged at its own pace,
// while a buffered log or a wrong time stamp counts as of its arrival.
package watch

import (
	"context"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/alert"
	"github.com/crawlbrake/crawlbrake/internal/alert/notify"
	"github.com/crawlbrake/crawlbrake/internal/audit/live"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/follow"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

const (
	// recent is how far back a log is judged when it is first found. At the start, Reading.Since may take its place.
	recent = 5 * time.Minute
	// linesPerPoll lets a long backlog be saved, and alerted on, in steps.
	linesPerPoll = 200_000
	// epoch is where the judge's clock starts. It leaves room for a backlog of any age.
	epoch = 100 * 365 * 24 * time.Hour
)

// Options say what to watch.
type Options struct {
	// Patterns are files, folders or globs, with absolute paths. They may be replaced between polls.
	Patterns  []string
	Reading   accesslog.Options
	Verifier  *crawler.Verifier
	Engines   []*crawler.Crawler
	Threshold rules.Severity
	Log       *slog.Logger
}

// State is what survives a restart. Its JSON is a stored format.
type State struct {
	alert.State
	Logs []follow.Position `json:"logs"`
	// Polled is when the logs were last looked at. A log that was empty then has no position.
	Polled time.Time `json:"polled"`
}

// A Watcher is not safe for concurrent use.
type Watcher struct {
	Options
	follower   *follow.Follower
	translator *translator
	judge      *live.Judge
	tracker    *alert.Tracker

	sources      map[*follow.Log]*source
	health       map[string]*health // by family
	failures     map[string]error   // by path
	failingSince map[string]time.Time

	// now and clock are the time of this poll, on the system's clock and on the judge's.
	now      time.Time
	clock    time.Duration
	reviewed time.Duration
	due      []notify.Message
}

// New goes on from a state, which may be empty.
func New(options Options, state State, now time.Time) *Watcher {
	w := &Watcher{
		Options: options, follower: follow.New(state.Logs), translator: newTranslator(options.Verifier, options.Reading.Clients),
		judge: live.NewJudge(webserver.Unknown), tracker: alert.NewTracker(state.Open, options.Threshold, options.Reading.Zone),
		health: map[string]*health{}, failingSince: map[string]time.Time{}, now: now, clock: epoch,
	}
	w.judge.Engines = options.Engines
	maps.Copy(w.judge.Rhythms, state.Rhythms)
	if w.Reading.Since.IsZero() {
		w.Reading.Since = state.Polled.Truncate(time.Second)
	}
	w.follower.Since = w.Reading.Since
	if w.Reading.Since.IsZero() {
		w.Reading.Since = now.Add(-recent)
	}
	w.Reading.Host = endpoint.HostName(w.Reading.Host)
	return w
}

// State leaves the unsent messages to the caller.
func (w *Watcher) State() State {
	return State{alert.State{Open: w.tracker.Open(), Rhythms: w.judge.Rhythms}, w.follower.Positions(), w.now}
}

// Close closes the logs.
func (w *Watcher) Close() { w.follower.Close() }

// Poll judges the new lines, and returns the messages that are due. It also reports whether more lines wait.
func (w *Watcher) Poll(ctx context.Context, now time.Time) (due []notify.Message, isBehind bool) {
	w.clock += max(now.Sub(w.now), 0)
	w.now = now
	w.due = nil
	w.translator.dnsLeft = dnsPatience
	w.noteFailures(w.follower.Scan(w.Patterns, now), now)

	sources, healths := map[*follow.Log]*source{}, map[string]*health{}
	var waiting []*source
	for _, l := range w.follower.Logs() {
		s := w.sourceOf(l)
		s.line = "" // the scan may have moved the log to another file
		sources[l] = s
		healths[l.Family] = s.health
		waiting = append(waiting, s)
	}
	w.sources = sources
	w.health = healths
	at, isBehind := w.merge(ctx, waiting)
	if !isBehind {
		at = w.clock
		w.Reading.Since = now.Add(-recent)
		w.follower.Since = w.Reading.Since
	}
	if at != 0 {
		w.review(at)
	}
	return w.due, isBehind
}

// merge reads the logs in the order of their times, a second at a time. It returns the time that it has reached.
func (w *Watcher) merge(ctx context.Context, sources []*source) (reached time.Duration, isBehind bool) {
	for lines := 0; lines < linesPerPoll && ctx.Err() == nil; {
		var first *source
		for _, s := range sources {
			if s.next() && (first == nil || s.record.Millis < first.record.Millis) {
				first = s
			}
		}
		if first == nil {
			return reached, false
		}
		for until := first.record.Millis + 1000; lines < linesPerPoll && first.next() && first.record.Millis < until; lines++ {
			reached = max(reached, w.add(first))
			first.Advance(first.line)
			first.line = ""
		}
	}
	return reached, true
}

// add returns the time of the source's record, or 0 if that does not count.
func (w *Watcher) add(s *source) time.Duration {
	r := &s.record
	isOtherHost := w.Reading.Host != "" && r.Host != "" && !strings.EqualFold(r.Host, w.Reading.Host)
	if r.FromErrorLog || r.Verdict == accesslog.Blocked || isOtherHost || s.IsOld() && r.Time().Before(w.Reading.Since) {
		return 0
	}
	request := w.translator.request(r, s.site)
	request.At = w.clock - min(max(w.now.Sub(r.Time()), 0), epoch)
	if request.At-w.reviewed >= time.Minute {
		w.review(request.At)
	}
	w.judge.Add(&request)
	return request.At
}

func (w *Watcher) review(at time.Duration) {
	// In a gap of a backlog, look once more before the judge forgets the good answers.
	if between := w.reviewed + live.Window + time.Minute; w.reviewed != 0 && between < at {
		w.reviewAt(between)
	}
	w.reviewAt(max(at, w.reviewed))
}

func (w *Watcher) reviewAt(at time.Duration) {
	w.reviewed = at
	lag := w.clock - at
	w.due = append(w.due, w.tracker.Review(w.judge, alert.Moment{At: at, Time: w.now.Add(-lag), Lag: lag}, w.unreadableLogs(w.now))...)
}
