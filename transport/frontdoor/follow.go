package frontdoor

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	maxFollowed = 100 // resources, for one client
	maxURIBytes = 2048
)

// followResource serves the legacy era's resources/subscribe. The subscription is
// held, at its server, only while the client has a stream to hear of changes on.
func (c *client) followResource(ctx context.Context, r *request) ([]byte, error) {
	uri, key := r.params.Get("uri").String(), c.sessionKey()
	if c.session == "" {
		return nil, rpcError(jsonrpc.CodeInvalidRequest, "%s needs a session", r.Method)
	}
	if len(uri) > maxURIBytes || c.owner(ctx, uri) == "" {
		return nil, invalid("unknown resource %.200q", uri)
	}
	for _, l := range c.streams() {
		if err := l.follow(uri); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	uris, _ := c.followed.Get(key)
	if !slices.Contains(uris, uri) {
		if len(uris) == maxFollowed {
			return nil, errFollowsTooMany
		}
		c.followed.Add(key, append(slices.Clip(uris), strings.Clone(uri)))
	}
	return []byte("{}"), nil
}

func (c *client) unfollowResource(r *request) []byte {
	uri, key, streams := r.params.Get("uri").Str, c.sessionKey(), c.streams()
	c.mu.Lock()
	defer c.mu.Unlock()
	if uris, ok := c.followed.Get(key); ok {
		c.followed.Add(key, slices.DeleteFunc(slices.Clone(uris), func(other string) bool { return other == uri }))
	}
	for _, l := range streams {
		l.unfollow(uri)
	}
	return []byte("{}")
}

// streams returns the listeners of a legacy client's session.
func (c *client) streams() (streams []*listener) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for l := range c.listeners {
		if l.legacy && l.session == c.session && l.caller.Principal == c.caller.Principal {
			streams = append(streams, l)
		}
	}
	return streams
}

var errFollowsTooMany = invalid("a client may subscribe to at most %d resources", maxFollowed)

// follow has the listener told of a resource's changes, for as long as it runs.
func (l *listener) follow(uri string) error {
	server := l.owner(l.life, uri)
	if server == "" {
		return invalid("unknown resource %.200q", uri)
	}
	ctx, err := l.reserve(uri)
	if ctx == nil {
		return err
	}
	err = l.tools.Follow(ctx, l.access(), server, uri, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if ctx.Err() == nil {
			l.updated[uri] = struct{}{}
			l.rouse()
		}
	})
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.unfollow(uri)
	}
	return err
}

// reserve returns the context of a new subscription, or nil if there is to be none.
func (l *listener) reserve(uri string) (ctx context.Context, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.following[uri] != nil:
	case len(l.following) == maxFollowed:
		err = errFollowsTooMany
	default:
		ctx, l.following[uri] = context.WithCancel(l.life)
	}
	return ctx, err
}

// unfollow needs the door's mutex.
func (l *listener) unfollow(uri string) {
	if stop := l.following[uri]; stop != nil {
		stop()
		delete(l.following, uri)
		delete(l.updated, uri)
	}
}
