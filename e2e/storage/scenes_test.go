package storage

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// Receipts are what clients were given while a store was filled. Those of the
// fixtures are on disk, so a field keeps its name and meaning.
type receipts struct {
	Mixed, Waiting, Revoked, CutOff harness.Conversation
	Approval                        string // that Waiting needs

	Chain   []string // the bodies of responses, each following the one before
	Deleted string   // the id of a response that was between them
	Asking  string   // the body of a response that needs approval
}

var mixedHistory = []string{"user: ¿Ventas?", "assistant: Up 4%.", "user: And aloud?", "assistant: Still up."}

// fill leaves one of each thing in the store, and ends with kill -9.
func (d *desk) fill() (r receipts) {
	t := d.t
	mixed := d.Login(fake.Alice.Phone)
	d.model.Script(fake.Call("look", "{}"), fake.Say("Up 4%."))
	mixed.At(3).Say("¿Ventas?").Answers("Up 4%.")
	mixed.Interrupt(harness.Turn(3))
	call := mixed.Dial()
	call.Send(`{"type":"session.update","session":{"type":"realtime"}}`)
	up := d.speech.Session()
	up.Until("session.update")
	call.Say("And aloud?")
	up.Asked().Say("Still up.").Done()
	call.Until("response.done")
	call.Close(1000)
	await.Until(t, "the voice turn", func() bool { return len(mixed.History()) == len(mixedHistory) })

	waiting := d.Login(fake.Alice.Phone)
	d.model.Script(fake.Call("pay", payment))
	r.Approval = waiting.Say("Pay.").Is(http.StatusAccepted).JSON().Get("approval.id").Str

	revoked := d.Login(fake.Bob.Phone)
	d.tools.Refuse(http.StatusUnauthorized, fake.Bob.Token)
	revoked.Say("Hello").Is(http.StatusUnauthorized)
	d.tools.Refuse(0, fake.Bob.Token)

	d.model.Script(fake.Call("look", "{}"), fake.Say("Up."))
	first := d.respond(`"input":"One"`, unattended)
	r.Deleted = idOf(d.respond(`"input":"Two"`, after(idOf(first))))
	r.Chain = []string{first.Body, d.respond(`"input":"Three"`, after(r.Deleted)).Is(200).Body}
	d.Do("DELETE /v1/responses/"+r.Deleted, "", harness.Bearer(harness.AppKey)).Is(200)
	d.model.Script(fake.Call("pay", payment))
	r.Asking = d.respond(`"input":"Pay."`, attended).Is(200).Body

	cutOff := d.Login(fake.Alice.Phone)
	d.model.Script(fake.Call("book", `{"room":12}`))
	cutOff.Begin("Book it")
	d.stuck.Reached()
	d.Kill()

	r.Mixed, r.Waiting, r.Revoked, r.CutOff = *mixed, *waiting, *revoked, *cutOff
	return r
}

// goOn checks that all that fill left is there, and carries each thing further.
func (d *desk) goOn(r receipts) {
	t, ranBefore := d.t, len(d.tools.Ran())

	mixed := d.Resume(r.Mixed)
	mixed.HasHistory(mixedHistory...)
	harness.Equal(t, "position", mixed.State().Get("[lastTurn,generation]").Raw, "[3,1]")
	mixed.Do(current, "", "Authorization:", "Cookie: "+mixed.Cookie).Is(200)
	mixed.At(3).Say("Again").Fails(http.StatusConflict, "stale_turn")
	mixed.Say("More").Answers("More")
	d.modelSaw("user: ¿Ventas?", "call: look {}", "tool: +4%", "assistant: Up 4%.", "user: And aloud?", "assistant: Still up.", "user: More")
	harness.Contains(t, "the prompt", d.model.Last().System(), fake.Alice.Name)

	waiting, approve := d.Resume(r.Waiting), "POST /api/conversations/current/approvals/"+r.Approval
	waiting.Do(approve, `{"approve":true}`).Answers("paid")
	waiting.Do(approve, `{"approve":true}`).Fails(http.StatusConflict, "approval_void")
	harness.Equal(t, "the caller's token", d.tools.Calls()[ranBefore].Bearer, fake.Alice.Token)

	d.Resume(r.Revoked).Do(current, "").Fails(http.StatusUnauthorized, "unauthorized")
	// Which is also the answer for one that was lost.
	d.Do("GET /api/operator/conversations/"+r.Revoked.ID+"/transcript", "", harness.Bearer(harness.AdminKey)).Is(200)

	d.Resume(r.CutOff).At(2).Say("Well?").Answers("Well?")
	harness.Contains(t, "what the model saw", strings.Join(d.model.Last().Lines(), "\n"), "user: Book it", `book {"room":12}`, "unknown")

	var last string
	for _, body := range r.Chain {
		last = gjson.Get(body, "id").Str
		harness.Equal(t, "a stored response", d.response(last).Is(200).JSON().Value(), gjson.Parse(body).Value())
	}
	d.response(r.Deleted).Is(http.StatusNotFound)
	d.respond(`"input":"Four"`, after(last)).Is(200)
	d.modelSaw("user: One", "call: look {}", "tool: +4%", "assistant: Up.", "user: Three", "assistant: Three", "user: Four")

	yes := approving(gjson.Parse(r.Asking))
	d.respond(yes).Is(200)
	d.modelSaw("user: Pay.", "call: pay "+payment, "tool: paid")
	d.respond(yes).Fails(http.StatusConflict, "approval_void")

	harness.Equal(t, "the calls that ran", d.tools.Ran()[ranBefore:], []string{"pay " + payment, "pay " + payment})
}
