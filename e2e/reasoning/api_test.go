package reasoning

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestATurnChainsToolsWithTheCallersToken(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		d := newDesk(t, start(t,
			fake.Tool{Name: "list_reports", ReadOnly: true, Result: "7: Sales"},
			fake.Tool{Name: "get_report", ReadOnly: true, Result: "sales: +4%"}),
			"mcp_servers: {reports: {headers: {X-Team: voice}}}")
		d.model.Script(fake.Call("list_reports", "{}"), fake.Call("get_report", `{"id":7}`), fake.Say("Sales ", "are up."))
		c := d.alice()
		c.Say("How are sales?").Answers("Sales are up.")

		d.modelSaw(t, "user: How are sales?", "call: list_reports {}", "tool: 7: Sales", `call: get_report {"id":7}`, "tool: sales: +4%")
		d.ran(t, "list_reports {}", `get_report {"id":7}`)
		for _, call := range d.tools.Calls() {
			harness.Equal(t, "credentials", []string{call.Bearer, call.Header.Get("X-Team")}, []string{fake.Alice.Token, "voice"})
		}
		harness.Equal[any](t, "state", c.State().Value(), map[string]any{
			"conversationId": c.ID, "generation": 0.0, "lastTurn": 1.0,
			"history": []any{
				map[string]any{"role": "user", "content": "How are sales?"},
				map[string]any{"role": "assistant", "content": "Sales are up."},
			},
		})
	})
}

func TestANewConversationIsEmpty(t *testing.T) {
	t.Parallel()
	c := echoDesk(t).alice()
	harness.Equal[any](t, "state", c.State().Value(),
		map[string]any{"conversationId": c.ID, "generation": 0.0, "lastTurn": 0.0, "history": []any{}})
}

func TestCreationDoesNotWaitForToolServers(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	gate.Deaf = true
	silent := fake.Serve(t, func(_ http.ResponseWriter, r *http.Request) { gate.Pass(r.Context()) })
	d := echoDesk(t, fmt.Sprintf("mcp_servers: {slow: {endpoint: %q, credential: caller, connect_timeout_s: 600}}", silent))
	d.alice().HasHistory()
}

func TestStreaming(t *testing.T) {
	t.Parallel()
	tool, rest := fake.NewGate(t), fake.NewGate(t)
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "get_report", Gate: tool, Result: "private-result"}))
	d.model.Script(fake.Call("get_report", `{"id":"private-argument"}`), fake.Say("Sales\n\n", "are up.").Held(rest))

	turn := d.alice().Begin("How are sales?", harness.Streamed)
	turn.AwaitText("tool.started")
	tool.Open()
	turn.AwaitText("are up.")
	rest.Open()

	events := turn.Wait().Events()
	harness.Equal(t, "events", eventNames(events), []string{"tool.started get_report", "tool.finished get_report", "delta", "done"})
	harness.Equal(t, "text", streamedText(events), "Sales\n\nare up.")
	harness.Equal[any](t, "done", events[len(events)-1].Data.Value(), map[string]any{"answer": "Sales\n\nare up."})
	harness.Lacks(t, "the stream", turn.Wait().Body, "private-")
}

func TestAStreamThatFailsEndsWithAnError(t *testing.T) {
	t.Parallel()
	rest := fake.NewGate(t)
	d := newDesk(t, nil)
	d.model.Script(fake.Reply{Text: []string{"Sales are"}, Gate: rest, Cut: true})
	turn := d.alice().Begin("How are sales?", harness.Streamed)
	turn.AwaitText("Sales are")
	rest.Open()
	harness.Equal(t, "events", eventNames(turn.Wait().Events()), []string{"delta", "error model_error"})
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const text = "\"ñ\" 🎤 <b>&amp;</b> %s \\u0000 \x00 \u2028\r\ndata: x\n\n'); DROP TABLE x; --"
	d := echoDesk(t)
	c := d.alice()
	c.Say(text).Answers(text)
	harness.Equal(t, "streamed", streamedText(c.Say(text, harness.Streamed).Events()), text)
	d.Restart()
	c.HasHistory("user: "+text, "assistant: "+text, "user: "+text, "assistant: "+text)
}

