package cluster

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/big"
	"os"
	"time"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// identityOf returns a member's certificate, and the authority that it trusts.
func identityOf(files *config.TLS, key messages.Secret) (*tls.Config, error) {
	if files == nil {
		return deriveIdentity(key)
	}
	certificate, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	if err != nil {
		return nil, err
	}
	pem, err := os.ReadFile(files.CA)
	if err != nil {
		return nil, err
	}
	authority := x509.NewCertPool()
	if !authority.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s has no PEM certificate", files.CA)
	}
	// A member that the others refuse would still take conversations.
	chain, err := x509.ParseCertificates(bytes.Join(certificate.Certificate, nil))
	if err == nil {
		err = verify(chain, authority)
	}
	if err != nil {
		return nil, fmt.Errorf("check %s against %s: %w", files.Cert, files.CA, err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: authority}, nil
}

// deriveIdentity makes the certificate that all who have the secret key make, and
// trusts that alone. It keeps a machine's other users out of a cluster on loopback.
func deriveIdentity(key messages.Secret) (*tls.Config, error) {
	seed, err := hkdf.Key(sha256.New, []byte(key.Reveal()), nil, "vocerod cluster", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	itself := x509.NewCertPool()
	itself.AddCert(leaf)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, RootCAs: itself}, nil
}

// amongMembers trusts whoever has a certificate from the authority, at either
// end. Names are not compared: a member's address is seldom known when its
// certificate is issued, and any member may act for any conversation anyway.
func amongMembers(identity *tls.Config) *tls.Config {
	return &tls.Config{
		Certificates: identity.Certificates, MinVersion: tls.VersionTLS13,
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error { return verify(state.PeerCertificates, identity.RootCAs) },
	}
}

func verify(chain []*x509.Certificate, authority *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: authority, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return err
}
