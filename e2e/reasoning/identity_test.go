package reasoning

import (
	"fmt"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	create  = "POST /api/conversations"
	reason  = "POST /api/reasoning"
	current = "GET /api/conversations/current"
	forget  = "DELETE /api/conversations/current"
	stop    = "POST /api/conversations/current/interrupt"

	aliceLogin = `{"phoneNumber":"+56000000001"}`
)

func TestNoIdentityMeansNoAccess(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	for _, body := range []string{"", "{}", aliceLogin} {
		d.Do(create, body).Fails(401, "unauthorized")
		d.Do(create, body, harness.Bearer("not-a-key")).Fails(401, "unauthorized")
	}
	harness.Equal(t, "logins", len(d.login.Requests()), 0)
}

func TestRoles(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	for key, want := range map[string][3]int{ // converse, vouch, read status
		harness.UserKey:      {200, 403, 403},
		harness.AppKey:       {200, 200, 403},
		harness.ViewerKey:    {403, 403, 200},
		harness.DeveloperKey: {200, 403, 200},
		harness.AdminKey:     {200, 200, 200},
	} {
		harness.Equal(t, key, [3]int{
			d.Do(create, "{}", harness.Bearer(key)).Status,
			d.Do(create, aliceLogin, harness.Bearer(key)).Status,
			d.Do("GET /api/operator/actors", "", harness.Bearer(key)).Status,
		}, want)
	}
	harness.Equal(t, "logins", len(d.login.Requests()), 2)
}

func TestLoginPostsTheBodyOnceAndSaysWhoVouched(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	c := d.Open(aliceLogin, harness.Bearer(harness.AppKey), "X-Vocero-Vouched-By: admin")
	c.Say("one").Answers("one")
	c.Say("two").Answers("two")

	logins := d.login.Requests()
	harness.Equal(t, "logins", len(logins), 1)
	harness.Equal(t, "body", logins[0].Body, aliceLogin)
	harness.Equal(t, "voucher", logins[0].Header.Values("X-Vocero-Vouched-By"), []string{"app"})
	harness.Lacks(t, "the login's headers", fmt.Sprint(logins[0].Header), harness.AppKey)
	harness.Contains(t, "the prompt", d.model.Last().System(), "You answer questions about reports.", "Alice")
}

func TestLoginRefusals(t *testing.T) {
	t.Parallel()
	login := fake.NewLogin(t,
		fake.User{Phone: "banned", Refusal: 403},
		fake.User{Phone: "broken", Refusal: 500},
		fake.User{Phone: "nameless", Token: "token-of-nobody"})
	v := harness.Serve(t, fake.NewModel(t).Config(), login.Config())
	try := func(phone string) *harness.Response {
		r := v.Do(create, fmt.Sprintf(`{"phoneNumber":%q}`, phone), harness.Bearer(harness.AppKey))
		harness.Equal(t, "cookie", r.Header.Get("Set-Cookie"), "")
		return r
	}
	try("stranger").Fails(401, "unauthorized")
	try("banned").Fails(403, "forbidden")
	try("broken").Fails(502, "login_error", "500")
	harness.Lacks(t, "the error", try("nameless").Fails(502, "login_error").Body, "token-of-nobody")
	harness.Equal(t, "logins", len(login.Requests()), 4)
}

func TestPublicLoginNeedsNoKeyAndGetsNoToken(t *testing.T) {
	t.Parallel()
	d := echoDesk(t, "auth: {login: {public: true}}")
	c := d.Open(aliceLogin, "X-Vocero-Vouched-By: app")
	harness.Equal(t, "token", c.Token, "")
	harness.Equal(t, "voucher", d.login.Requests()[0].Header.Get("X-Vocero-Vouched-By"), "")
	c.Say("hello").Answers("hello")
	d.Do(create, "{}").Fails(401, "unauthorized")
}

