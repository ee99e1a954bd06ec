package nginxtest

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// http2Address has the site's port on another loopback address, since nginx 1.22 speaks one protocol on a plain socket.
func (s *Site) http2Address() string { return strings.Replace(s.address, "127.0.0.3", "127.0.0.4", 1) }

func (p *Process) getOverHTTP2(r Request) Reply {
	p.site.tb.Helper()
	rawPath, query, _ := strings.Cut(r.Target, "?")
	path, err := url.PathUnescape(rawPath)
	testprog.Must(p.site.tb, err)
	p.sent++
	request := &http.Request{
		Method: cmp.Or(r.Method, http.MethodGet),
		URL:    &url.URL{Scheme: "http", Host: p.site.http2Address(), Path: path, RawPath: rawPath, RawQuery: query},
		Host:   r.Host,
		Header: http.Header{"User-Agent": {r.UserAgent}, "Accept": {"*/*"}, "X-Harness-Id": {strconv.Itoa(p.sent)}},
	}
	for _, h := range r.Headers {
		request.Header.Add(h[0], h[1])
	}
	transport := &http.Transport{
		DialContext: r.dialer().DialContext, DisableCompression: true, ResponseHeaderTimeout: patience, Protocols: new(http.Protocols),
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	// A connection of its own, since a transport would send the request again after a reset.
	connection, err := transport.NewClientConn(p.site.tb.Context(), "http", p.site.http2Address())
	testprog.Must(p.site.tb, err)
	defer func() { _ = connection.Close() }()

	response, err := connection.RoundTrip(request)
	if err != nil { // nginx has reset the stream, which the log line confirms
		return p.verdicts()
	}
	body, err := io.ReadAll(response.Body)
	testprog.Must(p.site.tb, err)
	testprog.Must(p.site.tb, response.Body.Close())
	reply := p.verdicts()
	reply.Status = response.StatusCode
	reply.Header = response.Header
	reply.Body = string(body)
	return reply
}
