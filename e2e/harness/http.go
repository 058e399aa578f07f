package harness

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/vocerod/vocerod/e2e/await"
)

// Bearer returns an Authorization header.
func Bearer(token string) string { return "Authorization: Bearer " + token }

// Streamed is the header that asks for server-sent events.
const Streamed = "Accept: text/event-stream"

// Do sends a request and waits for the whole answer. route is "METHOD /path".
// Headers are "Name: value"; a later one replaces an earlier, and "Name:" drops it.
func (s *Server) Do(route, body string, headers ...string) *Response {
	s.t.Helper()
	return s.Go(route, body, headers...).Wait()
}

// Go is like Do but returns at once.
func (s *Server) Go(route, body string, headers ...string) *Pending {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	must(s.t, err)
	req.Header = Headers(append([]string{"Content-Type: application/json"}, headers...)...)
	req.Host = req.Header.Get("Host")

	p := &Pending{response: Response{t: s.t, route: route}, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer cancel()
		p.err = p.fetch(s.client, req)
	}()
	return p
}

// Headers parses headers as [Server.Do] takes them.
func Headers(headers ...string) http.Header {
	parsed := http.Header{}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		parsed.Del(name)
		if value != "" {
			parsed.Set(name, strings.TrimSpace(value))
		}
	}
	return parsed
}

// Pending is a request in flight.
type Pending struct {
	cancel   context.CancelFunc
	done     chan struct{}
	response Response
	body     output
	err      error
	waited   sync.Once
}

func (p *Pending) fetch(client *http.Client, req *http.Request) error {
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	p.response.Status, p.response.Header = resp.StatusCode, resp.Header
	_, err = io.Copy(&p.body, resp.Body)
	return err
}

// Wait returns the whole answer.
func (p *Pending) Wait() *Response {
	t := p.response.t
	t.Helper()
	await.Receive(t, "the answer to "+p.response.route, p.done)
	must(t, p.err)
	p.waited.Do(func() { p.response.Body = p.body.String() })
	return &p.response
}

// AwaitText waits until text has arrived, while the answer may still be streaming.
func (p *Pending) AwaitText(text string) {
	p.response.t.Helper()
	await.Until(p.response.t, text+" in the stream", func() bool { return strings.Contains(p.body.String(), text) })
}

// SoFar returns as much of the answer as has arrived.
func (p *Pending) SoFar() string { return p.body.String() }

// HangUp drops the connection.
func (p *Pending) HangUp() { p.cancel() }

// A Response is a whole answer. Its checks end the test when they fail.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t     testing.TB
	route string
}

// JSON parses the body.
func (r *Response) JSON() gjson.Result { return gjson.Parse(r.Body) }

// Is checks the status.
func (r *Response) Is(status int) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: got %d %s, want %d", r.route, r.Status, r.Body, status)
	}
	return r
}

// Answers checks that the body is exactly {"answer": answer}.
func (r *Response) Answers(answer string) {
	r.t.Helper()
	Equal[any](r.t, r.route, r.Is(http.StatusOK).JSON().Value(), map[string]any{"answer": answer})
}

// Fails checks the status and the error's code, and that its message has each of words.
func (r *Response) Fails(status int, code string, words ...string) *Response {
	r.t.Helper()
	fault := r.Is(status).JSON().Get("error")
	if fault.Get("code").Str != code || fault.Get("message").Str == "" {
		r.t.Fatalf("%s: got %s, want the code %s and a message", r.route, r.Body, code)
	}
	Contains(r.t, r.route, fault.Get("message").Str, words...)
	return r
}

// An Event is a server-sent event.
type Event struct {
	Name string
	Data gjson.Result
}

// Events parses the body as server-sent events.
func (r *Response) Events() []Event {
	r.t.Helper()
	Contains(r.t, "Content-Type", r.Is(http.StatusOK).Header.Get("Content-Type"), "text/event-stream")
	var events []Event
	for event, err := range sse.Read(strings.NewReader(r.Body), &sse.ReadConfig{MaxEventSize: len(r.Body) + 1}) {
		must(r.t, err)
		events = append(events, Event{event.Type, gjson.Parse(event.Data)})
	}
	return events
}
