package fake

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/wire"
)

// A Session is one socket of a [Speech] upstream. An event that a real upstream
// would refuse fails the test, unless the protocol makes that refusal routine.
type Session struct {
	*wire.Socket
	Request *http.Request // the handshake

	t       testing.TB
	dialect Dialect
	asked   chan *Response

	mu       sync.Mutex
	settings object
	items    []gjson.Result
	active   *Response
	preempt  bool
}

var lastID atomic.Int64

func newID(prefix string) string { return fmt.Sprint(prefix, "_", lastID.Add(1)) }

func newSession(t testing.TB, socket *wire.Socket, dialect Dialect, r *http.Request) *Session {
	s := &Session{Socket: socket, Request: r, t: t, dialect: dialect, asked: make(chan *Response, 1024)}
	s.settings = object{"type": "realtime", "id": newID("sess")}
	s.emit("session.created", object{"session": s.settings})
	return s
}

func (s *Session) runUnattended(respond func(*Session, *Response)) {
	defer s.Drop()
	s.Read(func(e wire.Event) {
		s.react(e)
		for len(s.asked) > 0 {
			respond(s, <-s.asked)
		}
	})
}

// Settings returns the session as its updates have left it.
func (s *Session) Settings() gjson.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return gjson.Parse(encode(s.settings))
}

// Tools returns the names of the session's tools, sorted.
func (s *Session) Tools() []string { return sortedStrings(s.Settings().Get("tools.#.name")) }

// Lines returns the conversation that the upstream holds, as [ModelRequest.Lines] does.
func (s *Session) Lines() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, item := range s.items {
		switch item.Get("type").Str {
		case "function_call":
			lines = append(lines, "call: "+item.Get("name").Str+" "+item.Get("arguments").Str)
		case "function_call_output":
			lines = append(lines, "tool: "+item.Get("output").Str)
		default:
			lines = append(lines, item.Get("role").Str+": "+content(item)+item.Get("content.0.transcript").Str)
		}
	}
	return lines
}

// Asked waits for a response.create that was not refused, and returns its response.
func (s *Session) Asked() *Response {
	s.t.Helper()
	return await.Receive(s.t, "a response.create", s.asked)
}

// Begin starts a response that nobody asked for, as voice detection does.
func (s *Session) Begin() *Response {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active != nil {
		s.t.Fatal("a response is active: was there a response.create too many?")
	}
	return s.begin(nil)
}

// Preempt makes the upstream start a response by itself just before it reads the
// next item that it is sent. [Session.Asked] returns that response.
func (s *Session) Preempt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.preempt = true
}

// Hear plays a caller's spoken turn, transcript included, and starts the response to it.
func (s *Session) Hear(transcript string) *Response {
	s.t.Helper()
	item := s.SpeechStarted()
	s.SpeechStopped(item)
	s.Transcribe(item, transcript)
	return s.Begin()
}

// SpeechStarted cancels the active response, and returns the id of the caller's item.
func (s *Session) SpeechStarted() (itemID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	itemID = newID("item")
	if s.dialect.Pipeline {
		s.cancel("turn_detected")
	}
	s.emit("input_audio_buffer.speech_started", object{"item_id": itemID, "audio_start_ms": 0})
	s.cancel("turn_detected")
	return itemID
}

// SpeechStopped ends the caller's speech.
func (s *Session) SpeechStopped(itemID string) {
	s.emit("input_audio_buffer.speech_stopped", object{"item_id": itemID, "audio_end_ms": 1000})
	if !s.dialect.Pipeline {
		s.emit("input_audio_buffer.committed", object{"item_id": itemID})
		s.emit("conversation.item.added", object{"item": spokenItem(itemID, nil)})
	}
}

// Transcribe sends the transcript of the caller's speech.
func (s *Session) Transcribe(itemID, transcript string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, gjson.Parse(encode(spokenItem(itemID, transcript))))
	s.emit("conversation.item.input_audio_transcription.completed", object{
		"item_id": itemID, "content_index": 0, "transcript": transcript, "usage": object{"type": "duration", "seconds": 1},
	})
}

func spokenItem(id string, transcript any) object {
	return object{"id": id, "type": "message", "role": "user", "content": []object{{"type": "input_audio", "transcript": transcript}}}
}

var betaNames = strings.NewReplacer("response.output_audio", "response.audio", "response.output_text", "response.text")

// emit sends an event, given by its GA name, as the dialect spells it.
func (s *Session) emit(kind string, fields object) {
	d := s.dialect
	if d.Beta || d.Mixed && !strings.Contains(kind, "transcript") {
		kind = betaNames.Replace(kind)
	}
	if d.Beta || d.Pipeline {
		if kind == "conversation.item.done" {
			return
		}
		kind = strings.Replace(kind, "conversation.item.added", "conversation.item.created", 1)
	}
	fields["type"], fields["event_id"] = kind, newID("event")
	s.Send(encode(fields))
}
