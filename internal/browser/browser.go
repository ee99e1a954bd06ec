// Package browser is to the browser page what package cli is to a terminal: it calls check, trace and fix.
// Package wasm hands it the page's requests, and package page builds the HTML file.
package browser

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/trace"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/report/view"
)

// A Request is one command on at least one file.
type Request struct {
	Command string // check, fix or trace
	Files   []File

	// What to trace. An empty Host means the first site's.
	Host, Path, UserAgent string
}

// A Response holds an error, or the result of the command.
type Response struct {
	Error   *Spot     `json:"error,omitempty"`
	Notices []string  `json:"notices,omitempty"`
	Check   *Check    `json:"check,omitempty"`
	Trace   *Trace    `json:"trace,omitempty"`
	Fix     *Fix      `json:"fix,omitempty"`
	Patched []Patched `json:"patched,omitempty"`
	Diff    []byte    `json:"diff,omitempty"`
}

// A Check is a view, with its entries beside their lines.
type Check struct {
	*view.Check
	Spots []*Spot `json:"spots,omitempty"`
}

// A Trace is a view, with its unknowns beside their lines.
type Trace struct {
	*view.Trace
	Spots []*Spot `json:"unknown,omitempty"`
}

// A Fix is a view, with what is left beside its lines.
type Fix struct {
	*view.Fix
	Spots []*Spot  `json:"left,omitempty"`
	Diff  []string `json:"diff,omitempty"`
}

// Patched is a file as "fix --write" would write it.
type Patched struct {
	Path    string `json:"path"`
	Content []byte `json:"content"`
	// CanCopy is false for an encoding such as GBK, which the clipboard would not keep.
	CanCopy bool `json:"canCopy"`
}

// Run answers a request.
func Run(request Request) *Response {
	response := new(Response)
	given := newInput(request.Files)
	err := response.fill(request, given)
	// A result without one of the files could be a false all-clear.
	if err = cmp.Or(given.failure, err); err != nil {
		return &Response{Error: spotsOf([]view.Entry{view.ErrorEntry(err)})[0]}
	}
	return response
}

func (r *Response) fill(request Request, given *input) error {
	set, err := given.gather()
	if err != nil {
		return err
	}
	inputs, err := set.Load()
	if err != nil {
		return err
	}
	unknowns, notices := given.unread(inputs)
	if request.Command == "check" {
		result := check.RunAll(inputs, check.Options{Crawlers: check.DefaultCrawlers()})
		result.Unknown = append(result.Unknown, unknowns...)
		result.Notices = append(result.Notices, notices...)
		checked := view.NewCheck(result)
		r.Check = &Check{checked, spotsOf(checked.Entries, inputs.Models...)}
		return nil
	}
	for _, unknown := range unknowns {
		r.Notices = append(r.Notices, unknown.Reason)
	}
	switch request.Command {
	case "fix":
		config, notices, err := set.Nginx()
		if err != nil {
			return err
		}
		r.Notices = slices.Concat(r.Notices, notices, config.Source.Notices)
		return r.addFix(config)
	case "trace":
		config, notices, err := set.One(request.Host)
		if err != nil {
			return err
		}
		r.Notices = append(r.Notices, notices...)
		return r.addTrace(config, request)
	}
	return errtext.Errorf("the page asked for the unknown command %q", request.Command)
}

func (r *Response) addFix(config *model.Config) error {
	plan, err := fix.Make(config, fix.Options{})
	if err != nil {
		return err
	}
	summary, err := fix.Summarise(plan, fix.Options{})
	if err != nil {
		return err
	}
	after := nginx.New(plan.After)
	fixed := view.NewFix(summary, false)
	if len(plan.Changes) > 0 {
		patch := &check.Patch{Before: nginx.New(config), After: after}
		fixed.AddRound(check.Run(patch.Before, check.Options{Crawlers: check.DefaultCrawlers(), Patch: patch}))
	}
	r.Fix = &Fix{Fix: fixed, Spots: spotsOf(fixed.Left, after)}
	for line := range strings.Lines(summary.Diff) {
		r.Fix.Diff = append(r.Fix.Diff, view.Harmless(strings.TrimRight(line, "\r\n")))
	}
	r.Diff = []byte(summary.Diff)
	for _, change := range plan.Changes {
		r.Patched = append(r.Patched, Patched{change.File.Path, []byte(change.Text), utf8.ValidString(change.Text)})
	}
	return nil
}

func (r *Response) addTrace(config sim.Model, request Request) error {
	result, err := trace.Run(config, trace.Options{Request: sim.Request{
		Client: trace.ClientFor(request.UserAgent), Method: http.MethodGet, Host: request.Host, Target: request.Path,
		Headers: []sim.Header{trace.AcceptAnything},
	}})
	if err != nil {
		return err
	}
	traced := view.NewTrace(result)
	r.Trace = &Trace{traced, spotsOf(traced.Unknown, config)}
	return nil
}
