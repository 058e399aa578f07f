package harness

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/wire"
)

// A Call is a caller's end of a voice socket.
type Call struct {
	*wire.Socket // nil if the handshake was refused
	Status       int
	Header       http.Header
}

// Handshake asks for /v1/realtime with a query such as "?conversation_id=…".
// Nothing is read from the socket until [wire.Socket.Read] is called.
func (s *Server) Handshake(query string, headers ...string) *Call {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), await.Patience)
	defer cancel()
	options := &websocket.DialOptions{HTTPHeader: Headers(headers...)}
	if offered := options.HTTPHeader.Get("Sec-WebSocket-Protocol"); offered != "" {
		options.Subprotocols = strings.Split(offered, ", ")
	}
	conn, resp, err := websocket.Dial(ctx, s.URL+"/v1/realtime"+query, options)
	if resp == nil {
		s.t.Fatal(err)
	}
	call := &Call{Status: resp.StatusCode, Header: resp.Header}
	if err == nil {
		call.Socket = wire.New(s.t, "the caller", conn)
	}
	return call
}

// Dial opens a voice socket and waits for its first event, which must be session.created.
func (s *Server) Dial(query string, headers ...string) *Call {
	s.t.Helper()
	call := s.Handshake(query, headers...)
	Equal(s.t, "the handshake's status", call.Status, http.StatusSwitchingProtocols)
	go call.Read(nil)
	Equal(s.t, "the first event", call.UntilText("").Type(), "session.created")
	return call
}

// Dial opens a voice socket to the conversation.
func (c *Conversation) Dial() *Call {
	c.server.t.Helper()
	return c.server.Dial("?conversation_id="+c.ID, c.Proof())
}

// Type adds a user's message to the conversation.
func (c *Call) Type(text string) {
	quoted, _ := json.Marshal(text) // a string always encodes
	c.Send(`{"type":"conversation.item.create","item":{"type":"message","role":"user","content":[{"type":"input_text","text":` + string(quoted) + `}]}}`)
}

// Say adds a user's message and asks for a response.
func (c *Call) Say(text string) {
	c.Type(text)
	c.Send(`{"type":"response.create"}`)
}

// Heard returns the words in each frame of audio so far. A fake upstream's
// audio is its text, padded with zeros.
func (c *Call) Heard() []string {
	var heard []string
	for _, e := range c.Events("response.output_audio.delta") {
		heard = append(heard, words(e))
	}
	return heard
}

// UntilHeard moves the cursor past the frame of audio with these words.
func (c *Call) UntilHeard(text string) wire.Event {
	return c.UntilFunc("the audio of "+text, func(e wire.Event) bool {
		return e.Type() == "response.output_audio.delta" && words(e) == text
	})
}

func words(audio wire.Event) string {
	pcm, _ := base64.StdEncoding.DecodeString(audio.Get("delta").Str) // damaged audio shows as wrong words
	return strings.TrimRight(string(pcm), "\x00")
}
