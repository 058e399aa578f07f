// Package client calls a running vocerod, for the commands that do.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/vocerod/vocerod/messages"
)

const (
	fetchTimeout = 30 * time.Second
	maxBodyBytes = 16 << 20
)

// A Conversation is used by one goroutine at a time. A refusal by the server is
// a [messages.Fault].
type Conversation struct {
	ID    string          `json:"conversationId"`
	Token messages.Secret `json:"token"`

	url  string
	turn int
}

// An Event is something that happens in a turn.
type Event struct {
	Type     string          `json:"-"`
	Text     string          `json:"text"`     // delta
	Name     string          `json:"name"`     // tool.started, tool.finished
	Approval *Approval       `json:"approval"` // done, if the turn waits for one
	Error    *messages.Fault `json:"error"`
}

// An Approval is a call that waits for the caller's word.
type Approval struct {
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
}

// Open creates a conversation for the key's own principal or, with a login
// body, for the caller whom the key vouches for.
func Open(ctx context.Context, baseURL string, key messages.Secret, login string) (*Conversation, error) {
	c := unopened(baseURL, key)
	if err := c.fetch(ctx, http.MethodPost, "/api/conversations", login, c); err != nil {
		return nil, err
	}
	if c.ID == "" {
		return nil, c.notVocerod()
	}
	return c, nil
}

// Get decodes the answer of a route that takes a key.
func Get(ctx context.Context, baseURL string, key messages.Secret, path string, into any) error {
	return unopened(baseURL, key).fetch(ctx, http.MethodGet, path, "", into)
}

func unopened(baseURL string, key messages.Secret) *Conversation {
	return &Conversation{url: strings.TrimRight(baseURL, "/"), Token: key}
}

func (c *Conversation) fetch(ctx context.Context, method, path, request string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	body, err := c.send(ctx, method, path, request)
	if err != nil {
		return err
	}
	defer body.Close()
	if json.NewDecoder(io.LimitReader(body, maxBodyBytes)).Decode(into) != nil {
		return c.notVocerod()
	}
	return nil
}

func (c *Conversation) notVocerod() error {
	return fmt.Errorf("%s does not answer as vocerod does", c.url)
}

// Ask runs a turn and shows its events as they come. It returns the approval
// that the turn waits for, if any. Cancelling ctx interrupts the turn.
func (c *Conversation) Ask(ctx context.Context, transcript string, show func(Event)) (*Approval, error) {
	c.turn++
	body, _ := json.Marshal(map[string]string{"transcript": transcript})
	return c.follow(ctx, "/api/reasoning", string(body), show)
}

// Decide answers an approval, and goes on as [Conversation.Ask] does.
func (c *Conversation) Decide(ctx context.Context, id string, approve bool, show func(Event)) (*Approval, error) {
	return c.follow(ctx, "/api/conversations/current/approvals/"+url.PathEscape(id), fmt.Sprintf(`{"approve":%t}`, approve), show)
}

func (c *Conversation) follow(ctx context.Context, path, request string, show func(Event)) (*Approval, error) {
	body, err := c.send(ctx, http.MethodPost, path, request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	for raw, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxBodyBytes}) {
		event := Event{Type: raw.Type}
		if err := cmp.Or(err, json.Unmarshal([]byte(raw.Data), &event)); err != nil {
			return nil, fmt.Errorf("read the answer: %w", err)
		}
		switch {
		case event.Error != nil:
			return nil, event.Error
		case event.Type == "done":
			return event.Approval, nil
		}
		show(event)
	}
	return nil, errors.New("the answer was cut short")
}

func (c *Conversation) send(ctx context.Context, method, path, body string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token.Reveal())
	}
	if c.ID != "" {
		req.Header.Set("Accept", "text/event-stream")
		req.Header.Set("X-Vocero-Conversation", c.ID)
		req.Header.Set("X-Vocero-Turn", strconv.Itoa(c.turn))
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	var refusal Event
	if json.NewDecoder(io.LimitReader(resp.Body, maxBodyBytes)).Decode(&refusal) != nil || refusal.Error == nil {
		return nil, fmt.Errorf("%s answered %s", c.url, resp.Status)
	}
	return nil, refusal.Error
}
