package fake

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// An Issuer is an OpenID Connect provider with a key of its own.
type Issuer struct {
	URL string
	key *rsa.PrivateKey
}

// NewIssuer starts an issuer.
func NewIssuer(t testing.TB) *Issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	server := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "1", Algorithm: oidc.RS256}}}
	url := serve(t, server).URL
	server.SetIssuer(url)
	return &Issuer{URL: url, key: key}
}

// Config makes vocerod trust the issuer.
func (i *Issuer) Config() string {
	return fmt.Sprintf("auth: {jwt: {issuer: %q, audience: vocero}}", i.URL)
}

// Token returns a JWT for subject, valid unless overrides spoil its claims.
func (i *Issuer) Token(subject string, overrides map[string]any) string {
	claims := object{"iss": i.URL, "aud": "vocero", "sub": subject, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, overrides)
	return oidctest.SignIDToken(i.key, "1", oidc.RS256, encode(claims))
}
