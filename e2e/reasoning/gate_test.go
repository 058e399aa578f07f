package reasoning

import (
	"slices"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const reportSchema = `{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"],"additionalProperties":false}`

func TestEachCallerHasTheirOwnCatalog(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		d := newDesk(t, start(t, fake.Tool{Name: "common"}, fake.Tool{Name: "payroll", For: []string{fake.Alice.Token}}))
		d.model.Otherwise(callThenEcho("payroll"))
		alice, bob := d.alice(), d.bob()
		for range 2 {
			alice.Say("Payroll").Answers("payroll done")
			harness.Equal(t, "Alice's tools", d.model.Last().Tools(), []string{"common", "payroll"})
			harness.Contains(t, "Bob's answer", bob.Say("Payroll").Is(200).Body, "Error")
			harness.Equal(t, "Bob's tools", d.model.Last().Tools(), []string{"common"})
		}
		d.ran(t, "payroll {}", "payroll {}")
		harness.Equal(t, "listings", slices.Sorted(slices.Values(d.tools.Listings())), []string{fake.Alice.Token, fake.Bob.Token})
	})
}

func TestEqualCredentialsShareNoSession(t *testing.T) {
	t.Parallel()
	twin := fake.User{Phone: "twin", ID: "twin", Name: "Twin", Token: fake.Alice.Token}
	d := newDesk(t, fake.NewLegacyTools(t, fake.Tool{Name: "look"}), fake.NewLogin(t, twin).Config())
	d.model.Otherwise(callThenEcho("look"))
	for _, phone := range []string{fake.Alice.Phone, fake.Alice.Phone, twin.Phone} {
		d.Login(phone).Say("Look").Answers("look done")
	}
	calls := d.tools.Calls()
	harness.Equal(t, "Alice reuses her session", calls[0].Session == calls[1].Session, true)
	harness.Equal(t, "her twin shares it", calls[0].Session == calls[2].Session, false)
}

func TestANewToolIsNoticed(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		d := newDesk(t, start(t, fake.Tool{Name: "old"}), "limits: {requests_per_minute: 0}")
		d.model.Otherwise(fake.Echo)
		c := d.alice()
		c.Say("hello").Answers("hello")
		d.tools.Add(fake.Tool{Name: "new"})
		await.Until(t, "the new tool", func() bool {
			c.Say("hello").Answers("hello")
			return slices.Contains(d.model.Last().Tools(), "new")
		})
	})
}

func TestRefusedCallsRunNothingAndGoBackToTheModel(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "get_report", Schema: reportSchema}, fake.Tool{Name: "get_secret"}, fake.Tool{Name: "delete_all"}),
		`mcp_servers: {reports: {tools: {allow_list: ["get_*"], deny_list: ["*_secret"]}}}`)
	d.model.Otherwise(fake.Echo)
	c := d.alice()
	for _, test := range []struct{ name, arguments, reason string }{
		{"nothing", `{}`, "nothing"},
		{"an illegal.name", `{}`, ""},
		{"get_secret", `{}`, "get_secret"},
		{"delete_all", `{}`, "delete_all"},
		{"get_report", `{}`, "id"},
		{"get_report", `{"id":"seven"}`, "integer"},
		{"get_report", `{"id":7,"owner":"bob"}`, "owner"},
		{"get_report", `{"id":`, "JSON"},
		{"get_report", `[7]`, "object"},
	} {
		d.model.Script(fake.Call(test.name, test.arguments))
		harness.Contains(t, test.name+test.arguments, c.Say("Go").Is(200).JSON().Get("answer").Str, "Error", test.reason)
	}
	harness.Equal(t, "tools offered", d.model.Last().Tools(), []string{"get_report"})
	d.ran(t)
}

func TestArgumentsArriveAsTheModelWroteThem(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "pay"}))
	d.model.Script(fake.Call("pay", `{"account":9007199254740993}`), fake.Call("pay", `{"account":9007199254740992}`), fake.Call("pay", ""), fake.Say("Paid."))
	d.alice().Say("Pay").Answers("Paid.")
	d.ran(t, `pay {"account":9007199254740993}`, `pay {"account":9007199254740992}`, "pay {}")
}

func TestTheBudgetCountsEveryAttemptAndIsFreshEachTurn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "look"}), "limits: {max_tool_calls_per_turn: 2}")
	c := d.alice()
	for range 2 {
		d.model.Script(fake.Call("nothing", "{}"), fake.Call("look", `{"n":1}`), fake.Call("look", `{"n":2}`), fake.Say("That is all."))
		c.Say("Go").Answers("That is all.")
		requests := d.model.Requests()
		harness.Equal(t, "tools before the end", requests[len(requests)-2].Tools(), []string{"look"})
		harness.Equal(t, "tools in the last request", d.model.Last().Tools(), nil)
	}
	d.ran(t, `look {"n":1}`, `look {"n":1}`)
}

