package cli

import (
	"fmt"
	"sync"
	"time"
)

// showProgress reports on a long run until stop is called: in place on a
// terminal, and otherwise with a line now and then. describe runs on another goroutine.
func (a *app) showProgress(describe func() string) (stop func()) {
	every, form, erase := 10*time.Second, "%s\n", ""
	if isTerminal(a.stderr) {
		every, form, erase = 300*time.Millisecond, "\r%s\x1b[K", "\r\x1b[K"
	}
	ticker, done := time.NewTicker(every), make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-ticker.C:
				_, _ = fmt.Fprintf(a.stderr, form, describe())
			case <-done:
				_, _ = fmt.Fprint(a.stderr, erase)
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		reporter.Wait()
	}
}
