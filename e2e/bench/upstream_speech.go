//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

// monologue is the metadata that asks for a response with audio of its own.
const monologue = "monologue"

// serveSpeech is a Realtime upstream. It answers items as the model does. Without
// any, a response never ends, and its audio is the caller's own, frame for frame,
// unless it is a monologue.
func serveSpeech(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	c, cancelled := newCall(conn), make(chan struct{}, 1)
	defer c.hangUp()
	defer close(cancelled)
	resp := newSpoken(c, 0)
	var items []string
	var tools gjson.Result
	err = c.send([]byte(`{"type":"session.created","event_id":"event_1","session":{"type":"realtime","id":"sess_1"}}`))
	for n := 1; err == nil; n++ {
		var kind string
		var event []byte
		switch kind, event, err = c.next(); kind {
		case "input_audio_buffer.append":
			err = resp.say(audioOf(event))
		case "session.update":
			tools = gjson.GetBytes(event, "session.tools.#.name")
		case "conversation.item.create":
			items = append(items[max(0, len(items)-2):], gjson.GetBytes(event, "item").Raw) // think needs no more
		case "response.create":
			if resp = newSpoken(c, n); items != nil {
				err = resp.answer(think(gjson.Parse("["+strings.Join(items, ",")+"]"), tools))
			} else if err = resp.begin(); gjson.GetBytes(event, "response.metadata."+monologue).Exists() {
				go resp.holdForth(cancelled)
			}
		case "response.cancel":
			cancelled <- struct{}{}
		}
	}
}

// audioOf returns an event's frame as a JSON string, without reading it all if it can.
func audioOf(event []byte) []byte {
	if rest, plain := bytes.CutPrefix(event, []byte(appendAudio)); plain {
		return rest[:1+bytes.IndexByte(rest[1:], '"')+1]
	}
	return []byte(gjson.GetBytes(event, "audio").Raw)
}

// spoken is one response.
type spoken struct {
	*call
	id, part string
	event    []byte
}

func newSpoken(c *call, n int) *spoken {
	id := fmt.Sprint("resp_", n)
	return &spoken{call: c, id: id, part: fmt.Sprintf(`"event_id":"event_1","response_id":%q,"item_id":"item_%d","output_index":0,"content_index":0`, id, n)}
}

func (s *spoken) status(kind, status string) error {
	return s.send(fmt.Appendf(nil, `{"type":%q,"event_id":"event_1","response":{"id":%q,"status":%q,"output":[]}}`, kind, s.id, status))
}

func (s *spoken) begin() error {
	return cmp.Or(s.status("response.created", "in_progress"), s.transcribe("Hello."))
}

func (s *spoken) answer(r reply) error {
	err := s.status("response.created", "in_progress")
	if r.tool != "" {
		const call = `{"type":"response.function_call_arguments.done",%s,"call_id":"call_%s","name":%q,"arguments":%q}`
		err = cmp.Or(err, s.send(fmt.Appendf(nil, call, s.part, s.id, r.tool, r.arguments)))
	} else {
		frame := newAudio(20 * time.Millisecond)
		for text := range r.chunks() {
			err = cmp.Or(err, s.transcribe(text), s.say(frame.quoted))
		}
	}
	return cmp.Or(err, s.status("response.done", "completed"))
}

func (s *spoken) transcribe(text string) error {
	return s.send(fmt.Appendf(nil, `{"type":"response.output_audio_transcript.delta",%s,"delta":%q}`, s.part, text))
}

func (s *spoken) say(audio []byte) error {
	s.event = fmt.Appendf(s.event[:0], `{"type":"response.output_audio.delta",%s,"delta":%s}`, s.part, audio)
	return s.send(s.event)
}

// holdForth sends audio faster than real time, and like a real upstream takes a
// while to stop when it is cancelled.
func (s *spoken) holdForth(cancelled <-chan struct{}) {
	const pause, slowToStop = 2 * time.Millisecond, 50 * time.Millisecond
	var stop <-chan time.Time
	for frame := newAudio(20 * time.Millisecond); s.say(frame.quoted) == nil; {
		select {
		case <-cancelled:
			stop, cancelled = time.After(slowToStop), nil
		case <-stop:
			_ = s.status("response.done", "cancelled") // the caller has gone
			return
		case <-time.After(pause):
		}
	}
}
