package message

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

var update = flag.Bool("update", false, "write zh/*.json again: add each new sentence, and drop each that is no longer said")

// readCatalogue returns the text of each file, and the translations of all.
func readCatalogue(t *testing.T) (files, translations map[string]string) {
	files, translations = map[string]string{}, map[string]string{}
	names, err := filepath.Glob("zh/*.json")
	testprog.Must(t, err)
	for _, name := range names {
		data, err := os.ReadFile(name)
		testprog.Must(t, err)
		testprog.Must(t, json.Unmarshal(data, &translations))
		files[name] = string(data)
	}
	return files, translations
}

// layOut gives each package a file, with its sentences in the order of the code. A sentence stands only where it is first said.
func layOut(all []sentence, translations map[string]string) map[string]string {
	lines, isWritten := map[string][]string{}, map[string]bool{}
	for _, s := range all {
		name := filepath.Join("zh", path.Base(path.Dir(s.file))+".json")
		if !isWritten[s.format] {
			lines[name] = append(lines[name], "  "+asJSON(s.format)+": "+asJSON(translations[s.format]))
		}
		isWritten[s.format] = true
	}
	files := map[string]string{}
	for name := range lines {
		files[name] = "{\n" + strings.Join(lines[name], ",\n") + "\n}\n"
	}
	return files
}

func asJSON(text string) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(encoded.String())
}

func TestTheCatalogueHoldsTheSentencesOfTheCode(t *testing.T) {
	files, translations := readCatalogue(t)
	want := layOut(extract(t), translations)
	if !*update && !maps.Equal(files, want) {
		t.Fatal(`zh/*.json is out of date. Run "go test ./internal/message -update", and fill in each empty translation.`)
	}
	for name := range files {
		if want[name] == "" {
			testprog.Must(t, os.Remove(name))
		}
	}
	for name, text := range want {
		if text != files[name] {
			testprog.Must(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
}

func TestEachTranslationTakesTheSameArguments(t *testing.T) {
	_, translations := readCatalogue(t)
	for _, s := range extract(t) {
		translation, want := translations[s.format], verbs(s.format)
		switch {
		case translation == "":
			t.Errorf("%s: %q has no Chinese", s.file, s.format)
		case !slices.Equal(verbs(translation), want):
			t.Errorf("%q takes %v, but its translation takes %v", s.format, want, verbs(translation))
		case strings.Contains(s.format, "\n") != strings.Contains(translation, "\n"): // later lines are printed as config
			t.Errorf("%q and its translation differ in their line breaks", s.format)
		case slices.ContainsFunc(verbs(s.singular), func(verb string) bool { return !slices.Contains(want, verb) }):
			t.Errorf("%q takes other arguments than its plural", s.singular)
		}
	}
}

var verb = regexp.MustCompile(`%%|%(?:\[(\d+)\])?([.\d]*[a-z])`)

// verbs lists which argument a format prints in which way, as in "1q" and "2w".
func verbs(format string) (found []string) {
	argument := 0
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if match[0] == "%%" {
			continue
		}
		argument++
		if match[1] != "" {
			argument, _ = strconv.Atoi(match[1])
		}
		found = append(found, strconv.Itoa(argument)+match[2])
	}
	slices.Sort(found)
	return slices.Compact(found)
}
