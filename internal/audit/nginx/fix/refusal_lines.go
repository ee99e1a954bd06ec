package fix

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// This file writes one attempt of refusal.go. The simplest gives these lines:
//
//	limit_req_status 429;
//	error_page 429 @over_limit;
//	location @over_limit { add_header Retry-After 1 always; add_header Cache-Control no-store always; return 429; }
//
// With a private status, the first two are "limit_req_status 589;" and "error_page 589 =429 @over_limit;".
// The order of work matters. The handlers and error pages come first, and claim a status for each limiter.
// Only then can setStatuses write the status lines, since each block inherits from the one around it.

const (
	handlerName = "@over_limit"

	refusalComment       = "# A refusal is a 429 that says when to come back, and that no cache may store."
	privateStatusComment = "  # becomes 429; this number keeps refusals apart from the server's other 429s"
)

// pageURIOf names the location that sends a handler's page from a file. A named one would answer a POST with 405.
func pageURIOf(handler string) string { return "/./" + strings.TrimPrefix(handler, "@") }

// A handler is the location to which the refusals with one page are sent.
type handler struct {
	page     *model.Answer // nil for nginx's own
	refusers []*wrongRefuser
}

// A refusalWriter writes one attempt for one server.
type refusalWriter struct {
	*round
	*mending
	attempt
	statuses    map[refuser]int // that the limiters of a location or the server are to give
	serverLines []string        // for the server block; lines for other blocks go straight to the editor
}

func (m *mending) write(r *round) {
	w := &refusalWriter{round: r, mending: m, attempt: m.attempts[0], statuses: map[refuser]int{}}
	var locations []string
	if w.inPlace {
		w.completeInPlace()
	} else {
		locations = w.writeHandlers()
	}
	for _, count := range w.inErrorPages {
		if r := refuserOf(count); w.isErrorPage(r) && !w.recursesTo(count) { // no error_page can change this status
			w.claimStatus(r, http.StatusTooManyRequests)
		} else if w.status != ownStatus {
			w.claimStatus(r, w.status)
		}
	}
	errorPages := w.serverLines // set aside, so that the status lines stand above them
	w.serverLines = nil
	for i, inherited := range w.server.Parent.Limiters {
		w.setStatuses(refuser{w.server.Scope, sim.LimitKind(i)}, inherited.Status)
	}
	w.allowRecursion()
	lines := slices.Concat(w.serverLines, errorPages, locations)
	if len(locations) > 0 {
		lines = append([]string{refusalComment}, lines...)
	}
	if len(lines) > 0 {
		w.paragraph(w.server.Block, firstHolding(w.server.Block, w.mustComeAfter), lines)
	}
}

// mustComeAfter reports whether a line must stand below ours: it is one of the site's locations, or could take a refusal first.
func (w *refusalWriter) mustComeAfter(d *conf.Directive) bool {
	takesRefusals := d.Name() == "error_page" && slices.ContainsFunc(d.Args, func(arg conf.Word) bool {
		return arg.Text == "429" && !isPrivate(w.status) || arg.Text == "503" && w.status == ownStatus
	})
	return takesRefusals || d.Name() == "location" && !strings.HasPrefix(d.Arg(1), "/./count_") || model.HidesConfig(d)
}

// firstHolding returns the first of a block's own lines that is, or includes, a directive of some kind.
func firstHolding(block *conf.Directive, isWanted func(*conf.Directive) bool) *conf.Directive {
	for _, own := range block.Block {
		if slices.ContainsFunc(slices.Collect(conf.Expand([]*conf.Directive{own})), isWanted) {
			return own
		}
	}
	return nil
}

// claimStatus asks for a refuser's status, and returns the one that it gets: the first claim wins.
// An if block cannot have a status of its own, so it claims for the block around it.
func (w *refusalWriter) claimStatus(r refuser, status int) int {
	r.scope = locationAround(r.scope)
	if w.statuses[r] == 0 {
		w.statuses[r] = status
	}
	return w.statuses[r]
}

// completeInPlace gives the site's own location for a 429 the headers that it lacks, so that its page stays in one place.
func (w *refusalWriter) completeInPlace() {
	session := w.config.NewSession()
	session.ExpectFiles = true
	var done []*model.Scope
	for _, r := range w.wrong {
		w.claimStatus(r.refuser, http.StatusTooManyRequests)
		answer := session.Assuming(nil).Fail(r.scope, http.StatusTooManyRequests, w.site.somePage())
		location := answer.Scope
		isOnlyForIt := location.Match.Kind == model.Named || location.Match.Kind == model.Exact
		if answer.ErrorPage == nil || !isOnlyForIt || slices.Contains(done, location) {
			continue
		}
		done = append(done, location)
		hasOwnList := location.Headers.Owner == location
		lines := slices.DeleteFunc(refusalHeaders(w.retryAfter(w.wrong)), func(text string) bool {
			return hasOwnList && answer.Header(strings.Fields(text)[1]) != ""
		})
		if !hasOwnList {
			lines = append(lines, w.repeatHeaders([]*model.Scope{location})...)
		}
		if len(lines) > 0 {
			w.atTop(location.Block, lines...)
		}
	}
}

