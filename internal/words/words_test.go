package words

import (
	"testing"
	"time"
)

func TestWords(t *testing.T) {
	for want, got := range map[string]string{
		"-123,456": Grouped(-123456), "999": Grouped(999), "1 page": Count(1, "page"), "1,000 pages": Count(1000, "page"),
		"1 second": Duration(time.Second), "0.25 seconds": Duration(time.Second / 4), "2 minutes": Duration(2 * time.Minute),
		"1 day 1 hour": Duration(25*time.Hour + time.Minute),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
