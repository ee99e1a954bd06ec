package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

// gRPC needs HTTP/2 all the way. Every other request goes to the origin in HTTP/1.1, which keeps WebSocket and old origins working.
// Any client can call its request gRPC, so an origin without HTTP/2 gets such a request in HTTP/1.1 too, and does not seem to fail.

const (
	http2Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
	// emptySettings is the header of a SETTINGS frame. Its fourth byte is the type.
	emptySettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
)

var errNoHTTP2 = errtext.New("the origin does not speak HTTP/2")

// isGRPC leaves out gRPC-Web, which is made for HTTP/1.1.
func isGRPC(r *http.Request) bool {
	if r.ProtoMajor != 2 {
		return false
	}
	rest, ok := strings.CutPrefix(r.Header.Get("Content-Type"), "application/grpc")
	return ok && !strings.HasPrefix(rest, "-")
}

// A callBody is the client's side of a call. When the origin ends the call, the transport closes it to stop waiting for the client.
// The transport also closes it after a failed dial, but it is then still needed for HTTP/1.1.
type callBody struct {
	io.ReadCloser
	isConnected atomic.Bool
}

func (b *callBody) Close() error {
	if !b.isConnected.Load() {
		return nil
	}
	return b.ReadCloser.Close()
}

func asCall(r *http.Request) *http.Request {
	if r.Body == nil {
		return r
	}
	body := &callBody{ReadCloser: r.Body}
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { body.isConnected.Store(true) }}
	call := r.WithContext(httptrace.WithClientTrace(r.Context(), trace))
	call.Body = body
	return call
}

func grpcTransport(plain *http.Transport, origin *url.URL) *http.Transport {
	transport := plain.Clone()
	transport.Protocols = new(http.Protocols)
	if origin.Scheme == "https" { // TLS settles the version
		transport.Protocols.SetHTTP1(true)
		transport.Protocols.SetHTTP2(true)
		return transport
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		trial, err := plain.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		defer trial.Close()
		if !speaksHTTP2(trial, plain.TLSHandshakeTimeout) {
			return nil, errNoHTTP2
		}
		return plain.DialContext(ctx, network, address)
	}
	return transport
}

// speaksHTTP2 uses up a connection. A server of HTTP/2 begins with a SETTINGS frame.
func speaksHTTP2(conn net.Conn, timeout time.Duration) bool {
	_ = conn.SetDeadline(time.Now().Add(timeout))           // the read reports a closed connection
	_, _ = io.WriteString(conn, http2Preface+emptySettings) // and a failed write
	frame := make([]byte, len(emptySettings))
	_, err := io.ReadFull(conn, frame)
	return err == nil && frame[3] == emptySettings[3]
}
