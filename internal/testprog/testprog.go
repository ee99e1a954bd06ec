// Package testprog finds the real programs that tests run.
package testprog

import (
	"os"
	"os/exec"
	"testing"
)

// Find returns the path of a program, or ends the test as Missing does.
func Find(tb testing.TB, name string) string {
	tb.Helper()
	// Debian keeps servers outside an ordinary user's PATH.
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(tb, name)
	return ""
}

// Missing skips the test for want of something. Under CI=true it fails it.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not installed, and CI=true allows no skip", what)
	}
	tb.Skipf("%s is not installed", what)
}
