package statefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDamageIsSetAsideWhole(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"cut off":       func(text string) string { return text[:len(text)/2] },
		"empty":         func(string) string { return "" },
		"changed":       func(text string) string { return strings.Replace(text, "Allow", "Allox", 1) },
		"later version": func(text string) string { return strings.Replace(text, `"version":1`, `"version":2`, 1) },
	} {
		path := filepath.Join(t.TempDir(), "new", "state.json")
		if err := Save(path, 1, "Allow: <all>"); err != nil {
			t.Fatal(err)
		}
		if got, err := Load[string](path, 1); got != "Allow: <all>" {
			t.Fatalf("read back %q, %v", got, err)
		}
		text, _ := os.ReadFile(path)
		if err := os.WriteFile(path, []byte(damage(string(text))), 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := Load[string](path, 1)
		if aside, failure := os.ReadFile(path + ".damaged"); err == nil || failure != nil || string(aside) != damage(string(text)) {
			t.Errorf("%s: got %v, and %q was set aside", name, err, aside)
		}
	}
}