// writeHandlers sends each wrong refuser to a location for its page, and returns those locations.
func (w *refusalWriter) writeHandlers() (locations []string) {
	var names []string
	firstIn := map[*model.Scope]*handler{} // by the owner of a list of error pages
	added := map[*model.Scope][]string{}
	var owners []*model.Scope
	for i, h := range w.handlers() {
		name := freshName(handlerName, func(name string) bool {
			return slices.Contains(names, name) || hasLocation(w.server, name) || hasLocation(w.server, pageURIOf(name))
		})
		names = append(names, name)
		target, lines := w.handlerLines(h, name)
		locations = append(locations, lines...)
		for _, r := range h.refusers {
			owner := listOwner(r.scope)
			if firstIn[owner] == nil {
				firstIn[owner] = h
				owners = append(owners, owner)
			}
			status := w.status
			if status == ownStatus {
				status = r.limiter().Status
			} else if firstIn[owner] != h { // only a status can tell two pages of one list apart
				status = privateStatus - i
			}
			added[owner] = appendNew(added[owner], errorPageLine(w.claimStatus(r.refuser, status), target))
		}
	}
	for _, owner := range owners {
		w.addErrorPages(owner, added[owner])
	}
	return locations
}

// handlers groups the wrong refusers by the page that they send.
func (w *refusalWriter) handlers() (handlers []*handler) {
	for _, r := range w.wrong {
		page := r.page
		if w.dropsPage {
			page = nil
		}
		i := slices.IndexFunc(handlers, func(h *handler) bool {
			return h.page == page || h.page != nil && page != nil && h.page.Scope == page.Scope && h.page.Content == page.Content
		})
		if i < 0 {
			i = len(handlers)
			handlers = append(handlers, &handler{page: page})
		}
		handlers[i].refusers = append(handlers[i].refusers, r)
	}
	return handlers
}

func errorPageLine(status int, target string) string {
	if status == http.StatusTooManyRequests {
		return "error_page 429 " + target + ";"
	}
	return fmt.Sprintf("error_page %d =429 %s;", status, target)
}

// addErrorPages puts lines at the head of a block's list.
func (w *refusalWriter) addErrorPages(owner *model.Scope, lines []string) {
	if owner != w.server.Scope {
		w.before(firstHolding(owner.Block, func(d *conf.Directive) bool { return d.Name() == "error_page" }), lines...)
		return
	}
	w.serverLines = append(w.serverLines, lines...)
	if owner.ErrorPages.Owner != owner { // a block with an error_page inherits none, so those of the http block are repeated
		for _, page := range owner.ErrorPages.Items {
			w.serverLines = append(w.serverLines, line(page.At))
		}
	}
}

// handlerLines returns the target for error_page, and the location that it names.
func (w *refusalWriter) handlerLines(h *handler, name string) (target string, lines []string) {
	body := w.headerLines(h)
	switch {
	case h.page != nil && h.page.Source == sim.File:
		body = slices.Concat(body, w.limitsOff(), accessOff(w.server), sendFileLines(h.page))
		if w.isRecursive() {
			body = append(body, "recursive_error_pages off;")
		}
		return pageURIOf(name), block("location = "+pageURIOf(name), body)
	case h.page != nil:
		for _, setting := range h.page.Scope.Block.Block {
			if setting.Name() == "default_type" || setting.Name() == "charset" {
				body = append(body, line(setting))
			}
		}
		text := returnOf(h.page.Scope)
		body = append(body, "return 429 "+text.File.Unescape(text.Raw(text.Args[1]))+";")
	case w.isRecursive(): // a return without a text would go to an error page again
		body = append(body, "default_type text/plain;", `return 429 "Too many requests\n";`)
	default:
		body = append(body, "return 429;")
	}
	return name, block("location "+name, body)
}

// sendFileLines send the file that an answer has, or nginx's own page if it is missing.
func sendFileLines(page *model.Answer) (lines []string) {
	name := page.URI
	switch root := page.Scope.Root(); {
	case root == page.Scope.Server.Root():
	case root.Name() == "root":
		lines = []string{line(root)}
	default:
		file := root.File.Unescape(root.Arg(0)) + strings.TrimPrefix(page.URI, page.Scope.Match.Text)
		name = "/" + path.Base(file)
		lines = []string{"root " + quoteIfNeeded(strings.TrimSuffix(file, name)) + ";"}
	}
	return append(lines, "try_files "+quoteIfNeeded(name)+" =429;")
}

