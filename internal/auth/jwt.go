package auth

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

const (
	issuerTimeout  = 10 * time.Second
	maxAnswerBytes = 1 << 20
	// Keys are cached until the next discovery, so a withdrawn one works this long.
	rediscoverAfter = time.Hour
	retryAfter      = time.Second
)

var (
	errIssuerDown = messages.Faultf(messages.CodeUnavailable, "the JWT issuer cannot be reached; try again")
	errExpired    = messages.Faultf(messages.CodeUnauthorized, "the JWT has expired")
)

// An issuer verifies the JWTs of one OpenID Connect provider.
type issuer struct {
	cfg     config.JWT
	client  *http.Client
	flights singleflight.Group
	latest  atomic.Pointer[discovery]
}

// A discovery is the outcome of asking the issuer where its keys are.
type discovery struct {
	verifier *oidc.IDTokenVerifier // from the last one that succeeded
	err      error
	due      time.Time // when to ask again
}

func newIssuer(cfg config.JWT) *issuer {
	i := &issuer{cfg: cfg, client: &http.Client{Timeout: issuerTimeout, Transport: paced{rate.NewLimiter(2, 10)}}}
	i.latest.Store(&discovery{})
	return i
}

func (i *issuer) verify(ctx context.Context, jwt string) (messages.Caller, error) {
	verifier := i.discover(ctx).verifier
	if verifier == nil {
		return messages.Caller{}, errIssuerDown
	}
	token, err := verifier.Verify(ctx, jwt)
	if err != nil {
		return messages.Caller{}, refusal(err)
	}
	var claims jsontext.Value
	if token.Subject == "" || token.Claims(&claims) != nil {
		return messages.Caller{}, errUnknownBearer
	}
	return messages.Caller{
		Source: messages.SourceJWT,
		Tenant: gjson.GetBytes(claims, "tenant_id").String(),
		ID:     token.Subject,
		Name:   gjson.GetBytes(claims, "name").String(),
		Roles:  []messages.Role{messages.RoleUser},
	}, nil
}

func refusal(err error) *messages.Fault {
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return errExpired
	}
	// go-oidc keeps only the text of this error.
	if strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") {
		return errIssuerDown
	}
	return errUnknownBearer
}

// discover returns the latest discovery, and starts another if one is due. It
// waits for that only when there is no verifier to go on with.
func (i *issuer) discover(ctx context.Context) *discovery {
	last := i.latest.Load()
	if time.Now().Before(last.due) {
		return last
	}
	log := zerolog.Ctx(ctx)
	flight := i.flights.DoChan("", func() (any, error) {
		next := i.ask()
		if next.err != nil {
			log.Warn().Err(next.err).Msg("the JWT issuer cannot be reached")
		}
		i.latest.Store(next)
		return nil, nil
	})
	if last.verifier != nil {
		return last
	}
	select {
	case <-flight:
		return i.latest.Load()
	case <-ctx.Done():
		return &discovery{err: ctx.Err()}
	}
}

func (i *issuer) ask() *discovery {
	provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), i.cfg.Issuer)
	if err != nil {
		return &discovery{verifier: i.latest.Load().verifier, err: err, due: time.Now().Add(retryAfter)}
	}
	return &discovery{verifier: provider.Verifier(&oidc.Config{ClientID: i.cfg.Audience}), due: time.Now().Add(rediscoverAfter)}
}

// paced spares the issuer: every forged JWT makes go-oidc fetch the keys again.
type paced struct{ limiter *rate.Limiter }

func (p paced) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(req.Context()); err != nil {
		return nil, err
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxAnswerBytes) // go-oidc reads all that there is
	}
	return resp, err
}
