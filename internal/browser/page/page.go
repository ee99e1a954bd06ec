// Package page builds the one HTML file that runs check, trace and fix in a browser.
package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/crawlbrake/crawlbrake/internal/audit/trace"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

const wasmPackage = "github.com/crawlbrake/crawlbrake/internal/browser/wasm"

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed worker.js
	worker string
	// The scripts become one, in the order of their names. The examples keep that order too.
	//go:embed scripts examples
	folders embed.FS
)

// data is what the scripts get as DATA.
type data struct {
	Labels   map[string]map[string]string `json:"labels"` // by language, then by name
	Examples []example                    `json:"examples"`
	Agents   []agent                      `json:"agents"`
	Worker   string                       `json:"worker"`
}

type example struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// An agent is a choice for trace. One without a Name is named by the label of its ID.
type agent struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// Build compiles the program with the go command, so it must run inside this module.
func Build(w io.Writer, version string) error {
	program, err := compile()
	if err != nil {
		return err
	}
	script, err := buildScript()
	if err != nil {
		return err
	}
	// text/template leaves the script and the style as they were hashed.
	return template.Must(template.New("page").Parse(layout)).Execute(w, struct{ Policy, Style, Script, Program, Version string }{
		policy(script), style, script, base64.StdEncoding.EncodeToString(program), version,
	})
}

// policy allows the page's own script and style, and nothing that could reach the network. The worker inherits it.
func policy(script string) string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return strings.Join([]string{
		"default-src 'none'", "script-src " + hash(script) + " 'wasm-unsafe-eval'", "style-src " + hash(style),
		"worker-src blob:", "img-src data:", "base-uri 'none'", "form-action 'none'",
	}, "; ")
}

// compile returns the WebAssembly program, compressed with gzip.
func compile() ([]byte, error) {
	dir, err := os.MkdirTemp("", "crawlbrake-page")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "program.wasm")
	// Without inlining, the program compresses by an eighth more.
	if _, err := runGo("build", "-trimpath", "-buildvcs=false", "-gcflags=all=-l", "-ldflags=-s -w", "-o", path, wasmPackage); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // only another level can fail
	_, err = compressor.Write(program)
	err = errors.Join(err, compressor.Close())
	return packed.Bytes(), err
}

func runGo(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}

func buildScript() (string, error) {
	// Go's loader fits only the version of Go that it came with.
	root, err := runGo("env", "GOROOT")
	if err != nil {
		return "", err
	}
	loader, err := os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return "", err
	}
	d := data{Labels: sayLabels(), Agents: agents(), Worker: string(loader) + worker}
	for name, text := range embedded("examples") {
		_, id, _ := strings.Cut(strings.TrimSuffix(name, ".conf"), "-")
		d.Examples = append(d.Examples, example{id, text})
	}
	encoded, err := json.Marshal(d) // this escapes "<", so nothing in it can end the script
	if err != nil {
		return "", err
	}
	parts := []string{`"use strict";`, "const DATA = " + string(encoded) + ";"}
	for _, text := range embedded("scripts") {
		parts = append(parts, text)
	}
	return strings.Join(append(parts, "start();"), "\n"), nil
}

// embedded yields the name and text of each file in a folder.
func embedded(folder string) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		entries, _ := fs.ReadDir(folders, folder) // go:embed has made sure of them
		for _, entry := range entries {
			text, _ := folders.ReadFile(folder + "/" + entry.Name())
			if !yield(entry.Name(), string(text)) {
				return
			}
		}
	}
}

func sayLabels() map[string]map[string]string {
	defer message.SetLanguage(message.CurrentLanguage())
	all := map[string]map[string]string{}
	for _, language := range []message.Language{message.English, message.Chinese} {
		message.SetLanguage(language)
		said := map[string]string{}
		for name, say := range labels {
			said[name] = say()
		}
		all[language.String()] = said
	}
	return all
}

func agents() (all []agent) {
	for _, engine := range crawler.SearchEngines() {
		all = append(all, agent{engine.ID(), engine.Name})
	}
	return append(all, agent{ID: trace.Browser})
}
