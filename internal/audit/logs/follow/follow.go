// Package follow reads log files while they grow and are rotated.
//
// A rotation renames, copies, truncates and packs files, perhaps while nobody is looking. So a log is known by its text,
// and not by its name or inode: by its first request, and by the line that was read last. Whichever file holds that text
// is read on from there. A file also stays open after it has been moved away, since the server may still write to it.
package follow

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

const (
	// linger is how long a file that has left its folder stays open after its last line.
	linger = 10 * time.Minute
	// lookBack is how much of the end of a log is read at its first sight.
	lookBack = 256 << 10
)

// A Follower is not safe for concurrent use.
type Follower struct {
	// Since, if set, tells new text from old. Of a file that is found, all is read if it changed after Since, and else only its end.
	Since time.Time

	logs     []*Log
	files    map[string]entry // by path
	families families
}

// An entry is what the last Scan found at a path.
type entry struct {
	info fs.FileInfo
	log  *Log // whose text it holds, or nil
}

// New goes on from the positions of an earlier run.
func New(positions []Position) *Follower {
	f := &Follower{}
	for _, p := range positions {
		f.logs = append(f.logs, &Log{Position: p})
	}
	return f
}

// Logs returns the logs that are known, in the order in which they were found.
func (f *Follower) Logs() []*Log { return f.logs }

// Positions says how far each log has been read.
func (f *Follower) Positions() (positions []Position) {
	for _, l := range f.logs {
		positions = append(positions, l.Position)
	}
	return positions
}

// Close closes all files.
func (f *Follower) Close() {
	for _, l := range f.logs {
		l.detach()
	}
}

// Scan looks for new lines and new files. A pattern is a file, a folder or a glob. It returns what cannot be read, by path.
func (f *Follower) Scan(patterns []string, now time.Time) (failures map[string]error) {
	failures = map[string]error{}
	for _, l := range f.logs {
		if l.file != nil && !l.refresh(now) {
			l.detach()
			f.files = nil // a file that was passed over as a copy may now be the only one
		}
	}
	known := slices.Clone(f.logs)
	files := map[string]entry{}
	for _, c := range f.families.list(patterns, f.logs, failures) {
		e := f.files[c.path]
		if !isUnchanged(e.info, c.info) && (e.log == nil || !os.SameFile(e.log.info, c.info)) {
			// Only a fresh file of a known log is sure to hold nothing old. Any other may just have become readable.
			isFresh := c.info.ModTime().After(f.Since) && slices.ContainsFunc(known, func(l *Log) bool { return l.Family == c.family })
			var err error
			if e.log, err = f.adopt(c, isFresh, now); err != nil {
				if c.isNamed && !errors.Is(err, fs.ErrNotExist) {
					failures[c.path] = err
				}
				continue
			}
		}
		if e.log != nil {
			e.log.listed = now
		}
		files[c.path] = entry{c.info, e.log}
	}
	f.files = files
	for _, l := range f.logs {
		if l.listed.IsZero() {
			l.listed = now
		}
		if l.err != nil {
			failures[l.Family] = l.err
		}
	}
	f.closeRemoved(now)
	return failures
}

func isUnchanged(old, now fs.FileInfo) bool {
	return os.SameFile(old, now) && old.Size() == now.Size() && old.ModTime().Equal(now.ModTime())
}

// refresh reports whether the log's file still holds its text.
func (l *Log) refresh(now time.Time) bool {
	info, err := l.file.Stat()
	if err != nil {
		return false
	}
	if isUnchanged(l.info, info) {
		l.mayHaveMore = l.mayHaveMore || l.err != nil
		return true
	}
	l.info = info
	l.grew = now
	l.mayHaveMore = true
	o, _ := openingOf(l.file)
	return o.head == l.Head && l.lastLineIsIn(l.file)
}

// closeRemoved gives the disk space of removed files back, and forgets the logs that no file has held for a day.
func (f *Follower) closeRemoved(now time.Time) {
	inPlace := map[*Log]bool{}
	for _, e := range f.files {
		inPlace[e.log] = inPlace[e.log] || e.log != nil && os.SameFile(e.log.info, e.info)
	}
	for _, l := range f.logs {
		if l.file != nil && !inPlace[l] && !l.mayHaveMore && now.Sub(l.grew) > linger {
			l.detach()
			l.IsDone = true
		}
	}
	f.logs = slices.DeleteFunc(f.logs, func(l *Log) bool { return l.file == nil && now.Sub(l.listed) > 24*time.Hour })
}

// adopt returns the log whose text a file holds, or nil if it has no request yet.
func (f *Follower) adopt(c candidate, isFresh bool, now time.Time) (l *Log, err error) {
	if i := slices.IndexFunc(f.logs, func(l *Log) bool { return os.SameFile(l.info, c.info) }); i >= 0 {
		return f.logs[i], nil
	}
	file, err := os.Open(c.path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if l == nil || l.file != file {
			_ = file.Close()
		}
	}()
	o, err := openingOf(file)
	if o.head == "" {
		return nil, unlessCutOff(err)
	}
	l = f.logIn(file, c, o)
	if l == nil {
		l = &Log{Position: Position{Family: c.family, Head: o.head}}
		f.logs = append(f.logs, l)
		if !isFresh {
			l.skipOld(file, c.info, o, f.Since)
		}
	}
	l.Header = o.header
	if c.path == c.family { // an editor has replaced the file
		l.detach()
	}
	switch {
	case l.file != nil: // this file is a copy
	case !o.isPacked && c.info.Size() >= l.Offset:
		l.attach(file, now)
	case o.isPacked && !l.IsDone:
		plain, err := unpack(file, l.Offset-int64(l.LastLength))
		if err != nil {
			return l, unlessCutOff(err)
		}
		l.attach(plain, now)
	}
	return l, nil
}

// unlessCutOff excuses an archive that is still being written. It is tried again when it has changed.
func unlessCutOff(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// logIn takes a rotation that starts like a log, and is shorter than what was read of it, for an early copy.
func (f *Follower) logIn(file *os.File, c candidate, o opening) (likely *Log) {
	for _, l := range f.logs {
		switch {
		case l.Family != c.family || l.Head != o.head:
		case o.isPacked, l.lastLineIsIn(file):
			return l
		case c.info.Size() < l.Offset && c.path != c.family:
			likely = l
		}
	}
	return likely
}

func (l *Log) skipOld(file *os.File, info fs.FileInfo, o opening, since time.Time) {
	isWanted := !since.IsZero() && info.ModTime().After(since)
	l.oldUntil = info.Size()
	if o.isPacked {
		l.oldUntil = 1 << 62
		l.IsDone = !isWanted
	} else if from := info.Size() - lookBack; from > 0 && !isWanted {
		rest, _ := bufio.NewReader(io.NewSectionReader(file, from, lookBack)).ReadString('\n')
		l.Offset = from + int64(len(rest))
	}
}
