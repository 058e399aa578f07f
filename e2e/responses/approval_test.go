package responses

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	oai "github.com/openai/openai-go/v4/responses"

	"github.com/vocerod/vocerod/e2e/fake"
	. "github.com/vocerod/vocerod/e2e/harness"
)

const payment = `{"sum":5}`

// askToPay returns a response that ends with a request for approval.
func (d desk) askToPay(fields ...string) *oai.Response {
	d.t.Helper()
	d.model.Script(fake.Call("pay", payment))
	r := d.create(append(fields, asking)...)
	d.has(r, listed, "mcp_approval_request reports pay "+payment)
	return r
}

func answer(item oai.ResponseOutputItemUnion, approve bool) string {
	return fmt.Sprintf(`{"type":"mcp_approval_response","approval_request_id":%q,"approve":%t,"reason":"too dear"}`, item.ID, approve)
}

func (d desk) isVoid(fields ...string) {
	d.t.Helper()
	d.refuses(409, "approval_void", "input", append(fields, attended)...)
}

func TestAnApprovalSurvivesAKillAndRunsOnce(t *testing.T) {
	d := newDesk(t)
	r := d.askToPay(attended, `"tool_choice":"required"`)
	yes := input(answer(r.Output[1], true))
	d.Kill()
	d.Restart()
	d.refuses(400, "invalid_value", "tools", after(r), yes)
	d.as(AdminKey).refuses(404, "previous_response_not_found", "previous_response_id", after(r), yes, attended)
	d.ran()

	d.model.Script(fake.Say("Paid."))
	paid, _ := d.stream(after(r), yes, attended, `"tool_choice":"required"`)
	d.has(paid, listed, "mcp_call reports pay "+payment+" paid", "message Paid.")
	Equal(t, "approval_request_id", paid.Output[1].ApprovalRequestID, r.Output[1].ID)
	Equal(t, "tool_choice", d.model.Last().Get("tool_choice").Raw, "")

	d.Kill()
	d.Restart()
	d.isVoid(after(r), yes)
	d.isVoid(after(paid), yes)
	d.model.Script(fake.Say("Yes."))
	d.create(after(paid), `"input":"Sure?"`)
	d.modelSaw("user: Sales?", "call: pay "+payment, "tool: paid", "assistant: Paid.", "user: Sure?")
	d.ran("pay " + payment)
}

func TestOfConcurrentApprovalsOneRuns(t *testing.T) {
	d := newDesk(t)
	r := d.askToPay(attended)
	d.model.Otherwise(fake.Echo)
	var pending []*Pending
	for range 8 {
		pending = append(pending, d.begin(after(r), input(answer(r.Output[1], true)), attended))
	}
	var statuses []int
	for _, p := range pending {
		statuses = append(statuses, p.Wait().Status)
	}
	slices.Sort(statuses)
	Equal(t, "statuses", statuses, append([]int{200}, slices.Repeat([]int{409}, 7)...))
	d.ran("pay " + payment)
}

func TestDecliningOrMovingOnVoidsAnApproval(t *testing.T) {
	d := newDesk(t)
	d.model.Script(fake.Call("pay", `{"sum":1}`).And("pay", `{"sum":2}`).And("pay", `{"sum":3}`), fake.Say("One paid."))
	r, _ := d.stream(asking, attended)
	d.has(d.create(after(r), attended, input(answer(r.Output[1], false), answer(r.Output[2], true))),
		listed, `mcp_call reports pay {"sum":2} paid`, "message One paid.")
	Contains(t, "what the model was told", d.told(), "declined it: too dear\ntool: paid\n", "moved on")
	for _, item := range r.Output[1:] {
		d.isVoid(after(r), input(answer(item, true)))
	}
	d.ran(`pay {"sum":2}`)
}

func TestApprovalsNeedNoStoredResponse(t *testing.T) {
	d := newDesk(t)
	const unstored = `"store":false`
	r := d.askToPay(attended, unstored)
	history := replay(r) + "," + answer(r.Output[1], true)
	d.isVoid(input(strings.Replace(history, `:5}`, `:500}`, 1)))
	d.isVoid(input(strings.ReplaceAll(history, r.Output[1].ID, "mcpr_forged")))
	d.as(AdminKey).isVoid(input(history))

	d.model.Script(fake.Say("Paid."), fake.Say("Yes."))
	paid := d.create(input(history), attended, unstored)
	d.isVoid(input(history))
	d.create(input(history, outputOf(paid), `{"role":"user","content":"Sure?"}`), attended, unstored)
	d.modelSaw("user: Sales?", "call: pay "+payment, "tool: paid", "assistant: Paid.", "user: Sure?")
	d.ran("pay " + payment)
}

func TestEveryReferenceMustWaiveApproval(t *testing.T) {
	d := newDesk(t)
	d.reconfigure(fake.NewTools(t, fake.Tool{Name: "add"}).Config("math", "tools: {approval_list: [add]}"))
	const never = `vocero "require_approval":"never"`
	for _, tc := range []struct{ tools, tool, want string }{
		{refs(never), "pay", "mcp_call"},
		{refs(never), "add", "mcp_approval_request"},
		{refs(never, "vocero/math"), "pay", "mcp_approval_request"},
		{refs(`vocero "require_approval":"Never"`), "pay", "mcp_approval_request"},
		{refs(`vocero "require_approval":{"never":{"tool_names":["pay"]}}`), "pay", "mcp_call"},
		{refs(`vocero "require_approval":{"never":{"read_only":true}}`), "get_report", "mcp_call"},
		{refs(`vocero "require_approval":{"never":{"read_only":true}}`), "pay", "mcp_approval_request"},
		{refs(`vocero "require_approval":{"never":{}}`), "pay", "mcp_approval_request"},
		{refs(`vocero "require_approval":{"never":{"tool_names":["pay"]},"always":{"tool_names":["reports-pay"]}}`), "pay", "mcp_approval_request"},
	} {
		d.model.Otherwise(fake.Echo).Script(fake.Call(tc.tool, "{}"))
		Equal(t, tc.tool+" with "+tc.tools, d.create(asking, tc.tools).Output[2].Type, tc.want)
	}
	d.ran("pay {}", "pay {}", "get_report {}")
}

func TestAnApprovalIsCheckedAgainstTodaysPolicy(t *testing.T) {
	d := newDesk(t)
	r := d.askToPay(attended)
	d.reconfigure("mcp_servers: {reports: {tools: {deny_list: [pay]}}}")
	d.model.Script(fake.Say("I cannot."))
	d.has(d.create(after(r), input(answer(r.Output[1], true)), attended),
		`mcp_list_tools reports ["get_report"]`, "mcp_call reports pay "+payment+" failed mcp_protocol_error", "message I cannot.")
	d.ran()
}

func TestAnApprovalOutlivesAFailedListing(t *testing.T) {
	d := newDesk(t)
	r := d.askToPay(attended)
	yes := input(answer(r.Output[1], true))
	d.tools.Refuse(401, "stale")
	d.refuses(401, "unauthorized", "", after(r), yes, refs(`vocero/reports "authorization":"stale"`))
	d.model.Script(fake.Say("Paid."))
	d.create(after(r), yes, attended)
	d.ran("pay " + payment)
}
