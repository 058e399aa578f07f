package speech

import (
	"time"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// moments finds the two ends of a caller's wait, for the timeline. It looks at
// frames only while one of them is due.
type moments struct{ silenceDue, audioDue bool }

func (m *moments) reported(request messages.Request) {
	switch request.(type) {
	case messages.Spoke:
		*m = moments{silenceDue: true}
	case messages.Responding:
		*m = moments{audioDue: true}
	}
}

func (m *moments) sent(frame realtime.Frame, visit *directory.Visit) {
	if !m.silenceDue && !m.audioDue {
		return
	}
	switch frame.Event().Type {
	case "input_audio_buffer.speech_stopped", "input_audio_buffer.committed":
		if m.silenceDue {
			m.silenceDue = false
			visit.Notify(conversation.SpeechEnded{})
		}
	case "response.output_audio.delta":
		if m.audioDue {
			m.audioDue = false
			visit.Notify(conversation.AudioBegan{At: time.Now()})
		}
	}
}
