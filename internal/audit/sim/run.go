package sim

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/budget"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/gate"
	"github.com/crawlbrake/crawlbrake/internal/web/httpsigns"
)

// A Run is one request on its way through a model. It has the steps that all servers share, and they fill in its Answer.
type Run struct {
	*Answer
	World   *World
	Request *Request
	Load    Load
	// Peer is the address that the server takes for the client's.
	Peer Value
	peer netip.Addr
	// KnowsOnlyAgent is set by a Shortlist. The model must then take all but the headers for unknown.
	KnowsOnlyAgent bool

	changed map[string]Value // request headers, by their names in lower case
	missed  gate.Tests       // of the lines that would have led the request elsewhere
}

// NewRun starts a request.
func NewRun(w *World, request *Request, load Load) Run {
	path, _, _ := strings.Cut(request.Target, "?")
	peer := Value{Text: request.Address.String(), From: FromAddress, Tests: gate.Address}
	return Run{Answer: &Answer{URI: path}, World: w, Request: request, Load: load, Peer: peer, peer: request.Address}
}

// Input returns a header of the request.
func (r *Run) Input(name string) Value {
	isAgent := strings.EqualFold(name, "User-Agent")
	if r.KnowsOnlyAgent && !isAgent && !strings.EqualFold(name, "Referer") {
		return UnknownValue(name)
	}
	if r.changed != nil {
		if v, isChanged := r.changed[strings.ToLower(name)]; isChanged {
			return v
		}
	}
	if isAgent {
		r.Consulted |= FromUserAgent
		return Value{Text: r.Request.UserAgent, IsAbsent: r.Request.UserAgent == "", From: FromUserAgent, Tests: gate.UserAgent}
	}
	v := Value{Text: r.Request.Header(name), From: FromHeader, Tests: TestOfHeader(name)}
	v.IsAbsent = v.Text == ""
	switch {
	case strings.EqualFold(name, "Host"):
		v.From = FromHost
	case v.Tests == gate.Address:
		v.From |= FromAddress
	case v.Tests == gate.Country && v.IsAbsent: // a CDN would add it
		r.Consulted |= FromUserAgent // each crawler has its own country
		v.Text = r.Request.Country
		v.IsAbsent = false
	}
	if v.IsAbsent { // all who send no such header share one key
		v.From = 0
	}
	return v
}

// SetInput changes a header of the request.
func (r *Run) SetInput(name string, v Value) {
	if r.changed == nil {
		r.changed = map[string]Value{}
	}
	r.changed[strings.ToLower(name)] = v
}

// SetPeer makes the server take another address for the client's.
func (r *Run) SetPeer(v Value) {
	r.Peer = v
	r.peer, _ = netip.ParseAddr(v.Text) // no network holds the zero value
}

// PeerIsIn is IsIn for the Peer.
func (r *Run) PeerIsIn(networks []netip.Prefix) Truth {
	if r.KnowsOnlyAgent {
		return UnknownTruth(r.Peer.Text)
	}
	return r.Peer.Gives(slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(r.peer) }))
}

// IsIn tests whether a value is an address in some networks.
func IsIn(v Value, networks []netip.Prefix) Truth {
	address, _ := netip.ParseAddr(v.Text) // no network holds the zero value
	return v.Gives(slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) }))
}

// Decide settles the condition of a line. One that is unknown is tried both ways.
func (r *Run) Decide(at source.Line, t Truth) bool {
	if t.Unknown == "" {
		return t.Holds
	}
	claim := Claim{Kind: LineApplies, Subject: at.Place(), Object: t.Unknown}
	return r.World.Assume(Assumption{Claim: claim, Doubt: new(NotSeen(at, t.Unknown))})
}

// Stops decides a line that turns a request away. A client that gets past it has only passed a test, which leaves no mark.
func (r *Run) Stops(at source.Line, t Truth) bool {
	stops := r.Decide(at, t)
	if stops {
		r.Tests |= t.Tests
	}
	return stops
}

// Passes decides a line that spares a request the next ones. A client that misses it may be turned away for that reason.
func (r *Run) Passes(at source.Line, t Truth) bool {
	passes := r.Decide(at, t)
	if !passes {
		r.missed |= t.Tests
	}
	return passes
}

// Admits decides a line that chooses who answers a request.
func (r *Run) Admits(at source.Line, t Truth) bool {
	admits := r.Passes(at, t)
	if admits {
		r.Tests |= t.Tests
	}
	return admits
}

// Note adds a step to a traced request.
func (r *Run) Note(at Line, text message.Message) {
	if r.Request.Traced {
		r.Steps = append(r.Steps, Step{At: at, Text: text()})
	}
}

// Enter notes the part of the config that takes the request.
func (r *Run) Enter(at Line, name string) {
	r.Block = at
	r.Note(at, func() string { return message.Sprintf("The request goes to %s.", name) })
}

