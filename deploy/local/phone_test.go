//go:build unix

package local

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/e2e/wire"
)

const (
	bytesPerSecond = 48000
	audioDelta     = "response.output_audio.delta"
)

// A phone is a call with a caller on it.
type phone struct {
	*harness.Call
	t      *testing.T
	caller caller
}

// speak says something, and then keeps quiet for long enough to end the turn.
func (p phone) speak(text string) { p.speakAndPause(text, 2*time.Second) }

func (p phone) speakAndPause(text string, pause time.Duration) {
	pcm := append(p.caller.pronounce(p.t, text), make([]byte, pause*bytesPerSecond/time.Second)...)
	for frame := range slices.Chunk(pcm, bytesPerSecond/10) {
		p.Send(fmt.Sprintf(`{"type":"input_audio_buffer.append","audio":%q}`, base64.StdEncoding.EncodeToString(frame)))
	}
}

// answer waits for the end of a response that has these words, and returns its id.
func (p phone) answer(words string) string {
	p.t.Helper()
	done := p.UntilFunc("the answer "+words, func(e wire.Event) bool {
		return e.Type() == "response.done" && strings.Contains(e.Get("response.output").Raw, words)
	})
	return done.Get("response.id").Str
}

// hear waits for an answer, and returns what its audio says, in lower case.
func (p phone) hear(words string) string {
	p.t.Helper()
	id := p.answer(words)
	var pcm []byte
	for _, e := range p.Events(audioDelta) {
		if e.Get("response_id").Str == id {
			frame, err := base64.StdEncoding.DecodeString(e.Get("delta").Str)
			must(p.t, err)
			pcm = append(pcm, frame...)
		}
	}
	text := p.caller.transcribe(p.t, pcm)
	p.t.Logf("heard %q in %.1f s of audio", text, float64(len(pcm))/bytesPerSecond)
	return strings.ToLower(text)
}

// fellSilent checks that no audio of a response came after an event.
func (p phone) fellSilent(responseID string, after wire.Event) {
	p.t.Helper()
	events := p.Events()
	for _, e := range events[slices.IndexFunc(events, func(e wire.Event) bool { return e.Raw == after.Raw }):] {
		if e.Type() == audioDelta && e.Get("response_id").Str == responseID {
			p.t.Fatalf("audio of %s came after %s", responseID, after.Type())
		}
	}
}

func (p phone) hadNoError() {
	p.t.Helper()
	for _, e := range p.Events("error") {
		p.t.Errorf("the caller got %s", e.Raw)
	}
}
