package wording

import (
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/trace"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// TraceTitle names the request.
func TraceTitle(asked trace.Asked) string {
	return message.Sprintf("%s %s on %s, port %s, from %s", asked.Method, asked.Path, asked.Host, asked.Port, asked.Client)
}

// Answers sums up the two answers to a request.
func Answers(answers trace.Answers) (idle, saturated string) {
	return message.Sprintf("Idle: %s", rules.StatusName(answers.Idle.Status)),
		message.Sprintf("Saturated: %s", saturatedSummary(answers.Saturated))
}

// saturatedSummary lists the status, the limiter's verdict and the headers of an answer.
func saturatedSummary(answer trace.Saturated) string {
	items := []string{rules.StatusName(answer.Status)}
	if answer.LimitReqStatus != "" {
		items = append(items, "limit_req "+answer.LimitReqStatus)
	}
	switch {
	case answer.Served:
		items = append(items, message.Sprintf("asked again and served"))
	case answer.AskedAgain:
		items = append(items, message.Sprintf("asked again"))
	}
	if answer.RetryAfter != nil {
		items = append(items, "Retry-After: "+*answer.RetryAfter)
	}
	if answer.CacheControl != nil {
		items = append(items, "Cache-Control: "+*answer.CacheControl)
	}
	return strings.Join(items, ", ")
}

// Load says what the zones hold when the request arrives, and what comes of a refusal.
func Load(result *trace.Result) (sentences []string) {
	if len(result.Filled) == 0 {
		return []string{message.Sprintf("No zone counts requests for %s, so repeating them changes nothing.", result.Asked.After)}
	}
	for _, filled := range result.Filled {
		sentences = append(sentences,
			message.Plural("Zone %s holds %d earlier request for %s.",
				"Zone %s holds %d earlier requests for %s.", filled.Zone, filled.Requests, result.Asked.After))
	}
	switch {
	case result.Saturated.Served:
		sentences = append(sentences,
			message.Sprintf("The limiter refuses the request, but nginx asks for it again. The client gets the same answer as when idle."))
	case result.Saturated.AskedAgain:
		sentences = append(sentences,
			message.Sprintf("The limiter refuses the request, and nginx asks for it again. The client does not get the idle answer."))
	}
	return sentences
}

// SaturatedSteps is empty if they would only repeat the idle ones.
func SaturatedSteps(result *trace.Result) []trace.Step {
	if len(result.Filled) == 0 {
		return nil
	}
	return result.Steps.Saturated
}
