package voice

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestNativeCallsRunOnTheServerUnseen(t *testing.T) {
	each(t, fake.Dialects, func(t *testing.T, dialect fake.Dialect) {
		l := call(t, dialect)
		first := l.up.Hear("Book what is free")
		first.Call("look", `{"q":"hidden-argument"}`).Done()
		l.up.Asked().Call("book", "{}").Done()
		l.answer(l.up.Asked(), "It is ", "booked.")

		l.heard("It is ", "booked.")
		l.created(2)
		l.noErrors()
		l.upstreamHolds("user: Book what is free", `call: look {"q":"hidden-argument"}`, "tool: look-result", "call: book {}", "tool: book-result", "assistant: It is booked.")
		harness.Equal(t, "bearer", l.tools.Calls()[0].Bearer, fake.Alice.Token)
		harness.Lacks(t, "what the caller got", l.caller.Received(), "function_call", first.CallID, "hidden-argument", "look-result")
		harness.Equal(t, "notices", notices(l.caller), []string{"started look", "finished look", "started book", "finished book"})
		harness.Equal(t, "has no lastTurn", l.alice.State().Get("lastTurn").Int(), 0)
		await.Until(t, "the answer in the history", func() bool { return len(l.alice.History()) == 2 })
		harness.Equal(t, "history", strings.Fields(fmt.Sprint(l.alice.History())), strings.Fields("[user: Book what is free assistant: It is booked.]"))
	})
}

func notices(caller *harness.Call) []string {
	var lines []string
	for _, e := range caller.Events("vocero.tool.started", "vocero.tool.finished") {
		lines = append(lines, strings.TrimPrefix(e.Type(), "vocero.tool.")+" "+e.Get("name").Str)
	}
	return lines
}

func TestWithNativeCallsNothingIsHeld(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	l.ask("Hello").Audio("Hi.")
	l.caller.UntilHeard("Hi.")
}

func TestARoundOfCallsGetsOneFollowUp(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, ga)
	l.ask("Both").Call("book", "{}").Call("look", "{}").Done()
	gate.Reached()
	l.caller.Until("vocero.tool.finished")
	l.created(1)
	gate.Open()
	l.answer(l.up.Asked(), "Done.")
	l.upstreamHolds("user: Both", "call: book {}", "call: look {}", "tool: book-result", "tool: look-result", "assistant: Done.")
	l.created(2)
}

func TestALeadInIsNotRepeated(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	r := l.ask("Look").Say("One ").Call("look", "{}")
	l.created(1)
	r.Say("moment.").Done()
	l.answer(l.up.Asked(), "Here.")
	l.heard("One ", "moment.", "Here.")
	l.created(2)
	l.hasHistory("user: Look", "assistant: One moment.", "assistant: Here.")
}

func TestNoFollowUpWhileAResponseIsActive(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, ga)
	l.ask("Book it").Call("book", "{}").Done()
	gate.Reached()
	l.caller.Send(`{"type":"response.create"}`)
	filler := l.up.Asked().Say("Please hold.")
	l.caller.UntilHeard("Please hold.")
	gate.Open()
	l.caller.Until("vocero.tool.finished")
	l.created(2)

	filler.Done()
	l.answer(l.up.Asked(), "Booked.")
	l.created(3)
	l.noErrors()
}

func TestTheUpstreamStartsAResponseJustAheadOfTheFollowUp(t *testing.T) {
	each(t, map[string]fake.Dialect{"ga": ga, "pipeline": {Pipeline: true}}, func(t *testing.T, dialect fake.Dialect) {
		l, gate := slowCall(t, dialect)
		l.ask("Book it").Call("book", "{}").Done()
		gate.Reached()
		l.up.Preempt()
		gate.Open()
		unaware := l.up.Asked() // began before the result came
		l.flush()
		l.answer(unaware, "Are you there?")
		l.answer(l.up.Asked(), "Booked.")

		l.noErrors()
		l.heard("Are you there?", "Booked.")
		harness.Equal(t, "copies of the result", strings.Count(l.upstreamText(), "book-result"), 1)
		l.ran("book {}")
		l.answer(l.up.Hear("Thanks"), "Goodbye.")
	})
}

func TestCallsOfAResponseThatDidNotCompleteNeverRun(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	for _, status := range []string{"cancelled", "incomplete", "failed"} {
		l.up.Hear("Book it").Call("book", "{}").End(status)
		l.flush()
	}
	l.answer(l.up.Hear("Hello?"), "Hi.")
	l.hasHistory("user: Book it", "user: Book it", "user: Book it", "user: Hello?", "assistant: Hi.")
	l.ran()
}

func TestAFailedResponseNamesItsCause(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	for cause, detail := range map[string]string{
		"insufficient_quota": `{"type":"invalid_request_error","code":"insufficient_quota"}`,
		"response_failed":    `{"type":"response_failed","code":null}`,
	} {
		l.up.Send(`{"type":"response.done","response":{"id":"resp_` + cause + `","status":"failed","status_details":{"error":` + detail + `}}}`)
		harness.Contains(t, "the error", l.fails("speech_error").Raw, cause)
	}
}

