package web

import (
	"encoding/json"
	"net/http"
	"strings"
)

// WantsStream reports whether a request accepts server-sent events.
func WantsStream(r *http.Request) bool {
	return strings.Contains(strings.ToLower(r.Header.Get("Accept")), "text/event-stream")
}

// A Stream writes server-sent events. They go out when it is flushed.
type Stream struct {
	w       http.ResponseWriter
	pending []byte
}

// NewStream begins a 200 answer.
func NewStream(w http.ResponseWriter) *Stream {
	setBodyHeaders(w, "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	return &Stream{w: w}
}

// Send adds an event whose data is a value, which must be one that marshals.
func (s *Stream) Send(event string, value any) {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	s.SendRaw(event, data)
}

// SendRaw adds an event whose data is one line of JSON.
func (s *Stream) SendRaw(event string, data []byte) {
	s.pending = append(append(s.pending, "event: "...), event...)
	s.pending = append(append(s.pending, "\ndata: "...), data...)
	s.pending = append(s.pending, "\n\n"...)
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
	allowWrite(s.w)
	_, err := s.w.Write(s.pending)
	s.pending = s.pending[:0]
	return err
}
