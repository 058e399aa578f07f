package mcpserver

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// Follow subscribes to a resource, and returns once its server has agreed. Until
// ctx ends it then calls updated, which must not block, for each change. If the
// session is replaced it subscribes again, and reports a change, since it may
// have missed one.
func (b *Toolbox) Follow(ctx context.Context, access messages.Access, server, uri string, updated func()) error {
	s := b.find(server)
	if s == nil {
		return errWithdrawn
	}
	changed := func() {
		if gate.Reaches(access.Caller, *s.config.Load()) {
			updated()
		}
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	first := make(chan struct{})
	go func() {
		err := s.follow(ctx, access, uri, sync.OnceFunc(func() { close(first) }), changed)
		select {
		case <-first:
			_, err = backoff.Retry(ctx, func() (any, error) {
				err := s.follow(ctx, access, uri, changed, changed)
				if errors.Is(err, errWithdrawn) || errors.Is(err, errClosed) {
					err = backoff.Permanent(err)
				}
				return nil, err
			}, backoff.WithMaxElapsedTime(0))
		default:
		}
		giveUp(backoff.LastError(err))
	}()

	patience := s.config.Load().CallTimeout.Duration()
	select {
	case <-first:
		return nil
	case <-time.After(patience):
		giveUp(tooSlow(patience))
	case <-ctx.Done():
	}
	return s.fault(context.Cause(ctx), access)
}

// follow holds a subscription on one session, and returns why it ended.
func (s *server) follow(ctx context.Context, access messages.Access, uri string, granted, updated func()) error {
	if err := ctx.Err(); err != nil {
		return err // it could still get a lease, and would unsubscribe a second time
	}
	l, fault := s.lease(ctx, access)
	if fault != nil {
		return fault
	}
	defer l.release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.session.serving, cancel)() // unlike a call, it would never let a retired session close
	if l.failure = l.conn.Follow(ctx, uri, granted, updated); l.failure == nil {
		return mcp.ErrSessionLost
	}
	return l.failure
}
