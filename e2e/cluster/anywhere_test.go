//go:build cluster

package cluster

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// Each test gets a new conversation, with its host and two other nodes. All of
// it runs over mutual TLS.
func TestAnyNodeServes(t *testing.T) {
	f := newFleet(t, 3, newAuthority(t).config(), "mcp_servers: {desk: {tools: {approval_list: [pay]}}}")
	f.etcd.liftLeases()
	f.tools.Add(fake.Tool{Name: "pay"})
	admin := harness.Bearer(harness.AdminKey)
	tests := map[string]func(c *harness.Conversation, host, a, b *harness.Server){
		"a turn, with the caller's token": func(c *harness.Conversation, _, a, _ *harness.Server) {
			c.Via(a).Say("A table").Answers(booked("A table"))
			calls := f.tools.Calls()
			harness.Equal(t, "the bearer", calls[len(calls)-1].Bearer, fake.Alice.Token)
			c.Do("GET /api/conversations/current", "", harness.Bearer("wrong")).Fails(http.StatusUnauthorized, "unauthorized")
		},
		"a stream and its interrupt": func(c *harness.Conversation, _, a, b *harness.Server) {
			gate := fake.NewGate(t)
			f.model.Script(fake.Say("Once ", "upon ").Held(gate))
			turn := c.Via(a).Begin("A story", harness.Streamed)
			turn.AwaitText("upon ")
			c.Via(b).Interrupt(harness.Turn(1))
			gate.Cancelled()
			events := turn.Wait().Events()
			harness.Equal(t, "the last event", events[len(events)-1].Data.Get("error.code").Str, "interrupted")
		},
		"a caller who hangs up": func(c *harness.Conversation, _, a, _ *harness.Server) {
			gate := fake.NewGate(t)
			f.model.Script(fake.Say().Held(gate))
			turn := c.Via(a).Begin("Hello")
			gate.Reached()
			turn.HangUp()
			gate.Cancelled()
		},
		"an approval": func(c *harness.Conversation, _, a, b *harness.Server) {
			f.model.Script(fake.Call("pay", "{}"), fake.Say("Paid"))
			id := c.Via(a).Say("Pay").Is(http.StatusAccepted).JSON().Get("approval.id").Str
			c.Via(b).Do("POST /api/conversations/current/approvals/"+id, `{"approve":true}`).Answers("Paid")
			c.Via(a).Do("POST /api/conversations/current/approvals/"+id, `{"approve":true}`).Fails(http.StatusConflict, "approval_void")
		},
		"a long transcript": func(c *harness.Conversation, host, a, b *harness.Server) {
			for range 30 {
				f.model.Script(fake.Say(strings.Repeat("long ", 50_000)))
				c.Via(a).Say("More").Is(http.StatusOK)
			}
			far, near := c.Via(b).State().Raw, c.Via(host).State().Raw
			harness.Equal(t, "the same, and longer than a gRPC message", far == near && len(far) > 7<<20, true)
		},
		"a deletion": func(c *harness.Conversation, host, a, b *harness.Server) {
			c.Via(a).Do("DELETE /api/conversations/current", "").Is(http.StatusNoContent)
			for _, n := range []*harness.Server{host, a, b} {
				c.Via(n).Say("Hello").Fails(http.StatusUnauthorized, "unauthorized")
				n.Do("DELETE /api/operator/conversations/"+c.ID, "", admin).Fails(http.StatusNotFound, "not_found")
			}
		},
		"a revocation": func(c *harness.Conversation, host, a, b *harness.Server) {
			f.tools.Refuse(http.StatusUnauthorized, fake.Alice.Token)
			defer f.tools.Refuse(0)
			c.Via(a).Say("A table").Is(http.StatusUnauthorized)
			for _, n := range []*harness.Server{host, a, b} {
				c.Via(n).Do("GET /api/conversations/current", "").Is(http.StatusUnauthorized)
			}
		},
		"an operator's export and timeline": func(c *harness.Conversation, _, a, b *harness.Server) {
			c.Via(a).Say("A room", "X-Request-Id: from-a").Is(http.StatusOK)
			harness.Contains(t, "the export", b.Do("GET /api/operator/conversations/"+c.ID+"/transcript", "", admin).Body, "A room")
			timeline := b.Do("GET /api/operator/conversations/"+c.ID+"/timeline", "", admin).JSON()
			harness.Equal(t, "the turns' requests", timeline.Get("turns.#.request_id").Raw, `["from-a"]`)
		},
		"a chain of responses": func(_ *harness.Conversation, host, a, b *harness.Server) {
			app := harness.Bearer(harness.AppKey)
			f.model.Script(fake.Say("One"), fake.Say("Two"))
			id := a.Do("POST /v1/responses", `{"model":"default","input":"First"}`, app).Is(http.StatusOK).JSON().Get("id").Str
			b.Do("POST /v1/responses", fmt.Sprintf(`{"model":"default","input":"Second","previous_response_id":%q}`, id), app).Is(http.StatusOK)
			harness.Equal(t, "what the model saw", f.model.Last().Lines(), []string{"user: First", "assistant: One", "user: Second"})
			host.Do("GET /v1/responses/"+id, "", app).Is(http.StatusOK)
		},
		"a legacy MCP session": func(_ *harness.Conversation, _, a, b *harness.Server) {
			session := a.Do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`, admin).
				Is(http.StatusOK).Header.Get("Mcp-Session-Id")
			list := b.Do("POST /mcp", `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`, admin, "Mcp-Session-Id: "+session)
			harness.Contains(t, "the list", list.Is(http.StatusOK).Body, "vocero_status")
		},
		"a call with a tool": func(c *harness.Conversation, _, a, b *harness.Server) {
			caller, up := c.Via(a).Dial(), f.speech.Session()
			defer caller.Drop()
			caller.Say("A taxi")
			up.Asked().Call("book", booking("A taxi")).Done()
			up.Asked().Say("It is coming.").Done()
			caller.UntilHeard("It is coming.")
			await.Until(t, "the history", func() bool {
				return slices.Equal(c.Via(b).History(), []string{"user: A taxi", "assistant: It is coming."})
			})
		},
		"an interrupt, only once the call is silent": func(c *harness.Conversation, _, a, b *harness.Server) {
			caller, up := c.Via(a).Dial(), f.speech.Session()
			defer caller.Drop()
			caller.Say("A story")
			response := up.Asked().Say("Once ")
			caller.UntilHeard("Once ")

			freeze(t, a.Process)
			interrupt := c.Via(b).Go("POST /api/conversations/current/interrupt", "")
			thawed := make(chan struct{})
			time.AfterFunc(500*time.Millisecond, func() {
				close(thawed)
				a.Signal(syscall.SIGCONT)
			})
			interrupt.Wait().Is(http.StatusNoContent)
			select {
			case <-thawed:
			default:
				t.Error("the interrupt was acknowledged before the call could have heard of it")
			}
			response.Audio("upon ")
			caller.Say("Another")
			up.Asked().Say("No.").Done()
			caller.UntilHeard("No.")
			harness.Equal(t, "what was heard", caller.Heard(), []string{"Once ", "No."})
		},
	}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		t.Log(name)
		c := f.login()
		host, others := f.around(c)
		tests[name](c, host.Server, others[0].Server, others[1].Server)
	}
	for _, n := range f.nodes {
		harness.Lacks(t, "the log", n.Log(), fake.Alice.Token, "A table")
	}
}

func TestRetentionSparesWhatIsLiveElsewhere(t *testing.T) {
	f, gate := newFleet(t, 3, "limits: {retention_s: 4}"), fake.NewGate(t)
	f.model.Script(fake.Say("Done").Held(gate))
	live := f.login()
	_, others := f.around(live)
	turn := live.Via(others[0].Server).Begin("Slowly")
	gate.Reached()
	for range 2 {
		idle := f.login()
		f.around(idle)
		await.Until(t, "an idle conversation to expire", func() bool { return f.hostOf(idle) == "" })
		idle.Say("Hello").Is(http.StatusUnauthorized)
	}
	gate.Open()
	turn.Wait().Answers("Done")
}
