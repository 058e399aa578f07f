package web

import (
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"

	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/internal/auth"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// The names under which a request says which conversation it is for.
const (
	ConversationHeader = "X-Vocero-Conversation"
	CookieName         = "vocero_session"
)

var errRate = messages.Faultf(messages.CodeRateLimited, "more than limits.requests_per_minute requests; try again later")

// A Guard decides who a request is from, and whether they are over their rate.
type Guard struct {
	Auth    *auth.Authenticator
	Limiter *auth.Limiter

	proxies int
	origins atomic.Pointer[[]string]
}

// NewGuard returns the guard that a config describes.
func NewGuard(cfg *config.Config) *Guard {
	g := &Guard{Auth: auth.New(cfg.Auth), Limiter: auth.NewLimiter(cfg.Limits.RequestsPerMinute), proxies: cfg.Auth.Proxies}
	g.origins.Store(&cfg.Auth.AllowedOrigins)
	return g
}

// Reconfigure takes up new API keys and allowed origins.
func (g *Guard) Reconfigure(cfg *config.Config) {
	g.Auth.SetKeys(cfg.Auth.APIKeys)
	g.origins.Store(&cfg.Auth.AllowedOrigins)
}

// Bearer returns a request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Caller returns who a bearer token is from, if they have a permission.
func (g *Guard) Caller(r *http.Request, bearer string, need messages.Permission) (messages.Caller, error) {
	caller, err := g.Auth.Authenticate(r.Context(), bearer)
	if err != nil {
		return messages.Caller{}, err
	}
	if !caller.May(need) {
		return messages.Caller{}, messages.Faultf(messages.CodeForbidden, "the roles %v may not do this; it takes one of %v", caller.Roles, messages.RolesThat(need))
	}
	return caller, g.Limit(caller)
}

// Limit counts a request. Only the public is limited: the operator's own keys
// carry the traffic of many callers.
func (g *Guard) Limit(caller messages.Caller) error {
	if len(caller.Roles) != 1 || caller.Roles[0] != messages.RoleUser {
		return nil
	}
	return g.limit(caller.Principal.Key())
}

// LimitAddress counts a request from someone who is not yet known.
func (g *Guard) LimitAddress(r *http.Request) error {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the server wrote it
	address := peer.Addr()
	// Only the entries that the operator's own proxies added can be believed.
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	if g.proxies > 0 && g.proxies <= len(hops) {
		if forwarded, err := netip.ParseAddr(strings.TrimSpace(hops[len(hops)-g.proxies])); err == nil {
			address = forwarded
		}
	}
	address = address.Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64)) // one IPv6 client holds a whole /64
	return g.limit(network.String())
}

func (g *Guard) limit(key string) error {
	if ok, after := g.Limiter.Allow(key); !ok {
		return retryLater{errRate, after}
	}
	return nil
}

// Open begins a visit to the conversation id, if the request's cookie or bearer
// proves that it may.
func (g *Guard) Open(r *http.Request, dir *directory.Directory, id, bearer string) (*directory.Visit, error) {
	var proofs []messages.Proof
	if bearer != "" {
		proofs = append(proofs, auth.ProofOf(bearer))
	}
	for _, cookie := range r.CookiesNamed(CookieName) {
		proofs = append(proofs, auth.ProofOf(cookie.Value))
	}
	visit, err := dir.Open(r.Context(), id, proofs...)
	if errors.Is(err, messages.ErrNoAccess) && bearer != "" {
		if caller, authErr := g.Auth.Authenticate(r.Context(), bearer); authErr == nil && caller.May(messages.MayConverse) {
			visit, err = dir.Open(r.Context(), id, IdentityProof(caller.Principal))
		}
	}
	if err == nil && g.Auth.Withdrawn(visit.Caller) {
		visit.Close()
		return nil, messages.ErrNoAccess
	}
	return visit, err
}

// IdentityProof opens the conversations that were made without a token to hand
// out. No header can carry a NUL, so no bearer or cookie has this digest.
func IdentityProof(p messages.Principal) messages.Proof {
	return auth.ProofOf("\x00" + p.Key())
}