// limitsOff keeps one kind of limiter from refusing the page for the other kind's refusal.
func (w *refusalWriter) limitsOff() (lines []string) {
	for _, r := range w.wrong {
		if other := 1 - r.kind; len(w.server.Limiters[other].Items) > 0 {
			lines = appendNew(lines, model.DirectiveOf(other)+"_dry_run on;")
		}
	}
	return lines
}

func (w *refusalWriter) isRecursive() bool {
	wasRecursive := func(r *wrongRefuser) bool { return r.scope.HasRecursiveErrorPages() }
	return slices.ContainsFunc(w.inErrorPages, w.recursesTo) || slices.ContainsFunc(w.wrong, wasRecursive)
}

// setStatuses walks down from a block, and writes a status wherever a limiter would otherwise give another than is wanted.
func (w *refusalWriter) setStatuses(r refuser, inherited int) {
	own := r.limiter().StatusFrom
	status := r.limiter().Status
	if !slices.Contains(slices.Collect(conf.Expand(r.scope.Block.Block)), own) {
		own = nil
		status = inherited
	}
	wanted := w.wantedIn(r, status)
	text := fmt.Sprintf("%s_status %d;", model.DirectiveOf(r.kind), wanted)
	if isPrivate(wanted) {
		text += privateStatusComment
	}
	switch {
	case wanted == status:
	case own != nil && w.endsLine(own):
		w.add(own.File, own.Start, own.Stop, text)
	case own != nil:
		w.replace(own, own.Args[0], strconv.Itoa(wanted))
	case r.scope == w.server.Scope:
		w.serverLines = append(w.serverLines, text)
	default:
		w.atTop(r.scope.Block, text)
	}
	for _, child := range r.scope.Children {
		if child.IsLocation() {
			w.setStatuses(refuser{child, r.kind}, wanted)
		}
	}
}

// wantedIn returns the status that a block should have, given the one that it would have without a new line.
func (w *refusalWriter) wantedIn(r refuser, status int) int {
	if wanted := w.statuses[r]; wanted != 0 {
		return wanted
	}
	if r.canRefuse() {
		return r.limiter().Status
	}
	if r.scope != w.server.Scope {
		return status
	}
	// The server gets the status that most of its locations want, so that the fewest need a line.
	votes := map[int]int{}
	for inner := range refusersOf(w.server) {
		if inner.kind == r.kind && inner.scope.IsLocation() && inner.limiter().StatusFrom == r.limiter().StatusFrom {
			votes[w.wantedIn(inner, status)]++
		}
	}
	if votes[w.status] > votes[status] {
		return w.status
	}
	return status
}

// recursesTo reports whether an attempt lets a second error_page apply to a count. In one block, a missing page would loop.
func (a attempt) recursesTo(count *model.Count) bool {
	return a.recursive && locationAround(count.AfterErrorIn) != locationAround(count.Scope)
}

// allowRecursion lets a refusal reach its error_page from the blocks whose own errors lead to a limit.
func (w *refusalWriter) allowRecursion() {
	values := map[*model.Scope]string{}
	for _, count := range w.inErrorPages {
		if w.recursesTo(count) {
			values[locationAround(count.AfterErrorIn)] = "on;  # lets a rate limit's refusal reach its error_page"
		}
	}
	for _, count := range w.inErrorPages {
		if page := locationAround(count.Scope); values[w.server.Scope] != "" && values[page] == "" {
			values[page] = "off;  # or a missing error page would loop"
		}
	}
	for scope := range w.server.All() {
		switch {
		case values[scope] == "", conf.Holds(conf.Expand(scope.Block.Block), "recursive_error_pages"):
		case scope == w.server.Scope:
			w.serverLines = append(w.serverLines, "recursive_error_pages "+values[scope])
		default:
			w.atTop(scope.Block, "recursive_error_pages "+values[scope])
		}
	}
}

// plainRefusal returns the lines for a server that has no error page and no header.
func plainRefusal(server *model.Server) (lines []string) {
	var limits []*model.Limit
	for r := range refusersOf(server) {
		lines = appendNew(lines, model.DirectiveOf(r.kind)+"_status 429;")
		limits = append(limits, r.limiter().Items...)
	}
	lines = append(lines, errorPageLine(http.StatusTooManyRequests, handlerName))
	return append(lines, block("location "+handlerName, append(refusalHeaders(waitOf(limits)), "return 429;"))...)
}
