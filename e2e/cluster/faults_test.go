//go:build cluster

package cluster

import (
	"fmt"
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
	gate := l.holdCalls()
	killed := time.Now()
	victim.Kill()
	gate.Open()
	l.without(victim)
	l.awaitAnswers(2) // the first may be that of the held turn
	took := time.Since(killed)
	if t.Logf("every conversation had answered again after %v", took); took > 10*time.Second {
		t.Error("that is more than 10 s")
	}
	l.finish()
}

func TestAFrozenNodeIsEvictedAndForksNothing(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	frozen, others := f.around(l.callers[0].Conversation)
	// It will wake to the model's requests for side effects, in turns that are long over.
	gate := fake.NewGate(t)
	f.model.Otherwise(func(r fake.ModelRequest) fake.Reply {
		if reply := book(r); reply.Calls != nil {
			return reply.Held(gate)
		}
		return book(r)
	})
	for range callerCount {
		gate.Reached()
	}
	history := l.callers[0].History()
	held := strings.TrimPrefix(history[len(history)-1], "user: ")
	freeze(t, frozen.Process)
	f.model.Otherwise(book)
	gate.Open()
	time.Sleep(2 * pace) // so that some requests wait in its sockets
	l.without(frozen)
	time.Sleep(10 * time.Second)
	// Its caller may be waiting on the frozen node itself, which then would still own it.
	l.callers[0].Via(others[0].Server).State()
	frozen.Signal(syscall.SIGCONT)
	l.balance(f.nodes...)
	harness.Equal(t, "the exit code", frozen.Wait(), 1)
	harness.Contains(t, "its log", frozen.Log(), "evicted")
	f.join(1)
	l.balance(f.alive()...)
	l.finish()
	harness.Lacks(t, "the calls", strings.Join(f.tools.Ran(), "\n"), booking(held))
}

func TestANodeJoinsWhileTurnsAreSlow(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	gate := l.holdCalls()
	hosts := l.hosts()
	joined := f.join(1)
	l.balance(f.alive()...)
	for _, c := range l.callers {
		c.Via(joined.Server).State()
	}
	harness.Equal(t, "hosts", l.hosts(), hosts)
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

// holdSlowly has the model answer "Slowly" with "Done", at the gate.
func (f *fleet) holdSlowly() *fake.Gate {
	gate := fake.NewGate(f.t)
	f.model.Otherwise(func(r fake.ModelRequest) fake.Reply {
		if _, text := r.Latest(); text == "Slowly" {
			return fake.Say("Done").Held(gate)
		}
		return book(r)
	})
	return gate
}

func TestARollingRestartFailsNoTurn(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	for _, n := range f.nodes {
		// A turn that it hosts for another node keeps it draining, under load.
		slow, others := f.hostedBy(n)
		gate := f.holdSlowly()
		turn := slow.Via(others[0].Server).Begin("Slowly")
		gate.Reached()
		n.Signal(syscall.SIGTERM)
		n.AwaitLog("draining")
		l.awaitAnswers(3)
		await.Until(t, "its other conversations to be handed over", func() bool { return !slices.Contains(l.hosts(), n.address) })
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
