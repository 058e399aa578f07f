// Package auth tells who is calling, how often they may, and makes the secrets
// by which they prove that a conversation is theirs.
package auth

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// ErrNoBearer answers a request that needs an API key or JWT and has none.
var ErrNoBearer = messages.Faultf(messages.CodeUnauthorized, "send an API key or a JWT as Authorization: Bearer")

var errUnknownBearer = messages.Faultf(messages.CodeUnauthorized, "the bearer is not a valid API key or JWT")

// An Authenticator turns bearers into callers. It is safe for concurrent use.
type Authenticator struct {
	keys   atomic.Pointer[keyring]
	issuer *issuer // nil if JWTs are not accepted
}

type keyring struct {
	// Keys are looked up by digest, so that timing tells nothing of them.
	callers map[messages.Proof]messages.Caller
	roles   map[messages.Principal][]messages.Role // of all a principal's keys
}

// New returns an authenticator. It reaches no issuer until a JWT arrives.
func New(cfg config.Auth) *Authenticator {
	a := &Authenticator{}
	a.SetKeys(cfg.APIKeys)
	if cfg.JWT != nil {
		a.issuer = newIssuer(*cfg.JWT)
	}
	return a
}

// SetKeys replaces the API keys.
func (a *Authenticator) SetKeys(keys []config.APIKey) {
	ring := &keyring{map[messages.Proof]messages.Caller{}, map[messages.Principal][]messages.Role{}}
	for _, key := range keys {
		caller := key.Caller(messages.SourceKey)
		ring.callers[ProofOf(key.Key.Reveal())] = caller
		ring.roles[caller.Principal] = append(ring.roles[caller.Principal], caller.Roles...)
	}
	a.keys.Store(ring)
}

// Withdrawn reports whether a caller whom an API key once proved has since lost
// their last key, or one of their roles.
func (a *Authenticator) Withdrawn(caller messages.Caller) bool {
	if caller.Source != messages.SourceKey {
		return false
	}
	held := a.keys.Load().roles[caller.Principal]
	return slices.ContainsFunc(caller.Roles, func(role messages.Role) bool { return !slices.Contains(held, role) })
}

// Authenticate returns the caller whom an API key or JWT proves. Its error is a
// fault: unauthorized, or unavailable if the issuer cannot be reached.
func (a *Authenticator) Authenticate(ctx context.Context, bearer string) (messages.Caller, error) {
	if bearer == "" {
		return messages.Caller{}, ErrNoBearer
	}
	if caller, ok := a.keys.Load().callers[ProofOf(bearer)]; ok {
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
