package voice

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// Each way to interrupt returns once vocerod has seen it.
var interrupts = map[string]func(*line){
	"speech": func(l *line) {
		l.up.SpeechStarted()
		l.caller.Until("input_audio_buffer.speech_started")
	},
	"cancel": func(l *line) {
		l.caller.Send(`{"type":"response.cancel","event_id":"own_cancel"}`)
		l.flush()
	},
	"user item": func(l *line) {
		l.caller.Type("Wait")
		l.up.UntilText("Wait")
	},
	"http": func(l *line) { l.alice.Interrupt() },
}

func truncate(itemID string, ms int) string {
	return fmt.Sprintf(`{"type":"conversation.item.truncate","item_id":%q,"content_index":0,"audio_end_ms":%d}`, itemID, ms)
}

func TestNoAudioFollowsAnInterrupt(t *testing.T) {
	each(t, interrupts, func(t *testing.T, interrupt func(*line)) {
		for _, config := range []string{"", markers} {
			l := call(t, ga, config)
			r := l.ask("A story").Say("Once ")
			l.caller.UntilHeard("Once ")
			interrupt(l)
			r.Audio("upon ", "a time")
			l.untilDone(r)
			r.Audio("there was")

			l.answer(l.ask("Another"), "No.")
			l.heard("Once ", "No.")
			l.noErrors()
			harness.Equal(t, "generation", l.alice.State().Get("generation").Int(), 1)
		}
	})
}

func TestACutOffCallIsClosedUpstreamAndNeverSpoken(t *testing.T) {
	each(t, interrupts, func(t *testing.T, interrupt func(*line)) {
		for _, dialect := range []fake.Dialect{ga, {Pipeline: true}} {
			l, gate := slowCall(t, dialect)
			gate.Deaf = true
			l.ask("Book it").Call("book", "{}").Done()
			gate.Reached()
			interrupt(l)
			gate.Cancelled()
			gate.Open()
			await.Until(t, "the call's output", func() bool { return strings.Contains(l.upstreamText(), "tool: ") })

			l.answer(l.ask("Did it work?"), "I am not sure.")
			harness.Contains(t, "the upstream's conversation", l.upstreamText(), "unknown")
			harness.Lacks(t, "what the upstream got", l.up.Received(), "book-result")
			l.created(2)
			l.noErrors()
			l.ran("book {}")
		}
	})
}

func TestANewQuestionDuringACallIsNotBlockedByIt(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, fake.Dialect{Pipeline: true})
	l.ask("Book it").Call("book", "{}").Done()
	gate.Reached()
	l.answer(l.ask("Never mind"), "Fine.")
	l.noErrors()
}

func TestACallInAnInterruptedResponseNeverRuns(t *testing.T) {
	each(t, fake.Dialects, func(t *testing.T, dialect fake.Dialect) {
		l := call(t, dialect)
		l.up.Hear("Book it").Call("book", "{}")
		l.answer(l.up.Hear("No, wait"), "Fine.")
		l.hasHistory("user: Book it", "user: No, wait", "assistant: Fine.")
		l.answer(l.ask("Thanks"), "Goodbye.")
		l.noErrors()
		l.ran()
	})
}

func TestAFinishListCallOutlastsTheInterrupt(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, ga, "mcp_servers: {reports: {tools: {finish_list: [book]}}}")
	l.ask("Book it").Call("book", "{}").Done()
	gate.Reached()
	l.caller.Say("Hello?")
	l.up.UntilText("Hello?")
	gate.Open()
	r := l.up.Asked()
	harness.Contains(t, "the upstream's conversation", l.upstreamText(), "book-result")
	l.answer(r, "It is booked.")
	l.created(2)
}

func TestHistoryKeepsWhatWasHeard(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	l.answer(l.ask("First"), "All ", "of ", "this.")
	second := l.ask("Second")
	l.answer(second, "aaa ", "bbb ", "ccc ", "ddd.") // sent whole, and still playing
	l.up.SpeechStarted()
	l.caller.Until("input_audio_buffer.speech_started")
	l.caller.Send(truncate(second.ItemID, 200))

	await.Until(t, "the answer to be cut", func() bool { return !strings.Contains(fmt.Sprint(l.alice.History()), "ccc") })
	l.Restart()
	history := l.alice.History()
	harness.Equal(t, "history", history[:3], []string{"user: First", "assistant: All of this.", "user: Second"})
	harness.Contains(t, "the cut answer", history[3], "aaa bbb")
	harness.Lacks(t, "the cut answer", history[3], "ccc")
	harness.Equal(t, "truncations", len(l.up.Events("conversation.item.truncate")), 1)
}

