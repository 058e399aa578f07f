package realtime

import (
	"bytes"
	"encoding/json"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/shape"
	"github.com/vocerod/vocerod/messages"
)

// A Frame is one websocket message. Nobody changes its data while it is in use.
type Frame struct {
	Data   []byte
	Binary bool
	// Speech marks a piece of an answer, which an interruption makes stale.
	Speech bool
}

// Check returns a [shape.Error] for a frame that is not safe to parse.
func (f Frame) Check() error {
	if f.Binary {
		return nil
	}
	return shape.Check(f.Data)
}

// A shorter key is a placeholder, and would be struck from innocent words.
const shortestKey = 8

// Without strikes an upstream's key from its report of an error.
func (f Frame) Without(key messages.Secret) Frame {
	secret := []byte(key.Reveal())
	if f.Speech || len(secret) < shortestKey || !bytes.Contains(f.Data, secret) {
		return f
	}
	if e := f.Event(); e.Get("error").Exists() || e.Get("response.status_details.error").Exists() {
		f.Data = bytes.ReplaceAll(f.Data, secret, []byte(key.String()))
	}
	return f
}

// An Object is a JSON object to be sent.
type Object = map[string]any

// Encode makes a frame of an event, which must be one that marshals.
func Encode(event Object) Frame {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(event); err != nil {
		panic(err)
	}
	return Frame{Data: bytes.TrimSpace(data.Bytes())}
}

// An Event is a text frame, read only as far as its fields are asked for.
type Event struct {
	gjson.Result
	// Type has the GA spelling, whichever the frame has.
	Type string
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

// Event reads the frame without copying its audio. So a string taken from the
// event keeps the whole frame in memory: clone one that is kept for long.
func (f Frame) Event() Event {
	if f.Binary {
		return Event{}
	}
	e := Event{Result: gjson.Parse(unsafe.String(unsafe.SliceData(f.Data), len(f.Data)))}
	e.Type = e.Get("type").Str
	if ga, isBeta := betaTypes[e.Type]; isBeta {
		e.Type = ga
	}
	return e
}

// IsAudio reports whether the frame is a piece of sound, from either side.
func (f Frame) IsAudio() bool {
	kind := f.Event().Type
	return f.Binary || kind == "input_audio_buffer.append" || kind == "response.output_audio.delta"
}

// ItemText returns the words of a message item, written or spoken.
func ItemText(item gjson.Result) string {
	var text []byte
	for part := range item.Get("content").Values() {
		text = append(append(text, part.Get("text").Str...), part.Get("transcript").Str...)
	}
	return string(text)
}
