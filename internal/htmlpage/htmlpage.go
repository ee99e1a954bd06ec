// Package htmlpage is the frame of every HTML page: one file, with no script and no outside asset.
package htmlpage

import (
	_ "embed"
	"html/template"
)

//go:embed frame.html
var frame string

// New returns a page. Its text defines the templates "title" and "body".
func New(text string, funcs template.FuncMap) *template.Template {
	return template.Must(template.Must(template.New("frame").Funcs(funcs).Parse(frame)).Parse(text))
}