func TestTruncationCountsFromTheItemsOwnStart(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	l.answer(l.ask("First"), "a", "b", "c", "d", "e")
	second := l.ask("Second").Say("Once ", "upon ").Text("a time there was a king")
	l.caller.UntilHeard("upon ")
	l.alice.Interrupt()
	l.untilDone(second)
	l.answer(l.ask("Third"), "Yes.")

	for _, cut := range l.up.Events("conversation.item.truncate") {
		if cut.Get("item_id").Str == second.ItemID {
			harness.Equal(t, "within the item's audio: "+cut.Raw, cut.Get("audio_end_ms").Int() <= 200, true)
		}
	}
	cuts := fmt.Sprint(l.up.Events("conversation.item.truncate", "conversation.item.delete"))
	harness.Contains(t, "what was cut upstream", cuts, second.ItemID)
	l.noErrors()
}

func TestAnAnswerThatWasNotHeardAtAllIsNotTruncatedAtZero(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	r := l.ask("Hello").Text("Never heard.")
	l.caller.Until("response.output_audio_transcript.delta")
	l.alice.Interrupt()
	l.untilDone(r)
	l.answer(l.ask("Again"), "Hi.")
	harness.Equal(t, "truncations", len(l.up.Events("conversation.item.truncate")), 0)
	l.hasHistory("user: Hello", "user: Again", "assistant: Hi.")
}

func TestARejectedTruncateDoesNotEndTheCall(t *testing.T) {
	t.Parallel()
	l := call(t, fake.Dialects["pipeline v0.2.12"])
	first := l.ask("A poem").Say("Roses ")
	l.caller.UntilHeard("Roses ")
	l.alice.Interrupt()
	l.untilDone(first)
	r := l.ask("A story").Say("aaa ", "bbb ")
	l.noErrors() // vocerod's own truncate is not the caller's business
	r.Say("ccc ")
	l.caller.UntilHeard("ccc ")
	l.caller.Send(`{"type":"response.cancel"}`, truncate(r.ItemID, 100))
	l.untilDone(r)
	l.answer(l.ask("Another"), "No.")
	harness.Equal(t, "upstream dials", l.speech.Dials(), 1)
}

func TestAResponseThatWasAskedForButNotBegunIsInterruptedToo(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	l.ask("Look").Call("look", "{}").Done()
	followUp := l.up.Asked()
	l.alice.Interrupt()
	followUp.Say("Stale.").Done()
	l.flush()
	l.answer(l.ask("Hello?"), "Hi.")
	l.heard("Hi.")
}

func TestATypedTurnSupersedesASpokenOne(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	r := l.ask("A story").Say("Once ")
	l.caller.UntilHeard("Once ")
	l.model.Script(fake.Say("Typed answer."))
	l.alice.Say("Typed question").Answers("Typed answer.")
	r.Audio("upon")
	l.heard("Once ")
}

func TestASpokenTurnSupersedesATypedOne(t *testing.T) {
	t.Parallel()
	l, gate := call(t, ga), fake.NewGate(t)
	l.model.Script(fake.Say("Never heard").Held(gate))
	typed := l.alice.Begin("Typed question")
	gate.Reached()
	l.answer(l.up.Hear("Spoken question"), "Spoken answer.")
	typed.Wait().Fails(409, "interrupted")
	l.hasHistory("user: Typed question", "user: Spoken question", "assistant: Spoken answer.")
}

func TestTurnsThatWaitTheirTurnInterruptNothing(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	l.answer(l.ask("One"), "First.")
	l.answer(l.up.Hear("Two"), "Second.")
	l.hasHistory("user: One", "assistant: First.", "user: Two", "assistant: Second.")
	harness.Equal(t, "generation", l.alice.State().Get("generation").Int(), 0)
	harness.Equal(t, "cancels", len(l.up.Events("response.cancel")), 0)
}
