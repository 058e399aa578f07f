//go:build linux && !race

package limits

import (
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// A line is a call on a capped server.
type line struct {
	t      *testing.T
	speech *fake.Speech
	caller *harness.Call
	up     *fake.Session
}

func dial(t *testing.T, config ...string) line {
	t.Helper()
	t.Parallel()
	speech := fake.NewSpeech(t, fake.Dialect{})
	caller := newRig(t, append(config, speech.Config())...).converse().Dial()
	return line{t, speech, caller, speech.Session()}
}

func (l line) passes(frame, mark string) {
	l.t.Helper()
	l.caller.Send(frame)
	l.up.UntilText(mark)
}

func (l line) fails(want string, words ...string) {
	l.t.Helper()
	event := l.caller.Until("error")
	harness.Equal(l.t, "the code", code(event.Result), want)
	harness.Contains(l.t, "the error", event.Raw, words...)
}

func TestFrames(t *testing.T) {
	l := dial(t)
	const frame = `{"type":"big","note":"*"}`
	l.passes(sized(frame, 16*mib), "big")
	l.up.Send(sized(frame, 16*mib))
	l.caller.Until("big")

	l.up.Send(sized(frame, 64*mib))
	l.up = l.speech.Session()
	l.passes(`{"type":"redialed"}`, "redialed")
	l.caller.Send(sized(frame, 64*mib))
	code, _ := l.caller.Closed()
	harness.Equal(t, "the close code", code, 1009)
}

func TestItemsAndSettings(t *testing.T) {
	l := dial(t)
	l.caller.Type(sized("item*", mib))
	l.up.UntilText("itemx")
	l.caller.Type(sized("item*", 15*mib))
	l.fails("too_large")

	const update = `{"type":"session.update","session":{"type":"realtime","instructions":"settings*"}}`
	l.passes(sized(update, mib), "settingsx")
	l.caller.Send(sized(update, 15*mib))
	l.fails("too_large")
	l.caller.Send(sized(strings.Replace(update, "instructions", "more", 1), mib))
	l.fails("too_large", "come to")

	// Decoded, each of these would take a hundred times its three bytes.
	l.caller.Send(`{"type":"session.update","session":{},"note":` + list(`{"":0}`, 2*mib) + `}`)
	l.fails("bad_request", "more than 500000 values")
	l.caller.Send(`{"type":"conversation.item.create","item":{"role":"user","id":"` + sized("*", 15*mib) + `"}}`)
	l.fails("too_large")
}

func TestNestingInFrames(t *testing.T) {
	l := dial(t)
	for _, template := range []string{
		`{"type":"session.update","session":{"type":"realtime","note":*}}`,
		`{"type":"response.create","response":{"conversation":"none","note":*}}`,
		`{"type":"unknown","note":*}`,
	} {
		l.passes(strings.Replace(template, "*", fake.Nest(justUnderNesting), 1), fake.Nest(justUnderNesting))
		for _, value := range []string{fake.Nest(nearTheDecodersLimit), strings.Repeat("[", 15*mib)} {
			l.caller.Send(strings.Replace(template, "*", value, 1))
			l.fails("bad_request", "nested more than 1000 deep")
		}
	}

	for _, value := range []string{fake.Nest(7 * mib), list("0", 7*mib)} {
		l.up.Send(`{"type":"response.done","response":{"id":"odd","output":` + value + `}}`)
		l.up = l.speech.Session() // it has been redialed
	}
	l.up.Send(`{"type":"session.updated","session":{"note":` + fake.Nest(justUnderNesting) + `}}`)
	l.caller.UntilText(fake.Nest(justUnderNesting))
}

func TestTheRateOfControlEvents(t *testing.T) {
	l := dial(t)
	const control = `{"type":"conversation.item.delete","item_id":"none","event_id":"control"}`
	for range 999 {
		l.caller.Send(control)
	}
	l.passes(`{"type":"response.create"}`, "response.create")
	harness.Lacks(t, "what the caller got", l.caller.Received(), "rate_limited")
	for range 10_000 {
		l.caller.Send(control)
	}
	l.caller.UntilText("rate_limited")
}

func TestHeldAudio(t *testing.T) {
	l := dial(t, "speech: {tool_calling: marker}")
	second := strings.Repeat("x", 48_000)
	speak := func(seconds int) {
		l.caller.Say("Hello")
		r := l.up.Asked()
		for range seconds {
			r.Audio(second)
		}
		r.Text("Late words.").Done()
	}
	speak(125)
	l.caller.Until("response.done")
	harness.Equal(t, "the seconds heard", len(l.caller.Heard()), 125)
	speak(1000)
	l.fails("speech_error", "before its text")
	harness.Equal(t, "the seconds heard", len(l.caller.Heard()), 125)
}

func TestAudioBufferedWhileRedialing(t *testing.T) {
	l := dial(t, "speech: {redial_timeout_s: 90}")
	l.speech.SetDown(true)
	l.up.Drop()
	l.up.Closed()
	await.Until(t, "a redial", func() bool { return l.speech.Dials() > 1 })
	for range 1000 {
		l.caller.Send(sized(`{"type":"input_audio_buffer.append","audio":"*"}`, 64*kib-64))
	}
	l.caller.Send(`{"type":"last"}`, "not JSON")
	l.fails("bad_request") // so all before it has been read
	l.speech.SetDown(false)
	l.up = l.speech.Session()
	l.up.Until("last")
	harness.Equal(t, "the frames kept", len(l.up.Events("input_audio_buffer.append")), 15)
}
