package reasoning

import (
	"fmt"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestAStaleTurnRunsNothing(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	c := d.alice()
	c.At(5).Say("five").Answers("five")
	c.At(5).Say("five again").Fails(409, "stale_turn")
	c.At(4).Say("four").Fails(409, "stale_turn")
	c.At(4).Say("four", harness.Streamed).Fails(409, "stale_turn")
	c.At(9).Say("nine").Answers("nine")

	harness.Equal(t, "model requests", len(d.model.Requests()), 2)
	c.HasHistory("user: five", "assistant: five", "user: nine", "assistant: nine")
	hasLastTurn(t, c, 9)
	hasGeneration(t, c, 0)
}

func TestADuplicateLeavesTheRunningTurnAlone(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := newDesk(t, nil)
	d.model.Script(fake.Say("Done.").Held(gate))
	c := d.alice()
	turn := c.Begin("Go")
	gate.Reached()
	c.At(1).Say("Go").Fails(409, "stale_turn")
	gate.Open()
	turn.Wait().Answers("Done.")
}

func TestANewerTurnSupersedes(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := newDesk(t, nil)
	d.model.Script(fake.Say("Never heard").Held(gate), fake.Say("Tuesday it is."))
	c := d.alice()
	first := c.Begin("Monday")
	gate.Reached()
	c.Say("No, Tuesday").Answers("Tuesday it is.")
	first.Wait().Fails(409, "interrupted")
	gate.Cancelled()

	c.HasHistory("user: Monday", "user: No, Tuesday", "assistant: Tuesday it is.")
	hasGeneration(t, c, 1)
}

func TestHangingUpInterrupts(t *testing.T) {
	t.Parallel()
	for _, accept := range []string{"Accept: application/json", harness.Streamed} {
		gate := fake.NewGate(t)
		d := newDesk(t, nil)
		d.model.Script(fake.Call("anything", "{}").Held(gate))
		c := d.alice()
		turn := c.Begin("Go", accept)
		gate.Reached()
		turn.HangUp()
		gate.Cancelled()
		hasGeneration(t, c, 1)
		c.Interrupt(harness.Turn(1))
		hasGeneration(t, c, 1)
		c.At(1).Say("Go").Fails(409, "stale_turn")
	}
}

func TestGenerationRisesOncePerInterruptedTurn(t *testing.T) {
	t.Parallel()
	c := echoDesk(t).alice()
	c.Say("one").Answers("one")
	c.Say("two").Answers("two")
	c.Interrupt(harness.Turn(1))
	hasGeneration(t, c, 0)
	c.Interrupt(harness.Turn(2))
	hasGeneration(t, c, 1)
	c.Interrupt(harness.Turn(2))
	hasGeneration(t, c, 1)
	c.Say("three").Answers("three")
	hasGeneration(t, c, 1)
}

func TestAnOldInterruptLeavesTheRunningTurnAlone(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	d := newDesk(t, nil)
	d.model.Script(fake.Say("One."), fake.Say("Two.").Held(gate))
	c := d.alice()
	c.Say("one").Answers("One.")
	turn := c.Begin("two")
	gate.Reached()
	c.Interrupt(harness.Turn(1))
	gate.Open()
	turn.Wait().Answers("Two.")
}

func TestAnInterruptThatOvertakesItsTurnIsRemembered(t *testing.T) {
	t.Parallel()
	d := echoDesk(t)
	c := d.alice()
	c.Interrupt(harness.Turn(1))
	c.Say("one").Fails(409, "interrupted")
	harness.Equal(t, "model requests", len(d.model.Requests()), 0)
	c.Say("two").Answers("two")
	hasGeneration(t, c, 1)
}

func TestAnInterruptCancelsTheModel(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	c := d.alice()
	for _, headers := range [][]string{{harness.Turn(1)}, nil} {
		gate := fake.NewGate(t)
		d.model.Script(fake.Say("Never heard").Held(gate))
		turn := c.Begin("Go")
		gate.Reached()
		c.Interrupt(headers...)
		turn.Wait().Fails(409, "interrupted")
		gate.Cancelled()
	}
	hasGeneration(t, c, 2)
	c.HasHistory("user: Go", "user: Go")
}

func TestAnInterruptEndsAStream(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	d.model.Script(fake.Say("Once upon").Held(fake.NewGate(t)))
	c := d.alice()
	turn := c.Begin("A story", harness.Streamed)
	turn.AwaitText("Once upon")
	c.Interrupt()
	harness.Equal(t, "events", eventNames(turn.Wait().Events()), []string{"delta", "error interrupted"})
}

func TestAnEarlyInterruptIsForItsOwnTurnAlone(t *testing.T) {
	t.Parallel()
	c := echoDesk(t).alice()
	c.Interrupt(harness.Turn(2))
	c.Interrupt(harness.Turn(4))
	c.Say("one").Answers("one")
	c.Say("two").Fails(409, "interrupted")
	c.Say("three").Answers("three")
	c.Say("four").Fails(409, "interrupted")
	c.Say("five").Answers("five")
	hasGeneration(t, c, 2)
}

func TestOfTurnsThatRaceTheHighestIsAnswered(t *testing.T) {
	t.Parallel()
	c := echoDesk(t).alice()
	var turns []*harness.Pending
	for n := range 10 {
		turns = append(turns, c.Begin(fmt.Sprint(n+1)))
	}
	for n, turn := range turns[:9] {
		if r := turn.Wait(); r.Status != 409 {
			r.Answers(fmt.Sprint(n + 1))
		}
	}
	turns[9].Wait().Answers("10")
	hasLastTurn(t, c, 10)
}
