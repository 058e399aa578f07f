package frontdoor

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/sjson"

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
	life   context.Context
	legacy bool // it is the stream of a session
	wake   chan struct{}

	// The door's mutex guards the rest.
	due       map[string]bool               // by notice
	following map[string]context.CancelFunc // by URI
	updated   map[string]struct{}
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
		l.rouse()
	}
}

func (l *listener) rouse() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// listen collects the notices on some topics until ctx ends, for the listener's
// run to send.
func (c *client) listen(ctx context.Context, legacy bool, wanted func(topic string) bool) (*listener, error) {
	l := &listener{
		client: c, life: ctx, legacy: legacy, wake: make(chan struct{}, 1),
		due: map[string]bool{}, following: map[string]context.CancelFunc{}, updated: map[string]struct{}{},
	}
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

// listenToAll is listen for a legacy client, which gets every topic unasked.
func (c *client) listenToAll(ctx context.Context) (*listener, error) {
	l, err := c.listen(ctx, true, func(string) bool { return true })
	if uris, _ := c.followed.Get(c.sessionKey()); err == nil {
		for _, uri := range uris {
			_ = l.follow(uri) // there is no request left to refuse
		}
	}
	return l, err
}

// run sends notices, each with params, until the listener's life ends.
func (l *listener) run(params []byte) {
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.listeners, l)
	}()
	for {
		select {
		case <-l.life.Done():
			return
		case <-l.wake:
		}
		for _, notice := range l.take(params) {
			l.notify(notice.Encode())
		}
		time.Sleep(quiet)
	}
}

func (l *listener) take(params []byte) (notices []mcp.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for notice, due := range l.due {
		if due {
			notices, l.due[notice] = append(notices, mcp.Message{Method: notice, Params: params}), false
		}
	}
	for uri := range l.updated {
		about, _ := sjson.SetBytes(params, "uri", uri)
		notices = append(notices, mcp.Message{Method: mcp.Updated, Params: about})
	}
	clear(l.updated)
	return notices
}

// subscribe serves the modern era's standing request for notices.
func (c *client) subscribe(ctx context.Context, r *request) ([]byte, error) {
	if c.notify == nil {
		return nil, rpcError(jsonrpc.CodeInvalidRequest, "%s needs a stream of its own", r.Method)
	}
	wanted, granted := r.params.Get("notifications"), map[string]any{}
	uris := wanted.Get("resourceSubscriptions").Array()
	if len(uris) > maxFollowed {
		return nil, errFollowsTooMany
	}
	for topic := range topics {
		if wanted.Get(topic).Bool() {
			granted[topic] = true
		}
	}
	l, err := c.listen(ctx, false, func(topic string) bool { return granted[topic] != nil })
	if err != nil {
		return nil, err
	}
	var followed []string
	for _, uri := range uris {
		if l.follow(uri.Str) == nil {
			followed = append(followed, uri.Str)
			granted["resourceSubscriptions"] = followed
		}
	}
	meta := map[string]any{sdk.MetaKeySubscriptionID: r.ID}
	c.notify(mcp.Message{Method: mcp.Acknowledged, Params: mcp.Marshal(map[string]any{"_meta": meta, "notifications": granted})}.Encode())
	tag := mcp.Marshal(map[string]any{"_meta": meta})
	l.run(tag)
	return tag, nil
}
