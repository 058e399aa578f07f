package realtime

import (
	"bytes"
	"encoding/json"

	"github.com/vocerod/vocerod/messages"
)

// A Frame is one websocket message. Nobody changes its data while it is in use.
type Frame struct {
	Data   []byte
	Binary bool
	// Speech marks a piece of an answer, which an interruption makes stale.
	Speech bool
}

// Without strikes an upstream's key from its report of an error.
func (f Frame) Without(key messages.Secret) Frame {
	if f.Speech || key == "" || !bytes.Contains(f.Data, []byte(key.Reveal())) {
		return f
	}
	if e := f.Event(); e.Get("error").Exists() || e.Get("response.status_details.error").Exists() {
		f.Data = []byte(key.StrikeFrom(string(f.Data)))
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
