package mcp

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// Updated is the notice that a resource has changed.
const Updated = "notifications/resources/updated"

// ErrCannotFollow says that a server takes no subscriptions to its resources.
var ErrCannotFollow = errors.New("the server takes no subscriptions to resources")

// followers are those who wait to hear of a session's resources.
type followers struct {
	// A legacy server keeps one subscription for all of a resource's followers, so
	// joining and leaving take turns.
	turns sync.Mutex
	mu    sync.Mutex
	all   []*follower
}

type follower struct {
	uri, request     string
	updated, granted func()
}

// Follow subscribes to a resource until ctx or the subscription ends. It calls
// granted once the server has agreed, and then updated for each change. Neither
// may block.
func (s *Session) Follow(ctx context.Context, uri string, granted, updated func()) error {
	if s.offers.Resources == nil || !s.offers.Resources.Subscribe {
		return ErrCannotFollow
	}
	id := s.nextID()
	f := &follower{uri, string(id), updated, granted}
	if s.revision >= Modern {
		s.followers.add(f)
		defer s.followers.remove(f)
		defer s.cancel(id)
		p := Marshal(map[string]any{"_meta": s.meta, "notifications": sdk.NotificationSubscriptions{ResourceSubscriptions: []string{uri}}})
		_, err := s.exchange(ctx, &Message{ID: id, Method: Listen, Params: p}, &Request{})
		return err
	}

	defer func() {
		s.followers.turns.Lock()
		defer s.followers.turns.Unlock()
		if last := s.followers.remove(f); last {
			ctx, cancel := context.WithTimeout(s.life, courtesyTimeout)
			defer cancel()
			_, _ = s.Do(ctx, Request{Method: "resources/unsubscribe", URI: uri}) // there is nobody to report it to
		}
	}()
	s.followers.turns.Lock()
	s.followers.add(f)
	_, err := s.Do(ctx, Request{Method: "resources/subscribe", URI: uri})
	s.followers.turns.Unlock()
	if err != nil {
		return err
	}
	granted()
	<-ctx.Done()
	return ctx.Err()
}

func (fs *followers) add(f *follower) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.all = append(fs.all, f)
}

func (fs *followers) remove(f *follower) (last bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.all = slices.DeleteFunc(fs.all, func(other *follower) bool { return other == f })
	return !slices.ContainsFunc(fs.all, func(other *follower) bool { return other.uri == f.uri })
}

// tell passes on an update or an acknowledgement.
func (fs *followers) tell(method string, params jsontext.Value) {
	uri, request := gjson.GetBytes(params, "uri").Str, gjson.GetBytes(params, "_meta."+gjson.Escape(sdk.MetaKeySubscriptionID)).String()
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.all {
		switch {
		case method == Acknowledged && f.request == request:
			f.granted()
		case method == Updated && f.uri == uri && (request == "" || request == f.request):
			f.updated()
		}
	}
}
