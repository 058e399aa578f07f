//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

var surfaces = []string{"text", "stream", "voice", "responses", "door"}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// A caller asks for one job after another on one surface. Unlike the harness's
// clients it returns its errors, which are what these tests are about.
type caller struct {
	name, surface string
	url           string

	conversation, token string
	socket              *websocket.Conn

	turn      int
	unsure    bool // the latest turn had no answer
	answered  []string
	responses []string // ids
	progress  atomic.Int64
}

// A refusal is an answer other than success.
type refusal struct {
	status int
	body   string
}

func (r refusal) Error() string { return fmt.Sprint(r.status, " ", r.body) }

// work asks for the next job. After a failure a numbered turn is sent again, as
// its number makes safe.
func (c *caller) work(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, await.Patience)
	defer cancel()
	retrying := c.unsure && (c.surface == "text" || c.surface == "stream")
	if !retrying {
		c.turn++
	}
	job := fmt.Sprint(c.name, "-", c.turn)
	answer, err := c.ask(ctx, job)
	if r, ok := errors.AsType[refusal](err); ok && retrying && strings.Contains(r.body, "stale_turn") {
		c.unsure = false
		return nil
	}
	if err == nil && answer != done(job) {
		err = refusal{http.StatusOK, answer}
	}
	if c.unsure = err != nil; c.unsure {
		c.hangUp()
		return fmt.Errorf("%s: %w", job, err)
	}
	c.answered = append(c.answered, job)
	c.progress.Add(1)
	return nil
}

func (c *caller) ask(ctx context.Context, job string) (answer string, err error) {
	switch c.surface {
	case "responses":
		return c.respond(ctx, job)
	case "door":
		body, err := c.do(ctx, "POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write","arguments":`+arguments(job)+`}}`)
		return field(body, "result.content.0.text"), err
	}
	if err := c.open(ctx); err != nil {
		return "", err
	}
	if c.surface == "voice" {
		return c.speak(ctx, job)
	}
	headers := []string{harness.Turn(c.turn)}
	if c.surface == "stream" {
		headers = append(headers, harness.Streamed)
	}
	body, err := c.do(ctx, "POST /api/reasoning", fmt.Sprintf(`{"transcript":%q}`, job), headers...)
	if _, last, streamed := strings.Cut(body, "event: done\ndata: "); streamed {
		body = last
	}
	return field(body, "answer"), err
}

// field returns a string in body, or else all of body, to show what went wrong.
func field(body, path string) string {
	if text := gjson.Get(body, path); text.Exists() {
		return text.Str
	}
	return body
}

func (c *caller) open(ctx context.Context) error {
	if c.conversation != "" {
		return nil
	}
	body, err := c.do(ctx, "POST /api/conversations", fmt.Sprintf(`{"phoneNumber":%q,"note":%q}`, fake.Alice.Phone, c.name))
	if err == nil {
		c.conversation, c.token = field(body, "conversationId"), field(body, "token")
	}
	return err
}

func (c *caller) respond(ctx context.Context, job string) (string, error) {
	previous := "null"
	if n := len(c.responses); n > 0 {
		previous = `"` + c.responses[n-1] + `"`
	}
	body, err := c.do(ctx, "POST /v1/responses", fmt.Sprintf(
		`{"input":%q,"previous_response_id":%s,"tools":[{"type":"mcp","server_url":"vocero","require_approval":"never"}]}`, job, previous))
	if err == nil {
		c.responses = append(c.responses, field(body, "id"))
	}
	return field(body, `output.#(type=="message").content.0.text`), err
}

func (c *caller) dial(ctx context.Context) (err error) {
	if c.socket == nil {
		c.socket, _, err = websocket.Dial(ctx, c.url+"/v1/realtime?conversation_id="+c.conversation,
			&websocket.DialOptions{HTTPHeader: harness.Headers(harness.Bearer(c.token))})
	}
	return err
}

func (c *caller) speak(ctx context.Context, job string) (string, error) {
	err := c.dial(ctx)
	for _, frame := range []string{
		fmt.Sprintf(`{"type":"conversation.item.create","item":{"type":"message","role":"user","content":[{"type":"input_text","text":%q}]}}`, job),
		`{"type":"response.create"}`,
	} {
		if err == nil {
			err = c.socket.Write(ctx, websocket.MessageText, []byte(frame))
		}
	}
	for err == nil {
		var frame []byte
		_, frame, err = c.socket.Read(ctx)
		if gjson.GetBytes(frame, "type").Str == "error" {
			return string(frame), nil
		}
		if said := gjson.GetBytes(frame, "response.output.0.content.0.transcript"); said.Exists() {
			return said.Str, nil
		}
	}
	return "", err
}

func (c *caller) hangUp() {
	if c.socket != nil {
		_ = c.socket.CloseNow()
		c.socket = nil
	}
}

func (c *caller) do(ctx context.Context, route, body string, headers ...string) (string, error) {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	headers = append(headers, harness.Bearer(harness.AppKey))
	if c.conversation != "" {
		headers = append(headers, harness.Bearer(c.token), "X-Vocero-Conversation: "+c.conversation)
	}
	req.Header = harness.Headers(headers...)
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode/100 != 2 {
		err = refusal{resp.StatusCode, string(answer)}
	}
	return string(answer), err
}
