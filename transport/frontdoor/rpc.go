package frontdoor

import (
	"context"
	"encoding/json/jsontext"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// A flight is a request that its client can cancel by id.
type flight struct {
	principal messages.Principal
	session   string
	id        string
}

// accept does what must happen in the order of arrival, and returns the rest of
// the work. That returns the response, or nil if none is due.
func (c *client) accept(ctx context.Context, r *request) func() *mcp.Message {
	if !r.wantsAnswer() {
		if r.Method == "notifications/cancelled" {
			c.cancel(flight{c.caller.Principal, c.session, r.params.Get("requestId").Raw})
		}
		return func() *mcp.Message { return nil }
	}
	if c.session == "" || r.refusal != nil {
		return func() *mcp.Message { return c.respond(ctx, r) }
	}
	f := flight{c.caller.Principal, c.session, string(r.ID)}
	ctx, cancel := context.WithCancel(ctx)
	c.mu.Lock()
	c.flights[f] = &cancel
	c.mu.Unlock()
	return func() *mcp.Message {
		defer c.land(f, &cancel)
		if response := c.respond(ctx, r); ctx.Err() == nil {
			return response
		}
		return nil
	}
}

func (d *Door) cancel(f flight) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if cancel := d.flights[f]; cancel != nil {
		(*cancel)()
	}
}

// land forgets a flight, unless another has taken its id.
func (d *Door) land(f flight, cancel *context.CancelFunc) {
	(*cancel)()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.flights[f] == cancel {
		delete(d.flights, f)
	}
}

// answerBatch returns the responses as one line, or nil if none is due.
func (c *client) answerBatch(ctx context.Context, requests []*request) []byte {
	var responses []jsontext.Value
	for _, r := range requests {
		if response := c.accept(ctx, r)(); response != nil {
			responses = append(responses, response.Encode())
		}
	}
	if responses == nil {
		return nil
	}
	return append(mcp.Marshal(responses), '\n')
}

func (c *client) respond(ctx context.Context, r *request) *mcp.Message {
	if r.refusal != nil {
		return &mcp.Message{ID: r.ID, Error: r.refusal}
	}
	result, err := c.dispatch(ctx, r)
	if err != nil {
		answer, ok := errors.AsType[*jsonrpc.Error](err)
		if !ok {
			answer = rpcError(jsonrpc.CodeInternalError, "%s", messages.AsFault(err))
		}
		return &mcp.Message{ID: r.ID, Error: answer}
	}
	if r.modern() && gjson.GetBytes(result, "resultType").Str != "input_required" {
		result, _ = sjson.SetBytes(result, "resultType", "complete")
	}
	return &mcp.Message{ID: r.ID, Result: result}
}

func (c *client) dispatch(ctx context.Context, r *request) ([]byte, error) {
	switch r.Method {
	case "tools/call":
		return c.callTool(ctx, r)
	case mcp.Tools.Method:
		return c.listTools(ctx, r)
	case mcp.Prompts.Method:
		return c.browse(ctx, r, mcp.Prompts)
	case mcp.Resources.Method:
		return c.browse(ctx, r, mcp.Resources)
	case mcp.Templates.Method:
		return c.browse(ctx, r, mcp.Templates)
	case "prompts/get":
		return c.getPrompt(ctx, r)
	case "resources/read":
		return c.readResource(ctx, r)
	case "completion/complete":
		return c.complete(ctx, r)
	case mcp.Listen:
		return c.subscribe(ctx, r)
	case "server/discover":
		return c.discover(r), nil
	}
	switch {
	case r.modern(): // which has dropped the rest
	case r.Method == "initialize":
		return c.initialize(r), nil
	case r.Method == "resources/subscribe":
		return c.followResource(ctx, r)
	case r.Method == "resources/unsubscribe":
		return c.unfollowResource(r), nil
	case r.Method == "ping":
		return []byte("{}"), nil
	}
	return nil, rpcError(jsonrpc.CodeMethodNotFound, "unknown method %.100q", r.Method)
}