func TestARepeatEndsTheLoop(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "book"}))
	c := d.alice()
	d.model.Script(fake.Call("book", `{"a":1,"b":2}`), fake.Call("book", `{ "b": 2.0, "a": 1 }`), fake.Say("Booked."))
	c.Say("Go").Answers("Booked.")
	harness.Equal(t, "tools in the last request", d.model.Last().Tools(), nil)

	d.model.Script(fake.Call("book", "{}").And("book", "{}"), fake.Call("book", `{"c":3}`))
	c.Say("Go").Fails(502, "tool_loop")
	d.ran(t, `book {"a":1,"b":2}`, "book {}")

	d.model.Script(fake.Say("Still here."))
	c.Say("Hello?").Answers("Still here.")
}

func TestCallsRunTogetherAndKeepTheirOrder(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		first, second := fake.NewGate(t), fake.NewGate(t)
		d := newDesk(t, start(t, fake.Tool{Name: "first", Gate: first}, fake.Tool{Name: "second", Gate: second}))
		d.model.Script(fake.Call("first", "{}").And("second", "{}"), fake.Say("Both."))
		turn := d.alice().Begin("Go", harness.Streamed)
		first.Reached()
		second.Reached()
		second.Open()
		turn.AwaitText("tool.finished")
		first.Open()
		turn.Wait()
		d.modelSaw(t, "user: Go", "call: first {}", "call: second {}", "tool: first done", "tool: second done")
	})
}

func TestAnErrorResultOrATimeOutGoesToTheModel(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		d := newDesk(t, start(t, fake.Tool{Name: "broken", IsError: true, Result: "no such report"}))
		d.model.Otherwise(callThenEcho("broken"))
		harness.Contains(t, "the answer", d.alice().Say("Go").Is(200).Body, "no such report")

		d = newDesk(t, start(t, fake.Tool{Name: "mute", Gate: fake.NewGate(t)}), "mcp_servers: {reports: {call_timeout_s: 2}}") // time enough to send it
		d.model.Otherwise(callThenEcho("mute"))
		harness.Contains(t, "the answer", d.alice().Say("Go").Is(200).Body, "unknown")
	})
}

func TestAHugeResultIsCut(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "dump", Result: strings.Repeat("ñ", 50_000)}), "limits: {max_tool_result_bytes: 2001}")
	d.model.Script(fake.Call("dump", "{}"), fake.Say("Long."))
	d.alice().Say("Go").Answers("Long.")
	_, result := d.model.Last().Latest()
	harness.Contains(t, "the result", result, strings.Repeat("ñ", 500))
	harness.Lacks(t, "the result", result, strings.Repeat("ñ", 1001), "\uFFFD")
}

func TestClashingNamesGetTheirServersName(t *testing.T) {
	t.Parallel()
	other := fake.NewTools(t, fake.Tool{Name: "search"})
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "search"}, fake.Tool{Name: "get"}), other.Config("web", "credential: caller"))
	d.model.Script(fake.Call("web-search", "{}"), fake.Say("Found."))
	d.alice().Say("Go").Answers("Found.")
	harness.Equal(t, "tools", d.model.Last().Tools(), []string{"get", "reports-search", "web-search"})
	harness.Equal(t, "calls to web", other.Ran(), []string{"search {}"})
	d.ran(t)
}

func TestAwkwardToolsStayCallable(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("very.long.", 7)
	awkward := []fake.Tool{
		{Name: long + "one"},
		{Name: long + "two"},
		{Name: "a.b"},
		{Name: "a_b"},
		{Name: "one_of", Schema: `{"type":"object","oneOf":[{"required":["code"]},{"required":["other"]}]}`},
		{Name: "lookahead", Schema: `{"type":"object","properties":{"code":{"type":"string","pattern":"^(?!x)\\w+$"}}}`},
		{Name: "nested", Schema: `{"type":"object","properties":{"grid":{"type":"array","items":{"type":"array","items":{"type":"integer"}}}}}`},
	}
	bad := fake.Tool{Name: "bad", Schema: `{"type":"object","properties":{"x":{"$ref":"#/nowhere"}}}`}
	d := newDesk(t, fake.NewTools(t, append(awkward, bad)...))
	const arguments = `{"code":"abc","grid":[[1],[2]]}`
	d.model.Otherwise(func(r fake.ModelRequest) fake.Reply {
		if role, _ := r.Latest(); role == "tool" {
			return fake.Say("Done.")
		}
		var all fake.Reply
		for _, name := range r.Tools() {
			all = all.And(name, arguments)
		}
		return all
	})
	d.alice().Say("Call them all").Answers("Done.")
	for _, tool := range awkward {
		harness.Equal(t, tool.Name+" ran", slices.Contains(d.tools.Ran(), tool.Name+" "+arguments), true)
	}
}

func TestEachConversationKeepsItsOwnToken(t *testing.T) {
	t.Parallel()
	later := fake.User{Phone: "later", ID: fake.Alice.ID, Name: fake.Alice.Name, Token: "her-later-token"}
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "look", Run: callersData}), fake.NewLogin(t, later).Config())
	d.model.Otherwise(callThenEcho("look"))
	first, second := d.alice(), d.Login(later.Phone)
	first.Say("Look").Answers(dataOf(fake.Alice.Token))
	second.Say("Look").Answers(dataOf(later.Token))
	d.tools.Refuse(401, fake.Alice.Token)
	first.Say("Look").Fails(401, "unauthorized")
	second.Say("Look").Answers(dataOf(later.Token))
}
