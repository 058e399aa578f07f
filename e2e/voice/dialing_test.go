package voice

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// silentUpstream leaves every handshake unanswered.
func silentUpstream(t *testing.T) (config string, dials *atomic.Int64) {
	t.Helper()
	dials = new(atomic.Int64)
	url := fake.Serve(t, func(_ http.ResponseWriter, r *http.Request) {
		dials.Add(1)
		<-r.Context().Done()
	})
	return fmt.Sprintf("speech: {url: ws%s, redial_timeout_s: 3600}", strings.TrimPrefix(url, "http")), dials
}

func TestHangingUpEndsTheFirstDialing(t *testing.T) {
	t.Parallel()
	silent, _ := silentUpstream(t)
	l := newLine(t, ga, nil, silent)
	caller := l.Handshake("", harness.Bearer(harness.AppKey))
	caller.Say("Hello")
	caller.Drop()
	harness.Equal(t, "reason", l.AwaitLog("call_ended").Get("reason").Str, "hung_up")
}

func TestAllThatIsSentDuringASlowStartReachesTheFallback(t *testing.T) {
	t.Parallel()
	silent, dials := silentUpstream(t)
	fallback := fake.NewSpeech(t, ga)
	l := newLine(t, ga, nil, silent, fmt.Sprintf("speech: {fallbacks: [{url: %q}]}", fallback.URL))
	l.caller = l.Handshake("", harness.Bearer(harness.AppKey))
	go l.caller.Read(nil)
	l.caller.Send(`{"type":"session.update","session":{"type":"realtime","instructions":"Be brief."}}`)
	var sent, got []string
	for i := range 32 { // twice what is kept during a redial
		sent = append(sent, fmt.Sprintf("%04d", i))
		l.caller.Send(`{"type":"input_audio_buffer.append","audio":"` + sent[i] + strings.Repeat("A", 64<<10) + `"}`)
	}

	l.up = fallback.Session()
	l.answer(l.ask("Hello"), "Hi.")
	l.noErrors()
	for _, e := range l.up.Events("input_audio_buffer.append") {
		got = append(got, e.Get("audio").Str[:4])
	}
	harness.Equal(t, "the audio", got, sent)
	harness.Contains(t, "instructions", l.up.Settings().Get("instructions").Str, prompt, "Be brief.")
	harness.Equal(t, "the silent upstream was dialed again", dials.Load() > 1, false)
}