func TestVoiceUsesTheSameGate(t *testing.T) {
	t.Parallel()
	strict := fake.Tool{Name: "strict", Schema: `{"type":"object","required":["id"]}`}
	l := newLine(t, ga, []fake.Tool{strict}, `mcp_servers: {reports: {tools: {deny_list: [book]}}}`).dial()
	harness.Equal(t, "tools", l.up.Tools(), []string{"look", "strict"})
	l.ask("Go").Call("book", "{}").Call("strict", "{}").Call("nothing", "{}").Call("look", "{").Done()
	l.answer(l.up.Asked(), "Sorry.")
	harness.Equal(t, "errors in "+l.upstreamText(), strings.Count(l.upstreamText(), "tool: Error"), 4)
	l.ran()
}

func TestALoopFailsTheTurnAndTheNextHasAFreshBudget(t *testing.T) {
	t.Parallel()
	l := call(t, ga, "limits: {max_tool_calls_per_turn: 1}")
	l.ask("Go").Call("book", "{}").Done()
	l.up.Asked().Call("look", "{}").Done()
	last := l.up.Asked()
	offer := last.Create.Get("response")
	harness.Equal(t, "no tools in "+offer.Raw, offer.Get("tool_choice").Str == "none" || offer.Get("tools").Raw == "[]", true)
	last.Call("look", "{}").Done()
	l.fails("tool_loop")

	l.up.Hear("Again").Call("book", "{}").Done()
	l.answer(l.up.Asked(), "Booked.")
	l.ran("book {}", "book {}")
}

func TestAFailedTurnLeavesTheSocketOpen(t *testing.T) {
	each(t, map[string]int{"forbidden": 403, "tool_server_error": 500}, func(t *testing.T, status int) {
		l := call(t, fake.Dialect{Pipeline: true})
		l.tools.Refuse(status)
		l.ask("Book it").Call("book", "{}").Done()
		l.fails(filepath.Base(t.Name()))
		l.tools.Refuse(0)
		l.answer(l.ask("Hello?"), "Hi.")
	})
}

func TestRevocationClosesWith1008(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	l.tools.Refuse(401)
	l.ask("Book it").Call("book", "{}").Done()
	harness.Equal(t, "close code", closedByName(t, l.caller), 1008)
	l.up.Closed()
	l.alice.Say("Hello?").Fails(401, "unauthorized")
}

func TestAToolThatNeverAnswersStillGetsAReply(t *testing.T) {
	t.Parallel()
	l, _ := slowCall(t, ga, "mcp_servers: {reports: {call_timeout_s: 2}}") // time enough to send it
	l.ask("Book it").Call("book", "{}").Done()
	l.answer(l.up.Asked(), "It timed out.")
	harness.Contains(t, "the upstream's conversation", l.upstreamText(), "unknown")
}

func TestTextAndVoiceShareAHistory(t *testing.T) {
	t.Parallel()
	l := newLine(t, ga, nil)
	l.model.Script(fake.Call("look", "{}"), fake.Say("Typed answer."), fake.Say("Yes."))
	l.alice.Say("Typed question").Answers("Typed answer.")
	l.dial()
	l.upstreamHolds("user: Typed question", "call: look {}", "tool: look-result", "assistant: Typed answer.")

	l.up.Hear("Spoken question").Call("book", "{}").Done()
	l.answer(l.up.Asked(), "Spoken answer.")
	l.hasHistory("user: Typed question", "assistant: Typed answer.", "user: Spoken question", "assistant: Spoken answer.")
	l.alice.Say("Sure?").Answers("Yes.")
	harness.Equal(t, "what the model saw", l.model.Last().Lines()[4:],
		[]string{"user: Spoken question", "call: book {}", "tool: book-result", "assistant: Spoken answer.", "user: Sure?"})

	await.Until(t, "the open call to learn of the typed turn", func() bool { return strings.Contains(l.upstreamText(), "user: Sure?\nassistant: Yes.") })
}

func TestALateTranscriptKeepsItsPlace(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	item := l.up.SpeechStarted()
	l.up.SpeechStopped(item)
	l.answer(l.up.Begin(), "Hi.")
	l.answer(l.up.Hear("Second"), "Again.")
	l.up.Transcribe(item, "First")
	l.hasHistory("user: First", "assistant: Hi.", "user: Second", "assistant: Again.")
}

func TestAFailedListingIsReportedAndTheCallRecovers(t *testing.T) {
	t.Parallel()
	l := newLine(t, ga, nil)
	l.tools.Refuse(500)
	l.caller, l.up = l.alice.Dial(), l.speech.Session()
	l.caller.Say("Look")
	l.fails("tool_server_error")

	l.tools.Refuse(0)
	await.Until(t, "the tools to reach the upstream", func() bool {
		l.caller.Type("Look")
		l.flush()
		return len(l.up.Tools()) == 2
	})
}

func TestASpokenTurnThatOutlastsItsTimeFails(t *testing.T) {
	t.Parallel()
	l, _ := slowCall(t, ga, "limits: {turn_timeout_s: 0.2}")
	l.ask("Book it").Call("book", "{}").Done()
	l.fails("turn_timeout")
	l.flush()
}

func TestAStrictClientGetsNoToolEvents(t *testing.T) {
	t.Parallel()
	l := newLine(t, ga, nil)
	l.caller, l.up = l.Dial("?conversation_id="+l.alice.ID, l.alice.Proof(), "User-Agent: Agents/Python 0.30.0"), l.speech.Session()
	l.ask("How are sales?").Call("look", "{}").Done()
	l.answer(l.up.Asked(), "Up.")
	l.ran("look {}")
	harness.Lacks(t, "what the caller got", l.caller.Received(), "vocero.tool")
}
