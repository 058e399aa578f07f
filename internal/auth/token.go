package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/vocerod/vocerod/messages"
)

// NewToken returns 128 random bits as letters and digits, which are valid in a
// header, a cookie and a websocket subprotocol.
func NewToken() messages.Secret { return messages.Secret(rand.Text()) }

// ProofOf returns what is stored in place of a secret.
func ProofOf(secret string) messages.Proof { return sha256.Sum256([]byte(secret)) }

// Cookies makes cookie values and knows them again, so that a value planted in
// a browser by someone else is never adopted unless this server made it.
type Cookies struct{ key []byte }

// NewCookies returns cookies that stay valid for as long as key is the same.
func NewCookies(key messages.Secret) *Cookies { return &Cookies{key: []byte(key.Reveal())} }

// Issue returns a new cookie value.
func (c *Cookies) Issue() messages.Secret { return messages.Secret(c.sign(rand.Text())) }

// Issued reports whether value came from Issue.
func (c *Cookies) Issued(value string) bool {
	nonce, _, _ := strings.Cut(value, ".")
	return hmac.Equal([]byte(value), []byte(c.sign(nonce)))
}

func (c *Cookies) sign(nonce string) string {
	mac := hmac.New(sha256.New, c.key)
	mac.Write([]byte("vocerod cookie " + nonce))
	return nonce + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
