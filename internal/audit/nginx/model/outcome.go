package model

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// An outcome is what a stage wants done with a request. The zero value lets it go on to the next stage.
type outcome struct {
	action action
	status int
	source sim.Source
	text   value // the content, or the target of a redirect
	at     *conf.Directive
}

type action uint8

const (
	goOn       action = iota
	stopScript        // goes on too, past the remaining directives of the rewrite module
	sendBody
	failWithStatus
	redirectClient
	redirectToFolder // with a 301 to the same URI and a slash
	redirectInternally
)

func sends(status int, source sim.Source, content string) outcome {
	return outcome{action: sendBody, status: status, source: source, text: value{text: content}}
}

// fails gives a status for which nginx looks for an error page.
func fails(status int, at *conf.Directive) outcome {
	return outcome{action: failWithStatus, status: status, at: at}
}

func redirects(status int, location value, at *conf.Directive) outcome {
	return outcome{action: redirectClient, status: status, text: location, at: at}
}

func addsSlash(at *conf.Directive) outcome { return outcome{action: redirectToFolder, at: at} }

// jumps goes to a URI or to a named location.
func jumps(target value, at *conf.Directive) outcome {
	return outcome{action: redirectInternally, text: target, at: at}
}
