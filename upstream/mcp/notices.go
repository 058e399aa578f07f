package mcp

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The modern era's request for notices, and the notice that confirms it.
const (
	Listen       = "subscriptions/listen"
	Acknowledged = "notifications/subscriptions/acknowledged"
)

// How long to wait for a stream. Some legacy servers confirm one only with its
// first event.
const (
	modernPatience = 2 * time.Second
	legacyPatience = 500 * time.Millisecond
)

// subscribe keeps a stream of change notices open for the session's life. It
// waits for the stream, so that no change falls between it and the first list.
func (s *Session) subscribe(ctx context.Context) {
	wanted := sdk.NotificationSubscriptions{
		ToolsListChanged:     s.offers.Tools != nil && s.offers.Tools.ListChanged,
		PromptsListChanged:   s.offers.Prompts != nil && s.offers.Prompts.ListChanged,
		ResourcesListChanged: s.offers.Resources != nil && s.offers.Resources.ListChanged,
	}
	updates := s.revision < Modern && s.offers.Resources != nil && s.offers.Resources.Subscribe // come on the same stream
	if s.Changed == nil || (!wanted.ToolsListChanged && !wanted.PromptsListChanged && !wanted.ResourcesListChanged && !updates) {
		return
	}
	go func() {
		_, _ = backoff.Retry(s.life, func() (any, error) { return nil, s.listen(&wanted) }, backoff.WithMaxElapsedTime(0))
	}()
	patience := modernPatience
	if s.revision < Modern {
		patience = legacyPatience
	}
	select {
	case <-s.listening:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

// listen returns why the stream ended, as a permanent error if it is not worth
// reopening. Lists are also refreshed by age, so a server may do without one.
func (s *Session) listen(wanted *sdk.NotificationSubscriptions) error {
	defer s.noteListening()
	var err error
	if s.revision < Modern {
		err = s.wire.listen(s.life)
	} else {
		p := Marshal(map[string]any{"_meta": s.meta, "notifications": wanted})
		_, err = s.exchange(s.life, &Message{ID: s.nextID(), Method: Listen, Params: p}, &Request{})
	}
	status, _ := errors.AsType[StatusError](err)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused || status/100 == 4 || errors.Is(err, ErrSessionLost) {
		return backoff.Permanent(err)
	}
	return errors.New("the stream of notices ended")
}

func (s *Session) noteListening() {
	select {
	case s.listening <- struct{}{}:
	default:
	}
}
