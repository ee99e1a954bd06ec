package replay

import (
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A Clock says how exact a log's times are.
type Clock string

// The clocks. Their names are a public interface.
const (
	Milliseconds Clock = "milliseconds"
	Seconds      Clock = "seconds"
	Unusable     Clock = "unusable"
)

// clockFault says why the times cannot be those of real traffic, or is "".
func (t *Traffic) clockFault() string {
	// With fewer than these, chance or a scheduled job would explain it.
	const fewRequests, fewHours, fewInstants = 100, 12, 30
	const minute, hour = 60_000, 3_600_000 // in milliseconds
	var instants, hours int                // how many different ones the log has
	var last int64
	isOneMinute := true // every time is at the same minute of its hour
	isWholeMinutes := true
	firstMinute := t.requests[0].millis / minute
	for i := range t.requests {
		millis := t.requests[i].millis
		if millis == last {
			continue
		}
		instants++
		if millis/hour != last/hour {
			hours++
		}
		isOneMinute = isOneMinute && (millis/minute-firstMinute)%60 == 0
		isWholeMinutes = isWholeMinutes && millis%minute == 0
		last = millis
	}
	switch n := len(t.requests); {
	case n < fewRequests:
	case instants == 1:
		return message.Sprintf("Every request has the same time.")
	case isWholeMinutes && instants >= fewInstants && n >= 2*instants:
		return message.Sprintf("The times are rounded to a minute or more.")
	case isOneMinute && hours >= fewHours && n >= 2*hours:
		return message.Sprintf("Every request lies in the same minute of its hour.")
	}
	return ""
}

// describeLog states the limits that come from the log alone.
func (r *Report) describeLog(t *Traffic) {
	switch fault := t.clockFault(); {
	case fault != "":
		r.Clock = Unusable
		r.Warnings = append(r.Warnings, message.Join(message.Sprintf("The log's times are unusable."), fault,
			message.Sprintf("This puts requests too close together, so the refusals and the budgets come out too high.")))
	case t.hasMillis:
		r.Clock = Milliseconds
	default:
		r.Clock = Seconds
		r.Notes = append(r.Notes,
			message.Sprintf("The log's times are whole seconds, so all requests of one second are replayed at once. "+
				"Add $msec to the log's format for a more exact result."))
	}
	for _, gap := range t.Gaps {
		r.Warnings = append(r.Warnings, message.Join(message.Sprintf("Requests are missing."), gap))
	}
	var visits, proxied, refused, delayed, unclear int
	for q := range t.asLogged {
		visits += ones(q.isVisitor())
		proxied += ones(q.isVisitor() && t.identifier.IsProxy(q.client))
		refused += ones(q.wasRefused)
		delayed += ones(q.verdict == accesslog.Delayed)
		unclear += ones(q.isUnclear)
	}
	if unclear > 0 {
		r.Notes = append(r.Notes,
			message.Plural("For %d request logged as REJECTED, the log does not show whether the client got the file or a refusal. "+
				"Such a request is not counted as refused in the log.",
				"For %d requests logged as REJECTED, the log does not show whether the client got the file or a refusal. "+
					"Such a request is not counted as refused in the log.", unclear))
	}
	if 2*proxied > visits {
		r.Warnings = append(r.Warnings, message.Join(message.Sprintf("Most visits come from a proxy's address or a private one. "+
			"Such an address may stand for many visitors, but counts as one."), t.identifier.ProxyAdvice()))
	}
	if delayed > 0 && !t.hasDurations {
		r.Warnings = append(r.Warnings,
			message.Sprintf("Requests that were DELAYED are logged after their wait, which hides their bursts. "+
				"Add $request_time to the log's format."))
	}
	backoff := message.Sprintf("Each client repeats what it did in the log, whatever response it gets. " +
		"A real client that is refused may slow down, retry or leave.")
	if refused > 0 {
		backoff = message.Join(backoff,
			message.Sprintf("Clients that were refused in the log might have made more requests if they had been served."))
	}
	r.Notes = slices.Concat(t.identifier.Doubts(), []string{backoff}, r.Notes)
}

// describeSpread shows how much depends on the unknown times within each second.
func (t *Traffic) describeSpread(limiter Limiter, atOnce *Result) string {
	run := limiter.start(t)
	var refused, search int
	for r, now := range t.spread {
		if run.decide(r, now).isRefused {
			refused++
			search += ones(r.isVerifiedSearch())
		}
	}
	if refused == atOnce.All.Refused && search == atOnce.Search.Refused {
		return message.Sprintf("If the requests of each second are spread evenly over that second, the same number is refused.")
	}
	return message.Join(
		message.Plural("If the requests of each second are spread evenly over that second, %d is refused instead of %d.",
			"If the requests of each second are spread evenly over that second, %d are refused instead of %d.",
			refused, atOnce.All.Refused),
		message.Sprintf("For verified search crawlers, the number is then %d instead of %d.", search, atOnce.Search.Refused))
}

// describe gives the report's first line for the Result.
func (r *Report) describe() string {
	var sentences []string
	switch search := r.Search; {
	case search.Requests == 0:
		sentences = append(sentences,
			message.Sprintf("With %s, nothing can be said of verified search crawlers, since none appears in this log.", r.Config))
	case search.Refused > 0:
		sentences = append(sentences,
			message.Plural("With %[1]s, verified search crawlers would be refused once (%[3]d on robots.txt).",
				"With %s, verified search crawlers would be refused %d times (%d on robots.txt).", r.Config, search.Refused, search.Robots))
	default:
		sentences = append(sentences, message.Sprintf("With %s, no verified search crawler would be refused.", r.Config))
	}
	sentences = append(sentences,
		message.Plural("%s of %d visitor would be refused at least once.",
			"%s of %d visitors would be refused at least once.", message.Number(r.Visitors.Touched), r.Visitors.Addresses))
	if n := r.Unconfirmed.Refused; n > 0 {
		sentences = append(sentences,
			message.Plural("Unconfirmed search crawlers, which may be real, would be refused once.",
				"Unconfirmed search crawlers, which may be real, would be refused %d times.", n))
	}
	if r.All.Blocked+r.All.Paced > 0 {
		sentences = append(sentences,
			message.Plural("%d request of a bot would be blocked, and %d would have to wait for Crawl-delay.",
				"%d requests of bots would be blocked, and %d would have to wait for Crawl-delay.", r.All.Blocked, r.All.Paced))
	}
	if n := r.All.Denied; n > 0 {
		sentences = append(sentences,
			message.Plural("Search crawlers would get a 403 that is not in the log once, first from %[2]s.",
				"Search crawlers would get a 403 that is not in the log %d times, first from %s.", n, r.DeniedAt))
	}
	if n := r.All.DryRun; n > 0 {
		sentences = append(sentences,
			message.Plural("A dry run lets through %d request that it would refuse, with %d from verified search crawlers.",
				"A dry run lets through %d requests that it would refuse, with %d from verified search crawlers.", n, r.Search.DryRun))
	}
	return r.withDoubt(message.Join(sentences...))
}

// withDoubt keeps the first line from being a false all-clear.
func (r *Report) withDoubt(headline string) string {
	if len(r.Warnings) > 0 {
		return message.Join(message.Plural("This result is in doubt: see the warning.",
			"This result is in doubt: see the %d warnings.", len(r.Warnings)), headline)
	}
	return headline
}
