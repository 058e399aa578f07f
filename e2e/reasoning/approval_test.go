package reasoning

import (
	"net/http"
	"slices"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	payment  = `{"sum":5}`
	approve  = `{"approve":true}`
	approval = "mcp_servers: {reports: {tools: {approval_list: [pay]}}}"
)

func payDesk(t *testing.T) desk {
	t.Helper()
	t.Parallel()
	return newDesk(t, fake.NewTools(t, fake.Tool{Name: "pay", Result: "paid"}), approval)
}

// askToPay takes a turn that ends in a 202, and returns the route that answers it.
func (d desk) askToPay(t *testing.T, c *harness.Conversation) string {
	t.Helper()
	d.model.Script(fake.Call("pay", payment))
	asked := c.Say("Pay.").Is(http.StatusAccepted).JSON().Get("approval")
	harness.Equal(t, "approval", asked.Get("[name,arguments]").Raw, `["pay",`+payment+"]")
	return "POST /api/conversations/current/approvals/" + asked.Get("id").Str
}

func TestAnApprovalIsItsCallersAndSurvivesAKill(t *testing.T) {
	d := payDesk(t)
	c := d.alice()
	route := d.askToPay(t, c)
	d.Kill()
	d.Restart()
	d.bob().Do(route, approve).Fails(http.StatusConflict, "approval_void")
	c.Do(route, "{}").Fails(http.StatusBadRequest, "bad_request", "approve")
	d.ran(t)

	d.model.Script(fake.Say("Paid."))
	c.Do(route, `{"approve":true,"arguments":{"sum":500}}`).Answers("Paid.")
	d.modelSaw(t, "user: Pay.", "call: pay "+payment, "tool: paid")
	d.Kill()
	d.Restart()
	c.Do(route, approve).Fails(http.StatusConflict, "approval_void")
	d.ran(t, "pay "+payment)
}

func TestOfConcurrentApprovalsOneRuns(t *testing.T) {
	d := payDesk(t)
	c := d.alice()
	route := d.askToPay(t, c)
	d.model.Script(fake.Say("Paid."))
	var statuses []int
	for _, p := range []*harness.Pending{c.Go(route, approve), c.Go(route, approve), c.Go(route, approve)} {
		statuses = append(statuses, p.Wait().Status)
	}
	slices.Sort(statuses)
	harness.Equal(t, "statuses", statuses, []int{200, 409, 409})
	d.ran(t, "pay "+payment)
}

func TestDecliningANewTurnOrAnInterruptVoidsAnApproval(t *testing.T) {
	d := payDesk(t)
	d.model.Otherwise(fake.Echo)
	for _, void := range []func(c *harness.Conversation, route string){
		func(c *harness.Conversation, route string) {
			c.Do(route, `{"approve":false}`).Answers("Error: the call was not run: the caller declined it")
		},
		func(c *harness.Conversation, _ string) { c.Say("Forget it.").Answers("Forget it.") },
		func(c *harness.Conversation, _ string) { c.Interrupt() },
	} {
		c := d.alice()
		route := d.askToPay(t, c)
		void(c, route)
		c.Do(route, approve).Fails(http.StatusConflict, "approval_void")
	}
	d.ran(t)
}

func TestAnApprovalIsCheckedAgainstTodaysPolicy(t *testing.T) {
	d := payDesk(t)
	c := d.alice()
	route := d.askToPay(t, c)
	d.Stop()
	d.Reconfigure(d.model.Config(), d.login.Config(), d.tools.Config("reports", "credential: caller", "tools: {deny_list: [pay]}"))
	d.Restart()
	d.model.Script(fake.Say("I cannot."))
	c.Do(route, approve).Answers("I cannot.")
	harness.Contains(t, "what the model was told", d.told(), "no longer offered")
	d.ran(t)
}
