//go:build browser

package browser

import (
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestTextTurnWithTools(t *testing.T) {
	t.Parallel()
	toolGate, textGate := fake.NewGate(t), fake.NewGate(t)
	tools := fake.NewTools(t, fake.Tool{Name: "get_report", Gate: toolGate})
	model := fake.NewModel(t, fake.Call("get_report", `{}`), fake.Say("Sales ", "are up.").Held(textGate), fake.Say("Goodbye."))
	p := signIn(t, harness.Serve(t, model.Config(), tools.Config("reports")), harness.AdminKey)

	p.say("How are sales?")
	p.sees(".tool", "get_report", "running")
	p.sees("#backstage .step", "get_report", "running")
	toolGate.Open()
	p.shows("How are sales?", "Sales are up.") // while the model's stream is still open
	p.misses(".tool", "running")
	textGate.Open()
	p.sees("#backstage .turn", "Turn 1", "answered")
	p.rests()

	p.do("", "reload")
	p.shows("How are sales?", "Sales are up.")
	p.say("Thanks.")
	p.shows("How are sales?", "Sales are up.", "Thanks.", "Goodbye.")
	p.sees("#backstage .turn", "Turn 2")

	p.click("button", "New conversation")
	p.sees(".welcome")
	p.shows()
}

func TestInterrupts(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	tools := fake.NewTools(t, fake.Tool{Name: "search", Gate: gate})
	model := fake.NewModel(t, fake.Call("search", `{}`), fake.Say("Once upon").Held(gate), fake.Say("Fine."))
	p := signIn(t, harness.Serve(t, model.Config(), tools.Config("web")), harness.AdminKey)

	p.say("Search.")
	gate.Reached()
	p.do("", "press", "Escape")
	gate.Cancelled()
	p.sees(".note", "Interrupted")
	p.sees(".tool", "search", "turn ended first")

	p.say("Tell a story.")
	p.sees(".message", "Once upon")
	p.say("No, don't.")
	gate.Cancelled()
	p.shows("Search.", "Tell a story.", "Once upon", "No, don't.", "Fine.")
	p.misses(".problem")
	p.sees("#backstage .turn", "Turn 3", "answered")
	p.look("interrupts")
}

func TestApprovals(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "pay"})
	model := fake.NewModel(t,
		fake.Call("pay", `{"amount":12345678901234567891}`), fake.Say("Paid."),
		fake.Call("pay", `{"amount":2}`), fake.Say("Not paid."),
		fake.Call("pay", `{"to":"moc\u202e.elpmaxe"}`), fake.Say("As you wish."))
	p := signIn(t, harness.Serve(t, model.Config(), tools.Config("bank", "tools: {approval_list: [pay]}")), harness.AppKey)

	p.say("Pay a lot.")
	p.sees(".approval.waiting", "pay", "12345678901234567891")
	p.do("", "reload")
	p.sees(".approval.waiting", "pay", "12345678901234567891")
	harness.Equal(t, "calls", tools.Ran(), nil)
	p.click("button", "Approve")
	p.sees(".message", "Paid.")

	p.say("Pay 2.")
	p.click("button", "Decline")
	p.sees(".message", "Not paid.")

	p.say("Pay them.")
	p.sees(".approval.waiting", `moc\u{202e}.elpmaxe`)
	p.say("Forget it.")
	p.sees(".approval", "Not run")
	p.sees(".message", "As you wish.")
	harness.Equal(t, "calls", tools.Ran(), []string{`pay {"amount":12345678901234567891}`})
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)><b>bold</b>`
	tools := fake.NewTools(t, fake.Tool{Name: "pay"})
	model := fake.NewModel(t, fake.Say(markup).And("pay", `{"`+markup+`":"`+markup+`"}`), fake.Call(markup, `{}`), fake.Say("Done."))
	p := signIn(t, harness.Serve(t, model.Config(), tools.Config("bank", "tools: {approval_list: [pay]}")), harness.AdminKey)

	p.say(markup)
	p.sees(".approval dd", markup)
	p.click("button", "Approve")
	p.shows(markup, markup, "Done.")
	p.sees("#backstage .step", "not run", "unknown")
	harness.Equal(t, "elements made of text", p.do("main b, main [onerror]", "count").Int(), 0)
	refusal := p.do("", "evaluate", `(() => { try { document.body.innerHTML = "" } catch (error) { return error.message } })()`)
	harness.Contains(t, "what the browser says to markup", refusal.Str, "TrustedHTML")
	for _, fault := range p.do("", "takeFaults").Array() {
		harness.Contains(t, "fault", fault.Str, "TrustedHTML")
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	model := fake.NewModel(t, fake.Fail(400, "no"), fake.Say("Hello again."))
	v := harness.Serve(t, model.Config())
	p := signIn(t, v, harness.AdminKey)

	p.say("Hello.")
	p.sees("#transcript .problem", "model_error")
	p.click("button", "Start a call")
	p.sees("#transcript .problem", "speech.url")
	p.sees("#backstage .turn", "model error")
	p.look("failures")

	v.Do("DELETE /api/operator/conversations/"+v.Actors().Get("actors.0.id").Str, "", harness.Bearer(harness.AdminKey)).Is(204)
	p.say("Still there?")
	p.sees(".note", "That conversation has ended")
	p.say("Hello?")
	p.sees(".message", "Hello again.")

	v.Stop()
	p.say("And now?")
	p.sees("#transcript .problem", "does not answer")
	p.click("link", "Watch")
	p.sees("#verdict", "Not live")
	p.look("unreachable")
}
