package analyse

import (
	"net/http"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
)

func (a *analysis) addNote(note string) { a.Notes = append(a.Notes, note) }

func (a *analysis) addEstimate(estimate string) { a.Estimates = append(a.Estimates, estimate) }

func (a *analysis) addNotes() {
	a.Notes = append(a.Notes, a.identifier.Doubts()...)
	for i := range a.Crawlers {
		if row := &a.Crawlers[i]; row.Purpose == crawler.Search {
			a.addCrawlerNotes(row)
		}
	}
	if !a.isErrorLogOnly() && a.firstPass.requests < a.Requests {
		a.addNote(message.Sprintf("The error log repeats requests of the access log, so only the refusals that the access log lacks are " +
			"added from it."))
	}
	a.addHealthNotes()
	a.addEstimates()
}

func (a *analysis) addCrawlerNotes(row *Row) {
	identity := string(row.Identity)
	if row.Identity == crawler.Fake {
		if row.Refused > 0 && !a.hasVerified(row.Name) {
			a.addNote(message.Sprintf("No %s was verified, and a fake one was refused. "+
				"If a proxy or CDN is in front of this server, check that the log has the real client IPs.", row.Name))
		}
		return
	}
	if n := row.Verdicts[accesslog.RejectedDryRun]; n > 0 {
		a.addNote(message.Plural("A limit in dry run would have refused %[1]s (%[2]s) once.",
			"A limit in dry run would have refused %s (%s) %d times.", row.Name, identity, n))
	}
	if n := row.Verdicts[accesslog.Blocked]; n > 0 {
		a.addNote(message.Plural("crawlbrake blocked %[1]s (%[2]s) once, as its config says. That is not counted as a fault.",
			"crawlbrake blocked %s (%s) %d times, as its config says. That is not counted as a fault.", row.Name, identity, n))
	}
	if a.hasFinding(rules.CrawlerErrors, row.Name) && row.Identity == crawler.Verified {
		return
	}
	if n := row.serverErrors(); 10*n > row.Requests {
		a.addNote(message.Plural("%s (%s) got a server error other than a refusal for %s of %d request. "+
			"Such errors slow a crawl, as refusals do.",
			"%s (%s) got a server error other than a refusal for %s of %d requests. Such errors slow a crawl, as refusals do.",
			row.Name, identity, message.Number(n), row.Requests))
	}
	if n := row.Statuses[http.StatusForbidden]; n > 0 && !a.firstPass.hasVerdicts {
		cause := message.New("Some rate limiters and firewalls answer 403, which is not counted as refused.")
		if a.Server == accesslog.Nginx {
			cause = message.New("Without $limit_req_status in the log, a limiter's 403 looks like any other, and is not counted as " +
				"refused.")
		}
		a.addNote(message.Join(message.Plural("%[1]s (%[2]s) got 403 for one request.",
			"%s (%s) got 403 for %d requests.", row.Name, identity, n), cause()))
	}
}

func (f *Figures) serverErrors() (n int) {
	for status, requests := range f.Statuses {
		if status >= 500 {
			n += requests - f.RefusedStatuses[status]
		}
	}
	return n
}

func (a *analysis) addEstimates() {
	for _, h := range a.stats.histories() {
		if h.urls.Scale() > 1 {
			a.addEstimate(message.Sprintf("The refused URLs of %s crawlers, and the longest refusal of a URL, come from a sample of "+
				"1 in %d.", string(h.identity), h.urls.Scale()))
		}
	}
	if step := a.stats.verified.robots.Slot(); len(a.Outages) > 0 && step > time.Second {
		a.addEstimate(message.Sprintf("Outages that lie within %s of each other may be merged.", message.Duration(step)))
	}
	if step := a.stats.verified.pages.Slot(); len(a.Outages) > 0 && step > time.Second {
		a.addEstimate(message.Sprintf("The page requests during outages were counted in steps of %s.", message.Duration(step)))
	}
	if a.stats.merged.verified {
		a.addEstimate(message.Sprintf("The hosts are too many to count separately, so a good fetch on one host can hide an outage on " +
			"another."))
	} else if a.stats.merged.others {
		a.addEstimate(message.Sprintf("The hosts are too many to count separately, except for verified search crawlers."))
	}
}
