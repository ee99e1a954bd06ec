package apache

import (
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
)

// A run is one request on its way through Apache's phases.
type run struct {
	sim.Run
	*model
	host  *host
	query string
	// file is the path on the server's disk, and backend the URL of a proxied request.
	file, backend string
	requested     string // the file that the client's own path names
	env           map[string]sim.Value
	setAt         map[string]*directive
	sections      []*section // that apply, in the order of their merging
	admittedBy    []*section // those of the last pass
	redirects     int
	isSubrequest  bool // for the index of a folder, or a FallbackResource
	cause         cause
	hasEnded      bool // by the flag END
	hasUser       bool
}

// A cause is the Detail of an answer.
type cause struct {
	rule        *rule
	requirement *requirement
	access      *section // the last that has access rules
}

// maxRedirects is the default of LimitInternalRecursion.
const maxRedirects = 10

// Ask is that of sim.Model.
func (m *model) Ask(w *sim.World, site *sim.Site, request *sim.Request, load sim.Load) *sim.Answer {
	r := &run{Run: sim.NewRun(w, request, load), model: m, host: m.hostOf[site.Index], env: map[string]sim.Value{}}
	r.setAt = map[string]*directive{}
	_, r.query, _ = strings.Cut(request.Target, "?")
	if decoded, err := url.PathUnescape(r.URI); err == nil {
		r.URI = sim.CleanPath(decoded)
	}
	r.requested = r.host.root + r.URI
	r.Enter(r.host.at, site.Name)
	if forwarded := r.Input(site.Proxy.Header); !forwarded.IsAbsent && r.PeerIsIn(site.Proxy.Trusted).Holds {
		r.SetPeer(forwarded)
	}
	if m.byMethod != nil && request.Method != http.MethodGet && request.Method != http.MethodHead {
		r.Skip(m.byMethod.at, m.byMethod.written[1:])
	}
	for !r.process() {
		if r.redirects++; r.redirects > maxRedirects {
			r.End(r.Block, http.StatusInternalServerError, sim.ByRewrite)
			break
		}
		if r.isSubrequest {
			r.hasEnded = false // a subrequest does not know of the flag END
			continue
		}
		renamed := map[string]sim.Value{"redirect_status": {Text: "200"}}
		for name, v := range r.env {
			renamed["redirect_"+name] = v
		}
		r.env = renamed
	}
	r.finish()
	r.Detail = r.cause
	return r.Answer
}

// process takes the request through the phases once. It reports false for an internal redirect.
func (r *run) process() (isAnswered bool) {
	r.sections = r.serversOf(r.host)
	r.runSetters(r.sections)
	servers := len(r.sections)
	isAnswered = r.translate()
	if !isAnswered {
		r.walk()
	}
	for _, s := range r.sections {
		r.Unread = append(r.Unread, s.unread...)
	}
	if isAnswered {
		return true
	}
	r.runSetters(r.sections[servers:])
	if !r.isAdmitted() && !r.checkAccess(r.sections) {
		return true
	}
	r.admittedBy = r.sections
	isAnswered, moved := r.rewriteInFolder(servers)
	switch {
	case isAnswered, r.redirect(r.sections[servers:]):
		return true
	case moved != nil:
		r.Block = moved.at
		r.isSubrequest = false
		return false
	}
	return r.serve()
}

// isAdmitted reports whether Apache skips the access rules, because the last pass had the same sections.
// With mod_evasive loaded, it knows only folders again.
func (r *run) isAdmitted() bool {
	isNoFolder := func(s *section) bool { return s.kind > inDirectory }
	return slices.Equal(r.sections, r.admittedBy) && (r.evasive == nil || !slices.ContainsFunc(r.sections, isNoFolder))
}

// translate finds the file or the backend of a path.
func (r *run) translate() (isAnswered bool) {
	r.file = r.URI
	r.backend = ""
	w := &rewriting{subject: sim.Value{Text: r.URI}}
	servers := r.sections
	if r.host.rewrite == nil { // a virtual host has none of the main server's rules unless it asks for them
		servers = nil
	}
	if rules, _ := r.rulesOf(servers, false); !r.hasEnded && r.rewrite(rules, w) {
		return true
	}
	switch {
	case r.backend != "":
		return false
	case w.last != nil && !w.last.flags.has("PT"):
		r.noteDoubt(w)
		r.file = r.host.root + strings.TrimPrefix(w.subject.Text, r.host.root)
		return false
	case w.last != nil:
		r.noteDoubt(w)
		r.Move(w.last.at, w.subject.Text)
	}
	r.file = r.host.root + r.URI
	locations := slices.DeleteFunc(r.own(r.host, inLocation), func(s *section) bool { return !s.matches(r.URI).Is(true) })
	slices.Reverse(locations)
	isProxy := func(m *mapping) bool { return m.isProxy }
	if m, target := r.findMapping(slices.Concat(locations, r.sections), isProxy); m != nil && m.target != "!" {
		r.backend = target
		return false
	}
	fromHost := slices.Concat(locations, r.sections[len(r.sections)-1:], r.sections[:1])
	if r.redirect(fromHost) {
		return true
	}
	if m, target := r.findMapping(fromHost, func(m *mapping) bool { return !m.isProxy }); m != nil {
		r.file = target
	}
	return false
}

