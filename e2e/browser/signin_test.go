//go:build browser

package browser

import (
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestDemoOpensReadyAsEitherCaller(t *testing.T) {
	t.Parallel()
	const question = "What does my latest report say?"
	p := open(t, harness.Attach(harness.Start(t, harness.Command(t, "demo", "--port", "0"))).URL)
	p.sees(".welcome", "You are Alice")
	p.look("welcome")
	p.click("button", question)
	p.sees(".message", "Quarterly sales")
	p.rests()

	p.click("radio", "Bob")
	p.click("button", question)
	p.shows(question, "Warehouse stock: Stock covers 19 days, and pallets of paper are running low.")
	p.rests()
	p.do("", "reload")
	p.sees(".message", "Warehouse stock")

	p.click("radio", "Alice")
	p.shows(question, "Quarterly sales: Sales rose 12% to 4.2 million, led by the northern region.")
	p.say("Add a note: check these figures")
	p.sees(".message", "I added your note")
	p.say("Share my latest report with finance")
	p.sees("#backstage .turn", "needs approval")
	p.look("demo")
	p.click("button", "Approve")
	p.sees(".message", "now shared with finance")
	p.rests()

	p.click("button", "Switch between light and dark")
	p.do("", "reload")
	p.sees(".message", "now shared with finance")
	harness.Equal(t, "colours", p.do("", "evaluate", "getComputedStyle(document.body).colorScheme").Str, "dark")
}

func TestServeAsksForAKey(t *testing.T) {
	t.Parallel()
	login, model := fake.NewLogin(t), fake.NewModel(t, fake.Say("Hello, Alice."))
	p := open(t, harness.Serve(t, model.Config(), login.Config()).URL)
	for _, wrong := range []string{"not-a-key", "ключ"} {
		p.do("", "reload")
		p.enter("#key", wrong)
		p.sees("#sign-in-problem", "does not know this key")
	}
	p.look("sign-in")

	p.enter("#key", " "+harness.AppKey+" ")
	p.click("radio", "A caller")
	p.say("Hello.")
	p.do("#login-body", "fill", `{"phoneNumber":"+56000000009"}`)
	p.look("login")
	p.click("button", "Log in")
	p.sees("#transcript .problem", "unauthorized")
	p.click("button", "Send") // the message is still there
	p.do("#login-body", "fill", `{"phoneNumber":"`+fake.Alice.Phone+`"}`)
	p.click("button", "Log in")
	p.shows("Hello.", "Hello, Alice.")
	harness.Contains(t, "prompt", model.Last().System(), "Alice")

	p.click("link", "Watch")
	p.sees("#watch", "needs an operator’s key")
	p.click("button", "Sign out")
	p.sees("#key")
	harness.Equal(t, "items in storage", p.do("", "evaluate", "sessionStorage.length + localStorage.length").Int(), 0)
}

func TestPublicLoginNeedsNoKey(t *testing.T) {
	t.Parallel()
	login, model := fake.NewLogin(t), fake.NewModel(t, fake.Say("Hello, Bob."))
	p := open(t, harness.Serve(t, model.Config(), login.Config(), "auth: {login: {public: true}}").URL)
	p.click("button", "Go on as a caller, without a key")
	p.say("Hello.")
	p.do("#login-body", "fill", `{"phoneNumber":"`+fake.Bob.Phone+`"}`)
	p.click("button", "Log in")
	p.shows("Hello.", "Hello, Bob.")
	p.rests()
	p.do("", "reload")
	p.shows("Hello.", "Hello, Bob.")
}
