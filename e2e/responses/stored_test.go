package responses

import (
	"regexp"
	"strings"
	"testing"

	"github.com/openai/openai-go/v4"
	oai "github.com/openai/openai-go/v4/responses"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	. "github.com/vocerod/vocerod/e2e/harness"
)

func (d desk) get(id string) (*oai.Response, error) {
	return d.client().Responses.Get(d.t.Context(), id, oai.ResponseGetParams{})
}

func (d desk) isGone(r *oai.Response) {
	d.t.Helper()
	_, err := d.get(r.ID)
	d.isError(err, 404, "not_found", "")
	_, err = d.client().Responses.InputItems.List(d.t.Context(), r.ID, oai.InputItemListParams{})
	d.isError(err, 404, "not_found", "")
	d.isError(d.client().Responses.Delete(d.t.Context(), r.ID), 404, "not_found", "")
	d.refuses(404, "previous_response_not_found", "previous_response_id", asking, after(r))
}

// idOf reads the response's id from a stream that has begun.
func idOf(p *Pending) *oai.Response {
	return &oai.Response{ID: regexp.MustCompile(`resp_\w+`).FindString(p.SoFar())}
}

func TestChainsBranchAndSurviveAKill(t *testing.T) {
	d := newDesk(t)
	d.model.Otherwise(fake.Echo).Script(fake.Call("get_report", "{}"), fake.Say("Up."))
	root := d.create(input(`{"role":"system","content":"Use euros."}`, `{"role":"user","content":"Sales?"}`), unattended, `"instructions":"Be brief."`)
	left := d.create(after(root), `"input":"Left"`)
	right, _ := d.stream(after(root), `"input":"Right"`)
	d.Kill()
	d.Restart()

	past := []string{"user: Sales?", "call: get_report {}", "tool: +4%", "assistant: Up."}
	for word, branch := range map[string]*oai.Response{"Left": left, "Right": right} {
		d.create(after(branch), `"input":"On"`)
		d.modelSaw(append(past, "user: "+word, "assistant: "+word, "user: On")...)
		stored, err := d.get(branch.ID)
		Equal(t, "error", err, nil)
		Equal(t, "stored", stored.RawJSON(), branch.RawJSON())
	}
	Contains(t, "prompt", d.model.Last().System(), "Use euros.")
	Lacks(t, "prompt", d.model.Last().System(), "Be brief.")
}

func TestOnlyItsOwnerReachesAResponse(t *testing.T) {
	d := newDesk(t)
	d.model.Otherwise(fake.Echo)
	first := d.create(`"input":"One"`)
	second := d.create(after(first), `"input":"Two"`)
	third := d.create(after(second), `"input":"Three"`)
	d.as(AdminKey).isGone(second)
	d.isGone(d.create(asking, `"store":false`))

	Equal(t, "error", d.client().Responses.Delete(t.Context(), second.ID), nil)
	d.isGone(second)
	d.create(after(third), `"input":"Four"`)
	d.modelSaw("user: One", "assistant: One", "user: Three", "assistant: Three", "user: Four")
}

func TestInputItemsComeInPages(t *testing.T) {
	d := newDesk(t)
	d.model.Otherwise(fake.Echo)
	r := d.create(input(`{"role":"user","content":"1"}`, `{"role":"assistant","content":"2"}`, `{"role":"user","content":[{"type":"input_text","text":"3"}]}`))
	for order, want := range map[oai.InputItemListParamsOrder]string{"": "321", "asc": "123"} {
		got := ""
		pages := d.client().Responses.InputItems.ListAutoPaging(t.Context(), r.ID, oai.InputItemListParams{Limit: openai.Int(2), Order: order})
		for pages.Next() {
			got += gjson.Get(pages.Current().RawJSON(), "content.0.text").Str
		}
		Equal(t, "items", []any{got, pages.Err()}, []any{want, nil})
	}
}

func TestALongChainIsTrimmedButInputIsNot(t *testing.T) {
	d := newDesk(t, "limits: {max_history_tokens: 20}")
	d.model.Otherwise(func(fake.ModelRequest) fake.Reply { return fake.Say("OK") })
	long := `{"role":"user","content":"` + strings.Repeat("x", 200) + `"}`
	first := d.create(input(long, long, long))
	Equal(t, "messages", len(d.model.Last().Lines()), 3)
	d.create(after(first), asking)
	d.modelSaw("user: Sales?")
	d.create(after(first), asking, `"truncation":"disabled"`)
	Equal(t, "messages", len(d.model.Last().Lines()), 5)
}

func TestResponsesExpire(t *testing.T) {
	d := newDesk(t, "limits: {retention_s: 0.1}")
	d.model.Otherwise(fake.Echo)
	r := d.create(asking)
	await.Until(t, "the response to expire", func() bool {
		return d.Do("GET /v1/responses/"+r.ID, "", Bearer(AppKey)).Status == 404
	})
}

func TestACallIsOnDiskBeforeItIsSent(t *testing.T) {
	d := newDesk(t)
	gate := fake.NewGate(t)
	d.reconfigure(fake.NewTools(t, fake.Tool{Name: "book", Gate: gate}).Config("hotel"))
	d.model.Script(fake.Call("book", `{"room":7}`), fake.Say("It may be booked."))
	pending := d.begin(asking, unattended, `"stream":true`)
	gate.Reached()
	pending.AwaitText("response.mcp_call.in_progress")
	d.Kill()
	d.Restart()
	d.create(after(idOf(pending)), `"input":"Well?"`)
	Contains(t, "what the model was told", d.told(), `book {"room":7}`, "outcome is unknown")
}

func TestAFinishListToolOutlivesAHangUp(t *testing.T) {
	d := newDesk(t)
	gate := fake.NewGate(t)
	d.reconfigure(fake.NewTools(t, fake.Tool{Name: "book", Gate: gate, Result: "room 7"}).Config("hotel", "tools: {finish_list: [book]}"))
	d.model.Script(fake.Call("book", "{}"), fake.Say("Booked."))
	pending := d.begin(asking, unattended, `"stream":true`)
	gate.Reached()
	pending.AwaitText("response.mcp_call.in_progress")
	pending.HangUp()
	await.Until(t, "the response to be cancelled", func() bool {
		r, err := d.get(idOf(pending).ID)
		return err == nil && r.Status == "cancelled"
	})
	gate.Open()
	d.Restart() // which waits for the call
	d.create(after(idOf(pending)), `"input":"Well?"`)
	d.modelSaw("user: Sales?", "call: book {}", "tool: room 7", "user: Well?")
}
