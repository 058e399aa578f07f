package mcpserver

import (
	"context"
	"errors"
	"time"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// A lease keeps a session open while someone uses it. It is sent to the
// server's actor, which fills it in and closes ready.
type lease struct {
	server *server
	access *messages.Access // nil for the operator's spare session
	ready  chan struct{}

	session *session
	changes int // how many change notices the session had had when this was asked for
	conn    *mcp.Session
	listing *listing
	err     error

	// failure is what the holder ran into, for the actor to learn from on release.
	failure error
}

var (
	errWithdrawn   = messages.Faultf(messages.CodeToolServer, "the tool server has been stopped, or is no longer open to this caller")
	errClosed      = messages.Faultf(messages.CodeUnavailable, "vocerod is shutting down")
	errInterrupted = messages.Faultf(messages.CodeInterrupted, "the wait for a tool server was cut short")
	// errReplaced tells those who wait for a session to ask for its successor.
	errReplaced = errors.New("the session was closed")
)

// lease waits for the caller's session to be open and freshly listed.
func (s *server) lease(ctx context.Context, access messages.Access) (*lease, *messages.Fault) {
	l, err := s.await(ctx, &access)
	if err != nil {
		return nil, s.fault(err, access)
	}
	return l, nil
}

func (s *server) await(ctx context.Context, access *messages.Access) (*lease, error) {
	l, err := s.awaitOnce(ctx, access)
	if errors.Is(err, errReplaced) {
		return s.awaitOnce(ctx, access)
	}
	return l, err
}

func (s *server) awaitOnce(ctx context.Context, access *messages.Access) (*lease, error) {
	patience := s.config.Load().ConnectTimeout.Duration()
	timeout := time.NewTimer(patience)
	defer timeout.Stop()

	l := &lease{server: s, access: access, ready: make(chan struct{})}
	s.node.Send(l)
	var err error
	select {
	case <-l.ready:
		if err = l.err; err == nil {
			return l, nil
		}
	case <-timeout.C:
		err = tooSlow(patience)
	case <-ctx.Done():
		err = errInterrupted
	case <-s.node.Stopped():
		err = errWithdrawn
	}
	l.release()
	if s.box.life.Err() != nil {
		return nil, errClosed
	}
	return nil, err
}

func (l *lease) release() { l.server.node.Send(release{l}) }

func (l *lease) grant() {
	l.conn, l.listing = l.session.conn, l.session.listing
	close(l.ready)
}

func (l *lease) refuse(err error) {
	l.err = err
	close(l.ready)
}
