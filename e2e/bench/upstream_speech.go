package main

import (
	"context"
	"net/http"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

func init() { upstreams.HandleFunc("GET /v1/realtime", serveSpeech) }

// serveSpeech is a Realtime upstream with one endless response, whose audio is
// the caller's own, frame for frame.
func serveSpeech(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	const part = `"response_id":"resp_1","item_id":"item_1","output_index":0,"content_index":0`
	ctx := context.WithoutCancel(r.Context()) // a context that can end costs each frame a timer
	replies := []string{`{"type":"session.created","session":{"type":"realtime","id":"sess_1"}}`}
	for {
		for _, reply := range replies {
			if conn.Write(ctx, websocket.MessageText, []byte(reply)) != nil {
				return
			}
		}
		_, event, err := conn.Read(ctx)
		if err != nil {
			return
		}
		switch gjson.GetBytes(event, "type").Str {
		case "input_audio_buffer.append":
			replies = []string{`{"type":"response.output_audio.delta","event_id":"event_1",` + part + `,"delta":` + gjson.GetBytes(event, "audio").Raw + `}`}
		case "response.create":
			replies = []string{
				`{"type":"response.created","response":{"id":"resp_1","status":"in_progress"}}`,
				`{"type":"response.output_audio_transcript.delta",` + part + `,"delta":"Hello."}`,
			}
		default:
			replies = nil
		}
	}
}
