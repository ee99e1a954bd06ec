package check

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// observeRefusals judges what a client gets from each limit that can refuse it.
func (c *siteChecker) observeRefusals(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome) (faults []fault) {
	for _, count := range o.Idle.Counts {
		if !o.CanBeRefused(count) {
			continue
		}
		found := c.observeRefusal(pass, visit, o, count)
		if faults == nil { // most requests meet one limit, and need no copy
			faults = found
		} else {
			faults = append(faults, found...)
		}
	}
	return faults
}

func (c *siteChecker) observeRefusal(pass *crawl.Pass, visit *crawl.Visit, o *crawl.Outcome, count model.Count) []fault {
	answer := o.Refused[count.Limit.Zone.Kind]
	observation := c.observation(pass, visit)
	isForm := visit.IsFormAt(count.Limit)
	observation.URL.Private = isForm || isTurnedAway(o.Idle)
	observation.Limit = limitOf(count)
	observation.Response = &rules.Response{
		Status: answer.Status,
		Header: answer.Header,
		Cause:  rules.CauseLimiter,
	}
	if visit.IsGeneral() { // fix fits Retry-After to the limit on pages
		observation.Response.WaitFrom = c.limitBehindWait(o.Idle, answer)
	}
	var fill crawl.Fill
	switch {
	case observation.Crawler == nil:
	case visit.Kind == endpoint.Page:
		observation.Key = keyOf(count)
	default:
		fill = c.findFiller(visit, count, observation.Limit)
	}

	faults := judgeAt(count.Limit.At, observation)
	kept := faults[:0]
	for i := range faults {
		f := &faults[i]
		switch f.Rule {
		case rules.RobotsLimited:
			f.playRound = func() *rules.Round { return c.playRound(pass, visit, o, count, fill) }
			fallthrough
		case rules.CrawlerFileLimited:
			f.appliesTo = isOpen
			explainPassword(f, visit.Target, o.Idle)
		case rules.CrawlThrottled:
			if o.Idle.Status == http.StatusUnauthorized { // the limit guards a password
				continue
			}
			f.appliesTo = isLetIn
		case rules.KeySplitsCrawler:
			f.appliesTo = isLetIn
			f.at = count.Limit.Zone.At
		default:
			if !c.isCertain(f, answer) {
				continue
			}
			f.appliesTo = isRefusable
			c.locateInRefusal(f, answer)
			isForErrors := o.FailsAnyway(count)
			f.leftByFix = isForm || isForErrors || count.InSubrequest || slices.ContainsFunc(o.Assumed, model.Assumption.IsPlaceholderMatch)
		}
		kept = append(kept, *f)
	}
	c.addUnknownCacheHeaders(answer)
	return kept
}

func limitOf(count model.Count) *rules.Limit {
	source := count.Limit
	limit := &rules.Limit{Zone: source.Zone.Name, PerAddress: count.KeyFrom&model.FromAddress != 0}
	switch {
	case source.Templated: // its numbers are not known
	case source.Zone.Kind == model.Connections:
		limit.Connections = source.Capacity
	default:
		limit.Rate = source.Zone.Rate
		limit.Burst = source.Burst()
	}
	return limit
}

func keyOf(count model.Count) *rules.Key {
	return &rules.Key{
		Zone:         count.Limit.Zone.Name,
		PerAddress:   count.KeyFrom&model.FromAddress != 0,
		PerUserAgent: count.KeyFrom&model.FromUserAgent != 0,
	}
}

// findFiller finds the traffic that can use up a limit ahead of a crawler file, and names it in limit.
func (c *siteChecker) findFiller(visit *crawl.Visit, count model.Count, limit *rules.Limit) crawl.Fill {
	fill, refused := c.traffic.Refuses(visit.Probe, count)
	switch {
	case !refused:
		limit.FilledBy = rules.FilledByItself
		c.notRefused = append(c.notRefused, countedFile{visit.Probe, count})
	case fill.Probe.Kind == endpoint.Robots:
		limit.FilledBy = rules.FilledByOtherClients
	case fill.Site.Server != c.site.Server:
		limit.FilledBy = rules.FilledByOtherSite
		limit.FilledByName = fill.Site.Name
	case fill.Probe.Kind == endpoint.CrawlerFile || fill.Probe.Private:
		limit.FilledBy = rules.FilledByPath
		limit.FilledByName = fill.Probe.Target
	default:
		limit.FilledBy = rules.FilledByPages
	}
	return fill
}

