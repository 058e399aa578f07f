//go:build cluster

package cluster

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

func TestOneTurnSentToAllNodesRunsOnce(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	for range 20 {
		c := f.login() // so that the first turn also races to place it
		for turn := 1; turn <= 3; turn++ {
			text := fmt.Sprintf("%s %06d", c.ID, turn)
			var sent []*harness.Pending
			for _, n := range f.nodes {
				sent = append(sent, c.Via(n.Server).At(turn).Begin(text))
			}
			var statuses []int
			for _, p := range sent {
				if statuses = append(statuses, p.Wait().Status); p.Wait().Status != http.StatusOK {
					p.Wait().Fails(http.StatusConflict, "stale_turn")
				}
			}
			harness.Equal(t, "statuses", slices.Sorted(slices.Values(statuses)), []int{200, 409, 409})
			l.quiet = append(l.quiet, &caller{Conversation: c, answered: []string{text}})
		}
	}
	l.finish()
	harness.Equal(t, "failures", l.failures, map[string]int{})
}

func TestAKilledNodesConversationsAnswerAgain(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	victim, _ := f.around(l.callers[0].Conversation)
	killed := time.Now()
	victim.Kill()
	l.without(victim)
	l.awaitAnswers(2) // the first may have been on its way
	took := time.Since(killed)
	if t.Logf("every conversation had answered again after %v", took); took > 10*time.Second {
		t.Error("that is more than 10 s")
	}
	l.finish()
}

func TestAFrozenNodeIsEvictedAndForksNothing(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	frozen, _ := f.around(l.callers[0].Conversation)
	frozen.Signal(syscall.SIGSTOP)
	time.Sleep(pace) // so that some requests wait in its sockets
	l.without(frozen)
	time.Sleep(10 * time.Second)
	frozen.Signal(syscall.SIGCONT)
	l.balance(f.nodes...)
	harness.Equal(t, "the exit code", frozen.Wait(), 1)
	harness.Contains(t, "its log", frozen.Log(), "evicted")
	f.join(1)
	l.balance(f.alive()...)
	l.finish()
}

func TestANodeJoinsWhileTurnsAreSlow(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	gate := fake.NewGate(t)
	f.tools.Add(fake.Tool{Name: "book", Gate: gate, Run: func(call fake.Invocation) string { return call.Arguments }})
	for range callerCount {
		gate.Reached()
	}
	hosts := f.hosts()
	joined := f.join(1)
	l.balance(f.alive()...)
	for _, c := range l.callers {
		c.Via(joined.Server).State()
	}
	harness.Equal(t, "hosts", f.hosts(), hosts)
	gate.Open()
	l.finish()
	harness.Equal(t, "failures", l.failures, map[string]int{})
	f.hostedBy(joined)
}

// refuses checks that a node that lacks something says so, to probes and callers.
func refuses(t *testing.T, n *node, c *harness.Conversation, cause string) {
	t.Helper()
	await.Until(t, n.address+" not to be ready", func() bool { return !n.Ready() })
	asked := time.Now()
	c.Via(n.Server).At(1).Say("Hello").Fails(http.StatusServiceUnavailable, "unavailable", cause)
	t.Logf("503 after %v", time.Since(asked))
}

func TestPostgreSQLRestarts(t *testing.T) {
	f := newFleet(t, 3)
	l, waiting := f.startLoad(), f.login()
	must(t, database.Stop())
	func() {
		defer func() { must(t, database.Start()) }()
		for _, n := range f.nodes {
			refuses(t, n, waiting, "store")
		}
	}()
	l.finish()
	harness.Equal(t, "live nodes", len(f.alive()), 3)
}

func TestEtcdRestarts(t *testing.T) {
	f := newFleet(t, 3)
	l, waiting := f.startLoad(), f.login()
	f.etcd.kill()
	for _, n := range f.nodes {
		refuses(t, n, waiting, "etcd")
	}
	l.awaitAnswers(10) // those that have a host go on
	f.etcd.start()
	for _, n := range f.nodes {
		await.Until(t, n.address+" to be ready", n.Ready)
	}
	l.awaitAnswers(50) // which outlasts the leases from before
	l.finish()
	harness.Equal(t, "failures", l.failures, map[string]int{})
	harness.Equal(t, "live nodes", len(f.alive()), 3)
	waiting.At(1).Say("Hello").Answers(booked("Hello"))
}

