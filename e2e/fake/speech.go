package fake

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/wire"
)

// SpeechKey is the API key that vocerod is given for a [Speech] upstream.
const SpeechKey = "sk-key-of-the-fake-speech"

// A Dialect is the way in which an upstream differs from OpenAI's GA protocol.
type Dialect struct {
	Beta      bool // beta event names
	Mixed     bool // beta names for audio alone
	NoAcks    bool // acknowledges nothing, and echoes session.update
	DoneTwice bool // sends each response.done twice

	TextLast   bool // sends the transcript's deltas after all the audio
	TextFirst  bool // sends the transcript ahead of response.created
	NoDeltas   bool // sends a transcript's .done for each chunk, and no deltas
	OutputOnly bool // has text in response.done alone
	Bare       bool // sends no response.created and no item or part events; output is null

	// Pipeline is huggingface/speech-to-speech: on barge-in it ends the response
	// first and forgets its items, an open call blocks it, and ids need prefixes.
	Pipeline bool
}

// Dialects are those of the known upstreams, and the orders that the protocol allows.
var Dialects = map[string]Dialect{
	"ga":               {},
	"beta":             {Beta: true},
	"mixed":            {Mixed: true},
	"text last":        {TextLast: true, DoneTwice: true, NoAcks: true},
	"text first":       {TextFirst: true, DoneTwice: true, NoAcks: true},
	"output only":      {OutputOnly: true},
	"pipeline":         {Pipeline: true},
	"pipeline v0.2.12": {Pipeline: true, Bare: true, NoDeltas: true},
}

// Speech is a Realtime upstream. It keeps the protocol's books by itself, and
// the test plays the model's part through each [Session].
type Speech struct {
	URL string

	t        testing.TB
	sessions chan *Session
	dials    atomic.Int64
	down     atomic.Bool
	full     atomic.Bool
	respond  atomic.Pointer[func(*Session, *Response)]
}

// NewSpeech starts an upstream.
func NewSpeech(t testing.TB, dialect Dialect) *Speech {
	s := &Speech{t: t, sessions: make(chan *Session, 1024)}
	s.URL = "ws" + strings.TrimPrefix(Serve(t, func(w http.ResponseWriter, r *http.Request) {
		n := s.dials.Add(1)
		if s.down.Load() {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		socket := wire.New(t, fmt.Sprint("upstream session ", n), conn)
		if s.full.Load() {
			socket.Send(`{"type":"error","error":{"type":"session_limit_reached","message":"every pipeline is in use"}}`)
			socket.Close(int(websocket.StatusPolicyViolation))
			return
		}
		session := newSession(t, socket, dialect, r)
		if respond := s.respond.Load(); respond != nil {
			session.runUnattended(*respond)
			return
		}
		s.sessions <- session
		socket.Read(session.react)
	}), "http") + "/v1/realtime?model=fake"
	return s
}

// Config makes this the speech upstream.
func (s *Speech) Config() string {
	return fmt.Sprintf("speech: {url: %q, api_key: %s}", s.URL, SpeechKey)
}

// Session waits for the next session.
func (s *Speech) Session() *Session {
	s.t.Helper()
	return await.Receive(s.t, "vocerod to dial the speech upstream", s.sessions)
}

// Unattended makes respond play the model's part in every session from now on.
// The test is not handed those sessions.
func (s *Speech) Unattended(respond func(*Session, *Response)) *Speech {
	s.respond.Store(&respond)
	return s
}

// Dials returns how often it has been dialled.
func (s *Speech) Dials() int { return int(s.dials.Load()) }

// SetDown makes it refuse the handshake.
func (s *Speech) SetDown(down bool) { s.down.Store(down) }

// SetFull makes it accept the handshake, and then close with session_limit_reached.
func (s *Speech) SetFull(full bool) { s.full.Store(full) }
