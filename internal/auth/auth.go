// Package auth tells who is calling, how often they may, and makes the secrets
// by which they prove that a conversation is theirs.
package auth

import (
	"context"
	"strings"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

var (
	errNoBearer      = messages.Faultf(messages.CodeUnauthorized, "send an API key or a JWT as Authorization: Bearer")
	errUnknownBearer = messages.Faultf(messages.CodeUnauthorized, "the bearer is not a valid API key or JWT")
)

// An Authenticator turns bearers into callers. It is safe for concurrent use.
type Authenticator struct {
	// Keys are looked up by digest, so that timing tells nothing of them.
	keys   map[messages.Proof]messages.Caller
	issuer *issuer // nil if JWTs are not accepted
}

// New returns an authenticator. It reaches no issuer until a JWT arrives.
func New(cfg config.Auth) *Authenticator {
	a := &Authenticator{keys: map[messages.Proof]messages.Caller{}}
	for _, key := range cfg.APIKeys {
		a.keys[ProofOf(key.Key.Reveal())] = key.Caller(messages.SourceKey)
	}
	if cfg.JWT != nil {
		a.issuer = newIssuer(*cfg.JWT)
	}
	return a
}

// Authenticate returns the caller whom an API key or JWT proves. Its error is a
// fault: unauthorized, or unavailable if the issuer cannot be reached.
func (a *Authenticator) Authenticate(ctx context.Context, bearer string) (messages.Caller, error) {
	if bearer == "" {
		return messages.Caller{}, errNoBearer
	}
	if caller, ok := a.keys[ProofOf(bearer)]; ok {
		return caller, nil
	}
	if a.issuer == nil || strings.Count(bearer, ".") != 2 {
		return messages.Caller{}, errUnknownBearer
	}
	return a.issuer.verify(ctx, bearer)
}

// CheckIssuer reports why the JWT issuer cannot be used, if there is one.
func (a *Authenticator) CheckIssuer(ctx context.Context) error {
	if a.issuer == nil {
		return nil
	}
	return a.issuer.discover(ctx).err
}
