package nginxtest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

const (
	patience = 10 * time.Second // well under the minute in which 1r/m frees a slot
	maxFill  = 1000
)

// A Request is what the harness sends.
type Request struct {
	Method    string // GET if empty
	Host      string
	Target    string
	UserAgent string
	From      string // a loopback address; 127.0.0.1 if empty
	Headers   [][2]string
	HTTP2     bool // only for Get
}

func (r Request) dialer() *net.Dialer {
	// Binding to 127.0.0.1 would soon use up the ports that other tests listen on.
	if r.From == "" || r.From == "127.0.0.1" {
		return &net.Dialer{}
	}
	return &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(r.From)}}
}

// A Reply is what nginx answered.
type Reply struct {
	Status     int // 0 if it closed the connection
	Header     http.Header
	Body       string
	ReqStatus  string // $limit_req_status
	ConnStatus string // $limit_conn_status
}

// Joined returns a header, with repeats joined by commas. It drops the empty
// Cache-Control that headers-more leaves where it clears that header.
func (r Reply) Joined(name string) string {
	return strings.TrimPrefix(strings.Join(r.Header.Values(name), ", "), ", ")
}

// Refused reports whether a limiter refused the request.
func (r Reply) Refused() bool { return r.ReqStatus == "REJECTED" || r.ConnStatus == "REJECTED" }

// A Process is one running nginx, whose zones start empty.
type Process struct {
	site   *Site
	cmd    *exec.Cmd
	stop   os.Signal // a master must end its worker
	exited chan struct{}
	log    *os.File
	logged string
	sent   int
	held   []net.Conn
}

// Start runs nginx as a single process, so that it takes requests in order.
func (s *Site) Start() *Process { return s.start("off", syscall.SIGKILL) }

// StartMaster runs nginx with a master process, which can Reload.
func (s *Site) StartMaster() *Process { return s.start("on", syscall.SIGTERM) }

func (s *Site) start(master string, stop os.Signal) *Process {
	s.tb.Helper()
	settings := "daemon off; master_process " + master + "; pid .run/nginx.pid; error_log .run/error.log notice;"
	if os.Geteuid() == 0 {
		settings += "user root;" // or a worker could not enter the temporary folder
	}
	p := &Process{site: s, stop: stop, exited: make(chan struct{})}
	var err error
	p.log, err = os.Create(filepath.Join(s.dir, ".run", "access.log"))
	testprog.Must(s.tb, err)
	testprog.Must(s.tb, os.WriteFile(filepath.Join(s.dir, ".run", "error.log"), nil, 0o644))
	p.cmd = exec.Command(s.binary, "-p", s.dir+"/", "-c", "nginx.conf", "-e", ".run/error.log", "-g", settings)
	pidFile := filepath.Join(s.dir, ".run", "nginx.pid")
	testprog.Must(s.tb, os.RemoveAll(pidFile))
	testprog.Must(s.tb, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // it always ends by a signal
		close(p.exited)
	}()
	s.tb.Cleanup(p.Stop)
	p.await("to start", func() bool { // the file appears once the port is open
		_, err := os.Stat(pidFile)
		return err == nil
	})
	return p
}

// Stop ends nginx. It may be called twice.
func (p *Process) Stop() {
	// The signal fails only if nginx has ended already.
	_ = p.cmd.Process.Signal(p.stop)
	for _, c := range p.held {
		_ = c.Close()
	}
	<-p.exited
	_ = p.log.Close()
}

// Reload has a master read its configuration again, and returns its complaint
// if it keeps the old one.
func (p *Process) Reload() error {
	p.site.tb.Helper()
	p.await("to start a worker", func() bool { return strings.Contains(p.errorLog(), "start worker process ") })
	testprog.Must(p.site.tb, p.cmd.Process.Signal(syscall.SIGHUP))
	p.await("to reload", func() bool {
		return strings.Contains(p.errorLog(), "[emerg]") || strings.Contains(p.errorLog(), "exited with code")
	})
	if _, complaint, refused := strings.Cut(p.errorLog(), "[emerg]"); refused {
		return errors.New(complaint)
	}
	return nil
}

