package relay

import (
	"reflect"
	"testing"
	"time"

	"github.com/vocerod/vocerod/messages"
)

func TestWhatIsKeptOfAudioOutlastsItsBuffer(t *testing.T) {
	s := newScript(t, true)
	s.upstream(audio("r1", "held"), words("r1", "Hello."))
	s.has(s.clientGot, 1, audio("r1", "held"))

	s.upstream(done("r1", "completed"), words("r2", "More."), audio("r2", "sent"), audio("r2", "sent"))
	s.client(question, create)
	s.wait(patience)
	s.has(s.upstreamGot, 1, `"item_id":"itemr2"`)

	const spoken = `{"type":"input_audio_buffer.append","audio":"kept"}`
	s.Disconnected()
	s.client(spoken)
	s.Connected(true)
	s.upstream(audio("r3", "early"), words("r3", "Hi."))
	s.FromConversation(messages.Replay{})
	s.has(s.upstreamGot, 1, spoken)
	s.has(s.clientGot, 1, audio("r3", "early"))
}

func TestACallLeavesTheSharedDefaultsAlone(t *testing.T) {
	const operators = `{"audio":{"input":{"turn_detection":{"type":"server_vad"}},"output":{"voice":"marin"}}}`
	defaults := decode(operators)
	s := &script{t: t, now: time.Unix(1, 0)}
	s.Relay = New(s, "call", defaults)
	s.FromConversation(messages.Briefing{Instructions: prompt})
	for range 2 {
		s.Connected(false)
		s.FromConversation(messages.Replay{})
		s.client(`{"type":"session.update","session":{"audio":{"input":{"turn_detection":{"threshold":1}},"output":{"speed":2}}}}`, commit)
		s.Disconnected()
	}
	s.has(s.upstreamGot, 2, "marin")
	if !reflect.DeepEqual(defaults, decode(operators)) {
		t.Errorf("the defaults have become %v", defaults)
	}
}
