package reasoning

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestEveryWrongProofLooksAlike(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	alice, again, bob := d.alice(), d.alice(), d.bob()
	id := "X-Vocero-Conversation: " + alice.ID
	want := d.Do(current, "").Fails(401, "unauthorized").Body

	for why, headers := range map[string][]string{
		"no id":                 {alice.Proof()},
		"an unknown id":         {"X-Vocero-Conversation: nothing", alice.Proof()},
		"no proof":              {id},
		"an unknown token":      {id, harness.Bearer("nothing")},
		"Bob's token":           {id, bob.Proof()},
		"her other token":       {id, again.Proof()},
		"the key that vouched":  {id, harness.Bearer(harness.AppKey)},
		"her token at the desk": {id, harness.Bearer(fake.Alice.Token)},
		"Bob's cookie":          {id, "Cookie: " + bob.Cookie},
		"an empty cookie":       {id, "Cookie: vocero_session="},
	} {
		// The body is broken and the turn is missing: proof is checked first.
		for _, route := range []string{reason, stop, current, forget} {
			r := d.Do(route, "{", headers...)
			harness.Equal(t, route+" with "+why, fmt.Sprint(r.Status, r.Body), fmt.Sprint(401, want))
		}
	}
	d.Do(create, "", alice.Proof()).Fails(401, "unauthorized")
	alice.Say("still here").Answers("still here")
}

func TestOneCookieOwnsAllItsTabs(t *testing.T) {
	t.Parallel()
	d := echoDesk(t, "auth: {login: {public: true}}")
	first := d.Open(aliceLogin)
	second := d.Open(aliceLogin, "Cookie: "+first.Cookie)
	first.Cookie = second.Cookie // a browser keeps the latest
	first.Say("one").Answers("one")
	second.Say("two").Answers("two")
	first.HasHistory("user: one", "assistant: one")
}

func TestCookiesAreIssuedByTheServer(t *testing.T) {
	t.Parallel()
	d := echoDesk(t, "auth: {login: {public: true}}")
	cookie, err := http.ParseSetCookie(d.Do(create, aliceLogin).Is(200).Header.Get("Set-Cookie"))
	harness.Equal(t, "error", err, nil)
	harness.Equal(t, "name, HttpOnly, SameSite and Secure",
		[]any{cookie.Name, cookie.HttpOnly, cookie.SameSite, cookie.Secure},
		[]any{"vocero_session", true, http.SameSiteLaxMode, false})

	for _, chosen := range []string{"chosen-by-the-client", strings.Repeat("A", len(cookie.Value))} {
		c := d.Open(aliceLogin, "Cookie: vocero_session="+chosen)
		harness.Lacks(t, "the cookie", c.Cookie, chosen)
		c.Do(current, "", "Cookie: vocero_session="+chosen).Fails(401, "unauthorized")
	}
	harness.Contains(t, "a cookie for a public name", d.Do(create, aliceLogin, "Host: voice.example.com").Header.Get("Set-Cookie"), "Secure")
}

func TestForeignOriginsCannotWrite(t *testing.T) {
	t.Parallel()
	d := echoDesk(t, `auth: {allowed_origins: ["https://app.example.com"]}`)
	c := d.alice()
	for _, origin := range []string{"https://other.example.com", "http://app.example.com", "https://app.example.com.example.net", "null"} {
		d.Do(create, aliceLogin, harness.Bearer(harness.AppKey), "Origin: "+origin).Fails(403, "forbidden")
		for _, route := range []string{reason, stop, forget} {
			c.Do(route, `{"transcript":"hello"}`, harness.Turn(1), "Origin: "+origin).Fails(403, "forbidden")
		}
	}
	c.Say("allowed", "Origin: https://app.example.com").Answers("allowed")
	c.Say("same", "Origin: "+d.URL).Answers("same")
	c.Say("none").Answers("none")
}

func TestAForeignNameForLoopbackIsNotTheSameOrigin(t *testing.T) {
	t.Parallel()
	d := echoDesk(t, `auth: {allowed_origins: ["http://intranet.example.com"]}`)
	for origin, status := range map[string]int{
		"http://rebound.example.com:8080": 403,
		"http://notlocalhost":             403,
		"http://localhost:8080":           200,
		"http://app.localhost":            200,
		"http://[::1]:8080":               200,
		"https://voice.example.com":       200, // behind a proxy on this machine
		"http://intranet.example.com":     200,
	} {
		_, host, _ := strings.Cut(origin, "//")
		harness.Equal(t, "the status for "+origin, d.Do(create, aliceLogin, harness.Bearer(harness.AppKey), "Origin: "+origin, "Host: "+host).Status, status)
	}
}

