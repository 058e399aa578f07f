package reasoning

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func (d desk) awaitInMemory(t *testing.T, conversations int64) {
	t.Helper()
	await.Until(t, fmt.Sprint(conversations, " conversations in memory"), func() bool {
		count := d.Actors().Get("counts.conversation")
		return count.Exists() && count.Int() == conversations
	})
}

func TestAConversationOutlivesItsActor(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		config string
		lose   func(*testing.T, desk)
	}{
		"restart":     {"", func(_ *testing.T, d desk) { d.Restart() }},
		"kill -9":     {"", func(_ *testing.T, d desk) { d.Kill(); d.Restart() }},
		"passivation": {"limits: {passivate_after_s: 0.05}", func(t *testing.T, d desk) { d.awaitInMemory(t, 0) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "book", Result: "booked: 12"}), test.config)
			d.model.Script(fake.Call("book", "{}"), fake.Say("Booked."), fake.Call("book", `{"n":2}`), fake.Say("Again."))
			c := d.alice()
			test.lose(t, d)
			c.At(3).Say("Book it").Answers("Booked.")
			c.Interrupt(harness.Turn(3))
			c.Interrupt(harness.Turn(4))
			before := c.State().Raw
			test.lose(t, d)

			harness.Equal(t, "state", c.State().Raw, before)
			c.Do(current, "", "Authorization:", "Cookie: "+c.Cookie).Is(200)
			c.At(3).Say("Book it").Fails(409, "stale_turn")
			c.At(4).Say("Overtaken").Fails(409, "interrupted")
			c.At(5).Say("Another").Answers("Again.")
			harness.Contains(t, "the request", d.told(), "user: Book it\ncall: book {}\ntool: booked: 12\nassistant: Booked.\n")
			harness.Contains(t, "the prompt", d.model.Last().System(), "Alice")
			harness.Equal(t, "bearer", d.tools.Calls()[1].Bearer, fake.Alice.Token)
			harness.Equal(t, "logins", len(d.login.Requests()), 1)
		})
	}
}

func TestKillDuringACallLeavesItUnknown(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "book", Gate: gate}))
	d.model.Script(fake.Call("book", `{"room":12}`), fake.Say("I am not sure."))
	c := d.alice()
	c.Begin("Book it")
	gate.Reached()
	d.Kill()
	d.Restart()

	c.At(1).Say("Book it").Fails(409, "stale_turn")
	c.Say("Did it work?").Answers("I am not sure.")
	harness.Contains(t, "the next request", d.told(), "user: Book it", `book {"room":12}`, "unknown")
	d.ran(t, `book {"room":12}`)
}

func TestKillLosesNoAnsweredTurn(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	var conversations []*harness.Conversation
	var turns []*harness.Pending
	for range 32 {
		conversations = append(conversations, d.Converse(harness.AppKey))
	}
	for _, c := range conversations {
		turns = append(turns, c.Begin("hello"))
	}
	for _, turn := range turns {
		turn.Wait().Answers("hello")
	}
	d.Kill()
	d.Restart()
	for _, c := range conversations {
		c.HasHistory("user: hello", "assistant: hello")
	}
}

func TestABusyConversationIsNotPassivated(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := echoDesk(t, "limits: {passivate_after_s: 0.05}")
	d.model.Script(fake.Say("Done.").Held(gate))
	turn := d.alice().Begin("Go")
	gate.Reached()
	d.bob().Say("hello").Answers("hello")
	d.awaitInMemory(t, 1)
	gate.Open()
	turn.Wait().Answers("Done.")
}

func TestTurnsThatRacePassivationAreAllAnswered(t *testing.T) {
	t.Parallel()
	c := echoDesk(t, "limits: {passivate_after_s: 0.001}").Converse(harness.AppKey)
	for i := range 100 {
		c.Say(fmt.Sprint(i)).Answers(fmt.Sprint(i))
	}
	harness.Equal(t, "messages", len(c.History()), 200)
}

