package server

import (
	"context"
	"errors"
	stdlog "log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/limit/robotscopy"
	"github.com/crawlbrake/crawlbrake/internal/serve/config"
	"github.com/crawlbrake/crawlbrake/internal/web/clientaddr"
)

// A proxy passes requests to one origin.
type proxy struct {
	httputil.ReverseProxy
	origin    *url.URL
	transport *http.Transport
	singleUse *http.Transport // keeps no connection
	grpc      *http.Transport // for gRPC calls, in HTTP/2
	clients   func() *clientaddr.Resolver
	log       *slog.Logger
}

func newProxy(origin *url.URL, timeout time.Duration, clients func() *clientaddr.Resolver, log *slog.Logger) *proxy {
	dialer := &net.Dialer{Timeout: min(timeout, 10*time.Second)}
	dial := dialer.DialContext
	if origin.Scheme == config.UnixScheme {
		socket := origin.Path
		dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", socket)
		}
		origin = &url.URL{Scheme: "http", Host: "localhost"} // the Host of a request that has none
	}
	p := &proxy{origin: origin, clients: clients, log: log, transport: &http.Transport{
		DialContext:         dial,
		TLSHandshakeTimeout: min(timeout, 10*time.Second), ResponseHeaderTimeout: timeout, ExpectContinueTimeout: time.Second,
		// Node closes an idle connection after five seconds, and a POST that meets the close cannot be repeated.
		MaxIdleConnsPerHost: 1024, IdleConnTimeout: 4 * time.Second,
		DisableCompression: true, ReadBufferSize: 16 << 10,
	}}
	p.singleUse = p.transport.Clone()
	p.singleUse.MaxIdleConnsPerHost = -1
	p.grpc = grpcTransport(p.transport, origin)
	p.ReverseProxy = httputil.ReverseProxy{
		Rewrite: p.rewrite, Transport: p, BufferPool: &buffers, ErrorHandler: p.fail,
		ErrorLog: stdlog.New(textlessLog{log}, "", 0),
	}
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := &answerWriter{ResponseWriter: w, isHTTP10: !r.ProtoAtLeast(1, 1)}
	if r.ContentLength != 0 && r.ProtoMajor == 1 {
		answer.upload = &upload{ReadCloser: r.Body}
		r = r.WithContext(r.Context())
		r.Body = answer.upload
	}
	p.ReverseProxy.ServeHTTP(answer, r)
}

// largeUpload is the size from which a new connection costs little beside the upload itself.
const largeUpload = 64 << 10

// RoundTrip chooses the connection to the origin.
func (p *proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	if isGRPC(r) {
		if response, err := p.grpc.RoundTrip(asCall(r)); !errors.Is(err, errNoHTTP2) {
			return response, err
		}
	}
	// The origin may be closing a used connection, and a large upload cannot be sent again.
	if r.ContentLength < 0 || r.ContentLength >= largeUpload {
		return p.singleUse.RoundTrip(r)
	}
	return p.transport.RoundTrip(r)
}

func (p *proxy) rewrite(r *httputil.ProxyRequest) {
	r.Out.URL = originURL(p.origin, r.In.URL)
	if r.Out.Body != nil && isGRPC(r.In) {
		r.Out.Body = r.In.Body // ReverseProxy's wrapper ignores Close, which a callBody needs
	}

	clients := p.clients()
	peer := clientaddr.Peer(r.In)
	header := r.Out.Header
	client := clients.Client(peer, r.In.Header).String()
	isTrusted := clients.Trusts(peer)
	for name, values := range header {
		plain := plainName(name)
		// A trusted proxy passes on a client's own headers too, so one that names an address must name the right one.
		isTrustworthy := isTrusted && plain == name && (!statesAddress(plain, clients) || len(values) == 1 && values[0] == client)
		if !isTrustworthy && isForProxies(plain, clients) {
			delete(header, name)
		}
	}
	values := []string{client, client, r.In.Host, clients.Scheme(peer, r.In)} // one allocation for all
	header["X-Forwarded-Host"] = values[2:3:3]
	header["X-Forwarded-Proto"] = values[3:4:4]
	if !robotscopy.IsFetch(r.In) {
		header[clientaddr.ForwardedFor] = values[0:1:1]
		header["X-Real-Ip"] = values[1:2:2]
	}
	passTrailers(r, clients)
}

// plainName gives the name that CGI sees, which reads X_Real_IP as X-Real-IP.
func plainName(name string) string {
	if !strings.Contains(name, "_") {
		return name
	}
	return http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))
}

func statesAddress(name string, clients *clientaddr.Resolver) bool {
	return slices.Contains(clientaddr.Headers, name) || name == clients.Header()
}

// isForProxies reports whether an origin may take a field for the word of a proxy.
func isForProxies(name string, clients *clientaddr.Resolver) bool {
	return statesAddress(name, clients) || strings.HasPrefix(name, "X-Forwarded") || slices.Contains(routingHeaders, name)
}

// routingHeaders make some frameworks see another URL or scheme than the limiter saw.
var routingHeaders = []string{
	"X-Original-Url",
	"X-Rewrite-Url",
	"X-Scheme",
	"X-Url-Scheme",
	"Front-End-Https",
	"Cf-Visitor",
	"Cloudfront-Forwarded-Proto",
}

func (p *proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(r.Context().Err(), context.Canceled) || errors.Is(err, errBadUpload) {
		panic(http.ErrAbortHandler) // the client is at fault, and may be gone
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		status = http.StatusGatewayTimeout
	}
	p.log.Warn("the origin gave no answer", "error", withoutAnswer(err))
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, http.StatusText(status), status)
}

type bufferPool struct{ pool sync.Pool }

type buffer = [32 << 10]byte

var buffers = bufferPool{sync.Pool{New: func() any { return new(buffer) }}}

func (b *bufferPool) Get() []byte { return b.pool.Get().(*buffer)[:] }

func (b *bufferPool) Put(p []byte) { b.pool.Put((*buffer)(p)) }
