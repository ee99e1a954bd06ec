package limiter_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/limit/engine"
	"github.com/crawlbrake/crawlbrake/internal/limit/limiter"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

func TestMaintenanceWarnsAfterADayUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log testprog.Buffer
		config := engine.Config{Offline: true}
		config.Maintenance = true
		l, err := limiter.New(config, limiter.Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
		testprog.Must(t, err)
		defer l.Close()
		after := func(wait time.Duration, want int) {
			t.Helper()
			time.Sleep(wait)
			if strings.Count(log.String(), "maintenance has lasted") != want {
				t.Errorf("want %d warnings in:\n%s", want, log.String())
			}
		}
		after(23*time.Hour, 0)
		testprog.Must(t, l.Apply(config)) // a reload does not start the day again
		after(90*time.Minute, 1)
		config.Maintenance = false
		testprog.Must(t, l.Apply(config))
		after(48*time.Hour, 1)
	})
}