func (p *Process) errorLog() string {
	text, err := os.ReadFile(filepath.Join(p.site.dir, ".run", "error.log"))
	testprog.Must(p.site.tb, err)
	return string(text)
}

func (p *Process) await(what string, done func() bool) {
	p.site.tb.Helper()
	for deadline := time.Now().Add(patience); !done(); {
		select {
		case <-p.exited:
			p.site.tb.Fatalf("nginx ended while waited for %s:\n%s", what, p.errorLog())
		case <-time.After(200 * time.Microsecond):
		}
		if time.Now().After(deadline) {
			p.site.tb.Fatalf("waited in vain for nginx %s:\n%s", what, p.errorLog())
		}
	}
}

func (p *Process) send(r Request, extra string) *net.TCPConn {
	p.site.tb.Helper()
	c, err := r.dialer().Dial("tcp4", p.site.address)
	testprog.Must(p.site.tb, err)
	testprog.Must(p.site.tb, c.SetDeadline(time.Now().Add(patience)))
	if r.Method == "" {
		r.Method = http.MethodGet
	}
	for _, h := range r.Headers {
		extra += h[0] + ": " + h[1] + "\r\n"
	}
	p.sent++
	_, err = fmt.Fprintf(c, "%s %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: %s\r\nAccept: */*\r\n"+
		"Connection: close\r\nX-Harness-Id: %d\r\n%s\r\n",
		r.Method, r.Target, r.Host, r.UserAgent, p.sent, extra)
	testprog.Must(p.site.tb, err)
	return c.(*net.TCPConn)
}

// verdicts waits for the log line of the last request.
func (p *Process) verdicts() (reply Reply) {
	p.site.tb.Helper()
	p.await("to log a request", func() bool {
		more, err := io.ReadAll(p.log)
		testprog.Must(p.site.tb, err)
		p.logged += string(more)
		for line := range strings.Lines(p.logged) {
			// A request that nginx cannot parse is logged without its headers.
			fields := strings.Split(line, "|")
			if (fields[0] == strconv.Itoa(p.sent) || fields[0] == "") && strings.HasSuffix(line, "\n") {
				reply.ReqStatus = fields[1]
				reply.ConnStatus = strings.TrimSpace(fields[2])
				p.logged = ""
				return true
			}
		}
		return false
	})
	return reply
}

// Get makes one request, and follows no redirect.
func (p *Process) Get(r Request) Reply {
	p.site.tb.Helper()
	if r.HTTP2 {
		return p.getOverHTTP2(r)
	}
	c := p.send(r, "")
	var body []byte
	response, err := http.ReadResponse(bufio.NewReader(c), &http.Request{Method: r.Method})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.site.tb.Fatalf("no answer for %s: is it queued?\n%s", r.Target, p.errorLog())
	} else if err == nil {
		body, err = io.ReadAll(response.Body)
		testprog.Must(p.site.tb, errors.Join(err, response.Body.Close()))
	}
	testprog.Must(p.site.tb, c.Close())
	reply := p.verdicts()
	if response != nil {
		reply.Status = response.StatusCode
		reply.Header = response.Header
		reply.Body = string(body)
	}
	return reply
}

// Knock sends a request and hangs up, so its Reply has only the verdicts. A
// queued request stays counted, so this fills a queue without waiting in it.
func (p *Process) Knock(r Request) Reply {
	p.site.tb.Helper()
	c := p.send(r, "")
	defer c.Close()
	_ = c.CloseWrite() // fails if nginx has already hung up
	return p.verdicts()
}

// Saturate repeats a request until no zone takes more of it. It reports false
// if that never happens, as when nginx closes the connections to be held.
func (p *Process) Saturate(r Request) bool {
	p.site.tb.Helper()
	for range maxFill {
		switch reply := p.Knock(r); {
		case reply.ReqStatus == "PASSED", strings.HasPrefix(reply.ReqStatus, "DELAYED"):
		case reply.ConnStatus != "PASSED":
			return true
		case len(p.held) > maxFill/10:
			return false
		default: // a body that never comes keeps the connection counted
			p.held = append(p.held, p.send(r, "Content-Length: 1\r\n"))
		}
	}
	return false
}
