package fix

import (
	"net/http"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// costs are what the refusals lose or gain, though the terms hold.
type costs struct {
	lostPages, lostHeaders []*conf.Directive
	spreadHeaders          []string
	hasBareRefusal         bool // one that arises inside an error page lacks its headers
}

// prove shows that no idle answer changes, that a page's refusal is proper, and that any other refusal stays as it was.
func (m *mending) prove(p *proof) {
	m.costs = costs{}
	for _, q := range m.site.questions() {
		p.compare(model.Trouble{}, func(before, after *model.World) {
			idle := before.Ask(p.before, q.request, nil)
			p.sameAnswer(q.Target, idle, after.Ask(p.after, q.request, nil))
			for _, full := range loads {
				if !slices.ContainsFunc(idle.Counts, func(c model.Count) bool { return full[c.Limit.Zone.Kind] }) {
					continue
				}
				if was := before.AskFull(p.before, q.request, full); was.RefusedBy != nil {
					m.proveRefusal(p, idle, was, after.AskFull(p.after, q.request, full))
				}
			}
		})
	}
	for at := range refusersOf(p.before) {
		if m.isErrorPage(at) {
			continue
		}
		p.compare(model.Trouble{}, func(before, after *model.World) {
			page := m.site.somePage()
			m.proveRefusal(p, nil, before.Refuse(at.scope, at.kind, page), after.Refuse(p.twin[at.scope], at.kind, page))
		})
	}
	p.proveErrorsUnchanged(m.attempts[0].recursive)
}

// proveRefusal compares one refusal before and after. The idle answer is nil if no request is known.
func (m *mending) proveRefusal(p *proof, idle, was, is *model.Answer) {
	by, at := was.RefusedBy, refuserOf(was.RefusedBy)
	i := slices.IndexFunc(m.wrong, func(r *wrongRefuser) bool { return r.refuser == at })
	isInErrorPage := by.AfterErrorIn != nil && m.public[at.setting()] && !isProper(was)
	switch {
	case by.InSubrequest:
		// auth_request takes any success for a login.
		if is.Status/100 == 2 && was.Status/100 != 2 {
			p.fail(sayProofRefusalChanges(contrast(was, is)))
		}
		return
	case i < 0 && was.Verdicts == [2]budget.Verdict{budget.Rejected, budget.Rejected}:
		return // the other kind of limit has refused the error page, and is judged where it refuses alone
	case i < 0 && !isInErrorPage || was.AskedAgain:
		if !hasSamePage(was, is) || was.Status != is.Status || isProper(was) && !isProper(is) || len(lostHeaders(was, is)) > 0 {
			p.fail(sayProofRefusalChanges(contrast(was, is)))
		}
		return
	case isProper(is):
	case isInErrorPage && !m.attempts[0].recursesTo(by) && isTolerable(idle, is):
		m.costs.hasBareRefusal = true
	default:
		p.fail(message.Sprintf("A refusal by the limit at %s would end as %s, and not as a 429 with Retry-After and no-store. "+
			"Another error_page, rewrite or header of this server gets in the way.", by.Limit.At.Place(), rules.StatusName(is.Status)))
	}
	hadOwnPage := was.ErrorPage != nil && !isInErrorPage && (was.Source != sim.BuiltInPage || was.Header("Location") != "")
	if hadOwnPage && !hasSamePage(was, is) {
		if page := m.wrong[i].page; page != nil && hasSamePage(page, was) && !m.attempts[0].dropsPage {
			p.fail(sayProofRefusalChanges(contrast(was, is)))
		}
		m.costs.lostPages = appendNew(m.costs.lostPages, was.ErrorPage)
	}
	m.costs.addHeaders(was, is)
}

// isTolerable reports whether a refusal without its headers still tells a crawler to come back.
// A private status may show only to a request that would have failed anyway.
func isTolerable(idle, refusal *model.Answer) bool {
	isRightStatus := refusal.Status == http.StatusTooManyRequests || refusal.Status >= 500 && idle.Status >= 400
	return isRightStatus && refusal.Source != sim.Backend && rules.RefusalCacheable.Weigh(observe(refusal)) == nil
}

func hasSamePage(a, b *model.Answer) bool { return a.Source == b.Source && a.Content == b.Content }

func (c *costs) addHeaders(was, is *model.Answer) {
	for _, header := range lostHeaders(was, is) {
		c.lostHeaders = appendNew(c.lostHeaders, header.From.At)
	}
	for _, header := range is.Headers {
		if !isGoverned(header.Name) && was.Header(header.Name) == "" && was.Status != 0 && header.Value != "" {
			c.spreadHeaders = appendNew(c.spreadHeaders, header.Name)
		}
	}
}

// lostHeaders returns the headers of a refusal that are worth keeping, and that it no longer has.
func lostHeaders(was, is *model.Answer) []model.SentHeader {
	return slices.DeleteFunc(slices.Clone(was.Headers), func(header model.SentHeader) bool {
		switch {
		case header.From == nil || !header.From.Always:
			return true
		case strings.EqualFold(header.Name, "Retry-After"):
			return !rules.ValidRetryAfter(header.Value) || is.Header(header.Name) == header.Value
		}
		return isGoverned(header.Name) || slices.ContainsFunc(is.Headers, func(other model.SentHeader) bool {
			return other.From != nil && strings.EqualFold(other.Name, header.Name) && other.From.Value == header.From.Value
		})
	})
}
