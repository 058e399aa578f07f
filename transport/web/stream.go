package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// WantsStream reports whether a request accepts server-sent events.
func WantsStream(r *http.Request) bool {
	return strings.Contains(strings.ToLower(r.Header.Get("Accept")), "text/event-stream")
}

// maxPooledBytes keeps a buffer that held a large event from being kept for small ones.
const maxPooledBytes = 64 << 10

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A Stream writes server-sent events. They go out when it is flushed.
type Stream struct {
	w       http.ResponseWriter
	pending *bytes.Buffer // nil while there are none, as a stream mostly waits
}

// NewStream begins a 200 answer.
func NewStream(w http.ResponseWriter) *Stream {
	setBodyHeaders(w, "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	return &Stream{w: w}
}

// Send adds an event whose data is a value, which must be one that marshals.
func (s *Stream) Send(event string, value any) {
	s.start(event)
	if err := json.NewEncoder(s.pending).Encode(value); err != nil {
		panic(err)
	}
	s.pending.WriteByte('\n') // after the encoder's own
}

// SendRaw adds an event whose data, joined, is one line of JSON.
func (s *Stream) SendRaw(event string, data ...string) {
	s.start(event)
	for _, part := range data {
		s.pending.WriteString(part)
	}
	s.pending.WriteString("\n\n")
}

func (s *Stream) start(event string) {
	if s.pending == nil {
		s.pending = buffers.Get().(*bytes.Buffer)
	}
	s.pending.WriteString("event: ")
	s.pending.WriteString(event)
	s.pending.WriteString("\ndata: ")
}

// Flush sends the events so far. An error means that the client has gone.
func (s *Stream) Flush() error {
	if err := s.write(); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

// End writes the last events, which leave with the end of the response.
func (s *Stream) End() { _ = s.write() } // the client has gone

func (s *Stream) write() error {
	AllowWrite(s.w)
	if s.pending == nil {
		return nil
	}
	_, err := s.pending.WriteTo(s.w)
	if err == nil && s.pending.Cap() <= maxPooledBytes {
		buffers.Put(s.pending)
	}
	s.pending = nil
	return err
}
