package cluster

import (
	"context"
	"sync"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
)

// hostLost cannot say whether a request was carried out. Turn numbers make it
// safe to send again.
var hostLost = messages.Dismissed{
	Fault: messages.Faultf(messages.CodeUnavailable, "the node that held the conversation has gone; try again"),
}

// A visitor is a visit's end on the member that has the client.
type visitor struct {
	stream
	admitted reply[verdict]

	mu       sync.Mutex
	listener messages.Listener // nil before the first request
	isLost   bool
}

func visit(ctx context.Context, s stream, t directory.Ticket) (directory.Remote, error) {
	v := &visitor{stream: s, admitted: make(reply[verdict], 1)}
	if !s.attach(v) {
		return nil, directory.ErrUnreachable
	}
	s.send(newEnter(t, telemetry.OriginOf(ctx)))
	verdict, err := v.admitted.await(ctx)
	if err == nil {
		err = verdict.err()
	}
	if err != nil {
		v.Send(nil, messages.Leave{}) // the host may yet let it in
		return nil, err
	}
	return v, nil
}

// Send implements [directory.Remote].
func (v *visitor) Send(from messages.Listener, request messages.Request) {
	if _, leaving := request.(messages.Leave); leaving {
		v.detach()
	} else {
		v.listen(from)
	}
	v.send(request)
}

func (v *visitor) listen(l messages.Listener) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.listener == nil && v.isLost {
		go l.Tell(hostLost) // the sender may hold a lock that Tell needs
	}
	v.listener = l
}

// Notify implements [directory.Remote].
func (v *visitor) Notify(notice conversation.Notice) { v.send(notice) }

func (v *visitor) receive(body any) {
	output, is := body.(messages.Output)
	if !is {
		v.admitted.receive(body)
		return
	}
	v.mu.Lock()
	listener := v.listener
	v.mu.Unlock()
	listener.Tell(output)
	if _, is := output.(messages.Hush); is {
		v.send(hushed{})
	}
}

func (v *visitor) lost() {
	v.admitted.lost()
	v.mu.Lock()
	listener := v.listener
	v.isLost = true
	v.mu.Unlock()
	if listener != nil {
		listener.Tell(hostLost)
	}
}

// A guest is a visit's end on the conversation's host.
type guest struct {
	stream
	visit  *directory.Visit
	hushed chan struct{} // closed when the visit is over
}

func admit(dir *directory.Directory, s stream, e enter) {
	visit, err := dir.Enter(telemetry.WithOrigin(context.Background(), e.origin()), e.Ticket)
	if err == nil {
		g := &guest{s, visit, make(chan struct{}, 1)}
		visit.Listener = g
		s.attach(g) // only this mailbox closes the link
	}
	s.send(verdictOf(err))
}

// Tell implements [messages.Listener]. It holds the conversation up until a call
// has obeyed a Hush or its link has closed, so that the call is silent by the
// time that an interrupt is acknowledged.
func (g *guest) Tell(output messages.Output) {
	g.send(output)
	if _, is := output.(messages.Hush); is {
		<-g.hushed
	}
}

func (g *guest) receive(body any) {
	switch b := body.(type) {
	case messages.Leave:
		g.detach()
		g.lost()
	case messages.Request:
		g.visit.Send(b)
	case conversation.Notice:
		g.visit.Notify(b)
	case hushed:
		g.hushed <- struct{}{} // one Hush is out at a time
	}
}

func (g *guest) lost() {
	close(g.hushed)
	g.visit.Close()
}

// A reply is the end of a stream that waits for one frame.
type reply[T any] chan T

func (r reply[T]) receive(body any) {
	if value, is := body.(T); is && len(r) == 0 {
		r <- value
	}
}

func (r reply[T]) lost() { close(r) }

func (r reply[T]) await(ctx context.Context) (value T, err error) {
	ok := false
	select {
	case value, ok = <-r:
	case <-ctx.Done():
	}
	if !ok {
		err = directory.ErrUnreachable
	}
	return value, err
}
