package relay

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

const (
	prompt = "Answer about reports."

	question = `{"type":"conversation.item.create","item":{"role":"user","content":[{"text":"Well?"}]}}`
	create   = `{"type":"response.create"}`
	commit   = `{"type":"input_audio_buffer.commit"}`
	speech   = `{"type":"input_audio_buffer.speech_started"}`
)

// A script plays all three sides of a relay, and keeps what each was sent.
type script struct {
	*Relay
	t   *testing.T
	now time.Time

	clientGot, upstreamGot, conversationGot transcripts
}

type transcripts []string

func newScript(t *testing.T, markers bool) *script {
	t.Parallel()
	s := &script{t: t, now: time.Unix(1, 0)}
	s.Relay = New(s, "call", nil)
	s.Connected(markers)
	s.FromConversation(messages.Briefing{Instructions: prompt, Prompt: prompt, Tools: []messages.ToolSpec{{Name: "look", Schema: []byte(`{"type":"object"}`)}}})
	s.FromConversation(messages.Replay{})
	s.upstream(`{"type":"session.created","session":{"type":"realtime"}}`)
	return s
}

func (s *script) Now() time.Time              { return s.now }
func (s *script) ToClient(f realtime.Frame)   { s.clientGot = append(s.clientGot, string(f.Data)) }
func (s *script) ToUpstream(f realtime.Frame) { s.upstreamGot = append(s.upstreamGot, string(f.Data)) }
func (s *script) DropSpeech()                 {}
func (s *script) Wake(time.Duration)          {}
func (s *script) Redial(cause string)         { s.t.Fatal("redialed:", cause) }

func (s *script) ToConversation(request messages.Request) {
	s.conversationGot = append(s.conversationGot, fmt.Sprintf("%T%+v", request, request))
}

func (s *script) client(events ...string) {
	for _, event := range events {
		lend(event, s.FromClient)
	}
}

func (s *script) upstream(events ...string) {
	for _, event := range events {
		lend(event, s.FromUpstream)
	}
}

// lend wipes a frame afterwards, as the next that is read into its buffer would.
func lend(event string, to func(realtime.Frame)) {
	data := []byte(event)
	to(realtime.Frame{Data: data})
	clear(data)
}

func (s *script) wait(d time.Duration) {
	s.now = s.now.Add(d)
	s.Tick()
}

// has checks how often some text is in what a side was sent.
func (s *script) has(got transcripts, n int, text string) {
	s.t.Helper()
	if all := strings.Join(got, "\n"); strings.Count(all, text) != n {
		s.t.Errorf("want %q %d times in:\n%s", text, n, all)
	}
}

// audio is a piece of a response, which may have no id.
func audio(id, sound string) string {
	return fmt.Sprintf(`{"type":"response.output_audio.delta","response_id":%q,"item_id":"item%s","delta":%q}`, id, id, sound)
}

func words(id, text string) string {
	return fmt.Sprintf(`{"type":"response.output_audio_transcript.delta","response_id":%q,"item_id":"item%s","delta":%q}`, id, id, text)
}

func done(id, status string) string {
	return fmt.Sprintf(`{"type":"response.done","response":{"id":%q,"status":%q}}`, id, status)
}

func call(id, callID, name string) string {
	return fmt.Sprintf(`{"type":"response.function_call_arguments.done","response_id":%q,"call_id":%q,"name":%q}`, id, callID, name)
}
