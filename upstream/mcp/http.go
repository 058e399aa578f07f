package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/upstream/httpx"
)

// Dial opens a session with a server over streamable HTTP. Every request of the
// session carries header.
func Dial(ctx context.Context, client *http.Client, endpoint string, header http.Header, options Options) (*Session, error) {
	s := newSession(options)
	s.wire = &httpWire{session: s, client: client, endpoint: endpoint, header: header}
	return s.open(ctx)
}

type httpWire struct {
	session  *Session
	client   *http.Client
	endpoint string
	header   http.Header
	id       string // a legacy server's name for the session
}

const (
	maxErrorBytes = 64 << 10
	// A stream is read to its end, if that comes soon, to keep its connection.
	lingerTimeout = 20 * time.Millisecond
	firstResume   = 100 * time.Millisecond
	slowestResume = 2 * time.Second
)

var errCut = errors.New("the server closed the stream before it answered")

func (w *httpWire) exchange(ctx context.Context, m *Message, about *Request) (*Message, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	header := w.headers()
	telemetry.Propagate(ctx, header)
	if w.session.revision >= Modern {
		mirror(header, m.Method, about)
	}
	response, err := w.send(ctx, http.MethodPost, header, m.Encode())
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return &Message{Error: refusal}, nil
	}
	if err != nil {
		return nil, err
	}
	if m.Method == "initialize" {
		w.id = response.Header.Get(SessionHeader)
	}
	if !isStream(response) {
		return readAnswer(response, m)
	}
	stream := stream{session: w.session, awaited: m.ID, hangUp: hangUp}
	answer, err := stream.read(response)
	// A legacy server may close a stream at will, and be asked for the rest.
	for pause := firstResume; errors.Is(err, errCut) && stream.lastEvent != "" && w.session.revision < Modern; pause = min(2*pause, slowestResume) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if response, err = w.get(ctx, stream.lastEvent); err != nil {
			return nil, errCut // and nothing that suggests that the request did not run
		}
		answer, err = stream.read(response)
	}
	return answer, err
}

func (w *httpWire) post(ctx context.Context, m *Message) error {
	response, err := w.send(ctx, http.MethodPost, w.headers(), m.Encode())
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (w *httpWire) listen(ctx context.Context) error {
	response, err := w.get(ctx, "")
	if err != nil {
		return err
	}
	w.session.noteListening()
	_, err = (&stream{session: w.session}).read(response)
	return err
}

func (w *httpWire) close(ctx context.Context) {
	if w.id == "" {
		return
	}
	if response, err := w.send(ctx, http.MethodDelete, w.headers(), nil); err == nil {
		_ = response.Body.Close()
	}
}

func (w *httpWire) get(ctx context.Context, lastEvent string) (*http.Response, error) {
	header := w.headers()
	header.Set("Accept", "text/event-stream")
	if lastEvent != "" {
		header.Set("Last-Event-ID", lastEvent)
	}
	return w.send(ctx, http.MethodGet, header, nil)
}

func (w *httpWire) headers() http.Header {
	header := make(http.Header, len(w.header)+6)
	maps.Copy(header, w.header)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	if revision := w.session.revision; revision != "" {
		header.Set(RevisionHeader, revision)
	}
	if w.id != "" {
		header.Set(SessionHeader, w.id)
	}
	return header
}

// send returns a successful response, or an error that holds no secret.
func (w *httpWire) send(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, w.endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%w: %s", ErrNotSent, httpx.Cause(err))
	}
	request.Header = header
	response, err := w.client.Do(request)
	switch {
	case err != nil && !connected.Load():
		return nil, fmt.Errorf("%w: %s", ErrNotSent, w.session.Secrets.Strike(httpx.Cause(err)))
	case err != nil:
		return nil, errors.New(w.session.Secrets.Strike(httpx.Cause(err)))
	case response.StatusCode/100 != 2:
		return nil, w.refusal(response)
	}
	return response, nil
}

func (w *httpWire) refusal(response *http.Response) error {
	defer response.Body.Close()
	status := StatusError(response.StatusCode)
	if Denied(status) {
		return status
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	// The specification says 404. Servers built on a popular example say 400.
	if w.id != "" && (status == http.StatusNotFound ||
		status == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session id"))) {
		return ErrSessionLost
	}
	if m, err := Decode(body); err == nil && m.Error != nil && (status == http.StatusBadRequest || status == http.StatusNotFound) {
		return m.Error
	}
	return status
}

func isStream(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}

func readAnswer(response *http.Response, request *Message) (*Message, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxMessageBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the answer: %s", httpx.Cause(err))
	}
	if len(body) > MaxMessageBytes {
		return nil, errTooLarge
	}
	answer, err := Decode(body)
	if err != nil {
		return nil, fmt.Errorf("the answer is %w", err)
	}
	if answer.Error == nil && !bytes.Equal(answer.ID, request.ID) {
		return nil, errors.New("the answer is for another request")
	}
	return answer, nil
}

// A stream is a series of server-sent events, perhaps over several responses.
type stream struct {
	session   *Session
	awaited   []byte // the id of the request that it answers, if any
	hangUp    func()
	lastEvent string
}

func (s *stream) read(response *http.Response) (*Message, error) {
	defer response.Body.Close()
	// Servers that are written by hand often leave out the last blank line.
	events := io.MultiReader(response.Body, strings.NewReader("\n"))
	for event, err := range httpx.Events(events, MaxMessageBytes) {
		if errors.Is(err, httpx.ErrEventTooLarge) {
			return nil, errTooLarge
		}
		if event.LastID != "" {
			s.lastEvent = event.LastID
		}
		data := []byte(event.Data)
		m, err := Decode(data)
		if err != nil && s.awaited != nil && meantFor(data) == string(s.awaited) {
			return nil, fmt.Errorf("the answer is %w", err)
		}
		if err != nil {
			continue
		}
		if m.Method == "" && s.awaited != nil && bytes.Equal(m.ID, s.awaited) {
			linger := time.AfterFunc(lingerTimeout, s.hangUp)
			_, _ = io.Copy(io.Discard, response.Body)
			linger.Stop()
			return m, nil
		}
		s.session.receive(m)
	}
	return nil, errCut
}