func TestARollingRestartFailsNoTurn(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	for _, n := range f.nodes {
		// A turn that it hosts for another node keeps it draining, under load.
		slow, others := f.hostedBy(n)
		gate := fake.NewGate(t)
		f.model.Otherwise(func(r fake.ModelRequest) fake.Reply {
			if _, text := r.Latest(); text == "Slowly" {
				return fake.Say("Done").Held(gate)
			}
			return book(r)
		})
		turn := slow.Via(others[0].Server).Begin("Slowly")
		gate.Reached()
		n.Signal(syscall.SIGTERM)
		n.AwaitLog("draining")
		l.awaitAnswers(3)
		for id, host := range f.hosts() {
			if host == n.address && slices.ContainsFunc(l.callers, func(c *caller) bool { return c.ID == id }) {
				t.Errorf("%s has not been handed over", id)
			}
		}
		l.without(n)
		l.awaitAnswers(2)
		gate.Open()
		turn.Wait().Answers("Done")
		harness.Equal(t, "the exit code", n.Wait(), 0)
		harness.Equal(t, "errors logged", len(n.Logged("level", "error")), 0)

		n.Restart()
		f.awaitAgreement()
		l.balance(f.nodes...)
		slow.Via(n.Server).HasHistory("user: Slowly", "assistant: Done")
	}
	l.finish()
	harness.Equal(t, "failures", l.failures, map[string]int{})
}

func TestAWaitingCallerHearsThatTheHostHasDied(t *testing.T) {
	f, gate := newFleet(t, 2), fake.NewGate(t)
	f.tools.Add(fake.Tool{Name: "book", Gate: gate})
	c := f.login()
	host, others := f.around(c)
	turn := c.Via(others[0].Server).Begin("A table")
	gate.Reached()
	host.Kill()
	turn.Wait().Fails(http.StatusServiceUnavailable, "unavailable", "has gone")

	c.At(1).Say("A table").Fails(http.StatusConflict, "stale_turn")
	f.model.Script(fake.Say("I do not know."))
	c.Say("Did it work?").Answers("I do not know.")
	harness.Contains(t, "what the model is told", f.model.Last().Raw, "outcome is unknown")
	harness.Equal(t, "calls", len(f.tools.Calls()), 1)
}

func TestATurnEndsWithTheNodeThatHadItsCaller(t *testing.T) {
	f, gate := newFleet(t, 2), fake.NewGate(t)
	f.model.Script(fake.Say("Never").Held(gate))
	c := f.login()
	host, others := f.around(c)
	c.Via(others[0].Server).Begin("Hello")
	gate.Reached()
	others[0].Kill()
	gate.Cancelled()
	harness.Equal(t, "generation", c.Via(host.Server).State().Get("generation").Int(), 1)
}

// The test itself is the second owner, which no timing could be relied on to make.
func TestASupersededActorAnswersNothingFromMemory(t *testing.T) {
	f, gate := newFleet(t, 2), fake.NewGate(t)
	s, err := store.OpenPostgres(t.Context(), messages.Secret(f.storeURL), messages.Secret(f.secret))
	must(t, err)
	defer s.Close()
	c := f.login()
	host, _ := f.around(c)
	usurp := func(records ...messages.Record) {
		epoch, _, err := s.Claim(t.Context(), c.ID)
		must(t, err)
		done := make(chan error, 1)
		s.Append(c.ID, epoch, records, func(err error) { done <- err })
		must(t, <-done)
	}

	for i, n := range f.nodes {
		usurp(messages.Record{Position: &messages.Position{LastTurn: uint64(i + 1)}})
		harness.Equal(t, "the last turn", c.Via(n.Server).State().Get("lastTurn").Int(), int64(i+1))
	}

	f.model.Script(fake.Call("book", "{}").Held(gate))
	turn := c.At(3).Begin("A table")
	gate.Reached()
	usurp()
	gate.Open()
	turn.Wait().Fails(http.StatusServiceUnavailable, "unavailable", "taken the conversation over")
	harness.Equal(t, "calls", len(f.tools.Calls()), 0)
	await.Until(t, "the actor to stop", func() bool {
		ended := host.Do("GET /api/operator/actors?view=ended", "", harness.Bearer(harness.AdminKey))
		return ended.JSON().Get(`actors.#(close_reason=="superseded").id`).Str == c.ID
	})
	c.Say("Again").Answers(booked("Again"))
}
