package voice

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

var lookMarker = fake.Marker("look", `{"q":"hidden-argument"}`)

// sawNothingOf checks that no event of these responses reached the caller.
func (l *line) sawNothingOf(hidden ...*fake.Response) {
	l.t.Helper()
	l.flush()
	var got strings.Builder
	for _, e := range l.caller.Events() {
		if e.Type() != "session.update" { // an upstream's echo passes unchanged
			got.WriteString(e.Raw + "\n")
		}
	}
	harness.Lacks(l.t, "what the caller got", got.String(), "VOCERO_MCP", "hidden-argument", "look-result", "book-result")
	for _, r := range hidden {
		harness.Lacks(l.t, "what the caller got", got.String(), r.ID+`"`, r.ItemID+`"`)
	}
}

func TestFiveTurnsOfTwoMarkersEach(t *testing.T) {
	each(t, fake.Dialects, func(t *testing.T, dialect fake.Dialect) {
		l := call(t, dialect, markers, "limits: {max_tool_calls_per_turn: 2}")
		harness.Contains(t, "instructions", l.up.Settings().Get("instructions").Str, prompt, "<<<VOCERO_MCP", "look", `  "type": "object"`)
		harness.Equal(t, "native tools", l.up.Tools(), nil)

		var hidden []*fake.Response
		var heard, history, ran []string
		for turn := range 5 {
			question, answer := fmt.Sprint("Question ", turn), fmt.Sprintf("Answer%d.", turn)
			r := l.ask(question)
			for _, tool := range []string{"look", "book"} {
				marker := fake.Marker(tool, `{"q":"hidden-argument"}`)
				r.Say(marker[:2], marker[2:9], marker[9:]).Done()
				hidden, ran = append(hidden, r), append(ran, tool+` {"q":"hidden-argument"}`)
				r = l.up.Asked()
				harness.Equal(t, tool+"'s results upstream", strings.Count(l.upstreamText(), tool+"-result"), turn+1)
			}
			l.answer(r, answer)
			heard, history = append(heard, answer), append(history, "user: "+question, "assistant: "+answer)
		}
		l.heard(heard...)
		l.sawNothingOf(hidden...)
		l.ran(ran...)
		l.created(15)
		l.noErrors()
		harness.Equal(t, "response.done events", len(l.caller.Events("response.done")), 5)
		l.hasHistory(history...)
	})
}

func TestAMarkerSplitAtEveryByteIsNeverHeard(t *testing.T) {
	each(t, fake.Dialects, func(t *testing.T, dialect fake.Dialect) {
		l := call(t, dialect, markers)
		marker, pieces := l.up.Hear("Look"), strings.Split(" "+lookMarker+"\n", "")
		marker.Audio(pieces...).Text(pieces...).Audio("tail").Done()
		l.answer(l.up.Asked(), "Here.")
		l.heard("Here.")
		l.sawNothingOf(marker)
		l.ran(`look {"q":"hidden-argument"}`)
	})
}

func TestAnAnswerIsReleasedAsSoonAsItsTextShows(t *testing.T) {
	t.Parallel()
	l := call(t, ga, markers)
	r := l.ask("Hello").Audio("a", "b").Text(" <<").Audio("c").Text("< is no marker")
	l.caller.UntilHeard("c")
	r.Audio("d")
	l.caller.UntilHeard("d")
	r.Done()
	l.untilDone(r)

	var order []string
	for _, e := range l.caller.Events("response.created", "response.output_audio.delta", "response.output_audio_transcript.delta") {
		order = append(order, strings.TrimSuffix(strings.TrimPrefix(e.Type(), "response.output_"), ".delta"))
	}
	harness.Equal(t, "order", order, []string{"response.created", "audio", "audio", "audio_transcript", "audio", "audio_transcript", "audio"})
	l.heard("a", "b", "c", "d")
}

func TestWhatEndsUndecidedIsAnAnswer(t *testing.T) {
	t.Parallel()
	l := call(t, ga, markers)
	l.answer(l.ask("One"), "<<<")
	silent := l.ask("Two").Audio("no transcript")
	silent.Done()
	l.untilDone(silent)
	l.heard("<<<", "no transcript")
}

func TestAMalformedMarkerFailsTheTurnUnheard(t *testing.T) {
	each(t, fake.Dialects, func(t *testing.T, dialect fake.Dialect) {
		l := call(t, dialect, markers)
		broken := l.ask("Look").Say(`<<<VOCERO_MCP {"name":`, `>>>`)
		broken.Done()
		l.fails("malformed_tool_marker")
		l.answer(l.ask("Hello?"), "Hi.")
		l.heard("Hi.")
		harness.Lacks(t, "what the caller got", l.caller.Received(), broken.ID+`"`)
		l.ran()
	})
}

func TestOutputStopsAtAMarkerAfterText(t *testing.T) {
	t.Parallel()
	l := call(t, ga, markers)
	r := l.ask("Look").Say("One moment. ")
	l.caller.UntilHeard("One moment. ")
	r.Say("<<", lookMarker[2:], " More.").Done()
	l.fails("malformed_tool_marker")
	l.heard("One moment. ")
	harness.Lacks(t, "what the caller got", l.caller.Received(), "hidden-argument", `\u003c`, "<<")
	l.ran()
}

func TestAnInterruptedMarkerRunsNothing(t *testing.T) {
	each(t, fake.Dialects, func(t *testing.T, dialect fake.Dialect) {
		l := call(t, dialect, markers)
		marker := l.up.Hear("Look").Say(lookMarker)
		l.answer(l.up.Hear("Stop"), "Stopped.")
		l.heard("Stopped.")
		l.sawNothingOf(marker)
		l.hasHistory("user: Look", "user: Stop", "assistant: Stopped.")
		l.ran()
	})
}

func TestHeldAudioIsDroppedByAnInterrupt(t *testing.T) {
	t.Parallel()
	l := call(t, ga, markers)
	r := l.ask("Hello").Audio("held")
	l.caller.Send(`{"type":"response.cancel"}`)
	l.up.Until("response.cancel")
	r.Text("Too late.")
	l.answer(l.ask("Again"), "Hi.")
	l.heard("Hi.")
}

func TestACutOffMarkerCallIsReportedUpstream(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, fake.Dialect{Pipeline: true}, markers)
	l.up.Hear("Book it").Say(fake.Marker("book", "{}")).Done()
	gate.Reached()
	l.up.SpeechStarted()
	gate.Cancelled()
	await.Until(t, "the call's outcome upstream", func() bool { return strings.Contains(l.upstreamText(), "unknown") })
	l.created(0)
}

func TestMarkersInATextOnlyResponse(t *testing.T) {
	each(t, map[string]string{"ga": "response.output_text", "beta": "response.text"}, func(t *testing.T, kind string) {
		l := call(t, ga, markers)
		write := func(r *fake.Response, text string) {
			l.up.Send(fmt.Sprintf(`{"type":"%s.delta","response_id":%q,"item_id":%q,"delta":%q}`, kind, r.ID, r.ItemID, text))
			r.Done()
		}
		marker := l.ask("Look")
		write(marker, lookMarker)
		write(l.up.Asked(), "Here.")
		l.hasHistory("user: Look", "assistant: Here.")
		harness.Equal(t, "text", l.caller.Until("response.output_text.delta").Get("delta").Str, "Here.")
		l.sawNothingOf(marker)
	})
}
