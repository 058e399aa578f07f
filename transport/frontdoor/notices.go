package frontdoor

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

const (
	maxListeners = 10_000
	// quiet follows each round of notices, so that a burst of changes makes few.
	quiet = 50 * time.Millisecond
)

// topics are the notices, by the name under which a modern client asks for each.
var topics = map[string]string{
	"toolsListChanged":     mcp.Tools.Notice,
	"promptsListChanged":   mcp.Prompts.Notice,
	"resourcesListChanged": mcp.Resources.Notice,
}

var errListeners = messages.Faultf(messages.CodeUnavailable, "too many clients are listening for changes")

// A listener is a client that wants to hear of changes.
type listener struct {
	*client
	wake chan struct{}
	due  map[string]bool // by notice; guarded by the door's mutex
}

func (d *Door) changed(change mcpserver.Change) {
	everyone := change.Principal == messages.Principal{}
	if everyone {
		d.catalogs.Purge()
	} else {
		d.catalogs.Remove(change.Principal)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for l := range d.listeners {
		// On stdio there is one caller, whom a reload may have renamed.
		if !everyone && !l.stdio && l.caller.Principal != change.Principal {
			continue
		}
		for notice := range l.due {
			l.due[notice] = l.due[notice] || change.Notice == notice || change.Notice == ""
		}
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
}

// listen collects the notices on the topics that wanted accepts, for the
// listener's run to send.
func (c *client) listen(wanted func(topic string) bool) (*listener, error) {
	l := &listener{client: c, wake: make(chan struct{}, 1), due: map[string]bool{}}
	for topic, notice := range topics {
		if wanted(topic) {
			l.due[notice] = false
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.listeners) >= maxListeners {
		return nil, errListeners
	}
	c.listeners[l] = struct{}{}
	return l, nil
}

func everyTopic(string) bool { return true }

// run sends notices, each with params, until ctx ends.
func (l *listener) run(ctx context.Context, params []byte) {
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.listeners, l)
	}()
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		}
		for _, notice := range l.take() {
			l.notify(mcp.Message{Method: notice, Params: params}.Encode())
		}
		time.Sleep(quiet)
	}
}

func (l *listener) take() (notices []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for notice, due := range l.due {
		if due {
			notices, l.due[notice] = append(notices, notice), false
		}
	}
	return notices
}

// subscribe serves the modern era's standing request for notices.
func (c *client) subscribe(ctx context.Context, r *request) ([]byte, error) {
	if c.notify == nil {
		return nil, rpcError(jsonrpc.CodeInvalidRequest, "%s needs a stream of its own", r.Method)
	}
	granted := map[string]bool{}
	for topic := range topics {
		if r.params.Get("notifications").Get(topic).Bool() {
			granted[topic] = true
		}
	}
	l, err := c.listen(func(topic string) bool { return granted[topic] })
	if err != nil {
		return nil, err
	}
	meta := map[string]any{sdk.MetaKeySubscriptionID: r.ID}
	c.notify(mcp.Message{Method: mcp.Acknowledged, Params: mcp.Marshal(map[string]any{"_meta": meta, "notifications": granted})}.Encode())
	tag := mcp.Marshal(map[string]any{"_meta": meta})
	l.run(ctx, tag)
	return tag, nil
}
