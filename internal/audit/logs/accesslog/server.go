package accesslog

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A Server is the kind of program that wrote a log. A remedy has to fit it.
type Server uint8

// The servers. The combined format alone does not tell nginx from Apache, so it may give UnknownServer.
const (
	UnknownServer Server = iota
	Nginx                // with ingress-nginx, Nginx Proxy Manager and the like
	Apache
	LiteSpeed
	IIS
	HAProxy
	Traefik
	Caddy
	Envoy
	CloudBalancer // of AWS or Google Cloud
	CDN
	Crawlbrake
	serverCount
)

var serverNames = [serverCount]string{
	Nginx: "nginx", Apache: "Apache", LiteSpeed: "LiteSpeed", IIS: "IIS", HAProxy: "HAProxy", Traefik: "Traefik", Caddy: "Caddy",
	Envoy: "Envoy", CloudBalancer: "cloud load balancer", CDN: "CDN", Crawlbrake: "crawlbrake",
}

// String gives "" for UnknownServer.
func (s Server) String() string { return serverNames[s] }

// LogsStart reports whether a line has the time at which its request began. nginx logs the end.
func (s Server) LogsStart() bool { return s == Apache || s == HAProxy || s == Traefik || s == Envoy }

// userAgentAdvice says how to make the server log the header.
func (s Server) userAgentAdvice() string {
	switch s {
	case Nginx:
		return message.Sprintf(`Add "$http_user_agent" to the log_format.`)
	case Apache, LiteSpeed:
		return message.Sprintf(`Use the combined format, which ends with "%%{User-Agent}i".`)
	case HAProxy:
		return message.Sprintf(`Add "capture request header User-Agent len 256" to HAProxy's frontend.`)
	case Traefik:
		return message.Sprintf("Traefik leaves that header out by default, in both of its formats. " +
			"Start it with --accesslog.fields.headers.names.User-Agent=keep, or set the same in its static configuration.")
	}
	return message.Sprintf("Add the User-Agent header to the log's format.")
}

// serverKeys are the JSON keys and W3C columns that only one server writes, spelled as in spellings.
var serverKeys = [serverCount]string{
	Nginx:         "timelocal timeiso8601 bodybytessent upstreamaddr upstreamresponsetime",
	IIS:           "scwin32status scsubstatus",
	Traefik:       "downstreamstatus",
	Envoy:         "responseflags",
	CloudBalancer: "insertid",
	CDN:           "edgeresponsestatus xedgelocation edgeresponsestatuscode trackingreference socketip rspsize hitinfo",
}

// serverOfCombined knows the marks that servers leave on a line of the combined format.
func serverOfCombined(status int, lacksSize bool) Server {
	const clientClosed = 499
	switch {
	case status == StatusClosed || status == clientClosed:
		return Nginx
	case lacksSize: // nginx writes 0
		return Apache
	}
	return UnknownServer
}

// serverFolders are where the servers' packages keep their logs.
var serverFolders = map[string]Server{
	"nginx": Nginx, "openresty": Nginx, "apache": Apache, "apache2": Apache, "httpd": Apache, "lsws": LiteSpeed,
}

func serverOfPath(path string) Server {
	return serverFolders[filepath.Base(filepath.Dir(strings.ToLower(path)))]
}

// serverCounts are requests, by the server whose marks they bear.
type serverCounts [serverCount]int

func (c *serverCounts) add(other *serverCounts) {
	for server, requests := range other {
		c[server] += requests
	}
}

// commonest passes over the lines without a mark, since one marked line speaks for its whole file.
func (c *serverCounts) commonest() Server {
	known := c[UnknownServer+1:]
	most := slices.Max(known)
	if most == 0 {
		return UnknownServer
	}
	return UnknownServer + 1 + Server(slices.Index(known, most))
}

// server says what wrote most of a file.
func (s *source) server() Server {
	if marked := s.seen.servers.commonest(); marked != UnknownServer {
		return marked
	}
	return serverOfPath(s.name)
}