func TestNoRouteServesCallerDataOrTools(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	c := d.alice()
	for _, route := range []string{"GET /api/user/reports", "POST /api/user/reports/7", "DELETE /api/user/"} {
		c.Do(route, "").Fails(409, "use_tools")
		d.Do(route, "").Fails(409, "use_tools")
	}
	for _, route := range []string{"GET /api/tools", "POST /api/tools/get_report", "GET /api/mcp/tools", "POST /api/mcp/call"} {
		c.Do(route, "{}").Fails(404, "not_found")
	}
	c.Do("PUT /api/reasoning", "{}").Fails(405, "method_not_allowed")
	d.Do("GET /healthz", "").Is(200)
	d.Do("GET /readyz", "").Is(200)
}

func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	c := d.alice()
	for body, word := range map[string]string{
		``:                      "",
		`{"transcript":`:        "JSON",
		`{"transcript":"a"} x`:  "JSON",
		`["hello"]`:             "object",
		`{}`:                    "transcript",
		`{"transcript":7}`:      "transcript",
		`{"transcript":null}`:   "transcript",
		`{"transcript":""}`:     "transcript",
		`{"transcript":" \n "}`: "transcript",
		`{"transcript":["a"]}`:  "transcript",
	} {
		c.Do(reason, body, harness.Turn(1)).Fails(400, "bad_request", word)
	}
	const good = `{"transcript":"hello"}`
	c.Do(reason, good).Fails(400, "bad_request", "X-Vocero-Turn")
	for _, n := range []string{"0", "-1", "1.5", "one", "99999999999999999999"} {
		c.Do(reason, good, "X-Vocero-Turn: "+n).Fails(400, "bad_request", "X-Vocero-Turn")
		c.Do(stop, "", "X-Vocero-Turn: "+n).Fails(400, "bad_request", "X-Vocero-Turn")
	}
	huge := `{"transcript":"` + strings.Repeat("a", 32<<20) + `"}`
	c.Do(reason, huge, harness.Turn(1), "Expect: 100-continue").Fails(413, "too_large")
	d.Do(create, huge, harness.Bearer(harness.AppKey), "Expect: 100-continue").Fails(413, "too_large")
	for _, body := range []string{`{"phoneNumber":`, `[]`, `"alice"`} {
		d.Do(create, body, harness.Bearer(harness.AppKey)).Fails(400, "bad_request")
	}

	harness.Equal(t, "logins", len(d.login.Requests()), 1)
	hasGeneration(t, c, 0)
	c.At(1).Say("hello").Answers("hello")
	d.modelSaw(t, "user: hello")
}

func TestFiftyCallersSeeOnlyTheirOwnData(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		var users []fake.User
		for i := range 50 {
			users = append(users, fake.User{Phone: fmt.Sprint(i), ID: fmt.Sprint("id", i), Name: fmt.Sprint("Caller ", i), Token: fmt.Sprint("token-", i)})
		}
		together := fake.NewGate(t)
		tools := start(t, fake.Tool{Name: "whoami", Gate: together, Run: callersData})
		d := newDesk(t, tools, fake.NewLogin(t, users...).Config())
		d.model.Otherwise(callThenEcho("whoami"))

		var turns []*harness.Pending
		for _, user := range users {
			turns = append(turns, d.Login(user.Phone).Begin("Who am I?"))
		}
		for range users {
			together.Reached()
		}
		together.Open()
		for i, user := range users {
			turns[i].Wait().Answers(dataOf(user.Token))
		}
	})
}

// callThenEcho is a model that calls tool and then says its result.
func callThenEcho(tool string) func(fake.ModelRequest) fake.Reply {
	return func(r fake.ModelRequest) fake.Reply {
		if role, _ := r.Latest(); role == "user" {
			return fake.Call(tool, "{}")
		}
		return fake.Echo(r)
	}
}

// dataOf depends on a token without quoting it.
func dataOf(token string) string { return fmt.Sprintf("data of %x", token) }

func callersData(call fake.Invocation) string { return dataOf(call.Bearer) }
