package sim

import (
	"net/netip"
	"path"
	"strings"
)

// A Client is the sender of a request.
type Client struct {
	UserAgent string
	Address   netip.Addr
	Country   string // such as "US", or "" if it is not known
}

// A Request is one HTTP request, as it reaches a server.
type Request struct {
	Client
	Method  string
	Host    string // it may end in a port
	Target  string // the path and query, as sent
	Headers []Header
	Listen  Listen
	// MadeUp marks a path that stands for many pages. Its file is tried as
	// present too, even if the document root lacks it.
	MadeUp bool
	// RealHost marks a Host that a client sends, and that the server may refuse as malformed.
	// Others are examples of a site's names, and may hold a placeholder.
	RealHost bool
	// Traced asks for the Steps of the answer.
	Traced bool
}

// Header returns the value of a header, with repeats joined by commas. It also knows Host and User-Agent.
func (r *Request) Header(name string) string {
	switch {
	case strings.EqualFold(name, "Host"):
		return r.Host
	case strings.EqualFold(name, "User-Agent"):
		return r.UserAgent
	}
	return join(r.Headers, name)
}

// A Header is one header of a request or a response.
type Header struct {
	Name, Value string
	At          Line     // the line that added it to a response, if one did
	Doubt       *Problem // set if the value cannot be known
}

func join(headers []Header, name string) string {
	var values []string
	for _, h := range headers {
		if strings.EqualFold(h.Name, name) {
			values = append(values, h.Value)
		}
	}
	return strings.Join(values, ", ")
}

// A Listen is an address and a port on which a server takes connections.
type Listen struct {
	Address       string // "*" for all of IPv4, and "[::]" for IPv6
	Port          string // empty for a Unix socket
	TLS           bool
	Default       bool
	ProxyProtocol bool
}

// IsLocal reports whether only this machine can connect, as a proxy in front would.
func (l Listen) IsLocal() bool {
	address, err := netip.ParseAddr(strings.Trim(l.Address, "[]"))
	return l.Port == "" || l.Address == "localhost" || err == nil && address.IsLoopback()
}

// Inputs is a set of the request's properties that text was made from.
type Inputs uint8

// The properties that differ between clients, or between ways to reach a site.
const (
	FromAddress Inputs = 1 << iota
	FromUserAgent
	FromHeader // any other header that the client writes
	FromHost
	FromPort
	FromUnknown // something that the model cannot evaluate

	FromClient = FromAddress | FromUserAgent | FromHeader
)

// CleanPath resolves the dots in a path and merges its slashes. It keeps the last slash.
func CleanPath(p string) string {
	cleaned := path.Clean("/" + p)
	if strings.HasSuffix(p, "/") && cleaned != "/" {
		return cleaned + "/"
	}
	return cleaned
}
