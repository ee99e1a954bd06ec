//go:build unix

package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/testutil/servertest"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

func writeCertificate(t *testing.T, s *servertest.Server, name string) {
	public, private, err := ed25519.GenerateKey(nil)
	testprog.Must(t, err)
	template := &x509.Certificate{DNSNames: []string{name}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testprog.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	testprog.Must(t, err)
	s.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	s.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestAReloadTakesARenewedCertificate(t *testing.T) {
	s := startTLS(t, upstream(t)+"\n")
	writeCertificate(t, s, "renewed.test")
	s.Reload("reloaded")
	connection, err := tls.Dial("tcp", s.Listen, &tls.Config{InsecureSkipVerify: true})
	testprog.Must(t, err)
	if names := connection.ConnectionState().PeerCertificates[0].DNSNames; !slices.Equal(names, []string{"renewed.test"}) {
		t.Errorf("the certificate is for %v", names)
	}
	testprog.Must(t, connection.Close())
}
