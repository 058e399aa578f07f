package relay

import (
	"strings"
	"testing"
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
