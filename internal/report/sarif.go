package report

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"unicode/utf16"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/rulebook"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID      string    `json:"id"`
	Short   sarifText `json:"shortDescription"`
	Full    sarifText `json:"fullDescription"`
	Help    sarifText `json:"help"`
	Default struct {
		Level rules.Severity `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifResult struct {
	RuleID       string            `json:"ruleId"`
	Level        rules.Severity    `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Fingerprints sarifFingerprints `json:"partialFingerprints"`
}

type sarifFingerprints struct {
	Own string `json:"crawlbrake/v1"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// unknownRule gives unknowns a place in SARIF, where silence would read as an all-clear.
var unknownRule = &rules.Rule{
	Name:     check.UnknownRule,
	Severity: rules.Warning,
	Summary:  message.New("The config does not show enough to tell"),
	Detail:   message.New("The answer depends on a file, a value or code that is not in the config that was read."),
	Cost:     message.New("A fault may be hidden."),
	Remedy:   message.New("Supply what is missing, or test the live site."),
}

// SARIF writes the result of a check as SARIF 2.1.0.
func SARIF(w io.Writer, result *check.Result, version string) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver.Name = "crawlbrake"
	run.Tool.Driver.Version = version
	for _, rule := range append(rulebook.All(), unknownRule) {
		help := message.Join(rule.Cost(), rule.RemedyFor(rules.FromConfig, webserver.Nginx))
		entry := sarifRule{ID: rule.Name, Short: sarifText{rule.Summary()}, Help: sarifText{help}}
		entry.Full.Text = message.Join(rule.Detail(), rule.Cost())
		entry.Default.Level = rule.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, entry)
	}
	repeats := map[string]int{}
	for _, a := range annotations(result) {
		line := a.rule + ":" + a.place.Fingerprint
		repeats[line]++
		prints := sarifFingerprints{fmt.Sprintf("%s:%d", line, repeats[line])}
		run.Results = append(run.Results, sarifResult{a.rule, a.severity, sarifText{a.text}, sarifLocations(a.place), prints})
	}
	return JSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifLocations(place rules.Place) []sarifLocation {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(place.File))}
	if filepath.IsAbs(place.File) {
		uri.Scheme = "file"
	}
	var l sarifLocation
	l.Physical.Artifact.URI = uri.String()
	l.Physical.Region.Line = place.Line
	// SARIF counts columns in UTF-16 units.
	l.Physical.Region.Column = 1 + len(utf16.Encode([]rune(place.Source[:min(place.Column-1, len(place.Source))])))
	return []sarifLocation{l}
}
