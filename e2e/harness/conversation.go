package harness

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// A Conversation is a client's end of one conversation.
type Conversation struct {
	ID     string
	Token  string // the proof, if there is one
	Cookie string // "vocero_session=…", the proof otherwise

	server *Server
	turn   int
}

// Converse opens a conversation for the principal of an API key or JWT.
func (s *Server) Converse(key string) *Conversation {
	s.t.Helper()
	return s.Open("", Bearer(key))
}

// Login opens a conversation for the caller with this phone number, vouched for by [AppKey].
func (s *Server) Login(phone string) *Conversation {
	s.t.Helper()
	return s.Open(fmt.Sprintf(`{"phoneNumber":%q}`, phone), Bearer(AppKey))
}

// Open opens a conversation with any body and headers.
func (s *Server) Open(body string, headers ...string) *Conversation {
	s.t.Helper()
	r := s.Do("POST /api/conversations", body, headers...).Is(http.StatusOK)
	c := &Conversation{server: s, ID: r.JSON().Get("conversationId").Str, Token: r.JSON().Get("token").Str}
	if cookie, err := http.ParseSetCookie(r.Header.Get("Set-Cookie")); err == nil {
		c.Cookie = cookie.Name + "=" + cookie.Value
	}
	return c
}

// Resume takes up a conversation that another server opened on the same store.
func (s *Server) Resume(c Conversation) *Conversation {
	c.server = s
	return &c
}

// Proof returns the header that proves the conversation is ours.
func (c *Conversation) Proof() string {
	if c.Token == "" {
		return "Cookie: " + c.Cookie
	}
	return Bearer(c.Token)
}

// Go is [Server.Go] with the conversation's id and proof.
func (c *Conversation) Go(route, body string, headers ...string) *Pending {
	c.server.t.Helper()
	return c.server.Go(route, body, append([]string{"X-Vocero-Conversation: " + c.ID, c.Proof()}, headers...)...)
}

// Do is [Server.Do] with the conversation's id and proof.
func (c *Conversation) Do(route, body string, headers ...string) *Response {
	c.server.t.Helper()
	return c.Go(route, body, headers...).Wait()
}

// Via sends the conversation's requests to another server from now on.
func (c *Conversation) Via(s *Server) *Conversation {
	c.server = s
	return c
}

// At makes n the number of the next turn.
func (c *Conversation) At(n int) *Conversation {
	c.turn = n - 1
	return c
}

// Begin starts the next turn.
func (c *Conversation) Begin(transcript string, headers ...string) *Pending {
	c.server.t.Helper()
	c.turn++
	body, err := json.Marshal(map[string]string{"transcript": transcript})
	must(c.server.t, err)
	return c.Go("POST /api/reasoning", string(body), append([]string{Turn(c.turn)}, headers...)...)
}

// Say takes the next turn and waits for its end.
func (c *Conversation) Say(transcript string, headers ...string) *Response {
	c.server.t.Helper()
	return c.Begin(transcript, headers...).Wait()
}

// Turn returns the header that numbers a turn.
func Turn(n int) string { return fmt.Sprint("X-Vocero-Turn: ", n) }

// Interrupt interrupts the turn that a [Turn] header names, or else whatever is running.
func (c *Conversation) Interrupt(headers ...string) {
	c.server.t.Helper()
	c.Do("POST /api/conversations/current/interrupt", "", headers...).Is(http.StatusNoContent)
}

// State returns the conversation as the server shows it.
func (c *Conversation) State() gjson.Result {
	c.server.t.Helper()
	return c.Do("GET /api/conversations/current", "").Is(http.StatusOK).JSON()
}

// History returns the conversation's history as lines like "user: Hello".
func (c *Conversation) History() []string {
	c.server.t.Helper()
	var lines []string
	for _, m := range c.State().Get("history").Array() {
		lines = append(lines, m.Get("role").Str+": "+m.Get("content").Str)
	}
	return lines
}

// HasHistory checks the whole of [Conversation.History].
func (c *Conversation) HasHistory(lines ...string) {
	c.server.t.Helper()
	Equal(c.server.t, "history", c.History(), lines)
}
