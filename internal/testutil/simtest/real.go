// Package simtest sets the model of a server beside the real server, and pastes the lines of a remedy into its files.
package simtest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// A Client sends requests to a real server from one loopback address, on one connection for as long as that stays open.
type Client struct {
	tb         testing.TB
	server     string
	From       netip.Addr
	connection net.Conn
	replies    *bufio.Reader
}

var clients atomic.Uint32

// NewClient returns a client at an address in 127.64.0.0/10 that no other has had, so its counters are empty.
func NewClient(tb testing.TB, server string) *Client {
	n := clients.Add(1)
	c := &Client{tb: tb, server: server, From: netip.AddrFrom4([4]byte{127, 64 + byte(n/250>>8), byte(n / 250), byte(1 + n%250)})}
	tb.Cleanup(c.Close)
	return c
}

// Close ends the connection. The next request opens another.
func (c *Client) Close() {
	if c.connection != nil {
		_ = c.connection.Close() // the server may have closed it
		c.connection = nil
	}
}

// A Reply is what the real server sent. Its Status is 0 if it closed the connection, or stayed silent.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Request returns a GET from this client, in the form that both the client and a model take.
func (c *Client) Request(host, target, userAgent string) *sim.Request {
	return &sim.Request{Client: sim.Client{UserAgent: userAgent, Address: c.From}, Method: http.MethodGet, Host: host, Target: target}
}

// Send sends a request with its target as it is written.
func (c *Client) Send(r *sim.Request) Reply {
	c.tb.Helper()
	if c.connection == nil {
		dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(c.From, 0))}
		connection, err := dialer.Dial("tcp", c.server)
		if errors.Is(err, syscall.ECONNRESET) {
			return Reply{}
		}
		testprog.Must(c.tb, err)
		c.connection = connection
		c.replies = bufio.NewReader(connection)
	}
	const patience = 20 * time.Second // it only keeps a broken test from hanging
	testprog.Must(c.tb, c.connection.SetDeadline(time.Now().Add(patience)))
	text := fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: %s\r\n", r.Method, r.Target, r.Host, r.UserAgent)
	for _, h := range r.Headers {
		text += h.Name + ": " + h.Value + "\r\n"
	}
	_, _ = io.WriteString(c.connection, text+"\r\n") // a failure shows as no response
	response, err := http.ReadResponse(c.replies, &http.Request{Method: r.Method})
	if err != nil {
		c.Close()
		return Reply{}
	}
	body, err := io.ReadAll(response.Body)
	if errors.Join(err, response.Body.Close()) != nil || response.Close {
		c.Close()
	}
	return Reply{response.StatusCode, response.Header, string(body)}
}

// Flood repeats a request until its status changes, and returns how many were sent before that. It sends at most most.
func (c *Client) Flood(r *sim.Request, most int) (admitted int, refusal Reply) {
	c.tb.Helper()
	idle := c.Send(r)
	for admitted = 1; admitted < most; admitted++ {
		if refusal = c.Send(r); refusal.Status != idle.Status {
			return admitted, refusal
		}
	}
	return most, idle
}