func TestAnEmptyBodyIsTheKeysOwnPrincipal(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	for _, body := range []string{"", "{}", " { }\n"} {
		d.Open(body, harness.Bearer(harness.DeveloperKey)).Say("hello").Answers("hello")
		harness.Contains(t, "the prompt", d.model.Last().System(), "Developer")
	}
	harness.Equal(t, "logins", len(d.login.Requests()), 0)
}

func TestTheCallerIsFixedAtCreation(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "get_report"}))
	d.model.Script(fake.Call("get_report", "{}"), fake.Say("Here."))
	body := `{"transcript":"My report?","phoneNumber":"+56000000002","recordId":"record-of-bob"}`
	d.alice().Do(reason, body, harness.Turn(1)).Answers("Here.")

	harness.Equal(t, "bearer", d.tools.Calls()[0].Bearer, fake.Alice.Token)
	harness.Lacks(t, "the model's request", d.model.Last().Raw, "+5600000000", "record-of-bob", "Bob")
}

func TestJWT(t *testing.T) {
	t.Parallel()
	issuer, impostor := fake.NewIssuer(t), fake.NewIssuer(t)
	d := echoDesk(t, issuer.Config())

	jwt := issuer.Token("carol", map[string]any{"name": "Carol", "roles": []string{"admin"}})
	c := d.Converse(jwt)
	c.Say("hello").Answers("hello")
	harness.Equal(t, "has a token", c.Token != "", true)
	harness.Contains(t, "the prompt", d.model.Last().System(), "Carol")
	d.Do(create, aliceLogin, harness.Bearer(jwt)).Fails(403, "forbidden")
	d.Do("GET /api/operator/actors", "", harness.Bearer(jwt)).Fails(403, "forbidden")

	for why, bad := range map[string]string{
		"expired":          issuer.Token("carol", map[string]any{"exp": 1}),
		"another audience": issuer.Token("carol", map[string]any{"aud": "elsewhere"}),
		"another issuer":   impostor.Token("carol", nil),
		"another key":      impostor.Token("carol", map[string]any{"iss": issuer.URL}),
		"no subject":       issuer.Token("", nil),
	} {
		harness.Equal(t, why, d.Do(create, "", harness.Bearer(bad)).Status, 401)
	}
}

func TestWhoReachesWhichServer(t *testing.T) {
	t.Parallel()
	server := func(tool string) *fake.Tools { return fake.NewTools(t, fake.Tool{Name: tool}) }
	operators, public := server("operators"), server("public")
	d := newDesk(t, server("own"),
		operators.Config("operators", "headers: {Authorization: Bearer operators-secret}"),
		public.Config("public", "access: {roles: [user]}"),
		server("acme").Config("acme", "access: {roles: [admin], tenants: [acme]}"),
		server("globex").Config("globex", "access: {roles: [admin], tenants: [globex]}"))
	offered := func(c *harness.Conversation) []string {
		d.model.Script(fake.Say("Hello."))
		c.Say("Hello").Answers("Hello.")
		return d.model.Last().Tools()
	}
	harness.Equal(t, "a caller from login", offered(d.alice()), []string{"own", "public"})
	harness.Equal(t, "a user's key", offered(d.Converse(harness.UserKey)), []string{"public"})
	harness.Equal(t, "a service account", offered(d.Converse(harness.AppKey)), []string{"operators"})
	harness.Equal(t, "an admin", offered(d.Converse(harness.AdminKey)), []string{"acme", "operators"})

	d.model.Script(fake.Call("operators", "{}").And("public", "{}"), fake.Say("Done."))
	d.alice().Say("Try both").Answers("Done.")
	harness.Equal(t, "calls with the operator's credential", len(operators.Calls()), 0)
	harness.Equal(t, "calls to the public server", len(public.Calls()), 1)
	harness.Lacks(t, "other servers' requests", fmt.Sprint(public.Headers(), operators.Headers()), fake.Alice.Token, harness.AppKey)
}