// Move gives the request another path.
func (r *Run) Move(at Line, path string) {
	r.URI = path
	if r.Request.Traced {
		r.Steps = append(r.Steps, Step{At: at, Text: message.Sprintf("The path becomes %s.", path), Moves: true})
	}
}

// Meet counts the request, and reports whether the limit is full.
func (r *Run) Meet(limit *Limit, key Value) (count Count, isFull bool) {
	count = Count{Limit: limit, Key: key.Text, KeyFrom: key.From}
	if !slices.Contains(r.Counts, count) {
		r.Counts = append(r.Counts, count)
	}
	isFull = r.Load.IsFull(count)
	r.Note(limit.At, func() string {
		if isFull {
			return message.Sprintf("The limit is full for the key %q.", key.Text)
		}
		return message.Sprintf("The limit has room for the key %q.", key.Text)
	})
	return count, isFull
}

// Refuse ends the request at a full limit.
func (r *Run) Refuse(count Count, status int) {
	r.RefusedBy = &count
	r.End(count.Limit.At, status, ByRule)
}

// End answers the request from a line.
func (r *Run) End(at Line, status int, by Decider) {
	r.Status = status
	r.Cause = at
	r.By = by
	if status/100 != 2 {
		r.Tests |= r.missed
	}
	if by == ByRule && r.IsFailure() && r.Tests == gate.Address && r.RefusedBy == nil {
		r.By = ByAddress
	}
	r.Note(at, func() string { return message.Sprintf("The answer is %s.", rules.StatusName(status)) })
}

// Respond answers with a text, which may be empty. Like a refusal, it may be what is left for a client that missed a line.
func (r *Run) Respond(at Line, status int, text string) {
	if text != "" || status/100 == 2 {
		r.Source = Text
		r.Content = text
	}
	r.Tests |= r.missed
	r.End(at, status, ByRule)
}

// Redirect answers with a Location.
func (r *Run) Redirect(at Line, status int, location Value) {
	r.SetHeader(at, "Location", Value{Text: location.Text})
	r.LocationIsGuess = location.Unknown != ""
	r.End(at, status, ByRule)
}

// AskPassword answers as a server does that gets no password.
func (r *Run) AskPassword(at Line) {
	r.AskedPassword = true
	r.Tests |= gate.Password
	r.End(at, http.StatusUnauthorized, ByPassword)
}

// Serve hands the request to the application, or to the site's files.
func (r *Run) Serve(at Line) {
	r.Block = at
	r.Status = http.StatusOK
	r.Source = Backend
	r.Content = r.URI
	r.Note(at, message.New("The site is taken to answer with 200."))
}

// Output returns a header of the response.
func (r *Run) Output(name string) Value {
	text := r.Header(name)
	return Value{Text: text, IsAbsent: text == ""}
}

// SetHeader sets a header of the response. One that is absent is removed.
func (r *Run) SetHeader(at Line, name string, v Value) {
	r.Headers = slices.DeleteFunc(r.Headers, func(h Header) bool { return strings.EqualFold(h.Name, name) })
	h := Header{Name: name, Value: v.Text, At: at}
	if v.Unknown != "" {
		h.Doubt = new(NotSeen(at, v.Unknown))
	}
	if !v.IsAbsent {
		r.Headers = append(r.Headers, h)
	}
}

// Seconds returns the Retry-After of a limiter that works it out. The rate may be 0, for one that is not known.
func Seconds(rate budget.Rate) Value {
	return Value{Text: strconv.Itoa(cmp.Or(rate, budget.PerSecond(1)).RetryAfter())}
}

// HeaderMatters reports whether a rule looks at a header of the response.
func HeaderMatters(name string) bool {
	isSame := func(other string) bool { return strings.EqualFold(name, other) }
	return isSame("Retry-After") || isSame("X-Robots-Tag") || slices.ContainsFunc(httpsigns.CacheHeaders, isSame)
}

// Skip goes past something that the model does not know, and that may refuse the request.
func (r *Run) Skip(at Line, name string) { r.Unread = append(r.Unread, NotModelled(at, name)) }

// NotModelled returns the problem of something that a model does not know.
func NotModelled(at Line, name string) Problem {
	return Problem{At: at, Reason: message.Sprintf("crawlbrake does not know what %s does to a request.", name)}
}

// NotSeen returns the problem of a value or a name that the files do not have.
func NotSeen(at Line, name string) Problem {
	return Problem{
		At:     at,
		Reason: message.Sprintf("This line depends on %s, which the files do not show.", name),
		Advice: message.Sprintf(`Give a missing file with --map, or a variable with --var. Otherwise test the live site with ` +
			`"crawlbrake probe". If this line cannot refuse a crawler, write "# crawlbrake:ignore unknown REASON" above it.`),
	}
}
