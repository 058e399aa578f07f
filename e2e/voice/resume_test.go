package voice

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const expired = `{"type":"error","error":{"type":"invalid_request_error","code":"session_expired","message":"Your session hit the maximum duration."}}`

// redialled waits for the next upstream session, and for what is replayed to it.
func (l *line) redialled(speech *fake.Speech) {
	l.t.Helper()
	l.up = speech.Session()
	l.up.Until("session.update")
	l.flush()
}

func TestALostUpstreamIsRedialledAndToldEverything(t *testing.T) {
	each(t, fake.Dialects, func(t *testing.T, dialect fake.Dialect) {
		l := call(t, dialect)
		l.caller.Send(`{"type":"session.update","session":{"type":"realtime","instructions":"Be brief.","audio":{"output":{"voice":"cedar"}}}}`)
		l.caller.Send(`{"type":"session.update","session":{"type":"realtime","tools":[` + ownTool + `]}}`)
		l.up.Hear("Book it").Call("book", "{}").Done()
		l.answer(l.up.Asked(), "Booked.")
		l.hasHistory("user: Book it", "assistant: Booked.")

		l.up.Drop()
		l.redialled(l.speech)
		l.upstreamHolds("user: Book it", "call: book {}", "tool: book-result", "assistant: Booked.")
		harness.Contains(t, "instructions", l.up.Settings().Get("instructions").Str, prompt, "Alice", "Be brief.")
		harness.Equal(t, "voice", l.up.Settings().Get("audio.output.voice").Str, "cedar")
		harness.Equal(t, "tools", l.up.Tools(), []string{"book", "look", "show_map"})
		l.created(0)

		l.answer(l.ask("Thanks"), "Goodbye.")
		l.noErrors()
		harness.Equal(t, "session.created events", len(l.caller.Events("session.created")), 1)
		harness.Lacks(t, "what the caller got", l.caller.Received(), "book-result", "function_call")
		l.hasHistory("user: Book it", "assistant: Booked.", "user: Thanks", "assistant: Goodbye.")
	})
}

func TestTheUpstreamExpiresWhileAToolRuns(t *testing.T) {
	each(t, map[string]string{"native": "", "markers": markers}, func(t *testing.T, config string) {
		l, gate := slowCall(t, ga, config)
		if r := l.ask("Book it"); config == markers {
			r.Say(fake.Marker("book", "{}")).Done()
		} else {
			r.Call("book", "{}").Done()
		}
		gate.Reached()
		l.up.Send(expired)
		l.up.Close(1000)
		l.redialled(l.speech)
		gate.Open()

		l.answer(l.up.Asked(), "Booked.")
		harness.Equal(t, "copies of the result in "+l.upstreamText(), strings.Count(l.upstreamText(), "book-result"), 1)
		l.created(1)
		l.noErrors()
		l.ran("book {}")
	})
}

func TestAQuestionIsAnsweredThoughItsUpstreamDied(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	l.ask("Book it").Call("book", "{}").Done()
	l.up.Asked()
	l.up.Drop()
	l.redialled(l.speech)
	l.answer(l.up.Asked(), "Booked.")
	l.upstreamHolds("user: Book it", "call: book {}", "tool: book-result", "assistant: Booked.")
	l.ran("book {}")
}

func TestAResponseCutByALostUpstreamIsEndedForTheCaller(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	r := l.ask("A story").Say("Once ")
	l.caller.UntilHeard("Once ")
	l.up.Drop()
	l.untilDone(r)
}

func TestFallbacksTakeOverWithTheAudioSpokenMeanwhile(t *testing.T) {
	each(t, map[string]func(*fake.Speech, bool){"down": (*fake.Speech).SetDown, "full": (*fake.Speech).SetFull},
		func(t *testing.T, disable func(*fake.Speech, bool)) {
			fallback := fake.NewSpeech(t, fake.Dialect{Pipeline: true})
			l := call(t, ga, fmt.Sprintf("speech: {fallbacks: [{url: %q}]}", fallback.URL))
			l.answer(l.ask("Hello"), "Hi.")
			l.hasHistory("user: Hello", "assistant: Hi.")
			disable(l.speech, true)
			l.up.Drop()
			await.Until(t, "a redial", func() bool { return l.speech.Dials() > 1 })
			l.caller.Send(`{"type":"input_audio_buffer.append","audio":"AAAA"}`, `{"type":"input_audio_buffer.append","audio":"BBBB"}`)

			l.redialled(fallback)
			l.upstreamHolds("user: Hello", "assistant: Hi.")
			harness.Equal(t, "the fallback's key", l.up.Request.Header.Get("Authorization"), "")
			var audio string
			for _, e := range l.up.Events("input_audio_buffer.append") {
				audio += e.Get("audio").Str
			}
			harness.Equal(t, "audio", audio, "AAAABBBB")
			l.noErrors()
		})
}

func TestAFallbackServesTheFirstDialToo(t *testing.T) {
	t.Parallel()
	fallback := fake.NewSpeech(t, ga)
	l := newLine(t, ga, nil, fmt.Sprintf("speech: {fallbacks: [{url: %q}]}", fallback.URL))
	l.speech.SetFull(true)
	l.speech = fallback
	l.dial()
	l.answer(l.ask("Hello"), "Hi.")
}

func TestWhenEveryUpstreamFailsTheCallerIsTold(t *testing.T) {
	t.Parallel()
	l := call(t, ga, "speech: {redial_timeout_s: 0.1}")
	l.speech.SetDown(true)
	l.up.Drop()
	harness.Lacks(t, "the error", l.fails("speech_error").Raw, fake.SpeechKey)
	closedByName(t, l.caller)
}

func TestACallerResumesAfterACrash(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, ga)
	l.up.Hear("Look").Call("look", "{}").Done()
	l.answer(l.up.Asked(), "Free.")
	l.up.Hear("Book it").Call("book", "{}").Done()
	gate.Reached()
	l.Kill()
	l.Restart()

	l.dial()
	lines := l.up.Lines()
	harness.Equal(t, "the replay", lines[:len(lines)-1], []string{"user: Look", "call: look {}", "tool: look-result", "assistant: Free.", "user: Book it", "call: book {}"})
	harness.Contains(t, "the last outcome", lines[len(lines)-1], "unknown")
	l.created(0)
	l.ran("look {}", "book {}")
}

func TestMarkerHistoryIsReplayedUnseen(t *testing.T) {
	t.Parallel()
	l := call(t, fake.Dialect{Pipeline: true}, markers)
	l.ask("Look").Say(lookMarker).Done()
	l.answer(l.up.Asked(), "Here.")
	l.hasHistory("user: Look", "assistant: Here.")
	l.caller.Drop()

	l.dial()
	harness.Contains(t, "the replay", l.upstreamText(), "user: Look", "look-result", "assistant: Here.")
	harness.Lacks(t, "the replay", l.up.Received(), "function_call")
	l.sawNothingOf()
}

func TestARoundOfCallsStraddlesTwoUpstreams(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, ga)
	l.ask("Both").Call("book", "{}").Call("look", "{}").Done()
	l.caller.Until("vocero.tool.finished")
	l.up.Drop()
	l.redialled(l.speech)
	gate.Open()
	l.answer(l.up.Asked(), "Done.")
	harness.Equal(t, "results in "+l.upstreamText(), strings.Count(l.upstreamText(), "-result"), 2)
}