func (r *run) noteDoubt(w *rewriting) {
	if w.subject.Unknown != "" {
		r.Doubt = new(sim.NotSeen(w.last.at, w.subject.Unknown))
	}
}

func (r *run) findMapping(sections []*section, isWanted func(*mapping) bool) (*mapping, string) {
	for _, s := range sections {
		for _, m := range s.mappings {
			if !isWanted(m) {
				continue
			}
			if target, found := m.apply(r.URI); r.Decide(m.at, found) {
				return m, target
			}
		}
	}
	return nil, ""
}

func (r *run) redirect(sections []*section) (isAnswered bool) {
	m, target := r.findMapping(sections, func(m *mapping) bool { return m.status != 0 })
	switch {
	case m == nil:
	case m.status/100 == 3:
		r.Redirect(m.at, m.status, sim.Value{Text: target})
	default:
		r.End(m.at, m.status, sim.ByRule)
	}
	return m != nil
}

// walk finds the sections that apply.
func (r *run) walk() {
	add := func(kind sectionKind, subject string) {
		for _, parent := range r.sections {
			for _, s := range parent.children {
				if s.kind == kind && r.Decide(s.at, s.matches(subject)) {
					r.sections = append(r.sections, s)
				}
			}
		}
	}
	if r.backend == "" {
		r.sections = append(r.sections, r.folderSections(path.Dir(r.file))...)
		add(inDirectoryMatch, r.file)
		add(inFiles, r.file[strings.LastIndexByte(r.file, '/')+1:])
	} else {
		add(inProxy, r.backend)
	}
	add(inLocation, r.URI)
	for i := 0; i < len(r.sections); i++ { // an <If> may hold others
		isTaken := false
		for _, s := range r.sections[i].children {
			if s.kind != inIf || s.isElse && isTaken {
				continue
			}
			if isTaken = s.condition == nil || r.Admits(s.at, s.condition(r)); isTaken {
				r.sections = append(r.sections, s)
			}
		}
	}
}

// folderSections puts each .htaccess after the <Directory> sections of its folder.
func (r *run) folderSections(folder string) []*section {
	sections := r.directories(r.host, folder)
	rest, isBelowRoot := source.CutFolder(folder, r.host.root)
	for end := 0; isBelowRoot && end <= len(rest); end++ {
		if s := r.host.htaccess[rest[:end]]; s != nil && (end == len(rest) || rest[end] == '/') {
			sections = append(sections, s)
		}
	}
	slices.SortStableFunc(sections, func(a, b *section) int { return depthOf(a.path) - depthOf(b.path) })
	if isBelowRoot && !r.host.isRootHere && r.allowsHtaccess(r.host, r.host.root) {
		r.Unread = append(r.Unread, sim.NotSeen(r.host.at, r.host.root+"/.htaccess"))
	}
	return sections
}

// rewriteInFolder runs the rules of the innermost section that has any. moved is the rule behind an internal redirect.
func (r *run) rewriteInFolder(servers int) (isAnswered bool, moved *rule) {
	rules, s := r.rulesOf(r.sections[servers:], r.host.rewrite.isOn() || r.main.rewrite.isOn())
	if s == nil || r.hasEnded || r.backend != "" {
		return false, nil
	}
	before := r.file
	w := &rewriting{folder: s.path + "/", base: s.rewrite.base}
	if s.kind != inDirectory {
		w.folder = "/"
	}
	if w.base == "" {
		w.base = strings.TrimPrefix(w.folder, r.host.root)
	}
	w.subject.Text = strings.TrimPrefix(r.file, w.folder)
	if s.kind != inDirectory {
		w.subject.Text = r.file
	}
	if isAnswered = r.rewrite(rules, w); isAnswered || w.last == nil || r.backend != "" || r.file == before {
		return isAnswered, nil
	}
	r.noteDoubt(w)
	next := strings.TrimPrefix(w.subject.Text, r.host.root)
	if !strings.HasPrefix(next, "/") {
		next = w.base + next
	}
	r.Move(w.last.at, sim.CleanPath(next))
	return false, w.last
}

