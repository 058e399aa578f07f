//go:build cluster

package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vocerod/vocerod/e2e/harness"
)

// An authority is a CA and one certificate from it. That names 127.0.0.1, which
// only etcd's clients look at.
type authority struct{ ca, cert, key string }

func newAuthority(t testing.TB) authority {
	dir := t.TempDir()
	write := func(name, kind string, der []byte, err error) string {
		must(t, err)
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	caPublic, caKey, _ := ed25519.GenerateKey(nil)
	public, key, _ := ed25519.GenerateKey(nil)
	until := time.Now().Add(time.Hour)
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "ca"}, NotAfter: until, IsCA: true, BasicConstraintsValid: true}
	caDER, caErr := x509.CreateCertificate(rand.Reader, ca, ca, caPublic, caKey)
	member := &x509.Certificate{Subject: pkix.Name{CommonName: "member"}, NotAfter: until, IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err := x509.CreateCertificate(rand.Reader, member, ca, public, caKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return authority{write("ca.pem", "CERTIFICATE", caDER, caErr), write("cert.pem", "CERTIFICATE", der, err), write("key.pem", "PRIVATE KEY", keyDER, keyErr)}
}

func (a authority) config() string {
	return fmt.Sprintf("cluster: {tls: {ca: %q, cert: %q, key: %q}}", a.ca, a.cert, a.key)
}

func (a authority) client(t testing.TB) *tls.Config {
	certificate, err := tls.LoadX509KeyPair(a.cert, a.key)
	must(t, err)
	return &tls.Config{Certificates: []tls.Certificate{certificate}, InsecureSkipVerify: true}
}

func TestOnlyMembersAreHeard(t *testing.T) {
	ours, theirs := newAuthority(t), newAuthority(t)
	f := newFleet(t, 1)
	onLoopback, withFiles := f.nodes[0].address, freeAddress(t)
	p, _ := f.start(withFiles, ours.config())
	harness.Attach(p)

	// A gRPC server answers the preface of HTTP/2 with a frame.
	greeted := func(address string, config *tls.Config) bool {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		defer conn.Close()
		if config != nil {
			config.InsecureSkipVerify, config.NextProtos = true, []string{"h2"}
			conn = tls.Client(conn, config)
		}
		_, _ = io.WriteString(conn, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
		_, err = io.ReadFull(conn, make([]byte, 9))
		return err == nil
	}
	harness.Equal(t, "greeted with our certificate", greeted(withFiles, ours.client(t)), true)
	for _, address := range []string{withFiles, onLoopback} {
		harness.Equal(t, "greeted with another certificate, with none, and without TLS",
			[]bool{greeted(address, theirs.client(t)), greeted(address, &tls.Config{}), greeted(address, nil)}, []bool{false, false, false})
	}
}

// The nodes go by a name that their certificate lacks.
func TestEtcdOverTLSAndAdvertisedNames(t *testing.T) {
	ours := newAuthority(t)
	secure := newEtcd(t, &ours)
	f := newFleet(t, 0, ours.config(), fmt.Sprintf(`cluster: {etcd: ["https://%s"]}`, secure.address))
	for range 2 {
		listen := freeAddress(t)
		name := strings.Replace(listen, "127.0.0.1", "localhost", 1)
		p, _ := f.start(listen, fmt.Sprintf("cluster: {advertise: %q}", name))
		f.nodes = append(f.nodes, &node{harness.Attach(p), name})
	}
	f.awaitAgreement()
	c := f.login()
	_, others := f.around(c)
	c.Via(others[0].Server).Say("Hello").Answers(booked("Hello"))

	check, code := harness.Run(t, "check", "--config", harness.ConfigFile(t, append(f.config, newAuthority(t).config())...))
	harness.Equal(t, "the exit code", code, 1)
	harness.Contains(t, "the report", check.Stdout(), "cluster.etcd", "unknown authority")
}
