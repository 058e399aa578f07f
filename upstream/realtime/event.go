package realtime

import (
	"bytes"
	"encoding/json/jsontext"
	"unsafe"

	"github.com/segmentio/asm/ascii"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/shape"
)

// An Event is a text frame. Only the strings that relaying speech takes are read
// before they are asked for.
type Event struct {
	Raw string
	// Type has the GA spelling, whichever the frame has.
	Type                      string
	ResponseID, ItemID, Delta string

	flat bool
}

// Get returns the value at a [gjson] path.
func (e Event) Get(path string) gjson.Result { return gjson.Get(e.Raw, path) }

// Event reads the frame without copying its audio. So a string taken from the
// event keeps the whole frame in memory: clone one that is kept for long.
func (f Frame) Event() (e Event) {
	if !f.Binary && !e.readFlat(f.text()) {
		e.parse(f.text())
	}
	return e
}

// Borrow reads a frame from a peer, whose data is lent, and makes a copy unless it
// is audio. It returns a [shape.Error] for one that is not safe to parse.
func (f Frame) Borrow() (_ Frame, e Event, err error) {
	if f.Binary {
		return f, e, nil
	}
	if !e.readFlat(f.text()) {
		if err := shape.Check(f.Data); err != nil {
			return f, e, err
		}
		e.parse(f.text())
	}
	if !e.isAudio() {
		f.Data = bytes.Clone(f.Data)
		e = f.Event()
	}
	return f, e, nil
}

func (f Frame) text() string { return unsafe.String(unsafe.SliceData(f.Data), len(f.Data)) }

func (e *Event) parse(text string) {
	*e = Event{Raw: gjson.Parse(text).Raw}
	if e.set("type", e.Get("type").Str); e.Type == appendAudio {
		return // looking for a field that it lacks would read all its audio
	}
	for _, key := range []string{"response_id", "item_id", "delta"} {
		e.set(key, e.Get(key).Str)
	}
}

func (e *Event) set(key, value string) {
	switch key {
	case "type":
		e.Type = gaType(value)
	case "response_id":
		e.ResponseID = value
	case "item_id":
		e.ItemID = value
	case "delta":
		e.Delta = value
	}
}

const (
	appendAudio = "input_audio_buffer.append"
	audioDelta  = "response.output_audio.delta"
)

func gaType(name string) string {
	switch name {
	case "response.audio.delta":
		return audioDelta
	case "response.audio.done":
		return "response.output_audio.done"
	case "response.audio_transcript.delta":
		return "response.output_audio_transcript.delta"
	case "response.audio_transcript.done":
		return "response.output_audio_transcript.done"
	case "response.text.delta":
		return "response.output_text.delta"
	case "response.text.done":
		return "response.output_text.done"
	case "conversation.item.created":
		return "conversation.item.added"
	default:
		return name
	}
}

// IsAudio reports whether the frame is a piece of sound, from either side.
func (f Frame) IsAudio() bool { return f.Binary || f.Event().isAudio() }

func (e Event) isAudio() bool { return e.Type == appendAudio || e.Type == audioDelta }

// IsValid reports whether a frame, whose event is e, is JSON with no key twice.
func (f Frame) IsValid(e Event) bool {
	return (e.flat && ascii.ValidPrint(f.Data)) || jsontext.Value(f.Data).IsValid()
}

// ItemText returns the words of a message item, written or spoken.
func ItemText(item gjson.Result) string {
	var text []byte
	for part := range item.Get("content").Values() {
		text = append(append(text, part.Get("text").Str...), part.Get("transcript").Str...)
	}
	return string(text)
}
