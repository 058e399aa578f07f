package relay

import (
	"strings"
	"testing"

	"github.com/vocerod/vocerod/messages"
)

func TestSpeechMayEndWithoutSpeechStopped(t *testing.T) {
	for _, end := range []string{"input_audio_buffer.committed", "conversation.item.input_audio_transcription.completed"} {
		t.Run(end, func(t *testing.T) {
			s := newScript(t, false)
			s.client(create) // which is never answered
			s.upstream(speech, `{"type":"`+end+`"}`, audio("r1", "fresh"))
			s.has(s.clientGot, 1, "fresh")
		})
	}
}

func TestALateTranscriptWithoutAnIDKeepsItsPlace(t *testing.T) {
	s := newScript(t, false)
	s.upstream(speech, words("r1", "Hi."), `{"type":"conversation.item.input_audio_transcription.completed","transcript":"Hello"}`)
	place := s.conversationGot[3] // after Attach, Recall and Spoke
	s.has(s.conversationGot, 1, strings.Replace(place, "Author:user Text:", "Author:user Text:Hello", 1))
	s.has(s.conversationGot, 2, "Author:user")
}

func TestPushToTalkIsAnswered(t *testing.T) {
	for name, c := range map[string]struct{ before, ack string }{
		"acknowledged":          {`{"type":"vendor.thing"}`, `{"type":"input_audio_buffer.committed","item_id":"u1"}`},
		"not acknowledged":      {`{"type":"vendor.thing"}`, `{"type":"vendor.thing"}`},
		"after detected speech": {speech, `{"type":"input_audio_buffer.committed","item_id":"u1"}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, false)
			s.upstream(c.before)
			s.client(commit, create)
			s.upstream(c.ack, audio("r1", "fresh"))
			s.has(s.clientGot, 1, "fresh")
			s.has(s.upstreamGot, 1, commit)
			s.has(s.conversationGot, 1, "Spoke")
		})
	}
}

func TestACommitBeginsATurnOnlyWhereNoSpeechIsDetected(t *testing.T) {
	s := newScript(t, false)
	s.upstream(speech, `{"type":"input_audio_buffer.committed","item_id":"u1"}`, audio("r1", "heard"))
	s.client(commit)
	s.upstream(`{"type":"input_audio_buffer.committed","item_id":"u2"}`, audio("r1", "heard"))
	s.client(`{"type":"session.update","session":{"audio":{"input":{"turn_detection":null}}}}`, commit)
	s.upstream(audio("r1", "stale"))
	s.has(s.clientGot, 2, "heard")
	s.has(s.clientGot, 0, "stale")
}

func TestASpokenQuestionIsAskedAgainOfTheNextUpstream(t *testing.T) {
	for transcript, asks := range map[string]int{"Hello": 1, "": 0} {
		t.Run(transcript, func(t *testing.T) {
			s := newScript(t, false)
			s.upstream(speech, `{"type":"input_audio_buffer.speech_stopped"}`,
				`{"type":"conversation.item.input_audio_transcription.completed","transcript":"`+transcript+`"}`)
			s.Disconnected()
			s.Connected(false)
			s.FromConversation(messages.Replay{})
			s.has(s.upstreamGot, asks, "response.create")
		})
	}
}
