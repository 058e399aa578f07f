//go:build browser

package browser

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/e2e/wire"
)

const (
	appendAudio = "input_audio_buffer.append"
	longAnswer  = "Sales rose twelve percent to four point two million, led by the northern region. " +
		"The south held steady, and the west fell a little after two large customers moved their orders to next quarter."
)

func call(t *testing.T, dialect string, config ...string) (*page, *fake.Session) {
	t.Helper()
	speech := fake.NewSpeech(t, fake.Dialects[dialect])
	p := signIn(t, harness.Serve(t, append(config, speech.Config())...), harness.AdminKey)
	p.click("button", "Start a call")
	upstream := speech.Session()
	upstream.Until(appendAudio)
	return p, upstream
}

// pitch returns the frequency in a frame of 24 kHz audio, or 0 if it is quiet.
func pitch(e wire.Event) float64 {
	pcm, _ := base64.StdEncoding.DecodeString(e.Get("audio").Str)
	var rises, peak, last int16
	for i := 0; i+1 < len(pcm); i += 2 {
		sample := int16(binary.LittleEndian.Uint16(pcm[i:]))
		if last < 0 && sample >= 0 {
			rises++
		}
		peak, last = max(peak, sample), sample
	}
	if peak < 1000 {
		return 0
	}
	return float64(rises) * 24000 / float64(len(pcm)/2)
}

func TestVoiceTurnWithBargeIn(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "get_report"})
	p, upstream := call(t, "ga", tools.Config("reports"))
	harness.Equal(t, "rate", upstream.Settings().Get("audio.input.format.rate").Int(), 24000)
	upstream.UntilFunc("the microphone's tone", func(e wire.Event) bool { return math.Abs(pitch(e)-toneHz) < 15 })

	upstream.Hear("How are sales?").Call("get_report", `{}`).Done()
	const audioMS = 40_000
	answer := upstream.Asked().Text(longAnswer).Audio(make([]string, audioMS/100)...)
	answer.Done() // all of it is with the browser long before it has been played
	p.sees(".tool", "get_report")
	p.sees("#call-state", "Speaking")
	// The microphone's frames of 40 ms are the test's clock.
	frames := len(upstream.Events(appendAudio))
	await.Until(t, "three seconds of the answer", func() bool { return len(upstream.Events(appendAudio)) > frames+75 })

	item := upstream.SpeechStarted()
	truncate := upstream.Until("conversation.item.truncate")
	harness.Equal(t, "truncated item", truncate.Get("item_id").Str, answer.ItemID)
	if played := truncate.Get("audio_end_ms").Int(); played < 1000 || played >= audioMS {
		t.Errorf("the browser says that it played %d ms", played)
	}
	p.sees("#call-state", "Hearing you")
	p.sees(".note", "Interrupted after")
	upstream.SpeechStopped(item)
	upstream.Begin().Say("It fell ", "two percent.").Done()
	p.sees(".message", "It fell two percent.")
	upstream.Transcribe(item, "And the west?") // later than its answer
	p.sees(".message", "And the west?")
	p.shows("How are sales?", longAnswer, "And the west?", "It fell two percent.")
	p.sees("#call-state", "Listening")
	p.sees("#backstage .turn:nth-child(2)", "get_report")
	p.look("voice")

	p.click("button", "Hang up")
	upstream.Closed()
	p.do("", "reload")
	p.sees(".message", "It fell two percent.")
	if heard := p.do(".message >> nth=1", "textContent").Str; heard == longAnswer || !strings.HasPrefix(longAnswer, heard) {
		t.Errorf("the history has %q", heard)
	}
}

func TestApprovalTypingAndMuteInACall(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "pay"})
	p, upstream := call(t, "ga", tools.Config("bank", "tools: {approval_list: [pay]}"))

	p.click("button", "Mute")
	silence := 0
	upstream.UntilFunc("more silence than the tone has", func(e wire.Event) bool {
		if silence++; strings.Trim(e.Get("audio").Str, "A=") != "" {
			silence = 0
		}
		return silence > 30
	})

	p.say("Pay 5.")
	upstream.Asked().Call("pay", `{"amount":5}`).Done()
	p.click("button", "Approve")
	answer := upstream.Asked().Text("Paid.").Audio(make([]string, 400)...)
	harness.Equal(t, "calls", tools.Ran(), []string{`pay {"amount":5}`})
	p.sees("#call-state", "Speaking")
	p.click("button", "Stop")
	upstream.Until("response.cancel")
	upstream.UntilText(answer.ItemID)
	p.sees("#call-state", "Listening")
	p.misses(".problem")
}

func TestCaptionsInEveryDialect(t *testing.T) {
	t.Parallel()
	for dialect := range fake.Dialects {
		t.Run(dialect, func(t *testing.T) {
			t.Parallel()
			p, upstream := call(t, dialect)
			upstream.Hear("Hello.").Say("Good ", "morning.").Audio(make([]string, 400)...).Done()
			p.shows("Hello.", "Good morning.")
			p.sees("#call-state", "Speaking")
			upstream.Hear("Stop.").Say("All right.").Done()
			p.shows("Hello.", "Good morning.", "Stop.", "All right.")
			p.sees("#call-state", "Listening")
			p.misses(".problem")
		})
	}
}

func TestCallsThatCannotStart(t *testing.T) {
	t.Parallel()
	speech := fake.NewSpeech(t, fake.Dialect{})
	speech.SetDown(true)
	p := signIn(t, harness.Serve(t, speech.Config(), "speech: {redial_timeout_s: 0.1}"), harness.AppKey)
	p.click("button", "Start a call")
	p.sees(".problem", "no speech upstream can be reached")
	p.misses("#call-bar")

	p.do("", "denyMicrophone")
	p.click("button", "Start a call")
	p.sees(".problem", "blocked the microphone")
	p.misses("#call-bar")
}

func TestLeavingThePageReportsWhatWasHeard(t *testing.T) {
	t.Parallel()
	p, upstream := call(t, "ga")
	upstream.Hear("How are sales?").Text(longAnswer).Audio(make([]string, 600)...).Done()
	p.sees("#call-state", "Speaking")
	p.sees("#backstage .turn", "answered")
	p.do("", "reload")
	upstream.Closed()
	p.do("", "reload") // the first may have read the history before the call's last word
	p.sees(".message", "How are sales?")
	harness.Lacks(t, "the history", p.do("#transcript", "textContent").Str, longAnswer)
}