// explainPassword gives its own remedy to a limited file that is behind a password.
// fix leaves such a file alone, since without the limit anyone could guess passwords on it.
func explainPassword(f *fault, path string, idle *model.Answer) {
	if !idle.AskedPassword {
		return
	}
	f.leftByFix = true
	f.Remedy = message.New(`%s is behind a password, so "crawlbrake fix" leaves its limit in place. `+
		`If crawlers should read it, write "auth_basic off;" or "auth_request off;" in a location of its own, and then run "crawlbrake `+
		`fix". If the site is meant to be private, silence the finding with a comment.`, path)
}

// isCertain reports whether the header at fault can be known. If it cannot, an error becomes an unknown.
func (c *siteChecker) isCertain(f *fault, answer *model.Answer) bool {
	problem := headerProblem(answer, f.Header)
	if problem != nil && f.Severity == rules.Error {
		c.addProblem(*problem)
	}
	return problem == nil && answer.RefusedBy != nil
}

func (c *siteChecker) addUnknownCacheHeaders(answer *model.Answer) {
	rule := rules.RefusalCacheable
	for _, name := range httpsigns.CacheHeaders {
		problem := headerProblem(answer, name)
		if problem == nil {
			continue
		}
		atStake := func() string {
			return message.Join(message.Sprintf("The rule %s may be broken.", rule.Name),
				message.Sprintf("The %s header of a refusal may allow caching.", name))
		}
		c.addUnknown(unknown{Problem: *problem, atStake: atStake, severity: rule.Severity})
	}
}

// locateInRefusal finds the line behind a fault in the status or the headers of a refusal.
func (c *siteChecker) locateInRefusal(f *fault, answer *model.Answer) {
	f.at = cmp.Or(headerSource(answer, f.Header), answer.Cause, answer.RefusedBy.Limit.At)
	switch {
	case f.Rule == rules.RetryAfterMissing:
		c.explainNoRetryAfter(f, answer)
	case f.Rule == rules.RetryAfterInvalid && f.Header == "": // the header is well formed, and its number is too small
		f.at = c.waitWrittenByFix(answer)
	case f.Rule == rules.RefusalStatus || f.Rule == rules.Refusal5xx:
		c.explainStatus(f, answer)
	}
}

func (c *siteChecker) explainStatus(f *fault, answer *model.Answer) {
	name := f.at.Name()
	f.general = f.at == answer.RefusedBy.Limit.At
	switch {
	case f.general && c.config.IsFragment():
		f.Explain(message.New("These files do not set %s.", name+"_status"))
	case f.general:
		f.Explain(message.New("That is nginx's default."))
	case name == "error_page" && answer.Source == model.BuiltInPage && answer.Status >= http.StatusBadRequest:
		f.Explain(message.New("The cause is that this error page cannot be served."))
	case name == "error_page":
		f.Explain(message.New("The cause is this error_page."))
	}
}

func isRetryAfter(h *model.HeaderRule) bool { return strings.EqualFold(h.Name, "Retry-After") }

func (c *siteChecker) explainNoRetryAfter(f *fault, answer *model.Answer) {
	headers := answer.Scope.Headers
	if i := slices.IndexFunc(headers.Items, isRetryAfter); i >= 0 {
		f.at = headers.Items[i].At
		if headers.Items[i].Always {
			f.Explain(message.New("The value in this line is empty for a refusal."))
		} else {
			f.Explain(message.New(`Without "always", this add_header applies only to successes and redirects.`))
		}
		return
	}
	for scope := headers.Owner; scope != nil && len(headers.Items) > 0; scope = scope.Parent {
		if i := slices.IndexFunc(scope.Headers.Items, isRetryAfter); i >= 0 {
			hidden := scope.Headers.Items[i].At
			f.at = headers.Items[0].At
			f.Explain(message.New("This add_header stops the block from inheriting the one at %s.", hidden.Place()))
			return
		}
	}
	f.at = answer.RefusedBy.Limit.At
	f.general = true
	if c.config.IsFragment() {
		f.Explain(sayMayBeSetElsewhere)
	}
}