func TestMaxConversations(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := echoDesk(t, "limits: {max_conversations: 1}")
	d.model.Script(fake.Say("Done.").Held(gate))
	turn := d.alice().Begin("Go")
	gate.Reached()
	r := d.Do(create, "", harness.Bearer(harness.AppKey))
	if r.Status == 200 { // a conversation need not be in memory until its first turn
		id, token := r.JSON().Get("conversationId").Str, r.JSON().Get("token").Str
		r = d.Do(reason, `{"transcript":"hello"}`, "X-Vocero-Conversation: "+id, harness.Bearer(token), harness.Turn(1))
	}
	r.Fails(503, "unavailable")
	gate.Open()
	turn.Wait().Answers("Done.")
}

func TestDeletion(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := echoDesk(t)
	alice, bob := d.alice(), d.bob()
	alice.Say("words-of-alice").Answers("words-of-alice")
	bob.Say("words-of-bob").Answers("words-of-bob")
	d.model.Script(fake.Say("Never heard").Held(gate))
	turn := alice.Begin("more words-of-alice")
	gate.Reached()

	alice.Do(forget, "").Is(204)
	gate.Cancelled()
	harness.Equal(t, "the running turn was refused", turn.Wait().Status/100, 4)
	alice.Do(current, "").Fails(401, "unauthorized")
	alice.Do(forget, "").Fails(401, "unauthorized")
	d.Stop()
	harness.Contains(t, "the data directory", d.Stored(), bob.ID)
	harness.Lacks(t, "the data directory", d.Stored(), alice.ID)
	d.Restart()
	alice.Say("hello").Fails(401, "unauthorized")
	bob.HasHistory("user: words-of-bob", "assistant: words-of-bob")
}

func TestRetention(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	c := d.alice()
	c.Say("words-of-alice").Answers("words-of-alice")
	d.Stop()
	harness.Contains(t, "the data directory", d.Stored(), c.ID)

	// Asking for the conversation would be a use of it, so watch the disk.
	d.Reconfigure(d.model.Config(), "limits: {retention_s: 0.01}")
	await.Until(t, "the conversation to be deleted", func() bool {
		d.Restart()
		d.Converse(harness.AppKey)
		d.Stop()
		return !strings.Contains(d.Stored(), c.ID)
	})
	d.Restart()
	c.Do(current, "").Fails(401, "unauthorized")
}

func TestTheModelGetsTheNewestWholeTurnsThatFit(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "read", Result: strings.Repeat("word ", 60)}), "limits: {max_history_tokens: 600}")
	d.model.Otherwise(callThenEcho("read"))
	c := d.alice()
	for i := range 12 {
		c.Say(fmt.Sprint("question ", i)).Is(200)
	}
	for _, request := range d.model.Requests() {
		harness.Contains(t, "the prompt", request.System(), "You answer questions about reports.")
		harness.Contains(t, "the oldest message", request.Lines()[0], "user: question")
	}
	harness.Contains(t, "the last request", d.told(), "question 10", "question 11")
	harness.Lacks(t, "the last request", d.told(), "question 5")
	harness.Equal(t, "stored messages", len(c.History()), 24)

	long := strings.Repeat("word ", 2000)
	c.Say(long).Is(200)
	harness.Equal(t, "a turn that is too long by itself", d.model.Last().Lines()[0], "user: "+long)
}

func TestASecondProcessOnTheSameDataIsRefused(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	second, code := harness.Run(t, "serve", "--config", d.ConfigPath)
	harness.Equal(t, "exit code", code, 1)
	harness.Contains(t, "its log", second.Log(), d.DataDir)
	d.alice().Say("hello").Answers("hello")
}

func TestStoredDataIsPrivate(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	info, err := os.Stat(d.DataDir)
	harness.Equal(t, "error", err, nil)
	harness.Equal(t, "permissions for others", info.Mode().Perm()&0o077, 0)
}

func TestShutdownLetsALiveTurnFinish(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "book", Gate: gate}), "limits: {drain_timeout_s: 600}")
	d.model.Script(fake.Call("book", "{}"), fake.Say("Booked."))
	c := d.alice()
	turn := c.Begin("Book it")
	gate.Reached()
	d.Signal(syscall.SIGTERM)
	await.Until(t, "the server to stop being ready", func() bool { return !d.Ready() })
	gate.Open()
	turn.Wait().Answers("Booked.")
	harness.Equal(t, "exit code", d.Wait(), 0)
	harness.Equal(t, "errors logged", len(d.Logged("level", "error")), 0)
	d.Restart()
	c.HasHistory("user: Book it", "assistant: Booked.")
}