// serve reports false if the request starts again.
func (r *run) serve() (isAnswered bool) {
	var fallback *directive
	at := r.host.at
	for _, s := range r.sections {
		if s.fallback != nil {
			fallback = s.fallback
		}
		if s.kind == inDirectory && s.at.File != nil {
			at = s.at
		}
	}
	exists, isSeen := true, false
	if r.backend == "" && !strings.HasSuffix(r.file, "/") {
		exists, isSeen = r.exists(at, r.file)
	}
	for _, index := range []string{"index.html", "index.php"} {
		if _, err := r.files.Files().Stat(r.localPath(r.file + index)); err == nil && r.backend == "" && strings.HasSuffix(r.URI, "/") {
			r.isSubrequest = true
			r.Move(at, r.URI+index)
			return false
		}
	}
	switch {
	case !exists && fallback != nil && strings.HasPrefix(fallback.arg(0), "/") && fallback.arg(0) != r.URI:
		r.isSubrequest = true
		r.Move(fallback.at, fallback.arg(0))
		return false
	case !exists:
		r.End(at, http.StatusNotFound, sim.ByContent)
		r.Tests = 0
	default:
		r.Serve(at)
	}
	if exists && isSeen && !strings.HasSuffix(r.file, ".php") {
		r.Source = sim.File
		r.Content = r.localPath(r.file)
		r.IsFound = true
	}
	return true
}

func (r *run) localPath(file string) string {
	if rest, isBelowRoot := source.CutFolder(file, r.host.root); isBelowRoot {
		return filepath.Join(r.host.localRoot, rest)
	}
	return r.files.locate(file)
}

// exists tries both answers for a file that is not in sight. One that a rule has led to is taken to be there.
func (r *run) exists(at source.Line, file string) (exists, isSeen bool) {
	isRequested := file == r.requested
	info, err := r.files.Files().Stat(r.localPath(file))
	switch {
	case err == nil:
		return true, !info.IsDir()
	case r.host.isRootWhole && (!isRequested || !r.Request.MadeUp) && strings.HasPrefix(file, r.host.root+"/"):
		return false, false
	case file == r.file && !isRequested && !strings.HasSuffix(file, r.requested[len(r.host.root):]):
		return true, false
	}
	return r.World.Assume(sim.Assumption{
		Claim: sim.FileClaim(file), Holds: file == r.file, Requested: file == r.file, Doubt: new(sim.NotSeen(at, file)),
	}), false
}

// testFile takes a test such as -f. A name that ends in a slash is taken for a folder, and any other for a file.
func (r *run) testFile(at source.Line, name sim.Value, test string) sim.Truth {
	if name.Unknown != "" || r.KnowsOnlyAgent || !slices.Contains([]string{"-f", "-F", "-s", "-e", "-d", "-l", "-L", "-h"}, test) {
		return sim.UnknownTruth(test)
	}
	info, err := r.files.Files().Stat(r.localPath(name.Text))
	isFolder := err == nil && info.IsDir() || name.Text == r.host.root+"/"
	switch {
	case test == "-d", isFolder:
		return sim.Truth{Holds: isFolder && (test == "-d" || test == "-e")}
	case test == "-l", test == "-L", test == "-h", strings.HasSuffix(name.Text, "/"):
		return sim.False
	case name.Text == r.URI: // outside a directory, REQUEST_FILENAME is still the URL's path
		return sim.False
	}
	exists, _ := r.exists(at, name.Text)
	return sim.Truth{Holds: exists}
}

// finish adds the page for an error, and the headers.
func (r *run) finish() {
	var page *directive
	for _, s := range r.sections {
		for _, d := range s.errorPages {
			if d.arg(0) == strconv.Itoa(r.Status) {
				page = d
			}
		}
	}
	if page != nil && absoluteURL.MatchString(page.arg(1)) && r.Status != http.StatusUnauthorized {
		r.FailedAt = r.Cause
		r.ErrorPage = page.at
		r.Redirect(page.at, http.StatusFound, sim.Value{Text: page.arg(1)})
	}
	for _, s := range r.sections {
		for _, h := range s.headers {
			if (h.isAlways || r.Status/100 == 2) && (h.condition == nil || r.Decide(h.at, h.condition(r))) {
				r.addHeader(h)
			}
		}
	}
}

func (r *run) addHeader(h *header) {
	old, v := r.Output(h.field), sim.Value{Text: h.value, IsAbsent: h.action == "unset"}
	if strings.Contains(h.value, "%") {
		v = sim.UnknownValue(h.value)
	}
	switch {
	case old.IsAbsent, h.action == "set", h.action == "unset":
		r.SetHeader(h.at, h.field, v)
	case h.action != "setifempty":
		r.SetHeader(h.at, h.field, old.With(old.Text+", ").Plus(v))
	}
}
