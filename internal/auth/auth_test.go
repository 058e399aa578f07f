package auth

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/google/go-cmp/cmp"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

func wantCode(t *testing.T, a *Authenticator, bearer string, want messages.Code) {
	t.Helper()
	if _, err := a.Authenticate(t.Context(), bearer); err == nil || messages.AsFault(err).Code != want {
		t.Errorf("got error %v, want %s", err, want)
	}
}

func wantCaller(t *testing.T, a *Authenticator, bearer string, want messages.Caller) {
	t.Helper()
	got, err := a.Authenticate(t.Context(), bearer)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v; (-want +got):\n%s", err, diff)
	}
}

func TestAPIKeys(t *testing.T) {
	app := config.Identity{ID: "app", TenantID: "acme", Roles: []messages.Role{messages.RoleAdmin}}
	a := New(config.Auth{APIKeys: []config.APIKey{{Key: "secret", Identity: app}}})
	wantCaller(t, a, "secret", app.Caller(messages.SourceKey))
	for _, bearer := range []string{"", "secre", "Secret", "a.b.c"} {
		wantCode(t, a, bearer, messages.CodeUnauthorized)
	}
}

func TestJWT(t *testing.T) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	forged, _ := rsa.GenerateKey(rand.Reader, 2048)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	var down atomic.Value // the prefix of the paths that fail
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, down.Load().(string)) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		provider.ServeHTTP(w, r)
	}))
	defer server.Close()
	provider.SetIssuer(server.URL)

	type claims = map[string]any
	sign := func(key *rsa.PrivateKey, changes claims) string {
		all := claims{"iss": server.URL, "aud": "vocero", "sub": "ann", "name": "Ann", "tenant_id": 7, "roles": []string{"admin"}, "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(all, changes)
		text, _ := json.Marshal(all)
		return oidctest.SignIDToken(key, "k", oidc.RS256, string(text))
	}
	good := sign(key, nil)
	ann := config.Identity{ID: "ann", Name: "Ann", TenantID: "7", Roles: []messages.Role{messages.RoleUser}}.Caller(messages.SourceJWT)
	a := New(config.Auth{JWT: &config.JWT{Issuer: server.URL, Audience: "vocero"}})
	makeDue := func() { a.issuer.latest.Store(&discovery{verifier: a.issuer.latest.Load().verifier}) }

	down.Store("/")
	wantCode(t, a, good, messages.CodeUnavailable)
	wantCode(t, a, "a-wrong-api-key", messages.CodeUnauthorized)

	down.Store("/keys")
	makeDue()
	wantCode(t, a, good, messages.CodeUnavailable)

	down.Store("nothing")
	// go-oidc may hand out the failed fetch once more.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if _, err := a.Authenticate(t.Context(), good); err == nil {
			break
		}
	}
	wantCaller(t, a, good, ann)
	wantCode(t, a, sign(forged, nil), messages.CodeUnauthorized)
	for _, spoiled := range []claims{{"aud": "other"}, {"iss": "https://other.example"}, {"exp": 1}, {"exp": nil}, {"sub": ""}} {
		wantCode(t, a, sign(key, spoiled), messages.CodeUnauthorized)
	}

	down.Store("/")
	makeDue()
	wantCaller(t, a, good, ann)
}

func TestLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(2)
		allow := func(key string, want time.Duration) {
			t.Helper()
			if ok, after := l.Allow(key); ok != (want == 0) || after.Round(time.Millisecond) != want {
				t.Errorf("Allow(%q) = %v, %v; want a wait of %v", key, ok, after, want)
			}
		}
		allow("a", 0)
		allow("a", 0)
		allow("a", 30*time.Second)
		allow("b", 0)
		time.Sleep(20 * time.Second)
		allow("a", 10*time.Second)
		time.Sleep(11 * time.Second)
		allow("a", 0)

		for i := range maxLimited + 10 {
			l.Allow(strconv.Itoa(i))
		}
		if l.buckets.Len() != maxLimited {
			t.Errorf("tracks %d keys", l.buckets.Len())
		}
		l = NewLimiter(0)
		allow("a", 0)
	})
}

func TestCookies(t *testing.T) {
	value := NewCookies("key").Issue().Reveal()
	if !NewCookies("key").Issued(value) {
		t.Error("an issued cookie was refused")
	}
	for _, planted := range []string{"", ".", "chosen", "x" + value, value + "x", NewCookies("other").Issue().Reveal()} {
		if NewCookies("key").Issued(planted) {
			t.Errorf("%q was adopted", planted)
		}
	}
}
