package server_test

import (
	"bufio"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/testutil/servertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

func onlyH2C() *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return protocols
}

// overH2C makes a server's client speak HTTP/2 without TLS.
func overH2C(s *servertest.Server) *servertest.Server {
	s.Client.Transport = &http.Transport{Protocols: onlyH2C()}
	return s
}

func post(t *testing.T, s *servertest.Server, contentType, body string) string {
	t.Helper()
	response, err := s.Client.Post(s.URL, contentType, strings.NewReader(body))
	testprog.Must(t, err)
	text, err := io.ReadAll(response.Body)
	testprog.Must(t, err)
	testprog.Must(t, response.Body.Close())
	return string(text)
}

func TestEarlyHintsReachOnlyAClientThatKnowsThem(t *testing.T) {
	s := servertest.Start(t, originOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
	}))
	for version, want := range map[string]string{"1.0": "HTTP/1.0 200 ", "1.1": "HTTP/1.1 103 "} {
		client := dialRaw(t, s.Listen)
		client.send("GET / HTTP/" + version + "\r\nHost: e\r\n\r\n")
		if line, _ := client.reader.ReadString('\n'); !strings.HasPrefix(line, want) {
			t.Errorf("HTTP/%s got %q", version, line)
		}
	}
}

func TestTrailersOfARequestArriveButStateNoAddress(t *testing.T) {
	config := originOf(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, string(body), " ", r.Trailer)
	})
	overBothProtocols(t, config, func(t *testing.T, s *servertest.Server) {
		request, err := http.NewRequest(http.MethodPut, s.URL, strings.NewReader("ok"))
		testprog.Must(t, err)
		request.TransferEncoding = []string{"chunked"} // HTTP/2 sends the length
		request.Trailer = http.Header{"X-Checksum": {"abc"}, "X-Forwarded-For": {"192.0.2.1"}, "X_real_ip": {"192.0.2.1"}}
		response, err := s.Client.Do(request)
		testprog.Must(t, err)
		got, _ := io.ReadAll(response.Body)
		testprog.Must(t, response.Body.Close())
		if string(got) != "ok map[X-Checksum:[abc]]" {
			t.Errorf("the origin got %s", got)
		}
	})
}

// echoCall answers each line as it comes, and ends with a trailer, as a gRPC stream does.
func echoCall(w http.ResponseWriter, r *http.Request) {
	for lines := bufio.NewScanner(r.Body); lines.Scan(); {
		_, _ = fmt.Fprintln(w, r.Proto, r.Header.Get("Te"), lines.Text())
		w.(http.Flusher).Flush()
	}
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
}

func expectStream(t *testing.T, s *servertest.Server) {
	body, sender := io.Pipe()
	request, err := http.NewRequest(http.MethodPost, s.URL+"/echo.Echo/Chat", body)
	testprog.Must(t, err)
	request.Header = http.Header{"Content-Type": {"application/grpc+proto"}, "Te": {"trailers"}}
	go fmt.Fprintln(sender, 0) //nolint:errcheck // the answer shows a failure
	response, err := s.Client.Do(request)
	testprog.Must(t, err)
	answers := bufio.NewReader(response.Body)
	for i := range 3 {
		if line, _ := answers.ReadString('\n'); line != fmt.Sprintln("HTTP/2.0 trailers", i) {
			t.Fatalf("answer %d is %q", i, line)
		}
		_, err = fmt.Fprintln(sender, i+1)
		testprog.Must(t, err)
	}
	testprog.Must(t, sender.Close())
	_, err = io.Copy(io.Discard, answers)
	testprog.Must(t, response.Body.Close())
	if err != nil || response.Trailer.Get("Grpc-Status") != "0" {
		t.Errorf("the stream ended with %v and %v", err, response.Trailer)
	}
}

func TestAGRPCStreamPassesBothWays(t *testing.T) {
	plain := httptest.NewUnstartedServer(http.HandlerFunc(echoCall))
	plain.Config.Protocols = onlyH2C()
	plain.Start()
	t.Cleanup(plain.Close)
	t.Run("without TLS", func(t *testing.T) { expectStream(t, overH2C(servertest.Start(t, "upstream: "+plain.URL))) })
	t.Run("TLS to the client", func(t *testing.T) { expectStream(t, startTLS(t, "upstream: "+plain.URL+"\n")) })
	t.Run("TLS to the origin", func(t *testing.T) {
		origin := httptest.NewUnstartedServer(http.HandlerFunc(echoCall))
		origin.EnableHTTP2 = true
		origin.StartTLS()
		t.Cleanup(origin.Close)
		s := servertest.New(t, testprog.Build(t)).Configure("upstream: " + origin.URL)
		s.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: origin.Certificate().Raw})))
		expectStream(t, overH2C(s.Run("SSL_CERT_FILE="+filepath.Join(s.Dir, "ca.pem"))))
	})
}

func TestTheOriginCanEndAGRPCStreamThatItsClientKeepsOpen(t *testing.T) {
	origin := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = bufio.NewReader(r.Body).ReadString('\n')
		if r.URL.Path == "/reset" {
			panic(http.ErrAbortHandler)
		}
		w.(http.Flusher).Flush()
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "7")
	}))
	origin.Config.Protocols = onlyH2C()
	origin.Start()
	t.Cleanup(origin.Close)
	s := overH2C(servertest.Start(t, "upstream: "+origin.URL))
	for path, want := range map[string]string{"/end": "200 7", "/reset": "502 "} {
		body, sender := io.Pipe()
		giveUp := time.AfterFunc(10*time.Second, func() { _ = sender.Close() })
		go fmt.Fprintln(sender, 0) //nolint:errcheck // the answer shows a failure
		response, err := s.Client.Post(s.URL+path, "application/grpc", body)
		testprog.Must(t, err)
		_, err = io.Copy(io.Discard, response.Body)
		if !giveUp.Stop() {
			t.Errorf("%s: the stream ended only when the client closed it", path)
		}
		testprog.Must(t, response.Body.Close())
		if got := fmt.Sprint(response.StatusCode, " ", response.Trailer.Get("Grpc-Status")); err != nil || got != want {
			t.Errorf("%s: the stream ended with %v and %q", path, err, got)
		}
	}
}

func TestAnOriginWithoutHTTP2GetsEveryRequestOfAnH2CClient(t *testing.T) {
	s := overH2C(servertest.Start(t, originOf(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, r.Proto, " ", string(body))
	})))
	for _, contentType := range []string{"text/plain", "application/grpc-web", "application/grpc"} {
		if got := post(t, s, contentType, "whole"); got != "HTTP/1.1 whole" {
			t.Errorf("%s: the origin got %q", contentType, got)
		}
	}
}

func TestTheFramesOfH2CAreNotCountedAsHeaderLines(t *testing.T) {
	s := servertest.Start(t, upstream(t))
	client := dialRaw(t, s.Listen)
	const settings, ping = "\x00\x00\x00\x04\x00\x00\x00\x00\x00", "\x00\x00\x08\x06\x00\x00\x00\x00\x00"
	client.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + strings.Repeat(ping+"\n\n\n\n\n\n\n\n", 100) + ping + "the end!")
	if _, err := client.reader.ReadString('!'); err != nil {
		t.Errorf("the last ping got no answer: %v", err)
	}
}
