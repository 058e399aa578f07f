package reasoning

import (
	"fmt"
	"slices"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestAnInterruptCancelsTheCallAndKeepsFinishedOnes(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		gate := fake.NewGate(t)
		d := newDesk(t, start(t, fake.Tool{Name: "find", ReadOnly: true, Result: "room 12 is free"}, fake.Tool{Name: "book", Gate: gate}))
		d.model.Script(fake.Call("find", "{}"), fake.Call("book", `{"room":12}`), fake.Say("I am not sure."))
		c := d.alice()
		turn := c.Begin("Book a room")
		gate.Reached()
		c.Interrupt()
		turn.Wait().Fails(409, "interrupted")
		gate.Cancelled()

		c.Say("Did it work?").Answers("I am not sure.")
		harness.Contains(t, "the next request", d.told(), "tool: room 12 is free", `book {"room":12}`, "unknown")
		d.ran(t, "find {}", `book {"room":12}`)
	})
}

func TestAFinishedCallSurvivesItsCutOffSibling(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "slow", Gate: gate}, fake.Tool{Name: "quick", Result: "quick result"}))
	d.model.Script(fake.Call("slow", "{}").And("quick", "{}"), fake.Say("Half."))
	c := d.alice()
	turn := c.Begin("Both", harness.Streamed)
	gate.Reached()
	turn.AwaitText("tool.finished")
	c.Say("Well?").Answers("Half.")
	harness.Contains(t, "the next request", d.told(), "tool: quick result", "unknown")
}

func TestALateResultGoesNowhere(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		gate, answered := fake.NewGate(t), make(chan struct{})
		gate.Deaf = true
		d := newDesk(t, start(t, fake.Tool{Name: "book", Gate: gate, Run: func(fake.Invocation) string {
			close(answered)
			return "late-result"
		}}))
		d.model.Otherwise(fake.Echo).Script(fake.Call("book", "{}"))
		c := d.alice()
		turn := c.Begin("Book it")
		gate.Reached()
		c.Say("Never mind").Answers("Never mind")
		turn.Wait().Fails(409, "interrupted")

		gate.Open()
		await.Receive(t, "the late answer", answered)
		c.Say("Anything?").Answers("Anything?")
		d.Restart()
		c.Say("And now?").Answers("And now?")

		harness.Equal(t, "model requests", len(d.model.Requests()), 4)
		harness.Lacks(t, "the model's requests", fmt.Sprint(d.model.Requests()), "late-result")
		d.ran(t, "book {}")
	})
}

func TestAFinishListToolRunsToItsEnd(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		gate := fake.NewGate(t)
		d := newDesk(t, start(t, fake.Tool{Name: "book_room", Gate: gate, Result: "booked: 12"}),
			`mcp_servers: {reports: {tools: {finish_list: ["book_*"]}}}`)
		d.model.Script(fake.Call("book_room", "{}"), fake.Say("It is booked."))
		c := d.alice()
		first := c.Begin("Book it")
		gate.Reached()
		second := c.Begin("Hello?")
		first.Wait().Fails(409, "interrupted")
		hasLastTurn(t, c, 2)
		harness.Equal(t, "model requests while the call runs", len(d.model.Requests()), 1)

		gate.Open()
		second.Wait().Answers("It is booked.")
		d.modelSaw(t, "user: Book it", "call: book_room {}", "tool: booked: 12", "user: Hello?")
	})
}

func TestABookingBeforeAnInterruptIsMadeOnceAndSeen(t *testing.T) {
	t.Parallel()
	reply := fake.NewGate(t)
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "book", Result: "booked: 12"}))
	d.model.Script(fake.Call("book", "{}"), fake.Say().Held(reply), fake.Say("Already booked."))
	c := d.alice()
	turn := c.Begin("Book it")
	reply.Reached()
	c.Interrupt()
	turn.Wait().Fails(409, "interrupted")

	c.Say("Book it!").Answers("Already booked.")
	d.modelSaw(t, "user: Book it", "call: book {}", "tool: booked: 12", "user: Book it!")
	d.ran(t, "book {}")
}

// The interrupt races the turn, later each round. The model checks on every
// request that each call has exactly one outcome.
func TestAnInterruptAtAnyPointAroundACall(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		d := newDesk(t, start(t, fake.Tool{Name: "book"}), "limits: {requests_per_minute: 0}")
		d.model.Otherwise(func(r fake.ModelRequest) fake.Reply {
			if role, text := r.Latest(); role == "user" && text != "Well?" {
				return fake.Call("book", text)
			}
			return fake.Say("Fine.")
		})
		c := d.alice()
		for round := range 30 {
			turn := c.Begin(fmt.Sprintf(`{"round":%d}`, round))
			for range round {
				d.Do("GET /healthz", "")
			}
			c.Interrupt(harness.Turn(2*round + 1))
			if r := turn.Wait(); r.Status != 200 {
				r.Fails(409, "interrupted")
			}
			c.Say("Well?").Answers("Fine.")
		}
		hasGeneration(t, c, 30)
		// A cancelled request may reach the model late, so look for the fullest.
		final := slices.MaxFunc(d.model.Requests(), func(a, b fake.ModelRequest) int { return len(a.Lines()) - len(b.Lines()) }).Lines()
		ran := d.tools.Ran()
		for i, call := range ran {
			harness.Equal(t, "first run of "+call, slices.Index(ran, call), i)
			harness.Equal(t, "the model knows of "+call, slices.Contains(final, "call: "+call), true)
		}
	})
}
