// Package wire is one end of a Realtime websocket in a test: the caller's or the upstream's.
package wire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
)

// An Event is one frame. A frame that is not JSON is in Raw, and has no type.
type Event struct {
	gjson.Result
	Binary bool
}

// Type returns the event's type, in its GA spelling.
func (e Event) Type() string { return gaNames.Replace(e.Get("type").Str) }

var gaNames = strings.NewReplacer("response.audio", "response.output_audio", "response.text", "response.output_text")

// A Socket records every frame that it receives, and has a cursor that
// [Socket.Until] moves through them.
type Socket struct {
	t    testing.TB
	name string
	conn *websocket.Conn

	mu     sync.Mutex
	events []Event
	cursor int
	end    error
}

// New wraps conn, which is closed when the test ends. name is for messages.
func New(t testing.TB, name string, conn *websocket.Conn) *Socket {
	s := &Socket{t: t, name: name, conn: conn}
	conn.SetReadLimit(-1)
	t.Cleanup(func() {
		s.Drop()
		if t.Failed() {
			var frames strings.Builder
			events := s.Events()
			for _, e := range events[max(0, len(events)-60):] {
				fmt.Fprintf(&frames, "%.300s\n", e.Raw)
			}
			t.Logf("%s received:\n%s", name, &frames)
		}
	})
	return s
}

// Read receives frames until the socket closes. react, if set, sees each one
// before the test does.
func (s *Socket) Read(react func(Event)) {
	for {
		kind, frame, err := s.conn.Read(context.Background())
		event := Event{gjson.ParseBytes(frame), kind == websocket.MessageBinary}
		event.Raw = string(frame)
		if err == nil && react != nil {
			react(event)
		}
		s.mu.Lock()
		if s.end = err; err == nil {
			s.events = append(s.events, event)
		}
		s.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// Send sends text frames, and reports whether the socket took them.
func (s *Socket) Send(frames ...string) bool {
	return !slices.ContainsFunc(frames, func(frame string) bool { return !s.write(websocket.MessageText, frame) })
}

// SendBinary sends a binary frame.
func (s *Socket) SendBinary(frame string) bool { return s.write(websocket.MessageBinary, frame) }

func (s *Socket) write(kind websocket.MessageType, frame string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), await.Patience)
	defer cancel()
	return s.conn.Write(ctx, kind, []byte(frame)) == nil
}

// Until moves the cursor past the next event of a type, and returns that event.
func (s *Socket) Until(kind string) Event {
	s.t.Helper()
	return s.UntilFunc(kind, func(e Event) bool { return e.Type() == kind })
}

// UntilText moves the cursor past the next frame that has text in it.
func (s *Socket) UntilText(text string) Event {
	s.t.Helper()
	return s.UntilFunc(text, func(e Event) bool { return strings.Contains(e.Raw, text) })
}

// UntilFunc moves the cursor past the next event that matches.
func (s *Socket) UntilFunc(what string, matches func(Event) bool) Event {
	s.t.Helper()
	var found *Event
	await.Until(s.t, s.name+" to receive "+what, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for ; found == nil && s.cursor < len(s.events); s.cursor++ {
			if matches(s.events[s.cursor]) {
				found = new(s.events[s.cursor])
			}
		}
		return found != nil || s.end != nil
	})
	if found == nil {
		s.t.Fatalf("%s was waiting for %s: %v", s.name, what, s.ended())
	}
	return *found
}

// Events returns all that has been received, or only the events of some types.
func (s *Socket) Events(kinds ...string) []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.events), func(e Event) bool { return kinds != nil && !slices.Contains(kinds, e.Type()) })
}

// Received returns every frame so far, one a line.
func (s *Socket) Received() string {
	var all strings.Builder
	for _, e := range s.Events() {
		all.WriteString(e.Raw + "\n")
	}
	return all.String()
}

// Closed waits for the socket to close. The code is -1 if there was no close frame.
func (s *Socket) Closed() (code int, reason string) {
	s.t.Helper()
	await.Until(s.t, s.name+" to be closed", func() bool { return s.ended() != nil })
	if closed, ok := errors.AsType[websocket.CloseError](s.ended()); ok {
		return int(closed.Code), closed.Reason
	}
	return -1, ""
}

func (s *Socket) ended() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end
}

// Close closes the socket in good order.
func (s *Socket) Close(code int) { _ = s.conn.Close(websocket.StatusCode(code), "") }

// Drop cuts the connection with no close frame.
func (s *Socket) Drop() { _ = s.conn.CloseNow() }