// untilLimited repeats a request until it is refused, and returns how many were let in.
func untilLimited(t *testing.T, request func() *harness.Response) int {
	t.Helper()
	for n := range 20 {
		if r := request(); r.Status != 200 {
			harness.Equal(t, "has Retry-After", r.Fails(429, "rate_limited").Header.Get("Retry-After") != "", true)
			return n
		}
	}
	t.Fatal("no request was refused")
	return 0
}

func TestRateLimitIsPerUser(t *testing.T) {
	t.Parallel()
	d := echoDesk(t, "limits: {requests_per_minute: 3}")
	alice, aliceAgain, bob, app := d.alice(), d.alice(), d.bob(), d.Converse(harness.AppKey)
	n := untilLimited(t, func() *harness.Response { return alice.Say("hello") })
	harness.Equal(t, "model requests", len(d.model.Requests()), n)

	aliceAgain.Say("hello").Fails(429, "rate_limited")
	bob.Say("hello").Answers("hello")
	for range 6 {
		app.Say("hello").Answers("hello")
	}
}

func TestPublicLoginsAreLimitedPerAddress(t *testing.T) {
	t.Parallel()
	d := echoDesk(t, "limits: {requests_per_minute: 3}", "auth: {login: {public: true}}")
	n := untilLimited(t, func() *harness.Response { return d.Do(create, aliceLogin) })
	harness.Equal(t, "logins", len(d.login.Requests()), n)
	d.Do(create, aliceLogin, "X-Forwarded-For: 192.0.2.1").Fails(429, "rate_limited")
}

func TestBehindAProxyTheAddressIsTheOneItSaw(t *testing.T) {
	t.Parallel()
	d := echoDesk(t, "limits: {requests_per_minute: 3}", "auth: {proxies: 1, login: {public: true}}")
	untilLimited(t, func() *harness.Response { return d.Do(create, aliceLogin, "X-Forwarded-For: 192.0.2.1") })
	d.Do(create, aliceLogin, "X-Forwarded-For: 192.0.2.2, 192.0.2.1").Fails(429, "rate_limited")
	harness.Equal(t, "another address's status", d.Do(create, aliceLogin, "X-Forwarded-For: 192.0.2.2").Status, 200)
}

func TestAnAllowedOriginPassesABrowsersChecks(t *testing.T) {
	t.Parallel()
	const app = "https://app.example.com"
	d := echoDesk(t, `auth: {allowed_origins: ["`+app+`"]}`)
	preflight := func(origin string) http.Header {
		return d.Do("OPTIONS /api/reasoning", "", "Origin: "+origin, "Access-Control-Request-Method: POST",
			"Access-Control-Request-Headers: authorization,content-type,x-vocero-conversation,x-vocero-turn").Header
	}
	allowed := preflight(app)
	harness.Equal(t, "the allowed origin", allowed.Get("Access-Control-Allow-Origin"), app)
	harness.Contains(t, "the allowed headers", strings.ToLower(allowed.Get("Access-Control-Allow-Headers")), "x-vocero-turn", "authorization")
	harness.Equal(t, "another origin", preflight("https://other.example.com").Get("Access-Control-Allow-Origin"), "")
	harness.Equal(t, "on the answer", d.alice().Say("hello", "Origin: "+app).Header.Get("Access-Control-Allow-Origin"), app)
}

func TestARedirectCarriesNoSecretAway(t *testing.T) {
	t.Parallel()
	elsewhere := fake.NewTools(t)
	moved := fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	echoDesk(t, fmt.Sprintf("auth: {login: {url: %q}}", moved)).Do(create, aliceLogin, harness.Bearer(harness.AppKey)).Is(502)
	echoDesk(t, fmt.Sprintf("models: {default: {base_url: %q}}", moved)).alice().Say("hello").Is(502)
	echoDesk(t, fmt.Sprintf("mcp_servers: {reports: {endpoint: %q, credential: caller}}", moved)).alice().Say("hello")
	harness.Lacks(t, "the other server's requests", fmt.Sprint(elsewhere.Headers()), fake.LoginKey, fake.ModelKey, fake.Alice.Token)
}
