//go:build cluster

package cluster

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/messages"
)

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
	c := f.login()
	host, _ := f.around(c)
	usurp := func(records ...messages.Record) {
		epoch, _, err := f.store.Claim(t.Context(), c.ID)
		must(t, err)
		done := make(chan error, 1)
		f.store.Append(c.ID, epoch, records, func(err error) { done <- err })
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

func TestACallResumesWhenItsHostHasDied(t *testing.T) {
	f := newFleet(t, 2)
	c := f.login()
	host, others := f.around(c)
	c.Via(others[0].Server).Say("A table").Answers(booked("A table"))
	caller := c.Dial()
	f.speech.Session()
	host.Kill()
	code, _ := caller.Closed()
	harness.Equal(t, "the close code", code, 1012)

	c.Dial().Say("And a taxi")
	up := f.speech.Session()
	up.Asked()
	harness.Contains(t, "the upstream's conversation", fmt.Sprint(up.Lines()), booked("A table"), "And a taxi")
}

// The member advertises a port that nothing listens on.
func TestAMemberOutOfReachKeepsItsConversations(t *testing.T) {
	f := newFleet(t, 0)
	p, _ := f.start(freeAddress(t), fmt.Sprintf("cluster: {advertise: %q}", freeAddress(t)))
	hidden := harness.Attach(p)
	c := hidden.Login(fake.Alice.Phone)
	c.Say("A table").Answers(booked("A table"))

	p, _ = f.start(freeAddress(t))
	other := harness.Attach(p)
	c.Via(other).Say("A taxi").Fails(http.StatusServiceUnavailable, "unavailable", "cannot be reached")
	harness.Contains(t, "the members", other.Actors().Get("members").Raw, "unreachable")
	c.Via(hidden).At(2).Say("A taxi").Answers(booked("A taxi"))
}
