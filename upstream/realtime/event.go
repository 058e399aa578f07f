package realtime

import (
	"bytes"
	"cmp"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// An Event is a text frame. Only the strings that relaying speech takes are read
// before they are asked for.
type Event struct {
	gjson.Result
	// Type has the GA spelling, whichever the frame has.
	Type                      string
	ResponseID, ItemID, Delta string

	flat bool
}

// Event reads the frame without copying its audio. So a string taken from the
// event keeps the whole frame in memory: clone one that is kept for long.
func (f Frame) Event() Event {
	if f.Binary {
		return Event{}
	}
	text := unsafe.String(unsafe.SliceData(f.Data), len(f.Data))
	e := Event{Result: gjson.Parse(text)}
	if e.flat = e.readFlat(text); !e.flat {
		for _, key := range []string{"type", "response_id", "item_id", "delta"} {
			e.set(key, e.Get(key).Str)
		}
	}
	return e
}

func (e *Event) set(key, value string) {
	switch key {
	case "type":
		e.Type = cmp.Or(betaTypes[value], value)
	case "response_id":
		e.ResponseID = value
	case "item_id":
		e.ItemID = value
	case "delta":
		e.Delta = value
	}
}

var betaTypes = map[string]string{
	"response.audio.delta":            "response.output_audio.delta",
	"response.audio.done":             "response.output_audio.done",
	"response.audio_transcript.delta": "response.output_audio_transcript.delta",
	"response.audio_transcript.done":  "response.output_audio_transcript.done",
	"response.text.delta":             "response.output_text.delta",
	"response.text.done":              "response.output_text.done",
	"conversation.item.created":       "conversation.item.added",
}

// Borrow reads a frame whose data is lent, and makes a copy unless it is audio.
func (f Frame) Borrow() (Frame, Event) {
	if e := f.Event(); f.Binary || e.isAudio() {
		return f, e
	}
	f.Data = bytes.Clone(f.Data)
	return f, f.Event()
}

// IsAudio reports whether the frame is a piece of sound, from either side.
func (f Frame) IsAudio() bool { return f.Binary || f.Event().isAudio() }

func (e Event) isAudio() bool {
	return e.Type == "input_audio_buffer.append" || e.Type == "response.output_audio.delta"
}

// IsValid reports whether a frame, whose event is e, is JSON with no key twice.
func (f Frame) IsValid(e Event) bool { return e.flat || jsontext.Value(f.Data).IsValid() }

// ItemText returns the words of a message item, written or spoken.
func ItemText(item gjson.Result) string {
	var text []byte
	for part := range item.Get("content").Values() {
		text = append(append(text, part.Get("text").Str...), part.Get("transcript").Str...)
	}
	return string(text)
}
